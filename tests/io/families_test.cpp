// Saved models of classes, counts and large factors.

#include "likelihood/families.hpp"
#include "io/json_support.hpp"

#include <sstream>
#include <string>

namespace saved_families_test {

using namespace family_support;
using json_support::Json;

/// A number, and a factor of 100 levels.
Model fitted(Family family) {
  Random random(1);
  Problem table{MatrixXd(200, 2), VectorXd(200)};
  for (Index i = 0; i < 200; ++i) {
    table.x.row(i) << random.uniform(), static_cast<double>(i % 100);
    const double eta = 2 * table.x(i, 0) + std::sin(table.x(i, 1)) - 0.5;
    table.t(i) = draw(random, family == Family::binomial ? family : Family::negative_binomial, eta);
    if (family == Family::categorical) table.t(i) = std::min(table.t(i), 2.0);
  }
  return fit(family == Family::gaussian ? "fixed(x0) + factor(x1, slopes=[x0])"
                                        : "linear(x0) + factor(x1)",
             table, of_family(family));
}

std::string report(const Model& model) {
  std::ostringstream text;
  text << model;
  return text.str();
}

TEST_CASE("A loaded model of each family, with a large factor, gives the same bits", "[io]") {
  const Family family = GENERATE(Family::gaussian, Family::binomial, Family::categorical,
                                 Family::poisson, Family::negative_binomial);
  const Model model = fitted(family);
  const Json document = Json::parse(ev::to_json(model).dump());
  const Model loaded = ev::from_json<Model>(document);
  MatrixXd x(3, 2);
  x << 0.2, 7, 1.5, 99, 0.5, 1000;
  CHECK(report(loaded) == report(model));
  CHECK(ev::to_json(loaded) == document);
  if (family == Family::categorical) {
    CHECK(relative_error(loaded.probabilities(x), model.probabilities(x)) == 0);
  } else {
    CHECK(difference(loaded.predict(x), model.predict(x)) == 0);
  }
}

TEST_CASE("A loaded fit_glm model keeps its basis", "[io]") {
  const Problem table = linear_targets(2, Family::binomial, 30, 1, 2);
  const Model model = ev::fit_glm(ev::GaussianBasis<double>(GENERATE(5, 120), {-2, 2}), table.x,
                                  table.t, Family::binomial);
  CHECK(difference(ev::from_json<Model>(ev::to_json(model)).predict(table.x),
                   model.predict(table.x)) < 1e-12);
}

TEST_CASE("Corrupt blocks of levels are refused, with the place", "[io]") {
  const Json whole = ev::to_json(fitted(Family::poisson));
  const auto refuses = [&](const char* place, const Json& value, const char* named) {
    Json document = whole;
    document[Json::json_pointer(place)] = value;
    CHECK_THROWS_SAYING(ev::from_json<Model>(document), ev::InvalidArgument, named);
  };
  refuses("/levels/terms/0", 0, "levels.terms");
  refuses("/levels/starts/3", 150, "levels.starts");
  refuses("/levels/columns/0", 9, "levels.columns");
  refuses("/levels/roots", Json::array(), "levels.roots");
  refuses("/response/family", "categorical", "classes");
}

}  // namespace saved_families_test
