#pragma once

// Fits a layout to a table: its alphas, beta or dispersion, and the axes of correlated slopes.

#include <evidence/additive/detail/fit/axes.hpp>
#include <evidence/additive/detail/fit/laplace.hpp>
#include <evidence/additive/detail/survey/table.hpp>
#include <evidence/additive/detail/terms/term_layer.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
class TermFitter {
 public:
  const AdditiveOptions& options;
  FitSettings<Real> settings;
  Progress progress;
  /// Never automatic or categorical.
  Family family = Family::gaussian;
  /// Some of a long table's rows. A family's first fit to that table starts from a fit to these.
  const Sample<Real>* pilot = nullptr;

  TermFitter(const AdditiveOptions& given, Real data_epsilon)
      : options(given),
        settings{data_epsilon, given.threads, given.memory_limit, most_columns<Real>(given),
                 given.shards},
        progress([&given](const Progress& now) {
          return !given.progress || given.progress({now.stage(), now.steps()});
        }) {}

  /// Terms that `earlier` has too start from their ratios there.
  TermFit<Real> fit(const Layout<Real>& layout, const Table<Real>& table, Effort effort,
                    const TermFit<Real>* earlier = nullptr) {
    if (family != Family::gaussian) return fit_family(layout, table, effort, earlier);
    return fit_gaussian(layout, table, effort, earlier, known_variance());
  }

  /// The same for targets that are Gaussian whatever the family, such as those of working rows.
  TermFit<Real> fit_gaussian(const Layout<Real>& layout, const Table<Real>& table, Effort effort,
                             const TermFit<Real>* earlier,
                             std::optional<Real> noise_variance = {}) {
    return fit_sums(
        layout, [&](Form form) { return sum_terms(layout, table, form, settings); }, effort,
        earlier, noise_variance);
  }

  TermFit<Real> fit_sums(const Layout<Real>& layout, Callback<TermSums<Real>(Form)> sum,
                         Effort effort, const TermFit<Real>* earlier,
                         std::optional<Real> noise_variance) {
    TermFit<Real> result =
        detail::fit_sums<Real>(layout, sum, effort, earlier, settings, noise_variance, progress);
    if (has_open_axes(layout, effort, earlier))
      climb_axes(result, axis_pairs(layout), effort, progress);
    return result;
  }

  /// The mode under this likelihood, with the ratios that suit its working rows best.
  TermFit<Real> reweigh(const Layout<Real>& layout, const Table<Real>& table,
                        const RowLikelihood<Real>& likelihood, Effort effort,
                        const TermFit<Real>* earlier) {
    ReweightedFit<Real> loop(table, likelihood, settings, progress);
    loop.effort = effort;
    loop.start(layout, earlier);
    TermFit<Real> result = loop.finish(effort == Effort::step ? 1 : 100);
    result.has_converged = result.has_converged || effort == Effort::step;
    return result;
  }

  /// The problem of the terms that `larger` has after those of `fit`, with the latter integrated
  /// out at their ratios.
  GroupProblem<Real> problem_beside(const TermFit<Real>& fit, const Layout<Real>& larger,
                                    const Table<Real>& table) const {
    const auto likelihood = likelihood_of(family, fit.reweighting.overdispersion);
    const Vector<Real> weights = fit.weights();
    PassTotals<Real> totals;
    const Table<Real> rows =
        family == Family::gaussian
            ? table
            : working_table<Real>(
                  table, *likelihood,
                  [&](const Batch<Real>& batch) {
                    return function_at(fit.layout, weights, batch.inputs(), settings.threads);
                  },
                  settings.threads, totals);
    const Vector<Real> ratios = carried_ratios(fit, larger);
    return pose(larger,
                sum_terms(larger, fit.split().is_blocked, rows, fit.sums.products.form, settings),
                ratios, settings, fit.known_variance())
        .problem.given_others(fit.layout.groups(), larger.groups(), ratios);
  }

  /// Gaussian rows, with noise of variance `fit.known_variance()`, that stand for these near a fit.
  Sample<Real> working_sample(const TermFit<Real>& fit, Sample<Real> sample) const {
    if (family == Family::gaussian) return sample;
    const auto likelihood = likelihood_of(family, fit.reweighting.overdispersion);
    with_working_rows(sample.batch(), TemperedLikelihood<Real>(*likelihood),
                      fit.means(view_of(sample.x)), settings.threads, [&](const Batch<Real>& rows) {
                        rows.t.copy_to(sample.t);
                        std::copy_n(rows.precisions, rows.rows(), sample.precisions.data());
                      });
    return sample;
  }

  std::optional<Real> known_variance() const {
    return options.fixed_beta ? std::optional(1 / static_cast<Real>(*options.fixed_beta))
                              : std::nullopt;
  }

 private:
  /// A search that only compares layouts keeps the axes that it has found before.
  static bool has_open_axes(const Layout<Real>& layout, Effort effort,
                            const TermFit<Real>* earlier) {
    return std::any_of(layout.terms.begin(), layout.terms.end(), [&](const auto& term) {
      const bool is_new = earlier == nullptr || std::count(earlier->layout.terms.begin(),
                                                           earlier->layout.terms.end(), term) == 0;
      return term->is_correlated() && (effort == Effort::full || is_new);
    });
  }

  TermFit<Real> fit_family(const Layout<Real>& layout, const Table<Real>& table, Effort effort,
                           const TermFit<Real>* earlier) {
    const bool has_theta =
        family == Family::negative_binomial && (earlier == nullptr || effort == Effort::full);
    const std::vector<AxisPair> pairs =
        has_open_axes(layout, effort, earlier) ? axis_pairs(layout) : std::vector<AxisPair>();
    const std::optional<TermFit<Real>> start =
        earlier == nullptr ? fit_pilot(layout) : std::nullopt;
    if (start) earlier = &*start;
    Real overdispersion = earlier != nullptr ? earlier->reweighting.overdispersion
                          : has_theta        ? 1
                                             : 0;
    // From Poisson's limit, the search starts where the variance is a tenth more than his.
    if (has_theta && overdispersion == 0)
      overdispersion = earlier->sums.count / earlier->gathered().weight / 10;

    const Laplace<Real> laplace(family, table, settings, progress);
    const Index size = count_of(pairs) + (has_theta ? 1 : 0);
    TermFit<Real> fit =
        laplace.fit(layout, overdispersion, earlier, size > 0 ? Effort::rough : effort, effort);
    if (size == 0) return fit;

    const auto climb = [&](Effort how, Index parameters) {
      const auto displace = [&](const TermFit<Real>& from, const Vector<Real>& steps) {
        const Real factor = parameters > count_of(pairs) ? std::exp(steps(parameters - 1)) : 1;
        return laplace.fit(turned(from.layout, pairs, steps),
                           from.reweighting.overdispersion * factor, &from, std::nullopt, how);
      };
      const auto search = [&](TermFit<Real>& next) {
        const Real held = next.reweighting.overdispersion;
        if (how != Effort::full) next = laplace.fit(next.layout, held, &next, how, how);
        next = how == Effort::full ? laplace.polished(next)
                                   : laplace.fit(next.layout, held, &next, std::nullopt, how);
      };
      search(fit);
      climb_axes(fit, pairs, parameters,
                 how == Effort::full ? Real{1e-11} * fit.sums.count : rough_tolerance<Real>,
                 displace, search);
    };
    climb(Effort::rough, size);
    if (has_theta) {
      TermFit<Real> poisson = laplace.fit(fit.layout, 0, &fit, Effort::rough, Effort::rough);
      poisson = laplace.fit(fit.layout, 0, &poisson, std::nullopt, Effort::rough);
      if (poisson.log_evidence() > fit.log_evidence() - rough_tolerance<Real>)
        fit = std::move(poisson);
    }
    if (effort == Effort::full)
      climb(effort, count_of(pairs) + (has_theta && fit.reweighting.overdispersion > 0 ? 1 : 0));
    return fit;
  }

  /// Nothing if the pilot might mislead: a fixed input could be constant in it, or an outcome rare.
  std::optional<TermFit<Real>> fit_pilot(const Layout<Real>& layout) {
    const auto is_fixed = [](const auto& term) { return term->is_fixed(); };
    if (pilot == nullptr || std::any_of(layout.terms.begin(), layout.terms.end(), is_fixed))
      return {};
    const Sample<Real>& rows = *std::exchange(pilot, nullptr);
    TermFit<Real> fit = fit_family(layout, rows.table(), Effort::rough, nullptr);
    pilot = &rows;
    constexpr Real least_weight = 25;
    return fit.gathered().weight > least_weight ? std::optional(std::move(fit)) : std::nullopt;
  }
};

}  // namespace evidence::detail
