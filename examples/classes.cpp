// The book's Bayesian logistic regression (PRML 4.5), and a count: docs/how-to/classes.md. The one
// argument is the picture's name, by default classes.png.

#include "support/plot.hpp"

#include <evidence/evidence.hpp>

#include <cmath>
#include <cstdio>
#include <iostream>
#include <random>

namespace ev = evidence;

int main(int argc, char** argv) try {
  std::mt19937 engine(3);
  const auto truth = [](double x) { return 1 / (1 + std::exp(-3 * std::sin(6.28 * x))); };
  const Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(100, 0, 1);
  Eigen::VectorXd t = x.unaryExpr(truth);
  for (double& target : t) target = std::bernoulli_distribution(target)(engine) ? 1 : 0;

  const auto model = ev::fit_glm(ev::GaussianBasis<double>(9, {0, 1}), x, t, ev::Family::binomial);
  const auto point = model.predict_one(0.25);
  const auto band = point.latent_interval(0.95);
  std::printf("p = %.2f, from %.2f to %.2f\n", point.mean(), band.lower(), band.upper());

  Eigen::VectorXd years(100);
  Eigen::VectorXd claims(100);
  for (int i = 0; i < 100; ++i) {
    years(i) = 1 + i % 7;
    const double risk = std::gamma_distribution<double>(3, 1.0 / 3)(engine);
    claims(i) = std::poisson_distribution<int>(years(i) * risk * std::exp(x(i)))(engine);
  }
  ev::AdditiveOptions options;
  options.family = ev::Family::negative_binomial;
  const auto rates = ev::fit_additive({ev::smooth(0)}, x, claims, options, ev::Exposure(years));
  const auto next = rates.predict_one(0.5, /*exposure=*/2);
  std::printf("theta %.1f; in two years %.1f claims, from %.0f to %.0f; none with p = %.2f\n",
              rates.dispersion(), next.mean(), next.interval(0.95).lower(),
              next.interval(0.95).upper(), std::exp(next.log_density(0)));

  const Eigen::VectorXd grid = Eigen::VectorXd::LinSpaced(200, 0, 1);
  const auto curve = model.predict(grid);
  const auto bands = curve.latent_interval(0.95);
  plot::Figure("Nine Gaussians fitted to 100 yes/no outcomes, with alpha from the evidence", "x",
               "probability")
      .band(grid, bands.lower(), bands.upper(), "95% band")
      .line(grid, grid.unaryExpr(truth), "truth", plot::red, plot::Stroke::dashed)
      .line(grid, curve.mean(), "prediction")
      .points(x, t, "outcomes")
      .save(argc > 1 ? argv[1] : "classes.png");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
