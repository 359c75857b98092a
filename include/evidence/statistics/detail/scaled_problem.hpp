#pragma once

#include <evidence/statistics/detail/decomposition.hpp>
#include <evidence/statistics/detail/summary.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace evidence::detail {

/// What every route to a decomposition starts from, and the result that it fills in.
template <class Real>
struct ScaledProblem {
  Index features;
  Solver solver;
  Scatter<Real> scatter;
  Vector<Real> scale;               ///< to internal units, for all columns of [Phi T]
  Vector<Real> norms;               ///< of the internal columns
  std::vector<Index> live_columns;  ///< the features that are not zero
  Decomposition<Real> result;

  ScaledProblem(Summary<Real> summary, const FrameOptions& options, Real data_epsilon)
      : features(summary.features), solver(options.solver) {
    result.frame = frame_of_rows(summary, options, data_epsilon);
    const Vector<Real> mean_row = tabulate(summary.cols(), [&](Index j) {
      return std::sqrt(summary.weight) * (summary.mean(j) + summary.mean_low(j));
    });
    scatter = std::move(summary.scatter);
    if (options.intercept == Intercept::none) scatter.append(view_of(mean_row).transposed());
    norms = scatter.column_norms();
    Vector<Real> raw_norms = norms;
    for (Index j = 0; j < norms.size() && options.intercept != Intercept::none; ++j) {
      const Real larger = std::max(norms(j), std::abs(mean_row(j)));
      if (larger == 0) continue;
      raw_norms(j) = larger * std::sqrt(squared(norms(j) / larger) + squared(mean_row(j) / larger));
    }
    result.threads = summary.options.threads;
    result.memory_limit = summary.options.memory_limit;
    set_units(raw_norms);
    const Real keep_mean = frame().is_centred() ? 1 : 0;
    const auto centre = [&](Index j) { return keep_mean * summary.mean(j); };
    const auto centre_low = [&](Index j) { return keep_mean * summary.mean_low(j); };
    result.frame.centre = tabulate(features, centre);
    result.frame.centre_low = tabulate(features, centre_low);
    for (Index k = 0; k < target_count(); ++k) {
      target(k).centre = centre(features + k);
      target(k).centre_low = centre_low(features + k);
      target(k).fingerprint = summary.fingerprints(k);
    }
  }

  /// From any F with F'F = [Phi t]'[Phi t] for rows that are already centred, and that `rows`
  /// counts. `raw_norms` are the columns' sizes before centring, by which rounding is judged.
  ScaledProblem(Matrix<Real> factor, const Vector<Real>& raw_norms, Frame<Real> rows, Solver chosen,
                int threads)
      : features(factor.cols() - 1), solver(chosen) {
    scatter.pending_count = factor.rows();
    scatter.pending = std::move(factor);
    norms = scatter.column_norms();
    result.frame = std::move(rows);
    result.frame.centre = result.frame.centre_low = filled<Real>(features, 0);
    result.threads = threads;
    set_units(raw_norms);
  }

  const Frame<Real>& frame() const { return result.frame; }
  Index live_count() const { return static_cast<Index>(live_columns.size()); }
  Index live(Index i) const { return live_columns[static_cast<std::size_t>(i)]; }
  Index target_count() const { return norms.size() - features; }
  Target<Real>& target(Index k) { return result.targets[static_cast<std::size_t>(k)]; }

  Real largest_norm() const {
    return max_over(features, [&](Index j) { return norms(j); });
  }

  /// The largest of the live columns' `sizes` over the smallest.
  EIGEN_DONT_INLINE Real spread(const Vector<Real>& sizes) const {
    return max_over(live_count(), [&](Index i) { return sizes(live(i)); }) *
           max_over(live_count(), [&](Index i) { return 1 / sizes(live(i)); });
  }

  Real tolerance() const { return gram_tolerance(frame().data_epsilon); }

  /// Also refuses a direction so weak that the careful route might not count it in the rank.
  EIGEN_DONT_INLINE bool is_accurate() const {
    return result.gram_error <= tolerance() && 4 * result.largest_relative_sensitivity() < 1;
  }

  /// The squared norm below which what is left of a column is rounding: the method's or the data's.
  Vector<Real> noise(Real method_rounding) const {
    return tabulate(features, [&](Index j) {
      return squared(
          std::max(norms(j) * method_rounding, frame().raw_norms(j) * frame().data_epsilon));
    });
  }

  /// The same for QR, whose errors add over the rows like a random walk. This defines the rank.
  Vector<Real> rank_noise() const {
    const Real steps = std::max<Real>(16, static_cast<Real>(frame().rows));
    return noise(4 * std::sqrt(steps) * epsilon<Real>);
  }

  /// t't - y'y cancels, and keeps the Gram matrix's rounding times t't + sum_j w_j^2 |phi_j|^2.
  /// `spreads` bounds sum_j V_ji^2 |phi_j|^2 for each direction i.
  void add_residual_errors(const Vector<Real>& spreads) {
    if (result.rank() >= frame().most_rank()) return;
    for (Index k = 0; k < target_count(); ++k) {
      const Real total = squared(norms(features + k));
      if (total == 0) continue;
      const Real fitted = sum_over(result.rank(), [&](Index i) {
        return squared(target(k).components(i)) * (spreads(i) / result.eigenvalues(i));
      });
      const Real error = scatter.gram_error * (total + fitted);
      target(k).residual = std::max(target(k).residual, std::min(error, total));
      result.gram_error = std::max(result.gram_error, error / target(k).residual);
    }
  }

  /// Bounds every direction's sensitivity by that of the largest column.
  EIGEN_DONT_INLINE void set_uniform_sensitivities() {
    const Real largest = max_over(features, [&](Index j) { return frame().raw_norms(j); });
    result.sensitivities = filled(result.rank(), frame().data_epsilon * largest);
  }

 private:
  /// Chooses the scales, and takes `norms` to internal units.
  void set_units(const Vector<Real>& raw_norms) {
    scale_columns(result.frame, features, norms, raw_norms);
    scale.resize(norms.size());
    std::copy_n(frame().scale.data(), features, scale.data());
    result.targets = std::vector<Target<Real>>(static_cast<std::size_t>(target_count()));
    for (Index j = features; j < norms.size(); ++j) {
      Target<Real>& next = target(j - features);
      next.exponent = exponent_of(norms(j) > 0 ? norms(j) : raw_norms(j));
      scale(j) = std::ldexp(Real{1}, -next.exponent);
      next.raw_norm = raw_norms(j) * scale(j);
    }
    for (Index j = 0; j < norms.size(); ++j) {
      norms(j) *= scale(j);
      if (j < features && norms(j) > 0) live_columns.push_back(j);
    }
  }
};

}  // namespace evidence::detail
