#pragma once

// From --terms to the library's terms, and to what they say of the table's columns.

#include "command/formula.hpp"
#include "command/rows.hpp"

#include <evidence/additive/columns.hpp>
#include <evidence/additive/formula.hpp>

namespace command {

using Terms = std::vector<ev::Term>;

/// The formulas of --terms, read against all the columns of a table.
class TermFormulas {
 public:
  TermFormulas(const Strings& texts, const Table& table) {
    std::vector<ev::Input> inputs;
    for (const Column& column : table.columns()) inputs.push_back({column.name});
    Terms all;
    for (const std::string& text : texts) {
      const bool is_given = reader::trim(text) != "auto";
      const Terms terms =
          is_given ? naming("--terms", text, [&] { return ev::parse_terms(text, inputs); })
                   : Terms{};
      formulas_.push_back(is_given ? std::optional(ev::formula_of(terms, inputs)) : std::nullopt);
      takes_all_ = takes_all_ || terms.empty();
      all.insert(all.end(), terms.begin(), terms.end());
    }
    const std::vector<ev::Use> uses = ev::uses_in(all, static_cast<Index>(inputs.size()));
    for (const ev::Term& term : all) {
      for (const Index input : term.inputs()) {
        if (add_once(inputs[at(input)].name, mentioned_))
          uses_[mentioned_.back()] = uses[at(input)];
      }
    }
  }

  /// Whether some formula names no columns, as "auto" does.
  bool takes_all() const { return takes_all_; }
  const Strings& mentioned() const { return mentioned_; }

  ev::Use use_of(const std::string& name) const {
    return uses_.count(name) > 0 ? uses_.at(name) : takes_all_ ? ev::Use::any : ev::Use::quantity;
  }

  /// Formula `i` for a table of just these inputs. Nothing if the terms are to be chosen.
  std::optional<Terms> terms(std::size_t i, const std::vector<ev::Input>& inputs) const {
    return formulas_[i] ? std::optional(ev::parse_terms(*formulas_[i], inputs)) : std::nullopt;
  }

 private:
  std::vector<std::optional<std::string>> formulas_;  ///< with names in place of numbers
  bool takes_all_ = false;
  Strings mentioned_;
  std::map<std::string, ev::Use> uses_;
};

}  // namespace command
