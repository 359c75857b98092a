#pragma once

// Forming B'B loses half the digits of B's small singular values. With B'B and its Cholesky factor
// both in twice the working precision, the factor is as accurate as that of a QR factorisation.

#include <evidence/detail/algebra/double_word.hpp>
#include <evidence/detail/algebra/sparse_gram.hpp>
#include <evidence/detail/memory.hpp>
#include <evidence/detail/simd/dispatch.hpp>
#include <evidence/detail/tabulate.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

namespace evidence::detail {

template <class Real>
using PreciseGram = SparseGram<Real, DoubleWord<Real>>;

/// a'b for double words. Each vector is a run of chunks: `lanes` high parts, then their low parts.
/// The loop over a chunk is plain enough for compilers to vectorise.
template <class Real>
struct PreciseDotKernel {
  static constexpr std::size_t lanes = 4;

  static DoubleWord<Real> portable(const Real* a, const Real* b, Index chunks) {
    return run<has_fast_fma<Real>>(a, b, chunks);
  }

  template <class Set>
  static EIGEN_ALWAYS_INLINE DoubleWord<Real> simd(const Real* a, const Real* b, Index chunks) {
    return run<true>(a, b, chunks);
  }

 private:
  template <bool fused>
  static EIGEN_ALWAYS_INLINE DoubleWord<Real> run(const Real* a, const Real* b, Index chunks) {
    std::array<Real, lanes> high{};
    std::array<Real, lanes> low{};
    for (; chunks > 0; --chunks, a += 2 * lanes, b += 2 * lanes) {
      for (std::size_t k = 0; k < lanes; ++k) {
        const DoubleWord<Real> product = exact_product<Real, fused>(a[k], b[k]);
        const DoubleWord<Real> sum = exact_sum(high[k], product.high);
        high[k] = sum.high;
        low[k] += sum.low + (product.low + a[k] * b[lanes + k] + a[lanes + k] * b[k]);
      }
    }
    DoubleWord<Real> total;
    for (std::size_t k = 0; k < lanes; ++k) total = total + DoubleWord<Real>{high[k], low[k]};
    return total;
  }
};

/// An F with F'F = the first `cols` rows and columns of `gram`, and a row for each pivot. A column
/// is spent once what is left of its squared norm is at most `tolerance` times the whole.
template <class Real>
Matrix<Real> precise_cholesky(const PreciseGram<Real>& gram, Index cols, Real tolerance) {
  using Word = DoubleWord<Real>;
  constexpr auto lanes = static_cast<Index>(PreciseDotKernel<Real>::lanes);
  const auto place_of = [](Index row) { return row + row / lanes * lanes; };
  AlignedMatrix<Real> factor(2 * padded(cols), cols);
  factor.set_zero();

  struct Open {
    Index column;
    Word left;   ///< of its squared norm
    Real whole;  ///< its squared norm
  };
  std::vector<Open> open;
  for (Index j = 0; j < cols; ++j) {
    if (gram(j, j).high > 0) open.push_back({j, gram(j, j), gram(j, j).high});
  }
  Index rank = 0;
  for (; !open.empty(); ++rank) {
    const Open pivot = *std::max_element(
        open.begin(), open.end(),
        [](const Open& a, const Open& b) { return a.left.high / a.whole < b.left.high / b.whole; });
    if (!(pivot.left.high > tolerance * pivot.whole)) break;
    const Word root = square_root(pivot.left);
    std::size_t kept = 0;
    for (Open other : open) {
      if (other.column == pivot.column) continue;
      const Word shared = run_kernel<PreciseDotKernel, Real>(
          &factor(0, other.column), &factor(0, pivot.column), (rank + lanes - 1) / lanes);
      const Word entry = (gram(other.column, pivot.column) - shared) / root;
      factor(place_of(rank), other.column) = entry.high;
      factor(place_of(rank) + lanes, other.column) = entry.low;
      other.left = other.left - entry * entry;
      open[kept++] = other;
    }
    open.resize(kept);
    factor(place_of(rank), pivot.column) = root.high;
  }
  return tabulate(rank, cols, [&](Index i, Index j) { return factor(place_of(i), j); });
}

}  // namespace evidence::detail
