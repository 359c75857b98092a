// What must change no prediction: units, origins, orders, threads, and the route of the rows.

#include "additive/tables.hpp"
#include "support/models.hpp"

#include <evidence/fit_relevance.hpp>

#include <cmath>
#include <string>

namespace additive_invariance_test {

using namespace additive_support;

/// Gives the numeric inputs other units and origins, and the levels other numbers in another order.
MatrixXd recoded(const MatrixXd& x, double unit) {
  return tabulate(x.rows(), x.cols(), [&](Index i, Index j) {
    if (j == 2 || j == 3) return std::fmod(7 * x(i, j) + 3, 11) - 4;
    return unit * (x(i, j) * (0.3 + static_cast<double>(j)) + 17.7);
  });
}

Problem shuffled(const Problem& table) {
  const Index rows = table.t.size();
  return picked(table, rows, [&](Index i) { return (7919 * i + 5) % rows; });
}

void check_invariance(const std::string& formula, Index rows, double unit) {
  INFO(formula << " in units of " << unit);
  const Problem table = mixed_table(3, rows);
  const Model model = fit(formula, table);
  const Model other = fit(formula, shuffled({recoded(table.x, unit), table.t}));
  CHECK(difference(other.predict(recoded(new_rows(), unit)), model.predict(new_rows())) < 1e-6);
  CHECK_THAT(other.gamma(), WithinRel(model.gamma(), 1e-6));
}

TEST_CASE("Units, origins and the order of rows and levels change no additive prediction",
          "[additive]") {
  for (const double unit : {1e-100, 1.0, 1e100}) {
    check_invariance(
        "smooth(x0, size=10) + fixed(x1) + linear(x4, x5) + factor(x2) + walk(x1, "
        "size=5):factor(x3)",
        60, unit);
  }
  check_invariance("smooth(x0) + smooth(x4):smooth(x5) + walk(x1, ranks=true, size=9) + factor(x2)",
                   90, 3);
  check_invariance("surface(x0, x1, size=12) + factor(x2)", 60, 1e-3);
  check_invariance("surface(x4, x5, size=12, width=1, ranks=true) + factor(x2)", 60, 1e3);
}

TEST_CASE("Nor do they when the layout comes from a sample of the rows", "[additive]") {
  check_invariance("smooth(x0, size=12) + surface(x1, x4, size=4, width=2) + factor(x2):factor(x3)",
                   9000, 0.01);
}

TEST_CASE("A period follows its input's units", "[additive]") {
  const Problem table = mixed_table(4, 60);
  const Model model = ev::fit_additive({ev::periodic(0, 3.1)}, table.x, table.t);
  const Model other =
      ev::fit_additive({ev::periodic(0, 3.1 * 0.3 * 60)}, recoded(table.x, 60), table.t);
  CHECK(difference(other.predict(recoded(new_rows(), 60)), model.predict(new_rows())) < 1e-8);
}

const char* const sparse_formula =
    "smooth(x0, size=14) + walk(x1, size=9) + linear(x1, x4, x5) + factor(x2) + "
    "linear(x1):factor(x3)";

TEST_CASE("An additive model follows its target's units and origin", "[additive]") {
  const Problem table = mixed_table(5, 80);
  const Model model = fit(sparse_formula, table);
  const auto expected = model.predict(new_rows());
  for (const double unit : {1e-100, 1e100}) {
    const Model other = fit(sparse_formula, {table.x, (table.t.array() + 1e4) * unit});
    const auto found = other.predict(new_rows());
    CHECK(relative_error(found.mean().array() / unit - 1e4, expected.mean()) < 1e-7);
    CHECK(relative_error(found.variance() / unit / unit, expected.variance()) < 1e-7);
    CHECK_THAT(other.log_evidence() + 79 * std::log(unit), WithinAbs(model.log_evidence(), 1e-7));
  }
}

TEST_CASE("Rows of weight 0 leave no trace in an additive model", "[additive]") {
  Problem table = mixed_table(6, 80);
  const VectorXd counts = tabulate(80, [](Index i) { return i % 7 == 0 ? 0.0 : 1.0; });
  const auto expected = fit(sparse_formula, repeated(table, counts)).predict(new_rows());
  table.x.row(7).setConstant(1e6);
  table.t(0) = 1e200;
  const Terms terms = terms_of(sparse_formula);
  CHECK(
      difference(ev::fit_additive(terms, table.x, table.t, ev::Counts(counts)).predict(new_rows()),
                 expected) < 1e-8);
  CHECK(difference(
            ev::fit_additive(terms, table.x, table.t, ev::Precisions(counts)).predict(new_rows()),
            expected) < 1e-8);
}

TEST_CASE("Threads and instruction sets give one additive model", "[additive]") {
  const Problem table = mixed_table(7, 4000);
  ev::AdditiveOptions options;
  options.threads = 1;
  const auto expected = fit(sparse_formula, table, options).predict(new_rows());
  options.threads = 3;
  support::on_each_instruction_set([&](int /*set*/) {
    CHECK(difference(fit(sparse_formula, table, options).predict(new_rows()), expected) < 1e-8);
  });
}

TEST_CASE("The number of threads changes no bit of a layout", "[additive]") {
  const MatrixXd x = Random(1).normal(45'000, 6);
  ev::AdditiveOptions options;
  const auto columns = [&](int threads) {
    options.threads = threads;
    return ev::lay_out({ev::smooth(0), ev::linear({1, 2, 3, 4, 5})}, x, options)
        .evaluate(new_rows());
  };
  CHECK(relative_error(columns(2), columns(1)) == 0);
}

TEST_CASE("Streams and shards of a layout give the additive model of the rows", "[additive]") {
  const Problem table = mixed_table(8, 120);
  const std::string formula =
      std::string(sparse_formula) + " + fixed(x3) + surface(x4, x5, size=8, width=1)";
  const Model whole = fit(formula, table);
  const ev::TermBasis<double> basis = ev::lay_out(terms_of(formula), shuffled(table).x);
  for (const ev::Solver solver : {ev::Solver::careful, ev::Solver::fast}) {
    ev::StatisticsOptions options;
    options.solver = solver;
    ev::SufficientStatistics<double> shard(basis.size(), options);
    ev::SufficientStatistics<double> stream = shard;
    const Problem head = picked(table, 70, [](Index i) { return i; });
    shard.add(basis.evaluate(head.x), head.t);
    for (Index i = 70; i < 120; ++i)
      stream.add_row(basis.evaluate(MatrixXd(table.x.row(i))), table.t(i));
    const Model merged = ev::fit_additive(basis, stream + shard);
    CHECK(difference(merged.predict(new_rows()), whole.predict(new_rows())) < 1e-6);
    CHECK_THAT(ev::compare({whole, merged}).log_bayes_factor(0, 1), WithinAbs(0, 1e-7));
    CHECK(merged.rows() == 120);

    const auto groups = ev::fit_groups(basis, stream + shard, basis.groups());
    CHECK(relative_error(groups.predict(table.x).mean(), whole.predict(table.x).mean()) < 1e-5);
  }
  CHECK_THROWS_SAYING(basis.evaluate(new_rows()), ev::InvalidArgument,
                      "a level that the sample lacked");
  CHECK_THROWS_SAYING(ev::fit_additive(basis, ev::SufficientStatistics<double>(3)),
                      ev::InvalidArgument, "3 columns");
  CHECK_THROWS_SAYING(ev::fit_additive(basis, ev::SufficientStatistics<double>(basis.size())),
                      ev::InvalidArgument, "no rows");
}

TEST_CASE("Batches that start far from the rest give the additive model of the rows",
          "[additive]") {
  Problem table = mixed_table(9, 200);
  // The first batch misplaces the target by far more than its weighted spread.
  VectorXd precisions = VectorXd::Ones(200);
  table.t(0) = 1e9;
  precisions(0) = 1e-18;
  using Source = ev::detail::RowSource<double>;
  const Source source(ev::LinearBasis<double>(6), 1, [&](const Source::Take& take) {
    for (const auto& [first, count] : {std::pair<Index, Index>(0, 1), {1, 150}, {151, 49}}) {
      const VectorXd own = precisions.segment(first, count);
      take(ev::detail::view_of(table.x).middle_rows(first, count),
           ev::detail::view_of(table.t).middle_rows(first, count),
           Source::Weights(ev::Precisions(own)));
    }
  });
  const Terms terms = terms_of(sparse_formula);
  CHECK(difference(ev::detail::fit_additive_model(source, terms, {}).predict(new_rows()),
                   ev::fit_additive(terms, table.x, table.t, ev::Precisions(precisions))
                       .predict(new_rows())) < 1e-7);
}

}  // namespace additive_invariance_test
