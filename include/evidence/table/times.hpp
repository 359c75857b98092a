#pragma once

// Dates and times in the forms of ISO 8601, as days since the start of 1970-01-01.

#include <evidence/table/numbers.hpp>

namespace evidence::spelling {

inline constexpr double seconds_in_day = 86'400;

struct Time {
  double days = 0;               ///< by the local clock
  std::optional<int> zone = {};  ///< in minutes east of UTC
};

/// Nothing for a day that its month lacks.
inline std::optional<double> day_number(int year, int month, int day) {
  constexpr std::array<int, 13> days_before{0,   31,  59,  90,  120, 151, 181,
                                            212, 243, 273, 304, 334, 365};
  if (year < 1 || month < 1 || month > 12 || day < 1) return std::nullopt;
  const bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  const auto start_of = [&](int m) {
    return days_before[static_cast<std::size_t>(m - 1)] + (is_leap && m > 2 ? 1 : 0);
  };
  if (start_of(month) + day > start_of(month + 1)) return std::nullopt;
  const auto days_to = [](int y) {
    return 365 * (y - 1) + (y - 1) / 4 - (y - 1) / 100 + (y - 1) / 400;
  };
  return days_to(year) - days_to(1970) + start_of(month) + day - 1;
}

/// A week runs from Monday, and belongs to the year that has its Thursday.
inline std::optional<double> day_of_week_number(int year, int week, int day) {
  const auto new_year = day_number(year, 1, 1);
  if (!new_year || week < 1 || day < 1) return std::nullopt;
  const double thursday = 7 * (std::ceil(*new_year / 7) + week - 1);  // as day 0 was
  if (thursday >= day_number(year + 1, 1, 1)) return std::nullopt;
  return thursday + day - 4;
}

/// 1958-03, 2020-W02, 2024-01-31, 2024-01-31 14:30 or 2024-01-31T14:30:05.25+01:00.
inline std::optional<Time> iso_time(std::string_view text) {
  bool is_valid = true;
  const auto take = [&](std::size_t digits, int most) {
    int value = 0;
    is_valid = is_valid && text.size() >= digits;
    for (; is_valid && digits > 0; --digits, text.remove_prefix(1)) {
      is_valid = is_digit(text[0]);
      value = 10 * value + (text[0] - '0');
    }
    is_valid = is_valid && value <= most;
    return value;
  };
  const int year = take(4, 9999);
  if (!is_valid || !strip_prefix(text, "-")) return std::nullopt;
  const bool is_week = strip_prefix(text, "W");
  const int period = take(2, is_week ? 53 : 12);
  const int day = !strip_prefix(text, "-") ? 1 : is_week ? take(1, 7) : take(2, 31);
  double seconds = 0;
  std::optional<int> zone;
  if (strip_prefix(text, "T") || strip_prefix(text, "t") || strip_prefix(text, " ")) {
    double place = 3600;
    seconds = place * take(2, 24);
    while (place > 1 && strip_prefix(text, ":")) {
      place /= 60;
      seconds += place * take(2, place > 1 ? 59 : 60);
    }
    // A fraction is of the last field, so T14.5 is half past two.
    if (strip_prefix(text, ".") || strip_prefix(text, ",")) {
      do {
        place /= 10;
        seconds += place * take(1, 9);
      } while (is_valid && !text.empty() && is_digit(text[0]));
    }
    is_valid = is_valid && seconds < seconds_in_day + 1;  // 24:00, or a leap second
    strip_prefix(text, " ");
    if (const int east = strip_prefix(text, "+") ? 1 : strip_prefix(text, "-") ? -1 : 0) {
      zone = east * 60 * take(2, 23);
      if (strip_prefix(text, ":") || !text.empty()) *zone += east * take(2, 59);
    } else if (strip_prefix(text, "Z") || strip_prefix(text, "z") || strip_prefix(text, "UTC")) {
      zone = 0;
    }
  }
  if (!is_valid || !text.empty()) return std::nullopt;
  const auto days = is_week ? day_of_week_number(year, period, day) : day_number(year, period, day);
  if (!days) return std::nullopt;
  return Time{*days + seconds / seconds_in_day, zone};
}

/// In ISO form, to the second, or only the date at midnight. Beyond the year 9999 it is a number.
inline std::string date_text(double days) {
  const double second = std::round(days * seconds_in_day);
  const double day = std::floor(second / seconds_in_day);
  if (!(day >= day_number(1, 1, 1) && day < day_number(10'000, 1, 1))) return number_text(days);
  int year = 1971 + static_cast<int>(day / 365.2425);
  while (day_number(year, 1, 1) > day) --year;
  int month = 12;
  while (day_number(year, month, 1) > day) --month;
  const auto time = static_cast<int>(second - day * seconds_in_day);
  std::array<char, 80> text{};
  std::snprintf(text.data(), text.size(), "%04d-%02d-%02dT%02d:%02d:%02d", year, month,
                static_cast<int>(day - day_number(year, month, 1).value_or(0)) + 1, time / 3600,
                time / 60 % 60, time % 60);
  return {text.data(), days == std::floor(days) ? 10U : 19U};
}

}  // namespace evidence::spelling
