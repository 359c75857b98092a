// What the three kinds of model share.

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/problems.hpp"

#include <evidence/evidence.hpp>
#include <evidence/io/json.hpp>

#include <array>
#include <variant>

namespace any_model_test {

namespace ev = evidence;
using Any = ev::AnyModel<double>;

TEST_CASE("Every kind of model answers alike, also when loaded without its kind", "[model][io]") {
  const auto problem = support::linear_problem(1, 40, 2);
  const auto& x = problem.x;
  const auto& t = problem.t;
  const auto kind = GENERATE(0U, 1U, 2U);
  const Any saved = kind == 0   ? Any(ev::fit(x, t))
                    : kind == 1 ? Any(ev::fit_ard(x, t))
                                : Any(ev::fit_additive({ev::fixed(0), ev::fixed(1)}, x, t));
  const Any loaded = ev::from_json<Any>(ev::parse_json(ev::dump_json(ev::to_json(saved))));
  REQUIRE(loaded.index() == kind);
  std::visit(
      [&](const auto& model) {
        CHECK(model.rows() == 40);
        CHECK(model.input_size() == 2);
        CHECK(model.is_accurate());
        const auto origin = model.predict_one({0, 0});
        CHECK_THAT(model.intercept(), WithinRel(origin.mean(), 1e-10));
        CHECK_THAT(model.intercept_stddev(), WithinRel(origin.latent_stddev(), 1e-10));
        const double mean = model.predict_mean(x)(3);
        CHECK_THAT(model.predict_one({x(3, 0), x(3, 1)}).mean(), WithinRel(mean, 1e-12));
        CHECK_THAT(model.predict_one(std::array{x(3, 0), x(3, 1)}).mean(), WithinRel(mean, 1e-12));
        CHECK_THROWS_AS(model.predict_one({1, 2, 3}), ev::InvalidArgument);
      },
      loaded);
}

TEST_CASE("Statistics are not taken for a model", "[model][io]") {
  CHECK_THROWS_WITH(ev::from_json<Any>(ev::to_json(ev::SufficientStatistics<double>(2))),
                    "kind must be \"model\" or \"relevance_model\" or \"additive_model\", but is "
                    "\"statistics\"");
}

TEST_CASE("A point in braces or in an array allocates nothing", "[model][allocation]") {
  const auto problem = support::linear_problem(1, 40, 2);
  const auto model = ev::fit(problem.x, problem.t);
  double sum = model.predict_one({1, 2}).mean();
  CHECK(support::count_allocations([&] {
          sum -=
              model.predict_one({1, 2}).mean() * 2 - model.predict_one(std::array{1.0, 2.0}).mean();
        }) == 0);
  CHECK(sum == 0);
}

}  // namespace any_model_test
