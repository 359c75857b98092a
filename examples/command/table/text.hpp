#pragma once

#include "command/table/options.hpp"
#include "support/utf8.hpp"

#include <evidence/table/times.hpp>

#include <algorithm>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace command::reader {

using namespace evidence::spelling;
using Notices = std::vector<std::string>;

inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }

inline constexpr const char* encoding_advice =
    "the file is not UTF-8: give --encoding, such as --encoding windows-1252";

inline bool is_utf8(std::string_view text) { return plot::as_utf8(text) == text; }

template <class... Parts>
std::string concat(Parts... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw TableError(concat(parts...));
}

/// "1 row", "2 rows".
inline std::string count_of(std::size_t count, const char* noun) {
  return concat(count, " ", noun, count == 1 ? "" : "s");
}

/// "a, b, c", ending in "and 7 more" if the list is long.
inline std::string list_of(const std::vector<std::string>& items) {
  const std::size_t shown = std::min<std::size_t>(items.size(), 30);
  std::string list;
  for (std::size_t i = 0; i < shown; ++i) list += (i == 0 ? "" : ", ") + items[i];
  return shown < items.size() ? concat(list, " and ", items.size() - shown, " more") : list;
}

}  // namespace command::reader
