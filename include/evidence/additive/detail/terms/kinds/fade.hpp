#pragma once

#include <evidence/additive/detail/terms/spline_basis.hpp>

#include <cmath>

namespace evidence::detail {

/// A swing that fades: at the knots its covariance is exp(-distance / range), as that of an
/// autoregression of order 1 is. The axis counts ranges, and each weight is one knot's fresh shock.
template <class Real>
class Fade final : public SplineBasis<Real> {
 public:
  using SplineBasis<Real>::SplineBasis;

  Fade(const Margin& margin, const Survey<Real>& survey) : SplineBasis<Real>(margin) {
    const ColumnSurvey<Real>& column = survey.column(margin.inputs[0]);
    if (margin.range == 0) this->asked.range = rounded(column.deviation / 4);
    this->axes = {{column.mean, 1 / static_cast<Real>(this->asked.range)}};
    this->lay_knots(1, survey);
    const Vector<Real>& knots = this->spline.knots();
    const Vector<Real> shocks = tabulate(knots.size(), [&](Index k) {
      return k > 0 ? std::sqrt(-std::expm1(2 * (knots(k - 1) - knots(k)))) : 1;
    });
    this->transform = tabulate(knots.size(), knots.size(), [&](Index j, Index k) {
      return j >= k ? shocks(k) * faded(knots(j) - knots(k)) : 0;
    });
    this->add_part("swing", knots.size());
  }

  Real covariance_beyond(const Site<Real>& a, const Site<Real>& b) const override {
    const Real from_a = this->past_knots(a.x);
    const Real from_b = this->past_knots(b.x);
    return from_a * from_b > 0 ? faded(from_a - from_b) - faded(from_a + from_b) : 0;
  }

 private:
  /// Cut off before products of such numbers could be subnormal, and so slow.
  static Real faded(Real ranges) { return std::abs(ranges) < 64 ? std::exp(-std::abs(ranges)) : 0; }

  void pieces_at(const Real* u, Index count, Real* values, Index step,
                 Index* firsts) const override {
    this->spline.values_at(u, count, values, step, firsts);
    for (Index i = 0; i < count; ++i) {
      const Real past = this->spline.beyond(u[i]);
      for (Index k = 0; k < 2 && past != 0; ++k) values[i * step + k] *= faded(past);
    }
  }
};

}  // namespace evidence::detail
