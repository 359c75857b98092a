#pragma once

#include <evidence/additive/model.hpp>
#include <evidence/io/detail/json/format.hpp>
#include <evidence/io/detail/json/input.hpp>
#include <evidence/io/detail/json/model.hpp>
#include <evidence/io/detail/json/noise.hpp>
#include <evidence/io/detail/json/shares.hpp>
#include <evidence/io/detail/json/term_model.hpp>

#include <cmath>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace evidence::detail::json {

inline Json write_warnings(const std::vector<Warning>& warnings) {
  Json out = Json::array();
  for (const Warning& warning : warnings)
    out.push_back({{"kind", to_string(warning.kind())},
                   {"finding", name(warning.finding())},
                   {"advice", name(warning.advice())}});
  return out;
}

inline std::vector<Warning> read_warnings(const Field& field) {
  std::vector<Warning> warnings;
  for (Index i = 0; i < field.size(); ++i) {
    const Field kind = field.at(i)["kind"];
    const auto* known = std::find(std::begin(warning_names), std::end(warning_names), kind.text());
    if (known == std::end(warning_names)) kind.refuse("is no kind of warning");
    warnings.emplace_back(static_cast<WarningKind>(known - warning_names),
                          field.at(i)["finding"].name(), field.at(i)["advice"].name());
  }
  return warnings;
}

template <class Real>
Json write_response(const Response<Real>& response) {
  return {{"family", to_string(response.family)},
          {"target", write_input(response.target)},
          {"has_sizes", response.size != RowSize::none},
          {"overdispersion", number(response.overdispersion)},
          {"class_values", numbers(tabulate(count_of(response.values),
                                            [&](Index k) { return item(response.values, k); }))}};
}

template <class Real>
Response<Real> read_response(const Field& field) {
  Response<Real> response{
      field["family"].one_of({Family::gaussian, Family::binomial, Family::categorical,
                              Family::poisson, Family::negative_binomial}),
      read_input(field["target"])};
  if (field["has_sizes"].flag())
    response.size = response.family == Family::binomial ? RowSize::trials : RowSize::exposure;
  response.overdispersion = field["overdispersion"].number<Real>(not_negative);
  const Index classes = response.family == Family::categorical ? field["class_values"].size()
                        : response.family == Family::binomial && response.size == RowSize::none ? 2
                                                                                                : 0;
  const Vector<Real> values = field["class_values"].vector<Real>(classes);
  response.values.assign(values.begin(), values.end());
  response.complete();
  return response;
}

template <class Real>
void write_additive(const AdditiveState<Real>& state, Json& out) {
  out["formula"] = name(state.formula);
  write_term_model(state.mean, out);
  out["noise"] = write_noise(state.noise);
  out["beta_is_known"] = state.is_beta_known;
  out["response"] = write_response(state.response);
  for (const AdditiveState<Real>& one : state.classes)
    write_additive(one, out["classes"].emplace_back());
  out["notes"] = names(state.notes);
  out["warnings"] = write_warnings(state.all_warnings());
  out["discounted_rows"] = state.discounted_rows;
  out["log_evidence"] = number(state.log_evidence);
  out["estimated_error"] = number(state.estimated_error);
  out["termination"] = to_string(state.termination);
  out["iterations"] = state.iterations;
  out["rows"] = state.rows;
  out["count"] = number(state.observations.count);
  out["fingerprint"] = number(state.observations.fingerprint);
  out["checksum"] = number(state.checksum);
  write_signatures(state.fixed_columns, out);
  write_shares(state.shares, out);
  const Findings<Real>& found = state.findings->get();
  if (found.nats.size() > 0) out["term_nats"] = numbers(found.nats);
  if (found.errors.size() > 0) out["component_errors"] = numbers(found.errors);
  if (found.freedoms.size() > 0) out["weight_freedoms"] = numbers(found.freedoms);
}

template <class Real>
AdditiveState<Real> read_additive(const Field& document, const std::vector<Input>& inputs,
                                  const AnyBasis<double>* given, const LoadOptions& options,
                                  bool is_one_class = false) {
  AdditiveState<Real> state{read_term_model<Real>(document, inputs, given, options)};
  state.inputs = inputs;
  state.formula = document["formula"].name();
  state.notes = document["notes"].names();
  state.discounted_rows = document["discounted_rows"].indices();
  state.log_evidence = document["log_evidence"].number<Real>(extended);
  state.estimated_error = document["estimated_error"].number<Real>(extended_not_negative);
  state.termination = read_termination(document["termination"]);
  state.iterations = document["iterations"].whole<int>(0);
  state.rows = document["rows"].whole<std::int64_t>(1);
  state.observations = {Intercept::flat, document["count"].number<double>(positive),
                        document["fingerprint"].number<double>(not_negative)};
  read_noise(document["noise"], state, options);
  if (document.has("checksum")) state.checksum = document["checksum"].number<double>(not_negative);
  state.fixed_columns = read_signatures(document);
  state.shares = read_shares<Real>(document, count_of(inputs));

  const auto listed = [&](const char* key, const Domain& domain) {
    return document.has(key) ? document[key].vector<Real>(document[key].size(), domain)
                             : Vector<Real>();
  };
  if (document.has("term_nats")) document["term_nats"].require_size(state.mean.layout.size());
  state.findings = known_findings<Real>({listed("term_nats", extended),
                                         listed("component_errors", extended_not_negative),
                                         listed("weight_freedoms", extended_positive)});
  if (!document.has("response") && !is_one_class) return state;  // version 1

  state.is_beta_known = document["beta_is_known"].flag();
  state.warnings = read_warnings(document["warnings"]);
  state.response = read_response<Real>(document["response"]);
  if (is_one_class && state.response.family != Family::binomial)
    document["response"].refuse("must be binomial");
  if (state.response.family != Family::categorical) return state;
  const Field classes = document["classes"];
  classes.require_size(std::max<Index>(count_of(state.response.values), 3));
  for (Index k = 0; k < classes.size(); ++k)
    state.classes.push_back(read_additive<Real>(classes.at(k), inputs, given, options, true));
  return state;
}

template <class T>
struct Format<AdditiveModel<T>> {
  using Scalar = T;
  static constexpr const char* kind = "additive_model";

  static void write(const AdditiveModel<Scalar>& model, Json& out) {
    for (const Input& input : Access::state(model).inputs)
      out["inputs"].push_back(write_input(input));
    write_additive(Access::state(model), out);
  }

  static AdditiveModel<Scalar> read(const Field& document, const AnyBasis<Scalar>* given,
                                    const LoadOptions& options) {
    std::vector<Input> inputs;
    for (Index j = 0; j < document["inputs"].size(); ++j)
      inputs.push_back(read_input(document["inputs"].at(j)));
    if (inputs.empty()) document["inputs"].refuse("must not be empty");
    const AnyBasis<double>* own = nullptr;
    if constexpr (std::is_same_v<Scalar, double>) own = given;
    return Access::make<AdditiveModel<Scalar>>(
        read_additive<Work<Scalar>>(document, inputs, own, options));
  }
};

}  // namespace evidence::detail::json
