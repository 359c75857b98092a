#pragma once

#include "command/console.hpp"
#include "command/request.hpp"
#include "command/rows.hpp"
#include "command/spool.hpp"

#include <functional>

namespace command {

/// The rows to fit. A small table is kept in memory. A longer one is streamed, and read again for
/// each further pass, which a pipe allows only if it is spooled.
class Dataset {
 public:
  Dataset(const Request& request, Console& console)
      : request_(request), console_(console), options_(request.table) {
    options_.wanted = request.inputs;
    options_.wanted.push_back(request.target);
    table_.emplace(request.file, options_);
  }

  /// For looking at the columns, and setting their codings between `select` and `start`.
  Table& table() { return *table_; }

  void select(ColumnChoice choice) {
    choice_ = std::move(choice);
    inputs_ = table_->select(choice_);
    console_.pass_on_notices(*table_);
    if (choice_.weights) weights_ = take_last_name();
    target_ = take_last_name();
    overview_.emplace(inputs_.size(), weights_.has_value());
  }

  /// Reads as many rows as are kept in memory.
  void start(bool needs_passes) {
    head_.values.reserve(max_kept_cells + mebibyte);  // Untouched pages cost nothing.
    for (Block block; head_.rows() <= max_kept_rows && head_.values.size() <= max_kept_cells;) {
      is_in_memory_ = !read(block, "reading");
      if (is_in_memory_) return;
      head_.width = block.width;
      head_.values.insert(head_.values.end(), block.values.begin(), block.values.end());
      head_.lines.insert(head_.lines.end(), block.lines.begin(), block.lines.end());
    }
    if (needs_passes && !table_->total_bytes()) spool_.emplace();
  }

  const Strings& inputs() const { return inputs_; }
  const std::string& target() const { return target_; }
  const std::optional<std::string>& weights() const { return weights_; }
  /// For the inputs, the target and any weights.
  const Column& column(std::size_t place) const { return table_->selected(place); }
  const std::vector<Coding>& codings() const { return table_->codings(); }

  /// The inputs of a basis that names none: all but those that only terms can use.
  std::vector<Index> numeric_inputs() const {
    std::vector<Index> found;
    for (std::size_t j = 0; j < inputs_.size(); ++j) {
      const Reading reading = codings()[j].reading;
      if (reading == Reading::number || (reading == Reading::flag && !request_.inputs.empty())) {
        found.push_back(static_cast<Index>(j));
      }
    }
    return found;
  }

  bool is_in_memory() const { return is_in_memory_; }
  bool allows_two_passes() const { return is_in_memory_ || spool_ || table_->total_bytes(); }
  /// All the rows, if they are in memory.
  Rows head() const { return rows_of(head_); }

  /// These grow during the first pass.
  const Overview& overview() const { return *overview_; }
  std::size_t rows() const { return overview_->rows(); }
  std::size_t rows_dropped() const { return table_->rows_dropped(); }
  Rows points() const { return rows_of(overview_->points()); }
  Rows runs() const { return rows_of(overview_->runs()); }

  /// The least and greatest value of each input. Takes a pass, unless there has been one.
  const std::vector<Extent>& extents() {
    if (!is_surveyed_) pass("finding the ranges", [](const Rows&) {});
    return overview_->extents();
  }

  /// The median precision, which is 1 without --weights. The report and the picture speak of a row
  /// that has it.
  double typical_precision() const {
    if (!request_.weights) return 1;
    Vector values = points().weights().values;
    double* const middle = values.data() + values.size() / 2;
    std::nth_element(values.data(), middle, values.data() + values.size());
    return *middle;
  }

  void pass(const std::string& activity, const std::function<void(const Rows&)>& visit) {
    const bool is_first = !is_surveyed_;
    if (is_first || is_in_memory_ || spool_) {
      visit(head());
    } else {
      reopen();
    }
    if (is_in_memory_) return;
    Block block;
    if (spool_ && !is_first) {
      for (spool_->rewind(); spool_->read(block); visit(rows_of(block)))
        console_.progress(activity);
      return;
    }
    while (read(block, activity)) {
      if (spool_) spool_->write(block);
      visit(rows_of(block));
    }
  }

  /// The lines in the file of some rows, counted from 0. Takes a pass.
  std::vector<std::size_t> lines_of(std::vector<Index> rows) {
    std::sort(rows.begin(), rows.end());
    std::vector<std::size_t> lines;
    if (rows.empty()) return lines;
    Index first = 0;
    pass("finding lines", [&](const Rows& block) {
      while (lines.size() < rows.size() && rows[lines.size()] < first + block.size()) {
        lines.push_back(block.line(rows[lines.size()] - first));
      }
      first += block.size();
    });
    return lines;
  }

 private:
  static constexpr std::size_t max_kept_rows = 200'000;
  static constexpr std::size_t max_kept_cells = 4'000'000;

  Rows rows_of(const Block& block) const {
    using Kind = RowWeights::Kind;
    return {block, inputs_.size(),
            request_.counts ? Kind::counts
            : weights_      ? Kind::precisions
                            : Kind::none};
  }

  std::string take_last_name() {
    std::string name = std::move(inputs_.back());
    inputs_.pop_back();
    return name;
  }

  void reopen() {
    head_ = {};
    std::vector<Coding> codings = std::move(table_->codings());
    table_.emplace(request_.file, options_);
    table_->select(choice_);
    if (table_->codings().size() != codings.size()) refuse_change();
    table_->codings() = std::move(codings);
  }

  [[noreturn]] void refuse_change() const {
    throw TableError(table_->name() + " changed while it was being read");
  }

  bool read(Block& block, const std::string& activity) {
    if (!table_->read(block)) {
      finish_pass();
      return false;
    }
    if (weights_) check_weights(*table_, block, *weights_, true);
    if (!is_surveyed_) overview_->add(block);
    console_.progress(activity.c_str(), *table_);
    return true;
  }

  void finish_pass() {
    console_.clear_progress();
    if (std::exchange(is_surveyed_, true)) {
      if (table_->rows_read() != rows_read_) refuse_change();
      return;
    }
    rows_read_ = table_->rows_read();
    console_.pass_on_notices(*table_);
    if (rows() == 0) fail(table_->name(), ": every row has a weight of 0");
    if (rows() < rows_read_) {
      console_.note(
          concat("left out ", count_of(rows_read_ - rows(), "row"), " with a weight of 0"));
    }
    Strings constant;
    for (std::size_t j = 0; j < inputs_.size(); ++j) {
      const Extent extent = overview_->extents()[j];
      if (extent.lower == extent.upper) constant.push_back(in_quotes(inputs_[j]));
    }
    if (!constant.empty()) console_.note("the same in every row: " + detail::list_of(constant));
  }

  const Request& request_;
  Console& console_;
  TableOptions options_;
  std::optional<Table> table_;
  ColumnChoice choice_;
  Strings inputs_;
  std::string target_;
  std::optional<std::string> weights_;

  Block head_;
  std::optional<BlockSpool> spool_;  ///< the rows after the head
  bool is_in_memory_ = false;
  bool is_surveyed_ = false;
  std::size_t rows_read_ = 0;
  std::optional<Overview> overview_;
};

}  // namespace command
