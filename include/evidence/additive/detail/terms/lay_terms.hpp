#pragma once

// From terms as they were asked for to a layout, with every check on them.

#include <evidence/additive/detail/formula/parser.hpp>
#include <evidence/additive/detail/terms/lay_margin.hpp>
#include <evidence/additive/detail/terms/layout.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace evidence::detail {

/// A fit holds about this many matrices of columns x columns at its peak.
inline constexpr double squares_held = 8;

template <class Real>
Index most_columns(const AdditiveOptions& options) {
  return static_cast<Index>(
      std::sqrt(static_cast<double>(options.memory_limit) / (squares_held * sizeof(Real))));
}

inline std::vector<Index> factors_of(const std::vector<Margin>& margins) {
  std::vector<Index> factors;
  for (const Margin& margin : margins) {
    if (margin.kind == TermKind::factor) factors.push_back(margin.inputs[0]);
  }
  return factors;
}

/// The checks that need no data.
inline void check_margin(const Margin& margin, const std::vector<Input>& inputs) {
  const bool takes_several =
      is_slope(margin.kind) || margin.kind == TermKind::surface || margin.kind == TermKind::basis;
  if (margin.inputs.empty()) fail("it has no input");
  if (margin.inputs.size() > 1 && !takes_several) {
    fail(to_string(margin.kind), " takes one input. Give each its own term",
         margin.kind == TermKind::smooth ? ", or use a surface" : "");
  }
  std::set<Index> seen;
  for (const Index j : margin.inputs) {
    if (j < 0 || j >= count_of(inputs))
      fail("there is no input ", j, ": they run from 0 to ", count_of(inputs) - 1);
    const Input& input = item(inputs, j);
    const std::string name = quoted_name(input.name);
    if (!seen.insert(j).second) fail("it names ", name, " twice");
    if (input.kind == InputKind::category && margin.kind != TermKind::factor) {
      fail(name, " holds text or categories, not numbers. Use factor(", name, ")");
    }
    if (margin.is_calendar_period && input.kind != InputKind::date) {
      fail(name, " holds no dates, so give the period as a number in its own units");
    }
  }
  if (margin.size != 0) checked_count("size", margin.size, margin.kind == TermKind::smooth ? 4 : 2);
  if (margin.kind == TermKind::periodic) {
    if (margin.period == 0) fail("give its period, as in period=12, or period=year for dates");
    require_positive("period", margin.period);
  }
  if (margin.widths.size() > 1)
    require_size("width", count_of(margin.widths), count_of(margin.inputs), "entries");
  for (const double width : margin.widths) {
    // Outside these bounds the bumps are all spikes or all flat.
    if (!(width >= 1e-6 && width <= 1e6))
      fail("a width must be from 1e-06 to 1e+06 deviations, but is ", width);
  }
}

/// Runs `work`, and puts the term's label before whatever it refuses.
template <class Work>
void naming_term(const std::string& label, const Work& work) {
  try_catch<InvalidArgument>(
      work, [&](const InvalidArgument& error) { fail(label, ": ", error.what()); });
}

/// Checks the terms as far as it can without data, and says what a survey must find for them.
template <class Real>
SurveyPlan plan_for(const std::vector<Term>& terms, const AdditiveOptions& options,
                    Index sample_rows) {
  std::set<Index> used;
  std::set<std::vector<Index>> factor_sets;
  std::set<std::string> texts;
  for (const Term& term : terms) {
    const std::vector<Margin>& margins = Access::state(term);
    naming_term(term_text(margins, options.inputs, false), [&] {
      if (margins.size() > max_product_depth)
        fail("a product may have at most ", max_product_depth, " parts");
      if (!texts.insert(term_text(margins, {}, true)).second) fail("the term is given twice");
      for (const Margin& margin : margins) check_margin(margin, options.inputs);
    });
    for (const Index input : term.inputs()) used.insert(input);
    const std::vector<Index> factors = factors_of(margins);
    for (const Index input : factors) factor_sets.insert({input});
    if (!factors.empty()) factor_sets.insert(factors);
  }
  return {count_of(options.inputs),
          {used.begin(), used.end()},
          {factor_sets.begin(), factor_sets.end()},
          most_columns<Real>(options),
          sample_rows,
          options.threads};
}

/// The size that a margin starts from. A product's margins are small, since their sizes multiply.
inline Index default_size(TermKind kind, bool is_alone, Index rows) {
  if (kind == TermKind::walk) return is_alone ? 1000 : 20;
  if (kind == TermKind::surface) {
    // The detail that more rows reveal grows about as their root, but a pass costs rows x size^2.
    const double root = std::sqrt(static_cast<double>(rows));
    const double size = std::clamp(std::min(4.5 * root, std::max(2e5 / root, 200.0)), 20.0, 800.0);
    return is_alone ? std::lround(size / 10) * 10 : 20;
  }
  return is_alone ? 20 : 6;
}

template <class Real>
class TermLayer {
 public:
  TermLayer(const Survey<Real>& survey, const AdditiveOptions& options)
      : survey_(survey), options_(options) {}

  /// `is_clamped` holds the inputs of margins on ranks within their fitted range.
  std::shared_ptr<const LaidTerm<Real>> lay(const std::vector<Margin>& margins,
                                            bool is_clamped = false) const {
    LaidTerm<Real> term{
        term_text(margins, options_.inputs, false), margins, factors_of(margins), {}, {}, {}};
    naming_term(term.label, [&] {
      if (!term.factors.empty()) term.cells = survey_.cells(term.factors);
      if (term.cell_count() > survey_.most_cells()) {
        fail("it has more than ", survey_.most_cells(),
             " levels, which is all that the memory limit of ", options_.memory_limit,
             " bytes allows");
      }
      // Products of splines explode away from the data, so their margins are laid on held ranks.
      const bool has_two_smooths =
          std::count_if(margins.begin(), margins.end(),
                        [](const Margin& margin) { return margin.kind == TermKind::smooth; }) > 1;
      auto columns = static_cast<double>(term.cell_count());
      for (Margin& margin : term.asked) {
        require_variation(margin);
        if (margin.kind == TermKind::factor) continue;
        if (margin.size == 0 &&
            (can_take_ranks(margin.kind) || margin.kind == TermKind::periodic)) {
          margin.size = default_size(margin.kind, margins.size() == 1, survey_.distinct_rows());
        }
        if (margin.kind == TermKind::surface && margin.widths.empty()) {
          margin.widths = {std::sqrt(static_cast<double>(margin.inputs.size()))};
        }
        require_columns(columns * static_cast<double>(columns_at_least(margin)));
        Margin laid = margin;
        const bool is_tamed = has_two_smooths && margin.kind == TermKind::smooth;
        laid.ranks = laid.ranks || is_tamed;
        term.margins.push_back(
            MarginLayer<Real>(laid, survey_,
                              is_clamped || is_tamed || margin.kind == TermKind::surface)
                .run());
        margin.size = term.margins.back().asked.size;
        require_columns(columns *= static_cast<double>(term.margins.back().columns()));
      }
      term.multiply_parts();
    });
    return std::make_shared<const LaidTerm<Real>>(std::move(term));
  }

  Layout<Real> lay(const std::vector<Term>& terms) const {
    Layout<Real> layout{survey_.inputs()};
    Index columns = 0;
    for (const Term& term : terms) {
      const LaidTerm<Real>& laid = *layout.terms.emplace_back(lay(Access::state(term)));
      naming_term(laid.label,
                  [&] { require_columns(static_cast<double>(columns += laid.columns())); });
    }
    return layout;
  }

 private:
  void require_variation(const Margin& margin) const {
    const bool is_factor = margin.kind == TermKind::factor;
    const auto is_constant = [&](Index j) {
      return is_factor ? survey_.column(j).lowest == survey_.column(j).highest
                       : survey_.is_constant(j);
    };
    const auto constant = std::find_if(margin.inputs.begin(), margin.inputs.end(), is_constant);
    if (constant == margin.inputs.end() || margin.kind == TermKind::basis) return;
    // Among inputs that share a prior, a constant one is harmless.
    if (margin.kind != TermKind::fixed &&
        !std::all_of(margin.inputs.begin(), margin.inputs.end(), is_constant))
      return;
    fail(quoted_name(input_name(options_.inputs, *constant)),
         is_factor ? " has only one level" : " is constant",
         ", so it can have no effect. Leave the term out");
  }

  /// Before a margin is laid, so that one that is far too large is refused quickly.
  Index columns_at_least(const Margin& margin) const {
    if (margin.kind == TermKind::periodic) return margin.size;
    if (margin.kind == TermKind::surface) return std::min(margin.size, survey_.rows_for_layout());
    if (!can_take_ranks(margin.kind)) return 1;
    return std::min(margin.size, count_of(survey_.distinct_values(margin.inputs[0]))) - 1;
  }

  void require_columns(double columns) const {
    if (columns <= static_cast<double>(most_columns<Real>(options_))) return;
    fail("it brings the model to ", columns, " columns or more, but the memory limit of ",
         options_.memory_limit, " bytes allows ", most_columns<Real>(options_));
  }

  const Survey<Real>& survey_;
  const AdditiveOptions& options_;
};

/// How many distinct rows to keep in memory. Learning the noise can use more than a layout needs.
template <class Real>
Index rows_to_sample(const AdditiveOptions& options, bool learns_noise) {
  const Index wanted = learns_noise ? 50'000 : Survey<Real>::layout_rows;
  // The sampler holds up to twice its rows, and should take a small part of the limit.
  const double affordable = static_cast<double>(options.memory_limit) /
                            static_cast<double>(32 * sizeof(Real) * (options.inputs.size() + 4));
  return static_cast<Index>(std::clamp(affordable, 100.0, static_cast<double>(wanted)));
}

}  // namespace evidence::detail
