#pragma once

// Learnt noise is a loop: fit the mean under row weights, estimate the noise from the left-out
// residuals, and weigh the rows by it.

#include <evidence/additive/detail/held_out_noise.hpp>
#include <evidence/additive/detail/lay_terms.hpp>
#include <evidence/additive/detail/noise_model.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Where the loop stands.
template <class Real>
struct NoiseState {
  TermFit<Real> mean;
  RowMoments<Real> fitted;
  Vector<Real> weights;         ///< the rows' precisions in `mean`, times the even noise's variance
  Vector<Real> squared_scales;  ///< over the even noise's variance
  NoiseModel<Real> noise;
  std::optional<TermFit<Real>> spread = {};
  Real bound = 0;  ///< the sum of the rows' `bound_term`
  /// The left-out rows' log density, less one for each parameter of the noise that they chose.
  Real score = 0;
  bool has_settled = true;
};

template <class Real>
class NoiseLearner {
 public:
  /// `even` is the fit to the whole table under even noise.
  NoiseLearner(TermFitter<Real>& fitter, const Survey<Real>& survey, const Table<Real>& table,
               const TermFit<Real>& even)
      : fitter_(fitter),
        survey_(survey),
        table_(table),
        even_(even),
        reference_(even.noise_variance()),
        sample_(survey.sample.head(affordable_rows(even.layout.columns(), fitter.options))),
        ties_(sample_.t),
        phi_(even.layout.evaluate(view_of(sample_.x), fitter.options.threads)) {}

  Index rows_used() const { return sample_.rows(); }
  bool uses_all_rows() const { return sample_.is_whole; }

  NoiseState<Real> run(Noise asked) {
    fitter_.progress.begin("learning the noise");
    NoiseState<Real> even{
        even_, {}, sample_.precisions, filled<Real>(sample_.rows(), 1), {reference_}};
    if (!sample_.is_whole) even.mean = fit_mean(even, Effort::step);
    even.fitted = predict(even.mean);
    even.score = held_out(even).log_density(even.squared_scales, HUGE_VAL);
    NoiseState<Real> best =
        asked == Noise::even || asked == Noise::uneven ? even : settle(even, true, false);
    if (asked == Noise::uneven) best = better_of(even, settle(even, false, true));
    if (asked == Noise::both || asked == Noise::automatic)
      best = better_of(best, settle(best, true, true));
    if (asked == Noise::automatic) {
      // Uneven noise without heavy tails is brittle, so the tails go only where they show no sign.
      constexpr double light_tails = 50;
      if (best.spread && best.noise.freedom > light_tails) {
        NoiseState<Real> normal = settle(best, false, true);
        if (normal.score > best.score) best = std::move(normal);
      }
      best = better_of(even, std::move(best));
    }
    if (best.noise.kind() == Noise::even && !best.spread) return {even_, {}, {}, {}, {reference_}};
    finish(best);
    return best;
  }

 private:
  /// The loop takes some twenty passes of rows x columns^2, and holds rows x columns.
  static Index affordable_rows(Index columns, const AdditiveOptions& options) {
    const auto size = static_cast<double>(columns + 1);
    const double by_memory = static_cast<double>(options.memory_limit) / (4 * sizeof(Real) * size);
    return static_cast<Index>(
        std::max(100.0, std::min(by_memory, std::max(4 * size, 1e10 / (size * size)))));
  }

  /// The richer noise must win by more than chance would give it.
  static NoiseState<Real> better_of(const NoiseState<Real>& simpler, NoiseState<Real> richer) {
    constexpr Real margin = 2;
    return richer.score > simpler.score + margin ? std::move(richer) : simpler;
  }

  TermFit<Real> fit_mean(const NoiseState<Real>& state, Effort effort) {
    Batch<Real> rows = sample_.batch();
    rows.precisions = state.weights.data();
    return fitter_.fit_columns(even_.layout, phi_, rows, effort, &state.mean, reference_);
  }

  RowMoments<Real> predict(const TermFit<Real>& fit) const {
    return moments_of<Real>(fit.posterior(fitter_.options), {"phi", view_of(phi_)});
  }

  HeldOutNoise<Real> held_out(const NoiseState<Real>& state) const {
    return {sample_, state.fitted, state.weights, reference_, ties_.is_discrete};
  }

  NoiseState<Real> settle(NoiseState<Real> state, bool is_robust, bool is_uneven) {
    constexpr int most_rounds = 40;
    if (!is_robust) state.noise.freedom = HUGE_VAL;
    // A change of a thousandth of a nat for each row is lost in the estimate's own noise.
    const Real tolerance = Real{0.001} * static_cast<Real>(sample_.rows());
    Real previous = -infinity<Real>;
    for (int round = 0;; ++round) {
      const HeldOutNoise<Real> held = held_out(state);
      if (is_uneven) update_spread(state, held);
      update_scale(state, held, is_robust);
      const Real density = held.student_log_density(state.squared_scales, state.noise.freedom);
      state.has_settled = std::abs(density - previous) < tolerance;
      previous = density;
      if (state.has_settled || round == most_rounds || fitter_.progress.is_stopped()) {
        state.score =
            held.log_density(state.squared_scales, state.noise.freedom) - (is_robust ? 1 : 0);
        if (state.spread) state.score -= spread_gamma(*state.spread);
        return state;
      }
      reweigh(state, held);
      // Now and then, groups that the new weights reveal are let back in.
      state.mean = fit_mean(state, round % 4 == 1 ? Effort::rough : Effort::step);
      state.fitted = predict(state.mean);
    }
  }

  void reweigh(NoiseState<Real>& state, const HeldOutNoise<Real>& held) const {
    state.bound = 0;
    for (Index i = 0; i < sample_.rows(); ++i) {
      const Real weight =
          state.noise.row_weight(held.expected_squares(i) / state.squared_scales(i));
      state.weights(i) = sample_.precisions(i) * weight / state.squared_scales(i);
      state.bound += sample_.counts(i) * state.noise.bound_term(weight);
    }
  }

  Real spread_gamma(const TermFit<Real>& spread) const {
    Vector<Real> gammas;
    spread.posterior(fitter_.options, &gammas);
    return sum_over(gammas.size(), [&](Index j) { return gammas(j); });
  }

  /// The least squared scale. Targets in whole steps have at least their rounding, unless even
  /// noise is already less. And no fit resolves less than the data's own precision.
  Real least_squared_scale() const {
    const Real steps = ties_.rounding_variance / reference_;
    const ColumnSurvey<Real>& t = survey_.target();
    const Real rounding =
        64 * survey_.data_epsilon * std::max(std::abs(t.lowest), std::abs(t.highest));
    return std::max(steps < 1 ? steps : 0, squared(rounding / std::sqrt(reference_)));
  }

  /// Finds the common scale and the tails, and sets the noise model from the rows' scales.
  void update_scale(NoiseState<Real>& state, const HeldOutNoise<Real>& held, bool is_robust) const {
    NoiseModel<Real>& noise = state.noise;
    Real factor = 1;
    if (is_robust) {
      std::tie(noise.freedom, factor) = held.best_student(state.squared_scales);
    } else {
      factor = held.best_factor(state.squared_scales, noise.freedom, 1, 20);
    }
    Vector<Real> logs =
        tabulate(held.size(), [&](Index i) { return std::log(state.squared_scales(i) * factor); });
    const auto mean_log = [&] {
      return dot(logs.data(), held.copies.data(), logs.size()) / held.copies.sum();
    };
    // No row's scale falls below a hundredth of the typical one.
    const Real least =
        std::max(std::log(least_squared_scale()), mean_log() - 2 * std::log(Real{100}));
    for (Real& value : logs) value = std::max(value, least);
    const Real typical = mean_log();
    state.squared_scales = tabulate(logs.size(), [&](Index i) { return std::exp(logs(i)); });
    noise.variance = reference_ * std::exp(typical);
    noise.offset = std::log(factor) - typical;
    noise.lowest = *std::min_element(logs.begin(), logs.end()) - typical;
    noise.highest = *std::max_element(logs.begin(), logs.end()) - typical;
  }

  /// Small smooths on the ranks of the mean and of the inputs that the terms read, and their
  /// factors.
  Layout<Real> lay_spread(const Matrix<Real>& inputs) {
    constexpr std::size_t most_inputs = 30;
    constexpr Index most_levels = 50;
    std::set<Index> numbers;
    std::set<Index> factors;
    for (const auto& term : even_.layout.terms) {
      for (const Margin& margin : term->asked) {
        (margin.kind == TermKind::factor ? factors : numbers)
            .insert(margin.inputs.begin(), margin.inputs.end());
      }
    }
    if (numbers.size() + factors.size() > most_inputs) numbers = factors = {};
    numbers.insert(sample_.x.cols());
    Batch<Real> rows{view_of(inputs), view_of(sample_.t)};
    SurveyPlan plan{
        inputs.cols(), {numbers.begin(), numbers.end()}, {}, most_levels, sample_.rows()};
    for (const Index input : factors) plan.factor_sets.push_back({input});
    for (const Index input : factors) {
      if (numbers.count(input) == 0) plan.used.push_back(input);
    }
    const Survey<Real> survey([&](const VisitBatch<Real>& visit) { visit(rows); }, plan,
                              survey_.data_epsilon);
    const TermLayer<Real> layer(survey, fitter_.options);
    Layout<Real> layout{inputs.cols()};
    for (const Index input : numbers) {
      if (survey.is_constant(input)) continue;
      layout.terms.push_back(
          layer.lay(Access::state(smooth(input, numbers.size() > 3 ? 6 : 12).on_ranks()), true));
    }
    for (const Index input : factors) {
      const Index levels = survey.cells({input}).cols();
      if (levels > 1 && levels <= most_levels)
        layout.terms.push_back(layer.lay(Access::state(factor(input))));
    }
    return layout;
  }

  /// Fisher's scoring for the log variance, each step an additive fit to a working target.
  void update_spread(NoiseState<Real>& state, const HeldOutNoise<Real>& held) {
    const Matrix<Real> inputs =
        NoiseModel<Real>::with_means(view_of(sample_.x), state.fitted.means);
    const Layout<Real> layout = state.spread ? state.spread->layout : lay_spread(inputs);
    const Matrix<Real> phi = layout.evaluate(view_of(inputs), fitter_.options.threads);
    Vector<Real> working(held.size());
    Vector<Real> weights(held.size());
    for (int step = 0, steps = state.spread ? 2 : 4; step < steps; ++step) {
      for (Index i = 0; i < held.size(); ++i) {
        const auto [move, weight] =
            held.scoring_step(i, state.squared_scales(i), state.noise.freedom);
        working(i) = std::log(state.squared_scales(i)) + move;
        weights(i) = weight / held.copies(i);
        // Scoring descends only a step at a time, so it starts from the squares' own logarithms.
        // A normal square's logarithm has mean -1.27.
        if (!state.spread)
          working(i) = std::log(held.squares(i) + state.squared_scales(i) / 1000) + Real{1.27};
      }
      const Batch<Real> rows{{}, view_of(working), held.copies.data(), weights.data()};
      state.spread = fitter_.fit_columns(layout, phi, rows, Effort::rough,
                                         state.spread ? &*state.spread : nullptr);
      const Vector<Real> logs =
          predict_mean<Real>(state.spread->posterior(fitter_.options), {"phi", view_of(phi)});
      state.squared_scales = tabulate(
          held.size(), [&](Index i) { return std::max(std::exp(logs(i)), least_squared_scale()); });
    }
  }

  /// Fits the mean in full under the learnt noise. Rows outside the sample get their weights a
  /// batch at a time from the fit before, so that memory does not grow with them.
  void finish(NoiseState<Real>& state) {
    NoiseModel<Real>& noise = state.noise;
    if (state.spread)
      noise.spread = std::make_shared<const TermModel<Real>>(*state.spread, fitter_.options);
    if (sample_.is_whole) {
      reweigh(state, held_out(state));
      state.mean = fit_mean(state, Effort::full);
      return;
    }
    const AnyBasis<Real> basis = LayoutBasis<Real>(even_.layout);
    for (int pass = noise.is_robust() ? 3 : 1; pass > 0; --pass) {
      const Gaussian<Real> earlier = state.mean.posterior(fitter_.options);
      const Table<Real> weighted = [&](const VisitBatch<Real>& visit) {
        state.bound = 0;
        table_([&](Batch<Real> rows) {
          const Vector<Real> means = predict_mean<Real>(earlier, {"X", rows.x, &basis});
          const Vector<Real> scales = noise.squared_scales(rows.x, means);
          const Vector<Real> precisions = tabulate(rows.rows(), [&](Index i) {
            const Real weight =
                noise.row_weight(rows.precision(i) * squared(rows.t(i, 0) - means(i)) / scales(i));
            state.bound += rows.count(i) * noise.bound_term(weight);
            return rows.precision(i) * weight * (reference_ / scales(i));
          });
          rows.precisions = precisions.data();
          visit(rows);
        });
      };
      state.mean = fitter_.fit(even_.layout, weighted, pass > 1 ? Effort::step : Effort::full,
                               &state.mean, reference_);
    }
  }

  TermFitter<Real>& fitter_;
  const Survey<Real>& survey_;
  const Table<Real>& table_;
  const TermFit<Real>& even_;
  Real reference_;  ///< the even noise's variance
  Sample<Real> sample_;
  Ties<Real> ties_;
  Matrix<Real> phi_;  ///< the layout's columns at the sample
};

}  // namespace evidence::detail
