// Chosen terms and learnt noise on the standard splits of five public tables, beside NGBoost.
// A table of over 5,000 rows uses the first five splits.
// Arguments, if any, name the tables. PYTHON may name an interpreter that has NGBoost.

#include "four_smooths.hpp"
#include "measure.hpp"

#include <evidence/fit_additive.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

namespace {

namespace ev = evidence;
using Eigen::Index;
using Eigen::MatrixXd;
using measure::Problem;
using Lines = std::vector<std::vector<double>>;

/// The numbers of each line of a file in the public data's folder, past its header.
Lines read(const std::string& name, bool has_header) {
  std::ifstream file(EVIDENCE_BENCHMARKS_DIR "/../../../shared/data/" + name);
  std::string line;
  if (has_header) std::getline(file, line);
  Lines lines;
  while (std::getline(file, line)) {
    std::replace_if(
        line.begin(), line.end(), [](char c) { return c == ',' || c == '"'; }, ' ');
    std::istringstream words(line);
    lines.emplace_back();
    for (double value = 0; words >> value;) lines.back().push_back(value);
  }
  if (lines.empty()) std::printf("%s is missing, so skipped.\n", name.c_str());
  return lines;
}

/// The rows that are among `test_rows`, or those that are not. The target comes last.
Problem part_of(const Lines& table, const std::vector<double>& test_rows, bool is_test) {
  std::vector<bool> is_listed(table.size());
  for (const double row : test_rows) is_listed[static_cast<std::size_t>(row)] = true;
  Lines rows;
  for (std::size_t i = 0; i < table.size(); ++i) {
    if (is_listed[i] == is_test) rows.push_back(table[i]);
  }
  const ev::detail::Argument<double> copy(rows);
  const MatrixXd all = copy.view().map();
  return {all.leftCols(all.cols() - 1), all.rightCols(1)};
}

/// Averages over the splits.
struct Scores {
  double log_density = 0;
  double rmse = 0;
  double coverage = 0;

  void add(const ev::AdditiveModel<double>& model, const Problem& test, double share) {
    const auto prediction = model.predict(test.x);
    const auto rows = static_cast<double>(test.t.size());
    log_density += share * prediction.log_density(test.t).mean();
    rmse += share * (prediction.mean() - test.t).norm() / std::sqrt(rows);
    coverage +=
        share *
        static_cast<double>(((prediction.cdf(test.t).array() - 0.5).abs() <= 0.475).count()) / rows;
  }
};

void standard_splits(const std::string& name) {
  const Lines table = read("benchmark/" + name + ".csv", true);
  if (table.empty()) return;
  Lines splits = read("benchmark/" + name + ".splits", false);
  if (table.size() > 5000) splits.resize(5);
  const double share = 1.0 / static_cast<double>(splits.size());
  ev::AdditiveOptions options{ev::Noise::automatic};
  options.transform = ev::Transform::automatic;
  Scores learnt;
  double seconds = 0;
  for (const auto& split : splits) {
    const Problem train = part_of(table, split, false);
    const Problem test = part_of(table, split, true);
    std::optional<ev::AdditiveModel<double>> model;
    seconds +=
        share * measure::seconds([&] { model = ev::fit_additive(train.x, train.t, options); });
    learnt.add(*model, test, share);
  }
  std::printf("| %s | %.3f | %.1f%% | %.3f | %.3f | ", name.c_str(), -learnt.log_density,
              100 * learnt.coverage, learnt.rmse, seconds);
  const std::string answer =
      measure::ask_about(part_of(table, splits[0], false),
                         "\"${PYTHON:-python3}\" '" EVIDENCE_BENCHMARKS_DIR "/ngboost_peer.py'");
  if (answer.empty()) {
    std::printf("skipped | |\n");
  } else {
    std::printf("%.2f | %.1f |\n", std::stod(answer), std::stod(answer) / seconds);
  }
  std::fflush(stdout);
}

void motorcycle() {
  Lines table = read("mcycle.csv", true);
  if (table.empty()) return;
  for (auto& row : table) row.erase(row.begin());  // The row's own number.
  for (const ev::Noise noise : {ev::Noise::even, ev::Noise::uneven}) {
    Scores scores;
    for (std::size_t fold = 0; fold < 10; ++fold) {
      std::vector<double> split;
      for (std::size_t i = fold; i < table.size(); i += 10) split.push_back(static_cast<double>(i));
      const Problem train = part_of(table, split, false);
      scores.add(ev::fit_additive({ev::smooth(0)}, train.x, train.t, {noise}),
                 part_of(table, split, true),
                 static_cast<double>(split.size()) / static_cast<double>(table.size()));
    }
    std::printf("mcycle, ten folds, %s noise: mean log density %.3f\n", to_string(noise).c_str(),
                scores.log_density);
  }
}

void invented_interactions() {
  constexpr Index sets = 50;
  constexpr Index rows = 400;
  const measure::FourSmooths data(sets * rows);
  Scores scores;
  int invented = 0;
  for (Index first = 0; first < sets * rows; first += rows) {
    const Problem truth(data.x.middleRows(first, rows), data.truth.segment(first, rows));
    const auto model = ev::fit_additive(truth.x, data.t.segment(first, rows));
    scores.add(model, truth, 1.0 / sets);
    invented += model.terms().size() > 4 ? 1 : 0;
  }
  std::printf("gamSim(1), chosen terms: RMSE %.3f, and a further term on %d of 50 sets\n",
              scores.rmse, invented);
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> names(argv + 1, argv + argc);
  if (names.empty()) names = {"yacht", "energy", "concrete", "wine", "power"};
  std::printf(
      "\n| table | negative log density | 95%% intervals cover | RMSE | seconds "
      "| NGBoost's | ratio |\n|---|---|---|---|---|---|---|\n");
  for (const std::string& name : names) standard_splits(name);
  std::printf("\n");
  motorcycle();
  invented_interactions();
}
