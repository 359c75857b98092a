#pragma once

// Learnt noise alternates: estimate the noise from the left-out residuals, weigh the rows by it,
// and fit the mean again. Automatic noise also sets wild rows aside, and keeps the mean the mean.

#include <evidence/additive/detail/noise/mixture.hpp>
#include <evidence/additive/detail/noise/noise_model.hpp>
#include <evidence/additive/detail/noise/spread.hpp>
#include <evidence/additive/detail/survey/ties.hpp>
#include <evidence/posterior/detail/held_out_rows.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

namespace evidence::detail {

template <class Real>
class NoiseLearner {
 public:
  Sample<Real> sample;  ///< on which the noise is learnt; its wild rows come to have no count
  TermFit<Real> mean;
  NoiseModel<Real> noise;
  std::optional<TermFit<Real>> spread;
  HeldOutNoise<Real> held;
  Vector<Real> scales;      ///< the sample's squared scales
  Index wild_rows = 0;      ///< of the sample
  bool is_weighed = false;  ///< whether `mean` is other than the fit to all rows under even noise
  bool has_settled = true;

  /// `even` is that fit, to the `table` from which these rows come.
  NoiseLearner(TermFitter<Real>& fitter, Sample<Real> rows, const Table<Real>& table,
               TermFit<Real> even)
      : sample(std::move(rows)),
        mean(std::move(even)),
        fitter_(fitter),
        table_(table),
        ties_(sample.t),
        all_rows_(mean.sums.count),
        // A sample has too few rows of each level of a large factor.
        fits_sample_(sample.is_whole || !mean.levels) {
    if (!sample.is_whole && fits_sample_) fit_evenly();
    start_evenly();
  }

  /// Discounts rows for as long as they bend the mean, whose misfit would pass for uneven noise.
  void find_bulk() {
    const Vector<Real> ones = filled(sample.rows(), reference());
    Real before = held.under(HUGE_VAL, ones).score;
    // Where many targets are equal, the bulk is those alone and has no noise.
    const int most = 4 * ties_.most_equal > sample.rows() ? 2 : noise_rules::most_rounds;
    for (int round = 0;; ++round) {
      const NoiseTails<Real> tails = held.student(ones);
      set_size(tails, ones);
      const Real gain = tails.score - std::exchange(before, tails.score);
      if (gain < Real{noise_rules::bent} * held.count() || round == most || is_stopped()) return;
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
    if (!sample.is_whole) judge_.emplace(mean);
    if (!is_weighed && wild_rows == 0) return;
    fit_evenly();
    start_evenly();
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
    fit_evenly();
    start_evenly();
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
    const NoiseMixture<Real> mixture(
        held, scales,
        std::max<Real>(noise_rules::least_part, least_squared_scale() / noise.variance));
    if (!(mixture.score > best.score + margin)) return;
    noise.mixture = mixture.parts;
    noise.freedom = HUGE_VAL;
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

  /// The last fit, in which every row of the table has its part.
  void fit_all_rows() {
    if (sample.is_whole || !fits_sample_) return;
    fits_sample_ = false;
    // The sample's fit knows little of a rare level, so it may misjudge how far its rows lie.
    const bool has_levels = std::any_of(mean.layout.terms.begin(), mean.layout.terms.end(),
                                        [](const auto& term) { return !term->factors.empty(); });
    if (has_levels && std::isfinite(noise.weighing.freedom)) refit(Effort::step);
    refit(Effort::rough);
  }

  /// Visits the table's rows, with no count for those that are wild. Returns how many are.
  Index visit_tame_rows(const VisitBatch<Real>& visit) const {
    Index found = 0;
    table_([&](Batch<Real> rows) {
      const Vector<Real> means = judge_ ? judge_->means(rows.x) : Vector<Real>();
      const Vector<Real> counts = tabulate(rows.rows(), [&](Index i) -> Real {
        const Real error = judge_ ? rows.t(i, 0) - means(i) : 0;
        if (rows.count(i) == 0 || !noise.is_wild(error, rows.precision(i))) return rows.count(i);
        const Real doubt =
            wild_size_ * std::sqrt(judge_->predict_row(rows.x.middle_rows(i, 1)).variance);
        if (!noise.is_wild(std::max<Real>(std::abs(error) - doubt, 0), rows.precision(i)))
          return rows.count(i);
        ++found;
        return 0;
      });
      rows.counts = counts.data();
      visit(rows);
    });
    return found;
  }

 private:
  Real reference() const { return noise.weighing.reference; }
  bool is_stopped() const { return fitter_.progress.is_stopped(); }
  bool is_dear() const { return mean.sums.columns() > noise_rules::dear_columns; }
  int threads() const { return fitter_.settings.threads; }

  /// Calls visit with the rows that the mean is fitted to.
  void visit_rows(const VisitBatch<Real>& visit) const {
    if (fits_sample_) return visit(sample.batch());
    visit_tame_rows(visit);
  }

  void fit_evenly() {
    mean = fitter_.fit_gaussian(
        mean.layout, [this](const VisitBatch<Real>& visit) { visit_rows(visit); },
        is_dear() && wild_rows == 0 ? Effort::step : Effort::rough, &mean);
  }

  /// Takes `mean` as a fit under even noise.
  void start_evenly() {
    StudentNoise<Real>& weighing = noise.weighing = {};
    noise.variance = weighing.reference = weighing.floor = weighing.ceiling = mean.noise_variance();
    noise.spread = nullptr;
    is_weighed = false;
    leave_rows_out(sample.batch());
  }

  /// `working` is the sample as the mean was fitted to it. A row's copies are left out together and
  /// count once, unless the targets are discrete and so repeat by chance.
  void leave_rows_out(const Batch<Real>& working) {
    RowMoments<Real> moments = mean.moments(view_of(sample.x));
    held = {sample.counts, sample.counts, sample.counts};
    for (Index i = 0; i < sample.rows(); ++i) {
      const Real once = std::min<Real>(sample.counts(i), 1);
      const Real removed = (ties_.is_discrete ? once : sample.counts(i)) * working.precision(i);
      const Real rest = rest_of(removed * moments.variances(i) / reference());
      const Real target = sample.t(i) + noise.weighing.shift;
      if (!ties_.is_discrete) held.copies(i) = once > 0 ? 1 : 0;
      held.errors(i) = std::sqrt(sample.precisions(i)) *
                       ((target - moments.means(i)) / rest - noise.weighing.shift);
      held.latent(i) = sample.precisions(i) * moments.variances(i) / rest;
    }
    means_ = std::move(moments.means);
  }

  static Real rest_of(Real leverage) { return std::max(1 - leverage, std::sqrt(epsilon<Real>)); }

  /// One pass of the reweighting loop, at the present mean plus `moved`.
  void refit(Effort effort, Real moved = 0) {
    Vector<Real> weights = mean.weights();
    weights(weights.size() - 1) += moved;
    const Layout<Real> layout = mean.layout;
    const Table<Real> working = [&](const VisitBatch<Real>& visit) {
      visit_rows([&](const Batch<Real>& rows) {
        noise.weigh(rows, function_at<Real>(layout, weights, rows.x, threads()), threads(), visit);
      });
    };
    mean = fitter_.fit_gaussian(layout, working, is_dear() ? Effort::step : effort, &mean,
                                reference());
  }

  void fit_mean(Effort effort, Real moved = 0) {
    refit(effort, moved);
    is_weighed = true;
    const Vector<Real> before = tabulate(sample.rows(), [&](Index i) { return means_(i) + moved; });
    noise.weigh(sample.batch(), before, threads(),
                [&](const Batch<Real>& rows) { leave_rows_out(rows); });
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
      const Real before = shift;
      if (is_automatic && std::isfinite(noise.weighing.freedom)) shift += mean_error();
      may_discount = may_discount && 4 * shift * shift < noise.variance * (noise.spread ? 4 : 1);
      if (!may_discount) shift = 0;
      const auto [score, has_tails] = estimate_size(asked);
      if (!has_tails) shift = 0;
      if (!is_weighed && !noise.spread && !(has_tails && may_discount)) return;
      weigh_by(has_tails && may_discount, ceiling);
      has_settled = std::abs(score - std::exchange(previous, score)) <
                    Real{noise_rules::tolerance} * held.count();
      const bool is_last = has_settled || round == (is_dear() ? 1 : noise_rules::most_rounds);
      has_settled = has_settled || is_dear();
      // Now and then, groups that wild rows had hidden are let back in.
      fit_mean(is_last || round == 1 ? Effort::rough : Effort::step, shift - before);
      if (is_last) return;
    }
  }

  /// Of the fitted rows, as they would weigh without discounting.
  Real mean_error() const {
    Real sum = 0;
    Real total = 0;
    for (Index i = 0; i < sample.rows(); ++i) {
      const Real weight = sample.counts(i) * sample.precisions(i) *
                          (reference() / std::min(scales(i), noise.weighing.ceiling));
      sum += weight * (sample.t(i) - means_(i));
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

  TermFitter<Real>& fitter_;
  const Table<Real>& table_;
  Ties<Real> ties_;
  Real all_rows_;
  bool fits_sample_;
  Vector<Real> means_;  ///< at the sample
  Real wild_size_ = HUGE_VAL;
  std::optional<TermModel<Real>> judge_;  ///< of which rows beyond the sample are wild
};

}  // namespace evidence::detail
