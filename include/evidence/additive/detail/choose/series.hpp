#pragma once

// Proposals for an input that is a time: seasons, holidays, a swing that fades, and a walk.

#include <evidence/additive/detail/choose/choice.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
class SeriesProposals {
 public:
  SeriesProposals(Choice<Real>& choice, const Roles<Real>& roles, Index input)
      : choice_(choice),
        input_(input),
        times_(choice.survey.distinct_values(input)),
        is_date_(roles.kind(input) == InputKind::date),
        is_clock_(is_date_ || roles.is_counter(input)) {
    std::vector<Real> steps;
    for (std::size_t i = 1; i < times_.size(); ++i) steps.push_back(times_[i] - times_[i - 1]);
    span_ = static_cast<double>(times_.back() - times_.front());
    // Times such as 1949.083 are rounded, so the step is the mean of those that skip nothing.
    const Real usual = quantile_of(steps, 0.25);
    const auto is_usual = [&](Real step) { return std::abs(step - usual) < usual / 8; };
    const auto count = std::count_if(steps.begin(), steps.end(), is_usual);
    step_ = static_cast<double>(
                sum_over(count_of(steps),
                         [&](Index i) { return is_usual(item(steps, i)) ? item(steps, i) : 0; })) /
            static_cast<double>(count);
    is_time_ = count_of(times_) >= 10 &&
               (is_clock_ || (count_of(times_) >= choice.survey.rows_for_layout() &&
                              10 * count > 9 * count_of(steps)));
  }

  /// Before the curve of the input grows, and mimics them. Only these carry a cycle into the
  /// future.
  void propose_seasons() {
    if (!is_time_ || (!is_clock_ && !has_memory())) return;
    std::vector<Term> cycles;
    const auto add = [&](double period) {
      // The times must cover a cycle twice, and be fine enough to show it.
      if (span_ < 1.9 * period || step_ > 0.4 * period) return;
      Margin margin{
          TermKind::periodic, {input_}, std::min<Index>(std::lround(period / step_), 20), period};
      margin.is_calendar_period = is_date_;
      cycles.push_back(term_of(margin));
    };
    if (is_date_) {
      for (const auto& period : calendar_periods) add(period.second);
    } else {
      // In steps: quarters, days, months, hours and weeks, and then any that the rows suggest.
      std::vector<double> periods{4, 7, 12, 24, 52.1775, 168, 365.2425};
      const double found = likeliest_period();
      if (std::none_of(periods.begin(), periods.end(),
                       [&](double period) { return std::abs(period - found) < 1; }))
        periods.push_back(found);
      for (const double period : periods) add(rounded(period * step_, is_clock_ ? 7 : 4));
    }
    if (cycles.empty()) return;
    // The curve may have taken over a long cycle already, so the two are fitted together.
    if (choice_.consider({cycles})) choice_.prune();
    for (int round = 0; round < 3 && is_date_ && step_ < 7 && propose_holidays(); ++round) {
    }
  }

  /// A smooth says nothing of the future, and a walk takes every swing for a lasting one. So a fade
  /// takes up the swings, and a walk with a drift replaces the smooth: always for a date, for a
  /// counter unless the smooth is clearly better, and for other numbers if they are clearly better.
  void propose_memory() {
    if (!is_time_ || (!is_clock_ && !has_memory())) return;
    const Index knots = std::min(count_of(times_), choosing::knots_of_series);
    const double price = is_date_ ? -HUGE_VAL : is_clock_ ? -choosing::price() : choosing::price();
    const Term swing = fade(input_, rounded(5 * span_ / static_cast<double>(knots)), knots);
    if (choice_.consider({{swing}, {}, price},
                         is_date_ ? choosing::price_of_fade : choosing::price()) &&
        !is_date_)
      settle_range();
    Proposal wander{{walk(input_, knots), linear(input_)}, {}, price};
    for (Index k = 0; k < choice_.size(); ++k) {
      if (is_own(k, TermKind::smooth)) wander.removed.push_back(k);
    }
    if (!choice_.consider(wander, choosing::price_of_main)) return;
    choice_.prices.back() = choosing::price();
    settle_range();
  }

 private:
  bool is_own(Index k, TermKind kind) const {
    const LaidTerm<Real>& term = choice_.term(k);
    return term.asked.size() == 1 && term.is(kind) && term.asked[0].inputs[0] == input_;
  }

  void settle_range() {
    for (Index k = 0; k < choice_.size(); ++k) {
      if (!is_own(k, TermKind::fade)) continue;
      choice_.fit = with_best_range(choice_.fitter, choice_.layer, choice_.sample.table(),
                                    std::move(choice_.fit), k);
    }
  }

  /// The mean residual at each time, over the residuals' deviation.
  Vector<Real> residuals_in_order() const {
    const Sample<Real> rows = choice_.residuals();
    const std::vector<Index>& ranks = choice_.survey.ranks(input_);
    Matrix<Real> sums = zeros<Real>(count_of(times_) + 1, 2);
    for (Index i = 0; i < rows.rows(); ++i) {
      sums(item(ranks, i), 0) += rows.batch().weight(i) * rows.t(i);
      sums(item(ranks, i), 1) += rows.batch().weight(i);
    }
    Vector<Real> means = tabulate(count_of(times_), [&](Index k) {
      return sums(k, 1) > 0 ? sums(k, 0) / std::sqrt(sums(k, 1)) : 0;
    });
    const Real norm = safe_norm(view_of(means));
    if (norm > 0)
      shift_and_scale<Real>(means.data(), means.data(), means.size(), 0,
                            std::sqrt(static_cast<Real>(means.size())) / norm);
    return means;
  }

  /// Whether neighbouring residuals agree by three standard errors.
  bool has_memory() const {
    const Vector<Real> r = residuals_in_order();
    return dot(r.data(), r.data() + 1, r.size() - 1) > 3 * std::sqrt(static_cast<Real>(r.size()));
  }

  /// The whole number of steps at which the residuals' means differ most by phase.
  double likeliest_period() const {
    const Vector<Real> r = residuals_in_order();
    std::pair<Real, Index> best{4, 0};
    for (Index period = 3; period <= std::min<Index>(r.size() / 4, 400); ++period) {
      const Vector<Real> phases = tabulate(r.size(), [&](Index k) {
        const Index steps = std::lround(static_cast<double>(item(times_, k) - times_[0]) / step_);
        return (static_cast<Real>(steps % period) + Real{0.5}) / static_cast<Real>(period);
      });
      best = std::max(best, {binned_excess(phases, r, period), period});
    }
    return static_cast<double>(best.second);
  }

  /// The days that stand out, on the same side, in each of two years or more. A strong one
  /// bends the seasons around it, so those under half as strong wait for the next round.
  bool propose_holidays() {
    const Vector<Real> r = residuals_in_order();
    std::map<int, std::map<Index, std::pair<Real, Real>>> days;
    std::vector<Real> sizes;
    for (Index k = 0; k < r.size(); ++k) {
      auto& [sum, count] =
          days[month_and_day(item(times_, k))][static_cast<Index>(std::floor(item(times_, k)))];
      sum += r(k);
      count += 1;
      sizes.push_back(std::abs(r(k)));
    }
    const Real limit = quantile_of(sizes, 0.9);
    std::vector<std::pair<int, Real>> found;
    Real strongest = 0;
    for (const auto& [day, years] : days) {
      Index side = 0;
      Real total = 0;
      for (const auto& year : years) {
        const Real mean = year.second.first / year.second.second;
        side += mean > limit ? 1 : mean < -limit ? -1 : 0;
        total += mean / static_cast<Real>(years.size());
      }
      if (std::abs(side) < std::max<Index>(2, static_cast<Index>(3 * years.size() + 3) / 4))
        continue;
      found.emplace_back(day, std::abs(total));
      strongest = std::max(strongest, std::abs(total));
    }
    std::vector<int> picked;
    for (const auto& [day, size] : found) {
      if (2 * size > strongest) picked.push_back(day);
    }
    // Each day was the pick of 366.
    const double price = choosing::price() + std::log(366.0) * static_cast<double>(picked.size());
    return !picked.empty() && choice_.consider({{holiday(input_, picked)}, {}, price});
  }

  Choice<Real>& choice_;
  Index input_;
  const std::vector<Real>& times_;
  bool is_date_;
  bool is_clock_;  ///< a date or a counter. Other evenly spaced numbers may be times too
  bool is_time_ = false;
  double span_ = 0;
  double step_ = 0;
};

}  // namespace evidence::detail
