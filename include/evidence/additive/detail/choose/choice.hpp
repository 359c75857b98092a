#pragma once

// The terms chosen so far, and the one rule that changes them: a proposal is accepted if it raises
// the log evidence by more than its price.

#include <evidence/additive/detail/choose/roles.hpp>
#include <evidence/additive/detail/choose/sizes.hpp>
#include <evidence/additive/detail/survey/ties.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace evidence::detail {

struct Proposal {
  std::vector<Term> added;
  std::vector<Index> removed = {};  ///< by their places
  double price = choosing::price();
};

template <class Real>
class Choice {
 public:
  TermFitter<Real>& fitter;
  const Survey<Real>& survey;
  const TermLayer<Real> layer;
  Sample<Real> sample;  ///< the rows that choose. A wild one has a count of 0
  TermFit<Real> fit;
  /// For each term, what it must go on adding to stay.
  std::vector<double> prices;
  bool has_met_budget = false;

  Choice(TermFitter<Real>& term_fitter, const Survey<Real>& surveyed,
         const std::vector<Term>& start)
      : fitter(term_fitter),
        survey(surveyed),
        layer(survey, fitter.options),
        sample(without_copies(survey.sample.head(Survey<Real>::layout_rows))),
        fit(fitter.fit(layer.lay(start), sample.table(), Effort::rough)),
        prices(start.size(), choosing::price_of_main),
        counts_(sample.counts) {}

  Index size() const { return fit.layout.size(); }
  const LaidTerm<Real>& term(Index k) const { return fit.layout.term(k); }
  bool is_stopped() const { return fitter.progress.is_stopped(); }

  TermFit<Real> refit(const Layout<Real>& layout) {
    return fitter.fit(layout, sample.table(), Effort::rough, &fit);
  }

  /// Returns whether it was accepted. Its terms go last, and must go on adding `to_stay`.
  bool consider(const Proposal& proposal, double to_stay = choosing::price()) {
    if (is_stopped()) return false;
    Layout<Real> layout{fit.layout.inputs};
    std::vector<double> kept;
    for (Index k = 0; k < size(); ++k) {
      if (std::count(proposal.removed.begin(), proposal.removed.end(), k) > 0) continue;
      layout.terms.push_back(item(fit.layout.terms, k));
      kept.push_back(item(prices, k));
    }
    for (const Term& added : proposal.added) {
      if (!has_room(added, layout, most_columns<Real>(fitter.options))) return false;
      layout.terms.push_back(layer.lay(Access::state(added)));
      kept.push_back(to_stay);
    }
    return accept(layout, std::move(kept), proposal.price);
  }

  /// Proposes each of these alone. Judging them beside the model costs the cube of all their
  /// columns together, so if they are many, it is done for those that best fit the residuals, twice
  /// over.
  void consider_each(const std::vector<Term>& candidates, double price) {
    const Index budget = std::min(choosing::column_budget, most_columns<Real>(fitter.options));
    Layout<Real> waiting{fit.layout.inputs};
    for (const Term& candidate : candidates) {
      if (has_room(candidate, fit.layout, budget))
        waiting.terms.push_back(layer.lay(Access::state(candidate)));
    }
    for (int round = 0; round < 2 && waiting.size() > 0 && !is_stopped(); ++round) {
      if (dense_columns(waiting) > choosing::columns_of_batch) waiting = by_promise(waiting);
      Layout<Real> layout = fit.layout;
      const Index most = std::min(dense_columns(layout) + choosing::columns_of_batch,
                                  most_columns<Real>(fitter.options));
      while (waiting.size() > 0 && dense_columns(layout) < most) {
        layout.terms.push_back(waiting.terms.front());
        waiting.terms.erase(waiting.terms.begin());
      }
      if (layout.size() == size() || !add_from_batch(layout, price, budget)) break;
    }
  }

  /// Proposes to leave out the terms that no longer pay. Two may each stand in for the other, so if
  /// all cannot go together, the weaker half is tried.
  void prune() {
    for (bool has_pruned = true; has_pruned && size() > 0;) {
      const Vector<Real> gains = fit.term_gains();
      const Vector<Real> losses =
          tabulate(size(), [&](Index k) { return static_cast<Real>(item(prices, k)) - gains(k); });
      std::vector<Index> weak = descending_order(losses);
      while (!weak.empty() && !(losses(weak.back()) > 0)) weak.pop_back();
      const std::size_t all = weak.size();
      for (; !weak.empty(); weak.resize(weak.size() / 2)) {
        if (consider({{}, weak, -sum_over(count_of(weak), [&](Index k) {
                        return item(prices, item(weak, k));
                      })}))
          break;
      }
      has_pruned = !weak.empty() && weak.size() < all;
    }
  }

  /// The places of the terms, those that add most first.
  std::vector<Index> strongest() const {
    return size() > 0 ? descending_order(fit.term_gains()) : std::vector<Index>();
  }

  /// Gaussian rows that stand for the sample, with what the terms leave as their targets.
  Sample<Real> residuals() const { return residual_rows(fitter, fit, sample); }

  /// One mistyped target is worth more nats than all else in a small table, and terms would be
  /// chosen to pass through it. So wild rows have no say, until some term accounts for them.
  void set_wild_rows_aside() {
    if (const auto lone = lone_target(sample); lone && fitter.family == Family::gaussian) {
      sample.counts(*lone) = 0;
      fit = refit(fit.layout);
    }
    for (int round = 0; round < 3 && fitter.family == Family::gaussian && !fit.is_free_of_noise();
         ++round) {
      const RowMoments<Real> fitted = fit.moments(view_of(sample.x));
      const Vector<Real> errors = tabulate(sample.rows(), [&](Index i) {
        const Real leverage = fitted.variances(i) * sample.precisions(i) / fit.noise_variance();
        const Real variance = sample.counts(i) > 0 ? 1 - sample.counts(i) * leverage : 1 + leverage;
        return std::abs(sample.t(i) - fitted.means(i)) *
               std::sqrt(sample.precisions(i) / std::max(variance, epsilon<Real>));
      });
      // Nine tenths of Gaussian errors are within 1.645 deviations.
      const Real limit = static_cast<Real>(choosing::wild_residual / 1.645) *
                         quantile_of<Real>({errors.begin(), errors.end()}, 0.9);
      const std::vector<Index> order = descending_order(errors);
      Vector<Real> counts = counts_;
      const double most = choosing::share_of_wild_rows * static_cast<double>(sample.rows());
      for (Index k = 0; static_cast<double>(k) < most && errors(item(order, k)) > limit; ++k)
        counts(item(order, k)) = 0;
      if (std::equal(counts.begin(), counts.end(), sample.counts.begin()) || is_stopped()) return;
      sample.counts = std::move(counts);
      fit = refit(fit.layout);
      if (sample.rows() > 1000) return;
    }
  }

  /// The columns beside those of the largest factor.
  static Index dense_columns(const Layout<Real>& layout) {
    const std::vector<Index> largest = layout.largest_factors();
    return sum_over(layout.size(), [&](Index k) {
      const LaidTerm<Real>& laid = layout.term(k);
      return laid.has_factors(largest) && laid.inner_columns() < 3 ? 0 : laid.columns();
    });
  }

 private:
  static bool pays(Real gain, double price) { return gain > static_cast<Real>(price); }

  bool accept(const Layout<Real>& layout, std::vector<double> to_stay, double price) {
    TermFit<Real> changed = refit(layout);
    if (!pays(changed.log_evidence() - fit.log_evidence(), price)) return false;
    // Laplace's evidence grows without end once the classes are separated.
    if (changed.reweighting.is_separated && !fit.reweighting.is_separated) return false;
    // A surface with a bump on each row can stand in for the noise itself.
    if (changed.is_free_of_noise() && !fit.is_free_of_noise() && changed.is_saturated() &&
        layout.terms.back()->is(TermKind::surface))
      return false;
    fit = std::move(changed);
    prices = std::move(to_stay);
    return true;
  }

  /// Before the term is laid, so that one that is too large is passed over and not refused.
  bool has_room(const Term& candidate, const Layout<Real>& beside, Index budget) {
    const std::vector<Margin>& margins = Access::state(candidate);
    double columns = 1;
    for (const Margin& margin : margins) {
      const Index size = margin.size > 0       ? margin.size
                         : margins.size() == 1 ? margin.rules().size_alone
                                               : margin.rules().size_in_product;
      columns *= static_cast<double>(margin.is_factor() ? survey.cell_count(margin.inputs)
                                                        : std::max<Index>(size, 1));
    }
    // A plain factor may be of any size, since the largest is taken a level at a time.
    const bool is_plain = margins.size() == 1;
    if (margins.back().kind == TermKind::slopes) return true;
    if (!is_plain && columns > choosing::columns_of_batch) budget = 0;
    if (is_plain && margins[0].is_factor() &&
        columns > static_cast<double>(beside.columns() - dense_columns(beside)))
      columns = static_cast<double>(beside.columns() - dense_columns(beside));
    const bool fits =
        columns + static_cast<double>(dense_columns(beside)) <= static_cast<double>(budget);
    has_met_budget = has_met_budget || !fits;
    return fits;
  }

  /// Those of these terms that explain some of the residuals, the best first.
  Layout<Real> by_promise(const Layout<Real>& candidates) {
    const Sample<Real> rows = residuals();
    const auto evidence = [&](const Layout<Real>& layout) {
      return fitter.fit_gaussian(layout, rows.table(), Effort::rough, nullptr, fit.known_variance())
          .log_evidence();
    };
    Layout<Real> best{candidates.inputs};
    const Real without = evidence(best);
    const Vector<Real> gains = tabulate(candidates.size(), [&](Index k) {
      return is_stopped() ? 0
                          : evidence({candidates.inputs, {item(candidates.terms, k)}}) - without;
    });
    for (const Index k : descending_order(gains)) {
      if (pays(gains(k), choosing::price_of_main)) best.terms.push_back(item(candidates.terms, k));
    }
    return best;
  }

  /// With the model's own weights integrated out, each candidate is a small problem of its own.
  /// They are taken best first, each judged again beside those already taken.
  bool add_from_batch(const Layout<Real>& layout, double price, Index budget) {
    const Index known = size();
    const auto group = [&](Index k) { return layout.first_group(known + k) - fit.layout.groups(); };
    const Sample<Real> rows = fitter.working_sample(fit, sample);
    const Family family = std::exchange(fitter.family, Family::gaussian);
    const GroupProblem<Real> problem = fitter.problem_beside(fit, layout, rows.table());
    fitter.family = family;
    Vector<Real> ratios = filled<Real>(problem.groups(), 0);
    const auto judge = [&](Index k) {
      const GroupProblem<Real> alone = problem.given_others(group(k), group(k + 1), ratios);
      const Vector<Real> none = filled<Real>(alone.groups(), 0);
      NewtonSearch<Real> search(alone);
      search.tolerance = rough_tolerance<Real>;
      const GroupPoint<Real> best = search.run(none);
      return std::pair(best.log_evidence - GroupPoint<Real>(alone, none).log_evidence, best.ratios);
    };
    const Vector<Real> gains =
        tabulate(layout.size() - known, [&](Index k) { return judge(k).first; });
    Layout<Real> grown = fit.layout;
    for (const Index k : descending_order(gains)) {
      if (!pays(gains(k), price)) break;
      const auto [gain, best] = judge(k);
      if (!pays(gain, price) || !has_room({Access{}, layout.term(known + k).asked}, grown, budget))
        continue;
      std::copy_n(best.data(), best.size(), &ratios(group(k)));
      grown.terms.push_back(item(layout.terms, known + k));
    }
    fitter.progress.stepped();
    if (grown.size() == known) return false;
    // Under a family those gains were only estimates.
    std::vector<double> kept = prices;
    kept.resize(grown.terms.size(), choosing::price());
    return accept(grown, std::move(kept), price);
  }

  Vector<Real> counts_;  ///< of the sample, with the wild rows
};

}  // namespace evidence::detail
