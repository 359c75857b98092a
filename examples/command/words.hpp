#pragma once

// Reading what was typed, and writing names and numbers.

#include "command/table/text.hpp"

#include <fast_float/fast_float.h>

#include <array>
#include <charconv>
#include <cmath>
#include <functional>

namespace command {

using Strings = std::vector<std::string>;
using reader::concat;
using reader::count_of;
using reader::in_quotes;
using reader::printable;

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw std::invalid_argument(concat(parts...));
}

/// Returns whether the text was new.
inline bool add_once(const std::string& text, Strings& list) {
  const bool is_new = std::find(list.begin(), list.end(), text) == list.end();
  if (is_new) list.push_back(text);
  return is_new;
}

/// The pieces between any of the `separators`, without blanks at their ends.
inline Strings split(std::string_view text, std::string_view separators) {
  Strings pieces;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find_first_of(separators);
    pieces.emplace_back(reader::trim(text.substr(0, end)));
  }
  return pieces;
}

inline double finite_number(const std::string& what, const std::string& typed) {
  std::string_view text = reader::trim(typed);
  reader::strip_prefix(text, "+");
  double value = 0;
  const auto result = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  if (result.ec == std::errc::invalid_argument || result.ptr != text.data() + text.size() ||
      !std::isfinite(value)) {
    fail(what, " must be a finite number such as 2.5, but is ", in_quotes(typed));
  }
  return value;
}

inline double positive_number(const std::string& what, const std::string& typed) {
  const double value = finite_number(what, typed);
  if (value <= 0) fail(what, " must be above 0, but is ", typed);
  return value;
}

inline std::size_t whole_number(const std::string& what, const std::string& typed,
                                std::size_t least, std::size_t most) {
  std::size_t value = 0;
  const auto [end, error] = std::from_chars(typed.data(), typed.data() + typed.size(), value);
  if (error != std::errc() || end != typed.data() + typed.size() || value < least || value > most) {
    fail(what, " must be a whole number from ", least, " to ", most, ", but is ", in_quotes(typed));
  }
  return value;
}

/// The fewest digits that read back as the same number.
inline std::string all_digits(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

/// A message of the library's, with the line of the file in place of "row 7 (counted from 0)".
inline std::string with_lines(std::string text,
                              const std::function<std::size_t(std::size_t)>& line_of) {
  constexpr std::string_view remark = " (counted from 0)";
  const std::size_t end = text.find(remark);
  const std::size_t start = text.rfind("row ", end);
  if (end == std::string::npos || start == std::string::npos) return text;
  std::size_t row = 0;
  if (std::from_chars(&text[start + 4], &text[end], row).ptr != &text[end]) return text;
  return text.replace(start, end + remark.size() - start, concat("line ", line_of(row)));
}

/// A CSV field, which a spreadsheet never takes for a formula.
inline std::string csv_text(const std::string& text) {
  const bool is_formula =
      !text.empty() && reader::contains("=+-@\t\r\n", text[0]) && !reader::to_number(text, '.');
  if (!is_formula && text.find_first_of("\",;\t\r\n ") == std::string::npos) return text;
  std::string field = is_formula ? "\"'" : "\"";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

}  // namespace command
