// Section 3.5 of Bishop's book in plain Eigen, and then the library's numbers for the same fit.

#include "support/sine_data.hpp"

#include <evidence/evidence.hpp>

#include <Eigen/Eigenvalues>
#include <Eigen/LU>

#include <cstdio>

int main() {
  using Eigen::MatrixXd, Eigen::VectorXd;
  const auto [x, t] = sine::sample(25, /*seed=*/1);
  const double n = 25, m = 9;
  const MatrixXd phi = evidence::GaussianBasis(9, {0, 1}).evaluate(x);  // (3.16)
  const MatrixXd gram = phi.transpose() * phi;
  const VectorXd s = Eigen::SelfAdjointEigenSolver<MatrixXd>(gram).eigenvalues();  // found once

  double alpha = 1, beta = 1, gamma = 0;
  MatrixXd a, s_n;
  VectorXd m_n;
  for (int step = 0; step < 100; ++step) {
    a = alpha * MatrixXd::Identity(9, 9) + beta * gram;  // (3.81)
    s_n = a.inverse();                                   // (3.54)
    m_n = beta * s_n * phi.transpose() * t;              // (3.53)
    const Eigen::ArrayXd lambda = beta * s;              // (3.87)
    gamma = (lambda / (alpha + lambda)).sum();           // (3.91)
    alpha = gamma / m_n.squaredNorm();                   // (3.92)
    beta = (n - gamma) / (t - phi * m_n).squaredNorm();  // (3.95)
  }
  const double e =
      (beta * (t - phi * m_n).squaredNorm() + alpha * m_n.squaredNorm()) / 2;         // (3.82)
  const double log_evidence = m / 2 * std::log(alpha) + n / 2 * std::log(beta) - e -  // (3.86)
                              std::log(a.determinant()) / 2 - n / 2 * std::log(2 * std::acos(-1.0));

  const auto model = evidence::fit(phi, t, {evidence::Intercept::none});  // The book has none.
  std::printf("%-12s %14s %14s\n", "", "the book", "the library");
  const char* row = "%-12s %14.9f %14.9f\n";
  std::printf(row, "alpha", alpha, model.alpha());
  std::printf(row, "beta", beta, model.beta());
  std::printf(row, "gamma", gamma, model.gamma());
  std::printf(row, "log evidence", log_evidence, model.log_evidence());
  std::printf(row, "m_N(2)", m_n(2), model.posterior().mean()(2));
  std::printf(row, "S_N(2, 3)", s_n(2, 3), model.posterior().covariance()(2, 3));
}
