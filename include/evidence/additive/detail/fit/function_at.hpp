#pragma once

// A layout's function at any rows, for given weights.

#include <evidence/additive/detail/fit/split.hpp>
#include <evidence/posterior/detail/predict.hpp>

namespace evidence::detail {

template <class Real>
struct RowMoments {
  Vector<Real> means;
  Vector<Real> variances;
};

template <class Real>
RowMoments<Real> moments_of(const Gaussian<Real>& gaussian, const Design<Real>& design) {
  RowMoments<Real> moments{Vector<Real>(design.rows()), Vector<Real>(design.rows())};
  predict_rows<Real>(gaussian, design, moments.means.data(), moments.variances.data());
  return moments;
}

/// Calls task(first, rows of x) for blocks of x, on as many threads as that many operations a row
/// repay.
template <class Real, class Task>
void for_each_share(const View<Real>& x, int allowed_threads, Index operations, const Task& task) {
  const Index threads = threads_for(allowed_threads, static_cast<double>(x.rows * operations));
  in_parallel(threads, [&](Index part) {
    for_each_block(x.rows, 960, part, threads,
                   [&](Index first, Index count) { task(first, x.middle_rows(first, count)); });
  });
}

/// sums += Phi w
template <class Real>
void add_products(Design<Real> design, const Vector<Real>& weights, Real* sums) {
  const View<Real> phi = design.block(0, design.rows());
  for (Index j = 0; j < phi.cols && phi.row_step == 1; ++j)
    subtract_multiple<Real>(sums, &phi(0, j), phi.rows, -weights(j));
  for (Index i = 0; i < phi.rows && phi.row_step != 1; ++i) {
    sums[i] += phi.col_step == 1
                   ? dot(&phi(i, 0), weights.data(), phi.cols)
                   : sum_over(phi.cols, [&](Index j) { return phi(i, j) * weights(j); });
  }
}

/// The function with these weights, of which the last is the intercept.
template <class Real>
Vector<Real> function_at(const Layout<Real>& layout, const Vector<Real>& weights,
                         const InputView<Real>& x, int threads) {
  const Index size = layout.columns();
  const AnyBasis<Real>* plain = plain_basis(layout);
  if (x.sparse != nullptr) {
    auto line = Gaussian<Real>::from_root(tabulate(size, [&](Index j) { return weights(j); }),
                                          filled<Real>(size + 1, 0), {}, 0, 0);
    line.centre(size) = weights(size);
    line.active.clear();
    line.threads = threads;
    return predict_mean<Real>(line, {"X", x, plain});
  }
  Vector<Real> values = filled<Real>(x.rows, 0);
  for_each_share(
      x.dense, threads, plain != nullptr ? 20 * size : 200 * layout.size(),
      [&](Index first, const View<Real>& rows) {
        if (plain != nullptr)
          return add_products(Design<Real>("X", rows, plain), weights, &values(first));
        for (Index k = 0, column = 0; k < layout.size(); column += layout.term(k++).columns())
          subtract_multiple<Real>(
              &values(first), layout.term(k).combine(rows, &weights(column)).data(), rows.rows, -1);
      });
  for (Real& value : values) value += weights(size);
  return values;
}

}  // namespace evidence::detail
