// Fits over all ranks, and checks on each that it has the model of one process.

#include <evidence/io/mpi.hpp>

#include <cmath>
#include <cstdio>
#include <string>

namespace {

namespace ev = evidence;
using Eigen::Index;
using ev::detail::tabulate;

constexpr Index rows = 600;

/// Rows `first` to `end` of a table with a number, a factor of 120 levels, and a target.
ev::RowSource<double> rows_from(Index first, Index end, ev::Family family, double spoilt = 0) {
  return {2, [=](const auto& take) {
            const auto wave = [&](Index i, double rate) {
              return std::sin(rate * std::pow(static_cast<double>(first + i), 2));
            };
            const Eigen::MatrixXd x = tabulate(end - first, 2, [&](Index i, Index j) {
              return j == 0 ? wave(i, 1) : std::floor(static_cast<double>(first + i) / 5);
            });
            const Eigen::VectorXd t = tabulate(end - first, [&](Index i) {
              const double eta =
                  std::sin(3 * x(i, 0)) + std::cos(x(i, 1) * x(i, 1)) + 1.5 * wave(i, 3);
              if (first + i == rows - 1 && spoilt != 0) return spoilt;
              return family == ev::Family::binomial ? (eta > 0 ? 1.0 : 0.0)
                                                    : std::floor(std::exp(eta + 1));
            });
            if (end > first) take(x, t);
          }};
}

bool agree(const ev::AdditiveModel<double>& a, const ev::AdditiveModel<double>& b) {
  const auto at = [](const auto& model) { return model.predict_one({0.3, 7}); };
  return std::abs(a.log_evidence() - b.log_evidence()) < 1e-6 &&
         std::abs(at(a).mean() / at(b).mean() - 1) < 1e-4 &&
         std::abs(at(a).latent_variance() / at(b).latent_variance() - 1) < 1e-4;
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  // Three ranks, of which the second has no rows. A level lies on both sides of the cut.
  const Index cuts[] = {0, 203, 203, rows};
  int failures = 0;
  const auto check = [&](bool holds, const std::string& what) {
    if (!holds) std::fprintf(stderr, "rank %d: %s\n", rank, what.c_str());
    failures += holds ? 0 : 1;
  };

  const ev::LinearBasis<double> basis(2);
  for (const ev::Family family : {ev::Family::binomial, ev::Family::negative_binomial}) {
    const auto own = rows_from(cuts[rank], cuts[rank + 1], family);
    const auto all = rows_from(0, rows, family);
    check(agree(ev::fit_glm(MPI_COMM_WORLD, basis, own, family), ev::fit_glm(basis, all, family)),
          "fit_glm differs for " + to_string(family));
    ev::AdditiveOptions options;
    options.family = family;
    const std::vector<ev::Term> terms{ev::smooth(0), ev::factor(1)};
    check(agree(ev::fit_additive(MPI_COMM_WORLD, terms, own, options),
                ev::fit_additive(terms, all, options)),
          "fit_additive differs for " + to_string(family));
  }

  std::string message;
  try {
    ev::fit_glm(MPI_COMM_WORLD, basis,
                rows_from(cuts[rank], cuts[rank + 1], ev::Family::poisson, -1),
                ev::Family::poisson);
  } catch (const ev::InvalidArgument& error) {
    message = error.what();
  }
  check(message.find("row 599") != std::string::npos, "a negative count gave: " + message);
  MPI_Finalize();
  return failures;
}
