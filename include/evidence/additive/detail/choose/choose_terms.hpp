#pragma once

// Chooses a table's terms: one for each column, and then whichever others earn their place.

#include <evidence/additive/detail/choose/candidates.hpp>
#include <evidence/additive/detail/choose/sizes.hpp>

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
      : fitter_(fitter),
        survey_(survey),
        layer_(survey, fitter.options),
        notes_(notes),
        sample_(without_copies(survey.sample.head(Survey<Real>::layout_rows))),
        budget_(std::min(most_columns<Real>(fitter.options), Candidates<Real>::column_budget)),
        candidates_(survey, fitter.options, notes) {}

  std::vector<Term> run() && {
    if (!sample_.is_whole) {
      notes_.push_back(text_of("The terms were chosen on ", sample_.rows(),
                               " distinct rows, and then fitted to all ", survey_.rows, "."));
    }
    fitter_.progress.begin("choosing terms");
    terms_ = candidates_.main_terms();
    fit_ = fit(layer_.lay(terms_), nullptr);
    try_ranks();
    add_useful(candidates_.other_terms());
    drop_replaced_smooths();
    settle_sizes();
    const std::vector<Term> strongest = by_gain();

    try_surface(candidates_.surface_inputs(strongest));
    fitter_.progress.begin("choosing products");
    add_useful(candidates_.products(strongest));
    drop_useless();
    return std::move(terms_);
  }

 private:
  /// The nats that an optional term must add, as one of so many tried. A useless one passes 3 about
  /// once in a hundred tries.
  static Real threshold(std::size_t tried) { return 3 + std::log(static_cast<Real>(tried)) / 2; }

  bool is_stopped() const { return fitter_.progress.is_stopped(); }

  TermFit<Real> fit(const Layout<Real>& layout, const TermFit<Real>* earlier) {
    return fitter_.fit(layout, sample_.table(), Effort::rough, earlier);
  }

  /// Ranks are the safer scale for a skewed input, so its own must be clearly better to stay.
  void try_ranks() {
    for (Index k = 0; k < count_of(terms_) && !is_stopped(); ++k) {
      Term& term = item(terms_, k);
      if (term.kinds()[0] != TermKind::smooth || !candidates_.is_skewed(term.inputs()[0])) continue;
      Layout<Real> layout = fit_.layout;
      item(layout.terms, k) = layer_.lay(Access::state(term.on_ranks()));
      TermFit<Real> ranked = fitter_.fit(layout, sample_.table(), Effort::rough, &fit_);
      if (ranked.log_evidence() + threshold(1) < fit_.log_evidence()) continue;
      fit_ = std::move(ranked);
      term = term.on_ranks();
    }
  }

  /// The terms so far, those that add most first.
  std::vector<Term> by_gain() const {
    if (terms_.empty()) return {};
    std::vector<Term> sorted;
    for (const Index k : descending_order(fit_.term_gains())) sorted.push_back(item(terms_, k));
    return sorted;
  }

  /// Tries the candidates in batches about as wide as the model, which wastes least work.
  void add_useful(const std::vector<Term>& candidates) {
    for (auto next = candidates.begin(); next != candidates.end() && !is_stopped();) {
      Layout<Real> layout = fit_.layout;
      const Index columns = layout.columns();
      const Index most =
          std::min(columns + std::max<Index>(columns, 200), most_columns<Real>(fitter_.options));
      std::vector<Term> batch;
      for (; next != candidates.end(); ++next) {
        const Index width = candidates_.columns_at_most(*next);
        if (columns + width > budget_) {
          note_budget();
          continue;
        }
        if (layout.columns() + width > most && !batch.empty()) break;
        layout.terms.push_back(layer_.lay(Access::state(*next)));
        batch.push_back(*next);
      }
      if (!batch.empty())
        add_from_batch(layout, batch, threshold(candidates.size()) + candidates_.screening_cost());
    }
  }

  /// With the model's own weights integrated out, each candidate is a small problem of its own.
  /// They are taken best first, each judged again beside those already taken.
  void add_from_batch(const Layout<Real>& layout, const std::vector<Term>& batch, Real least_gain) {
    const Index known = fit_.layout.size();
    const Index first = fit_.layout.groups();
    const GroupProblem<Real> problem = fitter_.problem_beside(fit_, layout, sample_.table());
    Vector<Real> ratios = filled<Real>(problem.groups(), 0);
    const auto judge = [&](Index k) {
      const GroupProblem<Real> alone = problem.given_others(
          layout.first_group(known + k) - first, layout.first_group(known + k + 1) - first, ratios);
      const Vector<Real> none = filled<Real>(alone.groups(), 0);
      NewtonSearch<Real> search(alone);
      search.tolerance = Real{0.02};
      const GroupPoint<Real> best = search.run(none);
      return std::pair(best.log_evidence - GroupPoint<Real>(alone, none).log_evidence, best.ratios);
    };
    const Vector<Real> gains = tabulate(count_of(batch), [&](Index k) { return judge(k).first; });
    Layout<Real> grown = fit_.layout;
    for (const Index k : descending_order(gains)) {
      if (!(gains(k) > least_gain)) break;
      const auto [gain, best] = judge(k);
      if (!(gain > least_gain)) continue;
      if (grown.columns() + layout.term(known + k).columns() > budget_) {
        note_budget();
        continue;
      }
      std::copy_n(best.data(), best.size(), &ratios(layout.first_group(known + k) - first));
      grown.terms.push_back(item(layout.terms, known + k));
      terms_.push_back(item(batch, k));
    }
    fitter_.progress.stepped();
    if (grown.size() == known) return;
    fit_ = fit(grown, &fit_);
  }

  void note_budget() {
    if (std::exchange(has_noted_budget_, true)) return;
    notes_.push_back(
        text_of("Some terms were not tried, to keep the model within ", budget_, " columns."));
  }

  /// Gives each curve the size that the evidence favours, while the model is small and fits are
  /// quick.
  void settle_sizes() {
    // The more terms there are, the less each may take.
    const Index largest = std::max<Index>(40, 640 / squared(std::max<Index>(count_of(terms_), 1)));
    const Table<Real> table = sample_.table();
    fit_ = SizeSearch<Real>(fitter_, survey_, table, terms_, Effort::rough, largest)
               .grown(std::move(fit_));
    Layout<Real> layout = fit_.layout;
    const Vector<Real> gammas = fit_.term_gammas();
    for (Index k = 0; k < layout.size(); ++k) {
      std::vector<Margin> margins = layout.term(k).asked;
      // Functions that the data leave to the prior would only slow every later fit.
      if (margins[0].kind == TermKind::smooth && margins[0].size > 10 && gammas(k) < 5) {
        margins[0].size = 10;
        item(layout.terms, k) = layer_.lay(margins);
      }
      item(terms_, k) = {Access{}, margins};
    }
    if (layout.terms != fit_.layout.terms) fit_ = fit(layout, &fit_);
  }

  void try_surface(const std::vector<Index>& inputs) {
    if (inputs.size() < 2 || is_stopped()) return;
    const Index room = most_columns<Real>(fitter_.options) - fit_.layout.columns();
    if (room < default_surface_size(survey_.distinct_rows())) return note_budget();
    const bool is_skewed = std::any_of(inputs.begin(), inputs.end(),
                                       [&](Index j) { return candidates_.is_skewed(j); });
    const Term term = is_skewed ? surface(inputs).on_ranks() : surface(inputs);
    const Index index = fit_.layout.size();
    TermFit<Real> with =
        add_surface(fitter_, survey_, sample_.table(), fit_, Access::state(term), index);
    // Each width was fitted too, and gains about half a nat by chance.
    if (!(with.log_evidence() >
          fit_.log_evidence() + threshold(1) + static_cast<Real>(inputs.size()) / 2))
      return;
    std::vector<Margin> margins = Access::state(term);
    margins[0].widths = with.layout.term(index).asked[0].widths;
    fit_ = std::move(with);
    terms_.emplace_back(Access{}, std::move(margins));
  }

  void drop(std::vector<Index> places) {
    if (places.empty()) return;
    std::sort(places.rbegin(), places.rend());
    Layout<Real> layout = fit_.layout;
    for (const Index k : places) {
      layout.terms.erase(layout.terms.begin() + k);
      terms_.erase(terms_.begin() + k);
    }
    fit_ = fit(layout, &fit_);
  }

  /// A numbered column that proved a factor keeps its smooth only if that adds something too.
  void drop_replaced_smooths() {
    if (terms_.empty()) return;
    const Vector<Real> gains = fit_.term_gains();
    std::vector<Index> places;
    for (Index k = 0; k < gains.size(); ++k) {
      const Term& term = item(terms_, k);
      const bool has_factor = std::any_of(terms_.begin(), terms_.end(), [&](const Term& other) {
        return other.kinds()[0] == TermKind::factor && other.inputs() == term.inputs();
      });
      if (term.kinds()[0] == TermKind::smooth && has_factor && gains(k) < threshold(1))
        places.push_back(k);
    }
    drop(places);
  }

  /// Later terms may have taken over what earlier ones added.
  void drop_useless() {
    if (terms_.empty() || is_stopped()) return;
    const Vector<Real> gains = fit_.term_gains();
    for (Index k = gains.size() - 1; k >= 0; --k) {
      const std::vector<TermKind> kinds = item(terms_, k).kinds();
      const bool is_optional = kinds.size() > 1 || kinds[0] == TermKind::periodic;
      if (is_optional && gains(k) < threshold(1)) terms_.erase(terms_.begin() + k);
    }
  }

  TermFitter<Real>& fitter_;
  const Survey<Real>& survey_;
  TermLayer<Real> layer_;
  std::vector<std::string>& notes_;
  Sample<Real> sample_;
  Index budget_;
  Candidates<Real> candidates_;
  std::vector<Term> terms_;
  TermFit<Real> fit_;  ///< of `terms_`
  bool has_noted_budget_ = false;
};

template <class Real>
std::vector<Term> choose_terms(const Table<Real>& table, TermFitter<Real>& fitter,
                               Real data_epsilon, std::vector<std::string>& notes) {
  const AdditiveOptions& options = fitter.options;
  SurveyPlan plan{count_of(options.inputs),
                  {},
                  {},
                  most_columns<Real>(options),
                  rows_to_sample<Real>(options, false),
                  options.threads};
  for (Index j = 0; j < plan.inputs; ++j) {
    plan.used.push_back(j);
    if (item(options.inputs, j).kind == InputKind::category) plan.factor_sets.push_back({j});
  }
  const Survey<Real> survey(table, plan, data_epsilon);
  return TermChooser<Real>(fitter, survey, notes).run();
}

}  // namespace evidence::detail
