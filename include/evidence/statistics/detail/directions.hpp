#pragma once

#include <evidence/detail/algebra/symmetric_eigen.hpp>
#include <evidence/detail/memory.hpp>
#include <evidence/detail/simd/product.hpp>
#include <evidence/detail/threads.hpp>

#include <memory>
#include <typeinfo>
#include <utility>
#include <vector>

namespace evidence::detail {

/// V, the eigenvectors of Phi'Phi with a non-zero eigenvalue: features x rank, in internal
/// coordinates. The search never needs them, so they stay factored until someone asks.
template <class Real>
class Directions {
 public:
  Directions() = default;
  Directions(const Directions&) = delete;
  Directions& operator=(const Directions&) = delete;
  virtual ~Directions() = default;

  /// V c, without forming V.
  virtual Vector<Real> combine(const Vector<Real>& components) const = 0;

  /// V, formed on the first request. Not virtual, so that a file which never asks compiles no
  /// matrix product.
  const Matrix<Real>& matrix() const;

 private:
  Lazy<Matrix<Real>> formed_;
};

template <class Real>
class DenseDirections final : public Directions<Real> {
 public:
  explicit DenseDirections(Matrix<Real> vectors) : vectors_(std::move(vectors)) {}
  Vector<Real> combine(const Vector<Real>& components) const override {
    Vector<Real> sum = filled<Real>(vectors_.rows(), 0);
    for (Index i = 0; i < components.size(); ++i) {
      subtract_multiple(sum.data(), &vectors_(0, i), sum.size(), -components(i));
    }
    return sum;
  }
  const Matrix<Real>& vectors() const { return vectors_; }

 private:
  Matrix<Real> vectors_;
};

/// From the eigenvectors of Phi'Phi over the columns that are not zero.
template <class Real>
class TallDirections final : public Directions<Real> {
 public:
  TallDirections(SymmetricEigen<Real> eigen, std::vector<Index> columns, Index features,
                 int threads)
      : eigen_(std::move(eigen)),
        columns_(std::move(columns)),
        features_(features),
        threads_(threads) {}

  Vector<Real> combine(const Vector<Real>& components) const override {
    const Vector<Real> compact = eigen_.combine(components);
    Vector<Real> result = filled<Real>(features_, 0);
    spread(compact.data(), result.data());
    return result;
  }

  Matrix<Real> form() const {
    const Index rank = eigen_.values().size();
    Matrix<Real> compact = eigen_.vectors(rank, threads_);
    if (rank == features_) return compact;
    Matrix<Real> result = Matrix<Real>::Zero(features_, rank);
    for (Index i = 0; i < rank; ++i) spread(&compact(0, i), &result(0, i));
    return result;
  }

 private:
  void spread(const Real* compact, Real* whole) const {
    for (const Index j : columns_) whole[j] = *compact++;
  }

  SymmetricEigen<Real> eigen_;
  std::vector<Index> columns_;
  Index features_;
  int threads_;
};

/// From the eigenvectors U of Phi Phi': V = Phi' U diag(1 / sigma).
template <class Real>
class WideDirections final : public Directions<Real> {
 public:
  /// Phi is the top left corner of `rows`, with column j times scale(j).
  WideDirections(SymmetricEigen<Real> eigen, Matrix<Real> rows, Vector<Real> scale,
                 Vector<Real> singular_values, int threads)
      : eigen_(std::move(eigen)),
        rows_(std::move(rows)),
        scale_(std::move(scale)),
        singular_values_(std::move(singular_values)),
        threads_(threads) {}

  Vector<Real> combine(const Vector<Real>& components) const override {
    const Vector<Real> dual = eigen_.combine(
        tabulate(components.size(), [&](Index i) { return components(i) / singular_values_(i); }));
    return tabulate(scale_.size(), [&](Index j) {
      return scale_(j) * dot(&rows_(0, j), dual.data(), dual.size());
    });
  }

  Matrix<Real> form() const {
    const Index rank = singular_values_.size();
    const Matrix<Real> dual = eigen_.vectors(rank, threads_);
    Matrix<Real> result(scale_.size(), rank);
    const Index threads =
        threads_for(threads_, 2.0 * static_cast<double>(result.size() * dual.rows()));
    in_parallel(threads, [&](Index part) {
      Matrix<Real> left = Matrix<Real>::Zero(4 * product_rows, dual.rows());
      Matrix<Real> product(left.rows(), rank);
      for_each_block(result.rows(), left.rows(), part, threads, [&](Index first, Index count) {
        for (Index j = 0; j < count; ++j) {
          for (Index i = 0; i < dual.rows(); ++i)
            left(j, i) = rows_(i, first + j) * scale_(first + j);
        }
        product.setZero();
        add_product(product, left, view_of(dual));
        for (Index i = 0; i < rank; ++i) {
          shift_and_scale<Real>(&result(first, i), &product(0, i), count, 0,
                                1 / singular_values_(i));
        }
      });
    });
    return result;
  }

 private:
  SymmetricEigen<Real> eigen_;
  Matrix<Real> rows_;
  Vector<Real> scale_;
  Vector<Real> singular_values_;
  int threads_;
};

template <class Real>
const Matrix<Real>& Directions<Real>::matrix() const {
  if (typeid(*this) == typeid(DenseDirections<Real>)) {
    return static_cast<const DenseDirections<Real>&>(*this).vectors();
  }
  return formed_.get([&] {
    const auto* tall = dynamic_cast<const TallDirections<Real>*>(this);
    return tall != nullptr ? tall->form() : static_cast<const WideDirections<Real>&>(*this).form();
  });
}

}  // namespace evidence::detail
