#pragma once

#include "command/table/cell.hpp"
#include "command/table/source.hpp"

#include <set>

namespace command::reader {

struct Field {
  std::string_view text;  ///< trimmed, without its quotes, and with inner quotes still escaped
  bool quoted = false;
};

inline bool doubles_quotes(std::string_view text) {
  for (std::size_t i = text.find('"'); i < text.size(); i = text.find('"', i + 2)) {
    if (text.substr(i, 2) != "\"\"") return false;
  }
  return true;
}

/// RFC 4180 comes first: a backslash escapes a quote only in a field where some quote is not
/// doubled.
inline std::string unescape(const Field& field) {
  const std::string_view escape = doubles_quotes(field.text) ? "\"\"" : "\\\"";
  std::string text;
  for (std::size_t i = 0; i < field.text.size(); ++i) {
    if (field.quoted && field.text.substr(i, 2) == escape) ++i;
    text += field.text[i];
  }
  return text;
}

/// One row of fields: a line, or several if a quoted field has line ends in it.
struct Record {
  std::vector<Field> fields;  ///< cut off once there are more than `max_columns`
  std::string_view text;      ///< with its line end
  std::size_t line = 0;
  std::size_t lines = 0;

  std::size_t width() const { return fields.size(); }

  /// The width without any empty fields at the end.
  std::size_t used_width() const {
    std::size_t used = fields.size();
    while (used > 0 && fields[used - 1].text.empty()) --used;
    return used;
  }

  std::size_t count(CellKind kind) const {
    const auto matches = [kind](const Field& field) { return kind_of(field.text) == kind; };
    return static_cast<std::size_t>(std::count_if(fields.begin(), fields.end(), matches));
  }

  bool has_number() const { return count(CellKind::number) > 0; }

  /// Whether it is two or more words, all different, as a header is.
  bool is_distinct_words() const {
    std::set<std::string_view> words;
    for (const Field& field : fields) {
      if (kind_of(field.text) == CellKind::word) words.insert(field.text);
    }
    return words.size() > 1 && words.size() == used_width();
  }

  /// Whether a field is one of these names, in any letter case. Numbers are not names.
  bool holds_one_of(const std::vector<std::string>& names) const {
    std::set<std::string> folded;
    for (const std::string& name : names) {
      if (!to_number(name)) folded.insert(fold_case(name));
    }
    return std::any_of(fields.begin(), fields.end(), [&](const Field& field) {
      std::string_view name = field.text;
      return folded.count(fold_case(unescape(field))) > 0 ||
             (strip_prefix(name, "#") && folded.count(fold_case(trim(name))) > 0);
    });
  }

  /// A line that starts with # or a code fence, except for rows such as `#12,3.5` and `#N/A,3.5`.
  bool is_comment(std::size_t table_width) const {
    const std::string_view start = trim(text);
    if (starts_with(start, "```") || starts_with(start, "# ")) return true;
    if (!starts_with(start, "#") || is_missing(fields[0].text)) return false;
    return fields[0].text == "#" || width() != table_width || !has_number();
  }

  std::string excerpt() const {
    return in_quotes(trim(text.substr(0, text.find_first_of("\r\n"))));
  }
};

/// How fields are separated: by one character or, for ' ', by any run of blanks.
class Delimiter {
 public:
  explicit Delimiter(char symbol) : symbol_(symbol), other_(symbol == ' ' ? '\t' : symbol) {}

  char symbol() const { return symbol_; }
  bool is_blanks() const { return symbol_ == ' '; }
  bool ends_field(char c) const { return c == symbol_ || c == other_ || is_line_end(c); }

  const char* skip_padding(const char* position) const {
    while (*position == ' ' || (*position == '\t' && symbol_ != '\t')) ++position;
    return position;
  }

  const char* field_end(const char* position) const {
    while (!ends_field(*position)) ++position;
    return position;
  }

 private:
  char symbol_;
  char other_;
};

/// The quote that closes the one at `open`, or `end`. An inner quote is doubled. Only if the field
/// then goes on past its end may one follow a backslash, as R writes it. Between blanks, R's way
/// comes first.
inline const char* closing_quote(const char* open, const char* end, Delimiter delimiter) {
  const std::string_view text(open, static_cast<std::size_t>(end - open));
  std::size_t quote = text.find('"', 1);
  while (quote < text.size() && text[quote + 1] == '"') quote = text.find('"', quote + 2);
  if (quote < text.size() && delimiter.ends_field(text[quote + 1]) && !delimiter.is_blanks())
    return open + quote;
  std::size_t later = text.find_first_of("\"\r\n", 1);
  while (text[later] == '"' && text[later - 1] == '\\')
    later = text.find_first_of("\"\r\n", later + 1);
  const bool is_escaped = text[later] == '"' && delimiter.ends_field(text[later + 1]);
  return open + (is_escaped ? later : std::min(quote, text.size()));
}

inline std::size_t count_lines(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'))) ++count;
  }
  return count;
}

/// Splits the first record off `text`, which ends with a line end. Returns false if a quote is
/// still open and more text is to come. A quote that does not enclose a whole field is plain text.
inline bool split_record(std::string_view text, bool is_last, Delimiter delimiter, Record& record) {
  const char* const end = text.data() + text.size();
  const char* position = text.data();
  record.fields.clear();
  record.lines = 1;
  for (;;) {
    const char* const start = delimiter.skip_padding(position);
    Field field;
    if (*start == '"') {
      const char* const close = closing_quote(start, end, delimiter);
      if (close == end && !is_last) return false;
      if (close != end) {
        position = delimiter.is_blanks() ? close + 1 : delimiter.skip_padding(close + 1);
        field = {{start + 1, static_cast<std::size_t>(close - start - 1)},
                 delimiter.ends_field(*position)};
      }
    }
    if (field.quoted) {
      record.lines += count_lines(field.text);
    } else {
      position = delimiter.field_end(start);
      field.text = {start, static_cast<std::size_t>(position - start)};
    }
    field.text = trim(field.text);
    if (record.width() <= max_columns) record.fields.push_back(field);
    if (delimiter.is_blanks()) position = delimiter.skip_padding(position);
    if (is_line_end(*position)) break;
    if (!delimiter.is_blanks()) ++position;
  }
  record.text =
      text.substr(0, static_cast<std::size_t>(after_line_end(position, end) - text.data()));
  return true;
}

/// Splits the next record off `text` into `record`, which holds the one before it.
inline bool next_record(std::string_view& text, bool is_last, Delimiter delimiter, Record& record) {
  record.line += record.lines;
  record.lines = 0;
  if (text.empty() || !split_record(text, is_last, delimiter, record)) return false;
  text.remove_prefix(record.text.size());
  return true;
}

}  // namespace command::reader
