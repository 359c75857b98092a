#pragma once

// Laplace's evidence for a family (PRML 4.137), with W = -l'' at the mode m and A = Phi'W Phi + L:
//   ln p(t) = l(m) - m'L m / 2 + ln det L / 2 - ln det A / 2.
// The best ratios for the working rows are not its best, since W moves with them.

#include <evidence/additive/detail/fit/reweighted_fit.hpp>
#include <evidence/likelihood/detail/family_predictive.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
class Laplace {
  using Doubtful = DoubtfulLikelihood<Real>;

 public:
  Laplace(Family family, const Table<Real>& table, const FitSettings<Real>& settings,
          Progress& progress)
      : family_(family), table_(table), settings_(settings), progress_(progress) {}

  /// From the function and the ratios of `earlier`, if there is one. Without an `effort` the ratios
  /// are held, and the mode is found as well as `accuracy` asks.
  TermFit<Real> fit(const Layout<Real>& layout, Real overdispersion, const TermFit<Real>* earlier,
                    std::optional<Effort> effort, Effort accuracy) const {
    const auto likelihood = likelihood_of(family_, overdispersion);
    TemperedLikelihood<Real> tempered(*likelihood);
    // One alpha cannot chase a few rows, and nor can many in a long table.
    tempered.bends = effort && plain_basis(layout) == nullptr;
    ReweightedFit<Real> loop = loop_for(table_, tempered);
    loop.effort = effort;
    loop.start(layout, earlier);
    tempered.bends = tempered.bends && !is_long(loop.fit);
    loop.tolerance = accuracy == Effort::full && !effort
                         ? exact_tolerance(loop.fit)
                         : rough_tolerance<Real> / (effort ? 1 : 1000);
    TermFit<Real> result = loop.finish();
    result.reweighting.overdispersion = overdispersion;
    if (effort != Effort::full) return result;
    return polished(tempered.bends ? fit(layout, overdispersion, &result, {}, Effort::rough)
                                   : result);
  }

  /// Takes a fit that is near the peak of the evidence to it.
  TermFit<Real> polished(const TermFit<Real>& rough) const {
    const auto likelihood = likelihood_of(family_, rough.reweighting.overdispersion);
    const Real tolerance = exact_tolerance(rough);
    TermFit<Real> latest = rough;
    const auto mode_at = [&](const Vector<Real>& ratios) {
      ReweightedFit<Real> loop = loop_for(table_, *likelihood);
      loop.tolerance = tolerance;
      loop.resume(at_ratios(latest, ratios));
      loop.fit.has_converged = true;
      TermFit<Real> mode = loop.finish();
      mode.reweighting.overdispersion = rough.reweighting.overdispersion;
      return mode;
    };
    Secant secant;
    const auto derivatives = [&](const TermFit<Real>& fit) {
      GroupDerivatives<Real> local = fit_derivatives(latest = fit);
      const TermPosterior<Real> posterior = fit.posterior();
      add_tilt(
          fit, posterior.weights,
          doubtful_fit(fit, posterior, Doubtful(*likelihood, Doubtful::Use::tilt), 0).weights(), 1,
          local);
      return secant.improve(std::move(local), fit.point.ratios);
    };
    const FitProblem<Real> problem{mean_squares(rough), mode_at, derivatives};
    FitPoint<Real> point(problem, rough.point.ratios);
    if (point.fit->reweighting.is_separated || progress_.is_stopped()) return std::move(*point.fit);

    if (is_long(rough) && is_as_good_as_the_peak(*point.fit)) return std::move(*point.fit);

    NewtonSearch<Real, FitProblem<Real>> newton(problem);
    newton.tolerance = std::max(tolerance, Real{1e-10});
    newton.rounding = Real{1e-6} + 10 * std::sqrt(tolerance / rough.sums.count);
    newton.longest_step = 1;
    newton.stepped = [&](const FitPoint<Real>& at) {
      return progress_.stepped() && !at.fit->reweighting.is_separated;
    };
    TermFit<Real> best = std::move(*newton.run(std::move(point)).fit);
    best.has_converged =
        best.has_converged && (newton.has_converged() || best.reweighting.is_separated);
    // Rounding hides the last gain of a small fit, though that step still doubles the mode's
    // digits.
    if (tolerance > Real{1e-9} || !best.has_converged) return best;
    return fit(best.layout, rough.reweighting.overdispersion, &best, std::nullopt, Effort::full);
  }

  /// The doubt that predictions average over. Few outcomes say little of how wiggly a curve is, and
  /// let a real one vanish. So each has the widest prior within one standard error of its best.
  static TermPosterior<Real> doubt_of(const TermFit<Real>& fit) {
    Vector<Real> ratios = fit.point.ratios;
    std::vector<Index> curves;
    for (const Index g : fit.problem.curves) {
      if (plain_basis(fit.layout) == nullptr && fit.problem.width(g) <= 128 &&
          fit.problem.mean_square(g) > 0)
        curves.push_back(g);
    }
    if (curves.empty()) return fit.posterior();
    const Vector<Index> cuts = tabulate(fit.problem.groups() + 1, [](Index g) { return g; });
    for_each_span(
        fit.problem, cuts.data(), fit.problem.groups(), fit.point.ratios,
        [&](Index g, Index /*end*/, const GroupProblem<Real>& alone) {
          if (std::count(curves.begin(), curves.end(), g) == 0) return;
          const Real size = fit.problem.mean_square(g) * static_cast<Real>(alone.width(0));
          const OneGroup<Real> group(alone, 256 * epsilon<Real> * size);
          const Real least = group.log_evidence(ratios(g)) - Real{0.5};
          Real ratio = std::max(ratios(g), Real{1e-3} / size);
          for (Real step = 8; step > Real{1e-7}; step /= 2)
            ratio *= group.log_evidence(ratio * std::exp(step)) > least ? std::exp(step) : 1;
          // The other terms may leave the rows nothing to say of this one.
          if (group.log_evidence(ratio * 2) < least) ratios(g) = ratio;
        });
    return at_ratios(fit, ratios).posterior();
  }

  /// A Gaussian at the mode is too timid where the classes are well separated, and its counts are
  /// too high. This is the centre at which its averaged predictions meet Phi'(t - E[y]) = L m.
  Vector<Real> moved_centre(const TermFit<Real>& fit, const TermPosterior<Real>& posterior) const {
    if (fit.reweighting.moved.size() > 0) return fit.reweighting.moved;
    const auto likelihood = likelihood_of(family_, fit.reweighting.overdispersion);
    return doubtful_fit(fit, posterior, Doubtful(*likelihood, Doubtful::Use::average), 100)
        .weights();
  }

 private:
  /// The Hessian of the working rows lacks the change in W. Each step shows some of what it lacks,
  /// and Powell's symmetric update keeps that.
  class Secant {
   public:
    GroupDerivatives<Real> improve(GroupDerivatives<Real> local, const Vector<Real>& ratios) {
      const Index size = local.size();
      if (size != last_.size() || local.groups != last_.groups) {
        lacking_ = zeros<Real>(size, size);
      } else {
        const Vector<Real> step = tabulate(size, [&](Index j) {
          return std::log(ratios(item(local.groups, j)) / ratios_(item(local.groups, j)));
        });
        const Vector<Real> miss = tabulate(size, [&](Index j) {
          return local.gradient(j) - last_.gradient(j) - sum_over(size, [&](Index k) {
                   return ((local.hessian(j, k) + last_.hessian(j, k)) / 2 + lacking_(j, k)) *
                          step(k);
                 });
        });
        const Real length = inner_product(step, step);
        const Real along = inner_product(miss, step) / length;
        for (Index k = 0; k < size && length > 0; ++k) {
          for (Index j = 0; j < size; ++j)
            lacking_(j, k) +=
                (miss(j) * step(k) + step(j) * miss(k) - along * step(j) * step(k)) / length;
        }
      }
      last_ = local;
      ratios_ = ratios;
      subtract_multiple<Real>(local.hessian.data(), lacking_.data(), size * size, -1);
      return local;
    }

   private:
    GroupDerivatives<Real> last_;
    Vector<Real> ratios_;
    Matrix<Real> lacking_;
  };

  /// An error in the mode shows in ln det A to first order, but the less the more rows there are.
  /// This much keeps that under about 1e-9 nat a row.
  static Real exact_tolerance(const TermFit<Real>& fit) {
    const Real rows = std::min(fit.sums.count, 16 * fit.gathered().weight);
    return is_long(fit) ? rough_tolerance<Real> : Real{1e-20} * rows * rows * rows;
  }

  /// From here on a pass is dear, and a fiftieth of a nat is about a millionth of one a row.
  static bool is_long(const TermFit<Real>& fit) {
    return std::min(fit.sums.count, 16 * fit.gathered().weight) > 15'000;
  }

  /// To first order the centre moves by -B c / 2. So the passes that predictions need anyway tell
  /// whether a step in the ratios would gain.
  bool is_as_good_as_the_peak(TermFit<Real>& fit) const {
    const Vector<Real> moved = moved_centre(fit, doubt_of(fit));
    GroupDerivatives<Real> local = fit_derivatives(fit);
    add_tilt(fit, fit.weights(), moved, -2, local);
    if (local.size() > 0 &&
        -inner_product(local.step(1), local.gradient) / 2 > rough_tolerance<Real>)
      return false;
    fit.reweighting.moved = moved;
    return true;
  }

  ReweightedFit<Real> loop_for(const Table<Real>& table,
                               const RowLikelihood<Real>& likelihood) const {
    ReweightedFit<Real> loop(table, likelihood, settings_, progress_);
    loop.least_weight = family_ == Family::binomial ? Real{0.25} : 0;  // one row at even odds
    loop.is_shared = true;
    return loop;
  }

  /// At the same ratios, after a first pass and at most so many more.
  TermFit<Real> doubtful_fit(const TermFit<Real>& fit, const TermPosterior<Real>& posterior,
                             Doubtful likelihood, int most_passes) const {
    const Table<Real> table = [&](const VisitBatch<Real>& visit) {
      table_([&](const Batch<Real>& rows) {
        // A table of one batch keeps its variances from pass to pass.
        if (rows.first != likelihood.first || likelihood.variances.size() == 0)
          likelihood.variances = posterior.variances(rows.inputs(), true);
        likelihood.first = rows.first;
        visit(rows);
      });
    };
    ReweightedFit<Real> loop = loop_for(table, likelihood);
    loop.tolerance = std::max(Real{1e-4}, Real{1e-5} * fit.gathered().weight);
    loop.start(fit.layout, &fit);
    return loop.finish(most_passes);
  }

  /// With v_n the variance of eta and c = Phi'(v dW / d eta), ln det A adds c'B L_j m / 2 to the
  /// slope of -ln p in ln v_j. B c is `factor` times the step from the mode to `moved`.
  static void add_tilt(const TermFit<Real>& fit, const Vector<Real>& mode,
                       const Vector<Real>& moved, Real factor, GroupDerivatives<Real>& local) {
    Index next = 0;
    fit.layout.for_each_group([&](Index /*term*/, Index group, Index first, Index columns) {
      if (fit.point.ratios(group) == 0) return;
      local.gradient(next++) +=
          factor *
          sum_over(
              columns,
              [&](Index j) { return (moved(first + j) - mode(first + j)) * mode(first + j); }) /
          (2 * fit.point.ratios(group));
    });
  }

  Family family_;
  const Table<Real>& table_;
  FitSettings<Real> settings_;
  Progress& progress_;
};

}  // namespace evidence::detail
