#pragma once

#include <evidence/posterior/detail/stirling.hpp>
#include <evidence/posterior/detail/tail.hpp>

#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

namespace evidence::detail {

/// Student's t with any degrees of freedom nu. It is written in q = 1 / nu, so that nothing cancels
/// as nu grows and q = 0 is the normal distribution. Eigen's incomplete beta function loses digits
/// there, and lacks long double.
template <class Real>
class StudentT {
 public:
  /// The table repays its making only over thousands of tails.
  explicit StudentT(Real freedom, bool is_tabled = true)
      : q_(1 / freedom), log_peak_(-std::log(2 * pi<Real>) / 2) {
    if (q_ > 0) {
      const Real half = freedom / 2;
      log_peak_ += half * std::log1p(q_) - Real{0.5} + stirling_remainder(half + Real{0.5}) -
                   stirling_remainder(half);
    }
    if (!is_tabled || q_ > 1) return;  // Below 1 degree of freedom its series converge too slowly.
    cells_.reserve(cell_count);
    for (std::size_t i = 0; i < cell_count; ++i) cells_.push_back(expand(middle_of(i)));
  }

  Real variance() const { return 2 * q_ < 1 ? 1 / (1 - 2 * q_) : infinity<Real>; }

  Real log_density(Real z) const {
    if (q_ == 0) return log_peak_ - z * z / 2;
    const Real u = q_ * z * z;
    const Real log_base = std::isinf(u) ? std::log(q_) + 2 * std::log(std::abs(z)) : std::log1p(u);
    return log_peak_ - (1 + 1 / q_) / 2 * log_base;
  }

  Tail<Real> tail(Real z) const {
    const Real size = std::abs(z);
    const bool is_tabled = size * cells_per_unit < cell_count && !cells_.empty();
    const Tail<Real> upper = is_tabled ? look_up(size) : evaluate(size);
    return z < 0 ? Tail<Real>{1 - upper.mass, upper.density, -upper.slope} : upper;
  }

  /// The z with this mass above it, for a mass of at most 1/2.
  Real upper_quantile(Real mass, Real guess = 1) const {
    const Bracket<Real> bracket{-1, std::sqrt(std::numeric_limits<Real>::max()), 0, 1};
    return solve_tail([&](Real z) { return tail(z); }, mass, bracket, guess);
  }

 private:
  /// An interval takes hundreds of tails for each row, so up to z = 16 they come from a table of
  /// Taylor series.
  static constexpr std::size_t cells_per_unit = 16;
  static constexpr std::size_t cell_count = 256;
  static constexpr std::size_t degree = std::numeric_limits<Real>::digits / 5;
  using Series = std::array<Real, degree + 1>;

  static Real middle_of(std::size_t cell) {
    return (static_cast<Real>(cell) + Real{0.5}) / cells_per_unit;
  }

  /// The tail's Taylor series about z, from (1 + q z^2) f' = -(1 + q) z f for the density f.
  Series expand(Real z) const {
    const Tail<Real> here = evaluate(z);
    Series series{here.mass};
    Real before = 0;
    Real term = here.density;
    for (std::size_t i = 0; i < degree; ++i) {
      const auto j = static_cast<Real>(i);
      series[i + 1] = -term / (j + 1);
      const Real sum = (1 + (2 * j + 1) * q_) * z * term + (1 + j * q_) * before;
      before = term;
      term = -sum / ((1 + q_ * z * z) * (j + 1));
    }
    return series;
  }

  Tail<Real> look_up(Real z) const {
    const auto cell = static_cast<std::size_t>(static_cast<int>(z * cells_per_unit));
    const Real* series = cells_[cell].data();
    const Real offset = z - middle_of(cell);
    Real value = series[degree];
    Real first = 0;
    Real half_second = 0;
    for (std::size_t power = 1; power <= degree; ++power) {
      half_second = half_second * offset + first;
      first = first * offset + value;
      value = value * offset + series[degree - power];
    }
    return {value, -first, -2 * half_second};
  }

  Tail<Real> evaluate(Real z) const {
    const Real density = std::exp(log_density(z));
    if (!(density > 0)) return {};
    const Real mass = z * z * (q_ + Real{0.25}) < 1
                          ? Real{0.5} - density * z * central_series(z)
                          : density * (1 / z + q_ * z) / outer_fraction(z);
    return {mass, density, -density * (1 + q_) * z / (1 + q_ * z * z)};
  }

  /// 2F1((nu + 1) / 2, 1; 3/2; z^2 / (nu + z^2))
  Real central_series(Real z) const {
    const Real x = z * z / (1 + q_ * z * z);
    Real sum = 1;
    Real term = 1;
    for (int odd = 1; term > epsilon<Real> / 4; odd += 2) {
      term *= x * (1 + static_cast<Real>(odd) * q_) / static_cast<Real>(odd + 2);
      sum += term;
    }
    return sum;
  }

  /// 1 / 2F1(1/2, 1; nu / 2 + 1; -nu / z^2) by Gauss's continued fraction, whose terms are
  /// positive.
  Real outer_fraction(Real z) const {
    Real value = 1;
    Real above = 1;
    Real below = 0;
    for (int i = 1; i < 1000; ++i) {
      const auto m = static_cast<Real>(i);
      const Real term =
          m * (1 + (m - 1) * q_) / ((1 + (2 * m - 2) * q_) * (1 + 2 * m * q_) * z * z);
      above = 1 + term / above;
      below = 1 / (1 + term * below);
      value *= above * below;
      if (std::abs(above * below - 1) <= 2 * epsilon<Real>) break;
    }
    return value;
  }

  Real q_;
  Real log_peak_;
  std::vector<Series> cells_;
};

}  // namespace evidence::detail
