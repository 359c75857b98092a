#pragma once

#include <evidence/table/times.hpp>

#include <cstdint>

namespace evidence {

/// One cell as a front end has it. `Cell()` is a missing one. It does not own its text.
struct Cell {
  enum class Kind { missing, text, number, integer, time };

  Kind kind = Kind::missing;
  std::string_view text = {};  ///< for a number or a time, how it was written, if it was
  double value = 0;
  std::int64_t integer = 0;  ///< for a whole number that a double cannot hold
  std::optional<int> zone = {};

  /// It may spell a number, an ISO date, yes or no, or a missing value such as NA.
  static Cell of_text(std::string_view text) {
    text = spelling::trim(text);
    return {text.empty() ? Kind::missing : Kind::text, text};
  }

  /// NaN is missing.
  static Cell of_number(double value, std::string_view text = {}) {
    return {std::isnan(value) ? Kind::missing : Kind::number, text, value};
  }

  static Cell of_float(float value) { return of_number(value); }

  static Cell of_integer(std::int64_t value) {
    const auto rounded = static_cast<double>(value);
    return std::abs(rounded) < exact_integers ? of_number(rounded)
                                              : Cell{Kind::integer, {}, rounded, value};
  }

  /// In days since 1970-01-01 by the local clock, with that clock's minutes east of UTC if known.
  static Cell of_time(double days, std::optional<int> zone = {}, std::string_view text = {}) {
    return {std::isnan(days) ? Kind::missing : Kind::time, text, days, 0, zone};
  }

  /// As a level, and in messages.
  std::string name() const {
    if (!text.empty() || kind == Kind::missing) return std::string(text);
    if (kind == Kind::integer) return std::to_string(integer);
    return kind == Kind::time ? spelling::date_text(value) : spelling::number_text(value);
  }

  /// From here on, two whole numbers may be the same double.
  static constexpr double exact_integers = 0x1p53;
};

}  // namespace evidence
