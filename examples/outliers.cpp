// Calibrates a sensor from 60 readings, of which three are wild: docs/how-to/outliers.md.

#include "support/plot.hpp"

#include <evidence/evidence.hpp>

#include <cstdio>
#include <iostream>
#include <random>
#include <string>

namespace ev = evidence;

int main() {
  std::mt19937 engine(1);
  std::normal_distribution<double> noise(0, 0.1);
  const Eigen::VectorXd reference = Eigen::VectorXd::LinSpaced(60, 0, 10);
  Eigen::VectorXd reading = 0.5 + 1.2 * reference.array();
  for (double& value : reading) value += noise(engine);
  reading(7) += 9;
  reading(48) -= 8;
  reading(55) -= 12;

  const auto plain = ev::fit(reference, reading);
  for (const std::string& warning : ev::warnings(ev::leave_one_out(plain, reference, reading))) {
    std::cout << warning << '\n';
  }

  ev::AdditiveOptions options;
  options.noise = ev::Noise::robust;
  options.inputs = {{"reference"}};
  const auto robust = ev::fit_additive({ev::fixed(0)}, reference, reading, options);
  std::cout << robust << '\n';

  const auto gain = robust.terms()[0].weights[0];
  const auto range = robust.predict_one(5.0).interval(0.95);

  const auto plain_range = plain.predict_one(5.0).interval(0.95);
  std::printf("plain   gain %.3f +- %.3f   a reading at 5: %.2f to %.2f\n",
              plain.posterior().mean()(0), plain.posterior().stddev()(0), plain_range.lower(),
              plain_range.upper());
  std::printf("robust  gain %.3f +- %.3f   a reading at 5: %.2f to %.2f\n", gain.mean, gain.stddev,
              range.lower(), range.upper());

  const auto wide = plain.predict(reference).interval(0.95);
  const auto narrow = robust.predict(reference).interval(0.95);
  plot::Figure("A calibration with three wild readings", "reference", "reading")
      .band(reference, wide.lower(), wide.upper(), "Gaussian noise, 95%", plot::red)
      .band(reference, narrow.lower(), narrow.upper(), "robust noise, 95%")
      .line(reference, plain.predict_mean(reference), "", plot::red, plot::Stroke::dashed)
      .line(reference, robust.predict_mean(reference))
      .points(reference, reading, "", plot::black, 0.6)
      .save("outliers.png");
}
