#pragma once

#include <evidence/search/detail/objective.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Finds every maximum along ln r from the sign of the drift, which is 0 where alpha m'm = gamma
/// (PRML 3.89, 3.90). A bound on the drift's curvature shows where it cannot hide a sign change, so
/// the scan is coarse wherever that is safe.
template <class Real>
class GlobalSearch {
 public:
  GlobalSearch(const Objective<Real>& objective, const EvidenceOptions& options)
      : objective_(objective), options_(options) {}

  Outcome<Real> run() && {
    const auto [low, high] = range();
    if (low < high) {
      const Sample first = sample(low);
      visit(first);
      scan(first, sample(high));
    }
    choose();
    outcome_.trace.push_back(outcome_.best);
    return std::move(outcome_);
  }

 private:
  struct Sample {
    Real at;
    Real drift;
  };

  struct Peak {
    Point<Real> point;
    Real height;
    bool converged;
  };

  /// A peak and a dip closer than this differ in height by under 3e-6 gamma.
  static constexpr Real finest_step = Real{1} / 32;
  /// A smaller drift is rounding, and has no sign.
  static constexpr Real no_drift = 128 * epsilon<Real>;

  Sample sample(Real at) const { return {at, objective_.drift(at)}; }

  /// Beyond 1 / sqrt(epsilon) times the eigenvalues, a peak is within rounding of its boundary.
  /// But a small residual puts a true peak lower, and priors or a held precision put one anywhere.
  std::pair<Real, Real> range() const {
    const Surface<Real>& surface = objective_.surface;
    const Real edge = std::min<Real>(-std::log(std::numeric_limits<Real>::min()) - 16, 2000);
    if (!objective_.is_plain()) return {-edge, edge};
    if (surface.spectrum().target->explained() == 0) return {0, 0};
    const Real margin = -std::log(epsilon<Real>) / 2;
    const Real smallest = std::log(surface.smallest_eigenvalue());
    Real low = smallest - margin;
    if (surface.residual() > 0) {
      // Below both of these, gamma >= rank / 2 outweighs n r m'm / RSS, and the evidence rises.
      const Real share = surface.residual() * surface.rank() / (4 * surface.freedom());
      low = std::min(smallest, std::log(share) - std::log(surface.least_squares_norm()));
    }
    return {std::max(low, -edge), std::min(std::log(surface.eigenvalues()(0)) + margin, edge)};
  }

  /// Visits enough points in (left, right] to see every change of sign.
  EIGEN_DONT_INLINE void scan(const Sample& left, const Sample& right) {
    const Real width = right.at - left.at;
    const Real bend = Objective<Real>::curvature_bound * width * width / 2;
    // Of one sign, the drift stays off zero; of two, it is monotone.
    const bool is_settled =
        (left.drift > 0) == (right.drift > 0)
            ? squared(std::sqrt(std::abs(left.drift)) + std::sqrt(std::abs(right.drift))) > bend
            : std::abs(left.drift - right.drift) > bend;
    if (is_settled || width < finest_step) {
      visit(right);
      return;
    }
    const Sample middle = sample(left.at + width / 2);
    scan(left, middle);
    scan(middle, right);
  }

  void visit(const Sample& next) {
    if (next.drift > no_drift) rising_ = next;
    if (next.drift < -no_drift && rising_) {
      refine(*rising_, next);
      rising_.reset();
    }
  }

  /// Regula falsi with Anderson and Bjorck's damping: superlinear, and never leaves the bracket.
  void refine(Sample kept, Sample last) {
    bool converged = false;
    for (int step = 0; step < options_.max_iterations && !converged; ++step) {
      const Real move = last.drift * (kept.at - last.at) / (last.drift - kept.drift);
      const Sample next = sample(last.at + move);
      converged = std::abs(next.at - last.at) <= options_.tolerance || next.drift == 0;
      if ((next.drift > 0) == (last.drift > 0)) {
        const Real damping = 1 - next.drift / last.drift;
        kept.drift *= damping > Real{0.125} ? damping : Real{0.5};
      } else {
        kept = last;
      }
      last = next;
      ++outcome_.iterations;
    }
    peaks_.push_back(rated(objective_.best_at(last.at), converged));
  }

  EIGEN_DONT_INLINE Peak rated(const Point<Real>& point, bool converged = true) const {
    return {point, objective_.surface.log_evidence(point) + objective_.penalty(point), converged};
  }

  void choose() {
    const Surface<Real>& surface = objective_.surface;
    // Candidates come by rising r, and within rounding the larger r wins.
    std::optional<Peak> best;
    const auto consider = [&](const Peak& next) {
      const Real size = std::abs(next.height) + std::abs(surface.log_evidence_offset());
      const Real tie = std::isinf(size) ? 0 : 8 * epsilon<Real> * (size + surface.freedom());
      if (!best || next.height >= best->height - tie) best = next;
    };
    const auto no_noise = objective_.no_noise();
    const auto no_signal = objective_.no_signal();
    // Centring without giving up a degree of freedom makes interpolation look infinitely good.
    const Frame<Real>& frame = surface.spectrum().frame();
    outcome_.unbounded = no_noise && frame.intercept == Intercept::centered &&
                         surface.rank() < surface.freedom() &&
                         surface.rank() + 1 >= surface.freedom();
    if (no_noise && (!outcome_.unbounded || peaks_.empty())) consider(rated(*no_noise));
    for (const Peak& peak : peaks_) consider(peak);
    if (no_signal && !outcome_.unbounded) consider(rated(*no_signal));
    if (!best) fail("the best alpha / beta is beyond the range of the scalar type");

    outcome_.end_at(best->point);
    if (!best->converged) outcome_.termination = Termination::iteration_limit;
    // Few peaks: select them one by one, the winner first.
    while (!peaks_.empty()) {
      const auto top = std::max_element(peaks_.begin(), peaks_.end(), [&](auto& x, auto& y) {
        const Real winner = best->point.log_ratio;
        return x.point.log_ratio != winner && (y.point.log_ratio == winner || x.height < y.height);
      });
      outcome_.peaks.push_back(top->point);
      peaks_.erase(top);
    }
  }

  const Objective<Real>& objective_;
  const EvidenceOptions& options_;
  std::optional<Sample> rising_;  ///< the last rising sample, if none has fallen since
  std::vector<Peak> peaks_;
  Outcome<Real> outcome_;
};

template <class Real>
Outcome<Real> search_globally(const Objective<Real>& objective, const EvidenceOptions& options) {
  return GlobalSearch<Real>(objective, options).run();
}

EVIDENCE_ENTRY_POINT(Outcome<double> search_globally(const Objective<double>&,
                                                     const EvidenceOptions&));

}  // namespace evidence::detail
