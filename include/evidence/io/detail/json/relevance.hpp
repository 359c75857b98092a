#pragma once

#include <evidence/io/detail/json/doubt.hpp>
#include <evidence/io/detail/json/model.hpp>
#include <evidence/relevance/detail/groups.hpp>
#include <evidence/relevance/kernels.hpp>
#include <evidence/relevance/model.hpp>

#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace evidence::detail::json {

/// The alphas tell which columns are active, and how many of those are penalised.
template <class Real>
void check_active(const Field& field, const Vector<Real>& alphas, const Gaussian<Real>& weights) {
  Index unlisted =
      sum_over(alphas.size(), [&](Index j) -> Index { return !std::isinf(alphas(j)); });
  for (const Index j : weights.active) unlisted -= std::isinf(alphas(j)) ? alphas.size() + 1 : 1;
  if (unlisted != 0) {
    field["active"].refuse("must list each column with a finite alpha once, and no other");
  }
  if (!field.has("prior_deviation")) return;
  Index penalized = 0;
  while (penalized < weights.active_count() && alphas(weights.active_column(penalized)) > 0) {
    ++penalized;
  }
  if (weights.span.size() != penalized) {
    field["prior_deviation"].refuse("must have an entry for each penalised active column");
  }
}

template <class Real>
void write_fit(const RelevanceFit<Real>& fit, Json& out) {
  out["intercept"] = to_string(fit.intercept);
  out["rows"] = fit.rows;
  out["count"] = number(fit.count);
  out["fingerprint"] = number(fit.fingerprint);
  write_gaussian(fit.weights, out);
  out["doubt"] = write_doubt(fit.doubt);
  out["typical_precision"] = number(fit.precision);
  write_signatures(fit.unpenalized, out);
  Json& result = out["result"];
  result["alphas"] = numbers(fit.alphas);
  result["gammas"] = numbers(fit.gammas);
  result["beta"] = number(fit.beta);
  result["log_evidence"] = number(fit.log_evidence);
  result["termination"] = to_string(fit.termination);
  result["iterations"] = fit.iterations;
  result["estimated_error"] = number(fit.estimated_error);
  result["unbounded"] = fit.unbounded;
  if (fit.fallback_threshold > 0) result["fallback_threshold"] = fit.fallback_threshold;
  if (fit.may_be_overfitted) result["may_be_overfitted"] = true;
}

template <class Real>
RelevanceFit<Real> read_fit(const Field& document, Index size, const LoadOptions& options) {
  RelevanceFit<Real> fit;
  fit.intercept = read_intercept(document["intercept"]);
  fit.rows = document["rows"].whole<std::int64_t>(1);
  fit.count = document["count"].number<Real>(positive);
  fit.fingerprint = document["fingerprint"].number<Real>(not_negative);
  const Field result = document["result"];
  fit.alphas = result["alphas"].vector<Real>(size, extended_not_negative);
  fit.gammas = result["gammas"].vector<Real>(size, not_negative);
  fit.beta = result["beta"].number<Real>(extended_positive);
  fit.log_evidence = result["log_evidence"].number<Real>(extended);
  fit.termination = read_termination(result["termination"]);
  fit.iterations = result["iterations"].whole<int>(0, std::numeric_limits<int>::max());
  fit.estimated_error = result["estimated_error"].number<Real>(extended_not_negative);
  fit.unbounded = result["unbounded"].flag();
  if (fit.termination == Termination::no_noise && !std::isinf(fit.beta)) {
    result["beta"].must_be("\"inf\" under no_noise");
  }
  fit.may_be_overfitted = result.has("may_be_overfitted") && result["may_be_overfitted"].flag();
  if (result.has("fallback_threshold")) {
    fit.fallback_threshold = result["fallback_threshold"].number<double>(not_negative);
  }

  fit.weights = read_gaussian<Real>(document, size, options);
  fit.weights.noise_variance = 1 / fit.beta;
  check_active(document["covariance"], fit.alphas, fit.weights);
  fit.doubt = read_doubt(document, fit.weights, fit.spare_freedom(), options);
  fit.precision = read_typical_precision<Real>(document);
  fit.unpenalized = read_signatures(document);
  return fit;
}

template <class Scalar>
Json write_group(const FittedGroup<Scalar>& group) {
  Json out;
  out["name"] = group.name;
  out["columns"] = group.columns;
  out["penalized"] = group.penalized;
  out["alpha"] = number(group.alpha);
  out["gamma"] = number(group.gamma);
  return out;
}

template <class Scalar>
std::vector<FittedGroup<Scalar>> read_groups(const Field& list, Index size) {
  std::vector<FittedGroup<Scalar>> groups;
  for (Index i = 0; i < list.size(); ++i) {
    const Field group = list.at(i);
    groups.push_back(
        {{group["name"].text(), group["columns"].indices(size - 1), group["penalized"].flag()},
         group["alpha"].number<Scalar>(extended_not_negative),
         group["gamma"].number<Scalar>(not_negative)});
  }
  const auto complete = list.checked([&] {
    return complete_groups({groups.begin(), groups.end()}, size);
  });
  if (complete.size() != groups.size()) list.refuse("must cover every column");
  return groups;
}

template <class Scalar>
Matrix<Scalar> read_relevance_vectors(const Field& document) {
  return document["relevance_vectors"].matrix<Scalar>(
      document["relevance_rows"].size(), document["basis"]["input_size"].whole<Index>(1));
}

/// The basis that `fit_rvm` made of this kernel and the saved vectors, with any bias last.
template <class Scalar, class Kernel>
AnyBasis<Scalar> kernel_basis(const Field& document, const Kernel& kernel) {
  const Matrix<Scalar> vectors = read_relevance_vectors<Scalar>(document);
  const ConstantBasis<Scalar> constant(vectors.cols());
  if (vectors.rows() == 0) return constant;
  AnyBasis<Scalar> basis = family_of<Scalar>(kernel)(vectors);
  if (document["weights"].size() > vectors.rows()) basis = concatenate(basis, constant);
  return basis;
}

template <class T>
struct Format<RelevanceModel<T>> {
  using Scalar = T;
  static constexpr const char* kind = "relevance_model";

  static void write(const RelevanceModel<Scalar>& model, Json& out) {
    const RelevanceState<Scalar>& state = Access::state(model);
    out["basis"] = write_basis(state.basis);
    write_fit(state.fit, out);
    for (const auto& group : state.groups) out["groups"].push_back(write_group(group));
    if (state.relevance_vectors.cols() > 0) {
      out["relevance_rows"] = state.relevance_rows;
      out["relevance_vectors"] = rows_of(view_of(state.relevance_vectors));
    }
    if (state.kernel_width) out["kernel_width"] = number(*state.kernel_width);
  }

  static RelevanceModel<Scalar> read(const Field& document, const AnyBasis<Scalar>* given,
                                     const LoadOptions& options) {
    const Index size = document["weights"].size();
    RelevanceState<Scalar> state{read_basis(document["basis"], size, given),
                                 read_fit<Work<Scalar>>(document, size, options)};
    if (document.has("groups")) state.groups = read_groups<Scalar>(document["groups"], size);
    if (document.has("relevance_rows")) {
      state.relevance_rows = document["relevance_rows"].indices();
      state.relevance_vectors = read_relevance_vectors<Scalar>(document);
      const Index others = size - count_of(state.relevance_rows);
      if (others != 0 && others != 1) {
        document["relevance_rows"].refuse("must have an entry for each weight but the bias");
      }
    }
    if (document.has("kernel_width")) {
      state.kernel_width = document["kernel_width"].number<Scalar>(positive);
    }
    return Access::make<RelevanceModel<Scalar>>(std::move(state));
  }
};

}  // namespace evidence::detail::json
