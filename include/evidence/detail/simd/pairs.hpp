#pragma once

#include <evidence/detail/simd/lanes.hpp>

#include <cmath>
#include <utility>

// Kernels on a pair of contiguous vectors.
namespace evidence::detail {

/// In place of std::pair, for which GCC on Arm prints a note about its calling convention.
template <class T>
struct TwoSums {
  T first;
  T second;
};

template <class T>
T dot_portably(const T* a, const T* b, Index size) {
  using P = Packet<T>;
  P even;
  P odd;
  Index i = 0;
  for (; i + 2 * P::size <= size; i += 2 * P::size) {
    even.add_product(P::load(a + i), P::load(b + i));
    odd.add_product(P::load(a + i + P::size), P::load(b + i + P::size));
  }
  T sum = (even + odd).sum();
  for (; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

/// (a'b, |a|'|b|). The second, times epsilon, bounds the rounding in the first.
template <class T>
struct DotKernel {
  template <class Set>
  EVIDENCE_SIMD static TwoSums<T> simd(const T* a, const T* b, Index size) {
    using L = Lanes<T, Set::bytes>;
    using Vec = typename L::Vec;
    Vec sum{};
    Vec magnitude{};
    Index i = 0;
    for (; i + 2 * L::size <= size; i += 2 * L::size) {
      Vec first;
      Vec second;
      Vec factor;
      L::load(first, a + i);
      L::load(factor, b + i);
      first *= factor;
      L::load(second, a + i + L::size);
      L::load(factor, b + i + L::size);
      second *= factor;
      sum += first + second;
      L::make_positive(first);
      L::make_positive(second);
      magnitude += first + second;
    }
    TwoSums<T> total{L::sum(sum), L::sum(magnitude)};
    for (; i < size; ++i) {
      total.first += a[i] * b[i];
      total.second += std::abs(a[i] * b[i]);
    }
    return total;
  }
};

/// (a, b) becomes (c a - s b, s a + c b). Returns their new squared norms.
template <class T>
struct RotateKernel {
  template <class Set>
  EVIDENCE_SIMD static TwoSums<T> simd(T* a, T* b, Index size, T c, T s) {
    using L = Lanes<T, Set::bytes>;
    using Vec = typename L::Vec;
    Vec a_squares{};
    Vec b_squares{};
    Index i = 0;
    for (; i + L::size <= size; i += L::size) {
      Vec left;
      Vec right;
      L::load(left, a + i);
      L::load(right, b + i);
      const Vec first = left * c - right * s;
      const Vec second = left * s + right * c;
      L::store(a + i, first);
      L::store(b + i, second);
      a_squares += first * first;
      b_squares += second * second;
    }
    TwoSums<T> tail{0, 0};
    for (; i < size; ++i) {
      b[i] = s * std::exchange(a[i], c * a[i] - s * b[i]) + c * b[i];
      tail = {tail.first + a[i] * a[i], tail.second + b[i] * b[i]};
    }
    return {L::sum(a_squares) + tail.first, L::sum(b_squares) + tail.second};
  }
};

/// a -= factor * b. Returns the new squared norm of a.
template <class T>
struct SubtractKernel {
  template <class Set>
  EVIDENCE_SIMD static T simd(T* a, const T* b, Index size, T factor) {
    using L = Lanes<T, Set::bytes>;
    typename L::Vec squares{};
    Index i = 0;
    for (; i + L::size <= size; i += L::size) {
      typename L::Vec left;
      typename L::Vec right;
      L::load(left, a + i);
      L::load(right, b + i);
      left -= right * factor;
      L::store(a + i, left);
      squares += left * left;
    }
    T total = L::sum(squares);
    for (; i < size; ++i) {
      a[i] -= factor * b[i];
      total += a[i] * a[i];
    }
    return total;
  }
};

/// to = (from - shift) * factor. They may be the same vector.
template <class T>
struct ShiftKernel {
  template <class Set>
  EVIDENCE_SIMD static void simd(T* to, const T* from, Index size, T shift, T factor) {
    using L = Lanes<T, Set::bytes>;
    Index i = 0;
    for (; i + L::size <= size; i += L::size) {
      typename L::Vec values;
      L::load(values, from + i);
      values = (values - shift) * factor;
      L::store(to + i, values);
    }
    for (; i < size; ++i) to[i] = (from[i] - shift) * factor;
  }
};

template <class T>
void shift_and_scale(T* to, const T* from, Index size, T shift, T factor) {
  run_kernel<ShiftKernel, T>(to, from, size, shift, factor);
}

template <class T>
TwoSums<T> dot_with_magnitude(const T* a, const T* b, Index size) {
  return run_kernel<DotKernel, T>(a, b, size);
}

template <class T>
T dot(const T* a, const T* b, Index size) {
  return dot_with_magnitude(a, b, size).first;
}

template <class T>
T subtract_multiple(T* a, const T* b, Index size, T factor) {
  return run_kernel<SubtractKernel, T>(a, b, size, factor);
}

}  // namespace evidence::detail
