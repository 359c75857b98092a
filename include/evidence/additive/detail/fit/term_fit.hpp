#pragma once

// One layout at its best alphas and beta, and what follows from that.

#include <evidence/additive/detail/fit/term_sums.hpp>
#include <evidence/groups/detail/newton_search.hpp>
#include <evidence/posterior/detail/gaussian.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
struct TermFit {
  Layout<Real> layout;
  TermSums<Real> sums;
  Elimination<Real> flat;  ///< the columns of the fixed terms
  /// Of all the layout's groups. Those of fixed terms are empty in it.
  GroupProblem<Real> problem;
  GroupPoint<Real> point;
  Real offset =
      0;  ///< what units, row precisions and flat priors add to the problem's log evidence
  bool has_converged = true;

  Real log_evidence() const { return point.log_evidence + offset; }

  /// Finite even for an exact fit, where it stands for the rounding.
  Real noise_variance() const {
    return 1 / problem.cost.beta(point.misfit) / sums.target_scale / sums.target_scale;
  }

  /// |t - Phi m|^2, in the problem's units.
  Real residual_square() const {
    const Vector<Real> weights = point.active.mean(point.factor);
    return point.misfit - dot(weights.data(), weights.data(), weights.size());
  }

  /// Whether the residuals are rounding, or have under one degree of freedom, which is beta times
  /// their square at a peak.
  bool is_free_of_noise() const {
    return residual_square() <= problem.cost.floor ||
           problem.cost.beta(point.misfit) * residual_square() < Real{0.5};
  }

  /// To first order, the relative error that rounding in the cross products leaves in the misfit,
  /// or in the prior's share of the precision A if that is larger.
  Real estimated_error() const {
    const Vector<Real> mean = point.active.mean(point.factor);
    Real size = std::sqrt(sums.products.squared_norm(sums.products.target()));
    Real stiffest = 0;
    for (Index i = 0; i < mean.size(); ++i) {
      const Real norm = std::sqrt(std::abs(problem.products.squared_norm(point.active.column(i)))) *
                        point.active.deviation(i);
      size += norm * std::abs(mean(i));
      stiffest = std::max(stiffest, norm);
    }
    const Real ratio = std::max(size / std::sqrt(point.misfit + problem.cost.floor), stiffest / 32);
    return epsilon<Real> * (sums.products.form == Form::gram ? ratio * ratio : ratio);
  }

  /// The fixed columns, then those of the groups that are in the model.
  Elimination<Real> active_columns() const {
    Elimination<Real> all = flat;
    layout.for_each_group([&](Index /*term*/, Index group, Index first, Index columns) {
      for (Index j = 0; j < columns && point.ratios(group) > 0; ++j)
        all.add(first + j, std::sqrt(point.ratios(group)));
    });
    return all;
  }

  /// The function's means and variances at rows of the design matrix. They are those of
  /// `posterior`, at under half the cost for a loop that needs nothing else of it: the factor is
  /// not inverted.
  std::pair<Vector<Real>, Vector<Real>> moments_at(const Matrix<Real>& phi,
                                                   const AdditiveOptions& options) const {
    const Elimination<Real> all = active_columns();
    const Matrix<Real> own_factor = flat.size() > 0 ? all.factorise(sums.products) : Matrix<Real>();
    const Matrix<Real>& factor = flat.size() > 0 ? own_factor : point.factor;
    Vector<Real> means = filled<Real>(phi.rows(), 0);
    Vector<Real> variances = means;
    for_each_strip<Real>(phi.rows(), all.size(), options.threads,
                         [&](RowStrip<Real>& strip, Index first, Index rows) {
                           if (rows < strip.height) strip.clear();
                           for (Index k = 0; k < all.size(); ++k) {
                             shift_and_scale<Real>(&strip(0, k), &phi(first, all.column(k)), rows,
                                                   sums.centre(all.column(k)), all.deviation(k));
                           }
                           strip.solve(factor, 0, all.size());
                           for (Index k = 0; k < all.size(); ++k) {
                             const Real component = factor(k, all.size());
                             for (Index i = 0; i < rows; ++i) {
                               means(first + i) += strip(i, k) * component;
                               variances(first + i) += squared(strip(i, k));
                             }
                           }
                         });
    const Real noise = noise_variance();
    for (Index i = 0; i < phi.rows(); ++i) {
      means(i) = sums.centre(layout.columns()) + means(i) / sums.target_scale;
      variances(i) = (variances(i) + 1 / sums.weight) * noise;
    }
    return {std::move(means), std::move(variances)};
  }

  /// The posterior over the layout's weights, in the caller's units. `gammas`, unless it is null,
  /// gets each column's effective parameters.
  Gaussian<Real> posterior(const AdditiveOptions& options, Vector<Real>* gammas = nullptr) const {
    const Elimination<Real> all = active_columns();
    const Matrix<Real> own_factor = flat.size() > 0 ? all.factorise(sums.products) : Matrix<Real>();
    const Matrix<Real>& factor = flat.size() > 0 ? own_factor : point.factor;
    const Vector<Real> scaled_mean = all.mean(factor);
    const Matrix<Real> lower = transposed_inverse(factor, all.size(), options.threads);
    const Real noise = noise_variance();
    const Index size = std::max<Index>(layout.columns(), 1);
    Vector<Real> centre = filled<Real>(size + 1, 0);
    std::copy_n(sums.centre.data(), layout.columns(), centre.data());
    centre(size) = sums.centre(layout.columns());
    const Vector<Real> deviations =
        tabulate(all.size(), [&](Index i) { return all.deviation(i) * std::sqrt(noise); });
    auto gaussian = Gaussian<Real>::from_root(
        filled<Real>(size, 0), std::move(centre),
        tabulate(all.size(), all.size(),
                 [&](Index i, Index j) { return lower(j, i) * deviations(i); }),
        noise / sums.weight, noise);
    gaussian.active.resize(static_cast<std::size_t>(all.size()));
    gaussian.threads = options.threads;
    gaussian.memory_limit = options.memory_limit;
    if (gammas != nullptr) *gammas = filled<Real>(size, 0);
    for (Index i = 0; i < all.size(); ++i) {
      const Index j = item(gaussian.active, i) = all.column(i);
      gaussian.mean(j) = scaled_mean(i) * all.deviation(i) / sums.target_scale;
      if (gammas != nullptr)
        (*gammas)(j) = i < flat.size() ? 1 : 1 - dot(&lower(0, i), &lower(0, i), all.size());
    }
    return gaussian;
  }

  Real gamma(const AdditiveOptions& options) const {
    Vector<Real> gammas;
    posterior(options, &gammas);
    return sum_over(gammas.size(), [&](Index j) { return gammas(j); });
  }

  /// The log evidence that each term adds, while the other terms' ratios are held. Beta is free
  /// even
  /// if the fit held it, since without the term the noise would be larger.
  Vector<Real> term_gains() const {
    const Vector<Index> cuts =
        tabulate(layout.size() + 1, [&](Index k) { return layout.first_group(k); });
    Vector<Real> gains(layout.size());
    Index k = 0;
    for_each_span(problem, cuts.data(), layout.size(), point.ratios,
                  [&](Index first, Index end, GroupProblem<Real> alone) {
                    alone.cost.fixed_beta.reset();
                    const Vector<Real> ratios =
                        tabulate(end - first, [&](Index g) { return point.ratios(first + g); });
                    gains(k++) = GroupPoint<Real>(alone, ratios).log_evidence -
                                 GroupPoint<Real>(alone, filled<Real>(end - first, 0)).log_evidence;
                  });
    return gains;
  }
};

}  // namespace evidence::detail
