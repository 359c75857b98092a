#pragma once

#include <evidence/detail/algebra/pivoted_factor.hpp>
#include <evidence/relevance/options.hpp>
#include <evidence/statistics/arguments.hpp>
#include <evidence/statistics/detail/frame.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

namespace evidence::detail {

/// What the evidence depends on besides the columns: the counts of the rows, and beta if it is
/// held.
template <class Real>
struct Likelihood {
  Frame<Real> rows;                ///< without columns
  std::optional<Real> fixed_beta;  ///< in the internal units of the target
  int threads = 0;

  /// What the row precisions and a flat intercept add to the log evidence.
  Real log_evidence_offset() const {
    return (rows.log_precision - (rows.intercept == Intercept::flat ? std::log(rows.weight) : 0)) /
           2;
  }
};

/// Vectors with the inner products of the columns of [Phi t], as the model sees them: weighted,
/// centred, and each scaled by a power of two to a norm near 1.
template <class Real>
struct Columns {
  /// Its vectors have an entry for each feature, and a last one for the target.
  Frame<Real> frame;
  Vector<Real> norms;
  Matrix<Real> stored;  ///< the first features, or all of them
  /// Makes any other feature. Several threads may call it at once.
  std::function<void(Index, Vector<Real>&)> compute;
  Vector<Real> target;
  Vector<Real> prior_mean;  ///< in the caller's units; empty for zero
  Real count = 0;
  Real fingerprint = 0;
  Real gram_error = 0;  ///< of their inner products, if they come from a Gram matrix
  int threads = 0;
  std::uint64_t memory_limit = default_memory_limit;
  std::optional<double> fixed_beta;  ///< in the caller's units

  Columns() = default;

  /// Takes the counts from `summary`. Each column is then placed by `set_size`.
  Columns(const Summary<Real>& summary, const RelevanceOptions& options, Real data_epsilon)
      : frame(frame_of_rows(summary, SpectrumOptions{options.intercept, options.standardize},
                            data_epsilon)),
        norms(filled<Real>(summary.cols(), 0)),
        count(summary.count),
        fingerprint(summary.fingerprints(0)),
        threads(options.threads),
        memory_limit(options.memory_limit),
        fixed_beta(options.fixed_beta) {
    frame.centre = frame.centre_low = frame.scale = frame.raw_norms = norms;
  }

  Index features() const { return norms.size() - 1; }
  Index height() const { return target.size(); }
  Real target_scale() const { return frame.scale(features()); }

  /// With `flat` unpenalised columns projected out, each of which takes a degree of freedom.
  Likelihood<Real> likelihood(Index flat = 0) const {
    Likelihood<Real> result{{}, std::nullopt, threads};
    result.rows.intercept = frame.intercept;
    result.rows.rows = frame.rows - flat;
    result.rows.freedom = frame.freedom - static_cast<Real>(flat);
    result.rows.weight = frame.weight;
    result.rows.log_precision = frame.log_precision;
    result.rows.data_epsilon = frame.data_epsilon;
    if (fixed_beta) result.fixed_beta = Real{*fixed_beta} / target_scale() / target_scale();
    if (fixed_beta && !std::isnormal(squared(*result.fixed_beta))) {
      fail("fixed_beta is ", *fixed_beta, ", which is out of all proportion to the targets");
    }
    return result;
  }

  /// From column j's norm as fitted, and the part of its norm that centring took.
  void set_size(Index j, Real norm, Real offset) {
    const Real raw_norm = std::hypot(norm, offset);
    const bool is_left_out = j < features() && !(norm > frame.data_epsilon * raw_norm) &&
                             (frame.is_centred() || frame.standardized);
    frame.scale(j) = is_left_out ? 0 : unit_scale(norm > 0 ? norm : raw_norm);
    frame.raw_norms(j) = raw_norm * frame.scale(j);
    norms(j) = norm * frame.scale(j);
  }

  /// Valid while `room` is left alone.
  const Real* column(Index j, Vector<Real>& room) const {
    if (j < stored.cols()) return stored.data() + j * height();
    compute(j, room);
    return room.data();
  }

  /// The norm below which what is left of column j is rounding: the method's or the data's.
  Real noise(Index j) const {
    const Real steps = std::max<Real>(16, static_cast<Real>(frame.rows));
    return std::max(4 * std::sqrt(steps) * epsilon<Real> * norms(j),
                    frame.data_epsilon * frame.raw_norms(j));
  }

  /// Internal weight j is prior_unit(j) * target_scale() times the weight that its alpha governs:
  /// the caller's, or under `standardize` that of the column at unit deviation. So one alpha for
  /// all columns means prior deviations in these proportions.
  Real prior_unit(Index j) const {
    return frame.standardized ? std::sqrt(frame.weight) / norms(j) : 1 / frame.scale(j);
  }
};

/// An F with F'F = [Phi t]'[Phi t] from a Gram matrix, whose rounding is a floor to the residual.
template <class Real>
Matrix<Real> factor_of_gram(const Scatter<Real>& scatter, const Columns<Real>& columns) {
  const Index features = columns.features();
  const Vector<Real> errors = scatter.gram_error * columns.norms.cwiseAbs2();
  const auto cholesky = pivoted_cholesky<Real>(
      scatter.gram(columns.frame.scale), 16 * errors.head(features), columns.frame.most_rank());
  const Index rank = cholesky.rows.cols();
  Matrix<Real> factor = Matrix<Real>::Zero(rank + 1, features + 1);
  factor.topRows(rank) = cholesky.rows.transpose();
  factor(rank, features) = std::sqrt(std::max(cholesky.residuals(0), errors(features)));
  return factor;
}

/// The columns of a summary's QR factor, which has at most min(N, M + 1) rows.
template <class Real>
Columns<Real> columns_from(Summary<Real> summary, const RelevanceOptions& options,
                           const std::optional<PriorMean<Real>>& prior_mean, Real data_epsilon) {
  require_size("the statistics object", summary.options.targets, 1, "targets");
  if (options.bias) fail("the option bias is for fit_rvm: add a column of ones instead");
  summary.options.memory_limit = options.memory_limit;
  summary.require_room(0);
  Columns<Real> columns(summary, options, data_epsilon);
  Frame<Real>& frame = columns.frame;
  Scatter<Real>& scatter = summary.scatter;
  Vector<Real> offsets = std::sqrt(summary.weight) * (summary.mean + summary.mean_low);
  if (frame.is_centred()) {
    frame.centre = summary.mean;
    frame.centre_low = summary.mean_low;
  } else {
    scatter.append(1) = offsets.transpose();
    offsets.setZero();
  }
  if (scatter.has_square() && scatter.pending_count > 0) scatter.fold();
  const Vector<Real> norms = scatter.column_norms();
  for (Index j = 0; j < norms.size(); ++j) columns.set_size(j, norms(j), offsets(j));

  const Index features = summary.features;
  columns.stored =
      scatter.has_factor() ? scatter.factor(frame.scale) : factor_of_gram(scatter, columns);
  if (!scatter.has_factor()) columns.gram_error = scatter.gram_error;
  columns.target = columns.stored.col(features);
  columns.stored.conservativeResize(Eigen::NoChange, features);
  if (!prior_mean) return columns;

  columns.prior_mean = prior_mean->values();
  require_size("the prior mean", columns.prior_mean.size(), features, "entries");
  for (Index j = 0; j < features; ++j) {
    if (frame.scale(j) == 0) continue;
    const Real weight = columns.prior_mean(j) * columns.target_scale() / frame.scale(j);
    columns.target -= weight * columns.stored.col(j);
    frame.raw_norms(features) += std::abs(weight) * frame.raw_norms(j);
  }
  columns.norms(features) = columns.target.norm();
  if (!std::isfinite(columns.norms(features))) {
    fail("the prior mean is too large beside the targets: their ratio's square overflows");
  }
  return columns;
}

}  // namespace evidence::detail
