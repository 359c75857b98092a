#pragma once

// Terms laid on a table: a basis, and the groups of its columns.

#include <evidence/additive/detail/terms/laid_margin.hpp>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

namespace evidence::detail {

/// A product of factors and numeric margins, of which either may be missing. Each cell of the
/// factors has its own copy of the inner columns, which are the products of the margins' columns.
template <class Real>
struct LaidTerm {
  /// One part of each margin, and so one group with its own alpha.
  struct Part {
    std::string name;
    std::vector<Index> choice;  ///< for each margin, which of its parts
    Index first = 0;            ///< among the inner columns
    Index width = 1;
  };

  std::string label;
  std::vector<Margin> asked;  ///< with their sizes and widths filled in
  std::vector<Index> factors;
  Matrix<Real> cells;  ///< the factors' values, a column for each cell, ascending
  std::vector<LaidMargin<Real>> margins;
  std::vector<Part> parts;

  /// Fills `parts` from `margins`.
  void multiply_parts() {
    parts = {{}};
    for (const LaidMargin<Real>& margin : margins) {
      std::vector<Part> longer;
      for (const Part& part : parts) {
        for (Index k = 0; k < count_of(margin.parts); ++k) {
          Part next{part.name + (part.name.empty() ? "" : ":") + item(margin.parts, k).name,
                    part.choice, longer.empty() ? 0 : longer.back().first + longer.back().width,
                    part.width * item(margin.parts, k).width};
          next.choice.push_back(k);
          longer.push_back(std::move(next));
        }
      }
      parts = std::move(longer);
    }
    if (margins.empty()) parts[0].name = "levels";
  }

  Index cell_count() const { return factors.empty() ? 1 : cells.cols(); }
  Index inner_columns() const { return parts.back().first + parts.back().width; }
  Index columns() const { return cell_count() * inner_columns(); }

  /// Where a cell's copy of a part begins. A part's copies lie together.
  Index first_column(const Part& part, Index cell) const {
    return part.first * cell_count() + cell * part.width;
  }

  bool is_fixed() const {
    return std::all_of(asked.begin(), asked.end(),
                       [](const Margin& margin) { return margin.kind == TermKind::fixed; });
  }

  /// Whether its columns are slopes on single inputs, or on products of them.
  bool has_slopes() const {
    return !margins.empty() && std::all_of(margins.begin(), margins.end(), [](const auto& margin) {
      return is_slope(margin.asked.kind);
    });
  }

  /// For such a term, what takes inner weight j to a slope per unit of its inputs.
  Real slope_scale(Index j) const {
    Real scale = 1;
    for (auto margin = margins.rbegin(); margin != margins.rend(); j /= (margin++)->columns()) {
      scale *= item(margin->axes, j % margin->columns()).scale;
    }
    return scale;
  }

  /// Whether its columns are a user's own functions, but for centring.
  bool has_own_weights() const {
    return asked.size() == 1 && asked[0].own && margins[0].transform.size() == 0;
  }

  /// Whether its only numeric margin is a spline, so that a row has few non-zero functions.
  bool is_one_spline() const { return margins.size() == 1 && margins[0].is_spline(); }

  /// The cell of row i, or -1 if it was never seen.
  Index cell_of(const View<Real>& x, Index i) const {
    const auto compare = [&](Index cell) {
      for (Index k = 0; k < cells.rows(); ++k) {
        const Real value = x(i, item(factors, k));
        if (cells(k, cell) != value) return cells(k, cell) < value ? -1 : 1;
      }
      return 0;
    };
    Index first = 0;
    for (Index size = cell_count(); size > 1; size -= size / 2)
      first += compare(first + size / 2) <= 0 ? size / 2 : 0;
    return compare(first) == 0 ? first : -1;
  }

  Matrix<Real> inner_values(const View<Real>& x) const {
    if (margins.size() == 1) return margins[0].evaluate(x);
    std::vector<Matrix<Real>> sides;
    for (const LaidMargin<Real>& margin : margins) sides.push_back(margin.evaluate(x));
    Matrix<Real> values = Matrix<Real>::Ones(x.rows, inner_columns());
    for (const Part& part : parts) {
      for (Index j = 0; j < part.width; ++j) {
        // The digits of j, the last margin's running fastest, name a column of each margin.
        for (Index m = count_of(margins) - 1, rest = j; m >= 0; --m) {
          const auto& side = item(item(margins, m).parts, item(part.choice, m));
          const Real* from = item(sides, m).data() + (side.first + rest % side.width) * x.rows;
          Real* to = values.data() + (part.first + j) * x.rows;
          for (Index i = 0; i < x.rows; ++i) to[i] *= from[i];
          rest /= side.width;
        }
      }
    }
    return values;
  }

  /// Writes the term's columns, which start `step` apart.
  void fill(const View<Real>& x, Real* phi, Index step) const {
    const Matrix<Real> inner = inner_values(x);
    if (factors.empty()) return view_of(inner).copy_to(phi, step);
    for (Index j = 0; j < columns(); ++j) std::fill_n(phi + j * step, x.rows, Real{0});
    for (Index i = 0; i < x.rows; ++i) {
      const Index cell = cell_of(x, i);
      for (const Part& part : parts) {
        for (Index j = 0; j < part.width && cell >= 0; ++j)
          phi[i + (first_column(part, cell) + j) * step] = inner(i, part.first + j);
      }
    }
  }
};

/// Terms side by side. Copies share the terms, so a search can try many layouts cheaply.
template <class Real>
struct Layout {
  using TermPointer = std::shared_ptr<const LaidTerm<Real>>;

  Index inputs = 0;
  std::vector<TermPointer> terms = {};

  Index size() const { return count_of(terms); }
  const LaidTerm<Real>& term(Index k) const { return *item(terms, k); }

  Index first_column(Index k) const {
    return sum_over(k, [&](Index i) { return term(i).columns(); });
  }
  Index columns() const { return first_column(size()); }

  /// The parts of all terms are numbered in order, as groups.
  Index first_group(Index k) const {
    return sum_over(k, [&](Index i) { return count_of(term(i).parts); });
  }
  Index groups() const { return first_group(size()); }

  /// Calls visit(term, group, first column, columns) for each group.
  template <class Visit>
  void for_each_group(const Visit& visit) const {
    for (Index k = 0, group = 0, first = 0; k < size(); ++k) {
      for (const auto& part : term(k).parts) {
        visit(k, group++, first, part.width * term(k).cell_count());
        first += part.width * term(k).cell_count();
      }
    }
  }

  void fill(const View<Real>& x, Real* phi, Index step) const {
    for (const TermPointer& laid : terms) {
      laid->fill(x, phi, step);
      phi += laid->columns() * step;
    }
  }

  /// The design matrix, from several threads. As for `LayoutBasis`, it has at least one column.
  Matrix<Real> evaluate(const View<Real>& x, int allowed_threads) const {
    if (terms.empty()) return Matrix<Real>::Zero(x.rows, 1);
    Matrix<Real> phi(x.rows, columns());
    const Index threads = threads_for(allowed_threads, 100 * static_cast<double>(phi.size()));
    in_parallel(threads, [&](Index part) {
      for_each_block(x.rows, 10 * product_rows, part, threads, [&](Index first, Index count) {
        fill(x.middle_rows(first, count), phi.data() + first, x.rows);
      });
    });
    return phi;
  }
};

/// A layout as a basis. A basis cannot be empty, so with no terms it has one column of zeros.
template <class Real>
class LayoutBasis : public BuiltinBasis<LayoutBasis<Real>, Real> {
 public:
  explicit LayoutBasis(Layout<Real> layout) : layout_(std::move(layout)) {}

  [[nodiscard]] Index input_size() const { return layout_.inputs; }
  [[nodiscard]] Index size() const { return std::max<Index>(layout_.columns(), 1); }

 private:
  friend BuiltinBasis<LayoutBasis, Real>;

  void fill(const InputBlock<Real>& x, OutputBlock<Real>& phi) const {
    std::fill_n(phi.data(), phi.rows(), Real{0});
    layout_.fill(view_of(x), phi.data(), phi.outerStride());
  }

  Layout<Real> layout_;
};

}  // namespace evidence::detail
