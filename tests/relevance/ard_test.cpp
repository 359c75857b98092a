#include <evidence/basis/bases.hpp>

#include <algorithm>
#include <sstream>

#include "relevance/dense.hpp"

namespace ard_test {

using namespace dense;
using ev::Intercept;
using ev::Termination;

TEST_CASE("ARD reports the dense Gaussian at a point that no single move improves", "[ard]") {
  const auto intercept = GENERATE(Intercept::none, Intercept::flat, Intercept::centered);
  const int seed = GENERATE(1, 2, 3);
  const Problem data = sparse_problem(seed, 24, 8);
  const Model model = ev::fit_ard(data.x, data.t, with(intercept));
  CHECK(model.termination() == Termination::converged);
  CHECK(ev::warnings(model).empty());
  check_model(model, data, intercept);
  CHECK(best_single_gain(model, data, intercept, singletons(8)) < 1e-7);
}

TEST_CASE("ARD never lowers the evidence", "[ard]") {
  const Problem data = sparse_problem(4, 30, GENERATE(12, 60));
  std::vector<double> trace;
  ev::RelevanceOptions options;
  options.threshold = 1e-12;  // Any threshold of the caller's rules out a second search.
  options.progress = [&](const ev::RelevanceProgress& progress) {
    trace.push_back(progress.log_evidence);
    return progress.iterations == static_cast<int>(trace.size());
  };
  const Model model = ev::fit_ard(data.x, data.t, options);
  REQUIRE(static_cast<int>(trace.size()) == model.iterations());
  const auto falls = [](double before, double after) { return after < before - 1e-7; };
  CHECK(std::adjacent_find(trace.begin(), trace.end(), falls) == trace.end());
  // The trace is a running sum, whose rounding grows as the noise vanishes.
  CHECK_THAT(model.log_evidence(), WithinAbs(trace.back(), std::isinf(model.beta()) ? 1e-3 : 1e-6));
}

TEST_CASE("Pruning does not depend on units", "[ard]") {
  const Problem line = support::noisy_line();
  CHECK(ev::fit_ard(MatrixXd(1000 * line.x), line.t).active() == Indices{0});
  CHECK(ev::fit_ard(line.x, VectorXd(1e-3 * line.t)).active() == Indices{0});

  const Problem data = sparse_problem(5, 40, 12);
  const Model model = ev::fit_ard(data.x, data.t);
  MatrixXd x = data.x;
  for (Index j = 0; j < x.cols(); ++j) x.col(j) *= std::pow(-10.0, 17 * j - 90);
  const Model scaled = ev::fit_ard(x, VectorXd(1e-40 * data.t));
  CHECK(scaled.active() == model.active());
  CHECK(relative_error(1e40 * scaled.predict(x).mean(), model.predict(data.x).mean()) < 1e-10);
  CHECK(relative_error(1e40 * scaled.predict(x).stddev(), model.predict(data.x).stddev()) < 1e-10);
}

TEST_CASE("ARD keeps the caller's column numbering", "[ard]") {
  Problem data = support::noisy_line();
  data.x.conservativeResize(20, 2);
  for (Index i = 0; i < 20; ++i) data.x(i, 1) = 1000 * std::cos(7.0 * static_cast<double>(i));
  const Index kept = GENERATE(0, 1);
  if (kept == 1) data.x.col(0).swap(data.x.col(1));

  const Model model = ev::fit_ard(data.x, data.t);
  CHECK(model.active() == Indices{kept});
  CHECK_THAT(model.posterior().mean()(kept), WithinAbs(1.976, 5e-4));
  CHECK(model.posterior().mean()(1 - kept) == 0);
  CHECK(std::isinf(model.alphas()(1 - kept)));
  const MatrixXd covariance = model.posterior().covariance();
  REQUIRE(covariance.size() == 4);
  CHECK(covariance(kept, kept) > 0);
  CHECK((covariance.array() == 0).count() == 3);

  const auto plain = ev::fit(MatrixXd(data.x.col(kept)), data.t);
  CHECK_THAT(model.log_evidence(), WithinAbs(plain.log_evidence(), 1e-10));
  std::ostringstream report;
  report << model;
  CHECK_THAT(report.str(), ContainsSubstring("1 active of 2"));
}

TEST_CASE("ARD ends cleanly on duplicate, collinear and constant columns", "[ard]") {
  const Problem data = sparse_problem(6, 30, 4);
  Problem more{MatrixXd(30, 10), data.t};
  more.x << data.x, -3 * data.x, VectorXd::Constant(30, 0.1), VectorXd::Zero(30);
  const Model model = ev::fit_ard(more.x, more.t);
  const Model plain = ev::fit_ard(data.x, data.t);
  CHECK(model.active() == plain.active());
  CHECK_THAT(model.log_evidence(), WithinAbs(plain.log_evidence(), 1e-9));

  more.x.col(4) = data.x.col(0) + data.x.col(1);
  more.x.col(5) = data.x.col(0) - data.x.col(2);
  const Model collinear = ev::fit_ard(more.x, more.t);
  CHECK(collinear.termination() == Termination::converged);
  check_model(collinear, more);
  CHECK(best_single_gain(collinear, more, Intercept::flat, singletons(10)) < 1e-7);
}

TEST_CASE("ARD finds exactly the columns behind a noise-free target", "[ard]") {
  const auto intercept = GENERATE(Intercept::none, Intercept::flat, Intercept::centered);
  const Index cols = GENERATE(3, 10, 100);
  const Problem data = sparse_problem(7, 30, cols, 0);
  const Model model = ev::fit_ard(data.x, data.t, with(intercept));
  CHECK(model.termination() == Termination::no_noise);
  CHECK(model.active() == Indices{0, 1, 2});
  CHECK(model.beta() == HUGE_VAL);
  CHECK(model.log_evidence() == HUGE_VAL);
  CHECK_THAT(model.alphas()(0), WithinRel(0.25, 1e-12));
  CHECK(relative_error(model.predict(data.x).mean(), data.t) < 1e-13);
  CHECK(model.predict(data.x).variance().isZero(0));
}

TEST_CASE("ARD measures noise far below the signal", "[ard]") {
  const Problem quiet = sparse_problem(8, 40, 10, 1e-10);
  const Problem louder = sparse_problem(8, 40, 10, 1e-5);
  const Model model = ev::fit_ard(quiet.x, quiet.t);
  const Model expected = ev::fit_ard(louder.x, louder.t);
  CHECK(model.termination() == Termination::converged);
  CHECK(model.active() == expected.active());
  CHECK_THAT(model.beta(), WithinRel(1e10 * expected.beta(), 1e-3));
}

TEST_CASE("ARD prunes everything for a constant or unrelated target", "[ard]") {
  const MatrixXd x = VectorXd::LinSpaced(9, -1, 1);
  const Model constant = ev::fit_ard(x, VectorXd(VectorXd::Constant(9, 0.3)));
  CHECK(constant.termination() == Termination::no_noise);
  CHECK(constant.predict_one(5.0).mean() == 0.3);

  const Problem even{x, x.cwiseAbs2()};
  const Model model = ev::fit_ard(even.x, even.t);
  CHECK(model.termination() == Termination::no_signal);
  CHECK(model.active().empty());
  CHECK(ev::warnings(model).size() == 1);
  check_model(model, even);
}

TEST_CASE("ARD on wide data interpolates, unless a threshold holds it back", "[ard]") {
  const Problem data = sparse_problem(9, 20, 80, 0.1);
  ev::RelevanceOptions options;
  options.threshold = 1e-12;
  const Model model = ev::fit_ard(data.x, data.t, options);
  REQUIRE(model.termination() == Termination::no_noise);
  CHECK(relative_error(model.predict_mean(data.x), data.t) < 1e-10);
  CHECK_THAT(model.log_evidence(),
             WithinAbs(log_evidence(data, Intercept::flat, model.alphas(), HUGE_VAL), 1e-3));
  options.intercept = Intercept::centered;
  CHECK_THAT(ev::warnings(ev::fit_ard(data.x, data.t, options)).back(),
             ContainsSubstring("no maximum"));

  options.intercept = Intercept::flat;
  options.threshold = 5;
  const Model sparse = ev::fit_ard(data.x, data.t, options);
  CHECK(sparse.active() == Indices{0, 1, 2});
  check_model(sparse, data);
}

TEST_CASE("ARD finds columns that help only together", "[ard]") {
  support::Random random(16);
  Problem data{random.normal(60, 4), random.normal(60)};
  data.x.col(1) = data.x.col(0) + 0.01 * data.t;
  data.t += 0.01 * random.normal(60);
  const Model model = ev::fit_ard(data.x, data.t);
  CHECK_THAT(model.posterior().mean()(0), WithinRel(-100, 0.01));
  CHECK_THAT(model.posterior().mean()(1), WithinRel(100, 0.01));
}

TEST_CASE("Every column kept under a threshold is worth it", "[ard]") {
  const Problem data = sparse_problem(10, 40, 20);
  ev::RelevanceOptions options;
  options.threshold = 0.5;
  const Model model = ev::fit_ard(data.x, data.t, options);
  CHECK(model.active().size() < ev::fit_ard(data.x, data.t).active().size());
  for (const Index j : model.active()) {
    VectorXd alphas = model.alphas();
    alphas(j) = HUGE_VAL;
    CHECK(log_evidence(data, Intercept::flat, alphas, model.beta()) < model.log_evidence() - 0.5);
  }
}

TEST_CASE("ARD takes row weights, a prior mean and standardize", "[ard]") {
  const Problem data = sparse_problem(11, 30, 6);
  const VectorXd counts = cycling_counts(30);
  const Problem copies = repeated(data, counts);
  check_same(ev::fit_ard(data.x, data.t, ev::Counts(counts)), ev::fit_ard(copies.x, copies.t),
             data.x, 1e-9);
  const VectorXd precisions = counts.array() + 0.5;
  check_model(ev::fit_ard(data.x, data.t, ev::Precisions(precisions)), data, Intercept::flat,
              precisions);

  const VectorXd prior = VectorXd::LinSpaced(6, 2, 0);
  const Model shifted = ev::fit_ard(data.x, data.t, ev::PriorMean(prior));
  const Model rest = ev::fit_ard(data.x, VectorXd(data.t - data.x * prior));
  CHECK(relative_error(shifted.posterior().mean(), rest.posterior().mean() + prior) < 1e-9);
  CHECK_THAT(shifted.posterior().intercept(), WithinAbs(rest.posterior().intercept(), 1e-9));

  const Model plain = ev::fit_ard(data.x, data.t);
  const Model standard = ev::fit_ard(data.x, data.t, {Intercept::flat, true});
  check_same(standard, plain, data.x, 1e-12);
  const double variance = (data.x.col(0).array() - data.x.col(0).mean()).square().mean();
  CHECK_THAT(standard.alphas()(0) * variance, WithinRel(plain.alphas()(0), 1e-12));
}

TEST_CASE("ARD works from streamed statistics", "[ard]") {
  const auto solver = GENERATE(ev::Solver::careful, ev::Solver::fast);
  const auto intercept = GENERATE(Intercept::none, Intercept::flat);
  const Problem data = sparse_problem(12, 300, 6);
  ev::SufficientStatistics<double> statistics(6, {1, solver});
  for (Index i = 0; i < 300; ++i) statistics.add_row(data.x.row(i), data.t(i));
  check_same(ev::fit_ard(statistics, with(intercept)), ev::fit_ard(data.x, data.t, with(intercept)),
             data.x, 1e-8);

  const Problem line = support::noisy_line();
  const ev::LegendreBasis<double> basis(5, {0, 1});
  ev::SufficientStatistics<double> values(6, {1, solver});
  values.add(basis.evaluate(line.x), line.t);
  check_same(ev::fit_ard(basis, values, with(intercept)),
             ev::fit_ard(basis, line.x, line.t, with(intercept)), line.x, 1e-8);
}

TEST_CASE("ARD says so when rounding hides the noise", "[ard]") {
  const VectorXd x = VectorXd::LinSpaced(100, 0, 1);
  const MatrixXd phi =
      ev::GaussianBasis<double>(MatrixXd(VectorXd::LinSpaced(25, 0, 1)), 0.2).evaluate(x);
  const auto fitted = [&](double noise, ev::Solver solver) {
    ev::SufficientStatistics<double> statistics(25, {1, solver});
    statistics.add(phi,
                   VectorXd((6.28 * x.array()).sin() + noise * (1e4 * x.array().square()).sin()));
    return ev::fit_ard(statistics);
  };
  CHECK(fitted(0.01, ev::Solver::careful).estimated_error() < 1e-9);
  CHECK(fitted(0.01, ev::Solver::fast).is_accurate());
  for (const Model& model : {fitted(0, ev::Solver::careful), fitted(1e-6, ev::Solver::fast)}) {
    CHECK_FALSE(model.is_accurate());
    REQUIRE_FALSE(ev::warnings(model).empty());
    CHECK(ev::warnings(model).back().find("Few digits") == 0);
  }
}

TEST_CASE("An interrupted ARD search leaves a usable model", "[ard]") {
  const Problem data = sparse_problem(13, 30, 8);
  ev::RelevanceOptions options;
  options.max_iterations = 3;
  const Model limited = ev::fit_ard(data.x, data.t, options);
  CHECK(limited.termination() == Termination::iteration_limit);
  options.progress = [](const ev::RelevanceProgress& progress) { return progress.active < 2; };
  const Model stopped = ev::fit_ard(data.x, data.t, options);
  CHECK(stopped.termination() == Termination::stopped);
  CHECK(stopped.active().size() == 2);
  for (const Model& model : {limited, stopped}) {
    check_model(model, data);
    CHECK(ev::warnings(model).size() == 1);
  }
}

TEST_CASE("A relevance model predicts the same one point or many", "[ard]") {
  const Problem data = sparse_problem(14, 200, 5);
  const Model model = ev::fit_ard(data.x, data.t);
  const auto all = model.predict(data.x, ev::Precisions(VectorXd::Constant(200, 4)));
  const auto one = model.predict_one(data.x.row(150), 4);
  CHECK_THAT(one.mean(), WithinRel(all.mean()(150), 1e-14));
  CHECK_THAT(one.variance(), WithinRel(all.variance()(150), 1e-14));
  CHECK_THAT(one.variance() - one.latent_variance(), WithinRel(0.25 / model.beta(), 1e-13));
  CHECK(model.predict_mean(data.x) == all.mean());
}

TEST_CASE("ARD names bad input", "[ard]") {
  using Error = ev::InvalidArgument;
  const Problem data = sparse_problem(15, 20, 4);
  const auto refused = [&](const auto& change, const char* cause) {
    ev::RelevanceOptions options;
    change(options);
    CHECK_THROWS_SAYING(ev::fit_ard(data.x, data.t, options), Error, cause);
  };
  refused([](auto& options) { options.threshold = -1; }, "threshold");
  refused([](auto& options) { options.tolerance = 0; }, "tolerance");
  refused([](auto& options) { options.max_iterations = 0; }, "max_iterations");
  refused([](auto& options) { options.bias = true; }, "fit_rvm");
  refused([](auto& options) { options.memory_limit = 100; }, "memory_limit");
  CHECK_THROWS_SAYING(ev::fit_ard(MatrixXd(1e200 * data.x), data.t), Error, "alpha is beyond");
  CHECK_THROWS_SAYING(ev::fit_ard(MatrixXd(1e-200 * data.x), data.t), Error, "alpha is beyond");
  CHECK_THROWS_SAYING(ev::fit_ard(ev::SufficientStatistics<double>(2)), Error, "no rows");
  CHECK_THROWS_SAYING(ev::fit_ard(ev::SufficientStatistics<double>(2, {3})), Error, "3 targets");

  MatrixXd bad = data.x;
  bad(7, 3) = NAN;
  CHECK_THROWS_SAYING(ev::fit_ard(bad, data.t), Error, "row 7, column 3");
  const Model model = ev::fit_ard(data.x, data.t);
  CHECK_THROWS_SAYING(model.predict(bad), Error, "row 7, column 3");
  CHECK_THROWS_SAYING(model.predict(data.t), Error, "must have 4");
}

}  // namespace ard_test
