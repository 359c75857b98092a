#pragma once

#include <evidence/detail/handles.hpp>
#include <evidence/relevance/detail/common_scale.hpp>
#include <evidence/relevance/detail/span.hpp>
#include <evidence/relevance/state.hpp>
#include <evidence/search/detail/progress.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Some features with their prior deviations, at the best common scale. All is in internal units.
template <class Real>
struct Solution {
  std::vector<Index> active;
  Vector<Real> deviations;
  CommonScale<Real> scale;
};

/// The solution over the features whose deviation is not zero. `column(j)` has `height` rows.
template <class Real, class Column>
Solution<Real> solve_scale(const Vector<Real>& deviations, Index height, const Column& column,
                           const Columns<Real>& columns, const Likelihood<Real>& likelihood,
                           Solver solver = Solver::careful) {
  std::vector<Index> active;
  for (Index j = 0; j < deviations.size(); ++j) {
    if (deviations(j) > 0) active.push_back(j);
  }
  const Index count = count_of(active);
  Matrix<Real> factor(height, count + 1);
  Vector<Real> raw_norms(count + 1);
  Vector<Real> kept(count + 1);
  for (Index i = 0; i <= count; ++i) {
    const Index j = i < count ? item(active, i) : deviations.size();
    kept(i) = i < count ? deviations(j) : 1;
    factor.col(i) = column(j);
    factor.col(i) *= kept(i);
    raw_norms(i) = columns.frame.raw_norms(j) * kept(i);
  }
  return {std::move(active), kept.head(count), {std::move(factor), raw_norms, likelihood, solver}};
}

/// What the units and the flat priors add to an internal log evidence.
/// `flat` spans the unpenalised columns, and is null if there are none.
template <class Real>
Real log_evidence_offset(const Columns<Real>& columns, const Span<Real>* flat) {
  const Frame<Real>& frame = columns.frame;
  const Real log_scale = std::log(columns.target_scale());
  Real offset = frame.freedom * log_scale;
  for (Index i = 0; flat != nullptr && i < flat->size(); ++i) {
    const Index j = item(flat->generators(), i);
    offset += std::log(frame.scale(j)) - std::log(flat->coordinates()(i, j)) - log_scale;
  }
  return offset;
}

inline Progress progress_of(const RelevanceOptions& options) {
  const auto listener = [&options](const Progress& now) {
    return !options.progress ||
           options.progress({now.steps(), now.best_log_evidence(), now.active_columns()});
  };
  return Progress(listener, options.max_iterations);
}

/// Given the penalised weights w, the unpenalised ones are the least-squares fit of t - Phi w, with
/// its usual error. Appends them to `weights`, whose mean is over the active weights alone.
template <class Real>
void append_unpenalized(const Span<Real>& flat, Real beta, Gaussian<Real>& weights) {
  const Index penalized = count_of(weights.active);
  const Index rank = weights.root.cols();
  Vector<Real> mean = flat.weights_for(flat.coordinates().cols() - 1);
  Matrix<Real> root = Matrix<Real>::Zero(penalized + flat.size(), rank + flat.size());
  root.topLeftCorner(penalized, rank) = weights.root;
  root.bottomRightCorner(flat.size(), flat.size()) = flat.inverse() / std::sqrt(beta);
  weights.span.coupling.resize(flat.size(), weights.span.scale.size());
  for (Index j = 0; j < penalized; ++j) {
    const Vector<Real> overlap = flat.weights_for(item(weights.active, j));
    mean -= overlap * weights.mean(j);
    for (Index i = 0; i < rank; ++i) root.col(i).tail(flat.size()) -= overlap * root(j, i);
    if (weights.span.coupling.cols() > 0)
      weights.span.coupling.col(j) = overlap * -weights.span.scale(j);
  }
  weights.root = std::move(root);
  weights.mean.conservativeResize(penalized + flat.size());
  weights.mean.tail(flat.size()) = mean;
  weights.active.insert(weights.active.end(), flat.generators().begin(), flat.generators().end());
}

/// The posterior over the active weights alone, in internal units.
template <class Real>
Gaussian<Real> internal_weights(const Solution<Real>& solution, const Span<Real>* flat) {
  const CommonScale<Real>& scale = solution.scale;
  Gaussian<Real> weights;
  if (!std::isinf(scale.alpha())) {
    weights.active = solution.active;
    weights.mean = scale.mean().cwiseProduct(solution.deviations);
    weights.root = scale.directions();
    if (weights.root.cols() < weights.root.rows()) {
      weights.span.is_complete = false;
      weights.span.directions = share<DenseDirections<Real>, Directions<Real>>(weights.root);
      weights.span.eigenvalues = scale.prior_variances();
      weights.span.scale = solution.deviations / std::sqrt(scale.alpha());
    }
    const Vector<Real> along = scale.deviations();
    for (Index i = 0; i < along.size(); ++i) {
      weights.root.col(i) = weights.root.col(i).cwiseProduct(solution.deviations) * along(i);
    }
  }
  weights.span.coupling.resize(0, weights.span.scale.size());
  if (flat != nullptr) append_unpenalized(*flat, scale.beta(), weights);
  return weights;
}

/// To first order, what the rounding of a Gram matrix does to the residual and to the weights.
template <class Real>
Real error_from_gram(const Columns<Real>& columns, const Gaussian<Real>& internal, Real beta) {
  if (columns.gram_error == 0 || std::isinf(beta)) return 0;
  Real size = columns.norms(columns.features());
  Real variance = 0;
  for (Index i = 0; i < count_of(internal.active); ++i) {
    const Real norm = columns.norms(item(internal.active, i));
    size += norm * std::abs(internal.mean(i));
    variance += squared(norm * internal.root.row(i).norm());
  }
  return columns.gram_error * beta * (squared(size) / columns.frame.freedom + variance);
}

/// Gives the span of these internal weights the sizes that it judges rounding by.
template <class Real>
void measure_span(const Columns<Real>& columns, Real gram_error, Gaussian<Real>& internal) {
  const Frame<Real>& frame = columns.frame;
  DataSpan<Real>& span = internal.span;
  // A z made of the caller's weights is the internal one over the target's scale.
  const Real unit = 1 / columns.target_scale();
  const auto in_z = [&](const auto& size_of) {
    return tabulate(span.size(), [&](Index j) {
      const auto coupled = [&](Index i) {
        return std::abs(span.coupling(i, j)) * size_of(item(internal.active, span.size() + i));
      };
      const Real own = span.scale(j) * size_of(item(internal.active, j));
      return (own + sum_over(span.coupling.rows(), coupled)) * unit;
    });
  };
  span.column_norms = in_z([&](Index j) { return frame.raw_norms(j); });
  span.offsets = in_z([&](Index j) { return std::abs(frame.centre(j)) * frame.scale(j); });
  for (Real& value : span.eigenvalues) value = value * unit * unit;
  span.centre_leverage = 1 / frame.weight;
  span.rounding = span_rounding(frame.rounding(), gram_error);
}

template <class Real>
std::vector<ColumnSignature> signatures_of(const Columns<Real>& columns, const Span<Real>& flat) {
  std::vector<ColumnSignature> signatures;
  const Index target = columns.features();
  for (const Index j : flat.generators()) {
    const Real cross = dot(&flat.coordinates()(0, j), &flat.coordinates()(0, target), flat.size());
    const Real correlation = cross == 0 ? 0 : cross / columns.norms(j) / columns.norms(target);
    signatures.push_back({static_cast<double>(columns.norms(j) / columns.frame.scale(j)),
                          static_cast<double>(correlation)});
  }
  return signatures;
}

/// Keeps a finite, non-zero value from passing for a boundary. The model refuses either extreme.
template <class Real>
Real off_zero(Real value) {
  return std::max(value, std::numeric_limits<Real>::denorm_min());
}

/// The solution in the caller's units and numbering.
template <class Real>
RelevanceFit<Real> finish(const Columns<Real>& columns, const Solution<Real>& solution,
                          const Span<Real>* flat, const Progress& progress) {
  const Frame<Real>& frame = columns.frame;
  const CommonScale<Real>& scale = solution.scale;
  const Real target_scale = columns.target_scale();
  RelevanceFit<Real> fit;
  Gaussian<Real>& weights = fit.weights = internal_weights(solution, flat);
  fit.estimated_error = scale.estimated_error() + error_from_gram(columns, weights, scale.beta());
  measure_span(columns, columns.gram_error + scale.gram_error(), weights);
  if (flat != nullptr) fit.unpenalized = signatures_of(columns, *flat);
  const Index penalized = count_of(weights.active) - (flat != nullptr ? flat->size() : 0);
  const Vector<Real> gammas = scale.gammas();
  Vector<Real> mean = columns.prior_mean;
  if (mean.size() == 0) mean.setZero(columns.features());
  fit.alphas.setConstant(mean.size(), infinity<Real>);
  fit.gammas.setZero(mean.size());
  for (Index i = 0; i < count_of(weights.active); ++i) {
    const Index j = item(weights.active, i);
    const Real unit = frame.scale(j) / target_scale;
    mean(j) += weights.mean(i) * unit;
    weights.root.row(i) *= unit;
    if (i >= penalized) {
      weights.span.coupling.row(i - penalized) *= unit;
      fit.alphas(j) = 0;
      fit.gammas(j) = 1;
      continue;
    }
    if (weights.span.scale.size() > 0) weights.span.scale(i) *= unit;
    const Real root_alpha = std::sqrt(scale.alpha()) / solution.deviations(i);
    fit.alphas(j) = off_zero(squared(root_alpha * (columns.prior_unit(j) * target_scale)));
    fit.gammas(j) = gammas(i);
  }
  weights.mean = std::move(mean);
  weights.centre = frame.centre;
  weights.centre_low = frame.centre_low;
  fit.beta = scale.beta() * target_scale * target_scale;
  weights.noise_variance = std::isinf(scale.beta()) ? 0 : off_zero(1 / fit.beta);
  weights.centre_variance = frame.intercept_share() * weights.noise_variance;
  weights.threads = columns.threads;
  weights.memory_limit = columns.memory_limit;

  fit.log_evidence = scale.log_evidence() + log_evidence_offset(columns, flat);
  fit.termination = progress.interruption().value_or(scale.termination());
  if (fit.termination == Termination::no_signal && !weights.active.empty()) {
    fit.termination = Termination::converged;
  }
  fit.iterations = progress.steps();
  fit.unbounded = scale.is_unbounded();
  fit.intercept = frame.intercept;
  fit.rows = frame.rows;
  fit.count = columns.count;
  fit.fingerprint = columns.fingerprint;
  return fit;
}

}  // namespace evidence::detail
