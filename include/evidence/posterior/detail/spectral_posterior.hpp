#pragma once

// The Gaussian of one alpha, from a spectrum.

#include <evidence/detail/algebra/accumulator.hpp>
#include <evidence/posterior/detail/gaussian.hpp>
#include <evidence/search/detail/surface.hpp>

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace evidence::detail {

/// All of a spectrum's Gaussian that does not depend on alpha and beta, about this mean.
template <class Real>
Gaussian<Real> gaussian_about(const SpectrumState<Real>& spectrum, Vector<Real> mean) {
  const Decomposition<Real>& data = *spectrum.data;
  const Frame<Real>& frame = data.frame;
  const Target<Real>& target = *spectrum.target;
  const Index size = frame.features();
  const auto joined = [size](const Vector<Real>& columns, Real last) {
    return tabulate(size + 1, [&](Index j) { return j < size ? columns(j) : last; });
  };
  Gaussian<Real> gaussian;
  gaussian.mean = std::move(mean);
  gaussian.centre = joined(frame.centre, target.centre);
  gaussian.centre_low = joined(frame.centre_low, target.centre_low);
  gaussian.activate_all();
  gaussian.unit = std::ldexp(Real{1}, target.exponent);
  gaussian.threads = data.threads;
  gaussian.memory_limit = data.memory_limit;

  DataSpan<Real>& span = gaussian.span;
  span.scale = frame.scale;
  span.directions = data.directions;
  span.eigenvalues = data.eigenvalues;
  span.is_complete = data.rank() >= frame.dimension();
  span.column_norms = frame.raw_norms;
  span.offsets =
      tabulate(size, [&](Index j) { return std::abs(frame.centre(j)) * frame.scale(j); });
  span.centre_leverage = 1 / frame.weight;
  span.rounding = span_rounding(frame.rounding(), data.gram_error);
  // Standardizing divides by a column's deviation, and so leaves a constant one without a scale.
  const std::vector<bool>& flags = frame.standardized_columns;
  for (Index j = 0; j < size; ++j) {
    if (frame.scale(j) != 0) continue;
    const bool has_scale =
        !frame.standardized && (flags.empty() || !flags[static_cast<std::size_t>(j)]);
    gaussian.constants.push_back({j, has_scale ? std::ldexp(Real{1}, -frame.exponent) : 0});
  }
  return gaussian;
}

/// A spectrum, a point on its evidence surface, and their Gaussian. In internal units,
///   S_N = V diag(1 / (alpha + beta s)) V' + (I - V V') / alpha.
template <class Real>
struct SpectralPosterior {
  SpectrumState<Real> spectrum;
  Point<Real> point;
  Gaussian<Real> gaussian;

  /// Precisions in the caller's units. `mean`, if not empty, is m_N as computed before.
  SpectralPosterior(SpectrumState<Real> state, Real alpha, Real beta, Vector<Real> mean = {})
      : spectrum(std::move(state)),
        point(Surface<Real>(spectrum).to_internal(alpha, beta)),
        gaussian(gaussian_about(spectrum, mean.size() > 0 ? std::move(mean) : fitted_mean())) {
    gaussian.axis_variance = tabulate(data().rank(), [&](Index i) {
      return 1 / (point.alpha + point.beta * data().eigenvalues(i));
    });
    gaussian.prior_variance = 1 / point.alpha;
    gaussian.noise_variance = 1 / beta;
    gaussian.centre_variance = frame().intercept_share() * gaussian.noise_variance;
  }

  const Decomposition<Real>& data() const { return *spectrum.data; }
  const Frame<Real>& frame() const { return spectrum.frame(); }

  /// A = alpha I + beta Phi'Phi. A weight that cannot vary has infinite precision.
  Matrix<Real> precision() const;

 private:
  Vector<Real> fitted_mean() const {
    return data().caller_weights_at(*spectrum.target, point.ratio());
  }
};

template <class Real>
Matrix<Real> SpectralPosterior<Real>::precision() const {
  const Index size = gaussian.size();
  require_memory<Real>("the precision", 4 * squared(static_cast<double>(size)),
                       data().memory_limit);
  const Vector<Real> roots = square_roots(data().eigenvalues);
  Matrix<Real> result =
      gram_of(view_of(data().directions->matrix()).transposed(), roots.data(), data().threads);
  const auto unit = [&](Index j) { return frame().scale(j) * gaussian.unit; };
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i <= j; ++i) {
      Real& entry = result(i, j);
      if (entry != 0) entry *= point.beta;
      if (i == j) entry += point.alpha;
      if (entry != 0) entry = entry / unit(i) / unit(j);
      result(j, i) = entry;
    }
  }
  for (const ConstantColumn<Real>& column : gaussian.constants) {
    result(column.column, column.column) = 1 / squared(gaussian.deviation_of(column));
  }
  return result;
}

EVIDENCE_ENTRY_POINT(Matrix<double> SpectralPosterior<double>::precision() const);

}  // namespace evidence::detail
