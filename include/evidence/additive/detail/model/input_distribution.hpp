#pragma once

// A model knows each input's distribution alone, so the rows to average over are made up: a Latin
// hypercube of the inputs' quantiles.

#include <evidence/additive/detail/model/state.hpp>
#include <evidence/additive/detail/survey/shares.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <set>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
class InputDistribution {
 public:
  explicit InputDistribution(const AdditiveState<Real>& state) : shares_(state.shares) {
    // Each class has surveyed only the inputs that its own terms read.
    for (const AdditiveState<Real>& own : state.classes) {
      shares_.resize(std::max(shares_.size(), own.shares.size()));
      for (Index j = 0; j < count_of(own.shares); ++j) {
        if (item(shares_, j).values.size() == 0) item(shares_, j) = item(own.shares, j);
      }
    }
    if (shares_.empty()) {
      fail(
          "this model does not know how its inputs are distributed, since it comes from "
          "statistics or an older file. Give it some rows with averaged_over");
    }
  }

  /// How many of input j's values are known.
  Index count(Index j) const { return item(shares_, j).values.size(); }

  /// Those of an input's values that get a curve of their own, ascending.
  std::vector<Real> commonest(Index j) const {
    const InputShares<Real>& input = item(shares_, j);
    std::vector<std::pair<Real, Real>> all;
    for (Index a = 0; a < input.values.size(); ++a)
      all.emplace_back(-input.shares(a), input.values(a));
    std::sort(all.begin(), all.end());
    std::vector<Real> values;
    for (std::size_t a = 0; a < std::min<std::size_t>(all.size(), most_curves); ++a)
      values.push_back(all[a].second);
    std::sort(values.begin(), values.end());
    return values;
  }

  std::set<Real> known_values(Index j) const {
    const Vector<Real>& values = item(shares_, j).values;
    return {values.data(), values.data() + values.size()};
  }

  Vector<Real> with_missing(Index j, const std::set<Real>& values) const {
    Vector<Real> all =
        filled<Real>(static_cast<Index>(values.size()) + (item(shares_, j).missing > 0 ? 1 : 0),
                     std::numeric_limits<Real>::quiet_NaN());
    std::copy(values.begin(), values.end(), all.data());
    return all;
  }

  Vector<Real> shares_at(Index j, const Vector<Real>& values) const {
    const InputShares<Real>& input = item(shares_, j);
    return tabulate(values.size(), [&](Index a) {
      if (std::isnan(values(a))) return input.missing;
      return sum_over(input.values.size(),
                      [&](Index i) { return input.values(i) == values(a) ? input.shares(i) : 0; });
    });
  }

  /// The middle of stratum a among so many of equal share. It is 0 for an input that is not read.
  Real quantile(Index j, Index a, Index strata) const {
    const InputShares<Real>& input = item(shares_, j);
    if (input.values.size() == 0 && input.missing == 0) return 0;
    return input.quantile(static_cast<Real>(2 * a + 1) / static_cast<Real>(2 * strata));
  }

  Matrix<Real> background(Index rows) const {
    Matrix<Real> x(rows, count_of(shares_));
    for (Index j = 0; j < x.cols(); ++j) {
      for (Index b = 0; b < rows; ++b) {
        x(b, j) = quantile(j, b, rows);
        const std::uint64_t hash =
            stirred(stirred(static_cast<std::uint64_t>(j), 1), static_cast<std::uint64_t>(b));
        std::swap(x(b, j),
                  x(static_cast<Index>((hash >> 32) % static_cast<std::uint64_t>(b + 1)), j));
      }
    }
    return x;
  }

  /// Each of `others` with each of the values for input j, which run fastest.
  static Matrix<Real> crossed(Index j, const Vector<Real>& values, const Matrix<Real>& others) {
    return tabulate(values.size() * others.rows(), others.cols(), [&](Index i, Index c) {
      return c == j ? values(i % values.size()) : others(i / values.size(), c);
    });
  }

 private:
  static constexpr std::size_t most_curves = 8;

  std::vector<InputShares<Real>> shares_;
};

}  // namespace evidence::detail
