#pragma once

// Clocks, data and table rows for the benchmarks.

#include "native_peers.hpp"

#include <evidence/detail/errors.hpp>

#include <Eigen/Core>

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace measure {

using Eigen::Index;
using evidence::detail::text_of;
using peers::Task;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline double seconds(const Task& task) {
  const auto start = std::chrono::steady_clock::now();
  task();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// A figure from each of several runs. Empty if the work was skipped.
using Runs = std::vector<double>;

inline double median(Runs runs) {
  std::sort(runs.begin(), runs.end());
  return runs.empty() ? std::nan("") : (runs[(runs.size() - 1) / 2] + runs[runs.size() / 2]) / 2;
}

/// For example "4.1 (3.3 to 5.3)".
inline std::string median_and_range(const Runs& runs, double unit = 1) {
  const auto [least, most] = std::minmax_element(runs.begin(), runs.end());
  std::array<char, 60> text{};
  std::snprintf(text.data(), text.size(), runs.size() > 1 ? "%.4g (%.4g to %.4g)" : "%.4g",
                unit * median(runs), unit * *least, unit * *most);
  return text.data();
}

/// The tasks take turns. In each run a task repeats for 0.2 s, and its median time counts.
inline std::vector<Runs> run_times(const std::vector<Task>& tasks, int runs = 7) {
  std::vector<Runs> times(tasks.size());
  for (int run = 0; run < runs; ++run) {
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      if (!tasks[i]) continue;
      // OpenBLAS's threads spin for a while after a call, and would take a core from the next task.
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      Runs repeats;
      for (double spent = 0; spent < 0.2; spent += repeats.back())
        repeats.push_back(seconds(tasks[i]));
      times[i].push_back(median(repeats));
    }
  }
  return times;
}

/// Each task's best of four runs. NaN for an empty task.
inline std::vector<double> best_times(const std::vector<Task>& tasks) {
  std::vector<double> best;
  for (const Runs& runs : run_times(tasks, 4))
    best.push_back(runs.empty() ? std::nan("") : *std::min_element(runs.begin(), runs.end()));
  return best;
}

/// Standard normal columns and weights, with noise at half the signal's deviation.
struct Problem {
  Eigen::MatrixXd x;
  RowMajor x_by_rows;
  Eigen::VectorXd t;

  Problem(Eigen::MatrixXd inputs, Eigen::VectorXd targets)
      : x(std::move(inputs)), x_by_rows(x), t(std::move(targets)) {}

  /// The columns are then scaled from 10^-decades to 10^decades.
  Problem(Index rows, Index cols, double decades = 0) : x(rows, cols), t(rows) {
    std::mt19937_64 engine(1);
    std::normal_distribution<double> normal;
    Eigen::VectorXd weights(cols);
    for (double& value : weights) value = normal(engine);
    for (double& value : x.reshaped()) value = normal(engine);
    for (double& value : t) value = normal(engine) * weights.norm() / 2;
    t += x * weights;
    const Eigen::VectorXd powers = Eigen::VectorXd::LinSpaced(cols, -decades, decades);
    for (Index j = 0; j < cols; ++j) x.col(j) *= std::pow(10, powers(j));
    x_by_rows = x;
  }

  peers::Data data(bool row_major = true) const {
    return {row_major ? x_by_rows.data() : x.data(), t.data(), static_cast<std::size_t>(x.rows()),
            static_cast<std::size_t>(x.cols())};
  }

  std::string shape() const { return text_of(x.rows(), " x ", x.cols()); }
};

/// The first line that a peer's script prints, or nothing.
inline std::string ask(const std::string& script, const std::string& arguments) {
  const std::string command = script + " 2>/dev/null " + arguments;
  std::array<char, 200> line{};
  FILE* pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) return {};
  const bool answered = std::fscanf(pipe, "%199[^\n]", line.data()) == 1;
  return pclose(pipe) == 0 && answered ? line.data() : "";
}

/// Hands over the very same numbers, through a file of raw doubles: X by rows, and then t.
inline std::string ask_about(const Problem& problem, const std::string& script) {
  const auto path = std::filesystem::temp_directory_path() /
                    text_of("evidence-benchmark-", std::random_device()(), ".bin");
  constexpr auto bytes = static_cast<Index>(sizeof(double));
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(problem.x_by_rows.data()), problem.x.size() * bytes)
      .write(reinterpret_cast<const char*>(problem.t.data()), problem.t.size() * bytes);
  std::string answer =
      ask(script, text_of('\'', path.string(), "' ", problem.x.rows(), ' ', problem.x.cols()));
  std::filesystem::remove(path);
  return answer;
}

using Pair = std::array<double, 2>;

/// NaN stands for a number that is not there.
inline Pair pair_in(const std::string& line) {
  std::istringstream answer(line);
  Pair numbers{NAN, NAN};
  for (double& number : numbers) {
    if (double value = 0; answer >> value) number = value;
  }
  return numbers;
}

inline Pair ask_r(const std::string& task, const Problem& problem) {
  return pair_in(ask_about(
      problem, "\"${RSCRIPT:-Rscript}\" '" EVIDENCE_BENCHMARKS_DIR "/additive_peer.R' " + task));
}

inline void print_scores(const char* title, Pair ours, Pair theirs, const char* target) {
  std::printf("\n| %s | RMSE | 95%% intervals cover |\n|---|---|---|\n", title);
  std::printf("| evidence | %.3f | %.1f%% |\n", ours[0], 100 * ours[1]);
  if (std::isnan(theirs[0])) {
    std::printf("| mgcv | skipped | |\n");
  } else {
    std::printf("| mgcv | %.3f | %.1f%% |\n", theirs[0], 100 * theirs[1]);
  }
  std::printf("| target | %s |\n", target);
}

inline double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

inline constexpr const char* sklearn_script =
    "\"${PYTHON:-python3}\" '" EVIDENCE_BENCHMARKS_DIR "/sklearn_peer.py'";

inline std::string ask_sklearn(const std::string& arguments) {
  return ask(sklearn_script, arguments);
}

inline Runs sklearn_times(const Problem& problem) {
  Runs runs;
  for (int run = 0; run < 3; ++run) {
    const std::string answer = ask_about(problem, sklearn_script);
    if (!answer.empty()) runs.push_back(std::stod(answer));
  }
  return runs;
}

inline void heading(const char* title) {
  std::printf("\n| %s | ms | against | its ms | ratio | target |\n|---|---|---|---|---|---|\n",
              title);
}

/// The ratio is the other's time over ours, run by run. The target is its least median, or 0.
inline void row(const std::string& work, const Runs& ours, const char* other, const Runs& theirs,
                double target) {
  std::printf("| %s | %s | %s | ", work.c_str(), median_and_range(ours, 1e3).c_str(), other);
  if (theirs.empty()) {
    std::printf("skipped | | |\n");
  } else {
    Runs ratios;
    for (std::size_t i = 0; i < ours.size(); ++i)
      ratios.push_back(theirs[i % theirs.size()] / ours[i]);
    std::printf("%s | %s | ", median_and_range(theirs, 1e3).c_str(),
                median_and_range(ratios).c_str());
    if (target > 0) std::printf("%.3g%s ", target, median(ratios) < target ? ", missed" : "");
    std::printf("|\n");
  }
  std::fflush(stdout);
}

inline void row(const std::string& work, double ours, const char* other, double theirs,
                double target) {
  row(work, Runs{ours}, other, std::isnan(theirs) ? Runs{} : Runs{theirs}, target);
}

}  // namespace measure
