#pragma once

#include <evidence/statistics/detail/summarise.hpp>
#include <evidence/statistics/spectrum.hpp>

#include <cstdint>
#include <optional>
#include <utility>

namespace evidence::detail {

/// The Gram pass first, and a second, careful pass over the rows only if the answer needs it.
template <class Scalar>
Spectrum<Scalar> spectrum_of(const RowSource<Scalar>& rows, FrameOptions options, int threads,
                             std::uint64_t memory_limit) {
  using Real = Work<Scalar>;
  const auto attempt = [&](Solver pass) {
    return Decomposer<Real>(summarise(rows, {rows.targets(), pass, threads, memory_limit}), options,
                            epsilon<Scalar>)
        .run(true);
  };
  std::optional<Decomposition<Real>> data;
  if (options.solver != Solver::careful) data = attempt(Solver::fast);
  if (!data) {
    options.solver = Solver::careful;
    data = attempt(Solver::careful);
  }
  return Access::make<Spectrum<Scalar>>(SpectrumState<Real>(std::move(data.value())));
}

}  // namespace evidence::detail
