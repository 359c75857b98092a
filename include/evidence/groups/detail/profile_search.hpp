#pragma once

// The search over a few parameters beside the ratios, such as a correlation or a dispersion. With
// the ratios at their best, the evidence has the same slope in these whether or not the ratios
// follow.

#include <evidence/detail/scaling.hpp>
#include <evidence/detail/tabulate.hpp>
#include <evidence/search/detail/backtrack.hpp>

#include <algorithm>
#include <cmath>

namespace evidence::detail {

/// The method of Broyden, Fletcher, Goldfarb and Shanno, on slopes from central differences.
/// - gain_at(k, step) is the gain from that step in parameter k, with the ratios held.
/// - try_move(steps, slack) finds the ratios anew, and goes there unless it loses over `slack`.
template <class Real, class GainAt, class TryMove>
void climb_profile(Index size, Real tolerance, Real longest, const GainAt& gain_at,
                   const TryMove& try_move) {
  // The step that balances the error of the differences against that of the evidence.
  Vector<Real> probes = filled(size, std::min(std::cbrt(tolerance), Real{0.05}));
  Matrix<Real> inverse = zeros<Real>(size, size);  // of minus the Hessian
  Vector<Real> slopes = filled<Real>(size, 0);
  Vector<Real> step = slopes;
  const auto times_inverse = [&](const Vector<Real>& v) {
    return tabulate(size, [&](Index i) {
      return sum_over(size, [&](Index j) { return inverse(i, j) * v(j); });
    });
  };
  const auto inner = [&](const Vector<Real>& a, const Vector<Real>& b) {
    return sum_over(size, [&](Index i) { return a(i) * b(i); });
  };
  for (Index round = 0; round < 20 + 10 * size; ++round) {
    Vector<Real> fall = slopes;
    Vector<Real> curvatures(size);
    for (Index k = 0; k < size; ++k) {
      const Real up = gain_at(k, probes(k));
      const Real down = gain_at(k, -probes(k));
      slopes(k) = std::isfinite(up - down) ? (up - down) / (2 * probes(k)) : 0;
      fall(k) -= slopes(k);
      curvatures(k) = std::max(
          {std::abs(up + down) / squared(probes(k)), std::abs(slopes(k)) / longest, tolerance});
      probes(k) = std::min(probes(k), std::sqrt(std::sqrt(tolerance) / curvatures(k)) * 10);
    }
    const Real along = inner(step, fall);
    const Vector<Real> image = times_inverse(fall);
    const Real stretch = 1 + inner(fall, image) / along;
    inverse = tabulate(size, size, [&](Index i, Index j) {
      if (!(along > 0)) return i == j ? 1 / curvatures(i) : 0;
      return inverse(i, j) +
             (stretch * step(i) * step(j) - step(i) * image(j) - image(i) * step(j)) / along;
    });
    const Vector<Real> whole = times_inverse(slopes);
    const Real promised = inner(whole, slopes) / 2;
    const Real cut =
        std::max<Real>(1, max_over(size, [&](Index k) { return std::abs(whole(k)); }) / longest);
    const Real slack = promised < std::sqrt(tolerance) / 100 ? std::sqrt(tolerance) / 100 : 0;
    const auto attempt = [&](Real length) {
      step = tabulate(size, [&](Index k) { return whole(k) * length / cut; });
      return try_move(step, slack);
    };
    if (!(promised > tolerance) || !backtrack(promised, tolerance, attempt)) return;
  }
}

}  // namespace evidence::detail
