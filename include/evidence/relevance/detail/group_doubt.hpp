#pragma once

// The doubt of a model with several alphas and few rows. With each column times its weight's prior
// deviation, one common factor on all the alphas is a problem of one alpha.

#include <evidence/posterior/detail/doubt.hpp>
#include <evidence/posterior/detail/stirling.hpp>
#include <evidence/relevance/options.hpp>
#include <evidence/statistics/detail/decompose.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
struct PriorGroup {
  std::vector<Index> columns;
  Real deviation;  ///< of each weight: 0 if the group is pruned, and infinite if it is unpenalised
};

/// A fit's rows and priors, in the caller's units.
template <class Real>
struct GroupedRows {
  Matrix<Real> factor;  ///< any F with F'F = [Phi t]'[Phi t], for the centred and weighted rows
  Frame<Real> rows;     ///< without columns
  std::vector<PriorGroup<Real>> groups = {};
  Vector<Real> units = {};  ///< what a column's prior deviation is its group's times; 1 if empty
  std::optional<double> fixed_beta = {};
  Real rivals = 0;  ///< how many more groups the fit chose among, that are not among these
};

template <class Real>
class GroupDoubt {
 public:
  /// `spare` is N - gamma.
  GroupDoubt(GroupedRows<Real> problem, const Gaussian<Real>& fitted, Real spare)
      : problem_(std::move(problem)), fitted_(fitted), target_norm_(norm_of(size())) {
    Real candidates = problem_.rivals;
    Real chosen = 0;
    for (const PriorGroup<Real>& group : problem_.groups) {
      if (std::isinf(group.deviation)) continue;
      candidates += 1;
      chosen += group.deviation > 0 ? 1 : 0;
    }
    // The best of C ways to choose leaves about C^(-2 / spare) of the noise in the residuals.
    // Tuning each alpha after the first counts as e ways.
    const Real log_ways =
        log_gamma(candidates + 1) - log_gamma(chosen + 1) - log_gamma(candidates - chosen + 1);
    const Real noise = fitted.noise_variance * problem_.rows.freedom / target_norm_ / target_norm_;
    const Real luck = 2 * (log_ways + std::max<Real>(chosen - 1, 0)) / std::max(spare, Real{1e-3});
    honest_share_ = problem_.fixed_beta ? noise
                    : noise > 0         ? std::exp(std::min<Real>(std::log(noise) + luck, 0))
                                        : 1;
    // At half of this, ARD on eight rows of five inputs covered less than 90%.
    floor_ = 2 * std::sqrt(honest_share_ / std::max<Real>(candidates - problem_.rivals, 1));
  }

  /// Sets the errors and their degrees of freedom.
  void fill(Doubt<Real>& doubt) && {
    if (!std::isnormal(target_norm_)) return;
    scale_columns();
    if (penalised_.empty() && problem_.rivals == 0) return;
    remove_flat();
    const Index count = count_of(penalised_);
    const Matrix<Real>& all = problem_.factor;
    // A spectrum needs a column, so one of zeros comes last.
    Matrix<Real> factor = tabulate(all.rows(), count + 2, [&](Index i, Index k) {
      return k == count ? 0 : all(i, k < count ? item(penalised_, k) : size());
    });
    const Vector<Real> norms =
        tabulate(count + 2, [&](Index k) { return safe_norm(view_of(factor).column(k)); });
    Frame<Real> rows = problem_.rows;
    rows.rows -= count_of(flat_);
    rows.freedom -= static_cast<Real>(flat_.size());
    if (!(rows.freedom > 0 && norms(count + 1) > 0)) return;
    const SpectrumState<Real> spectrum(
        *Decomposer<Real>(std::move(factor), norms, rows, Solver::automatic, 1).run(false));
    Objective<Real> objective(spectrum, {});
    if (problem_.fixed_beta) {
      objective.fixed_beta =
          objective.internal_beta(Real{*problem_.fixed_beta} * target_norm_ * target_norm_);
    }
    objective = with_weak_priors(objective);
    if (problem_.rivals > 0 && !problem_.fixed_beta) {
      // What the rivals might have explained is noise now, as one more residual would show it.
      objective.c += Real{0.5};
      objective.d +=
          std::ldexp(honest_share_ / problem_.rows.freedom, -spectrum.beta_exponent()) / 2;
    }
    const ErrorScales<Real> scales(objective);
    doubt.freedom = scales.freedom();
    doubt.errors = errors(spectrum, scales);
  }

 private:
  Index size() const { return problem_.factor.cols() - 1; }
  Real* column(Index j) { return &problem_.factor(0, j); }
  Real norm_of(Index j) const { return safe_norm(view_of(problem_.factor).column(j)); }
  Real unit_of(Index j) const { return problem_.units.size() > 0 ? problem_.units(j) : 1; }

  /// Afterwards t has norm 1, and column j is scales_(j) times the caller's over t's norm. Every
  /// group keeps at least its share of the noise, since so few rows cannot show that it has less.
  void scale_columns() {
    scales_ = filled<Real>(size() + 1, 0);
    scales_(size()) = 1;
    for (const PriorGroup<Real>& group : problem_.groups) {
      Real norm = 0;
      for (const Index j : group.columns) norm = std::hypot(norm, norm_of(j) * unit_of(j));
      for (const Index j : group.columns) {
        if (norm_of(j) == 0) continue;
        const bool is_flat = std::isinf(group.deviation);
        (is_flat ? flat_ : penalised_).push_back(j);
        scales_(j) = is_flat ? target_norm_ / norm_of(j)
                             : unit_of(j) * std::max(group.deviation, floor_ * target_norm_ / norm);
      }
    }
    for (Index j = 0; j <= size(); ++j)
      shift_and_scale<Real>(column(j), column(j), problem_.factor.rows(), 0,
                            scales_(j) / target_norm_);
  }

  /// Gram and Schmidt. Column j becomes its own remainder, plus flat column k times mixes_(k, j).
  void remove_flat() {
    const Index height = problem_.factor.rows();
    const Index count = count_of(flat_);
    mixes_ = zeros<Real>(count, size() + 1);
    for (Index k = 0; k < count; ++k) mixes_(k, item(flat_, k)) = 1;
    std::vector<Index> order = flat_;
    order.insert(order.end(), penalised_.begin(), penalised_.end());
    order.push_back(size());
    for (Index k = 0; k < count; ++k) {
      const Index pivot = item(flat_, k);
      const Real square = squared(norm_of(pivot));
      for (Index later = k + 1; later < count_of(order) && square > epsilon<Real>; ++later) {
        const Index j = item(order, later);
        const Real overlap = dot<Real>(column(j), column(pivot), height) / square;
        subtract_multiple<Real>(column(j), column(pivot), height, overlap);
        subtract_multiple<Real>(&mixes_(0, j), &mixes_(0, pivot), count, overlap);
      }
    }
  }

  Gaussian<Real> errors(const SpectrumState<Real>& spectrum,
                        const ErrorScales<Real>& scales) const {
    const Index count = count_of(penalised_);
    const Index flat = count_of(flat_);
    const Index rank = spectrum.data->rank();
    const Real unit = std::ldexp(Real{1}, spectrum.alpha_exponent() / 2);  // of an internal weight
    const Real noise = std::ldexp(scales.noise(), spectrum.beta_exponent());
    const Matrix<Real> seen = tabulate(
        count, rank, [&](Index k, Index i) { return spectrum.data->directions->matrix()(k, i); });
    // The caller's weights, penalised and then flat, that make up scaled column j.
    const auto add = [&](Real* weights, Index j, Real times) {
      for (Index k = 0; k < flat; ++k) weights[k] += times * mixes_(k, j) * scales_(item(flat_, k));
    };
    Matrix<Real> root = zeros<Real>(count + flat, rank + flat);
    for (Index i = 0; i < rank; ++i) {
      const Real fitted = sum_over(count, [&](Index k) {
        return seen(k, i) * fitted_.mean(item(penalised_, k)) / scales_(item(penalised_, k));
      });
      const Real deviation = std::sqrt(scales.along(i, fitted / unit)) * unit;
      for (Index k = 0; k < count; ++k) {
        root(k, i) = seen(k, i) * deviation * scales_(item(penalised_, k));
        add(&root(0, i) + count, item(penalised_, k), seen(k, i) * deviation);
      }
    }
    for (Index k = 0; k < flat; ++k) {
      const Real norm = norm_of(item(flat_, k));
      if (norm * norm > epsilon<Real>)
        add(&root(count, rank + k), item(flat_, k), std::sqrt(noise) / norm);
    }
    const Real variance = noise * target_norm_ * target_norm_;
    auto result = Gaussian<Real>::from_root(fitted_.mean, fitted_.centre, std::move(root),
                                            problem_.rows.intercept_share() * variance, variance);
    result.centre_low = fitted_.centre_low;
    result.active = penalised_;
    result.active.insert(result.active.end(), flat_.begin(), flat_.end());
    result.constants = fitted_.constants;
    result.span.rounding = fitted_.span.rounding;
    result.threads = fitted_.threads;
    if (rank == count) return result;

    const Real deviation = std::sqrt(scales.unseen()) * unit;
    DataSpan<Real>& span = result.span;
    span.scale = tabulate(count, [&](Index k) { return scales_(item(penalised_, k)) * deviation; });
    span.coupling = zeros<Real>(flat, count);
    for (Index k = 0; k < count && flat > 0; ++k)
      add(&span.coupling(0, k), item(penalised_, k), deviation);
    span.directions = share<DenseDirections<Real>, Directions<Real>>(seen);
    span.eigenvalues = filled<Real>(rank, 1);
    span.column_norms = span.offsets = filled<Real>(count, 0);
    span.is_complete = false;
    return result;
  }

  GroupedRows<Real> problem_;
  const Gaussian<Real>& fitted_;
  Real target_norm_;
  Real honest_share_ = 0;  ///< of the targets' variance that is noise, but for the luck of choosing
  Real floor_ = 0;         ///< the least norm of a group's columns times its deviation
  std::vector<Index> penalised_;
  std::vector<Index> flat_;
  Vector<Real> scales_;
  Matrix<Real> mixes_;
};

template <class Real>
void integrate_groups(GroupedRows<Real> problem, const Gaussian<Real>& fitted, Real spare,
                      Doubt<Real>& doubt) {
  GroupDoubt<Real>(std::move(problem), fitted, spare).fill(doubt);
}

EVIDENCE_ENTRY_POINT(void integrate_groups(GroupedRows<double>, const Gaussian<double>&, double,
                                           Doubt<double>&));

}  // namespace evidence::detail
