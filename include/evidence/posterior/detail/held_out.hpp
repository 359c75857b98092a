#pragma once

#include <evidence/posterior/detail/held_out_rows.hpp>
#include <evidence/posterior/detail/spectral_posterior.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace evidence::detail {

/// `hold_out` for one alpha, where the spectrum keeps every digit at both boundaries and as a
/// leverage nears 1. With a_i = V'phi_i and W the sum of the weights,
///   g_ij = sum_k a_ik a_jk / (s_k + r) + 1 / W    (the last term only under an intercept).
/// Taking weight d from row i, whose leverage is then h = d g_ii, turns its residual e into
/// e / (1 - h), and the function's variance there into g_ii / (beta (1 - h)).
template <class Real>
class SpectralHoldOut {
 public:
  template <class Scalar>
  SpectralHoldOut(const SpectralPosterior<Real>& posterior, const Design<Scalar>& design,
                  const View<Scalar>& t, const RowWeights<Real>& weights)
      : posterior_(&posterior),
        weights_(&weights),
        ratio_(posterior.point.ratio()),
        centre_link_(frame().is_centred() ? 1 / frame().weight : 0),
        inverse_((data().eigenvalues.array() + ratio_).inverse()),
        errors_(t.rows) {
    require_size(design.name(), design.cols(), frame().features(), "columns");
    require_fitted_targets(design, t, weights,
                           Observations::of(frame(), *posterior.spectrum.target), frame().weight);
    rows_.resize(t.rows);
    for_each_row(design, [&](Index row, const Vector<Real>& along, Real mean, Real latent) {
      rows_.fitted(row) = mean;
      errors_(row) = (gaussian().centred(design.cols(), t(row, 0)) - mean) / gaussian().unit;
      hold_out(row, along, latent);
    });
    require_fitted_inputs(design.name());
    if (pivotal_.empty()) return;
    for_each_row(design, [&](Index row, const Vector<Real>& along, Real /*mean*/, Real /*latent*/) {
      gather_support(row, along);
    });
    for (const Pivotal& row : pivotal_) hold_out(row);
  }

  const HeldOutRows<Real>& rows() const { return rows_; }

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
  const Gaussian<Real>& gaussian() const { return posterior_->gaussian; }
  bool is_fitted(Index row) const { return (*weights_)(row) > 0; }
  Real removed(Index row) const { return removed_weight(*weights_, row); }

  /// Other inputs, or targets in another order, show in the sum of the squared residuals.
  void require_fitted_inputs(const char* name) const {
    const Surface<Real> surface(posterior_->spectrum);
    Real misfit = 0;
    for (Index row = 0; row < errors_.size(); ++row) {
      if (is_fitted(row)) misfit += (*weights_)(row)*squared(errors_(row));
    }
    const Real gap = std::abs(std::sqrt(misfit) - std::sqrt(surface.sums(ratio_).misfit));
    if (gap <= std::sqrt(surface.total()) / 100) return;
    Vector<Real> internal = gaussian().mean / gaussian().unit;
    for (Index j = 0; j < internal.size(); ++j) {
      internal(j) = frame().scale(j) > 0 ? internal(j) / frame().scale(j) : 0;
    }
    if (data().is_rounding(gap / 1000, *posterior_->spectrum.target, internal)) return;
    fail("leave_one_out needs the rows that were fitted, but ", name,
         " and t give other residuals");
  }

  /// Calls visit(row, V'phi, m_N'phi, the function's variance), with phi centred.
  template <class Scalar, class Visit>
  void for_each_row(const Design<Scalar>& design, const Visit& visit) const {
    Projection<Real> projection(gaussian());
    Vector<Real> along(data().rank());
    for_each_projected(gaussian(), design, projection, 0, 1, [&](Index first, Index count) {
      projection.split();
      const Vector<Real> latent = projection.variances();
      for (Index i = 0; i < count; ++i) {
        for (Index k = 0; k < along.size(); ++k) along(k) = projection.along()(i, k);
        visit(first + i, along, projection.products()(i), latent(i));
      }
    });
  }

  void hold_out(Index row, const Vector<Real>& along, Real latent) {
    if (!is_fitted(row)) {
      rows_.leverages(row) = 0;
      rows_.residuals(row) = errors_(row) * gaussian().unit;
      rows_.variances(row) = latent + gaussian().noise_variance;
      return;
    }
    const Real self = along.cwiseAbs2().dot(inverse_) + centre_link_;
    rows_.leverages(row) = removed(row) * self;
    const Real rest = 1 - rows_.leverages(row);
    if (rest < Real{1} / 64) {  // The subtraction has lost six bits.
      pivotal_.push_back({row, along.cwiseProduct(inverse_)});
    } else {
      record(row, errors_(row) / rest, self / rest * gaussian().noise_variance);
    }
  }

  void gather_support(Index row, const Vector<Real>& along) {
    for (Pivotal& pivotal : pivotal_) {
      const Real weight = (*weights_)(row) - (row == pivotal.row ? removed(row) : 0);
      if (weight == 0) continue;
      const Real link = pivotal.gain.dot(along) + centre_link_;
      pivotal.support += weight * link * link;
      pivotal.pull += weight * link * errors_(row);
    }
  }

  void hold_out(const Pivotal& pivotal) {
    const SpectralPosterior<Real>& posterior = *posterior_;
    const Index row = pivotal.row;
    const Real self = rows_.leverages(row) / removed(row);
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
      rows_.leverages(row) = 1 - ratio_ * prior_support / self;
      const Real quadratic = self / prior_support * self / posterior.point.alpha;
      record(row, prior_pull / prior_support / removed(row),
             quadratic * gaussian().unit * gaussian().unit, true);
      return;
    }
    const Real ratio = prior_support > 0 ? ratio_ : 0;
    const Real rest = (pivotal.support + ratio * prior_support) / self;
    const Real error = (ratio * prior_pull - pivotal.pull) / rows_.leverages(row);
    rows_.leverages(row) = 1 - rest;
    record(row, error / rest, self / rest * gaussian().noise_variance);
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
    const SpectralPosterior<Real>& posterior = *posterior_;
    const Real noise = gaussian().noise_variance;
    if (frame().intercept == Intercept::centered && noise > 0) {
      latent = std::max(Real{0}, latent - noise / (frame().weight - removed(row)));
    }
    const bool is_exact =
        noise == 0 && !is_alone && Surface<Real>(posterior.spectrum).sums(ratio_).misfit == 0;
    rows_.residuals(row) = is_exact ? 0 : residual * gaussian().unit;
    rows_.variances(row) = latent + noise * noise_share(*weights_, row);
  }

  const SpectralPosterior<Real>* posterior_;
  const RowWeights<Real>* weights_;
  Real ratio_;
  Real centre_link_;      ///< the 1 / W of g_ij
  Vector<Real> inverse_;  ///< 1 / (s_k + r)
  Vector<Real> errors_;   ///< t less the mean from all rows, internal
  std::vector<Pivotal> pivotal_;
  HeldOutRows<Real> rows_;
};

}  // namespace evidence::detail
