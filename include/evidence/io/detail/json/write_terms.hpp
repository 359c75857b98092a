#pragma once

// Writes laid-out terms, with every number that their columns depend on.

#include <evidence/additive/detail/terms/term_layer.hpp>
#include <evidence/io/detail/json/basis.hpp>

#include <cmath>
#include <utility>

namespace evidence::detail::json {

template <class Real>
Json write_axis(const Axis<Real>& axis) {
  if (axis.is_category) return {{"category", true}};
  if (axis.values.size() > 0) {
    return {{"values", numbers(axis.values)},
            {"ranks", numbers(axis.ranks)},
            {"clamped", axis.is_held()}};
  }
  Json out{{"origin", number(axis.origin)}, {"scale", number(axis.scale)}};
  if (axis.is_held()) out["held"] = Json::array({number(axis.lowest), number(axis.highest)});
  return out;
}

template <class Real>
void write_laid(const MarginBasis<Real>& margin, Json& out) {
  for (const Axis<Real>& axis : margin.axes) out["axes"].push_back(write_axis(axis));
  for (const auto& part : margin.parts)
    out["parts"].push_back({{"name", part.name}, {"columns", part.width}});
  if (margin.offsets.size() > 0) out["offsets"] = numbers(margin.offsets);
  const auto write_transform = [&](const Matrix<Real>& transform) {
    if (transform.size() > 0) out["transform"] = rows_of(view_of(transform));
  };
  if (const SplineBasis<Real>* curve = margin.as_spline()) {
    out["knots"] = numbers(curve->spline.knots());
    out["doubt"] = number(curve->doubt);
    write_transform(curve->transform);
  } else if (margin.asked.kind == TermKind::surface) {
    const auto& surface = static_cast<const SurfaceColumns<Real>&>(margin);
    out["centers"] = rows_of(view_of(surface.centres));
    out["missed_variance"] = number(surface.missed_variance);
    if (!surface.is_rough()) write_transform(surface.root);
  } else if (margin.asked.kind == TermKind::basis) {
    write_transform(static_cast<const UsersColumns<Real>&>(margin).transform);
  } else if (margin.asked.kind == TermKind::slopes) {
    out["rotation"] = rows_of(view_of(static_cast<const CorrelatedSlopes<Real>&>(margin).rotation));
  } else if (margin.asked.kind == TermKind::fixed) {
    for (const auto& levels : static_cast<const FixedColumns<Real>&>(margin).levels)
      out["levels"].push_back(
          row_of<Real>({levels.data(), 1, count_of(levels), 1, 1}, 0, count_of(levels)));
  }
}

template <class Real>
Json write_term(const LaidTerm<Real>& term) {
  Json out;
  auto laid = term.margins.begin();
  for (const Margin& margin : term.asked) {
    Json one{{"kind", to_string(margin.kind)},
             {"inputs", margin.inputs},
             {"size", margin.size},
             {"ranks", margin.ranks}};
    if (margin.rules().takes("period")) {
      one["period"] = number(margin.period);
      one["calendar"] = margin.is_calendar_period;
    }
    if (margin.rules().takes("width")) one["widths"] = margin.widths;
    if (margin.holds) one["hold"] = true;
    if (margin.smoothness != 0) one["smoothness"] = margin.smoothness;
    if (margin.range != 0) one["range"] = margin.range;
    if (!margin.baselines.empty()) one["baselines"] = names(margin.baselines);
    if (!margin.days.empty()) one["days"] = margin.days;
    if (margin.own) {
      const auto& own = own_basis<Real>(margin);
      one["name"] = name(margin.name);
      one["basis"] = write_basis(own.basis);
      if (own.penalty.size() > 0) one["penalty"] = rows_of(view_of(own.penalty));
    }
    if (!margin.is_factor()) write_laid(**laid++, one);
    out["margins"].push_back(std::move(one));
  }
  if (!term.gaps.empty()) out["gaps"] = term.gaps;
  if (term.factors.empty()) return out;
  // JSON has no NaN. No level is infinite, and a missing one sorts last, so infinity stands for it.
  const Matrix<Real> cells = tabulate(term.cells.cols(), term.cells.rows(), [&](Index c, Index k) {
    return std::isnan(term.cells(k, c)) ? infinity<Real> : term.cells(k, c);
  });
  out["cells"] = rows_of(view_of(cells));
  return out;
}

}  // namespace evidence::detail::json
