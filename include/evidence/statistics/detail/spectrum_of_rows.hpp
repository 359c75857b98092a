#pragma once

#include <evidence/statistics/detail/outsized_rows.hpp>
#include <evidence/statistics/detail/second_pass.hpp>
#include <evidence/statistics/detail/summarise.hpp>
#include <evidence/statistics/spectrum.hpp>

#include <cstdint>
#include <optional>
#include <utility>

namespace evidence::detail {

/// Whether a sample of the rows shows so many nearly dependent columns that refining them would
/// cost more than QR. The answer decides only how long the fit takes.
template <class Scalar>
bool looks_mostly_dependent(Design<Scalar> design) {
  using Real = Work<Scalar>;
  const Index cols = design.cols();
  // The sample must cost under a hundredth of the Gram pass that it may save.
  if (cols <= 32 || design.rows() < 512 * cols) return false;
  Matrix<Real> sample(2 * cols, cols);
  for (Index i = 0; i < sample.rows(); ++i) {
    design.block(design.rows() / sample.rows() * i, 1).copy_to(&sample(i, 0), sample.rows());
  }
  Index varying = 0;
  for (Index j = 0; j < cols; ++j) {
    Real* column = &sample(0, j);
    shift_and_scale<Real>(column, column, sample.rows(), column[0], 1);
    const Real norm = safe_norm(view_of(sample).column(j));
    if (!std::isfinite(norm)) return false;
    shift_and_scale<Real>(column, column, sample.rows(), 0, unit_scale(norm));
    if (norm > 0) ++varying;
  }
  const Real least_pivot = epsilon<Scalar> / gram_tolerance<Real>(epsilon<Scalar>);
  const auto factor =
      pivoted_cholesky(gram_of<Real>(view_of(sample), nullptr, 1), filled(cols, least_pivot), cols);
  // Refining k directions takes (4 M + k) k operations a row, and QR about 1.7 M^2 more than the
  // Gram pass. They are equal at k = M / 3, and there are somewhat fewer small pivots than that k.
  return 4 * (varying - factor.rows.cols()) > cols;
}

/// Whether the M^3 steps of factoring sparse rows cost less than a pass over them. Such rows are
/// mostly indicators or splines, which are dependent, so a Gram pass would be wasted.
template <class Scalar>
bool is_cheap_to_factor(const Design<Scalar>& design) {
  return std::pow(static_cast<double>(design.cols()), 3) < 100 * static_cast<double>(design.rows());
}

/// The Gram pass first, then the rows again for what that leaves unresolved, and QR if need be.
template <class Scalar>
EVIDENCE_COLD Spectrum<Scalar> spectrum_of(const RowSource<Scalar>& rows, FrameOptions options,
                                           int threads, std::uint64_t memory_limit) {
  using Real = Work<Scalar>;
  bool is_sparse = false;
  bool skip_gram = options.solver == Solver::careful;
  if (rows.is_in_memory()) {
    rows.for_each_batch([&](const Rows<Scalar>& all) {
      is_sparse = all.design.is_sparse();
      if (options.solver != Solver::automatic) return;
      skip_gram = is_sparse ? is_cheap_to_factor(all.design) : looks_mostly_dependent(all.design);
    });
  }
  // Sparse rows make a factor for less than a dense pass would cost.
  Reread<Real> reread;
  if (!is_sparse) {
    reread = [&](const InternalColumns<Real>& columns, const Matrix<Real>& combinations,
                 bool with_cross) {
      return second_pass(rows, columns, combinations, with_cross, threads);
    };
  }
  const auto attempt = [&](Solver pass) {
    return Decomposer<Real>(summarise(rows, {rows.targets(), pass, threads, memory_limit}), options,
                            epsilon<Scalar>)
        .run(true, reread);
  };
  std::optional<Decomposition<Real>> fast = skip_gram ? std::nullopt : attempt(Solver::fast);
  Decomposition<Real> data = (fast ? std::move(fast) : attempt(Solver::careful)).value();
  if (outsized_rows_hide_data(rows, data, options)) data.gram_error = 1;
  return Access::make<Spectrum<Scalar>>(SpectrumState<Real>(std::move(data)));
}

}  // namespace evidence::detail
