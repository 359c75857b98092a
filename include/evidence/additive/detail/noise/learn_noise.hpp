#pragma once

// Learnt noise alternates: estimate the noise from the left-out residuals, weigh the rows by it,
// and fit the mean again. Automatic noise also sets wild rows aside, and keeps the mean the mean.

#include <evidence/additive/detail/noise/mixture.hpp>
#include <evidence/additive/detail/noise/spread.hpp>
#include <evidence/additive/detail/noise/weighed_mean.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

namespace evidence::detail {

template <class Real>
class NoiseLearner : public WeighedMean<Real> {
  using Base = WeighedMean<Real>;

 public:
  using Base::Base;
  using Base::sample, Base::mean, Base::noise, Base::held, Base::wild_rows, Base::is_weighed;

  std::optional<TermFit<Real>> spread;
  bool has_settled = true;
  Vector<Real> scales;  ///< the sample's squared scales

  /// Discounts rows for as long as they bend the mean, whose misfit would pass for uneven noise.
  void find_bulk() {
    if (const std::optional<Index> lone = lone_target(sample); lone && sample.is_whole) {
      const Real count = std::exchange(sample.counts(*lone), 0);
      restart();
      sample.counts(*lone) = count;
      held.copies(*lone) = 1;
      is_weighed = true;
    }
    const Vector<Real> ones = filled(sample.rows(), reference());
    Real before = held.under(HUGE_VAL, ones).score;
    // Where many targets are equal, the bulk is those alone and has no noise.
    const int most = 4 * ties_.most_equal > sample.rows() ? 2 : noise_rules::most_rounds;
    for (int round = 0;; ++round) {
      const NoiseTails<Real> tails = held.student(ones);
      set_size(tails, ones);
      const Real gain = tails.score - std::exchange(before, tails.score);
      if (gain < Real{noise_rules::bent} * held.count() * (is_dear() ? 4 : 1) || round == most ||
          is_stopped())
        return;
      weigh_by(true, noise_rules::ceiling);
      fit_mean(round == 1 ? Effort::rough : Effort::step);
    }
  }

  /// Comes after `find_bulk`, and starts afresh from an even fit to the other rows.
  void drop_wild_rows() {
    const Index rows = sample.rows();
    const Index most = std::min({std::max<Index>(rows / 10, 1),
                                 2 + static_cast<Index>(std::sqrt(static_cast<double>(rows))),
                                 (rows - ties_.most_equal) / 4});
    wild_size_ = held.wild_size(noise.variance, most, std::max(all_rows_, static_cast<Real>(rows)));
    for (Index i = 0; i < rows; ++i) {
      if (!(held.standardized(i, noise.variance) > wild_size_)) continue;
      sample.counts(i) = 0;
      ++wild_rows;
    }
    noise.wild_limit = wild_size_ * std::sqrt(noise.variance);
    if (!sample.is_whole) judge_ = mean;
    if (is_weighed || wild_rows > 0) restart();
    // Where the function's doubt dwarfs the noise, tame rows lie many of its scales away.
    noise.wild_limit = std::max(noise.wild_limit, Real{1.5} * max_over(rows, [&](Index i) {
                                                    return sample.counts(i) > 0
                                                               ? std::abs(sample.t(i) - means_(i)) *
                                                                     std::sqrt(sample.precisions(i))
                                                               : 0;
                                                  }));
  }

  /// The rounds. For automatic noise, weights must not cost the mean its accuracy: if they do, they
  /// are made milder, and then even.
  void settle(Noise asked) {
    const Vector<Real> even_errors = held.errors;
    const bool is_automatic = asked == Noise::automatic;
    run(asked, true, noise_rules::ceiling);
    if (!is_automatic || !is_weighed || !is_harmed(even_errors, 1, Real{1.5})) return;
    run(asked, false, 1);
    if (!is_weighed || !is_harmed(even_errors, 2, Real{2.5})) return;
    restart();
    estimate_size(asked);
  }

  /// Normal, Student's t or a mixture, whichever suits the residuals about the mean.
  void choose_shape() {
    const Real margin = noise_rules::margin;
    const Vector<Real> relative = scales;
    NoiseTails<Real> best = held.student(
        relative, wild_rows > 0 ? noise_rules::weighing_freedom : noise_rules::most_freedom);
    best.score -= 1;
    // Uneven noise without heavy tails is brittle, so it keeps them.
    if (const NoiseTails<Real> normal = held.under(HUGE_VAL, relative);
        !noise.spread && wild_rows == 0 && normal.score + margin >= best.score)
      best = normal;
    const Real offset = noise.offset + std::log(noise.variance);
    set_size(best, relative);
    noise.offset += offset;
    if (noise.is_student()) best.score = allow_for_doubt(best.score + 1) - 1;
    const NoiseMixture<Real> mixture(
        held, scales,
        std::max<Real>(noise_rules::least_part, least_squared_scale() / noise.variance));
    if (!(mixture.score > best.score + margin)) return;
    noise.mixture = mixture.parts;
    noise.freedom = HUGE_VAL;
  }

  /// Takes the left-out rows' score under Student's t, and returns it as predictions would give it.
  Real allow_for_doubt(Real score = 0) {
    const NoiseTails<Real> tails = beside_normal_doubt(held, scales, {noise.freedom, 1, score});
    noise.variance *= tails.factor;
    for (Real& scale : scales) scale *= tails.factor;
    return tails.score;
  }

  /// Row i as the other rows predict it.
  LatentRow<Real> left_out(Index i) const {
    const Real precision = sample.precisions(i);
    return {sample.t(i) - held.errors(i) / std::sqrt(precision), held.latent(i) / precision,
            scales(i) / precision};
  }

  /// Gives the noise its target's scale. A mean then counts errors up to well beyond the largest
  /// that was seen, but fewer if with those the rows' means would exceed their targets.
  void set_scale(const TargetScale<Real>& scale) {
    noise.scale = scale;
    if (scale.transform == Transform::none) return;
    const Real largest = max_over(
        held.size(), [&](Index i) { return held.copies(i) > 0 ? sample.t(i) - means_(i) : 0; });
    noise.reach = largest + (scale.transform == Transform::log ? 1 : std::sqrt(reference()));
    for (int step = 0; step < 20 && is_mean_too_high(); ++step) noise.reach *= Real{0.9};
  }

 private:
  using Base::fitter_, Base::ties_, Base::all_rows_, Base::means_, Base::wild_size_, Base::judge_;
  using Base::reference, Base::is_stopped, Base::is_dear, Base::fit_evenly, Base::start_evenly,
      Base::fit_mean;

  /// From an even fit to the rows that count, or a constant if they are too few to show any noise.
  void restart() {
    fit_evenly();
    if (mean.is_free_of_noise() && mean.is_saturated())
      mean = at_ratios(mean, filled<Real>(mean.layout.groups(), 0));
    start_evenly();
  }

  void weigh_by(bool discounts, double ceiling) {
    StudentNoise<Real>& weighing = noise.weighing;
    weighing.freedom =
        discounts ? std::max(noise.freedom, noise_rules::weighing_freedom) : HUGE_VAL;
    weighing.floor = 0;
    weighing.ceiling = noise.spread ? static_cast<Real>(ceiling) * reference() : infinity<Real>;
  }

  void run(Noise asked, bool may_discount, double ceiling) {
    const bool is_automatic = asked == Noise::automatic;
    Real previous = -infinity<Real>;
    for (int round = 0; !is_stopped(); ++round) {
      // Discounting finds the bulk's centre. The shift takes that to the mean, but one number
      // cannot do so for noise that is far from symmetric.
      Real& shift = noise.weighing.shift;
      const Real moved =
          is_automatic && std::isfinite(noise.weighing.freedom) ? mean_error(HUGE_VAL) : 0;
      shift += moved;
      const auto [score, has_tails] = estimate_size(asked);
      for (int step = 0; step < 5 && is_automatic && !is_weighed; ++step)
        shift = -mean_error(noise.freedom);
      may_discount = may_discount && 4 * shift * shift < noise.variance * (noise.spread ? 4 : 1);
      if (!may_discount || !has_tails) shift = 0;
      if (!is_weighed && !noise.spread && !(has_tails && may_discount)) return;
      weigh_by(has_tails && may_discount, ceiling);
      has_settled = std::abs(score - std::exchange(previous, score)) <
                    Real{noise_rules::tolerance} * held.count();
      const bool is_last = has_settled || is_dear() || round == noise_rules::most_rounds;
      has_settled = has_settled || is_dear();
      // Now and then, groups that wild rows had hidden are let back in.
      fit_mean(is_last || round == 1 ? Effort::rough : Effort::step, moved);
      if (is_last) return;
    }
  }

  /// Of the fitted rows, as they would weigh under these tails.
  Real mean_error(double freedom) const {
    const auto inverse = static_cast<Real>(1 / std::max(freedom, noise_rules::weighing_freedom));
    Real sum = 0;
    Real total = 0;
    for (Index i = 0; i < sample.rows(); ++i) {
      const Real error = sample.t(i) - means_(i);
      const Real square = sample.precisions(i) * squared(error + noise.weighing.shift) / scales(i);
      const Real weight =
          sample.counts(i) * sample.precisions(i) / (1 + inverse * square) *
          (reference() / std::min(scales(i), Real{noise_rules::ceiling} * reference()));
      sum += weight * error;
      total += weight;
    }
    return sum / total;
  }

  /// By more than its standard error, in the target's units.
  bool is_mean_too_high() {
    noise.complete();
    Real sum = 0;
    Real squares = 0;
    for (Index i = 0; i < std::min(held.size(), noise_rules::rows_for_shape); ++i) {
      const Real expected =
          noise.predictive->moments({means_(i), 0, scales(i) / sample.precisions(i)}).mean;
      const Real excess = held.copies(i) > 0 ? expected - noise.scale.inverse(sample.t(i)) : 0;
      sum += held.copies(i) * excess;
      squares += held.copies(i) * excess * excess;
    }
    return sum > std::sqrt(squares);
  }

  /// Whether the squared errors exceed the even fit's, or the mean is off, by so many deviations.
  /// One large error is never more than a deviation, so the mean is also set against the fit's own
  /// spread.
  bool is_harmed(const Vector<Real>& even_errors, Real in_square, Real in_mean) const {
    const ExcessError<Real> excess(held.errors, even_errors, held.copies);
    const Real unit = std::sqrt(reference());
    const Real level = dot(means_.data(), held.copies.data(), means_.size()) / held.count();
    Real total = 0;
    Real sum = 0;
    Real squares = 0;
    Real variety = 0;
    for (Index i = 0; i < sample.rows(); ++i) {
      const Real weight = held.copies(i) * sample.precisions(i);
      const Real error = (sample.t(i) - means_(i)) / unit;
      total += weight;
      sum += weight * error;
      squares += weight * sample.precisions(i) * error * error;
      variety += weight * squared((means_(i) - level) / unit) +
                 held.copies(i) * noise.variance / reference();
    }
    return (excess.ratio > 1 + in_square / 50 && excess.deviations > in_square) ||
           std::abs(sum) > std::min(in_mean * std::sqrt(squares), std::sqrt(variety * total) / 4);
  }

  /// Sets the noise's size and tails from the residuals about the bulk. Returns their score, less
  /// one for each parameter of the size, and whether the tails are heavy.
  std::pair<Real, bool> estimate_size(Noise asked) {
    const Real margin = noise_rules::margin;
    HeldOutNoise<Real> bulk = held;
    for (Index i = 0; i < bulk.size(); ++i)
      bulk.errors(i) += std::sqrt(sample.precisions(i)) * noise.weighing.shift;
    const auto fit = [&](const Vector<Real>& sizes) {
      return asked == Noise::uneven ? bulk.under(HUGE_VAL, sizes) : bulk.student(sizes);
    };
    const Vector<Real> ones = filled(sample.rows(), noise.variance);
    const NoiseTails<Real> even = fit(ones);
    if (asked != Noise::robust) {
      const Matrix<Real> inputs = NoiseModel<Real>::with_means(view_of(sample.x), means_);
      const NoiseSize<Real> likelihood(
          std::min(noise.spread ? noise.freedom : even.freedom, noise_rules::most_freedom),
          noise.variance);
      spread = fit_spread(bulk, inputs, mean.layout, likelihood, spread, fitter_);
      Vector<Real> sizes = spread->means(view_of(inputs));
      for (Real& size : sizes) size = std::max(std::exp(size), least_squared_scale());
      const NoiseTails<Real> uneven = fit(sizes);
      if (const Real score = uneven.score - spread->gamma(); score > even.score + margin) {
        noise.spread = std::make_shared<const TermModel<Real>>(*spread);
        set_size(uneven, sizes);
        return {score, asked != Noise::uneven};
      }
    }
    noise.spread = nullptr;
    set_size(even, ones);
    return {even.score, asked == Noise::automatic
                            ? even.score - 1 > bulk.under(HUGE_VAL, ones).score + margin
                            : asked != Noise::uneven};
  }

  /// Targets in whole steps have at least their rounding, or the even noise if that is less. And no
  /// fit resolves less than the data's own precision.
  Real least_squared_scale() const {
    return std::max(std::min(ties_.rounding_variance, reference()),
                    squared(64 * fitter_.settings.data_epsilon * ties_.largest));
  }

  void set_size(const NoiseTails<Real>& tails, const Vector<Real>& sizes) {
    Vector<Real> logs =
        tabulate(held.size(), [&](Index i) { return std::log(sizes(i) * tails.factor); });
    const auto mean_log = [&] {
      return dot(logs.data(), held.copies.data(), logs.size()) / held.count();
    };
    const Real least = std::max(std::log(least_squared_scale()),
                                mean_log() + std::log(Real{noise_rules::least_share}));
    for (Real& value : logs) value = std::max(value, least);
    const Real typical = mean_log();
    scales = tabulate(logs.size(), [&](Index i) { return std::exp(logs(i)); });
    noise.freedom = tails.freedom;
    noise.variance = std::exp(typical);
    noise.offset = std::log(tails.factor) - typical;
    noise.lowest = *std::min_element(logs.data(), logs.data() + logs.size()) - typical;
    noise.highest = *std::max_element(logs.data(), logs.data() + logs.size()) - typical;
  }
};

}  // namespace evidence::detail
