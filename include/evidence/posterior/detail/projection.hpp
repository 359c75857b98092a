#pragma once

#include <evidence/detail/simd/pairs.hpp>
#include <evidence/detail/simd/product.hpp>
#include <evidence/detail/view.hpp>
#include <evidence/statistics/detail/decomposition.hpp>

#include <algorithm>
#include <cmath>

namespace evidence::detail {

/// Whether the prior covers directions that the data never saw.
template <class Real>
bool has_unseen_directions(const Decomposition<Real>& data) {
  return data.rank() < data.frame.dimension();
}

/// Takes from an internal vector its part in the data's span, and returns the squared norm left.
/// The difference of squared norms would cancel.
template <class Real>
Real remove_span(const Matrix<Real>& vectors, Real* x) {
  const Index size = vectors.rows();
  Real left = dot<Real>(x, x, size);
  for (Index i = 0; i < vectors.cols(); ++i) {
    left = subtract_multiple(x, &vectors(0, i), size, dot<Real>(x, &vectors(0, i), size));
  }
  return left;
}

/// Tells what is left of phi off the span from the rounding of a phi that lies in it. Under a broad
/// prior and large units, that rounding over alpha could outweigh the noise.
template <class Real>
class UnseenPart {
 public:
  /// From |phi|^2, and the leverage sum_i (v_i'phi)^2 / s_i, in internal units.
  UnseenPart(const Frame<Real>& frame, Real square, Real leverage)
      : frame_(&frame),
        rounding_(2 * frame.rounding()),
        norm_(std::sqrt(square)),
        reach_(std::sqrt(leverage + 1 / frame.weight)) {}

  /// Takes entry j of phi - V V'phi. In the span, phi_j is at most column j's norm times the reach.
  void add(Index j, Real entry) {
    const Real centre = std::abs(frame_->centre(j)) * frame_->scale(j);
    const Real size = std::min(frame_->raw_norms(j) * reach_, norm_ + centre);
    if (!(std::abs(entry) <= rounding_ * size)) square_ += entry * entry;
  }

  Real squared_norm() const { return square_; }

 private:
  const Frame<Real>* frame_;
  Real rounding_;
  Real norm_;
  Real reach_;
  Real square_ = 0;
};

/// sums += weight * values^2
template <class Real>
void add_squares(Vector<Real>& sums, const Real* values, Real weight) {
  sums += Eigen::Map<const Vector<Real>>(values, sums.size()).cwiseAbs2() * weight;
}

/// A block of new rows of Phi, split along the eigenvectors. Each thread keeps one, and reuses it.
/// Its matrices are padded with rows of zeros.
template <class Real>
class Projection {
 public:
  explicit Projection(const Decomposition<Real>& data) : data_(&data) {}

  /// Rows to a block, for the cache.
  static Index block_rows(Index features) { return (features <= 256 ? 10 : 4) * product_rows; }

  /// Returns phi - centre, in the caller's units.
  template <class Scalar>
  const Matrix<Real>& centre(const View<Scalar>& phi) {
    const Frame<Real>& frame = data_->frame;
    rows_.resize(whole_product_rows(phi.rows), phi.cols);
    for (Index j = 0; j < phi.cols && phi.rows > 0; ++j) {
      Real* column = &rows_(0, j);
      phi.column(j).copy_to(column, phi.rows);
      std::fill(column + phi.rows, column + rows_.rows(), Real{0});
      if (!frame.is_centred()) continue;
      shift_and_scale<Real>(column, column, phi.rows, frame.centre(j), 1);
      shift_and_scale<Real>(column, column, phi.rows, frame.centre_low(j), 1);
    }
    return rows_;
  }

  /// Splits the rows last centred, and overwrites them.
  void split() {
    const Matrix<Real>& vectors = data_->directions->matrix();
    const Index rows = rows_.rows();
    for (Index j = 0; j < rows_.cols(); ++j) {
      Real* column = rows_.data() + j * rows;
      shift_and_scale<Real>(column, column, rows, 0, data_->frame.scale(j));
    }
    along_.setZero(rows, vectors.cols());
    add_product(along_, rows_, view_of(vectors));
    unseen_ = filled<Real>(rows, 0);
    if (!has_unseen_directions(*data_)) return;
    Vector<Real> squares = unseen_;
    Vector<Real> leverages = unseen_;
    for (Index j = 0; j < rows_.cols(); ++j) add_squares(squares, rows_.data() + j * rows, Real{1});
    for (Index i = 0; i < along_.cols(); ++i)
      add_squares(leverages, along_.data() + i * rows, 1 / data_->eigenvalues(i));
    shift_and_scale<Real>(rows_.data(), rows_.data(), rows_.size(), 0, -1);
    add_product(rows_, along_, view_of(vectors).transposed());
    for (Index row = 0; row < rows; ++row) {
      UnseenPart<Real> part(data_->frame, squares(row), leverages(row));
      for (Index j = 0; j < rows_.cols(); ++j) part.add(j, rows_(row, j));
      unseen_(row) = part.squared_norm();
    }
  }

  /// V'phi for each row, in internal units.
  const Matrix<Real>& along() const { return along_; }

  /// |phi - V V'phi|^2 for each row, in internal units.
  const Vector<Real>& unseen() const { return unseen_; }

 private:
  const Decomposition<Real>* data_;
  Matrix<Real> rows_;
  Matrix<Real> along_;
  Vector<Real> unseen_;
};

}  // namespace evidence::detail
