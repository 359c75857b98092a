#pragma once

// Seeded draws from a Gaussian.

#include <evidence/posterior/detail/predict.hpp>

#include <cmath>
#include <cstdint>
#include <random>

namespace evidence::detail {

/// Standard normals by Box and Muller's method. Those of std::normal_distribution differ between
/// standard libraries.
class Normals {
 public:
  explicit Normals(std::uint64_t seed) : engine_(seed) {}

  double operator()() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * pi<double> * uniform());
  }

 private:
  /// In (0, 1], from the 53 highest bits.
  double uniform() { return static_cast<double>((engine_() >> 11U) + 1) * 0x1p-53; }

  std::mt19937_64 engine_;
};

/// Draws less their mean, a column for each, in the symbols of `Gaussian`. Along the span the
/// covariance's root is the symmetric one, which does not depend on the eigenvectors' signs. The
/// part off the span is kept apart: it may be vastly larger, and a row in the span must not see its
/// rounding. A seed's draws are a promise, so the order in which normals are taken is fixed.
template <class Real>
class Draws {
 public:
  Draws(const Gaussian<Real>& gaussian, Index count, std::uint64_t seed) : gaussian_(&gaussian) {
    const Gaussian<Real>& g = gaussian;
    require_at_least("the number of draws", count, 0);
    require_memory<Real>("the draws",
                         3 * static_cast<double>(g.size()) * static_cast<double>(count),
                         g.memory_limit);
    at_centre_.resize(count);
    seen_.setZero(g.active_count(), count);
    unseen_.resize(g.span.is_complete ? 0 : g.span.size(), count);
    constants_.resize(g.constant_count(), count);
    Normals normal(seed);
    Normals second(~seed);  // So that a constant column moves no other draw.
    for (Index k = 0; k < count; ++k) {
      at_centre_(k) = std::sqrt(g.centre_variance) * normal();
      if (g.span.size() > 0) draw_span(normal, k);
      if (g.root.size() > 0) draw_root(normal, k);
      for (Index i = 0; i < g.constant_count(); ++i) constants_(i, k) = prior() * second();
    }
  }

  Index count() const { return at_centre_.size(); }

  /// The weights, M x count.
  Matrix<Real> weights() const {
    const Gaussian<Real>& g = *gaussian_;
    const Index size = unseen_.rows();
    Matrix<Real> result = tabulate(g.size(), count(), [&](Index j, Index) { return g.mean(j); });
    for (Index i = size; i < g.active_count() && size > 0; ++i) {
      const Vector<Real> coupled = g.remainder_of_weight(i);
      for (Index k = 0; k < count(); ++k) {
        result(g.active_column(i), k) += dot(coupled.data(), &unseen_(0, k), size) * g.unit;
      }
    }
    for (Index k = 0; k < count(); ++k) {
      for (Index i = 0; i < g.active_count(); ++i) {
        const Real step = i < size ? g.span.scale(i) * unseen_(i, k) * g.unit : 0;
        result(g.active_column(i), k) += seen_(i, k) + step;
      }
      for (Index i = 0; i < g.constant_count(); ++i) {
        const ConstantColumn<Real>& column = g.constant(i);
        if (g.is_intercept(column)) continue;
        result(column.column, k) += constants_(i, k) * column.scale * g.unit;
      }
    }
    return result;
  }

  /// The intercepts that go with these weights.
  Vector<Real> intercepts(const Matrix<Real>& drawn) const {
    const Gaussian<Real>& g = *gaussian_;
    const Vector<Real> origin = tabulate(g.size(), [&](Index j) { return g.centred(j, 0); });
    return tabulate(count(), [&](Index k) {
      return g.mean_from(dot(origin.data(), &drawn(0, k), g.size()) + at_centre_(k));
    });
  }

  /// The functions' values, rows x count.
  template <class Scalar>
  Matrix<Scalar> functions(const Design<Scalar>& design) const {
    const Gaussian<Real>& g = *gaussian_;
    require_size(design.name(), design.cols(), g.size(), "columns");
    require_memory<Scalar>("the draws",
                           static_cast<double>(design.rows()) * static_cast<double>(count()),
                           g.memory_limit);
    Matrix<Scalar> values(design.rows(), count());
    Projection<Real> rows(g);
    Matrix<Real> seen;
    Matrix<Real> unseen;
    for_each_projected(g, design, rows, 0, 1, [&](Index first, Index height) {
      seen.setZero(rows.height(), count());
      unseen = seen;
      add_product(seen, rows.centred(), view_of(seen_));
      if (!g.span.is_complete) rows.split();
      add_product(unseen, rows.remainders(), view_of(unseen_));
      add_product(unseen, rows.departures(), view_of(constants_));
      for (Index k = 0; k < count(); ++k) {
        for (Index i = 0; i < height; ++i) {
          const Real step = seen(i, k) + unseen(i, k) * g.unit + at_centre_(k);
          values(first + i, k) = static_cast<Scalar>(g.mean_from(rows.products()(i) + step));
          if (!std::isfinite(values(first + i, k))) fail_on_overflow(first + i);
        }
      }
    });
    return values;
  }

 private:
  Real prior() const { return std::sqrt(gaussian_->prior_variance); }

  void draw_span(Normals& normal, Index k) {
    const Gaussian<Real>& g = *gaussian_;
    const Index size = g.span.size();
    const Matrix<Real>& vectors = g.span.directions->matrix();
    Vector<Real> z = tabulate(size, [&](Index) -> Real { return normal(); });
    for (Index i = 0; i < g.axis_variance.size(); ++i) {
      const Real along = dot<Real>(z.data(), &vectors(0, i), size) * std::sqrt(g.axis_variance(i));
      subtract_multiple(&seen_(0, k), &vectors(0, i), size, -along);
    }
    for (Index j = 0; j < size; ++j) seen_(j, k) *= g.span.scale(j) * g.unit;
    if (g.span.is_complete) return;
    g.span.remove_from(z.data());
    g.span.remove_from(z.data());  // Twice, so that a weight in the span keeps its small variance.
    for (Index j = 0; j < size; ++j) unseen_(j, k) = z(j) * prior();
  }

  void draw_root(Normals& normal, Index k) {
    const Gaussian<Real>& g = *gaussian_;
    Vector<Real> z = tabulate(g.root.cols(), [&](Index) -> Real { return g.unit * normal(); });
    if (g.root_is_inverse) g.back_substitute(z.data());
    for (Index i = 0; i < z.size(); ++i) {
      if (g.root_is_inverse) {
        seen_(i, k) += z(i);
      } else {
        subtract_multiple(&seen_(0, k), &g.root(0, i), g.active_count(), -z(i));
      }
    }
  }

  const Gaussian<Real>* gaussian_;
  Vector<Real> at_centre_;  ///< e
  Matrix<Real> seen_;       ///< what multiplies u, in the caller's units
  Matrix<Real> unseen_;     ///< what multiplies z - V V'z
  Matrix<Real> constants_;  ///< what multiplies c
};

template <class Scalar, class Real>
Matrix<Scalar> draw_functions(const Gaussian<Real>& gaussian, const Design<Scalar>& design,
                              Index count, std::uint64_t seed) {
  return Draws<Real>(gaussian, count, seed).functions(design);
}

EVIDENCE_ENTRY_POINT(Matrix<double> draw_functions(const Gaussian<double>&, const Design<double>&,
                                                   Index, std::uint64_t));

}  // namespace evidence::detail
