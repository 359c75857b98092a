#pragma once

// Reading what was typed, and writing names and numbers.

#include "command/table/text.hpp"

#include <fast_float/fast_float.h>

#include <array>
#include <charconv>
#include <cmath>

namespace command {

using Strings = std::vector<std::string>;
using detail::concat;
using detail::count_of;
using detail::in_quotes;
using detail::printable;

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
    pieces.emplace_back(detail::trim(text.substr(0, end)));
  }
  return pieces;
}

inline double finite_number(const std::string& what, const std::string& typed) {
  std::string_view text = detail::trim(typed);
  detail::strip_prefix(text, "+");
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

/// A CSV field that a spreadsheet shows as text, and never takes for a formula.
inline std::string csv_text(const std::string& text) {
  std::string field = !text.empty() && detail::contains("=+-@\t\r\n", text[0]) ? "\"'" : "\"";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

}  // namespace command
