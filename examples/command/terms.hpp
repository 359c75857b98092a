#pragma once

// From --terms to the library's terms, and from the table's columns to its inputs.

#include "command/dataset.hpp"
#include "command/formula.hpp"
#include "command/table/date.hpp"

#include <evidence/additive/formula.hpp>

#include <set>

namespace command {

using Terms = std::vector<ev::Term>;

/// The formulas of --terms, read against all the columns of a table.
class TermFormulas {
 public:
  TermFormulas(const Strings& texts, const Table& table) {
    std::vector<ev::Input> inputs;
    for (const Column& column : table.columns()) {
      names_.push_back(column.name);
      inputs.push_back({column.name});
    }
    for (const std::string& text : texts) {
      std::optional<Terms>& terms = formulas_.emplace_back();
      if (detail::trim(text) != "auto")
        terms = naming("--terms", text, [&] { return ev::parse_terms(text, inputs); });
      takes_all_ = takes_all_ || !terms || terms->empty();
      for (const ev::Term& term : terms.value_or(Terms{})) note_uses(term);
    }
  }

  /// Whether some formula names no columns, as "auto" does.
  bool takes_all() const { return takes_all_; }
  const Strings& mentioned() const { return mentioned_; }

  /// Formula `i` for a table of just these inputs. Nothing if the terms are to be chosen.
  std::optional<Terms> terms(std::size_t i, const Strings& inputs) const {
    if (!formulas_[i]) return std::nullopt;
    std::vector<Index> columns;
    for (const std::string& name : inputs) {
      columns.push_back(std::find(names_.begin(), names_.end(), name) - names_.begin());
    }
    return ev::detail::renumbered(*formulas_[i], columns);
  }

  Reading reading_of(const Column& column) const {
    const bool is_quantity = quantities_.count(column.name) > 0;
    const bool is_factor = !is_quantity && factors_.count(column.name) > 0;
    switch (column.kind) {
      case ColumnKind::dates:
        return Reading::date;
      case ColumnKind::text:  // A date that is not in ISO form gets the reader's advice.
        return !is_factor && detail::likely_date_format(column.example) ? Reading::date
                                                                        : Reading::level;
      case ColumnKind::flags:  // A factor keeps words such as "yes" for its levels.
        return is_factor && !detail::is_one_of(column.example, {"true", "false"}) ? Reading::level
                                                                                  : Reading::flag;
      default:
        return is_factor && !column.example.empty() ? Reading::level : Reading::number;
    }
  }

  /// The inputs, with the levels that have been read so far.
  std::vector<ev::Input> inputs_of(const Dataset& data) const {
    std::vector<ev::Input> inputs;
    for (const std::string& name : data.inputs()) {
      const Coding& coding = data.codings()[inputs.size()];
      const bool is_numbering = takes_all_ && data.column(inputs.size()).is_numbering;
      ev::Input& input =
          inputs.emplace_back(ev::Input{name, ev::InputKind::number, coding.levels.names()});
      if (coding.reading == Reading::date) input.kind = ev::InputKind::date;
      if (coding.reading == Reading::level) input.kind = ev::InputKind::category;
      if (quantities_.count(name) > 0) continue;
      if (coding.reading == Reading::flag && factors_.count(name) > 0)
        input.levels = {"FALSE", "TRUE"};
      if (is_numbering || !input.levels.empty()) input.kind = ev::InputKind::category;
    }
    return inputs;
  }

 private:
  void note_uses(const ev::Term& term) {
    for (const ev::detail::Margin& margin : ev::detail::Access::state(term)) {
      for (const Index input : margin.inputs) {
        add_once(names_[at(input)], mentioned_);
        (margin.kind == ev::TermKind::factor ? factors_ : quantities_).insert(names_[at(input)]);
      }
    }
  }

  Strings names_;
  std::vector<std::optional<Terms>> formulas_;
  bool takes_all_ = false;
  Strings mentioned_;
  std::set<std::string> factors_;
  std::set<std::string> quantities_;  ///< the columns of all other kinds of term
};

}  // namespace command
