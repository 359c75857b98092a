#pragma once

// A surface's width along each of its inputs, by the evidence.

#include <evidence/additive/detail/fit/term_fitter.hpp>
#include <evidence/additive/detail/survey/ties.hpp>
#include <evidence/additive/detail/terms/term_layer.hpp>
#include <evidence/posterior/detail/predict.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

inline bool has_open_widths(const Margin& margin) {
  return margin.kind == TermKind::surface && margin.widths.empty();
}

/// d ln p(t) / d ln width_k for a fit of one plain surface, with its centres held. In terms of
/// the bumps K = k(x, centres), their weights a = U^-1 w, and the kernel C = U'U among the centres,
///   d ln p = sum_i beta_i E[(t_i - f_i) a]' dK_i - tr(U^-1 (alpha E[w w'] - I) U^-T dC) / 2.
template <class Real>
Vector<Real> width_gradient(const TermFit<Real>& fit, const Sample<Real>& sample, Matrix<Real> phi,
                            const AdditiveOptions& options) {
  const auto& margin = static_cast<const SurfaceColumns<Real>&>(*fit.layout.term(0).margins[0]);
  const Index size = margin.columns();
  const Gaussian<Real> posterior = fit.posterior().gaussian;
  const Matrix<Real> inverse = transposed_inverse(margin.root, size, options.threads);
  const View<Real> whitening = view_of(inverse).transposed();
  const Matrix<Real> mean = product_of(whitening, view_of(posterior.mean), 1);
  const Matrix<Real> root = product_of(whitening, view_of(posterior.root), options.threads);
  const Matrix<Real> covariance =
      product_of(view_of(posterior.root), view_of(root).transposed(), options.threads);

  Vector<Real> residuals =
      tabulate(sample.rows(), [&](Index i) { return sample.t(i) - posterior.mean_from(0); });
  for (Index j = 0; j < size; ++j) {
    shift_and_scale<Real>(&phi(0, j), &phi(0, j), phi.rows(), posterior.centre(j), 1);
    subtract_multiple<Real>(residuals.data(), &phi(0, j), phi.rows(), posterior.mean(j));
  }
  Vector<Real> gradient = filled<Real>(count_of(margin.axes), 0);
  const auto add = [&](const Matrix<Real>& u, const auto& coefficient) {
    const Matrix<Real> kernel = margin.kernel(view_of(u), margin.centres, true);
    for (Index j = 0; j < size; ++j) {
      const Vector<Real> weights =
          tabulate(u.rows(), [&](Index i) { return coefficient(i, j) * kernel(i, j); });
      for (Index k = 0; k < u.cols(); ++k) {
        Vector<Real> squares = filled<Real>(u.rows(), 0);
        margin.add_squares(view_of(u), k, margin.centres(j, k), squares.data());
        gradient(k) += dot(weights.data(), squares.data(), u.rows());
      }
    }
  };
  const Matrix<Real> spread = product_of(view_of(phi), view_of(covariance), options.threads);
  const Vector<Real> betas = tabulate(
      sample.rows(), [&](Index i) { return sample.batch().weight(i) / posterior.noise_variance; });
  add(margin.positions(view_of(sample.x)),
      [&](Index i, Index j) { return betas(i) * (residuals(i) * mean(j) - spread(i, j)); });

  const Real alpha = 1 / (fit.point.ratios(0) * posterior.noise_variance);
  const Matrix<Real> own = product_of(view_of(root), view_of(root).transposed(), options.threads);
  const Matrix<Real> prior = square_of_lower(inverse, options.threads);
  add(margin.centres, [&](Index i, Index j) {
    return (prior(std::min(i, j), std::max(i, j)) - alpha * (own(i, j) + mean(i) * mean(j))) / 2;
  });
  return gradient;
}

/// Finds the widths of a term's surface: first one for all its inputs, then one for each. That
/// takes a dozen fits, so they are of a small surface, to some rows of what the other terms leave.
template <class Real>
class WidthSearch {
 public:
  WidthSearch(TermFitter<Real>& fitter, const Survey<Real>& survey, std::vector<Margin> margins,
              const TermFit<Real>& others)
      : fitter_(fitter),
        layer_(survey, fitter.options),
        sample_(
            fitter.working_sample(others, without_copies(survey.sample.head(rows_for(survey))))),
        margins_(std::move(margins)) {
    const Vector<Real> means = others.means(view_of(sample_.x));
    subtract_multiple<Real>(sample_.t.data(), means.data(), means.size(), 1);
    const Index size = surface().size > 0     ? surface().size
                       : margins_.size() == 1 ? default_surface_size(survey.distinct_rows())
                                              : 20;
    surface().size = std::min(size, std::max<Index>(120, size / 3));
  }

  std::vector<double> run() && {
    const std::size_t inputs = surface().inputs.size();
    const double typical_distance = std::sqrt(static_cast<double>(inputs));
    attempt({typical_distance});
    for (const double factor : {0.5, 2.0}) {
      // A surface that vanishes at one width may yet help at a narrower one.
      for (int steps = 1; steps <= 6; ++steps) {
        if (!attempt({typical_distance * std::pow(factor, steps)}) && (is_active() || steps > 1))
          break;
      }
      if (widths_[0] != rounded(typical_distance)) break;
    }
    if (margins_.size() == 1 && is_active() && best_->layout.term(0).gaps.empty())
      climb(std::vector<double>(inputs, widths_[0]));
    return widths_;
  }

  static Index rows_for(const Survey<Real>& survey) {
    return std::clamp<Index>(survey.distinct_rows() / 8, 2000, 5000);
  }

  /// To three digits, so that a formula can state it in full.
  static double rounded(double width) {
    const double unit = std::pow(10.0, 2 - std::floor(std::log10(width)));
    return std::round(width * unit) / unit;
  }

 private:
  Margin& surface() {
    return *std::find_if(margins_.begin(), margins_.end(),
                         [](const Margin& margin) { return margin.kind == TermKind::surface; });
  }
  bool is_active() const { return best_->point.active.size() > 0; }

  /// Fits at these widths, and returns whether they are the best so far.
  bool attempt(std::vector<double> widths) {
    if (best_ && fitter_.progress.is_stopped()) return false;
    for (double& width : widths) width = rounded(width);
    surface().widths = widths;
    const Layout<Real> layout{sample_.x.cols(), {layer_.lay(margins_)}};
    phi_ = layout.evaluate(view_of(sample_.x), fitter_.options.threads);
    const bool is_warm = latest_ && latest_->point.active.size() > 0;
    latest_ = fitter_.fit_gaussian(layout, sample_.table(), is_warm ? Effort::step : Effort::rough,
                                   latest_ ? &*latest_ : nullptr);
    if (best_ && !(latest_->log_evidence() > best_->log_evidence())) return false;
    best_ = latest_;
    widths_ = std::move(widths);
    return true;
  }

  /// Each width steps along its gradient's sign, further while that holds and less far once it
  /// turns (Rprop). That bears the small jumps in the evidence as the centres change.
  void climb(std::vector<double> widths) {
    constexpr int most_steps = 8;
    // At this many deviations an input has no say in the surface.
    constexpr double widest = 100;
    if (latest_->log_evidence() != best_->log_evidence()) attempt(widths);

    std::vector<double> steps(widths.size(), 0);
    for (int round = 0, idle = 0; round < most_steps && idle < 2 && !fitter_.progress.is_stopped();
         ++round) {
      if (latest_->point.active.size() == 0) return;
      const Vector<Real> gradient = width_gradient(*latest_, sample_, phi_, fitter_.options);
      for (std::size_t k = 0; k < widths.size(); ++k) {
        const auto slope = static_cast<double>(gradient.data()[k]);
        const double length =
            steps[k] == 0 ? 0.35 : std::abs(steps[k]) * (slope * steps[k] > 0 ? 1.3 : 0.5);
        steps[k] = std::copysign(length, slope);
        widths[k] = std::min(widths[k] * std::exp(steps[k]), widest);
      }
      const Real before = best_->log_evidence();
      attempt(widths);
      idle = best_->log_evidence() > before + 1 ? 0 : idle + 1;
    }
  }

  TermFitter<Real>& fitter_;
  TermLayer<Real> layer_;
  Sample<Real> sample_;

  std::vector<Margin> margins_;

  Matrix<Real> phi_;  ///< the columns of `latest_` at the sample
  std::optional<TermFit<Real>> latest_;
  std::optional<TermFit<Real>> best_;
  std::vector<double> widths_;  ///< of `best_`
};

/// Adds a term with a surface of open widths to a fit, at place `index`. The widths were found for
/// fewer bumps and rows than the surface may have, so narrower ones are then tried.
template <class Real>
TermFit<Real> add_surface(TermFitter<Real>& fitter, const Survey<Real>& survey,
                          const Table<Real>& table, const TermFit<Real>& others,
                          std::vector<Margin> margins, Index index) {
  fitter.progress.begin("choosing a surface's widths");
  const TermLayer<Real> layer(survey, fitter.options);
  std::vector<double> found = WidthSearch<Real>(fitter, survey, margins, others).run();
  std::vector<double>& widths =
      std::find_if(margins.begin(), margins.end(), has_open_widths)->widths = std::move(found);
  Layout<Real> layout = others.layout;
  layout.terms.insert(layout.terms.begin() + index, layer.lay(margins));
  TermFit<Real> fit = fitter.fit(layout, table, Effort::rough, &others);
  while (survey.sample.rows() > WidthSearch<Real>::rows_for(survey) &&
         fit.log_evidence() > others.log_evidence() && !fitter.progress.is_stopped()) {
    for (double& width : widths) width = WidthSearch<Real>::rounded(0.6 * width);
    item(layout.terms, index) = layer.lay(margins);
    TermFit<Real> narrower = fitter.fit(layout, table, Effort::step, &fit);
    if (!(narrower.log_evidence() > fit.log_evidence() + 1)) break;
    fit = std::move(narrower);
  }
  return fit;
}

}  // namespace evidence::detail
