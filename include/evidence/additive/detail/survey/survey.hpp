#pragma once

#include <evidence/additive/detail/survey/cell_index.hpp>
#include <evidence/detail/scaling.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <map>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
Real quantile_of(std::vector<Real> values, double share) {
  const auto place =
      values.begin() + static_cast<Index>(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

template <class Real>
struct ColumnSurvey {
  Real lowest = infinity<Real>;
  Real highest = -infinity<Real>;
  Real mean = 0;
  Real deviation = 0;
  std::int64_t gaps = 0;  ///< the rows in which it is missing; the rest is of the others
  Real known = 0;         ///< the count of those others

  /// A spread of a few units in the last place is rounding.
  bool is_constant(Real data_epsilon) const {
    return highest - lowest <= 4 * data_epsilon * std::max(std::abs(lowest), std::abs(highest));
  }
};

/// Refuses an infinity in column j. `first` is the number of the first row.
template <class Real>
void refuse_infinity(const View<Real>& x, Index j, Index first) {
  for (Index i = 0; i < x.rows; ++i) {
    if (!std::isinf(x(i, j))) continue;
    fail("X has an infinity at row ", first + i, ", column ", j,
         " (counted from 0). If the cell is missing, give NaN");
  }
}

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
    for (const auto& factors : plan_.factor_sets)
      cells_.emplace(factors, Cells{CellIndex<Real>(factors)});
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
      if (found.known == 0) continue;
      const Real range = found.highest - found.lowest;
      const Real place = found.mean / found.known;
      found.deviation =
          range * std::sqrt(std::max<Real>(found.deviation / found.known - squared(place), 0));
      found.mean = found.lowest + range * place;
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

  View<Real> layout_inputs() const { return view_of(sample.x).middle_rows(0, rows_for_layout()); }

  /// The values of column j of [X t] in those rows, and its two extremes, ascending.
  const std::vector<Real>& distinct_values(Index j) const {
    std::vector<Real>& values = distinct_[j];
    if (!values.empty() || column(j).known == 0) return values;
    const Real* first = sample.batch().column(j).data;
    values = {column(j).lowest, column(j).highest};
    std::copy_if(first, first + rows_for_layout(), std::back_inserter(values),
                 [](Real value) { return !std::isnan(value); });
    std::sort(values.begin(), values.end());
    values.erase(std::unique(values.begin(), values.end()), values.end());
    return values;
  }

  /// For each of those rows, its place among those values. A missing one comes after them all.
  const std::vector<Index>& ranks(Index j) const {
    std::vector<Index>& places = ranks_[j];
    const std::vector<Real>& values = distinct_values(j);
    const View<Real> own = sample.batch().column(j);
    for (Index i = count_of(places); i < rows_for_layout(); ++i) {
      places.push_back(std::lower_bound(values.begin(), values.end(), own(i, 0), is_before<Real>) -
                       values.begin());
    }
    return places;
  }

  /// If there are too many cells of these inputs, only one more than the limit is counted. Cells
  /// that were not in the plan are those of the sample.
  Index cell_count(const std::vector<Index>& factors) const { return found(factors).index.size(); }
  /// Those cells, a column each, ascending.
  Matrix<Real> cells(const std::vector<Index>& factors) const {
    return found(factors).index.sorted();
  }

 private:
  struct Cells {
    CellIndex<Real> index;
    /// For each, a hash of its targets, which tells it from others whatever it is called.
    std::vector<std::uint64_t> hashes = {};
  };

  const Cells& found(const std::vector<Index>& factors) const {
    const auto [place, is_new] = cells_.try_emplace(factors, Cells{CellIndex<Real>(factors)});
    if (is_new) add_cells(sample.batch(), factors, place->second);
    return place->second;
  }

  void add_cells(const Batch<Real>& batch, const std::vector<Index>& factors, Cells& to) const {
    for (Index i = 0; i < batch.rows() && to.index.size() <= most_cells(); ++i) {
      if (batch.count(i) == 0) continue;
      const Index cell = to.index.insert([&](Index k) { return batch.x(i, item(factors, k)); });
      if (cell == count_of(to.hashes)) to.hashes.push_back(0);
      item(to.hashes, cell) += fingerprint_of(static_cast<double>(batch.t(i, 0)));
    }
  }

  Index threads_for_rows(const Batch<Real>& batch) const {
    return threads_for_cells(plan_.threads, batch.rows() * count_of(plan_.used));
  }

  /// Threads take the columns in turn, and the last one counts the rows too.
  void find_ranges(const Batch<Real>& batch) {
    const Index threads = std::min(threads_for_rows(batch), count_of(plan_.used) + 1);
    in_parallel(threads, [&](Index part) {
      for_each_block(batch.rows(), 4 * block_rows, 0, 1, [&](Index first, Index size) {
        for (Index k = part; k < count_of(plan_.used); k += threads)
          widen_range(batch, item(plan_.used, k), first, size);
      });
      if (part == threads - 1) count_rows(batch);
    });
    for (auto& [factors, found] : cells_) add_cells(batch, factors, found);
  }

  void widen_range(const Batch<Real>& batch, Index j, Index first, Index size) {
    const View<Real> values = batch.column(j);
    const bool is_weighted = batch.is_weighted();
    ColumnSurvey<Real> own = column(j);
    bool is_finite = true;
    for (Index i = first; i < first + size; ++i) {
      const Real value = values(i, 0);
      const Real copies = is_weighted ? batch.count(i) : 1;
      is_finite &= std::isfinite(value);
      if (copies == 0 || std::isnan(value)) continue;
      own.lowest = std::min(own.lowest, value);
      own.highest = std::max(own.highest, value);
      own.known += copies;
    }
    item(columns_, j) = own;
    if (is_finite) return;
    for (Index i = first; i < first + size; ++i) {
      const bool is_gap = std::isnan(values(i, 0)) && batch.count(i) > 0;
      if (!is_gap && !std::isinf(values(i, 0))) continue;
      if (j == inputs()) require_finite("t", values.middle_rows(i, 1), batch.first + i);
      refuse_infinity(batch.x.middle_rows(i, 1), j, batch.first + i);
      ++item(columns_, j).gaps;
    }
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
    for (const Index j : plan_.used) {
      const View<Real> values = batch.column(j).middle_rows(first, size);
      const Real lowest = column(j).lowest;
      const Real scale = is_constant(j) ? 0 : 1 / (column(j).highest - lowest);
      const auto levels = cells_.find({j});
      const bool is_factor = levels != cells_.end();
      Real sum = 0;
      Real squares = 0;
      for (Index i = 0; i < size; ++i) {
        if (item(copies, i) == 0 || std::isnan(values(i, 0))) continue;
        const Real place = (values(i, 0) - lowest) * scale;
        sum += item(copies, i) * place;
        squares += item(copies, i) * place * place;
        // The steps are coarse beside rounding, and lie off any simple fraction of the range.
        const auto step = static_cast<std::int64_t>(place * Real{65535.618} + Real{0.318});
        if (!is_factor) hashes[i] = stirred(hashes[i], static_cast<std::uint64_t>(step));
      }
      for (Index i = 0; i < size && is_factor; ++i) {
        const Index level = levels->second.index.find(batch.x, first + i);
        hashes[i] = stirred(hashes[i], level >= 0 ? item(levels->second.hashes, level) : 0);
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
  mutable std::map<Index, std::vector<Index>> ranks_;
};

}  // namespace evidence::detail
