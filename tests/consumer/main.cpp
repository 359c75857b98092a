#include "everything.hpp"

#include <cmath>
#include <iostream>

static_assert(EVIDENCE_VERSION >= 200);

int main() {
  Eigen::VectorXd x(20);
  Eigen::VectorXd t(20);
  for (int i = 0; i < 20; ++i) {
    x(i) = i / 19.0;
    t(i) = 2 * x(i) + 1 + 0.1 * std::sin(i * i + 1);
  }
  const double slope = evidence::fit(straight_line(), x, t).posterior().mean()(1);
  std::cout << "slope " << slope << '\n';
  return std::abs(slope - 2) < 0.1 ? 0 : 1;
}
