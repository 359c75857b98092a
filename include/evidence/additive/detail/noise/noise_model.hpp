#pragma once

// All that lies between an additive model's function and a real-valued target.

#include <evidence/additive/detail/model/term_model.hpp>
#include <evidence/additive/detail/noise/rules.hpp>
#include <evidence/likelihood/detail/amount_predictive.hpp>
#include <evidence/likelihood/detail/reweighting.hpp>
#include <evidence/likelihood/detail/student_noise.hpp>
#include <evidence/posterior/detail/doubt.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

namespace evidence::detail {

/// On the target's `scale`, a row's noise is its own scale times a normal number, Student's t or a
/// mixture of normals.
template <class Real>
struct NoiseModel {
  Real variance = 0;  ///< the squared scale of a typical row of precision 1
  double freedom = HUGE_VAL;
  std::vector<NoisePart<Real>> mixture = {};  ///< of mean 0, if the shape is that
  /// For uneven noise, ln(squared scale / variance) is this function of the inputs and the mean,
  /// plus `offset`, and held from `lowest` to `highest`, as it was at the fitted rows.
  std::shared_ptr<const TermModel<Real>> spread = {};
  Real offset = 0;
  Real lowest = 0;
  Real highest = 0;

  StudentNoise<Real> weighing = {};  ///< of the rows, in the fit of the mean
  /// A row of precision 1 that lay further than this from the mean was no part of the fit.
  Real wild_limit = HUGE_VAL;
  /// The factor by which `variance`, and the mean's posterior covariance, were raised after the
  /// fit.
  Real inflation = 1;
  Real precision = 1;  ///< of a typical fitted row

  TargetScale<Real> scale = {};
  Real log_slope = 0;     ///< the mean of the scale's over the fitted rows
  Real reach = HUGE_VAL;  ///< see `AmountPredictive`
  Doubt<Real> doubt = {};
  /// In files of version 1 the function's variance adds to the squared scale of Student's t.
  bool shares_tails = false;
  /// Follows from the rest. It is null for normal noise on the target's own scale.
  std::shared_ptr<const Predictive<Real>> predictive = {};

  bool is_student() const { return std::isfinite(freedom); }
  bool is_normal() const { return !is_student() && mixture.empty(); }

  Noise kind() const {
    if (spread) return is_normal() ? Noise::uneven : Noise::both;
    return is_normal() ? Noise::even : Noise::robust;
  }

  void complete() {
    if (shares_tails) predictive = share<StudentPredictive<Real>, Predictive<Real>>(freedom);
    if (shares_tails || (is_normal() && !scale.is_bounded)) return;
    std::vector<NoisePart<Real>> parts =
        is_student() ? student_parts(static_cast<Real>(freedom)) : mixture;
    if (is_normal()) parts = {{1, 0, 1}};
    Real total = is_student() ? static_cast<Real>(freedom / (freedom - 2)) : is_normal() ? 1 : 0;
    for (const NoisePart<Real>& part : mixture)
      total += part.weight * (squared(part.centre) + part.variance);
    predictive = share<AmountPredictive<Real>, Predictive<Real>>(
        std::move(parts), total,
        mixture.empty() ? doubt.freedom : std::min(doubt.freedom, noise_rules::part_freedom), scale,
        reach);
  }

  static Matrix<Real> with_means(const View<Real>& x, const Vector<Real>& means) {
    return tabulate(x.rows, x.cols + 1,
                    [&](Index i, Index j) { return j < x.cols ? x(i, j) : means(i); });
  }

  /// At precision 1.
  Vector<Real> squared_scales(const View<Real>& x, const Vector<Real>& means) const {
    if (!spread) return filled(x.rows, variance);
    const Vector<Real> logs = spread->means(view_of(with_means(x, means)));
    return tabulate(x.rows, [&](Index i) { return from_spread(logs(i)); });
  }

  /// The same for one row, with no allocation.
  Real squared_scale(const View<Real>& x, Real mean) const {
    if (!spread) return variance;
    Scratch<Real> row(x.cols + 1);
    x.copy_to(row.data(), 1);
    row.data()[x.cols] = mean;
    return from_spread(spread->predict_row({row.data(), 1, x.cols + 1, 1, 1}, false).mean);
  }

  /// Calls visit(the Gaussian rows that stand for these in the fit), given the function's means.
  template <class Visit>
  void weigh(Batch<Real> rows, const Vector<Real>& means, int threads, const Visit& visit) const {
    Vector<Real> sizes = squared_scales(rows.x, means);
    for (Real& size : sizes) size /= inflation;
    rows.sizes = sizes.data();
    with_working_rows(rows, weighing, means, threads, [&](Batch<Real> working) {
      working.sizes = nullptr;
      visit(working);
    });
  }

  bool is_wild(Real error, Real row_precision) const {
    return std::abs(error) * std::sqrt(row_precision) > wild_limit;
  }

 private:
  Real from_spread(Real value) const {
    return variance * std::exp(std::clamp(value + offset, lowest, highest));
  }
};

}  // namespace evidence::detail
