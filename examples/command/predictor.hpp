#pragma once

#include "command/saved_model.hpp"

namespace command {

/// Streams a table through a saved model, and writes a line of CSV for each row.
class Predictor {
 public:
  explicit Predictor(const Request& request)
      : request_(request),
        saved_(load_model(request.model)),
        basis_(basis_of(saved_.model)),
        inputs_(static_cast<std::size_t>(basis_.input_size())),
        exact_(request.exact.value_or(needs_exact(saved_.model))),
        table_(request.file, table_options()) {
    if (exact_ && !std::holds_alternative<Model>(saved_.model)) {
      fail("--exact needs a model with one alpha, but this has several");
    }
    names_ = select();
    console_.pass_on_notices(table_);
    console_.note(concat(100 * request.level, "% intervals, ",
                         exact_ ? "exact: alpha and beta are integrated out"
                                : "plug-in: alpha and beta are taken as known"));
    if (saved_.has_precisions && !request.weights) {
      console_.note(
          "the model was fitted with --weights; without it here, each row has a weight of 1");
    }
  }

  void run() {
    std::string text = header();
    for (Block block; table_.read(block);) {
      if (request_.weights) check_weights(table_, block, names_.back(), false);
      count_outside(block);
      const std::size_t* line = block.lines.data();
      Rows(block, inputs_).in_pieces(basis_.size(), [&](const Rows& rows) {
        append(rows, line, text);
        line += rows.size();
        console_.clear_progress();
        print(std::exchange(text, {}));
        console_.progress("predicting", table_);
      });
    }
    console_.pass_on_notices(table_);
    if (outside_ > 0) {
      console_.warn(concat(
          count_of(outside_, "row"), " of ", table_.rows_read(),
          " outside the fitted range, where the intervals may be too narrow: ", first_outside_));
    }
  }

 private:
  TableOptions table_options() const {
    TableOptions options = request_.table;
    options.wanted = request_.inputs.empty() ? saved_.inputs : request_.inputs;
    options.needs_every_row = true;
    return options;
  }

  Strings select() {
    Strings typed = request_.inputs;
    if (!typed.empty()) {
      if (typed.size() != inputs_)
        fail("the model has ", count_of(inputs_, "input"), ", but --inputs gives ", typed.size());
      if (request_.weights) typed.push_back(*request_.weights);
      return table_.select_typed(typed);
    }
    if (!saved_.inputs.empty())
      return table_.select_saved(saved_.inputs,
                                 request_.weights ? Strings{*request_.weights} : Strings{});

    const std::string weights = request_.weights ? table_.column(*request_.weights).name : "";
    for (const Column& column : table_.columns()) {
      if (column.kind == ColumnKind::numbers && column.name != weights)
        typed.push_back(column.name);
    }
    if (typed.size() != inputs_) {
      fail("the model has ", count_of(inputs_, "input"), " and no names for them, but ",
           table_.name(), " has ", count_of(typed.size(), "column"),
           " of numbers: choose with --inputs");
    }
    console_.note("the model has no column names or ranges: took the columns of numbers in order");
    if (request_.weights) typed.push_back(weights);
    return table_.select_typed(typed);
  }

  /// Where rows can be dropped, each that is left says which line it came from.
  std::string header() const {
    std::string text = request_.table.drop_missing ? "mean,deviation,lower,upper,line"
                                                   : "mean,deviation,lower,upper";
    for (std::size_t j = 0; request_.with_inputs && j < inputs_; ++j)
      text += ',' + csv_text(names_[j]);
    return text + '\n';
  }

  void append(const Rows& rows, const std::size_t* lines, std::string& text) const {
    const Forecast result = predict(rows, lines);
    for (Index i = 0; i < rows.size(); ++i) {
      text += all_digits(result.mean(i));
      for (const auto* column :
           {&result.deviation, &result.interval.lower(), &result.interval.upper()}) {
        text += ',' + all_digits((*column)(i));
      }
      if (request_.table.drop_missing) text += ',' + std::to_string(lines[i]);
      for (Index j = 0; request_.with_inputs && j < rows.inputs().cols(); ++j)
        text += ',' + all_digits(rows.inputs()(i, j));
      text += '\n';
    }
  }

  Forecast predict(const Rows& rows, const std::size_t* lines) const {
    Eigen::VectorXd precisions = Eigen::VectorXd::Ones(rows.size());
    if (request_.weights) precisions = rows.weights();
    try {
      return forecast(saved_.model, rows.inputs(), precisions, exact_, request_.level);
    } catch (const ev::InvalidArgument& error) {
      fail(table_.name(), ": in the rows from line ", lines[0], ": ", error.what());
    }
  }

  void count_outside(const Block& block) {
    for (std::size_t i = 0; i < block.rows(); ++i) {
      const double* row = row_of(block, i);
      for (std::size_t j = 0; j < saved_.extents.size(); ++j) {
        const auto [lower, upper] = saved_.extents[j];
        if (row[j] >= lower && row[j] <= upper) continue;
        if (outside_++ == 0) {
          first_outside_ = concat("on line ", block.lines[i], ", ", in_quotes(names_[j]), " is ",
                                  all_digits(row[j]), ", beyond [", all_digits(lower), ", ",
                                  all_digits(upper), "]");
        }
        break;
      }
    }
  }

  const Request& request_;
  Console console_;
  SavedModel saved_;
  Basis basis_;
  std::size_t inputs_;
  bool exact_;
  Table table_;
  Strings names_;
  std::size_t outside_ = 0;
  std::string first_outside_;
};

}  // namespace command
