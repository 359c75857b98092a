// The listings and the first two pictures of docs/tutorial.md.

#include "support/plot.hpp"
#include "support/sine_data.hpp"

#include <evidence/evidence.hpp>

#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

namespace ev = evidence;

int main() {
  const sine::Data data = sine::sample(25, /*seed=*/1);
  const ev::GaussianBasis basis(9, {0, 1});
  const Eigen::MatrixXd phi = basis.evaluate(data.x);  // 25 rows, 9 columns

  ev::SufficientStatistics<double> rows(phi.cols());
  rows.add(phi, data.t);
  const ev::Spectrum spectrum(rows);
  std::cout << std::fixed << std::setprecision(2);
  std::cout << "eigenvalues " << spectrum.eigenvalues().transpose() << '\n';

  const ev::EvidenceMaximizer maximizer(spectrum);
  ev::EvidenceOptions book;
  book.method = ev::Method::fixed_point;
  book.initial_alpha = book.initial_beta = 1;
  const auto best = maximizer.maximize(book);
  for (const auto& step : best.trace()) {
    std::cout << "alpha " << step.alpha() << "  beta " << step.beta() << "  gamma " << step.gamma()
              << "  log evidence " << step.log_evidence() << '\n';
  }

  const ev::Posterior posterior(spectrum, best.hyperparameters());
  const Eigen::VectorXd& m_n = posterior.mean();
  const Eigen::MatrixXd& s_n = posterior.covariance();
  std::cout << "weights    " << m_n.transpose() << '\n'
            << "deviations " << s_n.diagonal().cwiseSqrt().transpose() << '\n';

  const auto model = ev::fit(basis, data.x, data.t);
  const auto p = model.predict_one(0.25);
  std::cout << "the curve at 0.25: " << p.mean() << " +- " << p.latent_stddev() << '\n'
            << "a new target:      " << p.mean() << " +- " << p.stddev() << '\n';

  const Eigen::VectorXd grid = Eigen::VectorXd::LinSpaced(200, 0, 1);
  const Eigen::MatrixXd bumps = basis.evaluate(grid);
  plot::Figure alone("Nine Gaussian basis functions", "x", "φ(x)");
  plot::Figure summed("The same, weighted and summed", "x", "t");
  for (ev::Index j = 0; j < phi.cols(); ++j) {
    alone.line(grid, bumps.col(j), "", plot::sky);
    summed.line(grid, model.posterior().mean()(j) * bumps.col(j), "", plot::sky);
  }
  summed.line(grid, model.predict_mean(grid)).points(data.x, data.t);
  plot::save({alone, summed}, "basis.png", 2);

  std::vector<plot::Figure> panels;
  for (const double alpha : {0.01, model.alpha(), 300.0}) {
    ev::FitOptions options;
    options.search.fixed_alpha = alpha;
    options.search.fixed_beta = model.beta();
    const auto held = ev::fit(basis, data.x, data.t, options);
    const char* titles[] = {"alpha too small", "alpha from the evidence", "alpha too large"};
    plot::Figure panel(titles[panels.size()], "x", "t");
    const Eigen::VectorXd wide = Eigen::VectorXd::LinSpaced(200, -0.15, 1.15);
    const Eigen::MatrixXd draws = ev::draw_functions(held, wide, 12, /*seed=*/1);
    for (ev::Index k = 0; k < draws.cols(); ++k) {
      panel.line(wide, draws.col(k), "", plot::sky, plot::Stroke::thin);
    }
    panels.push_back(
        panel.line(wide, held.predict_mean(wide)).points(data.x, data.t).y_range(-2, 2));
  }
  plot::save(panels, "three_alphas.png", 3);

  std::cout << std::defaultfloat << std::setprecision(6);
  const auto line = ev::fit(ev::LegendreBasis(1, {0, 1}), data.x, data.t);
  const auto cubic = ev::fit(ev::LegendreBasis(3, {0, 1}), data.x, data.t);
  const auto ninth = ev::fit(ev::LegendreBasis(9, {0, 1}), data.x, data.t);
  std::cout << ev::compare({line, cubic, ninth, model});
}
