#pragma once

// The problem of groups in its N x N form, for more columns than rows. The targets' covariance is
// C / beta, with C = I + sum_g v_g K_g and K_g = Phi_g Phi_g', so a step costs N^2 M and not M^3.

#include <evidence/detail/algebra/product.hpp>
#include <evidence/groups/detail/newton_search.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Whether the squares W W' of these groups' columns take at most a few times their memory.
inline bool are_squares_affordable(Index groups, Index height, Index columns) {
  return groups * height <= 8 * columns;
}

/// For each matrix W, given as W', a column with the upper triangle of W W'. Entries off the
/// diagonal are times sqrt 2, so that the inner product of two columns is the trace of a product.
template <class Real>
Matrix<Real> packed_squares(const std::vector<View<Real>>& transposes, int allowed_threads) {
  const auto count = static_cast<Index>(transposes.size());
  const View<Real>* transposed = transposes.data();
  const Index size = transposed->cols;
  Matrix<Real> packed(size * (size + 1) / 2, count);
  const Index work = size * size * sum_over(count, [&](Index k) { return transposed[k].rows; });
  const Index threads = std::min(count, threads_for(allowed_threads, static_cast<double>(work)));
  in_parallel(threads, [&](Index part) {
    Accumulator<Real> square(Form::gram, size);
    for (Index k = part; k < count; k += threads) {
      for (Index j = 0; j < size; ++j) std::fill_n(&square(0, j), j + 1, Real{0});
      square.add(transposed[k], filled<Real>(size, 1));
      for (Index j = 0; j < size; ++j) {
        Real* column = &packed(j * (j + 1) / 2, k);
        shift_and_scale<Real>(column, &square(0, j), j, 0, std::sqrt(Real{2}));
        column[j] = square(j, j);
      }
    }
  });
  return packed;
}

template <class Real>
struct WidePoint;

/// Its products must be in the form of a factor.
template <class Real>
struct WideProblem : GroupProblem<Real> {
  using Point = WidePoint<Real>;

  Matrix<Real> squares;  ///< the K_g, packed; empty if there are too many

  explicit WideProblem(GroupProblem<Real> problem) : GroupProblem<Real>(std::move(problem)) {
    if (!are_squares_affordable(this->groups(), height(), this->products.target())) return;
    std::vector<View<Real>> groups;
    for (Index g = 0; g < this->groups(); ++g)
      groups.push_back(transposed(this->start(g), this->start(g + 1)));
    squares = packed_squares(groups, this->threads);
  }

  Index height() const { return this->products.matrix.rows(); }

  /// Columns `first` to `end`, each as a row.
  View<Real> transposed(Index first, Index end) const {
    return {this->products.matrix.data() + first * height(), end - first, height(), height(), 1};
  }
};

template <class Real>
struct WidePoint {
  Vector<Real> ratios;
  Matrix<Real> factor;  ///< U with U'U = C, in the upper triangle
  Matrix<Real> target;  ///< U'^-1 t, as one column
  Real misfit = 0;      ///< t'C^-1 t
  Real log_evidence = 0;

  WidePoint(const WideProblem<Real>& problem, Vector<Real> at) : ratios(std::move(at)) {
    const Index size = problem.height();
    factor.resize(size, size);
    if (problem.squares.size() > 0) {
      sum_squares(problem.squares);
    } else {
      sum(problem, Form::gram).view().copy_to(factor);
    }
    // Cholesky's method is far quicker, and serves unless a pivot cancels five digits.
    partial_cholesky(factor, tabulate(size, [&](Index i) { return Real{1e-5} * factor(i, i); }));
    if (std::isinf(log_determinant())) {
      sum(problem, Form::triangle).view().transposed().copy_to(factor);
    }
    const Index last = problem.products.target();
    target = whiten(problem, last, last + 1);
    misfit = dot(target.data(), target.data(), size);
    log_evidence = -(problem.cost(misfit) + log_determinant()) / 2;
    if (!std::isfinite(log_evidence)) log_evidence = -infinity<Real>;
  }

  /// U'^-1 times columns `first` to `end`.
  Matrix<Real> whiten(const WideProblem<Real>& problem, Index first, Index end) const {
    const Index size = problem.height();
    Matrix<Real> white(size, end - first);
    const auto solve = [&](RowStrip<Real>& strip, Index from, Index count) {
      strip.load(problem.transposed(first + from, first + from + count));
      strip.solve(factor, 0, size);
      View<Real>{&strip(0, 0), size, count, strip.height, 1}.copy_to(&white(0, from), size);
    };
    for_each_strip<Real>(end - first, size, problem.threads, solve);
    return white;
  }

  /// Group g's white columns, and then the white target.
  Matrix<Real> whiten_with_target(const WideProblem<Real>& problem, Index g) const {
    Matrix<Real> white = whiten(problem, problem.start(g), problem.start(g + 1));
    white.conservativeResize(Eigen::NoChange, problem.width(g) + 1);
    std::copy_n(target.data(), white.rows(), &white(0, problem.width(g)));
    return white;
  }

 private:
  Real log_determinant() const {
    return 2 * sum_over(factor.rows(), [&](Index i) { return std::log(std::abs(factor(i, i))); });
  }

  /// Puts C in `factor`.
  void sum_squares(const Matrix<Real>& squares) {
    factor.setZero();
    for (Index j = 0; j < factor.cols(); ++j) {
      for (Index g = 0; g < ratios.size(); ++g) {
        if (ratios(g) == 0) continue;
        const Real* column = &squares(j * (j + 1) / 2, g);
        subtract_multiple(&factor(0, j), column, j, -ratios(g) / std::sqrt(Real{2}));
        factor(j, j) += ratios(g) * column[j];
      }
      factor(j, j) += 1;
    }
  }

  /// C, from the columns themselves.
  Accumulator<Real> sum(const WideProblem<Real>& problem, Form form) const {
    const Index size = problem.height();
    const Elimination<Real> active = problem.elimination(ratios);
    Matrix<Real> columns(size, active.size());
    for (Index j = 0; j < active.size(); ++j) {
      shift_and_scale<Real>(&columns(0, j), &problem.products.matrix(0, active.column(j)), size, 0,
                            active.deviation(j));
    }
    const Index threads = threads_for(problem.threads, static_cast<double>(columns.size() * size));
    return accumulate<Real>(form, size, threads, [&](Accumulator<Real>& part_sum, Index part) {
      for (Index i = 0; i < size && part == 0; ++i) part_sum(i, i) = 1;
      part_sum.add(view_of(columns).transposed(), filled<Real>(size, 1), nullptr, part, threads);
    });
  }
};

/// tr(W_j W_j' W_k W_k') = |W_j'W_k|^2 for each pair of these matrices, in the upper triangle.
template <class Real>
Matrix<Real> traces_by_overlaps(const std::vector<Matrix<Real>>& whites, Index columns) {
  const auto count = static_cast<Index>(whites.size());
  const Matrix<Real>* white = whites.data();
  Matrix<Real> traces = Matrix<Real>::Zero(count, count);
  Matrix<Real> all(white->rows(), columns);
  std::vector<Index> owners;
  for (Index k = 0; k < count; ++k) {
    std::copy_n(white[k].data(), white[k].size(), &all(0, static_cast<Index>(owners.size())));
    owners.insert(owners.end(), static_cast<std::size_t>(white[k].cols()), k);
  }
  const Index* owner = owners.data();
  const View<Real> rows = view_of(all).transposed();
  for_each_block(columns, 4 * product_rows, 0, 1, [&](Index first, Index size) {
    const Matrix<Real> overlaps = product_of<Real>(
        rows.middle_rows(first, size), rows.middle_rows(first, columns - first).transposed(), 1);
    for (Index j = 0; j < overlaps.cols(); ++j) {
      for (Index i = 0; i < std::min(size, j + 1); ++i) {
        const bool stands_for_two = i < j && owner[first + i] == owner[first + j];
        traces(owner[first + i], owner[first + j]) +=
            (stands_for_two ? 2 : 1) * squared(overlaps(i, j));
      }
    }
  });
  return traces;
}

/// Where the evidence rises all the way to no noise, it does so as -exp(-s) along the direction s
/// that scales all ratios, and Newton's steps in s are of 1 for ever. This takes s out of the
/// Hessian, and moves along it by several.
template <class Real>
void hasten_to_no_noise(GroupDerivatives<Real>& local, Real freedom) {
  const Index size = local.size();
  const auto total = [&](const Vector<Real>& values) {
    return sum_over(size, [&](Index j) { return values(j); });
  };
  const Vector<Real> sums = tabulate(
      size, [&](Index k) { return sum_over(size, [&](Index j) { return local.hessian(j, k); }); });
  // The test of `is_vanishing`, for the noise.
  const Real slope = -total(local.gradient);
  if (!(freedom - total(local.gammas) < Real{0.25} && slope > 0 && 2 * slope > total(sums))) return;
  local.common_step = 4;
  const auto count = static_cast<Real>(size);
  for (Index k = 0; k < size; ++k) {
    for (Index j = 0; j < size; ++j) {
      local.hessian(j, k) -= (sums(j) + sums(k) - total(sums) / count) / count;
    }
  }
}

/// With the white target y, the white columns W_j times sqrt(v_j), z_j = W_j W_j'y and q_j = y'z_j,
///   2 g_j  = gamma_j - beta q_j,   gamma_j = |W_j|^2,
///   2 H_jk = [j = k] 2 g_j + 2 beta z_j'z_k + c'' q_j q_k - tr(W_j W_j' W_k W_k').
template <class Real>
GroupDerivatives<Real> derivatives_at(const WideProblem<Real>& problem,
                                      const WidePoint<Real>& point) {
  GroupDerivatives<Real> local;
  const Index height = problem.height();
  std::vector<Matrix<Real>> whites;
  for (Index g = 0; g < problem.groups(); ++g) {
    if (point.ratios(g) == 0) continue;
    local.groups.push_back(g);
    Matrix<Real>& white =
        whites.emplace_back(point.whiten(problem, problem.start(g), problem.start(g + 1)));
    shift_and_scale<Real>(white.data(), white.data(), white.size(), 0, std::sqrt(point.ratios(g)));
  }
  const Real beta = problem.cost.beta(point.misfit);
  Matrix<Real> fitted = Matrix<Real>::Zero(height, local.size());
  Vector<Real> sizes = local.gammas = local.gradient = filled<Real>(local.size(), 0);
  for (Index j = 0; j < local.size(); ++j) {
    const Matrix<Real>& white = whites.data()[j];
    for (Index i = 0; i < white.cols(); ++i) {
      const Real weight = dot(&white(0, i), point.target.data(), height);
      subtract_multiple(&fitted(0, j), &white(0, i), height, -weight);
      sizes(j) += squared(weight);
    }
    local.gammas(j) = dot(white.data(), white.data(), white.size());
    local.gradient(j) = (local.gammas(j) - beta * sizes(j)) / 2;
  }
  // For M columns in G groups, the squares cost about N^2 (M + G^2 / 2), and the overlaps N M^2.
  const Index columns = sum_over(local.size(), [&](Index j) { return whites.data()[j].cols(); });
  Matrix<Real> traces;
  if (columns > 2 * height && are_squares_affordable(local.size(), height, columns)) {
    std::vector<View<Real>> views;
    for (const Matrix<Real>& white : whites) views.push_back(view_of(white).transposed());
    traces = gram_of<Real>(view_of(packed_squares(views, problem.threads)), nullptr, 1);
  } else {
    traces = traces_by_overlaps(whites, columns);
  }
  local.hessian = tabulate(local.size(), local.size(), [&](Index j, Index k) {
    return (j == k ? local.gradient(j) : 0) +
           beta * dot<Real>(&fitted(0, j), &fitted(0, k), height) +
           (problem.cost.curvature(point.misfit) * sizes(j) * sizes(k) -
            traces(std::min(j, k), std::max(j, k))) /
               2;
  });
  if (!problem.cost.fixed_beta) hasten_to_no_noise(local, problem.cost.freedom);
  return local;
}

/// Takes each pruned group in turn to its best ratio. A group in the model would need a
/// factorisation of its own, so it gets Newton's steps alone.
template <class Real>
Vector<Real> sweep_groups(const WideProblem<Real>& problem, const WidePoint<Real>& start) {
  Vector<Real> ratios = start.ratios;
  std::optional<WidePoint<Real>> point = start;
  for (Index g = 0; g < problem.groups(); ++g) {
    if (ratios(g) > 0) continue;
    if (!point) point.emplace(problem, ratios);
    const Matrix<Real> white = point->whiten_with_target(problem, g);
    CrossProducts<Real> products{Form::gram,
                                 gram_of<Real>(view_of(white), nullptr, problem.threads)};
    const GroupProblem<Real> alone{std::move(products), {0, problem.width(g)}, problem.cost};
    ratios(g) = OneGroup<Real>(alone, 0).best_ratio(0);
    if (ratios(g) > 0) point.reset();
  }
  return ratios;
}

}  // namespace evidence::detail
