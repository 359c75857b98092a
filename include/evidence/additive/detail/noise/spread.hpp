#pragma once

// The size of uneven noise: an additive model of its own, for the log of the squared scale.

#include <evidence/additive/detail/fit/term_fitter.hpp>
#include <evidence/additive/detail/noise/held_out_noise.hpp>
#include <evidence/additive/detail/terms/term_layer.hpp>

#include <algorithm>
#include <optional>
#include <vector>

namespace evidence::detail {

/// Small smooths on the ranks of the mean, which is the last of the `inputs`, and of the inputs
/// that its terms read; and their factors.
template <class Real>
Layout<Real> lay_spread(const Layout<Real>& of_mean, const Batch<Real>& rows,
                        const TermFitter<Real>& fitter) {
  enum class Role { unread, number, factor };
  std::vector<Role> roles(static_cast<std::size_t>(rows.x.cols), Role::unread);
  for (const auto& term : of_mean.terms) {
    for (const Margin& margin : term->asked) {
      for (const Index j : margin.inputs) {
        const bool is_category = item(fitter.options.inputs, j).kind == InputKind::category;
        if (item(roles, j) != Role::number)
          item(roles, j) = margin.is_factor() || is_category ? Role::factor : Role::number;
      }
    }
  }
  const auto count = [&](Role role) { return std::count(roles.begin(), roles.end(), role); };
  if (count(Role::number) + count(Role::factor) > noise_rules::most_inputs)
    roles.assign(roles.size(), Role::unread);
  roles.back() = Role::number;
  SurveyPlan plan{rows.x.cols, {}, {}, noise_rules::most_levels, rows.rows()};
  for (Index j = 0; j < rows.x.cols; ++j) {
    if (item(roles, j) != Role::unread) plan.used.push_back(j);
    if (item(roles, j) == Role::factor) plan.factor_sets.push_back({j});
  }
  const Survey<Real> survey([&](const VisitBatch<Real>& visit) { visit(rows); }, plan,
                            fitter.settings.data_epsilon);
  std::vector<Term> terms;
  for (const Index j : plan.used) {
    if (item(roles, j) == Role::number && !survey.is_constant(j))
      terms.push_back(smooth(j, count(Role::number) > 3 ? 6 : 12).on_ranks());
  }
  for (const std::vector<Index>& one : plan.factor_sets) {
    const Index levels = survey.cells(one).cols();
    if (levels > 1 && levels <= noise_rules::most_levels) terms.push_back(factor(one[0]));
  }
  return TermLayer<Real>(survey, fitter.options).lay(terms);
}

/// A few passes of the reweighting loop, from the `earlier` fit if there is one.
template <class Real>
TermFit<Real> fit_spread(const HeldOutNoise<Real>& held, const Matrix<Real>& inputs,
                         const Layout<Real>& of_mean, const NoiseSize<Real>& likelihood,
                         const std::optional<TermFit<Real>>& earlier, TermFitter<Real>& fitter) {
  const Vector<Real> squares =
      tabulate(held.size(), [&](Index i) { return squared(held.errors(i)); });
  const Batch<Real> rows{view_of(inputs),   view_of(squares), held.copies.data(), nullptr, 0,
                         held.latent.data()};
  const Table<Real> table = [&](const VisitBatch<Real>& visit) { visit(rows); };
  ReweightedFit<Real> loop(table, likelihood, fitter.settings, fitter.progress);
  loop.effort = Effort::rough;
  loop.tolerance = Real{noise_rules::tolerance} * held.count() / 20;
  loop.start(
      earlier ? earlier->layout : lay_spread<Real>(of_mean, {rows.x, view_of(held.errors)}, fitter),
      earlier ? &*earlier : nullptr);
  return loop.finish(earlier ? 3 : 6);
}

}  // namespace evidence::detail
