#pragma once

#include <evidence/search/maximizer.hpp>
#include <evidence/search/surface.hpp>

#include <cmath>
#include <vector>

namespace evidence {

/// What the log evidence is made of at one alpha and beta (PRML 3.5.1, 3.5.3):
///   log_evidence = log_likelihood + log_occam_factor.
/// E_W and A are in the prior's coordinates: about the prior mean, and standardized if it is.
template <class Scalar>
class EvidenceTerms {
  using Real = detail::Work<Scalar>;

 public:
  EvidenceTerms(const Spectrum<Scalar>& spectrum, const Hyperparameters<Scalar>& precisions);

  Scalar alpha() const { return precisions_.alpha(); }
  Scalar beta() const { return precisions_.beta(); }

  /// m_N, in the caller's units.
  const Vector<Scalar>& weights() const& { return weights_; }
  Vector<Scalar> weights() const&& { return weights_; }

  /// How far the data determine each eigendirection, lambda_i / (alpha + lambda_i), in the order
  /// of `Spectrum::eigenvalues`. Their sum is gamma (PRML 3.91).
  const Vector<Scalar>& shares() const& { return shares_; }
  Vector<Scalar> shares() const&& { return shares_; }
  Scalar gamma() const { return shares_.sum(); }

  /// E_D = |t - Phi m_N|^2 / 2 and E_W = m_N'm_N / 2, so that PRML 3.79 at m_N, which is 3.82, is
  /// beta E_D + alpha E_W.
  Scalar data_error() const { return static_cast<Scalar>(data_error_); }
  Scalar weight_error() const { return static_cast<Scalar>(weight_error_); }

  /// ln det A (PRML 3.85), over the columns that are not left out.
  Scalar log_determinant() const { return static_cast<Scalar>(log_determinant_); }

  /// ln p(t | m_N, beta), with a flat intercept integrated out.
  Scalar log_likelihood() const { return static_cast<Scalar>(log_likelihood_); }

  /// The price of the weights' freedom, at most 0: -alpha E_W - 1/2 ln det(A / alpha).
  Scalar log_occam_factor() const { return static_cast<Scalar>(log_occam_factor_); }

  Scalar log_evidence() const { return static_cast<Scalar>(log_evidence_); }

 private:
  Hyperparameters<Scalar> precisions_;
  Vector<Scalar> shares_;
  Vector<Scalar> weights_;
  Real data_error_;
  Real weight_error_;
  Real log_determinant_;
  Real log_likelihood_;
  Real log_occam_factor_;
  Real log_evidence_;
};

template <class Scalar>
EvidenceTerms<Scalar>::EvidenceTerms(const Spectrum<Scalar>& spectrum,
                                     const Hyperparameters<Scalar>& precisions)
    : precisions_(precisions), shares_(spectrum.rank()) {
  const detail::SpectrumState<Real>& state = detail::Access::state(spectrum);
  const detail::Surface<Real> surface(state);
  const auto point = surface.to_internal(Real{alpha()}, Real{beta()});
  const Real ratio = point.ratio();
  Real square = 0;
  for (Index i = 0; i < shares_.size(); ++i) {
    const Real s = surface.eigenvalues()(i);
    shares_(i) = std::isinf(point.beta) ? 1 : static_cast<Scalar>(s / (s + ratio));
    square += detail::squared(surface.components()(i) * (std::sqrt(s) / (s + ratio)));
  }
  const Real misfit = surface.sums(ratio).misfit;
  weights_ = state.data->caller_weights_at(*state.target, ratio).template cast<Scalar>();
  data_error_ = std::ldexp(misfit / 2, state.beta_exponent());
  weight_error_ = std::ldexp(square / 2, state.alpha_exponent());
  log_evidence_ = surface.log_evidence(point);

  const Real narrowing = surface.log_determinant(point.log_ratio);
  const auto dimension = static_cast<Real>(state.frame().dimension());
  log_determinant_ = narrowing + (dimension > 0 ? dimension * std::log(Real{alpha()}) : 0);
  log_occam_factor_ = std::isinf(point.alpha) ? 0 : -(point.alpha * square + narrowing) / 2;
  if (std::isinf(point.beta)) {
    log_likelihood_ = misfit > 0 ? -point.beta : point.beta;
  } else {
    const Real spread = surface.freedom() * std::log(point.beta / (2 * detail::pi<Real>));
    log_likelihood_ = (spread - point.beta * misfit) / 2 + surface.log_evidence_offset();
  }
}

EVIDENCE_ENTRY_POINT(EvidenceTerms<double>::EvidenceTerms(const Spectrum<double>&,
                                                          const Hyperparameters<double>&));

namespace detail {

template <class Scalar, class BetaAt>
std::vector<EvidenceTerms<Scalar>> walk_path(const Spectrum<Scalar>& spectrum,
                                             const View<Scalar>& alphas, const BetaAt& beta_at) {
  require_size("alphas", alphas.cols, 1, "columns");
  std::vector<EvidenceTerms<Scalar>> path;
  for (Index i = 0; i < alphas.rows; ++i) {
    const Scalar alpha = alphas(i, 0);
    require_positive("each alpha", alpha);
    path.emplace_back(spectrum, Hyperparameters<Scalar>(Alpha{alpha}, beta_at(alpha)));
  }
  return path;
}

}  // namespace detail

/// m_N, gamma and the evidence at each of a vector of alphas, with beta held.
template <class Scalar, class Alphas>
std::vector<EvidenceTerms<Scalar>> alpha_path(const Spectrum<Scalar>& spectrum,
                                              const Alphas& alphas, Beta beta) {
  return detail::walk_path(spectrum, detail::Argument<Scalar>(alphas).as_column(),
                           [&](Scalar /*alpha*/) { return beta; });
}

/// The same with the best beta for each alpha.
template <class Scalar, class Alphas>
std::vector<EvidenceTerms<Scalar>> alpha_path(const Spectrum<Scalar>& spectrum,
                                              const Alphas& alphas) {
  return detail::walk_path(
      spectrum, detail::Argument<Scalar>(alphas).as_column(), [&](Scalar alpha) {
        EvidenceOptions options;
        options.fixed_alpha = static_cast<double>(alpha);
        return Beta{EvidenceMaximizer<Scalar>(spectrum).maximize(options).beta()};
      });
}

}  // namespace evidence
