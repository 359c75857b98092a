#pragma once

// Chooses a table's terms. It starts from one for each column, and then makes proposals in turn:
// other terms of one column, those of a series, products, correlated slopes and a surface.

#include <evidence/additive/detail/choose/series.hpp>
#include <evidence/additive/detail/choose/surfaces.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
class TermChooser {
 public:
  /// Appends to `notes` what it leaves out or skimps.
  TermChooser(TermFitter<Real>& fitter, const Survey<Real>& survey, std::vector<std::string>& notes)
      : survey_(survey),
        notes_(notes),
        roles_(survey, fitter.options, notes),
        choice_(fitter, survey, roles_.main_terms()) {}

  std::vector<Term> run() && {
    // What the sample cannot see of an input, twice as many rows may.
    if (survey_.distinct_rows() > 2 * choice_.sample.rows())
      std::fill(choice_.prices.begin(), choice_.prices.end(), -1);
    // A holiday would pass for wild rows. A counter may only repeat the pattern of another column.
    for (const Index j : roles_.numbers) series(j).propose_seasons();
    choice_.set_wild_rows_aside();
    propose_plain_terms();
    for (const Index j : roles_.counters) series(j).propose_seasons();
    settle_sizes();
    for (const Index j : roles_.numbers) series(j).propose_memory();
    for (const Index j : roles_.counters) {
      if (is_read(j)) series(j).propose_memory();
    }

    const std::vector<Term> margins = strongest_margins();
    const Sample<Real> residuals = choice_.residuals();
    choice_.prune();
    choice_.fitter.progress.begin("choosing products");
    propose_products(margins);
    propose_correlations();
    std::vector<Index> inputs;
    for (const Term& margin : margins) inputs.push_back(margin.inputs()[0]);
    SurfaceProposals<Real> surfaces(choice_, roles_, inputs);
    surfaces.propose_broad(residuals);
    surfaces.propose_fine();
    choice_.prune();
    return finish(surfaces);
  }

 private:
  bool is_read(Index j) const {
    const auto& terms = choice_.fit.layout.terms;
    return std::any_of(terms.begin(), terms.end(), [&](const auto& term) {
      const std::vector<Index> inputs = Term(Access{}, term->asked).inputs();
      return std::count(inputs.begin(), inputs.end(), j) > 0;
    });
  }

  SeriesProposals<Real> series(Index j) { return {choice_, roles_, j}; }

  /// Whether the residuals differ by the values of number j, beyond chance.
  bool has_own_levels(Index j, const Sample<Real>& residuals) const {
    const Index levels = count_of(survey_.distinct_values(j)) + 1;
    const Vector<Real> places = tabulate(residuals.rows(), [&](Index i) {
      return (static_cast<Real>(item(survey_.ranks(j), i)) + Real{0.5}) / static_cast<Real>(levels);
    });
    const Vector<Real> scaled = tabulate(residuals.rows(), [&](Index i) {
      return residuals.t(i) * std::sqrt(residuals.batch().weight(i)) *
             choice_.fit.sums.target_scale;
    });
    return binned_excess(places, scaled, levels) > 2;
  }

  /// A column's second term may do the work of its first, which must then pay too.
  void propose_plain_terms() {
    const Index known = choice_.size();
    const Sample<Real> residuals = choice_.residuals();
    std::vector<Term> candidates = roles_.optional_curves();
    for (const Index j : roles_.numbers) {
      if (!roles_.may_be_labels(j)) continue;
      // Many levels are dear to try, and too many for a batch.
      const Index levels = count_of(survey_.distinct_values(j));
      if (levels > choosing::most_levels_in_surface && !has_own_levels(j, residuals)) continue;
      if (levels > choosing::columns_of_batch) {
        choice_.consider({{factor(j)}});
      } else if (count_of(candidates) < 3 * choosing::most_smooths) {
        candidates.push_back(factor(j));
      }
    }
    // In a wide table they were picked by the targets, and the best of d gains ln d by chance.
    const double screening =
        roles_.is_wide ? std::log(static_cast<double>(survey_.inputs())) / 2 : 0;
    choice_.consider_each(candidates,
                          choosing::price(std::max<std::size_t>(candidates.size(), 1)) + screening);
    for (Index k = known; k < choice_.size(); ++k) {
      for (Index old = 0; old < known; ++old) {
        if (choice_.term(old).is(TermKind::smooth) &&
            choice_.term(old).asked[0].inputs == choice_.term(k).asked[0].inputs)
          item(choice_.prices, old) = choosing::price();
      }
    }
  }

  /// Gives each curve the size that the evidence favours. The more terms, the less each may take.
  void settle_sizes() {
    const Index largest = std::max<Index>(40, 640 / squared(std::max<Index>(choice_.size(), 1)));
    const Table<Real> table = choice_.sample.table();
    choice_.fit = SizeSearch<Real>(choice_.fitter, survey_, table, {}, Effort::rough, largest)
                      .grown(std::move(choice_.fit), choice_.sample);
    if (choice_.size() == 0) return;
    // Functions that the data leave to the prior would only slow every later fit.
    Layout<Real> layout = choice_.fit.layout;
    const Vector<Real> gammas = choice_.fit.term_gammas();
    for (Index k = 0; k < layout.size(); ++k) {
      std::vector<Margin> margins = layout.term(k).asked;
      if (margins.size() > 1 || margins[0].kind != TermKind::smooth || margins[0].size <= 10 ||
          gammas(k) >= 5)
        continue;
      margins[0].size = 10;
      item(layout.terms, k) = choice_.layer.lay(margins);
    }
    if (layout.terms != choice_.fit.layout.terms) choice_.fit = choice_.refit(layout);
  }

  /// For each input, its strongest term as it would stand in a product. Those that add most come
  /// first. A season counts as an input of its own.
  std::vector<Term> strongest_margins() const {
    std::vector<Term> margins;
    std::vector<std::pair<Index, double>> seen;
    const auto add = [&](Margin margin) {
      const std::pair key(margin.inputs[0], margin.period);
      if (std::count(seen.begin(), seen.end(), key) > 0) return;
      seen.push_back(key);
      margin.size = margin.kind == TermKind::periodic ? std::min<Index>(margin.size, 10) : 0;
      margins.push_back(term_of(margin));
    };
    for (const Index k : choice_.strongest()) {
      const Margin& margin = choice_.term(k).asked[0];
      if (margin.inputs.size() > 1 || margin.kind == TermKind::holiday ||
          (margin.kind == TermKind::linear && margin.ranks))
        continue;
      const bool is_trend =
          margin.kind == TermKind::fade || (margin.kind == TermKind::linear && !margin.holds);
      add(is_trend ? Margin{TermKind::walk, margin.inputs} : margin);
    }
    for (const Index j : roles_.numbers) add(Access::state(roles_.curve(j))[0]);
    return margins;
  }

  /// A term as it stands in a product with another.
  Term beside(const Term& term, const Term& other) const {
    const auto values = [&](const Term& of) {
      return count_of(survey_.distinct_values(of.inputs()[0]));
    };
    const auto is = [](const Term& of, TermKind kind) { return of.kinds()[0] == kind; };
    // Some pairs of values never occur, and a smooth that turns at each value swings wildly there.
    // A walk stays level. But each of many levels may have too few rows for more than a line.
    if (is(term, TermKind::smooth) && values(term) <= choosing::most_steps &&
        (!is(other, TermKind::factor) || values(other) < choosing::many_levels))
      return walk(term.inputs()[0], values(term));
    // A curve for each of two values can grow as detailed as it needs to be.
    if (values(term) == 2 && is(other, TermKind::smooth) && values(other) > choosing::most_steps)
      return factor(term.inputs()[0]);
    return term;
  }

  void propose_products(const std::vector<Term>& margins) {
    if (survey_.sample.rows() < choosing::rows_to_screen && roles_.is_wide) return;
    std::vector<Term> products;
    for (Index b = 1; b < std::min(count_of(margins), choosing::most_in_products); ++b) {
      for (Index a = 0; a < b; ++a) {
        const Term one = beside(item(margins, a), item(margins, b));
        const Term other = beside(item(margins, b), item(margins, a));
        const auto order = [](const Term& term) {
          return std::pair(term.kinds()[0] == TermKind::factor, term.inputs()[0]);
        };
        products.push_back(order(one) < order(other) ? one * other : other * one);
      }
    }
    if (count_of(margins) > choosing::most_in_products) {
      notes_.push_back(text_of("Products were tried among the ", choosing::most_in_products,
                               " columns that add most."));
    }
    const Index known = choice_.size();
    choice_.consider_each(products, choosing::price(products.size()));
    if (choice_.size() == known) return;
    choice_.set_wild_rows_aside();
    if (Choice<Real>::dense_columns(choice_.fit.layout) < choosing::columns_of_batch)
      settle_sizes();
  }

  /// Where each level has a line of its own, its offset may go with its slope.
  void propose_correlations() {
    for (Index k = choice_.size() - 1; k >= 0; k = std::min(k, choice_.size()) - 1) {
      const LaidTerm<Real>& term = choice_.term(k);
      if (term.asked.size() != 2 || term.factors.size() != 1 || term.is_correlated() ||
          term.asked[0].ranks)
        continue;
      const Vector<Real>& ratios = choice_.fit.point.ratios;
      const Index group = choice_.fit.layout.first_group(k);
      const bool is_line = term.asked[0].kind == TermKind::linear ||
                           (term.asked[0].kind == TermKind::smooth && ratios(group) > 0);
      if (!is_line || term.cell_count() < choosing::many_levels ||
          term.cell_count() * 10 > survey_.rows * 4)
        continue;
      Proposal joined{{factor(term.factors[0], term.asked[0].inputs)}, {k}};
      for (Index other = 0; other < choice_.size(); ++other) {
        if (choice_.term(other).margins.empty() && choice_.term(other).factors == term.factors)
          joined.removed.push_back(other);
      }
      if (joined.removed.size() == 2) choice_.consider(joined);
    }
  }

  std::vector<Term> finish(const SurfaceProposals<Real>& surfaces) const {
    std::vector<std::vector<Margin>> asked;
    for (const auto& term : choice_.fit.layout.terms) {
      for (Margin& margin : asked.emplace_back(term->asked)) {
        if (term->margins.size() > 1 && margin.size == margin.rules().size_in_product)
          margin.size = 0;
      }
    }
    surfaces.enlarge(asked);
    std::vector<Term> terms;
    for (const std::vector<Margin>& margins : asked) terms.emplace_back(Access{}, margins);
    for (const Index j : roles_.counters) {
      if (!is_read(j) && !choice_.is_stopped())
        roles_.leave_out(j, "it numbers the rows, and adds nothing");
    }
    if (!choice_.sample.is_whole) {
      notes_.push_back(text_of("The terms were chosen on ", choice_.sample.rows(),
                               " distinct rows, and then fitted to all ", survey_.rows, "."));
    }
    if (choice_.has_met_budget)
      notes_.emplace_back("Some terms were not tried, to keep the model small.");
    return terms;
  }

  const Survey<Real>& survey_;
  std::vector<std::string>& notes_;
  Roles<Real> roles_;
  Choice<Real> choice_;
};

template <class Real>
std::vector<Term> choose_terms(const Table<Real>& table, TermFitter<Real>& fitter,
                               Real data_epsilon, std::vector<std::string>& notes) {
  const Survey<Real> survey(table, plan_for_choice<Real>(fitter.options), data_epsilon);
  fitter.progress.begin("choosing terms");
  return TermChooser<Real>(fitter, survey, notes).run();
}

}  // namespace evidence::detail
