#pragma once

#include "command/table/lookalikes.hpp"
#include "command/table/rows.hpp"

#include <future>
#include <utility>

namespace command::detail {

/// Moves through the source a window at a time, and hands on its rows in order.
class RowStream {
 public:
  RowStream(Source& source, Layout& layout, const Selection& selection,
            std::vector<Coding>& codings, const TableOptions& options, Notices& notices)
      : source_(source),
        layout_(layout),
        columns_(selection.columns),
        codings_(codings),
        options_(options),
        notices_(notices),
        parser_(layout, selection, codings, options) {
    for (std::size_t place = 0; place < codings.size(); ++place) {
      for (const std::string& level : codings[place].levels.names()) layout.shape.add_level(level);
      check_reading(layout, columns_[place], codings[place].reading, notices);
    }
  }

  bool read(Block& block) {
    block.lines.clear();
    block.values.clear();
    while (block.rows() == 0 && !finished_) advance(block);
    return block.rows() > 0;
  }

  std::size_t rows_read() const { return rows_read_; }
  std::size_t rows_dropped() const { return tallies_[dropped].count; }

 private:
  void advance(Block& block) {
    if (std::exchange(second_is_ready_, false)) return deliver(second_, block);
    if (source_.is_last() && source_.text().empty()) return finish();
    const std::size_t pending = source_.text().size();
    if (stalled_ && pending > max_line_bytes) {
      refuse("line ", source_.line(), " runs past the limit of ", max_line_bytes / mebibyte,
             " MiB: is a quote left open?");
    }
    // Doubling keeps the work linear while one record stays unfinished.
    do {
      source_.extend();
    } while (stalled_ && !source_.is_last() && source_.text().size() < 2 * pending);
    parse_halves();
    stalled_ = first_.bytes == 0;
    deliver(first_, block);
  }

  /// A second thread starts at a line in the middle. Its work counts only if the first ends there,
  /// which it does not if that line is within quotes.
  void parse_halves() {
    const std::string_view text = source_.text();
    const bool is_last = source_.is_last();
    const std::size_t middle = text.find('\n', text.size() / 2);
    if (!stalled_ && text.size() >= mebibyte / 4 && middle < text.size() - 1) {
      auto second = std::async([&] { parser_.parse(text.substr(middle + 1), is_last, second_); });
      parser_.parse(text.substr(0, middle + 1), false, first_);
      second.get();
      second_is_ready_ = first_.bytes == middle + 1;
      if (second_is_ready_) return;
    }
    parser_.parse(text, is_last, first_);
  }

  void deliver(Batch& batch, Block& block) {
    const std::size_t first_line = source_.line();
    if (!batch.error.empty()) refuse("line ", first_line + batch.lines, batch.error);
    for (std::size_t& line : batch.block.lines) line += first_line;
    for (std::size_t event = 0; event < event_count; ++event) {
      tallies_[event].add(first_line + batch.tallies[event].first_line, batch.tallies[event].count);
    }
    for (std::size_t place = 0; place < codings_.size(); ++place) {
      if (codings_[place].reading == Reading::level) recode(batch, place);
    }
    source_.consume(batch.bytes, batch.lines);
    rows_read_ += batch.block.rows();
    std::swap(block, batch.block);
    if (!batch.ends_table) return;
    const bool must_be_longest = batch.rows_follow && !options_.skip;
    report_below(source_, layout_.delimiter, layout_.shape,
                 must_be_longest ? std::optional(rows_read_) : std::nullopt, notices_);
  }

  /// Replaces a batch's own codes for a column's levels with the table's.
  void recode(Batch& batch, std::size_t place) {
    Levels& levels = codings_[place].levels;
    const std::vector<std::string>& names = batch.levels[place].names();
    std::vector<double> codes(names.size(), -1);
    for (std::size_t i = place; i < batch.block.values.size(); i += batch.block.width) {
      const auto own = static_cast<std::size_t>(batch.block.values[i]);
      if (codes[own] < 0) codes[own] = levels.code_of(names[own]);
      batch.block.values[i] = codes[own];
    }
    if (levels.names().size() > max_levels) {
      refuse(layout_.describe(columns_[place]), " has more levels than the limit of ", max_levels);
    }
  }

  void finish() {
    finished_ = true;
    if (rows_read_ == 0) {
      refuse("no rows are left: ", rows_dropped(), " had a missing or malformed cell");
    }
    for (std::size_t place = 0; place < codings_.size(); ++place) {
      const std::string pair = lookalikes_in(codings_[place].levels.names());
      if (!pair.empty()) notices_.push_back(concat("in ", layout_.describe(columns_[place]), pair));
    }
    report(dropped, "dropped ", "row", " with a missing or malformed cell");
    report(comment, "skipped ", "comment line", "");
    report(grouped, "read thousands separators (see --decimal) in ", "row", "");
    report(summary_kept, "kept ", "row", " labelled as a total or an average, but not at the end");
  }

  void report(Event event, const char* before, const char* noun, const char* after) {
    const Tally& tally = tallies_[event];
    if (tally.count == 0) return;
    notices_.push_back(concat(before, count_of(tally.count, noun), after,
                              tally.count == 1 ? ", on line " : ", the first on line ",
                              tally.first_line));
  }

  Source& source_;
  const Layout& layout_;
  const std::vector<std::size_t>& columns_;
  std::vector<Coding>& codings_;
  const TableOptions& options_;
  Notices& notices_;
  RowParser parser_;
  Batch first_;
  Batch second_;
  Tallies tallies_;
  std::size_t rows_read_ = 0;
  bool second_is_ready_ = false;
  bool stalled_ = false;
  bool finished_ = false;
};

}  // namespace command::detail
