#pragma once

// From terms as they were asked for to a layout, with the checks that need the data.

#include <evidence/additive/detail/formula/parser.hpp>
#include <evidence/additive/detail/terms/kinds/fade.hpp>
#include <evidence/additive/detail/terms/kinds/fixed.hpp>
#include <evidence/additive/detail/terms/kinds/holiday.hpp>
#include <evidence/additive/detail/terms/kinds/linear.hpp>
#include <evidence/additive/detail/terms/kinds/own_basis.hpp>
#include <evidence/additive/detail/terms/kinds/periodic.hpp>
#include <evidence/additive/detail/terms/kinds/smooth.hpp>
#include <evidence/additive/detail/terms/kinds/surface.hpp>
#include <evidence/additive/detail/terms/kinds/walk.hpp>
#include <evidence/additive/detail/terms/layout.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace evidence::detail {

/// A fit holds about this many matrices of columns x columns at its peak.
inline constexpr double squares_held = 8;

/// Beside the columns of the largest set of factors, which a fit takes a level at a time.
template <class Real>
Index most_columns(const AdditiveOptions& options) {
  return static_cast<Index>(
      std::sqrt(static_cast<double>(options.memory_limit) / (squares_held * sizeof(Real))));
}

/// Of that set, when each level has so many columns. A level has small squares of its own, and
/// about as much again as one of one column for its name and its place in the indices.
template <class Real>
Index most_levels(const AdditiveOptions& options, Index columns = 1) {
  const double bytes = squares_held * sizeof(Real) * (squared(static_cast<double>(columns)) + 1);
  return static_cast<Index>(std::min(static_cast<double>(options.memory_limit) / bytes, 1e9));
}

/// How many distinct rows to keep in memory. Learning the noise can use more than a layout needs.
template <class Real>
Index rows_to_sample(const AdditiveOptions& options, bool learns_noise) {
  const Index wanted = learns_noise ? 50'000 : Survey<Real>::layout_rows;
  // The sampler holds up to twice its rows, and should take a small part of the limit.
  const double affordable = static_cast<double>(options.memory_limit) /
                            static_cast<double>(32 * sizeof(Real) * (options.inputs.size() + 4));
  return static_cast<Index>(std::clamp(affordable, 100.0, static_cast<double>(wanted)));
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
      if (!texts.insert(term_text(margins, {}, true)).second) fail("the term is given twice");
      check_term(margins, options.inputs);
    });
    for (const Index input : term.inputs()) {
      used.insert(input);
      if (item(options.inputs, input).kind == InputKind::category) factor_sets.insert({input});
    }
    const std::vector<Index> factors = factors_of(margins);
    for (const Index input : factors) factor_sets.insert({input});
    if (!factors.empty()) factor_sets.insert(factors);
  }
  return {count_of(options.inputs),
          {used.begin(), used.end()},
          {factor_sets.begin(), factor_sets.end()},
          most_levels<Real>(options),
          sample_rows,
          options.threads};
}

template <class Real>
class TermLayer {
 public:
  TermLayer(const Survey<Real>& survey, const AdditiveOptions& options)
      : survey_(survey), options_(options) {}

  std::shared_ptr<const LaidTerm<Real>> lay(const std::vector<Margin>& margins) const {
    LaidTerm<Real> term{term_text(margins, options_.inputs, false), margins, factors_of(margins)};
    naming_term(term.label, [&] {
      if (!term.factors.empty()) {
        require_levels(survey_.cell_count(term.factors), survey_.most_cells());
        term.cells = survey_.cells(term.factors);
      }
      // Products of splines explode away from the data, so their margins are laid on ranks.
      const auto is_smooth = [](const Margin& margin) { return margin.kind == TermKind::smooth; };
      const bool has_two_smooths = std::count_if(margins.begin(), margins.end(), is_smooth) > 1;
      double columns = 1;
      for (Margin& margin : term.asked) {
        require_variation(margin);
        if (margin.is_factor()) continue;
        // Before the margin is laid, so that one that is far too large is refused quickly.
        require_columns(static_cast<double>(margin.size));
        Margin laid = margin;
        if (laid.size == 0)
          laid.size = margins.size() == 1 ? laid.rules().size_alone : laid.rules().size_in_product;
        laid.ranks = laid.ranks || (has_two_smooths && is_smooth(laid));
        const MarginBasis<Real>& basis = *term.margins.emplace_back(basis_for(laid));
        require_columns(columns *= static_cast<double>(basis.columns()));
        laid = basis.asked;
        laid.ranks = margin.ranks;
        margin = laid;
        for (Index k = 0; k < count_of(margin.inputs); ++k) {
          const Index input = item(margin.inputs, k);
          if (survey_.column(input).gaps > 0 && !item(basis.axes, k).is_category)
            term.gaps.push_back(input);
        }
      }
      term.complete();
    });
    return std::make_shared<const LaidTerm<Real>>(std::move(term));
  }

  Layout<Real> lay(const std::vector<Term>& terms) const {
    Layout<Real> layout{survey_.inputs()};
    for (const Term& term : terms) layout.terms.push_back(lay(Access::state(term)));
    const std::vector<Index> largest = layout.largest_factors();
    Index columns = 0;
    Index per_level = 0;
    for (const auto& term : layout.terms) {
      naming_term(term->label, [&] {
        if (term->has_factors(largest)) {
          require_levels(term->cell_count(),
                         most_levels<Real>(options_, per_level += term->inner_columns()));
        } else {
          require_columns(static_cast<double>(columns += term->columns()));
        }
      });
    }
    return layout;
  }

 private:
  template <class Kind, class... Extras>
  MarginPointer<Real> make(const Margin& margin, const Extras&... extras) const {
    return std::make_shared<const Kind>(margin, survey_, extras...);
  }

  MarginPointer<Real> basis_for(const Margin& margin) const {
    const auto has_knots = [&](Index least) {
      const Index j = margin.inputs[0];
      return count_of(knot_places(survey_, j, standard_axis(survey_, j, margin.ranks, false))) >=
             least;
    };
    switch (margin.kind) {
      case TermKind::fixed:
        return make<FixedColumns<Real>>(margin, options_.inputs);
      case TermKind::periodic:
        return make<Harmonics<Real>>(margin);
      case TermKind::holiday:
        return make<Holidays<Real>>(margin);
      case TermKind::surface:
        return make<SurfaceColumns<Real>>(margin, options_.inputs);
      case TermKind::basis:
        return make<UsersColumns<Real>>(margin);
      case TermKind::slopes:
        return make<CorrelatedSlopes<Real>>(margin);
      case TermKind::smooth:
        return has_knots(3) ? make<Smooth<Real>>(margin) : make<LinearColumns<Real>>(margin);
      case TermKind::walk:
        return has_knots(2) ? make<Walk<Real>>(margin) : make<LinearColumns<Real>>(margin);
      case TermKind::fade:
        return has_knots(2) ? make<Fade<Real>>(margin) : make<LinearColumns<Real>>(margin);
      default:
        return make<LinearColumns<Real>>(margin);
    }
  }

  void require_variation(const Margin& margin) const {
    const auto has_levels = [&](Index j) {
      return margin.is_factor() || (margin.rules().takes_categories &&
                                    item(options_.inputs, j).kind == InputKind::category);
    };
    const auto is_constant = [&](Index j) {
      return has_levels(j) ? survey_.cell_count({j}) < 2 : survey_.is_constant(j);
    };
    for (const Index j : margin.inputs) {
      if (margin.kind == TermKind::fixed && has_levels(j))
        require_columns(static_cast<double>(survey_.cell_count({j}) - 1));
    }
    const auto constant = std::find_if(margin.inputs.begin(), margin.inputs.end(), is_constant);
    if (constant == margin.inputs.end() || margin.own) return;
    // Among inputs that share a prior, a constant one is harmless.
    if (margin.kind != TermKind::fixed && margin.kind != TermKind::slopes &&
        !std::all_of(margin.inputs.begin(), margin.inputs.end(), is_constant))
      return;
    fail(quoted_name(input_name(options_.inputs, *constant)),
         survey_.column(*constant).gaps == survey_.rows ? " is missing in every row"
         : has_levels(*constant)                        ? " has only one level"
                                                        : " is constant",
         ", so it can have no effect. Leave the term out");
  }

  void require_levels(Index levels, Index most) const {
    if (levels <= most) return;
    fail("it has more than ", most, " levels, which is all that the memory limit of ",
         options_.memory_limit, " bytes allows");
  }

  void require_columns(double columns) const {
    if (columns <= static_cast<double>(most_columns<Real>(options_))) return;
    fail("it brings the model to ", columns, " columns or more, but the memory limit of ",
         options_.memory_limit, " bytes allows ", most_columns<Real>(options_),
         " beside those of the largest factor");
  }

  const Survey<Real>& survey_;
  const AdditiveOptions& options_;
};

/// A note that counts the missing cells of the surveyed columns, if there are any.
template <class Real>
void note_gaps(const Survey<Real>& survey, const std::vector<Input>& inputs,
               std::vector<std::string>& notes) {
  std::string counts;
  for (Index j = 0; j < survey.inputs(); ++j) {
    if (survey.column(j).gaps == 0) continue;
    counts += text_of(counts.empty() ? "" : ", ", survey.column(j).gaps, " in ",
                      quoted_name(item(inputs, j).name));
  }
  if (!counts.empty()) notes.push_back("Missing cells have effects of their own: " + counts + '.');
}

}  // namespace evidence::detail
