#pragma once

// One alpha for a basis's weights, under any family: the Bayesian logistic regression of PRML 4.5.

#include <evidence/additive/detail/fit/fit_response.hpp>
#include <evidence/additive/formula.hpp>
#include <evidence/statistics/spectrum.hpp>

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

namespace evidence::detail {

/// The one term whose columns are this basis's values, as they are.
template <class Real>
Layout<Real> layout_of(const AnyBasis<double>& basis, const std::vector<Input>& inputs) {
  std::vector<Index> all(inputs.size());
  std::iota(all.begin(), all.end(), Index{0});
  const std::vector<Margin> asked = Access::state(basis_term("basis", basis, all));
  const auto columns = std::make_shared<UsersColumns<Real>>(asked[0]);
  columns->axes.resize(all.size());
  columns->add_part("weights", basis.size());
  columns->offsets = filled<Real>(basis.size(), 0);
  columns->report_weights();
  LaidTerm<Real> term{"basis", asked};
  term.margins = {columns};
  term.complete();
  return {count_of(inputs), {std::make_shared<const LaidTerm<Real>>(std::move(term))}};
}

/// Every `step`th row, with dense inputs.
template <class Real>
Sample<Real> thinned(const Table<Real>& table, Index rows, Index inputs, Index step) {
  const Index size = (rows + step - 1) / step;
  Sample<Real> sample{Matrix<Real>(size, inputs), Vector<Real>(size), Vector<Real>(size),
                      filled<Real>(size, 1),      step == 1,          Vector<Real>(size)};
  table([&](const Batch<Real>& batch) {
    Design<Real> design("X", batch.inputs());
    const Index first = (step - batch.first % step) % step;
    const Index count = (batch.rows() - first + step - 1) / step;
    const Index to = (batch.first + first) / step;
    if (count <= 0) return;
    View<Real> x = design.block(first, batch.rows() - first);
    std::tie(x.rows, x.row_step) = std::pair(count, x.row_step * step);
    x.copy_to(&sample.x(to, 0), size);
    for (Index k = 0, i = first; k < count; ++k, i += step)
      std::tie(sample.t(to + k), sample.counts(to + k), sample.sizes(to + k)) =
          std::tuple(batch.t(i, 0), batch.count(i), batch.size(i));
  });
  return sample;
}

template <class Real>
AdditiveState<Real> fit_columns(const Layout<Real>& layout, const Table<Real>& table,
                                TermFitter<Real>& fitter) {
  std::vector<std::string> notes;
  const TermFit<Real> fit = fitter.fit(layout, table, Effort::full);
  AdditiveState<Real> state = family_state(fit, table, fitter, notes);
  state.notes = std::move(notes);
  return state;
}

/// With more columns than rows, the rows see the weights only along their own span Q. So the fit is
/// of Phi Q, and off the span the weights keep their prior.
template <class Real>
AdditiveState<Real> fit_wide(const Layout<Real>& layout, Sample<Real> rows,
                             TermFitter<Real>& fitter) {
  const int threads = fitter.settings.threads;
  const Matrix<Real> phi = layout.evaluate(view_of(rows.x), threads);
  const Index size = phi.cols();
  SufficientStatistics<Real> statistics(size);
  statistics.add(phi, rows.t);
  const Matrix<Real> span = Spectrum<Real>(statistics, Intercept::flat).eigenvectors();
  if (span.cols() == 0) fail("every row has the same inputs, so they can have no effect");
  rows.x = product_of(view_of(phi), view_of(span), threads);
  const std::vector<Input> along(static_cast<std::size_t>(span.cols()));
  AdditiveState<Real> state =
      fit_columns(layout_of<Real>(LinearBasis<double>(span.cols()), along), rows.table(), fitter);

  TermModel<Real>& model = state.mean;
  const auto lifted = [&](const Vector<Real>& values) {
    const Matrix<Real> whole =
        product_of(view_of(span), view_of(values).middle_rows(0, span.cols()), 1);
    return tabulate(size + 1, [&](Index j) { return j < size ? whole(j) : values(span.cols()); });
  };
  // Off the span every row is alike, so the centre is there as the first row is.
  Vector<Real> from_first = model.gaussian.centre;
  for (Index k = 0; k < span.cols(); ++k) from_first(k) -= rows.x(0, k);
  Vector<Real> centre = lifted(from_first);
  for (Index j = 0; j < size; ++j) centre(j) += phi(0, j);
  model.layout = layout;
  model.split = std::make_shared<const Split<Real>>(layout, std::vector<bool>());
  model.weights = lifted(model.weights);
  model.moved = lifted(model.moved);
  model.averages = tabulate(size, [&](Index j) { return centre(j); });
  model.squared_root = std::make_shared<Lazy<Matrix<Real>>>();
  const Gaussian<Real> narrow = model.gaussian;
  Gaussian<Real>& wide = model.gaussian = Gaussian<Real>::from_root(
      tabulate(size, [&](Index j) { return model.weights(j); }), std::move(centre),
      narrow.active.empty() ? zeros<Real>(size, 0)
                            : product_of(view_of(span), view_of(narrow.root), threads),
      narrow.centre_variance, 1);
  std::tie(wide.threads, wide.memory_limit) = std::tie(narrow.threads, narrow.memory_limit);
  wide.span = {filled(size, std::sqrt(model.prior_variances(0))),
               zeros<Real>(0, size),
               std::make_shared<DenseDirections<Real>>(span),
               filled<Real>(span.cols(), 1),
               false,
               filled<Real>(size, 0),
               filled<Real>(size, 0)};
  return state;
}

/// The rows are coded as `fit_response` codes them.
template <class Real>
AdditiveState<Real> fit_basis(const AnyBasis<double>& basis, const Table<Real>& table,
                              const AdditiveOptions& options, Real data_epsilon) {
  const Layout<Real> layout = layout_of<Real>(basis, options.inputs);
  TermFitter<Real> fitter(options, data_epsilon);
  fitter.family = options.family;
  fitter.progress.begin("fitting");
  Index rows = 0;
  bool is_sparse = false;
  const auto count = [&] {
    table([&](const Batch<Real>& batch) {
      require_size("X", batch.x.cols, layout.inputs, "columns");
      rows += batch.rows();
      is_sparse = batch.sparse != nullptr;
    });
  };
  options.shards != nullptr ? options.shards->for_targets(count) : count();
  const bool is_wide = basis.size() > std::max<Index>(2 * rows, 100);
  require_memory<Real>("the fit",
                       squares_held * static_cast<double>(basis.size()) *
                           static_cast<double>(is_wide ? rows : basis.size()),
                       options.memory_limit);

  // Some tens of rows for each weight find the mode within a step or two.
  const Index step = rows / std::max<Index>(Survey<Real>::layout_rows, 50 * basis.size());
  const bool has_pilot = step >= 4 && !is_sparse && options.shards == nullptr;
  Sample<Real> sample = is_wide || has_pilot
                            ? thinned(table, rows, layout.inputs, is_wide ? 1 : step)
                            : Sample<Real>();
  if (has_pilot) fitter.pilot = &sample;
  AdditiveState<Real> state =
      is_wide ? fit_wide(layout, std::move(sample), fitter) : fit_columns(layout, table, fitter);
  if (fitter.progress.is_stopped()) state.termination = Termination::stopped;
  state.formula = "basis";
  state.iterations = fitter.progress.steps();
  return state;
}

}  // namespace evidence::detail
