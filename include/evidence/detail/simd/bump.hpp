#pragma once

#include <evidence/detail/simd/lanes.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

namespace evidence::detail {

/// Takes each squared distance d to max(exp(-min(d / 2, limit)) - floor, 0). exp(-limit) must be a
/// normal number.
template <class T>
struct BumpKernel {
  static void portable(T* values, Index size, T limit, T floor) {
    Eigen::Map<Eigen::Array<T, Eigen::Dynamic, 1>> all(values, size);
    all = ((all * T{-0.5}).max(-limit).exp() - floor).max(T{0});
  }

#if EVIDENCE_VECTOR_KERNELS
  template <class Set>
  EVIDENCE_SIMD static void simd(T* values, Index size, T limit, T floor) {
    constexpr int lanes = Lanes<T, Set::bytes>::size;
    const Index whole = size / lanes * lanes;
    for (Index i = 0; i < whole; i += lanes) bump<Set>(values + i, limit, floor);
    if (whole == size) return;
    std::array<T, lanes> tail{};
    std::copy(values + whole, values + size, tail.begin());
    bump<Set>(tail.data(), limit, floor);
    std::copy_n(tail.begin(), size - whole, values + whole);
  }

 private:
  /// exp(x) = 2^k exp(r) with |r| <= ln(2) / 2, where Taylor's series is short.
  template <class Set>
  EVIDENCE_SIMD static void bump(T* values, T limit, T floor) {
    using L = Lanes<T, Set::bytes>;
    using Vec = typename L::Vec;
    constexpr long double ln2 = 0.693147180559945309417232121458176568L;
    constexpr T ln2_high = T{2839} / 4096;  // So few bits that k times it is exact.
    constexpr auto ln2_low = static_cast<T>(ln2 - ln2_high);
    Vec x;
    L::load(x, values);
    x *= T{-0.5};
    x = x > -limit ? x : Vec{} - limit;
    const auto k = __builtin_convertvector(x * static_cast<T>(1 / ln2) - T{0.5},
                                           typename Lanes<std::int32_t, 4 * L::size>::Vec);
    const Vec whole = __builtin_convertvector(k, Vec);
    const Vec r = (x - whole * ln2_high) - whole * ln2_low;
    constexpr auto terms = inverse_factorials();
    Vec sum = Vec{} + terms.back();
    EVIDENCE_UNROLL for (std::size_t n = terms.size() - 1; n > 0; --n) sum = sum * r + terms[n - 1];
    const auto exponent =
        (__builtin_convertvector(k, typename L::Bits) + (std::numeric_limits<T>::max_exponent - 1))
        << (std::numeric_limits<T>::digits - 1);
    x = sum * reinterpret_cast<Vec>(exponent) - floor;
    x = x > 0 ? x : Vec{};
    L::store(values, x);
  }

  static constexpr auto inverse_factorials() {
    std::array<T, sizeof(T) == 4 ? 8 : 14> terms{1};
    for (std::size_t n = 1; n < terms.size(); ++n) terms[n] = terms[n - 1] / static_cast<T>(n);
    return terms;
  }
#endif
};

}  // namespace evidence::detail
