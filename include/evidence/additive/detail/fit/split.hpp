#pragma once

// Which terms of a layout are eliminated level by level, and which are dense columns.

#include <evidence/additive/detail/terms/layout.hpp>
#include <evidence/statistics/detail/shards.hpp>

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
struct FitSettings {
  Real data_epsilon = 0;
  int threads = 0;
  std::uint64_t memory_limit = 0;
  Index most_columns = 0;  ///< that limit, in dense columns
  Shards* shards = nullptr;
  Index left_out = -1;  ///< a term that is to stay out of the model
};

template <class Real>
struct Split {
  std::vector<bool> is_blocked;  ///< for each term
  Layout<Real> dense;
  Layout<Real> blocked;  ///< whose terms all have the same cells, the levels
  /// For each column of the whole layout and then the intercept, its place in a `PrecisionFactor`.
  std::vector<Index> places;

  /// Terms past the end of `mask` are dense.
  Split(const Layout<Real>& layout, std::vector<bool> mask)
      : is_blocked(std::move(mask)), dense{layout.inputs}, blocked{layout.inputs} {
    is_blocked.resize(layout.terms.size());
    for (Index k = 0; k < layout.size(); ++k)
      (has_levels(k) ? blocked : dense).terms.push_back(item(layout.terms, k));
    const Index step = width();
    Index next_dense = 0;
    Index next_blocked = dense.columns();
    places.reserve(static_cast<std::size_t>(layout.columns() + 1));
    layout.for_each_group([&](Index term, Index /*group*/, Index /*first*/, Index columns) {
      const Index cells = has_levels(term) ? levels() : 1;
      Index& next = has_levels(term) ? next_blocked : next_dense;
      for (Index cell = 0; cell < cells; ++cell) {
        for (Index j = 0; j < columns / cells; ++j) places.push_back(next + cell * step + j);
      }
      next += columns / cells;
    });
    places.push_back(layout.columns());
  }

  bool has_levels(Index term) const { return is_blocked[static_cast<std::size_t>(term)]; }
  Index place(Index column) const { return item(places, column); }
  Index levels() const { return blocked.size() > 0 ? blocked.term(0).cell_count() : 0; }

  /// How many weights each level has.
  Index width() const {
    return sum_over(blocked.size(), [&](Index k) { return blocked.term(k).inner_columns(); });
  }

  /// The values z of a level's own columns, as a column for each row of x.
  Matrix<Real> level_values(const View<Real>& x) const {
    Matrix<Real> z(width(), x.rows);
    for (Index k = 0, first = 0; k < blocked.size(); first += blocked.term(k++).inner_columns())
      view_of(blocked.term(k).inner_values(x)).transposed().copy_to(z.data() + first, z.rows());
    return z;
  }
};

/// The terms of the factors that have most columns, if eliminating them by levels saves time or
/// the memory demands it.
template <class Real>
std::vector<bool> blocked_terms(const Layout<Real>& layout, const FitSettings<Real>& settings) {
  const std::vector<Index> largest = layout.largest_factors();
  std::vector<bool> mask;
  Index columns = 0;
  Index levels = 0;
  for (const auto& term : layout.terms) {
    mask.push_back(term->has_factors(largest));
    if (mask.back())
      std::tie(columns, levels) = std::pair(columns + term->columns(), term->cell_count());
  }
  // The dense factor's search is the more thorough, and with fewer levels it is as quick.
  constexpr Index fewest_levels = 100;
  const bool saves_time = levels >= fewest_levels && 2 * columns > layout.columns();
  return saves_time || layout.columns() > settings.most_columns ? mask : std::vector<bool>();
}

/// If a layout is only a user's basis on all the inputs, as that of `fit_glm` is, that basis. Rows
/// then reach it without a copy, and may be sparse.
template <class Real>
const AnyBasis<Real>* plain_basis(const Layout<Real>& layout) {
  if constexpr (std::is_same_v<Real, double>) {
    if (layout.size() != 1 || !layout.term(0).is(TermKind::basis) || !layout.term(0).has_weights())
      return nullptr;
    const MarginBasis<Real>& margin = *layout.term(0).margins[0];
    const std::vector<Index>& inputs = margin.asked.inputs;
    const bool is_plain = count_of(inputs) == layout.inputs &&
                          std::is_sorted(inputs.begin(), inputs.end()) &&
                          layout.term(0).gaps.empty() &&
                          std::all_of(margin.offsets.begin(), margin.offsets.end(),
                                      [](Real offset) { return offset == 0; });
    if (is_plain) return &margin.asked.own->basis;
  }
  return nullptr;
}

/// The columns of some terms that are not zero, for a block of rows.
template <class Real>
class TermEntries {
 public:
  TermEntries(const Layout<Real>& layout, const View<Real>& x) {
    Index first = 0;
    for (const auto& term : layout.terms) {
      terms_.push_back({term.get(), first, term->inner_values(x),
                        tabulate(x.rows, [&](Index i) { return term->cell_of(x, i); })});
      first += term->columns();
    }
  }

  /// Calls visit(column, value) for each entry of row i.
  template <class Visit>
  void for_each(Index i, const Visit& visit) const {
    for (const Values& term : terms_) {
      if (term.cells(i) < 0) continue;
      for (const auto& part : term.laid->parts) {
        const Index first = term.first + term.laid->first_column(part, term.cells(i));
        for (Index j = 0; j < part.width; ++j) visit(first + j, term.inner(i, part.first + j));
      }
    }
  }

 private:
  struct Values {
    const LaidTerm<Real>* laid;
    Index first;
    Matrix<Real> inner;
    Vector<Index> cells;
  };

  std::vector<Values> terms_;
};

}  // namespace evidence::detail
