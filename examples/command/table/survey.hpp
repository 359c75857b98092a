#pragma once

// What each column holds, as the first rows show it.

#include "command/table/date.hpp"
#include "command/table/record.hpp"
#include "command/table/table.hpp"

namespace command::detail {

using SampleRows = std::vector<const Record*>;

/// Whether a field goes 0, 1, 2, ... or 1, 2, 3, ... down the rows.
inline bool counts_rows(const SampleRows& rows, std::size_t field) {
  double expected = 0;
  for (const Record* row : rows) {
    const auto number = to_number(row->fields[field].text);
    if (number && row == rows[0] && number->value == 1) expected = 1;
    if (!number || number->value != expected++) return false;
  }
  return rows.size() > 1;
}

inline bool is_counter_name(std::string_view name) {
  return is_one_of(name, {"index", "idx", "id", "row", "rowid", "rownames", "row.names", "no",
                          "no.", "nr", "obs", "#", "...1", "level_0"});
}

/// Whether a name is like "subject", "patient_id" or "OrderID", whose numbers are only labels.
inline bool is_numbering_name(std::string_view name) {
  const bool ends_in_id = strip_suffix(name, "ID") || strip_suffix(name, "Id");
  if (ends_in_id) return name.empty() || to_lower(name.back()) == name.back();  // not "ACID"
  return is_one_of(name.substr(name.find_last_of(" _.-") + 1), {"id", "key", "zip"}) ||
         is_one_of(name, {"subject", "patient", "participant", "batch", "group", "site", "school"});
}

/// Whether nearly every row has a value of its own, which then says nothing of another row.
inline bool is_distinct(const SampleRows& rows, std::size_t field) {
  std::set<std::string_view> values;
  for (const Record* row : rows) values.insert(row->fields[field].text);
  return 10 * values.size() > 9 * rows.size();
}

/// A cell such as 20240131 is a date only if the format would write it just so.
inline bool is_date(std::string_view text, bool is_number,
                    const std::optional<std::string>& format) {
  if (is_number && (!format || text.size() < 6)) return false;
  const auto date = to_date(text, format);
  return date && (!is_number || date_text(*date, format->c_str()) == text);
}

inline Column survey_column(const SampleRows& rows, std::size_t field, std::string heading,
                            const TableOptions& options) {
  Column column;
  std::size_t numbers = 0;
  std::size_t words = 0;
  std::size_t dates = 0;
  std::size_t flags = 0;
  std::set<std::string_view> signs;
  std::string unsigned_text;
  for (const Record* row : rows) {
    const std::string_view text = row->fields[field].text;
    const CellKind kind = kind_of(text);
    if (kind == CellKind::missing) continue;
    if (is_date(text, kind != CellKind::word, options.date_format)) ++dates;
    if (kind == CellKind::word) {
      if (words++ == 0) column.example = unescape(row->fields[field]);
      if (to_flag(text)) ++flags;
      continue;
    }
    ++numbers;
    if (text == "0" || text == "1") ++flags;
    if (kind == CellKind::number) signs.insert(split_sign(text, unsigned_text));
  }
  if (signs.size() == 1) column.sign = *signs.begin();

  // It takes three words to a number to make a column text. Short of that, each word is an error.
  if (dates > 0 && (words > 0 ? 2 * dates > words + numbers : dates == numbers)) {
    column.kind = ColumnKind::dates;
  } else if (words > 0 && flags == words + numbers) {
    column.kind = ColumnKind::flags;
  } else if (words > 0 && words >= 3 * numbers) {
    column.kind = ColumnKind::text;
    column.is_identifier = is_distinct(rows, field);
  } else if (numbers > 0) {
    const bool is_counter = is_counter_name(heading) && counts_rows(rows, field);
    column.kind = is_counter ? ColumnKind::row_labels : ColumnKind::numbers;
    column.is_numbering = is_numbering_name(heading) &&
                          std::all_of(rows.begin(), rows.end(), [field](const Record* row) {
                            const auto number = to_number(row->fields[field].text);
                            return !number || number->value == std::floor(number->value);
                          });
    column.is_identifier = column.is_numbering && is_distinct(rows, field);
  }
  column.has_values =
      !signs.empty() || column.kind == ColumnKind::dates || column.kind == ColumnKind::flags;
  column.heading = std::move(heading);
  return column;
}

}  // namespace command::detail
