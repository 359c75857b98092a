#pragma once

#include <evidence/basis/builtin.hpp>

#include <cmath>
#include <type_traits>

namespace evidence {

/// cos(a), sin(a), cos(2a), sin(2a), ... with a = 2 pi x / period, and no constant.
template <class Scalar = double>
class FourierBasis : public detail::BuiltinBasis<FourierBasis<Scalar>, Scalar> {
 public:
  FourierBasis(Index harmonics, Scalar period)
      : harmonics_(detail::checked_count("harmonics", harmonics, 1, max_basis_size / 2)),
        period_(period) {
    detail::require_positive("period", period);
  }

  /// The period comes second.
  template <class Real, class = std::enable_if_t<std::is_floating_point_v<Real>>>
  FourierBasis(Real harmonics, Scalar period) = delete;

  [[nodiscard]] Index input_size() const { return 1; }
  [[nodiscard]] Index size() const { return 2 * harmonics_; }
  [[nodiscard]] Index harmonics() const { return harmonics_; }
  [[nodiscard]] Scalar period() const { return period_; }

 private:
  friend detail::BuiltinBasis<FourierBasis, Scalar>;

  void fill(const detail::InputBlock<Scalar>& x, detail::OutputBlock<Scalar>& phi) const {
    for (Index row = 0; row < x.rows(); ++row) {
      // The remainder is exact, so a time stamp far from zero keeps its phase.
      const Scalar angle = 2 * detail::pi<Scalar> * (std::remainder(x(row, 0), period_) / period_);
      phi(row, 0) = std::cos(angle);
      phi(row, 1) = std::sin(angle);
    }
    // Each harmonic is the one before, rotated by the first.
    const auto product = [&](Index i, Index j) { return phi.col(i).cwiseProduct(phi.col(j)); };
    for (Index j = 2; j < size(); j += 2) {
      phi.col(j) = product(j - 2, 0) - product(j - 1, 1);
      phi.col(j + 1) = product(j - 1, 0) + product(j - 2, 1);
    }
  }

  Index harmonics_;
  Scalar period_;
};

/// `FourierBasis(3, 12)` is a basis of double.
template <class Period>
FourierBasis(Index, Period)
    -> FourierBasis<std::conditional_t<std::is_integral_v<Period>, double, Period>>;

}  // namespace evidence
