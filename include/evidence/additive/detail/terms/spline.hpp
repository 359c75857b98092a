#pragma once

#include <evidence/additive/detail/terms/intervals.hpp>
#include <evidence/detail/simd/lanes.hpp>
#include <evidence/detail/tabulate.hpp>
#include <evidence/detail/types.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace evidence::detail {

/// The coefficients c of a cubic in s lie four apart, since four functions share an interval.
template <class Real>
Real cubic_at(const Real* c, Real s) {
  return c[0] + s * (c[4] + s * (c[8] + s * c[12]));
}
template <class Real>
Real cubic_slope_at(const Real* c, Real s) {
  return c[4] + s * (2 * c[8] + s * 3 * c[12]);
}

/// Evaluates the four cubics of each u's interval, at its place s within that interval.
template <class Real>
struct PieceKernel {
  static void portable(const Real* knots, const Real* pieces, Index degree, const Real* u,
                       const Index* intervals, Index count, Real* values, Index step) {
    for (Index i = 0; i < count; ++i, values += step) {
      const Real s = place(knots + intervals[i], u[i]);
      const Real inside = std::clamp<Real>(s, 0, 1);
      for (Index k = 0; k < 4; ++k) {
        const Real* c = pieces + 16 * intervals[i] + k;
        values[k] = cubic_at(c, inside);
        if (s != inside && degree > 1) values[k] += (s - inside) * cubic_slope_at(c, inside);
      }
    }
  }

#if EVIDENCE_VECTOR_KERNELS
  template <class Set>
  EVIDENCE_SIMD static void simd(const Real* knots, const Real* pieces, Index degree, const Real* u,
                                 const Index* intervals, Index count, Real* values, Index step) {
    using L = Lanes<Real, static_cast<int>(4 * sizeof(Real))>;
    for (Index i = 0; i < count; ++i, values += step) {
      const Real s = place(knots + intervals[i], u[i]);
      if (s < 0 || s > 1) {
        portable(knots, pieces, degree, u + i, intervals + i, 1, values, step);
        continue;
      }
      const Real* c = pieces + 16 * intervals[i];
      typename L::Vec sum;
      L::load(sum, c + 12);
      EVIDENCE_UNROLL for (int power = 2; power >= 0; --power) {
        typename L::Vec coefficients;
        L::load(coefficients, c + 4 * power);
        sum = coefficients + s * sum;
      }
      L::store(values, sum);
    }
  }
#endif

 private:
  static Real place(const Real* ends, Real u) { return (u - ends[0]) / (ends[1] - ends[0]); }
};

/// B-splines of degree 1 or 3 on uneven knots. They sum to 1. Beyond the knots the cubics go on
/// along their tangents, and the hat functions stay level.
template <class Real>
class Spline {
 public:
  static constexpr Index most_order = 4;

  Spline() = default;
  Spline(Index degree, Vector<Real> knots)
      : degree_(degree),
        knots_(std::move(knots)),
        grid_(knots_),
        pieces_(most_order * most_order, knots_.size() - 1) {
    for (Index i = 0; i < pieces_.cols(); ++i) tabulate_piece(i);
  }

  Index degree() const { return degree_; }
  const Vector<Real>& knots() const { return knots_; }
  Index size() const { return knots_.size() + degree_ - 1; }

  /// How far u lies past the last knot, or minus how far before the first.
  Real beyond(Real u) const { return u - std::clamp(u, knots_(0), knots_(knots_.size() - 1)); }

  /// The longest interval over the median one.
  Real unevenness() const {
    Vector<Real> lengths = tabulate(knots_.size() - 1, [&](Index i) { return length(i); });
    std::sort(lengths.data(), lengths.data() + lengths.size());
    return lengths(lengths.size() - 1) / lengths((lengths.size() - 1) / 2);
  }

  /// Writes four values, of which the first degree + 1 count, and returns the first one's function.
  Index values_at(Real u, Real* values) const {
    Index first = 0;
    values_at(&u, 1, values, 0, &first);
    return first;
  }

  /// The same for `count` values of u. Each one's four values lie `step` after the last one's.
  void values_at(const Real* u, Index count, Real* values, Index step, Index* firsts) const {
    grid_.find(knots_, u, count, firsts);
    run_kernel<PieceKernel, Real>(knots_.data(), pieces_.data(), degree_, u, firsts, count, values,
                                  step);
  }

  /// As `values_at`, for the cubics' derivatives.
  Index slopes_at(Real u, Real* slopes) const {
    const Index i = interval_of(knots_, u);
    const Real s = std::clamp((u - knots_(i)) / length(i), Real{0}, Real{1});
    for (Index k = 0; k < most_order; ++k)
      slopes[k] = cubic_slope_at(&pieces_(k, i), s) / length(i);
    return i;
  }

  /// The coefficients of the function u itself (Greville's abscissae).
  Vector<Real> identity() const {
    return tabulate(size(), [&](Index j) {
      return sum_over(degree_, [&](Index k) { return knot(j + 1 + k); }) /
             static_cast<Real>(degree_);
    });
  }

  /// Coefficients T such that f = B T w has a roughness of |w|^2. That is the integral of f''^2 for
  /// cubics, and of f'^2 for hats. Integrating in place of inverting a penalty cancels nothing.
  Matrix<Real> unit_roughness() const {
    const Index count = knots_.size();
    if (degree_ == 1) {
      return tabulate(count, count - 1,
                      [&](Index j, Index k) { return j > k ? std::sqrt(length(k)) : 0; });
    }
    // f'' is a broken line through its values g at the knots, so its integral is g'M g for a
    // tridiagonal M = U'U. Column k takes g = U^-1 e_k, and sums it twice.
    Vector<Real> diagonal(count);
    Vector<Real> above = filled<Real>(count, 0);
    for (Index i = 0; i < count; ++i) {
      const Real taken = i > 0 ? above(i - 1) * above(i - 1) : 0;
      diagonal(i) = std::sqrt((knot(i + 4) - knot(i + 2)) / 3 - taken);
      if (i + 1 < count) above(i) = length(i) / 6 / diagonal(i);
    }
    Matrix<Real> result = Matrix<Real>::Zero(size(), count);
    for (Index k = 0; k < count; ++k) {
      Vector<Real> g = filled<Real>(count, 0);
      g(k) = 1 / diagonal(k);
      for (Index i = k - 1; i >= 0; --i) g(i) = -above(i) * g(i + 1) / diagonal(i);
      Real slope = 0;
      for (Index j = 2; j < size(); ++j) {
        slope += g(j - 2) * (knot(j + 2) - knot(j)) / 2;
        result(j, k) = result(j - 1, k) + slope * (knot(j + 3) - knot(j)) / 3;
      }
    }
    return result;
  }

 private:
  Real length(Index i) const { return knots_.data()[i + 1] - knots_.data()[i]; }

  /// The knots with each end repeated, as the recurrence numbers them.
  Real knot(Index j) const { return knots_(std::clamp<Index>(j - degree_, 0, knots_.size() - 1)); }

  /// The recurrence of Cox and de Boor, on polynomials in the place s within interval i.
  void tabulate_piece(Index i) {
    using Piece = std::array<Real, most_order * most_order>;
    Piece lower{1};
    for (Index p = 1; p <= degree_; ++p) {
      Piece higher{};
      for (Index k = 0; k < p; ++k) {
        // Function k of the degree below gives the share a + b s to k + 1, and the rest to k.
        const Real left = knot(i + degree_ - p + k + 1);
        const Real span = knot(i + degree_ + k + 1) - left;
        const Real a = (knots_(i) - left) / span;
        const Real b = length(i) / span;
        for (Index power = 0; power < p; ++power) {
          const Real c = lower.data()[4 * power + k];
          Real* to = higher.data() + 4 * power + k;
          to[0] += (1 - a) * c;
          to[1] += a * c;
          to[4] -= b * c;
          to[5] += b * c;
        }
      }
      lower = higher;
    }
    std::copy(lower.begin(), lower.end(), &pieces_(0, i));
  }

  Index degree_ = 0;
  Vector<Real> knots_;
  IntervalGrid<Real> grid_;
  Matrix<Real> pieces_;  ///< for each interval, the coefficient of s^p in function k at 4 p + k
};

}  // namespace evidence::detail
