#pragma once

#include <evidence/detail/simd/pairs.hpp>
#include <evidence/detail/tabulate.hpp>
#include <evidence/detail/types.hpp>
#include <evidence/detail/view.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace evidence::detail {

/// The e for which magnitude / 2^e is near 1, or 0 if there is none.
template <class Real>
EIGEN_DONT_INLINE int exponent_of(Real magnitude) {
  constexpr int bound = std::numeric_limits<Real>::max_exponent - 4;
  if (!(magnitude > 0) || !std::isfinite(magnitude)) return 0;
  return std::clamp(std::ilogb(magnitude), -bound, bound);
}

/// The power of two that brings `magnitude` near 1. Multiplying by it rounds nothing.
template <class Real>
Real unit_scale(Real magnitude) {
  return std::ldexp(Real{1}, -exponent_of(magnitude));
}

/// Sums of squares below this have lost digits to underflow.
template <class Real>
inline constexpr Real tiny_square =
    std::numeric_limits<Real>::min() / epsilon<Real> / epsilon<Real>;

template <class Real>
Real squared(Real value) {
  return value * value;
}

/// The Euclidean norm of a column, right even where its square overflows or underflows.
template <class Real>
Real safe_norm(const View<Real>& column) {
  const auto scaled_square = [&](Real scale) {
    return sum_over(column.rows, [&](Index i) { return squared(column(i, 0) * scale); });
  };
  const Real square =
      column.row_step == 1 ? dot(column.data, column.data, column.rows) : scaled_square(1);
  if (square > tiny_square<Real> && std::isfinite(square)) return std::sqrt(square);
  const Real scale =
      unit_scale(max_over(column.rows, [&](Index i) { return std::abs(column(i, 0)); }));
  return std::sqrt(scaled_square(scale)) / scale;
}

/// The same for a row or a column vector.
template <class Derived>
typename Derived::Scalar safe_norm(const Eigen::MatrixBase<Derived>& values) {
  return safe_norm(Argument<typename Derived::Scalar>(values).as_column());
}

}  // namespace evidence::detail
