#pragma once

// What each column holds, as the first rows show it. That is all that a plain fit can wait for.

#include "command/table/date.hpp"
#include "command/table/record.hpp"
#include "command/table/table.hpp"

namespace command::reader {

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

/// A cell as the library takes it. One such as 20240131 is a date only if the format would write it
/// just so.
inline evidence::Cell cell_of(std::string_view text, const std::optional<std::string>& format) {
  const auto time = format ? to_time(text, format) : std::nullopt;
  const bool is_date =
      time &&
      (!to_number(text) ||
       (text.size() >= 6 && (time->zone || formatted_date(time->days, format->c_str()) == text)));
  return is_date ? evidence::Cell::of_time(time->days, time->zone, text)
                 : evidence::Cell::of_text(text);
}

inline Column survey_column(const SampleRows& rows, std::size_t field, std::string heading,
                            char decimal, const TableOptions& options) {
  using evidence::InputKind;
  Column column;
  evidence::ColumnSurvey survey(heading, evidence::Use::any, decimal);
  for (const Record* row : rows) {
    const std::string_view text = row->fields[field].text;
    const evidence::Cell cell = cell_of(text, options.date_format);
    const auto number = cell.kind == evidence::Cell::Kind::text ? to_number(text) : std::nullopt;
    survey.add(number ? evidence::Cell::of_number(number->value, text) : cell);
    const CellKind kind = number ? CellKind::number : kind_of(text);
    if (kind == CellKind::word && column.example.empty())
      column.example = unescape(row->fields[field]);
    column.has_numbers = column.has_numbers || kind == CellKind::number;
    column.has_gaps = column.has_gaps || kind == CellKind::missing;
  }
  column.kind = survey.is_empty()                        ? ColumnKind::empty
                : survey.has_words()                     ? ColumnKind::text
                : survey.has_flags()                     ? ColumnKind::flags
                : survey.kind() == InputKind::date       ? ColumnKind::dates
                : survey.kind() == InputKind::identifier ? ColumnKind::row_labels
                                                         : ColumnKind::numbers;
  if (survey.kind() == InputKind::number) column.sign = survey.input().unit;
  column.heading = std::move(heading);
  return column;
}

}  // namespace command::reader
