// The predictive with alpha and beta integrated out (PRML 3.74), beside its approximations.

#include <evidence/evidence.hpp>

#include <iomanip>
#include <iostream>

namespace ev = evidence;

namespace {

template <class Posterior>
void print_row(const char* name, const Posterior& posterior, const Eigen::MatrixXd& phi) {
  const auto prediction = posterior.predict(phi);
  const auto interval = prediction.interval(0.95);
  std::cout << "  " << std::left << std::setw(32) << name << std::right;
  for (const double value :
       {prediction.mean()(0), interval.lower()(0), interval.upper()(0), posterior.log_evidence()}) {
    std::cout << std::setw(8) << value;
  }
  std::cout << '\n';
}

void compare_routes(const char* title, const ev::Spectrum<double>& spectrum,
                    const ev::Hyperprior& prior, const Eigen::MatrixXd& phi) {
  std::cout << '\n' << std::left << std::setw(34) << title << "    mean   lower   upper ln p(t)\n";
  print_row("exact", ev::ExactPosterior(spectrum, prior), phi);
  print_row("Laplace in ln alpha and ln beta", ev::HyperparameterLaplace(spectrum, prior), phi);
  print_row("Laplace in w", ev::WeightLaplace(spectrum, prior), phi);
}

}  // namespace

int main() {
  std::cout << std::fixed << std::setprecision(2);

  const Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(10, 0, 1);
  Eigen::VectorXd t(10);  // sin(2 pi x), with noise
  t << 0.21, 0.48, 1.19, 0.71, 0.52, -0.55, -0.63, -1.21, -0.41, -0.17;
  const auto model = ev::fit(ev::GaussianBasis<double>(9, {0, 1}), x, t);

  const Eigen::VectorXd x_new = Eigen::VectorXd::Constant(1, 0.25);
  const auto exact = model.predict_exact(x_new).interval(0.95);
  const auto usual = model.predict(x_new).interval(0.95);
  const auto plug_in = model.posterior().predict(model.basis().evaluate(x_new)).interval(0.95);
  std::cout << "exact    " << exact.lower() << " to " << exact.upper() << '\n'
            << "predict  " << usual.lower() << " to " << usual.upper() << '\n'
            << "plug-in  " << plug_in.lower() << " to " << plug_in.upper() << '\n';

  const auto beta = model.exact_posterior().beta().interval(0.95);
  std::cout << "beta     " << beta.lower() << " to " << beta.upper() << '\n';

  const ev::Hyperprior informed{ev::GammaPrior{2, 0.5}, ev::GammaPrior{2, 0.1}};
  const ev::Hyperprior vague{ev::GammaPrior{1e-6, 1e-6}, ev::GammaPrior{1e-6, 1e-6}};
  const Eigen::MatrixXd phi = model.basis().evaluate(x_new);
  compare_routes("An informed prior", model.spectrum(), informed, phi);
  compare_routes("The default prior", model.spectrum(), {}, phi);
  compare_routes("A vague prior", model.spectrum(), vague, phi);
}
