#pragma once

// The library's warnings, in terms of the columns' names.

#include "conversions.hpp"

#include <evidence/check.hpp>

namespace binding {

using Names = std::vector<std::string>;

/// `names` has one for each column of X, or none.
inline nb::list texts_of(const std::vector<ev::Warning>& warnings, const Names& names) {
  return list_of(warnings, [&](const ev::Warning& warning) {
    std::string subject;
    for (const Index j : warning.input() ? std::vector{*warning.input()} : warning.columns()) {
      const auto place = static_cast<std::size_t>(j);
      if (place >= names.size()) return text(warning.text());
      subject += (subject.empty() ? "\"" : ", \"") + names[place] + '"';
    }
    if (subject.empty()) return text(warning.text());
    return text(warning.finding(subject) + (warning.advice().empty() ? "" : " ") +
                warning.advice());
  });
}

/// The model's warnings, and those of its residuals at up to so many of the fitted rows.
template <class Fitted>
std::vector<ev::Warning> check(const Fitted& model, const FitInputs& x, const Dense<double>& y,
                               const Weights& weights, Index most_rows) {
  const LockRelease unlocked;
  ev::FitChecker checker(model.input_size(), most_rows);
  const auto add = [&](const auto&... rows) { checker.add(rows...); };
  if (const auto* narrow = std::get_if<Dense<float>>(&x)) {
    for_each_widened(*narrow, y, weights, add);
  } else if (const auto* dense = std::get_if<Dense<double>>(&std::get<Inputs>(x))) {
    with_extras(weights, [&](const auto&... given) { add(map_of(*dense), map_of(y), given...); });
  } else {
    return ev::diagnose(model);
  }
  return checker.check(model).warnings;
}

}  // namespace binding
