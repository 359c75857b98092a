#pragma once

#include <evidence/detail/algebra/accumulator.hpp>
#include <evidence/detail/algebra/symmetric_eigen.hpp>
#include <evidence/detail/memory.hpp>
#include <evidence/detail/simd/pairs.hpp>
#include <evidence/detail/tabulate.hpp>
#include <evidence/detail/threads.hpp>
#include <evidence/detail/view.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>

namespace evidence::detail {

/// Turns many columns of like size by the eigenvectors of their Gram matrix. That is orthogonal, so
/// it loses nothing, and leaves Jacobi's method two or three sweeps in place of a dozen. Graded
/// columns, largest first, converge quickly as they are.
template <class Real>
void prepare_for_jacobi(Matrix<Real>& columns, Index length, int allowed_threads) {
  if (columns.cols() < 48) return;
  const View<Real> active = view_of(columns).middle_rows(0, length);
  const Real largest = safe_norm(active.column(0));
  if (largest > Real{1e5} * safe_norm(active.column(active.cols - 1))) return;
  const Vector<Real> scale = filled(length, unit_scale(largest));
  SymmetricEigen<Real>(gram_of(active, scale.data(), allowed_threads))
      .multiply(columns, allowed_threads);
}

/// One-sided Jacobi: rotates pairs of columns until their first `length` entries are orthogonal,
/// and carries the other entries along. Every row is transformed on its own, so small rows keep
/// their digits beside large ones, and so do small singular values.
template <class Real>
class JacobiSweeps {
 public:
  JacobiSweeps(const Matrix<Real>& columns, Index length)
      : length_(padded(length)),
        room_(length_, columns.cols()),
        carried_(tabulate(columns.rows() - length, columns.cols(),
                          [&](Index i, Index j) { return columns(length + i, j); })) {
    room_.set_zero();
    view_of(columns).middle_rows(0, length).copy_to(room_.data(), length_);
    squares_ =
        tabulate(columns.cols(), [&](Index j) { return dot(column(j), column(j), length_); });
  }

  void run(int allowed_threads) {
    const Index count = squares_.size();
    // Two groups of columns fit in the second-level cache.
    const Index group = std::max<Index>(4, 32768 / std::max<Index>(length_, 512));
    const Index groups = (count + group - 1) / group;
    const auto round_work = 8.0 * static_cast<double>(count * group * length_);
    const Index threads = threads_for(allowed_threads, round_work);
    constexpr int most_sweeps = 60;  // Convergence is quadratic, and takes about ten.
    std::atomic<bool> rotated{count > 1};
    for (int sweep = 0; sweep < most_sweeps && rotated.exchange(false); ++sweep) {
      // Groups whose numbers have the same sum modulo `groups` pair off without overlap.
      for (Index round = 0; round < groups; ++round) {
        in_parallel(threads, [&](Index part) {
          for (Index a = 0, turn = 0; a < groups; ++a) {
            const Index b = (round + groups - a) % groups;
            if (a > b || turn++ % threads != part) continue;
            if (sweep_groups(a * group, b * group, group)) rotated = true;
          }
        });
      }
    }
  }

  const Vector<Real>& squared_norms() const { return squares_; }
  const Real* column(Index j) const { return &room_(0, j); }
  const Matrix<Real>& carried() const { return carried_; }

 private:
  bool sweep_groups(Index first_a, Index first_b, Index group) {
    const Index count = squares_.size();
    bool rotated = false;
    for (Index i = first_a; i < std::min(count, first_a + group); ++i) {
      for (Index j = std::max(i + 1, first_b); j < std::min(count, first_b + group); ++j) {
        if (orthogonalise(i, j)) rotated = true;
      }
    }
    return rotated;
  }

  bool orthogonalise(Index i, Index j) {
    Real* a = room_.data() + i * length_;
    Real* b = room_.data() + j * length_;
    const auto [overlap, magnitude] = dot_with_magnitude<Real>(a, b, length_);
    // Stricter than a bound on the cosine, which would let a large column leak into a small one.
    const Real floor = std::max(magnitude, std::min(squares_(i), squares_(j)));
    if (!(std::abs(overlap) > 4 * epsilon<Real> * floor)) return false;
    const Real cotangent = (squares_(j) - squares_(i)) / (2 * overlap);
    const Real size = std::abs(cotangent);
    const Real secant = size > 1 / epsilon<Real> ? size : std::sqrt(1 + size * size);
    const Real tangent = std::copysign(1 / (size + secant), cotangent);
    const Real c = 1 / std::sqrt(1 + tangent * tangent);
    const Real s = c * tangent;
    const TwoSums<Real> squares = run_kernel<RotateKernel, Real>(a, b, length_, c, s);
    squares_(i) = squares.first;
    squares_(j) = squares.second;
    RotateKernel<Real>::template simd<Portable>(&carried_(0, i), &carried_(0, j), carried_.rows(),
                                                c, s);
    return true;
  }

  Index length_;
  AlignedMatrix<Real> room_;
  Matrix<Real> carried_;
  Vector<Real> squares_;
};

}  // namespace evidence::detail
