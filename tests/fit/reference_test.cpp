#include "support/reference.hpp"
#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/nist.hpp"

#include <algorithm>
#include <cstdio>
#include <vector>

namespace reference_test {

namespace ev = evidence;
using namespace support;

template <class Fit>
void check_all(const Fit& fit) {
  const nlohmann::json answers = reference_answers();
  REQUIRE(answers.size() >= 11);
  for (const auto& entry : answers.items()) {
    const Problem problem = reference_problem(entry.key());
    const ev::Model<double> model = fit(problem, reference_intercept(entry.value()));
    INFO(entry.key() << '\n' << model);
    CHECK(reference_error(model, problem, entry.value()) <= entry.value()["tolerance"]);
    CHECK(model.result().is_accurate());
  }
}

TEST_CASE("the reference problems include those from public data") {
  shared_file("reference/expected.json");
  CHECK(reference_answers().size() >= 25);
}

TEST_CASE("the default fit meets every reference problem, on every instruction set") {
  on_each_instruction_set([](int set) {
    CAPTURE(set);
    check_all([](const Problem& problem, ev::Intercept intercept) {
      return ev::fit(problem.x, problem.t, with(intercept));
    });
  });
}

TEST_CASE("the careful solver meets every reference problem") {
  check_all([](const Problem& problem, ev::Intercept intercept) {
    auto model = ev::fit(problem.x, problem.t, with(intercept, ev::Solver::careful));
    CHECK(model.result().solver() == ev::Solver::careful);
    return model;
  });
}

TEST_CASE("rows added singly meet every reference problem") {
  check_all([](const Problem& problem, ev::Intercept intercept) {
    ev::SufficientStatistics<double> stream(problem.x.cols());
    for (Index i = 0; i < problem.t.size(); ++i) stream.add_row(problem.x.row(i), problem.t(i));
    return model_of(stream, intercept);
  });
}

TEST_CASE("blocks, in shards merged in any order, meet every reference problem") {
  Random random(GENERATE(1, 2, 3));
  check_all([&](const Problem& problem, ev::Intercept intercept) {
    const Index rows = problem.t.size();
    std::vector shards(5, ev::SufficientStatistics<double>(problem.x.cols()));
    for (Index first = 0, count = 0; first < rows; first += count) {
      count = std::min(random.between(1, rows / 3 + 1), rows - first);
      shards[static_cast<std::size_t>(random.between(0, 4))].add(problem.x.middleRows(first, count),
                                                                 problem.t.segment(first, count));
    }
    return model_of((shards[3] + shards[0]) + (shards[4] + (shards[2] + shards[1])), intercept);
  });
}

// Prints the tables of docs/accuracy.md. It runs only when asked for: evidence_tests "[digits]"
TEST_CASE("digits reached", "[.][digits]") {
  const nlohmann::json answers = reference_answers();
  for (const auto& entry : answers.items()) {
    const Problem p = reference_problem(entry.key());
    const auto intercept = reference_intercept(entry.value());
    const auto model = ev::fit(p.x, p.t, with(intercept));
    ev::SufficientStatistics<double> stream(p.x.cols());
    for (Index i = 0; i < p.t.size(); ++i) stream.add_row(p.x.row(i), p.t(i));
    const double batch = -std::log10(reference_error(model, p, entry.value()));
    const double streamed =
        -std::log10(reference_error(model_of(stream, intercept), p, entry.value()));
    const double needed = -std::log10(entry.value()["tolerance"].get<double>());
    std::printf("| %s | %td x %td | %s | %.1f | %.1f | %.0f |\n", entry.key().c_str(), p.x.rows(),
                p.x.cols(), to_string(model.result().solver()).c_str(), batch, streamed, needed);
    CHECK(std::min(batch, streamed) >= needed);
  }
  for (const NistSet& set : nist_sets) {
    const NistProblem problem(set);
    std::printf("| %s | %.1f | %.1f |\n", set.name,
                problem.digits(NistProblem::least_squares(problem.fit().spectrum())),
                problem.digits(problem.pivoted_qr()));
  }
}

TEST_CASE("the forced fast solver is right on the reference problems, or says that it is not") {
  const nlohmann::json answers = reference_answers();
  for (const auto& entry : answers.items()) {
    const Problem problem = reference_problem(entry.key());
    const auto options = with(reference_intercept(entry.value()), ev::Solver::fast);
    const auto model = ev::fit(problem.x, problem.t, options);
    INFO(entry.key() << '\n' << model);
    CHECK(model.result().solver() == ev::Solver::fast);
    CHECK((!model.result().is_accurate() || reference_error(model, problem, entry.value()) < 1e-5));
  }
}

}  // namespace reference_test
