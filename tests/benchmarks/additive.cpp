// Additive and mixed models against R's mgcv and lme4, on the very same numbers. Arguments, if any,
// pick among "growth", "accuracy", "co2", "smooths" and "factors". RSCRIPT may name R's Rscript.

#include "four_smooths.hpp"
#include "measure.hpp"

#include <evidence/fit_additive.hpp>

#include <array>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <random>
#include <set>
#include <string>
#include <vector>

namespace {

namespace ev = evidence;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using measure::FourSmooths;
using measure::Problem;
using measure::text_of;

using measure::ask_r;
using measure::Pair;
using measure::peak_megabytes;
using measure::print_scores;

/// The root mean square error, and the share within the 95% interval.
Pair score(const VectorXd& errors, const VectorXd& variances) {
  const auto inside = (errors.array().square() <= 3.841458820694124 * variances.array()).count();
  const auto rows = static_cast<double>(errors.size());
  return {errors.norm() / std::sqrt(rows), static_cast<double>(inside) / rows};
}

void accuracy() {
  constexpr Index sets = 50;
  constexpr Index rows = 400;
  const FourSmooths data(sets * rows);
  Pair mean{};
  for (Index first = 0; first < sets * rows; first += rows) {
    const MatrixXd x = data.x.middleRows(first, rows);
    const auto fitted =
        ev::fit_additive(measure::four_smooths(0), x, data.t.segment(first, rows)).predict(x);
    const Pair one =
        score(fitted.mean() - data.truth.segment(first, rows), fitted.latent_variance());
    mean = {mean[0] + one[0] / sets, mean[1] + one[1] / sets};
  }
  MatrixXd with_truth(sets * rows, 5);
  with_truth << data.x, data.truth;
  print_scores("gamSim(1), 50 sets of 400 rows", mean, ask_r("accuracy", {with_truth, data.t}),
               "at most mgcv's | 93 to 98%");
}

void co2() {
  std::ifstream file(EVIDENCE_BENCHMARKS_DIR "/../../../shared/data/co2-mm-mlo.csv");
  std::vector<double> values;
  for (std::string line; std::getline(file, line);) {
    Pair row{};
    if (std::sscanf(line.c_str(), "%*[^,],%lf,%lf", row.data(), &row[1]) == 2)
      values.insert(values.end(), row.begin(), row.end());
  }
  if (values.empty()) return void(std::printf("\nThe CO2 data is missing, so skipped.\n"));
  const Eigen::Map<MatrixXd> table(values.data(), 2, static_cast<Index>(values.size()) / 2);
  const Problem data(table.row(0).transpose(), table.row(1).transpose());
  constexpr Index months = 24;
  VectorXd errors(18 * months);
  VectorXd variances(errors.size());
  for (Index first = 0; first < errors.size(); first += months) {
    const Index known = data.t.size() - errors.size() + first;
    const auto forecast = ev::fit_additive({ev::smooth(0), ev::periodic(0, 1), ev::walk(0)},
                                           data.x.topRows(known), data.t.head(known))
                              .predict(data.x.middleRows(known, months));
    errors.segment(first, months) = forecast.mean() - data.t.segment(known, months);
    variances.segment(first, months) = forecast.variance();
  }
  print_scores("CO2, 18 forecasts of 24 months", score(errors, variances), ask_r("co2", data),
               "at most 0.78 | 90 to 98%");
}

double fit_seconds(const std::vector<ev::Term>& terms, const MatrixXd& x, const VectorXd& t) {
  return measure::best_times({[&] { ev::fit_additive(terms, x, t); }})[0];
}

/// This runs first, so that nothing earlier has raised the peak of memory.
void growth() {
  std::printf("\n| four smooths of size 20 | ns a row | MB beyond the input |\n|---|---|---|\n");
  for (const Index rows : {1'000'000, 10'000'000}) {
    const FourSmooths data(rows);
    const double before = peak_megabytes();
    const double time = fit_seconds(measure::four_smooths(20), data.x, data.t);
    std::printf("| %td rows | %.0f | %.0f |\n", rows, 1e9 * time / static_cast<double>(rows),
                peak_megabytes() - before);
  }
}

void smooth_times() {
  measure::heading("four smooths of size 20");
  for (const Index rows : {400, 1'000'000}) {
    const FourSmooths data(rows);
    measure::row(text_of(rows, " rows"), fit_seconds(measure::four_smooths(20), data.x, data.t),
                 "bam(discrete = TRUE)", ask_r("bam", {data.x, data.t})[0], rows == 400 ? 10 : 40);
  }
}

void factor_times() {
  constexpr Index rows = 100'000;
  std::mt19937_64 engine(1);
  std::normal_distribution<double> normal;
  MatrixXd x(rows, 2);
  VectorXd t(rows);
  for (double& value : t) value = normal(engine);
  for (Index j = 0; j < 2; ++j) {
    std::vector<double> offsets(j == 0 ? 1000 : 200);
    for (double& offset : offsets) offset = normal(engine) * (j == 0 ? 1 : 0.5);
    for (Index i = 0; i < rows; ++i) {
      const std::size_t level = engine() % offsets.size();
      x(i, j) = static_cast<double>(level);
      t(i) += offsets[level];
    }
  }
  const std::vector<ev::Term> terms{ev::factor(0), ev::factor(1)};
  const Pair peer = ask_r("lmer", {x, t});
  measure::heading("crossed factors");
  measure::row("1,000 and 200 levels, 100,000 rows", fit_seconds(terms, x, t), "lmer", peer[0], 1);
  std::printf("\nThe log evidence is %.5f", ev::fit_additive(terms, x, t).log_evidence());
  if (!std::isnan(peer[1])) std::printf(", and lmer's restricted log likelihood %.5f", peer[1]);
  std::printf(".\n");
}

}  // namespace

int main(int count, char** words) {
  const std::set<std::string> asked(words + 1, words + count);
  const auto wants = [&](const char* part) { return asked.empty() || asked.count(part) > 0; };
  if (wants("growth")) growth();
  if (wants("accuracy")) accuracy();
  if (wants("co2")) co2();
  if (wants("smooths")) smooth_times();
  if (wants("factors")) factor_times();
}
