#include <evidence/groups/detail/newton_search.hpp>

#include "support/catch.hpp"

#include <Eigen/Cholesky>

#include <random>

namespace newton_test {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using evidence::detail::Form;
using Problem = evidence::detail::GroupProblem<double>;
using Point = evidence::detail::GroupPoint<double>;
using Search = evidence::detail::NewtonSearch<double>;

/// [Phi t] for groups that share a component. The third group is no part of the target.
MatrixXd correlated_rows(const std::vector<Index>& starts, double noise, unsigned seed) {
  std::mt19937 engine(seed);
  std::normal_distribution<double> normal;
  MatrixXd rows = MatrixXd::Zero(90, starts.back() + 1);
  VectorXd weights(starts.back());
  for (Index j = 0; j < weights.size(); ++j) {
    weights(j) = j >= starts[2] && j < starts[3] ? 0 : normal(engine);
  }
  for (Index i = 0; i < rows.rows(); ++i) {
    const double shared = normal(engine);
    for (Index j = 0; j < weights.size(); ++j) {
      rows(i, j) = shared + normal(engine);
      rows(i, weights.size()) += rows(i, j) * weights(j);
    }
    rows(i, weights.size()) += noise * normal(engine);
  }
  return rows;
}

Problem problem_of(const MatrixXd& rows, const std::vector<Index>& starts, Form form) {
  return {{form, form == Form::gram ? MatrixXd(rows.transpose() * rows) : rows}, starts, {90}};
}

/// ln N(t | 0, C / beta) at the best beta, with C = I + sum v_g Phi_g Phi_g'.
double dense_log_evidence(const MatrixXd& rows, const Problem& problem, const VectorXd& ratios) {
  MatrixXd covariance = MatrixXd::Identity(90, 90);
  for (Index g = 0; g < ratios.size(); ++g) {
    const MatrixXd phi = rows.middleCols(problem.start(g), problem.width(g));
    covariance += ratios(g) * MatrixXd(phi * phi.transpose());
  }
  const Eigen::LLT<MatrixXd> cholesky(covariance);
  const VectorXd t = rows.col(rows.cols() - 1);
  return -45 * (std::log(2 * evidence::detail::pi<double> * t.dot(cholesky.solve(t)) / 90) + 1) -
         cholesky.matrixLLT().diagonal().array().log().sum();
}

TEST_CASE("Newton's search ends at a peak of the dense evidence, in either form") {
  const std::vector<Index> starts{0, 1, 28, 33, 60};
  const MatrixXd rows = correlated_rows(starts, 0.5, 1);
  const Problem problem = problem_of(rows, starts, GENERATE(Form::gram, Form::triangle));
  Search search(problem);
  const Point best = search.run(search.default_ratios());
  CHECK(search.has_converged());
  CHECK_THAT(best.log_evidence, WithinAbs(dense_log_evidence(rows, problem, best.ratios), 1e-8));
  for (Index g = 0; g < 4; ++g) {
    for (const double factor : {0.99, 1.01}) {
      VectorXd moved = best.ratios;
      moved(g) = moved(g) > 0 ? moved(g) * factor : 1e-4;
      CHECK(dense_log_evidence(rows, problem, moved) < best.log_evidence);
    }
  }
  CHECK_THAT(Search(problem).run(VectorXd::Zero(4)).log_evidence,
             WithinAbs(best.log_evidence, 1e-7));
}

TEST_CASE("Newton's search measures tiny noise from a factor") {
  const std::vector<Index> starts{0, 3, 10, 15, 20};
  const Problem problem = problem_of(correlated_rows(starts, 1e-10, 2), starts, Form::triangle);
  Search search(problem);
  const Point best = search.run(search.default_ratios());
  CHECK(search.has_converged());
  CHECK_THAT(1 / std::sqrt(problem.cost.beta(best.misfit)), WithinRel(1e-10, 0.25));
}

}  // namespace newton_test
