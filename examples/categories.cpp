// Rents from a table with numbers and a category: docs/how-to/categories.md. It also writes the
// table as flats.csv, for the command.

#include <evidence/evidence.hpp>

#include <cmath>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <random>
#include <string>
#include <vector>

namespace ev = evidence;

int main() {
  const std::vector<std::string> districts = {"centre", "harbour", "hills", "suburb"};
  const double premiums[] = {200, 80, -30, -250};
  std::mt19937 engine(1);
  std::uniform_real_distribution<double> uniform;
  std::normal_distribution<double> normal;
  Eigen::MatrixXd X(300, 3);
  Eigen::VectorXd rent(300);
  std::ofstream file("flats.csv");
  file << "area,age,district,rent\n";
  for (int i = 0; i < 300; ++i) {
    const double area = std::round(25 + 125 * uniform(engine));
    const double age = std::round(80 * uniform(engine));
    const std::size_t district = engine() % 4;
    X.row(i) << area, age, static_cast<double>(district);
    rent(i) = std::round(130 * std::sqrt(area) + premiums[district] + 40 * normal(engine));
    file << area << ',' << age << ',' << districts[district] << ',' << rent(i) << '\n';
  }

  ev::AdditiveOptions options;
  options.inputs = {{"area"}, {"age"}, {"district", ev::InputKind::category, districts}};
  const auto model =
      ev::fit_additive({ev::smooth(0), ev::smooth(1), ev::factor(2)}, X, rent, options);
  std::cout << model << '\n';

  // The same flat in each district, and then in one that the table lacks.
  const Eigen::MatrixXd flats{{70, 20, 0}, {70, 20, 1}, {70, 20, 2}, {70, 20, 3}, {70, 20, 4}};
  const auto effect = model.effect(2, flats);  // term 2 is factor(district)
  const auto range = model.predict(flats).interval(0.95);

  for (int i = 0; i < 5; ++i) {
    std::printf("%-8s effect %4.0f +- %3.0f   rent %4.0f to %4.0f\n",
                i < 4 ? districts[static_cast<std::size_t>(i)].c_str() : "(new)", effect.mean()(i),
                effect.stddev()(i), range.lower()(i), range.upper()(i));
  }

  std::cout << "chosen: " << ev::fit_additive(X, rent, options).formula() << '\n';
}
