#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/plain_svd.hpp"

#include <cmath>
#include <limits>

namespace differential_test {

namespace ev = evidence;
using namespace support;
using Wide = PlainSvd::Wide;

/// A random problem under a random mix of options. Its last three rows are kept for predicting.
struct Trial {
  Problem problem;
  MatrixXd new_rows;
  PlainSvd::Options model;
  ev::FitOptions options;

  explicit Trial(int seed) {
    Random random(seed);
    const auto chance = [&](double share) { return random.uniform() < share; };
    const auto power = [&](double low, double high) {
      return std::pow(10.0, random.uniform(low, high));
    };
    const bool wide = chance(0.25);
    const Index cols = wide ? random.between(8, 11) : random.between(1, 7);
    const Index rows = wide ? random.between(4, 8) : cols + random.between(3, 25);

    MatrixXd x = random.normal(rows + 3, cols);
    if (chance(0.3)) x.col(0) = x.col(cols - 1) + power(-3, -1) * x.col(0);
    const VectorXd signal = x * random.normal(cols);
    const double target_unit = power(-6, 6);
    problem.t = signal.head(rows) + power(-4, 1) * random.normal(rows);
    problem.t = target_unit * (problem.t.array() + random.uniform(-3, 3));

    const double input_unit = power(-6, 6);
    const double spread = chance(0.4) ? 2 : 0;
    const double offset = chance(0.3) ? 100 : 0;
    model.prior_mean = random.normal(cols) * (chance(0.3) ? target_unit : 0);
    for (Index j = 0; j < cols; ++j) {
      const double unit = input_unit * power(-spread, spread);
      x.col(j) = unit * (x.col(j).array() + offset);
      model.prior_mean(j) /= unit;
    }
    problem.x = x.topRows(rows);
    new_rows = x.bottomRows(3);
    if (cols > 2 && chance(0.3)) problem.x.col(1) = 2 * problem.x.col(2);

    model.intercept = options.intercept = static_cast<ev::Intercept>(random.between(0, 2));
    model.standardize = options.standardize = chance(0.4);
    model.are_counts = chance(0.3);
    model.weights.setOnes(rows);
    const bool has_precisions = chance(0.5);
    for (double& weight : model.weights) {
      if (has_precisions) weight = power(-2, 2);
      if (model.are_counts) weight = static_cast<double>(random.between(1, 4));
    }

    options.solver = chance(0.3) ? ev::Solver::careful : ev::Solver::automatic;
    // Wide data leaves no residual, so any spare degree of freedom makes the evidence unbounded.
    if (chance(0.2) || (wide && (model.are_counts || model.intercept != ev::Intercept::flat))) {
      options.search.fixed_beta = power(-1, 3) / (target_unit * target_unit);
    }
    if (chance(0.2)) {
      const double weight_unit = target_unit / (model.standardize ? 1 : input_unit);
      options.search.fixed_alpha = power(-2, 2) / (weight_unit * weight_unit);
    }
  }

  ev::Model<double> fit() const {
    const ev::PriorMean mean(model.prior_mean);
    if (model.are_counts) {
      return ev::fit(problem.x, problem.t, options, ev::Counts(model.weights), mean);
    }
    return ev::fit(problem.x, problem.t, options, ev::Precisions(model.weights), mean);
  }

  /// The highest evidence on a grid over all ratios of the two variances that could matter.
  Wide best_on_grid(const PlainSvd& svd) const {
    const auto& alpha = options.search.fixed_alpha;
    const auto& beta = options.search.fixed_beta;
    if (alpha && beta) return svd.log_evidence(1 / Wide{*alpha}, 1 / Wide{*beta});
    Wide best = -HUGE_VALL;
    for (int step = -400; step <= 400; ++step) {
      const Wide ratio = std::exp(step / Wide{5});
      const Wide noise = beta    ? 1 / Wide{*beta}
                         : alpha ? 1 / (*alpha * ratio)
                                 : svd.best_noise(ratio);
      best = std::max(best, svd.log_evidence(ratio * noise, noise));
    }
    return best;
  }
};

TEST_CASE("fits under random mixes of options agree with a plain SVD in extended precision") {
  if (std::numeric_limits<Wide>::digits < 64) SKIP("long double is no wider than double");
  constexpr double tolerance = 1e-7;
  const int seed = GENERATE(range(0, 200));
  const Trial trial(seed);
  const ev::Model<double> model = trial.fit();
  INFO("seed " << seed << '\n' << model);

  const PlainSvd svd(trial.problem, trial.model);
  const Wide v = 1 / Wide{model.alpha()};
  const Wide noise = 1 / Wide{model.beta()};
  const auto height = static_cast<double>(svd.log_evidence(v, noise));
  const double slack = tolerance * std::max(1.0, std::abs(height));
  CHECK(model.spectrum().rank() == svd.rank());
  CHECK(std::abs(model.log_evidence() - height) < slack);
  CHECK(std::abs(model.gamma() - svd.gamma(v, noise)) < tolerance);

  CHECK(trial.best_on_grid(svd) < height + slack);
  for (const Wide factor : {0.99L, 1.01L}) {
    const auto& search = trial.options.search;
    if (!search.fixed_alpha) CHECK(svd.log_evidence(v * factor, noise) < height + slack);
    if (!search.fixed_beta) CHECK(svd.log_evidence(v, noise * factor) < height + slack);
  }

  const auto prediction = model.predict(trial.new_rows, ev::Precisions(VectorXd::Ones(3)));
  for (Index i = 0; i < trial.new_rows.rows(); ++i) {
    const auto [mean, variance] = svd.predict(trial.new_rows.row(i).transpose(), v, noise);
    const Wide scale = std::abs(mean) + std::sqrt(variance);
    CHECK(std::abs(prediction.mean()(i) - mean) < tolerance * scale);
    CHECK(std::abs(prediction.variance()(i) / variance - 1) < tolerance);
  }
}

}  // namespace differential_test
