#pragma once

// One layout at given alphas and the best beta, and what follows from that.

#include <evidence/additive/detail/fit/term_posterior.hpp>
#include <evidence/additive/detail/fit/term_sums.hpp>
#include <evidence/groups/detail/newton_search.hpp>
#include <evidence/groups/detail/precision_factor.hpp>
#include <evidence/likelihood/detail/reweighting.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

/// What a fit to working rows knows of the rows that they stand for.
template <class Real>
struct Reweighting {
  Vector<Real> weighed_at = {};  ///< the weights at which they were made, if of the same layout
  PassTotals<Real> totals = {};
  /// The log likelihood less that of the working rows, which Laplace's evidence adds to theirs.
  Real correction = 0;
  Real overdispersion = 0;  ///< 1 / theta, of a negative binomial
  bool is_separated = false;
  Vector<Real> moved = {};  ///< the centre for predictions, if the search has found it already
};

template <class Real>
struct TermFit {
  Layout<Real> layout;
  FitSettings<Real> settings;
  /// With a large factor, these are the sums as they were gathered and that factor's part of A.
  /// All that follows is then of the dense columns, given the levels at their ratios.
  std::shared_ptr<const TermSums<Real>> whole;
  std::shared_ptr<const LevelFactor<Real>> levels;
  TermSums<Real> sums;
  Elimination<Real> flat;        ///< the columns of the fixed terms
  std::vector<Index> penalised;  ///< the other columns
  Matrix<Real>
      flat_rows;  ///< their rows of the factor, over them, the other columns and the target
  /// Of all the layout's groups. Those of fixed and of blocked terms are empty in it.
  GroupProblem<Real> problem;
  GroupPoint<Real> point;
  /// What units, row precisions, levels and flat priors add to the problem's log evidence.
  Real offset = 0;
  Reweighting<Real> reweighting;
  bool has_converged = true;

  const Split<Real>& split() const { return *sums.split; }
  const TermSums<Real>& gathered() const { return whole ? *whole : sums; }

  Real log_evidence() const {
    const Real sum = point.log_evidence + offset + reweighting.correction;
    return std::isnan(sum) ? -infinity<Real> : sum;
  }
  Real beta() const { return problem.cost.beta(point.misfit); }

  /// Finite even for an exact fit, where it stands for the rounding.
  Real noise_variance() const { return 1 / beta() / sums.target_scale / sums.target_scale; }

  /// The noise's variance, if it was given.
  std::optional<Real> known_variance() const {
    return problem.cost.fixed_beta ? std::optional(noise_variance()) : std::nullopt;
  }

  PrecisionFactor<Real> factor() const {
    Elimination<Real> all = flat;
    const Elimination<Real>& active = point.active;
    for (Index i = 0; i < active.size(); ++i)
      all.add(item(penalised, active.column(i)), active.deviation(i));
    const Index top = flat.size();
    Matrix<Real> upper = zeros<Real>(all.size() + 1, all.size() + 1);
    view_of(point.factor).copy_to(&upper(top, top), upper.rows());
    for (Index j = 0; j <= all.size() && top > 0; ++j) {
      const bool is_penalised = j >= top && j < all.size();
      const Index from = is_penalised ? top + active.column(j - top)
                         : j < top    ? j
                                      : flat_rows.cols() - 1;
      shift_and_scale<Real>(&upper(0, j), &flat_rows(0, from), top, 0,
                            is_penalised ? all.deviation(j) : 1);
    }
    Vector<Real> centre = sums.centre;
    centre(sums.columns()) = sums.target_remainder;
    return {std::move(all), std::move(upper), std::move(centre),
            sums.weight,    levels,           settings.threads};
  }

  /// Calls visit(group, first place in a `PrecisionFactor`, columns) for each group of dense
  /// columns, or else for each blocked one, with the places of the first level.
  template <class Visit>
  void for_each_group(bool is_blocked, const Visit& visit) const {
    layout.for_each_group([&](Index term, Index group, Index first, Index columns) {
      if (split().has_levels(term) == is_blocked)
        visit(group, split().place(first), is_blocked ? columns / split().levels() : columns);
    });
  }

  /// The posterior mean, over the layout's columns and then the intercept.
  Vector<Real> weights() const { return weights(factor()); }

  /// The prior's penalty on such weights, times the noise's variance. Pruned ones go free.
  Real penalty(const Vector<Real>& at) const {
    Real sum = 0;
    layout.for_each_group([&](Index /*term*/, Index group, Index first, Index columns) {
      if (point.ratios(group) > 0)
        sum += dot(&at(first), &at(first), columns) / point.ratios(group);
    });
    return sum;
  }

  /// |t - Phi m|^2, in the problem's units.
  Real residual_square() const {
    Vector<Real> scaled = weights();
    shift_and_scale<Real>(scaled.data(), scaled.data(), scaled.size(), 0, sums.target_scale);
    return point.misfit - penalty(scaled);
  }

  /// Whether the residuals are rounding, or have under one degree of freedom, which is beta times
  /// their square at a peak.
  bool is_free_of_noise() const {
    const Real square = residual_square();
    return !problem.cost.fixed_beta &&
           (square <= problem.cost.floor || beta() * square < Real{0.5});
  }

  /// Whether it leaves too few rows to spare for an exact fit to mean anything.
  bool is_saturated() const { return gamma() + 3 >= sums.count; }

  /// To first order, the relative error that rounding in the cross products leaves in the misfit,
  /// or in the prior's share of the precision A if that is larger.
  Real estimated_error() const {
    const Vector<Real> mean = point.active.mean(point.factor);
    Real size = std::sqrt(gathered().products.squared_norm(sums.columns()));
    Real stiffest = 0;
    for (Index i = 0; i < mean.size(); ++i) {
      const Real norm = std::sqrt(std::abs(problem.products.squared_norm(point.active.column(i)))) *
                        point.active.deviation(i);
      size += norm * std::abs(mean(i));
      stiffest = std::max(stiffest, norm);
    }
    // A known noise is the measure of the misfit, however small the residuals happen to be.
    const Real least = problem.cost.fixed_beta ? 1 / beta() : problem.cost.floor;
    const Real ratio = std::max(size / std::sqrt(point.misfit + least), stiffest / 32);
    return epsilon<Real> * (sums.products.form == Form::gram ? ratio * ratio : ratio);
  }

  /// Each group's effective parameters.
  Vector<Real> gammas() const {
    const PrecisionFactor<Real> all = factor();
    return gammas(all, all.root());
  }

  Real gamma() const {
    const Vector<Real> each = gammas();
    return sum_over(each.size(), [&](Index g) { return each(g); });
  }

  Vector<Real> term_gammas() const {
    const Vector<Real> each = gammas();
    return tabulate(layout.size(), [&](Index k) {
      return sum_over(count_of(layout.term(k).parts),
                      [&](Index p) { return each(layout.first_group(k) + p); });
    });
  }

  /// In the caller's units. Unless it is null, `group_gammas` gets those.
  TermPosterior<Real> posterior(Vector<Real>* group_gammas = nullptr) const {
    const PrecisionFactor<Real> all = factor();
    const Elimination<Real>& active = all.active();
    const Matrix<Real> root = all.root();
    if (group_gammas != nullptr) *group_gammas = gammas(all, root);
    TermPosterior<Real> result{layout, sums.split, weights(all), {}};

    const Real noise = noise_variance();
    const Index size = std::max<Index>(sums.columns(), 1);
    Vector<Real> mean = filled<Real>(size, 0);
    for (Index j = 0; j < layout.columns(); ++j) {
      if (split().place(j) < sums.columns()) mean(split().place(j)) = result.weights(j);
    }
    Vector<Real> centre = filled<Real>(size + 1, 0);
    std::copy_n(sums.centre.data(), sums.columns(), centre.data());
    centre(size) = sums.centre(sums.columns()) + sums.target_remainder / sums.target_scale;
    const Real deviation = std::sqrt(noise);
    Gaussian<Real>& gaussian = result.gaussian = Gaussian<Real>::from_root(
        std::move(mean), std::move(centre),
        tabulate(active.size(), active.size(),
                 [&](Index i, Index j) { return root(j, i) * (active.deviation(i) * deviation); }),
        noise / sums.weight, noise);
    gaussian.active.resize(static_cast<std::size_t>(active.size()));
    for (Index i = 0; i < active.size(); ++i) item(gaussian.active, i) = active.column(i);
    gaussian.threads = settings.threads;
    gaussian.memory_limit = settings.memory_limit;
    if (!levels) return result;

    gaussian = with_intercept_column(gaussian, sums.columns());
    const Index width = levels->width();
    const auto level_root = [&](Index l, Index i, Index j) { return levels->root(l, i, j); };
    result.levels = std::make_shared<const LevelWeights<Real>>(
        LevelWeights<Real>{levels->white.times(width, level_root).without_last_column(),
                           tabulate(width, levels->inverses.cols(), [&](Index i, Index j) {
                             return level_root(j / width, i, j % width) * deviation;
                           })});
    return result;
  }

  Vector<Real> means(const View<Real>& x) const {
    return function_at<Real>(layout, weights(), x, settings.threads);
  }

  /// The function's means and variances at rows of the inputs.
  RowMoments<Real> moments(const View<Real>& x) const {
    const TermPosterior<Real> all = posterior();
    return {function_at<Real>(layout, all.weights, x, settings.threads),
            all.variances(x, estimated_error() < Real{1e-9})};
  }

  /// The log evidence that each term adds, while the other terms' ratios are held.
  Vector<Real> term_gains() const {
    const Vector<Index> cuts =
        tabulate(layout.size() + 1, [&](Index k) { return layout.first_group(k); });
    Vector<Real> gains = filled<Real>(layout.size(), 0);
    for_each_span(problem, cuts.data(), layout.size(), point.ratios,
                  [&](Index first, Index end, const GroupProblem<Real>& alone) {
                    const Vector<Real> ratios =
                        tabulate(end - first, [&](Index g) { return point.ratios(first + g); });
                    gains(std::find(cuts.begin(), cuts.end(), first) - cuts.begin()) =
                        GroupPoint<Real>(alone, ratios).log_evidence -
                        GroupPoint<Real>(alone, filled<Real>(end - first, 0)).log_evidence;
                  });
    for (Index k = 0; k < layout.size(); ++k) {
      if (split().has_levels(k))
        gains(k) = log_evidence() - at_ratios(*this, ratios_without(k)).log_evidence();
    }
    return gains;
  }

  Vector<Real> ratios_without(Index term) const {
    Vector<Real> ratios = point.ratios;
    std::fill_n(&ratios(layout.first_group(term)), layout.term(term).parts.size(), Real{0});
    return ratios;
  }

 private:
  Vector<Real> weights(const PrecisionFactor<Real>& all) const {
    const Vector<Real> mean = all.mean();
    const Vector<Real> units = all.units();
    Vector<Real> result = tabulate(mean.size(), [&](Index j) {
      return mean(split().place(j)) * units(split().place(j)) / sums.target_scale;
    });
    result(all.intercept()) += sums.centre(sums.columns());
    return result;
  }

  Vector<Real> gammas(const PrecisionFactor<Real>& all, const Matrix<Real>& root) const {
    Vector<Real> columns = filled<Real>(sums.columns(), 0);
    for (Index i = 0; i < root.cols(); ++i)
      columns(all.active().column(i)) =
          i < flat.size() ? 1 : 1 - dot(&root(0, i), &root(0, i), root.rows());
    Vector<Real> result(layout.groups());
    for_each_group(false, [&](Index group, Index first, Index count) {
      result(group) = sum_over(count, [&](Index j) { return columns(first + j); });
    });
    const Matrix<Real> covariance =
        levels ? square_of_lower(root, settings.threads) : Matrix<Real>();
    for_each_group(true, [&](Index group, Index first, Index count) {
      result(group) = point.ratios(group) > 0 ? all.level_gamma(first, count, covariance) : 0;
    });
    return result;
  }
};

}  // namespace evidence::detail
