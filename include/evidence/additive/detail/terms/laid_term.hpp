#pragma once

#include <evidence/additive/detail/formula/checks.hpp>
#include <evidence/additive/detail/terms/kinds/slopes.hpp>
#include <evidence/additive/detail/terms/spline_basis.hpp>
#include <evidence/detail/algebra/product.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace evidence::detail {

/// A product of factors and other margins, of which either may be missing. Each cell of the factors
/// has its own copy of the inner columns, which are the products of the margins' columns.
template <class Real>
struct LaidTerm {
  /// One part of each margin, and so one group with its own alpha.
  struct Part {
    std::string name;
    std::vector<Index> choice;  ///< for each margin, which of its parts; none for "missing"
    Index first = 0;            ///< among the inner columns
    Index width = 1;
  };

  std::string label;
  std::vector<Margin> asked;  ///< with their sizes and widths filled in
  std::vector<Index> factors = {};
  Matrix<Real> cells = {};  ///< the factors' values, a column for each cell, ascending
  std::vector<MarginPointer<Real>> margins = {};
  std::vector<Index> gaps = {};  ///< the numeric inputs that were missing in some fitted row
  std::vector<Part> parts = {};
  std::shared_ptr<const CellIndex<Real>> index = {};

  /// Fills `parts` and `index` from the rest.
  void complete() {
    parts = {{}};
    for (const MarginPointer<Real>& margin : margins) {
      std::vector<Part> longer;
      for (const Part& part : parts) {
        for (Index k = 0; k < count_of(margin->parts); ++k) {
          Part next{part.name + (part.name.empty() ? "" : ":") + item(margin->parts, k).name,
                    part.choice, longer.empty() ? 0 : longer.back().first + longer.back().width,
                    part.width * item(margin->parts, k).width};
          next.choice.push_back(k);
          longer.push_back(std::move(next));
        }
      }
      parts = std::move(longer);
    }
    if (margins.empty()) parts[0].name = "levels";
    if (learns_gaps()) parts.push_back({"missing", {}, inner_columns(), count_of(gaps)});
    CellIndex<Real> all(factors);
    for (Index c = 0; c < cells.cols(); ++c) all.insert([&](Index k) { return cells(k, c); });
    index = std::make_shared<const CellIndex<Real>>(std::move(all));
  }

  /// A plain term has an offset for each input that was missing. In a product, as for a gap that no
  /// fitted row had, a missing input has the average effect.
  bool learns_gaps() const { return asked.size() == 1 && !gaps.empty(); }

  Index cell_count() const { return factors.empty() ? 1 : cells.cols(); }
  Index inner_columns() const { return parts.back().first + parts.back().width; }
  Index columns() const { return cell_count() * inner_columns(); }

  /// Where a cell's copy of a part begins. A part's copies lie together.
  Index first_column(const Part& part, Index cell) const {
    return part.first * cell_count() + cell * part.width;
  }

  /// The cell of row i, or -1 if it was never seen.
  Index cell_of(const View<Real>& x, Index i) const {
    return factors.empty() ? 0 : index->find(x, i);
  }

  /// Whether it has factors, and they are these in any order.
  bool has_factors(const std::vector<Index>& set) const {
    return !set.empty() &&
           std::is_permutation(set.begin(), set.end(), factors.begin(), factors.end());
  }

  bool is(TermKind kind) const {
    return std::all_of(asked.begin(), asked.end(),
                       [&](const Margin& margin) { return margin.kind == kind; });
  }
  bool is_fixed() const { return is(TermKind::fixed); }

  /// Its only margin if that is a spline, so that a row has few non-zero functions, or else null.
  const SplineBasis<Real>* one_spline() const {
    return margins.size() == 1 && !learns_gaps() ? margins[0]->as_spline() : nullptr;
  }

  /// Whether its inner weights mean something one by one: slopes, contrasts and their products, or
  /// the weights of a user's own functions.
  bool has_weights() const {
    return !margins.empty() && std::all_of(margins.begin(), margins.end(), [&](const auto& margin) {
      return margin->weight_scales.size() > 0 && (!margin->asked.own || asked.size() == 1);
    });
  }

  /// For such a term, what takes inner weight j to the units of its inputs.
  Real slope_scale(Index j) const {
    Real scale = 1;
    for_each_side(j, [&](const auto& margin, Index k) { scale *= margin.weight_scales(k); });
    return scale;
  }

  /// Likewise, column j's value where the intercept is reported.
  Real at_intercept(Index j) const {
    Real value = is_gap_column(j) ? 0 : 1;
    for_each_side(j, [&](const auto& margin, Index k) { value *= margin.at_intercept(k); });
    return value;
  }

  std::string weight_name(Index j, const std::vector<Input>& inputs) const {
    if (is_gap_column(j))
      return input_name(inputs, item(gaps, j - parts.back().first)) + " missing";
    std::string name;
    for_each_side(j, [&](const auto& margin, Index k) {
      name.insert(0, margin.weight_name(k, inputs) + (name.empty() ? "" : ":"));
    });
    return name;
  }

  /// Whether it is a factor with slopes. The next three are for such a term.
  bool is_correlated() const {
    return margins.size() == 1 && margins[0]->asked.kind == TermKind::slopes;
  }
  const Matrix<Real>& rotation() const { return correlated().rotation; }
  /// Takes a level's weights to its offset where the inputs are 0, and its slopes per unit.
  Matrix<Real> to_units() const { return correlated().to_units(); }
  /// A copy whose rotation is this one's times `turn`.
  std::shared_ptr<const LaidTerm> rotated(const Matrix<Real>& turn) const {
    const auto slopes = std::make_shared<CorrelatedSlopes<Real>>(correlated());
    slopes->rotation = product_of(view_of(rotation()), view_of(turn), 1);
    auto copy = std::make_shared<LaidTerm>(*this);
    copy->margins[0] = slopes;
    return copy;
  }

  /// Writes the inner columns, which start `step` apart. One row allocates nothing.
  void fill_inner(const View<Real>& x, Real* inner, Index step) const {
    if (margins.size() == 1) {
      margins[0]->fill(x, inner, step);
    } else {
      for_each_block(x.rows, MarginBasis<Real>::block_rows, 0, 1, [&](Index first, Index rows) {
        fill_product(x.middle_rows(first, rows), inner + first, step);
      });
    }
    for (Index k = 0; k < count_of(gaps) && learns_gaps(); ++k) {
      Real* column = inner + (parts.back().first + k) * step;
      for (Index i = 0; i < x.rows; ++i) column[i] = std::isnan(x(i, item(gaps, k))) ? 1 : 0;
    }
  }

  Matrix<Real> inner_values(const View<Real>& x) const {
    Matrix<Real> values(x.rows, inner_columns());
    fill_inner(x, values.data(), x.rows);
    return values;
  }

  /// Writes the term's columns, which start `step` apart.
  void fill(const View<Real>& x, Real* phi, Index step) const {
    if (factors.empty()) return fill_inner(x, phi, step);
    for (Index j = 0; j < columns(); ++j) std::fill_n(phi + j * step, x.rows, Real{0});
    for_each_entry(x, [&](Index i, Index j, Real value) { phi[i + j * step] = value; });
  }

  /// The sum of the term's columns times these weights. Its cost does not grow with the cells.
  Vector<Real> combine(const View<Real>& x, const Real* weights) const {
    if (asked.size() == 1 && margins.size() == 1 && gaps.empty())
      return margins[0]->combine(x, weights);
    Vector<Real> sums = filled<Real>(x.rows, 0);
    for_each_entry(x, [&](Index i, Index j, Real value) { sums(i) += value * weights[j]; });
    return sums;
  }

  /// Calls visit(row, column, value) for the columns of each row's own cell.
  template <class Visit>
  void for_each_entry(const View<Real>& x, const Visit& visit) const {
    for_each_block(x.rows, MarginBasis<Real>::block_rows, 0, 1, [&](Index first, Index rows) {
      Scratch<Real> inner(rows * inner_columns());
      fill_inner(x.middle_rows(first, rows), inner.data(), rows);
      for (Index i = 0; i < rows; ++i) {
        const Index cell = cell_of(x, first + i);
        for (const Part& part : parts) {
          for (Index j = 0; j < part.width && cell >= 0; ++j)
            visit(first + i, first_column(part, cell) + j,
                  inner.data()[i + (part.first + j) * rows]);
        }
      }
    });
  }

 private:
  const CorrelatedSlopes<Real>& correlated() const {
    return static_cast<const CorrelatedSlopes<Real>&>(*margins[0]);
  }

  bool is_gap_column(Index j) const { return learns_gaps() && j >= parts.back().first; }

  /// The digits of j, the last margin's running fastest, name a column of each margin.
  template <class Visit>
  void for_each_side(Index j, const Visit& visit) const {
    if (is_gap_column(j)) return;
    for (auto margin = margins.rbegin(); margin != margins.rend(); j /= (*margin++)->columns())
      visit(**margin, j % (*margin)->columns());
  }

  void fill_product(const View<Real>& x, Real* inner, Index step) const {
    std::array<Index, max_product_depth + 1> starts{};
    for (Index m = 0; m < count_of(margins); ++m)
      item(starts, m + 1) = item(starts, m) + item(margins, m)->columns();
    Scratch<Real> sides(x.rows * item(starts, count_of(margins)));
    for (Index m = 0; m < count_of(margins); ++m)
      item(margins, m)->fill(x, sides.data() + item(starts, m) * x.rows, x.rows);
    for (const Part& part : parts) {
      for (Index j = 0; j < part.width; ++j) {
        Real* to = inner + (part.first + j) * step;
        std::fill_n(to, x.rows, Real{1});
        for (Index m = count_of(margins) - 1, rest = j; m >= 0; --m) {
          const auto& side = item(item(margins, m)->parts, item(part.choice, m));
          const Real* from =
              sides.data() + (item(starts, m) + side.first + rest % side.width) * x.rows;
          for (Index i = 0; i < x.rows; ++i) to[i] *= from[i];
          rest /= side.width;
        }
      }
    }
  }
};

}  // namespace evidence::detail
