#pragma once

// A sum of fitted terms: the mean of an additive model, or the logarithm of its noise's variance.

#include <evidence/additive/detail/fit/term_fit.hpp>
#include <evidence/additive/detail/formula/writer.hpp>
#include <evidence/additive/detail/terms/beyond.hpp>
#include <evidence/additive/detail/terms/kinds/smooth.hpp>
#include <evidence/additive/fitted_term.hpp>
#include <evidence/posterior/detail/predict.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
struct RowMoments {
  Vector<Real> means;
  Vector<Real> variances;
};

template <class Real>
RowMoments<Real> moments_of(const Gaussian<Real>& gaussian, const Design<Real>& design) {
  RowMoments<Real> moments{Vector<Real>(design.rows()), Vector<Real>(design.rows())};
  predict_rows<Real>(gaussian, design, moments.means.data(), moments.variances.data());
  return moments;
}

template <class Real>
struct TermModel {
  Layout<Real> layout;
  AnyBasis<Real> basis;
  Gaussian<Real> gaussian;
  Vector<Real> prior_variances;  ///< for each group, 1 / alpha; 0 for a fixed one too
  Vector<Real> gammas;           ///< for each group
  Vector<Real> sizes;            ///< for each term, its prior's root mean square at the fitted rows
  Vector<Real> spreads;  ///< for each term, the deviation of its effect over the fitted rows
  Vector<Real> gains;    ///< for each term, in nats

  explicit TermModel(const Layout<Real>& laid) : layout(laid), basis(LayoutBasis<Real>(laid)) {}

  TermModel(const TermFit<Real>& fit, const AdditiveOptions& options) : TermModel(fit.layout) {
    Vector<Real> column_gammas;
    gaussian = fit.posterior(options, &column_gammas);
    prior_variances = tabulate(layout.groups(),
                               [&](Index g) { return fit.point.ratios(g) * fit.noise_variance(); });
    gammas.resize(layout.groups());
    sizes = filled<Real>(layout.size(), 0);
    layout.for_each_group([&](Index term, Index group, Index first, Index columns) {
      gammas(group) = sum_over(columns, [&](Index j) { return column_gammas(first + j); });
      const Real square = sum_over(
          columns, [&](Index j) { return std::abs(fit.sums.products.squared_norm(first + j)); });
      sizes(term) += prior_variances(group) * (square / fit.sums.weight);
    });
    sizes = square_roots(sizes);
    spreads = tabulate(layout.size(), [&](Index k) {
      if (!layout.term(k).factors.empty()) return sizes(k);
      const Index first = layout.first_column(k);
      Real square = 0;
      for (Index j = first; j < first + layout.term(k).columns(); ++j) {
        for (Index i = first; i <= j && gaussian.mean(j) != 0; ++i)
          square += (i < j ? 2 : 1) * gaussian.mean(i) * gaussian.mean(j) *
                    fit.sums.products.product(i, j);
      }
      return std::sqrt(std::max<Real>(square / fit.sums.weight, 0) + gaussian.centre_variance);
    });
    gains = layout.size() > 0 ? fit.term_gains() : Vector<Real>();
  }

  void check(const View<Real>& x) const {
    if (Design<Real>("X", x, &basis).rows() > 0) layout.check(x);
  }

  TermScale<Real> scale(Index k) const {
    return {&prior_variances(layout.first_group(k)), spreads(k), gaussian.centre_variance};
  }

  Vector<Real> means(const View<Real>& x) const {
    check(x);
    return predict_mean<Real>(gaussian, {"X", x, &basis});
  }

  RowMoments<Real> predict(const View<Real>& x) const {
    check(x);
    RowMoments<Real> moments = moments_of<Real>(gaussian, {"X", x, &basis});
    subtract_multiple<Real>(moments.variances.data(), variances_beyond(x).data(), x.rows, -1);
    return moments;
  }

  /// The variance that the columns leave out.
  Vector<Real> variances_beyond(const View<Real>& x) const {
    Vector<Real> variances = filled<Real>(x.rows, 0);
    for (Index k = 0; k < layout.size(); ++k) add_beyond(k, x, variances);
    return variances;
  }

  /// Term k alone, less its mean over the fitted rows.
  RowMoments<Real> effect(Index k, const View<Real>& x) const {
    const Layout<Real> alone{layout.inputs, {item(layout.terms, k)}};
    if (x.cols == layout.inputs) alone.check(x);
    const AnyBasis<Real> own = LayoutBasis<Real>(alone);
    RowMoments<Real> moments = moments_of<Real>(marginal(k), {"X", x, &own});
    add_beyond(k, x, moments.variances);
    return moments;
  }

  /// The derivative of term k, a plain smooth.
  RowMoments<Real> slope(Index k, const View<Real>& x) const {
    require_size("X", x.cols, layout.inputs, "columns");
    const MarginBasis<Real>& margin = *layout.term(k).margins[0];
    require_finite("the smooth's input", x.column(margin.asked.inputs[0]));
    Gaussian<Real> weights = marginal(k);
    weights.centre = filled<Real>(weights.centre.size(), 0);
    const Matrix<Real> slopes =
        tabulate(x.rows, weights.size(), [own = derivatives_of(margin, x)](Index i, Index j) {
          return j < own.cols() ? own(i, j) : 0;
        });
    RowMoments<Real> moments = moments_of<Real>(weights, {"X", view_of(slopes)});
    const PriorBeyond<Real> beyond(layout.term(k), scale(k), x);
    for (Index i = 0; i < x.rows; ++i) moments.variances(i) += beyond.slope_variance(i);
    return moments;
  }

  /// The covariance among these rows that the columns leave out.
  Matrix<Real> covariance_beyond(const View<Real>& x) const {
    Matrix<Real> sum = Matrix<Real>::Zero(x.rows, x.rows);
    for (Index k = 0; k < layout.size(); ++k) {
      const PriorBeyond<Real> beyond(layout.term(k), scale(k), x);
      for (Index b = 0; b < x.rows; ++b) {
        for (Index a = beyond.variance(b) > 0 ? 0 : b + 1; a <= b; ++a)
          sum(b, a) = sum(a, b) += beyond.covariance(a, b);
      }
    }
    return sum;
  }

  /// The function where all that has a reported weight is 0, and every other effect is at its mean.
  RowMoments<Real> intercept() const {
    Matrix<Real> row =
        tabulate(1, gaussian.size(), [&](Index /*i*/, Index j) { return gaussian.centre(j); });
    for (Index k = 0; k < layout.size(); ++k) {
      const LaidTerm<Real>& term = layout.term(k);
      // Offsets are drawn about the intercept, so with no level named they are 0.
      for (Index j = 0; j < term.columns() && (term.has_weights() || !term.factors.empty()); ++j)
        row(0, layout.first_column(k) + j) = term.factors.empty() ? term.at_intercept(j) : 0;
    }
    return moments_of<Real>(gaussian, {"phi", view_of(row)});
  }

  /// `unit` multiplies every effect.
  template <class Scalar>
  std::vector<FittedTerm<Scalar>> describe(const std::vector<Input>& inputs, Real unit = 1) const {
    std::vector<FittedTerm<Scalar>> described;
    for (Index k = 0; k < layout.size(); ++k) {
      const LaidTerm<Real>& term = layout.term(k);
      FittedTerm<Scalar> fitted{
          term_text(term.asked, inputs, false), {Access{}, term.asked}, term.columns()};
      const Index group = layout.first_group(k);
      for (Index p = 0; p < count_of(term.parts); ++p) {
        const Real alpha = term.is_fixed() ? 0 : 1 / (prior_variances(group + p) * unit * unit);
        fitted.parts.push_back(
            {item(term.parts, p).name, item(term.parts, p).width * term.cell_count(),
             static_cast<Scalar>(alpha), static_cast<Scalar>(gammas(group + p))});
        fitted.gamma += fitted.parts.back().gamma;
      }
      Real size = sizes(k);
      if (term.margins.empty() ||
          (term.has_weights() && !term.is(TermKind::basis) && term.parts[0].width == 1)) {
        size = std::sqrt(prior_variances(group)) * term.slope_scale(0);
      }
      fitted.deviation = term.is_fixed() ? infinity<Scalar> : static_cast<Scalar>(size * unit);
      if (!term.is_fixed()) fitted.nats = static_cast<Scalar>(gains(k));
      if (term.has_weights() && term.factors.empty())
        fitted.weights = weights_of<Scalar>(k, inputs);
      described.push_back(std::move(fitted));
    }
    return described;
  }

 private:
  /// The Gaussian over term k's weights, with no intercept.
  Gaussian<Real> marginal(Index k) const {
    const Index first = layout.first_column(k);
    const Index size = layout.term(k).columns();
    Matrix<Real> root = Matrix<Real>::Zero(size, gaussian.root.cols());
    for (Index i = 0; i < gaussian.active_count(); ++i) {
      const Index j = gaussian.active_column(i) - first;
      for (Index c = 0; c < root.cols() && j >= 0 && j < size; ++c)
        root(j, c) = gaussian.root(i, c);
    }
    auto own = Gaussian<Real>::from_root(
        tabulate(size, [&](Index j) { return gaussian.mean(first + j); }),
        tabulate(size + 1, [&](Index j) { return j < size ? gaussian.centre(first + j) : 0; }),
        std::move(root), 0, 0);
    own.threads = gaussian.threads;
    return own;
  }

  void add_beyond(Index k, const View<Real>& x, Vector<Real>& variances) const {
    for_each_block(x.rows, 10 * product_rows, 0, 1, [&](Index first, Index count) {
      const PriorBeyond<Real> beyond(layout.term(k), scale(k), x.middle_rows(first, count));
      for (Index i = 0; i < count; ++i) variances(first + i) += beyond.variance(i);
    });
  }

  template <class Scalar>
  std::vector<TermWeight<Scalar>> weights_of(Index k, const std::vector<Input>& inputs) const {
    const Gaussian<Real> own = marginal(k);
    std::vector<TermWeight<Scalar>> weights;
    for (Index j = 0; j < own.size(); ++j) {
      const Real unit = layout.term(k).slope_scale(j);
      const Real deviation = safe_norm(view_of(own.root).transposed().column(j));
      weights.push_back({layout.term(k).weight_name(j, inputs),
                         static_cast<Scalar>(own.mean(j) * unit),
                         static_cast<Scalar>(deviation * unit)});
    }
    return weights;
  }
};

}  // namespace evidence::detail
