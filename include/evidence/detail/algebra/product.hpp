#pragma once

#include <evidence/detail/simd/product.hpp>
#include <evidence/detail/threads.hpp>
#include <evidence/detail/view.hpp>

#include <algorithm>

namespace evidence::detail {

/// A column-major copy.
template <class Real>
Matrix<Real> matrix_of(const View<Real>& values) {
  Matrix<Real> copy(values.rows, values.cols);
  values.copy_to(copy);
  return copy;
}

/// A B, for any shapes and layouts.
template <class Real>
Matrix<Real> product_of(const View<Real>& a, const View<Real>& b, int allowed_threads) {
  Matrix<Real> result(a.rows, b.cols);
  if (result.size() == 0) return result;
  const Index block = std::min(4 * product_rows, whole_register_rows(a.rows));
  const double operations = 2 * static_cast<double>(result.size()) * static_cast<double>(a.cols);
  const Index threads =
      std::min(threads_for(allowed_threads, operations), (a.rows + block - 1) / block);
  in_parallel(threads, [&](Index part) {
    Matrix<Real> left = zeros<Real>(block, a.cols);
    Matrix<Real> product(block, b.cols);
    for_each_block(a.rows, block, part, threads, [&](Index first, Index count) {
      a.middle_rows(first, count).copy_to(left);
      std::fill_n(product.data(), product.size(), Real{0});
      add_product(product, left, b);
      view_of(product).middle_rows(0, count).copy_to(&result(first, 0), result.rows());
    });
  });
  return result;
}

EVIDENCE_ENTRY_POINT(Matrix<double> product_of(const View<double>&, const View<double>&, int));

}  // namespace evidence::detail
