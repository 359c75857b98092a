#pragma once

// The noise's size as the left-out residuals show it.

#include <evidence/likelihood/detail/row_likelihood.hpp>
#include <evidence/posterior/detail/student.hpp>

#include <cmath>

namespace evidence::detail {

/// Eta is the log of the noise's squared scale. A row's target is its squared residual, and its
/// size is the function's variance, which adds to the squared scale of Student's t.
template <class Real>
class NoiseSize final : public RowLikelihood<Real> {
 public:
  /// No start lies far below `typical`.
  explicit NoiseSize(double freedom, Real typical = 0)
      : student_(static_cast<Real>(freedom), false),
        inverse_(static_cast<Real>(1 / freedom)),
        typical_(typical) {}

  Real log_density(Real square, Real total) const {
    return student_.log_density(std::sqrt(square / total)) - std::log(total) / 2;
  }

  /// The slope, and a weight a little above Fisher's information. A row whose residual is mostly
  /// the function's doubt, as under high leverage, says little of the noise.
  RowScore<Real> step(Real square, Real latent, Real squared_scale) const {
    const Real total = squared_scale + latent;
    const Real share = squared_scale / total / 2;
    return {0, share * ((1 + inverse_) * square / (total + inverse_ * square) - 1),
            share / (1 + 3 * inverse_)};
  }

  void score(const Batch<Real>& rows, const Real* eta, RowScore<Real>* scores) const override {
    for (Index i = 0; i < rows.rows(); ++i) {
      const Real squared_scale = std::exp(eta[i]);
      scores[i] = step(rows.t(i, 0), rows.size(i), squared_scale);
      scores[i].log_density = log_density(rows.t(i, 0), squared_scale + rows.size(i));
    }
  }

  /// The logarithm of a standard normal's square has mean -1.27, and the first step falls by 0.7.
  Real start(const Batch<Real>& rows, Index i) const override {
    return std::log(rows.t(i, 0) + typical_ / 1000) + 2;
  }

 private:
  StudentT<Real> student_;
  Real inverse_;
  Real typical_;
};

}  // namespace evidence::detail
