// The classes and counts that other tools' users report most.

#include "likelihood/families.hpp"
#include "support/allocations.hpp"

#include <string>

namespace likelihood_hard_targets_test {

using namespace family_support;
using ev::InvalidArgument;

TEST_CASE("Separated classes get finite weights and sane probabilities", "[likelihood]") {
  const Index rows = GENERATE(12, 40, 200);
  Problem table = linear_targets(1, Family::binomial, rows, 2);
  for (Index i = 0; i < rows; ++i) table.t(i) = table.x(i, 0) > 0.1 ? 1 : 0;
  for (const Model& model : {ev::fit_glm(table.x, table.t, Family::binomial),
                             fit("smooth(x0) + linear(x1)", table, of_family(Family::binomial))}) {
    CHECK(std::isfinite(model.log_evidence()));
    CHECK(!warns(model, ev::WarningKind::not_converged));
    const double high = model.predict_one({1.1, 0}).mean();
    CHECK(high > (rows > 12 ? 0.95 : 0.7));
    CHECK(model.predict_one({-0.9, 0}).mean() < (rows > 12 ? 0.05 : 0.3));
    CHECK(high < 1);
    if (rows > 12) CHECK(warns(model, ev::WarningKind::separated));
  }
  CHECK_THROWS_SAYING(fit("linear(x1) + fixed(x0)", table, of_family(Family::binomial)),
                      InvalidArgument, "fixed(x0): it tells the outcome");
}

TEST_CASE("A level with no events is shrunk, unless it is fixed", "[likelihood]") {
  const Family family = GENERATE(Family::binomial, Family::poisson, Family::negative_binomial);
  const Index empty = GENERATE(0, 2);
  Problem table = linear_targets(2, family, 120, 1);
  for (Index i = 0; i < 120; ++i) {
    table.x(i, 0) = static_cast<double>(i % 4);
    if (i % 4 == empty) table.t(i) = 0;
  }
  ev::AdditiveOptions options = of_family(family);
  options.inputs = {{"x0", ev::InputKind::category}};
  const double mean =
      fit("factor(x0)", table, options).predict_one(static_cast<double>(empty)).mean();
  CHECK(mean > 1e-4);
  CHECK(mean < 0.1);
  CHECK_THROWS_SAYING(fit("fixed(x0)", table, options), InvalidArgument,
                      "Write linear for fixed, or factor");
}

TEST_CASE("Targets that a family cannot have are refused by their row", "[likelihood]") {
  const Problem table = linear_targets(3, Family::binomial, 20, 1);
  const VectorXd ones = VectorXd::Ones(20);
  const auto with = [&](VectorXd values, double value) {
    values(7) = value;
    return values;
  };
  const auto refusal = [&](Family family, const VectorXd& t, const auto&... extras) {
    try {
      ev::fit_glm(table.x, t, family, extras...);
    } catch (const InvalidArgument& error) {
      return std::string(error.what());
    }
    return std::string();
  };
  CHECK_THAT(refusal(Family::binomial, ones), ContainsSubstring("all rows are of one: row 0"));
  CHECK_THAT(refusal(Family::binomial, with(table.t, 2)), ContainsSubstring("third: row 7"));
  CHECK_THAT(refusal(Family::poisson, with(table.t, -1)), ContainsSubstring("not negative: row 7"));
  CHECK_THAT(refusal(Family::negative_binomial, with(table.t, 0.5)),
             ContainsSubstring("row 7 (counted from 0) has 0.5"));
  CHECK_THAT(refusal(Family::poisson, VectorXd::Zero(20)), ContainsSubstring("must be an event"));
  CHECK_THAT(refusal(Family::binomial, with(table.t, 3), ev::Trials(with(ones, 2))),
             ContainsSubstring("row 7 (counted from 0) has 3 of 2"));
  CHECK_THAT(refusal(Family::poisson, with(table.t, 3), ev::Exposure(with(ones, 0))),
             ContainsSubstring("without exposure: row 7"));
  CHECK_THAT(refusal(Family::binomial, table.t, ev::Exposure(ones)),
             ContainsSubstring("Exposure is for poisson"));
  CHECK_THAT(refusal(Family::poisson, table.t, ev::Precisions(ones)),
             ContainsSubstring("give Counts"));
  CHECK_THAT(refusal(Family::gaussian, table.t), ContainsSubstring("call fit"));
  CHECK_THROWS_SAYING(ev::fit(table.x, table.t, ev::Exposure(ones)), InvalidArgument, "fit_glm");
}

TEST_CASE("Exposures scale counts, and a row with none adds nothing", "[likelihood]") {
  Problem table = linear_targets(4, Family::poisson, 61, 2);
  const Model plain = ev::fit_glm(table.x.topRows(60), table.t.head(60), Family::poisson);
  VectorXd years = VectorXd::Constant(61, 365);
  years(60) = table.t(60) = 0;
  const Model daily = ev::fit_glm(table.x, table.t, Family::poisson, ev::Exposure(years));
  CHECK(daily.rows() == 60);
  CHECK_THAT(daily.log_evidence(), WithinAbs(plain.log_evidence(), 1e-7));
  CHECK_THAT(daily.predict(table.x, ev::Exposure(years)).mean()(3),
             WithinRel(plain.predict(table.x).mean()(3), 1e-6));
  CHECK(daily.predict(table.x, ev::Exposure(years)).interval(0.95).upper()(60) == 0);
  CHECK_THAT(daily.predict_one({1, 0}, 365).mean(),
             WithinRel(plain.predict_one({1, 0}).mean(), 1e-6));
  CHECK_THROWS_SAYING(daily.predict(table.x), InvalidArgument, "fitted with exposures");
  CHECK_THROWS_SAYING(daily.predict_mean(table.x), InvalidArgument, "fitted with exposures");
  CHECK_THROWS_SAYING(daily.predict_one({1, 0}), InvalidArgument, "fitted with exposures");
}

TEST_CASE("Trials, counts and single rows of the same outcomes give one model", "[likelihood]") {
  Random random(5);
  const MatrixXd x = random.normal(15, 1);
  const VectorXd successes =
      tabulate(15, [&](Index i) { return draw(random, Family::binomial, x(i), 6); });
  const Model grouped =
      ev::fit_glm(x, successes, Family::binomial, ev::Trials(VectorXd::Constant(15, 6).eval()));
  const MatrixXd twice = tabulate(30, 1, [&](Index i, Index /*j*/) { return x(i / 2); });
  const VectorXd outcomes = tabulate(30, [](Index i) { return i % 2 == 0 ? -1.0 : 7.0; });
  const ev::Counts counts(
      tabulate(30, [&](Index i) { return i % 2 == 0 ? 6 - successes(i / 2) : successes(i / 2); }));
  const Model counted = ev::fit_glm(twice, outcomes, Family::binomial, counts);
  CHECK(difference(grouped.predict(x), counted.predict(x)) < 1e-5);
  CHECK(counted.classes() == std::vector<std::string>{"-1", "7"});
  CHECK_THAT(counted.probabilities(x)(2, 1), WithinRel(counted.predict(x).mean()(2), 1e-6));
}

TEST_CASE("Counts near a billion converge, in any units", "[likelihood]") {
  const Family family = GENERATE(Family::poisson, Family::negative_binomial);
  Random random(6);
  Problem table{random.normal(60, 1), random.normal(60)};
  for (Index i = 0; i < 60; ++i) {
    const double mu = 1e9 * std::exp(0.3 * table.x(i));
    table.t(i) =
        std::round(mu + table.t(i) * (family == Family::poisson ? std::sqrt(mu) : mu / 100));
  }
  const Model model = fit("smooth(x0, size=6)", table, of_family(family));
  CHECK(model.termination() == ev::Termination::converged);
  CHECK(ev::warnings(model).empty());
  const auto interval = model.predict_one(0).interval(0.95);
  CHECK_THAT(interval.upper() - interval.lower(),
             WithinRel(2 * 1.96 * (family == Family::poisson ? std::sqrt(1e9) : 1e7), 0.2));
  CHECK(interval.lower() == std::floor(interval.lower()));

  const Model plain = ev::fit_glm(table.x, table.t, family);
  table.x *= 1e-8;
  CHECK_THAT(fit("smooth(x0, size=6)", table, of_family(family)).predict_one(0).mean(),
             WithinRel(model.predict_one(0).mean(), 1e-6));
  CHECK_THAT(ev::fit_glm(table.x, table.t, family).log_evidence(),
             WithinAbs(plain.log_evidence(), 1e-5));
}

TEST_CASE("One event in 10,000 rows converges", "[likelihood]") {
  Random random(7);
  Problem table{random.normal(10'000, 1), VectorXd::Zero(10'000)};
  table.t(GENERATE(17, 4000)) = 1;
  const Model model = fit("linear(x0)", table, of_family(Family::binomial));
  CHECK(!warns(model, ev::WarningKind::not_converged));
  CHECK_THAT(model.predict_mean(table.x).sum(), WithinRel(1, 0.01));
}

TEST_CASE("Rows that count 400 times give the weights of maximum likelihood", "[likelihood]") {
  const Problem table = linear_targets(11, Family::binomial, 300, 3, 0.03);
  const Model model = ev::fit_glm(table.x, table.t, Family::binomial,
                                  ev::Counts(VectorXd::Constant(300, 400).eval()));
  const Model same =
      ev::fit_additive({ev::fixed({0, 1, 2})}, table.x, table.t, of_family(Family::binomial));
  CHECK(model.termination() == ev::Termination::converged);
  CHECK_THAT(model.weights()[1].mean, WithinRel(same.weights()[1].mean, 0.01));
  CHECK_THAT(model.weights()[1].stddev, WithinRel(same.weights()[1].stddev / 20, 0.01));
}

TEST_CASE("The dispersion of counts is found, or said to be Poisson's", "[likelihood]") {
  const Problem tight = linear_targets(8, Family::poisson, 300, 2);
  const Model limit = ev::fit_glm(tight.x, tight.t, Family::negative_binomial);
  const Model poisson = ev::fit_glm(tight.x, tight.t, Family::poisson);
  CHECK(std::isinf(limit.dispersion()));
  CHECK_THAT(limit.notes().at(0), ContainsSubstring("Poisson limit"));
  CHECK_THAT(limit.log_evidence(), WithinAbs(poisson.log_evidence(), 1e-6));
  CHECK(ev::warnings(poisson).empty());

  const Problem loose = linear_targets(8, Family::negative_binomial, 600, 2);
  CHECK_THAT(ev::fit_glm(loose.x, loose.t, Family::negative_binomial).dispersion(),
             WithinRel(2, 0.25));
  CHECK_THAT(ev::warnings(ev::fit_glm(loose.x, loose.t, Family::poisson)).at(0),
             ContainsSubstring("negative_binomial"));
}

TEST_CASE("Whole numbers are counts only where that predicts them better", "[likelihood]") {
  ev::AdditiveOptions options = of_family(Family::automatic);
  options.transform = ev::Transform::automatic;
  Problem table = linear_targets(12, Family::negative_binomial, 200, 1);
  CHECK(fit("linear(x0)", table, options).family() == Family::negative_binomial);
  // Ratings vary far less than a count of their size would.
  Random random(1);
  for (Index i = 0; i < 200; ++i)
    table.t(i) = std::max(0.0, std::round(5 + 1.5 * table.x(i) + 0.6 * random.normal(1)(0)));
  CHECK(fit("linear(x0)", table, options).family() == Family::gaussian);
  for (Index i = 0; i < 200; ++i) table.t(i) = table.t(i) > 5 ? 1 : 0;
  CHECK(fit("linear(x0)", table, options).family() == Family::binomial);
}

TEST_CASE("Classes are fitted each against the rest, and their probabilities add to 1",
          "[likelihood]") {
  Random random(9);
  Problem table{random.normal(150, 2), VectorXd(150)};
  for (Index i = 0; i < 150; ++i) {
    table.t(i) = static_cast<double>(i % 3);
    if (i % 3 > 0) table.x(i, i % 3 - 1) += 3;
  }
  table.t(5) = NAN;
  ev::AdditiveOptions options = of_family(Family::automatic);
  options.target = {"kind", ev::InputKind::category, {"ash", "elm", "oak"}};
  const Model model = fit("linear(x0, x1)", table, options);
  CHECK(model.family() == Family::categorical);
  CHECK(model.classes() == options.target.levels);
  CHECK(model.rows() == 149);
  CHECK_THAT(model.notes().at(0), ContainsSubstring("1 row has no target"));
  MatrixXd centres(3, 2);
  centres << 0, 0, 3, 0, 0, 3;
  const MatrixXd probabilities = model.probabilities(centres);
  for (Index k = 0; k < 3; ++k) {
    CHECK(probabilities(k, k) > 0.8);
    CHECK_THAT(probabilities(k, 0) + probabilities(k, 1) + probabilities(k, 2),
               WithinAbs(1, 1e-12));
  }
  CHECK(model.of_class(1).weights()[1].lower > 0);
  CHECK_THAT(ev::leave_one_out(model, table.x, table.t).log_density() / 149, WithinAbs(-0.3, 0.15));
  CHECK_THROWS_SAYING(model.predict(centres), InvalidArgument, "call probabilities");
}

TEST_CASE("A family's predict_one allocates nothing", "[likelihood][allocation]") {
  const Family family = GENERATE(Family::binomial, Family::negative_binomial);
  const Problem table = linear_targets(10, family, 100, 2);
  for (const Model& model : {ev::fit_glm(table.x, table.t, family),
                             fit("smooth(x0) + linear(x1)", table, of_family(family))}) {
    double sum = model.predict_one({0, 0}).mean();
    CHECK(support::count_allocations([&] {
            sum += model.predict_one({0.5, 7}).interval(0.9).upper();
          }) == 0);
    CHECK(std::isfinite(sum));
  }
}

}  // namespace likelihood_hard_targets_test
