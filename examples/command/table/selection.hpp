#pragma once

#include "command/table/layout.hpp"

#include <charconv>

namespace command::reader {

/// Indices into `Layout::columns`.
struct Selection {
  std::vector<std::size_t> columns;        ///< in the order of a delivered row
  std::vector<std::size_t> assumed_empty;  ///< left out only because their first rows are empty
};

inline std::optional<std::size_t> to_count(std::string_view text) {
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return count;
}

class Selector {
 public:
  Selector(const Layout& layout, Notices& notices)
      : layout_(layout), notices_(notices), taken_(layout.columns.size()) {
    for (std::size_t i = 0; i < taken_.size(); ++i) {
      const Column& column = layout.columns[i];
      if (column.heading.empty()) continue;
      exact_.emplace(column.heading, i);
      if (column.name != column.heading) exact_.emplace(column.name, i);
      folded_.emplace(fold_case(column.heading), i);
    }
  }

  /// The inputs, then the target, then the extras.
  Selection for_fit(const ColumnChoice& choice) {
    std::vector<std::size_t> last{take(find_typed(choice.target))};
    for (const std::string& typed : choice.extras) last.push_back(take(find_typed(typed)));
    Selection selection = as_typed(choice.inputs);
    for (const std::string& typed : choice.more_inputs) {
      const std::size_t column = find_typed(typed);
      const auto& chosen = selection.columns;
      if (std::count(chosen.begin(), chosen.end(), column) == 0)
        selection.columns.push_back(take(column));
    }
    if (choice.inputs.empty() && choice.takes_others) add_others(choice, selection);
    selection.columns.insert(selection.columns.end(), last.begin(), last.end());
    if (choice.key && !taken_[find_typed(*choice.key)])
      selection.columns.push_back(find_typed(*choice.key));
    return selection;
  }

  /// The columns with the names that an earlier table gave, then the typed ones.
  Selection by_saved_names(const std::vector<std::string>& names,
                           const std::vector<std::string>& typed) {
    const Selection last = as_typed(typed);
    Selection selection = match(names);
    selection.columns.insert(selection.columns.end(), last.columns.begin(), last.columns.end());
    return selection;
  }

  /// By name or number.
  std::size_t find_typed(const std::string& typed) {
    const auto named = find_name(typed);
    const auto number = saved_number(typed) ? saved_number(typed) : to_count(trim(typed));
    if (!named && !number) refuse_unknown(typed);
    const std::size_t column = named ? *named : from_number(*number);
    const bool both = named && number && *number != column + 1 && *number <= taken_.size();
    if (both || (!named && layout_.labels > 0)) {
      notices_.push_back(
          concat(in_quotes(typed), " is ", layout_.describe(column),
                 both ? ": a name comes before a number" : ": row labels do not count"));
    }
    return column;
  }

 private:
  using Names = std::multimap<std::string, std::size_t>;

  Selection as_typed(const std::vector<std::string>& typed) {
    Selection selection;
    for (const std::string& column : typed) selection.columns.push_back(take(find_typed(column)));
    return selection;
  }

  Selection match(const std::vector<std::string>& names) {
    Selection selection;
    if (names.empty()) return selection;
    const bool no_header = !layout_.why_unnamed.empty() && !layout_.header_is_unplaced;
    const bool none_named = std::all_of(
        names.begin(), names.end(),
        [this](const std::string& name) { return saved_number(name) && exact_.count(name) == 0; });
    if (no_header || none_named) {  // one side has no names, but the order may leave no choice
      for (std::size_t i = 0; i < taken_.size(); ++i) {
        if (!taken_[i] && layout_.columns[i].kind == ColumnKind::numbers) {
          selection.columns.push_back(i);
        }
      }
      if (selection.columns.size() == names.size()) {
        notices_.emplace_back("there are no names to match: took the columns of numbers in order");
        return selection;
      }
      selection.columns.clear();
    }
    for (const std::string& name : names) {
      const auto named = find_name(name);
      const auto number = saved_number(name);
      if (!named && !number) refuse_unknown(name);
      selection.columns.push_back(take(named ? *named : from_number(*number)));
    }
    return selection;
  }

  static std::optional<std::size_t> saved_number(std::string_view name) {
    return strip_prefix(name, "column ") ? to_count(name) : std::nullopt;
  }

  std::optional<std::size_t> find_in(const Names& names, const std::string& name) const {
    const auto [first, end] = names.equal_range(name);
    if (first == end) return std::nullopt;
    if (const auto second = std::next(first); second != end) {
      refuse(in_quotes(name), " could be ", layout_.describe(first->second), " or ",
             layout_.describe(second->second), ": choose by number");
    }
    return first->second;
  }

  std::optional<std::size_t> find_name(std::string_view name) const {
    name = trim(name);
    if (const auto column = find_in(exact_, std::string(name))) return column;
    if (const auto column = find_in(folded_, fold_case(name))) return column;
    // The header "# of rooms" lost its first character as a comment mark.
    if (strip_prefix(name, "#") && find_in(folded_, fold_case(trim(name))) == 0U) return 0;
    return std::nullopt;
  }

  std::size_t from_number(std::size_t number) const {
    if (number < 1 || number > taken_.size()) {
      refuse("there is no column ", number, ": they are numbered from 1 to ", taken_.size());
    }
    return number - 1;
  }

  [[noreturn]] void refuse_unknown(const std::string& name) const {
    if (!layout_.why_unnamed.empty()) {
      refuse("cannot choose ", in_quotes(name), " by name: ", layout_.why_unnamed);
    }
    std::vector<std::string> names;
    for (const Column& column : layout_.columns) names.push_back(in_quotes(column.name));
    const auto is_encoded = [](const Column& column) { return !is_utf8(column.name); };
    const bool is_misread = std::any_of(layout_.columns.begin(), layout_.columns.end(), is_encoded);
    refuse("there is no column ", in_quotes(name), ": the columns are ",
           plot::as_utf8(list_of(names)), is_misread ? concat(" (", encoding_advice, ")") : "");
  }

  std::size_t take(std::size_t column) {
    if (taken_[column]) refuse(layout_.describe(column), " is chosen twice");
    taken_[column] = true;
    return column;
  }

  /// Why a column is no input unless it is asked for, or nothing if it is one.
  static std::string objection_to(const Column& column, bool takes_text) {
    if (takes_text && column.kind == ColumnKind::text && likely_date_format(column.example))
      return " with " + needs_date_format(column.example);
    if (takes_text && column.kind != ColumnKind::index) return "";  // The library decides.
    if (column.kind >= ColumnKind::row_labels) return " which labels the rows";
    if (column.kind == ColumnKind::empty) return " which is empty";
    if (column.kind == ColumnKind::numbers) return "";
    return concat(" with ", column.kind == ColumnKind::dates ? "dates" : "text", " such as ",
                  in_quotes(column.example));
  }

  void add_others(const ColumnChoice& choice, Selection& selection) {
    std::vector<std::string> left_out;
    bool terms_help = false;
    for (std::size_t i = 0; i < taken_.size(); ++i) {
      const Column& column = layout_.columns[i];
      if (taken_[i]) continue;
      const std::string objection = objection_to(column, choice.takes_text);
      if (objection.empty()) {
        selection.columns.push_back(take(i));
        continue;
      }
      left_out.push_back(layout_.describe(i) + objection);
      if (column.kind == ColumnKind::empty) selection.assumed_empty.push_back(i);
      terms_help = terms_help || (!choice.takes_text && starts_with(objection, " with"));
    }
    const std::string notice =
        "left out " + list_of(left_out) + (terms_help ? "; --terms can fit text and dates" : "");
    if (selection.columns.empty()) {
      refuse("no column", choice.takes_text ? "" : " of numbers", " is left as an input",
             left_out.empty() ? "" : ": " + notice, " (see --inputs and --delimiter)");
    }
    if (!left_out.empty()) notices_.push_back(notice);
    std::sort(selection.columns.begin(), selection.columns.end());
  }

  const Layout& layout_;
  Notices& notices_;
  std::vector<bool> taken_;
  Names exact_;
  Names folded_;
};

/// Refuses a column that would fail in every row, and tells of one that is not plain numbers.
inline void check_reading(const Layout& layout, std::size_t index, const evidence::Input& input,
                          Notices& notices) {
  const Column& column = layout.columns[index];
  const std::string which = layout.describe(index);
  const bool is_date = input.kind == evidence::InputKind::date;
  if (!is_date && input.kind != evidence::InputKind::number) return;
  if (column.kind == ColumnKind::text && likely_date_format(column.example)) {
    refuse(which, " has ", needs_date_format(column.example),
           is_date ? "" : ", and can then be an input of --terms");
  }
  if (is_date || input.rows > 0) return;
  if (column.kind == ColumnKind::text && !column.has_numbers) {
    refuse(which, " has text such as ", in_quotes(column.example),
           ", which can only be a factor of --terms");
  }
  if (column.kind == ColumnKind::dates)
    refuse(which, " has dates, which can only be an input of --terms");
  if (column.kind == ColumnKind::flags)
    notices.push_back(concat("read ", which, " as 1 for true and 0 for false"));
  if (!column.sign.empty()) notices.push_back(concat("read ", which, " in units of ", column.sign));
}

}  // namespace command::reader
