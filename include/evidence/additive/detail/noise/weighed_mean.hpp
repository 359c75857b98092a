#pragma once

// The mean's side of learnt noise: its fit under the noise's weights, and the rows that it leaves
// out.

#include <evidence/additive/detail/fit/term_fitter.hpp>
#include <evidence/additive/detail/noise/held_out_noise.hpp>
#include <evidence/additive/detail/noise/noise_model.hpp>
#include <evidence/additive/detail/survey/ties.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace evidence::detail {

template <class Real>
class WeighedMean {
 public:
  Sample<Real> sample;  ///< on which the noise is learnt; its wild rows come to have no count
  TermFit<Real> mean;
  NoiseModel<Real> noise;
  HeldOutNoise<Real> held;
  Index wild_rows = 0;      ///< of the sample
  bool is_weighed = false;  ///< whether `mean` is other than the fit to all rows under even noise

  /// `even` is that fit, to the `table` from which these rows come.
  WeighedMean(TermFitter<Real>& fitter, Sample<Real> rows, const Table<Real>& table,
              TermFit<Real> even)
      : sample(std::move(rows)),
        mean(std::move(even)),
        fitter_(fitter),
        table_(table),
        ties_(sample.t),
        all_rows_(mean.sums.count),
        // A sample has too few rows for a large factor, or for very many columns.
        fits_sample_(sample.is_whole || !(mean.levels || is_dear())) {
    if (!sample.is_whole && fits_sample_) fit_evenly();
    start_evenly();
  }

  /// The last fit, in which every row of the table has its part.
  void fit_all_rows() {
    if (sample.is_whole || !fits_sample_) return;
    fits_sample_ = false;
    // The sample's fit knows little of a rare level, so it may misjudge how far its rows lie.
    const bool has_levels = std::any_of(mean.layout.terms.begin(), mean.layout.terms.end(),
                                        [](const auto& term) { return !term->factors.empty(); });
    if (has_levels && std::isfinite(noise.weighing.freedom)) refit(Effort::step);
    refit(Effort::rough);
  }

  /// Visits the table's rows, with no count for those that are wild. Returns how many are.
  Index visit_tame_rows(const VisitBatch<Real>& visit) const {
    Index found = 0;
    const Vector<Real> weights = judge_ ? judge_->weights() : Vector<Real>();
    std::optional<TermModel<Real>> model;  // made only if a row lies far out
    table_([&](Batch<Real> rows) {
      const Vector<Real> means =
          judge_ ? function_at<Real>(judge_->layout, weights, rows.x, threads()) : Vector<Real>();
      const Vector<Real> counts = tabulate(rows.rows(), [&](Index i) -> Real {
        const Real error = judge_ ? rows.t(i, 0) - means(i) : 0;
        if (rows.count(i) == 0 || !noise.is_wild(error, rows.precision(i))) return rows.count(i);
        if (!model) model.emplace(*judge_);
        const Real doubt =
            wild_size_ * std::sqrt(model->predict_row(rows.x.middle_rows(i, 1)).variance);
        if (!noise.is_wild(std::max<Real>(std::abs(error) - doubt, 0), rows.precision(i)))
          return rows.count(i);
        ++found;
        return 0;
      });
      rows.counts = counts.data();
      visit(rows);
    });
    return found;
  }

 protected:
  Real reference() const { return noise.weighing.reference; }
  bool is_stopped() const { return fitter_.progress.is_stopped(); }
  bool is_dear() const { return mean.sums.columns() > noise_rules::dear_columns; }
  int threads() const { return fitter_.settings.threads; }

  /// Calls visit with the rows that the mean is fitted to.
  void visit_rows(const VisitBatch<Real>& visit) const {
    if (fits_sample_) return visit(sample.batch());
    visit_tame_rows(visit);
  }

  void fit_evenly() {
    mean = fitter_.fit_gaussian(
        mean.layout, [this](const VisitBatch<Real>& visit) { visit_rows(visit); },
        is_dear() && wild_rows == 0 ? Effort::step : Effort::rough, &mean);
  }

  /// Takes `mean` as a fit under even noise.
  void start_evenly() {
    StudentNoise<Real>& weighing = noise.weighing = {};
    noise.variance = weighing.reference = weighing.floor = weighing.ceiling = mean.noise_variance();
    noise.spread = nullptr;
    is_weighed = false;
    leave_rows_out(sample.batch());
  }

  /// `working` is the sample as the mean was fitted to it. A row's copies are left out together and
  /// count once, unless the targets are discrete and so repeat by chance.
  void leave_rows_out(const Batch<Real>& working) {
    RowMoments<Real> moments = mean.moments(view_of(sample.x));
    held = {sample.counts, sample.counts, sample.counts};
    for (Index i = 0; i < sample.rows(); ++i) {
      const Real once = std::min<Real>(sample.counts(i), 1);
      const Real removed = (ties_.is_discrete ? once : sample.counts(i)) * working.precision(i);
      const Real rest = rest_of(removed * moments.variances(i) / reference());
      const Real target = sample.t(i) + noise.weighing.shift;
      if (!ties_.is_discrete) held.copies(i) = once > 0 ? 1 : 0;
      held.errors(i) = std::sqrt(sample.precisions(i)) *
                       ((target - moments.means(i)) / rest - noise.weighing.shift);
      held.latent(i) = sample.precisions(i) * moments.variances(i) / rest;
    }
    means_ = std::move(moments.means);
  }

  static Real rest_of(Real leverage) { return std::max(1 - leverage, std::sqrt(epsilon<Real>)); }

  /// One pass of the reweighting loop, at the present mean plus `moved`.
  void refit(Effort effort, Real moved = 0) {
    Vector<Real> weights = mean.weights();
    weights(weights.size() - 1) += moved;
    const Layout<Real> layout = mean.layout;
    const Table<Real> working = [&](const VisitBatch<Real>& visit) {
      visit_rows([&](const Batch<Real>& rows) {
        noise.weigh(rows, function_at<Real>(layout, weights, rows.x, threads()), threads(), visit);
      });
    };
    mean = fitter_.fit_gaussian(layout, working, is_dear() ? Effort::step : effort, &mean,
                                reference());
  }

  void fit_mean(Effort effort, Real moved = 0) {
    refit(effort, moved);
    is_weighed = true;
    const Vector<Real> before = tabulate(sample.rows(), [&](Index i) { return means_(i) + moved; });
    noise.weigh(sample.batch(), before, threads(),
                [&](const Batch<Real>& rows) { leave_rows_out(rows); });
  }

  TermFitter<Real>& fitter_;
  const Table<Real>& table_;
  Ties<Real> ties_;
  Real all_rows_;
  bool fits_sample_;
  Vector<Real> means_;  ///< at the sample
  Real wild_size_ = HUGE_VAL;
  std::optional<TermFit<Real>> judge_;  ///< of which rows beyond the sample are wild
};

}  // namespace evidence::detail
