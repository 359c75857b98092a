#pragma once

#include <evidence/additive/detail/terms/margin_basis.hpp>
#include <evidence/detail/algebra/symmetric_eigen.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace evidence::detail {

/// A user's basis B. With a penalty V diag(e) V', the columns are B V / sqrt(e) where e > 0, and
/// B V elsewhere.
template <class Real>
class UsersColumns final : public MarginBasis<Real> {
 public:
  Matrix<Real> transform = {};  ///< empty without a penalty

  using MarginBasis<Real>::MarginBasis;

  UsersColumns(const Margin& margin, const Survey<Real>& survey) : MarginBasis<Real>(margin) {
    const auto& own = own_basis<Real>(margin);
    const Index size = own.basis.size();
    require_size("the basis", own.basis.input_size(), count_of(margin.inputs), "inputs");
    this->axes.resize(margin.inputs.size());
    if (own.penalty.size() == 0) {
      this->add_part("weights", size);
    } else {
      lay_penalty(tabulate(own.penalty.rows(), own.penalty.cols(),
                           [&](Index i, Index j) -> Real { return own.penalty(i, j); }),
                  size);
    }
    // Only a product needs its margins centred, and a few rows serve for that.
    const View<Real> x = survey.layout_inputs();
    const Index rows = std::min(x.rows, std::max<Index>(256, (Index{1} << 20) / size));
    const Matrix<Real> values = this->centre(x.middle_rows(0, rows), survey.sample.counts.data());
    require_finite("the basis's value", view_of(values));
    if (this->parts.back().name == "free") clear_constants(x, values);
    report_weights();
  }

  /// Without a penalty the weights are those of the user's own functions.
  void report_weights() {
    if (transform.size() > 0) return;
    this->weight_scales = filled<Real>(this->columns(), 1);
    this->at_intercept = tabulate(this->columns(), [&](Index j) { return -this->offsets(j); });
  }

 private:
  void fill_at(const View<Real>& u, Real* phi, Index step) const override {
    const Index size = this->columns();
    Scratch<double> room(u.rows * (u.cols + size));
    Eigen::Map<Matrix<double>> inputs(room.data(), u.rows, u.cols);
    Eigen::Map<Matrix<double>> raw(room.data() + inputs.size(), u.rows, size);
    for (Index k = 0; k < inputs.size(); ++k) inputs(k) = static_cast<double>(u.data[k]);
    own_basis<Real>(this->asked).basis.evaluate_into(inputs, raw);
    if (transform.size() == 0) return view_of(raw).copy_to(phi, step);
    Scratch<Real> wide(raw.size());
    view_of(raw).copy_to(wide.data(), u.rows);
    for (Index j = 0; j < size; ++j) {
      std::fill_n(phi + j * step, u.rows, Real{0});
      for (Index k = 0; k < size; ++k)
        subtract_multiple<Real>(phi + j * step, wide.data() + k * u.rows, u.rows, -transform(k, j));
    }
  }

  /// A penalty on differences leaves the constant function free. Once centred it is only rounding,
  /// which an alpha of its own would magnify and fit. The intercept stands for it.
  void clear_constants(const View<Real>& x, const Matrix<Real>& values) {
    const Real rounding = std::sqrt(Real{std::numeric_limits<double>::epsilon()});
    for (Index j = this->parts.back().first; j < values.cols(); ++j) {
      Real& offset = this->offsets(j);
      const Real spread = max_over(values.rows(), [&](Index i) {
        return this->is_known(x, i) ? std::abs(values(i, j) - offset) : 0;
      });
      if (!(spread < rounding * std::abs(offset))) continue;
      std::fill_n(&transform(0, j), transform.rows(), Real{0});
      offset = 0;
    }
  }

  void lay_penalty(Matrix<Real> penalty, Index size) {
    require_size("the penalty", penalty.rows(), size, "rows");
    require_size("the penalty", penalty.cols(), size, "columns");
    require_finite("the penalty", view_of(penalty));
    const Real unit =
        unit_scale(max_over(penalty.size(), [&](Index k) { return std::abs(penalty(k)); }));
    const Real rounding = 16 * static_cast<Real>(size) * std::numeric_limits<double>::epsilon();
    shift_and_scale<Real>(penalty.data(), penalty.data(), penalty.size(), 0, unit);
    for (Index j = 0; j < size; ++j) {
      for (Index i = 0; i < j; ++i) {
        if (std::abs(penalty(i, j) - penalty(j, i)) > rounding) {
          fail("the penalty must be symmetric, but differs at (", i, ", ", j, ") and (", j, ", ", i,
               ")");
        }
        penalty(j, i) = penalty(i, j);
      }
    }
    const SymmetricEigen<Real> eigen(penalty);
    const Vector<Real>& values = eigen.values();
    if (values(size - 1) < -rounding * std::abs(values(0))) {
      fail("the penalty must be positive semidefinite, but has the eigenvalue ",
           values(size - 1) / unit);
    }
    Index rank = 0;
    while (rank < size && values(rank) > rounding * values(0)) ++rank;
    const Matrix<Real> vectors = eigen.vectors(size, 1);
    transform = tabulate(size, size, [&](Index i, Index j) {
      return vectors(i, j) * (j < rank ? std::sqrt(unit / values(j)) : 1);
    });
    this->add_part("penalised", rank);
    this->add_part("free", size - rank);
  }
};

}  // namespace evidence::detail
