// Fits the effects of 40 shops and 12 months from a sparse matrix of indicators.

#include <evidence/evidence.hpp>

#include <Eigen/SparseCore>

#include <cmath>
#include <iostream>
#include <random>

namespace ev = evidence;

int main() {
  const int rows = 10'000;
  std::mt19937 engine(1);
  std::uniform_int_distribution<int> any_shop(0, 39);
  std::normal_distribution<double> noise(0, 0.5);
  Eigen::VectorXi shop(rows);
  Eigen::VectorXi month(rows);
  Eigen::VectorXd t(rows);
  for (int i = 0; i < rows; ++i) {
    shop(i) = any_shop(engine);
    month(i) = i % 12;
    t(i) = 10 + std::sin(shop(i)) + 0.1 * month(i) + noise(engine);
  }

  Eigen::SparseMatrix<double, Eigen::RowMajor> X(rows, 40 + 12);
  X.reserve(Eigen::VectorXi::Constant(rows, 2));
  for (int i = 0; i < rows; ++i) {
    X.insert(i, shop(i)) = 1;
    X.insert(i, 40 + month(i)) = 1;
  }
  const auto model = ev::fit(X, t);
  std::cout << model << model.predict_mean(X.topRows(3)) << '\n';
}
