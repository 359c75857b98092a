#pragma once

#include <evidence/detail/algebra/accumulator.hpp>
#include <evidence/detail/memory.hpp>
#include <evidence/posterior/detail/projection.hpp>
#include <evidence/search/surface.hpp>

#include <cmath>
#include <utility>

namespace evidence::detail {

/// N(m_N, S_N) along the eigenvectors. In internal units,
///   S_N = V diag(1 / (alpha + beta s)) V' + (I - V V') / alpha.
template <class Real>
struct WeightDistribution {
  SpectrumState<Real> spectrum;
  Point<Real> point;
  Vector<Real> mean;           ///< m_N, in the caller's units
  Vector<Real> axis_variance;  ///< 1 / (alpha + beta s_i), internal
  Real unseen_variance;        ///< 1 / alpha, internal; 0 if the data saw every direction
  Real noise_variance;         ///< 1 / beta, in the caller's units
  Real unit;                   ///< of the targets

  /// Precisions in the caller's units. `known_mean`, if not empty, is m_N as computed before.
  WeightDistribution(SpectrumState<Real> state, Real alpha, Real beta, Vector<Real> known_mean = {})
      : spectrum(std::move(state)),
        point(Surface<Real>(spectrum).to_internal(alpha, beta)),
        mean(std::move(known_mean)),
        axis_variance(tabulate(
            data().rank(),
            [&](Index i) { return 1 / (point.alpha + point.beta * data().eigenvalues(i)); })),
        unseen_variance(has_unseen_directions(data()) ? 1 / point.alpha : 0),
        noise_variance(1 / beta),
        unit(std::ldexp(Real{1}, spectrum.target->exponent)) {
    if (mean.size() == 0) mean = data().caller_weights_at(*spectrum.target, point.ratio());
  }

  const Decomposition<Real>& data() const { return *spectrum.data; }
  const Frame<Real>& frame() const { return spectrum.frame(); }

  /// The predictive mean, given m_N'(phi - centre).
  Real mean_from(Real product) const {
    return spectrum.target->centre + (spectrum.target->centre_low + product);
  }

  /// The function's variance in the caller's units, given phi' S_N phi in internal ones.
  Real latent_variance_from(Real quadratic) const {
    return quadratic * unit * unit + frame().intercept_share() * noise_variance;
  }

  /// Overwrites phi with phi - centre, and returns the predictive mean there.
  Real mean_at(Eigen::Map<Vector<Real>>& phi) const {
    for (Index j = 0; j < phi.size(); ++j)
      phi(j) = (phi(j) - frame().centre(j)) - frame().centre_low(j);
    return mean_from(dot<Real>(phi.data(), mean.data(), mean.size()));
  }

  /// For the phi - centre that `mean_at` leaves, which it overwrites.
  Real latent_variance_at(Eigen::Map<Vector<Real>>& centred) const {
    const Matrix<Real>& vectors = data().directions->matrix();
    for (Index j = 0; j < centred.size(); ++j) centred(j) *= frame().scale(j);
    const Index size = centred.size();
    const Real square = dot<Real>(centred.data(), centred.data(), size);
    Real quadratic = 0;
    Real leverage = 0;
    for (Index i = 0; i < vectors.cols(); ++i) {
      const Real along = dot<Real>(&vectors(0, i), centred.data(), size);
      quadratic += along * along * axis_variance(i);
      if (unseen_variance == 0) continue;
      leverage += along * along / data().eigenvalues(i);
      subtract_multiple(centred.data(), &vectors(0, i), size, along);
    }
    if (unseen_variance > 0) {
      UnseenPart<Real> part(frame(), square, leverage);
      for (Index j = 0; j < size; ++j) part.add(j, centred(j));
      quadratic += unseen_variance * part.squared_norm();
    }
    return latent_variance_from(quadratic);
  }

  Vector<Real> stddev() const {
    const Matrix<Real>& vectors = data().directions->matrix();
    Vector<Real> variance = Vector<Real>::Zero(mean.size());
    Vector<Real> seen = variance;
    for (Index i = 0; i < vectors.cols(); ++i) {
      variance += vectors.col(i).cwiseAbs2() * axis_variance(i);
      seen += vectors.col(i).cwiseAbs2();
    }
    for (Index j = 0; j < mean.size() && unseen_variance > 0; ++j) {
      variance(j) += unseen_variance * (seen(j) < mostly_seen ? 1 - seen(j) : unseen_column(j)(j));
    }
    return square_roots(variance).cwiseProduct(frame().scale * unit);
  }

  Matrix<Real> covariance() const {
    Matrix<Real> result = spectral_sum(axis_variance, "the covariance");
    if (unseen_variance > 0) {
      Matrix<Real> unseen = -spectral_sum(Vector<Real>::Ones(data().rank()), "the covariance");
      unseen.diagonal().array() += 1;
      for (Index j = 0; j < mean.size(); ++j) {
        if (1 - unseen(j, j) < mostly_seen) continue;
        unseen.col(j) = unseen_column(j);
        unseen.row(j) = unseen.col(j).transpose().eval();
      }
      result += unseen_variance * unseen;
    }
    const Vector<Real> scale = frame().scale * unit;
    for (Index j = 0; j < mean.size(); ++j) {
      result.col(j).head(j + 1).array() *= scale.head(j + 1).array();
      result.col(j).head(j + 1) *= scale(j);
    }
    mirror_upper(result);
    return result;
  }

  /// A = alpha I + beta Phi'Phi. A weight that cannot vary has infinite precision.
  Matrix<Real> precision() const {
    Matrix<Real> result = spectral_sum(data().eigenvalues, "the precision");
    const Vector<Real> scale = frame().scale * unit;
    for (Index j = 0; j < mean.size(); ++j) {
      for (Index i = 0; i <= j; ++i) {
        Real& entry = result(i, j);
        if (entry != 0) entry *= point.beta;
        if (i == j) entry += point.alpha;
        if (entry != 0) entry = entry / scale(i) / scale(j);
      }
    }
    mirror_upper(result);
    return result;
  }

 private:
  /// Above this, 1 - |row j of V|^2 has cancelled.
  static constexpr Real mostly_seen = 0.875;

  /// Column j of I - V V'. Projecting twice makes its error relative to its own size.
  Vector<Real> unseen_column(Index j) const {
    const Matrix<Real>& vectors = data().directions->matrix();
    Vector<Real> column = Vector<Real>::Unit(mean.size(), j);
    remove_span(vectors, column.data());
    const Real square = remove_span(vectors, column.data());
    column(j) = square;
    return column;
  }

  /// V diag(values) V'
  Matrix<Real> spectral_sum(const Vector<Real>& values, const char* name) const {
    require_memory<Real>(name, 4 * squared(static_cast<double>(mean.size())), data().memory_limit);
    const Vector<Real> roots = square_roots(values);
    return gram_of(view_of(data().directions->matrix()).transposed(), roots.data(), data().threads);
  }
};

}  // namespace evidence::detail
