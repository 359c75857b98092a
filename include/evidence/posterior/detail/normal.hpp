#pragma once

// The normal distribution: its tails, its quantiles, and averages over it.

#include <evidence/detail/errors.hpp>
#include <evidence/posterior/detail/tail.hpp>

#include <array>
#include <cmath>
#include <cstddef>
#include <utility>

namespace evidence::detail {

inline void check_level(double level) {
  if (!(level > 0 && level < 1)) fail("the level must be between 0 and 1, but is ", level);
}

/// Of N(0, deviation^2). A deviation of 0 is a point mass, and x = 0 counts as within it.
template <class Real>
Tail<Real> normal_tail(Real x, Real deviation) {
  if (deviation == 0) return {static_cast<Real>(x <= 0), 0, 0};
  const Real z = x / deviation;
  const Real density = std::exp(-z * z / 2) / (std::sqrt(2 * pi<Real>) * deviation);
  return {std::erfc(z / std::sqrt(Real{2})) / 2, density,
          density > 0 ? -density * z / deviation : 0};
}

template <class Real>
Real normal_log_density(Real x, Real deviation) {
  if (deviation == 0) return x == 0 ? infinity<Real> : -infinity<Real>;
  const Real z = x / deviation;
  return -(z * z + std::log(2 * pi<Real>)) / 2 - std::log(deviation);
}

/// The z for which a standard normal lies within +-z with probability `level`.
template <class Wide = long double>
Wide normal_half_width(double level) {
  check_level(level);
  // The first term of z's series in the level. Below 1e-5, two terms give every digit.
  const Wide least = level * std::sqrt(pi<Wide> / 2);
  if (level < 1e-5) return least * (1 + least * least / 6);
  const Wide mass = (1 - static_cast<Wide>(level)) / 2;
  const Wide most = std::sqrt(-2 * std::log(2 * mass));  // erfc(x) <= exp(-x^2)
  return solve_tail([](Wide z) { return normal_tail(z, Wide{1}); }, mass,
                    Bracket<Wide>{least, most, 0, 1}, (least + 3 * most) / 4);
}

EVIDENCE_ENTRY_POINT(long double normal_half_width<long double>(double));

template <class Real>
struct NormalNode {
  Real z;
  Real weight;
};

/// Gauss and Hermite's rule: the mean of f(z) over a standard normal is the sum of weight * f(z),
/// exactly so for a polynomial of degree under 2 * Size.
template <class Real, std::size_t Size>
const std::array<NormalNode<Real>, Size>& normal_nodes() {
  static const auto nodes = [] {
    std::array<NormalNode<Real>, Size> found{};
    const auto size = static_cast<Real>(Size);
    for (std::size_t i = 0; i < Size; ++i) {
      // Newton's method descends on the largest root that has not been divided out.
      Real z = 2 * std::sqrt(size);
      for (Real move = 1; move > 32 * epsilon<Real>; z -= move) {
        Real before = 0;
        Real value = 1;  // of the orthonormal polynomials, in turn
        for (std::size_t degree = 0; degree < Size; ++degree) {
          const auto n = static_cast<Real>(degree);
          before = std::exchange(value, (z * value - std::sqrt(n) * before) / std::sqrt(n + 1));
        }
        Real poles = 0;
        for (std::size_t j = 0; j < i; ++j) poles += 1 / (z - found[j].z);
        move = value / (std::sqrt(size) * before - value * poles);
        found[i] = {z - move, 1 / (size * before * before)};
      }
    }
    return found;
  }();
  return nodes;
}

}  // namespace evidence::detail
