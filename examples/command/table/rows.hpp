#pragma once

#include "command/table/selection.hpp"

#include <list>

namespace command::reader {

/// How often something happened, and on which line first.
struct Tally {
  std::size_t count = 0;
  std::size_t first_line = 0;

  void add(std::size_t line, std::size_t times = 1) {
    if (count == 0) first_line = line;
    count += times;
  }
};

inline constexpr const char* drop_advice = " (--drop-missing leaves such rows out)";

enum Event : std::size_t { dropped, comment, grouped, summary_kept, event_count };
using Tallies = std::array<Tally, event_count>;

/// A cell that the library is to see.
struct TextCell {
  std::uint32_t row;
  std::uint32_t place;
  std::string_view text;
};

/// What a stretch of text gave. Its lines count from 0, so that it can be read before the text
/// above it.
struct Batch {
  Block block;  ///< with NaN for each cell that is no bare number
  std::vector<TextCell> texts;
  std::list<std::string> unescaped;  ///< holds the texts that the source does not
  std::size_t bytes = 0;
  std::size_t lines = 0;
  Tallies tallies;
  bool ends_table = false;   ///< whether the text after `bytes` is no part of the table
  bool rows_follow = false;  ///< whether that text may hold another
  std::string error;         ///< about the line at which reading stopped; follows "line 7"

  void list(std::size_t place, std::string_view text) {
    texts.push_back(
        {static_cast<std::uint32_t>(block.rows()), static_cast<std::uint32_t>(place), text});
  }
};

/// Turns text into rows. A plain row takes one pass; any other is split into fields.
class RowParser {
 public:
  /// Only for a place that `lists` do even the bare numbers become `Batch::texts`.
  RowParser(const Layout& layout, const Selection& selection, const std::vector<bool>& numeric,
            const std::vector<bool>& lists, const TableOptions& options)
      : layout_(layout),
        options_(options),
        // With semicolons, 1.234 may well be a thousand and more.
        decimal_(layout.decimal.value_or(layout.delimiter.symbol() == ';' ? no_decimal_mark : '.')),
        slots_(layout.width()),
        width_(selection.columns.size()) {
    for (std::size_t i = 0; i < width_; ++i) {
      const Column& column = layout.columns[selection.columns[i]];
      const bool is_bare = column.sign.empty() && column.kind != ColumnKind::flags;
      Slot& slot = slots_[layout.labels + selection.columns[i]];
      if (slot.use != Use::none) {  // It is copied too.
        slot.lists = true;
      } else {
        slot = {!numeric[i] ? Use::text
                : is_bare   ? Use::number
                            : Use::quantity,
                lists[i] || !is_bare, i};
      }
    }
    for (const std::size_t column : selection.assumed_empty)
      slots_[layout.labels + column].use = Use::empty;
    for (std::size_t field = 0; field < slots_.size(); ++field)
      slots_[field].holds_numbers = layout.shape.holds_numbers(field);
  }

  /// Reads up to the end of `text` or of the table, an error, or lines that need more text.
  void parse(std::string_view text, bool is_last, Batch& result) const {
    Batch batch;  // apart in memory from the other thread's
    Block& block = batch.block = std::move(result.block);
    block.lines.clear();
    block.width = width_;
    (batch.texts = std::move(result.texts)).clear();
    const char* const end = text.data() + text.size();
    const char* position = text.data();
    const char* judged = position;  // the table is known to go on up to here
    Record record;
    while (position != end) {
      const std::size_t offset = block.rows() * width_;
      if (block.values.size() < offset + width_) block.values.resize(offset + width_ + 4096);
      const std::size_t texts = batch.texts.size();
      if (const char* const next = read_plain_row(position, end, offset, batch)) {
        block.lines.push_back(record.line++);
        position = next;
        continue;
      }
      batch.texts.resize(texts);
      const std::string_view rest(position, static_cast<std::size_t>(end - position));
      if (position >= judged && (judged = next_row(rest, is_last, batch)) == nullptr) break;
      if (!split_record(rest, is_last, layout_.delimiter, record)) break;
      if (read_record(record, offset, batch)) block.lines.push_back(record.line);
      if (!batch.error.empty()) {
        batch.texts.resize(texts);
        break;
      }
      position += record.text.size();
      record.line += record.lines;
    }
    block.values.resize(block.rows() * width_);
    batch.bytes = static_cast<std::size_t>(position - text.data());
    batch.lines = record.line;
    result = std::move(batch);
  }

 private:
  enum class Use { none, empty, text, quantity, number };
  struct Slot {
    Use use = Use::none;
    bool lists = false;
    std::size_t place = 0;  ///< in a delivered row
    bool holds_numbers = false;
  };
  enum class Spelling { plain, grouped, ambiguous, other };

  Spelling read_cell(std::string_view text, const Slot& slot, std::size_t offset,
                     Batch& batch) const {
    double& value = batch.block.values[offset + slot.place] = NAN;
    Spelling found = Spelling::other;
    if (std::string rest; slot.use != Use::text) {
      const bool has_sign = !split_sign(text, rest).empty();
      const auto number = layout_.decimal ? to_number(rest, *layout_.decimal) : to_number(rest);
      const auto other = layout_.decimal || !number ? std::nullopt : to_number(rest, ',');
      if (number) found = number->grouped ? Spelling::grouped : Spelling::plain;
      if (other && other->value != number->value && (number->grouped || decimal_ != '.'))
        found = Spelling::ambiguous;
      if (number && !has_sign) value = number->value;
    }
    if (slot.lists || std::isnan(value)) batch.list(slot.place, text);
    return found;
  }

  /// A cell of a plain row that is not a bare number. Returns where it ends, or null. Inlined, it
  /// would crowd the registers of the loop over numbers.
  [[gnu::noinline]] const char* read_plain_text(const char* start, bool quoted, const Slot& slot,
                                                std::size_t offset, Batch& batch,
                                                bool& is_row) const {
    const char* end = quoted ? start : layout_.delimiter.field_end(start);
    while (quoted && *end != '"' && !is_line_end(*end)) ++end;
    const std::string_view text = trim({start, static_cast<std::size_t>(end - start)});
    if (slot.use == Use::empty ? !text.empty() : layout_.shape.is_summary(text)) return nullptr;
    is_row = is_row || (slot.holds_numbers && !text.empty() &&
                        is_digit(text[text[0] == '-' && text.size() > 1 ? 1 : 0]));
    if (slot.use < Use::text) return end;
    const Spelling found = read_cell(text, slot, offset, batch);
    is_row = is_row || found == Spelling::plain;
    const bool is_usual = found == Spelling::other ? slot.use != Use::number || is_missing(text)
                                                   : found == Spelling::plain;
    return is_usual ? end : nullptr;
  }

  /// Returns the start of the next line, or null if this one needs more care, as does one with no
  /// number where rows have them.
  const char* read_plain_row(const char* position, const char* end, std::size_t offset,
                             Batch& batch) const {
    const Delimiter delimiter = layout_.delimiter;
    const char bare_decimal = decimal_ == delimiter.symbol() ? no_decimal_mark : decimal_;
    double* const row = &batch.block.values[offset];
    position = delimiter.skip_padding(position);
    if (*position == '#' || *position == '`') return nullptr;
    bool expect_long = false;  // a number tends to be written like the one before it
    bool has_number = false;
    bool has_other_value = false;
    for (auto slot = slots_.begin();;) {
      const bool quoted = *position == '"';
      const char* const start = position + (quoted ? 1 : 0);
      const char decimal = quoted ? decimal_ : bare_decimal;
      position = slot->use != Use::number ? nullptr
                 : expect_long            ? scan_number(start, end, decimal, row[slot->place])
                               : scan_short_number(start, end, decimal, row[slot->place]);
      if (position != nullptr) {
        has_number = true;
        if (slot->lists)
          batch.list(slot->place, {start, static_cast<std::size_t>(position - start)});
      } else {
        position = read_plain_text(start, quoted, *slot, offset, batch, has_other_value);
        if (position == nullptr) return nullptr;
      }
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
    const bool is_row = (has_number || has_other_value) && is_line_end(*position);
    return is_row ? after_line_end(position, end) : nullptr;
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
  bool read_record(const Record& record, std::size_t offset, Batch& batch) const {
    const auto reject = [&](const std::string& reason) {
      if (options_.drop_missing) {
        batch.tallies[dropped].add(record.line);
      } else {
        batch.error = reason + drop_advice;
      }
      return false;
    };
    if (record.used_width() == 0 && !(options_.needs_every_row && record.width() >= slots_.size()))
      return false;
    if (record.is_comment(slots_.size())) {
      batch.tallies[comment].add(record.line);
      return false;
    }
    if (record.excerpt() == layout_.header &&
        (layout_.shape.is_text(record) || !record.has_number()))
      return reject(" repeats the header, as a second table would");
    if (record.width() < slots_.size() || record.used_width() > slots_.size()) {
      return reject(concat(" has ", count_of(record.width(), "field"), ", but the table has ",
                           slots_.size(), ": ", record.excerpt()));
    }
    if (layout_.shape.cells(record).words > 1 && record.is_distinct_words()) {
      batch.error = concat(" (", record.excerpt(), ") looks like the header of a second table: ",
                           "remove it, or the table, or give --skip to read that one");
      return false;
    }
    bool has_groups = false;
    for (std::size_t field = layout_.labels; field < slots_.size(); ++field) {
      const Slot& slot = slots_[field];
      std::string_view text = record.fields[field].text;
      const auto where = [&] { return ", " + layout_.describe(field - layout_.labels) + ": "; };
      if (slot.use == Use::empty && to_number(text)) {
        batch.error = where() + "a number in a column that was left out because its first rows " +
                      "are empty: choose the columns with --inputs";
        return false;
      }
      if (slot.use < Use::text) continue;
      if (contains(text, '"')) text = batch.unescaped.emplace_back(unescape(record.fields[field]));
      const Spelling found = read_cell(text, slot, offset, batch);
      has_groups = has_groups || found == Spelling::grouped;
      if (found != Spelling::ambiguous) continue;
      batch.error = where() + in_quotes(text) + " may have a decimal mark or a thousands " +
                    "separator: give --decimal . or --decimal ,";
      return false;
    }
    if (has_groups) batch.tallies[grouped].add(record.line);
    if (layout_.shape.is_summary(record)) batch.tallies[summary_kept].add(record.line);
    return true;
  }

  const Layout& layout_;
  const TableOptions& options_;
  char decimal_;             ///< the mark that a number may have without a closer look
  std::vector<Slot> slots_;  ///< for each field
  std::size_t width_;
};

}  // namespace command::reader
