#pragma once

// Between a table's columns and the terms that read them.

#include <evidence/additive/model.hpp>
#include <evidence/table/column.hpp>

#include <algorithm>
#include <vector>

namespace evidence {

/// What the terms say of each of so many columns. One that only factors read is a category,
/// and `surface` takes a column as it is. Numbers are slopes to `fixed`, whatever their name.
inline std::vector<Use> uses_in(const std::vector<Term>& terms, Index columns) {
  std::vector<Use> uses(static_cast<std::size_t>(columns), Use::none);
  for (const Term& term : terms) {
    for (const detail::Margin& margin : detail::Access::state(term)) {
      for (const Index input : margin.inputs) {
        if (input < 0 || input >= columns) continue;
        Use& use = uses[static_cast<std::size_t>(input)];
        if (!margin.rules().takes_categories || margin.kind == TermKind::fixed) use = Use::quantity;
        if (margin.is_factor() && use != Use::quantity) use = Use::category;
        if (use == Use::none) use = Use::any;
      }
    }
  }
  return uses;
}

/// Of a periodic term, in its input's units. Otherwise 0.
inline double period_of(const Term& term) { return detail::Access::state(term).front().period; }

/// For new rows, an encoder for each column of the model's X.
template <class Scalar>
std::vector<ColumnEncoder> encoders_of(const AdditiveModel<Scalar>& model) {
  const auto& state = detail::Access::state(model);
  std::vector<Term> terms;
  std::vector<Encoding> encodings(state.inputs.size(), Encoding{true});
  for (const auto& fitted : model.noise_terms()) terms.push_back(fitted.term);
  for (std::size_t c = 0; c < std::max<std::size_t>(state.classes.size(), 1); ++c) {
    for (const auto& term : (state.classes.empty() ? state : state.classes[c]).mean.layout.terms) {
      terms.emplace_back(detail::Access{}, term->asked);
      for (Index k = 0; k < detail::count_of(term->factors); ++k) {
        auto& levels = detail::item(encodings, detail::item(term->factors, k)).fitted_levels;
        for (Index cell = 0; cell < term->cells.cols(); ++cell) {
          const auto level = static_cast<double>(term->cells(k, cell));
          if (std::isfinite(level)) levels.push_back(level);
        }
        if (!std::is_sorted(levels.begin(), levels.end())) std::sort(levels.begin(), levels.end());
        levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
      }
    }
  }
  const std::vector<Use> uses = uses_in(terms, detail::count_of(state.inputs));
  std::vector<ColumnEncoder> encoders;
  for (std::size_t j = 0; j < uses.size(); ++j) {
    const Input& input = state.inputs[j];
    encoders.emplace_back(uses[j] == Use::none ? Input{input.name, InputKind::identifier} : input,
                          std::move(encodings[j]));
  }
  return encoders;
}

}  // namespace evidence
