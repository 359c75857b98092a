// The listings of guide.md, streams.md, relevance.md and coming-from.md, in docs/.

#include <evidence/evidence.hpp>

#include <iostream>

namespace ev = evidence;

void in_one_call(const Eigen::MatrixXd& X, const Eigen::VectorXd& t) {
  const auto model = ev::fit(X, t);
  std::cout << model << model.posterior().mean().transpose() << '\n';

  const auto p = model.predict(X.topRows(3));
  std::cout << p.mean() << '\n' << p.interval(0.95).lower() << '\n';
}

void with_extras(const Eigen::MatrixXd& X, const Eigen::VectorXd& t) {
  const Eigen::VectorXd precisions = Eigen::VectorXd::LinSpaced(t.size(), 1, 2);
  const Eigen::VectorXd last_year = Eigen::VectorXd::Ones(X.cols());

  ev::FitOptions options;
  options.standardize = true;
  const auto model = ev::fit(X, t, options, ev::Precisions(precisions), ev::PriorMean(last_year));
  std::cout << model;
}

void in_batches(const Eigen::MatrixXd& X, const Eigen::VectorXd& t) {
  const ev::RowSource<double> rows(X.cols(), [&](const auto& take) {
    for (ev::Index i = 0; i < X.rows(); i += 10) take(X.middleRows(i, 10), t.segment(i, 10));
  });
  const auto model = ev::fit(rows);
  std::cout << model;
}

void with_an_alpha_each(const Eigen::MatrixXd& X, const Eigen::VectorXd& t) {
  const auto model = ev::fit_ard(X, t);
  std::cout << model << model.posterior().mean() << '\n';  // A pruned weight is 0.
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
  with_extras(X, t);
  in_batches(X, t);
  with_an_alpha_each(X, t);
  as_scikit_learn(X, t);
}
