// Combines built-in bases, and writes two of its own.

#include <evidence/evidence.hpp>

#include <cmath>
#include <iostream>

namespace ev = evidence;

/// max(0, x - knot): lets a line bend.
struct Hinge {
  double knot;

  ev::Index input_size() const { return 1; }
  ev::Index size() const { return 1; }
  Eigen::MatrixXd evaluate(const Eigen::Ref<const Eigen::MatrixXd>& x) const {
    return (x.array() - knot).max(0.0);
  }
};

int main() {
  const Eigen::VectorXd month = Eigen::VectorXd::LinSpaced(60, 0, 59);
  const Eigen::VectorXd t = month.unaryExpr(
      [](double m) { return 0.1 * m + std::sin(0.5236 * m) + 0.1 * std::sin(m * m); });

  const auto basis = ev::concatenate(ev::LegendreBasis(2, {0, 59}), ev::FourierBasis(2, 12));
  const auto model = ev::fit(basis, month, t);
  std::cout << model.predict_mean(Eigen::VectorXd::LinSpaced(3, 60, 62)) << '\n';

  const ev::FunctionBasis<double> logarithms(2, 2, [](const auto& x) { return x.array().log(); });

  // Two inputs: the logarithm of each, and a bend in the second.
  const auto own = ev::concatenate(logarithms, ev::select_inputs(Hinge{2.5}, {1}, 2));
  std::cout << own.evaluate(Eigen::MatrixXd{{1, 2}, {3, 4}}) << '\n';
}
