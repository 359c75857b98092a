// Classes and counts against R's mgcv and scikit-learn, on the very same numbers. Arguments, if
// any, pick among "smooths", "accuracy" and "glm". RSCRIPT may name R's Rscript, and PYTHON a
// Python.

#include "four_smooths.hpp"
#include "measure.hpp"

#include <evidence/fit_glm.hpp>

#include <array>
#include <cmath>
#include <cstdio>
#include <random>
#include <set>
#include <string>
#include <vector>

namespace {

namespace ev = evidence;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using measure::Pair;
using measure::text_of;

/// The four smooths as a log odds or a log mean, at the scales of mgcv's own examples.
struct Outcomes : measure::FourSmooths {
  ev::AdditiveOptions options;

  Outcomes(Index rows, ev::Family family) : FourSmooths(rows) {
    options.family = family;
    std::mt19937_64 engine(2);
    for (Index i = 0; i < rows; ++i) {
      if (family == ev::Family::binomial) {
        truth(i) = 1 / (1 + std::exp(0.33 * (5 - truth(i))));
        t(i) = std::bernoulli_distribution(truth(i))(engine) ? 1 : 0;
      } else {
        truth(i) = std::exp(0.2 * truth(i));
        t(i) = std::poisson_distribution<int>(truth(i))(engine);
      }
    }
  }
};

void accuracy(ev::Family family) {
  constexpr Index sets = 50;
  constexpr Index rows = 400;
  const Outcomes data(sets * rows, family);
  Pair mean{};
  for (Index first = 0; first < sets * rows; first += rows) {
    const MatrixXd x = data.x.middleRows(first, rows);
    const auto fitted =
        ev::fit_additive(measure::four_smooths(0), x, data.t.segment(first, rows), data.options)
            .predict(x);
    const auto band = fitted.latent_interval(0.95);
    const auto truth = data.truth.segment(first, rows).array();
    mean[0] += std::sqrt((fitted.mean().array() - truth).square().mean()) / sets;
    mean[1] += static_cast<double>(
                   (band.lower().array() <= truth && truth <= band.upper().array()).count()) /
               (sets * rows);
  }
  MatrixXd with_truth(sets * rows, 5);
  with_truth << data.x, data.truth;
  measure::print_scores(text_of(to_string(family), ", 50 sets of 400 rows").c_str(), mean,
                        measure::ask_r("accuracy_" + to_string(family), {with_truth, data.t}),
                        "at most mgcv's | 92 to 98%");
}

/// This runs first, so that nothing earlier has raised the peak of memory.
void smooth_times() {
  measure::heading("four smooths of size 20, yes/no");
  for (const Index rows : {400, 1'000'000}) {
    const Outcomes data(rows, ev::Family::binomial);
    const double before = measure::peak_megabytes();
    const double time = measure::best_times(
        {[&] { ev::fit_additive(measure::four_smooths(20), data.x, data.t, data.options); }})[0];
    const std::string work =
        text_of(rows, " rows, in ", std::lround(measure::peak_megabytes() - before),
                " MB beyond the input");
    measure::row(work, time, "bam(discrete = TRUE)",
                 measure::ask_r("bam_binomial", {data.x, data.t})[0], rows == 400 ? 10 : 15);
  }
}

/// Each column is correlated by 0.9 with the one before. The last fifth of the rows is held out.
void glm_time() {
  constexpr Index rows = 200'000;
  measure::Problem data(rows + rows / 4, 128);
  for (Index j = 1; j < data.x.cols(); ++j)
    data.x.col(j) = 0.9 * data.x.col(j - 1) + std::sqrt(0.19) * data.x.col(j);
  std::mt19937_64 engine(2);
  VectorXd weights(data.x.cols());
  for (double& weight : weights) weight = std::normal_distribution<double>(0, 0.15)(engine);
  data.t = data.x * weights;
  for (double& t : data.t) t = std::bernoulli_distribution(1 / (1 + std::exp(-t)))(engine) ? 1 : 0;
  data.x_by_rows = data.x;

  const auto fit = [&] {
    return ev::fit_glm(data.x.topRows(rows), data.t.head(rows), ev::Family::binomial);
  };
  const double loss =
      -fit().predict(data.x.bottomRows(rows / 4)).log_density(data.t.tail(rows / 4)).mean();
  const Pair peer = measure::pair_in(
      measure::ask_about(data, measure::sklearn_script + std::string(" logistic")));
  measure::heading("fit_glm");
  measure::row("200,000 x 128, correlated", measure::best_times({fit})[0], "LogisticRegressionCV",
               peer[0], 8);
  std::printf("\nThe held-out log loss is %.6f, and the peer's %.6f.\n", loss, peer[1]);
}

}  // namespace

int main(int count, char** words) {
  const std::set<std::string> asked(words + 1, words + count);
  const auto wants = [&](const char* part) { return asked.empty() || asked.count(part) > 0; };
  if (wants("smooths")) smooth_times();
  if (wants("accuracy")) accuracy(ev::Family::binomial);
  if (wants("accuracy")) accuracy(ev::Family::poisson);
  if (wants("glm")) glm_time();
}
