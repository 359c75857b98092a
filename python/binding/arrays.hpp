#pragma once

// NumPy's and SciPy's arrays as the library's rows, read in place.

#include <evidence/evidence.hpp>

#include <nanobind/ndarray.h>
#include <Eigen/SparseCore>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <variant>

namespace binding {

namespace nb = nanobind;
namespace ev = evidence;
using ev::Index;
using Vector = ev::Vector<double>;
using RowSource = ev::RowSource<double>;

template <class Number>
using Dense = nb::ndarray<const Number, nb::ndim<2>, nb::device::cpu>;
template <class Number>
using Column = nb::ndarray<const Number, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// Whether it is in compressed rows, its shape, and SciPy's `indptr`, `indices` and `data`.
template <class Integer>
using Sparse = std::tuple<bool, Index, Index, Column<Integer>, Column<Integer>, Column<double>>;

using Inputs = std::variant<Dense<double>, Sparse<std::int32_t>, Sparse<std::int64_t>>;
using FitInputs = std::variant<Inputs, Dense<float>>;

/// What may be given for each row: counts or precisions, and exposures or trials.
using RowValues = std::optional<Column<double>>;
using Weights = std::tuple<RowValues, RowValues, RowValues, RowValues>;

template <class Number>
using Strided =
    Eigen::Map<const ev::Matrix<Number>, 0, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

/// The rows from `first` on, or all.
template <class Number>
Strided<Number> map_of(const Dense<Number>& x, Index first = 0, std::optional<Index> rows = {}) {
  return {x.data() + first * x.stride(0),
          rows.value_or(static_cast<Index>(x.shape(0))),
          static_cast<Index>(x.shape(1)),
          {x.stride(1), x.stride(0)}};
}

inline Eigen::Map<const Vector> map_of(const Column<double>& values, Index first = 0,
                                       std::optional<Index> rows = {}) {
  return {values.data() + first, rows.value_or(static_cast<Index>(values.size()))};
}

/// Calls use(x) with an Eigen map of the array.
template <class Use>
auto with_map(const Dense<double>& x, const Use& use) {
  return use(map_of(x));
}

template <class Integer, class Use>
auto with_map(const Sparse<Integer>& x, const Use& use) {
  const auto& [by_rows, rows, cols, starts, indices, values] = x;
  const Integer* const first = starts.data();
  const Index lines = by_rows ? rows : cols;
  // The library checks the indices, but cannot know where the arrays end.
  if (static_cast<Index>(starts.size()) != lines + 1 || first[0] != 0 ||
      !std::is_sorted(first, first + lines + 1) ||
      static_cast<std::size_t>(first[lines]) > std::min(indices.size(), values.size())) {
    throw ev::InvalidArgument(
        "the sparse matrix X is damaged: its indptr does not match its shape and its entries");
  }
  using ByRows = Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor, Integer>>;
  using ByColumns = Eigen::Map<const Eigen::SparseMatrix<double, Eigen::ColMajor, Integer>>;
  if (by_rows) return use(ByRows(rows, cols, first[lines], first, indices.data(), values.data()));
  return use(ByColumns(rows, cols, first[lines], first, indices.data(), values.data()));
}

template <class Use>
auto with_map(const Inputs& x, const Use& use) {
  return std::visit([&](const auto& held) { return with_map(held, use); }, x);
}

/// Calls use() with the counts or the precisions of these rows, or with nothing.
template <class Use>
auto with_weights(const Weights& weights, const Use& use, Index first = 0,
                  std::optional<Index> rows = {}) {
  const auto& [counts, precisions, exposure, trials] = weights;
  if (counts) return use(ev::Counts(map_of(*counts, first, rows)));
  return precisions ? use(ev::Precisions(map_of(*precisions, first, rows))) : use();
}

inline bool has_sizes(const Weights& weights) {
  return std::get<2>(weights) || std::get<3>(weights);
}

/// As `with_weights`, for the exposures or trials.
template <class Use>
auto with_sizes(const Weights& weights, const Use& use) {
  const auto& [counts, precisions, exposure, trials] = weights;
  if (exposure) return use(ev::Exposure(map_of(*exposure)));
  return trials ? use(ev::Trials(map_of(*trials))) : use();
}

template <class Use>
void with_extras(const Weights& weights, const Use& use) {
  with_weights(weights, [&](const auto&... given) {
    with_sizes(weights, [&](const auto&... sizes) { use(given..., sizes...); });
  });
}

/// Calls take(x, t, weights...) for single-precision rows, which are widened a batch at a time.
template <class Take>
void for_each_widened(const Dense<float>& x, const Dense<double>& y, const Weights& weights,
                      const Take& take) {
  const Index total = map_of(x).rows();
  const Index cols = map_of(x).cols();
  // Merging a batch costs about as much as reading one row for each column, so it has many more.
  const Index most = std::min(total, std::max((Index{1} << 20) / cols, 8 * cols));
  // The copy keeps the array's order, so that both are read and written straight through.
  const bool by_rows = x.stride(1) < x.stride(0);
  const Index step = x.stride(by_rows ? 1 : 0);
  Vector room(most * cols);
  for (Index first = 0; first < total; first += most) {
    const Index rows = std::min(most, total - first);
    const Index length = by_rows ? cols : rows;
    for (Index line = 0; line < (by_rows ? rows : cols); ++line) {
      const float* from = x.data() + first * x.stride(0) + line * x.stride(by_rows ? 0 : 1);
      double* to = room.data() + line * length;
      if (step == 1) std::copy_n(from, length, to);
      for (Index i = 0; i < length && step != 1; ++i) to[i] = from[i * step];
    }
    const Strided<double> wide(room.data(), rows, cols, {by_rows ? 1 : rows, by_rows ? cols : 1});
    const auto give = [&](const auto&... given) { take(wide, map_of(y, first, rows), given...); };
    try {
      with_weights(weights, give, first, rows);
    } catch (const ev::InvalidArgument&) {
      // The library counted the rows within the batch.
      for (Index i = 0; i < rows * cols && first > 0; ++i) {
        if (std::isfinite(wide(i / cols, i % cols))) continue;
        throw ev::InvalidArgument("X must be finite, but has NaN or an infinity at row " +
                                  std::to_string(first + i / cols) + " (counted from 0)");
      }
      throw;
    }
  }
}

/// Calls fit(x, t, weights...), or fit(source).
template <class Fit>
auto with_rows(const FitInputs& x, const Dense<double>& y, const Weights& weights, const Fit& fit) {
  if (const auto* narrow = std::get_if<Dense<float>>(&x)) {
    const auto read = [&](const auto& take) { for_each_widened(*narrow, y, weights, take); };
    return fit(RowSource(map_of(*narrow).cols(), read, map_of(y).cols()));
  }
  return with_map(std::get<Inputs>(x), [&](const auto& map) {
    return with_weights(weights,
                        [&](const auto&... given) { return fit(map, map_of(y), given...); });
  });
}

/// The rows as one batch, with all that was given for them.
inline RowSource source_of(const Inputs& x, const Dense<double>& y, const Weights& weights) {
  const auto read = [&](const RowSource::Take& take) {
    with_map(x, [&](const auto& map) {
      with_extras(weights, [&](const auto&... given) { take(map, map_of(y), given...); });
    });
  };
  return {with_map(x, [](const auto& map) { return map.cols(); }), read};
}

}  // namespace binding
