#pragma once

#include <evidence/detail/types.hpp>

#include <atomic>
#include <type_traits>

// A kernel is a struct with a static function `simd<Set>`, written in `Lanes`. `run_kernel`
// compiles it for each instruction set, whatever the compiler flags are. A kernel that needs more
// of GCC's vector types than `Packet` offers has a twin, `portable`, of the same arguments and
// effect.

#if (defined(__x86_64__) || (defined(__aarch64__) && defined(__ARM_NEON))) && defined(__GNUC__) && \
    !defined(_WIN32) && !defined(__NVCC__) && !defined(__INTEL_COMPILER) &&                        \
    !defined(EVIDENCE_PORTABLE)
#define EVIDENCE_VECTOR_KERNELS 1
#else
#define EVIDENCE_VECTOR_KERNELS 0
#endif

namespace evidence::detail {

/// What the kernels need to know of an instruction set.
template <int Bytes, int Registers, bool MultipliesByLane>
struct VectorUnit {
  static constexpr int bytes = Bytes;  ///< of a register
  static constexpr int registers = Registers;
  /// Whether a multiply-add can take its factor from any lane of a register, so that one load
  /// serves several columns. Otherwise each factor is broadcast from memory.
  static constexpr bool multiplies_by_lane = MultipliesByLane;
  /// A product's tile is three registers by this many columns. Its sums fill three quarters of the
  /// registers, and the rest hold the operands.
  static constexpr int tile_columns = Registers / 4;
  /// Factors that are not packed take a register each if they cannot be broadcast from memory.
  static constexpr int strided_tile_columns = MultipliesByLane ? tile_columns - 2 : tile_columns;
};

using Portable = VectorUnit<0, 16, false>;
using Neon = VectorUnit<16, 32, true>;
using Avx2 = VectorUnit<32, 16, false>;
using Avx512 = VectorUnit<64, 32, false>;

enum class InstructionSet { portable, neon, avx2, avx512 };

/// Whether this build, on this processor, can run the set.
inline bool is_available(InstructionSet set) {
#if EVIDENCE_VECTOR_KERNELS && defined(__x86_64__)
  __builtin_cpu_init();
  if (set == InstructionSet::avx512) return __builtin_cpu_supports("avx512f");
  if (set == InstructionSet::avx2) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  }
#elif EVIDENCE_VECTOR_KERNELS
  if (set == InstructionSet::neon) return true;
#endif
  return set == InstructionSet::portable;
}

EIGEN_DONT_INLINE inline InstructionSet best_instruction_set() {
  if (is_available(InstructionSet::avx512)) return InstructionSet::avx512;
  if (is_available(InstructionSet::avx2)) return InstructionSet::avx2;
  return is_available(InstructionSet::neon) ? InstructionSet::neon : InstructionSet::portable;
}

/// The set in use. Tests and benchmarks lower it between fits to reach the other paths.
inline std::atomic<InstructionSet>& active_instruction_set() {
  static std::atomic<InstructionSet> active{best_instruction_set()};
  return active;
}

#if EVIDENCE_VECTOR_KERNELS && defined(__x86_64__)
template <class Kernel, class... Arguments>
#ifdef __clang__
__attribute__((min_vector_width(512)))
#endif
__attribute__((target("avx512f,avx2,fma"), noinline)) auto
run_avx512(Arguments... arguments) {
  return Kernel::template simd<Avx512>(arguments...);
}

template <class Kernel, class... Arguments>
__attribute__((target("avx2,fma"), noinline)) auto run_avx2(Arguments... arguments) {
  return Kernel::template simd<Avx2>(arguments...);
}
#elif EVIDENCE_VECTOR_KERNELS
template <class Kernel, class... Arguments>
__attribute__((noinline)) auto run_neon(Arguments... arguments) {
  return Kernel::template simd<Neon>(arguments...);
}
#endif

template <class Kernel, class = void>
inline constexpr bool has_twin = false;
template <class Kernel>
inline constexpr bool has_twin<Kernel, std::void_t<decltype(&Kernel::portable)>> = true;

template <class Kernel, class... Arguments>
auto run_portable(Arguments... arguments) {
  if constexpr (has_twin<Kernel>) {
    return Kernel::portable(arguments...);
  } else {
    return Kernel::template simd<Portable>(arguments...);
  }
}

template <template <class> class Kernel, class T, class... Arguments>
auto run_kernel(Arguments... arguments) {
#if EVIDENCE_VECTOR_KERNELS
  if constexpr (!std::is_same_v<T, long double>) {
    const InstructionSet active = active_instruction_set().load(std::memory_order_relaxed);
#ifdef __x86_64__
    if (active == InstructionSet::avx512) return run_avx512<Kernel<T>>(arguments...);
    if (active == InstructionSet::avx2) return run_avx2<Kernel<T>>(arguments...);
#else
    if (active == InstructionSet::neon) return run_neon<Kernel<T>>(arguments...);
#endif
  }
#endif
  return run_portable<Kernel<T>>(arguments...);
}

}  // namespace evidence::detail
