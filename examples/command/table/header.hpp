#pragma once

#include "command/table/shape.hpp"

namespace command::reader {

/// Where the table starts within a sample, as indices of its records. Lines between a header and
/// the data are units or comments.
struct Top {
  std::optional<std::size_t> header;
  std::size_t data = 0;
};

/// The names that a line gives if it is the header: `# x y` and `Data: x y` both give x and y.
inline std::vector<Field> names_in(const Record& record, const Sample& sample) {
  std::vector<Field> names = record.fields;
  std::string_view& first = names[0].text;
  const bool is_label = first == "#" || first == "%" || (!first.empty() && first.back() == ':');
  if (sample.delimiter.is_blanks() && is_label && (first == "#" || names.size() > sample.width)) {
    names.erase(names.begin());
  } else if (!names[0].quoted && first != "#" && strip_prefix(first, "#")) {
    first = trim(first);
  }
  while (names.size() > sample.width && names.back().text.empty()) names.pop_back();
  return names;
}

/// Finds the first row, and then the header among the lines above it.
class TopFinder {
 public:
  TopFinder(const Sample& sample, const Shape& shape, const TableOptions& options)
      : sample_(sample), shape_(shape), options_(options) {
    const auto line = above(sample.run_begin);
    if (line && is_names(*line) && has_words(*line)) run_header_ = *line;
  }

  Top find() const {
    if (options_.skip && options_.header) return *options_.header ? Top{0, 1} : Top{};
    for (std::size_t i = 0; sample_.is_text && i < sample_.run_end; ++i) {
      if (is_wanted(i) && fits_as_header(i)) return {i, i + 1};
    }
    Top top{{}, first_row()};
    top.header = header_above(top.data);
    if (!options_.skip && top.data < run_header_ &&
        (!top.header || !touches_next(run_header_ - 1))) {
      refuse("the table could start on line ", at(top.header.value_or(top.data)).line, " or line ",
             at(run_header_).line, ": give --skip with the number of lines above it");
    }

    if (options_.header == false) {
      return {{}, top.header && !is_comment(*top.header) ? *top.header : top.data};
    }
    if (top.header) {
      check_numeric_names(*top.header);
      for (std::size_t i = top.data - 1; i > *top.header; --i) {
        if (!is_comment(i) && has_text_of_row(i)) top.data = i;
      }
    } else if (options_.header == true || is_numeric_header(top.data)) {
      top.header = top.data++;
    } else {
      check_title(top.data);
    }
    if (options_.skip && above(top.header.value_or(top.data))) {  // there is no title to discover
      return has_words(0) ? Top{0, 1} : Top{};
    }
    return top;
  }

 private:
  const Record& at(std::size_t i) const { return sample_.records[i]; }
  bool is_comment(std::size_t i) const { return at(i).is_comment(shape_.width()); }
  bool is_wanted(std::size_t i) const { return at(i).holds_one_of(options_.wanted); }
  bool has_words(std::size_t i) const { return shape_.cells(at(i)).words > 0; }
  bool touches_next(std::size_t i) const { return at(i).line + at(i).lines == at(i + 1).line; }

  /// The nearest record above that is no comment.
  std::optional<std::size_t> above(std::size_t i) const {
    while (i-- > 0) {
      if (!is_comment(i)) return i;
    }
    return std::nullopt;
  }

  std::size_t first_row() const {
    std::size_t row = 0;
    while (row < sample_.run_begin && !is_clean_row(row)) ++row;
    if (has_words(row) && row + 1 < sample_.run_end) ++row;
    while (above(row) && is_damaged_row(*above(row))) row = *above(row);
    return row;
  }

  bool is_clean_row(std::size_t i) const {
    // A spreadsheet pads a title such as `Year,2024` with delimiters to the width of the table.
    const bool is_padded = i < run_header_ && at(i).used_width() < shape_.used_width();
    return at(i).width() == shape_.width() && !is_comment(i) && !has_words(i) && !is_padded &&
           shape_.cells(at(i)).numbers > 0;
  }

  /// A row with a stray word or the wrong width. It must get its error, not pass for a title.
  bool is_damaged_row(std::size_t i) const {
    const Cells cells = shape_.cells(at(i));
    const std::size_t numbers = cells.numbers + cells.malformed;
    std::optional<std::size_t> line = above(i);
    while (line && at(*line).has_number() && touches_next(*line)) line = above(*line);
    const bool is_below_names = line && touches_next(*line) && is_names(*line);
    if (is_below_names && cells.numbers == 0 && is_units(i) && contains(at(i).text, '-'))
      return false;
    if (cells.words == 0) return numbers > 0 || at(i).used_width() == shape_.used_width();
    if (numbers == 0 || counts_up(i)) return false;
    return is_below_names || (numbers > cells.words && !fits_as_header(i));
  }

  /// Whether a line below the header is a row that lost its numbers, rather than units. Where every
  /// row is needed, only what is plainly units may be skipped.
  bool has_text_of_row(std::size_t i) const {
    const std::vector<Field>& fields = at(i).fields;
    for (std::size_t column = 0; column < fields.size(); ++column) {
      const std::string_view text = fields[column].text;
      if (text.empty() || is_unit(text)) continue;
      if (options_.needs_every_row) return true;
      for (std::size_t row = sample_.run_begin;
           row < sample_.run_end && !shape_.holds_numbers(column); ++row) {
        if (row != i && !is_comment(row) && at(row).fields[column].text == text) return true;
      }
    }
    return shape_.has_coded_cell(at(i));
  }

  /// Whether a record has a field for each column, or one fewer, as R writes above row names.
  bool fits_as_header(std::size_t i) const {
    const std::size_t names = names_in(at(i), sample_).size();
    const std::size_t used = shape_.used_width();
    if (names >= used && names <= shape_.width()) return at(i).used_width() > 1 || used <= 2;
    return names + 1 == used && touches_next(i) && !is_comment(i);
  }

  /// Whether a record gives each column of numbers, but for row labels, a name of its own.
  bool has_all_names(std::size_t i) const {
    const std::vector<Field> names = names_in(at(i), sample_);
    if (names.size() < shape_.used_width() || names.size() > shape_.width()) return false;
    std::set<std::string_view> seen;
    for (std::size_t column = 0; column < shape_.used_width(); ++column) {
      const std::string_view name = names[column].text;
      if (!shape_.holds_numbers(column)) continue;
      if (name.empty() ? column > 0 : !seen.insert(name).second) return false;
    }
    return true;
  }

  bool is_names(std::size_t i) const { return has_all_names(i) && !at(i).has_number(); }

  bool is_units(std::size_t i) const {
    const auto& fields = at(i).fields;
    const auto units = std::count_if(fields.begin(), fields.end(), [](const Field& field) {
      return field.text.empty() || is_unit(field.text);
    });
    // Between blanks, any title with the right number of words could be the names above them.
    return static_cast<std::size_t>(units) * (sample_.delimiter.is_blanks() ? 1 : 2) >=
           fields.size();
  }

  /// Whether a comment reads like "Updated daily" or "see the notes.".
  bool is_sentence(std::size_t i) const {
    std::string_view text = trim(at(i).text.substr(0, at(i).text.find_first_of("\r\n")));
    strip_prefix(text, "#");
    text = trim(text);
    if (text.empty() || contains(".!?`", text.back()) || text[0] == '`') return true;
    return to_lower(text[0]) != text[0] && contains(text, ' ') &&
           text.find_first_not_of("abcdefghijklmnopqrstuvwxyz ,", 1) == std::string_view::npos;
  }

  /// The line that holds a wanted name; failing that, the lowest that is not units or a sentence.
  std::optional<std::size_t> header_above(std::size_t data) const {
    std::vector<std::size_t> lines;  // upwards: the text that touches the line above the data
    for (auto i = above(data); i && lines.size() < 4; i = above(*i)) {
      if (!lines.empty() && (!touches_next(*i) || at(lines.back()).has_number())) break;
      lines.push_back(*i);
    }
    for (const std::size_t i : lines) {
      if (is_wanted(i) && (i == lines[0] ? fits_as_header(i) : has_all_names(i))) return i;
    }
    if (!lines.empty() && fits_as_header(lines[0])) {
      const bool is_below_names = lines.size() > 1 && has_all_names(lines[1]);
      return lines[is_below_names && (is_units(lines[0]) || !has_all_names(lines[0])) ? 1 : 0];
    }
    std::optional<std::size_t> comment;  // as numpy.savetxt writes a header
    for (std::size_t i = data; i-- > 0 && is_comment(i);) {
      if (is_names(i) && is_wanted(i)) return i;
      if (is_names(i) && !comment && !is_sentence(i)) comment = i;
    }
    return comment;
  }

  std::vector<double> numbers_in(std::size_t i) const {
    std::vector<double> numbers;
    for (const Field& field : at(i).fields) {
      if (const auto number = to_number(field.text)) numbers.push_back(number->value);
    }
    return numbers;
  }

  /// Whether a record's numbers rise in equal steps, as years and wavelengths do.
  bool counts_up(std::size_t i) const {
    const std::vector<double> numbers = numbers_in(i);
    if (numbers.size() < 2 || numbers[1] <= numbers[0]) return false;
    const double step = numbers[1] - numbers[0];
    if (numbers.size() == 2) return step == 1 && (numbers[0] == 0 || is_year(numbers[0]));
    return std::adjacent_find(numbers.begin(), numbers.end(), [step](double a, double b) {
             return std::abs(b - a - step) > 1e-6 * step;
           }) == numbers.end();
  }

  static bool is_year(double value) { return value >= 1800 && value <= 2200; }

  [[noreturn]] void refuse_to_guess(std::size_t i) const {
    refuse("line ", at(i).line, " (", at(i).excerpt(),
           ") could be column names or data: give --header or --no-header");
  }

  /// A line such as `abc,2.5,7` is as likely a first row with a stray word.
  void check_numeric_names(std::size_t i) const {
    const Cells cells = shape_.cells(at(i));
    if (options_.header || cells.numbers == 0 || cells.numbers < cells.words) return;
    if (!counts_up(i) && !is_wanted(i) && !is_quoted_apart(i)) refuse_to_guess(i);
  }

  /// Whether all of a record is in quotes, and the next is not.
  bool is_quoted_apart(std::size_t i) const {
    const auto is_quoted = [](const Field& field) { return field.quoted; };
    return std::all_of(at(i).fields.begin(), at(i).fields.end(), is_quoted) &&
           !at(i + 1).fields.back().quoted;
  }

  /// Whether a first line with a number for every column of numbers names them all the same.
  bool is_numeric_header(std::size_t i) const {
    if (i + 1 >= sample_.records.size() || at(i).width() != at(i + 1).width()) return false;
    const std::vector<double> first = numbers_in(i);
    const std::vector<double> second = numbers_in(i + 1);
    if (first.empty() || second.empty()) return false;
    if (is_quoted_apart(i)) return true;
    const bool from_zero = first[0] == 0 && first.back() + 1 == static_cast<double>(first.size());
    if (from_zero && at(i).fields[0].text.empty() && at(i + 1).fields[0].text == "0") return true;
    if (!counts_up(i) || counts_up(i + 1)) return false;
    if (is_year(first[0]) && is_year(first.back()) && !is_year(second.back())) return true;
    const bool fractions_below =
        std::none_of(second.begin(), second.end(), [](double x) { return x == std::floor(x); });
    if (first.size() > 4 || (first.size() > 2 && from_zero) ||
        (fractions_below && first[0] == std::floor(first[0]))) {
      refuse_to_guess(i);
    }
    return false;
  }

  /// Delimited words right above the data are a header gone wrong sooner than a title.
  void check_title(std::size_t data) const {
    const auto line = above(data);
    if (!line || sample_.delimiter.is_blanks() || !touches_next(*line)) return;
    if (at(*line).used_width() < 2 || at(*line).has_number()) return;
    refuse("line ", at(*line).line, " has ", count_of(at(*line).used_width(), "name"),
           ", but the rows have ", count_of(shape_.used_width(), "field"),
           ": mend it, or give --skip ", at(data).line - 1, " and choose columns by number");
  }

  const Sample& sample_;
  const Shape& shape_;
  const TableOptions& options_;
  std::size_t run_header_ = 0;  ///< a full line of names right above the longest run, or else 0
};

}  // namespace command::reader
