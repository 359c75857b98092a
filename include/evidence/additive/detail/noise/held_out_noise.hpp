#pragma once

// The noise as the residuals of left-out rows show it. Unlike fitted residuals, these cannot be
// made small by giving a row more weight, so the noise cannot collapse onto a few rows.

#include <evidence/additive/detail/noise/rules.hpp>
#include <evidence/likelihood/detail/noise_size.hpp>
#include <evidence/search/detail/scan.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

namespace evidence::detail {

/// A common factor on the rows' squared scales, and the tails that go with it.
template <class Real>
struct NoiseTails {
  double freedom = HUGE_VAL;
  Real factor = 1;
  Real score = -infinity<Real>;  ///< the left-out rows' log density
};

/// Each entry is scaled to a row of precision 1.
template <class Real>
struct HeldOutNoise {
  Vector<Real> copies;  ///< how often each row counts in the noise's estimate
  Vector<Real> errors;  ///< the target less its left-out mean
  Vector<Real> latent;  ///< the left-out function's variance

  Index size() const { return copies.size(); }
  Real count() const {
    return sum_over(size(), [&](Index i) { return copies(i); });
  }

  /// The best factor under these tails, by Fisher's scoring from `factor`.
  NoiseTails<Real> under(double freedom, const Vector<Real>& squared_scales,
                         Real factor = 1) const {
    const NoiseSize<Real> noise(freedom);
    for (int step = 0; step < 40; ++step) {
      Real slope = 0;
      Real weight = 0;
      for (Index i = 0; i < size(); ++i) {
        const RowScore<Real> row =
            noise.step(squared(errors(i)), latent(i), factor * squared_scales(i));
        slope += copies(i) * row.slope;
        weight += copies(i) * row.weight;
      }
      // The residuals cannot show a noise that is under a hundredth of the function's doubt.
      if (slope < 0 && weight < count() / 500) break;
      // A step is never below -2.4, however far the scale must fall, and may be far too high.
      const Real move = weight > 0 ? slope / weight : 0;
      factor *= move > 0 ? 1 + move : std::exp(move);
      if (std::abs(move) < Real{0.005}) break;
    }
    return {freedom, factor, sum_over(size(), [&](Index i) {
              return copies(i) *
                     noise.log_density(squared(errors(i)), factor * squared_scales(i) + latent(i));
            })};
  }

  /// The best Student's t, by golden sections of 1 / nu.
  NoiseTails<Real> student(const Vector<Real>& squared_scales,
                           double most_freedom = noise_rules::most_freedom) const {
    NoiseTails<Real> best;
    const auto height = [&](double inverse) {
      const NoiseTails<Real> tails = under(1 / inverse, squared_scales, best.factor);
      if (!(tails.score <= best.score)) best = tails;
      return tails.score;
    };
    const double low = 1 / most_freedom;
    const double high = 1 / noise_rules::least_freedom;
    const double start = low + 0.382 * (high - low);
    climb(height, low, start, high, height(start), 0.02);
    return best;
  }

  Real standardized(Index i, Real squared_scale) const {
    return std::abs(errors(i)) / std::sqrt(squared_scale + latent(i));
  }

  /// The standardized size beyond which rows are wild: at most `most` of them, and apart from the
  /// tail below. On a log scale, the kth gap of a tail is exponential with mean its own slope / k.
  /// Without such rows it is the size that one would need among `all_rows`.
  Real wild_size(Real squared_scale, Index most, Real all_rows) const {
    std::vector<Real> logs;
    for (Index i = 0; i < size(); ++i) logs.push_back(std::log(standardized(i, squared_scale)));
    std::sort(logs.begin(), logs.end(), std::greater<>());
    const Real* sizes = logs.data();
    const Index depth =
        std::min(static_cast<Index>(4 + std::sqrt(static_cast<double>(size())) / 2), size() - 3);
    if (depth < 2) return infinity<Real>;
    const Real least_gap = std::log(Real{noise_rules::wild_ratio});
    for (Index k = std::min(most, size() - depth - 1); k >= 0; --k) {
      const Real slope = sum_over(depth, [&](Index j) { return sizes[k + j] - sizes[k + depth]; }) /
                         static_cast<Real>(depth);
      const Real gap = std::clamp(
          Real{noise_rules::wild_surprise} * slope / static_cast<Real>(std::max<Index>(k, 1)),
          least_gap, std::log(Real{noise_rules::surely_wild_ratio}));
      if (k == 0 && most > 0)
        return std::exp(sizes[0] + gap + slope * std::log(all_rows / static_cast<Real>(size())));
      if (k > 0 && sizes[k - 1] - sizes[k] > gap) return std::exp(sizes[k] + gap / 2);
    }
    return infinity<Real>;
  }
};

/// How much larger one set of errors is than another at the same rows, in mean square.
template <class Real>
struct ExcessError {
  Real ratio = 1;
  Real deviations = 0;  ///< the excess over its standard error

  ExcessError(const Vector<Real>& errors, const Vector<Real>& others, const Vector<Real>& copies) {
    const Real base =
        sum_over(copies.size(), [&](Index i) { return copies(i) * squared(others(i)); });
    Real sum = 0;
    Real squares = 0;
    for (Index i = 0; i < copies.size(); ++i) {
      const Real excess = copies(i) > 0 ? (squared(errors(i)) - squared(others(i))) / base : 0;
      sum += copies(i) * excess;
      squares += copies(i) * excess * excess;
    }
    ratio += sum;
    if (squares > 0) deviations = sum / std::sqrt(squares);
  }
};

}  // namespace evidence::detail
