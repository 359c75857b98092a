#pragma once

// Learnt noise is a loop: estimate the noise from the left-out residuals, weigh the rows by it, and
// fit the mean again.

#include <evidence/additive/detail/noise/estimate_noise.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

namespace evidence::detail {

template <class Real>
struct LearntNoise {
  TermFit<Real> mean;
  NoiseModel<Real> noise;
  std::optional<TermFit<Real>> spread = {};
  Real bound = 0;  ///< the sum of the rows' `bound_term`
  bool has_settled = true;
  /// Akaike's final prediction error: the factor by which new rows' squared errors exceed the
  /// left-out rows', which took part in choosing the priors, the widths and the noise.
  Real optimism = 1;
};

template <class Real>
class NoiseLearner {
 public:
  /// `even` is the fit to the whole table under even noise.
  NoiseLearner(TermFitter<Real>& fitter, const Survey<Real>& survey, const Table<Real>& table,
               const TermFit<Real>& even)
      : fitter_(fitter),
        table_(table),
        even_(even),
        reference_(even.noise_variance()),
        sample_(survey.sample.head(
            affordable_rows(survey.sample.rows(), even.sums.columns(), fitter.options))),
        estimator_(fitter, survey, sample_, even.layout, reference_),
        weights_(sample_.precisions),
        result_{even, {reference_}} {}

  Index rows_used() const { return sample_.rows(); }
  bool uses_all_rows() const { return sample_.is_whole; }

  LearntNoise<Real> run(Noise asked) {
    fitter_.progress.begin("learning the noise");
    if (!sample_.is_whole) fit_mean(Effort::step);
    constexpr int most_rounds = 30;
    // A fiftieth of a nat for each row is far less than another sample would change it by.
    const Real tolerance = Real{0.02} * static_cast<Real>(sample_.rows());
    for (NoiseEstimate<Real>& estimate : estimates_) estimate = estimator_.start();
    Real previous = -infinity<Real>;
    for (int round = 0;; ++round) {
      const auto [means, variances] = result_.mean.moments(view_of(sample_.x));
      const HeldOutNoise<Real> held(sample_, means, variances, weights_, reference_,
                                    estimator_.has_discrete_targets());
      const NoiseEstimate<Real>& best = best_estimate(asked, held, means);
      if (&best == &estimate(Noise::even)) return {even_, {reference_}};
      result_.noise = best.model;
      result_.spread = best.spread;
      result_.has_settled = std::abs(best.score - previous) < tolerance;
      previous = best.score;
      result_.optimism = optimism(best, held);
      reweigh(best, held);
      if (result_.has_settled || round == most_rounds || fitter_.progress.is_stopped()) break;

      // Once, groups that wild rows had hidden are let back in.
      fit_mean(round == 1 ? Effort::rough : Effort::step);
    }
    if (result_.spread)
      result_.noise.spread = std::make_shared<const TermModel<Real>>(*result_.spread);
    if (sample_.is_whole) {
      fit_mean(Effort::rough);
    } else {
      fit_all_rows();
    }
    return std::move(result_);
  }

 private:
  /// The loop takes some ten passes of rows x columns^2, and holds rows x columns.
  static Index affordable_rows(Index rows, Index columns, const AdditiveOptions& options) {
    const auto size = static_cast<double>(columns + 1);
    const double by_memory = static_cast<double>(options.memory_limit) / (4 * sizeof(Real) * size);
    double by_time = std::max(8 * size, 4e9 / (size * size));
    // Leaving out a few rows would save less than the further pass over all of them costs.
    if (static_cast<double>(rows) < 1.5 * by_time) by_time *= 1.5;
    return static_cast<Index>(std::max(100.0, std::min(by_memory, by_time)));
  }

  NoiseEstimate<Real>& estimate(Noise kind) { return item(estimates_, static_cast<Index>(kind)); }

  /// Updates the kinds of noise that may be chosen, and returns the best.
  const NoiseEstimate<Real>& best_estimate(Noise asked, const HeldOutNoise<Real>& held,
                                           const Vector<Real>& means) {
    // A richer noise must win by more than chance would give it.
    constexpr Real margin = 2;
    const auto updated = [&](Noise kind) {
      estimator_.update(estimate(kind), held, means, kind == Noise::robust || kind == Noise::both,
                        kind == Noise::uneven || kind == Noise::both);
      return &estimate(kind);
    };
    const auto better = [&](const NoiseEstimate<Real>* simpler, const NoiseEstimate<Real>* richer) {
      return richer->score > simpler->score + margin ? richer : simpler;
    };
    if (asked == Noise::uneven) return *better(updated(Noise::even), updated(Noise::uneven));
    const Real before = (estimate(Noise::robust).model.is_robust() ? &estimate(Noise::robust)
                                                                   : updated(Noise::even))
                            ->score;
    const NoiseEstimate<Real>* best = updated(Noise::robust);
    // While discounting still gains half a nat a row, wild rows bend the mean, and its misfit would
    // pass for uneven noise.
    const bool is_bent = best->score - before > static_cast<Real>(held.size()) / 2;
    if (asked == Noise::robust || (is_bent && !estimate(Noise::both).spread)) return *best;
    if (!estimate(Noise::both).spread) estimate(Noise::both) = *best;
    best = better(best, updated(Noise::both));
    if (asked == Noise::both) return *best;
    // Uneven noise without heavy tails is brittle, so the tails go only where they show no sign.
    constexpr double light_tails = 50;
    if (best->spread && best->model.freedom > light_tails) {
      estimate(Noise::uneven) = *best;
      best = better(best, updated(Noise::uneven));
    }
    return *better(updated(Noise::even), best);
  }

  Real optimism(const NoiseEstimate<Real>& best, const HeldOutNoise<Real>& held) const {
    const auto alphas = [](const TermFit<Real>& fit) {
      return sum_over(fit.layout.groups(),
                      [&](Index g) -> Real { return fit.point.ratios(g) > 0 ? 1 : 0; });
    };
    Real tuned = alphas(result_.mean) + best.parameters + (best.spread ? alphas(*best.spread) : 0);
    for (const auto& term : even_.layout.terms) {
      for (const Margin& margin : term->asked) tuned += static_cast<Real>(margin.widths.size());
    }
    // Under heavy tails the rows chose their own weights too, which matters as far as they have
    // leverage.
    tuned += sum_over(held.size(),
                      [&](Index i) {
                        return held.copies(i) * held.latent(i) /
                               (held.latent(i) + best.squared_scales(i));
                      }) /
             static_cast<Real>(best.model.freedom);
    // (n + p) / (n - p), to first order so that it stays finite.
    return 1 + 2 * tuned / sum_over(held.size(), [&](Index i) { return held.copies(i); });
  }

  void reweigh(const NoiseEstimate<Real>& best, const HeldOutNoise<Real>& held) {
    result_.bound = 0;
    for (Index i = 0; i < sample_.rows(); ++i) {
      const Real weight = best.model.row_weight(best.squared_scales(i) * reference_,
                                                held.expected_squares(i) * reference_);
      weights_(i) = sample_.precisions(i) * weight / best.squared_scales(i);
      result_.bound += sample_.counts(i) * best.model.bound_term(weight);
    }
  }

  void fit_mean(Effort effort) {
    Batch<Real> rows = sample_.batch();
    rows.precisions = weights_.data();
    result_.mean = fitter_.fit_gaussian(
        even_.layout, [&](const VisitBatch<Real>& visit) { visit(rows); }, effort, &result_.mean,
        reference_);
  }

  /// Each row gets its weight from the fit before, a batch at a time, so memory does not grow.
  void fit_all_rows() {
    const NoiseModel<Real>& noise = result_.noise;
    // The sample's fit knows little of a rare level, so it may misjudge which of its rows are wild.
    const bool has_levels = std::any_of(even_.layout.terms.begin(), even_.layout.terms.end(),
                                        [](const auto& term) { return !term->factors.empty(); });
    for (int pass = noise.is_robust() && has_levels ? 3 : 1; pass > 0; --pass) {
      const Vector<Real> earlier = result_.mean.weights();
      const Table<Real> weighted = [&](const VisitBatch<Real>& visit) {
        result_.bound = 0;
        table_([&](Batch<Real> rows) {
          const Vector<Real> means =
              function_at<Real>(even_.layout, earlier, rows.x, fitter_.options.threads);
          const Vector<Real> scales = noise.squared_scales(rows.x, means);
          const Vector<Real> precisions = tabulate(rows.rows(), [&](Index i) {
            const Real weight =
                noise.row_weight(scales(i), rows.precision(i) * squared(rows.t(i, 0) - means(i)));
            result_.bound += rows.count(i) * noise.bound_term(weight);
            return rows.precision(i) * weight * (reference_ / scales(i));
          });
          rows.precisions = precisions.data();
          visit(rows);
        });
      };
      result_.mean =
          fitter_.fit_gaussian(even_.layout, weighted, pass > 1 ? Effort::step : Effort::rough,
                               &result_.mean, reference_);
    }
  }

  TermFitter<Real>& fitter_;
  const Table<Real>& table_;
  const TermFit<Real>& even_;
  Real reference_;  ///< the even noise's variance
  Sample<Real> sample_;
  NoiseEstimator<Real> estimator_;
  std::array<NoiseEstimate<Real>, 4> estimates_;  ///< one of each kind
  Vector<Real> weights_;  ///< the rows' precisions in the latest fit, times `reference_`
  LearntNoise<Real> result_;
};

}  // namespace evidence::detail
