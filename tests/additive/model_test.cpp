// What an additive model finds, and what can be asked of it.

#include "additive/tables.hpp"

#include <evidence/fit.hpp>

#include <cmath>
#include <sstream>
#include <string>
#include <vector>

namespace additive_model_test {

using namespace additive_support;

double wave(double x) { return std::sin(two_pi * x); }

TEST_CASE("A useless term vanishes, and a smooth becomes a line", "[additive]") {
  // Each row has a twin with the opposite noise, so no term can find anything in the noise.
  Problem table = picked(mixed_table(1, 40), 80, [](Index i) { return i / 2; });
  const VectorXd noise = Random(2).normal(40);
  for (Index i = 0; i < 80; ++i)
    table.t(i) = 2 * table.x(i, 0) + (i % 2 == 0 ? 0.3 : -0.3) * noise(i / 2);
  const Model model = fit("smooth(x0) + smooth(x1) + factor(x2)", table);
  const auto terms = model.terms();
  CHECK_THAT(terms[0].parts[0].gamma, WithinAbs(1, 0.01));
  CHECK(terms[0].parts[1].gamma == 0);
  CHECK(terms[0].nats.value() > 50);
  for (const std::size_t k : {1U, 2U}) {
    CHECK((terms[k].gamma == 0 && terms[k].deviation == 0 && terms[k].nats == 0));
    CHECK(model.effect(static_cast<Index>(k), table.x).variance().isZero(0));
  }
  CHECK(difference(model.predict(table.x), fit("linear(x0)", table).predict(table.x)) < 1e-8);
  std::ostringstream report;
  report << model;
  CHECK_THAT(report.str(), ContainsSubstring("a line\n") && ContainsSubstring("vanished\n"));
  CHECK(ev::warnings(model).empty());
}

TEST_CASE("The evidence chooses a smooth's size, unless it is given", "[additive]") {
  const auto columns = [](const Model& model) { return model.terms()[0].columns; };
  CHECK(columns(fit("smooth(x0)", curve_table(1, 300, 0.2, wave))) == 19);
  for (const double turns : {7, 22}) {
    INFO(turns << " turns");
    const auto curve = [&](double x) { return wave(turns * x); };
    const Problem table = curve_table(2, 600, 0.2, curve);
    const Model model = fit("smooth(x0)", table);
    CHECK(static_cast<double>(columns(model)) > 3 * turns);
    CHECK(rms(model.predict_mean(table.x) -
              tabulate(600, [&](Index i) { return curve(table.x(i)); })) < 0.11);
    CHECK(columns(fit("smooth(x0, size=10)", table)) == 9);
  }
  const Problem cycle =
      curve_table(3, 300, 0.1, [](double x) { return wave(3 * x) + wave(45 * x); });
  CHECK(columns(ev::fit_additive({ev::periodic(0, 1.0 / 3)}, cycle.x, cycle.t)) >= 30);
}

TEST_CASE("A curve's far peak is found at any size", "[additive]") {
  const Problem table =
      curve_table(5, 500, 0.1, [](double x) { return std::sin(20 * two_pi * x); });
  // A flat fit is a peak too, of about -540.
  CHECK(fit("smooth(x0, size=160)", table).log_evidence() > 100);
}

TEST_CASE("nats is what a refit loses, and rivals are named", "[additive]") {
  Problem table = mixed_table(3, 150);
  const Model whole = fit("smooth(x0, size=8) + linear(x1) + factor(x2)", table);
  const Model without = fit("smooth(x0, size=8) + linear(x1)", table);
  CHECK_THAT(whole.terms()[2].nats.value(),
             WithinAbs(whole.log_evidence() - without.log_evidence(), 1e-3));
  CHECK(ev::warnings(whole).empty());

  Random random(1);
  for (Index i = 0; i < 150; ++i) {
    table.x(i, 1) = table.x(i, 0) + 0.005 * random.normal(1)(0);
    table.t(i) = std::sin(2 * table.x(i, 0)) + 0.3 * random.normal(1)(0);
  }
  const Model rivals = fit("smooth(x0) + smooth(x1)", table);
  CHECK(rivals.terms()[0].nats.value() + rivals.terms()[1].nats.value() < 3);
  CHECK_THAT(ev::warnings(rivals).at(0), ContainsSubstring("smooth(x0)") &&
                                             ContainsSubstring("smooth(x1)") &&
                                             ContainsSubstring("rivals"));
}

TEST_CASE("Known error bars give weighted least squares, whatever the scatter", "[additive]") {
  const Problem table = curve_table(6, 12, 5, [](double x) { return 3 * x; });
  const VectorXd precisions =
      tabulate(12, [](Index i) { return 100.0 * static_cast<double>(1 + i % 3); });
  ev::AdditiveOptions options;
  options.fixed_beta = 1;
  const Model model =
      ev::fit_additive({ev::fixed(0)}, table.x, table.t, options, ev::Precisions(precisions));
  const auto total = [&](int power) {
    return ev::detail::sum_over(
        12, [&](Index i) { return precisions(i) * std::pow(table.x(i), power); });
  };
  CHECK(model.beta() == Approx(1));
  const auto slope = model.weights()[1];
  CHECK_THAT(slope.stddev,
             WithinRel(1 / std::sqrt(total(2) - total(1) * total(1) / total(0)), 1e-9));
  CHECK_THAT(slope.upper - slope.mean, WithinRel(1.959964 * slope.stddev, 1e-6));
  options.noise = ev::Noise::robust;
  CHECK_THROWS_SAYING(fit("fixed(x0)", table, options), ev::InvalidArgument,
                      "both known and learnt");
}

TEST_CASE("A cursor with counts and precisions feeds a fit with learnt noise", "[additive]") {
  const Problem table = curve_table(7, 90, 0.2, [](double x) { return std::sin(5 * x); });
  const VectorXd counts = tabulate(90, [](Index i) { return i == 4 ? 2.0 : 1.0; });
  const VectorXd precisions =
      tabulate(90, [](Index i) { return 1.0 + static_cast<double>(i % 2); });
  const ev::RowSource<double> cursor(1, [&](const auto& take) {
    for (Index first = 0; first < 90; first += 30)
      take(table.x.middleRows(first, 30), table.t.segment(first, 30),
           ev::Counts(counts.segment(first, 30)), ev::Precisions(precisions.segment(first, 30)));
  });
  const auto source = [](Index i) { return i < 90 ? i : 4; };
  const Problem copied = picked(table, 91, source);
  const ev::Precisions of_copies(tabulate(91, [&](Index i) { return precisions(source(i)); }));
  const ev::AdditiveOptions options{GENERATE(ev::Noise::even, ev::Noise::robust)};
  CHECK(difference(ev::fit_additive({ev::smooth(0)}, cursor, options).predict(table.x),
                   ev::fit_additive({ev::smooth(0)}, copied.x, copied.t, options, of_copies)
                       .predict(table.x)) < 1e-6);
  CHECK_THAT(ev::fit(cursor).log_evidence(),
             WithinAbs(ev::fit(copied.x, copied.t, of_copies).log_evidence(), 1e-9));
}

TEST_CASE("Effects are centred, and add up to the mean", "[additive]") {
  const Problem table = mixed_table(2, 70);
  const Model model =
      fit("smooth(x0) + fixed(x1) + factor(x2) + walk(x4) + linear(x1):factor(x3)", table);
  VectorXd sum = VectorXd::Constant(7, table.t.mean());
  for (Index k = 0; k < 5; ++k) {
    CHECK_THAT(model.effect(k, table.x).mean().mean(), WithinAbs(0, 1e-10));
    sum += model.effect(k, new_rows()).mean();
  }
  CHECK(relative_error(sum, model.predict_mean(new_rows())) < 1e-10);
  CHECK(model.is_new_level(new_rows()) ==
        std::vector<bool>{false, false, false, false, true, true, true});
  CHECK(model.predict(MatrixXd(0, 6)).size() == 0);
  CHECK(model.effect(0, MatrixXd(0, 6)).size() == 0);
  CHECK(model.slope(0, MatrixXd(0, 6)).size() == 0);
}

TEST_CASE("A slope and its band are those of the curve's differences", "[additive]") {
  const Problem table = curve_table(4, 80, 0.2, wave);
  for (const char* formula : {"smooth(x0)", "smooth(x0, ranks=true)"}) {
    const Model model = fit(formula, table);
    for (const double at : {-0.4, 0.21, 0.77, 1.6}) {
      constexpr double step = 1e-4;
      const MatrixXd ends = tabulate(2, [&](Index i) { return at + (i == 0 ? -step : step) / 2; });
      const VectorXd means = model.predict_mean(ends);
      const MatrixXd c = ev::latent_covariance(model, ends);
      const auto slope = model.slope(0, MatrixXd(MatrixXd::Constant(1, 1, at)));
      CHECK_THAT(slope.mean()(0), WithinAbs((means(1) - means(0)) / step, 1e-5));
      CHECK_THAT(slope.variance()(0),
                 WithinRel((c(0, 0) + c(1, 1) - 2 * c(0, 1)) / step / step, 1e-3));
    }
  }
}

TEST_CASE("Draws of an additive model have its mean and covariance, beyond the data too",
          "[additive]") {
  const Model model = fit("smooth(x0, size=8) + walk(x1, size=5) + factor(x2)", mixed_table(3, 60));
  constexpr Index count = 4000;
  const MatrixXd x = new_rows();
  const MatrixXd draws = ev::draw_functions(model, x, count, 1);
  const VectorXd mean = model.predict_mean(x);
  const MatrixXd c = ev::latent_covariance(model, x);
  const double five_errors = 5 * std::sqrt(2.0 / count);
  for (Index a = 0; a < x.rows(); ++a) {
    CHECK_THAT(draws.row(a).mean(), WithinAbs(mean(a), five_errors * std::sqrt(c(a, a))));
    for (Index b = 0; b <= a; ++b) {
      double sum = 0;
      for (Index k = 0; k < count; ++k) sum += (draws(a, k) - mean(a)) * (draws(b, k) - mean(b));
      CHECK_THAT(sum / count, WithinAbs(c(a, b), five_errors * std::sqrt(c(a, a) * c(b, b))));
    }
  }
  CHECK(ev::draw_functions(model, x, 3, 7) == ev::draw_functions(model, x, 3, 7));
  CHECK(ev::draw_functions(model, MatrixXd(x.topRows(2)), 3, 7).allFinite());
}

TEST_CASE("Additive intervals cover new rows and new levels", "[additive]") {
  const auto table_of = [](int seed, double first_level) {
    Random random(seed);
    const VectorXd offsets = random.normal(60);
    Problem table{MatrixXd(600, 2), 0.5 * random.normal(600)};
    for (Index i = 0; i < 600; ++i) {
      table.x(i, 1) = first_level + static_cast<double>(i % 60);
      table.t(i) += wave(table.x(i, 0) = random.uniform()) + offsets(i % 60);
    }
    return table;
  };
  const Model model = fit("smooth(x0) + factor(x1)", table_of(1, 0));
  double covered = 0;
  for (int seed = 2; seed < 7; ++seed) {
    const Problem fresh = table_of(seed, 100);
    const auto prediction = model.predict(fresh.x);
    for (Index i = 0; i < 600; ++i)
      covered +=
          std::abs(fresh.t(i) - prediction.mean()(i)) < 1.96 * prediction.stddev()(i) ? 1 : 0;
  }
  CHECK_THAT(covered / 3000, WithinAbs(0.95, 0.04));
}

TEST_CASE("Additive models are compared with each other and with plain fits", "[additive]") {
  const Problem table = curve_table(5, 60, 0.2, wave);
  const Model line = fit("linear(x0)", table);
  const auto plain = ev::fit(table.x, table.t);
  const auto comparison = ev::compare({line, fit("smooth(x0)", table), fit("1", table)});
  CHECK(comparison.ranking() == std::vector<Index>{1, 0, 2});
  CHECK_THAT(ev::compare({line, plain}).log_bayes_factor(0, 1), WithinAbs(0, 1e-8));
  CHECK(difference(line.predict(table.x), plain.predict(table.x)) < 1e-7);
  CHECK_THAT(line.intercept(), WithinRel(plain.posterior().intercept(), 1e-7));
  CHECK_THROWS_SAYING(ev::compare({line, fit("fixed(x0)", table)}), ev::InvalidArgument,
                      "not comparable");
  CHECK_THROWS_SAYING(ev::compare({line, fit("linear(x0)", curve_table(6, 60, 0.2, wave))}),
                      ev::InvalidArgument, "not comparable");
}

TEST_CASE("An additive model's leave-one-out equals refits at the same priors", "[additive]") {
  const Problem table = mixed_table(4, 30);
  const VectorXd precisions = tabulate(30, [](Index i) { return 1 + static_cast<double>(i % 3); });
  const Terms terms = terms_of("smooth(x0, size=8) + linear(x1) + factor(x2)");
  const Model model = ev::fit_additive(terms, table.x, table.t, ev::Precisions(precisions));
  const auto checked = ev::leave_one_out(model, table.x, table.t, ev::Precisions(precisions));

  // With each column times its prior's deviation, the model is a plain fit at alpha = 1.
  const ev::TermBasis<double> basis = ev::lay_out(terms, table.x);
  Problem scaled{basis.evaluate(table.x), table.t};
  Index column = 0;
  for (const auto& term : model.terms()) {
    for (const auto& part : term.parts) {
      for (Index j = 0; j < part.columns; ++j) scaled.x.col(column++) /= std::sqrt(part.alpha);
    }
  }
  ev::FitOptions held;
  held.search.fixed_alpha = 1;
  held.search.fixed_beta = model.beta();
  for (Index i = 0; i < 30; i += 4) {
    VectorXd others = precisions;
    others(i) = 0;
    const auto refit = ev::fit(scaled.x, scaled.t, held, ev::Precisions(others))
                           .predict_one(VectorXd(scaled.x.row(i)), precisions(i));
    CHECK_THAT(checked.residuals()(i), WithinAbs(table.t(i) - refit.mean(), 1e-8));
    CHECK_THAT(checked.variances()(i), WithinRel(refit.variance(), 1e-8));
  }
}

TEST_CASE("A callback can stop an additive fit", "[additive]") {
  ev::AdditiveOptions options;
  options.progress = [](const ev::AdditiveProgress& progress) { return progress.steps < 2; };
  const Model model = fit("smooth(x0) + factor(x2)", mixed_table(5, 50), options);
  CHECK(model.termination() == ev::Termination::stopped);
  CHECK(model.predict(new_rows()).variance().allFinite());
  CHECK_THAT(ev::warnings(model).at(0), StartsWith("Stopped early"));
}

}  // namespace additive_model_test
