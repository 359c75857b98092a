#pragma once

// One pass from the rows to the cross products of a layout's columns.

#include <evidence/additive/detail/layout.hpp>
#include <evidence/additive/detail/table.hpp>
#include <evidence/relevance/detail/cross_products.hpp>
#include <evidence/statistics/detail/summarise.hpp>

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

namespace evidence::detail {

template <class Real>
struct TermSums {
  /// Weighted and centred. The target is multiplied by `target_scale`, to a norm near 1.
  CrossProducts<Real> products;
  Vector<Real> centre;  ///< the columns' means, then the target's
  Real target_scale = 1;
  Real weight = 0;
  Real count = 0;
  Real log_precision = 0;

  TermSums() = default;

  /// Of the summary's first `columns` features, which is all of them unless there are no terms.
  TermSums(const Summary<Real>& summary, Index columns, Form form)
      : weight(summary.weight), count(summary.count), log_precision(summary.log_precision) {
    const auto source = [&](Index j) { return j < columns ? j : summary.features; };
    centre = tabulate(columns + 1, [&](Index j) {
      return summary.mean(source(j)) + summary.mean_low(source(j));
    });
    Vector<Real> scale = filled<Real>(summary.cols(), 1);
    const Real norm = summary.scatter.column_norms()(summary.features);
    target_scale = scale(summary.features) =
        unit_scale(norm > 0 ? norm : std::abs(centre(columns)));
    products = {form,
                form == Form::gram ? summary.scatter.gram(scale) : summary.scatter.factor(scale)};
    if (columns == 0) products = Elimination<Real>().remainder(products, {});
  }
};

/// Each term's functions before its spline's transform, which are mostly zero: in each row a run
/// of them within one cell. Summing these and transforming the sums afterwards is exact.
template <class Real>
class RawTerms : public BuiltinBasis<RawTerms<Real>, Real> {
 public:
  explicit RawTerms(const Layout<Real>& layout) : layout_(layout) {}

  [[nodiscard]] Index input_size() const { return layout_.inputs; }
  [[nodiscard]] Index size() const {
    return sum_over(layout_.size(), [&](Index k) {
      return layout_.term(k).cell_count() * functions(layout_.term(k));
    });
  }
  [[nodiscard]] Index entries() const {
    return sum_over(layout_.size(), [&](Index k) { return run_length(layout_.term(k)); });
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
            term.is_one_spline() ? product_of(inner, view_of(term.margins[0].transform), threads)
                                 : Matrix<Real>();
        if (term.is_one_spline()) inner = view_of(product);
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
    return term.is_one_spline() ? term.margins[0].spline.size() : term.inner_columns();
  }
  static Index run_length(const LaidTerm<Real>& term) {
    return term.is_one_spline() ? term.margins[0].spline.degree() + 1 : term.inner_columns();
  }

  /// Calls put(row, entry, column, value) for each entry of each row.
  template <class Put>
  void for_each_entry(const View<Real>& x, const Put& put) const {
    Index entry = 0;
    Index column = 0;
    for (const auto& term : layout_.terms) {
      const Index length = run_length(*term);
      const Index per_cell = functions(*term);
      // Only a row of weight 0 can have a cell that was never seen, so any cell will do for it.
      const auto start = [&](Index i) {
        return term->factors.empty() ? column
                                     : column + std::max<Index>(term->cell_of(x, i), 0) * per_cell;
      };
      if (term->is_one_spline()) {
        const LaidMargin<Real>& margin = term->margins[0];
        const View<Real> input = x.column(margin.asked.inputs[0]);
        std::array<Real, Spline<Real>::most_order> values{};
        for (Index i = 0; i < x.rows; ++i) {
          const Index first =
              start(i) + margin.spline.values_at(margin.axes[0](input(i, 0)), values.data());
          for (Index k = 0; k < length; ++k) put(i, entry + k, first + k, item(values, k));
        }
      } else {
        const Matrix<Real> inner = term->inner_values(x);
        for (Index i = 0; i < x.rows; ++i) {
          const Index first = start(i);
          for (Index k = 0; k < length; ++k) put(i, entry + k, first + k, inner(i, k));
        }
      }
      entry += length;
      column += term->cell_count() * per_cell;
    }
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

/// For the first `columns` functions of any basis. A row may have both a count and a precision.
template <class Real>
TermSums<Real> sum_basis(const AnyBasis<Real>& basis, Index columns, const Table<Real>& table,
                         Form form, const AdditiveOptions& options) {
  Real count = 0;
  Real log_precision = 0;
  const RowSource<Real> source(basis, 1, [&](const typename RowSource<Real>::Take& take) {
    table([&](const Batch<Real>& batch) {
      RowWeights<Real> weights;
      if (batch.is_weighted()) {
        weights.kind = RowWeights<Real>::Kind::counts;
        weights.values = tabulate(batch.rows(), [&](Index i) { return batch.weight(i); });
        for (Index i = 0; i < batch.rows(); ++i) {
          count += batch.count(i);
          if (batch.count(i) > 0 && batch.precision(i) != 1)
            log_precision += batch.count(i) * std::log(batch.precision(i));
        }
      } else {
        count += static_cast<Real>(batch.rows());
      }
      take(batch.x, batch.t, weights);
    });
  });
  const Solver solver = form == Form::gram ? Solver::fast : Solver::careful;
  // The layout has already been held to the memory limit.
  TermSums<Real> sums(
      summarise(source, {1, solver, options.threads, std::numeric_limits<std::uint64_t>::max()}),
      columns, form);
  sums.count = count;
  sums.log_precision = log_precision;
  return sums;
}

template <class Real>
TermSums<Real> sum_terms(const Layout<Real>& layout, const Table<Real>& table, Form form,
                         const AdditiveOptions& options) {
  const RawTerms<Real> raw(layout);
  // Products in scattered places cost many times those of the dense kernel, which also need no
  // transform afterwards.
  if (layout.size() == 0 || 4 * raw.entries() > raw.size()) {
    return sum_basis<Real>(LayoutBasis<Real>(layout), layout.columns(), table, form, options);
  }
  TermSums<Real> sums = sum_basis<Real>(raw, raw.size(), table, form, options);
  Matrix<Real>& matrix = sums.products.matrix;
  matrix = raw.transform(view_of(matrix), options.threads);
  if (form == Form::gram) matrix = raw.transform(view_of(matrix).transposed(), options.threads);
  const Matrix<Real> centre = raw.transform(view_of(sums.centre).transposed(), options.threads);
  sums.centre = tabulate(centre.size(), [&](Index j) { return centre(j); });
  return sums;
}

}  // namespace evidence::detail
