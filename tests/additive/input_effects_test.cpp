// The ranking of inputs and their total effects, against the functions that made the rows, and
// against averages of the model's own predictions.

#include <evidence/additive/input_effects.hpp>

#include "additive/tables.hpp"

#include <cmath>
#include <limits>

namespace input_effects_test {

using namespace additive_support;

/// An hour, a flag that decides when the peak comes, a skewed number, and a number of no use.
Problem commuters(int seed, Index rows) {
  Random random(seed);
  Problem table{MatrixXd(rows, 4), VectorXd(rows)};
  for (Index i = 0; i < rows; ++i) {
    const double hour = static_cast<double>(i % 24);
    const double works = i / 24 % 4 != 0 ? 1 : 0;
    const double skewed = std::exp(random.normal(1)(0));
    table.x.row(i) << hour, works, skewed, random.normal(1)(0);
    table.t(i) = 4 * std::exp(-std::pow(hour - (works > 0 ? 8 : 14), 2) / 8) + 0.2 * skewed +
                 0.1 * random.normal(1)(0);
  }
  return table;
}

Model fit_commuters(const Problem& table) {
  return ev::fit_additive({ev::smooth(0, 16) * ev::factor(1), ev::fixed({2, 3})}, table.x, table.t);
}

double deviation_of(const VectorXd& values) {
  return std::sqrt((values.array() - values.mean()).square().mean());
}

TEST_CASE("Inputs are ranked by how far they move the predictions", "[additive]") {
  const Problem table = commuters(1, 960);
  const Model model = fit_commuters(table);
  const auto ranked = ev::ranked_inputs(model);
  REQUIRE(ranked.size() == 4);
  for (Index j = 0; j < 4; ++j) CHECK(ranked[static_cast<std::size_t>(j)].input == j);
  CHECK(ranked[0].partners == std::vector<Index>{1});
  CHECK(ranked[2].partners.empty());
  CHECK(relative_error(ranked[2].size, 0.2 * deviation_of(table.x.col(2))) < 0.03);

  // The flag has no term of its own, and changes no day's total.
  MatrixXd flipped = table.x;
  for (Index i = 0; i < flipped.rows(); ++i) flipped(i, 1) = 1 - flipped(i, 1);
  const VectorXd change = model.predict_mean(flipped) - model.predict_mean(table.x);
  CHECK(relative_error(ranked[1].size, std::sqrt(0.25 * 0.75 * change.squaredNorm() / 960)) < 0.03);

  Problem rescaled = table;
  rescaled.x.col(2) *= 1e-9;
  rescaled.t *= 1e12;
  const auto again = ev::ranked_inputs(fit_commuters(rescaled));
  for (std::size_t j = 0; j < 4; ++j)
    CHECK(relative_error(again[j].size, 1e12 * ranked[j].size) < 1e-4);
}

TEST_CASE("An input's effect is an average of predictions, by level", "[additive]") {
  const Problem table = commuters(2, 960);
  const Model model = fit_commuters(table);
  const ev::InputEffect<double> hours = ev::input_effect(model, 0);
  REQUIRE(hours.values.size() == 24);
  REQUIRE(hours.by == Index{1});
  REQUIRE(hours.curves.size() == 3);
  for (const auto& curve : hours.curves) {
    MatrixXd x = table.x;
    if (curve.by_value) x.col(1).setConstant(*curve.by_value);
    const double overall = model.predict_mean(x).mean();
    for (const Index hour : {3, 8, 14}) {
      x.col(0).setConstant(hours.values(hour));
      CHECK(std::abs(curve.effect.mean()(hour) - (model.predict_mean(x).mean() - overall)) < 1e-9);
    }
  }

  // A line's band is its slope's, times the distance from the input's mean.
  const ev::InputEffect<double> line = ev::input_effect(model, 2);
  const Index last = line.values.size() - 1;
  CHECK(!line.by);
  CHECK(line.values(last) == table.x.col(2).maxCoeff());
  CHECK(relative_error(line.curves[0].effect.stddev()(last),
                       model.terms()[1].weights[0].stddev *
                           (line.values(last) - table.x.col(2).mean())) < 0.01);
  CHECK_THROWS_AS(ev::input_effect(model, 4), ev::InvalidArgument);

  const auto at_rest = ev::input_effect(ev::averaged_over(model, MatrixXd(table.x.topRows(24))), 0);
  CHECK(std::abs(at_rest.curves[0].effect.mean()(14) - at_rest.curves[0].effect.mean()(0) - 4) <
        0.15);
}

TEST_CASE("The effects of many levels, of missing cells and of classes", "[additive]") {
  Random random(3);
  const VectorXd offsets = random.normal(400);
  Problem table{MatrixXd(1600, 2), VectorXd(1600)};
  VectorXd classes(1600);
  for (Index i = 0; i < 1600; ++i) {
    const double u = random.normal(1)(0);
    const bool is_missing = i % 7 == 0;
    table.x.row(i) << static_cast<double>(i % 400),
        is_missing ? std::numeric_limits<double>::quiet_NaN() : u;
    table.t(i) = offsets(i % 400) + (is_missing ? 7 : u) + 0.05 * random.normal(1)(0);
    const double score = is_missing ? 0 : u + random.normal(1)(0) / 2;
    classes(i) = score < -0.5 ? 0 : score < 0.5 ? 1 : 2;
  }
  const Model model = ev::fit_additive({ev::factor(0), ev::linear(1)}, table.x, table.t);
  const auto levels = ev::input_effect(model, 0);
  const VectorXd effects = levels.curves[0].effect.mean();
  CHECK(levels.is_factor);
  CHECK(levels.values.size() <= 202);
  CHECK(std::abs(effects.maxCoeff() - effects.minCoeff() -
                 (offsets.maxCoeff() - offsets.minCoeff())) < 0.1);
  const auto gaps = ev::input_effect(model, 1);
  CHECK(std::isnan(gaps.values(gaps.values.size() - 1)));
  CHECK(std::abs(gaps.curves[0].effect.mean()(gaps.values.size() - 1) - 6) < 0.1);

  ev::AdditiveOptions options;
  options.family = ev::Family::categorical;
  const Model classifier = ev::fit_additive({ev::linear(1)}, table.x, classes, options);
  const auto odds = ev::input_effect(classifier, 1);
  REQUIRE(odds.curves.size() == 3);
  CHECK(odds.curves[0].effect.mean()(0) > 3);
  CHECK(odds.curves[2].effect.mean()(0) < -3);
  CHECK(ev::ranked_inputs(classifier).size() == 1);
}

}  // namespace input_effects_test
