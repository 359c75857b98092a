#pragma once

#include "measure.hpp"

#include <evidence/detail/simd/lanes.hpp>
#include <evidence/detail/threads.hpp>

#include <thread>

namespace measure {

/// Twelve independent chains of multiply-adds in registers. Returns the operations done.
template <class T>
struct PeakKernel {
  static constexpr int steps = 20'000'000;
  static constexpr int chains = 12;

  static double portable(T* /*sink*/) { return NAN; }

#if EVIDENCE_VECTOR_KERNELS
  template <class Set>
  EVIDENCE_SIMD static double simd(T* sink) {
    using L = evidence::detail::Lanes<T, Set::bytes>;
    typename L::Vec sums[chains];
    EVIDENCE_UNROLL for (int k = 0; k < chains; ++k) sums[k] = typename L::Vec{} + (*sink + k);
    for (int step = 0; step < steps; ++step) {
      EVIDENCE_UNROLL for (auto& sum : sums) sum = sum * T{0.5} + T{1};
    }
    EVIDENCE_UNROLL for (const auto& sum : sums)* sink += L::sum(sum);
    return 2.0 * steps * chains * L::size;
  }
#endif
};

/// Operations a second in double on all cores, with the active instruction set. NaN if portable.
inline double peak_rate() {
  const Index cores = std::thread::hardware_concurrency();
  Eigen::VectorXd operations(cores);
  const double time = best_times({[&] {
    evidence::detail::in_parallel(cores, [&](Index core) {
      double sink = 0;
      operations(core) = evidence::detail::run_kernel<PeakKernel, double>(&sink);
    });
  }})[0];
  return operations.sum() / time;
}

}  // namespace measure
