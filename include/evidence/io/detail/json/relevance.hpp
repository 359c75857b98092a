#pragma once

#include <evidence/io/detail/json/model.hpp>
#include <evidence/relevance/detail/groups.hpp>
#include <evidence/relevance/kernels.hpp>
#include <evidence/relevance/model.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace evidence::detail::json {

template <class Real>
Json write_covariance(const SparseWeights<Real>& weights) {
  Json out;
  out["active"] = weights.active;
  out["root"] = rows_of(view_of(weights.root));
  if (weights.prior_deviation.size() > 0) {
    out["prior_deviation"] = numbers(weights.prior_deviation);
    out["seen"] = rows_of(view_of(weights.seen).transposed());
    out["coupling"] = rows_of(view_of(weights.coupling));
  }
  return out;
}

/// Needs the alphas, which tell what is active.
template <class Real>
void read_covariance(const Field& field, const Vector<Real>& alphas, SparseWeights<Real>& weights) {
  weights.active = field["active"].indices(alphas.size() - 1);
  std::vector<int> listed(static_cast<std::size_t>(alphas.size()));
  for (const Index j : weights.active) ++item(listed, j);
  for (Index j = 0; j < alphas.size(); ++j) {
    if (item(listed, j) == (std::isinf(alphas(j)) ? 0 : 1)) continue;
    field["active"].refuse("must list each column with a finite alpha once, and no other");
  }
  const Index active = count_of(weights.active);
  const Field root = field["root"];
  weights.root = root.matrix<Real>(active, root.size() > 0 ? root.at(0).size() : 0);
  if (!field.has("prior_deviation")) return;

  Index penalized = 0;
  while (penalized < active && alphas(item(weights.active, penalized)) > 0) ++penalized;
  weights.prior_deviation = field["prior_deviation"].vector<Real>(penalized, not_negative);
  weights.coupling = field["coupling"].matrix<Real>(active - penalized, penalized);
  const Field seen = field["seen"];
  weights.seen = read_orthonormal(seen, seen.size(), penalized, static_cast<Real>(1e-3));
}

template <class Real>
void write_fit(const RelevanceFit<Real>& fit, Json& out) {
  out["intercept"] = to_string(fit.intercept);
  out["rows"] = fit.rows;
  out["count"] = number(fit.count);
  out["fingerprint"] = number(fit.fingerprint);
  out["weights"] = numbers(fit.weights.mean);
  out["center"] = numbers(fit.weights.centre);
  out["center_remainder"] = numbers(fit.weights.centre_low);
  out["center_variance"] = number(fit.weights.centre_variance);
  out["covariance"] = write_covariance(fit.weights);
  Json& result = out["result"];
  result["alphas"] = numbers(fit.alphas);
  result["gammas"] = numbers(fit.gammas);
  result["beta"] = number(fit.beta);
  result["log_evidence"] = number(fit.log_evidence);
  result["termination"] = to_string(fit.termination);
  result["iterations"] = fit.iterations;
  result["estimated_error"] = number(fit.estimated_error);
  result["unbounded"] = fit.unbounded;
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

  SparseWeights<Real>& weights = fit.weights;
  weights.mean = document["weights"].vector<Real>(size);
  weights.centre = document["center"].vector<Real>(size + 1);
  weights.centre_low = document["center_remainder"].vector<Real>(size + 1);
  weights.centre_variance = document["center_variance"].number<Real>(not_negative);
  weights.noise_variance = 1 / fit.beta;
  weights.threads = options.threads;
  weights.memory_limit = options.memory_limit;
  read_covariance(document["covariance"], fit.alphas, weights);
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
