#pragma once

#include <evidence/additive/detail/terms/margin_basis.hpp>

#include <cmath>
#include <utility>

namespace evidence::detail {

/// Harmonic h over h^2, since the integral of f''^2 weighs it by h^4. The axis counts periods.
template <class Real>
class Harmonics final : public MarginBasis<Real> {
 public:
  using MarginBasis<Real>::MarginBasis;

  Harmonics(const Margin& margin, const Survey<Real>& survey) : MarginBasis<Real>(margin) {
    const Index input = margin.inputs[0];
    this->axes = {{survey.column(input).lowest, 1 / static_cast<Real>(margin.period)}};
    this->add_part("cycle", margin.size / 2 * 2);
    this->centre(survey.layout_inputs(), survey.sample.counts.data());
    // The first harmonic's mean lies on the unit circle only if all phases are one.
    if (1 - std::hypot(this->offsets(0), this->offsets(1)) < 2048 * survey.data_epsilon)
      fail("every row falls at the same point of the period");
  }

 private:
  void fill_at(const View<Real>& u, Real* phi, Index step) const override {
    const Index harmonics = this->columns() / 2;
    for (Index i = 0; i < u.rows; ++i) {
      const Real angle = 2 * pi<Real> * (u(i, 0) - std::floor(u(i, 0)));
      const Real first_cosine = std::cos(angle);
      const Real first_sine = std::sin(angle);
      Real cosine = 1;
      Real sine = 0;
      for (Index h = 1; h <= harmonics; ++h) {
        sine = std::exchange(cosine, cosine * first_cosine - sine * first_sine) * first_sine +
               sine * first_cosine;
        phi[i + (2 * h - 2) * step] = cosine / static_cast<Real>(h * h);
        phi[i + (2 * h - 1) * step] = sine / static_cast<Real>(h * h);
      }
    }
  }
};

}  // namespace evidence::detail
