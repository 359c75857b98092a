#pragma once

#include <evidence/additive/detail/fit/raw_terms.hpp>
#include <evidence/additive/detail/fit/split.hpp>
#include <evidence/additive/detail/survey/table.hpp>
#include <evidence/detail/scaling.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Sums the weighted products of [raw terms, (t - shift) * scale, 1] about the origin, in plain
/// floating point. The first rows give the shift and the scale.
template <class Real>
class RunPass {
 public:
  Real shift = 0;
  Real scale = 0;

  RunPass(const RawTerms<Real>& raw, const FitSettings<Real>& settings)
      : raw_(raw), settings_(settings), lengths_(raw.run_lengths()), target_(raw.size()) {
    lengths_.push_back(2);
  }

  void add(const Batch<Real>& batch) {
    if (scale == 0) place_target(batch);
    const Index threads = threads_for_rows(batch.rows());
    while (count_of(shares_) < threads) shares_.push_back({zeros(), zeros()});
    in_parallel(threads, [&](Index part) { add_share(batch, part, threads); });
  }

  /// The sums are in the upper triangle. Call it once, after some rows.
  Matrix<Real> finish() {
    Matrix<Real> sum = std::move(shares_[0].earlier);
    for (Index part = 0; part < count_of(shares_); ++part) {
      add_to(sum, item(shares_, part).recent);
      if (part > 0) add_to(sum, item(shares_, part).earlier);
    }
    shares_.clear();
    return sum;
  }

 private:
  /// One thread's sums. Rounding grows with the length of a sum, so they are taken in two stages.
  struct Share {
    Matrix<Real> recent;
    Matrix<Real> earlier;
    Index recent_rows = 0;
  };

  /// Few enough that their runs stay in the first-level cache.
  static constexpr Index block_rows = 64;

  Matrix<Real> zeros() const { return Matrix<Real>::Zero(target_ + run_capacity, target_ + 2); }

  static void add_to(Matrix<Real>& sum, const Matrix<Real>& more) {
    subtract_multiple<Real>(sum.data(), more.data(), sum.size(), -1);
  }

  void place_target(const Batch<Real>& batch) {
    const Index rows = std::min(batch.rows(), Index{4096});
    const Real weight = sum_over(rows, [&](Index i) { return batch.weight(i); });
    if (weight > 0)
      shift = sum_over(rows, [&](Index i) { return batch.weight(i) / weight * batch.t(i, 0); });
    scale = unit_scale(max_over(
        rows, [&](Index i) { return batch.weight(i) > 0 ? std::abs(batch.t(i, 0) - shift) : 0; }));
  }

  Index threads_for_rows(Index rows) const {
    // A row costs about as much as 200 operations of a dense product for each run, and 30 for each
    // pair of runs. A thread's two squares must repay clearing, and fit in a part of the limit.
    const auto runs = static_cast<double>(lengths_.size());
    const double operations = static_cast<double>(rows) * runs * (200 + 30 * runs);
    const double bytes = 2 * squared(static_cast<double>(target_ + run_capacity)) * sizeof(Real);
    const double most =
        std::min(static_cast<double>(settings_.memory_limit) / 2, operations) / bytes;
    return std::min(threads_for(settings_.threads, operations),
                    static_cast<Index>(std::clamp(most, 1.0, 1e6)));
  }

  void add_share(const Batch<Real>& batch, Index part, Index parts) {
    Share& share = item(shares_, part);
    RunRows<Real> rows(lengths_, block_rows);
    Vector<Real> weights(block_rows);
    const Index last = rows.runs() - 1;
    const Index stage_rows = std::max<Index>(1024, share.recent.size() / 32);
    for_each_block(batch.rows(), block_rows, part, parts, [&](Index first, Index count) {
      raw_.fill_runs(batch.x.middle_rows(first, count), rows);
      for (Index i = 0; i < count; ++i) {
        weights.data()[i] = batch.weight(first + i);
        rows.start(i, last) = target_;
        rows.run(i, last)[0] = (batch.t(first + i, 0) - shift) * scale;
        rows.run(i, last)[1] = 1;
      }
      run_kernel<RunGramKernel, Real>(&rows, weights.data(), count, &share.recent);
      if ((share.recent_rows += count) < stage_rows) return;
      add_to(share.earlier, share.recent);
      std::fill_n(share.recent.data(), share.recent.size(), Real{0});
      share.recent_rows = 0;
    });
  }

  const RawTerms<Real>& raw_;
  const FitSettings<Real>& settings_;
  std::vector<Index> lengths_;
  Index target_;  ///< the target's place
  std::vector<Share> shares_;
};

}  // namespace evidence::detail
