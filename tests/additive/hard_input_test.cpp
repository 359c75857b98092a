// Additive fits of tables that are legal but awkward.

#include "additive/tables.hpp"

#include <cmath>
#include <string>

namespace additive_hard_input_test {

using namespace additive_support;

double wave(double x) { return std::sin(two_pi * x); }

TEST_CASE("Collinear additive terms share one effect", "[additive]") {
  Problem table = mixed_table(1, 80);
  table.x.col(4) = 3 * table.x.col(0);
  table.x.col(3) = table.x.col(2);
  const Model once = fit("smooth(x0, size=10) + factor(x2)", table);
  const Model twice =
      fit("smooth(x0, size=10) + smooth(x4, size=10) + linear(x0, x4) + factor(x2) + factor(x3)",
          table);
  CHECK(twice.termination() == ev::Termination::converged);
  CHECK_THAT(twice.log_evidence(), WithinAbs(once.log_evidence(), 1e-6));
  CHECK(difference(twice.predict(table.x), once.predict(table.x)) < 1e-4);
  // A fixed slope leaves nothing to the smooth's line.
  CHECK(fit("fixed(x4) + smooth(x0)", table).terms()[1].parts[0].gamma == 0);
}

TEST_CASE("An additive model may have more columns than rows", "[additive]") {
  const Problem table = curve_table(2, 30, 0.2, wave);
  const Model model =
      fit("smooth(x0, size=40) + walk(x0) + periodic(x0, period=1, size=30)", table);
  const Problem fresh = curve_table(3, 200, 0, wave);
  const auto prediction = model.predict(fresh.x);
  CHECK(rms(prediction.mean() - fresh.t) < 0.2);
  CHECK(rms(prediction.mean() - fresh.t) < 2 * std::sqrt(prediction.latent_variance().mean()));
  CHECK_THAT(1 / std::sqrt(model.beta()), WithinAbs(0.2, 0.08));
}

TEST_CASE("A level for each row cannot be told from the noise, but predicts as well",
          "[additive]") {
  const Problem table = curve_table(4, 25, 1, [](double /*x*/) { return 0.0; });
  const MatrixXd x = MatrixXd::Constant(1, 1, 5);
  CHECK(difference(fit("factor(x0)", table).predict(x), fit("1", table).predict(x)) < 1e-4);
}

TEST_CASE("An additive fit measures noise far below the signal", "[additive]") {
  const auto noise_found = [](double noise) {
    Problem table = mixed_table(5, 100);
    table.t = noise * Random(6).normal(100);
    for (Index i = 0; i < 100; ++i)
      table.t(i) += std::pow(table.x(i, 0), 3) + std::cos(table.x(i, 2));
    const Model model = fit("smooth(x0, size=16) + factor(x2) + factor(x3)", table);
    CHECK(model.termination() == ev::Termination::converged);
    return 1 / std::sqrt(model.beta()) / noise;
  };
  const double expected = noise_found(1e-5);
  CHECK_THAT(expected, WithinAbs(1, 0.2));
  for (const double noise : {1e-7, 1e-9, 1e-11})
    CHECK_THAT(noise_found(noise), WithinRel(expected, 0.01));
}

TEST_CASE("Exact and constant targets are reported as noise-free additive fits", "[additive]") {
  Problem table = mixed_table(7, 60);
  const MatrixXd x = new_rows().topRows(2);
  const auto truth = [](const MatrixXd& at) {
    return tabulate(at.rows(), [&](Index i) { return at(i, 0) * at(i, 0) + std::cos(at(i, 2)); });
  };
  table.t = truth(table.x);
  const Model exact = fit("smooth(x0) + factor(x2) + smooth(x1)", table);
  CHECK(exact.termination() == ev::Termination::no_noise);
  CHECK(relative_error(exact.predict(x).mean(), truth(x)) < 1e-9);
  CHECK_THAT(ev::warnings(exact).at(0), StartsWith("No noise"));

  for (const double value : {0.0, 0.1, -3e50}) {
    table.t.setConstant(value);
    for (const char* formula : {"smooth(x0) + factor(x2)", "fixed(x0) + surface(x1, x4)", "1"}) {
      INFO(formula << " at " << value);
      const Model constant = fit(formula, table);
      CHECK(constant.termination() == ev::Termination::no_noise);
      CHECK(relative_error(constant.predict(new_rows()).mean(), VectorXd::Constant(7, value)) <
            1e-12);
    }
  }
}

TEST_CASE("Two or three rows give an additive model that is finite, or a reason", "[additive]") {
  for (const Index rows : {2, 3}) {
    const Problem table = mixed_table(8, rows);
    for (const char* formula : {"smooth(x0)", "walk(x0) + factor(x2)", "periodic(x0, period=2)",
                                "surface(x0, x1)", "smooth(x0):smooth(x1)", "linear(x0, x1)"}) {
      INFO(formula << " on " << rows);
      const Model model = fit(formula, table);
      const auto prediction = model.predict(new_rows());
      CHECK((prediction.mean().allFinite() && prediction.variance().allFinite()));
      CHECK((model.beta() < 1e6 || !ev::warnings(model).empty()));
    }
  }
  CHECK_THROWS_SAYING(fit("fixed(x0)", mixed_table(8, 2)), ev::InvalidArgument,
                      "write linear for fixed");
  CHECK_THROWS_SAYING(fit("1", mixed_table(8, 1)), ev::InvalidArgument, "Add rows");
}

TEST_CASE("A far outlier in an input leaves the curve among the other rows, or a warning",
          "[additive]") {
  const Problem fresh = curve_table(10, 200, 0, wave);
  for (const double outlier : {1e2, 1e4, 1e6, -1e9, 1e12}) {
    Problem table = curve_table(9, 200, 0.2, wave);
    table.x(0) = outlier;
    for (const char* formula : {"smooth(x0)", "smooth(x0, ranks=true)", "walk(x0, size=30)"}) {
      INFO(formula << " with " << outlier);
      const Model model = fit(formula, table);
      INFO(model);
      const bool is_stretched =
          std::abs(outlier) > 1e8 && !ContainsSubstring("ranks").match(formula);
      CHECK(ev::warnings(model).size() == (is_stretched ? 1U : 0U));
      if (!is_stretched) CHECK(rms(model.predict_mean(fresh.x) - fresh.t) < 0.1);
    }
  }
}

TEST_CASE("A far outlier does not bias the sample that places the knots", "[additive]") {
  MatrixXd x = tabulate(20000, [](Index i) { return static_cast<double>(i) / 20000; });
  x(0) = -1e7;
  const ev::TermBasis<double> basis = ev::lay_out({ev::walk(0, 11)}, x);
  // A column changes between two inputs only if its interval meets theirs.
  const MatrixXd phi =
      basis.evaluate(MatrixXd(tabulate(2, [](Index i) { return i == 0 ? 0.55 : 0.95; })));
  CHECK(((phi.row(0) - phi.row(1)).array().abs() > 1e-9).count() >= 4);
}

TEST_CASE("Inputs with few values get as much curve as they can show", "[additive]") {
  Problem table = mixed_table(11, 60);
  table.x.col(1) = tabulate(60, [](Index i) { return i % 5 < 2 ? 1.0 : 0.0; });
  table.t += 3 * table.x.col(1);
  const Model model = fit("smooth(x1) + smooth(x3)", table);
  CHECK(model.terms()[0].columns == 1);
  CHECK(model.terms()[1].gamma < 2);
  CHECK(difference(model.predict(table.x), fit("linear(x1) + smooth(x3)", table).predict(table.x)) <
        1e-7);
  CHECK_THAT(model.slope(0, table.x).mean()(0), WithinAbs(3, 1));
}

TEMPLATE_TEST_CASE("Additive models work in other scalars", "[additive]", float, long double) {
  using Matrix = ev::Matrix<TestType>;
  const Problem table = mixed_table(12, 70);
  const Terms terms =
      terms_of("smooth(x0) + fixed(x1) + factor(x2) + walk(x4) + periodic(x5, period=4, size=4)");
  const auto model = ev::fit_additive(terms, Matrix(table.x.cast<TestType>()),
                                      ev::Vector<TestType>(table.t.cast<TestType>()));
  const Model expected = ev::fit_additive(terms, table.x, table.t);
  const auto found = model.predict(Matrix(new_rows().cast<TestType>()));
  const double tolerance = sizeof(TestType) == sizeof(float) ? 1e-4 : 1e-8;
  CHECK(relative_error(found.mean().template cast<double>(), expected.predict(new_rows()).mean()) <
        tolerance);
  CHECK(relative_error(found.variance().template cast<double>(),
                       expected.predict(new_rows()).variance()) < tolerance);
  CHECK(relative_error(static_cast<double>(model.log_evidence()), expected.log_evidence()) <
        tolerance);
}

}  // namespace additive_hard_input_test
