#pragma once

#include "command/table/record.hpp"

#include <tuple>

namespace command::reader {

/// The start of a file, split by one delimiter. It points into the text of the `Source`.
struct Sample {
  Delimiter delimiter{','};
  std::vector<Record> records;  ///< without blank ones
  std::size_t width = 0;        ///< of the table's rows; 0 if there are no numbers
  std::size_t run_begin = 0;    ///< the stretch of records of one width with the most numbers
  std::size_t run_end = 0;
  std::size_t rows = 0;  ///< all records of that width that have a number
  bool is_text = false;  ///< whether words count as numbers do, below a header of wanted text

  std::size_t values_in(const Record& record) const {
    return is_text ? record.used_width() : record.count(CellKind::number);
  }
};

inline constexpr std::size_t sample_records = 5000;
inline constexpr std::size_t sample_fields = 4 * max_columns;

inline void find_longest_run(Sample& sample) {
  std::size_t begin = 0;
  std::size_t width = 0;
  std::size_t numbers = 0;
  std::size_t most = 1;
  for (std::size_t i = 0; i < sample.records.size(); ++i) {
    const Record& record = sample.records[i];
    if (record.is_comment(record.width())) continue;
    const std::size_t count = sample.values_in(record);
    if (count == 0 || record.width() != width) {
      begin = i;
      width = count == 0 ? 0 : record.width();
      numbers = 0;
    }
    numbers += count;
    if (numbers < most) continue;
    most = numbers;
    sample.width = width;
    sample.run_begin = begin;
    sample.run_end = i + 1;
  }
}

inline Sample take_sample(const Source& source, char symbol, const TableOptions& options) {
  Sample sample;
  sample.delimiter = Delimiter(symbol);
  std::string_view text = source.text();
  std::size_t fields = 0;
  Record record;
  record.line = source.line();
  while (sample.records.size() < sample_records && fields < sample_fields &&
         next_record(text, source.is_last(), sample.delimiter, record)) {
    if (record.used_width() == 0) continue;
    sample.records.push_back(record);
    fields += record.width();
  }
  const auto is_header = [&](const Record& line) { return line.holds_one_of(options.wanted); };
  find_longest_run(sample);
  // Numbers, where the rows have them, tell the table from its surroundings better than words do.
  const auto header = std::find_if(sample.records.begin(), sample.records.end(), is_header);
  const auto has_number = [&](const Record& row) {
    return row.width() == header->width() && row.has_number();
  };
  sample.is_text = options.takes_text && header != sample.records.end() &&
                   2 * std::count_if(header + 1, sample.records.end(), has_number) <
                       sample.records.end() - header - 1;
  if (sample.is_text) find_longest_run(sample);
  for (const Record& row : sample.records) {
    if (row.width() == sample.width && sample.values_in(row) > 0) ++sample.rows;
  }
  return sample;
}

/// Whether a field such as "5 2" is two numbers that this delimiter failed to part.
inline bool has_joined_numbers(const Record& record) {
  return std::any_of(record.fields.begin(), record.fields.end(), [](const Field& field) {
    const std::size_t gap = field.text.find_first_of(" \t");
    return !field.quoted && gap != std::string_view::npos && !to_number(field.text) &&
           to_number(field.text.substr(0, gap)) &&
           to_number(field.text.substr(field.text.find_last_of(" \t") + 1));
  });
}

/// Larger for a delimiter that explains more lines. One that splits nothing counts half.
inline std::tuple<std::size_t, bool> merit(const Sample& sample, const TableOptions& options) {
  if (sample.width == 0) return {0, false};
  if (sample.is_text) return {2 * sample.rows, sample.width > 1 && !sample.delimiter.is_blanks()};
  const Record* const above =
      sample.run_begin > 0 ? &sample.records[sample.run_begin - 1] : nullptr;
  const bool has_header = above != nullptr && above->width() == sample.width &&
                          (sample.width > 1 || !contains(above->text, ','));
  const bool splits = sample.width > 1 && options.decimal != sample.delimiter.symbol();
  return {(sample.rows + (has_header ? 1 : 0)) * (splits ? 2 : 1),
          !has_joined_numbers(sample.records[sample.run_begin])};
}

/// Consumes Excel's `sep=;` line, if there is one, and returns its delimiter.
inline std::optional<char> read_sep_line(Source& source) {
  std::string_view text = source.text();
  const bool quoted = strip_prefix(text, "\"");
  if (text.size() < 6 || !is_one_of(text.substr(0, 4), {"sep="})) return std::nullopt;
  if (!contains(",;|: \t", text[4]) || !(quoted ? text[5] == '"' : is_line_end(text[5]))) {
    return std::nullopt;
  }
  const char symbol = text[4];
  source.skip_lines(1);
  return symbol;
}

/// Looks ahead far enough to see several rows of even a wide table, and finds the delimiter.
inline Sample sample_table(Source& source, const TableOptions& options) {
  if (options.decimal && !contains(".,", *options.decimal)) refuse("--decimal must be . or ,");
  if (options.delimiter && !contains(",;:|~^!&@/ \t", *options.delimiter)) {
    refuse("--delimiter must be a tab, a space or one of , ; : | ~ ^ ! & @ /");
  }
  source.skip_lines(options.skip.value_or(0));
  while (!source.is_last() && source.text().size() < max_line_bytes &&
         (source.text().size() < mebibyte || count_lines(source.text()) < 20)) {
    source.extend();
  }
  const auto declared = read_sep_line(source);
  if (const auto symbol = options.delimiter ? options.delimiter : declared) {
    return take_sample(source, *symbol, options);
  }
  Sample best = take_sample(source, '\t', options);
  for (const char symbol : {';', '|', ',', ' '}) {  // the earlier wins a tie
    if (!contains(source.text(), symbol) && (symbol != ' ' || !contains(source.text(), '\t')))
      continue;
    Sample sample = take_sample(source, symbol, options);
    if (merit(sample, options) > merit(best, options)) best = std::move(sample);
  }
  return best;
}

}  // namespace command::reader
