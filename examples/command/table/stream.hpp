#pragma once

#include "command/table/rows.hpp"

#include <future>
#include <utility>

namespace command::reader {

/// Moves through the source a window at a time. It hands the cells to the surveys, if it is given
/// any, or else codes them and hands on the rows in order.
class RowStream {
  using Surveys = std::vector<evidence::ColumnSurvey>;

 public:
  RowStream(Source& source, Layout& layout, const Selection& selection,
            std::vector<Coding>& codings, Surveys* surveys, const TableOptions& options,
            Notices& notices)
      : source_(source),
        layout_(layout),
        columns_(selection.columns),
        codings_(codings),
        surveys_(surveys),
        options_(options),
        notices_(notices),
        sums_(codings.size()) {
    std::vector<bool> numeric;
    std::vector<bool> lists;
    for (std::size_t place = 0; place < codings.size(); ++place) {
      evidence::ColumnEncoder& encoder = codings[place].encoder;
      encoder.encoding().decimal = layout.decimal.value_or('.');
      encoder.encoding().place = "line";
      const evidence::Input& input = encoder.input();
      for (const std::string& level : input.levels) layout.shape.add_level(level);
      const ColumnKind kind = layout.columns[columns_[place]].kind;
      const bool is_coded = surveys == nullptr && !codings[place].is_copied;
      if (is_coded) check_reading(layout, columns_[place], input, notices);
      numeric.push_back(surveys != nullptr
                            ? kind != ColumnKind::text && kind != ColumnKind::dates &&
                                  (*surveys)[place].kind() != evidence::InputKind::category
                            : is_coded && input.kind != evidence::InputKind::date &&
                                  encoder.is_read() && !encoder.has_names());
      lists.push_back(!is_coded || encoder.encoding().is_for_new_rows || !input.unit.empty());
      if (codings[place].is_copied)
        copied_.push_back(static_cast<std::size_t>(
            std::find(columns_.begin(), columns_.end(), columns_[place]) - columns_.begin()));
    }
    parser_.emplace(layout, selection, numeric, lists, options);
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
      auto second = std::async([&] { parser_->parse(text.substr(middle + 1), is_last, second_); });
      parser_->parse(text.substr(0, middle + 1), false, first_);
      second.get();
      second_is_ready_ = first_.bytes == middle + 1;
      if (second_is_ready_) return;
    }
    parser_->parse(text, is_last, first_);
  }

  void deliver(Batch& batch, Block& block) {
    const std::size_t first_line = source_.line();
    for (std::size_t& line : batch.block.lines) line += first_line;
    for (std::size_t event = 0; event < event_count; ++event) {
      tallies_[event].add(first_line + batch.tallies[event].first_line, batch.tallies[event].count);
    }
    source_.consume(batch.bytes, batch.lines);
    leave_out_totals(batch, batch.ends_table || (source_.is_last() && source_.text().empty()));
    if (surveys_ != nullptr) {
      for (const TextCell& text : batch.texts) {
        const TextCell& later = ahead_of(text, batch);
        (*surveys_)[later.place].expect(later.text);
        (*surveys_)[text.place].add(cell_at(text, batch.block));
      }
    } else {
      encode(batch);
    }
    if (!batch.error.empty()) refuse("line ", first_line + batch.lines, batch.error);
    rows_read_ += batch.block.rows();
    std::swap(block, batch.block);
    if (!batch.ends_table) return;
    const bool must_be_longest = batch.rows_follow && !options_.skip;
    report_below(source_, layout_.delimiter, layout_.shape,
                 must_be_longest ? std::optional(rows_read_) : std::nullopt, notices_);
  }

  static const TextCell& ahead_of(const TextCell& cell, const Batch& batch) {
    return (&cell)[std::min<std::ptrdiff_t>(24, &batch.texts.back() - &cell)];
  }

  evidence::Cell cell_at(const TextCell& cell, const Block& block) const {
    const double value = block.row(cell.row)[cell.place];
    return std::isnan(value) ? cell_of(cell.text, options_.date_format)
                             : evidence::Cell::of_number(value, cell.text);
  }

  /// A last row is one of totals if each of its cells is empty or the sum of those above it.
  void leave_out_totals(Batch& batch, bool is_last) {
    Block& block = batch.block;
    if (block.rows() == 0 || options_.needs_every_row) return;
    const std::size_t last = block.rows() - 1;
    for (std::size_t i = 0; i < block.rows() - (is_last ? 1 : 0); ++i) {
      for (std::size_t j = 0; j < block.width; ++j)
        sums_[j] += std::isnan(block.row(i)[j]) ? 0 : block.row(i)[j];
    }
    if (!is_last || rows_read_ + last < 4) return;
    std::size_t sums = 0;
    std::size_t gaps = 0;
    for (std::size_t j = 0; j < block.width; ++j)
      sums += std::abs(block.row(last)[j] - sums_[j]) < 2e-4 * std::abs(sums_[j]) ? 1 : 0;
    auto first = batch.texts.end();
    for (; first != batch.texts.begin() && first[-1].row == last; --first)
      gaps += first[-1].text.empty() ? 1 : 0;
    if (sums > 0 && sums + gaps == block.width && block.width > 1 && layout_.totals_line == 0) {
      layout_.totals_line = block.lines[last];
      notices_.push_back(concat("left out line ", block.lines[last],
                                ", whose numbers are the totals of those above"));
    }
    if (block.lines[last] != layout_.totals_line) return;
    batch.texts.erase(first, batch.texts.end());
    block.lines.pop_back();
    block.values.resize(last * block.width);
  }

  void encode(Batch& batch) {
    Block& block = batch.block;
    block.copies.assign(block.rows() * copied_.size(), {});
    std::vector<bool> is_dropped;
    for (const TextCell& text : batch.texts) {
      const std::size_t row = text.row;
      const std::size_t place = text.place;
      codings_[ahead_of(text, batch).place].encoder.expect(ahead_of(text, batch).text);
      for (std::size_t k = 0; k < copied_.size(); ++k) {
        if (copied_[k] == place) block.copies[row * copied_.size() + k] = text.text;
      }
      Coding& coding = codings_[place];
      if (coding.is_copied) continue;
      const evidence::Cell cell = cell_at(text, block);
      const auto value = coding.encoder.read(cell, static_cast<std::int64_t>(block.lines[row]));
      block.values[row * block.width + place] = value.value_or(NAN);
      if (value && (!std::isnan(*value) || (coding.takes_missing && !options_.drop_missing)))
        continue;
      if (!options_.drop_missing) refuse_cell(cell, value.has_value(), place, block.lines[row]);
      is_dropped.resize(block.rows());
      is_dropped[row] = true;
    }
    std::size_t kept = 0;
    for (std::size_t row = 0; row < is_dropped.size(); ++row) {
      if (is_dropped[row]) {
        tallies_[dropped].add(block.lines[row]);
        continue;
      }
      std::copy_n(block.row(row), block.width, &block.values[kept * block.width]);
      std::copy_n(block.copies.data() + row * copied_.size(), copied_.size(),
                  block.copies.data() + kept * copied_.size());
      block.lines[kept++] = block.lines[row];
    }
    if (is_dropped.empty()) return;
    block.lines.resize(kept);
    block.copies.resize(kept * copied_.size());
    block.values.resize(kept * block.width);
  }

  [[noreturn]] void refuse_cell(const evidence::Cell& cell, bool is_missing, std::size_t place,
                                std::size_t line) const {
    const Column& column = layout_.columns[columns_[place]];
    std::vector<std::string> others;
    for (std::size_t other = 0; other < columns_.size() && is_missing; ++other) {
      const Column& gapped = layout_.columns[columns_[other]];
      if (other != place && gapped.has_gaps && !codings_[other].takes_missing &&
          !codings_[other].is_copied)
        others.push_back(in_quotes(gapped.name));
    }
    const bool has_sound_cells = column.has_numbers || !column.example.empty();
    const bool may_be_level = !is_missing && !codings_[place].encoder.encoding().is_for_new_rows &&
                              codings_[place].takes_missing && column.kind != ColumnKind::dates;
    refuse("line ", line, ", ", layout_.describe(columns_[place]), ": ",
           codings_[place].encoder.fault(cell),
           others.empty() ? "" : ", and cells are missing in " + list_of(others) + " too",
           has_sound_cells ? drop_advice : "",
           is_missing ? ". A fit with --terms or --auto takes missing inputs as they are" : "",
           may_be_level ? ". If the column names levels, give it to --categories" : "");
  }

  void finish() {
    finished_ = true;
    if (rows_read_ == 0) {
      refuse("no rows are left: ", rows_dropped(), " had a missing or malformed cell");
    }
    if (surveys_ != nullptr) return;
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
  Layout& layout_;
  const std::vector<std::size_t>& columns_;
  std::vector<Coding>& codings_;
  Surveys* surveys_;
  const TableOptions& options_;
  Notices& notices_;
  std::optional<RowParser> parser_;
  std::vector<std::size_t> copied_;  ///< for each copied column, the first place that reads it
  std::vector<double> sums_;
  Batch first_;
  Batch second_;
  Tallies tallies_;
  std::size_t rows_read_ = 0;
  bool second_is_ready_ = false;
  bool stalled_ = false;
  bool finished_ = false;
};

}  // namespace command::reader
