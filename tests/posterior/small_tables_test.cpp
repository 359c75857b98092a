// Seeded small tables with every kind of noise: intervals cover, means are unbiased, and a fit that
// is far worse than a constant says so.

#include "support/catch.hpp"
#include "support/models.hpp"

#include <evidence/evidence.hpp>

#include <cmath>
#include <map>
#include <string>

namespace small_tables_test {

namespace ev = evidence;
using namespace support;

enum Shape { normal, skewed, zero_heavy, heavy_tailed, uneven, one_wild_row };

constexpr Index new_rows = 60;

/// The fitted rows come first. Every noise has mean 0 and a deviation near 0.5.
Problem table_of(int seed, Shape shape, Index rows) {
  Random random(seed);
  Problem p{random.normal(rows + new_rows, 3), VectorXd(rows + new_rows)};
  for (Index i = 0; i < p.t.size(); ++i) {
    const double mean = 3 + std::sin(p.x(i, 0)) + p.x(i, 1) / 2;
    const VectorXd z = random.normal(5);
    double noise = z(0) / 2;
    if (shape == skewed) noise = 0.4 * (std::exp(0.8 * z(0)) - std::exp(0.32));
    if (shape == zero_heavy) noise = z(0) > 0 ? mean * (1 + z(1) / 3) : -mean;
    if (shape == heavy_tailed) noise = 0.7 * z(0) / z.tail(4).norm();
    if (shape == uneven) noise *= std::exp(p.x(i, 0) / 2);
    p.t(i) = mean + noise + (shape == one_wild_row && i == 2 ? 100 : 0);
  }
  return p;
}

struct Tally {
  double coverage = 0;
  double tables = 0;
  double bias = 0;  ///< the mean of the fitted rows' predictions, less that of their targets
};

TEST_CASE("small tables of every kind get intervals that cover, and means that are the mean") {
  const Index rows = GENERATE(5, 8, 15, 40, 500);
  std::map<std::string, Tally> tallies;
  for (int seed = 0; seed < (rows < 40 ? 24 : rows < 500 ? 12 : 6); ++seed) {
    const auto shape = static_cast<Shape>(seed % 6);
    const Problem p = table_of(seed + static_cast<int>(rows), shape, rows);
    const MatrixXd x = p.x.topRows(rows);
    const VectorXd t = p.t.head(rows);
    const MatrixXd fresh = p.x.bottomRows(new_rows);
    const double level = t.sum() / static_cast<double>(rows);
    const auto record = [&](const std::string& name, const auto& model) {
      CAPTURE(rows, seed, name);
      const auto prediction = model.predict(fresh);
      const auto interval = prediction.interval(0.95);
      Tally& tally = tallies[name];
      double own = 0;
      double plain = 0;
      for (Index i = 0; i < new_rows; ++i) {
        const double target = p.t(rows + i);
        if (interval.lower()(i) <= target && target <= interval.upper()(i))
          tally.coverage += 1.0 / new_rows;
        own += std::pow(target - prediction.mean()(i), 2);
        plain += std::pow(target - level, 2);
      }
      tally.tables += 1;
      const bool is_warned = !ev::warnings(model).empty();
      if (!is_warned) tally.bias += model.predict_mean(x).sum() / static_cast<double>(rows) - level;
      // Three times the constant's error, which chance gives now and then below eight rows.
      if (!is_warned && rows >= 8 && own > 9 * plain)
        CHECK(!ev::warnings(ev::leave_one_out(model, x, t)).empty());
    };
    record("one alpha", ev::fit(x, t));
    record("ARD", ev::fit_ard(x, t));
    record("groups", ev::fit_groups(x, t, {{"first", {0}}}));
    if (rows < 500) record("RVM", ev::fit_rvm(ev::GaussianKernel{3}, x, t));
    const std::vector terms{ev::smooth(0, 8), ev::linear({1, 2})};
    record("given terms", ev::fit_additive(terms, x, t));
    ev::AdditiveOptions options{ev::Noise::automatic};
    options.transform = ev::Transform::automatic;
    record("automatic",
           rows < 500 ? ev::fit_additive(x, t, options) : ev::fit_additive(terms, x, t, options));
  }
  for (const auto& entry : tallies) {
    CAPTURE(rows, entry.first);
    const Tally& tally = entry.second;
    CHECK(tally.coverage / tally.tables >= (rows < 8 ? 0.85 : 0.9));
    CHECK(std::abs(tally.bias / tally.tables) < 0.03);
  }
}

TEST_CASE("one mistyped target leaves an exact line as it is") {
  const Index rows = GENERATE(12, 30, 300);
  const MatrixXd x = Random(1).normal(rows, 2);
  const VectorXd line = 2 * x.col(0).array() + 1;
  VectorXd t = line;
  t(3) += 100;
  const auto model = ev::fit_additive(x, t, ev::AdditiveOptions{ev::Noise::automatic});
  CHECK((model.predict_mean(x) - line).norm() < 1e-6);
  CHECK(model.discounted_rows().size() == 1);
}

}  // namespace small_tables_test
