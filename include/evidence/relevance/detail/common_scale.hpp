#pragma once

#include <evidence/relevance/detail/columns.hpp>
#include <evidence/search/maximizer.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace evidence::detail {

/// In units of the noise. A prior that is wider acts as a flat one, and its square could overflow.
template <class Real>
inline constexpr Real widest_deviation = 1 / (epsilon<Real> * epsilon<Real>);

/// Once each column is multiplied by its weight's prior deviation, one alpha serves them all. This
/// is the global search over that alpha and beta: the best common factor on all the deviations.
template <class Real>
class CommonScale {
 public:
  /// `factor` is [Phi t], already centred, and `raw_norms` are its columns' sizes for judging
  /// rounding.
  CommonScale(Matrix<Real> factor, const Vector<Real>& raw_norms,
              const Likelihood<Real>& likelihood, Solver solver = Solver::careful)
      : spectrum_(Decomposer<Real>(std::move(factor), raw_norms, likelihood.rows, solver,
                                   likelihood.threads)
                      .run(false)
                      .value()) {
    Objective<Real> objective(spectrum_, {});
    if (likelihood.fixed_beta)
      objective.fixed_beta = objective.internal_beta(*likelihood.fixed_beta);
    outcome_ = search(objective, {});
    log_evidence_ = objective.surface.log_evidence(best());
    given_log_ratio_ = objective.surface.to_internal(Real{1}, Real{1}).log_ratio;
  }

  /// Repeated rows make interpolation look infinitely good, if the columns span the distinct ones.
  /// Where they span most rows and the evidence also has a peak, this takes the peak.
  void prefer_peak_to_interpolation() {
    const bool spans_most = 2 * data().rank() > data().frame.most_rank();
    if (!std::isinf(log_evidence_) || !spans_most || outcome_.peaks.empty()) return;
    outcome_.best = outcome_.peaks.front();
    outcome_.termination = Termination::converged;
    log_evidence_ = Surface<Real>(spectrum_).log_evidence(best());
  }

  Termination termination() const { return outcome_.termination; }
  bool is_unbounded() const { return outcome_.unbounded; }
  Real log_evidence() const { return log_evidence_; }

  Real estimated_error() const { return estimate_error(Surface<Real>(spectrum_), best().ratio()); }

  /// Of the eigenvalues, if they came from a Gram matrix.
  Real gram_error() const { return data().gram_error; }

  /// Whether the target lies in a span too small to hold it by chance.
  bool is_exact() const { return std::isinf(log_evidence_) && !is_unbounded(); }

  /// What to multiply the given deviations by, to have them in units of the noise. Where there is
  /// no noise it is finite, with alpha / beta at epsilon^(5/8) of the least eigenvalue: near enough
  /// to the limit for the evidence, and far enough from rounding for a search to go on.
  Real factor() const {
    if (std::isinf(best().alpha)) return 0;
    Real log_ratio = best().log_ratio;
    if (std::isinf(best().beta)) {
      log_ratio = std::log(data().eigenvalues.minCoeff()) + std::log(epsilon<Real>) * 5 / 8;
    }
    return std::exp((given_log_ratio_ - log_ratio) / 2);
  }

  Real alpha() const { return std::ldexp(best().alpha, -spectrum_.alpha_exponent()); }
  Real beta() const { return std::ldexp(best().beta, -spectrum_.beta_exponent()); }

  Vector<Real> mean() const { return data().caller_weights_at(*spectrum_.target, best().ratio()); }

  /// The eigenvectors of Phi'Phi.
  Matrix<Real> directions() const { return data().directions->matrix(); }

  /// The eigenvalues of Phi'Phi over alpha: the prior variance of the fitted values along each.
  Vector<Real> prior_variances() const {
    return tabulate(data().rank(), [&](Index i) {
      return std::ldexp(data().eigenvalues(i) / best().alpha, spectrum_.beta_exponent());
    });
  }

  /// The posterior deviation along each of them.
  Vector<Real> deviations() const {
    const Vector<Real> precisions = best().alpha + best().beta * data().eigenvalues.array();
    return square_roots(precisions).cwiseInverse() *
           std::ldexp(Real{1}, spectrum_.alpha_exponent() / 2);
  }

  Real gamma() const { return Surface<Real>(spectrum_).sums(best().ratio()).gamma; }

  /// 1 - alpha S_jj for each weight.
  Vector<Real> gammas() const {
    const Matrix<Real>& vectors = data().directions->matrix();
    Vector<Real> sums = Vector<Real>::Zero(vectors.rows());
    for (Index i = 0; i < vectors.cols(); ++i) {
      const Real s = data().eigenvalues(i);
      sums += vectors.col(i).cwiseAbs2() * (s / (s + best().ratio()));
    }
    return sums;
  }

 private:
  const Point<Real>& best() const { return outcome_.best; }
  const Decomposition<Real>& data() const { return *spectrum_.data; }

  SpectrumState<Real> spectrum_;
  Outcome<Real> outcome_;
  Real log_evidence_ = 0;
  Real given_log_ratio_ = 0;
};

}  // namespace evidence::detail
