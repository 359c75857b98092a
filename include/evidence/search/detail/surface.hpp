#pragma once

#include <evidence/detail/scaling.hpp>
#include <evidence/search/hyperparameters.hpp>
#include <evidence/statistics/spectrum.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace evidence::detail {

/// Alpha and beta in internal units, with ln(alpha / beta), which holds where the ratio would not.
template <class Real>
struct Point {
  Real alpha;
  Real beta;
  Real log_ratio;

  static Point of(Real alpha, Real beta) {
    if (std::isinf(alpha)) return {alpha, beta, infinity<Real>};
    return {alpha, beta, std::log(alpha) - std::log(beta)};
  }

  Real ratio() const { return std::isinf(alpha) ? alpha : alpha / beta; }
};

/// Sums over the spectrum at one r = alpha / beta, with u_i = r / (s_i + r). No term is negative,
/// so nothing cancels.
template <class Real>
struct Sums {
  Real gamma = 0;   ///< sum (1 - u_i), PRML 3.91
  Real unused = 0;  ///< sum u_i = rank - gamma
  Real prior = 0;   ///< r m'm = sum y_i^2 u_i (1 - u_i)
  Real misfit = 0;  ///< |t - Phi m|^2 = RSS + sum y_i^2 u_i^2

  /// Q(r) = 2 E(m_N) / beta, PRML 3.82
  Real energy() const { return misfit + prior; }
};

/// The log evidence over alpha and beta, at O(rank) a point. It refers to the spectrum it is given.
template <class Real>
class Surface {
 public:
  explicit Surface(const SpectrumState<Real>& spectrum) : spectrum_(&spectrum) {}

  const SpectrumState<Real>& spectrum() const { return *spectrum_; }
  const Vector<Real>& eigenvalues() const { return spectrum_->data->eigenvalues; }
  const Vector<Real>& components() const { return spectrum_->target->components; }
  Real residual() const { return spectrum_->target->residual; }
  Real freedom() const { return spectrum_->frame().freedom; }
  Real rank() const { return static_cast<Real>(eigenvalues().size()); }

  /// Needs a rank of at least 1.
  Real smallest_eigenvalue() const { return eigenvalues()(eigenvalues().size() - 1); }

  /// Q(infinity) = |t|^2
  Real total() const { return spectrum_->target->total(); }

  /// m'm at alpha = 0
  Real least_squares_norm() const { return spectrum_->data->least_squares_norm(components()); }

  EIGEN_DONT_INLINE Sums<Real> sums(Real ratio) const {
    if (std::isinf(ratio)) return {0, rank(), 0, total()};
    Sums<Real> sum;
    sum.misfit = residual();
    for (Index i = 0; i < eigenvalues().size(); ++i) {
      const Real inverse = 1 / (eigenvalues()(i) + ratio);
      const Real used = eigenvalues()(i) * inverse;
      const Real unused = ratio * inverse;
      const Real left = squared(components()(i)) * unused;
      sum.gamma += used;
      sum.unused += unused;
      sum.prior += left * used;
      sum.misfit += left * unused;
    }
    return sum;
  }

  /// sum ln(1 + s_i / r) = ln det(A / alpha)
  Real log_determinant(Real log_ratio) const {
    const Real inverse = std::exp(-log_ratio);
    Real sum = 0;
    for (Index i = 0; i < eigenvalues().size(); ++i) {
      const Real s = eigenvalues()(i);
      const Real term = s * inverse;
      sum += std::isinf(term) ? std::log(s) - log_ratio : std::log1p(term);
    }
    return sum;
  }

  /// What the units, the row precisions and a flat intercept add to an internal log evidence.
  Real log_evidence_offset() const {
    const Frame<Real>& frame = spectrum_->frame();
    const Real intercept = frame.intercept == Intercept::flat ? std::log(frame.weight) : 0;
    const Real units = static_cast<Real>(spectrum_->beta_exponent()) * std::log(Real{2});
    return (frame.log_precision - intercept - freedom() * units) / 2;
  }

  /// PRML 3.86 in the caller's units: n/2 ln(beta / 2 pi) - beta Q / 2 - 1/2 ln det(A / alpha).
  EIGEN_DONT_INLINE Real log_evidence(const Point<Real>& point) const {
    if (std::isinf(point.beta)) return noise_free_log_evidence(point.alpha);
    const Real twice = freedom() * std::log(point.beta / (2 * pi<Real>)) -
                       point.beta * sums(point.ratio()).energy() - log_determinant(point.log_ratio);
    return twice / 2 + log_evidence_offset();
  }

  /// A caller's precision in internal units. Beyond the range, the nearest value acts the same.
  EIGEN_DONT_INLINE static Real to_internal(Real precision, int exponent) {
    if (std::isinf(precision)) return precision;
    return std::clamp(std::ldexp(precision, exponent), std::numeric_limits<Real>::min(),
                      std::numeric_limits<Real>::max());
  }

  Point<Real> to_internal(Real alpha, Real beta) const {
    const int shift = spectrum_->alpha_exponent() - spectrum_->beta_exponent();
    return {to_internal(alpha, spectrum_->alpha_exponent()),
            to_internal(beta, spectrum_->beta_exponent()),
            Point<Real>::of(alpha, beta).log_ratio + static_cast<Real>(shift) * std::log(Real{2})};
  }

 private:
  /// The limit as beta grows: the density of t under N(0, Phi Phi' / alpha), which is singular
  /// unless the rank is n.
  Real noise_free_log_evidence(Real alpha) const {
    if (std::isinf(alpha)) return total() > 0 ? -infinity<Real> : infinity<Real>;
    if (residual() > 0 || rank() > freedom()) return -infinity<Real>;
    if (rank() < freedom()) return infinity<Real>;
    Real twice = rank() * std::log(alpha / (2 * pi<Real>)) - alpha * least_squares_norm();
    for (Index i = 0; i < eigenvalues().size(); ++i) twice -= std::log(eigenvalues()(i));
    return twice / 2 + log_evidence_offset();
  }

  const SpectrumState<Real>* spectrum_;
};

}  // namespace evidence::detail
