// A small program that uses each kind of fit and checks the answers, to be built under any flags.
//
//   tour             exits with 0 if all is right
//   tour bad-input   fits a NaN
//   tour threads N   prints how many threads a large fit with `threads = N` used

#include <evidence/evidence.hpp>
#ifdef TOUR_SAVES
#include <evidence/io/json.hpp>
#endif

#include <atomic>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <limits>
#include <string>
#include <thread>
#include <utility>

namespace ev = evidence;

namespace {

void expect(const char* what, double found, double right, double tolerance) {
  // As text, since -ffast-math may assume that a comparison never meets NaN.
  const bool is_number = std::to_string(found).find('n') == std::string::npos;
  if (is_number && std::abs(found - right) <= tolerance) return;
  std::cerr << what << " is " << found << ", but should be " << right << '\n';
  std::exit(1);
}

/// Numbers in [-1, 1] that pass for random ones.
Eigen::MatrixXd scattered(int rows, int cols) {
  Eigen::MatrixXd values(rows, cols);
  for (int i = 0; i < rows * cols; ++i) values(i % rows, i / rows) = std::sin(1.0 * i * i + cols);
  return values;
}

int threads_used(int threads) {
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<int> used{1};
  const ev::FunctionBasis<double> basis(50, 50, [&](const auto& x) -> ev::Matrix<double> {
    thread_local bool is_counted = std::this_thread::get_id() == caller;
    if (!std::exchange(is_counted, true)) ++used;
    return x;
  });
  ev::FitOptions options;
  options.threads = threads;
  const Eigen::MatrixXd x = scattered(10000, 50);
  ev::fit(basis, x, scattered(10000, 1), options).predict(x);
  // OpenMP's threads outlive the work.
  std::ifstream status("/proc/self/status");
  int alive = 1;
  for (std::string word; status >> word;) {
    if (word == "Threads:") status >> alive;
  }
  return used + alive - 1;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string task = argc > 1 ? argv[1] : "";
  if (task == "threads" && argc == 3) {
    std::cout << threads_used(std::atoi(argv[2])) << '\n';
    return 0;
  }

  const Eigen::MatrixXd x = scattered(200, 3);
  const Eigen::VectorXd noise = scattered(200, 1);
  Eigen::VectorXd t(200);
  for (int i = 0; i < 200; ++i) t(i) = 1 + 2 * x(i, 0) - x(i, 2) + 0.01 * noise(i);
  if (task == "bad-input") t(7) = std::numeric_limits<double>::quiet_NaN();

  const auto model = ev::fit(x, t);
  std::cout << model;
  expect("the first weight", model.posterior().mean()(0), 2, 0.005);
  expect("the last weight", model.posterior().mean()(2), -1, 0.005);
  expect("a prediction", model.predict(x).mean()(5), t(5), 0.02);
  expect("its deviation", model.predict(x).stddev()(5), 0.01 / std::sqrt(2.0), 0.001);
  expect("one prediction", model.predict_one(x.row(5)).mean(), t(5), 0.02);
  expect("a covariance", 1e7 * model.posterior().covariance()(0, 0), 5, 1.5);

  // Here alpha is infinite.
  const auto empty = ev::fit(Eigen::Vector4d(1, 1, -1, -1), Eigen::Vector4d(1, -1, 1, -1));
  std::cout << empty;
  expect("a deviation without signal", empty.predict_one(3.0).stddev(), std::sqrt(5.0 / 3), 1e-12);

  // Collinear and wide designs have paths of their own.
  Eigen::MatrixXd repeated = x;
  for (int i = 0; i < 200; ++i) repeated(i, 1) = x(i, 0);
  expect("a shared weight", ev::fit(repeated, t).posterior().mean()(1), 1, 0.005);
  const Eigen::MatrixXd wide = scattered(10, 30);
  ev::FitOptions exact;
  exact.search.fixed_alpha = 1;
  exact.search.fixed_beta = 1e10;
  expect("a wide fit", ev::fit(wide, t.head(10), exact).predict(wide).mean()(5), t(5), 1e-6);

#if EVIDENCE_EXCEPTIONS
  exact.memory_limit = 4'000'000;
  const auto limited = ev::fit(scattered(10, 1000), t.head(10), exact);
  int refusals = 0;
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      limited.posterior().covariance();
    } catch (const ev::InvalidArgument&) {
      ++refusals;
    }
  }
  expect("the number of refusals of a large covariance", refusals, 2, 0);
#endif

  expect("a prediction under ARD", ev::fit_ard(x, t).predict(x).mean()(5), t(5), 0.02);
  const auto grouped = ev::fit_groups(x, t, {{"first", {0}}});
  expect("a prediction from groups", grouped.predict(x).mean()(5), t(5), 0.02);

  Eigen::VectorXd wave(200);
  for (int i = 0; i < 200; ++i) wave(i) = std::sin(3 * x(i, 0)) + 0.01 * noise(i);
  const auto curve = ev::fit(ev::GaussianBasis<double>(9, {-1, 1}), x.col(0), wave);
  expect("a curve", curve.predict_one(0.5).mean(), std::sin(1.5), 0.02);
  const auto sparse = ev::fit_rvm(ev::GaussianKernel{0.4}, x.col(0), wave);
  expect("a sparse curve", sparse.predict_one(0.5).mean(), std::sin(1.5), 0.02);
  const auto smooth = ev::fit_additive({ev::smooth(0)}, x.col(0), wave);
  std::cout << smooth;
  expect("a smooth curve", smooth.predict(x.col(0)).interval(0.5).lower()(5), wave(5), 0.03);

#ifdef TOUR_SAVES
  ev::save("tour.json", curve);
  const auto loaded = ev::load<ev::Model<double>>("tour.json");
  expect("a loaded curve", loaded.predict_one(0.5).mean(), curve.predict_one(0.5).mean(), 0);
#endif
}
