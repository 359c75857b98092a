#pragma once

// What the bases with centres and a width have in common.

#include <evidence/basis/builtin.hpp>
#include <evidence/basis/range.hpp>

#include <cmath>
#include <limits>
#include <type_traits>
#include <vector>

namespace evidence::detail {

/// Tails are lowered by this much and cut at zero. Products of smaller values would be subnormal,
/// which many processors compute a hundred times slower.
template <class Scalar>
Scalar negligible() {
  return std::sqrt(std::numeric_limits<Scalar>::min());
}

/// exp(-exponent_limit) is safely below `negligible`, and far from underflow.
template <class Scalar>
Scalar exponent_limit() {
  return 1 - std::log(negligible<Scalar>());
}

/// Keeps an argument out of class template deduction, so that a width may be written as 1.
template <class Type>
using NotDeduced = std::common_type_t<Type, Type>;

/// A caller's matrix, column after column.
template <class Scalar, class Derived>
Vector<Scalar> entries_of(const Eigen::DenseBase<Derived>& values) {
  Vector<Scalar> entries(values.size());
  Argument<Scalar>(values).view().copy_to(entries.data(), values.rows());
  return entries;
}

template <class Scalar>
void require_width(Scalar width) {
  require_positive("width", width);
  if (!std::isnormal(width)) {
    fail("width must be at least ", std::numeric_limits<Scalar>::min(), ", but is ", width);
  }
}

template <class Scalar>
void require_centers(const InputBlock<Scalar>& centers) {
  require_at_least("the number of centers", centers.rows(), 1);
  require_at_least("the number of columns of centers", centers.cols(), 1);
  require_finite("centers", centers);
}

/// A row for each point of the grid with `count` points along each range. The last input varies
/// fastest.
template <class Scalar>
Matrix<Scalar> grid(Index count, const std::vector<Range<Scalar>>& ranges) {
  checked_count("count", count, 1);
  const auto inputs = static_cast<Index>(ranges.size());
  Index size = 1;
  for (Index input = 0; input < inputs; ++input) {
    if (size > max_basis_size / count) {
      fail("a basis may have at most ", max_basis_size, " functions, but ", count,
           " centers along each of ", inputs, " inputs give more");
    }
    size *= count;
  }
  Matrix<Scalar> points(size, inputs);
  Index input = 0;
  Index stride = size;
  for (const auto& range : ranges) {
    stride /= count;
    for (Index row = 0; row < size; ++row) {
      points(row, input) = spread_point(row / stride % count, count, range);
    }
    ++input;
  }
  return points;
}

}  // namespace evidence::detail
