// A model's intervals allow for its estimated precisions.

#include "support/catch.hpp"
#include "support/models.hpp"

#include <evidence/evidence.hpp>
#include <evidence/io/json.hpp>

#include <cmath>

namespace few_rows_test {

namespace ev = evidence;
using namespace support;

template <class Prediction>
double mean_width(const Prediction& prediction) {
  const auto interval = prediction.interval(0.95);
  return (interval.upper().sum() - interval.lower().sum()) / static_cast<double>(prediction.size());
}

TEST_CASE("with few rows, intervals are about as wide as the exact predictive's") {
  const Index rows = GENERATE(5, 8, 15, 80);
  const int held = GENERATE(0, 1, 2);
  for (int seed = 0; seed < 4; ++seed) {
    CAPTURE(rows, held, seed);
    Random random(seed);
    const MatrixXd x = random.normal(rows, 5);
    const VectorXd t = x * random.normal(5) + 0.5 * random.normal(rows);
    ev::FitOptions options;
    if (held == 1) options.search.fixed_beta = 4;
    if (held == 2) options.search.fixed_alpha = 1;
    const auto model = ev::fit(x, t, options);
    const MatrixXd fresh = random.normal(10, 5);
    const auto prediction = model.predict(fresh);
    const double ratio = mean_width(prediction) / mean_width(model.predict_exact(fresh));
    CHECK(ratio > 0.85);
    CHECK(ratio < 1.3);
    CHECK(prediction.variance() == model.posterior().predict(fresh).variance());
    const auto one = model.predict_one(fresh.row(3));
    const double upper = prediction.interval(0.9).upper()(3);
    CHECK_THAT(one.cdf(upper), WithinRel(0.95, 1e-10));
    CHECK_THAT((one.cdf(upper + 1e-5) - one.cdf(upper - 1e-5)) / 2e-5,
               WithinRel(std::exp(one.log_density(upper)), 1e-6));
  }
}

TEST_CASE("unpenalised columns get the interval of least squares") {
  const MatrixXd x = VectorXd::LinSpaced(6, 0, 5);
  const VectorXd t{{0.3, 0.8, 2.4, 2.9, 3.7, 5.2}};
  const auto one = ev::fit_groups(x, t, {{"line", {0}, false}}).predict_one(7);
  // 2.776 is Student's 97.5% point on four degrees of freedom.
  CHECK_THAT(one.interval(0.95).upper() - one.mean(), WithinRel(2.776 * one.stddev(), 0.01));
}

TEST_CASE("ARD doubts its pruned weights outside its data, before and after saving") {
  const Index rows = GENERATE(20, 200);
  const VectorXd x = VectorXd::LinSpaced(rows, 0, 1);
  const VectorXd t = (3 * x).array().sin() + 0.1 * Random(1).normal(rows).array();
  const auto model = ev::fit_ard(ev::GaussianBasis<double>(15, ev::Range{0, 2}), x, t);
  const VectorXd far = VectorXd::LinSpaced(8, 1.3, 2);
  const auto band = model.predict(far).interval(0.95);
  for (Index i = 0; i < far.size(); ++i) CHECK(band.lower()(i) < std::sin(3 * far(i)));
  CHECK(mean_width(model.predict(x)) < 0.6);
  const auto loaded = ev::from_json<ev::RelevanceModel<double>>(ev::to_json(model));
  CHECK_THAT(loaded.predict_one(far(2)).interval(0.95).lower(), WithinRel(band.lower()(2), 1e-10));
}

TEST_CASE("a prediction that is given no precision is for a typical fitted row") {
  const Problem p = linear_problem(3, 30, 2);
  const ev::Precisions tight(VectorXd::Constant(30, 1e4).eval());
  const auto check = [&](const auto& weighted, const auto& plain) {
    CHECK(relative_error(weighted.predict(p.x).variance(), plain.predict(p.x).variance()) < 1e-5);
    CHECK_THAT(weighted.predict_one(p.x.row(0)).interval(0.9).upper(),
               WithinRel(plain.predict_one(p.x.row(0)).interval(0.9).upper(), 1e-5));
  };
  check(ev::fit(p.x, p.t, tight), ev::fit(p.x, p.t));
  check(ev::fit_ard(p.x, p.t, tight), ev::fit_ard(p.x, p.t));
}

TEST_CASE("the RVM does not pass through copies of its rows") {
  Random random(2);
  const VectorXd x = VectorXd::LinSpaced(20, 0, 1);
  const VectorXd t = (6 * x).array().sin() + 0.3 * random.normal(20).array();
  const ev::GaussianKernel kernel{0.08};
  const auto expected = ev::fit_rvm(kernel, x, t).predict(x);
  VectorXd thrice(60);
  VectorXd targets(60);
  for (Index i = 0; i < 60; ++i) {
    thrice(i) = x(i % 20) + random.uniform(0, 1e-6);
    targets(i) = t(i % 20) + random.uniform(0, 1e-4);
  }
  const ev::Counts counts(VectorXd::Constant(20, 5).eval());
  const auto counted = ev::fit_rvm(kernel, x, t, counts);
  for (const auto& model : {ev::fit_rvm(kernel, thrice, targets), counted}) {
    CHECK(relative_error(model.predict(x).mean(), expected.mean()) < 0.01);
    CHECK(relative_error(model.predict(x).stddev(), expected.stddev()) < 0.01);
  }
  CHECK_THAT(ev::leave_one_out(counted, x, t, counts).rms_error(),
             WithinRel(ev::leave_one_out(ev::fit_rvm(kernel, x, t), x, t).rms_error(), 1e-6));
}

}  // namespace few_rows_test
