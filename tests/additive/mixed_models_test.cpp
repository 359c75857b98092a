// The restricted maximum likelihood estimates of lme4 2.0, on its own data sets and on mlmRev's.

#include "additive/public_table.hpp"

namespace additive_mixed_models_test {

using namespace additive_support;

auto lme4(double value) { return WithinRel(value, 1e-6); }

TEST_CASE("Random intercepts and slopes on sleepstudy are lme4's", "[additive]") {
  const PublicTable sleep("grouped/sleepstudy");
  const Model intercepts = sleep.fit("Reaction", "fixed(Days) + factor(Subject)");
  CHECK_THAT(intercepts.log_evidence(), WithinAbs(-893.2325427, 1e-6));
  CHECK_THAT(intercepts.terms()[1].deviation, lme4(37.123827));
  CHECK_THAT(1 / std::sqrt(intercepts.beta()), lme4(30.991234));
  CHECK_THAT(intercepts.terms()[0].weights[0].mean, lme4(10.467286));
  CHECK_THAT(intercepts.terms()[0].weights[0].stddev, lme4(0.8042214));
  CHECK_THAT(intercepts.intercept(), lme4(251.405105));
  CHECK_THAT(intercepts.intercept_stddev(), lme4(9.7467163));

  const Model slopes =
      sleep.fit("Reaction", "fixed(Days) + factor(Subject) + linear(Days):factor(Subject)");
  CHECK_THAT(slopes.log_evidence(), WithinAbs(-876.7744206, 1e-6));
  CHECK_THAT(slopes.terms()[1].deviation, lme4(37.533054));
  CHECK_THAT(slopes.terms()[2].deviation, lme4(5.922133));
  CHECK_THAT(1 / std::sqrt(slopes.beta()), lme4(25.591815));
  CHECK_THAT(slopes.terms()[0].weights[0].mean, lme4(10.467286));
  CHECK_THAT(slopes.terms()[0].weights[0].stddev, lme4(1.5457889));
}

TEST_CASE("Crossed factors on Penicillin are lme4's", "[additive]") {
  const Model model =
      PublicTable("grouped/Penicillin").fit("diameter", "factor(plate) + factor(sample)");
  CHECK_THAT(model.log_evidence(), WithinAbs(-165.4302945, 1e-6));
  CHECK_THAT(model.terms()[0].deviation, lme4(0.8467043));
  CHECK_THAT(model.terms()[1].deviation, lme4(1.9315583));
  CHECK_THAT(1 / std::sqrt(model.beta()), lme4(0.5499231));
}

TEST_CASE("The batches of Dyestuff2 vanish, as in lme4", "[additive]") {
  const Model model = PublicTable("grouped/Dyestuff2").fit("Yield", "factor(Batch)");
  CHECK_THAT(model.log_evidence(), WithinAbs(-80.9141389, 1e-6));
  CHECK(model.terms()[0].deviation == 0);
  CHECK_THAT(1 / std::sqrt(model.beta()), lme4(3.7156843));
  CHECK(model.termination() == ev::Termination::no_signal);
}

TEST_CASE("Correlated slopes on sleepstudy are lme4's, with its levels and degrees of freedom",
          "[additive]") {
  const Model model = PublicTable("grouped/sleepstudy")
                          .fit("Reaction", "fixed(Days) + factor(Subject, slopes=[Days])");
  const auto close = [](double value) { return WithinRel(value, 1e-5); };
  CHECK_THAT(model.log_evidence(), WithinAbs(-871.814136, 1e-6));
  const auto components = model.variance_components();
  REQUIRE(components.size() == 3);
  CHECK_THAT(components[0].deviation, close(24.740448));
  CHECK_THAT(components[1].deviation, close(5.922133));
  CHECK_THAT(components[2].deviation, close(25.591816));
  CHECK_THAT(model.correlations()[0].value, WithinAbs(0.065551, 1e-5));
  const auto weights = model.weights();
  CHECK_THAT(weights[0].mean, close(251.405105));
  CHECK_THAT(weights[0].stddev, close(6.824556));
  CHECK_THAT(weights[1].stddev, close(1.545789));
  // The design is balanced, so the slope is the mean of 18 subjects' own, and has Student's t
  // on 17.
  CHECK_THAT((weights[1].upper - weights[1].mean) / weights[1].stddev, WithinRel(2.109816, 1e-4));
  const auto levels = model.levels(1);
  REQUIRE(levels.size() == 36);
  CHECK(levels[1].level == "308");
  CHECK(levels[1].part == "Days");
  CHECK_THAT(levels[0].mean, WithinAbs(2.2586, 1e-3));
  CHECK_THAT(levels[1].mean, WithinAbs(9.1990, 1e-3));
  CHECK(ev::warnings(model).empty());
}

TEST_CASE("Correlated slopes and a contrast on exam are lme4's", "[additive]") {
  const Model model =
      PublicTable("grouped/exam")
          .fit("normexam", "fixed(standLRT, sex) + factor(school, slopes=[standLRT])");
  const auto close = [](double value) { return WithinAbs(value, 2e-6); };
  CHECK_THAT(model.log_evidence(), close(-4651.605076));
  CHECK_THAT(model.variance_components()[0].deviation, close(0.296573));
  CHECK_THAT(model.variance_components()[1].deviation, close(0.123039));
  CHECK_THAT(model.variance_components()[2].deviation, close(0.741745));
  CHECK_THAT(model.correlations()[0].value, WithinAbs(0.528224, 1e-5));
  CHECK_THAT(model.weights()[1].mean, close(0.552754));
  CHECK_THAT(model.weights()[2].mean, close(-0.175756));
  CHECK_THAT(model.weights()[2].stddev, close(0.032281));
}

TEST_CASE("Thousands of nested levels in chem97 are lme4's", "[additive]") {
  const Model model =
      PublicTable("grouped/chem97").fit("score", "fixed(gcsescore) + factor(lea) + factor(school)");
  CHECK_THAT(model.log_evidence(), WithinAbs(-70848.4941, 1e-4));
  CHECK_THAT(model.terms()[1].deviation, WithinAbs(0.1215, 1e-4));
  CHECK_THAT(model.terms()[2].deviation, WithinAbs(1.0799, 1e-4));
  CHECK_THAT(model.weights()[1].mean, WithinAbs(2.47256, 1e-5));
  CHECK_THAT(model.weights()[1].stddev, WithinAbs(0.01690, 1e-5));
}

}  // namespace additive_mixed_models_test
