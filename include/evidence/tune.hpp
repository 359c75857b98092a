#pragma once

// Choosing a basis's own parameter, such as a width, by the evidence.

#include <evidence/basis/range.hpp>
#include <evidence/compare.hpp>
#include <evidence/search/detail/scan.hpp>

#include <cmath>
#include <map>
#include <optional>
#include <type_traits>
#include <utility>

namespace evidence {

struct TuneOptions {
  /// Points of the first scan, ends included. A peak narrower than their spacing can be missed.
  int grid_points = 17;
  /// Stop once a peak's bracket is no wider than `tolerance` times the range, on the scan's scale.
  double tolerance = 1e-4;
};

/// The value of a basis's own parameter that has the highest evidence, and the model fitted there.
template <class Fitted>
class Tuning {
  using Scalar = detail::ScalarOf<Fitted>;

 public:
  Scalar parameter() const { return parameter_; }
  const Fitted& model() const& { return model_; }
  Fitted model() const&& { return model_; }

  /// Whether the best value is an end of the range, so that a wider range may do better.
  bool is_at_edge() const {
    return parameter_ == parameters_(0) || parameter_ == parameters_(parameters_.size() - 1);
  }

  /// Every value that was tried, ascending, and the log evidence at each.
  Vector<Scalar> parameters() const { return parameters_; }
  Vector<Scalar> log_evidences() const { return log_evidences_; }

 private:
  friend struct detail::Access;

  Tuning(detail::Access /*key*/, Scalar parameter, Fitted model,
         const std::map<Scalar, detail::Score>& trials)
      : parameter_(parameter),
        model_(std::move(model)),
        parameters_(static_cast<Index>(trials.size())),
        log_evidences_(parameters_.size()) {
    Index row = 0;
    for (const auto& [value, score] : trials) {
      parameters_(row) = value;
      log_evidences_(row++) = static_cast<Scalar>(score.log_evidence);
    }
  }

  Scalar parameter_;
  Fitted model_;
  Vector<Scalar> parameters_;
  Vector<Scalar> log_evidences_;
};

/// Maximises the evidence of `fit_at(parameter)`, which returns a model, over a range. A positive
/// range is searched on a logarithmic scale, and any other on a linear one.
template <class FitAt, class Bound = double>
auto tune(const FitAt& fit_at, const Range<Bound>& range, const TuneOptions& options = {}) {
  using Fitted = std::decay_t<decltype(fit_at(range.lower()))>;
  using Scalar = detail::ScalarOf<Fitted>;
  detail::require_at_least("grid_points", options.grid_points, 3);
  detail::require_positive("tolerance", options.tolerance);

  const long double lower = range.lower();
  const long double upper = range.upper();
  const auto value_at = [&](double place) {
    if (place == 1) return upper;
    return lower > 0 ? lower * std::pow(upper / lower, place) : lower + place * (upper - lower);
  };
  std::map<Scalar, detail::Score> trials;
  std::optional<Fitted> best;
  Scalar best_value = 0;
  detail::scan_and_climb(
      [&](double place) {
        const auto value = static_cast<Scalar>(value_at(place));
        if (trials.count(value) > 0) return trials[value].log_evidence;
        Fitted model = fit_at(value);
        const detail::Score score = score_of(detail::Access{}, model);
        score.require_rankable(detail::text_of("the model at ", value));
        if (best) {
          trials[best_value].require_comparable(
              score, detail::text_of("the models at ", best_value, " and ", value));
        }
        if (!best || score.log_evidence > trials[best_value].log_evidence) {
          best.emplace(std::move(model));
          best_value = value;
        }
        trials[value] = score;
        return score.log_evidence;
      },
      options.grid_points, options.tolerance);
  return detail::Access::make<Tuning<Fitted>>(best_value, std::move(best.value()), trials);
}

}  // namespace evidence
