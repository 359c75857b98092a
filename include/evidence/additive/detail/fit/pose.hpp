#pragma once

// From a layout's sums to the problem of its groups' ratios.

#include <evidence/additive/detail/fit/term_fit.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

/// The share of a squared norm that is left by rounding when all of it is projected out.
template <class Real>
Real rounding_share(Form form) {
  return form == Form::gram ? 32 * epsilon<Real> : squared(32 * epsilon<Real>);
}

/// Integrates out the weights of the fixed terms, and refuses any that the others span.
template <class Real>
void project_out_fixed(TermFit<Real>& fit) {
  const std::vector<Index>& penalised = fit.penalised;
  const CrossProducts<Real>& products = fit.sums.products;
  const Real share =
      std::max(1024 * rounding_share<Real>(products.form), squared(64 * fit.settings.data_epsilon));
  const auto is_spanned = [&](Index j, Real left) {
    return left <= share * products.squared_norm(j);
  };
  const Index top = fit.flat.size();
  const Matrix<Real> factor = fit.flat.factorise(products, penalised);
  fit.flat_rows = matrix_of(view_of(factor).middle_rows(0, top));
  fit.offset -= fit.flat.log_determinant(factor) / 2;
  for (Index k = 0, i = 0; k < fit.layout.size(); ++k) {
    const LaidTerm<Real>& term = fit.layout.term(k);
    for (Index j = 0; j < term.columns() && term.is_fixed(); ++j, ++i) {
      // Beside levels with a vast prior, a column that is constant within them is lost to rounding.
      if (is_spanned(fit.flat.column(i), squared(factor(i, i))) && fit.levels &&
          fit.levels->log_determinant > 0) {
        fit.offset = -infinity<Real>;
      } else if (is_spanned(fit.flat.column(i), squared(factor(i, i)))) {
        fail(term.label, ": ", term.columns() > 1 ? "one of its inputs" : "its input",
             " is a combination of the intercept and earlier fixed inputs, so its weight cannot "
             "be told from theirs. Leave one out, or write linear for fixed");
      }
      // The flat prior has unit density over the weight per unit of the input.
      fit.offset += std::log(term.slope_scale(j));
    }
  }

  const Index size = factor.cols() - top;
  CrossProducts<Real>& rest = fit.problem.products = {
      products.form, matrix_of<Real>({&factor(top, top), size, size, 1, factor.rows()})};
  for (Index j = 0; j < rest.target(); ++j) {
    if (!is_spanned(item(penalised, j), rest.squared_norm(j))) continue;
    for (Index i = 0; i < rest.matrix.rows(); ++i) {
      rest.matrix(i, j) = 0;
      if (rest.form == Form::gram) rest.matrix(j, i) = 0;
    }
  }
}

/// Fills in the problem of a fit that has its layout, settings and sums.
template <class Real>
void pose_problem(TermFit<Real>& fit, std::optional<Real> noise_variance) {
  const TermSums<Real>& sums = fit.sums;
  std::vector<Index>& penalised = fit.penalised;
  fit.problem.starts = {0};
  fit.layout.for_each_group([&](Index k, Index group, Index first, Index columns) {
    const LaidTerm<Real>& term = fit.layout.term(k);
    for (Index j = 0; j < columns && !fit.split().has_levels(k) && k != fit.settings.left_out;
         ++j) {
      if (term.is_fixed()) {
        fit.flat.add_flat(fit.split().place(first + j));
      } else {
        penalised.push_back(fit.split().place(first + j));
      }
    }
    if (term.is(TermKind::smooth) || term.is(TermKind::periodic) || term.is(TermKind::basis))
      fit.problem.curves.push_back(group);
    fit.problem.starts.push_back(count_of(penalised));
  });

  MisfitCost<Real>& cost = fit.problem.cost;
  const Real scale = sums.target_scale;
  cost.freedom = sums.count - 1 - static_cast<Real>(fit.flat.size());
  if (!(cost.freedom > 0) && !noise_variance) {
    fail("the intercept and the fixed terms have ", fit.flat.size() + 1, " weights, so ",
         sums.count, " rows leave none to measure the noise. Add rows",
         fit.flat.size() > 0 ? ", or write linear for fixed" : "");
  }
  if (noise_variance) cost.fixed_beta = 1 / (*noise_variance * scale * scale);
  const Real square = fit.gathered().products.squared_norm(sums.columns());
  const Real raw_square =
      square + fit.gathered().weight * squared(sums.centre(sums.columns()) * scale);
  cost.floor = noise_variance ? 0
                              : std::max(squared(fit.settings.data_epsilon) * raw_square +
                                             rounding_share<Real>(sums.products.form) * square,
                                         tiny_square<Real>);
  fit.offset = (sums.log_precision - std::log(sums.weight) -
                (fit.levels ? fit.levels->log_determinant : 0)) /
                   2 +
               cost.freedom * std::log(scale);
  fit.problem.threads = fit.settings.threads;
  if (count_of(penalised) < sums.columns()) return project_out_fixed(fit);
  fit.problem.products = sums.products;
}

/// All of a fit but its point, for sums with levels. Those are integrated out at these ratios.
template <class Real>
TermFit<Real> pose(const Layout<Real>& layout, std::shared_ptr<const TermSums<Real>> whole,
                   const Vector<Real>& ratios, const FitSettings<Real>& settings,
                   std::optional<Real> noise_variance) {
  TermFit<Real> fit;
  fit.layout = layout;
  fit.settings = settings;
  fit.sums.split = whole->split;
  Vector<Real> deviations(fit.split().width());
  fit.for_each_group(true, [&](Index group, Index first, Index count) {
    std::fill_n(&deviations(first - whole->columns()), count, std::sqrt(ratios(group)));
  });
  fit.levels = std::make_shared<const LevelFactor<Real>>(*whole->levels, std::move(deviations));
  fit.sums = whole->given(*fit.levels, settings.threads);
  fit.whole = std::move(whole);
  pose_problem(fit, noise_variance);
  return fit;
}

/// The same for any sums.
template <class Real>
TermFit<Real> pose(const Layout<Real>& layout, TermSums<Real> sums, const Vector<Real>& ratios,
                   const FitSettings<Real>& settings, std::optional<Real> noise_variance) {
  if (sums.levels)
    return pose(layout, std::make_shared<const TermSums<Real>>(std::move(sums)), ratios, settings,
                noise_variance);
  TermFit<Real> fit;
  fit.layout = layout;
  fit.settings = settings;
  fit.sums = std::move(sums);
  pose_problem(fit, noise_variance);
  return fit;
}

/// A fit of the same rows, at other ratios.
template <class Real>
TermFit<Real> at_ratios(const TermFit<Real>& fit, const Vector<Real>& ratios) {
  TermFit<Real> moved =
      fit.whole ? pose(fit.layout, fit.whole, ratios, fit.settings, fit.known_variance()) : fit;
  moved.point = {moved.problem, ratios};
  moved.reweighting = fit.reweighting;
  moved.reweighting.moved = {};
  return moved;
}

}  // namespace evidence::detail
