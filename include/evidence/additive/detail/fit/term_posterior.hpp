#pragma once

// The Gaussian over a layout's weights, and the function's mean and variance at any rows.

#include <evidence/additive/detail/fit/function_at.hpp>
#include <evidence/additive/detail/fit/raw_terms.hpp>
#include <evidence/additive/detail/fit/split.hpp>
#include <evidence/groups/detail/level_factor.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Given the dense weights and the intercept w, a level's weights are their mean less K (w - m),
/// plus R times standard normals.
template <class Real>
struct LevelWeights {
  LevelRows<Real> coupling;  ///< K
  Matrix<Real> roots;        ///< each level's R, side by side

  /// Entry j of R'z.
  Real rooted(Index level, const Real* z, Index j) const {
    const Real* column = &roots(0, level * roots.rows() + j);
    return sum_over(roots.rows(), [&](Index p) { return column[p] * z[p]; });
  }
  Real own_covariance(Index level, const Real* a, const Real* b) const {
    return sum_over(roots.rows(),
                    [&](Index j) { return rooted(level, a, j) * rooted(level, b, j); });
  }
};

/// The same Gaussian with the intercept as a last weight, on a column of ones.
template <class Real>
Gaussian<Real> with_intercept_column(const Gaussian<Real>& centred, Index columns) {
  const Index active = centred.active_count();
  const Index rank = centred.root.cols();
  Vector<Real> mean = tabulate(
      columns + 1, [&](Index j) { return j < columns ? centred.mean(j) : intercept_of(centred); });
  Matrix<Real> root = zeros<Real>(active + 1, rank + 1);
  view_of(centred.root).copy_to(root);
  const Vector<Real> centre =
      tabulate(active, [&](Index i) { return centred.centre(centred.active_column(i)); });
  for (Index k = 0; k < rank; ++k) root(active, k) = -dot<Real>(&root(0, k), centre.data(), active);
  root(active, rank) = std::sqrt(centred.centre_variance);
  auto result = Gaussian<Real>::from_root(std::move(mean), filled<Real>(columns + 2, 0),
                                          std::move(root), 0, centred.noise_variance);
  result.active = centred.active;
  result.active.push_back(columns);
  result.threads = centred.threads;
  result.memory_limit = centred.memory_limit;
  return result;
}

/// The variance of a sum of a few weights, from their covariances alone.
template <class Real>
class SparseSum {
 public:
  explicit SparseSum(const Matrix<Real>& covariance)
      : covariance_(covariance),
        places_(filled<Index>(covariance.cols(), -1)),
        columns_(covariance.cols()),
        values_(covariance.cols()) {}

  void add(Index column, Real value) {
    Index& place = places_.data()[column];
    if (place < 0) {
      columns_(place = size_++) = column;
      values_(place) = 0;
    }
    values_(place) += value;
  }

  /// Leaves the sum empty.
  Real take_variance() {
    const Index* columns = columns_.data();
    const Real* values = values_.data();
    Real sum = 0;
    for (Index b = 0; b < size_; ++b) {
      const Real* own = &covariance_(0, columns[b]);
      sum += values[b] * (2 * sum_over(b, [&](Index a) { return own[columns[a]] * values[a]; }) +
                          own[columns[b]] * values[b]);
      places_(columns[b]) = -1;
    }
    size_ = 0;
    return std::max<Real>(sum, 0);
  }

 private:
  const Matrix<Real>& covariance_;
  Vector<Index> places_;
  Vector<Index> columns_;
  Vector<Real> values_;
  Index size_ = 0;
};

/// With levels, a row [phi z] has the same doubt as the dense row [phi 1] - K'z under `gaussian`,
/// plus that of R'z, which is independent of it.
template <class Real>
class TermPosterior {
 public:
  Layout<Real> layout;
  std::shared_ptr<const Split<Real>> split;
  Vector<Real> weights;  ///< the mean, over the layout's columns and then the intercept
  /// Over the dense columns and, if there are levels, a column of ones.
  Gaussian<Real> gaussian;
  std::shared_ptr<const LevelWeights<Real>> levels = {};
  std::shared_ptr<Lazy<Matrix<Real>>> squared_root = std::make_shared<Lazy<Matrix<Real>>>();

  Index dense_columns() const { return split->dense.columns(); }
  Index level_of(const View<Real>& x, Index i) const {
    return split->blocked.term(0).cell_of(x, i);
  }

  /// Multiplies every variance.
  void inflate(Real factor) {
    const auto scale = [&](Matrix<Real>& root) {
      shift_and_scale<Real>(root.data(), root.data(), root.size(), 0, std::sqrt(factor));
    };
    scale(gaussian.root);
    gaussian.centre_variance *= factor;
    squared_root = std::make_shared<Lazy<Matrix<Real>>>();
    if (!levels) return;
    const auto wider = std::make_shared<LevelWeights<Real>>(*levels);
    scale(wider->roots);
    levels = wider;
  }

  /// Of the dense weights and the intercept.
  const Matrix<Real>& covariance() const {
    return squared_root->get([&] {
      const Gaussian<Real> own =
          levels ? Gaussian<Real>() : with_intercept_column(gaussian, dense_columns());
      const Gaussian<Real>& plain = levels ? gaussian : own;
      const Matrix<Real> active =
          gram_of<Real>(view_of(plain.root).transposed(), nullptr, plain.threads);
      Matrix<Real> all = zeros<Real>(plain.size(), plain.size());
      for (Index j = 0; j < active.cols(); ++j) {
        for (Index i = 0; i < active.rows(); ++i)
          all(plain.active_column(i), plain.active_column(j)) = active(i, j);
      }
      return all;
    });
  }

  /// Returns use(design), for the rows that `gaussian` takes in place of these.
  template <class Use>
  auto with_design(const InputView<Real>& x, const Use& use) const {
    const AnyBasis<Real>* plain = plain_basis(layout);
    if (plain != nullptr) return use(Design<Real>("X", x, plain));
    const AnyBasis<Real> basis = LayoutBasis<Real>(layout);
    if (!levels) return use(Design<Real>("X", x, &basis));
    Matrix<Real> rows = Matrix<Real>::Ones(x.rows, dense_columns() + 1);
    split->dense.fill(x.dense, rows.data(), x.rows);
    const Matrix<Real> z = split->level_values(x.dense);
    for (Index i = 0; i < x.rows; ++i) {
      if (const Index level = level_of(x.dense, i); level >= 0)
        levels->coupling.combine(level, &z(0, i),
                                 [&](Index j, Real value) { rows(i, j) -= value; });
    }
    return use(Design<Real>("X", view_of(rows)));
  }

  /// With `may_square`, sparse rows may use `covariance`, which loses digits if the noise is tiny.
  Vector<Real> variances(const InputView<Real>& x, bool may_square = false) const {
    if (levels) return variances_with_levels(x.dense);
    const RawTerms<Real> raw(layout);
    const bool is_plain = plain_basis(layout) != nullptr;
    if (may_square && !is_plain && 4 * raw.entries() < raw.size() && x.rows > 4 * raw.size())
      return variances_of_runs(raw, x.dense);
    return with_design(x, [&](Design<Real> design) {
      if (may_square && design.is_sparse() && gaussian.span.size() == 0)
        return variances_of_entries(design);
      return moments_of(gaussian, design).variances;
    });
  }

  /// Adds z' times a level's weights to `sum`, and returns the variance of all that it then holds.
  Real variance_with_level(SparseSum<Real>& sum, Index level, const Real* z) const {
    if (level < 0) return sum.take_variance();
    levels->coupling.combine(level, z, [&](Index j, Real value) { sum.add(j, -value); });
    return sum.take_variance() + levels->own_covariance(level, z, z);
  }

  /// Of c' times `weights`. Unless it is null, `covariances` gets that sum's with each weight, for
  /// a posterior with levels.
  Real variance_of(const Vector<Real>& c, Vector<Real>* covariances = nullptr) const {
    const Index size = dense_columns();
    const Index last = c.size() - 1;
    if (!levels) {
      // The Gaussian centres a row whose intercept counts once.
      const auto entry = [&](Index j) {
        return j < size ? c(j) + (1 - c(last)) * gaussian.centre(j) : 0;
      };
      return std::max<Real>(
          moments_at(gaussian, entry).variance - (1 - squared(c(last))) * gaussian.centre_variance,
          0);
    }
    Vector<Real> placed(c.size());
    for (Index j = 0; j <= last; ++j) placed(split->place(j)) = c(j);
    Vector<Real> row = tabulate(size + 1, [&](Index j) { return placed(j < size ? j : last); });
    const Index width = split->width();
    Real own = 0;
    for (Index l = 0; l < split->levels(); ++l) {
      const Real* z = &placed(size + l * width);
      if (std::all_of(z, z + width, [](Real value) { return value == 0; })) continue;
      levels->coupling.combine(l, z, [&](Index j, Real value) { row(j) -= value; });
      own += levels->own_covariance(l, z, z);
    }
    if (covariances != nullptr) *covariances = covariances_with(row, placed);
    return own + moments_at(gaussian, [&](Index j) { return row(j); }).variance;
  }

 private:
  Vector<Real> covariances_with(const Vector<Real>& row, const Vector<Real>& placed) const {
    const Matrix<Real> dense = product_of(view_of(covariance()), view_of(row), 1);
    const Index size = dense_columns();
    const Index width = split->width();
    return tabulate(placed.size(), [&](Index j) {
      const Index place = split->place(j) - size;
      if (place < 0 || j + 1 == placed.size()) return dense(std::min(place + size, size));
      Scratch<Real> unit(width);
      for (Index p = 0; p < width; ++p) unit.data()[p] = p == place % width ? 1 : 0;
      Real sum =
          levels->own_covariance(place / width, unit.data(), &placed(size + place - place % width));
      levels->coupling.combine(place / width, unit.data(),
                               [&](Index k, Real value) { sum -= value * dense(k); });
      return sum;
    });
  }

  Vector<Real> variances_with_levels(const View<Real>& x) const {
    Vector<Real> result(x.rows);
    const bool is_sparse = levels->coupling.is_sparse();
    for_each_share(x, is_sparse ? gaussian.threads : 1, 5000,
                   [&](Index first, const View<Real>& rows) {
                     const Matrix<Real> z = split->level_values(rows);
                     if (!is_sparse) {
                       const auto dense = [&](const Design<Real>& design) {
                         return moments_of(gaussian, design).variances;
                       };
                       view_of(with_design(rows, dense)).copy_to(&result(first), rows.rows);
                       for (Index i = 0; i < rows.rows; ++i) {
                         if (const Index level = level_of(rows, i); level >= 0)
                           result(first + i) += levels->own_covariance(level, &z(0, i), &z(0, i));
                       }
                       return;
                     }
                     const TermEntries<Real> entries(split->dense, rows);
                     SparseSum<Real> sum(covariance());
                     const Index ones = dense_columns();
                     for (Index i = 0; i < rows.rows; ++i) {
                       entries.for_each(i, [&](Index j, Real value) { sum.add(j, value); });
                       sum.add(ones, 1);
                       result(first + i) = variance_with_level(sum, level_of(rows, i), &z(0, i));
                     }
                   });
    return result;
  }

  Vector<Real> variances_of_runs(const RawTerms<Real>& raw, const View<Real>& x) const {
    const Index ones = raw.size();
    const Matrix<Real> identity =
        tabulate(ones + 1, ones + 1, [](Index i, Index j) -> Real { return i == j ? 1 : 0; });
    const Matrix<Real> to_raw = raw.transform(view_of(identity), gaussian.threads);
    const Matrix<Real> half = product_of(view_of(to_raw), view_of(covariance()), gaussian.threads);
    Matrix<Real> raw_covariance = zeros<Real>(ones + run_capacity, ones + 1);
    view_of(product_of(view_of(half), view_of(to_raw).transposed(), gaussian.threads))
        .copy_to(raw_covariance);
    std::vector<Index> lengths = raw.run_lengths();
    lengths.push_back(1);
    Vector<Real> result(x.rows);
    for_each_share(x, gaussian.threads, 1500, [&](Index first, const View<Real>& rows) {
      RunRows<Real> runs(lengths, rows.rows);
      raw.fill_runs(rows, runs);
      for (Index i = 0; i < rows.rows; ++i)
        std::tie(runs.start(i, runs.runs() - 1), *runs.run(i, runs.runs() - 1)) =
            std::pair(ones, 1);
      run_kernel<RunSquareKernel, Real>(&runs, &raw_covariance, &result(first));
    });
    return result;
  }

  Vector<Real> variances_of_entries(Design<Real>& design) const {
    Vector<Real> result(design.rows());
    SparseSum<Real> sum(covariance());
    const Index block = sparse_block_rows(design.cols(), design.sparsity().entries_per_row);
    for_each_block(design.rows(), block, 0, 1, [&](Index first, Index count) {
      const SparseBlock<Real>& rows = design.sparse_block(first, count);
      for (Index i = 0; i < count; ++i) {
        for (Index e = rows.start(i); e < rows.start(i + 1); ++e)
          sum.add(rows.column(e), rows.value(e));
        sum.add(design.cols(), 1);
        result(first + i) = sum.take_variance();
      }
    });
    return result;
  }
};

}  // namespace evidence::detail
