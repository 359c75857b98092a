#pragma once

// A numeric term laid on its inputs: columns under which the prior of each part is N(0, I / alpha).

#include <evidence/additive/detail/formula/margin.hpp>
#include <evidence/additive/detail/terms/spline.hpp>
#include <evidence/basis/gaussian.hpp>
#include <evidence/detail/algebra/cholesky.hpp>
#include <evidence/detail/algebra/product.hpp>
#include <evidence/detail/scaling.hpp>
#include <evidence/relevance/options.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace evidence::detail {

/// Takes an input to a number without units: (x - origin) * scale, or else its rank.
template <class Real>
struct Axis {
  Real origin = 0;
  Real scale = 1;
  /// If not empty, some values of the input and their ranks, between which it is interpolated.
  Vector<Real> values = {};
  Vector<Real> ranks = {};
  /// Whether an input beyond the fitted ones counts as the nearest of them.
  bool is_clamped = false;

  Real operator()(Real x) const {
    if (values.size() == 0) return (x - origin) * scale;
    const Real inside = std::clamp(x, values(0), values(values.size() - 1));
    const Index i = interval_of(values, inside);
    return ranks(i) + slope(inside) * (inside - values(i)) +
           (is_clamped ? 0 : slope(x) * (x - inside));
  }

  /// The same for a column of inputs.
  void place(const View<Real>& x, Real* positions) const {
    x.copy_to(positions, x.rows);
    if (values.size() == 0)
      return shift_and_scale<Real>(positions, positions, x.rows, origin, scale);
    for (Index i = 0; i < x.rows; ++i) positions[i] = (*this)(positions[i]);
  }

  /// Beyond the fitted values the rank goes on at its average rate.
  Real slope(Real x) const {
    if (values.size() == 0) return scale;
    const bool is_inside = x >= values(0) && x <= values(values.size() - 1);
    const Index from = is_inside ? interval_of(values, x) : 0;
    const Index to = is_inside ? from + 1 : values.size() - 1;
    return (ranks(to) - ranks(from)) / (values(to) - values(from));
  }
};

/// exp(-|a_i - b_j|^2 / 2) for the rows of a and of b.
template <class Real>
Matrix<Real> gaussian_kernel(const Matrix<Real>& a, const Matrix<Real>& b) {
  const GaussianBasis<Real> bumps(b, Real{1});
  Matrix<Real> values(a.rows(), b.rows());
  OutputBlock<Real> block(values);
  BasisAccess::fill<GaussianBasis<Real>, Real>(bumps, a, block);
  return values;
}

template <class Real>
struct LaidMargin {
  struct Part {
    std::string name;
    Index first;
    Index width;
  };

  Margin asked;  ///< with its size and widths filled in
  std::vector<Axis<Real>> axes;
  std::vector<Part> parts;
  /// Of a smooth or a walk. It has no knots for other kinds, nor for an input of two values.
  Spline<Real> spline = {};
  Matrix<Real> centres = {};  ///< of a surface, along its axes
  /// The columns are the functions times this, for a spline or a user's basis with a penalty. For a
  /// surface they are the bumps times its inverse: it is the U with U'U = the centres' kernel.
  Matrix<Real> transform = {};
  Vector<Real> offsets =
      {};  ///< taken from each column to centre it; a spline's are in `transform`
  /// The share of a surface's prior variance that its bumps miss at the fitted rows.
  Real missed_variance = 0;

  bool is_spline() const { return spline.degree() > 0; }
  Index columns() const { return parts.back().first + parts.back().width; }

  /// The margin's inputs along its axes.
  Matrix<Real> positions(const View<Real>& x) const {
    return tabulate(x.rows, count_of(axes),
                    [&](Index i, Index k) { return item(axes, k)(x(i, item(asked.inputs, k))); });
  }

  /// The columns at these rows of all the inputs.
  Matrix<Real> evaluate(const View<Real>& x) const {
    Matrix<Real> values = uncentred(positions(x));
    for (Index j = 0; j < offsets.size() && x.rows > 0; ++j) {
      shift_and_scale<Real>(&values(0, j), &values(0, j), x.rows, offsets(j), 1);
    }
    return values;
  }

  /// The derivative of a smooth's columns in its input.
  Matrix<Real> slopes(const View<Real>& x) const {
    const Matrix<Real> u = positions(x);
    const Matrix<Real> along_axis = !is_spline() ? Matrix<Real>::Ones(x.rows, 1)
                                                 : combine_splines(u, [&](Real at, Real* values) {
                                                     return spline.slopes_at(at, values);
                                                   });
    return tabulate(x.rows, columns(), [&](Index i, Index j) {
      return along_axis(i, j) * axes[0].slope(x(i, asked.inputs[0]));
    });
  }

  Matrix<Real> uncentred(const Matrix<Real>& u) const {
    if (is_spline()) {
      return combine_splines(u,
                             [&](Real at, Real* values) { return spline.values_at(at, values); });
    }
    if (asked.kind == TermKind::periodic) return harmonics(u);
    if (asked.kind == TermKind::surface) return whitened_bumps(u);
    if (asked.kind == TermKind::basis) return own_columns(u);
    return u;
  }

 private:
  template <class Splines>
  Matrix<Real> combine_splines(const Matrix<Real>& u, const Splines& splines_at) const {
    Matrix<Real> values(Spline<Real>::most_order, u.rows());
    const Vector<Index> firsts =
        tabulate(u.rows(), [&](Index i) { return splines_at(u(i, 0), &values(0, i)); });
    const bool is_cubic = spline.degree() == 3;
    return tabulate(u.rows(), columns(), [&](Index i, Index j) {
      const Real* b = &values(0, i);
      const Real* c = &transform(firsts(i), j);
      return b[0] * c[0] + b[1] * c[1] + (is_cubic ? b[2] * c[2] + b[3] * c[3] : 0);
    });
  }

  /// Harmonic h over h^2, since the integral of f''^2 weighs it by h^4. u counts periods.
  Matrix<Real> harmonics(const Matrix<Real>& u) const {
    Matrix<Real> values(u.rows(), columns());
    for (Index i = 0; i < u.rows(); ++i) {
      const Real angle = 2 * pi<Real> * (u(i, 0) - std::floor(u(i, 0)));
      const Real first_cosine = std::cos(angle);
      const Real first_sine = std::sin(angle);
      Real cosine = 1;
      Real sine = 0;
      for (Index h = 1; 2 * h <= columns(); ++h) {
        sine = std::exchange(cosine, cosine * first_cosine - sine * first_sine) * first_sine +
               sine * first_cosine;
        values(i, 2 * h - 2) = cosine / static_cast<Real>(h * h);
        values(i, 2 * h - 1) = sine / static_cast<Real>(h * h);
      }
    }
    return values;
  }

  /// k(x, centres) U^-1, whose inner products are Nystrom's approximation to the kernel.
  Matrix<Real> whitened_bumps(const Matrix<Real>& u) const {
    Matrix<Real> values = gaussian_kernel(u, centres);
    RowStrip<Real> strip(columns());
    for_each_block(u.rows(), strip.height, 0, 1, [&](Index first, Index rows) {
      strip.load(view_of(values).middle_rows(first, rows));
      strip.solve(transform, 0, columns());
      strip.view(rows).copy_to(values.data() + first, values.rows());
    });
    return values;
  }

  Matrix<Real> own_columns(const Matrix<Real>& u) const {
    const Matrix<double> inputs = tabulate(
        u.rows(), u.cols(), [&](Index i, Index k) { return static_cast<double>(u(i, k)); });
    const auto& basis = own_basis<Real>(asked).basis;
    Matrix<double> raw(u.rows(), basis.size());
    basis.evaluate_into(inputs, raw);
    Matrix<Real> values =
        tabulate(raw.rows(), raw.cols(), [&](Index i, Index j) -> Real { return raw(i, j); });
    return transform.size() == 0 ? values : product_of(view_of(values), view_of(transform), 1);
  }
};

}  // namespace evidence::detail
