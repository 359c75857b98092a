// Forecasts two years of a monthly series from ten: docs/how-to/forecast.md.

#include "support/plot.hpp"

#include <evidence/evidence.hpp>

#include <cmath>
#include <cstdio>
#include <iostream>
#include <random>
#include <string>

namespace ev = evidence;

int main() {
  std::mt19937 engine(1);
  std::normal_distribution<double> normal;
  const Eigen::VectorXd years = Eigen::VectorXd::LinSpaced(144, 2014, 2026 - 1.0 / 12);
  Eigen::VectorXd sales(144);
  double drift = 0;
  for (int i = 0; i < 144; ++i) {
    const double angle = 2 * std::acos(-1.0) * years(i);
    drift += normal(engine);
    sales(i) = 100 + 4 * (years(i) - 2014) + 8 * std::sin(angle) + 3 * std::cos(2 * angle) + drift;
    sales(i) += normal(engine);
  }
  const Eigen::VectorXd year = years.head(120), future = years.tail(24);
  const Eigen::VectorXd t = sales.head(120), actual = sales.tail(24);

  ev::AdditiveOptions options;
  options.inputs = {{"year"}};
  const auto model =
      ev::fit_additive({ev::linear(0), ev::periodic(0, 1.0), ev::walk(0)}, year, t, options);
  std::cout << model << '\n';

  const auto forecast = model.predict(future);
  const auto range = forecast.interval(0.95);

  for (const int i : {0, 5, 11, 23}) {
    std::printf("month %2d: %.1f, between %.1f and %.1f; it was %.1f\n", i + 1, forecast.mean()(i),
                range.lower()(i), range.upper()(i), actual(i));
  }

  const double total = forecast.mean().head(12).sum();
  const double deviation = std::sqrt(ev::predictive_covariance(model, future.head(12)).sum());

  std::printf("next year's total: %.0f +- %.0f; it was %.0f\n", total, deviation,
              actual.head(12).sum());

  const auto rigid = ev::fit_additive({ev::linear(0), ev::periodic(0, 1.0)}, year, t, options);
  for (const std::string& warning : ev::warnings(ev::leave_one_out(rigid, year, t))) {
    std::cout << warning << '\n';
  }
  std::cout << ev::compare({model, rigid});

  plot::Figure("A trend, a season and a random walk", "year", "sales")
      .band(future, range.lower(), range.upper(), "95% interval")
      .line(years, model.predict_mean(years), "mean")
      .points(year, t, "fitted", plot::black, 0.6)
      .points(future, actual, "held back", plot::red, 0.6)
      .vertical(future(0))
      .save("forecast.png");
}
