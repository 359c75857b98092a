#pragma once

// What every front end does after a fit: it checks the residuals of the fitted rows, and scores
// predictions of held-out ones.

#include <evidence/fit_additive.hpp>
#include <evidence/fit_relevance.hpp>
#include <evidence/inspect.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace evidence {

/// How well each row is predicted from all the others.
struct LeaveOneOutError {
  double rmse;
  double r_squared;  ///< NaN for classes and counts
  Index rows;        ///< that were checked
};

struct FitCheck {
  /// The model's own, and then those of its residuals. Rows count as they were added.
  std::vector<Warning> warnings;
  std::vector<std::string> notes = {};
  /// Only where it can be trusted to be near the error on new rows.
  std::optional<LeaveOneOutError> error = {};
};

namespace detail {

/// The fitted rows or, of many, runs of neighbours from all along them, so that the correlation of
/// neighbours still shows.
struct CheckedRows {
  using Weights = RowWeights<double>;
  static constexpr Index run = 50;
  enum Extra : Index { target, weight, count, size, number, extras };

  Index inputs;
  Index most;
  std::vector<double> cells = {};  ///< for each row its inputs, and then its extras
  Weights::Kind kind = Weights::Kind::none;
  bool has_both_weights = false;
  RowSize size_kind = RowSize::none;
  Index stride = 1;  ///< one run in so many is kept
  Index seen = 0;
  Index fitted = 0;  ///< those with a target and a weight
  bool is_binary = true;
  double origin = 0;  ///< the first target, about which the sums are taken
  long double total = 0, sum = 0, squares = 0;

  Index width() const { return inputs + extras; }
  Index rows() const { return static_cast<Index>(cells.size()) / width(); }
  View<double> x() const { return {cells.data(), rows(), inputs, width(), 1}; }
  View<double> column(Extra extra) const {
    return {cells.data() + inputs + extra, rows(), 1, width(), 1};
  }
  Vector<double> copy_of(Extra extra) const {
    return tabulate(rows(), [values = column(extra)](Index i) { return values(i, 0); });
  }
  double variance() const { return static_cast<double>((squares - sum * sum / total) / total); }

  Weights weights() const {
    Weights all;
    all.kind = kind;
    all.size = size_kind;
    if (all.given()) all.values = copy_of(weight);
    if (has_both_weights) all.counts = copy_of(count);
    if (size_kind != RowSize::none) all.sizes = copy_of(size);
    return all;
  }

  /// Gives up every other run, until at most so many rows are left.
  void thin(Index limit) {
    for (; rows() > std::max(limit, run); stride *= 2) {
      auto kept = cells.begin() + run * width();
      for (Index first = 2 * run; first < rows(); first += 2 * run) {
        kept = std::copy_n(cells.begin() + first * width(), std::min(run, rows() - first) * width(),
                           kept);
      }
      cells.erase(kept, cells.end());
    }
  }
};

template <class Scalar>
void add_checked_rows(CheckedRows& rows, const View<Scalar>& x, const View<Scalar>& t,
                      const CheckedRows::Weights& weights) {
  require_size("X", x.cols, rows.inputs, "columns");
  require_size("t", t.rows, x.rows, "rows");
  if (weights.given()) require_size(weights.name(), weights.values.size(), x.rows, "rows");
  const bool has_sizes = weights.size != RowSize::none;
  if (has_sizes) require_size("the exposure or trials", weights.sizes.size(), x.rows, "rows");
  rows.kind = weights.kind;
  rows.has_both_weights = weights.counts.size() > 0;
  rows.size_kind = weights.size;
  for (Index i = 0; i < x.rows; ++i, ++rows.seen) {
    const auto target = static_cast<double>(t(i, 0));
    if (std::isnan(target) || weights(i) == 0) continue;
    if (rows.fitted == 0) rows.origin = target;
    const long double offset = static_cast<long double>(target) - rows.origin;
    rows.total += weights(i);
    rows.sum += weights(i) * offset;
    rows.squares += weights(i) * offset * offset;
    rows.is_binary = rows.is_binary && (target == 0 || target == 1);
    if (rows.fitted++ / CheckedRows::run % rows.stride != 0) continue;
    for (Index j = 0; j < x.cols; ++j) rows.cells.push_back(static_cast<double>(x(i, j)));
    rows.cells.insert(rows.cells.end(),
                      {target, weights(i), weights.count(i), has_sizes ? weights.sizes(i) : 1,
                       static_cast<double>(rows.seen)});
    rows.thin(rows.most);
  }
}

/// What checking a model costs, and how far its leave-one-out error flatters it.
struct Complexity {
  Index columns = 1;  ///< that a row's variance is quadratic in
  Index tuned = 0;    ///< settings that were chosen with the left-out row in view
  bool is_least_squares = true;
  bool has_plain_error = true;
};

template <class Scalar>
Complexity complexity_of(const Model<Scalar>& model) {
  return {model.basis().size(), 1};
}

template <class Scalar>
Complexity complexity_of(const RelevanceModel<Scalar>& model) {
  return {count_of(model.active()) + 1, model.basis().size()};
}

template <class Scalar>
Complexity complexity_of(const AdditiveModel<Scalar>& model) {
  Complexity found;
  const bool has_classes = model.family() == Family::categorical;
  for (Index k = 0; k < (has_classes ? count_of(model.classes()) : 1); ++k) {
    Index columns = 1;
    Index largest_factor = 0;
    for (const FittedTerm<Scalar>& term : (has_classes ? model.of_class(k) : model).terms()) {
      columns += term.columns;
      found.tuned += count_of(term.parts);
      if (has_levels(term.term)) largest_factor = std::max(largest_factor, term.columns);
      if (term.term.kinds().back() == TermKind::surface)
        found.tuned += count_of(term.term.inputs());
    }
    found.columns = std::max(found.columns, columns - largest_factor);
  }
  found.is_least_squares = model.family() == Family::gaussian;
  // Learnt noise has weighed each row by its own residual, which leaving the row out does not undo.
  found.has_plain_error = model.noise() == Noise::even && !has_classes;
  return found;
}

template <class Fitted>
LeaveOneOut<double> leave_checked_rows_out(const Fitted& model, const CheckedRows& rows) {
  const View<double> t = rows.column(CheckedRows::target);
  if constexpr (std::is_same_v<Fitted, AdditiveModel<double>>) {
    return leave_some_out(model, rows.x(), t, rows.weights());
  } else {
    if constexpr (std::is_same_v<Fitted, Model<double>>) {
      if (rows.stride == 1)
        return detail::leave_one_out<double>(model.posterior(), &model.basis(), rows.x(), t,
                                             rows.weights());
    }
    if (std::isinf(model.beta())) fail("the fit has no noise");
    return leave_some_out(function_of(Access{}, model), rows.x(), t, rows.weights(),
                          model.intercept_mode(), static_cast<double>(rows.total));
  }
}

template <class Fitted>
FitCheck check_fit(const Fitted& model, CheckedRows rows) {
  FitCheck check{diagnose(model)};
  if (rows.fitted == 0) fail("there are no rows to check");
  const Complexity complexity = complexity_of(model);
  if (complexity.is_least_squares && rows.is_binary && rows.variance() > 0) {
    check.warnings.emplace_back(
        WarningKind::binary_target,
        "The target is only 0 and 1, but was fitted by least squares, so predictions can lie "
        "outside 0 to 1.",
        "For probabilities, fit the binomial family.");
  }
  constexpr Index most_work = 3'000'000'000;  // multiply-adds, or a few tenths of a second
  const Index each = complexity.columns * std::min(complexity.columns, rows.fitted);
  rows.thin(std::max<Index>(200, most_work / each));
  const auto check_residuals = [&] {
    const LeaveOneOut<double> checked = leave_checked_rows_out(model, rows);
    const View<double> numbers = rows.column(CheckedRows::number);
    for (const Warning& warning : diagnose(checked)) {
      const auto is_alike = [&](const Warning& own) { return own.kind() == warning.kind(); };
      if (std::any_of(check.warnings.begin(), check.warnings.end(), is_alike)) continue;
      std::vector<Index> added = warning.rows();
      for (Index& row : added) row = static_cast<Index>(numbers(row, 0));
      check.warnings.push_back(added.empty() ? warning : warning.about_rows(added));
    }
    const bool has_enough = rows.stride == 1 || rows.rows() >= 5000;
    // Each setting that is tuned lowers the error by about one part in the number of rows.
    if (has_enough && complexity.has_plain_error &&
        complexity.tuned <= std::max<Index>(3, rows.fitted / 20)) {
      const double rmse = checked.rms_error();
      const double unexplained = complexity.is_least_squares ? rmse * rmse / rows.variance() : NAN;
      check.error = {rmse, 1 - unexplained, rows.rows()};
    }
    if (rows.stride == 1) return;
    check.notes.push_back(text_of("the residual checks",
                                  check.error ? " and the leave-one-out error" : "", " are for ",
                                  rows.rows(), " of the ", rows.fitted, " rows"));
  };
  try_catch<InvalidArgument>(check_residuals, [&](const InvalidArgument& error) {
    check.notes.push_back(text_of("the residuals were not checked: ", error.what()));
  });
  return check;
}

}  // namespace detail

/// Takes the rows of a fit, in batches of any size, and then checks a model in double against them.
/// It keeps at most `most_rows` rows and 4 million cells.
class FitChecker {
 public:
  explicit FitChecker(Index inputs, Index most_rows = 200'000)
      : rows_{inputs, std::min(most_rows, std::max<Index>(200, 4'000'000 / (inputs + 1)))} {}

  /// Dense rows, with their `Counts`, `Precisions`, and `Exposure` or `Trials`.
  template <class Inputs, class Targets, class... Extras>
  void add(const Inputs& x, const Targets& t, const Extras&... extras) {
    using Argument = detail::Argument<detail::DataScalar<Inputs>>;
    detail::add_checked_rows(rows_, Argument(x).view(), Argument(t).as_column(),
                             detail::CheckedRows::Weights(extras...));
  }

  /// How many of the rows have a target and a weight.
  Index rows() const { return rows_.fitted; }

  template <class Fitted>
  FitCheck check(const Fitted& model) const {
    return detail::check_fit(model, rows_);
  }

 private:
  detail::CheckedRows rows_;
};

/// Sums up predictions of rows that were not fitted, batch by batch. Every row counts alike.
class HeldOutScore {
 public:
  explicit HeldOutScore(double level = 0.95) : level_(level) {}

  template <class Predictive>
  void add(const Predictive& prediction, const Vector<double>& t) {
    const Vector<double> mean = prediction.mean();
    const Vector<double> density = prediction.log_density(t);
    const auto interval = prediction.interval(level_);
    for (Index i = 0; i < t.size(); ++i, ++rows_) {
      squares_ += (t(i) - mean(i)) * static_cast<long double>(t(i) - mean(i));
      densities_ += density(i);
      if (t(i) >= interval.lower()(i) && t(i) <= interval.upper()(i)) ++hits_;
    }
  }

  /// With a column of `probabilities` for each class, and each row's class in `t`. The errors are
  /// those of the probabilities: for two classes, the RMSE is the root of Brier's score.
  void add_classes(const Matrix<double>& probabilities, const Vector<double>& t) {
    for (Index i = 0; i < t.size(); ++i, ++rows_) {
      if (!(t(i) >= 0 && t(i) < static_cast<double>(probabilities.cols())))
        detail::fail("row ", i, " (counted from 0) has a class that the model lacks");
      const auto truth = static_cast<Index>(t(i));
      Index likeliest = 0;
      for (Index k = 0; k < probabilities.cols(); ++k) {
        const double error = probabilities(i, k) - (k == truth ? 1 : 0);
        squares_ += error * error / 2;
        if (probabilities(i, k) > probabilities(i, likeliest)) likeliest = k;
      }
      densities_ += std::log(probabilities(i, truth));
      if (likeliest == truth) ++hits_;
    }
    has_classes_ = true;
  }

  std::int64_t rows() const { return rows_; }
  double rmse() const { return std::sqrt(mean_of(squares_)); }
  /// The mean of ln p(t). Without noise, one impossible row outweighs any number of certain ones.
  double log_density() const { return std::isnan(densities_) ? -HUGE_VAL : mean_of(densities_); }

  /// The share of numbers within their intervals, or of classes that were the likeliest.
  std::optional<double> coverage() const {
    return has_classes_ ? std::nullopt : std::optional(mean_of(hits_));
  }
  std::optional<double> accuracy() const {
    return has_classes_ ? std::optional(mean_of(hits_)) : std::nullopt;
  }

 private:
  double mean_of(long double sum) const { return static_cast<double>(sum / rows_); }

  double level_;
  std::int64_t rows_ = 0;
  std::int64_t hits_ = 0;
  long double squares_ = 0;
  long double densities_ = 0;
  bool has_classes_ = false;
};

}  // namespace evidence
