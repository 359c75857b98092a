// A line for each of 20 plants, with random intercepts and slopes: docs/how-to/grouped.md.

#include <evidence/evidence.hpp>

#include <cstdio>
#include <iostream>
#include <random>
#include <vector>

namespace ev = evidence;

int main() {
  std::mt19937 engine(1);
  std::normal_distribution<double> normal;
  std::vector<std::vector<double>> rows;  // the week, and the plant's number
  std::vector<double> height;
  for (int plant = 0; plant < 20; ++plant) {
    const double start = 20 + 3 * normal(engine);
    const double growth = 2 + 0.5 * normal(engine);
    const int weeks = plant == 19 ? 2 : 8;  // The last plant was measured only twice.
    for (int week = 0; week < weeks; ++week) {
      rows.push_back({static_cast<double>(week), static_cast<double>(plant)});
      height.push_back(start + growth * week + normal(engine));
    }
  }

  ev::AdditiveOptions options;
  options.inputs = {{"week"}, {"plant", ev::InputKind::category}};
  const auto terms =
      ev::parse_terms("fixed(week) + factor(plant) + linear(week):factor(plant)", options.inputs);
  const auto model = ev::fit_additive(terms, rows, height, options);
  std::cout << model << '\n';

  // Week 7 of a plant with eight measurements, of one with two, and of a new one.
  const Eigen::MatrixXd wanted{{7, 0}, {7, 19}, {7, 20}};
  const auto p = model.predict(wanted);

  for (int i = 0; i < 3; ++i) {
    std::printf("plant %2.0f at week 7: %.1f +- %.1f\n", wanted(i, 1), p.mean()(i), p.stddev()(i));
  }

  const auto one_slope = ev::fit_additive({ev::fixed(0), ev::factor(1)}, rows, height, options);
  std::cout << ev::compare({model, one_slope});
}
