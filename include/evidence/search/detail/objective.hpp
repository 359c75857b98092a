#pragma once

#include <evidence/search/detail/surface.hpp>
#include <evidence/search/options.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace evidence::detail {

/// What a search maximises: the log evidence, plus a ln(alpha) - b alpha + c ln(beta) - d beta for
/// any priors (PRML 3.76), with either precision perhaps held. All in internal units.
template <class Real>
struct Objective {
  Surface<Real> surface;
  std::optional<Real> fixed_alpha;
  std::optional<Real> fixed_beta;
  Real a = 0;
  Real b = 0;
  Real c = 0;
  Real d = 0;

  Objective(const SpectrumState<Real>& spectrum, const EvidenceOptions& options)
      : surface(spectrum) {
    if (options.fixed_alpha) {
      fixed_alpha = internal_alpha(*options.fixed_alpha);
    } else if (options.alpha_prior) {
      a = options.alpha_prior->shape;
      b = Surface<Real>::to_internal(Real{options.alpha_prior->rate}, -spectrum.alpha_exponent());
    }
    if (options.fixed_beta) {
      fixed_beta = internal_beta(*options.fixed_beta);
    } else if (options.beta_prior) {
      c = options.beta_prior->shape;
      d = Surface<Real>::to_internal(Real{options.beta_prior->rate}, -spectrum.beta_exponent());
    }
  }

  Real internal_alpha(Real alpha) const {
    return Surface<Real>::to_internal(alpha, surface.spectrum().alpha_exponent());
  }
  Real internal_beta(Real beta) const {
    return Surface<Real>::to_internal(beta, surface.spectrum().beta_exponent());
  }

  bool is_plain() const { return !fixed_alpha && !fixed_beta && a == 0 && c == 0; }

  /// What the priors add, in the caller's units.
  Real penalty(const Point<Real>& point) const {
    const auto term = [](Real shape, Real rate, Real precision, int exponent) {
      if (shape == 0) return Real{0};
      const Real units = static_cast<Real>(exponent) * std::log(Real{2});
      return shape * (std::log(precision) - units) - rate * precision;
    };
    return term(a, b, point.alpha, surface.spectrum().alpha_exponent()) +
           term(c, d, point.beta, surface.spectrum().beta_exponent());
  }

  /// The best point with this ln(alpha / beta).
  Point<Real> best_at(Real log_ratio) const {
    const Real ratio = std::exp(log_ratio);
    if (fixed_alpha) return {*fixed_alpha, *fixed_alpha / ratio, log_ratio};
    const Real beta = best_beta(surface.sums(ratio), ratio);
    return {beta * ratio, beta, log_ratio};
  }

  /// The slope of the objective along `best_at` is a difference of two positive sums. This is the
  /// log of their quotient: it has the slope's sign, and is the step in ln r that the fixed-point
  /// iteration would take, roughly. Its second derivative in ln r is within `curvature_bound`.
  Real drift(Real log_ratio) const {
    const Real ratio = std::exp(log_ratio);
    const Sums<Real> sums = surface.sums(ratio);
    Real rise = sums.gamma + 2 * a;
    Real fall = 0;
    if (fixed_alpha) {
      const Real spare = surface.freedom() + 2 * c - surface.rank();
      rise = *fixed_alpha * ((sums.misfit + 2 * d) / ratio) + std::max<Real>(-spare, 0);
      fall = sums.unused + std::max<Real>(spare, 0);
    } else {
      fall = best_beta(sums, ratio) * (sums.prior + 2 * b * ratio);
    }
    const Real steep = 1000;
    return rise == fall ? 0 : std::clamp(std::log(rise / fall), -steep, steep);
  }

  /// Each sum has terms whose logs bend by at most 1/2 and whose log-slopes differ by at most 2.
  static constexpr Real curvature_bound = 1.5;

  /// The end where alpha is infinite, unless it is ruled out.
  EIGEN_DONT_INLINE std::optional<Point<Real>> no_signal() const {
    if (fixed_alpha || b > 0) return std::nullopt;
    const Real beta = fixed_beta.value_or((surface.freedom() + 2 * c) / (surface.total() + 2 * d));
    return Point<Real>::of(infinity<Real>, beta);
  }

  /// The end where beta is infinite, unless it is ruled out.
  EIGEN_DONT_INLINE std::optional<Point<Real>> no_noise() const {
    if (fixed_beta || d > 0 || surface.residual() > 0) return std::nullopt;
    const Real size = surface.least_squares_norm() + 2 * b;
    const Real alpha = size > 0 ? (surface.rank() + 2 * a) / size : infinity<Real>;
    return Point<Real>::of(fixed_alpha.value_or(alpha), infinity<Real>);
  }

 private:
  Real best_beta(const Sums<Real>& sums, Real ratio) const {
    if (fixed_beta) return *fixed_beta;
    return (surface.freedom() + 2 * (a + c)) / (sums.energy() + 2 * (b * ratio + d));
  }
};

/// What a search found, in internal units.
template <class Real>
struct Outcome {
  Point<Real> best{};
  Termination termination = Termination::converged;
  int iterations = 0;
  bool unbounded = false;
  std::vector<Point<Real>> peaks;  ///< best first
  std::vector<Point<Real>> trace;

  void end_at(const Point<Real>& point) {
    best = point;
    if (std::isinf(point.alpha)) termination = Termination::no_signal;
    if (std::isinf(point.beta)) termination = Termination::no_noise;
  }
};

}  // namespace evidence::detail
