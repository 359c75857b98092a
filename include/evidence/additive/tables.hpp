#pragma once

// The tables of a report, as text.

#include <evidence/additive/model.hpp>

#include <algorithm>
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
                    term.nats ? detail::text_of(term.deviation) : "",
                    term.nats ? rounded(*term.nats) : "",
                    term.gamma == 0 ? "vanished"
                    : is_line       ? "a line"
                                    : ""});
  }
  return rows;
}

/// What follows a log evidence of this kind.
inline const char* evidence_remark(EvidenceKind kind) {
  if (kind == EvidenceKind::exact) return "";
  return kind == EvidenceKind::lower_bound ? " (a lower bound)" : " (an approximation)";
}

}  // namespace evidence
