#pragma once

// How numbers, yes and no, and missing cells are written. Nothing here depends on the locale.

#include <evidence/table/text.hpp>

#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <optional>

namespace evidence::spelling {

inline std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

/// The digits, of which so many are before the decimal mark, times 10^exponent, correctly rounded.
inline double scaled_digits(std::string digits, std::size_t whole, long exponent) {
  exponent -= static_cast<long>(digits.size() - whole);
  // With the decimal mark folded into the exponent, strtod has no use for the locale.
  if (digits.size() > 15 || exponent > 0 || exponent < -15)
    return std::strtod((digits += 'e' + std::to_string(exponent)).c_str(), nullptr);
  double value = 0;  // Both are exact, so one division rounds correctly.
  double power = 1;
  for (const char digit : digits) value = 10 * value + (digit - '0');
  for (; exponent < 0; ++exponent) power *= 10;
  return value / power;
}

struct Number {
  double value = 0;
  bool grouped = false;  ///< written with thousands separators
};

/// The whole of `text` as a finite number, such as -2e3, 1,234.5, 1.234,5, 1 234 or 1'234.
inline std::optional<Number> to_number(std::string_view text, char decimal) {
  const bool negative = strip_prefix(text, "-") || strip_prefix(text, "\xE2\x88\x92");
  if (!negative) strip_prefix(text, "+");
  std::string digits(take_digits(text));
  const std::size_t leading = digits.size();
  if (leading >= 1 && leading <= 3 && digits[0] != '0' && text.size() > 3) {
    for (const std::string_view separator :
         {decimal == '.' ? "," : ".", " ", "'", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x99"}) {
      while (strip_prefix(text, separator)) {
        const std::string_view group = take_digits(text);
        if (group.size() != 3) return std::nullopt;
        digits += group;
      }
      if (digits.size() > leading) break;
    }
  }
  const std::size_t whole = digits.size();
  if (strip_prefix(text, {&decimal, 1})) digits += take_digits(text);
  if (digits.empty()) return std::nullopt;
  long exponent = 0;
  if (strip_prefix(text, "e") || strip_prefix(text, "E")) {
    const bool is_small = strip_prefix(text, "-");
    if (!is_small) strip_prefix(text, "+");
    if (text.empty()) return std::nullopt;
    for (const char digit : take_digits(text))
      exponent = std::min(10 * exponent + (digit - '0'), 100'000'000L);
    if (is_small) exponent = -exponent;
  }
  if (!text.empty()) return std::nullopt;
  const double value = scaled_digits(std::move(digits), whole, exponent);
  if (!std::isfinite(value)) return std::nullopt;
  return Number{negative ? -value : value, whole > leading};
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
  // A reader asks this of every cell many times, and most are as plain as 12.5.
  std::string_view plain = text;
  strip_prefix(plain, "-");
  const bool has_digits = !take_digits(plain).empty();
  if (strip_prefix(plain, ".")) take_digits(plain);
  if (has_digits && plain.empty() && text.size() < 300) return CellKind::number;
  if (to_number(text)) return CellKind::number;
  if (is_missing(text)) return CellKind::missing;
  if (std::none_of(text.begin(), text.end(), is_digit) && !contains(text, 'n') &&
      !contains(text, 'N'))
    return CellKind::word;  // not even infinity
  if (std::string rest; !split_sign(text, rest).empty() && to_number(rest)) return CellKind::number;
  return is_malformed_number(text) ? CellKind::malformed : CellKind::word;
}

/// Whole numbers in full, and others in the fewest digits that read back the same. A number that
/// was widened from a float gets the float's digits, so that 0.1f is "0.1".
inline std::string number_text(double value) {
  std::array<char, 32> buffer{};
  if (value == std::floor(value) && std::abs(value) < 1e22) {
    std::snprintf(buffer.data(), buffer.size(), "%.0f", value + 0.0);  // -0 + 0 is 0
    return buffer.data();
  }
  const auto narrowed = [](double x) { return std::abs(x) < 1e38 ? static_cast<float>(x) : 0; };
  const bool is_float = narrowed(value) == value;
  for (int digits = is_float ? 6 : 15;; ++digits) {
    std::snprintf(buffer.data(), buffer.size(), "%.*g", std::min(digits, 17), value);
    std::replace(buffer.begin(), buffer.end(), ',', '.');
    const double back = to_number(buffer.data(), '.').value_or(Number{}).value;
    if (digits >= 17 || (is_float ? narrowed(back) : back) == value) return buffer.data();
  }
}

}  // namespace evidence::spelling
