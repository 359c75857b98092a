#pragma once

// A pass of working rows over shards: each process sums its own, and one exchange adds them up.

#include <evidence/additive/detail/fit/term_sums.hpp>
#include <evidence/likelihood/detail/reweighting.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Takes one process's sums and totals to a list of numbers, or back. `carry(number)` does either.
template <class Real, class Carry>
void carry_sums(TermSums<Real>& sums, PassTotals<Real>& totals, const Carry& carry) {
  const auto carry_matrix = [&](auto& matrix) {
    Index rows = matrix.rows();
    Index cols = matrix.cols();
    carry(rows);
    carry(cols);
    if (rows != matrix.rows() || cols != matrix.cols()) matrix.resize(rows, cols);
    std::for_each(matrix.data(), matrix.data() + matrix.size(), carry);
  };
  for (Real* value : {&sums.target_scale, &sums.weight, &sums.count, &sums.log_precision,
                      &totals.log_likelihood, &totals.residual_square})
    carry(*value);
  carry_matrix(sums.centre);
  carry_matrix(sums.products.matrix);
  if (sums.split->levels() == 0) return;

  const auto levels = sums.levels ? std::make_shared<LevelSums<Real>>(*sums.levels)
                                  : std::make_shared<LevelSums<Real>>();
  using Pattern = typename LevelRows<Real>::Pattern;
  const auto pattern =
      sums.levels ? std::make_shared<Pattern>(*levels->cross.pattern) : std::make_shared<Pattern>();
  carry_matrix(levels->own);
  carry_matrix(levels->cross.values);
  carry(pattern->columns);
  pattern->starts.resize(static_cast<std::size_t>(sums.split->levels() + 1));
  pattern->places.resize(static_cast<std::size_t>(levels->cross.values.cols()));
  for (auto* list : {&pattern->starts, &pattern->places})
    std::for_each(list->begin(), list->end(), carry);
  levels->cross.pattern = pattern;
  sums.levels = levels;
}

/// The levels' sums of all parts, about the centre and at the scale of `all`.
template <class Real>
LevelSums<Real> merged_levels(const std::vector<TermSums<Real>>& parts, const TermSums<Real>& all) {
  const Index target = all.columns();
  const Index width = all.split->width();
  Matrix<Real> own = zeros<Real>(width, width * all.split->levels());
  for (const TermSums<Real>& part : parts)
    subtract_multiple<Real>(own.data(), part.levels->own.data(), own.size(), -1);
  const auto pattern = std::make_shared<typename LevelRows<Real>::Pattern>();
  pattern->columns = target + 2;
  std::vector<Real> values;
  for (Index l = 0; l < all.split->levels(); ++l) {
    std::map<Index, std::vector<Real>> entries;
    for (const TermSums<Real>& part : parts) {
      const LevelRows<Real>& cross = part.levels->cross;
      const Real shift = part.centre(target) - all.centre(target);
      for (Index e = cross.start(l); e < cross.start(l + 1); ++e) {
        std::vector<Real>& sum = entries.try_emplace(cross.column(e), width).first->second;
        for (Index p = 0; p < width; ++p)
          item(sum, p) += cross.column(e) <= target
                              ? cross.at(e)[p]
                              : (cross.at(e)[p] / part.target_scale + shift * cross.at(e - 1)[p]) *
                                    all.target_scale;
      }
    }
    for (const auto& [column, sum] : entries) {
      pattern->places.push_back(column);
      values.insert(values.end(), sum.begin(), sum.end());
    }
    pattern->starts.push_back(count_of(pattern->places));
  }
  return {std::move(own),
          {pattern, matrix_of<Real>({values.data(), width, count_of(pattern->places), 1, width})}};
}

/// The scatter of all is that of each part, plus that of the parts' centres about the common one.
template <class Real>
TermSums<Real> merged(const std::vector<TermSums<Real>>& parts) {
  const Index size = parts[0].columns() + 1;
  const auto total = [&](const auto& of) {
    return sum_over(count_of(parts), [&](Index k) { return of(item(parts, k)); });
  };
  TermSums<Real> all = parts[0];
  all.weight = total([](const auto& part) { return part.weight; });
  all.count = total([](const auto& part) { return part.count; });
  all.log_precision = total([](const auto& part) { return part.log_precision; });
  for (Index j = 0; j < size; ++j)
    all.centre(j) += total([&](const auto& part) {
                       return part.weight * (part.centre(j) - parts[0].centre(j));
                     }) /
                     all.weight;
  // Working targets are of the order of 1, so any part's scale suits them all.
  all.target_scale = unit_scale(total([](const auto& part) { return 1 / part.target_scale; }));

  const bool is_gram = all.products.form == Form::gram;
  Matrix<Real>& sum = all.products.matrix = zeros<Real>(
      is_gram ? size : total([](const auto& part) { return part.products.matrix.rows() + 1; }),
      size);
  Index next = 0;
  for (const TermSums<Real>& part : parts) {
    const Matrix<Real>& own = part.products.matrix;
    const auto scale = [&](Index j) {
      return j + 1 < size ? 1 : all.target_scale / part.target_scale;
    };
    const Vector<Real> step = tabulate(size, [&](Index j) {
      return std::sqrt(part.weight) * (part.centre(j) - all.centre(j)) *
             (j + 1 < size ? 1 : all.target_scale);
    });
    for (Index j = 0; j < size; ++j) {
      for (Index i = 0; i <= j && is_gram; ++i)
        sum(i, j) += own(i, j) * scale(i) * scale(j) + step(i) * step(j);
      for (Index i = 0; i <= own.rows() && !is_gram; ++i)
        sum(next + i, j) = i < own.rows() ? own(i, j) * scale(j) : step(j);
    }
    next += own.rows() + 1;
  }
  if (all.levels) all.levels = std::make_shared<const LevelSums<Real>>(merged_levels(parts, all));
  return all;
}

/// As `sum_terms`, for a working table whose passes set `totals`.
template <class Real>
TermSums<Real> sum_shards(const Layout<Real>& layout, const Table<Real>& table, Form form,
                          const FitSettings<Real>& settings, PassTotals<Real>& totals) {
  const std::vector<bool> blocked = blocked_terms(layout, form, settings);
  TermSums<Real> blank;
  blank.split = std::make_shared<const Split<Real>>(layout, blocked);
  blank.products.form = blank.split->levels() > 0 ? Form::gram : form;
  const auto messages = settings.shards->gather([&] {
    TermSums<Real> own = sum_terms(layout, blocked, table, form, settings);
    std::vector<double> message;
    carry_sums(own, totals,
               [&](const auto& value) { message.push_back(static_cast<double>(value)); });
    return message;
  });
  std::vector<TermSums<Real>> parts;
  totals = {};
  for (const std::vector<double>& message : messages) {
    PassTotals<Real> own;
    auto next = message.begin();
    carry_sums(parts.emplace_back(blank), own,
               [&](auto& value) { value = static_cast<std::decay_t<decltype(value)>>(*next++); });
    totals = {totals.log_likelihood + own.log_likelihood,
              totals.residual_square + own.residual_square};
  }
  return merged(parts);
}

}  // namespace evidence::detail
