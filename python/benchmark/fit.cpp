// fit FILE ROWS COLUMNS C|F: the least seconds that `fit` takes on a file of doubles, X and then t.

#include <evidence/fit.hpp>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

namespace {

template <int Order>
double least_seconds(std::istream& file, Eigen::Index rows, Eigen::Index columns) {
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Order> x(rows, columns);
  Eigen::VectorXd t(rows);
  constexpr std::streamsize bytes = sizeof(double);
  file.read(reinterpret_cast<char*>(x.data()), x.size() * bytes);
  file.read(reinterpret_cast<char*>(t.data()), t.size() * bytes);

  using Clock = std::chrono::steady_clock;
  std::chrono::duration<double> least = std::chrono::hours(1);
  for (int run = 0; run < 5; ++run) {
    const auto start = Clock::now();
    const auto model = evidence::fit(x, t);
    least = std::min<decltype(least)>(least, Clock::now() - start);
  }
  return least.count();
}

}  // namespace

int main(int count, char** words) {
  const std::vector<std::string> arguments(words + 1, words + count);
  std::ifstream file(arguments.at(0), std::ios::binary);
  file.exceptions(std::ios::failbit);
  const auto time =
      arguments.at(3) == "C" ? least_seconds<Eigen::RowMajor> : least_seconds<Eigen::ColMajor>;
  std::cout << time(file, std::stol(arguments.at(1)), std::stol(arguments.at(2))) << '\n';
}
