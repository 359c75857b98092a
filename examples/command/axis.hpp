#pragma once

#include "command/rows.hpp"
#include "command/table/date.hpp"
#include "support/plot.hpp"

#include <map>

namespace command {

/// Lays an input along a figure's x axis: as numbers, dates, the phase of a period, or levels.
class Axis {
 public:
  /// An axis of numbers or dates.
  Axis(std::string name, Extent extent, bool is_date)
      : name_(std::move(name)), extent_(extent), is_date_(is_date) {}

  /// An axis with the distinct `values` at 0, 1, 2, ..., in the order in which they come.
  static Axis of_levels(const Vector& values, const ev::ColumnEncoder& encoder) {
    Axis axis(encoder.input().name, {}, false);
    for (const double value : values) {
      if (axis.places_.emplace(key_of(value), axis.levels_.size()).second)
        axis.levels_.emplace_back(value, level_text(value, encoder));
    }
    axis.extent_ = {-0.5, static_cast<double>(axis.levels_.size()) - 0.5};
    return axis;
  }

  static std::string level_text(double value, const ev::ColumnEncoder& encoder) {
    return std::isnan(value) ? "(missing)" : reader::cut_short(encoder.text_of(value), 16);
  }

  /// The same input over one period, onto which all its values fold.
  Axis folded(double period) const {
    Axis axis(name_ + (is_date_ ? ", within the period" : concat(" modulo ", period)), {0, period},
              is_date_);
    axis.period_ = period;
    return axis;
  }

  const Extent& extent() const { return extent_; }
  const std::string& name() const { return name_; }
  /// Each level's value and name. Empty unless this is an axis of levels.
  const std::vector<std::pair<double, std::string>>& levels() const { return levels_; }

  /// Values of the input from end to end: so many, or every level.
  Vector grid(Index count) const {
    Vector values(levels_.empty() ? count : static_cast<Index>(levels_.size()));
    for (Index i = 0; i < values.size(); ++i) {
      const double share = static_cast<double>(i) / static_cast<double>(count - 1);
      values(i) = levels_.empty() ? extent_.lower + share * (extent_.upper - extent_.lower)
                                  : levels_[at(i)].first;
    }
    return values;
  }

  /// Where values of the input lie along the axis.
  Vector places(Vector values) const {
    for (double& value : values) {
      if (!levels_.empty())
        value = places_.count(key_of(value)) > 0 ? places_.at(key_of(value)) : NAN;
      if (period_ > 0 && (value < 0 || value > period_))
        value -= period_ * std::floor(value / period_);
    }
    return values;
  }

  plot::Figure figure(const std::string& title, const std::string& y_label) const {
    plot::Figure figure(title, name_, y_label);
    const auto [lower, upper] = extent_;
    if (!levels_.empty()) return figure.x_range(lower, upper).x_ticks(level_ticks());
    if (lower < upper) return is_date_ ? figure.x_ticks(date_ticks()) : figure;
    const double margin =
        std::max(1.0, std::abs(lower));  // gnuplot cannot scale an axis to one value
    return figure.x_range(lower - margin, upper + margin);
  }

 private:
  using Ticks = std::vector<std::pair<double, std::string>>;

  static double key_of(double value) { return std::isnan(value) ? HUGE_VAL : value; }

  Ticks level_ticks() const {
    constexpr std::size_t most = 30;
    Ticks ticks;
    for (std::size_t i = 0; i < levels_.size() && levels_.size() <= most; ++i) {
      ticks.emplace_back(static_cast<double>(i), levels_[i].second);
    }
    return ticks;
  }

  /// Up to about seven, at the starts of years, months, days or minutes.
  Ticks date_ticks() const {
    const auto [lower, upper] = extent_;
    const double span = upper - lower;
    const auto step_for = [](double count, std::initializer_list<int> steps) {
      const auto enough = [count](int step) { return 7 * step >= count; };
      return *std::find_if(steps.begin(), steps.end() - 1, enough);
    };
    Ticks ticks;
    if (span < 90) {
      const double step =
          step_for(span * 1440, {1, 5, 15, 60, 240, 720, 1440, 2880, 10080, 20160}) / 1440.0;
      const char* format = period_ > 0 ? (step < 1    ? "%H:%M"
                                          : span <= 7 ? "%a"
                                                      : "%d %b")
                           : step < 1  ? "%d %b %H:%M"
                                       : "%Y-%m-%d";
      for (double k = std::ceil(lower / step); k * step <= upper; ++k)
        ticks.emplace_back(k * step, reader::formatted_date(k * step, format));
      return ticks;
    }
    const int step = step_for(span / 30.4, {1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000});
    const int first_year = std::stoi(reader::formatted_date(lower, "%Y"));
    for (int month = 12 * first_year / step * step;; month += step) {
      const double day = reader::day_number(month / 12, month % 12 + 1, 1).value_or(lower - 1);
      if (day > upper) return ticks;
      if (day >= lower)
        ticks.emplace_back(day, reader::formatted_date(day, step >= 12    ? "%Y"
                                                            : period_ > 0 ? "%b"
                                                                          : "%Y-%m"));
    }
  }

  std::string name_;
  Extent extent_;
  bool is_date_;
  double period_ = 0;
  std::vector<std::pair<double, std::string>> levels_;
  std::map<double, double> places_;  ///< of each level's value
};

}  // namespace command
