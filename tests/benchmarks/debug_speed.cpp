// Prints the milliseconds of three fits with their predictions, as the cells of a table's row.

#include <evidence/evidence.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace {

template <class Work>
void print_least_time(const Work& work) {
  using Clock = std::chrono::steady_clock;
  auto least = Clock::duration::max();
  for (const auto end = Clock::now() + std::chrono::seconds(1); Clock::now() < end;) {
    const auto start = Clock::now();
    work();
    least = std::min(least, Clock::now() - start);
  }
  std::printf("| %.1f ", std::chrono::duration<double, std::milli>(least).count());
}

}  // namespace

int main() {
  const Eigen::MatrixXd x = Eigen::MatrixXd::Random(100000, 50);
  const Eigen::VectorXd t = x.col(0) + Eigen::VectorXd::Random(x.rows());
  print_least_time([&] { evidence::fit(x, t).predict(x); });

  const evidence::GaussianBasis<double> bumps(30, {-1, 1});
  print_least_time([&] { evidence::fit(bumps, x.col(0), t).predict(x.col(0)); });

  const Eigen::MatrixXd few = Eigen::MatrixXd::Random(1000, 100);
  const Eigen::VectorXd sparse = few.col(0) + Eigen::VectorXd::Random(few.rows());
  print_least_time([&] { evidence::fit_ard(few, sparse).predict(few); });
  std::puts("|");
}
