#pragma once

#include "command/table/text.hpp"

#include <fast_float/fast_float.h>

#include <array>
#include <cmath>
#include <cstdint>

namespace command::detail {

/// As a decimal mark, admits whole numbers only: a digit is never left over to be taken for it.
inline constexpr char no_decimal_mark = '0';

/// Reads a finite number from the start of the range. Returns where it ends, or null.
inline const char* scan_number(const char* begin, const char* end, char decimal, double& value) {
  const fast_float::parse_options format(fast_float::chars_format::general, decimal);
  const auto result = fast_float::from_chars_advanced(begin, end, value, format);
  // Some versions of fast_float call 1e-400 out of range, but all of them give 0 for it.
  return result.ec != std::errc::invalid_argument && std::isfinite(value) ? result.ptr : nullptr;
}

/// `scan_number` for text that ends with a line end. Up to 15 digits with no exponent are a
/// quotient of two exact doubles, which one division rounds correctly.
inline const char* scan_short_number(const char* begin, const char* end, char decimal,
                                     double& value) {
  static constexpr std::array<double, 16> powers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  static constexpr std::array<double, 2> signs{1, -1};  // a branch here would be a coin toss
  const auto negative = static_cast<std::size_t>(*begin == '-');
  const char* position = begin + negative;
  std::uint64_t digits = 0;
  const auto take_digits = [&] {
    const char* const start = position;
    for (; is_digit(*position); ++position)
      digits = 10 * digits + static_cast<unsigned>(*position - '0');
    return static_cast<std::size_t>(position - start);
  };
  const std::size_t whole = take_digits();
  std::size_t fraction = 0;
  if (*position == decimal) {
    ++position;
    fraction = take_digits();
  }
  if (whole == 0 || whole + fraction >= powers.size() || *position == 'e' || *position == 'E') {
    return scan_number(begin, end, decimal, value);
  }
  value =
      signs[negative] * static_cast<double>(static_cast<std::int64_t>(digits)) / powers[fraction];
  return position;
}

/// The whole of `text` as a number with no sign and no thousands separators.
inline std::optional<double> plain_number(std::string_view text, char decimal) {
  double value = 0;
  const char* const end = text.data() + text.size();
  if (text.empty() || text[0] == '-' || scan_number(text.data(), end, decimal, value) != end) {
    return std::nullopt;
  }
  return value;
}

/// The whole of `text` as a number such as 1,234.5, 1.234,5, 1 234 or 1'234.
inline std::optional<double> grouped_number(std::string_view text, char decimal) {
  std::array<char, 64> digits{};
  if (text.size() > digits.size() || starts_with(text, "0")) return std::nullopt;
  std::size_t size = 0;
  const auto take_digits = [&] {
    std::size_t count = 0;
    for (; !text.empty() && is_digit(text[0]); ++count, text.remove_prefix(1))
      digits[size++] = text[0];
    return count;
  };
  const std::size_t leading = take_digits();
  if (leading < 1 || leading > 3) return std::nullopt;
  for (const std::string_view separator :
       {decimal == '.' ? "," : ".", " ", "'", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x99"}) {
    while (strip_prefix(text, separator)) {
      if (take_digits() != 3) return std::nullopt;
    }
    if (size > leading) break;
  }
  if (!text.empty() && text[0] != decimal) return std::nullopt;
  size += text.copy(digits.data() + size, text.size());
  return plain_number({digits.data(), size}, decimal);
}

struct Number {
  double value = 0;
  bool grouped = false;  ///< written with thousands separators
};

inline std::optional<Number> to_number(std::string_view text, char decimal) {
  const bool negative = strip_prefix(text, "-") || strip_prefix(text, "\xE2\x88\x92");
  if (!negative) strip_prefix(text, "+");
  const double sign = negative ? -1 : 1;
  if (const auto value = plain_number(text, decimal)) return Number{sign * *value, false};
  if (const auto value = grouped_number(text, decimal)) return Number{sign * *value, true};
  return std::nullopt;
}

/// For use before the decimal mark is known.
inline std::optional<Number> to_number(std::string_view text) {
  const auto number = to_number(text, '.');
  return number || strip_suffix(text, ",") ? number : to_number(text, ',');
}

/// Takes a percent or currency sign off a cell such as 12%, -$5 or 3 €, and returns it. `number`
/// receives the rest.
inline std::string_view split_sign(std::string_view text, std::string& number) {
  number = strip_prefix(text, "-") ? "-" : "";
  for (const std::string_view sign : {"%", "$", "\u20AC", "\u00A3", "\u00A5", "\u20B9", "\u00B0"}) {
    if (!strip_prefix(text, sign) && !strip_suffix(text, sign)) continue;
    number += trim(text);
    return sign;
  }
  number += text;
  return {};
}

inline std::optional<double> to_flag(std::string_view text) {
  if (is_one_of(text, {"true", "t", "yes"})) return 1;
  if (is_one_of(text, {"false", "f", "no"})) return 0;
  return std::nullopt;
}

/// What is missing even in a column of text, where "none" or "-" may well be a level.
inline bool is_missing_level(std::string_view text) {
  return is_one_of(text, {"", "?", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "null", "\\n",
                          "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"});
}

inline bool is_missing(std::string_view text) {
  return is_missing_level(text) || is_one_of(text, {".", "none", "missing"}) ||
         text.find_first_not_of('-') == std::string_view::npos;
}

/// A quantity that is not read: (3.5), 3.5-, <0.1, infinity. It is no reason to call its column
/// text, so it gets an error.
inline bool is_malformed_number(std::string_view text) {
  for (const char* mark : {"(", "<", ">", "+", "-"}) strip_prefix(text, mark);
  for (const char* mark : {")", "-"}) strip_suffix(text, mark);
  std::string number;
  split_sign(trim(text), number);
  return is_one_of(text, {"inf", "infinity"}) || to_number(number);
}

enum class CellKind { missing, number, malformed, word };

inline CellKind kind_of(std::string_view text) {
  if (to_number(text)) return CellKind::number;
  if (is_missing(text)) return CellKind::missing;
  if (std::string rest; !split_sign(text, rest).empty() && to_number(rest)) return CellKind::number;
  return is_malformed_number(text) ? CellKind::malformed : CellKind::word;
}

/// Whether a cell, which is not empty, looks like (m), [s], km/h, kg or a dash.
inline bool is_unit(std::string_view text) {
  return contains("([", text[0]) || contains(text, '/') || starts_with(text, "\xC2\xB0") ||
         text.find_first_not_of("-=%$") == std::string_view::npos ||
         is_one_of(text,
                   {"m",  "s",   "g",  "kg",  "mg",  "mm",  "cm",  "km",  "ms",   "min",  "hz",
                    "pa", "kpa", "kw", "kwh", "ppm", "deg", "usd", "eur", "unit", "units"});
}

inline bool is_totals_label(std::string_view text) {
  strip_suffix(text, ":");
  return is_one_of(text, {"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt"});
}

/// Whether a cell names a statistic of the rows above it.
inline bool is_summary_label(std::string_view text) {
  if (text.empty() || !contains("acgmstv", to_lower(text[0]))) return false;
  while (strip_suffix(text, ":") || strip_suffix(text, ".")) continue;
  return is_totals_label(text) || is_one_of(text, {"average",
                                                   "averages",
                                                   "avg",
                                                   "mean",
                                                   "means",
                                                   "median",
                                                   "mittelwert",
                                                   "min",
                                                   "minimum",
                                                   "max",
                                                   "maximum",
                                                   "count",
                                                   "sd",
                                                   "std",
                                                   "stdev",
                                                   "stddev",
                                                   "std dev",
                                                   "std. dev",
                                                   "st dev",
                                                   "st. dev",
                                                   "standard deviation",
                                                   "std error",
                                                   "standard error",
                                                   "variance"});
}

}  // namespace command::detail
