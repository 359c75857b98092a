#pragma once

#include <evidence/additive/detail/terms/margin_basis.hpp>

#include <string>

namespace evidence::detail {

/// A level's offset and slopes with a full covariance, R diag(1 / alpha) R'. The columns are
/// [1, standardized inputs] R, so that each is a part of its own and independent of the others.
template <class Real>
class CorrelatedSlopes final : public MarginBasis<Real> {
 public:
  Matrix<Real> rotation = {};  ///< R, which is orthogonal

  using MarginBasis<Real>::MarginBasis;

  CorrelatedSlopes(const Margin& margin, const Survey<Real>& survey) : MarginBasis<Real>(margin) {
    this->lay_standard_axes(survey);
    const Index size = count_of(margin.inputs) + 1;
    for (Index k = 1; k <= size; ++k) this->add_part("direction " + std::to_string(k), 1);
    rotation = tabulate(size, size, [](Index i, Index j) { return static_cast<Real>(i == j); });
  }

  /// Takes a level's weights to its offset where the inputs are 0, and its slopes per unit.
  Matrix<Real> to_units() const {
    return tabulate(rotation.rows(), rotation.cols(), [&](Index i, Index j) {
      if (i > 0) return item(this->axes, i - 1).scale * rotation(i, j);
      return rotation(0, j) + sum_over(count_of(this->axes), [&](Index k) {
               return item(this->axes, k)(0) * rotation(k + 1, j);
             });
    });
  }

 private:
  void fill_at(const View<Real>& u, Real* phi, Index step) const override {
    for (Index j = 0; j < rotation.cols(); ++j) {
      std::fill_n(phi + j * step, u.rows, rotation(0, j));
      for (Index k = 0; k < u.cols; ++k)
        subtract_multiple<Real>(phi + j * step, &u(0, k), u.rows, -rotation(k + 1, j));
    }
  }

  /// The level's offset needs no input.
  bool is_known(const View<Real>& /*x*/, Index /*i*/) const override { return true; }
};

}  // namespace evidence::detail
