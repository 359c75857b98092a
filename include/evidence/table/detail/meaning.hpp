#pragma once

// What one cell means, before its column is known.

#include <evidence/table/cell.hpp>
#include <evidence/table/detail/accents.hpp>

namespace evidence::detail {

struct Meaning {
  enum Kind : unsigned char {
    missing,
    dash,  ///< such as "-" or "none": missing among numbers, but a level among words
    number,
    time,
    flag,
    malformed,  ///< such as "<0.1", or a number with the other decimal mark
    word,
    kinds
  };

  Kind kind = missing;
  double value = 0;
  std::optional<int> zone = {};
  std::string_view unit = {};  ///< points to a literal
};

inline Meaning meaning_of_text(std::string_view text, char decimal) {
  using namespace spelling;
  if (const auto number = to_number(text, decimal)) return {Meaning::number, number->value};
  if (const auto time = iso_time(text)) return {Meaning::time, time->days, time->zone};
  if (is_missing(text)) return {is_missing_level(text) ? Meaning::missing : Meaning::dash};
  if (const auto flag = to_flag(text)) return {Meaning::flag, *flag};
  std::string rest;
  const std::string_view unit = split_sign(text, rest);
  if (const auto number = to_number(rest, decimal))
    return {Meaning::number, number->value, {}, unit};
  return {is_malformed_number(text) ? Meaning::malformed : Meaning::word};
}

inline Meaning meaning_of(const Cell& cell, char decimal) {
  if (cell.kind == Cell::Kind::missing) return {};
  if (cell.kind == Cell::Kind::text) return meaning_of_text(cell.text, decimal);
  if (!std::isfinite(cell.value)) return {Meaning::malformed};
  return {cell.kind == Cell::Kind::time ? Meaning::time : Meaning::number, cell.value, cell.zone};
}

/// The same for the spellings of one value: 3, 3.0 and 003; TRUE, yes and 1; 0.1 as a float and as
/// a double; an accent composed or not. Whole numbers keep all their digits.
inline std::string value_key(std::string_view level, char decimal) {
  const Meaning meaning = meaning_of_text(level, decimal);
  if (meaning.kind == Meaning::time) return "\xFFt" + spelling::date_text(meaning.value);
  if (meaning.kind != Meaning::number && meaning.kind != Meaning::flag)
    return decomposed_key(level);
  const double size = std::abs(meaning.value);
  if (size >= Cell::exact_integers) {
    std::string_view digits = level.substr(0, level.find(decimal));
    while (spelling::strip_prefix(digits, "0")) continue;
    if (level.find_first_of("eE") == std::string_view::npos) return std::string(digits);
  }
  const auto narrowed = static_cast<float>(size == std::floor(size) ? 0 : meaning.value);
  return spelling::number_text(narrowed == std::floor(narrowed) ? meaning.value : narrowed);
}

}  // namespace evidence::detail
