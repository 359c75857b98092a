#pragma once

#include <evidence/detail/algebra/accumulator.hpp>
#include <evidence/detail/algebra/precise_cholesky.hpp>
#include <evidence/detail/scaling.hpp>
#include <evidence/detail/sparse_rows.hpp>
#include <evidence/detail/threads.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace evidence::detail {

/// The weighted mean and scatter of sparse rows [Phi T], from their stored entries alone.
///
/// Centring the rows would fill them in. So the sums are taken about the origin, in twice the
/// working precision, and a column of ones gives the means that are eliminated afterwards. Only a
/// column that is stored in nearly every row can have a mean far above its deviation, and such a
/// column is shifted as it is read.
template <class Scalar>
class SparsePass {
  using Real = Work<Scalar>;

 public:
  explicit SparsePass(const SparseTask<Scalar>& task)
      : task_(task),
        cols_(task.features + task.targets.cols),
        block_rows_(
            std::min(task.targets.rows,
                     sparse_block_rows(task.features, task.entries_per_row + task.targets.cols))),
        root_weight_scale_(unit_scale(std::sqrt(task.total_weight))),
        shift_(filled<Real>(cols_, 0)),
        scale_(cols_) {}

  SparseMoments<Real> run() {
    SparseMoments<Real> moments;
    moments.bad_row = survey();
    if (moments.bad_row >= 0) return moments;
    PreciseGram<Real> gram = sum_rows();
    moments.shift = shift_;
    moments.offset.resize(cols_);
    for (Index j = 0; j < cols_; ++j) {
      const DoubleWord<Real> mean = gram(j, cols_) / gram(cols_, cols_);
      moments.offset(j) = mean.high / scale_(j);
      const Real raw_square = gram(j, j).high;
      for (Index i = 0; i <= j; ++i) gram(i, j) = gram(i, j) - gram(i, cols_) * mean;
      if (gram(j, j).high > 0)
        moments.cancellation = std::max(moments.cancellation, raw_square / gram(j, j).high);
    }
    moments.units = tabulate(cols_, [&](Index j) {
      return gram(j, j).high > 0 ? 1 / (root_weight_scale_ * scale_(j)) : 0;
    });
    if (task_.wants_factor) {
      moments.square = triangle_of(gram, moments.units);
    } else {
      moments.square = tabulate(cols_, cols_, [&](Index i, Index j) {
        return moments.units(i) > 0 && moments.units(j) > 0 ? gram(i, j).high : 0;
      });
    }
    return moments;
  }

 private:
  /// Scaled so that all the weights sum to about 1.
  Real weight_of(Index row) const {
    return (task_.weights != nullptr ? task_.weights[row] : 1) * root_weight_scale_ *
           root_weight_scale_;
  }

  Matrix<Real> triangle_of(const PreciseGram<Real>& gram, const Vector<Real>& units) const {
    // What this drops of a column is a quarter of what the decomposition takes for rounding.
    const Real steps = std::max<Real>(16, static_cast<Real>(task_.targets.rows));
    const Matrix<Real> factor = precise_cholesky(gram, cols_, steps * squared(epsilon<Real>));
    // Pivoting left its columns out of order, so it is made triangular as any rows are.
    Accumulator<Real> sum(Form::triangle, cols_);
    sum.add(view_of(factor), filled<Real>(cols_, 1));
    return tabulate(cols_, cols_, [&](Index i, Index j) { return units(i) * sum(i, j); });
  }

  /// Chooses the shifts and scales. Returns the first row that is not finite, or -1.
  Index survey() {
    struct Column {
      Real weight = 0;   ///< of the rows that store it
      Real first = 0;    ///< its first value
      Real moment = 0;   ///< about that value, so that a constant column's mean is exact
      Real largest = 0;  ///< of sqrt(weight) |value|
    };
    std::vector<Column> columns(static_cast<std::size_t>(cols_));
    auto read = task_.read;
    const Index rows = task_.targets.rows;
    double pairs = 0;
    for (Index first = 0; first < rows; first += block_rows_) {
      const Index count = std::min(block_rows_, rows - first);
      const SparseBlock<Scalar>& block = read(first, count);
      for (Index i = 0; i < count; ++i) {
        const Real weight = weight_of(first + i);
        const Real root = std::sqrt(weight);
        bool is_finite = true;
        const auto take = [&](Index j, Real value) {
          Column& column = columns[static_cast<std::size_t>(j)];
          if (column.weight == 0) column.first = value;
          column.weight += weight;
          column.moment += weight * (value - column.first);
          column.largest = std::max(column.largest, root * std::abs(value));
          is_finite = is_finite && std::isfinite(value);
        };
        for_each_entry(block, i, first + i, take);
        if (!is_finite) return first + i;
        pairs += squared(static_cast<double>(block.start(i + 1) - block.start(i) + 2)) / 2;
      }
    }
    operations_ = 30 * pairs;  // in a multiply-add of double words

    // If a share p of the weight is stored, then mean^2 <= variance p / (1 - p). So an unshifted
    // column loses at most four bits to centring.
    const Real total = task_.total_weight * root_weight_scale_ * root_weight_scale_;
    for (Index j = 0; j < cols_; ++j) {
      const Column& column = columns[static_cast<std::size_t>(j)];
      scale_(j) = unit_scale(column.largest);
      if (column.weight <= total * 15 / 16) continue;
      shift_(j) = column.first + column.moment / column.weight;
      shifted_.push_back(j);
    }
    shifted_.push_back(cols_);  // Ends every search of the list.
    return -1;
  }

  /// Calls visit(column, value) along row `i` of the block, which is `row` of the targets.
  template <class Visit>
  void for_each_entry(const SparseBlock<Scalar>& block, Index i, Index row,
                      const Visit& visit) const {
    for (Index k = block.start(i); k < block.start(i + 1); ++k)
      visit(block.column(k), block.value(k));
    for (Index k = 0; k < task_.targets.cols; ++k) visit(task_.features + k, task_.targets(row, k));
  }

  /// The Gram matrix of the shifted and scaled columns, and then the ones.
  PreciseGram<Real> sum_rows() const {
    // Each thread has a triangle of double words, and together they may take a quarter of the
    // limit.
    const double bytes = squared(static_cast<double>(cols_ + 1)) * sizeof(Real);
    const double affordable = static_cast<double>(task_.memory_limit) / (4 * bytes);
    const double worthwhile = operations_ / bytes;  // A triangle must also be cleared and added.
    const Index threads =
        std::min(threads_for(task_.threads, operations_),
                 static_cast<Index>(std::clamp(std::min(affordable, worthwhile), 1.0, 1e6)));
    // They are allocated here, as what a thread frees may stay with that thread's heap.
    std::vector<PreciseGram<Real>> shares;
    shares.reserve(static_cast<std::size_t>(threads));
    for (Index part = 0; part < threads; ++part) shares.emplace_back(cols_ + 1);
    in_parallel(threads, [&](Index part) {
      add_share(shares[static_cast<std::size_t>(part)], part, threads);
    });
    for (std::size_t part = 1; part < shares.size(); ++part) shares[0].add(shares[part]);
    return std::move(shares[0]);
  }

  void add_share(PreciseGram<Real>& gram, Index part, Index parts) const {
    auto read = task_.read;
    SparseBlock<Real> rows;
    rows.starts.resize(static_cast<std::size_t>(block_rows_) + 1);
    Vector<Real> weights(block_rows_);
    for_each_block(task_.targets.rows, block_rows_, part, parts, [&](Index first, Index count) {
      const SparseBlock<Scalar>& block = read(first, count);
      rows.resize(block.start(count) +
                  count * (task_.targets.cols + static_cast<Index>(shifted_.size())));
      Index size = 0;
      const auto put = [&](Index j, Real value) {
        rows.set(size++, j, (value - shift_(j)) * scale_(j));
      };
      for (Index i = 0; i < count; ++i) {
        weights(i) = weight_of(first + i);
        if (weights(i) > 0) {
          // Once shifted, a zero is an entry like any other. The last target leaves none over.
          const Index* shifted = shifted_.data();
          for_each_entry(block, i, first + i, [&](Index j, Real value) {
            while (*shifted < j) put(*shifted++, 0);
            if (*shifted == j) ++shifted;
            put(j, value);
          });
          rows.set(size++, cols_, 1);
        }
        rows.starts[static_cast<std::size_t>(i) + 1] = size;
      }
      if (task_.wants_factor) return gram.add(rows, weights.data(), count);
      gram.template add<Real>(rows, weights.data(), count);
    });
  }

  const SparseTask<Scalar>& task_;
  Index cols_;
  Index block_rows_;
  Real root_weight_scale_;
  Vector<Real> shift_;
  Vector<Real> scale_;          ///< powers of two, which keep the squares in range
  std::vector<Index> shifted_;  ///< the columns that have a shift, ascending
  double operations_ = 0;
};

template <class Scalar>
SparseMoments<Work<Scalar>> sparse_moments(const SparseTask<Scalar>& task) {
  return SparsePass<Scalar>(task).run();
}

EVIDENCE_ENTRY_POINT(SparseMoments<double> sparse_moments(const SparseTask<double>&));

}  // namespace evidence::detail
