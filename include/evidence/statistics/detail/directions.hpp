#pragma once

#include <evidence/detail/algebra/product.hpp>
#include <evidence/detail/algebra/refined_eigen.hpp>
#include <evidence/detail/memory.hpp>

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

  /// V, formed on the first request.
  virtual const Matrix<Real>& matrix() const = 0;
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

  const Matrix<Real>& matrix() const override { return vectors_; }

 private:
  Matrix<Real> vectors_;
};

/// From the eigenvectors of Phi'Phi over the columns that are not zero.
template <class Real>
class TallDirections final : public Directions<Real> {
 public:
  TallDirections(RefinedEigen<Real> eigen, Index rank, std::vector<Index> columns, Index features,
                 int threads)
      : eigen_(std::move(eigen)),
        rank_(rank),
        columns_(std::move(columns)),
        features_(features),
        threads_(threads) {}

  Vector<Real> combine(const Vector<Real>& components) const override {
    const Vector<Real> compact = eigen_.combine(components);
    Vector<Real> result = filled<Real>(features_, 0);
    spread(compact.data(), result.data());
    return result;
  }

  const Matrix<Real>& matrix() const override {
    return formed_.get([&] {
      Matrix<Real> compact = eigen_.vectors(rank_, threads_);
      if (eigen_.size() == features_) return compact;
      Matrix<Real> result = zeros<Real>(features_, rank_);
      for (Index i = 0; i < rank_; ++i) spread(&compact(0, i), &result(0, i));
      return result;
    });
  }

 private:
  void spread(const Real* compact, Real* whole) const {
    for (const Index j : columns_) whole[j] = *compact++;
  }

  RefinedEigen<Real> eigen_;
  Index rank_;
  std::vector<Index> columns_;
  Index features_;
  int threads_;
  Lazy<Matrix<Real>> formed_;
};

/// From the eigenvectors U of Phi Phi': V = Phi' U diag(1 / sigma).
template <class Real>
class WideDirections final : public Directions<Real> {
 public:
  /// Phi is the top left corner of `rows`, with column j times scale(j).
  WideDirections(RefinedEigen<Real> eigen, Matrix<Real> rows, Vector<Real> scale,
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

  const Matrix<Real>& matrix() const override {
    return formed_.get([&] {
      Matrix<Real> dual = eigen_.vectors(singular_values_.size(), threads_);
      for (Index i = 0; i < dual.cols(); ++i) {
        shift_and_scale<Real>(&dual(0, i), &dual(0, i), dual.rows(), 0, 1 / singular_values_(i));
      }
      const View<Real> transposed{rows_.data(), scale_.size(), dual.rows(), rows_.rows(), 1};
      Matrix<Real> vectors = product_of(transposed, view_of(dual), threads_);
      for (Index i = 0; i < vectors.cols(); ++i) {
        for (Index j = 0; j < vectors.rows(); ++j) vectors(j, i) *= scale_(j);
      }
      return vectors;
    });
  }

 private:
  RefinedEigen<Real> eigen_;
  Matrix<Real> rows_;
  Vector<Real> scale_;
  Vector<Real> singular_values_;
  int threads_;
  Lazy<Matrix<Real>> formed_;
};

}  // namespace evidence::detail
