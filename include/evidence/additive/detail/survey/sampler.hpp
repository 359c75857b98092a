#pragma once

#include <evidence/additive/detail/survey/table.hpp>
#include <evidence/detail/threads.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Stirs one more number into a hash.
inline std::uint64_t stirred(std::uint64_t hash, std::uint64_t value) {
  constexpr std::uint64_t golden = 0x9E3779B97F4A7C15U;  // 2^64 over the golden ratio
  hash = (hash + value + 1) * golden;
  return hash ^ (hash >> 29U);
}

/// Comparisons in which a missing value, NaN, equals itself and comes last.
template <class Real>
bool is_same(Real a, Real b) {
  return a == b || (std::isnan(a) && std::isnan(b));
}
template <class Real>
bool is_before(Real a, Real b) {
  return a < b || (std::isnan(b) && !std::isnan(a));
}

/// How many threads repay their start on one pass over so many cells.
inline Index threads_for_cells(int allowed, Index cells) {
  constexpr Index operations_per_cell = 30;  // in those of a dense product
  return threads_for(allowed, static_cast<double>(operations_per_cell * cells));
}

/// A sum of hashes of the rows that have a target, by which other rows are told from the fitted
/// ones.
template <class Real>
double checksum_of(const Batch<Real>& rows, int most_threads = 1) {
  constexpr Index block_rows = 256;
  Vector<double> sums((rows.rows() + block_rows - 1) / block_rows);
  const auto sum_block = [&](Index first, Index size) {
    std::array<std::uint64_t, block_rows> hashes{};
    for (Index j = 0; j <= rows.x.cols; ++j) {
      const View<Real> values = rows.column(j).middle_rows(first, size);
      for (Index i = 0; i < size; ++i) {
        const double value = static_cast<double>(values(i, 0)) + 0.0;
        std::uint64_t bits = 1;
        if (!std::isnan(value)) std::memcpy(&bits, &value, sizeof bits);
        item(hashes, i) = stirred(item(hashes, i), bits ^ (bits >> 32U));
      }
    }
    sums(first / block_rows) = sum_over(size, [&](Index i) {
      if (std::isnan(rows.t(first + i, 0)) || rows.size(first + i) == 0) return 0.0;
      const auto hash = static_cast<std::int32_t>(stirred(stirred(item(hashes, i), 0), 0) >> 44U);
      return static_cast<double>(rows.count(first + i)) * hash;
    });
  };
  const Index threads = threads_for_cells(most_threads, rows.rows() * rows.x.cols);
  in_parallel(threads, [&](Index part) {
    for_each_block(rows.rows(), block_rows, part, threads, sum_block);
  });
  return sum_over(sums.size(), [&](Index block) { return sums(block); });
}

/// Keeps the distinct rows that have the smallest hashes. Unlike a random draw, that does not
/// depend on the order in which the rows come.
template <class Real>
class Sampler {
 public:
  /// Rows are the same if they agree in the `compared` columns of [X t], and in precision and size.
  Sampler(Index inputs, std::vector<Index> compared, Index most)
      : inputs_(inputs), compared_(std::move(compared)), most_(most) {
    compared_.insert(compared_.end(), {inputs + 1, inputs + 2});
  }

  void offer(std::uint64_t hash, const Batch<Real>& batch, Index row) {
    if (hash <= highest_) keep(hash, batch, row);
  }

  Sample<Real> finish() {
    compact();
    const Index rows = count_of(entries_);
    const auto column = [&](Index j) {
      return tabulate(rows, [&](Index i) { return value(item(entries_, i), j); });
    };
    return {tabulate(rows, inputs_, [&](Index i, Index j) { return value(item(entries_, i), j); }),
            column(inputs_),
            tabulate(rows, [&](Index i) { return item(entries_, i).count; }),
            column(inputs_ + 1),
            is_whole_,
            column(inputs_ + 2)};
  }

  /// After `finish`, the most rows of the sample that share a hash.
  Index longest_tie() const {
    Index longest = 0;
    for (Index i = 0, first = 0; i < count_of(entries_); ++i) {
      if (item(entries_, i).hash != item(entries_, first).hash) first = i;
      longest = std::max(longest, i + 1 - first);
    }
    return longest;
  }

 private:
  struct Entry {
    std::uint64_t hash;
    Index start;  ///< in `values_`
    Real count;
  };

  Real value(const Entry& entry, Index j) const { return item(values_, entry.start + j); }

  void keep(std::uint64_t hash, const Batch<Real>& batch, Index row) {
    if (unused_.empty()) {
      unused_.push_back(count_of(values_));
      values_.resize(values_.size() + static_cast<std::size_t>(inputs_ + 3));
    }
    entries_.push_back({hash, unused_.back(), batch.count(row)});
    Real* const values = &item(values_, unused_.back());
    unused_.pop_back();
    for (Index j = 0; j < inputs_; ++j) values[j] = batch.x(row, j);
    values[inputs_] = batch.t(row, 0);
    values[inputs_ + 1] = batch.precision(row);
    values[inputs_ + 2] = batch.size(row);
    if (count_of(entries_) >= 2 * most_) compact();
  }

  bool precedes(const Entry& a, const Entry& b) const {
    if (a.hash != b.hash) return a.hash < b.hash;
    for (const Index j : compared_) {
      if (!is_same(value(a, j), value(b, j))) return is_before(value(a, j), value(b, j));
    }
    return false;
  }

  /// Sorts the rows, merges equal ones, and drops those past the limit.
  void compact() {
    const auto order = [&](const Entry& a, const Entry& b) { return precedes(a, b); };
    std::sort(entries_.begin() + sorted_, entries_.end(), order);
    std::inplace_merge(entries_.begin(), entries_.begin() + sorted_, entries_.end(), order);
    sorted_ = 0;
    for (const Entry& entry : entries_) {
      const bool is_copy = sorted_ > 0 && !precedes(item(entries_, sorted_ - 1), entry);
      if (!is_copy && sorted_ < most_) {
        item(entries_, sorted_++) = entry;
        continue;
      }
      unused_.push_back(entry.start);
      if (is_copy) {
        item(entries_, sorted_ - 1).count += entry.count;
      } else {
        highest_ = item(entries_, sorted_ - 1).hash;
        is_whole_ = false;
      }
    }
    entries_.resize(static_cast<std::size_t>(sorted_));
  }

  Index inputs_;
  std::vector<Index> compared_;
  Index most_;
  std::vector<Entry> entries_;
  Index sorted_ = 0;           ///< the first entries, which are in order
  std::vector<Real> values_;   ///< x, t, the precision and the size of each entry
  std::vector<Index> unused_;  ///< the starts of dropped entries, for new ones to take
  std::uint64_t highest_ = std::numeric_limits<std::uint64_t>::max();
  bool is_whole_ = true;
};

}  // namespace evidence::detail
