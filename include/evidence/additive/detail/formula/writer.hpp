#pragma once

#include <evidence/additive/detail/formula/margin.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

namespace evidence::detail {

/// Whether a name may hold this byte without backquotes. Bytes above 127 are letters of UTF-8.
inline bool is_name_byte(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  return code > ' ' && std::string("()[],:+*=`'\"").find(byte) == std::string::npos;
}

inline std::string input_name(const std::vector<Input>& inputs, Index input) {
  const auto place = static_cast<std::size_t>(input);
  return place < inputs.size() ? inputs[place].name : "x" + std::to_string(input);
}

/// The name as a formula spells it. A backquote within backquotes is doubled.
inline std::string quoted_name(const std::string& name) {
  if (!name.empty() && std::all_of(name.begin(), name.end(), is_name_byte)) return name;
  std::string text = "`";
  for (const char byte : name) text.append(byte == '`' ? 2 : 1, byte);
  return text + '`';
}

/// The fewest digits that read back as the same number.
inline std::string number_text(double value) {
  std::stringstream text;
  text.imbue(std::locale::classic());
  for (int digits = 6;; ++digits) {
    text.str({});
    text.clear();
    text.precision(digits);
    double read = 0;
    text << value;
    if ((text >> read && read == value) || digits == std::numeric_limits<double>::max_digits10) {
      return text.str();
    }
  }
}

inline std::optional<double> number_in(const std::string& digits) {
  std::istringstream stream(digits);
  stream.imbue(std::locale::classic());
  double value = 0;
  if (stream >> value && stream.eof()) return value;
  return std::nullopt;
}

/// Rounded so that a formula can state it in full.
inline double rounded(long double value, int digits = 3) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.precision(digits);
  text << value;
  return number_in(text.str()).value_or(1);
}

/// The name of a category's level, or else its number.
inline std::string level_name(const Input& input, double level) {
  const bool is_named = level >= 0 && level < static_cast<double>(input.levels.size());
  return is_named ? input.levels[static_cast<std::size_t>(level)] : number_text(level);
}

/// Such as 12-25.
inline std::string day_text(int day) {
  return std::to_string(10'000 + day).substr(1).insert(2, "-");
}

inline std::string period_text(const Margin& margin) {
  for (const auto& [name, days] : calendar_periods) {
    if (margin.is_calendar_period && margin.period == days) return name;
  }
  return number_text(margin.period);
}

template <class Item, class Write>
std::string list_text(const std::vector<Item>& items, const Write& write) {
  std::string text;
  for (const Item& one : items) text += (&one == items.data() ? "" : ", ") + write(one);
  return text;
}

inline std::string settings_text(const Margin& margin) {
  std::string text;
  const auto add_list = [&](const char* name, const auto& items, const auto& write) {
    const std::string list = list_text(items, write);
    if (!items.empty()) text += name + (items.size() > 1 ? '[' + list + ']' : list);
  };
  if (margin.range != 0) text += ", range=" + number_text(margin.range);
  if (margin.size != 0) text += ", size=" + std::to_string(margin.size);
  add_list(", width=", margin.widths, number_text);
  if (margin.smoothness != 0) text += ", smoothness=" + number_text(margin.smoothness);
  add_list(", baseline=", margin.baselines, quoted_name);
  if (margin.ranks) text += ", ranks=true";
  if (margin.holds) text += ", hold=true";
  return text;
}

/// Without `with_settings` this is the term's label, which says what it is but not how large.
inline std::string term_text(const std::vector<Margin>& margins, const std::vector<Input>& inputs,
                             bool with_settings) {
  std::string text;
  for (const Margin& margin : margins) {
    const std::string names =
        list_text(margin.inputs, [&](Index j) { return quoted_name(input_name(inputs, j)); });
    if (margin.kind == TermKind::slopes && !text.empty()) {
      text.insert(text.size() - 1, ", slopes=[" + names + ']');
      continue;
    }
    text +=
        (text.empty() ? "" : ":") + (margin.own ? margin.name : margin.rules().name) + '(' + names;
    if (margin.rules().takes("period")) text += ", period=" + period_text(margin);
    if (!margin.days.empty()) text += ", on=[" + list_text(margin.days, day_text) + ']';
    text += (with_settings ? settings_text(margin) : "") + ')';
  }
  return text;
}

}  // namespace evidence::detail
