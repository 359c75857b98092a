#pragma once

#include <evidence/additive/detail/formula/margin.hpp>

#include <algorithm>
#include <limits>
#include <locale>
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

inline std::string period_text(const Margin& margin) {
  for (const auto& [name, days] : calendar_periods) {
    if (margin.is_calendar_period && margin.period == days) return name;
  }
  return number_text(margin.period);
}

/// Without `with_settings` this is the term's label, which says what it is but not how large.
inline std::string term_text(const std::vector<Margin>& margins, const std::vector<Input>& inputs,
                             bool with_settings) {
  std::string text;
  for (const Margin& margin : margins) {
    if (!text.empty()) text += ':';
    text += (margin.kind == TermKind::basis ? margin.name : to_string(margin.kind)) + '(';
    for (const Index& input : margin.inputs) {
      text += (&input == margin.inputs.data() ? "" : ", ") + quoted_name(input_name(inputs, input));
    }
    if (margin.kind == TermKind::periodic) text += ", period=" + period_text(margin);
    if (with_settings && margin.size != 0) text += ", size=" + std::to_string(margin.size);
    if (with_settings && !margin.widths.empty()) {
      std::string list;
      for (const double width : margin.widths)
        list += (list.empty() ? "" : ", ") + number_text(width);
      text += ", width=" + (margin.widths.size() > 1 ? '[' + list + ']' : list);
    }
    if (with_settings && margin.ranks) text += ", ranks=true";
    text += ')';
  }
  return text;
}

}  // namespace evidence::detail
