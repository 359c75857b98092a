#include "support/catch.hpp"
#include "support/models.hpp"

#include <evidence/compare.hpp>

#include <cmath>
#include <memory>
#include <vector>

namespace density_test {

namespace ev = evidence;
using namespace support;

const double pi = std::acos(-1.0);

ev::PointPrediction<double> point(double latent, double noise, double freedom) {
  return ev::detail::Access::make<ev::PointPrediction<double>>(
      0.0, latent, noise, std::make_shared<ev::detail::StudentPredictive<double>>(freedom));
}

TEST_CASE("a posterior's density and cdf are the normal's") {
  const Problem line = noisy_line();
  const auto model = ev::fit(line.x, line.t).posterior();
  const auto all = model.predict(line.x);
  const VectorXd t = all.mean() - 2 * all.stddev();
  CHECK(relative_error(all.cdf(t), VectorXd::Constant(20, 0.022750131948179195)) < 1e-12);
  CHECK(relative_error(all.log_density(t), -2 - (2 * pi * all.variance().array()).log() / 2) <
        1e-12);
  const auto one = model.predict_one(line.x.row(3));
  CHECK_THAT(one.log_density(t(3)), WithinRel(all.log_density(t)(3), 1e-12));
  CHECK_THAT(one.cdf(one.mean() - 30 * one.stddev()), WithinRel(4.906713927148187e-198, 1e-10));
  CHECK_THROWS_SAYING(all.cdf(t.head(3)), ev::InvalidArgument, "t has 3 rows, but must have 20");
  CHECK_THROWS_SAYING(one.log_density(NAN), ev::InvalidArgument, "t must be finite");

  const auto certain = point(0, 0, HUGE_VAL);
  CHECK(certain.log_density(0) == HUGE_VAL);
  CHECK(certain.log_density(1) == -HUGE_VAL);
  CHECK(certain.cdf(0) == 1);
  CHECK(certain.cdf(-1) == 0);
  const auto unbounded = point(HUGE_VAL, 1, GENERATE(4.0, HUGE_VAL));
  CHECK(unbounded.log_density(1) == -HUGE_VAL);
  CHECK(unbounded.cdf(1) == 0.5);
}

TEST_CASE("under heavy noise a new target is Student's t, whose scale includes the function's") {
  // With 4 degrees of freedom the density is 3/8 (1 + z^2/4)^(-5/2), and has a closed integral.
  const auto prediction = point(1, 3, 4);
  for (const double z : {0.0, 0.7, -3.0, 25.0, 1e4}) {
    const double base = 1 + z * z / 4;
    CHECK_THAT(prediction.log_density(2 * z),
               WithinRel(std::log(3.0 / 8 / 2) - 2.5 * std::log(base), 1e-10));
    CHECK_THAT(prediction.cdf(2 * z),
               WithinAbs(0.5 + 0.375 * z / std::sqrt(base) * (1 - z * z / (12 * base)), 1e-12));
  }
  CHECK_THAT(prediction.cdf(prediction.interval(0.9).lower()), WithinRel(0.05, 1e-10));
  CHECK_THAT(prediction.variance(), WithinRel(8.0, 1e-14));
  CHECK(prediction.latent_variance() == 1);
}

TEST_CASE("an averaged prediction's density and cdf are its parts', by their probabilities") {
  const Problem line = noisy_line();
  const std::vector<ev::Model<double>> models{
      ev::fit(line.x, line.t), ev::fit(ev::PolynomialBasis<double>(3), line.x, line.t)};
  const auto comparison = ev::compare(models);
  const VectorXd x = VectorXd::LinSpaced(3, 0, 3);
  const VectorXd t = 2 * x.array() + 1.1;
  const VectorXd shares = comparison.probabilities();
  const auto first = models[0].predict(x);
  const auto second = models[1].predict(x);
  const auto averaged = comparison.predict(x);
  CHECK(relative_error(averaged.log_density(t).array().exp(),
                       shares(0) * first.log_density(t).array().exp() +
                           shares(1) * second.log_density(t).array().exp()) < 1e-12);
  CHECK(relative_error(averaged.cdf(t), shares(0) * first.cdf(t) + shares(1) * second.cdf(t)) <
        1e-12);
  CHECK(averaged.log_density(VectorXd::Constant(3, 1e6)).allFinite());
}

TEST_CASE("an average takes parts with heavy noise") {
  using Many = ev::Prediction<double>;
  const auto part = [](double mean, double freedom) {
    const VectorXd one = VectorXd::Ones(1);
    return ev::detail::Access::make<Many>(
        VectorXd(mean * one), one, one,
        std::make_shared<ev::detail::StudentPredictive<double>>(freedom));
  };
  const auto averaged = ev::detail::Access::make<ev::AveragedPrediction<double>>(
      std::vector<std::pair<double, Many>>{{0.9, part(0, HUGE_VAL)}, {0.1, part(5, 3)}});
  const auto interval = averaged.interval(0.999);
  CHECK_THAT(averaged.cdf(interval.lower())(0), WithinRel(0.0005, 1e-9));
  CHECK_THAT(averaged.cdf(interval.upper())(0), WithinRel(0.9995, 1e-12));
}

TEST_CASE("the rule for normal averages gives the normal's moments") {
  double total = 0;
  double sixth = 0;
  double exponential = 0;
  for (const auto& [z, weight] : ev::detail::normal_nodes<double, 32>()) {
    total += weight;
    sixth += weight * std::pow(z, 6);
    exponential += weight * std::exp(2 * z);
  }
  CHECK_THAT(total, WithinRel(1, 1e-12));
  CHECK_THAT(sixth, WithinRel(15, 1e-12));
  CHECK_THAT(exponential, WithinRel(std::exp(2.0), 1e-12));
  CHECK_THAT(ev::detail::log_gamma(6.0), WithinRel(std::log(120.0), 1e-13));
}

TEST_CASE("the search among whole numbers ends on the least, from any guess") {
  for (const double least : {0.0, 1.0, 7.0, 1e9}) {
    for (const double guess : {-3.0, 0.0, 6.5, 7.0, 400.0, 1e12}) {
      const auto is_enough = [&](double t) { return t >= least; };
      CHECK(ev::detail::least_whole<double>(is_enough, guess, 2.5) == least);
    }
  }
}

}  // namespace density_test
