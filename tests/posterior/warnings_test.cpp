#include "support/catch.hpp"
#include "support/models.hpp"

#include <evidence/evidence.hpp>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

namespace warnings_test {

namespace ev = evidence;
using namespace support;

template <class Checked>
bool has(const Checked& checked, ev::WarningKind kind) {
  const auto found = ev::diagnose(checked);
  return std::any_of(found.begin(), found.end(), [&](const auto& w) { return w.kind() == kind; });
}

TEST_CASE("wild rows are named, by every kind of model") {
  std::ifstream file(EVIDENCE_TESTS_DIR "/posterior/data/outliers.csv");
  std::string header;
  file >> header;
  VectorXd x(60);
  VectorXd t(60);
  char comma = 0;
  for (Index i = 0; i < 60; ++i) file >> x(i) >> comma >> t(i);
  REQUIRE(file);
  std::vector<Index> expected;
  for (Index i = 0; i < 60; ++i) {
    if (std::abs(t(i) - 2 - 0.5 * x(i)) > 2) expected.push_back(i);
  }
  REQUIRE(expected.size() == 3);
  for (const auto& checked :
       {ev::leave_one_out(ev::fit(x, t), x, t), ev::leave_one_out(ev::fit_ard(x, t), x, t)}) {
    const auto found = ev::diagnose(checked);
    REQUIRE(found.size() == 1);
    CHECK(found[0].kind() == ev::WarningKind::wild_rows);
    CHECK(found[0].rows() == expected);
    CHECK_THAT(found[0].advice(), ContainsSubstring("Noise::robust"));
    CHECK(ev::warnings(checked)[0] == found[0].finding() + " " + found[0].advice());
  }
}

TEST_CASE("normal noise has no wild rows, and one gross error is found") {
  const Index rows = GENERATE(20, 60, 300);
  int alarms = 0;
  for (int seed = 0; seed < 30; ++seed) {
    Problem p = linear_problem(seed, rows, 2);
    alarms += has(ev::leave_one_out(ev::fit(p.x, p.t), p.x, p.t), ev::WarningKind::wild_rows);
    if (seed >= 5) continue;
    p.t(7) += 30;
    CHECK(has(ev::leave_one_out(ev::fit(p.x, p.t), p.x, p.t), ev::WarningKind::wild_rows));
  }
  CHECK(alarms <= 1);
}

TEST_CASE("a drift is not taken for uneven noise, unless its steps are uneven") {
  const VectorXd x = VectorXd::LinSpaced(300, 0, 1);
  for (int seed = 0; seed < 10; ++seed) {
    CAPTURE(seed);
    VectorXd walk = Random(seed).normal(300);
    VectorXd growing = walk.array() * (3 * x.array()).exp();
    for (Index i = 1; i < 300; ++i) {
      walk(i) += walk(i - 1);
      growing(i) += 0.8 * growing(i - 1);
    }
    const auto drifting = ev::leave_one_out(ev::fit(x, walk), x, walk);
    CHECK(has(drifting, ev::WarningKind::correlated_residuals));
    CHECK_FALSE(has(drifting, ev::WarningKind::uneven_noise));
    const auto both = ev::leave_one_out(ev::fit(x, growing), x, growing);
    CHECK(has(both, ev::WarningKind::correlated_residuals));
    CHECK(has(both, ev::WarningKind::uneven_noise));
  }
}

TEST_CASE("a warning lets a program name its subject") {
  Problem p = linear_problem(1, 400, 3, 0);
  p.t.array() += Random(2).normal(400).array() *
                 (p.x.col(2).array() > 1.7).select(3, VectorXd::Constant(400, 0.3).array());
  const auto found = ev::diagnose(ev::leave_one_out(ev::fit(p.x, p.t), p.x, p.t));
  REQUIRE(found.size() == 1);  // The noisy rows are not also wild.
  CHECK(found[0].kind() == ev::WarningKind::uneven_noise);
  CHECK(found[0].input() == Index{2});
  CHECK_THAT(found[0].finding(), ContainsSubstring("with input 2 (counted from 0), "));
  CHECK_THAT(found[0].finding("\"depth\""), ContainsSubstring("with \"depth\", "));
  CHECK_THAT(found[0].advice(), ContainsSubstring("Noise::uneven"));
}

}  // namespace warnings_test
