#pragma once

// Beyond the data the prior goes on. A term's columns describe it where there were rows; this is
// the covariance that they leave out elsewhere, which is independent of the weights.

#include <evidence/additive/detail/terms/layout.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace evidence::detail {

template <class Real>
class PriorBeyond {
 public:
  /// `variances` are 1 / alpha for each of the term's parts.
  PriorBeyond(const LaidTerm<Real>& term, const Real* variances, const View<Real>& x)
      : term_(term),
        variances_(variances),
        x_(x),
        cells_(tabulate(x.rows, [&](Index i) { return term.cell_of(x, i); })) {
    for (const LaidMargin<Real>& margin : term.margins) {
      Side& side = sides_.emplace_back(Side{margin.positions(x), {}, filled<Real>(x.rows, 0)});
      const bool is_surface = margin.asked.kind == TermKind::surface;
      if (is_surface || term.asked.size() > 1) side.values = margin.evaluate(x);
      for (Index i = 0; i < x.rows && margin.is_spline(); ++i)
        side.excess(i) = margin.spline.beyond(side.positions(i, 0));
      for (Index i = 0; i < x.rows && is_surface; ++i) {
        const Real missed = missed_kernel(margin, side, i, i);
        if (missed > margin.missed_variance)
          side.excess(i) = std::sqrt(1 - margin.missed_variance / missed);
      }
    }
  }

  bool is_beyond(Index i) const {
    return cells_(i) < 0 || std::any_of(sides_.begin(), sides_.end(),
                                        [&](const Side& side) { return side.excess(i) != 0; });
  }

  /// A product's prior covariance is the product of its margins'. Each of those is what its columns
  /// give, plus what lies beyond. A cell that was never seen has no columns at all.
  Real covariance(Index a, Index b) const {
    if (!is_beyond(a) || !is_beyond(b)) return 0;
    for (const Index input : term_.factors) {
      if (x_(a, input) != x_(b, input)) return 0;
    }
    Real sum = 0;
    for (Index p = 0; p < count_of(term_.parts); ++p) {
      if (variances_[p] == 0 || term_.is_fixed()) continue;
      Real within = 1;
      Real added = 0;
      for (Index m = 0; m < count_of(sides_); ++m) {
        const Index choice = item(item(term_.parts, p).choice, m);
        const Real inside = kernel_within(m, choice, a, b);
        const Real outside = kernel_beyond(m, choice, a, b);
        added = added * (inside + outside) + within * outside;
        within *= inside;
      }
      sum += variances_[p] * (cells_(a) < 0 ? within + added : added);
    }
    return sum;
  }

 private:
  struct Side {
    Matrix<Real> positions;
    Matrix<Real> values;  ///< the margin's columns, where they are needed
    /// For a spline, the signed distance past its knots. For a surface, the root of the share of
    /// the missed variance that the noise has not taken up.
    Vector<Real> excess;
  };

  static Real missed_kernel(const LaidMargin<Real>& margin, const Side& side, Index a, Index b) {
    const Real distance = sum_over(side.positions.cols(), [&](Index k) {
      return squared(side.positions(a, k) - side.positions(b, k));
    });
    return std::exp(-distance / 2) - sum_over(side.values.cols(), [&](Index j) {
             return (side.values(a, j) + margin.offsets(j)) *
                    (side.values(b, j) + margin.offsets(j));
           });
  }

  Real kernel_within(Index m, Index choice, Index a, Index b) const {
    if (term_.asked.size() == 1) return 0;
    const auto& part = item(item(term_.margins, m).parts, choice);
    const Matrix<Real>& values = item(sides_, m).values;
    return sum_over(part.width,
                    [&](Index j) { return values(a, part.first + j) * values(b, part.first + j); });
  }

  /// Past the last knot a walk is Brownian motion, and a smooth is its integral.
  Real kernel_beyond(Index m, Index choice, Index a, Index b) const {
    const LaidMargin<Real>& margin = item(term_.margins, m);
    const Side& side = item(sides_, m);
    if (!(side.excess(a) * side.excess(b) > 0) || choice + 1 < count_of(margin.parts)) return 0;
    if (!margin.is_spline())
      return side.excess(a) * side.excess(b) * missed_kernel(margin, side, a, b);
    const Real nearer = std::min(std::abs(side.excess(a)), std::abs(side.excess(b)));
    const Real further = std::max(std::abs(side.excess(a)), std::abs(side.excess(b)));
    return margin.spline.degree() == 1 ? nearer : nearer * nearer * (3 * further - nearer) / 6;
  }

  const LaidTerm<Real>& term_;
  const Real* variances_;
  View<Real> x_;
  Vector<Index> cells_;
  std::vector<Side> sides_;
};

}  // namespace evidence::detail
