#pragma once

#include <evidence/detail/algebra/row_products.hpp>
#include <evidence/statistics/detail/rows.hpp>
#include <evidence/statistics/detail/tall_route.hpp>

#include <algorithm>
#include <cmath>
#include <type_traits>

namespace evidence::detail {

/// Reads blocks of a batch in internal units, with a last column of ones, scaled to a norm of 1.
template <class Scalar>
struct InternalRowReader {
  using Real = Work<Scalar>;

  Rows<Scalar> rows;
  const InternalColumns<Real>* columns;

  View<Real> operator()(Index first, Index count, Matrix<Real>& room) {
    const View<Scalar> phi = rows.design.block(first, count);
    const View<Scalar> t = rows.targets.middle_rows(first, count);
    const Vector<Real> roots =
        tabulate(count, [&](Index i) { return std::sqrt((*rows.weights)(first + i)); });
    // The copy follows the source through memory.
    return phi.col_step == 1 ? by_rows(phi, t, roots, room) : by_columns(phi, t, roots, room);
  }

 private:
  View<Real> by_rows(const View<Scalar>& phi, const View<Scalar>& t, const Vector<Real>& roots,
                     Matrix<Real>& room) const {
    const Index size = columns->scale.size();
    const Index features = size - t.cols;
    const Index* indices = columns->indices.data();
    const Real* shift = columns->shift.data();
    const Real* scale = columns->scale.data();
    room.resize(size + 1, phi.rows);
    for (Index i = 0; i < phi.rows; ++i) {
      Real* row = &room(0, i);
      const Real root = roots(i);
      const auto put = [&](Index j, Real value) { row[j] = (value - shift[j]) * scale[j] * root; };
      for (Index j = 0; j < features; ++j) put(j, (&phi(i, 0))[indices[j]]);
      for (Index k = 0; k < t.cols; ++k) put(features + k, t(i, k));
      row[size] = root / std::sqrt(columns->weight);
    }
    return view_of(room).transposed();
  }

  View<Real> by_columns(const View<Scalar>& phi, const View<Scalar>& t, const Vector<Real>& roots,
                        Matrix<Real>& room) const {
    const Index size = columns->scale.size();
    const auto source = [&](Index j) {
      const Index index = columns->indices.data()[j];
      return index < phi.cols ? phi.column(index) : t.column(index - phi.cols);
    };
    room.resize(phi.rows, size + 1);
    for (Index j = 0; j < size; ++j) {
      // A column's share of a block is too short for the processor to see it coming.
      if (j + 2 < size) prefetch(source(j + 2));
      Real* column = &room(0, j);
      shift_and_scale(column, contiguous(source(j), column), phi.rows, columns->shift(j),
                      columns->scale(j));
    }
    std::fill_n(&room(0, size), phi.rows, 1 / std::sqrt(columns->weight));
    for (Index j = 0; j <= size && rows.weights->given(); ++j) {
      for (Index i = 0; i < phi.rows; ++i) room(i, j) *= roots(i);
    }
    return view_of(room);
  }

  static const Real* contiguous(const View<Scalar>& column, Real* room) {
    if constexpr (std::is_same_v<Scalar, Real>) {
      if (column.row_step == 1) return column.data;
    }
    column.copy_to(room, column.rows);
    return room;
  }
};

/// The `Reread` of a source. The ones ride along as one more column and one more combination, and
/// eliminating them finishes the centring.
template <class Scalar, class Real>
RowProducts<Real> second_pass(const RowSource<Scalar>& source, const InternalColumns<Real>& columns,
                              const Matrix<Real>& combinations, bool with_cross, int threads) {
  const Index count = combinations.rows();
  const Index size = combinations.cols();
  const Matrix<Real> with_ones = tabulate(count + 1, size + 1, [&](Index i, Index j) -> Real {
    if (i < count && j < size) return combinations(i, j);
    return i == count && j == size ? 1 : 0;
  });
  Matrix<Real> gram = zeros<Real>(count + 1, count + 1);
  Matrix<Real> cross = zeros<Real>(count + 1, with_cross ? size + 1 : 0);
  source.for_each_batch([&](const Rows<Scalar>& rows) {
    if (rows.design.rows() == 0) return;
    const RowProducts<Real> batch =
        row_products<Real>(rows.design.rows(), with_ones, with_cross, threads,
                           InternalRowReader<Scalar>{rows, &columns});
    subtract_multiple<Real>(gram.data(), batch.gram.data(), gram.size(), -1);
    subtract_multiple<Real>(cross.data(), batch.cross.data(), cross.size(), -1);
  });
  const Real share = columns.is_centred ? 1 / gram(count, count) : 0;
  const auto centred = [&](const Matrix<Real>& sums) {
    return tabulate(count, std::max<Index>(sums.cols() - 1, 0), [&](Index i, Index j) {
      return sums(i, j) - gram(i, count) * sums(count, j) * share;
    });
  };
  return {centred(gram), centred(cross)};
}

}  // namespace evidence::detail
