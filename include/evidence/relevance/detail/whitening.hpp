#pragma once

#include <evidence/detail/memory.hpp>
#include <evidence/detail/simd/triples.hpp>
#include <evidence/detail/types.hpp>

#include <cmath>
#include <utility>

namespace evidence::detail {

/// With v_j = beta / alpha_j, the targets' covariance is C / beta, C = I + sum_j v_j phi_j phi_j'.
/// Columns are white if their inner products are those under C^-1. This keeps them so when v_j
/// grows by `change`: it divides their components along white column j by
///   sqrt(y),  y = det(new C) / det(C) = 1 + change |column j|^2.
template <class Real>
class Whitening {
 public:
  template <class Column>
  Whitening(const Column& white_column, Real change) : axis_(white_column.size(), 1) {
    for (Index i = 0; i < axis_.size(); ++i) axis_(i, 0) = white_column(i);
    const Real growth = 1 + change * dot<Real>(axis_.data(), axis_.data(), axis_.size());
    factor_ = change / (growth + std::sqrt(growth));
  }

  /// Returns the column's new squared norm, and its product with `other`.
  TwoSums<Real> apply(Real* column, const Real* other) const {
    return run_kernel<ShrinkKernel, Real>(column, axis_.data(), other, axis_.size(), factor_);
  }

  void apply(Real* column) const { apply(column, column); }

 private:
  AlignedMatrix<Real> axis_;
  Real factor_;
};

}  // namespace evidence::detail
