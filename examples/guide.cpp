// The listings of docs/guide.md and docs/coming-from.md.

#include <evidence/evidence.hpp>

#include <iostream>
#include <vector>

namespace ev = evidence;

void in_one_call(const Eigen::MatrixXd& X, const Eigen::VectorXd& t) {
  const auto model = ev::fit(X, t);
  std::cout << model << model.posterior().mean().transpose() << '\n';

  const auto p = model.predict(X.topRows(3));
  std::cout << p.mean() << '\n' << p.interval(0.95).lower() << '\n';
}

void from_vectors() {
  const std::vector<std::vector<double>> rows = {{1, 20}, {2, 10}, {3, 40}, {4, 30}, {5, 35}};
  const std::vector<double> t = {4.1, 4.9, 10.2, 10.8, 13.6};
  const auto model = ev::fit(rows, t);
  std::cout << model.predict(rows).mean() << '\n' << model.predict_one(rows[0]).stddev() << '\n';
}

void with_extras(const Eigen::MatrixXd& X, const Eigen::VectorXd& t) {
  const Eigen::VectorXd precisions = Eigen::VectorXd::LinSpaced(t.size(), 1, 2);
  const Eigen::VectorXd last_year = Eigen::VectorXd::Ones(X.cols());

  ev::FitOptions options;
  options.standardize = true;
  const auto model = ev::fit(X, t, options, ev::Precisions(precisions), ev::PriorMean(last_year));
  std::cout << model;
}

void step_by_step(const Eigen::MatrixXd& X, const Eigen::VectorXd& t) {
  ev::SufficientStatistics<double> statistics(X.cols());
  statistics.add(X, t);
  const ev::Spectrum<double> spectrum(statistics, ev::Intercept::flat);
  const ev::EvidenceMaximizer<double> maximizer(spectrum);
  for (const auto& peak : maximizer.maximize().peaks()) {
    const ev::Posterior<double> posterior(spectrum, peak.hyperparameters());
    std::cout << peak.log_evidence() << ": " << posterior.mean().transpose() << '\n';
  }

  ev::EvidenceOptions book;
  book.method = ev::Method::fixed_point;
  book.initial_alpha = book.initial_beta = 1;
  for (const auto& step : maximizer.maximize(book).trace()) {
    std::cout << step.alpha() << ' ' << step.beta() << ' ' << step.gamma() << '\n';
  }
}

void as_scikit_learn(const Eigen::MatrixXd& X, const Eigen::VectorXd& t) {
  ev::FitOptions options;
  options.intercept = ev::Intercept::centered;
  options.search.alpha_prior = ev::GammaPrior{1e-6, 1e-6};  // lambda_1, lambda_2
  options.search.beta_prior = ev::GammaPrior{1e-6, 1e-6};   // alpha_1, alpha_2
  const auto model = ev::fit(X, t, options);
  std::cout << "lambda_ " << model.alpha() << ", alpha_ " << model.beta() << '\n';
}

int main() {
  const Eigen::MatrixXd X = Eigen::MatrixXd::Random(50, 3);
  const Eigen::VectorXd t = X.col(0) - 2 * X.col(2) + Eigen::VectorXd::Random(50);
  in_one_call(X, t);
  from_vectors();
  with_extras(X, t);
  step_by_step(X, t);
  as_scikit_learn(X, t);
}
