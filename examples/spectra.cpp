// More columns than rows, twice: docs/how-to/spectra.md. In spectra every column matters a little.
// Among markers a few matter, and the rest not at all.

#include <evidence/evidence.hpp>

#include <cmath>
#include <cstdio>
#include <iostream>
#include <random>

namespace ev = evidence;

namespace {

struct Table {
  Eigen::MatrixXd X;
  Eigen::VectorXd t;
};

/// Mixtures of five substances with overlapping peaks. The target is the amount of the third.
Table spectra(int rows, std::mt19937& engine) {
  std::uniform_real_distribution<double> uniform;
  std::normal_distribution<double> normal;
  const Eigen::ArrayXd wavelength = Eigen::ArrayXd::LinSpaced(400, 0, 6);
  Table table{Eigen::MatrixXd::Zero(rows, 400), Eigen::VectorXd(rows)};
  for (int i = 0; i < rows; ++i) {
    for (int substance = 1; substance <= 5; ++substance) {
      const double amount = uniform(engine);
      table.X.row(i) += amount * (-(wavelength - substance).square()).exp().matrix().transpose();
      if (substance == 3) table.t(i) = amount + 0.02 * normal(engine);
    }
    for (double& value : table.X.row(i)) value += 0.002 * normal(engine);
  }
  return table;
}

/// Genotypes 0, 1 or 2 at 1,000 markers, of which three affect the target.
Table markers(int rows, std::mt19937& engine) {
  std::binomial_distribution<int> genotype(2, 0.4);
  std::normal_distribution<double> normal;
  Table table{Eigen::MatrixXd(rows, 1000), {}};
  for (double& value : table.X.reshaped()) value = genotype(engine);
  table.t = table.X.col(10) - 0.8 * table.X.col(500) + 0.6 * table.X.col(900);
  for (double& value : table.t) value += 0.5 * normal(engine);
  return table;
}

void score(const char* name, const ev::Prediction<double>& p, const Eigen::VectorXd& t) {
  const auto range = p.interval(0.95);
  const auto inside = range.lower().array() <= t.array() && t.array() <= range.upper().array();
  std::printf("%-10s RMS error %.3f; 95%% intervals cover %.0f%%\n", name,
              std::sqrt((p.mean() - t).array().square().mean()),
              100 * inside.cast<double>().mean());
}

void fit_spectra(const Table& train, const Table& test) {
  const auto model = ev::fit(train.X, train.t);
  std::cout << model;
  score("spectra", model.predict(test.X), test.t);
}

void fit_markers(const Table& train, const Table& test) {
  ev::RelevanceOptions options;
  options.threshold = std::log(1000.0);  // ln M
  const auto few = ev::fit_ard(train.X, train.t, options);
  for (const ev::Index j : few.active()) {
    std::cout << "marker " << j << ": " << few.posterior().mean()(j) << '\n';
  }
  score("ARD", few.predict(test.X), test.t);
  score("one alpha", ev::fit(train.X, train.t).predict(test.X), test.t);
}

}  // namespace

int main() {
  std::mt19937 engine(1);
  const Table known_spectra = spectra(60, engine);
  fit_spectra(known_spectra, spectra(1000, engine));
  const Table known_markers = markers(200, engine);
  fit_markers(known_markers, markers(1000, engine));
}
