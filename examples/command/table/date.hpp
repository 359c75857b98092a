#pragma once

// Dates in other forms than ISO's, which the library reads.

#include "command/table/text.hpp"

#include <array>
#include <cmath>
#include <ctime>

namespace command::reader {

/// Refuses a format with a field that strptime would read and then discard. ISO weeks need none.
inline void check_date_format(const std::string& format) {
  for (const char* week : {"%G-W%V", "%Y-W%V", "%G-W%V-%u", "%Y-W%V-%u"}) {
    if (format == week) return;
  }
  for (std::size_t i = format.find('%'); i < format.size(); i = format.find('%', i + 2)) {
    const std::size_t letter = format.find_first_not_of("-_0^#EO", i + 1);
    if (letter == std::string::npos || !contains("GgUVWZ", format[letter])) continue;
    refuse("--date-format cannot take %", format[letter], ": write ",
           format[letter] == 'Z' ? "a zone as an offset, for %z" : "weeks as in 2020-W02");
  }
}

/// By the format of strptime, if there is one and it fits, or else in ISO form.
inline std::optional<Time> to_time(std::string_view text,
                                   const std::optional<std::string>& format) {
  if (!format || format->find("%V") != std::string::npos) return iso_time(text);
  const std::string whole(text);
  std::tm time{};
  time.tm_year = 70;
  time.tm_mday = 1;
  const char* const end = strptime(whole.c_str(), format->c_str(), &time);
  if (text.empty() || end == nullptr || *end != '\0') return iso_time(text);
  const auto days = day_number(time.tm_year + 1900, time.tm_mon + 1, time.tm_mday);
  if (!days) return std::nullopt;
  Time found{*days + (3600 * time.tm_hour + 60 * time.tm_min + time.tm_sec) / seconds_in_day};
  if (format->find("%z") != std::string::npos) found.zone = static_cast<int>(time.tm_gmtoff / 60);
  if (*format == "%s") found = {to_number(text).value_or(Number{}).value / seconds_in_day, 0};
  return found;
}

/// The date as a format of strftime shows it.
inline std::string formatted_date(double days, const char* format) {
  const auto seconds = static_cast<std::time_t>(std::llround(days * seconds_in_day));
  std::tm time{};
  gmtime_r(&seconds, &time);
  std::array<char, 128> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &time)};
}

/// A format that reads a cell such as 31/01/2024 or 4 Jan 2024, to suggest to the user. The reader
/// never applies it unasked, since 01/02/2024 has two readings.
inline std::optional<std::string> likely_date_format(std::string_view text) {
  for (const std::string day :
       {"%d/%m/%y", "%m/%d/%y", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d.%m.%Y", "%d-%m-%Y",
        "%m-%d-%Y", "%Y/%m/%d", "%d %b %Y", "%d-%b-%y", "%d-%b-%Y", "%b %d, %Y", "%b %Y", ""}) {
    for (const char* time : {"", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"}) {
      const std::string format(trim(day + time));
      if (!iso_time(text) && to_time(text, format)) return format;
    }
  }
  return std::nullopt;
}

/// For a cell that has a likely format.
inline std::string needs_date_format(std::string_view text) {
  return concat("dates such as ", in_quotes(text), ", which need --date-format, perhaps '",
                likely_date_format(text).value_or(""), "'");
}

}  // namespace command::reader
