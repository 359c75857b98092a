#pragma once

#include <evidence/detail/algebra/product.hpp>
#include <evidence/detail/algebra/symmetric_eigen.hpp>

#include <utility>

namespace evidence::detail {

/// Orthonormal eigenvectors Q of a Gram matrix, of which the last few may have been found again.
/// In the coordinates of the first estimate U, these few are the rows of T. The others are the
/// axes, less their part along T, which is too small to change their length:
///   Q = U [(I - T'T) [I 0]', T']
template <class Real>
class RefinedEigen {
 public:
  explicit RefinedEigen(SymmetricEigen<Real> first, Matrix<Real> refined = {})
      : first_(std::move(first)), refined_(std::move(refined)) {}

  Index size() const { return first_.values().size(); }

  /// Q'x
  Vector<Real> components_of(Vector<Real> x) const {
    Vector<Real> z = first_.components_of(std::move(x));
    Vector<Real> along = filled<Real>(count(), 0);
    for (Index j = 0; j < size() && count() > 0; ++j) {
      subtract_multiple(along.data(), &refined_(0, j), count(), -z(j));
    }
    for (Index j = 0; j < size() && count() > 0; ++j) {
      z(j) = j < kept() ? z(j) - dot(&refined_(0, j), along.data(), count()) : along(j - kept());
    }
    return z;
  }

  /// Q c, where missing trailing components are zero.
  Vector<Real> combine(const Vector<Real>& components) const {
    if (count() == 0) return first_.combine(components);
    const auto given = [&](Index i) { return i < components.size() ? components(i) : 0; };
    Vector<Real> along = tabulate(count(), [&](Index i) { return given(kept() + i); });
    for (Index j = 0; j < kept(); ++j) {
      subtract_multiple(along.data(), &refined_(0, j), count(), given(j));
    }
    return first_.combine(tabulate(size(), [&](Index j) {
      return (j < kept() ? given(j) : 0) + dot(&refined_(0, j), along.data(), count());
    }));
  }

  /// The first `wanted` columns of Q.
  Matrix<Real> vectors(Index wanted, int threads) const {
    if (count() == 0) return first_.vectors(wanted, threads);
    const Matrix<Real> u = first_.vectors(size(), threads);
    const Matrix<Real> last = product_of(view_of(u), view_of(refined_).transposed(), threads);
    const Matrix<Real> overlap =
        product_of(view_of(last), {refined_.data(), count(), kept(), 1, count()}, threads);
    return tabulate(size(), wanted, [&](Index i, Index j) {
      return j < kept() ? u(i, j) - overlap(i, j) : last(i, j - kept());
    });
  }

 private:
  Index count() const { return refined_.rows(); }
  Index kept() const { return size() - count(); }

  SymmetricEigen<Real> first_;
  Matrix<Real> refined_;
};

}  // namespace evidence::detail
