// Skewed noise, wild rows, and targets that are fitted on another scale.

#include "additive/learnt_support.hpp"

#include <evidence/compare.hpp>
#include <evidence/io/json.hpp>

#include <algorithm>
#include <vector>

namespace learnt {

const auto lognormal_amount = [](const VectorXd& x, auto& g) {
  return std::exp(1 + 2 * x(0) + 0.7 * g());
};
const auto mostly_zero = [](const VectorXd& x, auto& g) {
  const double size = 500 * std::exp(x(0) + 0.7 * g());
  return g() > 1 - 0.7 * x(0) ? size : 0;
};

ev::AdditiveOptions scaled(ev::Transform transform, ev::Noise noise = ev::Noise::even) {
  ev::AdditiveOptions options{noise};
  options.transform = transform;
  return options;
}

Model fit_amount(const Rows& rows, const ev::AdditiveOptions& options) {
  return ev::fit_additive({ev::smooth(0, 8)}, rows.x, rows.t, options);
}

TEST_CASE("under automatic noise the mean of a skewed target is its mean") {
  const bool has_zeros = GENERATE(false, true);
  const auto transform =
      GENERATE(ev::Transform::none, ev::Transform::automatic, ev::Transform::log);
  CAPTURE(has_zeros, transform);
  const auto draw = [&](Index rows, unsigned seed) {
    return has_zeros ? Rows(rows, 1, seed, mostly_zero) : Rows(rows, 1, seed, lognormal_amount);
  };
  const Rows rows = draw(600, 1);
  const Model model = fit_amount(rows, scaled(transform, ev::Noise::automatic));
  const auto prediction = model.predict(rows.x);
  CHECK_THAT(prediction.mean().sum(), WithinRel(rows.t.sum(), has_zeros ? 0.12 : 0.04));
  CHECK(prediction.median().sum() < 0.9 * prediction.mean().sum());
  CHECK(prediction.interval(0.99).lower().minCoeff() >= 0);
  CHECK_THAT(coverage(model, draw(1000, 2)), WithinAbs(0.955, 0.035));
  CHECK(model.predict_mean(rows.x) == prediction.mean());
  if (transform == ev::Transform::automatic)
    CHECK(model.transform() == (has_zeros ? ev::Transform::none : ev::Transform::log));

  const auto one = ev::from_json<Model>(ev::to_json(model)).predict_one(rows.x(5, 0));
  const double upper = prediction.interval(0.9).upper()(5);
  CHECK_THAT(one.cdf(upper), WithinRel(0.95, 1e-8));
  CHECK_THAT((one.cdf(upper * 1.0001) - one.cdf(upper * 0.9999)) / (2e-4 * upper),
             WithinRel(std::exp(one.log_density(upper)), 1e-5));
}

TEST_CASE("a transform is the plain fit on its scale, brought back") {
  const Rows rows(80, 1, 3, lognormal_amount);
  const bool is_log = GENERATE(true, false);
  const auto back = [&](double u) { return is_log ? std::exp(u) : u * u; };
  Rows moved = rows;
  double jacobian = 0;
  for (double& t : moved.t) {
    jacobian -= std::log(is_log ? t : 2 * std::sqrt(t));
    t = is_log ? std::log(t) : std::sqrt(t);
  }
  const Model model = fit_amount(rows, scaled(is_log ? ev::Transform::log : ev::Transform::sqrt));
  const Model plain = fit_amount(moved, {});
  CHECK_THAT(model.log_evidence(), WithinAbs(plain.log_evidence() + jacobian, 1e-6));
  CHECK_THAT(ev::leave_one_out(model, rows.x, rows.t).log_density(),
             WithinAbs(ev::leave_one_out(plain, moved.x, moved.t).log_density() + jacobian, 1e-6));
  const auto one = model.predict_one(0.7);
  const auto u = plain.predict_one(0.7);
  const double m = u.mean();
  const double v = u.variance();
  CHECK_THAT(one.median(), WithinRel(back(m), 1e-7));
  CHECK_THAT(one.interval(0.8).lower(), WithinRel(back(u.interval(0.8).lower()), 1e-7));
  CHECK_THAT(one.mean(), WithinRel(is_log ? std::exp(m + v / 2) : m * m + v, 1e-7));
  CHECK_THAT(
      one.variance(),
      WithinRel(is_log ? std::expm1(v) * std::exp(2 * m + v) : 4 * m * m * v + 2 * v * v, 1e-7));
  CHECK_THAT(ev::draw_functions(model, VectorXd::Constant(1, 0.7), 400, 1).sum() / 400,
             WithinRel(one.mean(), 0.02));
}

TEST_CASE("scales take zeros, refuse negative targets, and rank alike in any units") {
  Rows rows(100, 1, 4, lognormal_amount);
  rows.t(7) = rows.t(8) = 0;
  Rows cents = rows;
  cents.t *= 1e6;
  const auto transform = GENERATE(ev::Transform::log, ev::Transform::sqrt);
  const auto odds = [&](const Rows& own) {
    const auto fitted = [&](ev::Transform tried) {
      return ev::fit_additive({ev::fixed(0)}, own.x, own.t, scaled(tried));
    };
    const VectorXd shares =
        ev::compare({fitted(transform), fitted(ev::Transform::none)}).probabilities();
    return std::log(shares(0) / shares(1));
  };
  CHECK(odds(rows) > 5);
  CHECK_THAT(odds(cents), WithinAbs(odds(rows), 1e-6));
  const auto one = fit_amount(rows, scaled(transform)).predict_one(0.2);
  CHECK(std::isfinite(one.log_density(0)));
  CHECK_THAT(fit_amount(cents, scaled(transform)).predict_one(0.2).mean(),
             WithinRel(1e6 * one.mean(), 1e-6));
  rows.t(12) = -1;
  CHECK_THROWS_SAYING(fit_amount(rows, scaled(transform)), ev::InvalidArgument, "row 12");
}

TEST_CASE("one mistyped target is named, and terms are not chosen to pass through it") {
  const auto truth = [](const VectorXd& x, auto& g) {
    return std::sin(3 * x(0)) + x(1) + 0.3 * g();
  };
  Rows rows(60, 3, GENERATE(1U, 2U, 3U, 4U), truth);
  rows.t(0) = 100;
  const Model model = ev::fit_additive(rows.x, rows.t, {ev::Noise::automatic});
  CHECK(rms_error(model, {300, 3, 9, truth}) < 0.4);
  const std::vector<ev::Warning> found = ev::diagnose(model);
  REQUIRE(found.size() == 1);
  CHECK(found[0].rows() == std::vector<Index>{0});
  CHECK_THAT(found[0].finding(), ContainsSubstring("raise the average prediction by 1.6"));
}

TEST_CASE("automatic noise does not take a step for noise") {
  const auto step = [](const VectorXd& x, auto& /*g*/) { return 2 * x(0) + (x(0) > 0.65 ? 3 : 0); };
  const Rows rows(500, 1, 5, [&](const VectorXd& x, auto& g) { return step(x, g) + 0.3 * g(); });
  const auto error = [&](ev::Noise noise) {
    return rms_error(ev::fit_additive({ev::smooth(0, 40)}, rows.x, rows.t, {noise}),
                     {2000, 1, 6, step});
  };
  CHECK(error(ev::Noise::automatic) < 1.03 * error(ev::Noise::even));
}

TEST_CASE("rare counts leave the noise no smaller than the even fit's") {
  const Rows rows(1000, 1, 7, [](const VectorXd& /*x*/, auto& g) { return g() > 2.3 ? 1.0 : 0.0; });
  CHECK(fit_amount(rows, {ev::Noise::both}).noise_scale(rows.x).minCoeff() >
        0.99 * fit_amount(rows, {}).noise_scale(rows.x)(0));
}

TEST_CASE("near copies of rows count once") {
  const auto truth = [](const VectorXd& x, auto& g) { return std::sin(5 * x(0)) + 0.4 * g(); };
  const Rows distinct(20, 2, 8, truth);
  Rows thrice(60, 2, 9, [](const VectorXd& /*x*/, auto& g) { return 3e-4 * g(); });
  for (Index i = 0; i < 60; ++i) {
    thrice.t(i) += distinct.t(i % 20);
    for (Index j = 0; j < 2; ++j) thrice.x(i, j) = distinct.x(i % 20, j) + 1e-6 * thrice.x(i, j);
  }
  const auto one = ev::fit_additive(thrice.x, thrice.t).predict_one({0.4, 0.5});
  const auto expected = ev::fit_additive(distinct.x, distinct.t).predict_one({0.4, 0.5});
  CHECK_THAT(one.interval(0.95).upper(), WithinAbs(expected.interval(0.95).upper(), 0.01));
}

TEST_CASE("only the noise has heavy tails, not the offset of a new device") {
  Rows rows(480, 1, 10, [](const VectorXd& /*x*/, auto& g) { return 0.05 * g(); });
  for (Index i = 0; i < 480; ++i) {
    rows.x(i, 0) = static_cast<double>(i % 12);
    rows.t(i) += (i % 2 == 0 ? 0.5 : -0.5) + (i % 97 == 3 ? 5 : 0);
  }
  const auto one =
      ev::fit_additive({ev::factor(0)}, rows.x, rows.t, {ev::Noise::robust}).predict_one(99);
  CHECK_THAT(one.interval(0.95).upper() - one.mean(), WithinAbs(1.1, 0.1));
}

TEST_CASE("noise is learnt beside a large factor") {
  Rows rows(4500, 2, 11,
            [](const VectorXd& x, auto& g) { return x(0) + 0.2 * std::exp(0.7 * g()); });
  for (Index i = 0; i < 4500; ++i) {
    rows.x(i, 1) = static_cast<double>(i % 1500);
    rows.t(i) += std::sin(rows.x(i, 1));
  }
  rows.t(4000) = 1e4;
  ev::AdditiveOptions options{ev::Noise::automatic};
  options.memory_limit = 4'000'000;
  const Model model = ev::fit_additive({ev::linear(0), ev::factor(1)}, rows.x, rows.t, options);
  CHECK(model.discounted_rows() == std::vector<Index>{4000});
  CHECK_THAT(model.predict_one({0.5, 1000.0}).mean(), WithinAbs(0.755 + std::sin(1000.0), 0.3));
}

TEST_CASE("leave-one-out of an additive model refuses other inputs and shuffled targets") {
  const Rows rows(40, 1, 12, lognormal_amount);
  const Model model = fit_amount(rows, {});
  CHECK_THROWS_SAYING(ev::leave_one_out(model, Rows(40, 1, 13, lognormal_amount).x, rows.t),
                      ev::InvalidArgument, "X differs");
  VectorXd t = rows.t;
  std::swap(t(0), t(1));
  CHECK_THROWS_SAYING(ev::leave_one_out(model, rows.x, t), ev::InvalidArgument, "order of t");
}

TEST_CASE("an additive model predicts for a typical fitted row") {
  const Rows rows(40, 1, 14, lognormal_amount);
  const Model weighted = ev::fit_additive({ev::smooth(0, 8)}, rows.x, rows.t,
                                          ev::Precisions(VectorXd::Constant(40, 1e4).eval()));
  const double expected = fit_amount(rows, {}).predict_one(0.5).interval(0.9).upper();
  CHECK_THAT(weighted.predict_one(0.5).interval(0.9).upper(), WithinRel(expected, 1e-4));
  CHECK_THAT(weighted.predict(VectorXd::Constant(1, 0.5)).interval(0.9).upper()(0),
             WithinRel(expected, 1e-4));
}

}  // namespace learnt
