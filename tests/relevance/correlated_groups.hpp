#pragma once

// Seeded problems whose groups compete, and a plain optimiser of their dense evidence.

#include <evidence/relevance/options.hpp>

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "../support/problems.hpp"

namespace correlated_groups {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

struct Problem : support::Problem {
  std::vector<evidence::Group> groups;
};

/// 2 to 8 groups of 1 to 10 columns in units of their own. All mix the same few factors, which
/// have up to 99.9% of a column's variance. About a third of the groups have no effect.
inline Problem problem(int seed, Index most_rows = 80) {
  support::Random random(seed);
  const Index rows = random.between(15, most_rows);
  const MatrixXd factors = random.normal(rows, random.between(1, 6));
  Problem data{{MatrixXd(rows, 0), std::pow(10, random.uniform(-1.5, 0.5)) * random.normal(rows)},
               {}};
  for (Index g = random.between(2, 8); g > 0; --g) {
    const Index width = random.between(1, 10);
    MatrixXd columns = factors * random.normal(factors.cols(), width);
    columns += std::pow(10, random.uniform(-1.3, 0.3)) * random.normal(rows, width);
    const double size = random.uniform() < 0.35 ? 0 : std::pow(10, random.uniform(-1, 0.5));
    data.t += columns * MatrixXd(size * random.normal(width));
    data.groups.push_back({std::to_string(g), {}});
    for (Index j = 0; j < width; ++j) data.groups.back().columns.push_back(data.x.cols() + j);
    data.x.conservativeResize(rows, data.x.cols() + width);
    data.x.rightCols(width) = std::pow(10, random.uniform(-1, 1)) * columns;
  }
  return data;
}

/// ln N(t | 0, (I + sum_g exp(rho_g) K_g) / beta) at the best beta, with no intercept.
class DenseEvidence {
 public:
  explicit DenseEvidence(const Problem& data) : t_(data.t) {
    for (const evidence::Group& group : data.groups) {
      const MatrixXd phi =
          data.x.middleCols(group.columns.front(), static_cast<Index>(group.columns.size()));
      const MatrixXd kernel = phi * MatrixXd(phi.transpose());
      kernels_.emplace_back(kernel / kernel.diagonal().mean());
    }
  }

  /// The highest that BFGS reaches from this many random starts.
  double maximum(int starts) const {
    support::Random random(0);
    double best = -HUGE_VAL;
    for (int start = 0; start < starts; ++start) {
      best = std::max(best, climb(3 * random.normal(static_cast<Index>(kernels_.size()))));
    }
    return best;
  }

 private:
  struct Point {
    double value;
    VectorXd gradient;
  };

  Point at(const VectorXd& rho) const {
    if (rho.maxCoeff() > 20) return {-HUGE_VAL, rho};  // Beyond this, C loses the I to rounding.
    const MatrixXd identity = MatrixXd::Identity(t_.size(), t_.size());
    const MatrixXd* kernels = kernels_.data();
    MatrixXd c = identity;
    for (Index g = 0; g < rho.size(); ++g) c += std::exp(rho(g)) * kernels[g];
    const Eigen::LLT<MatrixXd> cholesky(c);
    const MatrixXd inverse = cholesky.solve(identity);
    const VectorXd pull = cholesky.solve(MatrixXd(t_));
    const auto n = static_cast<double>(t_.size());
    const double beta = n / t_.dot(pull);
    Point point{n / 2 * (std::log(beta / (2 * std::acos(-1.0))) - 1) -
                    cholesky.matrixLLT().diagonal().array().log().sum(),
                rho};
    for (Index g = 0; g < rho.size(); ++g) {
      const double twice =
          beta * pull.dot(VectorXd(kernels[g] * pull)) - inverse.cwiseProduct(kernels[g]).sum();
      point.gradient(g) = std::exp(rho(g)) * twice / 2;
    }
    return point;
  }

  double climb(VectorXd rho) const {
    MatrixXd metric = MatrixXd::Identity(rho.size(), rho.size());
    Point point = at(rho);
    for (int iteration = 0; iteration < 200 && point.gradient.norm() > 1e-4; ++iteration) {
      VectorXd step = metric * point.gradient;
      step *= std::min(1.0, 3 / step.norm());
      Point next = at(rho + step);
      for (int cut = 0; cut < 20 && !(next.value > point.value); ++cut)
        next = at(rho + (step /= 2));
      if (!(next.value > point.value)) break;
      const VectorXd change = point.gradient - next.gradient;
      const VectorXd mapped = metric * change;
      const double bend = step.dot(change);
      for (Index j = 0; j < rho.size() && bend > 0; ++j) {
        metric.col(j) +=
            (step * ((1 + change.dot(mapped) / bend) * step(j) - mapped(j)) - mapped * step(j)) /
            bend;
      }
      rho += step;
      point = next;
    }
    return point.value;
  }

  VectorXd t_;
  std::vector<MatrixXd> kernels_;
};

}  // namespace correlated_groups
