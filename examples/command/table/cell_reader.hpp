#pragma once

#include "command/table/layout.hpp"

namespace command::detail {

/// Turns the text of a chosen cell into its number.
class CellReader {
 public:
  CellReader(const Layout& layout, const TableOptions& options)
      : decimal_(layout.decimal),
        // With semicolons, 1.234 may well be a thousand and more.
        assumed_decimal_(
            decimal_.value_or(layout.delimiter.symbol() == ';' ? no_decimal_mark : '.')),
        date_format_(options.date_format) {}

  /// The decimal mark that a number may have without a closer look.
  char assumed_decimal() const { return assumed_decimal_; }

  /// A level is given its code in `levels`.
  std::optional<Number> read(const Field& cell, const Column& column, Reading reading,
                             Levels& levels) const {
    std::optional<double> value;
    if (reading == Reading::level) {
      if (!is_missing_level(cell.text)) value = levels.code_of(unescape(cell));
    } else if (reading == Reading::date) {
      value = to_date(cell.text, date_format_);
    } else {
      const std::string text = without_sign(cell.text, column);
      const auto number = decimal_ ? to_number(text, *decimal_) : to_number(text);
      if (reading == Reading::number)
        return is_ambiguous(cell.text, column) ? std::nullopt : number;
      value = number && (number->value == 0 || number->value == 1) ? number->value : to_flag(text);
    }
    return value ? std::optional(Number{*value}) : std::nullopt;
  }

  bool is_ambiguous(std::string_view cell, const Column& column) const {
    if (decimal_) return false;
    const std::string text = without_sign(cell, column);
    const auto point = to_number(text, '.');
    const auto comma = to_number(text, ',');
    return point && comma && point->value != comma->value &&
           (point->grouped || assumed_decimal_ != '.');
  }

  /// Why `read` gave nothing.
  std::string fault_in(std::string_view cell, const Column& column, Reading reading) const {
    if (cell.empty()) return "the cell is empty";
    const std::string is = in_quotes(cell) + " is ";
    if (is_missing(cell)) return is + "a missing value";
    if (reading == Reading::flag) return is + "neither TRUE nor FALSE";
    if (reading == Reading::date) return is + "not a date, in ISO form or that of --date-format";
    if (to_number(without_sign(cell, column))) {
      return concat(is, "not a number with --decimal ", decimal_.value_or('.'));
    }
    return is + (kind_of(cell) == CellKind::number
                     ? "a number with a sign that its column does not share"
                     : "not a finite number");
  }

 private:
  static std::string without_sign(std::string_view cell, const Column& column) {
    std::string number;
    if (column.sign.empty()) return std::string(cell);
    return split_sign(cell, number) == column.sign ? number : std::string(cell);
  }

  std::optional<char> decimal_;
  char assumed_decimal_;
  std::optional<std::string> date_format_;
};

}  // namespace command::detail
