#pragma once

#include <evidence/detail/simd/lanes.hpp>
#include <evidence/detail/simd/pairs.hpp>
#include <evidence/detail/simd/product.hpp>

#include <algorithm>

// The kernels of the symmetric eigensolver.
// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace evidence::detail {

/// One step of tridiagonalisation in one pass over memory: A -= u w' + w u', then p = A v.
/// A is the leading `size` square of a symmetric matrix, stored whole with a padded `step`; only
/// its upper triangle stays valid. `vectors` holds u, w, v and p, `step` apart and zero past
/// `size`.
template <class T>
struct ReflectSymmetricKernel {
  template <class Set>
  EVIDENCE_SIMD static void simd(T* a, Index step, Index size, T* vectors) {
    using L = Lanes<T, Set::bytes>;
    using Vec = typename L::Vec;
    // Columns to a pass. Each takes four registers, and half of all are left for the rest.
    constexpr int group = std::min(int{L::size}, Set::registers / 8);
    T* p = vectors + 3 * step;
    for (Index j = 0; j < size; j += group) {
      T across[3][group];
      EVIDENCE_UNROLL for (int k = 0; k < 3 * group; ++k) {
        across[k / group][k % group] = vectors[k / group * step + j + k % group];
      }
      Vec dots[group] = {};
      // Squares on the diagonal are kept whole, so they add to p through `dots` alone.
      const Index diagonal = j / L::size * L::size;
      for (Index i = 0; i <= diagonal; i += L::size) {
        Vec down[4];
        EVIDENCE_UNROLL for (int k = 0; k < 4; ++k) L::load(down[k], vectors + k * step + i);
        EVIDENCE_UNROLL for (int k = 0; k < group; ++k) {
          Vec entries;
          L::load(entries, a + (j + k) * step + i);
          entries -= down[0] * across[1][k];
          entries -= down[1] * across[0][k];
          L::store(a + (j + k) * step + i, entries);
          dots[k] += entries * down[2];
          down[3] += entries * across[2][k];
        }
        if (i < diagonal) L::store(p + i, down[3]);
      }
      EVIDENCE_UNROLL for (int k = 0; k < group; ++k) p[j + k] = L::sum(dots[k]);
    }
  }
};

/// Takes entries (a, b) at `index` and `index + 1` of a row to (c a - s b, s a + c b).
template <class T>
struct Rotation {
  T c;
  T s;
  Index index;
};

/// An orthogonal matrix as a product: reflections I - v v', the k-th with v in the first k entries
/// of column k, from the last k down to 2; then rotations.
template <class T>
struct OrthogonalFactors {
  const T* reflections;
  Index step;
  Index size;
  const Rotation<T>* rotations;
  Index rotation_count;
};

inline constexpr Index strip_rows = product_rows;

/// Applies the reflections to each row of a column-major strip of `strip_rows` rows: from the right
/// by their product, or by its inverse.
template <class T>
struct ReflectStripKernel {
  template <class Set>
  EVIDENCE_SIMD static void simd(T* strip, OrthogonalFactors<T> factors, bool inverse) {
    using L = Lanes<T, Set::bytes>;
    using Vec = typename L::Vec;
    constexpr int count = strip_rows / L::size;
    // Each reflection's update shares a pass with the next one's product.
    Vec along[count] = {};
    Index previous = 0;
    for (Index n = 2; n <= factors.size; ++n) {
      const Index k = n == factors.size ? 0 : (inverse ? n : factors.size + 1 - n);
      const T* v = factors.reflections + k * factors.step;
      const T* old = factors.reflections + previous * factors.step;
      Vec next[count] = {};
      for (Index j = 0; j < std::max(k, previous); ++j) {
        const T old_entry = j < previous ? old[j] : 0;
        const T entry = j < k ? v[j] : 0;
        EVIDENCE_UNROLL for (int i = 0; i < count; ++i) {
          Vec x;
          L::load(x, strip + j * strip_rows + i * L::size);
          x -= along[i] * old_entry;
          L::store(strip + j * strip_rows + i * L::size, x);
          next[i] += x * entry;
        }
      }
      EVIDENCE_UNROLL for (int i = 0; i < count; ++i) along[i] = next[i];
      previous = k;
    }
  }
};

/// The same for the rotations.
template <class T>
struct RotateStripKernel {
  template <class Set>
  EVIDENCE_SIMD static void simd(T* strip, OrthogonalFactors<T> factors, bool inverse) {
    using L = Lanes<T, Set::bytes>;
    using Vec = typename L::Vec;
    constexpr int count = strip_rows / L::size;
    // Rotations come in runs over adjacent columns, which hand a column on in registers.
    const Index advance = inverse ? -1 : 1;
    const Index held_side = inverse ? 0 : 1;
    const Index end = inverse ? -1 : factors.rotation_count;
    for (Index n = inverse ? factors.rotation_count - 1 : 0; n != end;) {
      Index j = factors.rotations[n].index + held_side;
      Vec held[count];
      EVIDENCE_UNROLL for (int i = 0; i < count; ++i) {
        L::load(held[i], strip + j * strip_rows + i * L::size);
      }
      for (; n != end && factors.rotations[n].index + held_side == j; n += advance, j -= advance) {
        const T c = factors.rotations[n].c;
        const T s = factors.rotations[n].s;
        EVIDENCE_UNROLL for (int i = 0; i < count; ++i) {
          Vec x;
          L::load(x, strip + (j - advance) * strip_rows + i * L::size);
          const Vec done = x * s + held[i] * c;
          held[i] = x * c - held[i] * s;
          L::store(strip + j * strip_rows + i * L::size, done);
        }
      }
      EVIDENCE_UNROLL for (int i = 0; i < count; ++i) {
        L::store(strip + j * strip_rows + i * L::size, held[i]);
      }
    }
  }
};

}  // namespace evidence::detail
// NOLINTEND(modernize-avoid-c-arrays)
