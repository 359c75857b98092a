// Contrasts, a factor's slopes, fades, rough surfaces, held inputs and missing cells.

#include "additive/tables.hpp"

#include <evidence/io/json.hpp>

#include <Eigen/Cholesky>

#include <cmath>
#include <string>
#include <vector>

namespace additive_kinds_test {

using namespace additive_support;

/// Input 2 of `mixed_table` as a category, whose names are not in the order of its numbers.
ev::AdditiveOptions with_site() {
  ev::AdditiveOptions options;
  options.inputs = {{"x0"}, {"x1"}, {"site", ev::InputKind::category, {"d", "b", "a", "c"}},
                    {"x3"}, {"x4"}, {"x5"}};
  return options;
}

Model fit_site(const std::string& formula, const Problem& table) {
  return ev::fit_additive(ev::parse_terms(formula, with_site().inputs), table.x, table.t,
                          with_site());
}

void check_saved(const Model& model, const MatrixXd& x) {
  const auto loaded = ev::from_json<Model>(ev::to_json(model));
  CHECK(difference(loaded.predict(x), model.predict(x)) == 0);
  CHECK(loaded.formula() == model.formula());
}

TEST_CASE("fixed of a category is least squares on its contrasts", "[additive]") {
  Problem table = mixed_table(1, 40);
  const Model model = fit_site("fixed(x0, site)", table);
  Problem coded{tabulate(40, 4,
                         [&](Index i, Index j) -> double {
                           constexpr double b_c_d[] = {1, 3, 0};
                           return j == 0 ? table.x(i, 0) : table.x(i, 2) == b_c_d[j - 1] ? 1 : 0;
                         }),
                table.t};
  const Model plain = fit("fixed(x0, x1, x2, x3)", coded);
  CHECK(std::abs(model.log_evidence() - plain.log_evidence()) < 1e-9);
  CHECK(std::abs(model.intercept() - plain.intercept()) < 1e-9);
  const auto weights = model.terms()[0].weights;
  for (std::size_t j = 0; j < 4; ++j) {
    CHECK(weights[j].name == std::vector<std::string>{"x0", "site b", "site c", "site d"}[j]);
    CHECK(std::abs(weights[j].mean - plain.terms()[0].weights[j].mean) < 1e-9);
    CHECK(std::abs(weights[j].stddev - plain.terms()[0].weights[j].stddev) < 1e-9);
  }
  const Model from_b = fit_site("fixed(x0, site, baseline=b)", table);
  CHECK(from_b.formula() ==
        ev::formula_of({ev::fixed({0, 2}).with_baseline("b")}, from_b.inputs()));
  CHECK(from_b.terms()[0].weights[1].name == "site a");
  CHECK(std::abs(from_b.terms()[0].weights[1].mean + weights[1].mean) < 1e-9);
  check_saved(from_b, table.x);

  CHECK_THROWS_SAYING(fit_site("fixed(site, baseline=e)", table), ev::InvalidArgument,
                      "has the level \"e\"");
  CHECK_THROWS_SAYING(model.predict(new_rows()), ev::InvalidArgument,
                      "site has a level that no fitted row had at row 5");
  table.x(3, 0) = table.x(5, 2) = NAN;
  CHECK_THROWS_SAYING(model.predict(table.x), ev::InvalidArgument, "x0 is missing at row 3");
  CHECK_THROWS_SAYING(fit_site("fixed(x0, x1, site)", table), ev::InvalidArgument,
                      "missing in x0, site");
}

TEST_CASE("A factor with slopes is written, read and saved", "[additive]") {
  const Problem table = mixed_table(2, 60);
  const Model model = fit_site("fixed(x1) + factor(site, slopes=[x0, x1])", table);
  CHECK(model.formula() == ev::formula_of({ev::fixed(1), ev::factor(2, {0, 1})}, model.inputs()));
  CHECK(model.terms()[1].columns == 12);
  check_saved(model, new_rows());
  CHECK_THROWS_SAYING(fit_site("factor(site, slopes=x0):smooth(x1)", table), ev::InvalidArgument,
                      "only by plain factors");
}

TEST_CASE("Fades and rough surfaces on every point are their Gaussian processes", "[additive]") {
  using Distance = double (*)(const MatrixXd&, Index, Index);
  struct Case {
    const char* formula;
    Distance kernel;
  };
  const Problem table = mixed_table(3, 50);
  static double deviation = 0;
  deviation = rms(table.x.col(0).array() - table.x.col(0).mean());
  static constexpr Distance apart = [](const MatrixXd& x, Index a, Index b) {
    return std::hypot((x(a, 0) - x(b, 0)) / deviation / 0.8,
                      x(a, 2) != x(b, 2) ? std::sqrt(2.0) / 3 : 0);
  };
  const Case cases[] = {
      {"fade(x0, range=0.7)", [](const MatrixXd& x, Index a,
                                 Index b) { return std::exp(-std::abs(x(a, 0) - x(b, 0)) / 0.7); }},
      {"surface(x0, site, size=50, width=[0.8, 3], smoothness=0.5)",
       [](const MatrixXd& x, Index a, Index b) { return std::exp(-apart(x, a, b)); }},
      {"surface(x0, site, size=50, width=[0.8, 3], smoothness=1.5)",
       [](const MatrixXd& x, Index a, Index b) {
         const double r = std::sqrt(3.0) * apart(x, a, b);
         return (1 + r) * std::exp(-r);
       }}};
  // The fitted rows, and then three beyond them.
  const MatrixXd x = tabulate(53, 6, [&](Index i, Index j) {
    return i >= 50 && j == 0 ? 0.4 * static_cast<double>(i - 42) : table.x(i % 50, j);
  });
  for (const Case& one : cases) {
    INFO(one.formula);
    const Model model = fit_site(one.formula, table);
    const double alpha = model.terms()[0].parts[0].alpha;
    // A very wide prior stands for the intercept's flat one.
    const MatrixXd prior =
        tabulate(53, 53, [&](Index a, Index b) { return 1e7 + one.kernel(x, a, b) / alpha; });
    const Eigen::LLT<MatrixXd> factor(tabulate(
        50, 50, [&](Index a, Index b) { return prior(a, b) + (a == b ? 1 / model.beta() : 0); }));
    const MatrixXd cross = prior.topRightCorner(50, 3);
    const MatrixXd pull = factor.solve(cross).transpose();
    const MatrixXd beyond = x.bottomRows(3);
    CHECK(relative_error(model.predict_mean(beyond), VectorXd(pull * table.t)) < 1e-5);
    CHECK(relative_error(ev::latent_covariance(model, beyond),
                         MatrixXd(prior.bottomRightCorner(3, 3) - pull * cross)) < 1e-5);
    check_saved(model, beyond);
  }
}

TEST_CASE("A held term stays level past the data, and its band widens to a limit", "[additive]") {
  const Problem table = curve_table(4, 80, 0.1, [](double x) { return 3 * x * x; });
  for (const char* formula :
       {"smooth(x0, hold=true)", "smooth(x0, ranks=true)", "linear(x0, hold=true)"}) {
    INFO(formula);
    const Model model = fit(formula, table);
    const MatrixXd x = Eigen::Vector4d(table.x.maxCoeff(), 1.2, 2, 1e9);
    const auto far = model.predict(x);
    for (Index i = 1; i < 4; ++i) {
      CHECK(far.mean()(i) == far.mean()(0));
      CHECK(far.stddev()(i) > far.stddev()(i - 1));
    }
    CHECK(far.stddev()(3) < 2);
    check_saved(model, x);
  }
}

TEST_CASE("The doubt about a curve that vanished shows beyond the data", "[additive]") {
  const auto truth = [](double x) { return std::sin(3 * x); };
  const MatrixXd x =
      tabulate(10, 1, [](Index i, Index /*j*/) { return 1.1 + 0.1 * static_cast<double>(i); });
  int lines = 0;
  int inside = 0;
  for (int seed = 0; seed < 40; ++seed) {
    const Model model = fit("smooth(x0)", curve_table(seed, 20, 0.5, truth));
    if (model.terms()[0].parts[1].gamma > 0) continue;
    ++lines;
    const auto far = model.predict(x);
    for (Index i = 0; i < 10; ++i)
      inside +=
          std::abs(far.mean()(i) - truth(x(i))) < 2 * std::sqrt(far.latent_variance()(i)) ? 1 : 0;
  }
  CHECK(lines >= 3);
  CHECK(inside >= 9 * lines);
}

TEST_CASE("A missing category is a level, and a missing number has its own effect", "[additive]") {
  Problem table = mixed_table(5, 120);
  Problem coded = table;
  for (Index i = 0; i < 120; ++i) {
    if (i % 4 == 3) table.x(i, 2) = NAN;
    table.x(i, 5) = i % 2 == 0 ? NAN : HUGE_VAL;  // No term reads it.
  }
  const char* products = "smooth(x0):factor(x2) + factor(x2):factor(x3)";
  CHECK(difference(fit(products, table).predict(table.x), fit(products, coded).predict(coded.x)) <
        1e-7);
  check_saved(fit(products, table), table.x);

  Problem curve = curve_table(6, 150, 0.1, [](double x) { return std::sin(6 * x); });
  const Problem whole = curve;
  for (Index i = 0; i < 150; i += 5) {
    curve.t(i) += 3 - std::sin(6 * curve.x(i));
    curve.x(i) = NAN;
  }
  const MatrixXd x = Eigen::Vector2d(NAN, 0.25);
  for (const char* formula : {"smooth(x0)", "periodic(x0, period=1.05)", "walk(x0)", "fade(x0)",
                              "surface(x0, smoothness=1.5)"}) {
    INFO(formula);
    const Model model = fit(formula, curve);
    CHECK(std::abs(model.predict_mean(x)(0) - 3) < 0.1);
    CHECK(std::abs(model.predict_mean(x)(1) - 1) < 0.2);
    CHECK(model.notes() ==
          std::vector<std::string>{"Missing cells have effects of their own: 30 in x0."});
    check_saved(model, x);
    // A gap that no fitted row had could be any row, whose targets have a deviation of 0.7.
    const auto unseen = fit(formula, whole).predict(x);
    CHECK(std::abs(unseen.mean()(0) - whole.t.mean()) < 0.3);
    CHECK(std::abs(unseen.stddev()(0) - 0.7) < 0.15);
  }
  CHECK(fit("linear(x0)", curve).terms()[0].weights[1].name == "x0 missing");
}

TEST_CASE("A stream that outruns the sample of its terms gets a warning", "[additive]") {
  const Problem table = curve_table(7, 400, 0.1, [](double x) { return std::sin(9 * x); });
  for (const ev::Term& term : {ev::smooth(0), ev::walk(0, 20), ev::smooth(0).on_ranks()}) {
    for (const double reach : {0.3, 1.0}) {
      const auto basis = ev::lay_out({term}, MatrixXd(reach * table.x.topRows(100)));
      ev::SufficientStatistics<double> statistics(basis.size());
      statistics.add(basis.evaluate(table.x), table.t);
      const auto warnings = ev::warnings(ev::fit_additive(basis, statistics));
      REQUIRE(warnings.size() == (reach < 1 ? 1U : 0U));
      if (reach < 1) CHECK_THAT(warnings[0], ContainsSubstring("x0 at or beyond an end"));
    }
  }
}

TEST_CASE("Cells are found whatever their values are", "[additive]") {
  const MatrixXd x = tabulate(300, 2, [](Index i, Index j) -> double {
    const auto k = static_cast<double>(j == 0 ? i % 100 : i % 3);
    return k == 2 ? NAN : i % 2 == 0 || j == 1 ? k : k * 1e7 - 3.5e7;
  });
  for (const std::vector<Index>& factors : {std::vector<Index>{0}, {0, 1}}) {
    ev::detail::CellIndex<double> index(factors);
    const Index cells = factors.size() == 1 ? 100 : 300;
    for (Index i = 0; i < 300; ++i) {
      CHECK(index.find(ev::detail::view_of(x), i) == (i < cells ? -1 : i % cells));
      CHECK(index.insert([&](Index k) { return x(i, k); }) == i % cells);
    }
  }
}

}  // namespace additive_kinds_test
