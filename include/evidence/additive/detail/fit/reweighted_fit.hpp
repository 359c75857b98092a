#pragma once

// A layout under a likelihood, as the reweighting loop sees it.

#include <evidence/additive/detail/fit/shared_sums.hpp>
#include <evidence/additive/detail/fit/term_search.hpp>
#include <evidence/likelihood/detail/reweighting.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace evidence::detail {

template <class Real>
class ReweightedFit {
 public:
  /// Of the latest working rows. Its evidence is Laplace's, to second order in the next step.
  TermFit<Real> fit;
  /// In nats.
  Real tolerance = rough_tolerance<Real>;
  /// How the ratios follow the working rows. Without this they are held.
  std::optional<Effort> effort = {};
  /// A binomial's working weights sum to less than this only if the classes are separated. The
  /// evidence would then grow without end, as the priors widen.
  Real least_weight = 0;
  /// Whether the likelihood can score a shard of the rows without the others.
  bool is_shared = false;

  ReweightedFit(const Table<Real>& table, const RowLikelihood<Real>& likelihood,
                const FitSettings<Real>& settings, Progress& progress)
      : table_(table), likelihood_(likelihood), settings_(settings), progress_(progress) {}

  /// The first pass: at the function of `earlier`, or else at each row's own start.
  void start(const Layout<Real>& layout, const TermFit<Real>* earlier) {
    layout_ = layout;
    if (earlier == nullptr) {
      at_ = {};
      pass(
          [this](const Batch<Real>& rows) {
            return tabulate(rows.rows(), [&](Index i) {
              return rows.count(i) > 0 ? likelihood_.start(rows, i) : 0;
            });
          },
          Form::gram);
    } else {
      const Vector<Real> weights = earlier->weights();
      at_ = earlier->layout.terms == layout.terms ? weights : Vector<Real>();
      pass(function_of(earlier->layout, weights), earlier->sums.products.form);
    }
    const bool has_new_terms = earlier != nullptr && at_.size() == 0;
    solve_from(earlier,
               effort ? std::optional(has_new_terms ? Effort::rough : Effort::step) : effort);
  }

  /// Goes on from a fit to working rows of the same likelihood.
  void resume(TermFit<Real> from) {
    fit = std::move(from);
    layout_ = fit.layout;
  }

  /// Runs the loop, and returns its fit.
  TermFit<Real> finish(int most_passes = 100) {
    fit.has_converged = reweigh<Real>(*this, most_passes) && fit.has_converged;
    return std::move(fit);
  }

  // What the loop asks for.

  const Vector<Real>& weighed_at() const { return fit.reweighting.weighed_at; }
  Vector<Real> proposal() const { return fit.weights(); }
  Real objective() const { return objective_at(weighed_at(), fit.reweighting.totals); }

  Real promised_gain() const {
    const Real before = fit.reweighting.totals.residual_square + fit.penalty(weighed_at());
    return (before / likelihood_.dispersion() - fit.beta() * fit.point.misfit) / 2;
  }

  Real rounding() const {
    return 16 * (fit.estimated_error() * (1 + fit.beta() * fit.point.misfit) +
                 epsilon<Real> * std::abs(objective()));
  }

  bool has_settled() const {
    if (progress_.is_stopped()) return true;
    if (weighed_at().size() == 0 || is_moving_ || fading_passes_ > 0) return false;
    // Newton's gains shrink ever faster, so small ones that do not shrink are rounding.
    const Real gain = std::abs(promised_gain());
    return !(gain > std::max(tolerance, rounding())) ||
           (gain < 1000 * rounding() && gain > last_gain_ / 2);
  }

  Real weigh(Vector<Real> weights) {
    at_ = std::move(weights);
    pass(function_of(layout_, at_), fit.sums.products.form);
    return objective_at(at_, totals_);
  }

  void solve() {
    // The whole search waits until the working rows are nearly right.
    last_gain_ = weighed_at().size() > 0 ? std::abs(promised_gain()) : infinity<Real>;
    const bool is_near = last_gain_ < 1 + fit.sums.count / 100;
    const bool searches = effort && is_near && !std::exchange(has_searched_, true);
    const TermFit<Real> before = std::move(fit);
    solve_from(&before, searches || !effort ? effort : Effort::step);
    watch_fixed_terms(before);
  }

 private:
  RowFunction<Real> function_of(const Layout<Real>& layout, const Vector<Real>& weights) const {
    return [layout, weights, threads = settings_.threads](const Batch<Real>& rows) {
      return function_at(layout, weights, rows.inputs(), threads);
    };
  }

  Real objective_at(const Vector<Real>& weights, const PassTotals<Real>& totals) const {
    return totals.log_likelihood - fit.penalty(weights) / (2 * likelihood_.dispersion());
  }

  void pass(RowFunction<Real> eta, Form form) {
    working_ = working_table(table_, likelihood_, std::move(eta), settings_.threads, totals_);
    sums_ = sum(form);
    progress_.stepped();
  }

  TermSums<Real> sum(Form form) {
    return is_shared && settings_.shards != nullptr
               ? sum_shards(layout_, working_, form, settings_, totals_)
               : sum_terms(layout_, working_, form, settings_);
  }

  void solve_from(const TermFit<Real>* earlier, std::optional<Effort> search) {
    const bool is_separated = sums_->weight < least_weight;
    const auto sums = [&](Form form) {
      return sums_ ? *std::exchange(sums_, std::nullopt) : sum(form);
    };
    const Real dispersion = likelihood_.dispersion();
    if (is_separated && earlier != nullptr) search.reset();
    fit = fit_sums<Real>(layout_, sums, search, earlier, settings_, dispersion, progress_);
    const Real of_working_rows =
        (fit.sums.log_precision - fit.sums.count * std::log(2 * pi<Real> * dispersion) -
         totals_.residual_square / dispersion) /
        2;
    fit.reweighting = {at_, totals_, totals_.log_likelihood - of_working_rows, 0, is_separated};
    is_moving_ = search && !has_searched_;
  }

  /// Where a fixed input tells the outcome of some rows for certain, its weight runs off to
  /// infinity. Each pass then gains next to nothing, while the rows' knowledge of it fades.
  void watch_fixed_terms(const TermFit<Real>& before) {
    Index fading = -1;
    for (Index i = 0; i < fit.flat.size(); ++i) {
      if (squared(before.flat_rows(i, i)) > Real{1.5} * squared(fit.flat_rows(i, i))) fading = i;
    }
    fading_passes_ = fading < 0 ? 0 : fading_passes_ + 1;
    if (fading_passes_ < 5 || std::abs(promised_gain()) > Real{1e-4}) return;
    for (const auto& term : layout_.terms) {
      if (!term->is_fixed() || (fading -= term->columns()) >= 0) continue;
      fail(
          term->label,
          ": it tells the outcome of some rows for certain, as a level with no events does, so its "
          "weight has no finite best value. Write linear for fixed, or factor for a category");
    }
  }

  const Table<Real>& table_;
  const RowLikelihood<Real>& likelihood_;
  FitSettings<Real> settings_;
  Progress& progress_;
  Layout<Real> layout_;
  Vector<Real> at_;  ///< the weights of the last pass; the next three are of that pass too
  Table<Real> working_;
  PassTotals<Real> totals_;
  std::optional<TermSums<Real>> sums_;
  Real last_gain_ = infinity<Real>;
  bool has_searched_ = false;
  bool is_moving_ = false;
  int fading_passes_ = 0;
};

}  // namespace evidence::detail
