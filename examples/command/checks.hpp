#pragma once

// The library's checks of a fit, told in terms of the table's columns and lines and the command's
// options.

#include "command/training.hpp"

namespace command {

/// "line 7" or "lines 7, 20, 41".
inline std::string lines_in_words(const std::vector<std::size_t>& lines) {
  Strings numbers;
  for (const std::size_t line : lines) numbers.push_back(std::to_string(line));
  return (lines.size() == 1 ? "line " : "lines ") + reader::list_of(numbers);
}

class Checks {
 public:
  Checks(const AnyModel& any, const Plan& plan, const Dataset& data, const Request& request,
         Console& console)
      : plan_(plan), data_(data), request_(request) {
    if (const auto* model = std::get_if<AdditiveModel>(&any))
      has_noise_ = model->family() == ev::Family::gaussian;
    const ev::FitCheck check =
        std::visit([&](const auto& model) { return data.checker().check(model); }, any);
    for (const ev::Warning& warning : check.warnings) add(warning);
    for (const std::string& note : check.notes) console.note(note);
    error = check.error;
  }

  Strings warnings;
  std::optional<ev::LeaveOneOutError> error;

 private:
  void add(const ev::Warning& warning) {
    Strings names;
    if (warning.input()) names.push_back(in_quotes(data_.inputs().at(at(*warning.input()))));
    for (const Index j : plan_.is_additive ? std::vector<Index>{} : warning.columns()) {
      names.push_back(in_quotes(plan_.design->names.at(at(j))));
    }
    const std::vector<std::size_t> lines = data_.lines_of(warning.rows());
    const std::string finding = !lines.empty()   ? warning.finding(lines_in_words(lines))
                                : !names.empty() ? warning.finding(reader::list_of(names))
                                                 : warning.finding();
    const std::string advice = advice_for(warning);
    add_once(advice.empty() ? finding : finding + ' ' + advice, warnings);
  }

  /// Beside an option that needs terms, those that must then go.
  std::string barred() const {
    const bool is_barred = plan_.is_ard || request_.alpha || request_.beta ||
                           request_.intercept != "flat" || request_.method != "global";
    return is_barred ? " (without --prior ard, --alpha, --beta, --intercept or --method)" : "";
  }

  /// The option that adds this to what is learnt of the noise, or nothing if it is learnt already.
  std::string noise_option(const std::string& kind) const {
    const std::string asked = request_.noise.value_or(request_.is_auto ? "auto" : "even");
    if (!has_noise_ || asked == kind || asked == "both" || asked == "auto") return "";
    return concat("--noise ", asked == "even" ? kind : "both", barred());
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
               or_give("--beta with a known value");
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
        return (has_noise_ ? "Give the rows --weights" : "Try other terms") +
               or_give(noise_option("uneven"));
      case Kind::wild_rows:
        return "Check them" + or_give(noise_option("robust"));
      case Kind::overdispersed:
        return request_.trials ? warning.advice() : "Give --family negative_binomial.";
      case Kind::binary_target:
        return "For probabilities, give --family binomial" + barred() + '.';
      default:
        return warning.advice();
    }
  }

  const Plan& plan_;
  const Dataset& data_;
  const Request& request_;
  bool has_noise_ = true;
};

}  // namespace command
