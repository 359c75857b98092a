// The sparse fits where the plain search goes wrong: smooth columns, wide data, and many rows.

#include <evidence/basis/bases.hpp>

#include "relevance/dense.hpp"

namespace relevance_hard_test {

using namespace dense;
using ev::Intercept;
using ev::Termination;

Problem sine(support::Random& random, Index rows, double frequency, double noise) {
  const VectorXd x = VectorXd::LinSpaced(rows, -1, 1);
  return {x, VectorXd((frequency * x.array() + 1).sin()) + noise * random.normal(rows)};
}

/// The share of the rows whose target is within its 95% interval.
double coverage(const Model& model, const Problem& data) {
  const auto prediction = model.predict(data.x);
  double inside = 0;
  for (Index i = 0; i < data.t.size(); ++i) {
    inside += std::abs(data.t(i) - prediction.mean()(i)) < 1.96 * prediction.stddev()(i) ? 1 : 0;
  }
  return inside / static_cast<double>(data.t.size());
}

Problem rows_of(const Problem& data, Index first, Index count) {
  return {data.x.middleRows(first, count), data.t.segment(first, count)};
}

TEST_CASE("The sparse fits never end below one alpha on the same columns", "[ard][rvm]") {
  for (int seed = 0; seed < 16; ++seed) {
    CAPTURE(seed);
    support::Random random(seed);
    const double frequency = random.uniform(4, 14);
    const double width = 0.1 * std::pow(6, random.uniform());
    const Problem data = sine(random, 50, frequency, 0.05);
    const Intercept intercept = seed % 2 == 0 ? Intercept::flat : Intercept::none;
    const bool standardize = seed % 3 == 0;
    const auto options = with(intercept, standardize);
    const ev::GaussianBasis<double> kernels(data.x, width);
    CHECK(ev::fit_rvm(ev::GaussianKernel{width}, data.x, data.t, options).log_evidence() >=
          ev::fit(kernels, data.x, data.t, {intercept, standardize}).log_evidence() - 1e-6);
    const ev::GaussianBasis<double> bumps(15, ev::Range<double>(-1, 1), width);
    CHECK(ev::fit_ard(bumps, data.x, data.t, options).log_evidence() >=
          ev::fit(bumps, data.x, data.t, {intercept, standardize}).log_evidence() - 1e-6);
  }
}

TEST_CASE("A kernel far wider than the wave finds the noise, under a threshold too", "[rvm]") {
  support::Random random(1);
  const Problem data = sine(random, 200, 12, 0.05);
  ev::RelevanceOptions options;
  options.threshold = GENERATE(0, 3);
  const Model model = ev::fit_rvm(ev::GaussianKernel{0.4}, data.x, data.t, options);
  CHECK_THAT(1 / std::sqrt(model.beta()), WithinRel(0.05, 0.2));
  CHECK(model.relevance_rows().size() < 20);
}

TEST_CASE("Wide ARD falls back to a threshold, says so, and covers new rows", "[ard]") {
  const Index cols = GENERATE(50, 70);
  double covered = 0;
  for (int seed = 0; seed < 3; ++seed) {
    const Problem all = sparse_problem(seed, 225, cols);
    const Problem data = rows_of(all, 0, 25);
    const Model model = ev::fit_ard(data.x, data.t);
    covered += coverage(model, rows_of(all, 25, 200)) / 3;
    REQUIRE(ev::warnings(model).size() == 1);
    CHECK_THAT(ev::warnings(model).front(), ContainsSubstring("threshold of"));
    ev::RelevanceOptions options;
    options.threshold = std::log(static_cast<double>(cols));
    check_same(model, ev::fit_ard(data.x, data.t, options), data.x, 1e-12);
  }
  CHECK(covered > 0.85);
}

TEST_CASE("A narrow kernel covers new rows", "[rvm]") {
  support::Random random(2);
  Problem all{random.normal(240, 10), 0.3 * random.normal(240)};
  all.t += all.x.col(0);
  const Problem data = rows_of(all, 0, 40);
  const Model model = ev::fit_rvm(ev::GaussianKernel{GENERATE(0.5, 1.5)}, data.x, data.t);
  CHECK(coverage(model, rows_of(all, 40, 200)) > 0.85);
  CHECK_THAT(ev::warnings(model).back(), ContainsSubstring("threshold of"));
}

TEST_CASE("Repeated rows are not taken for a lack of noise", "[rvm]") {
  support::Random random(3);
  const Problem data = sine(random, 30, 3, 0.1);
  const VectorXd counts = (cycling_counts(30).array() == 0).cast<double>() + 1;
  const Problem copies = repeated(data, counts);
  for (const Model& model :
       {ev::fit_rvm(ev::GaussianKernel{0.15}, copies.x, copies.t),
        ev::fit_rvm(ev::GaussianKernel{0.15}, data.x, data.t, ev::Counts(counts))}) {
    CHECK_THAT(1 / std::sqrt(model.beta()), WithinRel(0.1, 0.5));
  }
}

TEST_CASE("With beta held, no single alpha can do better", "[ard][groups]") {
  const auto intercept = GENERATE(Intercept::none, Intercept::flat, Intercept::centered);
  Problem data = sparse_problem(4, 16, GENERATE(8, 24), GENERATE(0.0, 0.3));
  data.t *= 3;
  ev::RelevanceOptions options = with(intercept);
  options.fixed_beta = 0.7;
  const Model ard = ev::fit_ard(data.x, data.t, options);
  const Model grouped = ev::fit_groups(data.x, data.t, {{"a", {0, 3}}, {"b", {1, 4}}}, options);
  for (const Model& model : {ard, grouped}) {
    CHECK(model.beta() == 0.7);
    CHECK(model.termination() == Termination::converged);
    check_model(model, data, intercept);
  }
  CHECK(best_alpha_gain(ard, data, intercept, singletons(data.x.cols())) < 1e-7);
  CHECK(best_alpha_gain(grouped, data, intercept, {{0, 3}, {1, 4}, grouped.group("rest").columns}) <
        1e-7);

  ev::FitOptions one;
  one.intercept = intercept;
  one.search.fixed_beta = 0.7;
  CHECK_THAT(ev::fit_groups(data.x, data.t, {}, options).log_evidence(),
             WithinAbs(ev::fit(data.x, data.t, one).log_evidence(), 1e-9));
}

TEST_CASE("A kernel fit holds beta, and a bad one is named", "[rvm]") {
  support::Random random(5);
  const Problem data = sine(random, 30, 3, 0.1);
  const ev::GaussianKernel kernel{0.4};
  ev::RelevanceOptions options;
  options.fixed_beta = 100;
  const Model model = ev::fit_rvm(kernel, data.x, data.t, options);
  CHECK(model.beta() == 100);
  CHECK_THAT(model.log_evidence(), WithinAbs(log_evidence({model.basis().evaluate(data.x), data.t},
                                                          Intercept::flat, model.alphas(), 100),
                                             1e-7));
  const Model level = ev::fit_rvm(kernel, data.x, VectorXd(VectorXd::Ones(30)), options);
  CHECK(level.termination() == Termination::no_signal);
  CHECK(level.beta() == 100);
  options.fixed_beta = GENERATE(0.0, HUGE_VAL, 1e300);
  CHECK_THROWS_SAYING(ev::fit_rvm(kernel, data.x, data.t, options), ev::InvalidArgument,
                      "fixed_beta");
}

TEST_CASE("Compressed kernel columns give the answer of the whole ones", "[rvm]") {
  support::Random random(6);
  const Problem data = sine(random, 260, 3, 0.1);
  const VectorXd precisions = cycling_counts(260).array() + 0.5;
  ev::RelevanceOptions options = with(GENERATE(Intercept::none, Intercept::flat));
  options.threshold = 2;
  const auto fitted = [&] {
    return ev::fit_rvm(ev::GaussianKernel{0.5}, data.x, data.t, ev::Precisions(precisions),
                       options);
  };
  const Model compressed = fitted();
  options.memory_limit = 400'000;  // Room for 12 directions, where about 22 are needed.
  check_same(compressed, fitted(), data.x, 1e-6);
}

}  // namespace relevance_hard_test
