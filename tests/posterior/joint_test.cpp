#include <evidence/inspect.hpp>

#include "support/catch.hpp"
#include "support/settings.hpp"

#include <cmath>

namespace joint_test {

namespace ev = evidence;
using namespace support;

TEST_CASE("the joint covariance and the equivalent kernel equal their dense definitions") {
  const int seed = GENERATE(range(0, 72));
  CAPTURE(seed);
  const Setting s(seed);
  const Problem& p = s.problem;
  const auto model = s.fit();
  const Textbook dense = s.dense(s.precisions);
  const MatrixXd x = Random(seed).normal(4, p.x.cols());

  // The value midway between two points is the mean of theirs, which gives the covariance.
  const VectorXd own = dense.latent_variance(s.scaled(x));
  MatrixXd expected(4, 4);
  for (Index j = 0; j < 4; ++j) {
    const MatrixXd midway = (x.rowwise() + x.row(j)) / 2;
    expected.col(j) =
        2 * dense.latent_variance(s.scaled(midway)).array() - (own.array() + own(j)) / 2;
  }
  CHECK(relative_error(ev::latent_covariance(model, x), expected) < 1e-10);
  const double level = seed % 3 == 2 ? 1 / s.precisions.sum() : 0;
  CHECK(relative_error(ev::equivalent_kernel(model, x, x), s.beta() * expected.array() + level) <
        1e-10);
  expected.diagonal().array() += 1 / s.beta() / std::exp(s.precisions.array().log().mean());
  CHECK(relative_error(ev::predictive_covariance(model, x), expected) < 1e-10);

  const MatrixXd smoother = ev::equivalent_kernel(model, x, p.x) * s.precisions.asDiagonal();
  CHECK(relative_error(smoother * VectorXd(p.t - p.x * s.prior_mean),
                       dense.predictive_mean(s.scaled(x))) < 1e-9);
}

TEST_CASE("the equivalent kernel holds at both boundaries") {
  const Problem p = linear_problem(1, 5, 9);
  const ev::Posterior<double> exact(spectrum_of(p), {ev::Alpha{1}, ev::Beta{HUGE_VAL}});
  CHECK(relative_error(ev::equivalent_kernel(exact, p.x, p.x), MatrixXd::Identity(5, 5)) < 1e-12);
  CHECK(ev::predictive_covariance(exact, p.x).norm() < 1e-20);
  const ev::Posterior<double> level(spectrum_of(p), {ev::Alpha{HUGE_VAL}, ev::Beta{2}});
  CHECK(ev::equivalent_kernel(level, p.x, p.x) == MatrixXd::Constant(5, 5, 0.2));
  CHECK(ev::latent_covariance(level, p.x) == MatrixXd::Constant(5, 5, 0.1));
  CHECK(ev::latent_covariance(level, MatrixXd(0, 9)).size() == 0);
  CHECK_THROWS_SAYING(ev::latent_covariance(level, p.t), ev::InvalidArgument, "must have 9");
}

}  // namespace joint_test
