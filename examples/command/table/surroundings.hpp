#pragma once

// Notices of the lines above and below a table.

#include "command/table/header.hpp"

namespace command::reader {

inline void report_above(const Sample& sample, const Top& top, Notices& notices) {
  std::vector<const Record*> skipped;
  for (std::size_t i = 0; i < top.data; ++i) {
    const Record& record = sample.records[i];
    const bool is_comment = record.is_comment(sample.width);
    if (i == top.header) {
      if (!is_comment && !record.has_number()) continue;
      notices.push_back(concat("took ", is_comment ? "the comment on " : "", "line ", record.line,
                               " for column names (give --no-header if it is not)"));
    } else if (top.header && i > *top.header && !is_comment) {
      notices.push_back(
          concat("skipped line ", record.line, " (", record.excerpt(), ") as a row of units"));
    } else {
      skipped.push_back(&record);
    }
  }
  if (skipped.empty()) return;
  notices.push_back(concat("skipped ", count_of(skipped.size(), "line"),
                           " of text above the data, from line ", skipped[0]->line, " (",
                           skipped[0]->excerpt(), ")"));
}

/// Consumes the rest of the source. Refuses if it has more than `most_rows` rows, since that table
/// may be the one that was meant.
inline void report_below(Source& source, Delimiter delimiter, const Shape& shape,
                         std::optional<std::size_t> most_rows, Notices& notices) {
  std::size_t lines = 0;
  std::size_t rows = 0;
  std::string first;
  for (; !source.text().empty() || !source.is_last(); source.extend()) {
    std::string_view text = source.text();
    Record record;
    record.line = source.line();
    while (next_record(text, true, delimiter, record)) {
      if (record.used_width() == 0 || starts_with(record.text, "```")) continue;
      if (lines++ == 0) first = concat("line ", record.line, " (", record.excerpt(), ")");
      if (shape.has_width(record) && shape.role_of(record) == Role::row) ++rows;
    }
    source.consume(source.text().size(), record.line - source.line());
  }
  if (most_rows && rows > *most_rows) {
    refuse("a second and longer table seems to start on ", first,
           ": give --skip with the number of lines above the one to read, even if that is 0");
  }
  if (lines == 0) return;
  notices.push_back(concat("left out ", count_of(lines, "line"), " below the table, as ",
                           rows > 1 ? "a second table" : "totals or notes", ", from ", first));
}

}  // namespace command::reader
