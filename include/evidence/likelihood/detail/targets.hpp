#pragma once

// What a table's targets are: the checks that each family makes of them, and their coding for a
// fit.

#include <evidence/likelihood/family.hpp>
#include <evidence/statistics/detail/batch.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

namespace evidence::detail {

/// The same rows, without those that have no target, no exposure or no trials. With `of_class`, the
/// target is 1 where it has that value, and 0 elsewhere. `table` must outlive the result.
template <class Real>
Table<Real> coded_rows(const Table<Real>& table, std::optional<Real> of_class = {}) {
  return [&table, of_class](const VisitBatch<Real>& visit) {
    table([&](Batch<Real> rows) {
      const auto is_void = [&rows](Index i) {
        return std::isnan(rows.t(i, 0)) || rows.size(i) == 0;
      };
      const bool has_voids = sum_over(rows.rows(), [&](Index i) { return Index{is_void(i)}; }) > 0;
      if (!has_voids && !of_class) return visit(rows);
      const Vector<Real> counts = tabulate(has_voids ? rows.rows() : 0,
                                           [&](Index i) { return is_void(i) ? 0 : rows.count(i); });
      const Vector<Real> t = tabulate(rows.rows(), [&](Index i) -> Real {
        if (of_class) return rows.t(i, 0) == *of_class ? 1 : 0;
        return std::isnan(rows.t(i, 0)) ? 0 : rows.t(i, 0);
      });
      if (has_voids) rows.counts = counts.data();
      rows.t = view_of(t);
      visit(rows);
    });
  };
}

/// From one pass.
template <class Real>
class TargetSurvey {
 public:
  /// A model has a function for each.
  static constexpr std::size_t most_classes = 100;

  std::vector<Real> values;  ///< the distinct ones, ascending, up to one more than `most_classes`
  RowSize size = RowSize::none;
  std::int64_t rows = 0;  ///< that will be fitted
  Real count = 0;
  Real fingerprint = 0;

  explicit TargetSurvey(const Table<Real>& table) {
    table([&](const Batch<Real>& batch) {
      if (batch.first > 0 && size != batch.size_kind)
        fail("every batch must have an Exposure or Trials, if one has");
      size = batch.size_kind;
      has_precisions_ = has_precisions_ || batch.precisions != nullptr;
      for (Index i = 0; i < batch.rows(); ++i) {
        if (batch.count(i) > 0 && !std::isnan(batch.t(i, 0)))
          add({batch.first + i, batch.t(i, 0), batch.size(i)}, batch.count(i));
      }
    });
    if (rows == 0) fail("there are no rows of positive weight that have a target");
  }

  /// Whole numbers that stay clear of 0 are amounts, for which the noise can be learnt too.
  bool may_be_counts() const {
    return !no_count_ && !has_precisions_ && values.size() > 2 && lowest_ <= 2;
  }
  bool are_yes_or_no() const { return values == std::vector<Real>{0, 1} && !has_precisions_; }

  /// Refuses targets that this family cannot have. `name` gives a value in the user's words.
  template <class Name>
  void require(Family family, const Name& name) const {
    const bool is_count = family == Family::poisson || family == Family::negative_binomial;
    if (has_precisions_)
      fail("a ", to_string(family), " target has no noise for Precisions to divide: give Counts");
    if (size == RowSize::exposure && !is_count)
      fail("an Exposure is for poisson and negative_binomial, not ", to_string(family));
    if (size == RowSize::trials && family != Family::binomial)
      fail("Trials are for binomial, not ", to_string(family));
    if (infinite_) refuse(*infinite_, "t must be finite", name);
    if (!is_count && size == RowSize::none) {
      if (values.size() == 1)
        refuse(*first_, "there must be two classes or more, but all rows are of one", name);
      if (family == Family::binomial && third_)
        refuse(*third_,
               "a yes/no target has two values, and more need the family categorical or Trials. "
               "This is a third",
               name);
      if (values.size() > most_classes)
        fail("the target has more than ", most_classes, " classes, which is the limit");
      return;
    }
    if (no_count_) refuse(*no_count_, "a count must be a whole number, and not negative", name);
    if (bad_size_)
      refuse(*bad_size_,
             is_count ? "there can be no events without exposure"
                      : "trials must be a whole number, and no fewer than the successes",
             name);
    if (values.back() == 0)
      refuse(*first_, "there must be an event to learn from, but all rows are without", name);
    if (!is_count && !has_failure_)
      refuse(*first_, "there must be a failure to learn from, but every trial is a success", name);
  }

 private:
  struct Row {
    Index number;
    Real t;
    Real size;
  };

  void add(const Row& row, Real copies) {
    const auto note = [&](std::optional<Row>& first, bool applies) {
      if (applies && !first) first = row;
    };
    note(bad_size_, size == RowSize::trials ? row.t > row.size || row.size != std::floor(row.size)
                                            : row.size == 0 && row.t != 0);
    if (row.size == 0) return;
    ++rows;
    count += copies;
    fingerprint += copies * fingerprint_of(static_cast<double>(row.t));
    has_failure_ = has_failure_ || row.t < row.size;
    note(first_, true);
    if (values.size() == 2 && (row.t - values[0]) * (row.t - values[1]) == 0) return;
    lowest_ = std::min(lowest_, row.t);
    note(infinite_, std::isinf(row.t));
    note(no_count_, row.t < 0 || row.t != std::floor(row.t));
    if (values.size() > most_classes) return;
    const auto place = std::lower_bound(values.begin(), values.end(), row.t);
    if (place == values.end() || *place != row.t) values.insert(place, row.t);
    note(third_, values.size() == 3);
  }

  template <class Name>
  [[noreturn]] void refuse(const Row& row, const char* rule, const Name& name) const {
    fail(rule, ": row ", row.number, " (counted from 0) has ", name(row.t),
         size == RowSize::trials ? text_of(" of ", row.size) : "");
  }

  Real lowest_ = infinity<Real>;
  bool has_precisions_ = false;
  bool has_failure_ = false;
  /// The first row of each kind.
  std::optional<Row> first_, third_, infinite_, no_count_, bad_size_;
};

}  // namespace evidence::detail
