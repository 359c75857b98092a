#pragma once

// Sets alpha and beta by maximising the evidence (PRML 3.5.2). With lambda_i the eigenvalues of
// beta Phi'Phi, every peak satisfies
//
//   gamma    = sum_i lambda_i / (alpha + lambda_i)      (3.91)
//   alpha    = gamma / m_N'm_N                          (3.92)
//   1 / beta = |t - Phi m_N|^2 / (N - gamma)            (3.95)
//
// `Method::fixed_point` repeats these from a start, as the book does: see reestimation.hpp.
// The default finds all their solutions, and returns the highest: see detail/global_search.hpp.

#include <evidence/search/detail/search.hpp>
#include <evidence/search/report.hpp>
#include <evidence/search/result.hpp>
#include <evidence/search/surface.hpp>

#include <cmath>
#include <utility>

namespace evidence {

/// Works on a cached spectrum, so a step costs O(rank), and never touches the data.
template <class Scalar>
class EvidenceMaximizer {
  using Real = detail::Work<Scalar>;

 public:
  explicit EvidenceMaximizer(Spectrum<Scalar> spectrum) : spectrum_(std::move(spectrum)) {}

  EvidenceResult<Scalar> maximize(const EvidenceOptions& options = {}) const;

 private:
  static Estimate<Scalar> describe(const detail::Objective<Real>& objective,
                                   const EvidenceOptions& options,
                                   const detail::Point<Real>& point) {
    const detail::Surface<Real>& surface = objective.surface;
    const Real alpha = std::ldexp(point.alpha, -surface.spectrum().alpha_exponent());
    const Real beta = std::ldexp(point.beta, -surface.spectrum().beta_exponent());
    const Real gamma = std::isinf(point.beta) ? surface.rank() : surface.sums(point.ratio()).gamma;
    const Real log_evidence = surface.log_evidence(point);
    return detail::Access::make<Estimate<Scalar>>(detail::EstimateState<Scalar>{
        static_cast<Scalar>(options.fixed_alpha ? *options.fixed_alpha : alpha),
        static_cast<Scalar>(options.fixed_beta ? *options.fixed_beta : beta),
        static_cast<Scalar>(gamma), static_cast<Scalar>(log_evidence),
        static_cast<Scalar>(log_evidence + objective.penalty(point))});
  }

  /// The precision that overflowed or underflowed on its way to the caller's units, or null.
  static const char* out_of_range(const Estimate<Scalar>& estimate,
                                  const detail::Point<Real>& point) {
    if (!std::isinf(point.alpha) && !std::isnormal(estimate.alpha())) return "alpha";
    if (!std::isinf(point.beta) && !std::isnormal(estimate.beta())) return "beta";
    return nullptr;
  }

  Spectrum<Scalar> spectrum_;
};

template <class Scalar>
EvidenceResult<Scalar> EvidenceMaximizer<Scalar>::maximize(const EvidenceOptions& options) const {
  detail::check(options);
  const detail::Objective<Real> objective(detail::Access::state(spectrum_), options);
  const detail::Outcome<Real> outcome = detail::search(objective, options);
  const Estimate<Scalar> best = describe(objective, options, outcome.best);
  if (const char* name = out_of_range(best, outcome.best)) {
    detail::fail("the best ", name, " is beyond the range of the scalar type: ",
                 "rescale the data, or use a wider type");
  }

  detail::ResultState<Scalar> state;
  state.termination = outcome.termination;
  state.iterations = outcome.iterations;
  state.options = options;
  const auto described = [&](const detail::Point<Real>& point) {
    const bool is_best = point.alpha == outcome.best.alpha && point.beta == outcome.best.beta;
    return is_best ? best : describe(objective, options, point);
  };
  for (const auto& point : outcome.peaks) {
    const Estimate<Scalar> peak = described(point);
    if (out_of_range(peak, point) == nullptr) state.peaks.push_back(peak);
  }
  for (const auto& point : outcome.trace) state.trace.push_back(described(point));
  state.unbounded = outcome.unbounded;
  state.solver = spectrum_.solver();
  state.rank = spectrum_.rank();
  state.condition_number = spectrum_.condition_number();
  state.estimated_error =
      static_cast<Scalar>(detail::estimate_error(objective.surface, outcome.best.ratio()));
  return detail::Access::make<EvidenceResult<Scalar>>(best, std::move(state));
}

EVIDENCE_ENTRY_POINT(
    EvidenceResult<double> EvidenceMaximizer<double>::maximize(const EvidenceOptions&) const);

}  // namespace evidence
