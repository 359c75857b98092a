#pragma once

// Fits given terms, with the sizes and widths that were left open chosen by the evidence.

#include <evidence/additive/detail/choose/widths.hpp>
#include <evidence/posterior/detail/predict.hpp>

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

template <class Real>
class SizeSearch {
 public:
  /// No size grows past `largest_size`, beyond which a fit takes seconds.
  SizeSearch(TermFitter<Real>& fitter, const Survey<Real>& survey, const Table<Real>& table,
             const std::vector<Term>& terms, Effort effort = Effort::full, Index largest_size = 640)
      : fitter_(fitter),
        survey_(survey),
        layer_(survey, fitter.options),
        table_(table),
        terms_(terms),
        effort_(effort),
        largest_size_(largest_size) {}

  TermFit<Real> run() && {
    const Layout<Real> whole = layer_.lay(terms_);
    const auto is_open = [&](Index k) {
      return std::any_of(asked(k).begin(), asked(k).end(), has_open_widths);
    };
    Layout<Real> layout{whole.inputs};
    for (Index k = 0; k < whole.size(); ++k) {
      if (!is_open(k)) layout.terms.push_back(item(whole.terms, k));
    }
    fitter_.progress.begin("fitting");
    TermFit<Real> fit = fitter_.fit(layout, table_, effort_);
    for (Index k = 0; k < whole.size(); ++k) {
      if (is_open(k)) fit = add_surface(fitter_, survey_, table_, fit, asked(k), k);
    }
    if (layout.size() < whole.size()) fit = fitter_.fit(fit.layout, table_, effort_, &fit);
    return grown(std::move(fit));
  }

  /// From a fit of these terms, with the open sizes doubled while that gains.
  TermFit<Real> grown(TermFit<Real> fit) {
    is_settled_.assign(terms_.size(), 0);
    fitter_.progress.begin("choosing sizes");
    while (!fitter_.progress.is_stopped() && grow(fit)) {
    }
    return fit;
  }

 private:
  const std::vector<Margin>& asked(Index k) const { return Access::state(item(terms_, k)); }

  /// The place among term k's margins of a smooth or periodic one of open size, or -1. A product
  /// has one only if its other margins are factors.
  Index open_margin(const TermFit<Real>& fit, Index k) const {
    if (fit.layout.term(k).margins.size() != 1 || item(is_settled_, k) != 0) return -1;
    for (Index m = 0; m < count_of(asked(k)); ++m) {
      const Margin& margin = item(asked(k), m);
      const bool is_curve = margin.kind == TermKind::periodic ||
                            (margin.kind == TermKind::smooth &&
                             fit.layout.term(k).margins[0]->asked.size - 2 <
                                 count_of(survey_.distinct_values(margin.inputs[0])) &&
                             fit.layout.term(k).margins[0]->as_spline() != nullptr);
      if (is_curve && margin.size == 0) return m;
    }
    return -1;
  }

  /// Enlarges the terms that may be short of functions, and keeps each that gains over a nat.
  /// Returns whether any did.
  bool grow(TermFit<Real>& fit) {
    std::vector<Index> open;
    for (Index k = 0; k < fit.layout.size(); ++k) {
      if (open_margin(fit, k) >= 0) open.push_back(k);
    }
    if (open.empty()) return false;
    const Vector<Real> gammas = fit.term_gammas();
    const Sample<Real> rows =
        fitter_.working_sample(fit, survey_.sample.head(survey_.rows_for_layout()));
    const View<Real> x = view_of(rows.x);
    const Vector<Real> means = fit.means(x);
    const Vector<Real> residuals = tabulate(x.rows, [&](Index i) {
      return (rows.t(i) - means(i)) * fit.sums.target_scale * std::sqrt(rows.precisions(i));
    });
    bool has_grown = false;
    for (const Index k : open) {
      const auto term = item(fit.layout.terms, k);
      const Index factor = growth_for(*term, gammas(k), residuals);
      std::vector<Margin> margins = term->asked;
      const Index size = item(margins, open_margin(fit, k)).size *= factor;
      const Index columns =
          fit.layout.columns() + (factor - 1) * (term->columns() + 2 * term->cell_count());
      if (factor == 1 || size > largest_size_ || columns > most_columns<Real>(fitter_.options) ||
          fitter_.progress.is_stopped())
        continue;
      Layout<Real> layout = fit.layout;
      item(layout.terms, k) = layer_.lay(margins);
      TermFit<Real> larger = fitter_.fit(layout, table_, effort_, &fit);
      if (larger.log_evidence() > fit.log_evidence() + 1) {
        fit = std::move(larger);
        has_grown = true;
      } else {
        item(is_settled_, k) = 1;
      }
    }
    return has_grown;
  }

  /// Doubling seldom gains unless the data determine a good share of the functions. But a curve
  /// with far more turns than knots looks flat, so the residuals are searched for finer structure.
  Index growth_for(const LaidTerm<Real>& term, Real gamma, const Vector<Real>& residuals) const {
    if (gamma > Real{0.4} * static_cast<Real>(term.columns())) return 2;
    if (!term.factors.empty()) return 1;
    const MarginBasis<Real>& margin = *term.margins[0];
    const Index input = margin.asked.inputs[0];
    const Vector<Real> places = tabulate(residuals.size(), [&](Index i) {
      const Real u = margin.axes[0](survey_.sample.x(i, input));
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
      const Real excess = binned_excess(places, residuals, factor * margin.asked.size);
      if (excess > most) std::tie(best, most) = std::pair(factor, excess);
    }
    return best;
  }

  TermFitter<Real>& fitter_;
  const Survey<Real>& survey_;
  TermLayer<Real> layer_;
  const Table<Real>& table_;
  const std::vector<Term>& terms_;
  Effort effort_;
  Index largest_size_;
  std::vector<char> is_settled_;  ///< for each term, whether a larger size has failed to gain
};

}  // namespace evidence::detail
