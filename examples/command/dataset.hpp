#pragma once

#include "command/console.hpp"
#include "command/formula.hpp"
#include "command/request.hpp"
#include "command/rows.hpp"

#include <functional>
#include <limits>

namespace command {

/// The rows to fit. A small table is kept in memory. A larger one is streamed, and read again for
/// each further pass, which a pipe does not allow.
class Dataset {
 public:
  /// Replaces each column that the formulas mention with its name in the table.
  Dataset(const Request& request, std::vector<Formula>& formulas, Console& console)
      : request_(request), console_(console), table_(std::in_place, request.file, request.table) {
    choice_ = {request.target, request.inputs, request.counts ? request.counts : request.weights};
    Strings mentioned = name_inputs(formulas);
    if (choice_.inputs.empty()) choice_.inputs = std::move(mentioned);
    inputs_ = table_->select(choice_);
    console_.pass_on_notices(*table_);
    if (choice_.weights) weights_ = take_last_name();
    target_ = take_last_name();
    constexpr double infinity = std::numeric_limits<double>::infinity();
    extents_.assign(inputs_.size(), {infinity, -infinity});
    read_head();
  }

  const Strings& inputs() const { return inputs_; }
  const std::string& target() const { return target_; }
  const std::optional<std::string>& weights() const { return weights_; }

  bool is_in_memory() const { return is_in_memory_; }
  bool allows_two_passes() const { return is_in_memory_ || table_->total_bytes(); }
  /// All the rows, if they are in memory.
  Rows head() const { return {head_, inputs_.size()}; }

  /// These grow during the first pass. Rows of weight 0 are no part of them.
  std::size_t rows() const { return rows_; }
  std::size_t rows_dropped() const { return table_->rows_dropped(); }
  /// A few thousand rows at most, evenly spaced in the file.
  Rows sample() const { return {sample_, inputs_.size()}; }

  /// The least and greatest value of each input. Takes a pass, unless there has been one.
  const std::vector<Extent>& extents() {
    if (!is_surveyed_) pass("finding the ranges", [](const Rows&) {});
    return extents_;
  }

  /// Each input's weighted standard deviation, by West's update. Takes a pass the first time.
  const std::vector<double>& deviations() {
    if (!deviations_.empty()) return deviations_;
    std::vector<long double> means(inputs_.size());
    std::vector<long double> squares(inputs_.size());
    long double total = 0;
    pass("finding the deviations", [&](const Rows& rows) {
      for (Index i = 0; i < rows.size(); ++i) {
        const double weight = weights_ ? rows.weights()(i) : 1;
        if (weight == 0) continue;
        const long double share = weight / (total + weight);
        for (std::size_t j = 0; j < means.size(); ++j) {
          const long double gap = rows.inputs()(i, static_cast<Index>(j)) - means[j];
          means[j] += share * gap;
          squares[j] += total * share * gap * gap;
        }
        total += weight;
      }
    });
    for (const long double square : squares) {
      deviations_.push_back(static_cast<double>(std::sqrt(square / total)));
    }
    return deviations_;
  }

  void pass(const char* activity, const std::function<void(const Rows&)>& visit) {
    if (is_surveyed_ && !is_in_memory_) {
      table_.emplace(request_.file, request_.table);
      table_->select(choice_);
    } else {
      visit(head());
    }
    if (is_in_memory_) return;
    for (Block block; read(block, activity);) visit({block, inputs_.size()});
  }

 private:
  static constexpr std::size_t max_kept_rows = 200'000;
  static constexpr std::size_t max_kept_cells = 4'000'000;

  /// Returns the columns mentioned, or none if some term takes all the inputs.
  Strings name_inputs(std::vector<Formula>& formulas) {
    Strings mentioned;
    bool takes_all = false;
    for (Formula& formula : formulas) {
      for (Term& term : formula.terms) {
        takes_all = takes_all || term.inputs.empty();
        for (std::string& input : term.inputs) {
          const std::string typed = std::exchange(input, table_->column(input).name);
          const auto same = [&](const std::string& other) {
            return table_->column(other).name == input;
          };
          if (std::none_of(mentioned.begin(), mentioned.end(), same)) mentioned.push_back(typed);
        }
      }
    }
    return takes_all ? Strings{} : mentioned;
  }

  std::string take_last_name() {
    std::string name = std::move(inputs_.back());
    inputs_.pop_back();
    return name;
  }

  void read_head() {
    head_.values.reserve(max_kept_cells + mebibyte);  // Untouched pages cost nothing.
    for (Block block; head_.rows() <= max_kept_rows && head_.values.size() <= max_kept_cells;) {
      is_in_memory_ = !read(block, "reading");
      if (is_in_memory_) return;
      head_.width = sample_.width;
      head_.values.insert(head_.values.end(), block.values.begin(), block.values.end());
      head_.lines.insert(head_.lines.end(), block.lines.begin(), block.lines.end());
    }
  }

  bool read(Block& block, const char* activity) {
    if (!table_->read(block)) {
      finish_pass();
      return false;
    }
    if (weights_) check_weights(*table_, block, *weights_, true);
    if (!is_surveyed_) survey(block);
    console_.progress(activity, *table_);
    return true;
  }

  void finish_pass() {
    console_.clear_progress();
    if (std::exchange(is_surveyed_, true)) {
      if (table_->rows_read() != rows_read_)
        fail(table_->name(), " changed while it was being read");
      return;
    }
    rows_read_ = table_->rows_read();
    console_.pass_on_notices(*table_);
    if (rows_ == 0) fail(table_->name(), ": every row has a weight of 0");
    if (rows_ < rows_read_) {
      console_.note(
          concat("left out ", count_of(rows_read_ - rows_, "row"), " with a weight of 0"));
    }
    Strings constant;
    for (std::size_t j = 0; j < inputs_.size(); ++j) {
      if (extents_[j].lower == extents_[j].upper) constant.push_back(in_quotes(inputs_[j]));
    }
    if (!constant.empty()) console_.note("the same in every row: " + detail::list_of(constant));
  }

  void survey(const Block& block) {
    sample_.width = block.width;
    for (std::size_t i = 0; i < block.rows(); ++i) {
      const double* row = row_of(block, i);
      if (weights_ && row[block.width - 1] == 0) continue;
      for (std::size_t j = 0; j < extents_.size(); ++j) {
        extents_[j] = {std::min(extents_[j].lower, row[j]), std::max(extents_[j].upper, row[j])};
      }
      if (rows_++ == sample_.rows() * stride_) add_to_sample(row, block.lines[i]);
    }
  }

  /// A full sample gives up every other row, and takes half as many from then on.
  void add_to_sample(const double* row, std::size_t line) {
    const std::size_t width = sample_.width;
    sample_.values.insert(sample_.values.end(), row, row + width);
    sample_.lines.push_back(line);
    const std::size_t half = std::clamp<std::size_t>(500'000 / width, 50, 2'500);
    if (sample_.rows() < 2 * half) return;
    for (std::size_t i = 1; i < half; ++i) {
      std::copy_n(row_of(sample_, 2 * i), width, &sample_.values[i * width]);
      sample_.lines[i] = sample_.lines[2 * i];
    }
    sample_.values.resize(half * width);
    sample_.lines.resize(half);
    stride_ *= 2;
  }

  const Request& request_;
  Console& console_;
  std::optional<Table> table_;
  ColumnChoice choice_;
  Strings inputs_;
  std::string target_;
  std::optional<std::string> weights_;

  Block head_;
  bool is_in_memory_ = false;
  bool is_surveyed_ = false;
  std::size_t rows_read_ = 0;
  std::size_t rows_ = 0;
  std::vector<Extent> extents_;
  std::vector<double> deviations_;
  Block sample_;
  std::size_t stride_ = 1;
};

}  // namespace command
