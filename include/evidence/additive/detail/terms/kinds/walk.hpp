#pragma once

#include <evidence/additive/detail/terms/spline_basis.hpp>

#include <algorithm>
#include <cmath>

namespace evidence::detail {

/// Brownian motion at the knots, with straight lines between them. Each weight is one step.
template <class Real>
class Walk final : public SplineBasis<Real> {
 public:
  using SplineBasis<Real>::SplineBasis;

  Walk(const Margin& margin, const Survey<Real>& survey) : SplineBasis<Real>(margin) {
    this->lay_standard_axes(survey);
    this->lay_knots(1, survey);
    this->transform = this->spline.unit_roughness();
    this->add_part("walk", this->transform.cols());
    const Matrix<Real> means = this->moments(survey);
    this->centre_transform(means);
    this->set_doubt(means);
  }

  Real covariance_beyond(const Site<Real>& a, const Site<Real>& b) const override {
    const Real from_a = this->past_knots(a.x);
    const Real from_b = this->past_knots(b.x);
    return from_a * from_b > 0 ? std::min(std::abs(from_a), std::abs(from_b)) : 0;
  }
};

}  // namespace evidence::detail
