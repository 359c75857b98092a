#pragma once

#include <evidence/additive/detail/fit/run_gram.hpp>
#include <evidence/additive/detail/terms/layout.hpp>
#include <evidence/detail/algebra/sparse_pass.hpp>

#include <algorithm>
#include <vector>

namespace evidence::detail {

/// Each term's functions before its spline's transform, which are mostly zero: in each row a few
/// neighbours within one cell. Summing these and transforming the sums afterwards is exact.
template <class Real>
class RawTerms : public BuiltinBasis<RawTerms<Real>, Real> {
 public:
  static constexpr bool takes_gaps = true;

  explicit RawTerms(const Layout<Real>& layout) : layout_(layout) {}

  [[nodiscard]] Index input_size() const { return layout_.inputs; }
  [[nodiscard]] Index size() const {
    return sum_over(layout_.size(), [&](Index k) {
      return layout_.term(k).cell_count() * functions(layout_.term(k));
    });
  }
  /// How many functions are not zero in a row.
  [[nodiscard]] Index entries() const {
    return sum_over(layout_.size(), [&](Index k) { return entries(layout_.term(k)); });
  }

  /// Those entries, cut into runs.
  std::vector<Index> run_lengths() const {
    std::vector<Index> lengths;
    for (const auto& term : layout_.terms) {
      for (Index rest = entries(*term); rest > 0; rest -= run_capacity)
        lengths.push_back(std::min(rest, run_capacity));
    }
    return lengths;
  }

  /// Writes those runs of each row of x.
  void fill_runs(const View<Real>& x, RunRows<Real>& rows) const {
    Vector<Index> intervals(x.rows);
    Index run = 0;
    Index column = 0;
    for (const auto& term : layout_.terms) {
      const Index per_cell = functions(*term);
      const bool has_cells = !term->factors.empty();
      // Only a row of weight 0 can have a cell that was never seen, so any cell will do for it.
      const auto start = [&](Index i) {
        return has_cells ? column + std::max<Index>(term->cell_of(x, i), 0) * per_cell : column;
      };
      if (term->one_spline() != nullptr) {
        term->one_spline()->fill_pieces(x, rows.run(0, run), rows.values.rows(), intervals.data());
        for (Index i = 0; i < x.rows; ++i) rows.start(i, run) = start(i) + intervals.data()[i];
      } else {
        const Matrix<Real> inner = term->inner_values(x);
        for (Index i = 0; i < x.rows; ++i) {
          const Index first = start(i);
          for (Index j = 0; j < per_cell; j += run_capacity)
            rows.start(i, run + j / run_capacity) = first + j;
          for (Index j = 0; j < per_cell; ++j) rows.run(i, run)[j] = inner(i, j);
        }
      }
      run += (entries(*term) + run_capacity - 1) / run_capacity;
      column += term->cell_count() * per_cell;
    }
  }

  /// Takes each row of `raw`, over these functions and a target, to the layout's columns.
  Matrix<Real> transform(const View<Real>& raw, int threads) const {
    Matrix<Real> result(raw.rows, layout_.columns() + 1);
    Index from = 0;
    for (Index k = 0; k < layout_.size(); ++k) {
      const LaidTerm<Real>& term = layout_.term(k);
      Real* to = result.data() + layout_.first_column(k) * raw.rows;
      for (Index cell = 0; cell < term.cell_count(); ++cell, from += functions(term)) {
        View<Real> inner = raw.transposed().middle_rows(from, functions(term)).transposed();
        const Matrix<Real> product =
            term.one_spline() != nullptr
                ? product_of(inner, view_of(term.one_spline()->transform), threads)
                : Matrix<Real>();
        if (term.one_spline() != nullptr) inner = view_of(product);
        for (const auto& part : term.parts) {
          inner.transposed()
              .middle_rows(part.first, part.width)
              .transposed()
              .copy_to(to + term.first_column(part, cell) * raw.rows, raw.rows);
        }
      }
    }
    raw.column(from).copy_to(result.data() + layout_.columns() * raw.rows, raw.rows);
    return result;
  }

 private:
  friend BuiltinBasis<RawTerms, Real>;
  friend BasisAccess;

  static Index functions(const LaidTerm<Real>& term) {
    return term.one_spline() != nullptr ? term.one_spline()->spline.size() : term.inner_columns();
  }
  static Index entries(const LaidTerm<Real>& term) {
    return term.one_spline() != nullptr ? term.one_spline()->spline.degree() + 1
                                        : term.inner_columns();
  }

  /// Calls put(row, entry, column, value) for each entry of each row.
  template <class Put>
  void for_each_entry(const View<Real>& x, const Put& put) const {
    RunRows<Real> rows(run_lengths(), x.rows);
    fill_runs(x, rows);
    for (Index i = 0; i < x.rows; ++i)
      rows.for_each_entry(i, [&](Index entry, Index j, Real value) { put(i, entry, j, value); });
  }

  void fill(const InputBlock<Real>& x, OutputBlock<Real>& phi) const {
    phi.setZero();
    for_each_entry(view_of(x),
                   [&](Index i, Index /*entry*/, Index j, Real value) { phi(i, j) = value; });
  }

  [[nodiscard]] Sparsity<Real> sparsity() const { return {entries(), &sparse_moments<Real>}; }

  void fill_sparse(const InputBlock<Real>& x, const SparseOutput<Real>& out) const {
    const Index rows = x.rows();
    for_each_entry(view_of(x), [&](Index i, Index entry, Index j, Real value) {
      out.values[i + entry * rows] = value;
      out.columns[i + entry * rows] = out.first_column + j;
    });
  }

  Layout<Real> layout_;
};

}  // namespace evidence::detail
