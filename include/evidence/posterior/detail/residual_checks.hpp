#pragma once

#include <evidence/detail/errors.hpp>
#include <evidence/detail/scaling.hpp>
#include <evidence/search/warning.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Looks for patterns in standardized residuals. A warning needs a pattern that is both large and
/// beyond chance, so that neither few rows nor very many raise false alarms.
class ResidualChecks {
 public:
  /// A number for each residual, such as the row's value of one input.
  using Key = std::function<double(std::size_t)>;

  /// `freedom` is the sum of 1 - leverage: how many of the residuals are independent.
  ResidualChecks(std::vector<double> residuals, double freedom)
      : residuals_(std::move(residuals)),
        rows_(static_cast<double>(residuals_.size())),
        freedom_(freedom) {}

  double lag_correlation() const { return correlation_; }

  /// `expected` is the correlation that the order of the rows would give to independent noise.
  void check_correlation(double expected) {
    double mean = 0;
    for (const double residual : residuals_) mean += residual / rows_;
    double lagged = 0;
    double square = 0;
    for (std::size_t i = 0; i < residuals_.size(); ++i) {
      square += squared(residuals_[i] - mean);
      if (i > 0) lagged += (residuals_[i] - mean) * (residuals_[i - 1] - mean);
    }
    if (!(square > 0 && std::isfinite(square))) return;
    correlation_ = lagged / square;
    // A smooth fit makes neighbouring residuals alternate, by about the mean leverage.
    const double alternation = 1.5 * (1 - freedom_ / rows_);
    const double excess = std::max(correlation_ - expected, -correlation_ - alternation);
    // Under 0.3, error bars are off by less than a third; 3.5 deviations occur once in 2,000.
    is_correlated_ = excess > 0.3 && excess * std::sqrt(freedom_) > 3.5;
  }

  double correlation_with(const Key& key) const {
    double mean = 0;
    for (std::size_t i = 0; i < residuals_.size(); ++i) mean += key(i) / rows_;
    double product = 0;
    double key_norm = 0;
    double norm = 0;
    for (std::size_t i = 0; i < residuals_.size(); ++i) {
      product += (key(i) - mean) * residuals_[i];
      key_norm = std::hypot(key_norm, key(i) - mean);
      norm = std::hypot(norm, residuals_[i]);
    }
    return product == 0 ? 0 : product / key_norm / norm;
  }

  /// Looks for noise that varies with `key`, as one of `tests` such tests. Comes after
  /// `check_correlation`.
  void check_spread(const Subject& subject, const Key& key, double tests) {
    if (freedom_ < 2 * fewest_in_quarter) return;
    const Spread found = spread_of([&](std::size_t i) { return residuals_[i]; }, key, tests);
    if (!found.is_uneven() || !(found.ratio > spread_.ratio)) return;
    // A drift is far from 0 for long stretches, which passes for more noise there. So what each
    // residual adds to the one before must be uneven too.
    const auto step = [&](std::size_t i) {
      return i == 0 ? std::sqrt(1 - squared(correlation_)) * residuals_[0]
                    : residuals_[i] - correlation_ * residuals_[i - 1];
    };
    if (is_correlated_ && !spread_of(step, key, tests).is_uneven()) return;
    spread_ = found;
    uneven_along_ = subject;
  }

  /// Finds the residuals far from the median, in units of a deviation that they cannot inflate.
  /// `rows` are their numbers. Comes after `check_spread`, as uneven noise explains large ones.
  void check_wild(const std::vector<Index>& rows) {
    constexpr double fewest_rows = 10;
    if (freedom_ < fewest_rows) return;
    const double middle = median(residuals_);
    std::vector<double> distances = residuals_;
    for (double& distance : distances) distance = std::abs(distance - middle);
    // A normal's deviation is 1.483 times its median distance, and 1.253 times its mean one.
    const double deviation = std::max(1.483 * median(distances), 1.253 * spread_.widest);
    // Few rows give a poor deviation. With this limit, normal noise passes it under once in 1,000.
    const double limit = (5 + 70 / freedom_) * deviation;
    double wild_square = 0;
    double square = 0;
    for (std::size_t i = 0; i < distances.size(); ++i) {
      square += squared(distances[i]);
      if (!(distances[i] > limit)) continue;
      wild_square += squared(distances[i]);
      wild_rows_.push_back(rows[i]);
    }
    // They must matter: a fifth of the variance widens every interval by over a tenth.
    if (!(deviation > 0 && wild_square > square / 5)) wild_rows_.clear();
  }

  std::vector<Warning> warnings() const {
    std::vector<Warning> found;
    if (is_correlated_) {
      found.emplace_back(
          WarningKind::correlated_residuals,
          text_of("Correlated residuals: neighbouring rows have correlation ",
                  std::round(100 * correlation_) / 100,
                  ", where the model assumes independent noise. The error bars and the evidence "
                  "cannot be trusted."),
          "Try a richer basis, add earlier targets as inputs, or give fit_additive a walk term "
          "over the rows' time or order.");
    }
    if (spread_.is_uneven()) {
      found.emplace_back(WarningKind::uneven_noise,
                         text_of("Uneven noise: the residuals' size varies by a factor of ",
                                 std::round(10 * spread_.ratio) / 10, " with "),
                         uneven_along_,
                         ", which the model's noise does not follow. Intervals are too wide in "
                         "some places and too narrow in others.",
                         "Give the rows precisions, transform the target, or learn the noise with "
                         "Noise::uneven of fit_additive.");
    }
    if (!wild_rows_.empty()) {
      found.emplace_back(WarningKind::wild_rows, "Wild rows: the target is far from the fit in ",
                         Subject::of_rows(wild_rows_),
                         ". Such rows pull the weights, and widen every interval.",
                         "Check them, or discount them with Noise::robust of fit_additive.");
    }
    return found;
  }

 private:
  static constexpr double fewest_in_quarter = 8;

  /// How the mean size of some values differs between quarters of the rows.
  struct Spread {
    double ratio = 1;   ///< of the largest to the smallest
    double widest = 0;  ///< the largest

    bool is_uneven() const { return ratio >= 2; }
  };

  /// Levene's test on the quarters of the rows by `key`. Its statistic is chi-squared with 3
  /// degrees of freedom, which exceeds 16.3 once in 1,000. A spread within chance is given as none.
  template <class Value>
  Spread spread_of(const Value& value, const Key& key, double tests) const {
    const std::array<double, 3> cuts = quartiles(key);
    std::array<double, 4> counts{};
    std::array<double, 4> sums{};
    double mean = 0;
    double mean_square = 0;
    for (std::size_t i = 0; i < residuals_.size(); ++i) {
      const auto quarter = static_cast<std::size_t>(
          std::lower_bound(cuts.begin(), cuts.end(), key(i)) - cuts.begin());
      const double size = std::abs(value(i));
      counts[quarter] += 1;
      sums[quarter] += size;
      mean += size / rows_;
      mean_square += squared(size) / rows_;
    }
    double between = 0;
    double smallest = HUGE_VAL;
    double largest = 0;
    for (std::size_t quarter = 0; quarter < counts.size(); ++quarter) {
      if (counts[quarter] < fewest_in_quarter) continue;
      const double size = sums[quarter] / counts[quarter];
      between += counts[quarter] * squared(size - mean);
      smallest = std::min(smallest, size);
      largest = std::max(largest, size);
    }
    // Each factor of e in the number of tests moves that quantile by 2.2.
    const double bar = (16.3 + 2.2 * std::log(tests)) * (mean_square - mean * mean);
    return between * freedom_ / rows_ > bar ? Spread{largest / smallest, largest} : Spread{};
  }

  static double median(std::vector<double> values) {
    const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
  }

  /// From about a thousand rows at most. Rows that tie stay in one quarter.
  std::array<double, 3> quartiles(const Key& key) const {
    std::vector<double> sample;
    const std::size_t stride = (residuals_.size() / 1000) | 1U;
    for (std::size_t i = 0; i < residuals_.size(); i += stride) sample.push_back(key(i));
    std::sort(sample.begin(), sample.end());
    const std::size_t last = sample.size() - 1;
    return {sample[last / 4], sample[last / 2], sample[3 * last / 4]};
  }

  std::vector<double> residuals_;
  double rows_;
  double freedom_;
  double correlation_ = 0;
  bool is_correlated_ = false;
  Spread spread_;  ///< the most uneven that was found
  Subject uneven_along_;
  std::vector<Index> wild_rows_;
};

}  // namespace evidence::detail
