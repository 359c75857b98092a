// Laplace's evidence and its mode, as mgcv 1.9 gives them under REML.

#include "additive/public_table.hpp"

namespace likelihood_mgcv_test {

using namespace additive_support;

auto mgcv(double value) { return WithinAbs(value, 1e-5); }

TEST_CASE("Successes of trials in cbpp are mgcv's", "[likelihood]") {
  const PublicTable table("grouped/cbpp", {"period"});
  const Model model = table.fit("incidence", "fixed(period) + factor(herd)", ev::Family::binomial,
                                ev::Trials(table.column("size")));
  CHECK_THAT(model.log_evidence(), mgcv(-93.1990671));
  CHECK_THAT(model.terms()[1].deviation, mgcv(0.6818673));
  CHECK_THAT(model.intercept(), mgcv(-1.367015));
  CHECK_THAT(model.intercept_stddev(), mgcv(0.235752));
  CHECK_THAT(model.weights()[1].mean, mgcv(-0.969348));
  CHECK_THAT(model.weights()[1].stddev, mgcv(0.303970));
}

TEST_CASE("Counts in grouseticks are mgcv's", "[likelihood]") {
  const Model model = PublicTable("grouped/grouseticks", {"YEAR"})
                          .fit("TICKS", "fixed(YEAR, HEIGHT) + factor(BROOD) + factor(LOCATION)",
                               ev::Family::poisson);
  CHECK_THAT(model.log_evidence(), mgcv(-995.4165655));
  CHECK_THAT(model.terms()[1].deviation, mgcv(0.7741920));
  CHECK_THAT(model.terms()[2].deviation, mgcv(0.6166076));
  CHECK_THAT(model.weights()[3].mean, WithinRel(-0.0224378, 1e-5));
  CHECK_THAT(model.weights()[3].stddev, WithinAbs(0.0035536, 1e-7));
}

TEST_CASE("Counts over exposures in insurance_claims are mgcv's", "[likelihood]") {
  const PublicTable table("counts/insurance_claims");
  const Model model = table.fit("Claims", "factor(District) + factor(Group) + factor(Age)",
                                ev::Family::poisson, ev::Exposure(table.column("Holders")));
  CHECK_THAT(model.log_evidence(), mgcv(-205.1642633));
  CHECK_THAT(model.terms()[0].deviation, mgcv(0.0892396));
  CHECK_THAT(model.terms()[1].deviation, mgcv(0.2421820));
  CHECK_THAT(model.terms()[2].deviation, mgcv(0.2205908));
  CHECK_THAT(model.intercept(), mgcv(-1.751581));
  CHECK_THAT(model.intercept_stddev(), mgcv(0.172157));
}

TEST_CASE("The negative binomial of quine is mgcv's", "[likelihood]") {
  const Model model = PublicTable("counts/quine")
                          .fit("Days", "fixed(Eth, Sex, Age, Lrn)", ev::Family::negative_binomial);
  CHECK_THAT(model.log_evidence(), mgcv(-552.887856));
  CHECK_THAT(model.dispersion(), mgcv(1.210202));
  CHECK_THAT(model.weights()[1].mean, mgcv(-0.569530));
}

}  // namespace likelihood_mgcv_test
