#pragma once

// The one rule that tells a table from what surrounds it:
//
//   The longest run of lines of one width gives the table's shape: which columns hold numbers. A
//   line of that shape is a row, even if a cell is damaged. The table runs from the first row to
//   the last, unless something else is set apart between them. All that is no row is reported.

#include "command/table/date.hpp"
#include "command/table/sample.hpp"

namespace command::reader {

/// The cells of a line that lie in columns of numbers, or beyond the last column.
struct Cells {
  std::size_t numbers = 0;
  std::size_t malformed = 0;
  std::size_t words = 0;
};

/// What a line is to the table.
enum class Role { empty, comment, text, summary, row };

class Shape {
 public:
  Shape() = default;

  explicit Shape(const Sample& sample) : numeric_(sample.width) {
    std::vector<int> balance(sample.width);  // each column's numbers less its words
    std::set<std::string_view> labels;
    for (std::size_t i = sample.run_begin; i < sample.run_end; ++i) {
      const Record& record = sample.records[i];
      if (record.is_comment(width())) continue;
      for (std::size_t column = 0; column < width(); ++column) {
        const std::string_view text = record.fields[column].text;
        const CellKind kind = kind_of(text);
        if (kind != CellKind::missing) balance[column] += kind == CellKind::word ? -1 : 1;
        if (is_summary_label(text) && !is_totals_label(text) && !labels.insert(text).second) {
          levels_.emplace(text);
        }
      }
      used_width_ = std::max(used_width_, record.used_width());
    }
    for (std::size_t column = 0; column < width(); ++column) numeric_[column] = balance[column] > 0;
  }

  Role role_of(const Record& record) const {
    if (record.used_width() == 0) return Role::empty;
    if (record.is_comment(width())) return Role::comment;
    if (is_text(record)) return Role::text;
    return is_summary(record) ? Role::summary : Role::row;
  }

  std::size_t width() const { return numeric_.size(); }
  /// Without the empty fields that end every row.
  std::size_t used_width() const { return used_width_; }
  bool holds_numbers(std::size_t column) const { return column >= width() || numeric_[column]; }

  bool has_width(const Record& record) const {
    return record.width() >= used_width_ && record.used_width() <= width();
  }

  Cells cells(const Record& record) const {
    Cells cells;
    for (std::size_t column = 0; column < record.width(); ++column) {
      if (!holds_numbers(column)) continue;
      const CellKind kind = kind_of(record.fields[column].text);
      cells.numbers += kind == CellKind::number ? 1 : 0;
      cells.malformed += kind == CellKind::malformed ? 1 : 0;
      cells.words += kind == CellKind::word ? 1 : 0;
    }
    return cells;
  }

  /// Whether a line has a date or a flag among its text, as a row has and a note has not.
  bool has_coded_cell(const Record& record) const {
    if (record.width() != width() || record.used_width() < 2) return false;
    for (std::size_t column = 0; column < width(); ++column) {
      const std::string_view text = record.fields[column].text;
      if (!numeric_[column] && (iso_time(text) || is_one_of(text, {"true", "false"}))) return true;
    }
    return false;
  }

  /// Whether words prevail where a row has numbers, or there is only a phrase at the start.
  bool is_text(const Record& record) const {
    if (has_coded_cell(record)) return false;
    const Cells found = cells(record);
    const std::size_t numbers = found.numbers + found.malformed;
    if (numbers > 0) return found.words > numbers && !has_width(record);
    const bool is_phrase =
        used_width_ > 1 && record.used_width() == 1 && contains(record.fields[0].text, ' ');
    return found.words > 0 || is_phrase || (!has_width(record) && record.count(CellKind::word) > 0);
  }

  /// Whether a line such as `Updated: May, 2024` starts with a word and is no clean row.
  bool is_remark(const Record& record) const {
    return kind_of(record.fields[0].text) == CellKind::word &&
           (holds_numbers(0) || !has_width(record) ||
            (record.used_width() == 1 && used_width_ > 1));
  }

  /// A label that repeats, as "average" does among "poor" and "good", is a level like any other.
  bool is_summary(std::string_view cell) const {
    return is_summary_label(cell) && levels_.count(cell) == 0;
  }

  void add_level(const std::string& name) {
    if (is_summary_label(name)) levels_.insert(name);
  }

  bool is_summary(const Record& record) const {
    return std::any_of(record.fields.begin(), record.fields.end(),
                       [this](const Field& field) { return is_summary(field.text); });
  }

 private:
  std::vector<bool> numeric_;
  std::size_t used_width_ = 0;
  std::set<std::string, std::less<>> levels_;
};

/// The lines between one row and the next, which may be the end of the table.
class Interruption {
 public:
  explicit Interruption(const Shape& shape) : shape_(&shape) {}

  void add_empty_line() { has_gap_ = true; }

  /// Takes in a line, unless it is a row.
  bool add(const Record& record) {
    const Role role = shape_->role_of(record);
    if (role == Role::row) return has_gap_ && shape_->is_remark(record);
    if (role == Role::empty) add_empty_line();
    if (role == Role::text) {
      const bool is_new_header = ++texts_ > 1 && record.is_distinct_words();
      ends_ = ends_ || has_gap_ || is_new_header;
      touches_ = touches_ || !has_gap_;
    }
    if (role == Role::summary) ends_ = ++summaries_ > 1 || has_gap_ || ends_;
    return true;
  }

  /// Whether the table has ended even if rows follow: they are another table's.
  bool ends_table() const { return ends_; }
  /// Whether text follows the last row directly, so that it could be a row gone wrong.
  bool touches_table() const { return touches_; }

 private:
  const Shape* shape_;
  std::size_t texts_ = 0;
  std::size_t summaries_ = 0;
  bool has_gap_ = false;
  bool touches_ = false;
  bool ends_ = false;
};

}  // namespace command::reader
