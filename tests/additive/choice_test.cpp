#include "additive/learnt_support.hpp"

#include <string>

namespace learnt {

const auto two_curves = [](const VectorXd& x, auto& g) {
  return std::sin(6 * x(0)) + 4 * x(1) * x(1) + 0.3 * g();
};
const auto interacting = [](const VectorXd& x, auto& g) {
  return std::sin(5 * x(0)) * (4 * x(1) - 2) + x(2) + 0.2 * g();
};

TEST_CASE("chosen terms invent no interactions") {
  const Rows rows(200, 3, GENERATE(1U, 2U), two_curves);
  const Model model = ev::fit_additive(rows.x, rows.t);
  CHECK(model.terms().size() == 3);
  CHECK(rms_error(model, {500, 3, 3, two_curves}) < 0.34);
}

TEST_CASE("chosen terms find an interaction, and their formula gives the same model") {
  Rows rows(200, 3, 4, interacting);
  const Model model = ev::fit_additive(rows.x, rows.t);
  const Rows fresh(1000, 3, 5, interacting);
  CHECK(rms_error(model, fresh) < 0.24);
  CHECK_THAT(coverage(model, fresh), WithinAbs(0.95, 0.035));
  const Model pasted =
      ev::fit_additive(ev::parse_terms(model.formula(), model.inputs()), rows.x, rows.t);
  CHECK(pasted.log_evidence() == model.log_evidence());

  rows.x = (1e-7 * rows.x.array() + 3e-7).colwise().reverse().eval();
  rows.t.reverseInPlace();
  const Model moved = ev::fit_additive(rows.x, rows.t);
  CHECK(moved.formula() == model.formula());
  CHECK_THAT(moved.log_evidence(), WithinAbs(model.log_evidence(), 1e-5));
}

TEST_CASE("copied rows are not taken for detail without noise") {
  const Rows rows(GENERATE(25, 120), 3, 17, two_curves);
  const auto counts = ev::Counts(
      ev::detail::tabulate(rows.t.size(), [](Index i) { return static_cast<double>(1 + i % 5); }));
  const Model model = ev::fit_additive(
      rows.x, rows.t, counts, ev::AdditiveOptions{GENERATE(ev::Noise::even, ev::Noise::automatic)});
  CHECK(ev::warnings(model).empty());
  CHECK(coverage(model, {500, 3, 18, two_curves}) > 0.75);
  CHECK(
      ev::fit_additive({ev::smooth(0), ev::smooth(1)}, rows.x, rows.t, counts).terms()[0].columns <
      20);
}

TEST_CASE("several smooths can grow in one round") {
  const auto fast = [](const VectorXd& x, auto& g) {
    return std::sin(70 * x(0)) + std::sin(60 * x(1)) + 0.1 * g();
  };
  const Rows rows(500, 2, 15, fast);
  const Model model = ev::fit_additive({ev::smooth(0), ev::smooth(1)}, rows.x, rows.t);
  CHECK(rms_error(model, {500, 2, 16, fast}) < 0.14);
}

TEST_CASE("a surface's width gradient matches differences of the evidence") {
  namespace detail = ev::detail;
  const Rows rows(40, 2, 6,
                  [](const VectorXd& x, auto& g) { return std::sin(9 * x(0) * x(1)) + 0.1 * g(); });
  const auto terms = [](double width) {
    return std::vector{ev::surface({0, 1}, 40, {width, 0.6})};
  };
  const auto evidence_at = [&](double width) {
    return ev::fit_additive(terms(width), rows.x, rows.t).log_evidence();
  };

  const ev::AdditiveOptions options = detail::completed({}, 2);
  const detail::Table<double> table = [&](const auto& visit) {
    visit({detail::view_of(rows.x), detail::view_of(rows.t)});
  };
  const detail::Survey<double> survey(table, detail::plan_for<double>(terms(0.5), options, 100),
                                      1e-16);
  const auto layout = detail::TermLayer<double>(survey, options).lay(terms(0.5));
  const auto fit =
      detail::TermFitter<double>(options, 1e-16).fit(layout, table, detail::Effort::full);
  const VectorXd gradient = detail::width_gradient(
      fit, survey.sample, layout.evaluate(detail::view_of(survey.sample.x), 1), options);
  CHECK_THAT(
      gradient(0),
      WithinRel((evidence_at(0.5 * std::exp(1e-3)) - evidence_at(0.5 * std::exp(-1e-3))) / 2e-3,
                1e-3));
}

TEST_CASE("each kind of column gets a fitting term, and identifiers get none") {
  Rows rows(240, 6, 7, [](const VectorXd& /*x*/, auto& g) { return 0.2 * g(); });
  ev::detail::Normals normal(8);
  const VectorXd offsets = ev::detail::tabulate(30, [&](Index /*level*/) { return normal(); });
  for (Index i = 0; i < 240; ++i) {
    const Index subject = i * 7 % 30;
    const double day = std::floor(19000 + 1500 * rows.x(i, 3));
    rows.x.row(i) << static_cast<double>(i + 1), static_cast<double>(i),
        static_cast<double>(100 + subject), day, 5, rows.x(i, 5) < 0.5 ? 0 : 1;
    rows.t(i) += offsets(subject) + std::sin(day * 2 * std::acos(-1.0) / 365.2425) + rows.x(i, 5);
  }
  ev::AdditiveOptions options;
  options.inputs = {{"row"},     {"name", ev::InputKind::category},
                    {"subject"}, {"day", ev::InputKind::date},
                    {"five"},    {"site", ev::InputKind::category}};
  const Model model = ev::fit_additive(rows.x, rows.t, options);
  for (const char* term : {"factor(subject)", "periodic(day, period=year", "factor(site)"})
    CHECK_THAT(model.formula(), ContainsSubstring(term));
  for (const std::string name : {"row", "name", "five"}) {
    CHECK_THAT(model.formula(), !ContainsSubstring('(' + name));
    CHECK_THAT(notes_of(model), ContainsSubstring(name + " was left out"));
  }
  CHECK_THAT(1 / std::sqrt(model.beta()), WithinRel(0.2, 0.15));
}

TEST_CASE("with more columns than rows, the choice does less, says so, and still covers") {
  const auto sparse = [](const VectorXd& x, auto& g) {
    return 3 * std::sin(6 * x(17)) + 3 * x(3) + 0.5 * g();
  };
  const Rows rows(80, 100, 9, sparse);
  const Model model = ev::fit_additive(rows.x, rows.t);
  CHECK_THAT(notes_of(model), ContainsSubstring("share one linear term"));
  CHECK_THAT(model.formula(), ContainsSubstring("smooth(x17"));
  CHECK(coverage(model, {500, 100, 10, sparse}) > 0.85);
}

TEST_CASE("the choice reports progress, stops when asked, and keeps to the memory limit") {
  const Rows rows(150, 3, 11, interacting);
  ev::AdditiveOptions options{ev::Noise::automatic};
  int calls = 0;
  options.progress = [&](const ev::AdditiveProgress& progress) {
    CHECK(progress.steps == ++calls);
    return calls < 3;
  };
  const Model stopped = ev::fit_additive(rows.x, rows.t, options);
  CHECK(calls == 3);
  CHECK(stopped.termination() == ev::Termination::stopped);
  CHECK(stopped.predict_mean(rows.x).allFinite());

  ev::AdditiveOptions tight;
  tight.memory_limit = 64 * 50 * 50;
  const Model model = ev::fit_additive(rows.x, rows.t, tight);
  Index columns = 0;
  for (const auto& term : model.terms()) columns += term.columns;
  CHECK(columns <= 50);
  CHECK_FALSE(model.notes().empty());
}

TEST_CASE("chosen terms bear tiny tables, constant targets and far outliers among the inputs") {
  const Rows few(GENERATE(2, 3, 5, 12), 3, 12, two_curves);
  CHECK(ev::fit_additive(few.x, few.t, {ev::Noise::automatic}).predict_mean(few.x).allFinite());
  const Model flat =
      ev::fit_additive(few.x, VectorXd::Constant(few.t.size(), 3), {ev::Noise::automatic});
  CHECK_THAT(flat.predict_mean(few.x)(0), WithinRel(3.0, 1e-14));
  if (few.t.size() < 12) return;
  Rows rows(200, 2, 13, two_curves);
  rows.x(0, 0) = 1e9;
  CHECK(rms_error(ev::fit_additive(rows.x, rows.t), {500, 2, 14, two_curves}) < 0.36);
}

}  // namespace learnt
