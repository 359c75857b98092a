// Formulas, and the errors that name a term and its fault.

#include "additive/tables.hpp"

#include <evidence/basis/bases.hpp>

#include <cmath>
#include <string>
#include <utility>
#include <vector>

namespace additive_bad_input_test {

using namespace additive_support;
using Cases = std::vector<std::pair<std::string, std::string>>;

ev::AdditiveOptions named() {
  ev::AdditiveOptions options;
  options.inputs = {{"age"},
                    {"dose (mg)"},
                    {"site", ev::InputKind::category},
                    {"1"},
                    {"when", ev::InputKind::date},
                    {"a`b"}};
  return options;
}

Model fit_named(const std::string& formula, const Problem& table = mixed_table(1, 30)) {
  return ev::fit_additive(ev::parse_terms(formula, named().inputs), table.x, table.t, named());
}

TEST_CASE("A formula is written back in its plain form", "[additive]") {
  const std::vector<ev::Input> inputs = named().inputs;
  for (const auto& [text, plain] :
       Cases{{" 1 ", "1"},
             {"1+smooth( age ,size = 30 )\n+factor(3)", "smooth(age, size=30) + factor(site)"},
             {"linear(2, `a``b`, 1):factor(site)", "linear(`dose (mg)`, `a``b`, 1):factor(site)"},
             {"periodic(when,period=year)+periodic(age,period=1e+3)",
              "periodic(when, period=year) + periodic(age, period=1000)"},
             {"surface(age,when,ranks=true,width=[0.1,2],size=50)",
              "surface(age, when, size=50, width=[0.1, 2], ranks=true)"}}) {
    CHECK(ev::formula_of(ev::parse_terms(text, inputs), inputs) == plain);
    CHECK(ev::formula_of(ev::parse_terms(plain, inputs), inputs) == plain);
  }
  // A name comes before a number.
  CHECK(ev::parse_terms("linear(1, 2)", inputs)[0].inputs() == std::vector<Index>{3, 1});
  CHECK(ev::formula_of({ev::walk(0, 9).on_ranks() * ev::factor(1)}) ==
        "walk(x0, size=9, ranks=true):factor(x1)");
}

TEST_CASE("A bad formula is refused with its term and the cause", "[additive]") {
  for (const auto& [text, message] :
       Cases{{"", "the formula: expected a term"},
             {"smooth(age) +", "expected a term"},
             {"factor(site) + smooth(Aeg)",
              "smooth(Aeg): there is no column \"Aeg\". The nearest is age"},
             {"linear(dose (mg))", "The nearest is `dose (mg)`"},
             {"smoth(age) + factor(site)",
              "smoth(age): there is no term \"smoth\". The nearest is \"smooth\""},
             {"age", "as in linear(age), smooth(age) or factor(age)"},
             {"smooth(7)", "they run from 1 to 6"},
             {"smooth(age", "expected \",\" or \")\" at the end"},
             {"smooth(`age)", "never closed"},
             {"smooth(age) * factor(site)", "\":\" for a product"},
             {"smooth(age, k=3)", "It takes size, ranks and hold"},
             {"smooth(age, size=2.5)", "whole number"},
             {"smooth(age, size=3)", "smooth(age): size must be"},
             {"smooth(size=8)", "it has no input"},
             {"smooth(age, when)", "or use a surface"},
             {"linear(age, age)", "names age twice"},
             {"walk(age) + walk(age)", "walk(age): the term is given twice"},
             {"smooth(site)",
              "smooth(site): site holds text or categories, not numbers. Use factor(site)"},
             {"periodic(age)", "give its period"},
             {"periodic(age, period=-1)", "period must be"},
             {"periodic(age, period=year)", "age holds no dates"},
             {"periodic(1, period=1)", "same point of the period"},
             {"surface(age, when, width=0)", "a width must be"},
             {"surface(age, when, width=[1, 2, 3])", "3 entries"},
             {"linear(age):linear(2):linear(4):linear(5):linear(6)", "at most 4 parts"},
             {std::string(100'001, ' '), "at most 100000"},
             {"walk(age, size=100000)", "memory limit"},
             {"surface(age, when, smoothness=2)", "0.5 or 1.5"},
             {"fade(age, range=-1)", "range must be"},
             {"periodic(age, period=1, size=1000000)", "memory limit"}}) {
    INFO(text.substr(0, 80));
    CHECK_THROWS_SAYING(fit_named(text), ev::InvalidArgument, message);
  }
  CHECK_THROWS_SAYING(ev::parse_terms("smooth(a)", {{"a"}, {"a"}}), ev::InvalidArgument,
                      "give its number");
}

TEST_CASE("Data that a term cannot use is refused with its name", "[additive]") {
  Problem table = mixed_table(2, 30);
  table.x.col(4) = 2 * table.x.col(1);
  table.x.col(0).setConstant(0.1);
  table.x.col(2).setZero();
  CHECK_THROWS_SAYING(fit_named("smooth(age)", table), ev::InvalidArgument,
                      "smooth(age): age is constant");
  CHECK_THROWS_SAYING(fit_named("factor(site)", table), ev::InvalidArgument,
                      "site has only one level");
  CHECK_THROWS_SAYING(fit("fixed(x1) + fixed(x4)", table), ev::InvalidArgument,
                      "fixed(x4): its input is a combination");
  CHECK_THROWS_SAYING(ev::fit_additive({ev::smooth(6)}, table.x, table.t), ev::InvalidArgument,
                      "smooth(x6): there is no input 6");
  CHECK_THROWS_SAYING(ev::fit_additive({ev::smooth(1)}, table.x, VectorXd(table.t.head(5))),
                      ev::InvalidArgument, "t has 5 rows");
  CHECK_THROWS_SAYING(fit("smooth(x1)", {MatrixXd(0, 6), VectorXd(0)}), ev::InvalidArgument,
                      "no rows");
  table.x(17, 1) = HUGE_VAL;
  CHECK_THROWS_SAYING(fit("smooth(x1)", table), ev::InvalidArgument, "row 17");
}

TEST_CASE("More levels than memory allows are refused", "[additive]") {
  ev::AdditiveOptions options;
  options.memory_limit = 1 << 15;
  const Problem table = mixed_table(3, 500);
  CHECK_THROWS_SAYING(fit("factor(x0)", table, options), ev::InvalidArgument,
                      "factor(x0): it has more than 256 levels");
  options.memory_limit = 1 << 20;
  CHECK_THROWS_SAYING(fit("factor(x0) + factor(x1)", table, options), ev::InvalidArgument,
                      "factor(x1): it brings the model to 500 columns");
  CHECK_THROWS_SAYING(fit("smooth(x0, size=80):factor(x2)", table, options), ev::InvalidArgument,
                      "memory limit of 1048576 bytes");
}

TEST_CASE("A bad penalty or basis is refused with its term's name", "[additive]") {
  const Problem table = mixed_table(4, 30);
  const ev::GaussianBasis<double> bumps(3, {0, 3});
  const auto fit_with = [&](const MatrixXd& penalty, const std::vector<Index>& inputs = {0}) {
    return ev::fit_additive({ev::basis_term("bumps", bumps, inputs, penalty)}, table.x, table.t);
  };
  MatrixXd penalty = MatrixXd::Identity(3, 3);
  CHECK_THROWS_SAYING(fit_with(penalty, {0, 1}), ev::InvalidArgument,
                      "bumps(x0, x1): the basis has 1 input");
  CHECK_THROWS_SAYING(fit_with(MatrixXd::Identity(2, 2)), ev::InvalidArgument,
                      "bumps(x0): the penalty has 2 rows");
  penalty(0, 1) = 2;
  CHECK_THROWS_SAYING(fit_with(penalty), ev::InvalidArgument,
                      "bumps(x0): the penalty must be symmetric");
  penalty(1, 0) = 2;
  CHECK_THROWS_SAYING(fit_with(penalty), ev::InvalidArgument,
                      "semidefinite, but has the eigenvalue -1");
  penalty(2, 2) = NAN;
  CHECK_THROWS_SAYING(fit_with(penalty), ev::InvalidArgument, "the penalty");
}

TEST_CASE("An additive model refuses questions that it cannot answer", "[additive]") {
  const Problem table = mixed_table(5, 30);
  const Model model = fit("smooth(x0) + factor(x2)", table);
  MatrixXd x = new_rows();
  CHECK_THROWS_SAYING(model.effect(2, x), ev::InvalidArgument, "from 0 to 1");
  CHECK_THROWS_SAYING(model.slope(1, x), ev::InvalidArgument, "factor(x2): only a plain smooth");
  CHECK_THROWS_SAYING(ev::leave_one_out(model, table.x, VectorXd(2 * table.t)), ev::InvalidArgument,
                      "targets");
  const MatrixXd narrow = x.leftCols(2);
  CHECK_THROWS_SAYING(model.predict(narrow), ev::InvalidArgument, "2 columns");
  CHECK_THROWS_SAYING(model.effect(0, narrow), ev::InvalidArgument, "2 columns");
  x(3, 2) = HUGE_VAL;
  CHECK_THROWS_SAYING(model.predict(x), ev::InvalidArgument, "row 3");
  CHECK_THROWS_SAYING(model.is_new_level(x), ev::InvalidArgument, "row 3");
  x(3, 2) = 0;
  x(3, 0) = 1e300;
  CHECK_THROWS_SAYING(model.predict(x), ev::InvalidArgument, "row 3");
}

}  // namespace additive_bad_input_test
