#pragma once

// New rows of Phi in a Gaussian's coordinates: a block at a time, or one without allocating.

#include <evidence/detail/simd/pairs.hpp>
#include <evidence/detail/simd/product.hpp>
#include <evidence/detail/view.hpp>
#include <evidence/posterior/detail/gaussian.hpp>

#include <algorithm>
#include <cmath>

namespace evidence::detail {

/// sums += weight * (a column of `values`)^2
template <class Real>
void add_squares(Vector<Real>& sums, const Matrix<Real>& values, Index column, Real weight) {
  const Real* first = values.data() + column * values.rows();
  sums += Eigen::Map<const Vector<Real>>(first, sums.size()).cwiseAbs2() * weight;
}

/// A block of rows, in the symbols of `Gaussian`. Each thread keeps one, and reuses it. Its
/// matrices have a row for each row of Phi, and are padded with rows of zeros.
template <class Real>
class Projection {
 public:
  explicit Projection(const Gaussian<Real>& gaussian)
      : gaussian_(&gaussian), places_(filled(gaussian.size(), gaussian.active_count())) {
    for (Index i = 0; i < gaussian.active_count(); ++i) places_(gaussian.active_column(i)) = i;
  }

  /// Rows to a block: it then stays in the second-level cache.
  static Index block_rows(Index features) { return (features <= 256 ? 10 : 4) * product_rows; }

  /// From now on `load` also finds `reached`, by `Doubt::reach`, which must outlive this.
  void watch(const Vector<Real>& reach) { reach_ = reach.size() > 0 ? &reach : nullptr; }

  /// Finds `products`, `centred` and `departures`.
  template <class Scalar>
  void load(const View<Scalar>& phi) {
    const Gaussian<Real>& g = *gaussian_;
    const Index height = whole_product_rows(phi.rows);
    // The columns that are not active pass through a spare one.
    rows_.resize(height, g.active_count() + 1);
    products_ = reached_ = filled<Real>(height, 0);
    for (Index j = 0; j < phi.cols && phi.rows > 0; ++j) {
      Real* values = column(places_(j));
      phi.column(j).copy_to(values, phi.rows);
      std::fill(values + phi.rows, values + height, Real{0});
      for (const Real shift : {g.centre(j), g.centre_low(j)}) {
        if (shift != 0) shift_and_scale<Real>(values, values, phi.rows, shift, 1);
      }
      subtract_multiple(products_.data(), values, height, -g.mean(j));
      if (reach_ != nullptr && (*reach_)(j) > 0)
        add_squares(reached_, rows_, places_(j), squared((*reach_)(j)));
    }
    departures_.setZero(height, g.constant_count());
    for (Index k = 0; k < g.constant_count(); ++k) {
      const ConstantColumn<Real>& constant = g.constant(k);
      for (Index i = 0; i < phi.rows; ++i) {
        departures_(i, k) = g.departure(constant, phi(i, constant.column));
      }
    }
  }

  /// Finds the rest, and overwrites `centred`.
  void split() {
    const Gaussian<Real>& g = *gaussian_;
    multiply_by_root();
    root_squares_ = unseen_ = filled<Real>(height(), 0);
    for (Index i = 0; i < rooted_.cols(); ++i) add_squares(root_squares_, rooted_, i, Real{1});
    along_.setZero(height(), g.span.rank());
    if (g.span.size() > 0 && height() > 0) split_by_span();
    for (Index k = 0; k < departures_.cols(); ++k) add_squares(unseen_, departures_, k, Real{1});
  }

  /// The variance of f at each row, in the caller's units. Needs `split`.
  Vector<Real> variances() const {
    const Gaussian<Real>& g = *gaussian_;
    Vector<Real> sums = root_squares_;
    for (Index i = 0; i < g.axis_variance.size(); ++i) {
      add_squares(sums, along_, i, g.axis_variance(i));
    }
    for (Index i = 0; i < height(); ++i) {
      sums(i) = g.variance_from(sums(i) + g.prior_share(unseen_(i)));
    }
    return sums;
  }

  Index height() const { return rows_.rows(); }

  /// mean'(phi - centre)
  const Vector<Real>& products() const { return products_; }
  const Vector<Real>& reached() const { return reached_; }
  /// u
  Eigen::Map<const Matrix<Real>> centred() const { return columns(0, gaussian_->active_count()); }
  /// c
  const Matrix<Real>& departures() const { return departures_; }
  /// root'u
  const Matrix<Real>& rooted() const { return rooted_; }
  /// V'z
  const Matrix<Real>& along() const { return along_; }
  /// z - V V'z, less its rounding. It has no columns if the span is complete.
  Eigen::Map<const Matrix<Real>> remainders() const {
    return columns(0, gaussian_->span.is_complete ? 0 : gaussian_->span.size());
  }
  /// |z - V V'z|^2 + |c|^2
  const Vector<Real>& unseen() const { return unseen_; }

 private:
  Real* column(Index j) { return rows_.data() + j * height(); }
  Eigen::Map<const Matrix<Real>> columns(Index first, Index count) const {
    return {rows_.data() + first * height(), height(), count};
  }

  void multiply_by_root() {
    const Matrix<Real>& root = gaussian_->root;
    rooted_.setZero(height(), root.cols());
    if (rooted_.size() == 0) return;
    if (!gaussian_->root_is_inverse) return add_product(rooted_, centred(), view_of(root));
    for (Index j = 0; j < root.cols(); ++j) {
      for (Index i = 0; i < j; ++i) {
        subtract_multiple<Real>(column(j), &rooted_(0, i), height(), root(j, i));
      }
      shift_and_scale<Real>(&rooted_(0, j), column(j), height(), 0, 1 / root(j, j));
    }
  }

  void split_by_span() {
    const DataSpan<Real>& span = gaussian_->span;
    const Matrix<Real>& vectors = span.directions->matrix();
    Eigen::Map<Matrix<Real>> z(rows_.data(), height(), span.size());
    Vector<Real> norms = filled<Real>(height(), 0);
    for (Index j = 0; j < span.size(); ++j) {
      shift_and_scale<Real>(column(j), column(j), height(), 0, span.scale(j));
      if (!span.is_complete) add_squares(norms, rows_, j, Real{1});
    }
    add_product(z, columns(span.size(), span.coupling.rows()), view_of(span.coupling));
    add_product(along_, z, view_of(vectors));
    if (span.is_complete) return;

    Vector<Real> leverages = filled<Real>(height(), 0);
    for (Index i = 0; i < span.rank(); ++i) {
      add_squares(leverages, along_, i, 1 / span.eigenvalues(i));
      // The coupling may have made z longer than its scaled entries were.
      if (span.coupling.rows() > 0) add_squares(norms, along_, i, Real{1});
    }
    for (Index i = 0; i < height(); ++i) {
      norms(i) = std::sqrt(norms(i));
      leverages(i) = gaussian_->root_leverage(leverages(i), root_squares_(i));
    }
    shift_and_scale<Real>(z.data(), z.data(), z.size(), 0, -1);
    add_product(z, along_, view_of(vectors).transposed());
    for (Index j = 0; j < span.size(); ++j) {
      Real* entries = column(j);
      for (Index i = 0; i < height(); ++i) {
        entries[i] = span.beyond_rounding(j, -entries[i], norms(i) + span.offsets(j), leverages(i));
      }
      add_squares(unseen_, rows_, j, Real{1});
    }
  }

  const Gaussian<Real>* gaussian_;
  const Vector<Real>* reach_ = nullptr;
  Vector<Index> places_;  ///< each column's place in `rows_`
  Matrix<Real> rows_;
  Matrix<Real> departures_;
  Matrix<Real> rooted_;
  Matrix<Real> along_;
  Vector<Real> products_;
  Vector<Real> reached_;
  Vector<Real> root_squares_;
  Vector<Real> unseen_;
};

/// |root'u|^2 for one row. Overwrites u if the root is an inverse, which comes with no span.
template <class Real>
Real root_square_at(const Gaussian<Real>& g, Real* u) {
  const Index size = g.active_count();
  Real sum = 0;
  for (Index j = 0; j < g.root.cols() && size > 0; ++j) {
    const Real* column = &g.root(0, j);
    if (!g.root_is_inverse) {
      sum += squared(dot<Real>(column, u, size));
      continue;
    }
    const Real entry = u[j] / column[j];
    sum += entry * entry;
    constexpr Index long_column = 32;  // A shorter one does not repay the call of a kernel.
    if (size - j > long_column) {
      subtract_multiple(u + j + 1, column + j + 1, size - j - 1, entry);
    } else {
      for (Index i = j + 1; i < size; ++i) u[i] -= entry * column[i];
    }
  }
  return sum;
}

/// The span's share of the sum in `Gaussian`, for one row. Overwrites u.
template <class Real>
Real span_share_at(const Gaussian<Real>& g, Real* u, Real root_square) {
  const DataSpan<Real>& span = g.span;
  const Index size = span.size();
  const Matrix<Real>& vectors = span.directions->matrix();
  for (Index j = 0; j < size; ++j) u[j] *= span.scale(j);
  Real square = span.is_complete ? 0 : dot<Real>(u, u, size);
  for (Index i = 0; i < span.coupling.rows(); ++i) {
    for (Index j = 0; j < size; ++j) u[j] += u[size + i] * span.coupling(i, j);
  }
  Real sum = 0;
  Real leverage = 0;
  for (Index i = 0; i < span.rank(); ++i) {
    const Real along = dot<Real>(&vectors(0, i), u, size);
    if (g.axis_variance.size() > 0) sum += along * along * g.axis_variance(i);
    if (span.is_complete) continue;
    leverage += along * along / span.eigenvalues(i);
    if (span.coupling.rows() > 0) square += along * along;
    subtract_multiple(u, &vectors(0, i), size, along);
  }
  if (span.is_complete) return sum;
  const Real norm = std::sqrt(square);
  const Real root_leverage = g.root_leverage(leverage, root_square);
  const auto unseen = [&](Index j) {
    return squared(span.beyond_rounding(j, u[j], norm + span.offsets(j), root_leverage));
  };
  return sum + g.prior_share(sum_over(size, unseen));
}

template <class Real>
struct Moments {
  Real mean;
  Real variance;
};

/// The mean of f where phi_j is entry(j). Leaves phi - centre in `centred`.
template <class Real, class Entry>
Real mean_at(const Gaussian<Real>& g, const Entry& entry, Real* centred) {
  for (Index j = 0; j < g.size(); ++j) centred[j] = g.centred(j, entry(j));
  return g.mean_from(dot<Real>(centred, g.mean.data(), g.size()));
}

/// The mean and variance of f there: what a `Projection` gives, by products of vectors.
template <class Real, class Entry>
Moments<Real> moments_at(const Gaussian<Real>& g, const Entry& entry) {
  Scratch<Real> room(g.size());
  Real* u = room.data();
  const Real mean = mean_at(g, entry, u);
  for (Index i = 0; i < g.active_count(); ++i) {
    const Index j = g.active_column(i);
    if (j != i) u[i] = g.centred(j, entry(j));
  }
  Real sum = root_square_at(g, u);
  if (g.span.size() > 0) sum += span_share_at(g, u, sum);
  for (const ConstantColumn<Real>& column : g.constants) {
    sum += g.prior_share(squared(g.departure(column, entry(column.column))));
  }
  return {mean, g.variance_from(sum)};
}

/// The mean of f at phi = 0.
template <class Real>
Real intercept_of(const Gaussian<Real>& g) {
  Scratch<Real> room(g.size());
  return mean_at(
      g, [](Index) { return Real{0}; }, room.data());
}

/// Its variance. A column of ones stays at 1, as its weight is reported within the intercept.
template <class Real>
Real intercept_variance_of(const Gaussian<Real>& g) {
  Vector<Real> origin = filled<Real>(g.size(), 0);
  for (const ConstantColumn<Real>& column : g.constants) {
    if (g.is_intercept(column)) origin(column.column) = 1;
  }
  return moments_at(g, [&](Index j) { return origin(j); }).variance;
}

EVIDENCE_ENTRY_POINT(double intercept_of(const Gaussian<double>&));
EVIDENCE_ENTRY_POINT(double intercept_variance_of(const Gaussian<double>&));

}  // namespace evidence::detail
