// A study like lme4's sleepstudy, with a line for each of 18 subjects: docs/how-to/grouped.md.

#include <evidence/evidence.hpp>

#include <cstdio>
#include <iostream>
#include <random>
#include <vector>

namespace ev = evidence;

int main() {
  std::mt19937 engine(1);
  std::normal_distribution<double> normal;
  std::vector<std::vector<double>> rows;  // the day, and the subject's number
  std::vector<double> reaction;
  for (int subject = 0; subject < 18; ++subject) {
    const double start = 250 + 25 * normal(engine);
    const double rate = 10 + 6 * normal(engine);
    for (int day = 0; day < 10; ++day) {
      rows.push_back({static_cast<double>(day), static_cast<double>(subject)});
      reaction.push_back(start + rate * day + 25 * normal(engine));
    }
  }

  ev::AdditiveOptions options;
  options.inputs = {{"Days"}, {"Subject", ev::InputKind::category}};
  const auto model = ev::fit_additive({ev::fixed(0), ev::factor(1, {0})}, rows, reaction, options);
  std::cout << model << '\n';

  for (const auto& effect : model.levels(1)) {
    if (effect.level == "3")
      std::printf("subject 3, %s: %.1f +- %.1f\n", effect.part.c_str(), effect.mean, effect.stddev);
  }
  const Eigen::MatrixXd late{{9, 3}};
  const Eigen::MatrixXd early{{2, 3}};
  const auto week = model.difference(late, early);
  std::printf("a week adds %.0f +- %.0f for subject 3\n", week.mean()(0), week.stddev()(0));

  const auto known = model.predict_one({9, 3});
  const auto stranger = model.predict_one({9, 99});  // any number that the fit did not see
  const auto typical = model.predict_population(late);
  std::printf("day 9, subject 3:        %.0f +- %.0f\n", known.mean(), known.stddev());
  std::printf("day 9, a new subject:    %.0f +- %.0f\n", stranger.mean(), stranger.stddev());
  std::printf("day 9, population mean:  %.0f +- %.0f\n", typical.mean()(0),
              typical.latent_stddev()(0));

  const auto one_rate = ev::fit_additive({ev::fixed(0), ev::factor(1)}, rows, reaction, options);
  std::cout << ev::compare({model, one_rate});
}
