#pragma once

#include "command/table/text.hpp"

#include <fast_float/fast_float.h>

#include <array>
#include <cmath>
#include <cstdint>

namespace command::reader {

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
  if (text.empty() || text[0] <= '9' || !contains("acgmstv", to_lower(text[0]))) return false;
  while (strip_suffix(text, ":") || strip_suffix(text, ".")) continue;
  return is_totals_label(text) ||
         is_one_of(text, {"average", "averages", "avg", "mean", "means", "median", "mittelwert",
                          "min", "minimum", "max", "maximum", "count"}) ||
         is_one_of(text,
                   {"sd", "std", "stdev", "stddev", "std dev", "std. dev", "st dev", "st. dev",
                    "standard deviation", "std error", "standard error", "variance"});
}

}  // namespace command::reader
