// The relevance fits against the published sinc result, scikit-learn, dlib and a dense optimiser.
// Arguments, if any, pick among "sinc", "ard", "rvm", "growth", "wide", "peaks" and "rvm2". The
// last is run only on request, since dlib takes minutes on it.

#include <evidence/fit_relevance.hpp>

#include <Eigen/Cholesky>

#ifdef EVIDENCE_HAVE_DLIB
#include <dlib/svm/rvm.h>
#endif

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "../relevance/correlated_groups.hpp"
#include "../support/problems.hpp"

namespace {

namespace ev = evidence;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

struct Seconds {
  double elapsed = HUGE_VAL;
  double cpu = HUGE_VAL;
};

template <class Work>
Seconds best_of(int runs, const Work& work) {
  Seconds best;
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    const std::clock_t cpu_start = std::clock();
    work();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    best.elapsed = std::min(best.elapsed, elapsed.count());
    best.cpu = std::min(best.cpu, static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC);
  }
  return best;
}

const char* verdict(bool is_met) { return is_met ? "met" : "MISSED"; }

double rms(const VectorXd& errors) { return std::sqrt(errors.cwiseAbs2().mean()); }

/// sin(r) / r, at each row's distance r from the origin.
VectorXd sinc(const MatrixXd& x) {
  return x.rowwise().norm().unaryExpr([](double r) { return r > 0 ? std::sin(r) / r : 1; });
}

/// Tipping's kernel is exp(-d^2 / r^2), so its width is r / sqrt 2.
void sinc_experiment() {
  constexpr int repetitions = 100;
  const VectorXd x = VectorXd::LinSpaced(100, -10, 10);
  const VectorXd test = VectorXd::LinSpaced(1000, -10, 10);
  ev::GaussianKernelSearch search{{1, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6}};
  for (double& width : search.widths) width /= std::sqrt(2.0);
  ev::RelevanceOptions options;
  options.intercept = ev::Intercept::none;
  options.bias = true;

  std::printf("\nSinc, 100 points, noise 0.1, means of %d repetitions\n\n", repetitions);
  std::printf("| r chosen by | RMS error | vectors | r |\n|---|---|---|---|\n");
  std::printf("| cross-validation, as published | 0.0326 | 6.7 | |\n");
  bool is_met = false;
  for (const bool holds_out : {true, false}) {
    if (!holds_out) search.criterion = ev::WidthCriterion::evidence;
    double error = 0;
    double vectors = 0;
    double r = 0;
    for (int seed = 0; seed < repetitions; ++seed) {
      const VectorXd t = sinc(x) + 0.1 * support::Random(seed).normal(x.size());
      const auto model = ev::fit_rvm(search, x, t, options);
      error += rms(model.predict_mean(test) - sinc(test)) / repetitions;
      vectors += static_cast<double>(model.relevance_rows().size()) / repetitions;
      r += model.kernel_width().value() * std::sqrt(2.0) / repetitions;
    }
    std::printf("| %s | %.4f | %.1f | %.2f |\n", holds_out ? "cross-validation" : "the evidence",
                error, vectors, r);
    if (holds_out) is_met = error <= 1.1 * 0.0326 && vectors <= 7.5;
  }
  std::printf("\nWithin 10%% of the error, with at most 7.5 vectors: %s\n", verdict(is_met));
}

/// PRML 3.86 with an alpha for each column and a flat intercept, by the dense formula.
double log_evidence(const support::Problem& data, const VectorXd& alphas, double beta) {
  MatrixXd phi = data.x.rowwise() - data.x.colwise().mean();
  for (Index j = 0; j < phi.cols(); ++j) phi.col(j) /= std::sqrt(alphas(j));
  const VectorXd t = data.t.array() - data.t.mean();
  MatrixXd precision = beta * phi.transpose() * phi;
  precision.diagonal().array() += 1;
  const Eigen::LLT<MatrixXd> cholesky(precision);
  const VectorXd mean = cholesky.solve(beta * phi.transpose() * t);
  const auto rows = static_cast<double>(t.size());
  const double energy = beta * (t - phi * mean).squaredNorm() + mean.squaredNorm();
  return ((rows - 1) * std::log(beta / (2 * std::acos(-1.0))) - energy - std::log(rows)) / 2 -
         cholesky.matrixLLT().diagonal().array().log().sum();
}

/// What ard_peer.py writes, or nothing if it could not run.
std::optional<VectorXd> run_ard_peer(const support::Problem& data) {
  if (std::getenv("PYTHON") == nullptr) return std::nullopt;
  const std::string name = "evidence-ard-" + std::to_string(std::random_device()());
  const auto folder = std::filesystem::temp_directory_path() / name;
  std::filesystem::create_directory(folder);
  MatrixXd table(data.x.rows(), data.x.cols() + 1);
  table << data.x, data.t;
  constexpr Index bytes = sizeof(double);
  std::ofstream(folder / "data", std::ios::binary)
      .write(reinterpret_cast<const char*>(table.data()), table.size() * bytes);
  const std::string command = "\"$PYTHON\" '" EVIDENCE_BENCHMARKS_DIR "/ard_peer.py' '" +
                              (folder / "data").string() + "' " + std::to_string(table.rows()) +
                              " '" + (folder / "result").string() + "'";
  VectorXd result(data.x.cols() + 3);
  const bool ran = std::system(command.c_str()) == 0 &&
                   std::ifstream(folder / "result", std::ios::binary)
                       .read(reinterpret_cast<char*>(result.data()), result.size() * bytes);
  std::filesystem::remove_all(folder);
  return ran ? std::optional(result) : std::nullopt;
}

void ard_against_scikit_learn() {
  support::Random random(1);
  support::Problem data{random.normal(2000, 500), random.normal(2000)};
  data.t += data.x.leftCols(20) * random.normal(20);
  const auto row = [&](const char* name, Seconds time, const VectorXd& alphas, double beta) {
    const double value = log_evidence(data, alphas, beta);
    std::printf("| %s | %.3f | %.3f | %.2f | %td |\n", name, time.elapsed, time.cpu, value,
                alphas.array().isFinite().count());
    return value;
  };
  const auto ours = [&](const char* name, double threshold) {
    ev::RelevanceOptions options;
    options.threshold = threshold;
    std::optional<ev::RelevanceModel<double>> model;
    const Seconds time = best_of(30, [&] { model = ev::fit_ard(data.x, data.t, options); });
    return std::pair(time, row(name, time, model->alphas(), model->beta()));
  };

  std::printf("\nARD, 2,000 x 500, 20 true weights, noise 1\n\n");
  std::printf("| fit | seconds | CPU seconds | log evidence | columns |\n|---|---|---|---|---|\n");
  const auto [time, value] = ours("`fit_ard`", 0);
  ours("`fit_ard`, threshold 3", 3);
  const std::optional<VectorXd> peer = run_ard_peer(data);
  if (!peer) {
    std::printf("\nscikit-learn is missing: set PYTHON to an interpreter that has it\n");
    return;
  }
  const Seconds peer_time{(*peer)(0), (*peer)(1)};
  const double gap = value - row("`ARDRegression`", peer_time, peer->tail(500), (*peer)(2));
  const double ratio = peer_time.elapsed / time.elapsed;
  std::printf("\n%.1fx faster and %+.2f nat, against 5x and -0.5: %s\n", ratio, gap,
              verdict(ratio >= 5 && gap >= -0.5));
}

void rvm_against_dlib(Index inputs) {
  constexpr double width = 2;
  support::Random random(2);
  const auto uniform = [&](Index rows) {
    MatrixXd points(rows, inputs);
    for (Index i = 0; i < points.size(); ++i) points(i) = random.uniform(-10, 10);
    return points;
  };
  const MatrixXd x = uniform(2000);
  const MatrixXd test = uniform(10000);
  const VectorXd t = sinc(x) + 0.1 * random.normal(x.rows());
  const VectorXd test_t = sinc(test) + 0.1 * random.normal(test.rows());
  const auto row = [&](const char* name, Seconds time, const VectorXd& means, Index vectors) {
    std::printf("| %s | %.3f | %.3f | %.4f | %.4f | %td |\n", name, time.elapsed, time.cpu,
                rms(means - test_t), rms(means - sinc(test)), vectors);
    return rms(means - test_t);
  };

  std::printf("\nRelevance vectors, 2,000 points of sinc in %td-D, noise 0.1, width 2\n\n", inputs);
  std::printf("| fit | seconds | CPU seconds | test error | error against sinc | vectors |\n");
  std::printf("|---|---|---|---|---|---|\n");
  std::optional<ev::RelevanceModel<double>> model;
  const Seconds time = best_of(3, [&] { model = ev::fit_rvm(ev::GaussianKernel{width}, x, t); });
  [[maybe_unused]] const double error =
      row("`fit_rvm`", time, model->predict_mean(test), model->relevance_vectors().rows());

#ifdef EVIDENCE_HAVE_DLIB
  const auto compare = [&](auto sample) {
    using Sample = decltype(sample);
    using Kernel = dlib::radial_basis_kernel<Sample>;
    const auto sample_at = [&](const MatrixXd& points, Index i) {
      for (Index k = 0; k < inputs; ++k) sample(k) = points(i, k);
      return sample;
    };
    std::vector<Sample> samples;
    for (Index i = 0; i < x.rows(); ++i) samples.push_back(sample_at(x, i));
    const std::vector<double> targets(t.begin(), t.end());
    dlib::rvm_regression_trainer<Kernel> trainer;
    trainer.set_kernel(Kernel(1 / (2 * width * width)));
    dlib::decision_function<Kernel> function;
    const Seconds peer_time = best_of(1, [&] { function = trainer.train(samples, targets); });
    VectorXd means(test.rows());
    for (Index i = 0; i < test.rows(); ++i) means(i) = function(sample_at(test, i));
    const double excess = error / row("dlib", peer_time, means, function.basis_vectors.size()) - 1;
    const double ratio = peer_time.elapsed / time.elapsed;
    std::printf("\n%.1fx faster and %+.1f%% test error, against 1x and +5%%: %s\n", ratio,
                100 * excess, verdict(ratio > 1 && excess <= 0.05));
  };
  if (inputs == 1) compare(dlib::matrix<double, 1, 1>());
  if (inputs == 2) compare(dlib::matrix<double, 2, 1>());
#else
  std::printf("\ndlib is missing: install libdlib-dev, and configure again\n");
#endif
}

void rvm_growth() {
  std::printf("\nRelevance vectors on more points of the same sinc\n\n");
  std::printf(
      "| rows | seconds | CPU seconds | CPU nanoseconds / N^2 | steps |\n|---|---|---|---|---|\n");
  for (const Index rows : {2000, 8000, 20000}) {
    support::Random random(2);
    VectorXd x(rows);
    for (double& value : x) value = random.uniform(-10, 10);
    const VectorXd t = sinc(x) + 0.1 * random.normal(rows);
    int steps = 0;
    const Seconds time =
        best_of(1, [&] { steps = ev::fit_rvm(ev::GaussianKernel{2}, x, t).iterations(); });
    std::printf("| %td | %.2f | %.2f | %.0f | %d |\n", rows, time.elapsed, time.cpu,
                1e9 * time.cpu / static_cast<double>(rows * rows), steps);
  }
}

/// Group g's weights have deviation 1 / (g + 1), and every third group has no effect.
void wide_groups() {
  std::printf("\nGroups of equal size, 200 x 1,000, noise 3\n\n");
  std::printf("| groups | `fit`, seconds | `fit_groups`, seconds | ratio |\n|---|---|---|---|\n");
  for (const Index count : {2, 5, 10, 20, 100}) {
    support::Random random(3);
    support::Problem data{random.normal(200, 1000), 3 * random.normal(200)};
    const Index width = data.x.cols() / count;
    std::vector<ev::Group> groups;
    for (Index g = 0; g < count; ++g) {
      groups.push_back({std::to_string(g), {}});
      for (Index j = 0; j < width; ++j) groups.back().columns.push_back(g * width + j);
      if (g % 3 == 2) continue;
      data.t +=
          data.x.middleCols(g * width, width) * random.normal(width) / static_cast<double>(g + 1);
    }
    const double one = best_of(20, [&] { return ev::fit(data.x, data.t); }).elapsed;
    const double many = best_of(3, [&] { return ev::fit_groups(data.x, data.t, groups); }).elapsed;
    std::printf("| %td | %.4f | %.4f | %.1f |\n", count, one, many, many / one);
  }
}

void groups_against_dense_optimiser() {
  int matched = 0;
  int higher = 0;
  for (int seed = 0; seed < 200; ++seed) {
    const auto data = correlated_groups::problem(seed);
    const double gap =
        ev::fit_groups(data.x, data.t, data.groups, {ev::Intercept::none}).log_evidence() -
        correlated_groups::DenseEvidence(data).maximum(8);
    matched += gap > -0.01 ? 1 : 0;
    higher += gap > 0.01 ? 1 : 0;
  }
  std::printf(
      "\nOf 200 problems with correlated groups, %d end within 0.01 nat of BFGS from 8 "
      "starts or above it, and %d above it, against 198: %s\n",
      matched, higher, verdict(matched >= 198));
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> names(argv + 1, argv + argc);
  const auto is_wanted = [&](const char* name) {
    return names.empty() || std::count(names.begin(), names.end(), name) > 0;
  };
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  if (is_wanted("sinc")) sinc_experiment();
  if (is_wanted("ard")) ard_against_scikit_learn();
  if (is_wanted("rvm")) rvm_against_dlib(1);
  if (is_wanted("growth")) rvm_growth();
  if (is_wanted("wide")) wide_groups();
  if (is_wanted("peaks")) groups_against_dense_optimiser();
  if (!names.empty() && is_wanted("rvm2")) rvm_against_dlib(2);
}
