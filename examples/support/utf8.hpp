#pragma once

#include <string>
#include <string_view>

namespace plot {

/// The text with U+FFFD for each byte that is no part of a UTF-8 character.
inline std::string as_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const std::size_t size = lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    bool is_whole = size <= text.size() && (lead < 0x80 || (lead >= 0xC2 && lead <= 0xF4));
    for (std::size_t i = 1; is_whole && i < size; ++i) is_whole = (text[i] & 0xC0) == 0x80;
    valid += is_whole ? text.substr(0, size) : "\xEF\xBF\xBD";
    text.remove_prefix(is_whole ? size : 1);
  }
  return valid;
}

}  // namespace plot
