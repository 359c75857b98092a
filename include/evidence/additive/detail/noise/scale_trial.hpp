#pragma once

// The target's best scale, by a quick fit of plain terms to a sample on each.

#include <evidence/additive/detail/noise/learn_noise.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

/// The same rows with their targets on this scale. The table must outlive the result.
template <class Real>
Table<Real> on_scale(const Table<Real>& table, const TargetScale<Real>& scale) {
  if (scale.transform == Transform::none) return table;
  return [&table, scale](const VisitBatch<Real>& visit) {
    table([&](Batch<Real> rows) {
      const Vector<Real> values = tabulate(rows.rows(), [&](Index i) -> Real {
        if (rows.count(i) == 0) return 0;
        if (rows.t(i, 0) >= 0) return scale(rows.t(i, 0));
        fail("the transform ", to_string(scale.transform),
             " is for targets of at least 0, but row ", rows.first + i, " (counted from 0) has ",
             rows.t(i, 0));
      });
      rows.t = view_of(values);
      visit(rows);
    });
  };
}

/// Where there are zeros, the offset is the least of the positive targets but for a tenth of them.
template <class Real>
TargetScale<Real> scale_for(Transform transform, const Survey<Real>& survey) {
  TargetScale<Real> scale{transform, 0, transform != Transform::none};
  if (survey.target().lowest > 0 || transform == Transform::none) return scale;
  std::vector<Real> positive{survey.target().highest > 0 ? survey.target().highest : 1};
  for (const Real t : survey.sample.t) {
    if (t > 0) positive.push_back(t);
  }
  std::sort(positive.begin(), positive.end());
  scale.offset = positive[positive.size() / 10];
  return scale;
}

/// Whether the targets come near enough to 0, and often enough, to show that they cannot pass it.
template <class Real>
bool stops_at_zero(const Survey<Real>& survey) {
  const ColumnSurvey<Real>& t = survey.target();
  return t.lowest >= 0 && 2 * t.lowest < t.highest && survey.rows >= 2 * noise_rules::fewest_rows;
}

/// How a layout predicts the left-out rows of a sample on one scale. All is in the target's units.
template <class Real>
struct ScaleTrial {
  TargetScale<Real> scale;
  Vector<Real> log_densities;
  Vector<Real> errors;
  Vector<Real> copies;  ///< 0 for a wild row
  Real noise_variance = 0;
  bool is_saturated =
      false;              ///< whether the terms pass through the rows, which leaves all else unset
  bool is_exact = false;  ///< whether they do so with rows to spare

  ScaleTrial(TargetScale<Real> tried, const Layout<Real>& layout, const Sample<Real>& given,
             TermFitter<Real>& fitter)
      : scale(tried),
        log_densities(filled(given.rows(), Real{0})),
        errors(log_densities),
        copies(given.counts) {
    Sample<Real> sample = given;
    sample.is_whole = true;
    for (Real& t : sample.t) t = scale(t);
    const Table<Real> table = sample.table();
    TermFit<Real> even = fitter.fit_gaussian(layout, table, Effort::rough, nullptr);
    is_saturated = even.is_free_of_noise();
    is_exact = is_saturated && !even.is_saturated();
    if (is_saturated) return;
    NoiseLearner<Real> learnt(fitter, sample, table, std::move(even));
    learnt.find_bulk();
    learnt.drop_wild_rows();
    NoiseModel<Real>& noise = learnt.noise;
    const HeldOutNoise<Real>& held = learnt.held;
    copies = held.copies;
    noise_variance = learnt.mean.noise_variance();
    learnt.choose_shape();
    learnt.set_scale(scale);
    noise.shares_tails = noise.is_normal() && scale.transform == Transform::none;
    noise.complete();
    for (Index i = 0; i < sample.rows(); ++i) {
      const Real root = std::sqrt(sample.precisions(i));
      const LatentRow<Real> row = learnt.left_out(i);
      log_densities(i) = noise.predictive->log_density(row, given.t(i));
      if (fitter.options.family == Family::automatic) {
        // What may be counts is judged as a count is: by the probability of rounding to it.
        const Real below = given.t(i) > 0 ? noise.predictive->cdf(row, given.t(i) - Real{0.5}) : 0;
        const Real mass = noise.predictive->cdf(row, given.t(i) + Real{0.5}) - below;
        if (mass > Real{1e-9}) log_densities(i) = std::log(mass);
      }
      errors(i) = root * (given.t(i) - noise.predictive->moments(row).mean);
    }
  }
};

/// Whether these errors are clearly the larger. A rare large shock makes a logarithm's density look
/// good, and its mean bad.
template <class Real>
bool is_vetoed(const Vector<Real>& errors, const Vector<Real>& others, const Vector<Real>& copies) {
  const ExcessError<Real> excess(errors, others, copies);
  return !(excess.ratio < Real{1.5}) ||
         (excess.ratio > Real{1.05} && excess.deviations > Real{1.5});
}

/// The scale that gives the left-out rows the highest density, among those that no other vetoes.
template <class Real>
ScaleTrial<Real> best_scale(const Survey<Real>& survey, const Layout<Real>& layout,
                            const Sample<Real>& sample, TermFitter<Real>& fitter) {
  std::vector<ScaleTrial<Real>> trials;
  for (const Transform transform : {Transform::none, Transform::sqrt, Transform::log}) {
    trials.emplace_back(scale_for(transform, survey), layout, sample, fitter);
    if (trials.back().is_saturated) return trials.back().is_exact ? trials.back() : trials.front();
  }
  // A row that is wild on any scale would decide alone.
  const Vector<Real> copies = tabulate(sample.rows(), [&](Index i) {
    return std::min({trials[0].copies(i), trials[1].copies(i), trials[2].copies(i)});
  });
  const Real count = sum_over(sample.rows(), [&](Index i) { return copies(i); });
  const auto score = [&](const ScaleTrial<Real>& trial) {
    // Among few rows, a scale on which a mistyped target looks tame would hide it.
    if (sample.rows() <= noise_rules::few_rows && trial.copies.sum() > trials[0].copies.sum())
      return -infinity<Real>;
    for (const ScaleTrial<Real>& other : trials) {
      if (is_vetoed(trial.errors, other.errors, copies)) return -infinity<Real>;
    }
    const Real handicap = trial.scale.transform == Transform::none
                              ? 0
                              : Real{noise_rules::margin} + Real{noise_rules::tolerance} * count;
    return sum_over(
               sample.rows(),
               [&](Index i) { return copies(i) > 0 ? copies(i) * trial.log_densities(i) : 0; }) -
           handicap;
  };
  return *std::max_element(trials.begin(), trials.end(),
                           [&](const auto& a, const auto& b) { return score(a) < score(b); });
}

}  // namespace evidence::detail
