#pragma once

#include "command/table/surroundings.hpp"
#include "command/table/survey.hpp"

#include <map>

namespace command::reader {

struct Layout {
  Delimiter delimiter{','};
  Shape shape;
  std::string header;           ///< the start of its line
  std::optional<char> decimal;  ///< unset if the first rows do not tell
  std::size_t labels = 0;       ///< fields before the first column: 1 for row labels, else 0
  std::vector<Column> columns;
  std::string why_unnamed;  ///< why no column can be chosen by name, if that is so
  bool header_is_unplaced = false;
  std::size_t totals_line = 0;  ///< of a last row of totals with no label, once that is found

  std::size_t width() const { return labels + columns.size(); }

  /// `column 3 ("x")`, for an index from 0.
  std::string describe(std::size_t column) const {
    const std::string& heading = columns[column].heading;
    return concat("column ", column + 1, heading.empty() ? "" : " (" + in_quotes(heading) + ")");
  }
};

/// The decimal mark that most cells can only be read with. 1.234 and 1,234 speak for neither.
inline std::optional<char> find_decimal(const SampleRows& rows, const Layout& layout,
                                        const std::optional<std::string>& date_format) {
  std::size_t points = 0;
  std::size_t commas = 0;
  for (const Record* row : rows) {
    for (std::size_t field = layout.labels; field < row->width(); ++field) {
      const evidence::Cell cell = cell_of(row->fields[field].text, date_format);
      if (!layout.shape.holds_numbers(field) || cell.kind != evidence::Cell::Kind::text) continue;
      if (!contains(cell.text, '.') && !contains(cell.text, ',')) continue;
      std::string text;
      split_sign(cell.text, text);
      const bool point = to_number(text, '.').has_value();
      if (point != to_number(text, ',').has_value()) ++(point ? points : commas);
    }
  }
  if (points + commas == 0) return std::nullopt;
  return commas > points ? ',' : '.';
}

/// Whether a header is one name short because R or pandas wrote row names: row numbers, or distinct
/// quoted labels that are no dates, under a first name that could not be theirs.
inline bool has_row_names(const SampleRows& rows, const std::vector<Field>& names) {
  if (names.empty() || evidence::is_counter_name(names[0].text)) return false;
  if (counts_rows(rows, 0) && (names.size() > 1 || names[0].quoted)) return true;
  std::set<std::string_view> seen;
  return names[0].quoted && std::all_of(rows.begin(), rows.end(), [&seen](const Record* row) {
           const Field& label = row->fields[0];
           const bool date_or_value = !label.text.empty() && is_digit(label.text[0]) &&
                                      !std::all_of(label.text.begin(), label.text.end(), is_digit);
           const bool all_quoted = std::all_of(row->fields.begin(), row->fields.end(),
                                               [](const Field& field) { return field.quoted; });
           return label.quoted && !all_quoted && !date_or_value && seen.insert(label.text).second;
         });
}

/// Lines the header's names up with the fields of a row, and decides on row labels.
inline std::vector<Field> place_names(const Record& header, const Sample& sample,
                                      const SampleRows& rows, const TableOptions& options,
                                      Layout& layout) {
  std::vector<Field> names = names_in(header, sample);
  std::size_t used = 0;
  for (const Record* row : rows) used = std::max(used, row->used_width());
  if (names.size() > sample.width || names.size() + 1 < used) {
    refuse("the header on line ", header.line, " has ", count_of(names.size(), "name"),
           ", but the rows have ", count_of(used, "field"), ": check --skip and --delimiter");
  }
  if (names.size() < sample.width && header.used_width() + 1 == used) names.resize(used - 1);
  if (names.size() >= used) {
    const bool unnamed = names.size() > 1 && is_one_of(names[0].text, {"", "unnamed: 0"});
    layout.labels = options.row_labels.value_or(unnamed) ? 1 : 0;
  } else if (options.row_labels.value_or(has_row_names(rows, names))) {
    layout.labels = 1;
    names.insert(names.begin(), Field{});
  } else if (!options.row_labels) {
    layout.header_is_unplaced = true;
    layout.why_unnamed =
        concat("the header on line ", header.line, " has ", count_of(names.size(), "name"), " for ",
               count_of(used, "field"),
               ", so columns go by number (give --row-labels if the first field has no name, or "
               "--no-row-labels if the last has none)");
    names.clear();
  }
  return names;
}

inline void name_columns(std::vector<Column>& columns) {
  std::map<std::string_view, int> uses;
  for (const Column& column : columns) ++uses[column.heading];
  for (std::size_t i = 0; i < columns.size(); ++i) {
    Column& column = columns[i];
    const std::string number = "column " + std::to_string(i + 1);
    column.name = column.heading.empty() ? number : column.heading;
    if (!column.heading.empty() && uses[column.heading] > 1) column.name += " (" + number + ")";
  }
}

/// The sample's rows of full width, down to the end of the table.
inline SampleRows rows_of(const Sample& sample, const Shape& shape, std::size_t first) {
  SampleRows rows;
  Interruption interruption(shape);
  for (std::size_t i = first; i < sample.records.size() && !interruption.ends_table(); ++i) {
    const Record& record = sample.records[i];
    if (i > first && record.line > sample.records[i - 1].line + sample.records[i - 1].lines) {
      interruption.add_empty_line();
    }
    if (i > first ? interruption.add(record) : record.is_comment(sample.width)) continue;
    interruption = Interruption(shape);
    if (record.width() == sample.width) rows.push_back(&record);
  }
  return rows;
}

/// pandas writes each level of an index with no name, and calls it "Unnamed: 0" on reading it back.
inline void mark_indices(Layout& layout) {
  bool is_leading = layout.labels > 0 && !layout.header.empty();
  for (Column& column : layout.columns) {
    is_leading = is_leading && column.heading.empty();
    if (is_leading || starts_with(column.heading, "Unnamed: ")) column.kind = ColumnKind::index;
  }
}

/// Discovers the layout from the start of the source, and leaves the source at the first row.
inline Layout discover_layout(Source& source, const TableOptions& options, Notices& notices) {
  if (options.date_format) check_date_format(*options.date_format);
  const Sample sample = sample_table(source, options);
  if (sample.records.empty()) refuse("there are no rows");
  if (sample.width == 0) {
    refuse("found no rows of numbers in the text that starts on line ", sample.records[0].line,
           " (", sample.records[0].excerpt(), "): if there should be, give --delimiter or --skip");
  }
  if (sample.width > max_columns) refuse("there are more columns than the limit of ", max_columns);
  Layout layout;
  layout.shape = Shape(sample);
  const Top top = TopFinder(sample, layout.shape, options).find();
  const SampleRows rows = rows_of(sample, layout.shape, top.data);
  if (rows.empty()) refuse("there are no rows of numbers below the header: check --skip");
  report_above(sample, top, notices);

  layout.delimiter = sample.delimiter;
  std::vector<Field> names;
  if (top.header) {
    names = place_names(sample.records[*top.header], sample, rows, options, layout);
    layout.header = sample.records[*top.header].excerpt();
  } else {
    layout.labels = options.row_labels.value_or(false) ? 1 : 0;
    layout.why_unnamed = "there is no header, so columns go by number";
  }
  if (!layout.why_unnamed.empty()) notices.push_back(layout.why_unnamed);
  if (layout.labels > 0 && !options.row_labels) {
    notices.emplace_back(
        "the first field has no name: took it for row labels, which are not a column (give "
        "--no-row-labels if it is one)");
  }
  names.resize(sample.width);
  layout.decimal =
      options.decimal ? options.decimal : find_decimal(rows, layout, options.date_format);
  for (std::size_t field = layout.labels; field < sample.width; ++field) {
    layout.columns.push_back(
        survey_column(rows, field, unescape(names[field]), layout.decimal.value_or('.'), options));
  }
  // Delimiters that end every line make no column, unless a longer file may yet fill it.
  const bool seen_all = source.is_last() && sample.records.size() < sample_records;
  while ((top.header || seen_all) && !layout.columns.empty() &&
         layout.columns.back().heading.empty() &&
         std::all_of(rows.begin(), rows.end(),
                     [&](const Record* row) { return row->used_width() < layout.width(); })) {
    layout.columns.pop_back();
  }
  if (layout.columns.empty()) refuse("there are no columns beside the row labels");
  name_columns(layout.columns);
  mark_indices(layout);

  const Record& first = sample.records[top.data];
  source.consume(static_cast<std::size_t>(first.text.data() - source.text().data()),
                 first.line - source.line());
  return layout;
}

}  // namespace command::reader
