#pragma once

#include <evidence/relevance/detail/one_alpha.hpp>
#include <evidence/relevance/detail/sequential.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

namespace evidence::detail {

/// Whether alphas for `active` columns, which determine `gamma` weights, have been tuned to the
/// noise of n degrees of freedom so far that intervals fail.
///
/// By Stein's formula, a weight whose alpha is tuned uses 2 - gamma_j degrees of freedom, where the
/// estimate of the noise allows for gamma_j. So deviations are too small by a share of about
/// 2 (active - gamma) / (n - gamma). Once that passes 0.14, 95% intervals on simulated wide designs
/// and narrow kernels cover under 85%. One column is excused, for neighbours that share one task.
template <class Real>
bool is_tuned_to_noise(Real active, Real gamma, Real n) {
  return active - gamma > 1 + Real{0.07} * (n - gamma) || gamma > Real{0.9} * n;
}

/// An alpha for each column: the sequential search, held to at least the evidence of one alpha, and
/// run again under a threshold where the plain evidence fits the noise.
template <class Real>
class ArdFit {
 public:
  /// The one alpha is on at most `most_columns` of the columns.
  ArdFit(const Columns<Real>& columns, const RelevanceOptions& options,
         Index most_columns = std::numeric_limits<Index>::max())
      : columns_(columns),
        options_(options),
        progress_(progress_of(options)),
        shared_(one_alpha_deviations(columns, most_columns)),
        freedom_(std::min(columns.frame.freedom, static_cast<Real>(columns.frame.most_rank()))),
        width_(static_cast<Real>(columns.frame.dimension()) / freedom_) {}

  RelevanceFit<Real> run() && {
    Attempt plain = attempt(options_.threshold);
    // Many weights picked from columns that still differ, as those of a random design or a narrow
    // kernel do, are partly picked by chance. Past these limits, simulated intervals covered 75%.
    const Real used = plain.fit.gammas.sum() / freedom_;
    const bool is_by_chance =
        plain.is_tuned_to_noise || (used > Real{0.25} && plain.novelty > (1 - used) / 2);
    // Short of those limits, intervals that covered under 60% still came with a fifth of the rows
    // used. A smooth kernel that spans its other columns has not been picking.
    plain.fit.may_be_overfitted = plain.may_fall_back && width_ >= Real{0.8} && used > Real{0.2} &&
                                  plain.novelty > (1 - used) / 10;
    const bool must_go = width_ >= 1 && is_by_chance;
    // With twice as many columns as rows, even a peak far from interpolation has chance columns.
    // With under 0.8 as many, the least-squares residual keeps the noise in view.
    const bool is_suspect = width_ >= 2 || (width_ >= Real{0.8} && is_by_chance);
    if (!is_suspect || !plain.may_fall_back || (!must_go && progress_.interruption())) {
      return std::move(plain.fit);
    }

    // The best of M useless columns adds about ln M. At 3, one in 400 of them is kept.
    double threshold = std::max(std::log(static_cast<double>(columns_.frame.dimension())), 3.0);
    Attempt sparse = attempt(threshold);
    while (must_go && sparse.may_fall_back && sparse.is_tuned_to_noise) {
      sparse = attempt(threshold *= 2);
    }
    sparse.fit.fallback_threshold = threshold;
    // On suspicion alone, do not go below one alpha.
    if (must_go || progress_.interruption() || !may_trail_one_alpha(sparse.log_evidence) ||
        sparse.log_evidence >= one_alpha().scale.log_evidence()) {
      return std::move(sparse.fit);
    }
    plain.fit.iterations = progress_.steps();
    return std::move(plain.fit);
  }

 private:
  struct Attempt {
    RelevanceFit<Real> fit;
    Real log_evidence;  ///< in internal units
    Real novelty;
    bool is_tuned_to_noise;
    bool may_fall_back;
  };

  Attempt attempt(double threshold) {
    RelevanceOptions options = options_;
    options.threshold = threshold;
    progress_.renew();
    SequentialSearch<Real> search(columns_, options, progress_);
    const bool will_go = width_ >= 1 && may_fall_back(search) && is_overfitted(search.best());
    if (!will_go && search.may_improve() && may_trail_one_alpha(search.merit())) {
      search.overtake(one_alpha());
    }
    return {search.result(), search.best().scale.log_evidence(), search.novelty(),
            is_overfitted(search.best()), may_fall_back(search)};
  }

  /// Not if the caller chose the threshold or the noise, or there is none to speak of: fewer
  /// columns than rows give the targets exactly, or to within the rounding of the search.
  bool may_fall_back(const SequentialSearch<Real>& search) const {
    const CommonScale<Real>& scale = search.best().scale;
    const bool is_short =
        scale.gamma() < freedom_ - 1 || static_cast<Real>(search.best().active.size()) < freedom_;
    const bool is_noise_free = is_short && (scale.is_exact() || search.is_limited_by_rounding());
    return options_.threshold == 0 && !options_.fixed_beta && !is_noise_free &&
           !std::isinf(scale.alpha()) && progress_.interruption() != Termination::stopped;
  }

  bool is_overfitted(const Solution<Real>& solution) const {
    return is_tuned_to_noise(static_cast<Real>(solution.active.size()), solution.scale.gamma(),
                             freedom_);
  }

  bool may_trail_one_alpha(Real log_evidence) const {
    return !is_surely_below(columns_, shared_, log_evidence);
  }

  const Solution<Real>& one_alpha() {
    if (one_alpha_) return *one_alpha_;
    one_alpha_ = solve_in_full(columns_, shared_);
    one_alpha_->scale.prefer_peak_to_interpolation();
    return *one_alpha_;
  }

  const Columns<Real>& columns_;
  const RelevanceOptions& options_;
  Progress progress_;
  Vector<Real> shared_;  ///< the prior deviations under one alpha
  Real freedom_;         ///< as many independent columns fit any targets
  Real width_;           ///< the columns to each degree of freedom
  std::optional<Solution<Real>> one_alpha_;
};

}  // namespace evidence::detail
