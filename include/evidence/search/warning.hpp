#pragma once

// What a reader of a fit should know. `diagnose(x)` returns these, and `warnings(x)` their texts.

#include <evidence/detail/errors.hpp>
#include <evidence/detail/types.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace evidence {

enum class WarningKind {
  no_signal,
  no_noise,
  interpolation,  ///< gamma is nearly the number of rows
  not_converged,
  stopped,
  unbounded,
  close_peak,
  few_digits,
  constant_column,
  raised_threshold,
  correlated_residuals,
  uneven_noise,
  wild_rows,
  chance_columns,  ///< so many were chosen, from so many, that some fit the noise
  separated,       ///< the inputs tell the classes apart without a single error
  overdispersed,   ///< counts vary more than their family allows
  confounded,      ///< two terms, or a term and the noise, cannot be told apart
  correlated_slopes,
  binary_target,  ///< only 0 and 1, but fitted by least squares
  worse_than_constant,
  unspanned_input,  ///< a stream went beyond the sample that its terms were laid out from
};

namespace detail {

/// In the order of `WarningKind`.
inline constexpr const char* warning_names[] = {"no_signal",
                                                "no_noise",
                                                "interpolation",
                                                "not_converged",
                                                "stopped",
                                                "unbounded",
                                                "close_peak",
                                                "few_digits",
                                                "constant_column",
                                                "raised_threshold",
                                                "correlated_residuals",
                                                "uneven_noise",
                                                "wild_rows",
                                                "chance_columns",
                                                "separated",
                                                "overdispersed",
                                                "confounded",
                                                "correlated_slopes",
                                                "binary_target",
                                                "worse_than_constant",
                                                "unspanned_input"};

/// What a warning is about, and the library's words for it.
struct Subject {
  std::string words;
  std::optional<Index> input = {};
  std::vector<Index> rows = {};
  std::vector<Index> columns = {};

  static Subject of_input(Index input) {
    return {text_of("input ", input, " (counted from 0)"), input};
  }
  static Subject of_rows(std::vector<Index> rows) {
    return {listed("row", rows), {}, std::move(rows)};
  }
  static Subject of_columns(std::vector<Index> columns) {
    return {listed("column", columns), {}, {}, std::move(columns)};
  }

 private:
  /// For example "rows 3, 8 and 20 (counted from 0)".
  static std::string listed(std::string text, const std::vector<Index>& items) {
    const std::size_t shown = std::min<std::size_t>(items.size(), 10);
    text += items.size() > 1 ? "s " : " ";
    for (std::size_t i = 0; i < shown; ++i) {
      if (i > 0) text += i + 1 == items.size() ? " and " : ", ";
      text += text_of(items[i]);
    }
    if (shown < items.size()) text += text_of(" and ", items.size() - shown, " more");
    return text + " (counted from 0)";
  }
};

}  // namespace detail

inline std::string to_string(WarningKind kind) {
  return detail::warning_names[static_cast<int>(kind)];
}

/// A finding and its advice. They are kept apart, and so is what the finding is about, so that a
/// program can speak of its own columns, lines and options.
class Warning {
 public:
  Warning(WarningKind kind, std::string finding, std::string advice)
      : Warning(kind, std::move(finding), {}, {}, std::move(advice)) {}

  /// The finding is `before`, the subject, and `after`.
  Warning(WarningKind kind, std::string before, detail::Subject subject, std::string after,
          std::string advice)
      : kind_(kind),
        before_(std::move(before)),
        subject_(std::move(subject)),
        after_(std::move(after)),
        advice_(std::move(advice)) {}

  WarningKind kind() const { return kind_; }

  /// What it concerns, counted from 0: a column of X, rows of X, or columns of the basis's values.
  /// At most one of the three is not empty.
  std::optional<Index> input() const { return subject_.input; }
  std::vector<Index> rows() const { return subject_.rows; }
  std::vector<Index> columns() const { return subject_.columns; }

  /// What is wrong, in whole sentences.
  std::string finding() const { return before_ + subject_.words + after_; }

  /// The same with these words for the input, rows or columns, if it concerns any.
  std::string finding(const std::string& subject) const {
    const bool has_subject = subject_.input || !subject_.rows.empty() || !subject_.columns.empty();
    return has_subject ? before_ + subject + after_ : finding();
  }

  /// The same about these rows, for rows that the caller numbers in another way.
  Warning about_rows(std::vector<Index> rows) const {
    return {kind_, before_, detail::Subject::of_rows(std::move(rows)), after_, advice_};
  }

  /// What to try, in the library's terms. It may be empty.
  std::string advice() const { return advice_; }

  /// The finding, then the advice.
  std::string text() const { return advice_.empty() ? finding() : finding() + ' ' + advice_; }

 private:
  WarningKind kind_;
  std::string before_;
  detail::Subject subject_;
  std::string after_;
  std::string advice_;
};

namespace detail {

inline std::vector<std::string> texts_of(const std::vector<Warning>& warnings) {
  std::vector<std::string> texts;
  texts.reserve(warnings.size());
  for (const Warning& warning : warnings) texts.push_back(warning.text());
  return texts;
}

}  // namespace detail

/// What `diagnose` finds for the same arguments, as sentences.
template <class... Given>
auto warnings(const Given&... given) -> decltype(detail::texts_of(diagnose(given...))) {
  return detail::texts_of(diagnose(given...));
}

}  // namespace evidence
