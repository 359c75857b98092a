#pragma once

// Five designs of the kinds that people fit: correlated, or of deficient rank.

#include "measure.hpp"

#include <cmath>
#include <random>

namespace measure {

class Draws {
 public:
  Eigen::MatrixXd normal(Index rows, Index cols = 1) {
    return Eigen::MatrixXd::NullaryExpr(rows, cols, [&] { return normal_(engine_); });
  }
  double uniform() { return std::uniform_real_distribution<double>()(engine_); }

 private:
  std::mt19937_64 engine_{1};
  std::normal_distribution<double> normal_;
};

inline double bump(double distance, double width) {
  return std::exp(-distance * distance / (2 * width * width));
}

/// A network's last layer: max(0, W x + 3g) of 8 normal inputs.
inline Problem last_layer() {
  Draws draws;
  Eigen::MatrixXd x = draws.normal(20'000, 8).lazyProduct(draws.normal(8, 1000));
  const Eigen::VectorXd biases = 3 * draws.normal(x.cols());
  for (Index j = 0; j < x.cols(); ++j) x.col(j) = (x.col(j).array() + biases(j)).max(0);
  const Eigen::VectorXd weights = draws.normal(x.cols()) / std::sqrt(1000);
  return {x, x * weights + 0.3 * draws.normal(x.rows())};
}

/// All levels of factors with 8, 40 and 200, and 8 normal columns.
inline Problem one_hot() {
  Draws draws;
  Eigen::MatrixXd x = Eigen::MatrixXd::Zero(100'000, 256);
  Index first = 0;
  for (const int levels : {8, 40, 200}) {
    for (Index i = 0; i < x.rows(); ++i)
      x(i, first + static_cast<Index>(levels * draws.uniform())) = 1;
    first += levels;
  }
  x.rightCols(8) = draws.normal(x.rows(), 8);
  const Eigen::VectorXd weights = draws.normal(x.cols());
  return {x, x * weights + draws.normal(x.rows())};
}

/// 128 Gaussians of width 0.02 on [0, 1], and sin 20u.
inline Problem bumps() {
  Draws draws;
  Eigen::MatrixXd x(200'000, 128);
  Eigen::VectorXd t = 0.3 * draws.normal(x.rows());
  for (Index i = 0; i < x.rows(); ++i) {
    const double u = draws.uniform();
    for (Index j = 0; j < x.cols(); ++j) x(i, j) = bump(u - static_cast<double>(j) / 127, 0.02);
    t(i) += std::sin(20 * u);
  }
  return {x, t};
}

/// Mixtures of 30 broad peaks, measured to 1e-4, and the amount of one of them.
inline Problem spectra() {
  Draws draws;
  Eigen::MatrixXd x = 1e-4 * draws.normal(500, 5000);
  Eigen::VectorXd amounts(x.rows());
  for (int peak = 0; peak < 30; ++peak) {
    for (double& amount : amounts) amount = draws.uniform();
    for (Index j = 0; j < x.cols(); ++j) {
      x.col(j) += amounts * bump(static_cast<double>(j) / 4999 - peak / 29.0, 1.0 / 30);
    }
  }
  return {x, amounts + 0.02 * draws.normal(x.rows())};
}

/// Genotypes 0, 1 and 2, with ten rows that occur twice.
inline Problem markers() {
  Draws draws;
  Eigen::MatrixXd x(1000, 5000);
  for (Index j = 0; j < x.cols(); ++j) {
    const double frequency = 0.05 + 0.45 * draws.uniform();
    const auto allele = [&] { return draws.uniform() < frequency ? 1 : 0; };
    for (double& genotype : x.col(j)) genotype = allele() + allele();
  }
  x.bottomRows(10) = x.topRows(10);
  const Eigen::VectorXd weights = draws.normal(x.cols());
  return {x, x * weights + 40 * draws.normal(x.rows())};
}

}  // namespace measure
