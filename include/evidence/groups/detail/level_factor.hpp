#pragma once

// A row has one level of a factor, so that factor's part of A is a small block for each level.
// Those blocks are eliminated first, in time and memory that grow with the levels and not their
// square.

#include <evidence/detail/algebra/accumulator.hpp>
#include <evidence/detail/scaling.hpp>
#include <evidence/detail/tabulate.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

namespace evidence::detail {

/// For each level, `width` sparse rows that have their entries in the same, ascending columns.
template <class Real>
struct LevelRows {
  struct Pattern {
    Index columns = 0;
    std::vector<Index> starts = {0};  ///< each level's first entry, and then the end
    std::vector<Index> places = {};   ///< each entry's column
  };

  std::shared_ptr<const Pattern> pattern;
  Matrix<Real> values;  ///< a column for each entry

  Index width() const { return values.rows(); }
  Index levels() const { return static_cast<Index>(pattern->starts.size()) - 1; }
  Index start(Index level) const { return pattern->starts.data()[level]; }
  Index column(Index entry) const { return pattern->places.data()[entry]; }
  const Real* at(Index entry) const { return values.data() + entry * width(); }

  /// Calls visit(column, value) for each entry of z' times a level's rows.
  template <class Visit>
  void combine(Index level, const Real* z, const Visit& visit) const {
    for (Index e = start(level); e < start(level + 1); ++e)
      visit(column(e), sum_over(width(), [&](Index p) { return z[p] * at(e)[p]; }));
  }

  /// The rows B_l R_l, for the level's own rows R_l and a matrix with entries block(l, i, p).
  template <class Block>
  LevelRows times(Index height, const Block& block) const {
    LevelRows result{pattern, Matrix<Real>(height, values.cols())};
    Real* next = result.values.data();
    for (Index l = 0; l < levels(); ++l) {
      for (Index e = start(l); e < start(l + 1); ++e) {
        for (Index i = 0; i < height; ++i)
          *next++ = sum_over(width(), [&](Index p) { return block(l, i, p) * at(e)[p]; });
      }
    }
    return result;
  }

  /// For rows that all have an entry in that column.
  LevelRows without_last_column() const {
    const auto shorter = std::make_shared<Pattern>(Pattern{pattern->columns - 1});
    Matrix<Real> kept(width(), values.cols() - levels());
    for (Index l = 0; l < levels(); ++l) {
      std::copy(at(start(l)), at(start(l + 1) - 1), kept.data() + (start(l) - l) * width());
      for (Index e = start(l); e + 1 < start(l + 1); ++e) shorter->places.push_back(column(e));
      shorter->starts.push_back(start(l + 1) - l - 1);
    }
    return {shorter, std::move(kept)};
  }

  /// A product in scattered places costs about this many of the dense kernel's.
  static constexpr double scatter_cost = 8;

  /// Whether sums over pairs of entries are quicker than over whole rows.
  bool is_sparse() const {
    const auto pairs = [&](Index l) {
      return squared(static_cast<double>(start(l + 1) - start(l)));
    };
    // The kernel pads its rows by about 16 columns.
    return scatter_cost * sum_over(levels(), pairs) <
           static_cast<double>(levels()) * squared(static_cast<double>(pattern->columns + 16));
  }

  /// The sum of r r' over all rows, in the upper triangle.
  Matrix<Real> gram(int threads) const {
    const Index size = pattern->columns;
    if (!is_sparse()) return dense_gram(threads);
    Matrix<Real> sum = zeros<Real>(size, size);
    // A band of columns at a time, so that the sums that are added to stay in the cache.
    const Index band =
        std::max<Index>((Index{1} << 16) / size, size * levels() / (2 * values.cols()) + 1);
    const Index bands = (size + band - 1) / band;
    const Index parts =
        std::min(bands, threads_for(threads, 100 * static_cast<double>(values.size())));
    in_parallel(parts, [&](Index part) {
      std::vector<Index> next = pattern->starts;
      for (Index first = part * band; first < size; first += parts * band) {
        for (Index l = 0; l < levels(); ++l) add_band(l, first, first + band, next.data()[l], sum);
      }
    });
    return sum;
  }

 private:
  /// Adds a level's products in the columns from `first` to `end`. Its entry `b` lies no later than
  /// those.
  void add_band(Index level, Index first, Index end, Index& b, Matrix<Real>& sum) const {
    const Index* const places = pattern->places.data();
    const Index from = start(level);
    const Index last = start(level + 1);
    const Index step = width();
    Index entry = b;
    while (entry < last && places[entry] < first) ++entry;
    for (; entry < last && places[entry] < end; ++entry) {
      Real* to = sum.data() + places[entry] * sum.rows();
      for (const Real* row = values.data(); row < values.data() + step; ++row) {
        const Real factor = row[entry * step];
        for (Index a = from; a <= entry; ++a) to[places[a]] += factor * row[a * step];
      }
    }
    b = entry;
  }

  Matrix<Real> dense_gram(int allowed_threads) const {
    const Index size = pattern->columns;
    const Index threads = threads_for(allowed_threads, static_cast<double>(values.size() * size));
    const auto fill = [&](Accumulator<Real>& sum, Index part) {
      for_each_block(levels(), 1 + 255 / width(), part, threads, [&](Index first, Index count) {
        Matrix<Real> rows = zeros<Real>(count * width(), size);
        for (Index l = 0; l < count; ++l) {
          for (Index e = start(first + l); e < start(first + l + 1); ++e)
            std::copy_n(at(e), width(), &rows(l * width(), column(e)));
        }
        sum.add(view_of(rows), filled<Real>(size, 1));
      });
    };
    return accumulate<Real>(Form::gram, size, threads, fill).symmetric();
  }
};

/// The weighted products of each level's columns Z_l with themselves, and with the other columns,
/// a column of ones and the target, in that order.
template <class Real>
struct LevelSums {
  Matrix<Real> own;  ///< the square blocks side by side
  LevelRows<Real> cross;
};

/// Given the other weights w, those of a level are Gaussian. In units of the noise their covariance
/// is R R', and their mean is R E (t - w): E stands for its target's column less the others times
/// w.
template <class Real>
struct LevelFactor {
  Vector<Real> deviations;  ///< s, of a level's weights under the prior
  Matrix<Real> inverses;    ///< U^-1 side by side, for U'U = I + S Z'Z S. So R = S U^-1
  LevelRows<Real> white;    ///< E = R' times the cross products
  Real log_determinant = 0;

  LevelFactor(const LevelSums<Real>& sums, Vector<Real> prior_deviations)
      : deviations(std::move(prior_deviations)), inverses(zeros<Real>(width(), sums.own.cols())) {
    Real product = 1;  // A logarithm is taken only when the product grows large.
    for (Index first = 0; first < inverses.cols(); first += width()) {
      for (Index j = 0; j < width(); ++j) {
        product *= add_column(&sums.own(0, first), &inverses(0, first), j);
        if (product > Real{1e100}) log_determinant += std::log(std::exchange(product, 1));
      }
    }
    log_determinant += std::log(product);
    white = sums.cross.times(width(), [&](Index l, Index i, Index p) { return root(l, p, i); });
  }

  Index width() const { return deviations.size(); }
  Index levels() const { return white.levels(); }
  Real inverse(Index level, Index i, Index j) const {
    return inverses.data()[i + (level * width() + j) * width()];
  }
  Real root(Index level, Index i, Index j) const {
    return deviations.data()[i] * inverse(level, i, j);
  }

 private:
  /// Fills column j of V = U^-1 from the earlier ones, and returns the squared pivot.
  Real add_column(const Real* own, Real* v, Index j) const {
    const Index k = width();
    const Real* s = deviations.data();
    Real* column = v + j * k;
    Real pivot = 1 + s[j] * own[j + j * k] * s[j];
    for (Index c = 0; c < j; ++c) {
      const Real u =
          s[j] * sum_over(c + 1, [&](Index i) { return v[i + c * k] * s[i] * own[i + j * k]; });
      pivot -= u * u;
      for (Index i = 0; i <= c; ++i) column[i] -= u * v[i + c * k];
    }
    pivot = std::max<Real>(pivot, 1);  // The prior alone gives this much.
    column[j] = 1;
    const Real scale = 1 / std::sqrt(pivot);
    for (Index i = 0; i <= j; ++i) column[i] *= scale;
    return pivot;
  }
};

}  // namespace evidence::detail
