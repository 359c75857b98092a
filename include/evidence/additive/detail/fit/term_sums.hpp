#pragma once

// One pass from the rows to the cross products of a layout's columns.

#include <evidence/additive/detail/fit/level_pass.hpp>
#include <evidence/additive/detail/fit/run_pass.hpp>
#include <evidence/additive/detail/survey/table.hpp>
#include <evidence/groups/detail/cross_products.hpp>
#include <evidence/statistics/detail/summarise.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

namespace evidence::detail {

/// (a, b) becomes (a cos + b sin, b cos - a sin), for `count` entries that lie `step` apart.
template <class Real>
void turn_pair(Real* a, Real* b, Index count, Index step, Real angle) {
  const Real cosine = std::cos(angle);
  const Real sine = std::sin(angle);
  for (Index i = 0; i < count * step; i += step)
    std::tie(a[i], b[i]) = std::pair(a[i] * cosine + b[i] * sine, b[i] * cosine - a[i] * sine);
}

template <class Real>
struct TermSums {
  /// Weighted and centred. The target is multiplied by `target_scale`, to a norm near 1.
  CrossProducts<Real> products;
  Vector<Real> centre;  ///< the columns' means, then the target's
  Real target_scale = 1;
  Real weight = 0;
  Real count = 0;
  Real log_precision = 0;
  Real target_remainder = 0;  ///< the target's mean, less its `centre`, times its scale
  std::shared_ptr<const Split<Real>> split;       ///< the products are of its dense columns
  std::shared_ptr<const LevelSums<Real>> levels;  ///< of its blocked terms, if it has any

  Index columns() const { return products.target(); }

  /// The weighted mean of the column at this place of a `PrecisionFactor`.
  Real average(Index place) const {
    if (place < columns()) return centre(place);
    const Index level = (place - columns()) / levels->own.rows();
    return levels->cross.at(levels->cross.start(level + 1) -
                            2)[(place - columns()) % levels->own.rows()] /
           weight;
  }

  /// Its sum of squares about that.
  Real scatter(Index place) const {
    if (place < columns()) return products.squared_norm(place);
    return levels->own((place - columns()) % levels->own.rows(), place - columns()) -
           weight * squared(average(place));
  }

  /// The sums that remain once the levels' weights are integrated out.
  TermSums given(const LevelFactor<Real>& factor, int threads) const {
    const Index size = columns();
    const Matrix<Real> taken = factor.white.gram(threads);
    // Those have the ones before the target, and are not centred.
    const auto place = [&](Index j) { return j < size ? j : size + 1; };
    const Vector<Real> old = tabulate(size + 1, [&](Index j) { return j < size ? centre(j) : 0; });
    const Vector<Real> totals = tabulate(size + 1, [&](Index j) {
      return weight * old(j) - (j < size ? taken(j, size) : taken(size, size + 1));
    });
    TermSums rest;
    rest.weight = weight - taken(size, size);
    rest.centre = tabulate(size + 1, [&](Index j) { return totals(j) / rest.weight; });
    rest.products.matrix = tabulate(size + 1, size + 1, [&](Index i, Index j) -> Real {
      if (i > j) return 0;
      return products.matrix(i, j) - taken(place(i), place(j)) +
             (weight * old(i) * old(j) - totals(i) * rest.centre(j));
    });
    rest.target_remainder = std::exchange(rest.centre(size), centre(size));
    std::tie(rest.target_scale, rest.count, rest.log_precision, rest.split) =
        std::tie(target_scale, count, log_precision, split);
    return rest;
  }

  /// Turns each pair of columns from `first` and `second` on, `pairs` of them, as `turn_pair` does.
  /// For blocked terms these are places within a level.
  void turn(Index first, Index second, Index pairs, Real angle) {
    const auto turn_columns = [&](Matrix<Real>& matrix, Index a, Index b) {
      turn_pair(&matrix(0, a), &matrix(0, b), matrix.rows(), 1, angle);
    };
    const auto turn_rows = [&](Matrix<Real>& matrix, Index a, Index b) {
      turn_pair(&matrix(a, 0), &matrix(b, 0), matrix.cols(), matrix.rows(), angle);
    };
    if (first >= columns()) {
      auto turned = std::make_shared<LevelSums<Real>>(*levels);
      const Index width = turned->own.rows();
      turn_rows(turned->cross.values, first -= columns(), second -= columns());
      turn_rows(turned->own, first, second);
      for (Index i = 0; i < width; ++i)
        turn_pair(&turned->own(i, first), &turned->own(i, second), pairs, width * width, angle);
      levels = std::move(turned);
      return;
    }
    if (products.form == Form::gram) mirror_upper(products.matrix);
    turn_pair(&centre(first), &centre(second), pairs, 1, angle);
    for (Index k = 0; k < pairs; ++k) {
      turn_columns(products.matrix, first + k, second + k);
      if (products.form == Form::gram) turn_rows(products.matrix, first + k, second + k);
    }
    if (!levels) return;
    // A level that meets one column of a cell meets them all.
    auto turned = std::make_shared<LevelSums<Real>>(*levels);
    LevelRows<Real>& cross = turned->cross;
    for (Index e = 0, partner = 0; e < cross.values.cols(); ++e) {
      if (cross.column(e) < first || cross.column(e) >= first + pairs) continue;
      for (partner = std::max(partner, e);
           cross.column(partner) != cross.column(e) + second - first;)
        ++partner;
      turn_columns(cross.values, e, partner);
    }
    levels = std::move(turned);
  }

  TermSums() = default;

  /// Of the summary's first `columns` features, which is all of them unless there are no terms.
  TermSums(const Summary<Real>& summary, Index columns, Form form)
      : weight(summary.weight), count(summary.count), log_precision(summary.log_precision) {
    const auto source = [&](Index j) { return j < columns ? j : summary.features; };
    centre = tabulate(columns + 1, [&](Index j) {
      return summary.mean(source(j)) + summary.mean_low(source(j));
    });
    Vector<Real> scale = filled<Real>(summary.cols(), 1);
    const Real norm = summary.scatter.column_norms()(summary.features);
    target_scale = scale(summary.features) =
        unit_scale(norm > 0 ? norm : std::abs(centre(columns)));
    products = {form,
                form == Form::gram ? summary.scatter.gram(scale) : summary.scatter.factor(scale)};
    if (columns == 0) products = Elimination<Real>().remainder(products, {});
  }
};

/// Counts the rows of a pass. A row may have both a count and a precision.
template <class Real>
struct RowTally {
  Real count = 0;
  Real log_precision = 0;

  void add(const Batch<Real>& batch) {
    if (!batch.is_weighted()) count += static_cast<Real>(batch.rows());
    Real product = 1;  // A logarithm is taken only when the product grows large or small.
    for (Index i = 0; i < batch.rows() && batch.is_weighted(); ++i) {
      count += batch.count(i);
      const Real next = product * batch.precision(i);
      if (batch.count(i) == 1 && next > Real{1e-100} && next < Real{1e100}) {
        product = next;
      } else if (batch.count(i) > 0) {
        log_precision +=
            batch.count(i) * std::log(batch.precision(i)) + std::log(std::exchange(product, 1));
      }
    }
    log_precision += std::log(product);
  }
};

/// For the first `columns` functions of any basis.
template <class Real>
TermSums<Real> sum_basis(const AnyBasis<Real>& basis, Index columns, const Table<Real>& table,
                         Form form, const FitSettings<Real>& settings) {
  RowTally<Real> tally;
  const RowSource<Real> source(basis, 1, [&](const typename RowSource<Real>::Take& take) {
    table([&](const Batch<Real>& batch) {
      RowWeights<Real> weights;
      if (batch.is_weighted()) {
        weights.kind = RowWeights<Real>::Kind::counts;
        weights.values = tabulate(batch.rows(), [&](Index i) { return batch.weight(i); });
      }
      tally.add(batch);
      take(batch.inputs(), batch.t, weights);
    });
  });
  const Solver solver = form == Form::gram ? Solver::fast : Solver::careful;
  // The layout has already been held to the memory limit.
  TermSums<Real> sums(
      summarise(source, {1, solver, settings.threads, std::numeric_limits<std::uint64_t>::max()}),
      columns, form);
  sums.count = tally.count;
  sums.log_precision = tally.log_precision;
  return sums;
}

/// The quick route to the Gram form of raw terms. It gives nothing if a sum left the scalar's
/// range, or if centring cancelled too many digits.
template <class Real>
std::optional<TermSums<Real>> sum_runs(const RawTerms<Real>& raw, const Table<Real>& table,
                                       const FitSettings<Real>& settings) {
  constexpr Real most_cancellation = 64;
  RunPass<Real> pass(raw, settings);
  RowTally<Real> tally;
  table([&](const Batch<Real>& batch) {
    pass.add(batch);
    tally.add(batch);
  });
  if (!(tally.count > 0)) return std::nullopt;
  const Matrix<Real> gram = pass.finish();
  const Index target = raw.size();
  const Real* totals = &gram(0, target + 1);
  TermSums<Real> sums;
  sums.weight = totals[target + 1];
  sums.count = tally.count;
  sums.log_precision = tally.log_precision;
  sums.centre = tabulate(target + 1, [&](Index j) { return totals[j] / sums.weight; });
  Matrix<Real>& matrix = sums.products.matrix =
      tabulate(target + 1, target + 1, [&](Index i, Index j) {
        return gram(std::min(i, j), std::max(i, j)) -
               totals[std::min(i, j)] * sums.centre(std::max(i, j));
      });
  for (Index j = 0; j <= target; ++j) {
    if (!std::isfinite(gram(j, j)) || !(most_cancellation * matrix(j, j) >= gram(j, j)))
      return std::nullopt;
  }
  if (!(matrix(target, target) > tiny_square<Real>)) return std::nullopt;
  const Real unit = unit_scale(std::sqrt(matrix(target, target)));
  for (Index j = 0; j <= target; ++j) {
    matrix(j, target) *= unit;
    matrix(target, j) *= unit;
  }
  sums.target_scale = pass.scale * unit;
  sums.centre(target) = pass.shift + sums.centre(target) / pass.scale;
  return sums;
}

template <class Real>
TermSums<Real> sum_dense(const Layout<Real>& layout, const Table<Real>& table, Form form,
                         const FitSettings<Real>& settings) {
  if (const AnyBasis<Real>* basis = plain_basis(layout))
    return sum_basis<Real>(*basis, basis->size(), table, form, settings);
  const RawTerms<Real> raw(layout);
  // Products in scattered places cost many times those of the dense kernel, which also need no
  // transform afterwards.
  if (layout.size() == 0 || (form == Form::gram ? 2 : 4) * raw.entries() > raw.size()) {
    return sum_basis<Real>(LayoutBasis<Real>(layout), layout.columns(), table, form, settings);
  }
  std::optional<TermSums<Real>> quick;
  if (form == Form::gram) quick = sum_runs(raw, table, settings);
  TermSums<Real> sums =
      quick ? std::move(*quick) : sum_basis<Real>(raw, raw.size(), table, form, settings);
  Matrix<Real>& matrix = sums.products.matrix;
  matrix = raw.transform(view_of(matrix), settings.threads);
  if (form == Form::gram) matrix = raw.transform(view_of(matrix).transposed(), settings.threads);
  const Matrix<Real> centre = raw.transform(view_of(sums.centre).transposed(), settings.threads);
  sums.centre = tabulate(centre.size(), [&](Index j) { return centre(j); });
  return sums;
}

/// The terms of `blocked` are summed level by level, and the others are then in Gram's form.
template <class Real>
TermSums<Real> sum_terms(const Layout<Real>& layout, const std::vector<bool>& blocked,
                         const Table<Real>& table, Form form, const FitSettings<Real>& settings) {
  const auto split = std::make_shared<const Split<Real>>(layout, blocked);
  std::optional<LevelPass<Real>> levels;
  const Table<Real> both = [&](const VisitBatch<Real>& visit) {
    if (split->levels() > 0) levels.emplace(*split);
    table([&](const Batch<Real>& batch) {
      if (levels) levels->add(batch);
      visit(batch);
    });
  };
  TermSums<Real> sums =
      sum_dense(split->dense, both, split->levels() > 0 ? Form::gram : form, settings);
  sums.split = split;
  if (levels)
    sums.levels = std::make_shared<const LevelSums<Real>>(
        std::move(*levels).finish(sums.centre(sums.columns()), sums.target_scale));
  return sums;
}

/// Whether all the columns can be dense, in the careful form. More would take minutes.
template <class Real>
bool has_careful_form(const Layout<Real>& layout, const FitSettings<Real>& settings) {
  return layout.columns() <= std::min<Index>(2000, settings.most_columns);
}

/// None if the careful form is asked for and can be had, since that has no blocks.
template <class Real>
std::vector<bool> blocked_terms(const Layout<Real>& layout, Form form,
                                const FitSettings<Real>& settings) {
  return form == Form::triangle && has_careful_form(layout, settings)
             ? std::vector<bool>()
             : blocked_terms(layout, settings);
}

template <class Real>
TermSums<Real> sum_terms(const Layout<Real>& layout, const Table<Real>& table, Form form,
                         const FitSettings<Real>& settings) {
  return sum_terms(layout, blocked_terms(layout, form, settings), table, form, settings);
}

}  // namespace evidence::detail
