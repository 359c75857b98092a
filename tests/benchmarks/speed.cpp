// speed [SECTION...]: prints the figures of docs/speed.md, and others, as medians of several runs
// with their range.

#include "designs.hpp"
#include "measure.hpp"
#include "peak.hpp"

#include <evidence/evidence.hpp>

#include <algorithm>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

namespace ev = evidence;
using namespace measure;

const std::vector<std::pair<Index, Index>> large_shapes{
    {1'000'000, 16}, {200'000, 128}, {20'000, 1000}, {500, 5000}};

Task fit_of(const Problem& problem, ev::Solver solver = ev::Solver::automatic) {
  ev::FitOptions options;
  options.solver = solver;
  return [&problem, options] { ev::fit(problem.x, problem.t, options); };
}

void designs() {
  heading("default fit, real designs");
  const auto against_mlpack = [](const char* name, const Problem& problem, double target) {
    const auto times = run_times({fit_of(problem), peers::mlpack_fit(problem.data())});
    row(name + problem.shape(), times[0], "mlpack", times[1], target);
  };
  const auto against_sklearn = [](const char* name, const Problem& problem, double target) {
    row(name + problem.shape(), run_times({fit_of(problem)})[0], "scikit-learn",
        sklearn_times(problem), target);
  };
  against_mlpack("last layer, ", last_layer(), 1.5);
  against_mlpack("one-hot, ", one_hot(), 4);
  against_mlpack("bumps, ", bumps(), 5);
  against_sklearn("spectra, ", spectra(), 30);
  against_sklearn("markers, ", markers(), 20);
}

/// From a stream's factor to its spectrum.
void streams() {
  heading("spectrum of a stream");
  const auto time = [](const char* name, const Problem& problem) {
    ev::SufficientStatistics<double> stream(problem.x.cols());
    stream.add(problem.x, problem.t);
    const auto by = [&](ev::Solver solver) -> Task {
      return [&stream, solver] {
        ev::Spectrum<double>(stream, {ev::Intercept::flat, false, solver});
      };
    };
    const auto times = run_times({by(ev::Solver::automatic), by(ev::Solver::careful)});
    row(name + problem.shape(), times[0], "careful, forced", times[1], 0);
  };
  time("last layer, ", last_layer());
  time("one-hot, ", one_hot());
  time("spectra, ", spectra());
}

void fits() {
  heading("default fit, normal columns");
  const auto against_mlpack = [](const Problem& problem, const char* note, double target) {
    const auto times = run_times({fit_of(problem), peers::mlpack_fit(problem.data())});
    row(problem.shape() + note, times[0], "mlpack", times[1], target);
  };
  against_mlpack({100, 10}, "", 1);
  against_mlpack({1'000'000, 16}, "", 12);
  against_mlpack({200'000, 128}, "", 6);
  against_mlpack({200'000, 128, 3}, ", scales 1e-3 to 1e3", 4);
  against_mlpack({20'000, 1000}, "", 2);
  const Problem wide(500, 5000);
  row(wide.shape(), run_times({fit_of(wide)})[0], "scikit-learn", sklearn_times(wide), 100);
}

/// Tall: all of SufficientStatistics::add, with centring and the target. Wide: X X'.
template <class Inputs>
Task gram_pass(const Inputs& x, const Eigen::VectorXd& t) {
  return [&] {
    if (x.rows() < x.cols()) {
      ev::detail::gram_of<double>(ev::detail::view_of(x).transposed(), nullptr, 0);
    } else {
      ev::SufficientStatistics<double>(x.cols(), {1, ev::Solver::fast}).add(x, t);
    }
  };
}

void grams() {
  const double peak = peak_rate();
  std::printf("\nMeasured peak: %.0f GFLOP/s\n", peak / 1e9);
  heading("Gram pass (share of peak)");
  for (const auto& [rows, cols] : large_shapes) {
    const Problem p(rows, cols);
    const auto times = run_times({gram_pass(p.x, p.t), peers::dsyrk(p.data(false), false),
                                  gram_pass(p.x_by_rows, p.t), peers::dsyrk(p.data(), true)});
    const auto operations = static_cast<double>(rows * cols * (std::min(rows, cols) + 1));
    for (const std::size_t i : {0U, 2U}) {
      const double share = std::round(100 * operations / median(times[i]) / peak);
      row(text_of(p.shape(), i == 0 ? "" : ", row-major", " (", share, "%)"), times[i], "dsyrk",
          times[i + 1], 1);
    }
  }
}

void careful() {
  heading("careful solver, forced");
  auto shapes = large_shapes;
  shapes.insert(shapes.begin(), {100, 10});
  for (const auto& [rows, cols] : shapes) {
    const Problem problem(rows, cols);
    const auto times = run_times({fit_of(problem, ev::Solver::careful), fit_of(problem)});
    if (cols <= 128) row(problem.shape(), times[0], "default fit", times[1], 1.0 / 6);
    row(problem.shape(), times[0], "scikit-learn", sklearn_times(problem), 1);
  }
}

void predictions() {
  heading("prediction");
  const Problem training(20'000, 128);
  const Problem fresh(1'000'000, 128);
  const auto model = ev::fit(training.x, training.t);
  const auto times = run_times(
      {[&] { model.predict(fresh.x); }, peers::mlpack_predict(training.data(), fresh.data())});
  row("mean and deviation, " + fresh.shape(), times[0], "mlpack", times[1], 3);
  for (const Problem& p : {Problem(100, 10), Problem(1500, 1000), Problem(500, 5000)}) {
    Runs first;
    for (int round = 0; round < 5; ++round) {
      const auto unused = ev::fit(p.x, p.t);
      first.push_back(seconds([&] { unused.predict_one(p.x.row(0)); }));
    }
    row("first deviation after " + p.shape(), first, "its fit", run_times({fit_of(p)})[0], 0.5);
  }
}

void variants() {
  heading("variants of the fit");
  const Problem some(50'000, 256);
  const Eigen::MatrixXd targets = some.x.leftCols(100) + some.t.replicate(1, 100);
  auto times = run_times({[&] { ev::fit_targets(some.x, targets); }, fit_of(some)});
  row("100 targets, " + some.shape(), times[0], "one target", times[1], 1.0 / 3);

  for (const Problem& p : {Problem(200'000, 128), Problem(100'000, 512)}) {
    const Eigen::MatrixXf x = p.x.cast<float>();
    const Eigen::VectorXf t = p.t.cast<float>();
    times = run_times({[&] { ev::fit(x, t); }, fit_of(p)});
    row("float, " + p.shape(), times[0], "double", times[1], 0);
  }

  const Problem points(100'000, 1);
  const ev::AnyBasis<double> basis = ev::GaussianBasis<double>(32, {-4, 4}, 2);
  Eigen::MatrixXd phi(250, 32);
  const auto in_blocks = [&](const auto& evaluate) -> Task {
    return [&, evaluate] {
      for (Index first = 0; first < points.x.rows(); first += 250) evaluate(first);
    };
  };
  times = run_times(
      {in_blocks([&](Index first) { basis.evaluate_into(points.x.middleRows(first, 250), phi); }),
       in_blocks([&](Index first) {
         for (Index k = 0; k < phi.size(); ++k) phi(k) = std::exp(points.x(first + k % 250));
       })});
  row("32 Gaussians at 100000 points", times[0], "std::exp", times[1], 0);
}

void instruction_sets() {
  using ev::detail::InstructionSet;
  heading("default fit, by instruction set");
  const InstructionSet best = ev::detail::best_instruction_set();
  for (const auto& [rows, cols] : large_shapes) {
    const Problem problem(rows, cols);
    const auto on = [&](InstructionSet set) -> Task {
      if (!ev::detail::is_available(set)) return {};
      return [&problem, set] {
        ev::detail::active_instruction_set() = set;
        fit_of(problem)();
      };
    };
    const auto times =
        run_times({on(InstructionSet::avx2), on(InstructionSet::portable), on(best)});
    row(problem.shape(), times[2], "AVX2", times[0], 0);
    row(problem.shape(), times[2], "portable", times[1], 0);
  }
}

/// By how many megabytes a task raises the resident set at its highest. Needs Linux.
double peak_megabytes(const Task& task) {
  const auto high_water = [] {
    std::ifstream status("/proc/self/status");
    double kilobytes = NAN;
    for (std::string word; status >> word;) {
      if (word == "VmHWM:") status >> kilobytes;
    }
    return kilobytes / 1024;
  };
  std::ofstream("/proc/self/clear_refs") << 5;
  const double before = high_water();
  task();
  return high_water() - before;
}

void memory() {
  std::printf("\n| memory beyond the input | MB | seconds |\n|---|---|---|\n");
  const auto report = [](const std::string& work, const Task& task) {
    double time = 0;
    const double megabytes = peak_megabytes([&] { time = seconds(task); });
    std::printf("| %s | %.1f | %.3g |\n", work.c_str(), megabytes, time);
  };
  const Problem tall(200'000, 128);
  report("fit, " + tall.shape(), fit_of(tall));
  const Problem block(10'000, 16);
  for (const int millions : {10, 100}) {
    report(text_of("stream of ", millions, " million rows, M = 16"), [&] {
      ev::SufficientStatistics<double> stream(16);
      for (int i = 0; i < 100 * millions; ++i) stream.add(block.x, block.t);
    });
  }
}

int main(int argc, char** argv) {
  for (const auto& [name, version] : {std::pair{"mlpack", peers::mlpack_version()},
                                      std::pair{"OpenBLAS", peers::openblas_version()},
                                      std::pair{"scikit-learn", ask_sklearn("")}}) {
    std::printf("%s: %s\n", name, version.empty() ? "missing, so skipped" : version.c_str());
  }
  // Memory comes first, before the heap has freed pages to reuse.
  const std::vector<std::pair<std::string, Task>> sections{
      {"memory", memory},        {"designs", designs},
      {"streams", streams},      {"fit", fits},
      {"gram", grams},           {"careful", careful},
      {"predict", predictions},  {"variants", variants},
      {"sets", instruction_sets}};
  for (const auto& [name, section] : sections) {
    if (argc == 1 || std::find(argv + 1, argv + argc, name) != argv + argc) section();
  }
}
