#pragma once

// The model with an alpha for each column, as a Gaussian process over all N targets.

#include <evidence/fit_relevance.hpp>

#include <Eigen/Cholesky>

#include <cmath>
#include <vector>

#include "support/catch.hpp"
#include "support/problems.hpp"

namespace dense {

namespace ev = evidence;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using support::Problem;
using support::relative_error;
using Model = ev::RelevanceModel<double>;
using Indices = std::vector<Index>;

inline ev::RelevanceOptions with(ev::Intercept intercept, bool standardize = false) {
  return {intercept, standardize};
}

/// Over the weights and then the intercept.
struct Answer {
  double log_evidence;
  VectorXd mean;
  MatrixXd covariance;
};

/// An alpha of 0 is a unit flat prior. `noise` is each row's variance.
inline Answer solve(Problem data, ev::Intercept intercept, const VectorXd& alphas,
                    const VectorXd& noise) {
  const Index rows = data.x.rows();
  const Index cols = data.x.cols();
  if (intercept == ev::Intercept::centered) {
    const VectorXd shares = noise.cwiseInverse() / noise.cwiseInverse().sum();
    for (Index j = 0; j < cols; ++j) data.x.col(j).array() -= shares.dot(data.x.col(j));
    data.t.array() -= shares.dot(data.t);
  }
  MatrixXd phi = MatrixXd::Ones(rows, cols + 1);
  phi.leftCols(cols) = data.x;
  MatrixXd prior = MatrixXd::Zero(cols + 1, cols + 1);
  MatrixXd pick = prior;  // The flat weights, and zero columns for the others.
  for (Index j = 0; j <= cols; ++j) {
    const bool is_flat = j < cols ? alphas(j) == 0 : intercept == ev::Intercept::flat;
    pick(j, j) = is_flat ? 1 : 0;
    // A flat prior absorbs any Gaussian added to it, which keeps C regular without noise.
    if (is_flat) prior(j, j) = 1 / phi.col(j).squaredNorm();
    if (!is_flat && j < cols) prior(j, j) = 1 / alphas(j);
  }
  const auto times = [](const MatrixXd& a, const MatrixXd& b) -> MatrixXd { return a * b; };
  const MatrixXd identity = MatrixXd::Identity(cols + 1, cols + 1);
  const MatrixXd shared = times(prior, phi.transpose());
  MatrixXd c = times(phi, shared);
  c.diagonal() += noise;
  const Eigen::LLT<MatrixXd> outer(c);
  const MatrixXd inverse = outer.solve(MatrixXd(MatrixXd::Identity(rows, rows)));
  const MatrixXd flat = times(phi, pick);
  const MatrixXd pull = times(flat.transpose(), inverse);
  const Eigen::LLT<MatrixXd> inner(MatrixXd(times(pull, flat) + identity - pick));
  const MatrixXd flat_covariance = times(pick, inner.solve(identity));
  const VectorXd flat_mean = times(flat_covariance, times(pull, data.t));
  const VectorXd residual = data.t - times(flat, flat_mean);
  const MatrixXd gain = times(shared, inverse);
  const MatrixXd lever = pick - times(gain, flat);

  const double freedom = static_cast<double>(rows) - pick.sum();
  const double energy = times(residual.transpose(), times(inverse, residual))(0);
  return {-(freedom * std::log(2 * std::acos(-1.0)) + energy) / 2 -
              outer.matrixLLT().diagonal().array().log().sum() -
              inner.matrixLLT().diagonal().array().log().sum(),
          flat_mean + times(gain, residual),
          prior - times(gain, shared.transpose()) +
              times(lever, times(flat_covariance, lever.transpose()))};
}

inline double log_evidence(const Problem& data, ev::Intercept intercept, const VectorXd& alphas,
                           double beta) {
  return solve(data, intercept, alphas, VectorXd::Constant(data.t.size(), 1 / beta)).log_evidence;
}

/// Checks all that a linear model reports against the dense formulas at its alphas and beta.
inline void check_model(const Model& model, const Problem& data, ev::Intercept intercept,
                        const VectorXd& precisions, double tolerance = 1e-7) {
  const Index cols = data.x.cols();
  const Answer answer =
      solve(data, intercept, model.alphas(), (model.beta() * precisions).cwiseInverse());
  CHECK_THAT(model.log_evidence(), WithinAbs(answer.log_evidence, tolerance));
  const auto posterior = model.posterior();
  const MatrixXd covariance = answer.covariance.topLeftCorner(cols, cols);
  CHECK(relative_error(posterior.mean(), answer.mean.head(cols)) < tolerance);
  CHECK(relative_error(posterior.covariance(), covariance) < tolerance);
  CHECK(relative_error(posterior.stddev().cwiseAbs2(), covariance.diagonal()) < tolerance);
  for (const Index j : model.active()) {
    CHECK_THAT(model.gammas()(j), WithinAbs(1 - model.alphas()(j) * covariance(j, j), tolerance));
  }
  if (intercept == ev::Intercept::centered) return;

  CHECK(relative_error(posterior.intercept(), answer.mean(cols)) < tolerance);
  CHECK(relative_error(posterior.intercept_variance(), answer.covariance(cols, cols)) < tolerance);
  MatrixXd phi = support::Random(99).normal(3, cols + 1);
  phi.col(cols).setOnes();
  const auto prediction =
      model.predict(MatrixXd(phi.leftCols(cols)), ev::Precisions(VectorXd::Ones(3).eval()));
  for (Index i = 0; i < phi.rows(); ++i) {
    const VectorXd row = phi.row(i).transpose();
    const double variance = row.dot(VectorXd(answer.covariance * row)) + 1 / model.beta();
    CHECK_THAT(prediction.mean()(i), WithinAbs(row.dot(answer.mean), 10 * tolerance));
    CHECK(relative_error(prediction.variance()(i), variance) < tolerance);
  }
}

inline void check_model(const Model& model, const Problem& data,
                        ev::Intercept intercept = ev::Intercept::flat) {
  check_model(model, data, intercept, VectorXd::Ones(data.t.size()));
}

/// The most that the log evidence gains from a change in the alpha of one of these sets of columns.
inline double best_alpha_gain(const Model& model, const Problem& data, ev::Intercept intercept,
                              const std::vector<Indices>& sets) {
  double best = -HUGE_VAL;
  for (const Indices& set : sets) {
    const double alpha = model.alphas()(set.front());
    std::vector<double> trials{HUGE_VAL, 0.5 * alpha, 0.99 * alpha, 1.01 * alpha, 2 * alpha};
    if (std::isinf(alpha)) trials = {0.01, 1, 30, 1e3, 1e5};
    for (const double trial : trials) {
      VectorXd alphas = model.alphas();
      for (const Index j : set) alphas(j) = trial;
      best = std::max(best, log_evidence(data, intercept, alphas, model.beta()));
    }
  }
  return best - model.log_evidence();
}

/// The same, or from a change in beta.
inline double best_single_gain(const Model& model, const Problem& data, ev::Intercept intercept,
                               const std::vector<Indices>& sets) {
  double best = best_alpha_gain(model, data, intercept, sets);
  for (const double factor : {0.99, 1.01}) {
    const double value = log_evidence(data, intercept, model.alphas(), factor * model.beta());
    best = std::max(best, value - model.log_evidence());
  }
  return best;
}

inline std::vector<Indices> singletons(Index count) {
  std::vector<Indices> sets;
  for (Index j = 0; j < count; ++j) sets.push_back({j});
  return sets;
}

/// Correlated columns, of which the first three matter.
inline Problem sparse_problem(int seed, Index rows, Index cols, double noise = 0.3) {
  support::Random random(seed);
  Problem data{random.normal(rows, cols), noise * random.normal(rows)};
  const VectorXd common = 0.5 * random.normal(rows).array() + 1;
  for (Index j = 0; j < cols; ++j) data.x.col(j) += common;
  data.t += 2 * data.x.col(0) - 1.5 * data.x.col(1) + data.x.col(2);
  return data;
}

/// Each row as often as its count says.
inline Problem repeated(const Problem& data, const VectorXd& counts) {
  const auto rows = static_cast<Index>(counts.sum());
  Problem copies{MatrixXd(rows, data.x.cols()), VectorXd(rows)};
  for (Index i = 0, next = 0; i < counts.size(); ++i) {
    for (int copy = 0; copy < counts(i); ++copy, ++next) {
      copies.x.row(next) = data.x.row(i);
      copies.t(next) = data.t(i);
    }
  }
  return copies;
}

/// 0, 1, 2, 0, 1, 2, ...
inline VectorXd cycling_counts(Index rows) {
  VectorXd counts(rows);
  for (Index i = 0; i < rows; ++i) counts(i) = static_cast<double>(i % 3);
  return counts;
}

inline void check_same(const Model& a, const Model& b, const MatrixXd& x, double tolerance) {
  CHECK(a.active() == b.active());
  CHECK_THAT(a.log_evidence(), WithinAbs(b.log_evidence(), tolerance));
  CHECK(relative_error(a.predict(x).mean(), b.predict(x).mean()) < tolerance);
  CHECK(relative_error(a.predict(x).variance(), b.predict(x).variance()) < tolerance);
}

}  // namespace dense
