// Every route to a variance gives the same one, for every kind of model.

#include "support/catch.hpp"
#include "support/models.hpp"

#include <evidence/evidence.hpp>

#include <cmath>
#include <vector>

namespace one_variance_test {

namespace ev = evidence;
using namespace support;

enum class Kind {
  plain,
  wide,
  collinear_units,
  far_origin,
  faint_noise,
  empty_level,
  repeated_rows
};

/// `fresh` has fitted rows, rows in their span, and rows off it.
struct Case {
  MatrixXd x;
  VectorXd t;
  MatrixXd fresh;
};

Case make_case(Kind kind, int seed) {
  Random random(seed);
  const bool is_wide = kind == Kind::wide || kind == Kind::repeated_rows;
  const Index rows = is_wide ? 14 : 30;
  const Index cols = is_wide ? 25 : 5;
  MatrixXd all = (8 * random.normal(rows + 2, cols)).array().round();
  if (kind == Kind::repeated_rows) all.middleRows(9, 5) = all.topRows(5);
  const double noise = kind == Kind::faint_noise ? 1e-9 : kind == Kind::collinear_units ? 1e-3 : 1;
  const VectorXd t = all.topLeftCorner(rows, 3).rowwise().sum() + noise * random.normal(rows);
  if (kind == Kind::collinear_units || kind == Kind::faint_noise) all.col(4) = all.col(0);
  if (kind == Kind::collinear_units) {
    all.col(0) *= 3e8;
    all.col(1) *= 1e-8;
    all.col(4) *= 4e8;
  }
  if (kind == Kind::far_origin) all.array() += 1e9;
  if (kind == Kind::empty_level) all.col(4).head(rows).setConstant(seed % 2 == 0 ? 0 : 3);
  MatrixXd fresh(6, cols);
  fresh << all.topRows(2), 2 * all.row(2) - all.row(3), all.bottomRows(2), all.row(rows);
  fresh(5, 4) *= 2;
  return {all.topRows(rows), t, fresh};
}

/// The largest difference of any entry, relative to that entry and the floor.
double worst(const VectorXd& actual, const VectorXd& expected, double floor = 0) {
  if (!actual.allFinite()) return HUGE_VAL;
  return ((actual - expected).array().abs() / (expected.array() + floor + 1e-300)).maxCoeff();
}

template <class Fitted>
void check_routes(const Fitted& model, const MatrixXd& fresh) {
  const auto prediction = model.predict(fresh);
  const VectorXd& latent = prediction.latent_variance();
  // With no noise, the variance at a fitted row is rounding.
  const double floor = std::isinf(model.beta()) ? 1e-12 * latent.maxCoeff() : 0;
  VectorXd one_by_one(fresh.rows());
  for (Index i = 0; i < fresh.rows(); ++i) {
    one_by_one(i) = model.predict_one(fresh.row(i)).latent_variance();
  }
  CHECK(worst(one_by_one, latent, floor) < 1e-9);
  CHECK(worst(ev::latent_covariance(model, fresh).diagonal(), latent, floor) < 1e-9);
  CHECK(worst(ev::predictive_covariance(model.posterior(), fresh).diagonal(), prediction.variance(),
              floor) < 1e-9);

  constexpr Index count = 400;  // The variance of so many has a relative error of 7%.
  const MatrixXd steps = ev::draw_functions(model, fresh, count, 1).colwise() - prediction.mean();
  CHECK(worst(steps.rowwise().squaredNorm() / count, latent, floor) < 0.35);

  const VectorXd variances = model.posterior().stddev().cwiseAbs2();
  CHECK(worst(model.posterior().covariance().diagonal(), variances) < 1e-9);
  const MatrixXd moves =
      ev::draw_weights(model, count, 1).weights().colwise() - model.posterior().mean();
  CHECK(worst(moves.rowwise().squaredNorm() / count, variances) < 0.35);
}

TEST_CASE("every route gives one variance, on hard problems too") {
  const Kind kind = GENERATE(Kind::plain, Kind::wide, Kind::collinear_units, Kind::far_origin,
                             Kind::faint_noise, Kind::empty_level, Kind::repeated_rows);
  const int seed = GENERATE(1, 2);
  CAPTURE(kind, seed);
  const Case c = make_case(kind, seed);
  const auto model = ev::fit(c.x, c.t);
  const auto expected = model.predict(c.fresh);
  const double floor = std::isinf(model.beta()) ? 1e-12 * expected.variance().maxCoeff() : 0;
  const double tolerance = std::max(1e-6, 100 * model.result().estimated_error());
  check_routes(model, c.fresh);

  const auto one_group = ev::fit_groups(c.x, c.t, {});
  check_routes(one_group, c.fresh);
  CHECK(worst(one_group.predict(c.fresh).variance(), expected.variance(), floor) < tolerance);
  check_routes(ev::fit_groups(c.x, c.t, {{"fixed", {2}, false}}), c.fresh);
  check_routes(ev::fit_ard(c.x, c.t), c.fresh);
  if (std::isinf(model.beta())) return;

  ev::Hyperprior held;
  held.fixed_alpha = model.alpha();
  held.fixed_beta = model.beta();
  CHECK(worst(model.predict_exact(c.fresh, held).variance(), expected.variance()) < 1e-9);

  MatrixXd x(c.x.rows() + 6, c.x.cols());
  x << c.x, c.fresh;
  VectorXd t(x.rows());
  t << c.t, VectorXd::Zero(6);
  VectorXd counts = VectorXd::Ones(x.rows());
  counts.tail(6).setZero();
  const auto held_out = ev::leave_one_out(model, x, t, ev::Counts(counts));
  CHECK(worst(held_out.variances().tail(6), expected.variance()) < 1e-9);
  CHECK(worst(ev::leave_one_out(one_group, x, t, ev::Counts(counts)).variances(),
              held_out.variances()) < tolerance);

  ev::OnlinePosterior<double> online(c.x.cols(), model.result().hyperparameters());
  for (Index i = 0; i < c.x.rows(); ++i) online.update(c.x.row(i), c.t(i));
  if (kind == Kind::collinear_units) {
    // The online form decides no rank. It takes these columns' rounding for one more direction,
    // which adds about 1 / N of the noise's variance.
    CHECK(worst(ev::predictive_covariance(online, c.x).diagonal(), model.predict(c.x).variance()) <
          0.5);
    return;
  }
  CHECK(worst(ev::predictive_covariance(online, c.fresh).diagonal(), expected.variance()) < 1e-6);
  CHECK_THAT(online.predict_one(c.fresh.row(5)).variance(),
             WithinRel(expected.variance()(5), 1e-6));
  const MatrixXd steps = ev::draw_functions(online, c.fresh, 400, 1).colwise() - expected.mean();
  CHECK(worst(steps.rowwise().squaredNorm() / 400, expected.latent_variance()) < 0.35);
}

TEST_CASE("collinear columns in mixed units have the variance of their one direction") {
  const Case c = make_case(Kind::collinear_units, GENERATE(range(1, 6)));
  MatrixXd once = c.x.leftCols(4);
  once.col(0) = c.x.col(0) / 3 * 5;
  CHECK(worst(ev::predictive_covariance(ev::fit(c.x, c.t), c.x).diagonal(),
              ev::fit(once, c.t).predict(once).variance()) < 1e-9);
  const std::vector<ev::Group> groups{{"fixed", {3}, false}};
  const auto grouped = ev::fit_groups(c.x, c.t, groups);
  const auto expected = ev::fit_groups(once, c.t, groups);
  CHECK(worst(grouped.predict(c.x).variance(), expected.predict(once).variance()) < 1e-6);
  CHECK_THAT(grouped.posterior().stddev()(3), WithinRel(expected.posterior().stddev()(3), 1e-6));
}

/// Four rows for each of 20 levels, and a 21st level with none.
Problem levels(Random& random) {
  Problem p{MatrixXd::Zero(80, 21), 0.3 * random.normal(80)};
  const VectorXd effects = random.normal(20);
  for (Index i = 0; i < 80; ++i) {
    p.x(i, i % 20) = 1;
    p.t(i) += effects(i % 20);
  }
  return p;
}

TEST_CASE("a level with no rows keeps its prior's variance") {
  Random random(1);
  const Problem p = levels(random);
  const VectorXd unseen = VectorXd::Unit(21, 20);
  const VectorXd none = VectorXd::Zero(21);
  const auto model = ev::fit(p.x, p.t);
  CHECK_THAT(model.predict_one(unseen).variance() - model.predict_one(none).variance(),
             WithinRel(1 / model.alpha(), 1e-12));
  CHECK_THAT(model.posterior().precision()(20, 20), WithinRel(model.alpha(), 1e-12));
  CHECK(ev::warnings(model).empty());
  const auto grouped = ev::fit_groups(p.x, p.t, {{"first", {0, 1, 2}}});
  CHECK_THAT(grouped.predict_one(unseen).variance() - grouped.predict_one(none).variance(),
             WithinRel(1 / grouped.group("rest").alpha, 1e-12));

  ev::RelevanceOptions standardized;
  standardized.standardize = true;
  for (const auto& found : {ev::diagnose(ev::fit(p.x, p.t, {ev::Intercept::flat, true})),
                            ev::diagnose(ev::fit_groups(p.x, p.t, {}, standardized)),
                            ev::diagnose(ev::fit_groups(p.x, p.t, {{"fixed", {20}, false}}))}) {
    REQUIRE(found.size() == 1);
    CHECK(found[0].kind() == ev::WarningKind::constant_column);
    CHECK(found[0].columns() == std::vector<Index>{20});
  }
}

TEST_CASE("a column of ones is reported within the intercept, yet may vary later") {
  const Problem line = noisy_line();
  MatrixXd x(20, 2);
  x << VectorXd::Ones(20), line.x;
  const auto model = ev::fit(x, line.t);
  const double expected = ev::fit(line.x, line.t).posterior().intercept_variance();
  CHECK(model.posterior().stddev()(0) == 0);
  CHECK_THAT(model.posterior().intercept_variance(), WithinRel(expected, 1e-12));
  CHECK_THAT(model.predict_one(VectorXd::Zero(2)).latent_variance(),
             WithinRel(expected + 1 / model.alpha(), 1e-12));
  CHECK(ev::warnings(ev::fit(x, line.t, {ev::Intercept::flat, true})).empty());
}

TEST_CASE("seeds give the draws that version 0.2.0 gave") {
  const auto waves = [](Index rows, Index cols) {
    MatrixXd x(rows, cols);
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < cols; ++j) {
        x(i, j) = std::sin(static_cast<double>(1 + i * i + 3 * j * j + 5 * i * j));
      }
    }
    return x;
  };
  ev::FitOptions options;
  options.search.fixed_alpha = 2;
  options.search.fixed_beta = 10;
  const auto check = [&](const ev::AnyBasis<double>& basis, Index rows, Eigen::Vector4d expected) {
    const MatrixXd x = waves(rows, basis.input_size());
    const VectorXd t = x.rowwise().sum() + 0.3 * waves(rows, 9).col(8);
    const auto model = ev::fit(basis, x, t, options);
    const auto draws = ev::draw_weights(model, 2, 7);
    const MatrixXd at = 2 * x.topRows(1).cwiseAbs();
    const Eigen::Vector4d actual(draws.weights()(0, 1), draws.weights()(3, 1),
                                 draws.intercepts()(1), ev::draw_functions(model, at, 2, 7)(0, 1));
    CHECK(relative_error(actual, expected) < 1e-12);
  };
  const ev::LinearBasis<double> linear(6);
  check(linear, 12, {0.846561526189761, 1.53379317128973, 0.0369307988690361, 7.56571048130318});
  check(linear, 4, {0.500948627122418, 2.4783330578355, 0.345105379293015, 7.58588515423339});
  check(ev::PolynomialBasis<double>(3), 12,
        {0, 0.332044351879072, 0.00892609342249391, 2.46581538014064});
}

TEST_CASE("a covariance past the memory limit is refused each time") {
  const Problem p = linear_problem(1, 4, 300);
  ev::FitOptions options;
  options.memory_limit = 1'000'000;
  const auto model = ev::fit(p.x, p.t, options);
  for (int attempt = 0; attempt < 2; ++attempt) {
    CHECK_THROWS_SAYING(model.posterior().covariance(), ev::InvalidArgument, "memory_limit");
  }
}

}  // namespace one_variance_test
