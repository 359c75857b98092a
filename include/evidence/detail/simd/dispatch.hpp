#pragma once

#include <atomic>
#include <type_traits>

// A kernel is a struct with two static functions of the same arguments and effect:
// `simd<Bytes>`, written in GCC vector types, and its twin `portable`, written in Eigen.
// `run_kernel` compiles the first for each instruction set, whatever the compiler flags are.

#if defined(__x86_64__) && defined(__GNUC__) && !defined(_WIN32) && !defined(__NVCC__) && \
    !defined(__INTEL_COMPILER) && !defined(EVIDENCE_PORTABLE)
#define EVIDENCE_X86_KERNELS 1
#else
#define EVIDENCE_X86_KERNELS 0
#endif

namespace evidence::detail {

enum class InstructionSet { portable, avx2, avx512 };

inline InstructionSet best_instruction_set() {
#if EVIDENCE_X86_KERNELS
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512f")) return InstructionSet::avx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return InstructionSet::avx2;
#endif
  return InstructionSet::portable;
}

/// The set in use. Tests and benchmarks lower it between fits to reach the other paths.
inline std::atomic<InstructionSet>& active_instruction_set() {
  static std::atomic<InstructionSet> active{best_instruction_set()};
  return active;
}

#if EVIDENCE_X86_KERNELS
template <class Kernel, class... Arguments>
#ifdef __clang__
__attribute__((min_vector_width(512)))
#endif
__attribute__((target("avx512f,avx2,fma"), noinline)) auto
run_avx512(Arguments... arguments) {
  return Kernel::template simd<64>(arguments...);
}

template <class Kernel, class... Arguments>
__attribute__((target("avx2,fma"), noinline)) auto run_avx2(Arguments... arguments) {
  return Kernel::template simd<32>(arguments...);
}
#endif

template <template <class> class Kernel, class T, class... Arguments>
auto run_kernel(Arguments... arguments) {
#if EVIDENCE_X86_KERNELS
  if constexpr (!std::is_same_v<T, long double>) {
    const InstructionSet active = active_instruction_set().load(std::memory_order_relaxed);
    if (active == InstructionSet::avx512) return run_avx512<Kernel<T>>(arguments...);
    if (active == InstructionSet::avx2) return run_avx2<Kernel<T>>(arguments...);
  }
#endif
  return Kernel<T>::portable(arguments...);
}

}  // namespace evidence::detail
