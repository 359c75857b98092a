// Fit once, save, and predict elsewhere, as a program of yours would: docs/how-to/embedding.md.

#include <evidence/evidence.hpp>
#include <evidence/io/json.hpp>

#include <cmath>
#include <iostream>
#include <random>
#include <vector>

namespace ev = evidence;

int main() {
  std::mt19937 engine(1);
  std::normal_distribution<double> noise(0, 0.1);
  std::vector<double> volts, degrees;
  for (int i = 0; i <= 50; ++i) {
    volts.push_back(0.1 * i);
    degrees.push_back(30 * std::log(2 + volts.back()) + noise(engine));
  }

  const auto fitted = ev::fit(ev::LegendreBasis(5, {0, 5}), volts, degrees);
  for (const ev::Warning& warning : ev::diagnose(fitted)) std::cerr << warning.text() << '\n';
  ev::save("sensor.json", fitted);

  const auto model = ev::load<ev::Model<double>>("sensor.json");
  for (const double reading : {1.0, std::nan(""), 4.0}) {
    try {
      const auto p = model.predict_one(reading);
      std::cout << reading << " V: " << p.mean() << " +- " << p.stddev() << " degrees\n";
    } catch (const ev::InvalidArgument& error) {
      std::cout << "skipped: " << error.what() << '\n';
    }
  }
}
