#pragma once

// The Gaussian over the weights that every kind of model ends in.

#include <evidence/detail/memory.hpp>
#include <evidence/detail/scaling.hpp>
#include <evidence/statistics/detail/directions.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

namespace evidence::detail {

/// The directions that the fitted rows span, in coordinates z where the prior is isotropic. With u
/// the active entries of phi - centre, of which the first p are penalised,
///   z = diag(scale) u[:p] + coupling' u[p:].
template <class Real>
struct DataSpan {
  Vector<Real> scale;                                  ///< p, which is 0 if there is no span
  Matrix<Real> coupling;                               ///< (active - p) x p
  std::shared_ptr<const Directions<Real>> directions;  ///< V, p x rank, orthonormal
  Vector<Real> eigenvalues;                            ///< s, of Z'Z for the fitted rows Z
  bool is_complete = true;                             ///< whether V V'z is always z

  Vector<Real> column_norms;  ///< of Z, before centring
  Vector<Real> offsets;       ///< the size of what centring took from each entry of z
  Real centre_leverage = 0;   ///< 1 / the sum of the row weights
  Real rounding = 0;          ///< the relative error of an entry of z, or of V V'z

  Index size() const { return scale.size(); }
  Index rank() const { return eigenvalues.size(); }

  /// The one rule for "off the span only by rounding": entry j of z - V V'z, or 0 if rounding could
  /// have made it. Under a broad prior and large units, that rounding over alpha would outweigh the
  /// noise. A z in the span has |z_j| <= |z|, and also |z_j| <= |column j| sqrt(leverage) by Cauchy
  /// and Schwarz, which protects a column of small units beside large ones.
  /// `norm` is |z|, plus `offsets(j)` if z was centred.
  Real beyond_rounding(Index j, Real entry, Real norm, Real root_leverage) const {
    const Real bound = std::min(column_norms(j) * root_leverage, norm);
    return std::abs(entry) <= rounding * bound ? 0 : entry;
  }

  /// Takes V V'z from z, and returns the squared norm left. |z|^2 - |V'z|^2 would cancel.
  Real remove_from(Real* z) const {
    const Matrix<Real>& vectors = directions->matrix();
    Real left = dot<Real>(z, z, size());
    for (Index i = 0; i < rank(); ++i) {
      left = subtract_multiple(z, &vectors(0, i), size(), dot<Real>(z, &vectors(0, i), size()));
    }
    return left;
  }
};

/// A column that was constant in the fitted rows, so that its weight keeps its prior.
template <class Real>
struct ConstantColumn {
  Index column = 0;
  Real scale = 0;  ///< as in `DataSpan`; 0 if the prior gives the weight no size
};

/// The function f(phi) = target's centre + w'(phi - centre) + e, for Gaussian w and e. With u and z
/// as in `DataSpan`, and c the scaled entries of phi - centre at the constant columns,
///   var f = centre_variance + unit^2 (|root'u|^2 + sum_i axis_variance_i (v_i'z)^2
///                                     + prior_variance (|z - V V'z|^2 + |c|^2)).
/// Any part may be empty. No term is negative, so nothing cancels.
template <class Real>
struct Gaussian {
  Vector<Real> mean;          ///< of the M weights
  Vector<Real> centre;        ///< M + 1: the columns' means, then the target's; or zeros
  Vector<Real> centre_low;    ///< M + 1: what rounding took from them
  Real centre_variance = 0;   ///< of e
  Real noise_variance = 0;    ///< of a new target about f
  std::vector<Index> active;  ///< the columns of u

  Matrix<Real> root;  ///< active x any
  /// If set, `root` holds a lower triangle L in its first rows, and stands for the inverse of L'.
  bool root_is_inverse = false;
  DataSpan<Real> span;
  Vector<Real> axis_variance;  ///< along V; empty if `root` holds it, as it must under a coupling
  std::vector<ConstantColumn<Real>> constants;
  Real prior_variance = 1;
  Real unit = 1;

  int threads = 0;
  std::uint64_t memory_limit = default_memory_limit;

  /// The weights have covariance root root'. `centre` ends with the function's mean there.
  static Gaussian from_root(Vector<Real> mean, Vector<Real> centre, Matrix<Real> root,
                            Real centre_variance, Real noise_variance) {
    Gaussian result;
    result.mean = std::move(mean);
    result.centre = std::move(centre);
    result.centre_low = filled<Real>(result.centre.size(), 0);
    result.centre_variance = centre_variance;
    result.noise_variance = noise_variance;
    result.root = std::move(root);
    result.activate_all();
    return result;
  }

  void activate_all() {
    active.resize(static_cast<std::size_t>(size()));
    std::iota(active.begin(), active.end(), Index{0});
  }

  Index size() const { return mean.size(); }
  Index active_count() const { return static_cast<Index>(active.size()); }
  Index active_column(Index i) const { return active[static_cast<std::size_t>(i)]; }
  Index constant_count() const { return static_cast<Index>(constants.size()); }
  const ConstantColumn<Real>& constant(Index i) const {
    return constants[static_cast<std::size_t>(i)];
  }

  Real centred(Index j, Real value) const { return (value - centre(j)) - centre_low(j); }

  /// An entry of c. Within rounding of its constant, a column is at it.
  Real departure(const ConstantColumn<Real>& column, Real value) const {
    const Real step = centred(column.column, value);
    const bool is_rounding = std::abs(step) <= span.rounding * std::abs(centre(column.column));
    return is_rounding ? 0 : step * column.scale;
  }

  /// A column of ones is the intercept under another name, as in a polynomial basis. Its weight is
  /// reported as certain, so that the intercept keeps the error bar that the data gives their sum.
  bool is_intercept(const ConstantColumn<Real>& column) const {
    return std::abs(centred(column.column, 1)) <= span.rounding;
  }

  /// The deviation reported for a constant column's weight.
  Real deviation_of(const ConstantColumn<Real>& column) const {
    return is_intercept(column) ? 0 : std::sqrt(prior_variance) * column.scale * unit;
  }

  /// The constant columns at which a new value adds no variance, though it should. A column of ones
  /// may be meant as the intercept, until a new row differs there.
  std::vector<Index> unscaled_constants(bool with_ones = false) const {
    std::vector<Index> columns;
    for (const ConstantColumn<Real>& column : constants) {
      if (column.scale == 0 && (with_ones || !is_intercept(column)))
        columns.push_back(column.column);
    }
    return columns;
  }

  /// The mean of f, given w'(phi - centre).
  Real mean_from(Real product) const { return centre(size()) + (centre_low(size()) + product); }

  /// The variance of f, given the sum that unit^2 multiplies.
  Real variance_from(Real sum) const { return sum * unit * unit + centre_variance; }

  /// The prior's share of that sum. The prior's variance may have overflowed.
  Real prior_share(Real square) const { return square == 0 ? 0 : prior_variance * square; }

  /// The square root of a row's leverage, at most sqrt(2) too large, from sum_i (v_i'z)^2 / s_i and
  /// from |root'u|^2, which brings in the unpenalised columns.
  Real root_leverage(Real in_span, Real root_square) const {
    const Real flat = span.coupling.rows() > 0 && noise_variance > 0
                          ? root_square * unit * unit / noise_variance
                          : 0;
    return std::sqrt(span.centre_leverage + in_span + flat);
  }

  /// z - V V'z for u = the unit vector i; for a penalised column, over its `span.scale`. Projecting
  /// twice makes the error relative to the result's own size.
  Vector<Real> remainder_of_weight(Index i) const {
    const Index count = span.size();
    const bool is_coupled = i >= count;
    Vector<Real> z = tabulate(count, [&](Index j) -> Real {
      if (is_coupled) return span.coupling(i - count, j);
      return i == j ? 1 : 0;
    });
    const auto along = [&](Index k) {
      return squared(dot(z.data(), &span.directions->matrix()(0, k), count)) / span.eigenvalues(k);
    };
    const Real norm = is_coupled ? safe_norm(view_of(z)) : 0;
    const Real leverage = is_coupled ? sum_over(span.rank(), along) : 0;
    span.remove_from(z.data());
    span.remove_from(z.data());
    for (Index j = 0; j < count && is_coupled; ++j) {
      z(j) = span.beyond_rounding(j, z(j), norm, std::sqrt(leverage));
    }
    return z;
  }

  /// Under `root_is_inverse`, overwrites x with root x, which is (L')^-1 x.
  void back_substitute(Real* x) const {
    for (Index j = root.cols() - 1; j >= 0; --j) {
      const Real* column = &root(0, j);
      Real left = x[j];
      for (Index i = j + 1; i < root.cols(); ++i) left -= column[i] * x[i];
      x[j] = left / column[j];
    }
  }
};

/// A Gaussian's `span.rounding`, for data and sums that round by `data_rounding` and eigenvectors
/// that came from a Gram matrix with this relative error.
template <class Real>
Real span_rounding(Real data_rounding, Real gram_error) {
  // Forming V, V'z and V V'z each leaves some roundings of the working type.
  constexpr Real projection = 32 * epsilon<Real>;
  return 2 * data_rounding + projection + std::min(gram_error, std::sqrt(epsilon<Real>));
}

}  // namespace evidence::detail
