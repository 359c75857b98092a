// How often do 95% intervals hold a new target, after a fit to ten rows?

#include <evidence/evidence.hpp>

#include <cmath>
#include <iomanip>
#include <iostream>
#include <random>

namespace ev = evidence;

namespace {

constexpr Eigen::Index rows = 10;

class Tally {
 public:
  template <class Prediction>
  void add(const Prediction& prediction, double target) {
    const auto interval = prediction.interval(0.95);
    if (interval.lower()(0) <= target && target <= interval.upper()(0)) ++covered_;
    ++count_;
  }

  void print(const char* name) const {
    std::cout << "  " << std::left << std::setw(34) << name << std::fixed << std::setprecision(1)
              << 100.0 * covered_ / count_ << "%\n";
  }

 private:
  int covered_ = 0;
  int count_ = 0;
};

/// The problems come from the prior itself, so an exact answer must cover 95%.
void draw_from_the_prior(int problems) {
  const ev::GammaPrior alpha_prior{2, 0.5};
  const ev::GammaPrior beta_prior{2, 0.1};
  const ev::Hyperprior prior{alpha_prior, beta_prior};
  const ev::GaussianBasis<double> basis(9, ev::Range{0, 1});

  std::mt19937_64 engine(1);
  std::gamma_distribution<double> draw_alpha(alpha_prior.shape, 1 / alpha_prior.rate);
  std::gamma_distribution<double> draw_beta(beta_prior.shape, 1 / beta_prior.rate);
  std::uniform_real_distribution<double> uniform;
  std::normal_distribution<double> normal;

  Tally exact;
  Tally exact_by_default;
  Tally usual;
  Tally plug_in;
  Tally in_precisions;
  Tally in_weights;
  Eigen::VectorXd x(rows + 1);  // The last row is the new one.
  Eigen::VectorXd w(basis.size());
  for (int problem = 0; problem < problems; ++problem) {
    const double alpha = draw_alpha(engine);
    const double beta = draw_beta(engine);
    for (double& input : x) input = uniform(engine);
    for (double& weight : w) weight = normal(engine) / std::sqrt(alpha);
    const Eigen::MatrixXd phi = basis.evaluate(x);
    Eigen::VectorXd t = phi * w;
    for (double& target : t) target += normal(engine) / std::sqrt(beta);

    const auto model = ev::fit(phi.topRows(rows), t.head(rows), {ev::Intercept::none});
    const Eigen::MatrixXd next = phi.bottomRows(1);
    exact.add(model.predict_exact(next, prior), t(rows));
    exact_by_default.add(model.predict_exact(next), t(rows));
    usual.add(model.predict(next), t(rows));
    plug_in.add(model.posterior().predict(next), t(rows));
    in_precisions.add(ev::HyperparameterLaplace(model.spectrum(), prior).predict(next), t(rows));
    in_weights.add(ev::WeightLaplace(model.spectrum(), prior).predict(next), t(rows));
  }

  std::cout << problems << " problems drawn from a prior. Knowing that prior:\n";
  exact.print("exact (3.74)");
  in_precisions.print("Laplace in ln alpha and ln beta");
  in_weights.print("Laplace in w");
  std::cout << "Not knowing it:\n";
  exact_by_default.print("exact, under the default prior");
  usual.print("the model's predict");
  plug_in.print("plug-in (3.75)");
}

/// With more functions than rows, the best alpha and beta often leave no noise at all.
void overfit_a_sine(int problems) {
  const ev::GaussianBasis<double> basis(20, ev::Range{0, 1});
  ev::FitOptions options;
  options.standardize = true;

  std::mt19937_64 engine(1);
  std::uniform_real_distribution<double> uniform;
  std::normal_distribution<double> noise(0, 0.3);
  const auto observe = [&](double x) { return std::sin(2 * std::acos(-1.0) * x) + noise(engine); };

  Tally exact;
  Tally usual;
  Tally plug_in;
  const Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(rows, 0, 1);
  Eigen::VectorXd t(rows);
  Eigen::MatrixXd next(1, 1);
  for (int problem = 0; problem < problems; ++problem) {
    for (Eigen::Index i = 0; i < rows; ++i) t(i) = observe(x(i));
    next(0) = uniform(engine);
    const double target = observe(next(0));
    const auto model = ev::fit(basis, x, t, options);
    exact.add(model.predict_exact(next), target);
    usual.add(model.predict(next), target);
    plug_in.add(model.posterior().predict(basis.evaluate(next)), target);
  }

  std::cout << problems << " noisy sines, fitted with 20 standardized Gaussians:\n";
  exact.print("exact, under the default prior");
  usual.print("the model's predict");
  plug_in.print("plug-in (3.75)");
}

}  // namespace

int main() {
  std::cout << "How often 95% intervals hold a new target, after " << rows << " rows.\n";
  draw_from_the_prior(20000);
  overfit_a_sine(4000);
}
