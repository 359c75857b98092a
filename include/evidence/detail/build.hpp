#pragma once

// What the library asks of the build that includes it, and the switch for the compiled mode.

#if defined(min) || defined(max)
#error "evidence cannot be used with min and max as macros: define NOMINMAX before <windows.h>"
// So that the line above is the only error.
#undef min
#undef max
#endif

#include <Eigen/Core>

static_assert(EIGEN_VERSION_AT_LEAST(3, 4, 0), "evidence needs Eigen 3.4 or later");

// An infinite alpha or beta is a valid result, and sums are ordered to keep their rounding small.
// These flags let the compiler assume otherwise.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(_M_FP_FAST) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#define EVIDENCE_FAST_MATH 1
#else
#define EVIDENCE_FAST_MATH 0
#endif

#if EVIDENCE_FAST_MATH && !defined(EVIDENCE_COMPILED)
#error \
    "evidence is wrong under -ffast-math or -Ofast: add -fno-fast-math or link evidence::compiled"
#endif

/// For a function that few fits reach, or that only directs others. It is compiled for size, which
/// takes less time.
#ifdef __GNUC__
#define EVIDENCE_COLD __attribute__((cold))
#else
#define EVIDENCE_COLD
#endif

/// Follows a function template that is not `inline`, and names its instance for double:
///
///     EVIDENCE_ENTRY_POINT(Spectrum<double> spectrum_of(const Rows<double>&, const FitOptions&));
///
/// With evidence::compiled, that instance is compiled into the library and not into users' files.
#ifdef EVIDENCE_COMPILED
#define EVIDENCE_ENTRY_POINT(...) extern template __VA_ARGS__
#include <evidence/detail/same_settings.hpp>
#else
#define EVIDENCE_ENTRY_POINT(...) static_assert(true)
#endif
