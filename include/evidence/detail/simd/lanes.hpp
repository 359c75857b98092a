#pragma once

#include <evidence/detail/simd/dispatch.hpp>
#include <evidence/detail/simd/packet.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#if EVIDENCE_VECTOR_KERNELS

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

/// The right-hand factor of a tile, with any strides.
template <class T>
struct StridedFactors {
  const T* data;
  Index row_step;
  Index col_step;

  template <class Set>
  EVIDENCE_SIMD T at(int j) const {
    return data[j * col_step];
  }
  template <class Set>
  EVIDENCE_SIMD void next_row() {
    data += row_step;
  }
};

/// The same, packed in panels one register wide.
template <class T>
struct PackedFactors {
  const T* data;
  Index panel_step;

  template <class Set>
  EVIDENCE_SIMD T at(int j) const {
    using L = Lanes<T, Set::bytes>;
    const T* panel = data + j / L::size * panel_step;
    if constexpr (Set::multiplies_by_lane) {
      typename L::Vec factors;  // The compiler shares this load among the panel's columns.
      L::load(factors, panel);
      return factors[j % L::size];
    } else {
      return panel[j % L::size];
    }
  }
  template <class Set>
  EVIDENCE_SIMD void next_row() {
    data += Lanes<T, Set::bytes>::size;
  }
};

/// Adds the outer product of a column of A and a row of B, and moves on to the next of each.
template <class Set, class Vec, std::size_t Vectors, std::size_t Columns, class T, class Factors>
EVIDENCE_SIMD void multiply_step(Vec (&sums)[Columns][Vectors], const T*& a, Index a_panel,
                                 Factors& b) {
  using L = Lanes<T, Set::bytes>;
  Vec column[Vectors];
  EVIDENCE_UNROLL for (int v = 0; v < int{Vectors}; ++v) L::load(column[v], a + v * a_panel);
  EVIDENCE_UNROLL for (int j = 0; j < int{Columns}; ++j) {
    const T factor = b.template at<Set>(j);
    EVIDENCE_UNROLL for (int v = 0; v < int{Vectors}; ++v) sums[j][v] += column[v] * factor;
  }
  a += L::size;
  b.template next_row<Set>();
}

/// The register tile under every matrix product: C += A B, with C of `Vectors` registers by
/// `Columns`. A is packed: register v of step k is at a + v * a_panel + k * lanes.
template <class Set, int Vectors, int Columns, class T, class Wide, class Factors>
EVIDENCE_SIMD void multiply_tile(Wide* c, Index c_step, const T* a, Index a_panel, Factors b,
                                 Index depth) {
  using L = Lanes<T, Set::bytes>;
  typename L::Vec sums[Columns][Vectors];
  EVIDENCE_UNROLL for (int j = 0; j < Columns; ++j) {
    EVIDENCE_UNROLL for (int v = 0; v < Vectors; ++v) {
      sums[j][v] = typename L::Vec{};
      __builtin_prefetch(c + j * c_step + v * L::size, 1, 2);
    }
  }
  // Unrolling is slow to compile, so only the largest tile has it. On Arm it would spill the sums.
  if constexpr (Vectors == 3 && Columns > 2 && !Set::multiplies_by_lane) {
#pragma GCC unroll 4
    for (Index k = 0; k < depth; ++k) multiply_step<Set>(sums, a, a_panel, b);
  } else {
    for (Index k = 0; k < depth; ++k) multiply_step<Set>(sums, a, a_panel, b);
  }
  EVIDENCE_UNROLL for (int j = 0; j < Columns; ++j) {
    EVIDENCE_UNROLL for (int v = 0; v < Vectors; ++v) {
      L::add_to(c + j * c_step + v * L::size, sums[j][v]);
    }
  }
}

/// The same for any number of panels of A.
template <class Set, int Columns, class T, class Wide, class Factors>
EVIDENCE_SIMD void multiply_panels(Wide* c, Index c_step, const T* a, Index a_panel, Index panels,
                                   const Factors& b, Index depth) {
  while (panels > 0) {
    // Two tiles of two registers beat one of three and one of one.
    const Index taken = panels == 4 ? 2 : std::min<Index>(panels, 3);
    if (taken == 3) multiply_tile<Set, 3, Columns>(c, c_step, a, a_panel, b, depth);
    if (taken == 2) multiply_tile<Set, 2, Columns>(c, c_step, a, a_panel, b, depth);
    if (taken == 1) multiply_tile<Set, 1, Columns>(c, c_step, a, a_panel, b, depth);
    c += taken * Lanes<T, Set::bytes>::size;
    a += taken * a_panel;
    panels -= taken;
  }
}

}  // namespace evidence::detail
// NOLINTEND(modernize-avoid-c-arrays, modernize-use-using)

#endif
