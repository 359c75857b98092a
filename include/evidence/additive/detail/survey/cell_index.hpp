#pragma once

// A cell is a combination of the values of some factors. A missing value, NaN, is one like others.

#include <evidence/additive/detail/survey/sampler.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Numbers the cells in the order in which they come. The small whole numbers that stand for a
/// category's levels are looked up directly, and all else by a hash with linear probing.
template <class Real>
class CellIndex {
 public:
  explicit CellIndex(std::vector<Index> factors = {}) : factors_(std::move(factors)) {}

  Index size() const { return size_; }

  /// The cell of row i, or -1.
  Index find(const View<Real>& x, Index i) const {
    return find([&](Index k) { return x(i, item(factors_, k)); });
  }

  /// The cell whose factor k has the value key(k), which is added if it is new.
  template <class Key>
  Index insert(const Key& key) {
    const Index found = find(key);
    if (found >= 0) return found;
    for (Index k = 0; k < width(); ++k) keys_.push_back(key(k));
    const Index place = direct_place(key(0));
    if (place >= 0) {
      if (place >= count_of(direct_)) direct_.resize(static_cast<std::size_t>(place + 1), -1);
      item(direct_, place) = static_cast<std::int32_t>(size_);
    } else {
      if (2 * ++hashed_ > count_of(slots_)) grow();
      item(slots_, slot_of(key)) = static_cast<std::int32_t>(size_);
    }
    return size_++;
  }

  /// A column for each cell, ascending, with NaN last.
  Matrix<Real> sorted() const {
    std::vector<const Real*> cells;
    for (Index cell = 0; cell < size_; ++cell) cells.push_back(&item(keys_, cell * width()));
    std::sort(cells.begin(), cells.end(), [&](const Real* a, const Real* b) {
      return std::lexicographical_compare(a, a + width(), b, b + width(), is_before<Real>);
    });
    return tabulate(width(), size_, [&](Index k, Index cell) { return item(cells, cell)[k]; });
  }

 private:
  Index width() const { return count_of(factors_); }

  Index direct_place(Real value) const {
    if (width() != 1 || !(value >= 0 && value < Real{1 << 21})) return -1;
    const auto place = static_cast<Index>(value);
    return static_cast<Real>(place) == value ? place : -1;
  }

  template <class Key>
  Index find(const Key& key) const {
    const Index place = direct_place(key(0));
    if (place >= 0) return place < count_of(direct_) ? item(direct_, place) : -1;
    return slots_.empty() ? -1 : item(slots_, slot_of(key));
  }

  /// The slot that holds this cell, or else the empty one that would.
  template <class Key>
  Index slot_of(const Key& key) const {
    std::uint64_t hash = 0;
    for (Index k = 0; k < width(); ++k)
      hash = stirred(hash, std::isnan(key(k)) ? 1 : fingerprint_of(static_cast<double>(key(k))));
    for (;; ++hash) {
      const auto slot = static_cast<Index>(hash & (slots_.size() - 1));
      const Index cell = item(slots_, slot);
      Index same = 0;
      while (cell >= 0 && same < width() && is_same(item(keys_, cell * width() + same), key(same)))
        ++same;
      if (cell < 0 || same == width()) return slot;
    }
  }

  void grow() {
    const std::size_t size = std::max<std::size_t>(2 * slots_.size(), 16);
    for (const std::int32_t cell : std::exchange(slots_, std::vector<std::int32_t>(size, -1))) {
      if (cell >= 0)
        item(slots_, slot_of([&](Index k) { return item(keys_, cell * width() + k); })) = cell;
    }
  }

  std::vector<Index> factors_;
  std::vector<Real> keys_;
  std::vector<std::int32_t> direct_;
  std::vector<std::int32_t> slots_;  ///< a power of two of them, at most half full
  Index size_ = 0;
  Index hashed_ = 0;
};

}  // namespace evidence::detail
