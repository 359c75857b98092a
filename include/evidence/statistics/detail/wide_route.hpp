#pragma once

#include <evidence/detail/handles.hpp>
#include <evidence/statistics/detail/refined_route.hpp>

#include <cmath>
#include <optional>
#include <utility>

namespace evidence::detail {

/// Through Phi Phi', for a summary that holds its few rows as they are. The matrix that is
/// decomposed is A = Phi' times a power of two, so its eigenvectors are U.
template <class Real>
class WideRoute {
 public:
  explicit WideRoute(ScaledProblem<Real>& problem)
      : problem_(problem),
        result_(problem.result),
        size_(problem.scatter.pending_count),
        phi_{problem.scatter.pending.data(), size_, problem.features, 1,
             problem.scatter.pending.rows()},
        unit_(unit_scale(problem.largest_norm())),
        scale_(tabulate(problem.features, [&](Index j) { return problem.scale(j) * unit_; })) {}

  /// With `must_answer` it never gives up, however inaccurate.
  EVIDENCE_COLD bool run(bool must_answer) {
    const Matrix<Real> gram = gram_of(phi_.transposed(), scale_.data(), result_.threads);
    SymmetricEigen<Real> eigen(gram);
    const Vector<Real>& s = eigen.values();
    Index rank = 0;
    while (rank < size_ && s(rank) > 16 * epsilon<Real> * s(0)) ++rank;
    result_.eigenvalues = tabulate(rank, [&](Index i) { return s(i) / unit_ / unit_; });
    result_.solver = Solver::fast;
    result_.gram_error = rank < size_ || rank == 0 ? 1 : gram_error * s(0) / s(rank - 1);
    problem_.set_uniform_sensitivities();
    if (must_answer || problem_.is_accurate()) {
      finish(RefinedEigen<Real>(std::move(eigen)));
    } else if (!refined(std::move(eigen), max_over(size_, [&](Index i) { return gram(i, i); }))) {
      return false;
    }
    result_.directions = share<WideDirections<Real>, Directions<Real>>(
        std::move(*vectors_), std::move(problem_.scatter.pending), result_.frame.scale,
        square_roots(result_.eigenvalues), result_.threads);
    return true;
  }

 private:
  static constexpr Real gram_error = 2 * epsilon<Real>;

  EVIDENCE_COLD bool refined(SymmetricEigen<Real> eigen, Real largest_square) {
    if (!repays_refinement(size_, phi_.cols)) return false;
    const Vector<Real> noise = problem_.rank_noise();
    const Real all_noise = sum_over(noise.size(), noise) * unit_ * unit_;

    const auto pass = [&](const Matrix<Real>& combinations, bool with_cross) {
      return row_products<Real>(
          phi_.cols, combinations, with_cross, result_.threads,
          [&](Index first, Index count, Matrix<Real>& room) { return read(first, count, room); });
    };
    const auto null_test = [&](const Matrix<Real>& x, Real /*bound*/) { return is_null(x, noise); };
    RefinementProblem<Real> task;
    task.rows = phi_.cols;
    task.most_rank = result_.frame.most_rank();
    task.moments.resize(0, size_);
    task.gram_error = gram_error;
    task.tolerance = problem_.tolerance();
    task.least_kept =
        least_refined_eigenvalue(std::sqrt(largest_square), task.tolerance, all_noise);
    task.most_null = all_noise;
    task.budget = jacobi_cost(size_, phi_.cols);
    task.threads = result_.threads;

    Refinement<Real> refinement(std::move(eigen), std::move(task));
    if (!refinement.run(pass, null_test)) return false;
    result_.eigenvalues = tabulate(
        refinement.rank(), [&](Index i) { return refinement.eigenvalue(i) / unit_ / unit_; });
    const Real error = refinement.error();
    finish(std::move(refinement).vectors());
    return accept_refined(problem_, error);
  }

  /// These rows of A, which are columns of Phi.
  View<Real> read(Index first, Index count, Matrix<Real>& room) const {
    room.resize(size_, count);
    for (Index j = 0; j < count; ++j) {
      shift_and_scale<Real>(&room(0, j), &phi_(0, first + j), size_, 0, scale_(first + j));
    }
    return view_of(room).transposed();
  }

  /// Whether the part of every column along the rows of x is within its own noise.
  bool is_null(const Matrix<Real>& x, const Vector<Real>& noise) const {
    const Matrix<Real> parts = product_of(view_of(x), phi_, result_.threads);
    for (Index j = 0; j < phi_.cols; ++j) {
      const auto square = [&](Index i) { return squared(parts(i, j) * problem_.scale(j)); };
      if (!(sum_over(x.rows(), square) <= noise(j))) return false;
    }
    return true;
  }

  void finish(RefinedEigen<Real> vectors) {
    const Index rank = result_.rank();
    for (Index k = 0; k < problem_.target_count(); ++k) {
      const Index j = problem_.features + k;
      const Vector<Real> y = vectors.components_of(tabulate(
          size_, [&](Index i) { return problem_.scatter.pending(i, j) * problem_.scale(j); }));
      problem_.target(k).components = tabulate(rank, [&](Index i) { return y(i); });
      problem_.target(k).residual = dot(y.data() + rank, y.data() + rank, size_ - rank);
    }
    vectors_.emplace(std::move(vectors));
  }

  ScaledProblem<Real>& problem_;
  Decomposition<Real>& result_;
  Index size_;
  View<Real> phi_;
  Real unit_;
  Vector<Real> scale_;
  std::optional<RefinedEigen<Real>> vectors_;
};

}  // namespace evidence::detail
