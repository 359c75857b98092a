#pragma once

// A Gaussian's covariances: of the weights, and of the function's values at many rows.

#include <evidence/detail/algebra/accumulator.hpp>
#include <evidence/posterior/detail/predict.hpp>

#include <cmath>
#include <utility>
#include <vector>

namespace evidence::detail {

/// The prior's part of the covariance of the active weights, E (I - V V') E'. Row i of E is the z
/// of a unit u_i, less its factor `scale(i)`.
template <class Real>
class UnseenWeights {
 public:
  explicit UnseenWeights(const Gaussian<Real>& gaussian)
      : gaussian_(&gaussian), span_(&gaussian.span), seen_(filled<Real>(span_->size(), 0)) {
    for (Index i = 0; i < span_->rank() && !span_->is_complete; ++i) {
      add_squares(seen_, span_->directions->matrix(), i, Real{1});
    }
  }

  Real scale(Index i) const { return i < span_->size() ? span_->scale(i) : 1; }

  /// Whether 1 - |row i of V|^2 keeps all but three of its bits. If not, it takes a projection.
  bool is_plain(Index i) const { return i < span_->size() && seen_(i) < Real{0.875}; }

  /// The square root of entry (i, i).
  Real deviation(Index i) const {
    if (span_->is_complete) return 0;
    return is_plain(i) ? std::sqrt(1 - seen_(i)) : safe_norm(gaussian_->remainder_of_weight(i));
  }

  /// The upper triangle for `count` active weights.
  Matrix<Real> matrix(Index count, int threads) const {
    const Index size = span_->size();
    const Matrix<Real> seen =
        gram_of<Real>(view_of(span_->directions->matrix()).transposed(), nullptr, threads);
    const auto entry = [&](Index i, Index j) -> Real {
      return i < size && j < size ? (i == j ? 1 : 0) - seen(i, j) : 0;
    };
    Matrix<Real> result = tabulate(count, count, entry);
    std::vector<std::pair<Index, Vector<Real>>> rows;
    for (Index j = 0; j < count; ++j) {
      if (is_plain(j)) continue;
      const Vector<Real>& row = rows.emplace_back(j, gaussian_->remainder_of_weight(j)).second;
      for (Index i = 0; i < size; ++i) {
        if (is_plain(i)) result(i, j) = result(j, i) = row(i);
      }
      for (const auto& [i, other] : rows) result(i, j) = dot(other.data(), row.data(), size);
    }
    return result;
  }

 private:
  const Gaussian<Real>* gaussian_;
  const DataSpan<Real>* span_;
  Vector<Real> seen_;  ///< |row i of V|^2
};

/// Each weight's standard deviation, without forming the covariance. The root is no inverse.
template <class Real>
Vector<Real> weight_deviations(const Gaussian<Real>& g) {
  const UnseenWeights<Real> unseen(g);
  Vector<Real> along = filled<Real>(g.active_count(), 0);
  for (Index i = 0; i < g.axis_variance.size(); ++i) {
    add_squares(along, g.span.directions->matrix(), i, g.axis_variance(i));
  }
  Vector<Real> deviations = filled<Real>(g.size(), 0);
  for (Index i = 0; i < g.active_count(); ++i) {
    const Real prior = g.span.is_complete ? 0 : std::sqrt(g.prior_variance) * unseen.deviation(i);
    const Real spanned = std::hypot(std::sqrt(along(i)), prior) * (unseen.scale(i) * g.unit);
    const Real rooted = g.root.cols() > 0 ? safe_norm(view_of(g.root).transposed().column(i)) : 0;
    deviations(g.active_column(i)) = std::hypot(spanned, rooted * g.unit);
  }
  for (const auto& column : g.constants) deviations(column.column) = g.deviation_of(column);
  return deviations;
}

/// S_N. The root is no inverse.
template <class Real>
Matrix<Real> weight_covariance(const Gaussian<Real>& g) {
  require_memory<Real>("the covariance", 4 * squared(static_cast<double>(g.size())),
                       g.memory_limit);
  const UnseenWeights<Real> unseen(g);
  Matrix<Real> result = Matrix<Real>::Zero(g.size(), g.size());
  const auto add = [&](const Matrix<Real>& part, Real factor, bool is_scaled) {
    const auto unit = [&](Index i) { return (is_scaled ? unseen.scale(i) : 1) * g.unit; };
    for (Index j = 0; j < part.cols(); ++j) {
      for (Index i = 0; i <= j; ++i) {
        Real& entry = result(g.active_column(i), g.active_column(j));
        entry += factor * part(i, j) * unit(i) * unit(j);
        result(g.active_column(j), g.active_column(i)) = entry;
      }
    }
  };
  if (g.root.size() > 0) {
    add(gram_of<Real>(view_of(g.root).transposed(), nullptr, g.threads), 1, false);
  }
  if (g.axis_variance.size() > 0) {
    const Vector<Real> roots = square_roots(g.axis_variance);
    add(gram_of(view_of(g.span.directions->matrix()).transposed(), roots.data(), g.threads), 1,
        true);
  }
  if (!g.span.is_complete) add(unseen.matrix(g.active_count(), g.threads), g.prior_variance, true);
  for (const auto& column : g.constants) {
    result(column.column, column.column) = squared(g.deviation_of(column));
  }
  return result;
}

/// All the rows of `design` at once, split.
template <class Scalar, class Real>
Projection<Real> project_all(const Gaussian<Real>& gaussian, Design<Scalar> design) {
  require_size(design.name(), design.cols(), gaussian.size(), "columns");
  require_memory<Real>("the basis's values",
                       4 * static_cast<double>(design.rows()) * static_cast<double>(design.cols()),
                       gaussian.memory_limit);
  design.check_block(0, design.rows());
  Projection<Real> projection(gaussian);
  projection.load(design.block(0, design.rows()));
  projection.split();
  return projection;
}

/// sums += left diag(weight(j)) right', for two of a projection's matrices.
template <class Real, class Weight>
void add_outer(Matrix<Real>& sums, const View<Real>& left, const Weight& weight,
               const View<Real>& right) {
  const auto weighted = [&](Index i, Index j) {
    return left(i, j) == 0 ? 0 : left(i, j) * weight(j);
  };
  add_product(sums, tabulate(left.rows, left.cols, weighted), right.transposed());
}

/// The same for the parts that only the prior covers, with one weight.
template <class Real>
void add_unseen(Matrix<Real>& sums, const Projection<Real>& left, Real weight,
                const Projection<Real>& right) {
  const auto same = [&](Index) { return weight; };
  add_outer(sums, view_of(left.remainders()), same, view_of(right.remainders()));
  add_outer(sums, view_of(left.departures()), same, view_of(right.departures()));
}

template <class Real>
void require_square_memory(const Gaussian<Real>& gaussian, const char* name, Index rows,
                           Index cols) {
  require_memory<Real>(name, 3 * static_cast<double>(rows) * static_cast<double>(cols),
                       gaussian.memory_limit);
}

/// Of the function's values at the rows of `design`, or of new targets there.
template <class Scalar, class Real>
Matrix<Scalar> joint_covariance(const Gaussian<Real>& g, const Design<Scalar>& design,
                                bool with_noise) {
  const Index size = design.rows();
  require_square_memory(g, "the covariance", size, size);
  const Projection<Real> rows = project_all(g, design);
  Matrix<Real> sums = Matrix<Real>::Zero(rows.height(), rows.height());
  add_product(sums, rows.rooted(), view_of(rows.rooted()).transposed());
  if (g.axis_variance.size() > 0) {
    add_outer(sums, view_of(rows.along()), g.axis_variance, view_of(rows.along()));
  }
  add_unseen(sums, rows, g.prior_variance, rows);
  Matrix<Scalar> result(size, size);
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i <= j; ++i) {
      if (std::isnan(sums(i, j))) fail_on_overflow(j);
      const Real noise = with_noise && i == j ? g.noise_variance : 0;
      result(i, j) = result(j, i) = static_cast<Scalar>(g.variance_from(sums(i, j)) + noise);
    }
  }
  return result;
}

EVIDENCE_ENTRY_POINT(Vector<double> weight_deviations(const Gaussian<double>&));
EVIDENCE_ENTRY_POINT(Matrix<double> weight_covariance(const Gaussian<double>&));
EVIDENCE_ENTRY_POINT(Matrix<double> joint_covariance(const Gaussian<double>&, const Design<double>&,
                                                     bool));

}  // namespace evidence::detail
