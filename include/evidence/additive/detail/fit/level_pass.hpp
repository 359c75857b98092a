#pragma once

// Sums the products of a large factor's columns with all others, in memory that grows with the
// pairs of levels that occur and not with the rows.

#include <evidence/additive/detail/fit/split.hpp>
#include <evidence/groups/detail/level_factor.hpp>
#include <evidence/statistics/detail/batch.hpp>

#include <algorithm>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
class LevelPass {
 public:
  explicit LevelPass(const Split<Real>& split)
      : split_(split), width_(split.width()), own_(zeros<Real>(width_, width_ * split.levels())) {
    for (const auto& term : split.dense.terms) {
      for (Index j = 0; j < term->columns(); ++j) {
        if (term->factors.empty()) full_columns_.push_back(count_of(slots_));
        slots_.push_back(term->factors.empty() ? count_of(full_columns_) - 1 : -1);
      }
    }
    full_columns_.insert(full_columns_.end(), {count_of(slots_), count_of(slots_) + 1});
    full_ = zeros<Real>(width_ * count_of(full_columns_), split.levels());
  }

  void add(const Batch<Real>& batch) {
    for_each_block(batch.rows(), 512, 0, 1, [&](Index first, Index count) {
      add_block(batch.middle(first, count));
      if (count_of(keys_) > 2 * merged_ + (Index{1} << 21)) merge();
    });
  }

  /// With the target less `centre`, times `scale`.
  LevelSums<Real> finish(Real centre, Real scale) && {
    merge();
    const Index full = count_of(full_columns_);
    auto pattern = std::make_shared<typename LevelRows<Real>::Pattern>();
    pattern->columns = count_of(slots_) + 2;
    Matrix<Real> values(width_, full * split_.levels() + merged_);
    pattern->places.reserve(static_cast<std::size_t>(values.cols()));
    const auto put = [&](Index column, const Real* from) {
      std::copy_n(from, width_, &values(0, count_of(pattern->places)));
      pattern->places.push_back(column);
    };
    for (Index l = 0, e = 0; l < split_.levels(); ++l) {
      Real* target = &full_((full - 1) * width_, l);
      for (Index p = 0; p < width_; ++p)
        target[p] = (target[p] - (centre - *shift_) * target[p - width_]) * scale;
      for (Index slot = 0; slot < full; ++slot) {
        for (const Key next{l, item(full_columns_, slot)}; e < merged_ && item(keys_, e) < next;
             ++e)
          put(item(keys_, e).second, &item(values_, e * width_));
        put(item(full_columns_, slot), &full_(slot * width_, l));
      }
      pattern->starts.push_back(count_of(pattern->places));
    }
    return {std::move(own_), {std::move(pattern), std::move(values)}};
  }

 private:
  using Key = std::pair<Index, Index>;  ///< a level and a column

  void add_block(const Batch<Real>& rows) {
    const Matrix<Real> z = split_.level_values(rows.x);
    const TermEntries<Real> entries(split_.dense, rows.x);
    const Vector<Index> levels =
        tabulate(rows.rows(), [&](Index i) { return split_.blocked.term(0).cell_of(rows.x, i); });
    for (Index i = 0; i < rows.rows(); ++i) {
      const Index level = levels(i);
      const Real weight = rows.weight(i);
      if (weight == 0) continue;
      if (!shift_) shift_ = rows.t(i, 0);
      if (level < 0) continue;
      const auto add_to = [&](Real* sums, Real value) {
        for (Index p = 0; p < width_; ++p) sums[p] += weight * value * z(p, i);
      };
      for (Index p = 0; p < width_; ++p) add_to(&own_(0, level * width_ + p), z(p, i));
      Real* full = &full_(0, level);
      entries.for_each(i, [&](Index column, Real value) {
        if (item(slots_, column) >= 0) return add_to(full + item(slots_, column) * width_, value);
        keys_.emplace_back(level, column);
        for (Index p = 0; p < width_; ++p) values_.push_back(weight * value * z(p, i));
      });
      add_to(full + full_.rows() - 2 * width_, 1);
      add_to(full + full_.rows() - width_, rows.t(i, 0) - *shift_);
    }
  }

  /// Sorts the entries, first by counting each level's, and adds up those with the same key.
  void merge() {
    std::vector<Index> starts(static_cast<std::size_t>(split_.levels() + 2));
    for (const Key& key : keys_) ++item(starts, key.first + 2);
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<std::pair<Index, Index>> order(keys_.size());  // a column, and its entry
    for (Index e = 0; e < count_of(keys_); ++e)
      item(order, item(starts, item(keys_, e).first + 1)++) = {item(keys_, e).second, e};

    std::vector<Real> values;
    keys_.clear();
    for (Index l = 0; l < split_.levels(); ++l) {
      std::sort(order.begin() + item(starts, l), order.begin() + item(starts, l + 1));
      for (Index k = item(starts, l); k < item(starts, l + 1); ++k) {
        const auto [column, entry] = item(order, k);
        if (keys_.empty() || keys_.back() != Key{l, column}) {
          keys_.emplace_back(l, column);
          for (Index p = 0; p < width_; ++p) values.push_back(0);
        }
        for (Index p = 0; p < width_; ++p)
          values.end()[p - width_] += item(values_, entry * width_ + p);
      }
    }
    values_ = std::move(values);
    merged_ = count_of(keys_);
  }

  const Split<Real>& split_;
  Index width_;
  Matrix<Real> own_;
  /// The columns that every level meets: those of terms without factors, the ones and the target.
  std::vector<Index> full_columns_;
  std::vector<Index> slots_;  ///< each dense column's place among those, or -1
  Matrix<Real> full_;
  std::vector<Key> keys_;  ///< of the other entries
  std::vector<Real> values_;
  Index merged_ = 0;
  std::optional<Real> shift_;  ///< the first target, so that the sums do not carry its origin
};

}  // namespace evidence::detail
