#pragma once

#include <evidence/detail/errors.hpp>
#include <evidence/detail/inputs.hpp>
#include <evidence/statistics/arguments.hpp>
#include <evidence/statistics/detail/summarise.hpp>
#include <evidence/statistics/options.hpp>

#include <cmath>
#include <cstdint>
#include <utility>

namespace evidence {

/// Rows of a design matrix and their targets, in memory that does not grow with their number.
/// Up to rounding, the result depends on the rows alone: not on their order, nor on how they were
/// split into calls and shards. A call that throws changes nothing.
template <class Scalar>
class SufficientStatistics {
  using Real = detail::Work<Scalar>;

 public:
  explicit SufficientStatistics(Index columns, const StatisticsOptions& options = {})
      : summary_(columns, options) {}

  /// A row of `phi` is a sample, and `t` has a column for each target. `phi` may be sparse.
  /// The weights are `Counts`, `Precisions` or both.
  template <class Phi, class Targets, class... Weights>
  void add(const Phi& phi, const Targets& t, const Weights&... weights) {
    add_block(InputArgument(phi).view(), Argument(t), detail::RowWeights<Real>(weights...));
  }

  /// One sample, as a row or a column vector.
  template <class Phi>
  void add_row(const Phi& phi, Scalar t) {
    add_one(Argument(phi).as_row(), {&t, 1, 1, 1, 1});
  }

  template <class Phi, class Targets>
  detail::IfData<Targets, void> add_row(const Phi& phi, const Targets& t) {
    add_one(Argument(phi).as_row(), Argument(t).as_row());
  }

  /// Afterwards this holds the rows of both.
  SufficientStatistics& operator+=(const SufficientStatistics& other);

  friend SufficientStatistics operator+(SufficientStatistics a, const SufficientStatistics& b) {
    a += b;
    return a;
  }

  /// Forgets: every row so far now counts `factor` times as much, for 0 < factor <= 1.
  void discount(Scalar factor) {
    if (!(factor > 0 && factor <= 1)) {
      detail::fail("the discount factor must be above 0 and at most 1, but is ", factor);
    }
    summary_.discount(factor);
  }

  Index columns() const { return summary_.features; }
  Index targets() const { return summary_.options.targets; }

  /// How many rows of positive weight were added.
  std::int64_t rows() const { return summary_.rows; }

  /// The model's N: `rows()`, but for counts and discounts.
  Scalar count() const { return static_cast<Scalar>(summary_.count); }

 private:
  friend struct detail::Access;
  using Argument = detail::Argument<Scalar>;
  using InputArgument = detail::InputArgument<Scalar>;

  SufficientStatistics(detail::Access /*key*/, detail::Summary<Real> summary)
      : summary_(std::move(summary)) {}
  const detail::Summary<Real>& state() const { return summary_; }

  void add_block(const detail::InputView<Scalar>& phi, const Argument& t,
                 const detail::RowWeights<Real>& weights);

  void add_one(const detail::View<Scalar>& phi, const detail::View<Scalar>& t);

  const StatisticsOptions& options() const { return summary_.options; }

  detail::Summary<Real> summary_;
};

template <class Scalar>
SufficientStatistics<Scalar>& SufficientStatistics<Scalar>::operator+=(
    const SufficientStatistics& other) {
  detail::require_size("the added statistics", other.columns(), columns(), "columns");
  detail::require_size("the added statistics", other.targets(), targets(), "targets");
  if (other.summary_.scatter.form != summary_.scatter.form) {
    detail::fail("statistics made with Solver::fast merge only with others made that way");
  }
  summary_.require_room(other.rows());
  if (this == &other) {
    summary_.add(detail::Summary<Real>(summary_));
  } else {
    summary_.add(other.summary_);
  }
  return *this;
}

template <class Scalar>
void SufficientStatistics<Scalar>::add_block(const detail::InputView<Scalar>& phi,
                                             const Argument& t,
                                             const detail::RowWeights<Real>& weights) {
  if (weights.size != detail::RowSize::none) detail::fail("statistics take no Exposure or Trials");
  const auto values = targets() == 1 ? t.as_column() : t.view();
  detail::require_target_rows("phi", phi, values);
  if (phi.is_empty()) return;
  detail::require_size("phi", phi.cols, columns(), "columns");
  summary_.require_room(phi.rows);
  const detail::Rows<Scalar> rows{{"phi", phi}, values, &weights};
  detail::Summary<Real> block = detail::summarise(rows, options());
  detail::sample_sizes(rows, block.feature_size, block.target_size);
  summary_.add(block);
}

template <class Scalar>
void SufficientStatistics<Scalar>::add_one(const detail::View<Scalar>& phi,
                                           const detail::View<Scalar>& t) {
  detail::require_size("phi", phi.rows, 1, "rows");
  detail::require_size("phi", phi.cols, columns(), "entries");
  detail::require_size("t", t.rows, 1, "rows");
  detail::require_size("t", t.cols, targets(), "entries");
  summary_.require_room(1);
  detail::Scratch<Real> room(summary_.cols());
  auto row = room.map();
  for (Index j = 0; j < row.size(); ++j) {
    row(j) = j < columns() ? phi(0, j) : t(0, j - columns());
    if (std::abs(row(j)) < detail::largest_value<Real>) continue;
    detail::require_finite("phi", phi);
    detail::require_finite("t", t);
    detail::fail("the row holds ", row(j), ", but must stay below ", detail::largest_value<Real>);
  }
  summary_.add_row(row.data());
}

EVIDENCE_ENTRY_POINT(void SufficientStatistics<double>::add_block(
    const detail::InputView<double>&, const detail::Argument<double>&,
    const detail::RowWeights<double>&));
EVIDENCE_ENTRY_POINT(void SufficientStatistics<double>::add_one(const detail::View<double>&,
                                                                const detail::View<double>&));
EVIDENCE_ENTRY_POINT(SufficientStatistics<double>& SufficientStatistics<double>::operator+=(
    const SufficientStatistics<double>&));

}  // namespace evidence
