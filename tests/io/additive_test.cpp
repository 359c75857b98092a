// Saved additive models.

#include "additive/tables.hpp"
#include "io/json_support.hpp"

#include <cmath>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace saved_additive_test {

using namespace additive_support;
using json_support::Json;

/// Every kind of term.
Terms every_term() {
  Terms terms = terms_of(
      "smooth(x0, size=6) + fixed(x1) + factor(x2) + linear(x1):factor(x3) + walk(x4, size=4, "
      "ranks=true) + "
      "periodic(x0, period=3.1, size=4) + surface(x4, x5, size=4, width=1) + smooth(x4, "
      "size=4):smooth(x5, size=4)");
  MatrixXd penalty = MatrixXd::Identity(3, 3);
  penalty(0, 0) = 0;
  terms.push_back(ev::basis_term("bumps", ev::GaussianBasis<double>(3, {0, 3}), {1}, penalty));
  return terms;
}

Model full_model() {
  const Problem table = mixed_table(1, 80);
  ev::AdditiveOptions options;
  options.inputs = {{"âge"},
                    {"dose (mg)"},
                    {"site", ev::InputKind::category, {"a", "b", "c", "d"}},
                    {"arm"},
                    {"when", ev::InputKind::date},
                    {"depth"}};
  return ev::fit_additive(every_term(), table.x, table.t, options);
}

std::string report(const Model& model) {
  std::ostringstream text;
  text << model;
  return text.str();
}

void check_same_bits(const Model& loaded, const Model& model) {
  const MatrixXd x = new_rows();
  CHECK(difference(loaded.predict(x), model.predict(x)) == 0);
  CHECK(ev::draw_functions(loaded, x, 2, 1) == ev::draw_functions(model, x, 2, 1));
  for (Index k = 0; k < static_cast<Index>(model.terms().size()); ++k)
    CHECK(difference(loaded.effect(k, x), model.effect(k, x)) == 0);
  CHECK(report(loaded) == report(model));
  CHECK(ev::to_json(loaded) == ev::to_json(model));
}

TEST_CASE("A loaded additive model gives the same bits", "[io][additive]") {
  const Model model = full_model();
  const json_support::Folder folder;
  ev::save(folder / "model.json", model);
  const auto loaded = ev::load<Model>(folder / "model.json");
  check_same_bits(loaded, model);
  CHECK(loaded.inputs()[2].levels == model.inputs()[2].levels);
  CHECK(ev::compare({loaded, model}).log_bayes_factor(0, 1) == 0);
}

TEST_CASE("Additive models at their limits are saved too", "[io][additive]") {
  Problem table = mixed_table(2, 30);
  table.x.col(1) = tabulate(30, [](Index i) { return static_cast<double>(i % 2); });
  for (const VectorXd& t : {table.t, VectorXd(table.x.col(0)), VectorXd(VectorXd::Zero(30))}) {
    for (const char* formula : {"1", "smooth(x0) + smooth(x1)", "factor(x3)"}) {
      INFO(formula);
      const Model model = fit(formula, {table.x, t});
      check_same_bits(json_support::reloaded(model), model);
    }
  }
}

TEST_CASE("A term's own function is passed to load", "[io][additive]") {
  const Problem table = mixed_table(3, 30);
  const ev::FunctionBasis<double> sine(
      1, 1, [](const auto& x) -> MatrixXd { return (2 * x.array()).sin(); });
  const Model model =
      ev::fit_additive({ev::basis_term("sine", sine, {0}), ev::factor(2)}, table.x, table.t);
  check_same_bits(ev::from_json<Model>(ev::to_json(model), sine), model);
  CHECK_THROWS_SAYING(ev::from_json<Model>(ev::to_json(model)), ev::InvalidArgument, "basis");
}

TEST_CASE("Additive models of version 1 predict what they did", "[io][additive]") {
  const Json document = ev::load_json(json_support::fixture(
      GENERATE(as<std::string>{}, "v1-additive.json", "v1-additive-noise.json")));
  const Model model = ev::from_json<Model>(document);
  CHECK(ev::to_string(model.noise()) == document["metadata"]["noise"].get<std::string>());
  for (const Json& expected : document["metadata"]["points"]) {
    const auto prediction = model.predict_one(expected["x"].get<std::vector<double>>());
    CHECK_THAT(prediction.mean(), WithinRel(expected["mean"].get<double>(), 1e-11));
    CHECK_THAT(prediction.variance(), WithinRel(expected["variance"].get<double>(), 1e-11));
  }
}

TEST_CASE("A corrupt additive file is refused, with the place", "[io][additive]") {
  const Json good = ev::to_json(full_model());
  struct Fault {
    const char* place;
    Json value;
    const char* message;
  };
  for (const Fault& fault :
       std::vector<Fault>{{"/inputs", Json::array(), "inputs"},
                          {"/terms/0/margins", Json::array(), "terms[0].margins"},
                          {"/terms/0/margins/0/kind", "spline", "margins[0].kind"},
                          {"/terms/0/margins/0/inputs/0", 6, "no input 6"},
                          {"/terms/0/margins/0/knots/1", 1e9, "knots must ascend"},
                          {"/terms/0/margins/0/transform/2", Json::array(), "transform[2]"},
                          {"/terms/0/margins/0/parts/1/columns", 1000000000, "columns"},
                          {"/terms/1/margins/0/axes", Json::array(), "axes"},
                          {"/terms/2/cells/1/0", -5, "cells must ascend"},
                          {"/terms/4/margins/0/axes/0/values/1", -5, "values must ascend"},
                          {"/terms/5/margins/0/period", 0, "period"},
                          {"/terms/5/margins/0/size", 6, "parts"},
                          {"/terms/6/margins/0/centers", Json::array(), "centers"},
                          {"/terms/6/margins/0/missed_variance", -1, "missed_variance"},
                          {"/terms/8/margins/0/penalty", Json::array(), "penalty"},
                          {"/weights/0", "inf", "weights[0]"},
                          {"/prior_variances/0", -1, "prior_variances[0]"},
                          {"/noise/squared_scale", -1, "squared_scale"},
                          {"/noise/degrees_of_freedom", 1, "degrees_of_freedom"}}) {
    INFO(fault.place);
    Json bad = good;
    bad.at(Json::json_pointer(fault.place)) = fault.value;
    CHECK_THROWS_SAYING(ev::from_json<Model>(bad), ev::InvalidArgument, fault.message);
  }
  CHECK_THROWS_SAYING(ev::from_json<ev::Model<double>>(good), ev::InvalidArgument,
                      "additive_model");
}

}  // namespace saved_additive_test
