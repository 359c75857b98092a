#pragma once

// Arithmetic in twice the working precision, for sums whose terms later cancel. Operands must be
// scaled well away from overflow.

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace evidence::detail {

/// The number high + low, where low is what rounding it to high leaves over.
template <class Real>
struct DoubleWord {
  Real high = 0;
  Real low = 0;
};

/// Whether `std::fma` is one instruction under the compiler's flags.
template <class Real>
inline constexpr bool has_fast_fma =
#ifdef FP_FAST_FMA
    std::is_same_v<Real, double>;
#else
    false;
#endif

/// a + b exactly (Knuth's two-sum).
template <class Real>
inline DoubleWord<Real> exact_sum(Real a, Real b) {
  const Real sum = a + b;
  const Real taken = sum - a;
  return {sum, (a - (sum - taken)) + (b - taken)};
}

/// a b exactly. Without a fused multiply-add, each factor is split into halves whose products are
/// exact (Dekker).
template <class Real, bool fused = has_fast_fma<Real>>
inline DoubleWord<Real> exact_product(Real a, Real b) {
  const Real product = a * b;
  if constexpr (fused) {
    return {product, std::fma(a, b, -product)};
  } else {
    const auto split = [](Real x) -> DoubleWord<Real> {
      constexpr int half = (std::numeric_limits<Real>::digits + 1) / 2;
      const Real raised = x * static_cast<Real>(std::uint64_t{1} << half) + x;
      const Real high = raised - (raised - x);
      return {high, x - high};
    };
    const DoubleWord<Real> x = split(a);
    const DoubleWord<Real> y = split(b);
    return {product, (x.high * y.high - product + x.high * y.low + x.low * y.high) + x.low * y.low};
  }
}

/// The error is about epsilon^2 times the larger operand.
template <class Real>
inline DoubleWord<Real> operator+(DoubleWord<Real> a, DoubleWord<Real> b) {
  const DoubleWord<Real> sum = exact_sum(a.high, b.high);
  const Real rest = sum.low + (a.low + b.low);
  const Real high = sum.high + rest;
  return {high, rest - (high - sum.high)};
}

/// Kahan's compensated sum. It leaves `low` to grow, so `high` alone is not the rounded total.
template <class Real>
inline DoubleWord<Real> operator+(DoubleWord<Real> a, Real b) {
  const DoubleWord<Real> sum = exact_sum(a.high, b);
  return {sum.high, a.low + sum.low};
}

template <class Real>
inline DoubleWord<Real> operator-(DoubleWord<Real> a, DoubleWord<Real> b) {
  return a + DoubleWord<Real>{-b.high, -b.low};
}

template <class Real>
inline DoubleWord<Real> operator*(DoubleWord<Real> a, Real b) {
  const DoubleWord<Real> product = exact_product(a.high, b);
  return {product.high, product.low + a.low * b};
}

template <class Real>
inline DoubleWord<Real> operator*(DoubleWord<Real> a, DoubleWord<Real> b) {
  const DoubleWord<Real> product = a * b.high;
  return {product.high, product.low + a.high * b.low};
}

/// A plain quotient, corrected by that of its remainder.
template <class Real>
DoubleWord<Real> operator/(DoubleWord<Real> a, DoubleWord<Real> b) {
  const Real quotient = a.high / b.high;
  return exact_sum(quotient, (a - b * quotient).high / b.high);
}

/// A plain root, corrected by one step of Newton's method. Needs a > 0.
template <class Real>
DoubleWord<Real> square_root(DoubleWord<Real> a) {
  const Real root = std::sqrt(a.high);
  return exact_sum(root, (a - exact_product(root, root)).high / (2 * root));
}

}  // namespace evidence::detail
