#pragma once

// What each column of a table can be to a model, and the terms that a choice starts from.

#include <evidence/additive/detail/choose/rules.hpp>
#include <evidence/additive/detail/terms/term_layer.hpp>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
class Roles {
 public:
  std::vector<Index> categories;
  std::vector<Index> numbers;  ///< and dates. In a wide table the most promising come first
  /// Whole numbers that count the rows. They may be times or only labels, so their terms must pay.
  std::vector<Index> counters;
  bool is_wide = false;

  /// Appends to `notes` the columns that it leaves out.
  Roles(const Survey<Real>& survey, const AdditiveOptions& options, std::vector<std::string>& notes)
      : survey_(survey), options_(options), notes_(notes) {
    Index room = most_columns<Real>(options) / 2;
    Index largest = 0;
    for (Index j = 0; j < survey.inputs(); ++j) {
      if (kind(j) == InputKind::identifier) continue;
      const bool has_gaps = survey.column(j).gaps > 0 && survey.column(j).known > 0;
      if (survey.is_constant(j) && !has_gaps) {
        leave_out(j, "it is constant");
      } else if (kind(j) != InputKind::category && !survey.is_constant(j)) {
        (is_counter(j) ? counters : numbers).push_back(j);
      } else if (survey.rows >= 10 && 10 * levels(j) > 9 * survey.rows) {
        leave_out(j, "nearly every row has a value of its own, as an identifier does");
      } else if (levels(j) > survey.most_cells() || std::min(levels(j), largest) > room) {
        leave_out(j, "it has more levels than the memory limit allows");
      } else {
        categories.push_back(j);
        room -= std::min(levels(j), largest);
        largest = std::max(largest, levels(j));
      }
    }
    // With nothing else to go on, a row's number is its time.
    if (numbers.empty() && categories.empty()) numbers.swap(counters);
    counters.erase(
        std::remove_if(counters.begin(), counters.end(), [&](Index j) { return leaks(j); }),
        counters.end());
    const Index most =
        std::min({choosing::most_smooths, room / smooth_size(),
                  std::max<Index>(informative_rows() / choosing::rows_per_smooth, 3)});
    if (count_of(numbers) > most) rank_numbers(std::min(room, choosing::column_budget / 3 * 2));
  }

  InputKind kind(Index j) const { return item(options_.inputs, j).kind; }
  Index levels(Index j) const { return survey_.cell_count({j}); }

  /// The terms that need not pay.
  std::vector<Term> main_terms() const {
    std::vector<Term> terms;
    std::vector<Index> in_order = numbers;
    std::sort(in_order.begin(), in_order.end());
    if (is_wide && !numbers.empty()) terms.push_back(linear(in_order).held());
    Margin skewed{TermKind::linear, {}};
    skewed.ranks = true;
    std::copy_if(in_order.begin(), in_order.end(), std::back_inserter(skewed.inputs),
                 [&](Index j) { return is_skewed(j); });
    if (is_wide && !skewed.inputs.empty()) terms.push_back(term_of(skewed));
    for (Index j = 0; j < survey_.inputs(); ++j) {
      if (std::count(categories.begin(), categories.end(), j) > 0) terms.push_back(factor(j));
      if (!is_wide && std::count(numbers.begin(), numbers.end(), j) > 0) terms.push_back(curve(j));
    }
    return terms;
  }

  /// Ranks are the safer scale for a skewed input.
  Term curve(Index j) const {
    if (survey_.distinct_values(j).size() < 3) return linear(j).held();
    const Term plain = smooth(j, smooth_size());
    return is_skewed(j) ? plain.on_ranks() : plain.held();
  }

  /// Other curves of one column.
  std::vector<Term> optional_curves() const {
    std::vector<Term> terms;
    for (const Index j : counters) terms.push_back(curve(j));
    for (Index k = 0; k < std::min(count_of(numbers), choosing::most_smooths); ++k) {
      const Index j = item(numbers, k);
      if (survey_.distinct_values(j).size() < 3) continue;
      if (is_wide && survey_.sample.rows() >= choosing::rows_to_screen) terms.push_back(curve(j));
      if (!is_wide && is_skewed(j)) terms.push_back(smooth(j, smooth_size()).held());
    }
    return terms;
  }

  /// Whether its range is over three times that of the middle 80% of the rows, or one tail is over
  /// three times as long as the other.
  bool is_skewed(Index j) const {
    const std::vector<Real>& values = survey_.distinct_values(j);
    const Real median = values[values.size() / 2];
    const Real above = values.back() - median;
    const Real below = median - values.front();
    std::vector<Index> places = survey_.ranks(j);
    places.erase(std::remove(places.begin(), places.end(), count_of(values)), places.end());
    const Real bulk =
        item(values, quantile_of(places, 0.9)) - item(values, quantile_of(places, 0.1));
    return values.size() > 3 &&
           (above + below > 3 * bulk || std::max(above, below) > 3 * std::min(above, below));
  }

  /// Whether it has whole numbers that never repeat, and fill a quarter of their range or more.
  /// Rows may have been dropped or held out since they were numbered.
  bool is_counter(Index j) const {
    const std::vector<Real>& values = survey_.distinct_values(j);
    return kind(j) == InputKind::number &&
           count_of(values) >= std::max<Index>(survey_.rows_for_layout(), 10) && is_whole(j) &&
           values.back() - values.front() <= static_cast<Real>(4 * survey_.rows);
  }

  /// Whether its values repeat enough to have effects of their own, as the numbers of shops do.
  bool may_be_labels(Index j) const {
    const Index values = count_of(survey_.distinct_values(j));
    return kind(j) == InputKind::number && values > 3 &&
           (is_whole(j) ? 2 : 20) * values <= survey_.rows_for_layout();
  }

  void leave_out(Index j, const char* reason) const {
    notes_.push_back(text_of("The column ", quoted_name(item(options_.inputs, j).name),
                             " was left out: ", reason, "."));
  }

 private:
  /// A row of yes or no has the Fisher information p (1 - p).
  Index informative_rows() const {
    const std::vector<Real>& targets = survey_.distinct_values(survey_.inputs());
    const bool is_binary =
        options_.family == Family::binomial && targets == std::vector<Real>{0, 1};
    const Real share = is_binary ? survey_.target().mean * (1 - survey_.target().mean) : 1;
    return static_cast<Index>(share * static_cast<Real>(survey_.distinct_rows()));
  }

  Index smooth_size() const {
    return std::clamp<Index>(choosing::columns_of_smooths / (count_of(numbers) + 1),
                             choosing::least_smooth_size, rules_of(TermKind::smooth).size_alone);
  }

  bool is_whole(Index j) const {
    const std::vector<Real>& values = survey_.distinct_values(j);
    return std::all_of(values.begin(), values.end(),
                       [](Real value) { return value == std::floor(value); });
  }

  /// Whether the rows were numbered after they were sorted by the target. Then the target turns at
  /// most once, as one class among others does, and unlike a steep trend it moves by fits and
  /// starts: the spacings of sorted numbers differ from the next by about their own size.
  bool leaks(Index j) const {
    const Sample<Real>& sample = survey_.sample;
    const std::vector<Index> order = descending_order(
        tabulate(survey_.rows_for_layout(), [&](Index i) { return sample.x(i, j); }));
    std::vector<Real> slopes;
    std::vector<Real> changes;
    Index turns = 0;
    Real last = 0;
    for (std::size_t k = 1; k < order.size(); ++k) {
      const Real slope = (sample.t(order[k]) - sample.t(order[k - 1])) /
                         (sample.x(order[k], j) - sample.x(order[k - 1], j));
      if (std::isnan(slope)) return false;
      turns += slope * last < 0 ? 1 : 0;
      if (slope != 0) last = slope;
      if (k > 1) changes.push_back(std::abs(std::abs(slope) - slopes.back()));
      slopes.push_back(std::abs(slope));
    }
    const Real typical = quantile_of(slopes, 0.5);
    if (last == 0 || turns > (typical == 0 ? 1 : 0) ||
        quantile_of(changes, 0.5) < Real{0.6} * typical)
      return false;
    leave_out(
        j,
        "the rows seem to have been sorted by the target and then numbered, so it would give the "
        "target away. If it is a cause, name it among the terms");
    return true;
  }

  /// Orders the numbers by how much of the target's variance their octiles explain.
  void rank_numbers(Index most) {
    constexpr Index bins = 8;
    const Vector<Real> explained = tabulate(count_of(numbers), [&](Index k) {
      const Index values = count_of(survey_.distinct_values(item(numbers, k)));
      const std::vector<Index>& ranks = survey_.ranks(item(numbers, k));
      Matrix<Real> sums = zeros<Real>(bins + 1, 2);
      for (Index i = 0; i < count_of(ranks); ++i) {
        sums(item(ranks, i) * bins / values, 0) += survey_.sample.t(i) - survey_.target().mean;
        sums(item(ranks, i) * bins / values, 1) += 1;
      }
      return sum_over(bins + 1,
                      [&](Index b) { return squared(sums(b, 0)) / std::max<Real>(sums(b, 1), 1); });
    });
    std::vector<Index> ranked;
    for (const Index k : descending_order(explained)) {
      if (count_of(ranked) < most) ranked.push_back(item(numbers, k));
    }
    notes_.push_back(text_of("With ", numbers.size(), " columns of numbers, ",
                             ranked.size() < numbers.size()
                                 ? text_of("only the ", most, " most promising were kept. They")
                                 : "they",
                             " share one linear term."));
    numbers = std::move(ranked);
    is_wide = true;
  }

  const Survey<Real>& survey_;
  const AdditiveOptions& options_;
  std::vector<std::string>& notes_;
};

/// What a survey must find for any terms to be chosen.
template <class Real>
SurveyPlan plan_for_choice(const AdditiveOptions& options) {
  SurveyPlan plan{count_of(options.inputs),
                  {},
                  {},
                  most_levels<Real>(options),
                  rows_to_sample<Real>(options, false),
                  options.threads};
  for (Index j = 0; j < plan.inputs; ++j) {
    const InputKind kind = item(options.inputs, j).kind;
    if (kind != InputKind::identifier) plan.used.push_back(j);
    if (kind == InputKind::category) plan.factor_sets.push_back({j});
  }
  return plan;
}

/// A term for each column: quick to fit, and enough to judge the target's scale or family by.
template <class Real>
std::vector<Term> main_terms(const Survey<Real>& survey, const AdditiveOptions& options) {
  std::vector<std::string> notes;
  return Roles<Real>(survey, options, notes).main_terms();
}

}  // namespace evidence::detail
