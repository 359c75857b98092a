#pragma once

// Stops a file from linking with an evidence::compiled that was built under other settings.
//
// Eigen chooses its allocator by the widest vectors in use, so a matrix made under one -march and
// freed under another corrupts the heap. Its products also pack their operands differently, in
// inline functions that the linker merges. So each file calls a function whose name holds its
// settings, and the library defines that function for its own settings alone.

#include <Eigen/Core>

#include <cstdint>
#include <string_view>

namespace evidence::detail {

/// The FNV-1a hash.
constexpr std::uint32_t fingerprint(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const char next : text) hash = (hash ^ static_cast<unsigned char>(next)) * 16777619U;
  return hash;
}

// Each macro's value as text, or its own name if it is not defined.
#define EVIDENCE_QUOTED(...) #__VA_ARGS__
#define EVIDENCE_VALUES_OF(...) EVIDENCE_QUOTED(__VA_ARGS__)

constexpr std::uint32_t settings_of_this_file = fingerprint(EVIDENCE_VALUES_OF(
    EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION, EIGEN_MAX_ALIGN_BYTES,
    EIGEN_MAX_STATIC_ALIGN_BYTES, EIGEN_DEFAULT_ALIGN_BYTES, EIGEN_MALLOC_ALREADY_ALIGNED,
    EIGEN_VECTORIZE, EIGEN_VECTORIZE_AVX, EIGEN_VECTORIZE_AVX2, EIGEN_VECTORIZE_FMA,
    EIGEN_VECTORIZE_AVX512, EIGEN_VECTORIZE_SVE, EIGEN_HAS_OPENMP, EIGEN_GEMM_THREADPOOL,
    EIGEN_USE_BLAS, EIGEN_USE_LAPACKE, EIGEN_DEFAULT_DENSE_INDEX_TYPE,
    EIGEN_DEFAULT_MATRIX_STORAGE_ORDER_OPTION, _GLIBCXX_DEBUG, _GLIBCXX_USE_CXX11_ABI,
    EVIDENCE_PORTABLE));

#undef EVIDENCE_VALUES_OF
#undef EVIDENCE_QUOTED

/// The name is the linker's error message.
template <std::uint32_t Settings>
bool evidence_compiled_needs_the_same_march_openmp_and_eigen_flags();

#ifdef EVIDENCE_COMPILED
[[maybe_unused]] static const bool has_same_settings =
    evidence_compiled_needs_the_same_march_openmp_and_eigen_flags<settings_of_this_file>();
#endif

}  // namespace evidence::detail
