#pragma once

#include <evidence/detail/tabulate.hpp>
#include <evidence/detail/types.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace evidence::detail {

/// For each of `count` values u, the i for which points(i) <= u < points(i + 1), or the nearer
/// end's. The bisections have no branch to mispredict and advance together, which makes them many
/// times as quick as std::upper_bound on unsorted inputs.
template <class Real>
void find_intervals(const Vector<Real>& points, const Real* u, Index count, Index* intervals) {
  const Real* const at = points.data();
  std::fill_n(intervals, count, Index{0});
  for (Index size = points.size() - 1; size > 1; size -= size / 2) {
    const Index half = size / 2;
    for (Index i = 0; i < count; ++i) intervals[i] += half * Index{at[intervals[i] + half] <= u[i]};
  }
}

template <class Real>
Index interval_of(const Vector<Real>& points, Real u) {
  Index interval = 0;
  find_intervals(points, &u, 1, &interval);
  return interval;
}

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
    const Index i = interval_of(knots_, u);
    values_in(i, u, values);
    return i;
  }

  /// The same for a u whose interval i is known.
  EIGEN_ALWAYS_INLINE void values_in(Index i, Real u, Real* values) const {
    const Real place = (u - knots_.data()[i]) / length(i);
    const Real* c = pieces_.data() + i * (most_order * most_order);
    const auto horner = [c](Real s, Index k) {
      return c[k] + s * (c[4 + k] + s * (c[8 + k] + s * c[12 + k]));
    };
    if (place >= 0 && place <= 1) {
      // All four are found before any is stored, so that the compiler can use vectors.
      const std::array found{horner(place, 0), horner(place, 1), horner(place, 2),
                             horner(place, 3)};
      for (Index k = 0; k < most_order; ++k) values[k] = found.data()[k];
      return;
    }
    const Real end = place < 0 ? 0 : 1;
    for (Index k = 0; k < most_order; ++k)
      values[k] = horner(end, k) + (degree_ > 1 ? (place - end) * derivative(c + k, end) : 0);
  }

  /// As `values_at`, for the cubics' derivatives.
  Index slopes_at(Real u, Real* slopes) const {
    const Index i = interval_of(knots_, u);
    const Real s = std::clamp((u - knots_(i)) / length(i), Real{0}, Real{1});
    for (Index k = 0; k < most_order; ++k) slopes[k] = derivative(&pieces_(k, i), s) / length(i);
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

  static Real derivative(const Real* c, Real s) { return c[4] + s * (2 * c[8] + s * 3 * c[12]); }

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
  Matrix<Real> pieces_;  ///< for each interval, the coefficient of s^p in function k at 4 p + k
};

}  // namespace evidence::detail
