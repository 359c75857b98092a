#pragma once

// A sum of fitted terms: the mean of an additive model, or the logarithm of its noise's variance.

#include <evidence/additive/detail/fit/term_search.hpp>
#include <evidence/additive/detail/terms/beyond.hpp>
#include <evidence/additive/detail/terms/kinds/smooth.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
struct TermModel : TermPosterior<Real> {
  using TermPosterior<Real>::layout;
  using TermPosterior<Real>::split;
  using TermPosterior<Real>::weights;
  using TermPosterior<Real>::gaussian;
  using TermPosterior<Real>::levels;

  /// For a family, the weights that predictions are centred on. Those of `weights` are the mode.
  Vector<Real> moved = {};
  Vector<Real> averages = {};         ///< of the columns, over the fitted rows
  Vector<Real> prior_variances = {};  ///< for each group, 1 / alpha; 0 for a fixed one too
  Vector<Real> gammas = {};           ///< for each group
  Vector<Real> sizes = {};    ///< for each term, its prior's root mean square at the fitted rows
  Vector<Real> spreads = {};  ///< for each term, the deviation of its effect over the fitted rows
  Real resolution = 0;        ///< the variance of the fitted mean's average

  explicit TermModel(TermPosterior<Real> posterior) : TermPosterior<Real>(std::move(posterior)) {}

  explicit TermModel(const TermFit<Real>& fit) {
    static_cast<TermPosterior<Real>&>(*this) = fit.posterior(&gammas);
    const TermSums<Real>& sums = fit.gathered();
    resolution = fit.noise_variance() / sums.weight;
    averages = tabulate(layout.columns(), [&](Index j) { return sums.average(split->place(j)); });
    prior_variances = tabulate(layout.groups(),
                               [&](Index g) { return fit.point.ratios(g) * fit.noise_variance(); });
    sizes = filled<Real>(layout.size(), 0);
    layout.for_each_group([&](Index term, Index group, Index first, Index columns) {
      const Real square = sum_over(
          columns, [&](Index j) { return std::abs(sums.scatter(split->place(first + j))); });
      sizes(term) += prior_variances(group) * (square / sums.weight);
    });
    sizes = square_roots(sizes);
    spreads = tabulate(layout.size(), [&](Index k) {
      if (!layout.term(k).factors.empty()) return sizes(k);
      const Real* own = &weights(layout.first_column(k));
      const Index first = split->place(layout.first_column(k));
      Real square = 0;
      for (Index j = 0; j < layout.term(k).columns(); ++j) {
        for (Index i = 0; i <= j && own[j] != 0; ++i)
          square += (i < j ? 2 : 1) * own[i] * own[j] * sums.products.product(first + i, first + j);
      }
      return std::sqrt(std::max<Real>(square / sums.weight, 0) + resolution);
    });
  }

  /// Refuses a term that there is not.
  const LaidTerm<Real>& term(Index k) const {
    if (k < 0 || k >= layout.size())
      fail("the term must be from 0 to ", layout.size() - 1, ", but is ", k);
    return layout.term(k);
  }

  const Vector<Real>& centre() const { return moved.size() > 0 ? moved : weights; }

  TermScale<Real> scale(Index k) const {
    return {&prior_variances(layout.first_group(k)), spreads(k), resolution};
  }

  void check(const InputView<Real>& x) const {
    const AnyBasis<Real> basis = LayoutBasis<Real>(layout);
    if (Design<Real>("X", x, &basis).rows() > 0 && x.sparse == nullptr) layout.check(x.dense);
  }

  Vector<Real> means(const InputView<Real>& x) const {
    check(x);
    return function_at(layout, centre(), x, gaussian.threads);
  }

  /// The terms that are `left_out` add no doubt about a new level.
  RowMoments<Real> predict(const InputView<Real>& x,
                           const std::vector<Index>& left_out = {}) const {
    RowMoments<Real> moments{means(x), this->variances(x, moved.size() > 0)};
    for (Index k = 0; k < layout.size() && x.sparse == nullptr; ++k) {
      if (std::count(left_out.begin(), left_out.end(), k) == 0)
        add_beyond(k, x.dense, moments.variances);
    }
    return moments;
  }

  /// The same for one row, with no allocation. The variance is 0 unless it is wanted.
  Moments<Real> predict_row(const View<Real>& x, bool wants_variance = true) const {
    layout.check(x);
    const Index size = this->dense_columns();
    Scratch<Real> room(size + 1 + split->width());
    Real* row = room.data();
    Real* z = row + size + 1;
    std::fill_n(row, size + 1 + split->width(), Real{0});
    Moments<Real> sum{0, 0};
    for (Index k = 0, first = 0, slot = 0; k < layout.size(); first += layout.term(k++).columns()) {
      const LaidTerm<Real>& term = layout.term(k);
      Scratch<Real> inner(term.inner_columns());
      term.fill_inner(x, inner.data(), 1);
      const Index cell = term.cell_of(x, 0);
      for (const auto& part : term.parts) {
        for (Index j = 0; j < part.width && cell >= 0; ++j) {
          const Index column = first + term.first_column(part, cell) + j;
          sum.mean += centre()(column) * inner.data()[part.first + j];
          (split->has_levels(k) ? z[slot++] : row[split->place(column)]) =
              inner.data()[part.first + j];
        }
      }
      if (wants_variance)
        sum.variance +=
            PriorBeyond<Real>(term, scale(k), x, {inner.data(), 1, term.inner_columns(), 1, 1})
                .variance(0);
    }
    sum.mean += centre()(layout.columns());
    if (!wants_variance) return sum;
    row[size] = levels ? 1 : 0;
    if (const Index level = levels ? this->level_of(x, 0) : -1; level >= 0) {
      levels->coupling.combine(level, z, [&](Index j, Real value) { row[j] -= value; });
      sum.variance += levels->own_covariance(level, z, z);
    }
    sum.variance += moments_at(gaussian, [&](Index j) { return row[j]; }).variance;
    return sum;
  }

  /// The variance that the columns leave out.
  Vector<Real> variances_beyond(const View<Real>& x) const {
    Vector<Real> sum = filled<Real>(x.rows, 0);
    for (Index k = 0; k < layout.size(); ++k) add_beyond(k, x, sum);
    return sum;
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

  /// Term k alone, less its mean over the fitted rows.
  RowMoments<Real> effect(Index k, const View<Real>& x) const {
    const Layout<Real> alone{layout.inputs, {item(layout.terms, k)}};
    const AnyBasis<Real> own = LayoutBasis<Real>(alone);
    const Design<Real> design("X", x, &own);
    alone.check(x);
    RowMoments<Real> moments =
        split->has_levels(k) ? effect_of_levels(k, x) : moments_of<Real>(marginal(k), design);
    add_beyond(k, x, moments.variances);
    return moments;
  }

  /// The derivative of term k, a plain smooth.
  RowMoments<Real> slope(Index k, const View<Real>& x) const {
    require_size("X", x.cols, layout.inputs, "columns");
    const MarginBasis<Real>& margin = *layout.term(k).margins[0];
    require_finite("the smooth's input", x.column(margin.asked.inputs[0]));
    Gaussian<Real> own = marginal(k);
    own.centre = filled<Real>(own.centre.size(), 0);
    const Matrix<Real> slopes =
        tabulate(x.rows, own.size(), [known = derivatives_of(margin, x)](Index i, Index j) {
          return j < known.cols() ? known(i, j) : 0;
        });
    RowMoments<Real> moments = moments_of<Real>(own, {"X", view_of(slopes)});
    const PriorBeyond<Real> beyond(layout.term(k), scale(k), x);
    for (Index i = 0; i < x.rows; ++i) moments.variances(i) += beyond.slope_variance(i);
    return moments;
  }

  /// The sum of some terms at the mode, with no centring and no intercept.
  Vector<Real> means_of(const std::vector<Index>& terms, const View<Real>& x) const {
    Vector<Real> sum = filled<Real>(x.rows, 0);
    for (const Index k : terms)
      subtract_multiple<Real>(sum.data(),
                              layout.term(k).combine(x, &weights(layout.first_column(k))).data(),
                              x.rows, -1);
    return sum;
  }

  /// For each row of `shares`, the sum over the rows of x of its entry times those terms there.
  /// The doubt beyond the data is left out.
  RowMoments<Real> sums_of(const std::vector<Index>& terms, const View<Real>& x,
                           const Matrix<Real>& shares) const {
    RowMoments<Real> sums{Vector<Real>(shares.rows()), Vector<Real>(shares.rows())};
    for (Index g = 0; g < shares.rows(); ++g) {
      std::vector<Index> rows;
      for (Index i = 0; i < x.rows; ++i) {
        if (shares(g, i) != 0) rows.push_back(i);
      }
      const Matrix<Real> own =
          tabulate(count_of(rows), x.cols, [&](Index i, Index j) { return x(item(rows, i), j); });
      Vector<Real> c = filled<Real>(weights.size(), 0);
      for (const Index k : terms) {
        Real* to = &c(layout.first_column(k));
        layout.term(k).for_each_entry(view_of(own), [&](Index i, Index j, Real value) {
          to[j] += shares(g, item(rows, i)) * value;
        });
      }
      sums.means(g) = inner_product(c, weights);
      sums.variances(g) = this->variance_of(c);
    }
    return sums;
  }

  /// What `weights` are multiplied by to give the reported intercept: the function where all that
  /// has a reported weight is 0, and every other effect is at its mean.
  Vector<Real> intercept_row() const {
    Vector<Real> row = filled<Real>(weights.size(), 1);
    for (Index k = 0, first = 0; k < layout.size(); first += layout.term(k++).columns()) {
      const LaidTerm<Real>& term = layout.term(k);
      // Offsets are drawn about the intercept, so with no level named they are 0.
      for (Index j = 0; j < term.columns(); ++j)
        row(first + j) = !term.factors.empty() ? 0
                         : term.has_weights()  ? term.at_intercept(j)
                                               : averages(first + j);
    }
    return row;
  }

  /// The Gaussian over the weights of term k, which is dense, with no intercept.
  Gaussian<Real> marginal(Index k) const {
    const Index first = layout.first_column(k);
    const Index size = layout.term(k).columns();
    Matrix<Real> root = Matrix<Real>::Zero(size, gaussian.root.cols());
    for (Index i = 0; i < gaussian.active_count(); ++i) {
      const Index j = gaussian.active_column(i) - split->place(first);
      for (Index c = 0; c < root.cols() && j >= 0 && j < size; ++c)
        root(j, c) = gaussian.root(i, c);
    }
    auto own = Gaussian<Real>::from_root(
        tabulate(size, [&](Index j) { return weights(first + j); }),
        tabulate(size + 1, [&](Index j) { return j < size ? averages(first + j) : 0; }),
        std::move(root), 0, 0);
    own.span = gaussian.span;  // Only a model of one term has any.
    own.threads = gaussian.threads;
    return own;
  }

 private:
  void add_beyond(Index k, const View<Real>& x, Vector<Real>& sum) const {
    for_each_block(x.rows, 10 * product_rows, 0, 1, [&](Index first, Index count) {
      const PriorBeyond<Real> beyond(layout.term(k), scale(k), x.middle_rows(first, count));
      for (Index i = 0; i < count; ++i) sum(first + i) += beyond.variance(i);
    });
  }

  /// With c the term's average row, var(phi - c) = var phi - 2 cov(phi, c) + var c.
  RowMoments<Real> effect_of_levels(Index k, const View<Real>& x) const {
    const LaidTerm<Real>& term = layout.term(k);
    const Index first = layout.first_column(k);
    const Vector<Real> average = tabulate(weights.size(), [&](Index j) {
      return j >= first && j < first + term.columns() ? averages(j) : 0;
    });
    Vector<Real> covariances;
    const Real common = this->variance_of(average, &covariances);
    RowMoments<Real> moments{term.combine(x, &weights(first)),
                             term.combine(x, &covariances(first))};
    shift_and_scale<Real>(moments.means.data(), moments.means.data(), x.rows,
                          inner_product(average, weights), 1);
    const Matrix<Real> inner = term.inner_values(x);
    Vector<Real> z = filled<Real>(split->width(), 0);
    SparseSum<Real> sum(this->covariance());
    for (Index i = 0; i < x.rows; ++i) {
      for (Index j = 0; j < inner.cols(); ++j)
        z(split->place(first) - this->dense_columns() + j) = inner(i, j);
      const Real own = this->variance_with_level(sum, this->level_of(x, i), z.data());
      moments.variances(i) = std::max<Real>(own - 2 * moments.variances(i) + common, 0);
    }
    return moments;
  }
};

}  // namespace evidence::detail
