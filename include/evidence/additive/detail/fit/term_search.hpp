#pragma once

// Newton's search over the ratios of a layout, whichever factor and likelihood it has.

#include <evidence/additive/detail/fit/pose.hpp>
#include <evidence/search/detail/progress.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

/// How hard a search tries.
enum class Effort {
  step,   ///< a few of Newton's steps, within a loop that will take more
  rough,  ///< enough to compare one layout with another
  full
};

/// In nats: what a search that is not full may leave.
template <class Real>
inline constexpr Real rough_tolerance = Real{0.02};

/// Each group's mean squared column norm. At a ratio of 1 / this, prior and data weigh the same.
template <class Real>
Vector<Real> mean_squares(const TermFit<Real>& fit) {
  Vector<Real> squares(fit.layout.groups());
  fit.layout.for_each_group([&](Index term, Index group, Index first, Index columns) {
    const auto square = [&](Index j) {
      return fit.whole->scatter(fit.split().place(first + j)) / static_cast<Real>(columns);
    };
    squares(group) =
        fit.split().has_levels(term) ? sum_over(columns, square) : fit.problem.mean_square(group);
  });
  if (const Index k = fit.settings.left_out; k >= 0)
    std::fill_n(&squares(fit.layout.first_group(k)), fit.layout.term(k).parts.size(), Real{0});
  return squares;
}

/// The entries of one group in a vector over a `PrecisionFactor`'s weights, moved to the places of
/// the group `to`, and 0 elsewhere.
template <class Real>
Vector<Real> group_part(const TermFit<Real>& fit, const Vector<Real>& all, Index group, Index to) {
  std::vector<std::pair<Index, Index>> spans;
  fit.layout.for_each_group([&](Index /*term*/, Index /*group*/, Index first, Index columns) {
    spans.emplace_back(first, columns);
  });
  Vector<Real> part = filled<Real>(all.size(), 0);
  for (Index j = 0; j < item(spans, group).second; ++j)
    part(fit.split().place(item(spans, to).first + j)) =
        all(fit.split().place(item(spans, group).first + j));
  return part;
}

template <class Real>
Real inner_product(const Vector<Real>& a, const Vector<Real>& b) {
  return dot(a.data(), b.data(), a.size());
}

/// For blocked groups the exact Hessian would cost the levels squared. They get the "average
/// information" beta u_j'(I - B) u_k, which equals it on average and takes only a solve.
template <class Real>
GroupDerivatives<Real> fit_derivatives(const TermFit<Real>& fit) {
  if (!fit.levels) return derivatives_at(fit.problem, fit.point);
  const PrecisionFactor<Real> factor = fit.factor();
  const Matrix<Real> inverse = square_of_lower(factor.root(), fit.settings.threads);
  const Index top = fit.flat.size();
  const Index size = inverse.cols() - top;
  GroupDerivatives<Real> local =
      derivatives_from<Real>(fit.problem, fit.point,
                             {inverse.data() + (size > 0 ? top + top * inverse.rows() : 0), size,
                              size, 1, inverse.rows()});

  const Vector<Real> mean = factor.mean();
  std::vector<Vector<Real>> whites;
  const Vector<Real> sizes = tabulate(local.size(), [&](Index j) {
    const Vector<Real> own = group_part(fit, mean, item(local.groups, j), item(local.groups, j));
    whites.push_back(factor.whiten(own));
    return inner_product(own, own);
  });
  Vector<Real> scales = filled<Real>(local.size(), 1);
  std::vector<Index> blocked;
  fit.for_each_group(true, [&](Index group, Index first, Index count) {
    const Index j =
        std::find(local.groups.begin(), local.groups.end(), group) - local.groups.begin();
    if (j == local.size()) return;
    blocked.push_back(j);
    local.gammas(j) = factor.level_gamma(first, count, inverse);
    const Real excess = local.gammas(j) - fit.beta() * sizes(j);
    local.gradient(j) = excess / 2;
    // Far from the peak, this makes the step MacKay's: ln(beta q / gamma).
    const Real relative = excess / (fit.beta() * sizes(j));
    if (std::isnormal(relative) && relative > -1)
      scales(j) = std::sqrt(relative / std::log1p(relative));
  });
  for (const Index j : blocked) {
    for (Index k = 0; k < local.size(); ++k) {
      const Real information =
          fit.beta() * ((j == k ? sizes(j) : 0) - inner_product(item(whites, j), item(whites, k)));
      local.hessian(j, k) = local.hessian(k, j) =
          scales(j) * scales(k) *
          (information + fit.problem.cost.curvature(fit.point.misfit) * sizes(j) * sizes(k)) / 2;
    }
  }
  return local;
}

template <class Real>
struct FitPoint;

/// A problem whose every point is a whole fit.
template <class Real>
struct FitProblem {
  using Point = FitPoint<Real>;

  Vector<Real> squares;
  std::function<TermFit<Real>(const Vector<Real>& ratios)> fit_at;
  std::function<GroupDerivatives<Real>(const TermFit<Real>&)> derivatives = fit_derivatives<Real>;

  Index groups() const { return squares.size(); }
  Real mean_square(Index group) const { return squares(group); }
};

template <class Real>
struct FitPoint {
  std::shared_ptr<TermFit<Real>> fit;
  Vector<Real> ratios;
  Real log_evidence;

  explicit FitPoint(TermFit<Real> at)
      : fit(std::make_shared<TermFit<Real>>(std::move(at))),
        ratios(fit->point.ratios),
        log_evidence(fit->log_evidence()) {}
  FitPoint(const FitProblem<Real>& problem, const Vector<Real>& at)
      : FitPoint(problem.fit_at(at)) {}
};

template <class Real>
GroupDerivatives<Real> derivatives_at(const FitProblem<Real>& problem,
                                      const FitPoint<Real>& point) {
  return problem.derivatives(*point.fit);
}

/// The exact step for each dense group. A blocked one that is pruned gets a scan from near 0.
template <class Real>
Vector<Real> sweep_groups(const FitProblem<Real>& problem, const FitPoint<Real>& point) {
  const TermFit<Real>& fit = *point.fit;
  Vector<Real> ratios = point.ratios;
  Real best = point.log_evidence;
  fit.for_each_group(true, [&](Index group, Index /*first*/, Index /*count*/) {
    if (ratios(group) > 0 || !(problem.mean_square(group) > 0)) return;
    Vector<Real> trial = ratios;
    for (Real weight = Real{1e-4}; weight < Real{1e4}; weight *= 30) {
      trial(group) = weight / problem.mean_square(group);
      const Real value = at_ratios(fit, trial).log_evidence();
      if (!(value > best)) return;
      std::tie(best, ratios(group)) = std::pair(value, trial(group));
    }
  });
  if (best > point.log_evidence) return ratios;
  // A step that only Newton's method could better is not worth another fit.
  ratios = sweep_groups(fit.problem, fit.point);
  const auto is_near = [](Real a, Real b) { return std::abs(a - b) <= b / 2; };
  return std::equal(ratios.begin(), ratios.end(), point.ratios.begin(), is_near) ? point.ratios
                                                                                 : ratios;
}

/// Whether two terms have correlated columns, so that the evidence may have a peak for each of
/// them. Looking for those takes a search for each group, which only a small model can afford.
template <class Real>
bool has_rival_terms(const TermFit<Real>& fit) {
  constexpr Index most_columns = 256;
  const CrossProducts<Real>& products = fit.problem.products;
  if (fit.layout.columns() > most_columns) return false;
  for (Index k = 1; k < fit.layout.size(); ++k) {
    const Index first = fit.problem.start(fit.layout.first_group(k));
    for (Index j = first; j < fit.problem.start(fit.layout.first_group(k + 1)); ++j) {
      for (Index i = 0; i < first; ++i) {
        if (9 * squared(products.product(i, j)) >
            products.squared_norm(i) * products.squared_norm(j))
          return true;
      }
    }
  }
  return false;
}

/// Takes a fit from its present ratios to the best for its sums.
template <class Real>
void search_ratios(TermFit<Real>& fit, Effort effort, Progress& progress) {
  const auto search = [&](const auto& problem, auto start, Real rounding) {
    NewtonSearch<Real, std::decay_t<decltype(problem)>> newton(problem);
    newton.tolerance =
        effort == Effort::full ? std::max(newton.tolerance, rounding / 100) : rough_tolerance<Real>;
    newton.rounding = rounding;
    newton.stepped = [&](const auto& /*point*/) { return progress.stepped(); };
    auto best =
        effort == Effort::step ? newton.climb(std::move(start), 2) : newton.run(std::move(start));
    if (effort == Effort::full && has_rival_terms(fit)) best = newton.explore(std::move(best));
    return std::pair(std::move(best), newton.has_converged());
  };
  if (!fit.levels) {
    std::tie(fit.point, fit.has_converged) = search(fit.problem, fit.point, 0);
    return;
  }
  const FitProblem<Real> problem{
      mean_squares(fit), [&](const Vector<Real>& ratios) { return at_ratios(fit, ratios); }};
  // Each point subtracts the levels' share from the sums anew, with a rounding of its own.
  const auto [best, has_converged] =
      search(problem, FitPoint<Real>(fit), Real{1e-10} * fit.sums.count);
  fit = std::move(*best.fit);
  fit.has_converged = has_converged;
}

/// The ratios of the terms that `earlier` has too, and 0 for the others.
template <class Real>
Vector<Real> carried_ratios(const TermFit<Real>& earlier, const Layout<Real>& layout) {
  Vector<Real> ratios = filled<Real>(layout.groups(), 0);
  std::vector<bool> is_taken(earlier.layout.terms.size());
  for (Index k = 0; k < layout.size(); ++k) {
    for (Index old = 0; old < earlier.layout.size(); ++old) {
      const LaidTerm<Real>& term = earlier.layout.term(old);
      if (is_taken[static_cast<std::size_t>(old)] || term.label != layout.term(k).label ||
          term.parts.size() != layout.term(k).parts.size())
        continue;
      is_taken[static_cast<std::size_t>(old)] = true;
      std::copy_n(&earlier.point.ratios(earlier.layout.first_group(old)), term.parts.size(),
                  &ratios(layout.first_group(k)));
      break;
    }
  }
  return ratios;
}

/// Fits the sums in Gram's form, and asks for the careful form only if the answer needs it. Terms
/// that `earlier` has too start from their ratios there, and without an `effort` they keep them.
template <class Real>
TermFit<Real> fit_sums(const Layout<Real>& layout, Callback<TermSums<Real>(Form)> sum,
                       std::optional<Effort> effort, const TermFit<Real>* earlier,
                       const FitSettings<Real>& settings, std::optional<Real> noise_variance,
                       Progress& progress) {
  const Vector<Real> none = filled<Real>(layout.groups(), 0);
  const auto solve = [&](TermSums<Real> sums, const TermFit<Real>* start) {
    Vector<Real> ratios = start != nullptr ? carried_ratios(*start, layout) : none;
    TermFit<Real> fit = pose(layout, std::move(sums), ratios, settings, noise_variance);
    // Only beside no levels can fixed inputs be refused for spanning each other.
    if (fit.levels && std::isinf(fit.offset)) at_ratios(fit, none);
    // Every group starts in the model, with the data outweighing the prior ten to one.
    const Vector<Real> squares = start == nullptr ? mean_squares(fit) : Vector<Real>();
    for (Index g = 0; g < squares.size(); ++g) ratios(g) = squares(g) > 0 ? 10 / squares(g) : 0;
    if (fit.levels && start == nullptr) {
      fit = at_ratios(fit, ratios);
    } else {
      fit.point = {fit.problem, ratios};
    }
    if (effort) search_ratios(fit, *effort, progress);
    return fit;
  };
  const Form form = earlier != nullptr ? earlier->sums.products.form : Form::gram;
  TermFit<Real> quick = solve(sum(form), earlier);
  // A comparison of layouts can bear an error of a small part of a nat.
  const Real bearable = effort.value_or(Effort::full) == Effort::full
                            ? Real{1e-7}
                            : Real{0.1} / (quick.sums.count + 1000);
  if (form == Form::triangle || quick.estimated_error() <= bearable ||
      (quick.levels && !has_careful_form(layout, settings)))
    return quick;
  return solve(sum(Form::triangle), &quick);
}

}  // namespace evidence::detail
