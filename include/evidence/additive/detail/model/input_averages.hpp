#pragma once

// Averages of a model's function over its inputs.

#include <evidence/additive/detail/model/input_distribution.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
class InputAverages : InputDistribution<Real> {
 public:
  using InputDistribution<Real>::commonest;

  explicit InputAverages(const AdditiveState<Real>& state)
      : InputDistribution<Real>(state), inputs_(state.inputs) {
    if (state.classes.empty()) functions_.push_back(&state.mean);
    for (const AdditiveState<Real>& own : state.classes) functions_.push_back(&own.mean);
    for (Index f = 0; f < functions(); ++f) {
      for (Index k = 0; k < function(f).layout.size(); ++k) note_term(f, k);
    }
  }

  Index functions() const { return count_of(functions_); }

  /// Whether its values only name levels. A number may have a factor beside its curve.
  bool is_factor(Index j) const {
    for (const LiveTerm& term : terms_) {
      for (const Margin& margin : term.laid->asked) {
        if (!margin.is_factor() && has(margin.inputs, j))
          return item(inputs_, j).kind == InputKind::category;
      }
    }
    return has_levels(j);
  }

  std::vector<Index> partners(Index j) const {
    std::set<Index> all;
    for (const LiveTerm& term : terms_) {
      if (!term.is_sum && has(term.inputs, j)) all.insert(term.inputs.begin(), term.inputs.end());
    }
    all.erase(j);
    return {all.begin(), all.end()};
  }

  /// The root of E[Var(f | all inputs but j)], which is Sobol's total effect.
  Real size(Index j) const {
    const Vector<Real> values = with_missing(j, known_values(j));
    const Vector<Real> shares = shares_at(j, values);
    const Matrix<Real> others = background(mean_rows(j));
    Real size = 0;
    for (Index f = 0; f < functions(); ++f) {
      const std::vector<Index> terms = reading(f, j);
      if (terms.empty()) continue;
      const Matrix<Real> moves = centred_means(f, terms, j, values, shares, others);
      const Matrix<Real> weighted = tabulate(moves.rows(), moves.cols(), [&](Index a, Index b) {
        return std::sqrt(shares(a)) * moves(a, b);
      });
      size = std::hypot(size, safe_norm(View<Real>{weighted.data(), weighted.size(), 1, 1, 0}));
    }
    return size / std::sqrt(static_cast<Real>(others.rows() * functions()));
  }

  /// The values at which to show input j. They include all that have a share.
  Vector<Real> grid(Index j) const {
    std::set<Real> values = known_values(j);
    if (has_levels(j)) {
      add_levels(j, values);
    } else if (values.size() > few_values) {
      // The known values follow the rows, and these fill the gaps, a dozen to each period.
      const Real lowest = *values.begin();
      const Real span = *values.rbegin() - lowest;
      Real steps = 60;
      for (const LiveTerm& term : terms_) {
        for (const Margin& margin : term.laid->asked) {
          if (margin.period > 0 && has(margin.inputs, j))
            steps = std::clamp<Real>(12 * span / static_cast<Real>(margin.period), steps, 600);
        }
      }
      for (int i = 1; i + 1 < steps; ++i)
        values.insert(lowest + span * static_cast<Real>(i) / steps);
    }
    return with_missing(j, values);
  }

  /// The factor or input of few values whose levels change the shape of j's effect most, if that
  /// change is a fifth of the effect's size, which is about what shows in a picture.
  std::optional<Index> strongest_partner(Index j) const {
    constexpr Index points = 16;
    const Vector<Real> values = tabulate(points, [&](Index a) { return quantile(j, a, points); });
    const Vector<Real> shares = filled<Real>(points, Real{1} / points);
    const Real whole = size(j);
    std::optional<Index> strongest;
    Real most = squared(Real{0.2});
    for (const Index by : partners(j)) {
      if (!is_factor(by) && count_of(commonest(by)) < this->count(by)) continue;
      const std::vector<Real> levels = commonest(by);
      const Vector<Real> weights =
          shares_at(by, tabulate(count_of(levels), [&](Index l) { return item(levels, l); }));
      const Real total = sum_over(weights.size(), [&](Index l) { return weights(l); });
      Real change = 0;
      for (Index f = 0; f < functions(); ++f) {
        Matrix<Real> others = background(4);
        Matrix<Real> curves(points, weights.size());
        for (Index l = 0; l < weights.size(); ++l) {
          std::fill_n(&others(0, by), others.rows(), item(levels, l));
          const Matrix<Real> moves = centred_means(f, reading(f, j), j, values, shares, others);
          for (Index a = 0; a < points; ++a)
            curves(a, l) = sum_over(4, [&](Index b) { return moves(a, b) / (4 * whole); });
        }
        for (Index a = 0; a < points; ++a) {
          const Real mean =
              sum_over(weights.size(), [&](Index l) { return weights(l) * curves(a, l); }) / total;
          change += sum_over(weights.size(),
                             [&](Index l) { return weights(l) * squared(curves(a, l) - mean); });
        }
      }
      change /= total * static_cast<Real>(points * functions());
      if (!(change > most)) continue;
      most = change;
      strongest = by;
    }
    return strongest;
  }

  /// Function f at each of j's `values`, less its average over them. The input `by` may be held.
  RowMoments<Real> curve(Index f, Index j, const Vector<Real>& values, Index by,
                         std::optional<Real> held) const {
    const TermModel<Real>& model = function(f);
    const std::vector<Index> terms = reading(f, j);
    const Vector<Real> shares = shares_at(j, values);
    const auto rows = [&](Index count) {
      Matrix<Real> x = background(count);
      if (held) std::fill_n(&x(0, by), count, *held);
      return x;
    };
    const Matrix<Real> moves = centred_means(f, terms, j, values, shares, rows(mean_rows(j)));
    Matrix<Real> others = rows(variance_rows(j));
    // A curve's point is c'w, where c is an average of rows of the design matrix less another.
    const auto add = [&](Index a, Real share, Vector<Real>& c) {
      std::fill_n(&others(0, j), others.rows(), values(a));
      const Real weight = share / static_cast<Real>(others.rows());
      for (const Index k : terms) {
        Real* const own = &c(model.layout.first_column(k));
        model.layout.term(k).for_each_entry(
            view_of(others),
            [&](Index /*row*/, Index column, Real value) { own[column] += weight * value; });
      }
    };
    Vector<Real> baseline = filled<Real>(model.weights.size(), 0);
    for (Index a = 0; a < values.size(); ++a) {
      if (shares(a) > 0) add(a, -shares(a), baseline);
    }
    RowMoments<Real> moments{shares, shares};
    for (Index a = 0; a < values.size(); ++a) {
      Vector<Real> c = baseline;
      add(a, 1, c);
      moments.means(a) = sum_over(moves.cols(), [&](Index b) { return moves(a, b); }) /
                         static_cast<Real>(moves.cols());
      moments.variances(a) = model.variance_of(c);
    }
    return moments;
  }

 private:
  using Base = InputDistribution<Real>;
  using Base::background, Base::crossed, Base::known_values, Base::quantile, Base::shares_at,
      Base::with_missing;

  static constexpr std::size_t few_values = 31;  ///< as of hours or days, with nothing between them

  /// A term that did not vanish.
  struct LiveTerm {
    Index function;
    Index place;
    const LaidTerm<Real>* laid;
    std::vector<Index> inputs;
    bool is_sum;  ///< of an effect for each input
  };

  static bool has(const std::vector<Index>& all, Index j) {
    return std::find(all.begin(), all.end(), j) != all.end();
  }

  const TermModel<Real>& function(Index f) const { return *item(functions_, f); }

  void note_term(Index f, Index k) {
    const Layout<Real>& layout = function(f).layout;
    const Index first = layout.first_group(k);
    const Index parts = layout.first_group(k + 1) - first;
    if (max_over(parts, [&](Index p) { return function(f).gammas(first + p); }) == 0) return;
    const Term term(Access{}, layout.term(k).asked);
    const bool is_sum = term.kinds().size() == 1 &&
                        (term.kinds()[0] == TermKind::fixed || term.kinds()[0] == TermKind::linear);
    terms_.push_back({f, k, &layout.term(k), term.inputs(), is_sum});
  }

  bool has_levels(Index j) const {
    return item(inputs_, j).kind == InputKind::category ||
           std::any_of(terms_.begin(), terms_.end(),
                       [&](const LiveTerm& term) { return has(term.laid->factors, j); });
  }

  /// The terms of function f that read input j.
  std::vector<Index> reading(Index f, Index j) const {
    std::vector<Index> places;
    for (const LiveTerm& term : terms_) {
      if (term.function == f && has(term.inputs, j)) places.push_back(term.place);
    }
    return places;
  }

  /// The columns of the terms that tie input j to others.
  Index shared_columns(Index j) const {
    Index columns = 0;
    for (const LiveTerm& term : terms_) {
      if (!term.is_sum && term.inputs.size() > 1 && has(term.inputs, j))
        columns += term.laid->inner_columns();
    }
    return columns;
  }

  /// How many rows to average over. One is exact for an input that has no partner. A variance costs
  /// the square of the columns for each row, and fewer rows only make its band somewhat wider.
  Index mean_rows(Index j) const {
    return shared_columns(j) == 0 ? 1 : shared_columns(j) < 500 ? 64 : 32;
  }
  Index variance_rows(Index j) const {
    return shared_columns(j) == 0 ? 1 : std::clamp<Index>(16'000 / shared_columns(j), 8, 32);
  }

  /// The terms' sum at each value, for each of `others`, less its mean over the values.
  Matrix<Real> centred_means(Index f, const std::vector<Index>& terms, Index j,
                             const Vector<Real>& values, const Vector<Real>& shares,
                             const Matrix<Real>& others) const {
    const Index size = values.size();
    const Matrix<Real> x = crossed(j, values, others);
    const Vector<Real> means = function(f).means_of(terms, view_of(x));
    const Vector<Real> centres = tabulate(others.rows(), [&](Index b) {
      return sum_over(size, [&](Index a) { return shares(a) * means(b * size + a); });
    });
    return tabulate(size, others.rows(),
                    [&](Index a, Index b) { return means(b * size + a) - centres(b); });
  }

  /// All of factor j's levels or, of many, 100 more at even steps of their effects' ranks.
  void add_levels(Index j, std::set<Real>& values) const {
    std::set<Real> all;
    for (Index code = 0; code < count_of(item(inputs_, j).levels); ++code)
      all.insert(all.end(), static_cast<Real>(code));
    for (const LiveTerm& term : terms_) {
      const Matrix<Real>& cells = term.laid->cells;
      for (Index k = 0; k < count_of(term.laid->factors); ++k) {
        for (Index c = 0; c < cells.cols() && item(term.laid->factors, k) == j; ++c) {
          if (!std::isnan(cells(k, c))) all.insert(cells(k, c));
        }
      }
    }
    if (all.size() <= 200) return values.insert(all.begin(), all.end());
    const Vector<Real> levels = with_missing(j, all);
    const Matrix<Real> typical = background(1);
    std::vector<std::pair<Real, Real>> ranked;
    for_each_block(static_cast<Index>(all.size()), 4096, 0, 1, [&](Index first, Index count) {
      const Matrix<Real> x =
          crossed(j, tabulate(count, [&](Index a) { return levels(first + a); }), typical);
      const Vector<Real> means = function(0).means_of(reading(0, j), view_of(x));
      for (Index a = 0; a < count; ++a) ranked.emplace_back(means(a), levels(first + a));
    });
    std::sort(ranked.begin(), ranked.end());
    for (std::size_t step = 0; step < 100; ++step)
      values.insert(ranked[step * (ranked.size() - 1) / 99].second);
  }

  const std::vector<Input>& inputs_;
  std::vector<const TermModel<Real>*> functions_;
  std::vector<LiveTerm> terms_;
};

}  // namespace evidence::detail
