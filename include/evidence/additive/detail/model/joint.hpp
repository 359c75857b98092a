#pragma once

// How an additive model's values at different rows go together: covariances and draws.

#include <evidence/additive/detail/model/predictions.hpp>
#include <evidence/detail/algebra/pivoted_factor.hpp>
#include <evidence/posterior/detail/covariance.hpp>
#include <evidence/posterior/detail/sampling.hpp>

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

namespace evidence::detail {

/// Under a link these are in the target's units, to first order: the correlations are those of the
/// function, and the variances are exact.
template <class Scalar>
Matrix<Scalar> additive_covariance(const AdditiveState<Work<Scalar>>& state,
                                   const View<Scalar>& rows, bool with_noise) {
  using Real = Work<Scalar>;
  const TermModel<Real>& model = state.function();
  const ModelInputs<Scalar> inputs(state, rows);
  const View<Real>& x = inputs.view.dense;
  const Vector<Real> means = model.means(x);
  Matrix<Real> sum = model.with_design(x, [&](const Design<Real>& design) {
    return joint_covariance<Real>(model.gaussian, design, false);
  });
  subtract_multiple<Real>(sum.data(), model.covariance_beyond(x).data(), sum.size(), -1);
  if (model.levels) {
    const Matrix<Real> z = model.split->level_values(x);
    const Vector<Index> levels = tabulate(x.rows, [&](Index i) { return model.level_of(x, i); });
    for (Index b = 0; b < x.rows; ++b) {
      for (Index a = 0; a < x.rows && levels(b) >= 0; ++a)
        sum(a, b) += levels(a) == levels(b)
                         ? model.levels->own_covariance(levels(a), &z(0, a), &z(0, b))
                         : 0;
    }
  }

  const auto predictive = state.predictive();
  const Vector<Real> noise = state.typical_scales(x, means);
  Vector<Real> own(x.rows);
  const Vector<Real> slopes = tabulate(x.rows, [&](Index i) -> Real {
    const LatentRow<Real> row{means(i), sum(i, i), noise(i)};
    const TargetMoments<Real> target =
        predictive ? predictive->moments(row)
                   : TargetMoments<Real>{row.mean, row.variance + row.noise, row.variance};
    own(i) = with_noise ? target.variance : target.latent_variance;
    return row.variance > 0 ? std::sqrt(target.latent_variance / row.variance) : 0;
  });
  return tabulate(x.rows, x.rows, [&](Index i, Index j) {
    return static_cast<Scalar>(i == j ? own(i) : sum(i, j) * (slopes(i) * slopes(j)));
  });
}

/// Adds the draws of what lies beyond the data, which is independent of the weights.
template <class Real>
void draw_beyond(const TermModel<Real>& model, const View<Real>& x, std::uint64_t seed,
                 Matrix<Real>& values) {
  const Vector<Real> variances = model.variances_beyond(x);
  std::vector<Index> rows;
  for (Index i = 0; i < x.rows; ++i) {
    if (variances(i) > 0) rows.push_back(i);
  }
  const Index size = count_of(rows);
  require_square_memory(model.gaussian, "the draws beyond the data", size, size);
  const Matrix<Real> outside =
      tabulate(size, x.cols, [&](Index i, Index j) { return x(item(rows, i), j); });
  const Vector<Real> rounding =
      tabulate(size, [&](Index i) { return 4096 * epsilon<Real> * variances(item(rows, i)); });
  const Matrix<Real> root =
      pivoted_cholesky(model.covariance_beyond(view_of(outside)), rounding, size).rows;
  Normals normal(stirred(seed, 0));
  for (Index k = 0; k < values.cols(); ++k) {
    for (Index j = 0; j < root.cols(); ++j) {
      const auto z = static_cast<Real>(normal());
      for (Index i = 0; i < size; ++i) values(item(rows, i), k) += root(i, j) * z;
    }
  }
}

/// In the target's units: a probability, or a count for an exposure of 1.
template <class Scalar>
Matrix<Scalar> additive_draws(const AdditiveState<Work<Scalar>>& state, const View<Scalar>& rows,
                              Index count, std::uint64_t seed) {
  using Real = Work<Scalar>;
  const TermModel<Real>& model = state.function();
  const ModelInputs<Scalar> inputs(state, rows);
  const View<Real>& x = inputs.view.dense;
  Vector<Real> shifts = model.means(x);
  const Vector<Real> scales = state.typical_scales(x, shifts);
  Matrix<Real> values = model.with_design(x, [&](const Design<Real>& design) {
    subtract_multiple<Real>(shifts.data(), predict_mean<Real>(model.gaussian, design).data(),
                            x.rows, 1);
    return draw_functions<Real>(model.gaussian, design, count, seed);
  });
  draw_beyond(model, x, seed, values);

  const Matrix<Real> z = model.split->level_values(x);
  const auto predictive = state.predictive();
  for (Index i = 0; i < x.rows; ++i) {
    const Index level = model.levels ? model.level_of(x, i) : -1;
    // A level's own normals come from a seed of its own, so all its rows share them.
    std::optional<Normals> normal;
    if (level >= 0) normal.emplace(stirred(stirred(seed, 1), static_cast<std::uint64_t>(level)));
    for (Index k = 0; k < count; ++k) {
      Real& value = values(i, k) += shifts(i);
      for (Index j = 0; j < z.rows() && normal; ++j)
        value += model.levels->rooted(level, &z(0, i), j) * static_cast<Real>((*normal)());
      if (predictive) value = predictive->latent_quantile({value, 0, scales(i)}, {});
    }
  }
  return narrowed<Scalar>(values);
}

EVIDENCE_ENTRY_POINT(Matrix<double> additive_covariance<double>(const AdditiveState<double>&,
                                                                const View<double>&, bool));
EVIDENCE_ENTRY_POINT(Matrix<double> additive_draws<double>(const AdditiveState<double>&,
                                                           const View<double>&, Index,
                                                           std::uint64_t));

}  // namespace evidence::detail
