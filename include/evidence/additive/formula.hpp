#pragma once

// Terms as text, such as "smooth(age, size=30) + factor(site) + linear(dose):factor(site)".

#include <evidence/additive/detail/formula/parser.hpp>
#include <evidence/additive/detail/formula/writer.hpp>
#include <evidence/additive/term.hpp>

#include <string>
#include <vector>

namespace evidence {

/// A column is one of these inputs' names, in backquotes if need be, or a number counted from 1.
inline std::vector<Term> parse_terms(const std::string& formula, const std::vector<Input>& inputs) {
  return detail::FormulaParser(formula, inputs).terms();
}

/// The text that `parse_terms` reads back as the same terms, unless one has a basis of your own.
inline std::string formula_of(const std::vector<Term>& terms,
                              const std::vector<Input>& inputs = {}) {
  std::string text;
  for (const Term& term : terms) {
    text +=
        (text.empty() ? "" : " + ") + detail::term_text(detail::Access::state(term), inputs, true);
  }
  return text.empty() ? "1" : text;
}

}  // namespace evidence
