#pragma once

// A date or a time is a number: the days since the start of 1970-01-01, in UTC.

#include "command/table/text.hpp"

#include <array>
#include <cmath>
#include <ctime>

namespace command::detail {

inline constexpr double seconds_in_day = 86'400;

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

/// 1958-03, 2024-01-31, 2024-01-31 14:30 or 2024-01-31T14:30:05.25+01:00.
inline std::optional<double> iso_date(std::string_view text) {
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
  const int month = take(2, 12);
  const int day = strip_prefix(text, "-") ? take(2, 31) : 1;
  double seconds = 0;
  if (strip_prefix(text, "T") || strip_prefix(text, " ")) {
    seconds += 3600 * take(2, 24);
    if (strip_prefix(text, ":")) seconds += 60 * take(2, 59);
    if (strip_prefix(text, ":")) seconds += take(2, 60);
    if (strip_prefix(text, ".")) {
      for (double place = 0.1; !text.empty() && is_digit(text[0]); place /= 10) {
        seconds += place * take(1, 9);
      }
    }
    strip_prefix(text, " ");
    if (const int east = strip_prefix(text, "+") ? 1 : strip_prefix(text, "-") ? -1 : 0) {
      seconds -= east * 3600 * take(2, 23);
      if (strip_prefix(text, ":") || !text.empty()) seconds -= east * 60 * take(2, 59);
    } else if (!strip_prefix(text, "Z")) {
      strip_prefix(text, "UTC");
    }
  }
  const auto days = is_valid && text.empty() ? day_number(year, month, day) : std::nullopt;
  return days ? std::optional(*days + seconds / seconds_in_day) : std::nullopt;
}

/// By the format of strptime, if there is one and it fits, or else in ISO form.
inline std::optional<double> to_date(std::string_view text,
                                     const std::optional<std::string>& format) {
  if (!format) return iso_date(text);
  const std::string whole(text);
  std::tm time{};
  time.tm_year = 70;
  time.tm_mday = 1;
  const char* const end = strptime(whole.c_str(), format->c_str(), &time);
  if (text.empty() || end == nullptr || *end != '\0') return iso_date(text);
  const auto days = day_number(time.tm_year + 1900, time.tm_mon + 1, time.tm_mday);
  const auto seconds = 3600 * time.tm_hour + 60 * time.tm_min + time.tm_sec - time.tm_gmtoff;
  return days ? std::optional(*days + static_cast<double>(seconds) / seconds_in_day) : std::nullopt;
}

/// The date as a format of strftime shows it.
inline std::string date_text(double days, const char* format) {
  const auto seconds = static_cast<std::time_t>(std::llround(days * seconds_in_day));
  std::tm time{};
  gmtime_r(&seconds, &time);
  std::array<char, 128> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &time)};
}

inline std::string date_text(double days) {
  return date_text(days, days == std::floor(days) ? "%Y-%m-%d" : "%Y-%m-%dT%H:%M:%S");
}

/// A format that reads a cell such as 31/01/2024 or 4 Jan 2024, to suggest to the user. The reader
/// never applies it unasked, since 01/02/2024 has two readings.
inline std::optional<std::string> likely_date_format(std::string_view text) {
  for (const std::string day :
       {"%d/%m/%y", "%m/%d/%y", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d.%m.%Y", "%d-%m-%Y",
        "%m-%d-%Y", "%Y/%m/%d", "%d %b %Y", "%d-%b-%y", "%d-%b-%Y", "%b %d, %Y", "%b %Y", ""}) {
    for (const char* time : {"", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"}) {
      const std::string format(trim(day + time));
      if (!iso_date(text) && to_date(text, format)) return format;
    }
  }
  return std::nullopt;
}

/// For a cell that has a likely format.
inline std::string needs_date_format(std::string_view text) {
  return concat("dates such as ", in_quotes(text), ", which need --date-format, perhaps '",
                likely_date_format(text).value_or(""), "'");
}

}  // namespace command::detail
