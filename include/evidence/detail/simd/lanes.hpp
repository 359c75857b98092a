#pragma once

#include <evidence/detail/simd/dispatch.hpp>
#include <evidence/detail/types.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

#if EVIDENCE_X86_KERNELS

// Vector code is inlined into the one function that carries the target attribute. Vectors pass
// by reference only, as their calling convention depends on the target.
#define EVIDENCE_SIMD __attribute__((always_inline)) inline
#define EVIDENCE_UNROLL _Pragma("GCC unroll 16")

// Arrays of registers are C arrays: a template argument would drop the vector attributes.
// NOLINTBEGIN(modernize-avoid-c-arrays, modernize-use-using)
namespace evidence::detail {

/// One vector register of `Bytes` bytes.
template <class T, int Bytes>
struct Lanes {
  using Bit = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  typedef T Vec __attribute__((vector_size(Bytes)));
  typedef Bit Bits __attribute__((vector_size(Bytes)));
  struct __attribute__((packed, may_alias)) Unaligned {
    Vec value;
  };

  static constexpr int size = Bytes / static_cast<int>(sizeof(T));
  /// Three vectors by this many columns fill the registers with accumulators.
  static constexpr int tile_columns = Bytes / 8;

  EVIDENCE_SIMD static void load(Vec& to, const T* from) {
    to = reinterpret_cast<const Unaligned*>(from)->value;
  }
  EVIDENCE_SIMD static void store(T* to, const Vec& from) {
    reinterpret_cast<Unaligned*>(to)->value = from;
  }

  /// to += from, where `to` may be of a wider scalar.
  template <class Wide>
  EVIDENCE_SIMD static void add_to(Wide* to, const Vec& from) {
    using Wider = Lanes<Wide, size* static_cast<int>(sizeof(Wide))>;
    typename Wider::Vec sum;
    Wider::load(sum, to);
    sum += __builtin_convertvector(from, typename Wider::Vec);
    Wider::store(to, sum);
  }

  EVIDENCE_SIMD static T sum(const Vec& vector) {
    if constexpr (size == 2) {
      return vector[0] + vector[1];
    } else {
      using Half = Lanes<T, Bytes / 2>;
      typename Half::Vec halves[2];
      __builtin_memcpy(halves, &vector, Bytes);
      halves[0] += halves[1];
      return Half::sum(halves[0]);
    }
  }

  EVIDENCE_SIMD static void make_positive(Vec& vector) {
    vector =
        reinterpret_cast<Vec>(reinterpret_cast<Bits>(vector) & std::numeric_limits<Bit>::max());
  }

  /// Transposes a square of registers by swapping its off-diagonal blocks at every size.
  template <int Block = size / 2>
  EVIDENCE_SIMD static void transpose(Vec (&square)[size]) {
    EVIDENCE_UNROLL for (int i = 0; i < size; ++i) {
      if ((i & Block) == 0) {
        swap_blocks<Block>(square[i], square[i | Block], std::make_integer_sequence<int, size>());
      }
    }
    if constexpr (Block > 1) transpose<Block / 2>(square);
  }

 private:
  template <int Block, int... Lane>
  EVIDENCE_SIMD static void swap_blocks(Vec& a, Vec& b,
                                        std::integer_sequence<int, Lane...> /*lane*/) {
#ifdef __clang__
    const Vec low =
        __builtin_shufflevector(a, b, ((Lane & Block) != 0 ? size + Lane - Block : Lane)...);
    b = __builtin_shufflevector(a, b, ((Lane & Block) != 0 ? size + Lane : Lane + Block)...);
#else
    const Vec low =
        __builtin_shuffle(a, b, Bits{((Lane & Block) != 0 ? size + Lane - Block : Lane)...});
    b = __builtin_shuffle(a, b, Bits{((Lane & Block) != 0 ? size + Lane : Lane + Block)...});
#endif
    a = low;
  }
};

/// The register tile under every matrix product: C += A B, with C of `Vectors` registers by
/// `Columns`. A is packed: register v of step k is at a + v * a_panel + k * lanes.
template <int Bytes, int Vectors, int Columns, class T, class Wide>
EVIDENCE_SIMD void multiply_tile(Wide* c, Index c_step, const T* a, Index a_panel, const T* b,
                                 Index b_row_step, Index b_col_step, Index depth) {
  using L = Lanes<T, Bytes>;
  typename L::Vec sums[Columns][Vectors];
  EVIDENCE_UNROLL for (int j = 0; j < Columns; ++j) {
    EVIDENCE_UNROLL for (int v = 0; v < Vectors; ++v) {
      sums[j][v] = typename L::Vec{};
      __builtin_prefetch(c + j * c_step + v * L::size, 1, 2);
    }
  }
#pragma GCC unroll 4
  for (Index k = 0; k < depth; ++k, a += L::size, b += b_row_step) {
    typename L::Vec column[Vectors];
    EVIDENCE_UNROLL for (int v = 0; v < Vectors; ++v) L::load(column[v], a + v * a_panel);
    EVIDENCE_UNROLL for (int j = 0; j < Columns; ++j) {
      const T factor = b[j * b_col_step];
      EVIDENCE_UNROLL for (int v = 0; v < Vectors; ++v) sums[j][v] += column[v] * factor;
    }
  }
  EVIDENCE_UNROLL for (int j = 0; j < Columns; ++j) {
    EVIDENCE_UNROLL for (int v = 0; v < Vectors; ++v) {
      L::add_to(c + j * c_step + v * L::size, sums[j][v]);
    }
  }
}

}  // namespace evidence::detail
// NOLINTEND(modernize-avoid-c-arrays, modernize-use-using)

#endif
