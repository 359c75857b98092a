#pragma once

// Beyond the data the prior goes on. A term's columns describe it where there were rows; this is
// the covariance that they leave out elsewhere, which is independent of the weights.

#include <evidence/additive/detail/terms/laid_term.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace evidence::detail {

/// What a fit has found out about the size of one term.
template <class Real>
struct TermScale {
  const Real* variances;  ///< 1 / alpha for each of its parts
  Real spread;            ///< the deviation of its effect over the fitted rows
  Real resolution;        ///< the variance of the fitted mean's average, noise / N
};

/// For one row it allocates nothing.
template <class Real>
class PriorBeyond {
 public:
  /// `inner`, unless it is empty, has the term's inner columns at x, which saves finding them.
  PriorBeyond(const LaidTerm<Real>& term, const TermScale<Real>& scale, const View<Real>& x,
              const View<Real>& inner = {})
      : term_(term), scale_(scale), x_(x), room_(x.rows * columns_to_fill(term, inner)) {
    Real* next = room_.data();
    sides_[0] = inner;
    for (Index m = 0; m < count_of(term.margins) && columns_to_fill(term, inner) > 0; ++m) {
      const MarginBasis<Real>& margin = *item(term.margins, m);
      margin.fill(x, next, x.rows);
      item(sides_, m) = {next, x.rows, margin.columns(), 1, x.rows};
      next += x.rows * margin.columns();
    }
  }

  Real variance(Index i) const { return covariance(i, i); }

  /// A product's prior covariance is the product of its margins'. Each of those is what its columns
  /// give, plus what lies beyond. A cell that was never seen has no columns at all.
  Real covariance(Index a, Index b) const {
    if (term_.is_fixed()) return 0;
    for (const Index input : term_.factors) {
      if (!is_same(x_(a, input), x_(b, input))) return 0;
    }
    Real sum = squared(scale_.spread) * unknown_share(a, b);
    std::array<Real, max_product_depth> beyond{};
    for (Index m = 0; m < count_of(term_.margins); ++m)
      item(beyond, m) = item(term_.margins, m)->covariance_beyond(site(m, a), site(m, b));
    const bool is_new = term_.cell_of(x_, a) < 0;
    if (!is_new && beyond == decltype(beyond){}) return sum;
    for (Index p = 0; p < count_of(term_.parts); ++p) {
      const std::vector<Index>& choice = item(term_.parts, p).choice;
      Real within = 1;
      Real added = 0;
      for (Index m = 0; m < count_of(choice); ++m) {
        const bool is_last = item(choice, m) + 1 == count_of(item(term_.margins, m)->parts);
        const Real inside = kernel_within(m, item(choice, m), a, b);
        const Real outside = is_last ? item(beyond, m) : 0;
        added = added * (inside + outside) + within * outside;
        within *= inside;
      }
      const Real variance = std::max(scale_.variances[p], least_variance());
      if (variance > 0) sum += variance * (is_new ? within + added : added);
    }
    return sum;
  }

  /// Of a plain smooth's derivative, which past the knots is Brownian motion.
  Real slope_variance(Index i) const {
    const MarginBasis<Real>& margin = *term_.margins[0];
    const Axis<Real>& axis = margin.axes[0];
    const Real input = x_(i, margin.asked.inputs[0]);
    const Real held = axis.held_back(input);
    if (held != 0) return squared(scale_.spread * axis.average_rate() * (1 - squared(held / 2)));
    if (margin.as_spline() == nullptr) return 0;
    return std::max(scale_.variances[1], least_variance()) * squared(axis.slope(input)) *
           std::abs(margin.as_spline()->past_knots(x_.middle_rows(i, 1)));
  }

 private:
  /// The least that a plain curve's prior variance counts for beyond its knots.
  Real least_variance() const {
    const bool is_plain = term_.asked.size() == 1 && term_.margins.size() == 1;
    const SplineBasis<Real>* curve = is_plain ? term_.margins[0]->as_spline() : nullptr;
    return curve != nullptr ? curve->doubt * scale_.resolution : 0;
  }

  static Index columns_to_fill(const LaidTerm<Real>& term, const View<Real>& inner) {
    const auto& margins = term.margins;
    if (margins.size() == 1 && inner.data != nullptr) return 0;
    if (term.asked.size() == 1 && (margins.empty() || !margins[0]->needs_columns_beyond()))
      return 0;
    return sum_over(count_of(margins), [&](Index m) { return item(margins, m)->columns(); });
  }

  Site<Real> site(Index m, Index i) const {
    const View<Real>& side = item(sides_, m);
    return {x_.middle_rows(i, 1), side.data != nullptr ? side.middle_rows(i, 1) : side};
  }

  /// In units of the effect's own variance, of which each input has an equal share. A gap that no
  /// fitted row had could hide any value. A held input might have gone on along a line.
  Real unknown_share(Index a, Index b) const {
    Real sum = 0;
    Real inputs = 0;
    for (const MarginPointer<Real>& margin : term_.margins) {
      for (Index k = 0; k < count_of(margin->axes); ++k, ++inputs) {
        const Axis<Real>& axis = item(margin->axes, k);
        const Index input = item(margin->asked.inputs, k);
        if (a == b && std::isnan(x_(a, input)) && !axis.is_category)
          sum += std::count(term_.gaps.begin(), term_.gaps.end(), input) == 0 ? 1 : 0;
        const Real from_a = axis.held_back(x_(a, input));
        const Real from_b = axis.held_back(x_(b, input));
        if (from_a * from_b > 0) sum += from_a * from_b;
      }
    }
    return sum > 0 ? sum / inputs : 0;
  }

  Real kernel_within(Index m, Index choice, Index a, Index b) const {
    if (term_.asked.size() == 1) return 0;
    const auto& part = item(item(term_.margins, m)->parts, choice);
    const View<Real>& values = item(sides_, m);
    return sum_over(part.width,
                    [&](Index j) { return values(a, part.first + j) * values(b, part.first + j); });
  }

  const LaidTerm<Real>& term_;
  TermScale<Real> scale_;
  View<Real> x_;
  Scratch<Real> room_;
  std::array<View<Real>, max_product_depth> sides_{};  ///< the margins' columns, where needed
};

}  // namespace evidence::detail
