// The README's listings: one call, and then the same fit in the book's steps.

#include <evidence/evidence.hpp>

#include <iostream>

namespace ev = evidence;

int main() {
  const Eigen::ArrayXd x = Eigen::ArrayXd::LinSpaced(40, 0, 1);
  const Eigen::ArrayXd t = (6.28 * x).sin() + 0.2 * Eigen::ArrayXd::Random(40);
  const ev::GaussianBasis basis(9, {0, 1});
  const auto model = ev::fit(basis, x, t);
  std::cout << model << model.predict_one(0.25).mean() << '\n';

  ev::SufficientStatistics<double> rows(basis.size());
  rows.add(basis.evaluate(x), t);     // the design matrix Φ
  const ev::Spectrum spectrum(rows);  // the eigenvalues of Φ'Φ, found once
  const auto best = ev::EvidenceMaximizer(spectrum).maximize({ev::Method::fixed_point});
  for (const auto& step : best.trace())  // (3.91), (3.92), (3.95)
    std::cout << step.gamma() << ' ' << step.alpha() << ' ' << step.beta() << '\n';
  const ev::Posterior posterior(spectrum, best.hyperparameters());
  std::cout << posterior.mean() << '\n' << posterior.covariance() << '\n';  // m_N and S_N
}
