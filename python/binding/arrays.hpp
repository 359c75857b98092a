#pragma once

// NumPy's and SciPy's arrays as the library's rows, read in place.

#include <evidence/fit/detail/request.hpp>

#include <nanobind/ndarray.h>
#include <Eigen/SparseCore>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <tuple>
#include <variant>

namespace binding {

namespace nb = nanobind;
namespace ev = evidence;
using ev::Index;
using ev::detail::fail;
using ev::detail::View;
using RowSource = ev::detail::RowSource<double>;
using RowWeights = ev::detail::RowWeights<double>;

template <class Number>
using Dense = nb::ndarray<const Number, nb::ndim<2>, nb::device::cpu>;
template <class Number>
using Column = nb::ndarray<const Number, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// Whether it is in compressed rows, its shape, and SciPy's `indptr`, `indices` and `data`.
template <class Integer>
using Sparse = std::tuple<bool, Index, Index, Column<Integer>, Column<Integer>, Column<double>>;

using Inputs = std::variant<Dense<double>, Sparse<std::int32_t>, Sparse<std::int64_t>>;
using FitInputs = std::variant<Inputs, Dense<float>>;

/// Counts and precisions, of which at most one is given.
using Weights = std::pair<std::optional<Column<double>>, std::optional<Column<double>>>;

template <class Number>
View<Number> view_of(const Dense<Number>& x) {
  return {x.data(), static_cast<Index>(x.shape(0)), static_cast<Index>(x.shape(1)), x.stride(0),
          x.stride(1)};
}

inline Eigen::Map<const ev::Vector<double>> map_of(const Column<double>& values) {
  return {values.data(), static_cast<Index>(values.size())};
}

/// Calls use(x) with an Eigen map of the array.
template <class Use>
auto with_map(const Dense<double>& x, const Use& use) {
  return use(view_of(x).map());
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
    fail("the sparse matrix X is damaged: its indptr does not match its shape and its entries");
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

inline RowWeights weights_of(const Weights& weights) {
  if (weights.first) return RowWeights(ev::Counts(map_of(*weights.first)));
  return weights.second ? RowWeights(ev::Precisions(map_of(*weights.second))) : RowWeights();
}

/// One pass over single-precision rows, which are widened a batch at a time.
inline void take_widened(const View<float>& x, const View<double>& t, const RowWeights& weights,
                         const RowSource::Take& take) {
  // Merging a batch costs about as much as reading one row for each column, so it has many more.
  const Index most = std::min(x.rows, std::max((Index{1} << 20) / x.cols, 8 * x.cols));
  ev::Vector<double> room(most * x.cols);
  for (Index first = 0; first < x.rows; first += most) {
    const View<float> narrow = x.middle_rows(first, std::min(most, x.rows - first));
    View<double> wide{room.data(), narrow.rows, x.cols, 1, narrow.rows};
    if (x.col_step < x.row_step) {
      wide = {room.data(), narrow.rows, x.cols, x.cols, 1};
      narrow.transposed().copy_to(room.data(), x.cols);
    } else {
      narrow.copy_to(room.data(), narrow.rows);
    }
    RowWeights share;
    share.kind = weights.kind;
    if (weights.given()) share.values = weights.values.segment(first, narrow.rows);
    try {
      take(wide, t.middle_rows(first, narrow.rows), share);
    } catch (const ev::InvalidArgument&) {
      ev::detail::require_finite("X", wide, first);  // The library counted rows within the batch.
      throw;
    }
  }
}

/// Calls fit(source) with these rows, under phi(x) = x.
template <class Fit>
auto with_rows(const FitInputs& x, const Dense<double>& y, const Weights& given, const Fit& fit) {
  const View<double> t = view_of(y);
  RowWeights weights = weights_of(given);
  if (const auto* single = std::get_if<Dense<float>>(&x)) {
    const View<float> narrow = view_of(*single);
    ev::detail::require_size("y", t.rows, narrow.rows, "rows");
    if (weights.given()) {
      ev::detail::require_size(weights.name(), weights.values.size(), narrow.rows, "rows");
    }
    const auto read = [&](const RowSource::Take& take) { take_widened(narrow, t, weights, take); };
    return fit(RowSource(ev::LinearBasis<double>(narrow.cols), t.cols, read));
  }
  return with_map(std::get<Inputs>(x), [&](const auto& map) {
    const ev::detail::InputArgument<double> rows(map);
    return fit(RowSource(ev::LinearBasis<double>(map.cols()), rows.view(), t, std::move(weights)));
  });
}

}  // namespace binding
