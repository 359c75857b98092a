#pragma once

#include <evidence/additive/model.hpp>
#include <evidence/io/detail/json/format.hpp>
#include <evidence/io/detail/json/gaussian.hpp>
#include <evidence/io/detail/json/input.hpp>
#include <evidence/io/detail/json/model.hpp>
#include <evidence/io/detail/json/terms.hpp>

#include <cmath>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace evidence::detail::json {

template <class Real>
void write_term_model(const TermModel<Real>& model, Json& out) {
  out["terms"] = Json::array();
  for (const auto& term : model.layout.terms) out["terms"].push_back(write_term(*term));
  write_gaussian(model.gaussian, out);
  out["prior_variances"] = numbers(model.prior_variances);
  out["gammas"] = numbers(model.gammas);
  out["term_deviations"] = numbers(model.sizes);
  out["term_spreads"] = numbers(model.spreads);
  out["term_nats"] = numbers(model.gains);
}

template <class Real>
TermModel<Real> read_term_model(const Field& field, const std::vector<Input>& inputs,
                                const AnyBasis<double>* given, const LoadOptions& options) {
  TermModel<Real> model(
      TermReader<Real>(inputs, field["weights"].size(), given).read(field["terms"]));
  const Layout<Real>& layout = model.layout;
  model.gaussian = read_gaussian<Real>(field, model.basis.size(), options);
  model.prior_variances = field["prior_variances"].vector<Real>(layout.groups(), not_negative);
  model.gammas = field["gammas"].vector<Real>(layout.groups());
  model.sizes = field["term_deviations"].vector<Real>(layout.size(), extended_not_negative);
  model.spreads = read_spreads(field, layout, model.sizes);
  model.gains = field["term_nats"].vector<Real>(layout.size(), extended);
  return model;
}

template <class Real>
Json write_noise(const NoiseModel<Real>& noise) {
  Json out{{"squared_scale", number(noise.variance)},
           {"degrees_of_freedom", number(noise.freedom)}};
  out["inflation"] = number(noise.inflation);
  if (!noise.spread) return out;
  Json& spread = out["spread"];
  write_term_model(*noise.spread, spread);
  spread["offset"] = number(noise.offset);
  spread["lowest"] = number(noise.lowest);
  spread["highest"] = number(noise.highest);
  spread["ceiling"] = number(noise.ceiling);
  return out;
}

template <class Real>
NoiseModel<Real> read_noise(const Field& field, const std::vector<Input>& inputs,
                            const LoadOptions& options) {
  constexpr Domain above_two{"a number above 2", 2, true, true};
  NoiseModel<Real> noise{field["squared_scale"].number<Real>(not_negative),
                         field["degrees_of_freedom"].number<double>(above_two)};
  noise.inflation = field["inflation"].number<Real>(positive);
  if (!field.has("spread")) return noise;
  const Field spread = field["spread"];
  noise.spread = std::make_shared<const TermModel<Real>>(
      read_term_model<Real>(spread, inputs, nullptr, options));
  noise.offset = spread["offset"].number<Real>();
  noise.ceiling = spread["ceiling"].number<Real>(extended_positive);
  noise.lowest = spread["lowest"].number<Real>();
  noise.highest = spread["highest"].number<Real>(
      {"a finite number, at least the lowest", noise.lowest, false, false});
  return noise;
}

template <class T>
struct Format<AdditiveModel<T>> {
  using Scalar = T;
  using Real = Work<Scalar>;
  static constexpr const char* kind = "additive_model";

  static void write(const AdditiveModel<Scalar>& model, Json& out) {
    const AdditiveState<Real>& state = Access::state(model);
    for (const Input& input : state.inputs) out["inputs"].push_back(write_input(input));
    out["formula"] = name(state.formula);
    write_term_model(state.mean, out);
    out["noise"] = write_noise(state.noise);
    out["notes"] = names(state.notes);
    out["discounted_rows"] = state.discounted_rows;
    out["log_evidence"] = number(state.log_evidence);
    out["estimated_error"] = number(state.estimated_error);
    out["termination"] = to_string(state.termination);
    out["iterations"] = state.iterations;
    out["rows"] = state.rows;
    out["count"] = number(state.observations.count);
    out["fingerprint"] = number(state.observations.fingerprint);
    write_signatures(state.fixed_columns, out);
  }

  static AdditiveModel<Scalar> read(const Field& document, const AnyBasis<Scalar>* given,
                                    const LoadOptions& options) {
    std::vector<Input> inputs;
    for (Index j = 0; j < document["inputs"].size(); ++j)
      inputs.push_back(read_input(document["inputs"].at(j)));
    if (inputs.empty()) document["inputs"].refuse("must not be empty");
    const AnyBasis<double>* own = nullptr;
    if constexpr (std::is_same_v<Scalar, double>) own = given;
    AdditiveState<Real> state{read_term_model<Real>(document, inputs, own, options),
                              {},
                              inputs,
                              document["formula"].name(),
                              document["notes"].names(),
                              document["discounted_rows"].indices()};
    state.noise = read_noise<Real>(document["noise"], state.noise_inputs(), options);
    state.mean.gaussian.noise_variance = state.noise.variance;
    state.log_evidence = document["log_evidence"].number<Real>(extended);
    state.estimated_error = document["estimated_error"].number<Real>(extended_not_negative);
    state.termination = read_termination(document["termination"]);
    state.iterations = document["iterations"].whole<int>(0);
    state.rows = document["rows"].whole<std::int64_t>(1);
    state.observations = {Intercept::flat, document["count"].number<double>(positive),
                          document["fingerprint"].number<double>(not_negative)};
    state.fixed_columns = read_signatures(document);
    return Access::make<AdditiveModel<Scalar>>(std::move(state));
  }
};

}  // namespace evidence::detail::json
