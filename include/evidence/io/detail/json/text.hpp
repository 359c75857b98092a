#pragma once

// Between a document and its text.

#include <evidence/io/detail/json/field.hpp>

#include <cstddef>
#include <string>

namespace evidence::detail::json {

inline constexpr int max_depth = 100;

/// Copying or printing a document recurses, so deep nesting would overflow the stack.
inline void require_shallow(const std::string& text) {
  std::ptrdiff_t depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char next = text[i];
    if (next == '"') in_string = !in_string;
    if (in_string) {
      if (next == '\\') ++i;
    } else if (next == ']' || next == '}') {
      --depth;
    } else if ((next == '[' || next == '{') && ++depth > max_depth) {
      fail("arrays and objects may be nested at most ", max_depth, " deep");
    }
  }
}

inline Json parse(const std::string& text) {
  if (text.empty()) fail("the file is empty");
  require_shallow(text);
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    if (error.byte > text.size()) fail("the file is cut short, after ", text.size(), " bytes");
    fail("the file is not JSON: it goes wrong at byte ", error.byte);
  } catch (const Json::out_of_range&) {
    fail("the file has a number beyond the range of double");
  }
}

/// Refuses what `parse` would.
inline std::string print(const Json& document) {
  try {
    std::string text = document.dump() + '\n';
    require_shallow(text);
    return text;
  } catch (const Json::type_error&) {
    fail("the metadata or a group's name has text that is not UTF-8");
  }
}

}  // namespace evidence::detail::json
