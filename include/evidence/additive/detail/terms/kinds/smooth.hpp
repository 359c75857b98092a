#pragma once

#include <evidence/additive/detail/terms/spline_basis.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace evidence::detail {

/// A cubic spline: a line, and a curve whose squared weights are the integral of f''^2. Over the
/// rows, the curve has no mean and no line in it.
template <class Real>
class Smooth final : public SplineBasis<Real> {
 public:
  using SplineBasis<Real>::SplineBasis;

  Smooth(const Margin& margin, const Survey<Real>& survey) : SplineBasis<Real>(margin) {
    this->lay_standard_axes(survey);
    this->lay_knots(3, survey);
    const Index size = this->spline.size();
    const Vector<Real> line = this->spline.identity();
    const Matrix<Real> rough = this->spline.unit_roughness();
    this->add_part("line", 1);
    this->add_part("curve", rough.cols());
    Matrix<Real>& all = this->transform = tabulate(size, rough.cols() + 1, [&](Index i, Index j) {
      return j > 0 ? rough(i, j - 1) : line(i);
    });
    const Matrix<Real> means = this->moments(survey);
    this->centre_transform(means);
    const Real variance = dot(&means(0, 1), all.data(), size);
    for (Index j = 1; j < all.cols() && variance > 0; ++j) {
      subtract_multiple<Real>(&all(0, j), all.data(), size,
                              dot<Real>(&means(0, 1), &all(0, j), size) / variance);
    }
    this->set_doubt(means);
  }

  /// Past the knots its slope is Brownian motion.
  Real covariance_beyond(const Site<Real>& a, const Site<Real>& b) const override {
    const Real from_a = this->past_knots(a.x);
    const Real from_b = this->past_knots(b.x);
    if (!(from_a * from_b > 0)) return 0;
    const Real nearer = std::min(std::abs(from_a), std::abs(from_b));
    return nearer * nearer * (3 * std::max(std::abs(from_a), std::abs(from_b)) - nearer) / 6;
  }
};

/// The derivatives of a smooth's columns in its input. On two values it is only a line.
template <class Real>
Matrix<Real> derivatives_of(const MarginBasis<Real>& smooth, const View<Real>& x) {
  const SplineBasis<Real>* curve = smooth.as_spline();
  Matrix<Real> result(x.rows, smooth.columns());
  for (Index i = 0; i < x.rows; ++i) {
    const Real input = x(i, smooth.asked.inputs[0]);
    const Real rate = result(i, 0) = smooth.axes[0].slope(input);
    if (curve == nullptr) continue;
    std::array<Real, 4> slopes{};
    const Index first = curve->spline.slopes_at(smooth.axes[0](input), slopes.data());
    for (Index j = 0; j < result.cols(); ++j)
      result(i, j) = rate * dot<Real>(slopes.data(), &curve->transform(first, j), 4);
  }
  return result;
}

}  // namespace evidence::detail
