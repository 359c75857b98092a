#include <evidence/evidence.hpp>

#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/reference.hpp"

#include <cmath>
#include <sstream>
#include <vector>

namespace compare_test {

namespace ev = evidence;
using namespace support;

std::vector<ev::Model<double>> three_models(const Problem& p) {
  return {ev::fit(ev::GaussianBasis<double>(6, {0, 1}), p.x, p.t), ev::fit(p.x, p.t),
          ev::fit(ev::LegendreBasis<double>(3, {0, 1}), p.x, p.t)};
}

TEST_CASE("probabilities and Bayes factors follow from the evidences and the prior") {
  const auto models = three_models(noisy_line());
  VectorXd evidences(3);
  for (std::size_t i = 0; i < 3; ++i) evidences(Index(i)) = std::exp(models[i].log_evidence());
  const auto comparison = ev::compare(models);
  CHECK(comparison.ranking() == std::vector<Index>{1, 2, 0});
  CHECK(relative_error(comparison.probabilities(), evidences / evidences.sum()) < 1e-13);
  CHECK_THAT(comparison.bayes_factor(0, 2), WithinRel(evidences(0) / evidences(2), 1e-13));
  CHECK(comparison.log_evidence(2) == models[2].log_evidence());
  std::ostringstream table;
  table << comparison;
  CHECK_THAT(table.str(), ContainsSubstring("probability\n     1 "));

  evidences(0) *= 1e9;
  const auto biased = ev::compare({models[0], models[1], models[2]}, {1e9, 1, 1});
  CHECK(biased.best() == 0);
  CHECK(relative_error(biased.probabilities(), evidences / evidences.sum()) < 1e-13);
}

TEST_CASE("the averaged prediction is the mixture") {
  const auto models = three_models(noisy_line());
  std::vector<double> evening;
  for (const auto& model : models) evening.push_back(std::exp(-model.log_evidence()));
  const VectorXd x{{0.5, 2}};
  const auto averaged = ev::compare(models, evening).predict(x);
  const auto interval = averaged.interval(0.9);
  for (Index i = 0; i < 2; ++i) {
    double mean = 0, square = 0, noise = 0, below = 0, above = 0;
    for (const auto& model : models) {
      const auto part = model.predict_one(x(i));
      mean += part.mean() / 3;
      square += (part.mean() * part.mean() + part.variance()) / 3;
      noise += 1 / model.beta() / 3;
      below += part.cdf(interval.lower()(i)) / 3;
      above += (1 - part.cdf(interval.upper()(i))) / 3;
    }
    CHECK_THAT(averaged.mean()(i), WithinRel(mean, 1e-12));
    CHECK_THAT(averaged.variance()(i), WithinRel(square - mean * mean, 1e-10));
    CHECK_THAT(averaged.latent_variance()(i), WithinRel(square - mean * mean - noise, 1e-9));
    CHECK_THAT(below, WithinRel(0.05, 1e-10));
    CHECK_THAT(above, WithinRel(0.05, 1e-10));
  }
}

TEST_CASE("relevance models are ranked beside the others") {
  const Problem p = noisy_line();
  const auto line = ev::fit(p.x, p.t);
  // With one column, relevance determination is the same model.
  const auto kernels = ev::fit_rvm(ev::LinearSplineKernel(), p.x, p.t);
  const auto comparison = ev::compare({line, ev::fit_ard(p.x, p.t), kernels});
  CHECK_THAT(comparison.log_bayes_factor(0, 1), WithinAbs(0, 1e-9));
  CHECK(comparison.log_evidence(2) == kernels.log_evidence());
  CHECK_THROWS_SAYING(ev::compare({line, ev::fit_ard(p.x, VectorXd(2 * p.t))}), ev::InvalidArgument,
                      "not comparable");
  const std::vector<ev::Group> flat{{"slope", {0}, false}};
  CHECK_THROWS_SAYING(ev::compare({line, ev::fit_groups(p.x, p.t, flat)}), ev::InvalidArgument,
                      "unpenalised group");
}

TEST_CASE("only finite evidences of the same observations are ranked") {
  const Problem p = noisy_line();
  const auto line = ev::fit(p.x, p.t);
  const auto refuses = [](const std::vector<ev::Model<double>>& models, const char* text) {
    CHECK_THROWS_SAYING(ev::compare(models), ev::InvalidArgument, text);
  };
  VectorXd nudged = p.t;
  nudged(3) += 1e-12;
  const VectorXd twos = VectorXd::Constant(20, 2);
  refuses({}, "the number of models must be at least 1");
  refuses({line, line, ev::fit(p.x, nudged)}, "models 0 and 2 (counted from 0) are not comparable");
  refuses({line, ev::fit(p.x, p.t, with(ev::Intercept::none))}, "modes differ (flat and none)");
  refuses({line, ev::fit(p.x, p.t, ev::Counts(twos))}, "rows differ (20 and 40)");
  CHECK_THAT(ev::compare({line, ev::fit(p.x, p.t, ev::Precisions(twos))}).log_bayes_factor(0, 1),
             WithinAbs(0, 1e-10));
  refuses({line, ev::fit(p.t, p.t)}, "model 1 (counted from 0) cannot be ranked");
  refuses({ev::fit(Random(1).normal(20, 30), p.t, with(ev::Intercept::centered))}, "no maximum");
  CHECK_THROWS_SAYING(ev::compare({line, line}, {1}), ev::InvalidArgument, "must have 2");
  CHECK_THROWS_SAYING(ev::compare({line, line}, {1, -1}), ev::InvalidArgument, "positive");
  CHECK_THROWS_SAYING(ev::compare({line}).log_evidence(1), ev::InvalidArgument, "from 0 to 0");

  // A stream of the rows twice over, backwards, has the same observations as counts of 2.
  ev::SufficientStatistics<double> stream(1);
  for (Index i = 39; i >= 0; --i) stream.add_row(p.x.row(i / 2), p.t(i / 2));
  CHECK_THAT(
      ev::compare({model_of(stream), ev::fit(p.x, p.t, ev::Counts(twos))}).bayes_factor(0, 1),
      WithinRel(1, 1e-10));
}

TEST_CASE("the evidence against polynomial degree has the values of PRML figure 3.14") {
  const MatrixXd table = read_numbers("data/curvefitting.txt");
  ev::FitOptions options = with(ev::Intercept::none);
  options.search.fixed_alpha = 5e-3;
  options.search.fixed_beta = 11.1;
  const MatrixXd expected{{-23.1027, -17.8842, -20.3088, -13.9341, -13.7129, -14.3587, -14.9812,
                           -15.4811, -15.9059, -16.2903},
                          {-23.1027, -18.5725, -22.3716, -16.0165, -18.7087, -20.6726, -21.9292,
                           -22.8256, -23.5812, -24.1910}};
  const Index mapped = GENERATE(0, 1);
  std::vector<ev::Model<double>> models;
  for (int degree = 0; degree < 10; ++degree) {
    using Basis = ev::PolynomialBasis<double>;
    const Basis basis = mapped == 1 ? Basis(degree, ev::Range{0, 1}) : Basis(degree);
    models.push_back(ev::fit(basis, table.col(0), table.col(1), options));
    CHECK_THAT(models.back().log_evidence(), WithinAbs(expected(mapped, degree), 5e-5));
  }
  CHECK(ev::compare(models).best() == (mapped == 1 ? 3 : 4));
}

TEMPLATE_TEST_CASE("choosing and checking agree with double", "", float, long double) {
  const auto summary = [](auto zero) {
    using Scalar = decltype(zero);
    const ev::Vector<Scalar> x = noisy_line().x.cast<Scalar>();
    const ev::Vector<Scalar> t = noisy_line().t.cast<Scalar>();
    const auto fit_at = [&](Scalar width) {
      return ev::fit(ev::GaussianBasis<Scalar>(4, {0, 1}, width), x, t);
    };
    const auto model = fit_at(0.5F);
    const auto comparison = ev::compare<Scalar>({model, fit_at(0.25F)});
    return MatrixXd(ev::Vector<Scalar>{
        {comparison.log_bayes_factor(0, 1), comparison.predict(x).interval(0.9).upper()(0),
         ev::tune(fit_at, {0.1, 3}).model().log_evidence(),
         ev::evidence_terms(model).log_occam_factor(),
         ev::alpha_path(model.spectrum(), t)[0].gamma(),
         ev::leave_one_out(model, x, t).log_density(),
         ev::draw_weights(model, 1, 1).intercepts()(0), ev::draw_functions(model, x, 1, 1)(0, 0),
         model.beta() * ev::predictive_covariance(model, x)(0, 0),
         ev::equivalent_kernel(model, x, x)(
             0, 1)}}.template cast<double>());
  };
  CHECK(relative_error(summary(TestType{}), summary(0.0)) < (sizeof(TestType) == 4 ? 1e-4 : 1e-10));
}

}  // namespace compare_test
