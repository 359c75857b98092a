#pragma once

// A surface's width along each of its inputs, by the evidence.

#include <evidence/additive/detail/lay_terms.hpp>
#include <evidence/additive/detail/term_fit.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

/// d ln p(t) / d ln width_k for term `index`, a plain surface, with its centres held. In terms of
/// the bumps K = k(x, centres), their weights a = U^-1 w, and the kernel C = U'U among the centres,
///   d ln p = sum_i beta_i E[(t_i - f_i) a]' dK_i - tr(U^-1 (alpha E[w w'] - I) U^-T dC) / 2.
template <class Real>
Vector<Real> width_gradient(const TermFit<Real>& fit, Index index, const Sample<Real>& sample,
                            Matrix<Real> phi, const AdditiveOptions& options) {
  const LaidMargin<Real>& margin = fit.layout.term(index).margins[0];
  const Index size = margin.columns();
  const Index first = fit.layout.first_column(index);
  const Gaussian<Real> posterior = fit.posterior(options);
  const Index place =
      std::find(posterior.active.begin(), posterior.active.end(), first) - posterior.active.begin();
  const Index active = posterior.active_count();
  const Matrix<Real> inverse = transposed_inverse(margin.transform, size, options.threads);
  const View<Real> whitening = view_of(inverse).transposed();
  const Matrix<Real> mean =
      product_of(whitening, view_of(posterior.mean).middle_rows(first, size), options.threads);
  const Matrix<Real> root =
      product_of(whitening, view_of(posterior.root).middle_rows(place, size), options.threads);
  const Matrix<Real> covariance =
      product_of(view_of(posterior.root), view_of(root).transposed(), options.threads);

  Vector<Real> residuals =
      tabulate(sample.rows(), [&](Index i) { return sample.t(i) - posterior.mean_from(0); });
  for (Index k = 0; k < active; ++k) {
    const Index j = posterior.active_column(k);
    shift_and_scale<Real>(&phi(0, k), &phi(0, j), phi.rows(), posterior.centre(j), 1);
    subtract_multiple<Real>(residuals.data(), &phi(0, k), phi.rows(), posterior.mean(j));
  }
  Vector<Real> gradient = filled<Real>(count_of(margin.axes), 0);
  const auto add = [&](const Matrix<Real>& u, const auto& coefficient) {
    const Matrix<Real> kernel = gaussian_kernel(u, margin.centres);
    for (Index j = 0; j < size; ++j) {
      const Vector<Real> weights =
          tabulate(u.rows(), [&](Index i) { return coefficient(i, j) * kernel(i, j); });
      for (Index k = 0; k < u.cols(); ++k) {
        gradient(k) += (weights.array() * (u.col(k).array() - margin.centres(j, k)).square()).sum();
      }
    }
  };
  const Matrix<Real> spread = product_of(View<Real>{phi.data(), phi.rows(), active, 1, phi.rows()},
                                         view_of(covariance), options.threads);
  const Vector<Real> betas = tabulate(
      sample.rows(), [&](Index i) { return sample.batch().weight(i) / posterior.noise_variance; });
  add(margin.positions(view_of(sample.x)),
      [&](Index i, Index j) { return betas(i) * (residuals(i) * mean(j) - spread(i, j)); });

  const Real alpha =
      1 / (fit.point.ratios(fit.layout.first_group(index)) * posterior.noise_variance);
  const Matrix<Real> own = product_of(view_of(root), view_of(root).transposed(), options.threads);
  const Matrix<Real> prior = square_of_lower(inverse, options.threads);
  add(margin.centres, [&](Index i, Index j) {
    return (prior(std::min(i, j), std::max(i, j)) - alpha * (own(i, j) + mean(i) * mean(j))) / 2;
  });
  return gradient;
}

/// Finds the widths of one term's surface: first one for all its inputs, then one for each.
template <class Real>
class WidthSearch {
 public:
  /// `layout` holds the term, and `earlier` is a fit to start from, or null.
  WidthSearch(TermFitter<Real>& fitter, const Survey<Real>& survey, Layout<Real> layout,
              Index index, const TermFit<Real>* earlier)
      : fitter_(fitter),
        layer_(survey, fitter.options),
        sample_(survey.sample.head(most_rows)),
        layout_(std::move(layout)),
        index_(index),
        margins_(layout_.term(index).asked),
        earlier_(earlier),
        phi_(layout_.evaluate(view_of(sample_.x), fitter.options.threads)) {
    const bool is_part = sample_.rows() < survey.sample.rows() && margins_.size() == 1;
    if (is_part)
      surface().size = std::min(surface().size, default_size(TermKind::surface, true, most_rows));
  }

  /// The fit at the best widths, which is to some of the rows if they are many.
  TermFit<Real> run() && {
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
    if (margins_.size() == 1 && is_active()) climb(std::vector<double>(inputs, widths_[0]));
    return std::move(*best_);
  }

  /// To three digits, so that a formula can state it in full.
  static double rounded(double width) {
    const double unit = std::pow(10.0, 2 - std::floor(std::log10(width)));
    return std::round(width * unit) / unit;
  }

 private:
  /// Enough rows to find the widths, whose search takes a dozen fits.
  static constexpr Index most_rows = 2000;

  Margin& surface() {
    return *std::find_if(margins_.begin(), margins_.end(),
                         [](const Margin& margin) { return margin.kind == TermKind::surface; });
  }
  bool is_active() const { return best_->point.ratios(layout_.first_group(index_)) > 0; }

  /// Fits at these widths, and returns whether they are the best so far.
  bool attempt(std::vector<double> widths) {
    if (best_ && fitter_.progress.is_stopped()) return false;
    for (double& width : widths) width = rounded(width);
    surface().widths = widths;
    const Index first = layout_.first_column(index_) * phi_.rows();
    const Index rest = first + layout_.term(index_).columns() * phi_.rows();
    item(layout_.terms, index_) = layer_.lay(margins_);
    const Matrix<Real> own = Layout<Real>{layout_.inputs, {item(layout_.terms, index_)}}.evaluate(
        view_of(sample_.x), fitter_.options.threads);
    Matrix<Real> phi(phi_.rows(), layout_.columns());
    std::copy(phi_.data() + rest, phi_.data() + phi_.size(),
              std::copy_n(own.data(), own.size(), std::copy_n(phi_.data(), first, phi.data())));
    phi_.swap(phi);
    const bool is_warm = latest_ && latest_->point.ratios(layout_.first_group(index_)) > 0;
    latest_ =
        fitter_.fit_columns(layout_, phi_, sample_.batch(), is_warm ? Effort::step : Effort::rough,
                            latest_ ? &*latest_ : earlier_);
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
      if (latest_->point.ratios(layout_.first_group(index_)) == 0) return;
      const Vector<Real> gradient =
          width_gradient(*latest_, index_, sample_, phi_, fitter_.options);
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
  Layout<Real> layout_;
  Index index_;
  std::vector<Margin> margins_;
  const TermFit<Real>* earlier_;
  Matrix<Real> phi_;  ///< the columns of `layout_` at the sample
  std::optional<TermFit<Real>> latest_;
  std::optional<TermFit<Real>> best_;
  std::vector<double> widths_;  ///< of `best_`
};

}  // namespace evidence::detail
