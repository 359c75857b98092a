#pragma once

#include <evidence/io/detail/json/basis.hpp>
#include <evidence/io/detail/json/format.hpp>
#include <evidence/io/detail/json/spectrum.hpp>
#include <evidence/model.hpp>

#include <cmath>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail::json {

template <class Scalar>
Json write_estimate(const Estimate<Scalar>& estimate) {
  Json out;
  out["alpha"] = number(estimate.alpha());
  out["beta"] = number(estimate.beta());
  out["gamma"] = number(estimate.gamma());
  out["log_evidence"] = number(estimate.log_evidence());
  out["objective"] = number(estimate.objective());
  return out;
}

/// A step of an iteration may have a precision that underflowed to 0.
template <class Scalar>
Estimate<Scalar> read_estimate(const Field& field, const Domain& precision) {
  return Access::make<Estimate<Scalar>>(EstimateState<Scalar>{
      field["alpha"].number<Scalar>(precision), field["beta"].number<Scalar>(precision),
      field["gamma"].number<Scalar>(not_negative), field["log_evidence"].number<Scalar>(extended),
      field["objective"].number<Scalar>(extended)});
}

template <class Scalar>
Json write_estimates(const std::vector<Estimate<Scalar>>& estimates) {
  Json list = Json::array();
  for (const auto& estimate : estimates) list.push_back(write_estimate(estimate));
  return list;
}

template <class Scalar>
std::vector<Estimate<Scalar>> read_estimates(const Field& list, const Domain& precision) {
  std::vector<Estimate<Scalar>> estimates;
  for (Index i = 0; i < list.size(); ++i) {
    estimates.push_back(read_estimate<Scalar>(list.at(i), precision));
  }
  return estimates;
}

inline Termination read_termination(const Field& field) {
  return field.one_of({Termination::converged, Termination::no_signal, Termination::no_noise,
                       Termination::iteration_limit, Termination::stopped});
}

/// What the search assumed of one precision, which the exact predictive assumes too.
inline void write_assumptions(const char* fixed_name, const std::optional<double>& fixed,
                              const char* prior_name, const std::optional<GammaPrior>& prior,
                              Json& out) {
  if (fixed) out[fixed_name] = *fixed;
  if (prior) out[prior_name] = {{"shape", prior->shape}, {"rate", prior->rate}};
}

inline EvidenceOptions read_assumptions(const Field& field) {
  const auto real = [](const Field& value) { return value.number<double>(positive); };
  const auto prior = [&](const Field& value) {
    return GammaPrior{real(value["shape"]), real(value["rate"])};
  };
  EvidenceOptions options;
  if (field.has("fixed_alpha")) options.fixed_alpha = real(field["fixed_alpha"]);
  if (field.has("fixed_beta")) options.fixed_beta = real(field["fixed_beta"]);
  if (field.has("alpha_prior")) options.alpha_prior = prior(field["alpha_prior"]);
  if (field.has("beta_prior")) options.beta_prior = prior(field["beta_prior"]);
  return options;
}

template <class Scalar>
Json write_result(const EvidenceResult<Scalar>& result) {
  Json out = write_estimate<Scalar>(result);
  out["termination"] = to_string(result.termination());
  out["iterations"] = result.iterations();
  out["peaks"] = write_estimates(result.peaks());
  out["trace"] = write_estimates(result.trace());
  out["unbounded"] = result.is_unbounded();
  out["estimated_error"] = number(result.estimated_error());
  const EvidenceOptions& options = Access::state(result).options;
  write_assumptions("fixed_alpha", options.fixed_alpha, "alpha_prior", options.alpha_prior, out);
  write_assumptions("fixed_beta", options.fixed_beta, "beta_prior", options.beta_prior, out);
  return out;
}

template <class Scalar>
EvidenceResult<Scalar> read_result(const Field& field, const Spectrum<Scalar>& spectrum) {
  const Estimate<Scalar> best = read_estimate<Scalar>(field, extended_positive);
  ResultState<Scalar> state;
  state.termination = read_termination(field["termination"]);
  state.iterations = field["iterations"].whole<int>(0, std::numeric_limits<int>::max());
  state.peaks = read_estimates<Scalar>(field["peaks"], extended_positive);
  state.trace = read_estimates<Scalar>(field["trace"], extended_not_negative);
  state.unbounded = field["unbounded"].flag();
  state.estimated_error = field["estimated_error"].number<Scalar>(extended_not_negative);
  state.options = read_assumptions(field);
  state.solver = spectrum.solver();
  state.rank = spectrum.rank();
  state.condition_number = spectrum.condition_number();
  if (state.termination == Termination::no_signal && !std::isinf(best.alpha())) {
    field["alpha"].must_be("\"inf\" under no_signal");
  }
  if (state.termination == Termination::no_noise && !std::isinf(best.beta())) {
    field["beta"].must_be("\"inf\" under no_noise");
  }
  if (best.gamma() > static_cast<Scalar>(state.rank) * (1 + 16 * epsilon<Scalar>)) {
    field["gamma"].must_be(text_of("at most the rank, ", state.rank));
  }
  return Access::make<EvidenceResult<Scalar>>(best, std::move(state));
}

/// m_N is stored to keep its bits, but must be what the spectrum, alpha and beta give.
template <class Real>
void check_weights(const Field& field, const SpectralPosterior<Real>& weights) {
  const Decomposition<Real>& data = weights.data();
  const Target<Real>& target = *weights.spectrum.target;
  const Vector<Real> expected = data.caller_weights_at(target, weights.point.ratio());
  const Real norm = safe_norm(data.weights_at(target.components, weights.point.ratio()));
  for (Index j = 0; j < expected.size(); ++j) {
    const Real size = norm * data.frame.scale(j) * weights.gaussian.unit + std::abs(expected(j));
    const Real room = agreement(data) * (size + tiny_square<Real>);
    if (!std::isfinite(expected(j)) || std::abs(weights.gaussian.mean(j) - expected(j)) > room) {
      field.at(j).must_be(text_of(expected(j), " to agree with alpha, beta and the spectrum"));
    }
  }
}

template <class Real>
Real read_typical_precision(const Field& field) {
  return field.has("typical_precision") ? field["typical_precision"].number<Real>(positive) : 1;
}

template <class T>
struct Format<Model<T>> {
  using Scalar = T;
  using Real = Work<Scalar>;
  static constexpr const char* kind = "model";

  static void write(const Model<Scalar>& model, Json& out) {
    const SpectralPosterior<Real>& weights = Access::state(model.posterior());
    out["basis"] = write_basis(model.basis());
    out["weights"] = numbers(weights.gaussian.mean);
    out["result"] = write_result(model.result());
    out["spectrum"] = write_spectrum(weights.spectrum);
    out["typical_precision"] = number(Access::state(model));
  }

  static Model<Scalar> read(const Field& document, const AnyBasis<Scalar>* given,
                            const LoadOptions& options) {
    const Field weights = document["weights"];
    const Index size = weights.size();
    AnyBasis<Scalar> basis = read_basis(document["basis"], size, given);
    const auto spectrum = Access::make<Spectrum<Scalar>>(
        read_spectrum<Real>(document["spectrum"], size, epsilon<Scalar>, options));
    EvidenceResult<Scalar> result = read_result(document["result"], spectrum);
    auto posterior = Access::make<Posterior<Scalar>>(spectrum, result.hyperparameters(),
                                                     weights.vector<Real>(size));
    check_weights(weights, Access::state(posterior));
    return Access::make<Model<Scalar>>(std::move(basis), std::move(result), std::move(posterior),
                                       read_typical_precision<Real>(document));
  }
};

}  // namespace evidence::detail::json
