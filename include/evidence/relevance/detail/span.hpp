#pragma once

#include <evidence/detail/simd/triples.hpp>
#include <evidence/relevance/detail/columns.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace evidence::detail {

/// Takes from `rest` its parts along the first `count` of these orthonormal columns, and adds their
/// sizes to `along`.
template <class Real>
void move_along(const Matrix<Real>& directions, Index count, Vector<Real>& rest, Real* along) {
  for (Index i = 0; i < count; ++i) {
    const Real part = dot<Real>(rest.data(), &directions(0, i), rest.size());
    subtract_multiple<Real>(rest.data(), &directions(0, i), rest.size(), part);
    along[i] += part;
  }
}

/// An orthonormal basis U of the columns chosen so far, by Gram and Schmidt's method, with each
/// column of [Phi t] split into its coordinates along U and a part that is left. A search then
/// works on size() numbers a column, squares nothing, and reads the data only to extend U.
template <class Real>
class Span {
 public:
  explicit Span(const Columns<Real>& columns)
      : columns_(columns),
        last_(columns.features()),
        directions_(columns.height(), 0),
        coordinates_(0, last_ + 1),
        residual_(columns.target),
        left_(columns.norms.cwiseAbs2()),
        measured_(left_),
        cross_(Vector<Real>::Zero(last_)),
        lengths_(filled(last_, columns.height())) {
    left_(last_) = residual_.squaredNorm();
    for (Index j = 0; j < columns.stored.cols(); ++j) {
      Index length = columns.height();
      while (length > 0 && columns.stored(length - 1, j) == 0) --length;
      lengths_(j) = std::min(padded(length), columns.height());
    }
    read_columns();
  }

  const Columns<Real>& columns() const { return columns_; }
  Index size() const { return count_of(generators_); }
  bool is_full() const { return size() >= std::min(columns_.frame.most_rank(), columns_.height()); }
  const std::vector<Index>& generators() const { return generators_; }

  /// U'[Phi t], in the first size() rows. The generators' columns form an upper triangle.
  const Matrix<Real>& coordinates() const { return coordinates_; }

  /// The squared norm of column j's part off the span; exactly 0 for a feature's rounding.
  Real left(Index j) const { return left_(j); }

  /// The product of that part with the target's.
  Real cross(Index j) const { return cross_(j); }

  /// That part itself.
  Vector<Real> remainder(Index j) const {
    if (left_(j) == 0) return Vector<Real>::Zero(columns_.height());
    if (j == last_) return residual_;
    Vector<Real> room;
    return remainder(j, columns_.column(j, room));
  }

  /// The feature that would take most from the least-squares residual, or -1. Ties go to the first.
  Index most_useful() const {
    Index best = -1;
    Real most = 0;
    for (Index j = 0; j < last_; ++j) {
      if (left_(j) == 0 || squared(cross_(j)) <= most * left_(j)) continue;
      best = j;
      most = squared(cross_(j)) / left_(j) * (1 + std::sqrt(epsilon<Real>));
    }
    return best;
  }

  /// Brings column j into the span. Returns whether that took a new direction.
  bool extend(Index j) {
    if (left_(j) == 0) return false;
    Vector<Real> direction = remainder(j);
    const Real norm = std::sqrt(orthogonalise(direction, j));
    left_(j) = cross_(j) = 0;
    if (norm <= columns_.noise(j)) return false;
    make_room();
    directions_.col(size()) = direction / norm;
    coordinates_(size(), j) = norm;
    generators_.push_back(j);
    orthogonalise(residual_, last_);
    left_(last_) = orthogonalise(residual_, last_);
    read_columns();
    if (is_full()) {
      left_.setZero();
      cross_.setZero();
    }
    return true;
  }

  /// The weights on the generators that give these coordinates.
  Vector<Real> solve(Vector<Real> along) const {
    for (Index i = size() - 1; i >= 0; --i) {
      const Real* column = &coordinates_(0, item(generators_, i));
      along(i) /= column[i];
      subtract_multiple(along.data(), column, i, along(i));
    }
    return along;
  }

  /// The weights on the generators that come nearest to column j.
  Vector<Real> weights_for(Index j) const { return solve(coordinates_.col(j).head(size())); }

  /// The inverse of the generators' triangle.
  Matrix<Real> inverse() const {
    Matrix<Real> result = Matrix<Real>::Identity(size(), size());
    for (Index i = 0; i < size(); ++i) result.col(i) = solve(result.col(i));
    return result;
  }

 private:
  Vector<Real> remainder(Index j, const Real* column) const {
    Vector<Real> rest = Eigen::Map<const Vector<Real>>(column, columns_.height());
    for (Index i = 0; i < size(); ++i) {
      subtract_multiple(rest.data(), &directions_(0, i), rest.size(), coordinates_(i, j));
    }
    return rest;
  }

  /// Moves what `rest` has along U to column j's coordinates, and returns its squared norm.
  Real orthogonalise(Vector<Real>& rest, Index j) {
    move_along(directions_, size(), rest, coordinates_.col(j).data());
    return rest.squaredNorm();
  }

  void make_room() {
    if (size() < directions_.cols()) return;
    const Index room = std::min(size() + size() / 2 + 16, columns_.height());
    const auto numbers =
        static_cast<double>(room) * static_cast<double>(columns_.height() + 2 * last_);
    require_memory<Real>("the matrices of this fit", numbers, columns_.memory_limit);
    directions_.conservativeResize(Eigen::NoChange, room);
    coordinates_.conservativeResize(room, Eigen::NoChange);
    coordinates_.bottomRows(room - size()).setZero();
  }

  /// One pass over the features that are not yet in the span.
  void read_columns() {
    const auto open = static_cast<double>((left_.array() > 0).count() * columns_.height());
    const Index threads = threads_for(columns_.threads, open * (columns_.compute ? 40 : 4));
    in_parallel(threads, [&](Index part) {
      Vector<Real> room;
      for_each_block(last_, 1, part, threads, [&](Index j, Index /*count*/) {
        if (left_(j) > 0) read(j, columns_.column(j, room));
      });
    });
  }

  void read(Index j, const Real* column) {
    const Real* target = residual_.data();
    const Real* newest = size() > 0 ? &directions_(0, size() - 1) : target;
    const auto [along, cross] =
        run_kernel<TwoDotsKernel, Real>(column, newest, target, lengths_(j));
    if (size() > 0) {
      coordinates_(size() - 1, j) = along;
      left_(j) -= along * along;
    }
    // Once the subtractions have cancelled half the digits, measure afresh.
    if (left_(j) < std::sqrt(epsilon<Real>) * measured_(j)) {
      left_(j) = measured_(j) = remainder(j, column).squaredNorm();
    }
    if (left_(j) <= squared(columns_.noise(j))) left_(j) = 0;
    cross_(j) = left_(j) > 0 ? cross : 0;
  }

  const Columns<Real>& columns_;
  Index last_;  ///< the target's column
  std::vector<Index> generators_;
  Matrix<Real> directions_;
  Matrix<Real> coordinates_;
  Vector<Real> residual_;
  Vector<Real> left_;
  Vector<Real> measured_;  ///< `left_` when it was last found without subtraction
  Vector<Real> cross_;
  Vector<Index> lengths_;  ///< of the features, less most of a triangular factor's zeros
};

}  // namespace evidence::detail
