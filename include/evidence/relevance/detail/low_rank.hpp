#pragma once

#include <evidence/detail/simd/product.hpp>
#include <evidence/relevance/detail/one_alpha.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <utility>
#include <vector>

namespace evidence::detail {

/// A smooth kernel's N columns lie, to within rounding, in a space of a few dozen dimensions. This
/// finds an orthonormal basis U of it in one pass, and replaces each column by its coordinates. The
/// inner products stay, so a search gives the same answer without the N x N matrix.
template <class Real>
class LowRankColumns {
 public:
  /// Makes feature j, and sets its size in the columns. Several threads may call it at once.
  using Make = std::function<void(Index, Vector<Real>&)>;

  LowRankColumns(Columns<Real>& columns, Make make)
      : columns_(columns),
        make_(std::move(make)),
        height_(columns.height()),
        basis_(whole_product_rows(height_), 0),
        coordinates_(static_cast<std::size_t>(columns.features())) {}

  /// Stores the coordinates in the columns, unless they need more than `most_rank` dimensions.
  bool store(Index most_rank) && {
    const std::vector<Index> order = spread_order(columns_.features());
    // Batches double in size: the early ones find nearly all of U, and the later only confirm it.
    for (Index first = 0, count = 0; first < count_of(order); first += count) {
      count = std::min(std::max(first, block), count_of(order) - first);
      for (const Index j : project(&item(order, first), count)) {
        if (!absorb(j, most_rank)) return false;
      }
    }
    // The last row holds what no feature can give of the target.
    Vector<Real> target = coordinates_of(columns_.target);
    target.conservativeResize(rank_ + 1);
    target(rank_) = safe_norm(columns_.target);
    columns_.target = std::move(target);
    columns_.stored = tabulate(rank_ + 1, columns_.features(), [&](Index i, Index j) {
      return i < item(coordinates_, j).size() ? item(coordinates_, j)(i) : 0;
    });
    return true;
  }

 private:
  /// Columns to a matrix product: enough to repay reading U.
  static constexpr Index block = 32;

  /// Finds the coordinates of the columns that lie in U, and returns the others.
  std::vector<Index> project(const Index* batch, Index count) {
    const View<Real> basis{basis_.data(), height_, rank_, 1, basis_.rows()};
    const Matrix<Real> transposed =
        tabulate(whole_product_rows(rank_), height_,
                 [&](Index i, Index k) { return i < rank_ ? basis(k, i) : 0; });
    const auto work = static_cast<double>(count * height_) * static_cast<double>(100 + 4 * rank_);
    const Index threads = threads_for(columns_.threads, work);
    in_parallel(rank_ > 0 ? threads : 1, [&](Index part) {
      Vector<Real> values;
      Matrix<Real> rest = Matrix<Real>::Zero(basis_.rows(), block);
      Matrix<Real> along(transposed.rows(), block);
      for_each_block(rank_ > 0 ? count : 0, block, part, threads, [&](Index first, Index size) {
        for (Index k = 0; k < size; ++k) {
          make_(batch[first + k], values);
          std::copy_n(values.data(), height_, &rest(0, k));
        }
        along.setZero();
        add_product(along, transposed, View<Real>{rest.data(), height_, size, 1, rest.rows()});
        const Matrix<Real> less =
            tabulate(rank_, size, [&](Index i, Index k) { return -along(i, k); });
        add_product(rest, basis_, view_of(less));
        for (Index k = 0; k < size; ++k) {
          const Index j = batch[first + k];
          if (dot(&rest(0, k), &rest(0, k), height_) > squared(columns_.noise(j))) continue;
          item(coordinates_, j) = tabulate(rank_, [&](Index i) { return along(i, k); });
        }
      });
    });
    std::vector<Index> others;
    std::copy_if(batch, batch + count, std::back_inserter(others),
                 [&](Index j) { return item(coordinates_, j).size() == 0; });
    return others;
  }

  /// Finds column j's coordinates, with a new direction if it needs one and there is room.
  bool absorb(Index j, Index most_rank) {
    Vector<Real> rest;
    make_(j, rest);
    Vector<Real>& along = item(coordinates_, j) = coordinates_of(rest);
    const Real norm = safe_norm(rest);
    if (norm <= columns_.noise(j)) return true;
    if (rank_ >= most_rank) return false;
    basis_.conservativeResize(Eigen::NoChange, rank_ + 1);
    std::fill_n(&basis_(0, rank_), basis_.rows(), Real{0});
    shift_and_scale<Real>(&basis_(0, rank_), rest.data(), height_, 0, 1 / norm);
    along.conservativeResize(++rank_);
    along(rank_ - 1) = norm;
    return true;
  }

  /// Takes them out of `rest`. The second round removes the rounding of the first.
  Vector<Real> coordinates_of(Vector<Real>& rest) const {
    Vector<Real> along = filled<Real>(rank_, 0);
    for (int round = 0; round < 2; ++round) move_along(basis_, rank_, rest, along.data());
    return along;
  }

  Columns<Real>& columns_;
  Make make_;
  Index height_;
  Index rank_ = 0;
  Matrix<Real> basis_;                     ///< U, above the zeros that `add_product` needs
  std::vector<Vector<Real>> coordinates_;  ///< each along the directions known when it was read
};

}  // namespace evidence::detail
