#pragma once

// Fits given terms, with the sizes, widths and ranges that were left open chosen by the evidence.

#include <evidence/additive/detail/choose/widths.hpp>
#include <evidence/additive/detail/fit/term_fitter.hpp>
#include <evidence/additive/detail/survey/ties.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

namespace evidence::detail {

/// How far beyond chance the residuals' means differ among `bins` bins, in standard deviations of
/// that chi-squared statistic. `places` lie from 0 to 1.
template <class Real>
Real binned_excess(const Vector<Real>& places, const Vector<Real>& residuals, Index bins) {
  Vector<Real> sums = filled<Real>(bins, 0);
  Vector<Real> counts = sums;
  for (Index i = 0; i < places.size(); ++i) {
    const Index bin = std::min(static_cast<Index>(places(i) * static_cast<Real>(bins)), bins - 1);
    sums(bin) += residuals(i);
    counts(bin) += 1;
  }
  const Real variance = dot(residuals.data(), residuals.data(), residuals.size()) /
                        static_cast<Real>(residuals.size());
  const Real excess = sum_over(bins, [&](Index b) {
    return counts(b) > 0 ? squared(sums(b)) / counts(b) / variance - 1 : 0;
  });
  return variance > 0 ? excess / std::sqrt(2 * static_cast<Real>(bins)) : 0;
}

/// Gaussian rows that stand for what a fit leaves of these.
template <class Real>
Sample<Real> residual_rows(const TermFitter<Real>& fitter, const TermFit<Real>& fit,
                           const Sample<Real>& sample) {
  Sample<Real> rows = fitter.working_sample(fit, sample);
  subtract_multiple<Real>(rows.t.data(), fit.means(view_of(rows.x)).data(), rows.rows(), 1);
  return rows;
}

/// Multiplies a setting of term k by this factor for as long as that gains, or else divides it.
/// scale(margins, factor) changes the setting, and returns whether it is still in bounds.
template <class Real, class Scale>
TermFit<Real> with_best_scale(TermFitter<Real>& fitter, const TermLayer<Real>& layer,
                              const Table<Real>& table, TermFit<Real> fit, Index k,
                              std::initializer_list<double> factors, const Scale& scale) {
  for (const double factor : factors) {
    bool has_gained = false;
    for (std::vector<Margin> margins = fit.layout.term(k).asked;
         !fitter.progress.is_stopped() && scale(margins, factor); has_gained = true) {
      Layout<Real> layout = fit.layout;
      item(layout.terms, k) = layer.lay(margins);
      TermFit<Real> other = fitter.fit(layout, table, Effort::rough, &fit);
      if (!(other.log_evidence() > fit.log_evidence() + Real{0.3})) break;
      fit = std::move(other);
    }
    if (has_gained) break;
  }
  return fit;
}

/// A fade far shorter than the step between its knots is noise, and one far longer than their span
/// is a walk.
template <class Real>
TermFit<Real> with_best_range(TermFitter<Real>& fitter, const TermLayer<Real>& layer,
                              const Table<Real>& table, TermFit<Real> fit, Index k) {
  const auto is_fade = [](const auto& margin) {
    return margin->asked.kind == TermKind::fade && margin->as_spline() != nullptr;
  };
  const auto& laid = fit.layout.term(k).margins;
  const auto found = std::find_if(laid.begin(), laid.end(), is_fade);
  if (found == laid.end()) return fit;
  const Vector<Real>& knots = (*found)->as_spline()->spline.knots();
  const double span =
      (*found)->asked.range * static_cast<double>(knots(knots.size() - 1) - knots(0));
  const double step = span / static_cast<double>(knots.size());
  return with_best_scale(
      fitter, layer, table, std::move(fit), k, {1 / 2.5, 2.5},
      [&](std::vector<Margin>& margins, double factor) {
        double& range = std::find_if(margins.begin(), margins.end(), [](const Margin& margin) {
                          return margin.range > 0;
                        })->range;
        range = rounded(range * factor);
        return range > step / 2 && range < span;
      });
}

template <class Real>
class SizeSearch {
 public:
  /// No size grows past `largest_size`, beyond which a fit takes seconds. Without `terms` to say
  /// which sizes were given, all are open.
  SizeSearch(TermFitter<Real>& fitter, const Survey<Real>& survey, const Table<Real>& table,
             std::vector<Term> terms, Effort effort = Effort::full, Index largest_size = 640)
      : fitter_(fitter),
        survey_(survey),
        layer_(survey, fitter.options),
        table_(table),
        terms_(std::move(terms)),
        effort_(effort),
        largest_size_(largest_size) {}

  TermFit<Real> run() && {
    const Layout<Real> whole = layer_.lay(terms_);
    Layout<Real> layout{whole.inputs};
    bool has_ranges = false;
    for (Index k = 0; k < whole.size(); ++k) {
      if (!has(k, has_open_widths)) layout.terms.push_back(item(whole.terms, k));
      has_ranges = has_ranges || has(k, has_open_range);
    }
    fitter_.progress.begin("fitting");
    const std::optional<TermFit<Real>> pilot = fit_smaller(layout);
    TermFit<Real> fit = fitter_.fit(layout, table_, effort_, pilot ? &*pilot : nullptr);
    for (Index k = 0; k < whole.size(); ++k) {
      if (has(k, has_open_widths)) fit = with_surface(fit, k);
    }
    for (Index k = 0; k < whole.size(); ++k) {
      if (has(k, has_open_range)) fit = with_best_range(fitter_, layer_, table_, std::move(fit), k);
    }
    if (has_ranges || layout.size() < whole.size())
      fit = fitter_.fit(fit.layout, table_, effort_, &fit);
    return grown(std::move(fit), survey_.sample);
  }

  /// From a fit of these terms, with the open sizes doubled while that gains.
  TermFit<Real> grown(TermFit<Real> fit, const Sample<Real>& sample) {
    is_settled_.assign(fit.layout.terms.size(), 0);
    fitter_.progress.begin("choosing sizes");
    while (!fitter_.progress.is_stopped() && grow(fit, sample)) {
    }
    // A large curve's last doubling may have gone too far.
    for (Index k = 0; k < fit.layout.size() && terms_.empty(); ++k) {
      if (!fit.layout.term(k).is(TermKind::smooth) || fit.layout.term(k).asked.size() > 1) continue;
      fit = with_best_scale(fitter_, layer_, table_, std::move(fit), k, {0.8},
                            [](std::vector<Margin>& margins, double factor) {
                              Index& size = margins[0].size;
                              size = std::lround(static_cast<double>(size) * factor);
                              return size > 80;
                            });
    }
    return fit;
  }

 private:
  static bool has_open_widths(const Margin& margin) {
    return margin.rules().takes("width") && margin.widths.empty();
  }
  static bool has_open_range(const Margin& margin) {
    return margin.rules().takes("range") && margin.range == 0;
  }

  const std::vector<Margin>& asked(Index k) const { return Access::state(item(terms_, k)); }
  bool has(Index k, bool (*is_open)(const Margin&)) const {
    return std::any_of(asked(k).begin(), asked(k).end(), is_open);
  }

  /// A step of the search costs the cube of the columns. So where surfaces are large, most steps
  /// are taken with fewer bumps, under which the priors mean the same.
  std::optional<TermFit<Real>> fit_smaller(Layout<Real> layout) {
    const Index columns = layout.columns();
    for (auto& term : layout.terms) {
      std::vector<Margin> margins = term->asked;
      if (!term->is(TermKind::surface) || term->columns() <= choosing::size_on_trial) continue;
      margins[0].size = choosing::size_on_trial / 2;
      term = layer_.lay(margins);
    }
    if (4 * layout.columns() > 3 * columns || layout.columns() == columns) return {};
    return fitter_.fit(layout, table_, Effort::rough);
  }

  /// Adds term k to a fit of the others. Its widths are found on fewer rows than the surface may
  /// have, and with a bump on each, so narrower and wider ones are then tried.
  TermFit<Real> with_surface(const TermFit<Real>& others, Index k) {
    fitter_.progress.begin("choosing a surface's widths");
    std::vector<Margin> margins = asked(k);
    const auto place =
        std::find_if(margins.begin(), margins.end(), has_open_widths) - margins.begin();
    const Sample<Real> residuals =
        residual_rows(fitter_, others, without_copies(survey_.sample.head(survey_.layout_rows)));
    item(margins, place) = WidthSearch<Real>(survey_, fitter_.options, residuals,
                                             others.known_variance(), factors_of(margins))
                               .run(item(margins, place), false)
                               .surface;
    Layout<Real> layout = others.layout;
    layout.terms.insert(layout.terms.begin() + k, layer_.lay(margins));
    return with_best_scale(
        fitter_, layer_, table_, fitter_.fit(layout, table_, Effort::rough, &others), k, {0.7, 1.4},
        [&](std::vector<Margin>& scaled, double factor) {
          std::vector<double>& widths = item(scaled, place).widths;
          for (double& width : widths) width = rounded(width * factor);
          return std::all_of(widths.begin(), widths.end(),
                             [](double width) { return width > 1e-5 && width < 1e5; });
        });
  }

  /// The place among term k's margins of a smooth or periodic one of open size, or -1. A product
  /// has one only if its other margins are factors.
  Index open_margin(const LaidTerm<Real>& term, Index k) const {
    if (term.margins.size() != 1 || item(is_settled_, k) != 0) return -1;
    const Margin& laid = term.margins[0]->asked;
    const Index values = count_of(survey_.distinct_values(laid.inputs[0]));
    const bool can_grow = laid.kind == TermKind::periodic ||
                          (laid.kind == TermKind::smooth &&
                           term.margins[0]->as_spline() != nullptr && laid.size - 2 < values);
    const Index m = std::find_if(term.asked.begin(), term.asked.end(),
                                 [](const Margin& margin) { return !margin.is_factor(); }) -
                    term.asked.begin();
    return can_grow && (terms_.empty() || item(asked(k), m).size == 0) ? m : -1;
  }

  /// Enlarges the terms that may be short of functions, and keeps each that gains over a nat. If
  /// there are many, they stand or fall together. Returns whether any grew.
  bool grow(TermFit<Real>& fit, const Sample<Real>& sample) {
    std::vector<Index> open;
    for (Index k = 0; k < fit.layout.size(); ++k) {
      if (open_margin(fit.layout.term(k), k) >= 0) open.push_back(k);
    }
    if (open.empty()) return false;
    const Vector<Real> gammas = fit.term_gammas();
    Sample<Real> rows = residual_rows(fitter_, fit, sample.head(survey_.layout_rows));
    for (Index i = 0; i < rows.rows(); ++i)
      rows.t(i) *= rows.counts(i) > 0 ? fit.sums.target_scale * std::sqrt(rows.precisions(i)) : 0;
    std::vector<std::pair<Index, typename Layout<Real>::TermPointer>> larger;
    Index columns = fit.layout.columns();
    for (const Index k : open) {
      const LaidTerm<Real>& term = fit.layout.term(k);
      const Index factor = growth_for(term, gammas(k), rows);
      std::vector<Margin> margins = term.asked;
      const Index size = item(margins, open_margin(term, k)).size *= factor;
      const Index more = (factor - 1) * (term.columns() + 2 * term.cell_count());
      const Index most = std::min(most_columns<Real>(fitter_.options),
                                  terms_.empty() ? choosing::column_budget : columns + more);
      if (factor == 1 || size > largest_size_ || columns + more > most) continue;
      columns += more;
      larger.emplace_back(k, layer_.lay(margins));
    }
    const Index together = count_of(larger) > 3 ? count_of(larger) : 1;
    bool has_grown = false;
    for (Index first = 0; first < count_of(larger) && !fitter_.progress.is_stopped();
         first += together) {
      Layout<Real> layout = fit.layout;
      for (Index i = first; i < first + together; ++i)
        item(layout.terms, item(larger, i).first) = item(larger, i).second;
      TermFit<Real> trial = fitter_.fit(layout, table_, effort_, &fit);
      const bool gains =
          trial.log_evidence() >
          fit.log_evidence() + static_cast<Real>(terms_.empty() ? choosing::price() : 1) *
                                   static_cast<Real>(together);
      for (Index i = first; i < first + together; ++i)
        item(is_settled_, item(larger, i).first) = gains ? 0 : 1;
      if (gains) fit = std::move(trial);
      has_grown = has_grown || gains;
    }
    return has_grown;
  }

  /// Doubling seldom gains unless the data determine a good share of the functions. But a curve
  /// with far more turns than knots looks flat, so the residuals are searched for finer structure.
  Index growth_for(const LaidTerm<Real>& term, Real gamma, const Sample<Real>& residuals) const {
    if (gamma > Real{0.4} * static_cast<Real>(term.columns())) return 2;
    if (!term.factors.empty()) return 1;
    const MarginBasis<Real>& margin = *term.margins[0];
    const Matrix<Real> along = margin.positions(view_of(residuals.x));
    const Vector<Real> places = tabulate(along.rows(), [&](Index i) {
      const Real u = along(i);
      if (margin.as_spline() == nullptr) return u - std::floor(u);
      const Vector<Real>& knots = margin.as_spline()->spline.knots();
      const Index at = interval_of(knots, u);
      return (static_cast<Real>(at) + (u - knots(at)) / (knots(at + 1) - knots(at))) /
             static_cast<Real>(knots.size() - 1);
    });
    Index best = 1;
    Real most = 3;
    for (Index factor = 2; factor * margin.asked.size <= std::min(largest_size_, places.size() / 2);
         factor *= 2) {
      const Real excess = binned_excess(places, residuals.t, factor * margin.asked.size);
      if (excess > most) std::tie(best, most) = std::pair(factor, excess);
    }
    return best;
  }

  TermFitter<Real>& fitter_;
  const Survey<Real>& survey_;
  TermLayer<Real> layer_;
  const Table<Real>& table_;
  std::vector<Term> terms_;
  Effort effort_;
  Index largest_size_;
  std::vector<char> is_settled_;  ///< for each term, whether a larger size has failed to gain
};

}  // namespace evidence::detail
