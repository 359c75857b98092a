#pragma once

#include "command/console.hpp"
#include "command/rows.hpp"

#include <evidence/check.hpp>

#include <fstream>

namespace command {

void add_to_checker(ev::FitChecker& checker, const Rows& rows);

/// The rows to fit. A small table is kept in memory. A longer one is streamed, and its numbers are
/// kept in a temporary file if there are to be more passes.
class Dataset {
 public:
  Dataset(const Request& request, Console& console)
      : request_(request), console_(console), table_(request.file, options_of(request)) {}

  /// For looking at the columns, and coding them between `select` and `start`.
  Table& table() { return table_; }

  void select(ColumnChoice choice) {
    for (const auto& name :
         {request_.counts, request_.weights, request_.exposure, request_.trials}) {
      if (name) choice.extras.push_back(*name);
    }
    choice.key = request_.group ? request_.group : request_.time;
    inputs_ = table_.select(choice);
    inputs_.resize(static_cast<std::size_t>(
        std::find(inputs_.begin(), inputs_.end(), table_.column(choice.target).name) -
        inputs_.begin()));
    console_.pass_on_notices(table_);
    shape_ = {inputs_.size(),
              true,
              request_.counts.has_value(),
              request_.weights.has_value(),
              request_.exposure.has_value(),
              request_.trials.has_value()};
    extents_.assign(inputs_.size(), {HUGE_VAL, -HUGE_VAL});
  }

  /// Reads as many rows as are kept in memory.
  void start(bool needs_passes) {
    constexpr std::size_t most_rows = 200'000;
    constexpr std::size_t most_cells = 4'000'000;
    head_.values.reserve(most_cells + mebibyte);  // Untouched pages cost nothing.
    for (Block block; head_.rows() <= most_rows && head_.values.size() <= most_cells;) {
      is_in_memory_ = !table_.read(block);
      if (is_in_memory_) break;
      head_.width = block.width;
      head_.values.insert(head_.values.end(), block.values.begin(), block.values.end());
      head_.lines.insert(head_.lines.end(), block.lines.begin(), block.lines.end());
    }
    checker_.emplace(static_cast<Index>(inputs_.size()),
                     is_in_memory_ ? most_rows : most_rows / 10);
    take_in(head_);
    if (is_in_memory_) return finish_reading();
    if (!needs_passes) return;
    open_scratch(spool_);
    pass("reading", [](const Rows&) {});
  }

  const Strings& inputs() const { return inputs_; }
  const RowShape& shape() const { return shape_; }
  /// For each place in a row.
  const Column& column(std::size_t place) const { return table_.selected(place); }
  const ev::ColumnEncoder& encoder(std::size_t place) const {
    return table_.codings()[place].encoder;
  }
  const std::string& target() const { return column(inputs_.size()).name; }

  /// The inputs of a basis that names none: all but those that only terms can use.
  std::vector<Index> numeric_inputs() const {
    std::vector<Index> found;
    for (std::size_t j = 0; j < inputs_.size(); ++j) {
      const bool is_unasked = column(j).kind == ColumnKind::flags && request_.inputs.empty();
      if (encoder(j).input().kind == ev::InputKind::number && !is_unasked)
        found.push_back(static_cast<Index>(j));
    }
    return found;
  }

  bool is_in_memory() const { return is_in_memory_ && !filter_; }
  /// All the rows, if they are in memory.
  Rows head() const { return {head_, shape_}; }

  /// These grow during the first pass.
  const ev::FitChecker& checker() const { return *checker_; }
  const std::vector<Extent>& extents() const { return extents_; }
  std::size_t rows() const { return at(checker_->rows()); }
  std::size_t rows_dropped() const { return table_.rows_dropped(); }

  /// Makes the passes from now on skip the other rows, counted from 0.
  void keep_only(std::function<bool(std::size_t)> filter) { filter_ = std::move(filter); }

  void pass(const std::string& activity, const std::function<void(const Rows&)>& use) {
    std::size_t row = 0;
    const auto visit = [&](const Block& all) {
      if (!filter_) return use({all, shape_});
      Block kept{{}, {}, all.width};
      for (std::size_t i = 0; i < all.rows(); ++i) {
        if (filter_(row++)) kept.append(all, i);
      }
      if (kept.rows() > 0) use({kept, shape_});
    };
    visit(head_);
    Block block;
    if (!is_read_) {
      for (; table_.read(block); console_.progress(activity.c_str(), table_)) {
        take_in(block);
        if (spool_.is_open()) spool(block);
        visit(block);
      }
      return finish_reading();
    }
    spool_.seekg(0);
    for (const std::size_t rows : spooled_) {
      block.width = head_.width;
      block.lines.resize(rows);
      block.values.resize(rows * block.width);
      spool_.read(reinterpret_cast<char*>(block.values.data()), bytes_of(block.values));
      spool_.read(reinterpret_cast<char*>(block.lines.data()), bytes_of(block.lines));
      if (!spool_) fail("cannot read the rows back from a temporary file");
      visit(block);
      console_.progress(activity);
    }
  }

  /// The lines in the file of some rows, counted from 0.
  std::vector<std::size_t> lines_of(const std::vector<Index>& rows) const {
    std::vector<std::size_t> lines;
    for (const Index row : rows)
      lines.push_back(at(row) + std::prev(offsets_.upper_bound(at(row)))->second);
    return lines;
  }

 private:
  static TableOptions options_of(const Request& request) {
    TableOptions options = request.table;
    options.wanted = request.inputs;
    options.wanted.push_back(request.target);
    options.takes_text = request.is_auto || !request.terms.empty();
    return options;
  }

  template <class Item>
  static std::streamsize bytes_of(const std::vector<Item>& items) {
    return static_cast<std::streamsize>(items.size() * sizeof(Item));
  }

  void spool(const Block& block) {
    spooled_.push_back(block.rows());
    spool_.write(reinterpret_cast<const char*>(block.values.data()), bytes_of(block.values));
    spool_.write(reinterpret_cast<const char*>(block.lines.data()), bytes_of(block.lines));
    if (!spool_.flush()) fail("cannot keep the rows in a temporary file: see TMPDIR");
  }

  void take_in(const Block& block) {
    if (shape_.weight()) check_weights(table_, block, *shape_.weight(), true);
    if (shape_.has_exposure || shape_.has_trials) check_weights(table_, block, shape_.size(), true);
    widen(extents_, block, shape_.weight());
    note_lines(offsets_, block, rows_read_);
    rows_read_ += block.rows();
    add_to_checker(*checker_, {block, shape_});
  }

  void finish_reading() {
    is_read_ = true;
    console_.clear_progress();
    console_.pass_on_notices(table_);
    if (rows() == 0)
      fail(table_.name(), ": every row has ", shape_.weight() ? "a weight of 0" : "no target");
    if (rows() < rows_read_ && shape_.weight()) {
      console_.note(concat("left out ", count_of(rows_read_ - rows(), "row"), " with a weight of 0",
                           encoder(inputs_.size()).input().missing > 0 ? " or no target" : ""));
    }
    Strings constant;
    for (std::size_t j = 0; j < inputs_.size(); ++j) {
      if (extents_[j].lower == extents_[j].upper && encoder(j).input().rows == 0)
        constant.push_back(in_quotes(inputs_[j]));
    }
    if (!constant.empty()) console_.note("the same in every row: " + reader::list_of(constant));
  }

  const Request& request_;
  Console& console_;
  Table table_;
  Strings inputs_;
  RowShape shape_;

  Block head_;
  std::fstream spool_;                ///< the blocks after the head
  std::vector<std::size_t> spooled_;  ///< their rows
  bool is_in_memory_ = false;
  bool is_read_ = false;
  std::size_t rows_read_ = 0;
  std::function<bool(std::size_t)> filter_;
  LineOffsets offsets_;
  std::vector<Extent> extents_;
  std::optional<ev::FitChecker> checker_;
};

}  // namespace command
