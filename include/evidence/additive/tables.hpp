#pragma once

// The tables of a report, as text.

#include <evidence/additive/input_effects.hpp>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <ostream>
#include <string>
#include <vector>

namespace evidence {

/// A heading, and then the rows.
using TextRows = std::vector<std::vector<std::string>>;

/// After an empty line. The first column is set to the left, and the others to the right.
inline void print_table(std::ostream& out, const TextRows& rows) {
  // Each character of UTF-8 has one byte that is not of the form 10xxxxxx.
  const auto length = [](const std::string& text) {
    return static_cast<std::size_t>(
        std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xC0) != 0x80; }));
  };
  std::vector<std::size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (std::size_t j = 0; j < row.size(); ++j) widths[j] = std::max(widths[j], length(row[j]));
  }
  out << '\n';
  for (const auto& row : rows) {
    std::string line = row[0] + std::string(widths[0] - length(row[0]), ' ');
    for (std::size_t j = 1; j < row.size(); ++j)
      line += std::string(2 + widths[j] - length(row[j]), ' ') + row[j];
    out << line.erase(line.find_last_not_of(' ') + 1) << '\n';
  }
}

template <class Scalar>
TextRows term_rows(const char* heading, const std::vector<FittedTerm<Scalar>>& terms) {
  const auto rounded = [](Scalar value) {
    return detail::text_of(std::fixed, std::setprecision(2), value);
  };
  TextRows rows{{heading, "columns", "gamma", "deviation", "nats", ""}};
  for (const FittedTerm<Scalar>& term : terms) {
    const bool is_line = term.term.kinds() == std::vector{TermKind::smooth} &&
                         term.parts.size() == 2 && term.parts[1].gamma == 0;
    rows.push_back({term.label, detail::text_of(term.columns), rounded(term.gamma),
                    std::isfinite(term.deviation) ? detail::text_of(term.deviation) : "",
                    term.nats ? rounded(*term.nats) : "",
                    term.gamma == 0 ? "vanished"
                    : is_line       ? "a line"
                                    : ""});
  }
  return rows;
}

/// Whether `AdditiveModel::levels` takes it: a factor, perhaps with slopes.
inline bool has_levels(const Term& term) {
  bool has_factor = false;
  for (const TermKind kind : term.kinds()) {
    if (kind != TermKind::factor && kind != TermKind::slopes && kind != TermKind::linear)
      return false;
    has_factor = has_factor || kind == TermKind::factor;
  }
  return has_factor;
}

/// The heading of a table of estimates, whose rows come from `estimate_row`.
inline std::vector<std::string> estimate_heading(std::string subject, std::string estimate,
                                                 double level) {
  return {std::move(subject), std::move(estimate), "std. error",
          detail::text_of(100 * level, "% from"), "to"};
}

template <class Estimate>
std::vector<std::string> estimate_row(std::string name, const Estimate& estimate) {
  using detail::text_of;
  return {std::move(name), text_of(estimate.mean), text_of(estimate.stddev),
          text_of(estimate.lower), text_of(estimate.upper)};
}

/// The inputs that move the predictions most, with the ends of each one's total effect. There is
/// only a heading for a model of one input, or one that does not know how its inputs were spread.
template <class Scalar>
TextRows input_rows(const AdditiveModel<Scalar>& model) {
  using detail::text_of;
  constexpr std::size_t most = 15;
  const auto& state = detail::Access::state(model);
  const bool has_ends = state.classes.empty();
  TextRows rows{{"input", "size", has_ends ? "lowest effect" : "", has_ends ? "highest effect" : "",
                 "acts with"}};
  if (state.shares.size() < 2) return rows;
  const std::vector<RankedInput<Scalar>> ranked = ranked_inputs(model);
  for (std::size_t k = 0; k < std::min(ranked.size(), most); ++k) {
    const Index input = ranked[k].input;
    rows.push_back({ranked[k].name, text_of(std::setprecision(3), ranked[k].size), "", "", ""});
    const std::vector<Index>& partners = ranked[k].partners;
    rows.back()[4] = partners.size() > 2 ? text_of(partners.size(), " inputs") : "";
    for (std::size_t j = 0; j < partners.size() && partners.size() <= 2; ++j)
      rows.back()[4] += (j > 0 ? ", " : "") + detail::item(state.inputs, partners[j]).name;
    if (!has_ends) continue;
    const InputEffect<Scalar> effect = input_effect(model, input);
    const Vector<Scalar> means = effect.curves[0].effect.mean();
    const auto ends = std::minmax_element(means.data(), means.data() + means.size());
    for (const std::size_t j : {2U, 3U}) {
      const Index place = (j == 2 ? ends.first : ends.second) - means.data();
      const Input& described = detail::item(state.inputs, input);
      const auto value = static_cast<double>(effect.values(place));
      rows.back()[j] = text_of(std::setprecision(3), means(place));
      if (described.kind == InputKind::date) continue;
      const bool is_level = effect.is_factor || !described.levels.empty() || std::isnan(value);
      rows.back()[j] += " at " + (is_level ? detail::value_name(described, value) : text_of(value));
    }
  }
  if (ranked.size() > most) rows.push_back({text_of("and ", ranked.size() - most, " more")});
  return rows;
}

/// What a report shows beside its figures.
struct TableChoice {
  double level = detail::usual_level;
  /// A factor with more effects than this has them left out.
  Index most_levels = 0;
  /// For the last weights, in place of their own: those of a basis have only numbers.
  std::vector<std::string> weight_names = {};
};

/// The terms, the weights, the variance components with their correlations, the levels' effects,
/// and the terms of uneven noise. A categorical model has these for each of its classes.
template <class Scalar>
std::vector<TextRows> report_tables(const AdditiveModel<Scalar>& model,
                                    const TableChoice& choice = {}) {
  using detail::text_of;
  const std::vector<FittedTerm<Scalar>> terms = model.terms();
  const auto weights = model.weights(choice.level);
  std::vector<TextRows> tables{term_rows("term", terms),
                               {estimate_heading("column", "weight", choice.level)}};
  for (std::size_t j = 0; j < weights.size(); ++j) {
    const std::size_t named = j + choice.weight_names.size() - weights.size();
    const bool is_named = j > 0 && named < choice.weight_names.size();
    tables.back().push_back(
        estimate_row(is_named ? choice.weight_names[named] : weights[j].name, weights[j]));
  }
  const auto components = model.variance_components(choice.level);
  const std::string from = text_of(100 * choice.level, "% from");
  tables.push_back({{"variance component", "deviation", from, "to"}});
  for (const auto& part : components) {
    if (components.size() == 1 && part.term == "noise") break;  // The figures have that.
    tables.back().push_back({part.term + (part.part.empty() ? "" : " " + part.part),
                             text_of(part.deviation), text_of(part.lower), text_of(part.upper)});
  }
  tables.push_back({{"correlation", "", from, "to"}});
  for (const auto& pair : model.correlations(choice.level)) {
    tables.back().push_back({pair.term + " " + pair.first + ", " + pair.second, text_of(pair.value),
                             text_of(pair.lower), text_of(pair.upper)});
  }
  for (std::size_t k = 0; k < terms.size(); ++k) {
    if (!has_levels(terms[k].term) || terms[k].gamma == 0 || terms[k].columns > choice.most_levels)
      continue;
    tables.push_back({estimate_heading(terms[k].label, "effect", choice.level)});
    for (const auto& effect : model.levels(static_cast<Index>(k), choice.level)) {
      tables.back().push_back(
          estimate_row(effect.level + (effect.part == "offset" ? "" : " " + effect.part), effect));
    }
  }
  tables.push_back(term_rows("ln(noise scale)", model.noise_terms()));
  TextRows& noise = tables.back();
  noise.erase(std::remove_if(noise.begin(), noise.end(),
                             [](const auto& row) { return row.back() == "vanished"; }),
              noise.end());
  tables.erase(std::remove_if(tables.begin(), tables.end(),
                              [](const TextRows& rows) { return rows.size() < 2; }),
               tables.end());
  return tables;
}

EVIDENCE_ENTRY_POINT(TextRows input_rows(const AdditiveModel<double>&));
EVIDENCE_ENTRY_POINT(std::vector<TextRows> report_tables(const AdditiveModel<double>&,
                                                         const TableChoice&));

/// What follows a log evidence of this kind.
inline const char* evidence_remark(EvidenceKind kind) {
  if (kind == EvidenceKind::exact) return "";
  return kind == EvidenceKind::lower_bound ? " (a lower bound)" : " (an approximation)";
}

}  // namespace evidence
