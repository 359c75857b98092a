#pragma once

// The library's checks of a fit, told in terms of the table's columns and lines and the command's
// options.

#include "command/training.hpp"

#include <evidence/inspect.hpp>

namespace command {

/// "line 7" or "lines 7, 20, 41".
inline std::string lines_in_words(const std::vector<std::size_t>& lines) {
  Strings numbers;
  for (const std::size_t line : lines) numbers.push_back(std::to_string(line));
  return (lines.size() == 1 ? "line " : "lines ") + detail::list_of(numbers);
}

/// How well each row is predicted from all the others.
struct Accuracy {
  double rmse;
  double r_squared;
  std::size_t rows;  ///< that were checked
};

class Checks {
 public:
  Checks(const AnyModel& any, const Plan& plan, Training& training, const Request& request,
         Console& console)
      : any_(any), plan_(plan), data_(training.data()), request_(request) {
    for (const ev::Warning& warning :
         std::visit([](const auto& model) { return ev::diagnose(model); }, any)) {
      add(warning, data_.lines_of(warning.rows()));
    }
    const Rows rows = affordable_rows();
    try {
      check_residuals(rows, training.intercept());
    } catch (const ev::InvalidArgument& error) {
      console.note(concat("the residuals were not checked: ", error.what()));
      return;
    }
    if (at(rows.size()) >= data_.rows()) return;
    console.note(concat("the residual checks and the leave-one-out error are for ", rows.size(),
                        " of the ", data_.rows(), " rows"));
  }

  const Strings& warnings() const { return warnings_; }
  const std::optional<Accuracy>& accuracy() const { return accuracy_; }

 private:
  /// Leaving a row out costs as much as predicting it.
  Rows affordable_rows() const {
    constexpr double most_work = 1e10;  // multiply-adds, or about a second
    const auto columns = static_cast<double>(size_of(any_).columns);
    const double each = columns * std::min(columns, static_cast<double>(data_.rows()));
    const auto most = static_cast<Index>(std::max(100.0, most_work / each));
    if (data_.is_in_memory() && data_.head().size() <= most) return data_.head();
    return data_.runs().middle(0, std::min(most, data_.runs().size()));
  }

  void check_residuals(const Rows& rows, ev::Intercept intercept) {
    const ev::LeaveOneOut<double> checked =
        std::visit([&](const auto& model) { return leave_out(model, rows, intercept); }, any_);
    const double unexplained = checked.rms_error() / data_.overview().target_deviation();
    accuracy_ = Accuracy{checked.rms_error(), 1 - unexplained * unexplained,
                         std::min(at(rows.size()), data_.rows())};
    for (const ev::Warning& warning : ev::diagnose(checked)) {
      std::vector<std::size_t> lines;
      for (const Index row : warning.rows()) lines.push_back(rows.line(row));
      add(warning, lines);
    }
  }

  template <class Fitted>
  ev::LeaveOneOut<double> leave_out(const Fitted& model, const Rows& rows,
                                    ev::Intercept intercept) const {
    if constexpr (std::is_same_v<Fitted, AdditiveModel>) {
      return ev::detail::leave_some_out(model, rows.inputs(), rows.targets(), rows.weights());
    } else {
      if constexpr (std::is_same_v<Fitted, Model>) {
        if (at(rows.size()) >= data_.rows()) {
          return ev::detail::leave_one_out<double>(model.posterior(), &model.basis(), rows.inputs(),
                                                   rows.targets(), rows.weights());
        }
      }
      if (std::isinf(model.beta())) throw ev::InvalidArgument("the fit has no noise");
      return ev::detail::leave_some_out(ev::detail::function_of(ev::detail::Access{}, model),
                                        rows.inputs(), rows.targets(), rows.weights(), intercept,
                                        data_.overview().total_weight());
    }
  }

  void add(const ev::Warning& warning, const std::vector<std::size_t>& lines) {
    Strings names;
    if (warning.input()) names.push_back(in_quotes(data_.inputs().at(at(*warning.input()))));
    for (const Index j : plan_.is_additive ? std::vector<Index>{} : warning.columns()) {
      names.push_back(in_quotes(plan_.design->names.at(at(j))));
    }
    const std::string finding = !lines.empty()   ? warning.finding(lines_in_words(lines))
                                : !names.empty() ? warning.finding(detail::list_of(names))
                                                 : warning.finding();
    const std::string advice = advice_for(warning);
    add_once(advice.empty() ? finding : finding + ' ' + advice, warnings_);
  }

  /// The option that adds this to what is learnt of the noise, or nothing if it is learnt already.
  std::string noise_option(const std::string& kind) const {
    const std::string& asked = request_.noise;
    if (asked == kind || asked == "both" || asked == "auto") return "";
    const bool is_barred = plan_.is_ard || request_.alpha || request_.beta ||
                           request_.intercept != "flat" || request_.method != "global";
    return concat(
        "--noise ", asked == "even" ? kind : "both",
        is_barred ? " (without --prior ard, --alpha, --beta, --intercept or --method)" : "");
  }

  std::string advice_for(const ev::Warning& warning) const {
    using Kind = ev::WarningKind;
    const auto or_give = [](const std::string& option) {
      return option.empty() ? "." : ", or give " + option + '.';
    };
    switch (warning.kind()) {
      case Kind::no_signal:
        return plan_.design ? "If the targets are not noise, try another --basis, or --terms auto."
                            : "If the targets are not noise, try other terms or inputs.";
      case Kind::no_noise:
        return "If the targets are noisy, check that no input contains them, and use fewer columns "
               "or more rows" +
               or_give(plan_.is_additive ? "" : "--beta with a known value");
      case Kind::interpolation:
        return "Use fewer columns" +
               or_give(plan_.is_ard ? concat("--threshold ", request_.threshold.value_or(0) + 3)
                                    : "");
      case Kind::not_converged:
        return request_.method == "global" ? "" : "Leave out --method.";
      case Kind::unbounded:
        return "Give --intercept flat.";
      case Kind::close_peak:
        return "The data cannot choose between them. predict --exact averages over both.";
      case Kind::few_digits:
        return "Leave out inputs that are nearly collinear, or use legendre in place of "
               "polynomial.";
      case Kind::constant_column:
        return "Leave them out" +
               or_give(plan_.is_additive || plan_.is_ard ? "" : "--no-standardize");
      case Kind::chance_columns:
        return "Give --threshold 3.";
      case Kind::raised_threshold:
        return "Give --threshold to choose another.";
      case Kind::correlated_residuals:
        return plan_.design
                   ? "Try a richer --basis, or --terms with a walk(COLUMN) over the rows' time."
                   : "Add a walk(COLUMN) over the rows' time, or a factor(COLUMN) for their "
                     "groups.";
      case Kind::uneven_noise:
        return "Give the rows --weights or transform the target" + or_give(noise_option("uneven"));
      case Kind::wild_rows:
        return "Check them" + or_give(noise_option("robust"));
      default:
        return warning.advice();
    }
  }

  const AnyModel& any_;
  const Plan& plan_;
  Dataset& data_;
  const Request& request_;
  Strings warnings_;
  std::optional<Accuracy> accuracy_;
};

}  // namespace command
