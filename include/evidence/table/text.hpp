#pragma once

// The text of cells and names. `spelling` is for the table and for the front ends that read files.

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

namespace evidence::spelling {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

inline bool contains(std::string_view text, char c) {
  return text.find(c) != std::string_view::npos;
}

inline bool starts_with(std::string_view text, std::string_view prefix) {
  if (text.size() < prefix.size()) return false;
  // The first byte nearly always settles it, and spares the call.
  return prefix.empty() || (text[0] == prefix[0] && text.substr(0, prefix.size()) == prefix);
}

inline bool strip_prefix(std::string_view& text, std::string_view prefix) {
  if (!starts_with(text, prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline bool strip_suffix(std::string_view& text, std::string_view suffix) {
  if (text.size() < suffix.size() || !starts_with(text.substr(text.size() - suffix.size()), suffix))
    return false;
  text.remove_suffix(suffix.size());
  return true;
}

inline std::string_view trim(std::string_view text) {
  // Most cells start and end in visible ASCII, which is far quicker to see than each kind of blank.
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (text.empty() || (is_visible(text.front()) && is_visible(text.back()))) return text;
  while (strip_prefix(text, " ") || strip_prefix(text, "\t") || strip_prefix(text, "\xC2\xA0")) {
  }
  while (strip_suffix(text, " ") || strip_suffix(text, "\t") || strip_suffix(text, "\xC2\xA0")) {
  }
  return text;
}

/// Whether `text` is one of the lower-case ASCII `words`, in any letter case.
inline bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(), [text](std::string_view word) {
    return std::equal(text.begin(), text.end(), word.begin(), word.end(),
                      [](char a, char b) { return to_lower(a) == b; });
  });
}

/// Lower case for ASCII and, in UTF-8, for the Latin-1, Greek and Cyrillic alphabets.
inline std::string fold_case(std::string_view text) {
  std::string folded(text);
  for (std::size_t i = 0; i < folded.size(); ++i) {
    folded[i] = to_lower(folded[i]);
    const unsigned lead = static_cast<unsigned char>(folded[i]);
    const unsigned next = static_cast<unsigned char>(folded[i + 1]);
    if ((lead & 0xE0U) != 0xC0U || (next & 0xC0U) != 0x80U) continue;
    const unsigned code = (lead & 0x1FU) << 6U | (next & 0x3FU);
    const bool capital = (code >= 0xC0 && code <= 0xDE && code != 0xD7) ||
                         (code >= 0x391 && code <= 0x3AB) || (code >= 0x410 && code <= 0x42F);
    if (!capital) continue;
    folded[i] = static_cast<char>(0xC0U | (code + 0x20U) >> 6U);
    folded[i + 1] = static_cast<char>(0x80U | ((code + 0x20U) & 0x3FU));
  }
  return folded;
}

/// At most so many bytes of whole UTF-8 characters, and "..." if there are more.
inline std::string cut_short(std::string_view text, std::size_t most) {
  if (text.size() <= most) return std::string(text);
  while (most > 0 && (static_cast<unsigned char>(text[most]) >> 6U) == 2) --most;
  return std::string(text.substr(0, most)) + "...";
}

/// With spaces for control characters, which would break a line or steer the terminal.
inline std::string printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return text;
}

/// A user's text within a message.
inline std::string in_quotes(std::string_view text) {
  return '"' + printable(cut_short(text, 60)) + '"';
}

}  // namespace evidence::spelling
