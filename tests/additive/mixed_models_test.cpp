// The restricted maximum likelihood estimates of lme4 2.0, on three of its data sets.

#include "additive/tables.hpp"
#include "support/shared_data.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace additive_mixed_models_test {

using namespace additive_support;

/// The other columns are the inputs, in order. Quoted cells are levels.
Problem grouped(const std::string& name, Index target) {
  std::ifstream file(support::shared_file("data/grouped/" + name + ".csv"));
  std::string line;
  std::getline(file, line);
  const Index columns = std::count(line.begin(), line.end(), ',') + 1;
  std::map<std::string, double> levels;
  std::vector<double> values;
  while (std::getline(file, line)) {
    std::istringstream cells(line);
    for (std::string cell; std::getline(cells, cell, ',');) {
      values.push_back(cell[0] == '"'
                           ? levels.emplace(cell, static_cast<double>(levels.size())).first->second
                           : std::stod(cell));
    }
  }
  const Index rows = static_cast<Index>(values.size()) / columns;
  const auto at = [&](Index i, Index j) { return values.data()[i * columns + j]; };
  return {
      tabulate(rows, columns - 1, [&](Index i, Index j) { return at(i, j < target ? j : j + 1); }),
      tabulate(rows, [&](Index i) { return at(i, target); })};
}

auto lme4(double value) { return WithinRel(value, 1e-6); }

TEST_CASE("Random intercepts and slopes on sleepstudy are lme4's", "[additive]") {
  const Problem sleep = grouped("sleepstudy", 0);
  const Model intercepts = fit("fixed(x0) + factor(x1)", sleep);
  CHECK_THAT(intercepts.log_evidence(), WithinAbs(-893.2325427, 1e-6));
  CHECK_THAT(intercepts.terms()[1].deviation, lme4(37.123827));
  CHECK_THAT(1 / std::sqrt(intercepts.beta()), lme4(30.991234));
  CHECK_THAT(intercepts.terms()[0].weights[0].mean, lme4(10.467286));
  CHECK_THAT(intercepts.terms()[0].weights[0].stddev, lme4(0.8042214));
  CHECK_THAT(intercepts.intercept(), lme4(251.405105));
  CHECK_THAT(intercepts.intercept_stddev(), lme4(9.7467163));

  const Model slopes = fit("fixed(x0) + factor(x1) + linear(x0):factor(x1)", sleep);
  CHECK_THAT(slopes.log_evidence(), WithinAbs(-876.7744206, 1e-6));
  CHECK_THAT(slopes.terms()[1].deviation, lme4(37.533054));
  CHECK_THAT(slopes.terms()[2].deviation, lme4(5.922133));
  CHECK_THAT(1 / std::sqrt(slopes.beta()), lme4(25.591815));
  CHECK_THAT(slopes.terms()[0].weights[0].mean, lme4(10.467286));
  CHECK_THAT(slopes.terms()[0].weights[0].stddev, lme4(1.5457889));
}

TEST_CASE("Crossed factors on Penicillin are lme4's", "[additive]") {
  const Model model = fit("factor(x0) + factor(x1)", grouped("Penicillin", 0));
  CHECK_THAT(model.log_evidence(), WithinAbs(-165.4302945, 1e-6));
  CHECK_THAT(model.terms()[0].deviation, lme4(0.8467043));
  CHECK_THAT(model.terms()[1].deviation, lme4(1.9315583));
  CHECK_THAT(1 / std::sqrt(model.beta()), lme4(0.5499231));
}

TEST_CASE("The batches of Dyestuff2 vanish, as in lme4", "[additive]") {
  const Model model = fit("factor(x0)", grouped("Dyestuff2", 1));
  CHECK_THAT(model.log_evidence(), WithinAbs(-80.9141389, 1e-6));
  CHECK(model.terms()[0].deviation == 0);
  CHECK_THAT(1 / std::sqrt(model.beta()), lme4(3.7156843));
  CHECK(model.termination() == ev::Termination::no_signal);
}

}  // namespace additive_mixed_models_test
