#pragma once

#include "command/console.hpp"
#include "command/request.hpp"
#include "command/saved_model.hpp"

#include <numeric>

namespace command {

/// Streams a table through a saved model. A row of its blocks is the inputs that the model uses,
/// then the target if that is wanted, then any weights.
class NewRows {
 public:
  NewRows(const Request& request, bool has_targets, Console& console)
      : request_(request),
        console_(console),
        saved_(load_model(request.model)),
        additive_(std::get_if<AdditiveModel>(&saved_.model)),
        described_(additive_ ? additive_->inputs() : std::vector<ev::Input>{}),
        size_(size_of(saved_.model)),
        used_(inputs_to_read()),
        exact_(request.exact.value_or(needs_exact(saved_.model))),
        target_(has_targets ? std::optional(target_name()) : std::nullopt),
        table_(request.file, table_options()) {
    if (exact_ && !std::holds_alternative<Model>(saved_.model)) {
      fail("--exact needs a model with one alpha, but this has several");
    }
    find_weights();
    names_ = select();
    for (std::size_t j = 0; j < used_.size(); ++j) prepare_input(j);
    console_.pass_on_notices(table_);
    console_.note(concat(100 * request.level, "% intervals, ",
                         exact_ ? "exact: alpha and beta are integrated out"
                                : "plug-in: alpha and beta are taken as known"));
  }

  const Table& table() const { return table_; }
  const Strings& names() const { return names_; }
  std::size_t inputs() const { return used_.size(); }

  /// Calls use(block, prediction) for each block of rows.
  template <class Use>
  void predict(const char* activity, const Use& use) {
    for (Block block; table_.read(block);) {
      if (weights_) check_weights(table_, block, names_.back(), false);
      outside_.add(block, extents_);
      // The design matrix of a piece takes about 16 MiB.
      const std::size_t step = std::max<std::size_t>(16, 2 * mebibyte / at(size_.columns));
      for (std::size_t first = 0; first < block.rows(); first += step) {
        predict_piece(piece_of(block, first, std::min(step, block.rows() - first)), use);
        console_.progress(activity, table_);
      }
    }
    console_.clear_progress();
    console_.pass_on_notices(table_);
    report_novelties();
  }

 private:
  static Block piece_of(const Block& block, std::size_t first, std::size_t rows) {
    const std::size_t* lines = &block.lines[first];
    return {{block.row(first), block.row(first) + rows * block.width},
            {lines, lines + rows},
            block.width};
  }

  /// --inputs may name all the model's inputs, even those that its terms do not use.
  std::vector<Index> inputs_to_read() const {
    if (request_.inputs.size() != at(size_.inputs)) return used_inputs(saved_.model);
    std::vector<Index> all(at(size_.inputs));
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  std::string target_name() const {
    const std::string& name = request_.target.empty() ? saved_.columns.target : request_.target;
    if (name.empty()) fail("the model has no name for its target: give --target");
    return name;
  }

  /// Empty if the model has no names.
  Strings saved_names() const {
    Strings names;
    for (const Index input : saved_.columns.inputs.empty() ? std::vector<Index>{} : used_) {
      names.push_back(saved_.columns.inputs[at(input)]);
    }
    return names;
  }

  Reading reading_of(Index input) const {
    if (additive_ == nullptr) return Reading::number;
    const ev::Input& described = described_[at(input)];
    if (described.kind == ev::InputKind::date) return Reading::date;
    const Strings& levels = described.levels;
    const bool is_flag = levels.size() == 2 && detail::is_one_of(levels[0], {"false"}) &&
                         detail::is_one_of(levels[1], {"true"});
    return levels.empty() ? Reading::number : is_flag ? Reading::flag : Reading::level;
  }

  TableOptions table_options() const {
    TableOptions options = request_.table;
    if (!options.date_format) options.date_format = saved_.columns.date_format;
    options.wanted = request_.inputs.empty() ? saved_names() : request_.inputs;
    if (target_) options.wanted.push_back(*target_);
    options.needs_every_row = !target_;
    options.wants_only_text =
        !target_ && std::none_of(used_.begin(), used_.end(), [this](Index input) {
          return reading_of(input) == Reading::number;
        });
    return options;
  }

  /// Scoring uses the fit's column of weights, if the table has it too.
  void find_weights() {
    weights_ = request_.weights;
    const std::optional<std::string>& saved = saved_.columns.precisions;
    if (weights_ || !saved) return;
    const auto is_saved = [&](const Column& column) { return column.name == *saved; };
    if (target_ && std::any_of(table_.columns().begin(), table_.columns().end(), is_saved)) {
      weights_ = saved;
      return console_.note("took the weights from " + in_quotes(*saved) + ", as the fit did");
    }
    const std::optional<double> typical = saved_.columns.typical_precision;
    console_.note(
        "the model was fitted with --weights; without it here, each row has a weight of 1" +
        (typical ? concat(", where the median was ", *typical) : ""));
  }

  Strings select() {
    Strings others;
    for (const auto& name : {target_, weights_}) {
      if (name) others.push_back(*name);
    }
    Strings typed = request_.inputs;
    if (typed.empty() && has_names()) return table_.select_saved(saved_names(), others);
    if (typed.empty()) {
      typed = columns_of_numbers(others);
    } else if (typed.size() != inputs()) {
      fail("the model has ", count_of(inputs(), "input"), ", but --inputs gives ", typed.size());
    }
    typed.insert(typed.end(), others.begin(), others.end());
    return table_.select_saved({}, typed);
  }

  /// The library calls unnamed inputs x0, x1, ..., which count only if the table has them.
  bool has_names() {
    const Strings& names = saved_.columns.inputs;
    if (names.empty() || names[0] != "x0" || !saved_.columns.extents.empty()) return !names.empty();
    const auto is_first = [&](const Column& column) { return column.name == names[at(used_[0])]; };
    if (std::any_of(table_.columns().begin(), table_.columns().end(), is_first)) return true;
    used_.resize(names.size());
    std::iota(used_.begin(), used_.end(), 0);
    return false;
  }

  Strings columns_of_numbers(Strings others) {
    for (std::string& other : others) other = table_.column(other).name;
    Strings names;
    for (const Column& column : table_.columns()) {
      const bool is_other = std::count(others.begin(), others.end(), column.name) > 0;
      if (column.kind == ColumnKind::numbers && !is_other) names.push_back(column.name);
    }
    if (names.size() != inputs()) {
      fail("the model has ", count_of(inputs(), "input"), " and no names for them, but ",
           table_.name(), " has ", count_of(names.size(), "column"),
           " of numbers: choose with --inputs");
    }
    console_.note("the model has no column names or ranges: took the columns of numbers in order");
    return names;
  }

  void prepare_input(std::size_t place) {
    const std::size_t input = at(used_[place]);
    Coding& coding = table_.codings()[place];
    if (const Reading reading = reading_of(used_[place]); reading != Reading::number)
      coding.reading = reading;
    if (coding.reading == Reading::level) {
      for (const std::string& level : described_[input].levels) coding.levels.code_of(level);
    }
    if (saved_.columns.extents.empty()) return;
    extents_.push_back(is_factor(used_[place]) ? Extent{-HUGE_VAL, HUGE_VAL}
                                               : saved_.columns.extents[input]);
    const std::string& sign = table_.selected(place).sign;
    const std::string& fitted = saved_.columns.signs[input];
    if (sign == fitted) return;
    console_.warn(concat(in_quotes(names_[place]), " has ", sign.empty() ? "no sign" : sign,
                         " here, but had ", fitted.empty() ? "none" : fitted,
                         " in the fit: check its units"));
  }

  bool is_factor(Index input) const {
    if (additive_ == nullptr) return false;
    for (const auto& term : additive_->terms()) {
      for (const ev::detail::Margin& margin : ev::detail::Access::state(term.term)) {
        if (margin.kind == ev::TermKind::factor && margin.inputs[0] == input) return true;
      }
    }
    return false;
  }

  template <class Use>
  void predict_piece(const Block& block, const Use& use) {
    const Rows rows(block, block.width,
                    weights_ ? RowWeights::Kind::precisions : RowWeights::Kind::none);
    Matrix x = Matrix::Zero(rows.size(), size_.inputs);
    for (std::size_t j = 0; j < inputs(); ++j) {
      rows.inputs().column(static_cast<Index>(j)).copy_to(&x(0, used_[j]), rows.size());
    }
    const Vector precisions = weights_ ? rows.weights().values : Vector::Ones(rows.size());
    try {
      with_prediction(saved_.model, x, precisions, exact_,
                      [&](const auto& prediction) { use(block, prediction); });
    } catch (const ev::InvalidArgument& error) {
      fail(table_.name(), ": in the rows from line ", block.lines[0], ": ", error.what());
    }
    if (additive_) count_new_levels(block, x);
  }

  void count_new_levels(const Block& block, const Matrix& x) {
    const std::vector<bool> is_new = additive_->is_new_level(x);
    const auto first = at(std::find(is_new.begin(), is_new.end(), true) - is_new.begin());
    if (new_levels_ == 0 && first < is_new.size()) {
      Strings cells;
      for (std::size_t j = 0; j < inputs(); ++j) {
        if (!is_factor(used_[j])) continue;
        cells.push_back(in_quotes(names_[j]) + " is " +
                        in_quotes(cell_text(block.row(first)[j], table_.codings()[j])));
      }
      first_new_level_ = concat("on line ", block.lines[first], ", ", detail::list_of(cells));
    }
    new_levels_ += at(std::count(is_new.begin(), is_new.end(), true));
  }

  void report_novelties() {
    const auto share = [this](std::size_t rows) {
      return concat(count_of(rows, "row"), " of ", table_.rows_read());
    };
    if (new_levels_ > 0) {
      console_.note(share(new_levels_) +
                    " with a new level, which gets the average effect and a wider interval: " +
                    first_new_level_);
    }
    if (outside_.rows == 0) return;
    const std::size_t place = outside_.first_place;
    const auto text = [&](double value) { return cell_text(value, table_.codings()[place]); };
    const std::string first =
        concat("on line ", outside_.first_line, ", ", in_quotes(names_[place]), " is ",
               text(outside_.first_value), ", beyond [", text(extents_[place].lower), ", ",
               text(extents_[place].upper), "]");
    const std::string rows = share(outside_.rows) + " outside the fitted range, where ";
    // The variance of terms keeps growing beyond the data, which is what a forecast needs.
    if (additive_) return console_.note(rows + "the prediction rests on the prior: " + first);
    console_.warn(rows + "the intervals may be too narrow: " + first);
  }

  const Request& request_;
  Console& console_;
  SavedModel saved_;
  const AdditiveModel* additive_;
  std::vector<ev::Input> described_;  ///< an additive model's inputs
  Size size_;
  std::vector<Index> used_;  ///< the model's input at each place in a row
  bool exact_;
  std::optional<std::string> target_;
  std::optional<std::string> weights_;
  Table table_;
  Strings names_;
  std::vector<Extent> extents_;
  Outliers outside_;
  std::size_t new_levels_ = 0;
  std::string first_new_level_;
};

}  // namespace command
