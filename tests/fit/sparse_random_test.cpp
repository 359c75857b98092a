#include "support/catch.hpp"
#include "support/models.hpp"

#include <Eigen/SparseCore>

#include <cmath>

namespace fit_sparse_random_test {

namespace ev = evidence;
using namespace support;

/// Columns of every density and of odd units, some of them indicators, sums of earlier ones, or far
/// from the origin.
MatrixXd awkward_design(Random& random) {
  MatrixXd x = MatrixXd::Zero(random.between(30, 200), random.between(1, 12));
  for (Index j = 0; j < x.cols(); ++j) {
    const Index kind = random.between(0, j > 0 ? 4 : 2);
    const double density = random.uniform(0, 1.2);
    const double unit = std::ldexp(1.0, static_cast<int>(random.between(-8, 8)));
    const Index earlier = random.between(0, std::max<Index>(j - 1, 0));
    for (Index i = 0; i < x.rows(); ++i) {
      const double value = unit * static_cast<double>(random.between(-1000, 1000));
      if (kind == 3) x(i, j) = x(i, earlier) + x(i, j - 1);
      if (kind == 4) x(i, j) = x(i, earlier) == 0 ? 1 : 0;
      if (kind >= 3 || random.uniform() > density) continue;
      x(i, j) = kind == 0 ? value : kind == 1 ? 1 : value + 1e6 * unit;
    }
  }
  return x;
}

TEST_CASE("sparse and dense fits agree on random awkward designs") {
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const MatrixXd x = awkward_design(random);
    const double noise = std::pow(10, random.uniform(-2, 2));
    const VectorXd t = x * random.normal(x.cols()) + noise * random.normal(x.rows());
    VectorXd weights(x.rows());
    for (double& weight : weights) weight = std::pow(10, (seed % 3) * random.uniform(-2, 2));
    auto options = with(seed % 4 == 0 ? ev::Intercept::none : ev::Intercept::flat);
    options.standardize = seed % 5 == 0;

    const auto sparse =
        ev::fit(Eigen::SparseMatrix<double>(x.sparseView()), t, options, ev::Precisions(weights));
    options.solver = ev::Solver::careful;
    const auto dense = ev::fit(x, t, options, ev::Precisions(weights));
    CHECK(sparse.spectrum().rank() == dense.spectrum().rank());
    CHECK(sparse.termination() == dense.termination());
    const double allowed = 1e-9 + 10 * dense.result().estimated_error();
    CHECK(relative_error(sparse.beta(), dense.beta()) < allowed);
    CHECK(relative_error(sparse.predict_mean(x), dense.predict_mean(x)) < allowed);
  }
}

}  // namespace fit_sparse_random_test
