#pragma once

#include <evidence/additive/detail/terms/margin_basis.hpp>
#include <evidence/additive/detail/terms/spline.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace evidence::detail {

/// Where knots may lie along an axis. Values that only rounding tells apart get one place.
template <class Real>
std::vector<Real> knot_places(const Survey<Real>& survey, Index input, const Axis<Real>& axis) {
  std::vector<Real> places;
  for (const Real value : survey.distinct_values(input)) {
    const Real rounding =
        8 * survey.data_epsilon * (std::abs(axis(value)) + std::abs(value * axis.slope(value)));
    if (places.empty() || axis(value) > places.back() + rounding) places.push_back(axis(value));
  }
  return places;
}

/// The kinds whose columns are B-splines times a matrix. A row has only a few B-splines that are
/// not zero, so a fit sums those, and applies the matrix afterwards.
template <class Real>
class SplineBasis : public MarginBasis<Real> {
 public:
  static constexpr Index order = Spline<Real>::most_order;

  Spline<Real> spline = {};
  Matrix<Real> transform = {};
  /// Beyond the knots, the last part's prior variance is at least this times the intercept's own,
  /// noise / N. Rows cannot rule out so small a part, even if the evidence let it vanish.
  Real doubt = 0;

  using MarginBasis<Real>::MarginBasis;

  const SplineBasis* as_spline() const final { return this; }

  /// Writes four B-splines for each row, `step` after the last row's, and the number of the first.
  void fill_pieces(const View<Real>& x, Real* values, Index step, Index* firsts) const {
    Scratch<Real> u(x.rows);
    const bool has_gaps = this->axes[0].place(x.column(this->asked.inputs[0]), u.data());
    pieces_at(u.data(), x.rows, values, step, firsts);
    for (Index i = 0; i < x.rows && has_gaps; ++i) {
      if (!this->is_known(x, i)) std::fill_n(values + i * step, order, Real{0});
    }
  }

  Vector<Real> combine(const View<Real>& x, const Real* weights) const final {
    Vector<Real> coefficients = filled<Real>(spline.size() + order, 0);
    for (Index j = 0; j < transform.cols(); ++j)
      subtract_multiple<Real>(coefficients.data(), &transform(0, j), spline.size(), -weights[j]);
    Matrix<Real> values(order, x.rows);
    Vector<Index> firsts(x.rows);
    fill_pieces(x, values.data(), order, firsts.data());
    const bool is_cubic = spline.degree() == 3;
    return tabulate(x.rows, [&](Index i) {
      const Real* b = values.data() + order * i;
      const Real* c = coefficients.data() + firsts.data()[i];
      return b[0] * c[0] + b[1] * c[1] + (is_cubic ? b[2] * c[2] + b[3] * c[3] : 0);
    });
  }

  /// How far the row lies past the last knot, or minus how far before the first.
  Real past_knots(const View<Real>& row) const {
    return this->is_known(row, 0) ? spline.beyond(this->axes[0](row(0, this->asked.inputs[0]))) : 0;
  }

 protected:
  virtual void pieces_at(const Real* u, Index count, Real* values, Index step,
                         Index* firsts) const {
    spline.values_at(u, count, values, step, firsts);
  }

  void lay_knots(Index degree, const Survey<Real>& survey) {
    spline = {degree, spread_among(knot_places(survey, this->asked.inputs[0], this->axes[0]),
                                   this->asked.size + 1 - degree)};
    this->asked.size = spline.size();
  }

  /// Each B-spline's mean over the rows, then that of it times u, times itself, and times each of
  /// the next three.
  Matrix<Real> moments(const Survey<Real>& survey) const {
    const View<Real> x = survey.layout_inputs();
    const Vector<Real>& counts = survey.sample.counts;
    const Matrix<Real> u = this->positions(x);
    Matrix<Real> values(order, x.rows);
    Vector<Index> firsts(x.rows);
    fill_pieces(x, values.data(), order, firsts.data());
    const Real total =
        sum_over(x.rows, [&](Index i) { return this->is_known(x, i) ? counts(i) : 0; });
    Matrix<Real> means = zeros<Real>(spline.size(), 2 + order);
    for (Index i = 0; i < x.rows && total > 0; ++i) {
      for (Index k = 0; k <= spline.degree(); ++k) {
        const Real share = counts(i) / total * values(k, i);
        means(firsts(i) + k, 0) += share;
        means(firsts(i) + k, 1) += share * u(i, 0);
        for (Index l = k; l <= spline.degree(); ++l)
          means(firsts(i) + k, 2 + l - k) += share * values(l, i);
      }
    }
    return means;
  }

  /// B-splines sum to 1, so a column is centred by taking its mean from its coefficients.
  void centre_transform(const Matrix<Real>& means) {
    for (Index j = 0; j < transform.cols(); ++j) {
      Real* column = &transform(0, j);
      shift_and_scale<Real>(column, column, spline.size(), dot(means.data(), column, spline.size()),
                            1);
    }
  }

  /// Where there is no such part, one whose mean square is 16 noise / N costs under 2 nats.
  void set_doubt(const Matrix<Real>& means) {
    Real square = 0;
    for (Index j = this->parts.back().first; j < transform.cols(); ++j) {
      for (Index apart = 0; apart <= spline.degree(); ++apart) {
        square += (apart > 0 ? 2 : 1) * sum_over(spline.size() - apart, [&](Index i) {
                    return means(i, 2 + apart) * transform(i, j) * transform(i + apart, j);
                  });
      }
    }
    doubt = square > 0 ? 16 / square : 0;
  }

 private:
  void fill_at(const View<Real>& u, Real* phi, Index step) const final {
    Scratch<Real> values(order * u.rows);
    Scratch<Index> firsts(u.rows);
    pieces_at(u.data, u.rows, values.data(), order, firsts.data());
    const bool is_cubic = spline.degree() == 3;
    for (Index j = 0; j < transform.cols(); ++j) {
      for (Index i = 0; i < u.rows; ++i) {
        const Real* b = values.data() + order * i;
        const Real* c = &transform(firsts.data()[i], j);
        phi[i + j * step] = b[0] * c[0] + b[1] * c[1] + (is_cubic ? b[2] * c[2] + b[3] * c[3] : 0);
      }
    }
  }
};

}  // namespace evidence::detail
