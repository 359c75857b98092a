#pragma once

// The kinds of model, and predictions from any of them by either route.

#include "command/rows.hpp"

#include <evidence/fit.hpp>
#include <evidence/fit_additive.hpp>
#include <evidence/fit_relevance.hpp>

#include <set>
#include <variant>

namespace command {

using Model = ev::Model<double>;
using RelevanceModel = ev::RelevanceModel<double>;
using AdditiveModel = ev::AdditiveModel<double>;
using AnyModel = std::variant<Model, RelevanceModel, AdditiveModel>;

/// How many inputs a model takes, and how many weights it has.
struct Size {
  Index inputs;
  Index columns;
};

template <class Fitted>
Size size_of(const Fitted& model) {
  return {model.basis().input_size(), model.basis().size()};
}

inline Size size_of(const AdditiveModel& model) {
  Size size{static_cast<Index>(model.inputs().size()), 1};
  for (const auto& term : model.terms()) size.columns += term.columns;
  return size;
}

inline Size size_of(const AnyModel& any) {
  return std::visit([](const auto& model) { return size_of(model); }, any);
}

/// The inputs that predictions depend on. Chosen terms may leave some unused.
inline std::vector<Index> used_inputs(const AnyModel& any) {
  const Index inputs = size_of(any).inputs;
  std::set<Index> used;
  if (const auto* model = std::get_if<AdditiveModel>(&any)) {
    for (const auto& terms : {model->terms(), model->noise_terms()}) {
      for (const auto& term : terms) {
        for (const Index input : term.term.inputs()) used.insert(input);
      }
    }
    used.erase(inputs);  // the fitted mean, as an input of the noise
  }
  std::vector<Index> found;
  for (Index j = 0; j < inputs; ++j) {
    if (used.empty() || used.count(j) > 0) found.push_back(j);
  }
  return found;
}

/// With this many rows to spare, not knowing beta widens a 95% interval by under 3%.
inline constexpr double rows_for_plug_in = 50;

inline bool needs_exact(const AnyModel& any) {
  const auto* model = std::get_if<Model>(&any);
  return model != nullptr &&
         static_cast<double>(model->spectrum().rows()) - model->gamma() < rows_for_plug_in;
}

/// Calls `use` with the prediction. `exact` needs a model with one alpha.
template <class Use>
void with_prediction(const AnyModel& any, const Matrix& x, const Vector& precisions, bool exact,
                     const Use& use) {
  const ev::Precisions noise(precisions);
  if (exact) return use(std::get<Model>(any).predict_exact(x, noise));
  std::visit([&](const auto& model) { use(model.predict(x, noise)); }, any);
}

}  // namespace command
