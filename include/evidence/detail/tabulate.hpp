#pragma once

#include <evidence/detail/types.hpp>

#include <algorithm>
#include <cmath>
#include <type_traits>

// Formulas by index. Each distinct Eigen expression adds about a fifth of a second to every file
// that calls `fit`, so the steps that are not hot are written with these instead.
namespace evidence::detail {

/// Out of line, as each copy of Eigen's allocation and its checks takes time to compile.
template <class Values>
EIGEN_DONT_INLINE Values uninitialised(Index rows, Index cols) {
  Values values;
  values.resize(rows, cols);
  return values;
}

/// The vector of entry(i).
template <class Entry>
auto tabulate(Index size, const Entry& entry) {
  auto values = uninitialised<Vector<decltype(entry(size))>>(size, 1);
  for (Index i = 0; i < size; ++i) values.data()[i] = entry(i);
  return values;
}

/// The matrix of entry(i, j).
template <class Entry>
auto tabulate(Index rows, Index cols, const Entry& entry) {
  auto values = uninitialised<Matrix<decltype(entry(rows, cols))>>(rows, cols);
  auto* next = values.data();
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i < rows; ++i) *next++ = entry(i, j);
  }
  return values;
}

template <class Real>
EIGEN_DONT_INLINE Vector<Real> filled(Index size, Real value) {
  Vector<Real> values(size);
  std::fill_n(values.data(), size, value);
  return values;
}

template <class Real>
EIGEN_DONT_INLINE Matrix<Real> zeros(Index rows, Index cols) {
  auto values = uninitialised<Matrix<Real>>(rows, cols);
  std::fill_n(values.data(), values.size(), Real{0});
  return values;
}

/// In place of `cwiseSqrt`, which in Eigen 3.4 under AVX-512 takes infinity to NaN.
template <class Real>
Vector<Real> square_roots(const Vector<Real>& values) {
  return tabulate(values.size(), [&](Index i) { return std::sqrt(values(i)); });
}

template <class Term>
auto sum_over(Index size, const Term& term) {
  std::decay_t<decltype(term(size))> sum = 0;
  for (Index i = 0; i < size; ++i) sum += term(i);
  return sum;
}

/// The largest term, or 0 if that is larger.
template <class Term>
auto max_over(Index size, const Term& term) {
  std::decay_t<decltype(term(size))> largest = 0;
  for (Index i = 0; i < size; ++i) largest = std::max(largest, term(i));
  return largest;
}

}  // namespace evidence::detail
