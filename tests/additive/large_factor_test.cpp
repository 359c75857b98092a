// The blocked factor against the dense one, which a fit to statistics always uses.

#include "additive/tables.hpp"
#include "support/allocations.hpp"

#include <string>
#include <vector>

namespace additive_large_factor_test {

using namespace additive_support;

/// Input 0 is a number, 1 has 110 levels and 2 has 6. Some levels have one row, and some many.
Problem design(int seed, bool is_nested, double offsets, double slopes) {
  constexpr Index levels = 110;
  Random random(seed);
  const MatrixXd effects = random.normal(levels, 3);
  Problem table{MatrixXd(420, 3), random.normal(420)};
  for (Index i = 0; i < table.t.size(); ++i) {
    const Index level = i < levels ? i : random.between(0, random.between(0, levels - 1));
    const Index other = is_nested ? level % 6 : random.between(0, 5);
    const double x = table.x(i, 0) = random.uniform(2, 5);
    table.x(i, 1) = static_cast<double>(3 * level);
    table.x(i, 2) = static_cast<double>(other);
    table.t(i) += 50 + std::sin(2 * x) + offsets * effects(level, 0) +
                  slopes * x * (effects(level, 0) + effects(level, 1)) + effects(other, 2);
  }
  return table;
}

Model dense_fit(const std::string& formula, const Problem& table) {
  const auto basis = ev::lay_out(terms_of(formula, 3), table.x);
  ev::SufficientStatistics<double> statistics(basis.size());
  statistics.add(basis.evaluate(table.x), table.t);
  return ev::fit_additive(basis, statistics);
}

bool is_blocked(const Model& model) {
  return ev::detail::Access::state(model).mean.levels != nullptr;
}

/// At fitted pairs of levels, at new pairs, and at new levels.
MatrixXd fresh_rows() {
  MatrixXd x(5, 3);
  x << 2.5, 0, 0, 4, 0, 5, 3, 327, 2, 3.5, 1, 1, 4.5, 1, 9;
  return x;
}

TEST_CASE("The blocked factor gives the dense factor's model", "[additive]") {
  struct Case {
    const char* formula;
    Problem table;
  };
  const Case cases[] = {
      {"fixed(x0) + factor(x2) + factor(x1)", design(1, true, 1, 0)},
      {"factor(x1) + smooth(x0, size=8) + factor(x2)", design(2, false, 2, 0)},
      {"fixed(x0) + factor(x1) + factor(x2)", design(6, false, 0, 0)},
      {"factor(x1)", design(4, false, 3, 0)},
      {"fixed(x0) + factor(x1, slopes=[x0]) + factor(x2, slopes=[x0])", design(5, false, 1, 0.5)}};
  const auto& [formula, table] = cases[GENERATE(0, 1, 2, 3, 4)];
  CAPTURE(formula);
  const Model blocked = fit(formula, table);
  const Model dense = dense_fit(formula, table);
  REQUIRE(is_blocked(blocked));
  REQUIRE(!is_blocked(dense));
  // The two searches each stop within a billionth of a nat of the peak.
  constexpr double tolerance = 1e-4;
  CHECK_THAT(blocked.log_evidence(), WithinAbs(dense.log_evidence(), 1e-7));
  CHECK_THAT(blocked.gamma(), WithinRel(dense.gamma(), tolerance));
  CHECK_THAT(blocked.intercept(), WithinRel(dense.intercept(), tolerance));
  CHECK_THAT(blocked.intercept_stddev(), WithinRel(dense.intercept_stddev(), tolerance));

  const MatrixXd x = fresh_rows();
  CHECK(difference(blocked.predict(x), dense.predict(x)) < tolerance);
  CHECK(difference(blocked.predict_population(x), dense.predict_population(x)) < tolerance);
  CHECK(relative_error(ev::latent_covariance(blocked, x), ev::latent_covariance(dense, x)) <
        tolerance);
  const MatrixXd others = tabulate(5, 3, [&](Index i, Index j) { return x(4 - i, j); });
  CHECK(difference(blocked.difference(x, others), dense.difference(x, others)) < tolerance);
  const auto one = blocked.predict_one({4, 0, 5});
  CHECK(support::count_allocations([&] { (void)blocked.predict_one({3, 327, 2}); }) == 0);
  CHECK_THAT(one.variance(), WithinRel(blocked.predict(x).variance()(1), 1e-9));
  CHECK_THAT(one.mean(), WithinRel(blocked.predict(x).mean()(1), 1e-12));
  CHECK(relative_error(ev::leave_one_out(blocked, table.x, table.t).residuals(),
                       ev::leave_one_out(dense, table.x, table.t).residuals()) < tolerance);

  const auto terms = blocked.terms();
  for (std::size_t k = 0; k < terms.size(); ++k) {
    const auto term = static_cast<Index>(k);
    CHECK(difference(blocked.effect(term, x), dense.effect(term, x)) < 10 * tolerance);
    CHECK_THAT(terms[k].nats.value_or(0), WithinAbs(dense.terms()[k].nats.value_or(0), 0.01));
    if (terms[k].label.rfind("factor", 0) != 0) continue;
    CHECK_THAT(blocked.levels(term)[3].mean, WithinAbs(dense.levels(term)[3].mean, tolerance));
    CHECK_THAT(blocked.levels(term)[3].stddev, WithinAbs(dense.levels(term)[3].stddev, tolerance));
  }
  const auto components = blocked.variance_components();
  for (std::size_t k = 0; k < components.size(); ++k) {
    CHECK_THAT(components[k].deviation,
               WithinAbs(dense.variance_components()[k].deviation, tolerance));
    CHECK_THAT(components[k].upper, WithinRel(dense.variance_components()[k].upper, 0.01));
  }
}

TEST_CASE("Draws from a blocked model have its covariance", "[additive]") {
  const Model model =
      fit("fixed(x0) + factor(x1, slopes=[x0]) + factor(x2)", design(5, false, 1, 0.5));
  const MatrixXd x = fresh_rows();
  const MatrixXd draws = ev::draw_functions(model, x, 4000, 7);
  const VectorXd means = model.predict_mean(x);
  const MatrixXd expected = ev::latent_covariance(model, x);
  for (Index a = 0; a < x.rows(); ++a) {
    for (Index b = 0; b <= a; ++b) {
      const double sum = ev::detail::sum_over(draws.cols(), [&](Index k) {
        return (draws(a, k) - means(a)) * (draws(b, k) - means(b));
      });
      CHECK_THAT(sum / 4000,
                 WithinAbs(expected(a, b), 0.08 * std::sqrt(expected(a, a) * expected(b, b))));
    }
  }
}

TEST_CASE("Correlated slopes do not depend on their input's origin or unit", "[additive]") {
  Problem table = design(8, false, 1, 0.5);
  const char* formula =
      GENERATE("fixed(x0) + factor(x1, slopes=[x0])", "fixed(x0) + factor(x2, slopes=[x0])");
  MatrixXd x = fresh_rows();
  const auto before = fit(formula, table).predict(x);
  for (MatrixXd* inputs : {&table.x, &x}) {
    for (Index i = 0; i < inputs->rows(); ++i) (*inputs)(i, 0) = 1e6 - 1000 * (*inputs)(i, 0);
  }
  CHECK(difference(fit(formula, table).predict(x), before) < 1e-5);
}

TEST_CASE("Growth from a common start has a correlation of 1, which independent slopes miss",
          "[additive]") {
  Random random(3);
  const VectorXd rates = random.normal(20);
  Problem table{MatrixXd(200, 2), random.normal(200)};
  for (Index i = 0; i < 200; ++i) {
    const Index subject = i / 10;
    table.x(i, 1) = static_cast<double>(subject);
    table.t(i) += (table.x(i, 0) = static_cast<double>(i % 10)) * (3 + rates(subject));
  }
  const Model joined = fit("fixed(x0) + factor(x1, slopes=[x0])", table);
  CHECK(joined.predict_one({0, 99}).latent_stddev() < 0.6);
  CHECK(joined.predict_one({9, 99}).latent_stddev() > 6);
  const std::vector<ev::Warning> found =
      ev::diagnose(fit("fixed(x0) + factor(x1) + linear(x0):factor(x1)", table));
  REQUIRE(found.size() == 1);
  CHECK_THAT(found[0].advice(), ContainsSubstring("factor(x1, slopes=[x0])"));
}

TEST_CASE("Slopes from two visits cannot be told from the noise", "[additive]") {
  Random random(GENERATE(1, 2, 3));
  const VectorXd offsets = random.normal(40);
  Problem table{MatrixXd(80, 2), random.normal(80)};
  for (Index i = 0; i < 80; ++i) {
    const Index subject = i / 2;
    table.x.row(i) << static_cast<double>(i % 2), static_cast<double>(subject);
    table.t(i) += 2 * offsets(subject);
  }
  const auto found = ev::warnings(fit("fixed(x0) + factor(x1) + linear(x0):factor(x1)", table));
  CHECK(std::count_if(found.begin(), found.end(), [](const std::string& text) {
          return text.find("cannot be told apart") != std::string::npos;
        }) == 1);
  CHECK(ev::warnings(fit("fixed(x0) + factor(x1)", table)).empty());
}

TEST_CASE("The intervals of a mixed model's numbers hold their true values", "[additive]") {
  constexpr int sets = 100;
  const double truth[] = {1, 0.5, 1, 0.6, 2};  // three deviations, the correlation and the slope
  int held[5] = {};
  for (int seed = 0; seed < sets; ++seed) {
    Random random(seed);
    const MatrixXd z = random.normal(12, 2);
    Problem table{MatrixXd(72, 2), random.normal(72)};
    for (Index i = 0; i < 72; ++i) {
      const Index level = i / 6;
      table.x.row(i) << static_cast<double>(i % 6), static_cast<double>(level);
      table.t(i) += z(level, 0) + table.x(i, 0) * (2 + 0.3 * z(level, 0) + 0.4 * z(level, 1));
    }
    const Model model = fit("fixed(x0) + factor(x1, slopes=[x0])", table);
    const auto count = [&](int k, const auto& row) {
      held[k] += row.lower <= truth[k] && truth[k] <= row.upper ? 1 : 0;
    };
    int k = 0;
    for (const auto& component : model.variance_components()) count(k++, component);
    count(3, model.correlations()[0]);
    count(4, model.weights()[1]);
  }
  for (const int count : held) CHECK(count >= 89);
}

}  // namespace additive_large_factor_test
