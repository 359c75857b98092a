// A sparse fit of 1,000,000 x 2,000 with 10 entries a row: its time, the pass's share of it, and
// its memory beyond the input. Peak memory is the process's, so each run fits one design:
//
//     sparse [normal | one-hot] [rows | columns]

#include "measure.hpp"

#include <evidence/fit.hpp>

#include <Eigen/SparseCore>

#include <sys/resource.h>

#include <cstdio>
#include <random>
#include <string>

namespace {

namespace ev = evidence;
using Eigen::Index;

constexpr int rows = 1'000'000;
constexpr int factors = 10;
constexpr int levels = 200;

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;  // Linux counts in KiB.
}

/// Calls visit(row, column, value) for one random column out of each 200, in every row.
template <class Visit>
void for_each_entry(bool is_one_hot, const Visit& visit) {
  std::mt19937_64 engine(1);
  std::uniform_int_distribution<int> level(0, levels - 1);
  std::normal_distribution<double> normal;
  for (int row = 0; row < rows; ++row) {
    for (int factor = 0; factor < factors; ++factor) {
      const int column = factor * levels + level(engine);
      visit(row, column, is_one_hot ? 1 : normal(engine));
    }
  }
}

template <int order>
void run(bool is_one_hot) {
  // The matrix is filled in place, so that the peak so far is the input's size.
  Eigen::SparseMatrix<double, order> x(rows, Index{factors} * levels);
  Eigen::VectorXi sizes = Eigen::VectorXi::Zero(x.outerSize());
  for_each_entry(is_one_hot, [&](int i, int j, double) { ++sizes(x.IsRowMajor ? i : j); });
  x.reserve(sizes);
  std::mt19937_64 engine(2);
  std::normal_distribution<double> normal;
  Eigen::VectorXd weights(x.cols());
  Eigen::VectorXd t(rows);
  for (double& value : weights) value = normal(engine);
  for (double& value : t) value = normal(engine);
  for_each_entry(is_one_hot, [&](int i, int j, double value) {
    x.insert(i, j) = value;
    t(i) += value * weights(j);
  });

  const double input = peak_megabytes();
  double beta = 0;
  Index rank = 0;
  const double fit = measure::seconds([&] {
    const auto model = ev::fit(x, t);
    beta = model.beta();
    rank = model.spectrum().rank();
  });
  const double memory = peak_megabytes() - input;
  const auto pass = [&](ev::Solver solver) {
    return measure::seconds([&] {
      ev::SufficientStatistics<double>(x.cols(), {1, solver}).add(x, t);
    });
  };
  const double gram = pass(ev::Solver::fast);
  std::printf("fit                  %.2f s (rank %ld, beta %.4f where 1 is true)\n", fit,
              static_cast<long>(rank), beta);
  std::printf("  the pass           %.2f s (target: less than the rest)\n", gram);
  std::printf("  the rest           %.2f s\n", fit - gram);
  std::printf("  beyond the input   %.0f MB (target: under 300)\n", memory);
  std::printf("a pass to a triangle %.2f s\n", pass(ev::Solver::careful));
}

}  // namespace

int main(int count, char** arguments) {
  const std::string design = count > 1 ? arguments[1] : "normal";
  const std::string order = count > 2 ? arguments[2] : "columns";
  if ((design != "normal" && design != "one-hot") || (order != "rows" && order != "columns")) {
    std::fprintf(stderr, "usage: sparse [normal | one-hot] [rows | columns]\n");
    return 2;
  }
  std::printf("1,000,000 x 2,000, 10 %s entries a row, stored by %s\n", design.c_str(),
              order.c_str());
  (order == "rows" ? run<Eigen::RowMajor> : run<Eigen::ColMajor>)(design == "one-hot");
}
