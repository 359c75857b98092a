#pragma once

#include <evidence/detail/algebra/accumulator.hpp>
#include <evidence/detail/algebra/cholesky.hpp>
#include <evidence/detail/scaling.hpp>

#include <cmath>
#include <vector>

namespace evidence::detail {

/// The inner products of some columns and a target, which comes last.
template <class Real>
struct CrossProducts {
  /// `gram` is quicker. `triangle` squares nothing, so it keeps its digits when the noise is tiny.
  Form form = Form::gram;
  /// The Gram matrix G, of which the upper triangle is read; or any F with F'F = G.
  Matrix<Real> matrix;

  Index target() const { return matrix.cols() - 1; }

  /// For i <= j.
  Real product(Index i, Index j) const {
    if (form == Form::gram) return matrix(i, j);
    return dot(matrix.data() + i * matrix.rows(), matrix.data() + j * matrix.rows(), matrix.rows());
  }

  Real squared_norm(Index j) const { return product(j, j); }
};

/// Columns whose weights are to be integrated out, each under its own prior. In units of the
/// noise, column j's weight has deviation s_j, so the weights' precision is A = I + S G S when
/// they are measured in those deviations. A flat prior has s_j = 1, and lacks the I.
template <class Real>
class Elimination {
 public:
  void add(Index column, Real deviation) { append(column, deviation, 1); }
  void add_flat(Index column) { append(column, 1, 0); }

  Index size() const { return static_cast<Index>(columns_.size()); }
  Index column(Index i) const { return columns_.data()[i]; }
  Real deviation(Index i) const { return deviations_.data()[i]; }

  /// The square matrix [U C; 0 R] over these columns, then `kept`, then the target. U'U = A, and R
  /// holds the cross products of the other columns once these weights are integrated out.
  Matrix<Real> factorise(const CrossProducts<Real>& products,
                         const std::vector<Index>& kept = {}) const {
    std::vector<Index> order = columns_;
    order.insert(order.end(), kept.begin(), kept.end());
    order.push_back(products.target());
    const auto total = static_cast<Index>(order.size());
    const Index* at = order.data();
    const Vector<Real> scale =
        tabulate(total, [&](Index i) { return i < size() ? deviation(i) : 1; });
    const Matrix<Real>& source = products.matrix;
    if (products.form == Form::triangle) {
      Accumulator<Real> lower(Form::triangle, total);
      for (Index i = 0; i < size(); ++i) lower(i, i) = ridges_.data()[i];
      const Matrix<Real> rows =
          tabulate(source.rows(), total, [&](Index i, Index j) { return source(i, at[j]); });
      lower.add(view_of(rows), scale);
      return tabulate(total, total, [&](Index i, Index j) { return i <= j ? lower(j, i) : 0; });
    }
    Matrix<Real> result(total, total);
    for (Index j = 0; j < total; ++j) {
      Real* column = &result(0, j);
      const Real* stored = &source(0, at[j]);
      const Real factor = scale(j);
      for (Index i = 0; i <= j; ++i)
        column[i] =
            (at[i] <= at[j] ? stored[at[i]] : source(at[j], at[i])) * scale.data()[i] * factor;
      std::fill(column + j + 1, column + total, Real{0});
    }
    for (Index i = 0; i < size(); ++i) result(i, i) += ridges_.data()[i];
    // A sum of this many products has lost about that many units in its last place.
    const Real rounding = static_cast<Real>(16 + total) * epsilon<Real>;
    partial_cholesky(result, tabulate(size(), [&](Index i) { return rounding * result(i, i); }));
    return result;
  }

  /// R of `factorise`, as a smaller problem of the same kind.
  CrossProducts<Real> remainder(const CrossProducts<Real>& products,
                                const std::vector<Index>& kept) const {
    const Matrix<Real> whole = factorise(products, kept);
    const Index rest = whole.cols() - size();
    return {products.form,
            tabulate(rest, rest, [&](Index i, Index j) { return whole(size() + i, size() + j); })};
  }

  /// The weights' posterior mean U^-1 c, in units of their deviations.
  Vector<Real> mean(const Matrix<Real>& factor) const {
    return back_substitute(factor,
                           tabulate(size(), [&](Index i) { return factor(i, factor.cols() - 1); }));
  }

  /// U^-1 times these.
  Vector<Real> back_substitute(const Matrix<Real>& factor, Vector<Real> weights) const {
    for (Index i = size() - 1; i >= 0; --i) {
      weights(i) = factor(i, i) != 0 ? weights(i) / factor(i, i) : 0;
      subtract_multiple(weights.data(), &factor(0, i), i, weights(i));
    }
    return weights;
  }

  /// ln det A, which is minus infinity if rounding left A singular.
  Real log_determinant(const Matrix<Real>& factor) const {
    return 2 * sum_over(size(), [&](Index i) { return std::log(std::abs(factor(i, i))); });
  }

 private:
  void append(Index column, Real deviation, Real ridge) {
    columns_.push_back(column);
    deviations_.push_back(deviation);
    ridges_.push_back(ridge);
  }

  std::vector<Index> columns_;
  std::vector<Real> deviations_;
  std::vector<Real> ridges_;
};

/// D = |t - Phi m|^2 + the prior's penalty on m, from a factorisation that kept no columns.
template <class Real>
Real penalised_misfit(Form form, const Matrix<Real>& factor) {
  const Real corner = factor(factor.rows() - 1, factor.cols() - 1);
  return form == Form::gram ? std::max<Real>(corner, 0) : squared(corner);
}

}  // namespace evidence::detail
