#pragma once

// From a fit under even noise to a model under learnt noise.

#include <evidence/additive/detail/model/even_state.hpp>
#include <evidence/additive/detail/noise/learn_noise.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace evidence::detail {

/// The rounds take some ten passes of rows x columns^2.
template <class Real>
Index rows_for_noise(Index rows, Index columns, const AdditiveOptions& options) {
  if (columns > noise_rules::dear_columns) return noise_rules::rows_if_dear;
  const auto size = static_cast<double>(columns + 1);
  const double by_memory = static_cast<double>(options.memory_limit) / (4 * sizeof(Real) * size);
  double by_time = std::max(8 * size, 4e9 / (size * size));
  // Leaving out a few rows would save less than the further pass over all of them costs.
  if (static_cast<double>(rows) < 1.5 * by_time) by_time *= 1.5;
  return static_cast<Index>(std::max(100.0, std::min(by_memory, by_time)));
}

/// Akaike's final prediction error: the factor by which new rows' squared errors exceed the
/// left-out rows', which took part in choosing the terms, their priors and widths, and the noise.
template <class Real>
Real optimism(const NoiseLearner<Real>& learnt) {
  const auto alphas = [](const TermFit<Real>& fit) {
    return sum_over(fit.layout.groups(),
                    [&](Index g) -> Real { return fit.point.ratios(g) > 0 ? 1 : 0; });
  };
  const HeldOutNoise<Real>& held = learnt.held;
  Real tuned = alphas(learnt.mean) + static_cast<Real>(learnt.mean.layout.size()) + 1;
  if (learnt.noise.spread) tuned += alphas(*learnt.spread) + learnt.spread->gamma();
  for (const auto& term : learnt.mean.layout.terms) {
    for (const Margin& margin : term->asked) tuned += static_cast<Real>(margin.widths.size());
  }
  // Discounted rows chose their own weights too, which matters as far as they have leverage.
  tuned += sum_over(held.size(),
                    [&](Index i) {
                      return held.copies(i) * held.latent(i) / (held.latent(i) + learnt.scales(i));
                    }) /
           static_cast<Real>(std::isfinite(learnt.noise.weighing.freedom) ? learnt.noise.freedom
                                                                          : HUGE_VAL);
  // (n + p) / (n - p), to first order so that it stays finite.
  return 1 + 2 * tuned / held.count();
}

/// What integrating over a fit's weights costs, beside the log likelihood at their mean.
template <class Real>
Real log_occam_factor(const TermFit<Real>& fit) {
  const Real of_rows = fit.sums.log_precision -
                       fit.sums.count * std::log(2 * pi<Real> * fit.noise_variance()) -
                       fit.beta() * fit.residual_square();
  return fit.point.log_evidence + fit.offset - of_rows / 2;
}

/// Laplace's, with the rows' weights for their curvatures. Under Student's t those give a normal
/// that lies wholly below the density, and so a lower bound.
template <class Real>
Real noisy_log_evidence(const NoiseLearner<Real>& learnt, const TermModel<Real>& mean,
                        const Table<Real>& table) {
  NoiseModel<Real> noise = learnt.noise;
  noise.shares_tails = noise.mixture.empty();
  noise.complete();
  Real sum = log_occam_factor(learnt.mean) + (noise.spread ? log_occam_factor(*learnt.spread) : 0);
  // Weights from lighter tails than the noise's may be too small by this much.
  if (noise.is_student())
    sum -= static_cast<Real>((1 + 1 / noise.freedom) / (1 + 1 / noise.weighing.freedom) - 1) *
           (learnt.mean.gamma() + 1) / 2;
  table([&](const Batch<Real>& rows) {
    const Vector<Real> means = mean.means(rows.x);
    const Vector<Real> scales = noise.squared_scales(rows.x, means);
    for (Index i = 0; i < rows.rows(); ++i) {
      if (rows.count(i) > 0)
        sum += rows.count(i) * noise.predictive->log_density(
                                   {means(i), 0, scales(i) / rows.precision(i)}, rows.t(i, 0));
    }
  });
  return sum;
}

template <class Real>
std::string noise_note(const NoiseModel<Real>& noise) {
  const char* shape = noise.is_student()  ? "symmetric with heavy tails"
                      : noise.is_normal() ? "normal"
                                          : "not normal, so its shape is learnt as a mixture";
  return text_of("The left-out rows show noise that is ", noise.spread ? "uneven" : "even",
                 " in size and ", shape, ".");
}

/// The model under the learnt noise, or nothing if that proves even.
template <class Real>
std::optional<AdditiveState<Real>> learn_noise(const TermFit<Real>& even,
                                               const Survey<Real>& survey, const Table<Real>& table,
                                               TermFitter<Real>& fitter,
                                               const TargetScale<Real>& scale,
                                               std::vector<std::string>& notes) {
  const Noise asked = fitter.options.noise;
  // Terms that pass through a few rows may be doing so for a wild one, which a constant shows up.
  const bool is_saturated = even.is_free_of_noise();
  if (is_saturated &&
      (asked != Noise::automatic || survey.rows > noise_rules::few_rows || !even.is_saturated()))
    return std::nullopt;
  fitter.progress.begin("learning the noise");
  NoiseLearner<Real> learnt(
      fitter,
      survey.sample.head(
          rows_for_noise<Real>(survey.sample.rows(), even.sums.columns(), fitter.options)),
      table, is_saturated ? at_ratios(even, filled<Real>(even.layout.groups(), 0)) : even);
  NoiseModel<Real>& noise = learnt.noise;
  if (asked != Noise::uneven) learnt.find_bulk();
  if (asked == Noise::automatic) learnt.drop_wild_rows();
  if (is_saturated && learnt.wild_rows == 0) return std::nullopt;
  learnt.settle(asked);
  if (asked == Noise::automatic) {
    if (!learnt.sample.is_whole)
      learnt.wild_rows = learnt.visit_tame_rows([](const Batch<Real>& /*rows*/) {});
    if (learnt.wild_rows == 0) noise.wild_limit = infinity<Real>;
    learnt.choose_shape();
    notes.push_back(noise_note(noise));
  } else if (noise.kind() != asked) {
    notes.push_back(text_of("The noise shows no sign of being uneven, so it is taken as ",
                            to_string(noise.kind()), "."));
  }
  if (asked != Noise::automatic) learnt.allow_for_doubt();
  if (!learnt.sample.is_whole)
    notes.push_back(text_of("The noise was learnt on ", learnt.sample.rows(), " distinct rows of ",
                            survey.rows, "."));
  if (noise.kind() == Noise::even) return std::nullopt;
  learnt.fit_all_rows();

  // So marked, it is not refitted without each term as if its weights were given.
  learnt.mean.reweighting.correction = std::numeric_limits<Real>::min();
  AdditiveState<Real> state = state_from(learnt.mean, fitter.options);
  state.log_evidence = noisy_log_evidence(learnt, state.mean, table);
  state.fixed_columns = fixed_signatures(even);
  if (!learnt.has_settled) state.termination = Termination::iteration_limit;
  learnt.set_scale(scale);
  noise.inflation = optimism(learnt);
  noise.variance *= noise.inflation;
  state.mean.inflate(noise.inflation);
  state.noise = std::move(noise);
  return state;
}

/// Names the first rows that a given Student's t all but ignores, which lie over five scales from
/// the mean, or else those that automatic noise left out. `table` is in the target's units.
template <class Real>
void name_wild_rows(AdditiveState<Real>& state, const Table<Real>& table, bool is_automatic) {
  const NoiseModel<Real>& noise = state.noise;
  if (is_automatic ? std::isinf(noise.wild_limit) : !noise.is_student()) return;
  constexpr std::size_t most = 1000;
  Real pull = 0;
  Real total = 0;
  table([&](const Batch<Real>& rows) {
    const Vector<Real> means = state.mean.means(rows.x);
    const Vector<Real> scales = noise.squared_scales(rows.x, means);
    for (Index i = 0; i < rows.rows(); ++i) {
      if (rows.count(i) == 0) continue;
      total += rows.weight(i);
      const Real error = noise.scale(rows.t(i, 0)) - means(i);
      if (is_automatic ? !noise.is_wild(error, rows.precision(i))
                       : rows.precision(i) * error * error <= 25 * scales(i))
        continue;
      pull += rows.weight(i) * (rows.t(i, 0) - noise.scale.inverse(means(i)));
      if (state.discounted_rows.size() < most) state.discounted_rows.push_back(rows.first + i);
    }
  });
  if (!is_automatic || state.discounted_rows.empty()) return;
  state.warnings.emplace_back(
      WarningKind::wild_rows, "Wild rows: the mean leaves out ",
      Subject::of_rows(state.discounted_rows),
      text_of(", where the target lies far beyond all other residuals. Counted in, that would ",
              pull > 0 ? "raise" : "lower", " the average prediction by ", std::abs(pull) / total,
              "."),
      "Check those targets. If they are right, add an input that explains them, or use even "
      "noise.");
}

}  // namespace evidence::detail
