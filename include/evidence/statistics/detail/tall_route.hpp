#pragma once

#include <evidence/detail/handles.hpp>
#include <evidence/statistics/detail/refined_route.hpp>

#include <cmath>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Some columns of [Phi T] in internal units: (column - shift) * scale, under the row weights.
template <class Real>
struct InternalColumns {
  std::vector<Index> indices;
  Vector<Real> shift;
  Vector<Real> scale;
  bool is_centred = false;  ///< whether what the shift leaves of the mean is removed too
  Real weight = 0;          ///< the sum of the row weights
};

/// A second pass over the caller's rows, in these columns.
template <class Real>
using Reread = std::function<RowProducts<Real>(const InternalColumns<Real>&, const Matrix<Real>&,
                                               bool with_cross)>;

/// Through Phi'Phi, over the live columns.
template <class Real>
class TallRoute {
 public:
  TallRoute(ScaledProblem<Real>& problem, const Matrix<Real>& gram)
      : problem_(problem), result_(problem.result), gram_(gram), size_(problem.live_count()) {}

  /// From the Gram matrix alone.
  bool direct() {
    const Real gram_error = problem_.scatter.gram_error;
    if (size_ == 0 || size_ > result_.frame.most_rank()) return false;
    if (squared(problem_.spread(problem_.norms)) * gram_error > problem_.tolerance()) return false;
    const Vector<Real>& s = result_.eigenvalues = eigen().values();
    if (!(s(size_ - 1) > 0)) return false;
    result_.solver = Solver::fast;
    result_.gram_error = gram_error * s(0) / s(size_ - 1);
    problem_.set_uniform_sensitivities();
    if (!problem_.is_accurate()) return false;
    const Index targets = problem_.target_count();
    const Index threads =
        threads_for(result_.threads, 100 * static_cast<double>(size_ * size_ * (targets - 1)));
    in_parallel(threads, [&](Index part) {
      for (Index k = part; k < targets; k += threads) {
        const Vector<Real> z =
            eigen_->components_of(tabulate(size_, [&](Index i) { return moment(k, i); }));
        Target<Real>& target = problem_.target(k);
        target.components = tabulate(size_, [&](Index i) { return z(i) / std::sqrt(s(i)); });
        target.residual = squared(problem_.norms(problem_.features + k)) - target.explained();
      }
    });
    problem_.add_residual_errors(filled(size_, squared(problem_.largest_norm())));
    if (!problem_.is_accurate()) return false;
    set_directions(RefinedEigen<Real>(std::move(*eigen_)));
    return true;
  }

  /// With the rows too: the summary's factor if it has one, or else the caller's.
  EVIDENCE_COLD bool refined(const Reread<Real>& reread) {
    const bool has_factor = problem_.scatter.has_factor();
    const Index rows = has_factor ? problem_.scatter.square.rows() + problem_.scatter.pending_count
                                  : static_cast<Index>(result_.frame.rows);
    if (size_ == 0 || !(has_factor || reread) || !repays_refinement(size_, rows)) return false;
    if (problem_.spread(problem_.norms) * epsilon < Real >> problem_.tolerance()) return false;
    const InternalColumns<Real> columns = internal_columns();
    const Matrix<Real> factor = has_factor ? factor_in(columns) : Matrix<Real>();
    const Vector<Real> noise = pick(problem_.rank_noise(), problem_.live_columns);
    const Real most_noise = max_over(size_, noise);

    const auto pass = [&](const Matrix<Real>& combinations, bool with_cross) {
      if (!has_factor) return reread(columns, combinations, with_cross);
      return row_products<Real>(rows, combinations, with_cross, result_.threads,
                                [&](Index first, Index count, Matrix<Real>& /*room*/) {
                                  return view_of(factor).middle_rows(first, count);
                                });
    };
    const auto null_test = [&](const Matrix<Real>& x, Real bound) {
      return is_null(x, bound, noise);
    };
    RefinementProblem<Real> task;
    task.rows = rows;
    task.most_rank = result_.frame.most_rank();
    task.moments =
        tabulate(problem_.target_count(), size_, [&](Index k, Index i) { return moment(k, i); });
    task.gram_error = problem_.scatter.gram_error;
    task.tolerance = problem_.tolerance();
    task.least_kept = least_refined_eigenvalue(problem_.largest_norm(), task.tolerance, most_noise);
    task.most_null = most_noise;
    // QR takes 2 N M^2 operations, at about three quarters of a product's speed.
    task.budget = jacobi_cost(size_, size_) +
                  2.7 * static_cast<double>(rows) * squared(static_cast<double>(size_));
    task.threads = result_.threads;

    Refinement<Real> refinement(std::move(eigen()), std::move(task));
    if (!refinement.run(pass, null_test)) return false;
    const Index rank = refinement.rank();
    result_.eigenvalues = tabulate(rank, [&](Index i) { return refinement.eigenvalue(i); });
    for (Index k = 0; k < problem_.target_count(); ++k) {
      Target<Real>& target = problem_.target(k);
      target.components = tabulate(rank, [&](Index i) { return refinement.component(k, i); });
      target.residual = refinement.residual(k);
    }
    const Real error = refinement.error();
    set_directions(std::move(refinement).vectors());
    return accept_refined(problem_, error);
  }

 private:
  Real moment(Index k, Index i) const { return gram_(problem_.live(i), problem_.features + k); }

  SymmetricEigen<Real>& eigen() {
    if (eigen_) return *eigen_;
    return eigen_.emplace(tabulate(
        size_, size_, [&](Index i, Index j) { return gram_(problem_.live(i), problem_.live(j)); }));
  }

  void set_directions(RefinedEigen<Real> vectors) {
    result_.directions = share<TallDirections<Real>, Directions<Real>>(
        std::move(vectors), result_.rank(), problem_.live_columns, problem_.features,
        result_.threads);
  }

  /// The live features, and then the targets.
  InternalColumns<Real> internal_columns() const {
    std::vector<Index> indices = problem_.live_columns;
    for (Index j = problem_.features; j < problem_.norms.size(); ++j) indices.push_back(j);
    const Vector<Real> centres = tabulate(problem_.norms.size(), [&](Index j) {
      return j < problem_.features ? result_.frame.centre(j)
                                   : problem_.target(j - problem_.features).centre;
    });
    return {indices, pick(centres, indices), pick(problem_.scale, indices),
            result_.frame.is_centred(), result_.frame.weight};
  }

  Matrix<Real> factor_in(const InternalColumns<Real>& columns) const {
    const Matrix<Real> whole = problem_.scatter.factor(problem_.scale);
    return tabulate(whole.rows(), columns.scale.size(),
                    [&](Index i, Index j) { return whole(i, columns.indices.data()[j]); });
  }

  /// Whether |Phi v|^2 <= sum_j noise_j v_j^2 for every v in the span of the rows of x. So a small
  /// column's own direction is not mistaken for the rounding of large ones.
  static bool is_null(const Matrix<Real>& x, Real bound, const Vector<Real>& noise) {
    const Real most = max_over(noise.size(), noise);
    const Vector<Real> roots =
        tabulate(noise.size(), [&](Index j) { return std::sqrt(noise(j) / most); });
    const SymmetricEigen<Real> allowed(gram_of(view_of(x).transposed(), roots.data(), 1));
    return bound <= most * allowed.values()(x.rows() - 1);
  }

  ScaledProblem<Real>& problem_;
  Decomposition<Real>& result_;
  const Matrix<Real>& gram_;
  Index size_;
  std::optional<SymmetricEigen<Real>> eigen_;
};

}  // namespace evidence::detail
