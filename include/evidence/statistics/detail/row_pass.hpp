#pragma once

#include <evidence/detail/algebra/accumulator.hpp>
#include <evidence/statistics/detail/rows.hpp>
#include <evidence/statistics/detail/summary.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace evidence::detail {

/// Summarises tall data in one pass of kernels in T, over the columns [Phi T] less a shift near
/// their mean. A column of ones rides along, and eliminating it finishes the centring.
/// The pass scans nothing beforehand: NaN, overflow and underflow all show in its result.
template <class Scalar, class T>
class RowPass {
 public:
  using Real = Work<Scalar>;

  /// `anchor` is the heaviest row.
  RowPass(const Rows<Scalar>& rows, Index anchor, Summary<Real>& summary)
      : rows_(rows),
        summary_(summary),
        form_(summary.scatter.form),
        cols_(summary.cols()),
        // QR must meet the ones first. The Gram kernel is quickest with them last.
        ones_(form_ == Form::triangle ? 0 : cols_),
        data_(form_ == Form::triangle ? 1 : 0),
        root_weight_scale_(unit_scale(std::sqrt((*rows.weights)(anchor)))),
        shift_(filled<T>(cols_ + 1, 0)),
        scale_(filled<T>(cols_ + 1, 1)) {
    choose_shift(anchor);
  }

  void run() {
    Accumulator<T> sum = pass();
    if (!is_in_range(sum)) {
      choose_scale();
      sum = pass();
    }
    finish(sum);
  }

 private:
  void choose_shift(Index anchor) {
    // Enough rows that one entry of a nearly empty column does not pull its shift far off.
    const Index wanted = std::clamp<Index>(rows_.design.rows() / 64, 32, 512);
    const Index count = std::min(wanted, rows_.design.rows() - anchor);
    const View<Scalar> phi = rows_.design.block(anchor, count);
    const View<Scalar> t = rows_.targets.middle_rows(anchor, count);
    const auto weight = [&](Index i) { return (*rows_.weights)(anchor + i); };
    const Real total = sum_over(count, weight);
    const Vector<Real> shares = tabulate(count, [&](Index i) { return weight(i) / total; });
    varies_.resize(cols_);
    for (Index j = 0; j < cols_; ++j) {
      const View<Scalar>& part = j < phi.cols ? phi : t;
      const Index k = j < phi.cols ? j : j - phi.cols;
      Real offset = 0;
      for (Index i = 1; i < count; ++i) offset += shares(i) * (Real{part(i, k)} - part(0, k));
      shift_(data_ + j) = static_cast<T>(part(0, k) + offset);  // Exact for a constant column.
      varies_(j) = offset != 0 || part(count - 1, k) != part(0, k) ? 1 : 0;
    }
  }

  Accumulator<T> pass() {
    const Index total = rows_.design.rows();
    const auto width = static_cast<double>(cols_);
    const double affordable =
        static_cast<double>(summary_.options.memory_limit) / (4 * width * width * sizeof(Real));
    const double row_cost = width * width * (form_ == Form::gram ? 1 : 3) + rows_.design.cost();
    const Index threads =
        std::min(threads_for(summary_.options.threads, static_cast<double>(total) * row_cost),
                 static_cast<Index>(std::clamp(affordable, 1.0, 1e6)));
    Matrix<Real> fingerprints(rows_.targets.cols, threads);
    auto sum = accumulate<T>(form_, cols_ + 1, threads, [&](Accumulator<T>& share, Index part) {
      Reader reader{rows_.design, {}, {}, {}};
      Vector<Real> hashes = filled<Real>(rows_.targets.cols, 0);
      for_each_block(total, block_rows(cols_ + 1), part, threads, [&](Index first, Index count) {
        share.add(read(reader, first, count));
        rows_.add_fingerprints(first, count, hashes.data());
      });
      std::copy_n(hashes.data(), hashes.size(), &fingerprints(0, part));
    });
    for (Index k = 0; k < rows_.targets.cols; ++k) {
      summary_.fingerprints(k) =
          sum_over(threads, [&](Index part) { return fingerprints(k, part); });
    }
    return sum;
  }

  /// One thread's room.
  struct Reader {
    Design<Scalar> design;
    Matrix<T> phi;
    Matrix<T> t;
    Vector<T> roots;
  };

  static View<T> widen(const View<Scalar>& values, [[maybe_unused]] Matrix<T>& room) {
    if constexpr (std::is_same_v<Scalar, T>) {
      return values;
    } else {
      room.resize(values.rows, values.cols);
      values.copy_to(room);
      return view_of(room);
    }
  }

  Block<T> read(Reader& reader, Index first, Index count) const {
    static constexpr T one = 1;
    const View<T> ones{&one, count, 1, 0, 0};
    const View<T> phi = widen(reader.design.block(first, count), reader.phi);
    const View<T> t = widen(rows_.targets.middle_rows(first, count), reader.t);
    Block<T> block{{phi, t, ones}, shift_.data(), scale_.data(), nullptr};
    if (ones_ == 0) block.parts = {ones, phi, t};
    if (rows_.weights->given()) {
      reader.roots = tabulate(count, [&](Index i) {
        return static_cast<T>(std::sqrt(rows_.weights->values(first + i)) * root_weight_scale_);
      });
      block.row_scale = reader.roots.data();
    }
    return block;
  }

  /// The entry that couples data column j with the ones.
  Real moment(Accumulator<T>& sum, Index j) const { return sum(data_ + j, ones_); }

  bool is_in_range(Accumulator<T>& sum) const {
    const Real least = std::sqrt(Real{std::numeric_limits<T>::min()});
    const Real most = std::sqrt(std::numeric_limits<Real>::max());
    for (Index j = 0; j < cols_; ++j) {
      const Real square = form_ == Form::gram
                              ? sum(j, j)
                              : sum_over(j + 2, [&](Index k) { return squared(sum(j + 1, k)); });
      if (!(square < most)) return false;
      if (square < least && (varies_(j) != 0 || moment(sum, j) != 0)) return false;
    }
    return true;
  }

  /// The slow road: names any NaN, or else scales each column's largest entry to about 1.
  EVIDENCE_COLD void choose_scale() {
    Reader reader{rows_.design, {}, {}, {}};
    for_each_block(rows_.design.rows(), 256, 0, 1,
                   [&](Index first, Index count) { rows_.check_finite(first, count); });
    Vector<T> largest = filled<T>(cols_ + 1, 0);
    Matrix<T> room(256, cols_ + 1);
    for_each_block(rows_.design.rows(), room.rows(), 0, 1, [&](Index first, Index count) {
      pack_columns(read(reader, first, count), room.data());
      for (Index k = 0; k < count * (cols_ + 1); ++k) {
        largest(k / count) = std::max(largest(k / count), std::abs(room.data()[k]));
      }
    });
    for (Index j = 0; j < cols_; ++j) scale_(data_ + j) = unit_scale(largest(data_ + j));
  }

  void finish(Accumulator<T>& sum) {
    Scatter<Real>& scatter = summary_.scatter;
    const Real ones = sum(ones_, ones_);
    Vector<Real> units(cols_);
    for (Index j = 0; j < cols_; ++j) {
      summary_.mean(j) = shift_(data_ + j);
      summary_.move_mean(j, moment(sum, j) / ones / scale_(data_ + j));
      units(j) = 1 / (root_weight_scale_ * scale_(data_ + j));
    }
    if (form_ == Form::triangle) {
      scatter.square =
          tabulate(cols_, cols_, [&](Index i, Index j) { return units(i) * sum(i + 1, j + 1); });
      return;
    }
    scatter.square.resize(cols_, cols_);
    Real cancellation = 1;
    for (Index j = 0; j < cols_; ++j) {
      const Real offset = moment(sum, j) / ones;
      for (Index i = 0; i <= j; ++i) scatter.square(i, j) = sum(i, j) - moment(sum, i) * offset;
      Real& diagonal = scatter.square(j, j);
      diagonal = std::max(diagonal, sum(j, j) * epsilon<T>);
      if (diagonal > 0) cancellation = std::max(cancellation, sum(j, j) / diagonal);
      if (diagonal == 0) units(j) = 0;
    }
    mirror_upper(scatter.square);
    scatter.units = units;
    scatter.gram_error = cancellation * gram_rounding<T>(rows_.design.rows());
  }

  Rows<Scalar> rows_;
  Summary<Real>& summary_;
  Form form_;
  Index cols_;
  Index ones_;  ///< the column of ones
  Index data_;  ///< the first column of data
  Real root_weight_scale_;
  Vector<T> shift_;
  Vector<T> scale_;
  Vector<T> varies_;
};

}  // namespace evidence::detail
