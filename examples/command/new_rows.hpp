#pragma once

#include "command/console.hpp"
#include "command/saved_model.hpp"

#include <evidence/additive/columns.hpp>
#include <evidence/inspect.hpp>

namespace command {

/// Calls `use` with the rows' precisions, if they have any.
template <class Use>
auto with_precisions(const Rows& rows, const RowShape& shape, const Use& use) {
  if (shape.has_precisions) return use(ev::Precisions(rows.columns(*shape.weight())));
  return shape.precision ? use(ev::Precisions(Vector::Constant(rows.size(), *shape.precision)))
                         : use();
}

/// Calls `use` with the one thing beside x, if any, that the predictions of these rows depend on.
template <class Use>
auto with_extra(const Rows& rows, const RowShape& shape, const Use& use) {
  if (shape.has_exposure) return use(ev::Exposure(rows.columns(shape.size())));
  if (shape.has_trials) return use(ev::Trials(rows.columns(shape.size())));
  return with_precisions(rows, shape, use);
}

/// Calls `use` with the prediction at x. `exact` is for one alpha, and the factors among the inputs
/// `without` are left out.
template <class Use>
void with_prediction(const AnyModel& any, const Matrix& x, const Rows& rows, const RowShape& shape,
                     const Use& use, std::optional<bool> exact = {},
                     const std::vector<Index>& without = {}) {
  if (const auto* additive = std::get_if<AdditiveModel>(&any)) {
    return use(with_extra(rows, shape, [&](const auto&... extra) {
      return without.empty() ? additive->predict(x, extra...)
                             : additive->predict_population(x, without, extra...);
    }));
  }
  with_precisions(rows, shape, [&](const auto&... precisions) {
    const auto* model = std::get_if<Model>(&any);
    if (model == nullptr) return use(std::get<RelevanceModel>(any).predict(x, precisions...));
    if (exact.value_or(false)) return use(model->predict_exact(x, precisions...));
    use(exact ? model->posterior().predict(model->basis().evaluate(x), precisions...)
              : model->predict(x, precisions...));
  });
}

/// Null unless the target is yes or no, or one of several classes.
inline const AdditiveModel* classifier_in(const AnyModel& any) {
  const auto* model = std::get_if<AdditiveModel>(&any);
  return model != nullptr && !model->class_values().empty() ? model : nullptr;
}

/// The function at each row of x less that at `base`.
inline ev::Prediction<double> difference_from(const SavedModel& saved, const Matrix& x,
                                              const Matrix& base) {
  if (!saved.additive()) fail("--difference needs a model of --terms");
  return saved.additive()->difference(x, Matrix(base.replicate(x.rows(), 1)));
}

/// Streams a table's rows as a saved model takes them.
class NewRows {
 public:
  NewRows(const SavedModel& saved, const Request& request, bool has_targets, Console& console)
      : request_(request),
        console_(console),
        saved_(saved),
        encoders_(encoders_of_inputs()),
        target_(has_targets ? std::optional(target_name()) : std::nullopt),
        table_(request.file, table_options()) {
    const Strings others = other_columns();
    select(others);
    shape_.inputs = used_.size();
    for (std::size_t place = 0; place < used_.size(); ++place)
      table_.codings()[place] = {encoders_[used_[place]], saved.additive() != nullptr};
    if (target_) table_.codings()[used_.size()].takes_missing = true;
    if (target_ && saved.additive() && !saved.additive()->target().levels.empty())
      table_.codings()[used_.size()].encoder = ev::ColumnEncoder(saved.additive()->target());
    console_.pass_on_notices(table_);
  }

  const Table& table() const { return table_; }
  const RowShape& shape() const { return shape_; }
  /// The inputs of --without.
  const std::vector<Index>& without() const { return without_; }

  /// Calls use(block, x) for each block of rows, where x has all the model's inputs.
  void read(const char* activity, const std::function<void(const Block&, const Matrix&)>& use) {
    bool has_warned = false;
    const auto* model = std::get_if<Model>(&saved_.model);
    // The design matrix of a piece takes about 16 MiB.
    const std::size_t step = std::max<std::size_t>(
        16, 2 * mebibyte / at(model ? model->basis().size() : saved_.input_size()));
    for (Block all; table_.read(all); console_.progress(activity, table_)) {
      if (shape_.weight()) check_weights(table_, all, *shape_.weight(), false);
      if (shape_.has_exposure || shape_.has_trials) check_weights(table_, all, shape_.size(), true);
      for (std::size_t first = 0; first < all.rows(); first += step) {
        const Block block = all.middle(first, std::min(step, all.rows() - first));
        const Rows rows(block, shape_);
        Matrix x = Matrix::Zero(rows.size(), saved_.input_size());
        for (std::size_t j = 0; j < used_.size(); ++j)
          x.col(static_cast<Index>(used_[j])) = rows.columns(j);
        try {
          use(block, x);
          if (!has_warned) has_warned = warn_of_constants(x);
        } catch (const ev::InvalidArgument& error) {
          fail(table_.name(), ": ",
               with_lines(error.what(), [&](std::size_t row) { return block.lines.at(row); }));
        }
      }
    }
    console_.clear_progress();
    console_.pass_on_notices(table_);
    report_novelties();
  }

 private:
  std::vector<ev::ColumnEncoder> encoders_of_inputs() {
    std::vector<ev::ColumnEncoder> encoders;
    if (saved_.additive()) encoders = ev::encoders_of(*saved_.additive());
    encoders.resize(at(saved_.input_size()), ev::ColumnEncoder({""}, {true}));
    // Only an additive model of format version 2 knows its inputs' ranges and units by itself.
    for (std::size_t j = 0; j < saved_.columns.inputs.size(); ++j) {
      if (encoders[j].input().rows > 0) continue;
      ev::Input input = saved_.columns.inputs[j];
      input.kind = encoders[j].input().kind;
      input.levels = encoders[j].input().levels;
      encoders[j] = ev::ColumnEncoder(input, encoders[j].encoding());
    }
    for (const std::string& name : request_.without) {
      const auto is_named = [&](const auto& encoder) { return encoder.input().name == name; };
      const auto found = std::find_if(encoders.begin(), encoders.end(), is_named);
      if (!saved_.additive() || found == encoders.end())
        fail("--without: the model has no factor ", in_quotes(name));
      without_.push_back(found - encoders.begin());
      *found = ev::ColumnEncoder({name, ev::InputKind::identifier});
    }
    return encoders;
  }

  std::string target_name() const {
    if (!request_.target.empty()) return request_.target;
    if (!saved_.columns.target) fail("the model has no name for its target: give --target");
    return *saved_.columns.target;
  }

  TableOptions table_options() const {
    TableOptions options = request_.table;
    if (!options.date_format) options.date_format = saved_.columns.date_format;
    options.wanted = request_.inputs;
    for (const ev::ColumnEncoder& encoder : encoders_) {
      const bool is_named = encoder.is_read() && !encoder.input().name.empty();
      if (is_named && request_.inputs.empty()) options.wanted.push_back(encoder.input().name);
    }
    if (target_) options.wanted.push_back(*target_);
    options.needs_every_row = !target_;
    options.takes_text = saved_.additive() != nullptr;
    return options;
  }

  bool has_column(const std::string& name) const {
    return std::any_of(table_.columns().begin(), table_.columns().end(),
                       [&](const Column& column) { return column.name == name; });
  }

  /// Those after the inputs. Scoring uses the fit's weights and trials, and exposures are always
  /// needed.
  Strings other_columns() {
    const SavedColumns& fitted = saved_.columns;
    std::optional<std::string> weights = request_.weights;
    if (!weights && fitted.precisions && target_ && has_column(*fitted.precisions)) {
      weights = fitted.precisions;
      console_.note("took the weights from " + in_quotes(*weights) + ", as the fit did");
    } else if (!weights && fitted.precisions) {
      console_.note(
          "the model was fitted with --weights; without it here, each row is a typical one");
    }
    const auto exposure =
        request_.exposure || request_.subtracts ? request_.exposure : fitted.exposure;
    const auto trials = request_.trials || !target_ ? request_.trials : fitted.trials;
    if ((exposure || trials) && !saved_.additive())
      fail("the model takes no --exposure or --trials");
    if (!exposure && !request_.subtracts && saved_.additive() &&
        saved_.additive()->takes_exposure())
      fail("the model was fitted with exposures: give --exposure");
    shape_ = {0,
              target_.has_value(),
              false,
              weights.has_value(),
              exposure.has_value(),
              trials.has_value()};
    if (saved_.typical_precision() != 1) shape_.precision = saved_.typical_precision();
    Strings others;
    for (const auto& name : {target_, weights, exposure, trials}) {
      if (name) others.push_back(*name);
    }
    return others;
  }

  void select(const Strings& others) {
    Strings names;
    for (std::size_t j = 0; j < encoders_.size(); ++j) {
      if (!encoders_[j].is_read()) continue;
      used_.push_back(j);
      names.push_back(encoders_[j].input().name);
    }
    // The library calls unnamed inputs x0, x1, ..., which count only if the table has them.
    const std::string& first = encoders_[0].input().name;
    const bool has_names =
        !saved_.columns.inputs.empty() ||
        (!first.empty() && (first != "x0" || (!names.empty() && has_column(names[0]))));
    Strings typed =
        request_.inputs.empty() && !has_names ? columns_of_numbers(others) : request_.inputs;
    if (typed.size() == encoders_.size() ||
        (typed.empty() && used_.empty())) {  // even those that no term reads
      used_.resize(typed.size());
      std::iota(used_.begin(), used_.end(), 0);
    }
    if (!typed.empty() && typed.size() != used_.size())
      fail("the model has ", count_of(used_.size(), "input"), ", but --inputs gives ",
           typed.size());
    if (!typed.empty()) names.clear();
    typed.insert(typed.end(), others.begin(), others.end());
    // A model that reads no column still predicts once for each row.
    const bool has_none = names.empty() && typed.empty() && request_.keep.empty();
    table_.select_saved(names, typed, has_none ? Strings{"1"} : request_.keep);
  }

  Strings columns_of_numbers(Strings others) {
    for (std::string& other : others) other = table_.column(other).name;
    Strings names;
    for (const Column& column : table_.columns()) {
      const bool is_other = std::count(others.begin(), others.end(), column.name) > 0;
      if (column.kind == ColumnKind::numbers && !is_other) names.push_back(column.name);
    }
    if (names.size() != encoders_.size()) {
      fail("the model has ", count_of(encoders_.size(), "input"), " and no names for them, but ",
           table_.name(), " has ", count_of(names.size(), "column"),
           " of numbers: choose with --inputs");
    }
    console_.note("the model has no column names or ranges: took the columns of numbers in order");
    return names;
  }

  /// Returns whether there was a warning.
  bool warn_of_constants(const Matrix& x) {
    const auto* relevance = std::get_if<RelevanceModel>(&saved_.model);
    if (saved_.additive()) return true;
    const Strings warnings =
        relevance ? ev::warnings(*relevance, x) : ev::warnings(std::get<Model>(saved_.model), x);
    for (const std::string& warning : warnings) console_.warn(warning);
    return !warnings.empty();
  }

  void report_novelties() {
    constexpr std::size_t most_ranges = 5;
    std::size_t ranges = 0;
    for (std::size_t place = 0; place < used_.size(); ++place) {
      const ev::ColumnEncoder& encoder = table_.codings()[place].encoder;
      for (const std::string& warning : encoder.warnings()) console_.warn(warning);
      const auto outside = encoder.range_warning();
      if (!outside || ++ranges > most_ranges) continue;
      // The variance of terms keeps growing beyond the data, which is what a forecast needs.
      if (saved_.additive()) console_.note(*outside);
      if (!saved_.additive()) console_.warn(*outside + ". The intervals there may be too narrow");
    }
    if (ranges > most_ranges)
      console_.note(concat("so are rows of ", count_of(ranges - most_ranges, "more column")));
  }

  const Request& request_;
  Console& console_;
  const SavedModel& saved_;
  std::vector<Index> without_;
  std::vector<ev::ColumnEncoder> encoders_;  ///< for each of the model's inputs
  std::optional<std::string> target_;
  Table table_;
  std::vector<std::size_t> used_;  ///< the model's input at each place in a row
  RowShape shape_;
};

}  // namespace command
