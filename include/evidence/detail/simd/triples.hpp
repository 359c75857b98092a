#pragma once

#include <evidence/detail/simd/lanes.hpp>
#include <evidence/detail/simd/pairs.hpp>

// Kernels on three contiguous vectors. Two sums of each kind hide the multiply-add's latency.
// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace evidence::detail {

/// (a'b, a'c)
template <class T>
struct TwoDotsKernel {
  template <class Set>
  EVIDENCE_SIMD static TwoSums<T> simd(const T* a, const T* b, const T* c, Index size) {
    using L = Lanes<T, Set::bytes>;
    typename L::Vec values;
    typename L::Vec factors;
    typename L::Vec with_b[2] = {};
    typename L::Vec with_c[2] = {};
    Index i = 0;
    for (; i + 2 * L::size <= size; i += 2 * L::size) {
      EVIDENCE_UNROLL for (int k = 0; k < 2; ++k) {
        L::load(values, a + i + k * L::size);
        L::load(factors, b + i + k * L::size);
        with_b[k] += values * factors;
        L::load(factors, c + i + k * L::size);
        with_c[k] += values * factors;
      }
    }
    with_b[0] += with_b[1];
    with_c[0] += with_c[1];
    TwoSums<T> sums{L::sum(with_b[0]), L::sum(with_c[0])};
    for (; i < size; ++i) sums = {sums.first + a[i] * b[i], sums.second + a[i] * c[i]};
    return sums;
  }
};

/// a -= factor * axis * (axis'a). Returns the new a'a and a'other, where `other` may be a.
template <class T>
struct ShrinkKernel {
  template <class Set>
  EVIDENCE_SIMD static TwoSums<T> simd(T* a, const T* axis, const T* other, Index size, T factor) {
    using L = Lanes<T, Set::bytes>;
    const Index whole = size - size % (2 * L::size);
    typename L::Vec values;
    typename L::Vec second;
    typename L::Vec alongs[2] = {};
    for (Index i = 0; i < whole; i += 2 * L::size) {
      EVIDENCE_UNROLL for (int k = 0; k < 2; ++k) {
        L::load(values, a + i + k * L::size);
        L::load(second, axis + i + k * L::size);
        alongs[k] += values * second;
      }
    }
    alongs[0] += alongs[1];
    T along = 0;
    for (Index i = whole; i < size; ++i) along += a[i] * axis[i];
    along = factor * (along + L::sum(alongs[0]));

    typename L::Vec squares[2] = {};
    typename L::Vec products[2] = {};
    for (Index i = 0; i < whole; i += 2 * L::size) {
      EVIDENCE_UNROLL for (int k = 0; k < 2; ++k) {
        L::load(values, a + i + k * L::size);
        L::load(second, axis + i + k * L::size);
        values -= second * along;
        L::store(a + i + k * L::size, values);
        L::load(second, other + i + k * L::size);
        squares[k] += values * values;
        products[k] += values * second;
      }
    }
    squares[0] += squares[1];
    products[0] += products[1];
    TwoSums<T> sums{0, 0};
    for (Index i = whole; i < size; ++i) {
      a[i] -= axis[i] * along;
      sums = {sums.first + a[i] * a[i], sums.second + a[i] * other[i]};
    }
    return {sums.first + L::sum(squares[0]), sums.second + L::sum(products[0])};
  }
};

}  // namespace evidence::detail
// NOLINTEND(modernize-avoid-c-arrays)
