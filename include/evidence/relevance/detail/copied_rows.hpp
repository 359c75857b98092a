#pragma once

#include <evidence/statistics/arguments.hpp>
#include <evidence/statistics/detail/copies.hpp>

namespace evidence::detail {

/// A kernel on every row can pass through all copies. So they are taken as one observation, whose
/// precision is in proportion to their number and is 1 for a typical row.
template <class Real>
struct CopiedRows {
  Copies<Real> copies;
  RowWeights<Real> merged;

  template <class Scalar>
  CopiedRows(const View<Scalar>& x, const View<Scalar>& t, const RowWeights<Real>& weights)
      : copies(x, t, tabulate(t.rows, [&](Index i) { return weights.count(i); })) {
    const Vector<Real>& counts = copies.counts;
    const Real logs =
        sum_over(t.rows, [&](Index i) { return counts(i) > 0 ? std::log(counts(i)) : 0; });
    const Real typical = std::exp(logs / static_cast<Real>(copies.distinct));
    merged.kind = RowWeights<Real>::Kind::precisions;
    merged.values =
        tabulate(t.rows, [&](Index i) { return weights.precision(i) * counts(i) / typical; });
  }
};

}  // namespace evidence::detail
