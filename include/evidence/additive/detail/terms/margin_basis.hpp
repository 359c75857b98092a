#pragma once

// What every kind of term offers, once it has been laid on a table. Each kind is a file in kinds/.

#include <evidence/additive/detail/formula/writer.hpp>
#include <evidence/additive/detail/terms/axis.hpp>
#include <evidence/detail/memory.hpp>
#include <evidence/detail/simd/product.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
class SplineBasis;

/// One row of all the inputs, and a margin's columns there.
template <class Real>
struct Site {
  View<Real> x;
  View<Real> columns;
};

/// Columns under which the prior of each part is N(0, I / alpha). One row allocates nothing.
template <class Real>
class MarginBasis {
 public:
  struct Part {
    std::string name;
    Index first;
    Index width;
  };

  /// Few enough that their columns stay in the cache.
  static constexpr Index block_rows = 10 * product_rows;

  Margin asked;  ///< with its size and widths filled in
  std::vector<Axis<Real>> axes = {};
  std::vector<Part> parts = {};
  Vector<Real> offsets = {};  ///< if not empty, they are taken from the columns to centre them
  /// For a kind whose weights are reported: what takes each to the units of its input, and its
  /// column's value where the intercept is reported.
  Vector<Real> weight_scales = {};
  Vector<Real> at_intercept = {};

  explicit MarginBasis(Margin margin) : asked(std::move(margin)) {}
  MarginBasis(const MarginBasis&) = default;
  MarginBasis& operator=(const MarginBasis&) = delete;
  virtual ~MarginBasis() = default;

  Index columns() const { return parts.empty() ? 0 : parts.back().first + parts.back().width; }

  void add_part(std::string name, Index width) {
    if (width > 0) parts.push_back({std::move(name), columns(), width});
  }

  /// Writes the columns, `step` apart, at these rows of all the inputs. Where they are not known
  /// they are 0, which is their average.
  void fill(const View<Real>& x, Real* phi, Index step) const {
    for_each_block(x.rows, block_rows, 0, 1, [&](Index first, Index rows) {
      Scratch<Real> u(rows * count_of(axes));
      const bool has_gaps = place(x.middle_rows(first, rows), u.data());
      fill_at({u.data(), rows, count_of(axes), 1, rows}, phi + first, step);
      for (Index j = 0; j < offsets.size(); ++j)
        shift_and_scale<Real>(phi + first + j * step, phi + first + j * step, rows, offsets(j), 1);
      for (Index i = first; has_gaps && i < first + rows; ++i) {
        for (Index j = is_known(x, i) ? 0 : columns(); j > 0; --j) phi[i + (j - 1) * step] = 0;
      }
    });
  }

  Matrix<Real> evaluate(const View<Real>& x) const {
    Matrix<Real> values(x.rows, columns());
    fill(x, values.data(), x.rows);
    return values;
  }

  /// The margin's inputs along its axes.
  Matrix<Real> positions(const View<Real>& x) const {
    Matrix<Real> u(x.rows, count_of(axes));
    place(x, u.data());
    return u;
  }

  /// The sum of the columns times these weights.
  virtual Vector<Real> combine(const View<Real>& x, const Real* weights) const {
    Vector<Real> sums = filled<Real>(x.rows, 0);
    for_each_block(x.rows, block_rows, 0, 1, [&](Index first, Index rows) {
      const Matrix<Real> values = evaluate(x.middle_rows(first, rows));
      for (Index j = 0; j < values.cols(); ++j)
        subtract_multiple<Real>(&sums(first), &values(0, j), rows, -weights[j]);
    });
    return sums;
  }

  /// The columns describe a term where there were rows. Elsewhere the prior of its last part goes
  /// on, and this is the covariance that they leave out, times alpha.
  virtual Real covariance_beyond(const Site<Real>& /*a*/, const Site<Real>& /*b*/) const {
    return 0;
  }
  /// Whether that reads the sites' columns.
  virtual bool needs_columns_beyond() const { return false; }

  virtual std::string weight_name(Index j, const std::vector<Input>& /*inputs*/) const {
    return std::to_string(j);
  }

  /// Refuses rows that it cannot take. `first` is the number of the first of them.
  virtual void check(const View<Real>& /*x*/, Index /*first*/) const {}

  virtual const SplineBasis<Real>* as_spline() const { return nullptr; }

 protected:
  /// The columns before centring, at positions along the axes.
  virtual void fill_at(const View<Real>& u, Real* phi, Index step) const = 0;

  /// Whether row i has enough of the inputs for the columns to mean something.
  virtual bool is_known(const View<Real>& x, Index i) const {
    return std::none_of(asked.inputs.begin(), asked.inputs.end(),
                        [&](Index input) { return std::isnan(x(i, input)); });
  }

  void lay_standard_axes(const Survey<Real>& survey) {
    for (const Index input : asked.inputs)
      axes.push_back(standard_axis(survey, input, asked.ranks, asked.holds));
  }

  /// Sets the offsets from these rows, and returns their columns before centring.
  Matrix<Real> centre(const View<Real>& x, const Real* counts) {
    Matrix<Real> values = evaluate(x);
    const Real total = sum_over(x.rows, [&](Index i) { return is_known(x, i) ? counts[i] : 0; });
    offsets = tabulate(values.cols(), [&](Index j) {
      return total > 0 ? dot<Real>(&values(0, j), counts, x.rows) / total : 0;
    });
    return values;
  }

 private:
  bool place(const View<Real>& x, Real* u) const {
    bool has_gaps = false;
    for (Index k = 0; k < count_of(axes); ++k)
      has_gaps |= item(axes, k).place(x.column(item(asked.inputs, k)), u + k * x.rows);
    return has_gaps;
  }
};

template <class Real>
using MarginPointer = std::shared_ptr<const MarginBasis<Real>>;

}  // namespace evidence::detail
