#pragma once

#include <evidence/additive/term.hpp>

#include <Eigen/Core>

#include <cmath>
#include <random>
#include <vector>

namespace measure {

/// The test problem of Gu and Wahba, which mgcv calls gamSim(1). Its last input has no effect.
struct FourSmooths {
  Eigen::MatrixXd x;
  Eigen::VectorXd truth;
  Eigen::VectorXd t;

  explicit FourSmooths(Eigen::Index rows) : x(rows, 4), truth(rows), t(rows) {
    std::mt19937_64 engine(1);
    std::uniform_real_distribution<double> uniform;
    std::normal_distribution<double> noise(0, 2);
    for (Eigen::Index i = 0; i < rows; ++i) {
      for (Eigen::Index j = 0; j < 4; ++j) x(i, j) = uniform(engine);
      const double u = x(i, 2);
      truth(i) = 2 * std::sin(std::acos(-1) * x(i, 0)) + std::exp(2 * x(i, 1)) +
                 2e5 * std::pow(u, 11) * std::pow(1 - u, 6) + 1e4 * u * u * u * std::pow(1 - u, 10);
      t(i) = truth(i) + noise(engine);
    }
  }
};

inline std::vector<evidence::Term> four_smooths(Eigen::Index size) {
  using evidence::smooth;
  return {smooth(0, size), smooth(1, size), smooth(2, size), smooth(3, size)};
}

}  // namespace measure
