#pragma once

#include "command/table/cell_reader.hpp"
#include "command/table/selection.hpp"

namespace command::detail {

/// How often something happened, and on which line first.
struct Tally {
  std::size_t count = 0;
  std::size_t first_line = 0;

  void add(std::size_t line, std::size_t times = 1) {
    if (count == 0) first_line = line;
    count += times;
  }
};

enum Event : std::size_t { dropped, comment, grouped, summary_kept, event_count };
using Tallies = std::array<Tally, event_count>;

/// What a stretch of text gave. Its lines and its levels count from 0, so that it can be read
/// before the text above it.
struct Batch {
  Block block;
  std::vector<Levels> levels;  ///< for each place in a row
  std::size_t bytes = 0;
  std::size_t lines = 0;
  Tallies tallies;
  bool ends_table = false;   ///< whether the text after `bytes` is no part of the table
  bool rows_follow = false;  ///< whether that text may hold another
  std::string error;         ///< about the line at which reading stopped; follows "line 7"
};

/// Turns text into rows. A plain row takes one pass; any other is split into fields.
class RowParser {
 public:
  RowParser(const Layout& layout, const Selection& selection, const std::vector<Coding>& codings,
            const TableOptions& options)
      : layout_(layout),
        options_(options),
        cells_(layout, options),
        slots_(layout.width()),
        width_(selection.columns.size()) {
    for (std::size_t i = 0; i < width_; ++i) {
      const Column& column = layout.columns[selection.columns[i]];
      const Reading reading = codings[i].reading;
      const Use use = reading == Reading::number && column.sign.empty() ? Use::number : Use::coded;
      slots_[layout.labels + selection.columns[i]] = {use, reading, i};
      has_codes_ = has_codes_ || use == Use::coded;
    }
    for (const std::size_t column : selection.assumed_empty)
      slots_[layout.labels + column].use = Use::empty;
  }

  /// Reads up to the end of `text` or of the table, an error, or lines that need more text.
  void parse(std::string_view text, bool is_last, Batch& result) const {
    Batch batch;  // apart in memory from the other thread's
    Block& block = batch.block = std::move(result.block);
    block.lines.clear();
    block.width = width_;
    batch.levels.resize(has_codes_ ? width_ : 1);
    const char* const end = text.data() + text.size();
    const char* position = text.data();
    const char* judged = position;  // the table is known to go on up to here
    Record record;
    while (position != end) {
      const std::size_t offset = block.rows() * width_;
      if (block.values.size() < offset + width_) block.values.resize(offset + width_ + 4096);
      double* const row = &block.values[offset];
      if (const char* const next = read_plain_row(position, end, row, batch)) {
        block.lines.push_back(record.line++);
        position = next;
        continue;
      }
      const std::string_view rest(position, static_cast<std::size_t>(end - position));
      if (position >= judged && (judged = next_row(rest, is_last, batch)) == nullptr) break;
      if (!split_record(rest, is_last, layout_.delimiter, record)) break;
      if (read_record(record, row, batch)) block.lines.push_back(record.line);
      if (!batch.error.empty()) break;
      position += record.text.size();
      record.line += record.lines;
    }
    block.values.resize(block.rows() * width_);
    batch.bytes = static_cast<std::size_t>(position - text.data());
    batch.lines = record.line;
    result = std::move(batch);
  }

 private:
  enum class Use { none, empty, number, coded };
  struct Slot {
    Use use = Use::none;
    Reading reading = Reading::number;
    std::size_t place = 0;  ///< in a delivered row
  };

  const Column& column_at(std::size_t field) const {
    return layout_.columns[field - layout_.labels];
  }

  std::optional<Number> read_cell(const Field& cell, std::size_t field, Batch& batch) const {
    const Slot& slot = slots_[field];
    return cells_.read(cell, column_at(field), slot.reading,
                       batch.levels[has_codes_ ? slot.place : 0]);
  }

  /// A cell of a plain row that is not a bare number. Returns where it ends, or null. Inlined, it
  /// would crowd the registers of the loop over numbers.
  [[gnu::noinline]] const char* read_plain_text(const char* start, bool quoted, const Slot& slot,
                                                double* row, Batch& batch) const {
    const char* end = quoted ? start : layout_.delimiter.field_end(start);
    while (quoted && *end != '"' && *end != '\\' && !is_line_end(*end)) ++end;
    const std::string_view text = trim({start, static_cast<std::size_t>(end - start)});
    if (slot.use == Use::empty ? !text.empty() : layout_.shape.is_summary(text)) return nullptr;
    if (slot.use != Use::coded) return end;
    const auto number = read_cell({text}, static_cast<std::size_t>(&slot - slots_.data()), batch);
    if (!number || number->grouped) return nullptr;
    row[slot.place] = number->value;
    return end;
  }

  /// Returns the start of the next line, or null if this one needs more care.
  const char* read_plain_row(const char* position, const char* end, double* row,
                             Batch& batch) const {
    const Delimiter delimiter = layout_.delimiter;
    const char quoted_decimal = cells_.assumed_decimal();
    const char bare_decimal =
        quoted_decimal == delimiter.symbol() ? no_decimal_mark : quoted_decimal;
    position = delimiter.skip_padding(position);
    if (*position == '#' || *position == '`') return nullptr;
    bool expect_long = false;  // a number tends to be written like the one before it
    for (auto slot = slots_.begin();;) {
      const bool quoted = *position == '"';
      const char* const start = position += quoted ? 1 : 0;
      if (slot->use == Use::number) {
        const char decimal = quoted ? quoted_decimal : bare_decimal;
        position = expect_long ? scan_number(start, end, decimal, row[slot->place])
                               : scan_short_number(start, end, decimal, row[slot->place]);
      } else {
        position = read_plain_text(start, quoted, *slot, row, batch);
      }
      if (position == nullptr) return nullptr;
      expect_long = position - start > 16;
      if (quoted && *position++ != '"') return nullptr;
      const char* const field_end = position;
      position = delimiter.skip_padding(position);
      if (++slot == slots_.end()) break;
      if (delimiter.is_blanks()) {
        if (position == field_end || is_line_end(*position)) return nullptr;
      } else {
        if (*position != delimiter.symbol()) return nullptr;
        position = delimiter.skip_padding(position + 1);
      }
    }
    while (*position == delimiter.symbol()) ++position;
    return is_line_end(*position) ? after_line_end(position, end) : nullptr;
  }

  /// Looks past the lines that are no rows. Returns where the next row starts, or null if the table
  /// ends here or more text is needed to tell.
  const char* next_row(std::string_view text, bool is_last, Batch& batch) const {
    Interruption interruption(layout_.shape);
    for (Record record; next_record(text, is_last, layout_.delimiter, record);) {
      if (!interruption.add(record)) return record.text.data();
      batch.ends_table = batch.rows_follow = interruption.ends_table();
      if (batch.ends_table) return nullptr;
    }
    if (is_last && options_.needs_every_row && interruption.touches_table()) return text.data();
    batch.ends_table = is_last;
    return nullptr;
  }

  /// Returns whether the record gave a row. If not, it may have set `batch.error`.
  bool read_record(const Record& record, double* row, Batch& batch) const {
    const auto reject = [&](bool others_are_sound, const auto& describe) {
      if (options_.drop_missing) {
        batch.tallies[dropped].add(record.line);
      } else {
        batch.error =
            describe() + (others_are_sound ? " (--drop-missing leaves such rows out)" : "");
      }
      return false;
    };
    if (record.used_width() == 0) {
      const bool is_row = options_.needs_every_row && record.width() >= slots_.size();
      return is_row && reject(true, [] { return std::string(" is an empty row"); });
    }
    if (record.is_comment(slots_.size())) {
      batch.tallies[comment].add(record.line);
      return false;
    }
    if (record.excerpt() == layout_.header && layout_.shape.is_text(record)) {
      return reject(true,
                    [] { return std::string(" repeats the header, as a second table would"); });
    }
    if (record.width() < slots_.size() || record.used_width() > slots_.size()) {
      return reject(true, [&] {
        return concat(" has ", count_of(record.width(), "field"), ", but the table has ",
                      slots_.size(), ": ", record.excerpt());
      });
    }
    bool has_groups = false;
    for (std::size_t field = layout_.labels; field < slots_.size(); ++field) {
      const Use use = slots_[field].use;
      const std::string_view text = record.fields[field].text;
      const auto where = [&] { return ", " + layout_.describe(field - layout_.labels) + ": "; };
      if (use == Use::empty && to_number(text)) {
        batch.error = where() + "a number in a column that was left out because its first rows " +
                      "are empty: choose the columns with --inputs";
        return false;
      }
      if (use == Use::none || use == Use::empty) continue;
      if (const auto number = read_cell(record.fields[field], field, batch)) {
        row[slots_[field].place] = number->value;
        has_groups = has_groups || number->grouped;
        continue;
      }
      const Column& column = column_at(field);
      const Reading reading = slots_[field].reading;
      if (cells_.is_ambiguous(text, column)) {
        batch.error = where() + in_quotes(text) + " may have a decimal mark or a thousands " +
                      "separator: give --decimal . or --decimal ,";
      } else if (layout_.shape.cells(record).words > 1 && record.is_distinct_words()) {
        batch.error = concat(" (", record.excerpt(), ") looks like the header of a second table: ",
                             "remove it, or the table, or give --skip to read that one");
      } else {
        reject(column.has_values || (reading == Reading::level && !column.example.empty()),
               [&] { return where() + cells_.fault_in(text, column, reading); });
      }
      return false;
    }
    if (has_groups) batch.tallies[grouped].add(record.line);
    if (layout_.shape.is_summary(record)) batch.tallies[summary_kept].add(record.line);
    return true;
  }

  const Layout& layout_;
  const TableOptions& options_;
  CellReader cells_;
  std::vector<Slot> slots_;  ///< for each field
  std::size_t width_;
  bool has_codes_ = false;
};

}  // namespace command::detail
