#include "support/catch.hpp"
#include "support/models.hpp"

#include <cmath>

namespace streams_test {

namespace ev = evidence;
using namespace support;

ev::StatisticsOptions using_solver(ev::Solver solver) {
  ev::StatisticsOptions options;
  options.solver = solver;
  return options;
}

TEST_CASE("any split into rows, blocks and shards gives the batch answer") {
  const int seed = GENERATE(range(0, 12));
  const auto options = using_solver(GENERATE(ev::Solver::automatic, ev::Solver::fast));
  Random random(seed);
  Problem p = linear_problem(seed, random.between(30, 900), random.between(1, 12));
  p.x.array() += 1e6;
  p.x *= std::pow(1e100, seed % 3 - 1);
  std::vector shards(3, ev::SufficientStatistics<double>(p.x.cols(), options));
  for (Index first = 0, count = 0; first < p.t.size(); first += count) {
    auto& shard = shards[static_cast<std::size_t>(random.between(0, 2))];
    count = std::min(random.between(0, 1) * random.between(0, 60) + 1, p.t.size() - first);
    if (count == 1) shard.add_row(p.x.row(first), p.t(first));
    if (count > 1) shard.add(p.x.middleRows(first, count), p.t.segment(first, count));
  }
  const auto merged = shards[2] + shards[0] + shards[1];
  CAPTURE(seed);
  CHECK(merged.rows() == p.t.size());
  CHECK(difference(model_of(merged), ev::fit(p.x, p.t), p.x.topRows(5)) < 1e-10);
}

TEST_CASE("merging with itself doubles the counts, and merging nothing changes nothing") {
  const Problem p = linear_problem(1, 40, 3);
  ev::SufficientStatistics<double> statistics(3);
  statistics.add(p.x, p.t);
  statistics.add(MatrixXd(0, 3), VectorXd(0));
  statistics += ev::SufficientStatistics<double>(3);
  const auto& same = statistics;
  statistics += same;
  const auto doubled = ev::fit(p.x, p.t, ev::Counts(VectorXd::Constant(40, 2)));
  CHECK(difference(model_of(statistics), doubled, p.x) < 1e-11);
}

TEST_CASE("the statistics stop growing") {
  const Problem p = linear_problem(2, 3000, 4);
  ev::SufficientStatistics<double> statistics(4);
  for (Index i = 0; i < 3000; ++i) statistics.add_row(p.x.row(i), p.t(i));
  for (int block = 0; block < 100; ++block) statistics.add(p.x.topRows(50), p.t.head(50));
  CHECK(ev::detail::Access::state(statistics).scatter.pending.rows() < 256);
}

TEST_CASE("discounting equals counts that decay") {
  const auto options = using_solver(GENERATE(ev::Solver::automatic, ev::Solver::fast));
  const double factor = GENERATE(0.99, 0.7);
  const Problem p = linear_problem(3, 400, 5);
  ev::SufficientStatistics<double> statistics(5, options);
  VectorXd counts(400);
  for (Index i = 0; i < 400; ++i) {
    statistics.discount(factor);
    statistics.add_row(p.x.row(i), p.t(i));
    counts(i) = std::pow(factor, 399 - i);
  }
  CHECK_THAT(statistics.count(), WithinRel(counts.sum(), 1e-12));
  CHECK(difference(model_of(statistics), ev::fit(p.x, p.t, ev::Counts(counts)), p.x) < 1e-9);
}

TEST_CASE("a forgotten outlier leaves no trace") {
  const Problem p = linear_problem(4, 50, 2);
  ev::SufficientStatistics<double> statistics(2);
  statistics.add_row(Eigen::Vector2d(1e15, -1e15), 1e15);
  statistics.discount(1e-100);
  statistics.add(p.x, p.t);
  CHECK(difference(model_of(statistics), ev::fit(p.x, p.t), p.x) < 1e-11);
}

TEST_CASE("a rejected call leaves the statistics as they were") {
  const Problem p = linear_problem(5, 400, 3);
  ev::SufficientStatistics<double> statistics(3);
  statistics.add(p.x, p.t);
  const auto before = model_of(statistics);
  MatrixXd bad = p.x;
  bad(399, 2) = NAN;
  CHECK_THROWS_SAYING(statistics.add(bad, p.t), ev::InvalidArgument, "row 399, column 2");
  CHECK_THROWS_SAYING(statistics.add_row(bad.row(399), 1), ev::InvalidArgument, "column 2");
  CHECK_THROWS_SAYING(statistics.add_row(p.x.row(0), HUGE_VAL), ev::InvalidArgument, "t must");
  CHECK_THROWS_SAYING(statistics.add(p.t, p.t), ev::InvalidArgument, "must have 3");
  CHECK_THROWS_SAYING(statistics.discount(1.5), ev::InvalidArgument, "at most 1");
  CHECK_THROWS_SAYING(statistics += ev::SufficientStatistics<double>(4), ev::InvalidArgument,
                      "has 4 columns");
  CHECK_THROWS_SAYING(
      statistics += ev::SufficientStatistics<double>(3, using_solver(ev::Solver::fast)),
      ev::InvalidArgument, "Solver::fast");
  CHECK(statistics.rows() == 400);
  CHECK(difference(model_of(statistics), before, p.x) == 0);
}

TEST_CASE("a stream carries several targets and row weights") {
  Random random(6);
  const MatrixXd x = random.normal(60, 3);
  const MatrixXd t = x * random.normal(3, 2) + random.normal(60, 2);
  VectorXd precisions = random.normal(60).array().exp();
  precisions(59) = 1;
  ev::StatisticsOptions options;
  options.targets = 2;
  ev::SufficientStatistics<double> statistics(3, options);
  statistics.add(x.topRows(59), t.topRows(59), ev::Precisions(precisions.head(59)));
  statistics.add_row(x.row(59), t.row(59));
  const ev::Model second(ev::LinearBasis<double>(3),
                         ev::Spectrum<double>(statistics).for_target(1));
  CHECK(difference(second, ev::fit(x, t.col(1), ev::Precisions(precisions)), x) < 1e-11);
}

}  // namespace streams_test
