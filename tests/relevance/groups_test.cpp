#include <evidence/basis/bases.hpp>

#include <numeric>
#include <sstream>

#include "relevance/correlated_groups.hpp"
#include "relevance/dense.hpp"

namespace groups_test {

using namespace dense;
using ev::Intercept;
using ev::Termination;
using Groups = std::vector<ev::Group>;

Indices from_to(Index first, Index end) {
  Indices columns(static_cast<std::size_t>(end - first));
  std::iota(columns.begin(), columns.end(), first);
  return columns;
}

/// Monomials in mixed units, which often have several peaks, or normal columns of any shape.
Problem awkward_problem(int seed) {
  support::Random random(seed);
  const Index rows = random.between(3, 14);
  const Index cols = random.between(1, 16);
  Problem data{random.normal(rows, cols), random.normal(rows)};
  for (Index j = 1; j < cols && seed % 2 == 0; ++j) {
    data.x.col(j) = data.x.col(j - 1).cwiseProduct(data.x.col(0)) * random.uniform(0.2, 3);
  }
  if (seed % 3 == 0) data.t = data.x.col(0) + (seed % 9 == 0 ? 0 : 0.1) * data.t;
  if (seed % 5 == 0) data.x.col(cols - 1).setConstant(seed % 2);
  return data;
}

TEST_CASE("One group gives fit's answer, at its highest peak and both boundaries", "[groups]") {
  const auto intercept = GENERATE(Intercept::none, Intercept::flat, Intercept::centered);
  std::vector<int> endings(3);
  int with_several_peaks = 0;
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed, ev::to_string(intercept));
    const Problem data = awkward_problem(seed);
    const bool standardize = seed % 7 == 0;
    const auto plain = ev::fit(data.x, data.t, {intercept, standardize});
    const Model model = ev::fit_groups(data.x, data.t, {}, with(intercept, standardize));
    REQUIRE(model.termination() == plain.termination());
    ++endings.at(static_cast<std::size_t>(model.termination()));
    with_several_peaks += plain.result().peaks().size() > 1 ? 1 : 0;
    const double tolerance = std::max(1e-8, 100 * plain.result().estimated_error());
    CHECK(relative_error(model.group("rest").alpha, plain.alpha()) < tolerance);
    CHECK(relative_error(model.beta(), plain.beta()) < tolerance);
    CHECK(relative_error(model.gamma(), plain.gamma()) < tolerance);
    CHECK(relative_error(model.log_evidence(), plain.log_evidence()) < tolerance);
    const MatrixXd x = support::Random(seed).normal(4, data.x.cols());
    CHECK(relative_error(model.predict(x).mean(), plain.predict(x).mean()) < tolerance);
    CHECK(relative_error(model.predict(x).variance(), plain.predict(x).variance()) < tolerance);
    CHECK(relative_error(model.posterior().covariance(), plain.posterior().covariance()) <
          tolerance);
  }
  CHECK(*std::min_element(endings.begin(), endings.end()) > 0);
  CHECK(with_several_peaks > 0);
}

TEST_CASE("Groups end where MacKay's equations hold and no group can do better", "[groups]") {
  const auto intercept = GENERATE(Intercept::none, Intercept::flat, Intercept::centered);
  Problem data = sparse_problem(GENERATE(1, 2), 30, 12);
  data.t += 0.2 * (data.x.col(4) - data.x.col(7));
  const std::vector<Indices> sets{{2, 0, 1}, {4, 7, 9}, {3, 5}, {6, 8, 10, 11}};
  const Model model = ev::fit_groups(
      data.x, data.t, {{"a", sets[0]}, {"b", sets[1]}, {"c", sets[2]}}, with(intercept));
  CHECK(model.termination() == Termination::converged);
  check_model(model, data, intercept);
  CHECK(best_single_gain(model, data, intercept, sets) < 1e-7);
  REQUIRE(model.groups().back().columns == sets.back());
  for (const auto& group : model.groups()) {
    double size = 0;
    for (const Index j : group.columns) size += std::pow(model.posterior().mean()(j), 2);
    if (size > 0) CHECK_THAT(group.alpha, WithinRel(group.gamma / size, 1e-3));
  }
}

TEST_CASE("Groups never do worse than one alpha", "[groups]") {
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    const Problem data = awkward_problem(seed);
    const Model model = ev::fit_groups(data.x, data.t, {{"a", from_to(0, data.x.cols() / 2 + 1)}});
    CHECK(model.iterations() < 200);
    CHECK(model.log_evidence() >= ev::fit(data.x, data.t).log_evidence() - 1e-7);
  }
}

TEST_CASE("A group for each column gives ARD's answer", "[groups]") {
  const Problem data = sparse_problem(3, 40, 7);
  Groups groups;
  for (Index j = 0; j < 7; ++j) groups.push_back({std::to_string(j), {j}});
  check_same(ev::fit_groups(data.x, data.t, groups), ev::fit_ard(data.x, data.t), data.x, 1e-4);
}

TEST_CASE("The parts of a basis are groups, and a useless one is reported", "[groups]") {
  Problem line = support::noisy_line();
  // Noise that alternates in sign is nearly orthogonal to any slow season.
  for (Index i = 0; i < 20; ++i) line.t(i) = 2 * line.x(i) + (i % 2 == 0 ? 0.1 : -0.1);
  const auto basis = ev::concatenate(ev::LinearBasis<double>(), ev::FourierBasis<double>(2, 0.7));
  const Groups groups = ev::groups_of(basis, {"trend", "season"});
  const Model model = ev::fit_groups(basis, line.x, line.t, groups);
  CHECK(model.group("season").columns == Indices{1, 2, 3, 4});
  CHECK(model.group("season").alpha == HUGE_VAL);
  CHECK(model.group("season").gamma == 0);
  CHECK(model.active() == Indices{0});
  CHECK_THAT(model.group("trend").alpha, WithinRel(ev::fit(line.x, line.t).alpha(), 1e-9));
  std::ostringstream report;
  report << model;
  CHECK_THAT(report.str(), ContainsSubstring("season: alpha inf (pruned)"));

  ev::SufficientStatistics<double> statistics(5);
  statistics.add(basis.evaluate(line.x), line.t);
  check_same(ev::fit_groups(basis, statistics, groups), model, line.x, 1e-10);
}

TEST_CASE("An unpenalised group is integrated out under a flat prior", "[groups]") {
  const auto intercept = GENERATE(Intercept::none, Intercept::flat, Intercept::centered);
  Problem data = sparse_problem(4, 20, GENERATE(8, 40), 1);
  // The wide case has few distinct columns, so that directions stay unseen and noise stays.
  for (Index j = 8; j < data.x.cols(); ++j) data.x.col(j) = data.x.col(j - 5) - data.x.col(j % 3);
  data.x.col(1) *= 100;
  const VectorXd precisions = cycling_counts(20).array() + 0.5;
  const Model model = ev::fit_groups(data.x, data.t, {{"free", {3, 1}, false}, {"a", {2}}},
                                     ev::Precisions(precisions), with(intercept));
  CHECK(model.group("free").alpha == 0);
  CHECK(model.group("free").gamma == 2);
  CHECK(std::isfinite(model.group("rest").alpha));
  check_model(model, data, intercept, precisions);
}

TEST_CASE("An unpenalised constant is a flat intercept, and its duplicate is left out",
          "[groups]") {
  const Problem data = sparse_problem(5, 20, 3);
  MatrixXd x = MatrixXd::Ones(20, 5);
  x.leftCols(3) = data.x;
  const Model model = ev::fit_groups(x, data.t, {{"ones", {3, 4}, false}}, with(Intercept::none));
  const auto plain = ev::fit(data.x, data.t);
  CHECK(model.active() == Indices{0, 1, 2, 3});
  CHECK_THAT(model.log_evidence(), WithinAbs(plain.log_evidence(), 1e-10));
  CHECK(relative_error(model.predict(x).variance(), plain.predict(data.x).variance()) < 1e-10);

  const Model least_squares = ev::fit_groups(data.x, data.t, {{"all", {0, 1, 2}, false}});
  CHECK(least_squares.termination() == Termination::converged);
  check_model(least_squares, data);
}

TEST_CASE("Groups end cleanly on noise-free targets", "[groups]") {
  const Index cols = GENERATE(8, 50);
  const Problem data = sparse_problem(6, 20, cols, 0);
  const Model model = ev::fit_groups(data.x, data.t, {{"a", {0, 1}}, {"b", {2, 3}}});
  CHECK(model.termination() == Termination::no_noise);
  CHECK(model.log_evidence() == HUGE_VAL);
  CHECK_THAT(model.group("a").alpha, WithinRel(2 / 6.25, 1e-9));
  CHECK_THAT(model.group("b").alpha, WithinRel(2.0, 1e-9));
  CHECK(model.group("rest").alpha == HUGE_VAL);
  CHECK(relative_error(model.predict_mean(data.x), data.t) < 1e-12);
}

TEST_CASE("Wide groups that interpolate have the best ratio of alphas", "[groups]") {
  support::Random random(1);
  Problem data{random.normal(20, 60), {}};
  VectorXd weights = random.normal(60);
  weights.tail(50) *= 0.2;
  data.t = data.x * weights;
  const Model model = ev::fit_groups(data.x, data.t, {{"strong", from_to(0, 10)}});
  REQUIRE(model.termination() == Termination::no_noise);
  CHECK_THAT(model.log_evidence(),
             WithinAbs(log_evidence(data, Intercept::flat, model.alphas(), HUGE_VAL), 1e-8));
  CHECK(best_single_gain(model, data, Intercept::flat, {from_to(0, 10), from_to(10, 60)}) < 1e-7);
}

/// ln N(t | 0, I / beta + Phi diag(1 / alpha) Phi'), without the posterior that `solve` also forms.
double plain_log_evidence(const Problem& data, const VectorXd& alphas, double beta) {
  MatrixXd phi = data.x;
  for (Index j = 0; j < phi.cols(); ++j) phi.col(j) /= std::sqrt(alphas(j));
  MatrixXd c = phi * MatrixXd(phi.transpose());
  c.diagonal().array() += 1 / beta;
  const Eigen::LLT<MatrixXd> cholesky(c);
  const double energy = data.t.dot(VectorXd(cholesky.solve(MatrixXd(data.t))));
  return -(static_cast<double>(data.t.size()) * std::log(2 * std::acos(-1.0)) + energy) / 2 -
         cholesky.matrixLLT().diagonal().array().log().sum();
}

TEST_CASE("The N x N form ends at a peak of the dense evidence", "[groups]") {
  const Index width = GENERATE(12, 36);
  support::Random random(2);
  Problem data{random.normal(24, 216), random.normal(24)};
  data.t += data.x.leftCols(72) * random.normal(72) + 3 * data.x.leftCols(12) * random.normal(12);
  Groups groups;
  for (Index j = 0; j < 216; j += width)
    groups.push_back({std::to_string(j), from_to(j, j + width)});
  ev::RelevanceOptions options = with(Intercept::none);
  if (width == 12) options.fixed_beta = 0.1;
  const Model model = ev::fit_groups(data.x, data.t, groups, options);
  CHECK(model.iterations() < 100);
  CHECK_THAT(model.log_evidence(),
             WithinAbs(plain_log_evidence(data, model.alphas(), model.beta()), 1e-7));
  for (const auto& group : model.groups()) {
    for (const double factor : {0.99, 1.01}) {
      VectorXd alphas = model.alphas();
      for (const Index j : group.columns)
        alphas(j) = std::isinf(group.alpha) ? 100 : factor * group.alpha;
      CHECK(plain_log_evidence(data, alphas, model.beta()) < model.log_evidence() + 1e-7);
    }
  }
}

TEST_CASE("The N x N form finds a few exact or nearly exact groups", "[groups]") {
  const double noise = GENERATE(0.0, 1e-9);
  const Problem data = sparse_problem(6, 30, 154, noise);
  Groups groups{{"a", {0, 1}}, {"b", {2, 3}}};
  for (Index j = 4; j < 154; j += 30) groups.push_back({std::to_string(j), from_to(j, j + 30)});
  const Model model = ev::fit_groups(data.x, data.t, groups);
  CHECK_THAT(model.group("a").alpha, WithinRel(2 / 6.25, 1e-5));
  CHECK_THAT(model.group("b").alpha, WithinRel(2.0, 1e-5));
  CHECK(1 / std::sqrt(model.beta()) <= 2 * noise);
  CHECK((model.log_evidence() == HUGE_VAL) == (noise == 0));
}

TEST_CASE("A group's far peak is found among columns in mixed units", "[groups]") {
  Problem data = sparse_problem(9, 20, 9, 1e-4);
  for (const Index j : {0, 1, 2}) data.x.col(j) *= 1e-9;
  const Model model = ev::fit_groups(data.x, data.t, {{"mixed", {0, 1, 2, 3}}, {"b", {4, 5}}});
  CHECK_THAT(1 / std::sqrt(model.beta()), WithinRel(1e-4, 0.5));
}

TEST_CASE("Correlated groups reach the highest peak that a dense optimiser finds", "[groups]") {
  for (int seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    const auto data = correlated_groups::problem(seed, 18);
    CHECK(ev::fit_groups(data.x, data.t, data.groups, with(Intercept::none)).log_evidence() >
          correlated_groups::DenseEvidence(data).maximum(3) - 0.01);
  }
}

TEST_CASE("Groups take counts and any units, and can be interrupted", "[groups]") {
  const Problem data = sparse_problem(7, 30, 6);
  const Groups groups{{"a", {0, 3}}, {"b", {1, 4}}};
  const VectorXd counts = cycling_counts(30);
  const Problem copies = repeated(data, counts);
  const Model model = ev::fit_groups(copies.x, copies.t, groups);
  check_same(ev::fit_groups(data.x, data.t, groups, ev::Counts(counts)), model, data.x, 1e-8);

  MatrixXd x = copies.x;
  for (const Index j : {0, 3}) x.col(j) *= 1e100;
  for (const Index j : {1, 4}) x.col(j) *= 1e-100;
  const Model scaled = ev::fit_groups(x, copies.t, groups);
  CHECK(relative_error(scaled.predict(x).stddev(), model.predict(copies.x).stddev()) < 1e-5);
  CHECK_THAT(scaled.group("a").alpha, WithinRel(1e200 * model.group("a").alpha, 1e-4));

  ev::RelevanceOptions options;
  options.max_iterations = 1;
  CHECK(ev::fit_groups(x, copies.t, groups, options).termination() == Termination::iteration_limit);
  options.progress = [](const ev::RelevanceProgress&) { return false; };
  const Model stopped = ev::fit_groups(data.x, data.t, groups, options);
  CHECK(stopped.termination() == Termination::stopped);
  check_model(stopped, data);
}

TEST_CASE("Bad groups are named", "[groups]") {
  const Problem data = sparse_problem(8, 4, 4);
  const auto refused = [&](const Groups& groups, const char* cause) {
    CHECK_THROWS_SAYING(ev::fit_groups(data.x, data.t, groups), ev::InvalidArgument, cause);
  };
  refused({{"a", {0}}, {"a", {1}}}, "two groups are named \"a\"");
  refused({{"a", {}}}, "has no columns");
  refused({{"a", {4}}}, "columns run from 0 to 3");
  refused({{"a", {0, 1}}, {"b", {1}}}, "column 1 is given twice");
  refused({{"rest", {0}}}, "column 1 is in no group");
  refused({{"a", {0, 1, 2}, false}}, "3 unpenalised columns");
  CHECK_THROWS_SAYING(ev::fit_groups(data.x, data.t, {}).group("x"), ev::InvalidArgument, "\"x\"");
  CHECK_THROWS_SAYING(ev::groups_of(ev::concatenate(ev::LinearBasis<double>()), {"a", "b"}),
                      ev::InvalidArgument, "names has 2 entries");
}

}  // namespace groups_test
