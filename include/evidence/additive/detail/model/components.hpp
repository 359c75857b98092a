#pragma once

// How well the data determine the variances and correlations of the factors. The targets'
// covariance is linear in them, so their information matrix holds even where one of them is 0.

#include <evidence/additive/detail/fit/axes.hpp>
#include <evidence/detail/algebra/symmetric_eigen.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Whether a term is a factor whose levels each have an offset, a slope, or correlated ones.
template <class Real>
bool has_components(const LaidTerm<Real>& term) {
  return !term.factors.empty() && (term.is_correlated() || term.margins.empty() ||
                                   (term.has_weights() && term.inner_columns() == 1));
}

/// Takes the weights of such a term's level to the units of its inputs.
template <class Real>
Matrix<Real> level_units(const LaidTerm<Real>& term) {
  if (term.is_correlated()) return term.to_units();
  return tabulate(term.inner_columns(), term.inner_columns(),
                  [&](Index i, Index j) { return i == j ? term.slope_scale(j) : 0; });
}

/// Entry (i, j) of the covariance of a level's effects, whose parts have these variances.
template <class Real>
Real level_covariance(const Matrix<Real>& units, const Real* variances, Index i, Index j) {
  return sum_over(units.cols(), [&](Index p) { return units(i, p) * variances[p] * units(j, p); });
}

/// The covariance of the estimates: the inverse of their average information (Gilmour, Thompson and
/// Cullis). Parameter 0 is the log of the noise's variance. Each other one is the change in the
/// prior covariance of two groups, or of one with itself, over the product of their deviations.
template <class Real>
class ComponentErrors {
 public:
  explicit ComponentErrors(const TermFit<Real>& best)
      : lifted_(lift(best)), fit_(lifted_ ? *lifted_ : best), factor_(fit_.factor()) {
    const Layout<Real>& layout = fit_.layout;
    layout.for_each_group([&](Index term, Index group, Index /*first*/, Index /*columns*/) {
      for (Index other = layout.term(term).is_correlated() ? layout.first_group(term) : group;
           other <= group; ++other) {
        if (fit_.point.ratios(group) > 0 && fit_.point.ratios(other) > 0)
          parameters_.push_back({term, other, group});
      }
    });
    const Vector<Real> mean = factor_.mean();
    const Vector<Real> gammas = lifted_ ? fit_.gammas() : Vector<Real>();
    std::vector<Vector<Real>> changes(1);
    std::vector<Vector<Real>> whites(1);
    for (Index p = 1; p < size(); ++p) {
      Vector<Real>& change = changes.emplace_back(changed(mean, p));
      // At a variance of 0 the levels differ by less than is expected, which is no lack of
      // information.
      const Index group = item(parameters_, p).first;
      const Real shortfall = lifted_ && group == item(parameters_, p).second
                                 ? gammas(group) / (fit_.beta() * inner_product(change, change))
                                 : 1;
      if (std::isnormal(shortfall) && shortfall > 0)
        shift_and_scale<Real>(change.data(), change.data(), change.size(), 0, std::sqrt(shortfall));
      whites.push_back(factor_.whiten(change));
    }
    invert(tabulate(size(), size(), [&](Index p, Index q) -> Real {
      if (p * q > 0)
        return inner_product(item(changes, p), item(changes, q)) -
               inner_product(item(whites, p), item(whites, q));
      if (fit_.problem.cost.fixed_beta) return 0;
      return p + q == 0 ? fit_.point.misfit : inner_product(mean, item(changes, p + q));
    }));
  }

  /// The standard error of the log of the noise's variance.
  Real of_noise() const { return std::sqrt(covariance_(0, 0)); }

  /// For term k, that of the variance of a level's effect i if i = j, or else of its correlation
  /// with effect j.
  Real of_level(Index k, Index i, Index j) const {
    const Matrix<Real> units = level_units(fit_.layout.term(k));
    const Index first = fit_.layout.first_group(k);
    const Real* ratios = &fit_.point.ratios(first);
    const auto covariance = [&](Index a, Index b) { return level_covariance(units, ratios, a, b); };
    const auto slope = [&](Index a, Index b, Index p) -> Real {
      if (p == 0 || item(parameters_, p).term != k) return p == 0 ? covariance(a, b) : 0;
      const Index g = item(parameters_, p).first - first;
      const Index h = item(parameters_, p).second - first;
      return std::sqrt(ratios[g] * ratios[h]) *
             (units(a, g) * units(b, h) + (g != h ? units(a, h) * units(b, g) : 0));
    };
    const Vector<Real> gradient = tabulate(size(), [&](Index p) {
      if (i == j) return slope(i, i, p) * fit_.noise_variance();
      return (slope(i, j, p) -
              covariance(i, j) *
                  (slope(i, i, p) / covariance(i, i) + slope(j, j, p) / covariance(j, j)) / 2) /
             std::sqrt(covariance(i, i) * covariance(j, j));
    });
    const Real error = std::sqrt(variance_along(gradient));
    return std::isnan(error) ? infinity<Real> : error;
  }

  /// Satterthwaite's degrees of freedom for c' times the weights, whose variance is itself an
  /// estimate.
  Real freedom_of(const Vector<Real>& c) const {
    const Vector<Real> units = factor_.units();
    Vector<Real> placed(c.size());
    for (Index j = 0; j < c.size(); ++j)
      placed(fit_.split().place(j)) = c(j) * units(fit_.split().place(j));
    const Vector<Real> solved = factor_.solve(placed);
    const Real variance = inner_product(placed, solved);
    const Vector<Real> gradient = tabulate(size(), [&](Index p) {
      return p == 0 ? 1 : inner_product(solved, changed(solved, p)) / variance;
    });
    const Real freedom = 2 / variance_along(gradient);
    return std::isnan(freedom) ? infinity<Real> : std::max<Real>(freedom, 1);
  }

  /// Two terms with components, or one and the noise (-1), whose variances trade against each other
  /// so freely that all the levels together cannot separate them.
  std::optional<std::pair<Index, Index>> confounded() const {
    const auto counts = [&](Index p) {
      return p == 0 || has_components(fit_.layout.term(item(parameters_, p).term));
    };
    for (Index p = size() - 1; p > 0; --p) {
      const Index term = item(parameters_, p).term;
      if (!counts(p) ||
          !(inflation_(p) > static_cast<Real>(100 + fit_.layout.term(term).cell_count())))
        continue;
      for (Index q = 0; q < size(); ++q) {
        const bool moves_with_it =
            squared(covariance_(p, q)) > Real{0.9} * covariance_(p, p) * covariance_(q, q);
        if (counts(q) && item(parameters_, q).term != term && moves_with_it)
          return std::pair(term, item(parameters_, q).term);
      }
    }
    return {};
  }

 private:
  /// A pruned component is taken a little way off 0, where its group has columns again.
  static std::optional<TermFit<Real>> lift(const TermFit<Real>& fit) {
    Vector<Real> ratios = fit.point.ratios;
    const Vector<Real> squares = mean_squares(fit);
    fit.layout.for_each_group([&](Index term, Index group, Index /*first*/, Index /*columns*/) {
      if (has_components(fit.layout.term(term)) && ratios(group) == 0 && squares(group) > 0)
        ratios(group) = Real{1e-4} / squares(group);
    });
    if (std::equal(ratios.begin(), ratios.end(), fit.point.ratios.begin())) return {};
    return at_ratios(fit, ratios);
  }

  Index size() const { return count_of(parameters_); }

  /// The change in the prior covariance that parameter p stands for, times a vector of weights.
  Vector<Real> changed(const Vector<Real>& weights, Index p) const {
    const auto [term, first, second] = item(parameters_, p);
    Vector<Real> sum = group_part(fit_, weights, first, second);
    if (first != second)
      subtract_multiple<Real>(sum.data(), group_part(fit_, weights, second, first).data(),
                              sum.size(), -1);
    return sum;
  }

  /// `products` is the information, times 2 / beta.
  void invert(const Matrix<Real>& products) {
    const Vector<Real> scales = tabulate(
        size(), [&](Index p) { return products(p, p) > 0 ? 1 / std::sqrt(products(p, p)) : 0; });
    const SymmetricEigen<Real> eigen(tabulate(size(), size(), [&](Index p, Index q) {
      return p == q ? 1 : products(p, q) * scales(p) * scales(q);
    }));
    const Matrix<Real> vectors = eigen.vectors(size(), 1);
    const Matrix<Real> inverse = tabulate(size(), size(), [&](Index p, Index q) {
      return sum_over(size(), [&](Index k) {
        return vectors(p, k) * vectors(q, k) / std::max(eigen.values()(k), Real{1e-12});
      });
    });
    inflation_ = tabulate(size(), [&](Index p) { return inverse(p, p); });
    covariance_ = tabulate(size(), size(), [&](Index p, Index q) {
      return 2 * inverse(p, q) * scales(p) * (scales(q) / fit_.beta());
    });
  }

  Real variance_along(const Vector<Real>& gradient) const {
    return sum_over(size(), [&](Index p) {
      return gradient(p) * dot(&covariance_(0, p), gradient.data(), size());
    });
  }

  std::optional<TermFit<Real>> lifted_;
  const TermFit<Real>& fit_;
  PrecisionFactor<Real> factor_;
  std::vector<AxisPair> parameters_ = {{-1, -1, -1}};
  Matrix<Real> covariance_;
  Vector<Real> inflation_;  ///< of each variance, by the others' not being known
};

}  // namespace evidence::detail
