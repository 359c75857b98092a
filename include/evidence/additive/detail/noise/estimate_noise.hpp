#pragma once

// The noise of one kind that best explains a set of left-out residuals.

#include <evidence/additive/detail/fit/term_fitter.hpp>
#include <evidence/additive/detail/noise/held_out_noise.hpp>
#include <evidence/additive/detail/noise/noise_model.hpp>
#include <evidence/additive/detail/terms/term_layer.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <tuple>

namespace evidence::detail {

template <class Real>
struct NoiseEstimate {
  NoiseModel<Real> model;       ///< without its `spread`, which is made only at the end
  Vector<Real> squared_scales;  ///< of the sample's rows, over the reference variance
  std::optional<TermFit<Real>> spread = {};
  Real parameters = 0;  ///< the effective number, beyond one scale
  /// The left-out rows' log density, less one for each parameter that they chose.
  Real score = 0;
};

template <class Real>
class NoiseEstimator {
 public:
  /// `layout` is the mean's, and `reference` the variance that residuals are measured in.
  NoiseEstimator(TermFitter<Real>& fitter, const Survey<Real>& survey, const Sample<Real>& sample,
                 const Layout<Real>& layout, Real reference)
      : fitter_(fitter),
        survey_(survey),
        sample_(sample),
        layout_(layout),
        reference_(reference),
        ties_(sample.t) {}

  bool has_discrete_targets() const { return ties_.is_discrete; }

  NoiseEstimate<Real> start() const { return {{reference_}, filled<Real>(sample_.rows(), 1)}; }

  /// Improves an earlier estimate, for a fit with these means.
  void update(NoiseEstimate<Real>& estimate, const HeldOutNoise<Real>& held,
              const Vector<Real>& means, bool is_robust, bool is_uneven) {
    if (!is_robust) estimate.model.freedom = HUGE_VAL;
    if (is_uneven) update_spread(estimate, held, means);
    update_scale(estimate, held, is_robust);
    estimate.parameters = is_robust ? 1 : 0;
    if (estimate.spread) estimate.parameters += estimate.spread->gamma();
    estimate.score =
        held.log_density(estimate.squared_scales, estimate.model.freedom) - estimate.parameters;
  }

 private:
  /// Targets in whole steps have at least their rounding, unless even noise is already less. And no
  /// fit resolves less than the data's own precision.
  Real least_squared_scale() const {
    const Real steps = ties_.rounding_variance / reference_;
    const ColumnSurvey<Real>& t = survey_.target();
    const Real rounding =
        64 * survey_.data_epsilon * std::max(std::abs(t.lowest), std::abs(t.highest));
    return std::max(steps < 1 ? steps : 0, squared(rounding / std::sqrt(reference_)));
  }

  /// Finds the common scale and the tails, and sets the noise model from the rows' scales.
  void update_scale(NoiseEstimate<Real>& estimate, const HeldOutNoise<Real>& held,
                    bool is_robust) const {
    NoiseModel<Real>& noise = estimate.model;
    Vector<Real>& scales = estimate.squared_scales;
    Real factor = 1;
    if (is_robust) {
      std::tie(noise.freedom, factor) = held.best_student(scales);
    } else {
      factor = held.best_factor(scales, noise.freedom, 1);
    }
    Vector<Real> logs =
        tabulate(held.size(), [&](Index i) { return std::log(scales(i) * factor); });
    const Real copies = sum_over(held.size(), [&](Index i) { return held.copies(i); });
    const auto mean_log = [&] {
      return dot(logs.data(), held.copies.data(), logs.size()) / copies;
    };
    // No row's scale falls below a hundredth of the typical one.
    const Real least =
        std::max(std::log(least_squared_scale()), mean_log() - 2 * std::log(Real{100}));
    for (Real& value : logs) value = std::max(value, least);
    const Real typical = mean_log();
    scales = tabulate(logs.size(), [&](Index i) { return std::exp(logs(i)); });
    // At twice the even fit's deviation, so that the mean stays about as good as that fit's.
    if (estimate.spread) noise.ceiling = 4 * reference_;
    noise.variance = reference_ * std::exp(typical);
    noise.offset = std::log(factor) - typical;
    noise.lowest = *std::min_element(logs.data(), logs.data() + logs.size()) - typical;
    noise.highest = *std::max_element(logs.data(), logs.data() + logs.size()) - typical;
  }

  /// Small smooths on the ranks of the mean and of the inputs that the terms read, and their
  /// factors.
  Layout<Real> lay_spread(const Matrix<Real>& inputs) const {
    constexpr std::size_t most_inputs = 30;
    constexpr Index most_levels = 50;
    std::set<Index> numbers;
    std::set<Index> factors;
    for (const auto& term : layout_.terms) {
      for (const Margin& margin : term->asked) {
        for (const Index j : margin.inputs) {
          const bool is_category = item(fitter_.options.inputs, j).kind == InputKind::category;
          (margin.is_factor() || is_category ? factors : numbers).insert(j);
        }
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
          layer.lay(Access::state(smooth(input, numbers.size() > 3 ? 6 : 12).on_ranks())));
    }
    for (const Index input : factors) {
      const Index levels = survey.cells({input}).cols();
      if (levels > 1 && levels <= most_levels)
        layout.terms.push_back(layer.lay(Access::state(factor(input))));
    }
    return layout;
  }

  /// Fisher's scoring for the log variance. Each step is an additive fit to a working target.
  void update_spread(NoiseEstimate<Real>& estimate, const HeldOutNoise<Real>& held,
                     const Vector<Real>& means) {
    const Matrix<Real> inputs = NoiseModel<Real>::with_means(view_of(sample_.x), means);
    std::optional<TermFit<Real>>& spread = estimate.spread;
    Vector<Real>& scales = estimate.squared_scales;
    const Layout<Real> layout = spread ? spread->layout : lay_spread(inputs);
    Vector<Real> working(held.size());
    Vector<Real> weights(held.size());
    for (int steps = spread ? 2 : 3; steps > 0; --steps) {
      for (Index i = 0; i < held.size(); ++i) {
        const auto [move, weight] = held.scoring_step(i, scales(i), estimate.model.freedom);
        // Scoring descends only a step at a time, so it starts from the squares' own logarithms.
        // The logarithm of a standard normal's square has mean -1.27.
        working(i) = spread ? std::log(scales(i)) + move
                            : std::log(held.squares(i) + scales(i) / 1000) + Real{1.27};
        weights(i) = weight / held.copies(i);
      }
      const Batch<Real> rows{view_of(inputs), view_of(working), held.copies.data(), weights.data()};
      spread = fitter_.fit_gaussian(
          layout, [&](const VisitBatch<Real>& visit) { visit(rows); },
          steps > 1 && spread ? Effort::step : Effort::rough, spread ? &*spread : nullptr);
      const Vector<Real> logs = spread->means(view_of(inputs));
      const Real least = least_squared_scale();
      scales = tabulate(held.size(), [&](Index i) { return std::max(std::exp(logs(i)), least); });
    }
  }

  TermFitter<Real>& fitter_;
  const Survey<Real>& survey_;
  const Sample<Real>& sample_;
  const Layout<Real>& layout_;
  Real reference_;
  Ties<Real> ties_;
};

}  // namespace evidence::detail
