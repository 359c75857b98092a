#pragma once

#include <evidence/detail/scaling.hpp>

#include <cmath>

namespace evidence::detail {

/// The size of a typical row, in a form that merges: the mean of the non-zero sizes' 16th roots,
/// which a few outsized rows hardly move.
template <class Real>
struct TypicalSize {
  Real roots = 0;
  Real rows = 0;

  void add(Real size, Real count) {
    if (size == 0) return;
    roots += count * std::sqrt(std::sqrt(std::sqrt(std::sqrt(size))));
    rows += count;
  }

  void add(const TypicalSize& other) { *this = {roots + other.roots, rows + other.rows}; }
  void multiply(Real factor) { *this = {roots * factor, rows * factor}; }

  /// How many times a typical row's size the entries of a column with this norm are, on average.
  Real excess(Real norm) const {
    return rows > 0 ? norm / std::sqrt(rows) / squared(squared(squared(squared(roots / rows)))) : 0;
  }
};

}  // namespace evidence::detail
