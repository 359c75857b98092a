#pragma once

// What can be refused in a term before any row is seen.

#include <evidence/additive/detail/formula/writer.hpp>
#include <evidence/relevance/options.hpp>

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <vector>

namespace evidence::detail {

inline constexpr std::size_t max_product_depth = 4;

inline void check_settings(const Margin& margin) {
  if (margin.size != 0) checked_count("size", margin.size, margin.rules().least_size);
  if (margin.rules().takes("period")) {
    if (margin.period == 0) fail("give its period, as in period=12, or period=year for dates");
    require_positive("period", margin.period);
  }
  if (margin.rules().takes("on") && margin.days.empty())
    fail("give its days, as in on=[12-24, 01-01]");
  for (const int day : margin.days) {
    if (day < 101 || day > 1231 || day % 100 == 0 || day % 100 > 31)
      fail("no year has the day ", day);
  }
  if (margin.range != 0) require_positive("range", margin.range);
  if (margin.smoothness != 0 && margin.smoothness != 0.5 && margin.smoothness != 1.5)
    fail("smoothness must be 0.5 or 1.5, but is ", margin.smoothness);
  if (margin.widths.size() > 1)
    require_size("width", count_of(margin.widths), count_of(margin.inputs), "entries");
  for (const double width : margin.widths) {
    // Outside these bounds the bumps are all spikes or all flat.
    if (!(width >= 1e-6 && width <= 1e6))
      fail("a width must be from 1e-06 to 1e+06 deviations, but is ", width);
  }
}

inline void check_margin(const Margin& margin, const std::vector<Input>& inputs) {
  const KindRules& rules = margin.rules();
  if (margin.inputs.empty()) fail("it has no input");
  if (margin.inputs.size() > 1 && !rules.takes_several_inputs) {
    fail(rules.name, " takes one input. Give each its own term",
         rules.takes("ranks") ? ", or use a surface" : "");
  }
  std::set<Index> seen;
  for (const Index j : margin.inputs) {
    if (j < 0 || j >= count_of(inputs))
      fail("there is no input ", j, ": they run from 0 to ", count_of(inputs) - 1);
    const Input& input = item(inputs, j);
    const std::string name = quoted_name(input.name);
    if (!seen.insert(j).second) fail("it names ", name, " twice");
    if (input.kind == InputKind::category && !rules.takes_categories)
      fail(name, " holds text or categories, not numbers. Use factor(", name, ")");
    if (!margin.days.empty() && input.kind != InputKind::date) fail(name, " holds no dates");
    if (margin.is_calendar_period && input.kind != InputKind::date)
      fail(name, " holds no dates, so give the period as a number in its own units");
  }
  check_settings(margin);
}

inline void check_term(const std::vector<Margin>& margins, const std::vector<Input>& inputs) {
  if (margins.size() > max_product_depth)
    fail("a product may have at most ", max_product_depth, " parts");
  for (const Margin& margin : margins) {
    check_margin(margin, inputs);
    if (margin.kind != TermKind::slopes) continue;
    if (margins.size() < 2 || factors_of(margins).size() + 1 < margins.size())
      fail("a factor with slopes can be multiplied only by plain factors");
  }
}

/// Runs `work`, and puts the term's label before whatever it refuses.
template <class Work>
void naming_term(const std::string& label, const Work& work) {
  try_catch<InvalidArgument>(
      work, [&](const InvalidArgument& error) { fail(label, ": ", error.what()); });
}

}  // namespace evidence::detail
