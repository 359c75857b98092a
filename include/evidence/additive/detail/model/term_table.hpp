#pragma once

// The parts of an additive model's report that the command prints too.

#include <evidence/additive/model.hpp>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <ostream>
#include <string>
#include <vector>

namespace evidence::detail {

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
    return text_of(std::fixed, std::setprecision(2), value);
  };
  TextRows rows{{heading, "columns", "gamma", "deviation", "nats", ""}};
  for (const FittedTerm<Scalar>& term : terms) {
    const bool is_line = term.term.kinds() == std::vector{TermKind::smooth} &&
                         term.parts.size() == 2 && term.parts[1].gamma == 0;
    rows.push_back({term.label, text_of(term.columns), rounded(term.gamma),
                    term.nats ? text_of(term.deviation) : "", term.nats ? rounded(*term.nats) : "",
                    term.gamma == 0 ? "vanished"
                    : is_line       ? "a line"
                                    : ""});
  }
  return rows;
}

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

inline const char* evidence_remark(EvidenceKind kind) {
  if (kind == EvidenceKind::exact) return "";
  return kind == EvidenceKind::lower_bound ? " (a lower bound)" : " (an approximation)";
}

EVIDENCE_ENTRY_POINT(void print_terms(std::ostream&, const AdditiveModel<double>&));
EVIDENCE_ENTRY_POINT(std::string noise_text(const AdditiveModel<double>&));

}  // namespace evidence::detail
