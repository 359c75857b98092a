#include "command/table/table.hpp"

#include "command/table/decoder.hpp"
#include "command/table/rows.hpp"

#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>
#include <system_error>
#include <utility>

namespace command {

using namespace detail;

class Table::Reader {
 public:
  Reader(std::string file_name, TableOptions table_options)
      : name(std::move(file_name)), options(std::move(table_options)) {}

  template <class Action>
  auto naming_file(const Action& action) const {
    try {
      return action();
    } catch (const TableError& error) {
      throw TableError(name + ": " + error.what());
    }
  }

  std::istream& open(const std::string& path) {
    std::error_code error;
    if (std::filesystem::is_directory(path, error)) refuse("this is a folder, not a file");
    file_.open(path, std::ios::binary);
    if (!file_) refuse("cannot open it: ", std::generic_category().message(errno));
    if (const auto size = std::filesystem::file_size(path, error); !error) total_bytes = size;
    return file_;
  }

  void start(std::istream& stream) {
    if (options.decimal && !contains(".,", *options.decimal)) refuse("--decimal must be . or ,");
    if (options.delimiter && !contains(",;:|~^!&@/ \t", *options.delimiter)) {
      refuse("--delimiter must be a tab, a space or one of , ; : | ~ ^ ! & @ /");
    }
    source.emplace(options.encoding ? decoder_.emplace(stream, *options.encoding).stream()
                                    : stream);
    layout = discover_layout(*source, options, notices);
  }

  template <class Choose>
  std::vector<std::string> select(const Choose& choose) {
    if (!codings.empty()) throw std::logic_error("the columns of a Table are selected once");
    Selector selector(layout, notices);
    selection = naming_file([&] { return choose(selector); });
    std::vector<std::string> names;
    for (const std::size_t index : selection.columns) {
      const Column& column = layout.columns[index];
      names.push_back(column.name);
      codings.push_back({column.kind == ColumnKind::flags ? Reading::flag : Reading::number, {}});
    }
    return names;
  }

  bool read(Block& block) {
    if (codings.empty()) throw std::logic_error("Table::read needs columns to be selected first");
    if (!parser_) start_parser();
    block.lines.clear();
    block.values.clear();
    while (block.rows() == 0 && !finished_) advance(block);
    return block.rows() > 0;
  }

  std::string name;
  TableOptions options;
  std::optional<std::uint64_t> total_bytes;
  std::optional<Source> source;
  Layout layout;
  Selection selection;
  std::vector<Coding> codings;
  std::size_t rows_read = 0;
  Tallies tallies;
  Notices notices;

 private:
  void start_parser() {
    std::vector<Reading> readings;
    for (std::size_t i = 0; i < codings.size(); ++i) {
      readings.push_back(codings[i].reading);
      for (const std::string& level : codings[i].levels.names()) layout.shape.add_level(level);
      check_reading(selection.columns[i], readings[i]);
    }
    parser_.emplace(layout, selection, std::move(readings), options);
  }

  /// Refuses a column that would fail in every row, and tells of one that is not plain numbers.
  void check_reading(std::size_t index, Reading reading) {
    const Column& column = layout.columns[index];
    const std::string which = layout.describe(index);
    const std::string example = in_quotes(column.example);
    if (reading == Reading::level) return;
    if (column.kind == ColumnKind::text && likely_date_format(column.example)) {
      refuse(which, " has ", needs_date_format(column.example),
             reading == Reading::date ? "" : ", and can then be an input of --terms");
    }
    if (column.kind == ColumnKind::text && !column.has_values) {
      refuse(which, " has text such as ", example, ", which can only be a factor of --terms");
    }
    if (column.kind == ColumnKind::dates && reading != Reading::date) {
      refuse(which, " has dates, which can only be an input of --terms");
    }
    if (column.kind == ColumnKind::flags)
      notices.push_back("read " + which + " as 1 for true and 0 for false");
    if (reading == Reading::number && !column.sign.empty()) {
      notices.push_back(concat("read ", which, " in units of ", column.sign));
    }
  }

  void advance(Block& block) {
    if (std::exchange(second_is_ready_, false)) return deliver(second_, block);
    if (source->is_last() && source->text().empty()) return finish();
    const std::size_t pending = source->text().size();
    if (stalled_ && pending > max_line_bytes) {
      refuse("line ", source->line(), " runs past the limit of ", max_line_bytes / mebibyte,
             " MiB: is a quote left open?");
    }
    // Doubling keeps the work linear while one record stays unfinished.
    do {
      source->extend();
    } while (stalled_ && !source->is_last() && source->text().size() < 2 * pending);
    parse_halves();
    stalled_ = first_.bytes == 0;
    deliver(first_, block);
  }

  /// A second thread starts at a line in the middle. Its work counts only if the first ends there,
  /// which it does not if that line is within quotes.
  void parse_halves() {
    const std::string_view text = source->text();
    const bool is_last = source->is_last();
    const std::size_t middle = text.find('\n', text.size() / 2);
    if (!stalled_ && text.size() >= mebibyte / 4 && middle < text.size() - 1) {
      auto second = std::async([&] { parser_->parse(text.substr(middle + 1), is_last, second_); });
      parser_->parse(text.substr(0, middle + 1), false, first_);
      second.get();
      second_is_ready_ = first_.bytes == middle + 1;
      if (second_is_ready_) return;
    }
    parser_->parse(text, is_last, first_);
  }

  void deliver(Batch& batch, Block& block) {
    const std::size_t first_line = source->line();
    if (!batch.error.empty()) refuse("line ", first_line + batch.lines, batch.error);
    for (std::size_t& line : batch.block.lines) line += first_line;
    for (std::size_t event = 0; event < tallies.size(); ++event) {
      tallies[event].add(first_line + batch.tallies[event].first_line, batch.tallies[event].count);
    }
    for (std::size_t place = 0; place < codings.size(); ++place) {
      if (codings[place].reading == Reading::level) recode(batch, place);
    }
    source->consume(batch.bytes, batch.lines);
    rows_read += batch.block.rows();
    std::swap(block, batch.block);
    if (batch.ends_table) skip_rest(batch.rows_follow);
  }

  /// Replaces a batch's own codes for a column's levels with the table's.
  void recode(Batch& batch, std::size_t place) {
    Levels& levels = codings[place].levels;
    const std::vector<std::string>& names = batch.levels[place].names();
    std::vector<double> codes(names.size(), -1);
    for (std::size_t i = place; i < batch.block.values.size(); i += batch.block.width) {
      const auto own = static_cast<std::size_t>(batch.block.values[i]);
      if (codes[own] < 0) codes[own] = levels.code_of(names[own]);
      batch.block.values[i] = codes[own];
    }
    if (levels.names().size() > max_levels) {
      refuse(layout.describe(selection.columns[place]), " has more levels than the limit of ",
             max_levels);
    }
  }

  /// Reports what lies below the table, which should not be a longer one.
  void skip_rest(bool may_hold_rows) {
    Tally lines;
    std::size_t rows = 0;
    std::string excerpt;
    for (; !source->text().empty() || !source->is_last(); source->extend()) {
      std::string_view text = source->text();
      Record record;
      record.line = source->line();
      while (next_record(text, true, layout.delimiter, record)) {
        if (record.used_width() == 0 || starts_with(record.text, "```")) continue;
        if (lines.count == 0) excerpt = record.excerpt();
        lines.add(record.line);
        const Shape& shape = layout.shape;
        if (shape.has_width(record) && !shape.is_text(record) && !shape.is_summary(record)) ++rows;
      }
      source->consume(source->text().size(), record.line - source->line());
    }
    if (lines.count == 0) return;
    if (may_hold_rows && rows > rows_read && !options.skip) {
      refuse("a second and longer table seems to start on line ", lines.first_line, " (", excerpt,
             "): give --skip with the number of lines above the one to read, even if that is 0");
    }
    notices.push_back(concat("left out ", count_of(lines.count, "line"), " below the table, as ",
                             rows > 1 ? "a second table" : "totals or notes", ", from line ",
                             lines.first_line, " (", excerpt, ")"));
  }

  void finish() {
    finished_ = true;
    if (rows_read == 0) {
      refuse("no rows are left: ", tallies[dropped].count, " had a missing or malformed cell");
    }
    for (std::size_t place = 0; place < codings.size(); ++place) report_lookalikes(place);
    report(dropped, "dropped ", "row", " with a missing or malformed cell");
    report(comment, "skipped ", "comment line", "");
    report(grouped, "read thousands separators (see --decimal) in ", "row", "");
    report(summary_kept, "kept ", "row", " labelled as a total or an average, but not at the end");
  }

  /// Tells of the first two levels that differ only in letter case, spaces or stops.
  void report_lookalikes(std::size_t place) {
    std::unordered_map<std::string, const std::string*> seen;
    for (const std::string& level : codings[place].levels.names()) {
      std::string key = fold_case(level);
      while (!key.empty() && contains(".,;:", key.back())) key.pop_back();
      key.erase(std::remove_if(key.begin(), key.end(), is_blank), key.end());
      const auto [other, is_new] = seen.emplace(key, &level);
      if (is_new) continue;
      return notices.push_back(concat("in ", layout.describe(selection.columns[place]), ", ",
                                      in_quotes(*other->second), " and ", in_quotes(level),
                                      " look alike, but are two levels"));
    }
  }

  void report(Event event, const char* before, const char* noun, const char* after) {
    const Tally& tally = tallies[event];
    if (tally.count == 0) return;
    notices.push_back(concat(before, count_of(tally.count, noun), after,
                             tally.count == 1 ? ", on line " : ", the first on line ",
                             tally.first_line));
  }

  std::ifstream file_;
  std::optional<Decoder> decoder_;
  std::optional<RowParser> parser_;
  Batch first_;
  Batch second_;
  bool second_is_ready_ = false;
  bool stalled_ = false;
  bool finished_ = false;
};

Table::Table(const std::string& path, const TableOptions& options)
    : reader_(std::make_unique<Reader>(path == "-" ? "standard input" : path, options)) {
  reader_->naming_file([&] { reader_->start(path == "-" ? std::cin : reader_->open(path)); });
}

Table::Table(std::istream& stream, std::string name, const TableOptions& options)
    : reader_(std::make_unique<Reader>(std::move(name), options)) {
  reader_->naming_file([&] { reader_->start(stream); });
}

Table::~Table() = default;

const std::string& Table::name() const { return reader_->name; }
const std::vector<Column>& Table::columns() const { return reader_->layout.columns; }

const Column& Table::column(const std::string& typed) {
  Selector selector(reader_->layout, reader_->notices);
  return columns()[reader_->naming_file([&] { return selector.as_typed({typed}); }).columns[0]];
}

std::vector<std::string> Table::select(const ColumnChoice& choice) {
  return reader_->select([&](Selector& selector) { return selector.for_fit(choice); });
}

std::vector<std::string> Table::select_saved(const std::vector<std::string>& names,
                                             const std::vector<std::string>& typed) {
  return reader_->select([&](Selector& selector) { return selector.by_saved_names(names, typed); });
}

std::vector<std::string> Table::select_typed(const std::vector<std::string>& typed) {
  return reader_->select([&](Selector& selector) { return selector.as_typed(typed); });
}

const Column& Table::selected(std::size_t place) const {
  return columns()[reader_->selection.columns[place]];
}
std::vector<Coding>& Table::codings() { return reader_->codings; }
const std::vector<Coding>& Table::codings() const { return reader_->codings; }

bool Table::read(Block& block) {
  return reader_->naming_file([&] { return reader_->read(block); });
}

std::size_t Table::rows_read() const { return reader_->rows_read; }
std::size_t Table::rows_dropped() const { return reader_->tallies[dropped].count; }
std::uint64_t Table::bytes_read() const { return reader_->source->bytes_read(); }
std::optional<std::uint64_t> Table::total_bytes() const { return reader_->total_bytes; }
std::vector<std::string> Table::take_notices() { return std::exchange(reader_->notices, {}); }

}  // namespace command
