#pragma once

// The parts of an additive model's report.

#include <evidence/additive/tables.hpp>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <ostream>
#include <string>
#include <vector>

namespace evidence::detail {

/// A line for each term, then the weights that are reported, then the terms of uneven noise.
template <class Scalar>
void print_terms(std::ostream& out, const AdditiveModel<Scalar>& model) {
  const std::vector<FittedTerm<Scalar>> terms = model.terms();
  if (!terms.empty()) print_table(out, term_rows("term", terms));
  TextRows weights{{"column", "weight", "deviation"},
                   {"(intercept)", text_of(model.intercept()), text_of(model.intercept_stddev())}};
  for (const FittedTerm<Scalar>& term : terms) {
    for (const TermWeight<Scalar>& weight : term.weights)
      weights.push_back({weight.name, text_of(weight.mean), text_of(weight.stddev)});
  }
  print_table(out, weights);
  std::vector<FittedTerm<Scalar>> noise = model.noise_terms();
  noise.erase(
      std::remove_if(noise.begin(), noise.end(), [](const auto& term) { return term.gamma == 0; }),
      noise.end());
  if (!noise.empty()) print_table(out, term_rows("ln(noise scale)", noise));
}

template <class Scalar>
std::string noise_text(const AdditiveModel<Scalar>& model) {
  const auto& noise = Access::state(model).noise;
  const auto scale = [&](auto log_ratio) {
    return std::sqrt(noise.variance * std::exp(log_ratio));
  };
  std::string text = text_of(to_string(model.noise()), ": ",
                             noise.is_robust() ? "scale " : "deviation ", scale(0.0));
  if (noise.spread)
    text += text_of(" on a typical row, from ", scale(noise.lowest), " to ", scale(noise.highest));
  if (noise.is_robust())
    text +=
        text_of(", Student's t with ", std::setprecision(3), noise.freedom, " degrees of freedom");
  return text;
}

EVIDENCE_ENTRY_POINT(void print_terms(std::ostream&, const AdditiveModel<double>&));
EVIDENCE_ENTRY_POINT(std::string noise_text(const AdditiveModel<double>&));

}  // namespace evidence::detail
