#pragma once

#include <evidence/additive/detail/survey/sampler.hpp>
#include <evidence/detail/scaling.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
struct ColumnSurvey {
  Real lowest = infinity<Real>;
  Real highest = -infinity<Real>;
  Real mean = 0;
  Real deviation = 0;

  /// A spread of a few units in the last place is rounding.
  bool is_constant(Real data_epsilon) const {
    return highest - lowest <= 4 * data_epsilon * std::max(std::abs(lowest), std::abs(highest));
  }
};

/// What a survey is to find out.
struct SurveyPlan {
  Index inputs = 0;
  std::vector<Index> used;  ///< the inputs that any term reads
  /// Inputs whose combinations of values, the cells, are wanted.
  std::vector<std::vector<Index>> factor_sets;
  Index most_cells = 0;
  Index sample_rows = 0;
  int threads = 1;
};

/// All that laying out terms needs to know of a table, from two passes in bounded memory. Nothing
/// in it depends on the rows' order, the inputs' units or the levels' numbering, but for rounding
/// and the case of `sample_by_bits`.
template <class Real>
class Survey {
 public:
  std::int64_t rows = 0;  ///< of positive weight
  Real count = 0;
  Real fingerprint = 0;
  Real data_epsilon = 0;
  Sample<Real> sample;

  Survey(const Table<Real>& table, SurveyPlan plan, Real scalar_epsilon)
      : data_epsilon(scalar_epsilon),
        plan_(std::move(plan)),
        columns_(static_cast<std::size_t>(plan_.inputs + 1)) {
    plan_.used.push_back(plan_.inputs);
    for (const auto& factors : plan_.factor_sets) cells_[factors];
    table([&](const Batch<Real>& batch) { find_ranges(batch); });
    if (rows == 0) fail("there are no rows of positive weight");
    for (const Index j : plan_.used) {
      if (column(j).highest - column(j).lowest < largest_value<Real>) continue;
      fail(j < inputs() ? text_of("column ", j, " of X") : "t",
           " is too large: it must span less than ", largest_value<Real>);
    }
    Sampler<Real> sampler(inputs(), plan_.used, plan_.sample_rows);
    table([&](const Batch<Real>& batch) { find_moments(batch, sampler); });
    sample = sampler.finish();
    // Far outliers put all other rows in one step of each range. The first rows of such a tie are
    // its lowest, and so are no fair sample.
    const bool is_partial = !sample.is_whole || sample.rows() > layout_rows;
    if (is_partial && sampler.longest_tie() > sample.rows() / 64) sample = sample_by_bits(table);
    for (ColumnSurvey<Real>& found : columns_) {
      const Real range = found.highest - found.lowest;
      found.deviation = range * std::sqrt(std::max<Real>(
                                    found.deviation / count - squared(found.mean / count), 0));
      found.mean = found.lowest + range * (found.mean / count);
    }
  }

  Index inputs() const { return plan_.inputs; }
  Index most_cells() const { return plan_.most_cells; }
  const ColumnSurvey<Real>& column(Index j) const { return item(columns_, j); }
  const ColumnSurvey<Real>& target() const { return column(inputs()); }
  bool is_constant(Index j) const { return column(j).is_constant(data_epsilon); }

  /// Exact if the sample is whole, and otherwise taken to be all rows.
  Index distinct_rows() const { return sample.is_whole ? sample.rows() : static_cast<Index>(rows); }

  /// The rows of the sample from which knots and centres are placed. More would not move them.
  static constexpr Index layout_rows = 8192;
  Index rows_for_layout() const { return std::min(sample.rows(), layout_rows); }

  /// The values of input j in those rows, and its two extremes, ascending.
  const std::vector<Real>& distinct_values(Index j) const {
    std::vector<Real>& values = distinct_[j];
    if (!values.empty()) return values;
    values.assign(&sample.x(0, j), &sample.x(0, j) + rows_for_layout());
    values.insert(values.end(), {column(j).lowest, column(j).highest});
    std::sort(values.begin(), values.end());
    values.erase(std::unique(values.begin(), values.end()), values.end());
    return values;
  }

  /// The cells of these inputs, a column each, ascending. If there are too many, only one more than
  /// the limit is given. Cells that were not in the plan are those of the sample.
  Matrix<Real> cells(const std::vector<Index>& factors) const {
    Cells& found = cells_[factors];
    if (found.empty()) add_cells(sample.batch(), factors, found);
    Matrix<Real> result(count_of(factors), static_cast<Index>(found.size()));
    Real* next = result.data();
    for (const auto& cell : found) next = std::copy(cell.first.begin(), cell.first.end(), next);
    return result;
  }

 private:
  /// Each cell with a hash of its targets, which tells it from others whatever it is called.
  using Cells = std::map<std::vector<Real>, std::uint64_t>;

  void add_cells(const Batch<Real>& batch, const std::vector<Index>& factors, Cells& found) const {
    std::vector<Real> key(factors.size());
    for (Index i = 0; i < batch.rows() && static_cast<Index>(found.size()) <= most_cells(); ++i) {
      if (batch.count(i) == 0) continue;
      for (std::size_t k = 0; k < key.size(); ++k) key[k] = batch.x(i, factors[k]);
      found[key] += fingerprint_of(static_cast<double>(batch.t(i, 0)));
    }
  }

  Index threads_for_rows(const Batch<Real>& batch) const {
    constexpr Index operations_per_value = 30;  // in those of a dense product
    return threads_for(plan_.threads, static_cast<double>(operations_per_value * batch.rows() *
                                                          count_of(plan_.used)));
  }

  /// Threads take the columns in turn, and the last one counts the rows too.
  void find_ranges(const Batch<Real>& batch) {
    const Index threads = std::min(threads_for_rows(batch), inputs() + 2);
    in_parallel(threads, [&](Index part) {
      for_each_block(batch.rows(), 4 * block_rows, 0, 1, [&](Index first, Index size) {
        for (Index j = part; j <= inputs(); j += threads) widen_range(batch, j, first, size);
      });
      if (part == threads - 1) count_rows(batch);
    });
    for (auto& [factors, found] : cells_) add_cells(batch, factors, found);
  }

  void widen_range(const Batch<Real>& batch, Index j, Index first, Index size) {
    const View<Real> values = batch.column(j);
    const bool is_weighted = batch.is_weighted();
    Real lowest = column(j).lowest;
    Real highest = column(j).highest;
    bool is_finite = true;
    for (Index i = first; i < first + size; ++i) {
      is_finite &= std::isfinite(values(i, 0));
      if (is_weighted && batch.count(i) == 0) continue;
      lowest = std::min(lowest, values(i, 0));
      highest = std::max(highest, values(i, 0));
    }
    if (!is_finite)
      require_finite(j < inputs() ? "X" : "t", j < inputs() ? batch.x : batch.t, batch.first);
    item(columns_, j) = {lowest, highest};
  }

  void count_rows(const Batch<Real>& batch) {
    std::int64_t kept = 0;
    Real hashes = 0;
    Real copies = 0;
    for (Index i = 0; i < batch.rows(); ++i) {
      const Real own = batch.count(i);
      kept += own > 0 ? 1 : 0;
      copies += own;
      hashes += own * fingerprint_of(static_cast<double>(batch.t(i, 0)));
    }
    rows += kept;
    count += copies;
    fingerprint += hashes;
  }

  /// Each block has sums of its own, so that the number of threads changes no bit.
  void find_moments(const Batch<Real>& batch, Sampler<Real>& sampler) {
    std::vector<std::uint64_t> hashes(static_cast<std::size_t>(batch.rows()));
    Matrix<Real> sums(2 * count_of(plan_.used), (batch.rows() + block_rows - 1) / block_rows);
    const Index threads = threads_for_rows(batch);
    in_parallel(threads, [&](Index part) {
      for_each_block(batch.rows(), block_rows, part, threads, [&](Index first, Index size) {
        sum_and_hash(batch, first, size, &sums(0, first / block_rows), hashes.data() + first);
      });
    });
    for (Index k = 0; k < count_of(plan_.used); ++k) {
      ColumnSurvey<Real>& found = item(columns_, item(plan_.used, k));
      found.mean += sum_over(sums.cols(), [&](Index block) { return sums(2 * k, block); });
      found.deviation += sum_over(sums.cols(), [&](Index block) { return sums(2 * k + 1, block); });
    }
    for (Index i = 0; i < batch.rows(); ++i) {
      if (batch.count(i) > 0) sampler.offer(stirred(item(hashes, i), 0), batch, i);
    }
  }

  /// Sums each used column's place within its range, and that squared, and hashes the places.
  void sum_and_hash(const Batch<Real>& batch, Index first, Index size, Real* sums,
                    std::uint64_t* hashes) const {
    std::array<Real, block_rows> copies{};
    for (Index i = 0; i < size; ++i) item(copies, i) = batch.count(first + i);
    std::vector<Real> key(1);
    for (const Index j : plan_.used) {
      const View<Real> values = batch.column(j).middle_rows(first, size);
      const Real lowest = column(j).lowest;
      const Real scale = is_constant(j) ? 0 : 1 / (column(j).highest - lowest);
      const auto levels = cells_.find({j});
      const bool is_factor = levels != cells_.end();
      Real sum = 0;
      Real squares = 0;
      for (Index i = 0; i < size; ++i) {
        if (item(copies, i) == 0) continue;
        const Real place = (values(i, 0) - lowest) * scale;
        sum += item(copies, i) * place;
        squares += item(copies, i) * place * place;
        // The steps are coarse beside rounding, and lie off any simple fraction of the range.
        const auto step = static_cast<std::int64_t>(place * Real{65535.618} + Real{0.318});
        if (!is_factor) hashes[i] = stirred(hashes[i], static_cast<std::uint64_t>(step));
      }
      for (Index i = 0; i < size && is_factor; ++i) {
        key[0] = values(i, 0);
        const auto level = levels->second.find(key);
        hashes[i] = stirred(hashes[i], level != levels->second.end() ? level->second : 0);
      }
      *sums++ = sum;
      *sums++ = squares;
    }
  }

  /// A sample that does not depend on the rows' order, though it does on the inputs' units.
  Sample<Real> sample_by_bits(const Table<Real>& table) const {
    Sampler<Real> sampler(inputs(), plan_.used, plan_.sample_rows);
    table([&](const Batch<Real>& batch) {
      for (Index i = 0; i < batch.rows(); ++i) {
        std::uint64_t hash = 0;
        for (const Index j : plan_.used)
          hash = stirred(hash, fingerprint_of(static_cast<double>(batch.column(j)(i, 0))));
        if (batch.count(i) > 0) sampler.offer(stirred(hash, 0), batch, i);
      }
    });
    return sampler.finish();
  }

  static constexpr Index block_rows = 256;

  SurveyPlan plan_;
  std::vector<ColumnSurvey<Real>> columns_;
  mutable std::map<std::vector<Index>, Cells> cells_;
  mutable std::map<Index, std::vector<Real>> distinct_;
};

}  // namespace evidence::detail
