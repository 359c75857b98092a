#pragma once

// The terms that are worth trying on a table, from what its columns look like.

#include <evidence/additive/detail/terms/term_layer.hpp>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
class Candidates {
 public:
  /// The columns that optional terms may bring a model to. Its fits then take about a second each.
  static constexpr Index column_budget = 1500;

  /// Appends to `notes` the columns that it leaves out.
  Candidates(const Survey<Real>& survey, const AdditiveOptions& options,
             std::vector<std::string>& notes)
      : survey_(survey), options_(options), notes_(notes) {
    std::vector<Index> identifiers;
    Index room = most_columns<Real>(options) / 2;
    for (Index j = 0; j < survey.inputs(); ++j) {
      const bool is_category = item(options.inputs, j).kind == InputKind::category;
      if (survey.is_constant(j)) {
        leave_out(j, "it is constant");
      } else if (is_identifier(j)) {
        (is_category
             ? leave_out(j, "nearly every row has a value of its own, as an identifier does")
             : identifiers.push_back(j));
      } else if (is_category && levels(j) > room) {
        leave_out(j, "it has more levels than the memory limit allows");
      } else {
        (is_category ? categories_ : numbers_).push_back(j);
        room -= is_category ? levels(j) : 0;
      }
    }
    // With nothing else to go on, a row's number is its time.
    if (numbers_.empty() && categories_.empty()) numbers_.swap(identifiers);
    for (const Index j : identifiers) leave_out(j, "it numbers the rows, as an identifier does");
    // Each smooth has two alphas to fit, which few rows cannot support.
    most_smooths_ = std::min({Index{40}, room / 20, std::max<Index>(survey.sample.rows() / 8, 2)});
    if (is_wide()) rank_numbers(room);
  }

  /// In nats, for having picked the promising columns by the targets: the best of d gains ln d by
  /// chance.
  Real screening_cost() const {
    return is_wide() ? std::log(static_cast<Real>(survey_.inputs())) : 0;
  }

  /// The terms that need not earn their place.
  std::vector<Term> main_terms() const {
    std::vector<Term> terms;
    if (is_wide() && !numbers_.empty()) terms.push_back(linear(in_order(numbers_)));
    for (Index j = 0; j < survey_.inputs(); ++j) {
      if (holds(categories_, j)) terms.push_back(factor(j));
      if (holds(numbers_, j) && !is_wide()) terms.push_back(curve(j));
      // A smooth can mimic a few cycles, but only a periodic term carries them into the future.
      if (holds(numbers_, j) && is_date(j)) add_cycles(j, terms);
    }
    return terms;
  }

  /// Other terms of one column: a factor for numbers that repeat, and in a wide table smooths.
  std::vector<Term> other_terms() const {
    std::vector<Term> terms;
    for (Index k = 0; k < std::min(count_of(numbers_), most_smooths_); ++k) {
      const Index j = item(numbers_, k);
      const std::vector<Real>& values = survey_.distinct_values(j);
      if (is_wide() && values.size() > 2) terms.push_back(smooth(j));
      if (!is_date(j) && may_be_numbered(j)) terms.push_back(factor(j));
    }
    return terms;
  }

  /// The products of pairs among the first of these terms.
  std::vector<Term> products(const std::vector<Term>& strongest) const {
    std::vector<Term> margins;
    for (const Term& term : strongest) {
      const Index j = term.inputs()[0];
      const bool is_known = std::any_of(margins.begin(), margins.end(), [&](const Term& other) {
        return other.inputs()[0] == j && term.kinds()[0] != TermKind::periodic &&
               other.kinds()[0] != TermKind::periodic;
      });
      if (term.inputs().size() == 1 && !is_known)
        margins.push_back(term.kinds()[0] == TermKind::smooth ? smooth(j) : term);
    }
    if (count_of(margins) > most_joined) {
      notes_.push_back(text_of("Products and a surface were tried among the ", most_joined,
                               " columns that add most."));
      margins.erase(margins.begin() + most_joined, margins.end());
    }
    std::vector<Term> terms;
    for (std::size_t b = 1; b < margins.size(); ++b) {
      for (std::size_t a = 0; a < b; ++a) {
        const auto order = [](const Term& term) {
          return std::pair(term.kinds()[0] == TermKind::factor, term.inputs()[0]);
        };
        terms.push_back(order(margins[a]) < order(margins[b]) ? margins[a] * margins[b]
                                                              : margins[b] * margins[a]);
      }
    }
    return terms;
  }

  std::vector<Index> surface_inputs(const std::vector<Term>& strongest) const {
    std::vector<Index> inputs;
    for (const Term& term : strongest) {
      const Index j = term.inputs()[0];
      const bool is_number = term.inputs().size() == 1 && term.kinds()[0] != TermKind::factor;
      if (is_number && !holds(inputs, j) && count_of(inputs) < most_joined) inputs.push_back(j);
    }
    return in_order(inputs);
  }

  Index columns_at_most(const Term& term) const {
    const std::vector<Margin>& margins = Access::state(term);
    Index columns = 1;
    for (const Margin& margin : margins) {
      const bool is_single = !margin.rules().takes("size");
      columns *= margin.kind == TermKind::factor ? levels(margin.inputs[0])
                 : is_single                     ? 1
                 : margins.size() == 1           ? 20
                                                 : 6;
    }
    return columns;
  }

  /// Whether it has far outliers, or one tail much longer than the other.
  bool is_skewed(Index j) const {
    const std::vector<Real>& values = survey_.distinct_values(j);
    const std::size_t tenth = values.size() / 10;
    const Real median = values[values.size() / 2];
    const Real above = values.back() - median;
    const Real below = median - values.front();
    return above + below > 4 * (values[values.size() - 1 - tenth] - values[tenth]) ||
           std::max(above, below) > 3 * std::min(above, below);
  }

 private:
  /// The pairs among this many columns number 120.
  static constexpr Index most_joined = 16;

  static bool holds(const std::vector<Index>& inputs, Index j) {
    return std::find(inputs.begin(), inputs.end(), j) != inputs.end();
  }
  static std::vector<Index> in_order(std::vector<Index> inputs) {
    std::sort(inputs.begin(), inputs.end());
    return inputs;
  }

  bool is_wide() const { return has_ranked_ || count_of(numbers_) > most_smooths_; }
  bool is_date(Index j) const { return item(options_.inputs, j).kind == InputKind::date; }
  Index levels(Index j) const { return survey_.cell_count({j}); }
  Term curve(Index j) const {
    return survey_.distinct_values(j).size() > 2 ? smooth(j) : linear(j);
  }

  void leave_out(Index j, const char* reason) const {
    notes_.push_back(text_of("The column ", quoted_name(item(options_.inputs, j).name),
                             " was left out: ", reason, "."));
  }

  /// Whether its values may be the numbers of subjects or sites: few, and nearly all of them
  /// repeated.
  bool may_be_numbered(Index j) const {
    const std::vector<Real>& values = survey_.distinct_values(j);
    const Index rows = survey_.rows_for_layout();
    if (values.size() < 4 || values.size() > 300 || 4 * count_of(values) > rows) return false;
    std::vector<Index> repeats(values.size());
    for (const Index rank : survey_.ranks(j)) ++item(repeats, std::min(rank, count_of(values) - 1));
    return 10 * std::count_if(repeats.begin(), repeats.end(),
                              [](Index count) { return count < 3; }) <=
           count_of(values);
  }

  /// Text that hardly repeats; or whole numbers that never do, and that count the rows or are named
  /// as an identifier.
  bool is_identifier(Index j) const {
    constexpr Index fewest_rows = 10;
    const std::vector<Real>& values = survey_.distinct_values(j);
    const Index rows = survey_.rows_for_layout();
    const Input& input = item(options_.inputs, j);
    if (rows < fewest_rows || is_date(j)) return false;
    if (input.kind == InputKind::category)
      return 10 * count_of(values) > 9 * rows &&
             10 * levels(j) > 9 * std::min(survey_.most_cells(), rows);
    const auto is_whole = [](Real value) { return value == std::floor(value); };
    if (count_of(values) < rows || !std::all_of(values.begin(), values.end(), is_whole))
      return false;
    // Rows may have been dropped or held out since they were numbered.
    const bool counts_rows = values.front() >= 0 && values.front() <= 10 &&
                             values.back() <= static_cast<Real>(2 * survey_.rows);
    return counts_rows || is_named_as_identifier(input.name);
  }

  /// Such as "id", "ID", "customer_id" and "customerId", but not "acid".
  static bool is_named_as_identifier(const std::string& name) {
    const std::size_t size = name.size();
    const auto at = [&](std::size_t back) { return static_cast<unsigned char>(name[size - back]); };
    if (size < 2 || std::tolower(at(2)) != 'i' || std::tolower(at(1)) != 'd') return false;
    return size == 2 || std::isalpha(at(3)) == 0 || (at(2) == 'I' && std::islower(at(3)) != 0);
  }

  /// Only cycles that the dates cover twice, and sample finely enough to show.
  void add_cycles(Index j, std::vector<Term>& terms) const {
    const std::vector<Real>& days = survey_.distinct_values(j);
    const auto span = static_cast<double>(days.back() - days.front());
    double step = span;
    for (std::size_t i = 1; i < days.size(); ++i)
      step = std::min(step, static_cast<double>(days[i] - days[i - 1]));
    for (const auto& period : calendar_periods) {
      if (span < 2 * period.second || step > 0.4 * period.second) continue;
      Margin margin{TermKind::periodic, {j}, 0, period.second};
      margin.is_calendar_period = true;
      terms.push_back(term_of(margin));
    }
  }

  /// Orders the numbers by how much of the target's variance their octiles explain.
  void rank_numbers(Index room) {
    constexpr Index bins = 8;
    const Sample<Real>& sample = survey_.sample;
    const Vector<Real> explained = tabulate(count_of(numbers_), [&](Index k) {
      const Index j = item(numbers_, k);
      const Vector<Real> edges = spread_among(survey_.distinct_values(j), bins + 1);
      Vector<Real> sums = filled<Real>(bins + 1, 0);
      Vector<Real> counts = sums;
      for (Index i = 0; i < survey_.rows_for_layout(); ++i) {
        const Index bin = edges.size() == 2 && sample.x(i, j) == edges(1)
                              ? 1
                              : interval_of(edges, sample.x(i, j));
        sums(bin) += sample.t(i) - survey_.target().mean;
        counts(bin) += 1;
      }
      return sum_over(bins,
                      [&](Index b) { return counts(b) > 0 ? squared(sums(b)) / counts(b) : 0; });
    });
    // On fewer rows than this, the best of many curves fits chance well enough to pass any
    // threshold.
    constexpr Index fewest_rows = 32;
    if (sample.rows() < fewest_rows) most_smooths_ = 0;
    const Index most = std::min(room, column_budget / 3 * 2);
    std::vector<Index> ranked;
    for (const Index k : descending_order(explained)) {
      if (count_of(ranked) < most) ranked.push_back(item(numbers_, k));
    }
    notes_.push_back(text_of(
        "With ", numbers_.size(), " columns of numbers, ",
        ranked.size() < numbers_.size()
            ? text_of("only the ", most, " most promising were kept. They")
            : "they",
        " share one linear term",
        most_smooths_ > 0 ? text_of(", and smooths were tried for the best ", most_smooths_) : "",
        "."));
    numbers_ = std::move(ranked);
    has_ranked_ = true;
  }

  const Survey<Real>& survey_;
  const AdditiveOptions& options_;
  std::vector<std::string>& notes_;
  std::vector<Index> numbers_;  ///< and dates
  std::vector<Index> categories_;
  Index most_smooths_ = 0;
  bool has_ranked_ = false;
};

}  // namespace evidence::detail
