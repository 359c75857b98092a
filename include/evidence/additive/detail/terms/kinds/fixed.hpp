#pragma once

#include <evidence/additive/detail/terms/margin_basis.hpp>

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Columns whose weights have a flat prior: a slope for a number, and for a category the contrast
/// of each level with the first.
template <class Real>
class FixedColumns final : public MarginBasis<Real> {
 public:
  /// For each input, a category's values with the baseline first, or nothing for a number.
  std::vector<std::vector<Real>> levels = {};

  using MarginBasis<Real>::MarginBasis;

  FixedColumns(const Margin& margin, const Survey<Real>& survey, const std::vector<Input>& inputs)
      : MarginBasis<Real>(margin) {
    std::string gaps;
    std::set<std::string> unused(margin.baselines.begin(), margin.baselines.end());
    for (const Index j : margin.inputs) {
      const Input& input = item(inputs, j);
      if (survey.column(j).gaps > 0) gaps += (gaps.empty() ? "" : ", ") + quoted_name(input.name);
      const bool is_category = input.kind == InputKind::category;
      this->axes.push_back(is_category ? category_axis<Real>()
                                       : standard_axis(survey, j, false, false));
      levels.push_back(is_category ? ordered_levels(survey.cells({j}), input, unused)
                                   : std::vector<Real>());
    }
    if (!gaps.empty()) {
      fail("cells are missing in ", gaps,
           ", which fixed cannot take. Leave those rows out, or write linear or factor for fixed");
    }
    if (!unused.empty()) fail("none of its categories has the level \"", *unused.begin(), '"');
    this->add_part("slope", list_columns(inputs));
  }

  /// Sets what follows from the axes and the levels, and returns the number of columns.
  Index list_columns(const std::vector<Input>& inputs) {
    for (Index k = 0; k < count_of(levels); ++k) {
      const std::vector<Real>& own = item(levels, k);
      if (own.empty()) columns_.push_back({k, 0});
      for (Index level = 1; level < count_of(own); ++level)
        columns_.push_back({k, item(own, level)});
      inputs_.push_back(item(inputs, item(this->asked.inputs, k)));
    }
    this->weight_scales = tabulate(count_of(columns_), [&](Index j) { return axis(j).scale; });
    this->at_intercept = tabulate(count_of(columns_), [&](Index j) { return axis(j)(0); });
    return count_of(columns_);
  }

  std::string weight_name(Index j, const std::vector<Input>& inputs) const override {
    const auto& [k, level] = item(columns_, j);
    const Input& input = item(inputs, item(this->asked.inputs, k));
    return axis(j).is_category ? input.name + ' ' + level_name(input, static_cast<double>(level))
                               : input.name;
  }

  void check(const View<Real>& x, Index first) const override {
    for (Index k = 0; k < count_of(levels); ++k) {
      const std::vector<Real>& own = item(levels, k);
      for (Index i = 0; i < x.rows; ++i) {
        const Real value = x(i, item(this->asked.inputs, k));
        if (own.empty() ? !std::isnan(value) : std::count(own.begin(), own.end(), value) > 0)
          continue;
        fail(quoted_name(item(inputs_, k).name),
             std::isnan(value) ? " is missing" : " has a level that no fitted row had", " at row ",
             first + i, " (counted from 0), which fixed cannot take. A model with ",
             own.empty() ? "linear" : "factor", " in its place can");
      }
    }
  }

 private:
  struct Column {
    Index input;  ///< among the margin's
    Real level;
  };

  const Axis<Real>& axis(Index j) const { return item(this->axes, item(columns_, j).input); }

  /// By their names, or as numbers if all their names are numbers. A baseline goes first.
  std::vector<Real> ordered_levels(const Matrix<Real>& cells, const Input& input,
                                   std::set<std::string>& unused) const {
    std::vector<std::pair<std::string, Real>> named;
    for (Index c = 0; c < cells.size(); ++c)
      named.emplace_back(level_name(input, static_cast<double>(cells(c))), cells(c));
    const bool are_numbers = std::all_of(named.begin(), named.end(), [](const auto& level) {
      return number_in(level.first).has_value();
    });
    std::sort(named.begin(), named.end(), [&](const auto& a, const auto& b) {
      return are_numbers ? number_in(a.first) < number_in(b.first) : a.first < b.first;
    });
    const std::vector<std::string>& baselines = this->asked.baselines;
    std::vector<Real> ordered;
    for (const auto& [name, value] : named) {
      const bool is_baseline = std::count(baselines.begin(), baselines.end(), name) > 0;
      ordered.insert(is_baseline ? ordered.begin() : ordered.end(), value);
      unused.erase(name);
    }
    return ordered;
  }

  void fill_at(const View<Real>& u, Real* phi, Index step) const override {
    for (Index j = 0; j < count_of(columns_); ++j) {
      const auto& [k, level] = item(columns_, j);
      const bool is_contrast = axis(j).is_category;
      for (Index i = 0; i < u.rows; ++i)
        phi[i + j * step] = is_contrast ? static_cast<Real>(u(i, k) == level) : u(i, k);
    }
  }

  std::vector<Column> columns_ = {};
  std::vector<Input> inputs_ = {};  ///< for their names in errors
};

}  // namespace evidence::detail
