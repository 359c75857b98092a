#pragma once

#include <evidence/detail/memory.hpp>
#include <evidence/detail/simd/householder.hpp>
#include <evidence/detail/simd/pairs.hpp>
#include <evidence/detail/simd/symmetric.hpp>
#include <evidence/detail/tabulate.hpp>
#include <evidence/detail/threads.hpp>
#include <evidence/detail/view.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace evidence::detail {

/// The indices of `values` from the largest to the smallest.
template <class Real>
std::vector<Index> descending_order(const Vector<Real>& values) {
  std::vector<Index> order(static_cast<std::size_t>(values.size()));
  Index* const first = order.data();
  Index* const last = first + values.size();
  std::iota(first, last, 0);
  // A heapsort, which is a third of the code of std::sort.
  std::partial_sort(first, last, last, [&](Index a, Index b) {
    return values(a) > values(b) || (values(a) == values(b) && a < b);
  });
  return order;
}

/// values(i) for each i of `indices`.
template <class Real>
Vector<Real> pick(const Vector<Real>& values, const std::vector<Index>& indices) {
  return tabulate(static_cast<Index>(indices.size()),
                  [&](Index i) { return values(indices.data()[i]); });
}

/// A = U diag(values) U' for a symmetric A of norm near 1, with errors of epsilon times that norm.
/// U stays a product of reflections and rotations: applying it costs O(n^2), forming it O(n^3).
template <class Real>
class SymmetricEigen {
 public:
  explicit SymmetricEigen(const Matrix<Real>& matrix);

  /// Descending.
  const Vector<Real>& values() const { return values_; }

  /// U'x
  Vector<Real> components_of(Vector<Real> x) const {
    for (Index k = size_ - 1; k >= 2; --k) reflect(k, x);
    rotate(rotations_.begin(), rotations_.end(), 0, x);
    return pick(x, order_);
  }

  /// U c, where missing trailing components are zero.
  Vector<Real> combine(const Vector<Real>& components) const {
    Vector<Real> x = filled<Real>(size_, 0);
    for (Index i = 0; i < components.size(); ++i) x(position(i)) = components(i);
    rotate(rotations_.rbegin(), rotations_.rend(), 1, x);
    for (Index k = 2; k < size_; ++k) reflect(k, x);
    return x;
  }

  /// The first `count` columns of U.
  Matrix<Real> vectors(Index count, int allowed_threads) const {
    Matrix<Real> result =
        tabulate(size_, size_, [](Index i, Index j) -> Real { return i == j ? 1 : 0; });
    multiply(result, allowed_threads);
    if (count < size_)
      result = tabulate(size_, count, [&](Index i, Index j) { return result(i, j); });
    return result;
  }

  /// X = X U
  void multiply(Matrix<Real>& x, int allowed_threads) const {
    transform(x, false, allowed_threads);
  }

  /// X = X U'
  void multiply_by_inverse(Matrix<Real>& x, int allowed_threads) const {
    transform(x, true, allowed_threads);
  }

 private:
  void transform(Matrix<Real>& x, bool inverse, int allowed_threads) const;

  Index position(Index i) const { return order_[static_cast<std::size_t>(i)]; }

  void reflect(Index k, Vector<Real>& x) const {
    const Real* v = reflections_.data() + k * reflections_.rows();
    subtract_multiple(x.data(), v, k, dot(x.data(), v, k));
  }

  /// Applies the rotations (`side` 0) or, taken backwards, their inverses (`side` 1). Within a run
  /// each hands the entry at index + side on to the next, and it stays in a register.
  template <class Iterator>
  static void rotate(Iterator rotation, Iterator end, Index side, Vector<Real>& x) {
    while (rotation != end) {
      Index at = rotation->index + 1 - side;
      Real held = x(at);
      for (; rotation != end && rotation->index + 1 - side == at; ++rotation) {
        const Real met = x(rotation->index + side);
        x(at) = rotation->s * met + rotation->c * held;
        held = rotation->c * met - rotation->s * held;
        at = rotation->index + side;
      }
      x(at) = held;
    }
  }

  /// Householder's reduction, from the last column to the first. Each step's update of the matrix
  /// waits for the next step's product, so that both share a pass. Returns the off-diagonal.
  Vector<Real> tridiagonalise() {
    AlignedMatrix<Real> vectors(reflections_.rows(), 4);
    vectors.set_zero();
    Real* u = &vectors(0, 0);
    Real* w = &vectors(0, 1);
    Real* v = &vectors(0, 2);
    const Real* p = &vectors(0, 3);
    Vector<Real> off = filled<Real>(size_, 0);
    for (Index k = size_ - 1; k >= 0; --k) {
      Real* column = &reflections_(0, k);
      for (Index i = 0; i <= k; ++i) column[i] -= u[i] * w[k] + w[i] * u[k];
      values_(k) = column[k];
      if (k == 0) break;
      u[k] = w[k] = v[k] = 0;
      const Reflection<Real> reflection(column[k - 1], dot(column, column, k - 1));
      off(k - 1) = reflection.image;
      column[k - 1] = reflection.head;
      const Real root = std::sqrt(reflection.tau);
      for (Index i = 0; i < k; ++i) v[i] = column[i] *= root;
      run_kernel<ReflectSymmetricKernel, Real>(reflections_.data(), reflections_.rows(), k, u);
      const Real half = dot<Real>(p, v, k) / 2;
      for (Index i = 0; i < k; ++i) {
        u[i] = v[i];
        w[i] = p[i] - half * v[i];
      }
    }
    return off;
  }

  /// The implicit QL iteration with Wilkinson's shift, which converges for every matrix.
  void diagonalise(Vector<Real> off) {
    const Real negligible = epsilon<Real> / 2 * max_over(size_, [&](Index i) {
                              return std::abs(values_(i)) + std::abs(off(i));
                            });
    rotations_.reserve(static_cast<std::size_t>(size_ * size_ * 5 / 4 + 4 * size_));
    for (Index top = 0; top < size_;) {
      Index bottom = top;
      while (bottom + 1 < size_ && std::abs(off(bottom)) > negligible) ++bottom;
      if (bottom == top) {
        ++top;
      } else {
        chase_bulge(off, top, bottom);
      }
    }
  }

  void chase_bulge(Vector<Real>& off, Index top, Index bottom) {
    Vector<Real>& d = values_;
    const Real gap = (d(top + 1) - d(top)) / (2 * off(top));
    const Real shift = d(top) - off(top) / (gap + std::copysign(std::sqrt(gap * gap + 1), gap));
    Real kept = d(bottom) - shift;
    Real c = 1;
    Real s = 1;
    Real moved = 0;
    for (Index i = bottom - 1; i >= top; --i) {
      const Real bulge = s * off(i);
      const Real coupling = c * off(i);
      const Real square = bulge * bulge + kept * kept;
      const Real length = square > tiny_square<Real> ? std::sqrt(square) : std::hypot(bulge, kept);
      off(i + 1) = length;
      s = length > 0 ? bulge / length : 0;
      c = length > 0 ? kept / length : 1;
      const Real lower = d(i + 1) - moved;
      const Real mixed = (d(i) - lower) * s + 2 * c * coupling;
      moved = s * mixed;
      d(i + 1) = lower + moved;
      kept = c * mixed - coupling;
      rotations_.push_back({c, s, i});
    }
    d(top) -= moved;
    off(top) = kept;
    off(bottom) = 0;
  }

  Index size_;
  AlignedMatrix<Real> reflections_;
  std::vector<Rotation<Real>> rotations_;
  Vector<Real> values_;
  std::vector<Index> order_;
};

template <class Real>
SymmetricEigen<Real>::SymmetricEigen(const Matrix<Real>& matrix)
    : size_(matrix.rows()), reflections_(padded(size_), padded(size_)), values_(size_) {
  reflections_.set_zero();
  view_of(matrix).copy_to(reflections_.data(), reflections_.rows());
  diagonalise(tridiagonalise());
  order_ = descending_order(values_);
  values_ = pick(values_, order_);
}

template <class Real>
void SymmetricEigen<Real>::transform(Matrix<Real>& x, bool inverse, int allowed_threads) const {
  const OrthogonalFactors<Real> factors{reflections_.data(), reflections_.rows(), size_,
                                        rotations_.data(), static_cast<Index>(rotations_.size())};
  const Index strips = (x.rows() + strip_rows - 1) / strip_rows;
  const Index threads =
      std::min(strips, threads_for(allowed_threads, 8 * static_cast<double>(x.size() * size_)));
  in_parallel(threads, [&](Index part) {
    AlignedMatrix<Real> strip(strip_rows, size_);
    for (Index index = part; index < strips; index += threads) {
      const Index first = index * strip_rows;
      const Index rows = std::min(strip_rows, x.rows() - first);
      if (rows < strip_rows) strip.set_zero();
      for (Index j = 0; j < size_; ++j) {
        std::copy_n(&x(first, j), rows, &strip(0, inverse ? position(j) : j));
      }
      if (!inverse) run_kernel<ReflectStripKernel, Real>(strip.data(), factors, inverse);
      run_kernel<RotateStripKernel, Real>(strip.data(), factors, inverse);
      if (inverse) run_kernel<ReflectStripKernel, Real>(strip.data(), factors, inverse);
      for (Index j = 0; j < size_; ++j) {
        std::copy_n(&strip(0, inverse ? j : position(j)), rows, &x(first, j));
      }
    }
  });
}

EVIDENCE_ENTRY_POINT(SymmetricEigen<double>::SymmetricEigen(const Matrix<double>&));
EVIDENCE_ENTRY_POINT(void SymmetricEigen<double>::transform(Matrix<double>&, bool, int) const);

}  // namespace evidence::detail
