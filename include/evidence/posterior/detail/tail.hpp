#pragma once

#include <evidence/detail/types.hpp>

#include <cmath>

namespace evidence::detail {

/// A distribution at one x.
template <class Real>
struct Tail {
  Real mass = 0;  ///< above x
  Real density = 0;
  Real slope = 0;  ///< of the density

  /// Adds a part of a mixture.
  void add(Real weight, const Tail& part) {
    mass += weight * part.mass;
    density += weight * part.density;
    slope += weight * part.slope;
  }
};

/// Where a root lies, and the centre and width of the bulk of the distribution.
template <class Real>
struct Bracket {
  Real low;
  Real high;
  Real centre;
  Real width;

  bool holds(Real x) const { return low < x && x < high; }

  /// Arithmetic within the bulk and geometric beyond it, where a heavy tail may reach very far.
  Real middle() const {
    const Real sum = std::asinh((low - centre) / width) + std::asinh((high - centre) / width);
    const Real x = centre + width * std::sinh(sum / 2);
    return holds(x) ? x : low / 2 + high / 2;
  }
};

/// The x with `mass` above it, from a first guess. Halley's method on the log of the tail triples
/// the correct digits at each step, and bisection takes over where it strays or dawdles.
template <class Real, class TailAt>
Real solve_tail(const TailAt& tail_at, Real mass, Bracket<Real> bracket, Real x) {
  const Real close = std::cbrt(epsilon<Real>) / 8;
  for (int step = 1; step < 400 && bracket.low < bracket.high; ++step) {
    const Tail<Real> tail = tail_at(x);
    const Real excess = std::log(tail.mass / mass);
    const Real hazard = tail.density / tail.mass;
    Real move = excess / hazard;
    const Real bend = move * (tail.slope / tail.density + hazard) / 2;
    if (std::abs(bend) < Real{0.5}) move /= 1 + bend;
    if (std::abs(excess) < close && std::abs(bend) < close) return x + move;
    (excess > 0 ? bracket.low : bracket.high) = x;
    const Real next = bracket.holds(x + move) && step % 6 != 0 ? x + move : bracket.middle();
    if (x + move == x || !bracket.holds(next)) break;
    x = next;
  }
  return x;
}

}  // namespace evidence::detail
