// Rows that never sit in memory together, and a loop that tracks a change: docs/how-to/stream.md.
// A motor's current is 0.5 + gain * load + 0.3 * speed, with noise of deviation 0.1.

#include <evidence/evidence.hpp>

#include <cstdio>
#include <iostream>
#include <random>

namespace ev = evidence;

int main() {
  std::mt19937 engine(1);
  std::normal_distribution<double> normal;
  double gain = 2;
  const auto measure = [&](auto&& phi) {
    for (double& value : phi) value = normal(engine);
    return 0.5 + gain * phi(0) + 0.3 * phi(1) + 0.1 * normal(engine);
  };

  const auto report = [](int step, double estimate, double surprise) {
    if (step >= 300 && (step <= 303 || step % 100 == 0))
      std::printf("step %3d: gain %.2f, surprise %4.1f\n", step, estimate, surprise);
  };

  ev::SufficientStatistics<double> statistics(2);
  Eigen::MatrixXd block(1000, 2);
  Eigen::VectorXd currents(1000);
  for (int blocks = 0; blocks < 1000; ++blocks) {
    for (int i = 0; i < 1000; ++i) currents(i) = measure(block.row(i));
    statistics.add(block, currents);
  }
  const ev::Model<double> model(ev::LinearBasis(2), ev::Spectrum<double>(statistics));
  std::cout << statistics.rows() << " rows give " << model.posterior().mean().transpose() << '\n';

  ev::OnlinePosterior<double> posterior(2, {ev::Alpha{model.alpha()}, ev::Beta{model.beta()}});
  Eigen::VectorXd phi(2);
  for (int step = 1; step <= 600; ++step) {
    if (step == 301) gain = 2.5;  // The motor wears.
    const double current = measure(phi);
    const auto expected = posterior.predict_one(phi);
    const double surprise = (current - expected.mean()) / expected.stddev();
    posterior.discount(0.98);
    posterior.update(phi, current);
    report(step, posterior.mean()(0), surprise);
  }
}
