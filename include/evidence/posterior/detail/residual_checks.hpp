#pragma once

#include <evidence/detail/errors.hpp>
#include <evidence/detail/scaling.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <string>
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
    is_correlated_ = excess > 0.3 && excess * std::sqrt(freedom_) > 3.5;
  }

  /// Levene's test on the quarters of the rows by `key`, as one of `tests` such tests. Its
  /// statistic is chi-squared with 3 degrees of freedom, which exceeds 16.3 once in 1,000.
  void check_spread(const std::string& name, const Key& key, double tests) {
    constexpr double fewest_rows = 8;
    if (freedom_ < 2 * fewest_rows) return;
    const std::array<double, 3> cuts = quartiles(key);
    std::array<double, 4> counts{};
    std::array<double, 4> sums{};
    double mean = 0;
    double mean_square = 0;
    for (std::size_t i = 0; i < residuals_.size(); ++i) {
      const auto quarter = static_cast<std::size_t>(
          std::lower_bound(cuts.begin(), cuts.end(), key(i)) - cuts.begin());
      counts[quarter] += 1;
      sums[quarter] += std::abs(residuals_[i]);
      mean += std::abs(residuals_[i]) / rows_;
      mean_square += squared(residuals_[i]) / rows_;
    }
    double between = 0;
    double smallest = infinity<double>;
    double largest = 0;
    for (std::size_t quarter = 0; quarter < counts.size(); ++quarter) {
      if (counts[quarter] < fewest_rows) continue;
      const double size = sums[quarter] / counts[quarter];
      between += counts[quarter] * squared(size - mean);
      smallest = std::min(smallest, size);
      largest = std::max(largest, size);
    }
    const double bar = (16.3 + 2.2 * std::log(tests)) * (mean_square - mean * mean);
    if (between * freedom_ / rows_ > bar && largest > noise_ratio_ * smallest) {
      noise_ratio_ = largest / smallest;
      uneven_along_ = name;
    }
  }

  std::vector<std::string> warnings() const {
    std::vector<std::string> found;
    if (is_correlated_) {
      found.push_back(text_of(
          "Correlated residuals: neighbouring rows have correlation ",
          std::round(100 * correlation_) / 100,
          ", where the model assumes independent noise. The error bars and the evidence cannot be "
          "trusted. Try a richer basis, or add earlier targets as inputs."));
    }
    if (noise_ratio_ >= 2) {
      found.push_back(text_of(
          "Uneven noise: the residuals' size varies by a factor of ",
          std::round(10 * noise_ratio_) / 10, " with ", uneven_along_,
          ", where the model assumes one beta. Intervals are too wide in some places and too "
          "narrow in others. Give the rows precisions, or transform the target."));
    }
    return found;
  }

 private:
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
  double noise_ratio_ = 1;
  std::string uneven_along_;
};

}  // namespace evidence::detail
