#pragma once

#include <evidence/posterior/detail/predict.hpp>
#include <evidence/statistics/detail/observations.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace evidence::detail {

/// Each fitted row as predicted from the others. With a_i = V'phi_i and W the sum of the weights,
///   g_ij = sum_k a_ik a_jk / (s_k + r) + 1 / W    (the last term only under an intercept).
/// Taking weight d from row i, whose leverage is then h = d g_ii, turns its residual e into
/// e / (1 - h), and the function's variance there into g_ii / (beta (1 - h)).
template <class Real>
class HeldOut {
 public:
  Vector<Real> fitted;     ///< the mean from all rows, less the targets' mean
  Vector<Real> residuals;  ///< all in the caller's units
  Vector<Real> variances;
  Vector<Real> leverages;

  template <class Scalar>
  HeldOut(const WeightDistribution<Real>& posterior, Design<Scalar> design, const View<Scalar>& t,
          const RowWeights<Real>& weights)
      : posterior_(&posterior),
        weights_(&weights),
        ratio_(posterior.point.ratio()),
        level_(frame().is_centred() ? 1 / frame().weight : 0),
        inverse_((data().eigenvalues.array() + ratio_).inverse()) {
    require_fitted_targets(design, t);
    for (Vector<Real>* column : {&fitted, &residuals, &variances, &leverages, &errors_}) {
      column->resize(t.rows);
    }
    const Target<Real>& target = *posterior.spectrum.target;
    for_each_row(design, [&](Index row, const Vector<Real>& along, Real mean, Real unseen) {
      fitted(row) = mean;
      errors_(row) = ((t(row, 0) - target.centre) - target.centre_low - mean) / posterior.unit;
      hold_out(row, along, unseen);
    });
    require_fitted_inputs(design.name());
    if (pivotal_.empty()) return;
    for_each_row(design, [&](Index row, const Vector<Real>& along, Real /*mean*/, Real /*unseen*/) {
      gather_support(row, along);
    });
    for (const Pivotal& row : pivotal_) hold_out(row);
  }

  bool is_fitted(Index row) const { return (*weights_)(row) > 0; }

 private:
  /// A row whose leverage is so near 1 that 1 - h and e have cancelled. Sums over the other rows
  /// give both without cancelling, for m_k the weights along V:
  ///   g_ii (1 - h) = sum_j w_j g_ij^2 + r sum_k a_ik^2 / (s_k + r)^2
  ///   h e_i = r sum_k a_ik m_k / (s_k + r) - sum_j w_j g_ij e_j
  struct Pivotal {
    Index row;
    Vector<Real> gain;  ///< a_ik / (s_k + r)
    Real support = 0;   ///< sum_j w_j g_ij^2
    Real pull = 0;      ///< sum_j w_j g_ij e_j
  };

  const Decomposition<Real>& data() const { return posterior_->data(); }
  const Frame<Real>& frame() const { return posterior_->frame(); }
  bool has_counts() const { return weights_->kind == RowWeights<Real>::Kind::counts; }

  /// Of a counted row, one copy is left out.
  Real removed(Index row) const {
    return has_counts() ? std::min((*weights_)(row), Real{1}) : (*weights_)(row);
  }

  template <class Scalar>
  void require_fitted_targets(const Design<Scalar>& design, const View<Scalar>& t) const {
    require_size(design.name(), design.cols(), frame().features(), "columns");
    require_size("t", t.cols, 1, "columns");
    require_size("t", t.rows, design.rows(), "rows");
    if (weights_->given()) require_size(weights_->name(), weights_->values.size(), t.rows, "rows");
    require_finite("t", t.map());
    long double count = 0;
    long double weight = 0;
    long double fingerprint = 0;
    for (Index row = 0; row < t.rows; ++row) {
      const Real copies = weights_->count(row);
      count += copies;
      weight += (*weights_)(row);
      fingerprint += copies * fingerprint_of(static_cast<double>(t(row, 0)));
    }
    std::string difference =
        Observations{frame().intercept, static_cast<double>(count),
                     static_cast<double>(fingerprint)}
            .difference_from(Observations::of(frame(), *posterior_->spectrum.target));
    if (difference.empty() && std::abs(weight / frame().weight - 1) > 1e-10L)
      difference = "the row weights differ";
    if (!difference.empty()) {
      fail("leave_one_out needs the rows and row weights that were fitted, but ", difference);
    }
  }

  /// Other inputs, or targets in another order, show in the sum of the squared residuals.
  void require_fitted_inputs(const char* name) const {
    const Surface<Real> surface(posterior_->spectrum);
    Real misfit = 0;
    for (Index row = 0; row < errors_.size(); ++row) {
      if (is_fitted(row)) misfit += (*weights_)(row)*squared(errors_(row));
    }
    const Real gap = std::abs(std::sqrt(misfit) - std::sqrt(surface.sums(ratio_).misfit));
    if (gap <= std::sqrt(surface.total()) / 100) return;
    Vector<Real> internal = posterior_->mean / posterior_->unit;
    for (Index j = 0; j < internal.size(); ++j) {
      internal(j) = frame().scale(j) > 0 ? internal(j) / frame().scale(j) : 0;
    }
    if (data().is_rounding(gap / 1000, *posterior_->spectrum.target, internal)) return;
    fail("leave_one_out needs the rows that were fitted, but ", name,
         " and t give other residuals");
  }

  /// Calls visit(row, V'phi, m_N'phi, |phi - V V'phi|^2), with phi centred.
  template <class Scalar, class Visit>
  void for_each_row(Design<Scalar>& design, const Visit& visit) const {
    Projection<Real> projection(data());
    Vector<Real> means;
    Vector<Real> along(data().rank());
    const Index block = Projection<Real>::block_rows(design.cols());
    for_each_block(design.rows(), block, 0, 1, [&](Index first, Index count) {
      means.noalias() = projection.centre(design.block(first, count)) * posterior_->mean;
      projection.split();
      for (Index i = 0; i < count; ++i) {
        if (!std::isfinite(means(i))) {
          design.check_block(first, count);
          fail_on_overflow(first + i);
        }
        for (Index k = 0; k < along.size(); ++k) along(k) = projection.along()(i, k);
        visit(first + i, along, means(i), projection.unseen()(i));
      }
    });
  }

  void hold_out(Index row, const Vector<Real>& along, Real unseen) {
    const WeightDistribution<Real>& posterior = *posterior_;
    if (!is_fitted(row)) {
      leverages(row) = 0;
      residuals(row) = errors_(row) * posterior.unit;
      const Real quadratic =
          along.cwiseAbs2().dot(posterior.axis_variance) + unseen * posterior.unseen_variance;
      variances(row) = posterior.latent_variance_from(quadratic) + posterior.noise_variance;
      return;
    }
    const Real self = along.cwiseAbs2().dot(inverse_) + level_;
    leverages(row) = removed(row) * self;
    const Real rest = 1 - leverages(row);
    if (rest < Real{1} / 64) {
      pivotal_.push_back({row, along.cwiseProduct(inverse_)});
    } else {
      record(row, errors_(row) / rest, self / rest * posterior.noise_variance);
    }
  }

  void gather_support(Index row, const Vector<Real>& along) {
    for (Pivotal& pivotal : pivotal_) {
      const Real weight = (*weights_)(row) - (row == pivotal.row ? removed(row) : 0);
      if (weight == 0) continue;
      const Real link = pivotal.gain.dot(along) + level_;
      pivotal.support += weight * link * link;
      pivotal.pull += weight * link * errors_(row);
    }
  }

  void hold_out(const Pivotal& pivotal) {
    const WeightDistribution<Real>& posterior = *posterior_;
    const Index row = pivotal.row;
    const Real self = leverages(row) / removed(row);
    const Vector<Real>& components = posterior.spectrum.target->components;
    const Real prior_support = pivotal.gain.squaredNorm();
    Real prior_pull = 0;
    for (Index k = 0; k < inverse_.size(); ++k) {
      prior_pull +=
          pivotal.gain(k) * components(k) * std::sqrt(data().eigenvalues(k)) * inverse_(k);
    }
    const bool interpolates =
        ratio_ == 0 && data().rank() >= frame().most_rank() && (*weights_)(row) == removed(row);
    if (prior_support > 0 && (interpolates || pivotal.support <= self * squared(link_error()))) {
      // The row has a direction to itself, which the prior alone fills in. Then r cancels.
      leverages(row) = 1 - ratio_ * prior_support / self;
      const Real quadratic = self / prior_support * self / posterior.point.alpha;
      record(row, prior_pull / prior_support / removed(row),
             quadratic * posterior.unit * posterior.unit, true);
      return;
    }
    const Real ratio = prior_support > 0 ? ratio_ : 0;
    const Real rest = (pivotal.support + ratio * prior_support) / self;
    const Real error = (ratio * prior_pull - pivotal.pull) / leverages(row);
    leverages(row) = 1 - rest;
    record(row, error / rest, self / rest * posterior.noise_variance);
  }

  /// The rounding to expect in g_ij, relative to g_ii.
  Real link_error() const {
    const Real condition = std::sqrt(inverse_(inverse_.size() - 1) / inverse_(0));
    const Real data_epsilon = frame().data_epsilon;
    return 10 * data().gram_error +
           std::min(std::sqrt(data_epsilon), 30 * data_epsilon * condition);
  }

  /// `residual` is internal. `latent` includes the intercept's variance, which `centered` ignores.
  void record(Index row, Real residual, Real latent, bool is_alone = false) {
    const WeightDistribution<Real>& posterior = *posterior_;
    const Real noise = posterior.noise_variance;
    if (frame().intercept == Intercept::centered && noise > 0) {
      latent = std::max(Real{0}, latent - noise / (frame().weight - removed(row)));
    }
    const bool is_exact =
        noise == 0 && !is_alone && Surface<Real>(posterior.spectrum).sums(ratio_).misfit == 0;
    residuals(row) = is_exact ? 0 : residual * posterior.unit;
    variances(row) = latent + (has_counts() ? noise : noise / (*weights_)(row));
  }

  const WeightDistribution<Real>* posterior_;
  const RowWeights<Real>* weights_;
  Real ratio_;
  Real level_;
  Vector<Real> inverse_;  ///< 1 / (s_k + r)
  Vector<Real> errors_;   ///< t less the mean from all rows, internal
  std::vector<Pivotal> pivotal_;
};

}  // namespace evidence::detail
