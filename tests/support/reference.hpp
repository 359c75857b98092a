#pragma once

// Problems whose maxima are known from 120-digit arithmetic. Those made for this project are in
// fit/reference, and those derived from public data in shared/reference.

#include "support/problems.hpp"
#include "support/shared_data.hpp"

#include <evidence/evidence.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

namespace support {

/// Numbers parted by commas or spaces, from line `first_line` (counted from 1) on.
inline MatrixXd numbers_in(const std::string& path, int first_line = 1) {
  std::ifstream file(path);
  std::vector<double> values;
  Index rows = 0;
  int number = 0;
  for (std::string line; std::getline(file, line);) {
    if (++number < first_line) continue;
    std::replace(line.begin(), line.end(), ',', ' ');
    std::istringstream cells(line);
    const std::size_t before = values.size();
    values.insert(values.end(), std::istream_iterator<double>(cells), {});
    if (values.size() > before) ++rows;
  }
  const Index cols = static_cast<Index>(values.size()) / rows;
  return Eigen::Map<const MatrixXd>(values.data(), cols, rows).transpose();
}

/// The same for a file in the folder `shared`.
inline MatrixXd read_numbers(const std::string& name, int first_line = 1) {
  return numbers_in(shared_file(name), first_line);
}

inline Problem reference_problem(const std::string& name) {
  const std::string file = "reference/" + name + ".csv";
  const std::string own = EVIDENCE_TESTS_DIR "/fit/" + file;
  const MatrixXd table = std::filesystem::exists(own) ? numbers_in(own) : read_numbers(file);
  return {table.leftCols(table.cols() - 1), table.rightCols(1)};
}

/// By name, for every problem that is at hand.
inline nlohmann::json reference_answers() {
  auto answers =
      nlohmann::json::parse(std::ifstream(EVIDENCE_TESTS_DIR "/fit/reference/expected.json"));
  if (std::ifstream shared{EVIDENCE_SHARED_DIR "/reference/expected.json"}) {
    answers.update(nlohmann::json::parse(shared));
  }
  return answers;
}

inline evidence::Intercept reference_intercept(const nlohmann::json& answer) {
  if (answer["intercept"] == "none") return evidence::Intercept::none;
  return answer["intercept"] == "flat" ? evidence::Intercept::flat : evidence::Intercept::centered;
}

/// The largest error of a model, in the measures that the reference defines.
inline double reference_error(const evidence::Model<double>& model, const Problem& problem,
                              const nlohmann::json& answer) {
  if (answer["termination"] != to_string(model.termination())) return HUGE_VAL;
  const auto vector = [&](const char* key) -> VectorXd {
    const auto values = answer[key].get<std::vector<double>>();
    return Eigen::Map<const VectorXd>(values.data(), static_cast<Index>(values.size()));
  };
  const auto precision = [&](const char* key) {
    return answer[key].is_null() ? HUGE_VAL : answer[key].get<double>();
  };
  const auto mixed_error = [](double actual, double expected) {
    return std::abs(actual - expected) / std::max(1.0, std::abs(expected));
  };
  // At no_signal the reference's weights are the rounding of zero, and have no relative error.
  const bool no_signal = answer["alpha"].is_null();
  const auto vector_error = [&](const VectorXd& actual, const VectorXd& expected) {
    return no_signal ? (actual - expected).cwiseAbs().maxCoeff() : relative_error(actual, expected);
  };
  const Index rows = problem.x.rows();
  MatrixXd inputs(3, problem.x.cols());
  inputs << problem.x.row(0), problem.x.row(rows / 2), 1.5 * problem.x.row(rows - 1);
  const auto prediction = model.predict(inputs);
  std::vector<double> errors{relative_error(model.alpha(), precision("alpha")),
                             relative_error(model.beta(), precision("beta")),
                             mixed_error(model.gamma(), answer["gamma"]),
                             mixed_error(model.log_evidence(), answer["log_evidence"]),
                             mixed_error(model.posterior().intercept(), answer["intercept_value"]),
                             vector_error(model.posterior().mean(), vector("weights")),
                             vector_error(prediction.mean(), vector("mean")),
                             relative_error(prediction.variance(), vector("stddev").cwiseAbs2())};
  const auto& peaks = model.result().peaks();
  const std::size_t first = model.termination() == evidence::Termination::converged ? 1 : 0;
  if (peaks.size() != first + answer["other_peaks"].size()) return HUGE_VAL;
  for (std::size_t i = first; i < peaks.size(); ++i) {
    errors.push_back(mixed_error(peaks[i].log_evidence(), answer["other_peaks"][i - first]));
  }
  if (std::any_of(errors.begin(), errors.end(), [](double e) { return std::isnan(e); })) {
    return HUGE_VAL;
  }
  return *std::max_element(errors.begin(), errors.end());
}

}  // namespace support
