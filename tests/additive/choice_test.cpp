#include "additive/learnt_support.hpp"

#include <string>
#include <utility>
#include <vector>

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
  for (const auto& term : model.terms()) CHECK((term.term.inputs().size() == 1 && term.gamma > 0));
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
  const ev::AdditiveOptions options = detail::completed({}, 2);
  const detail::Table<double> table = [&](const auto& visit) {
    visit({detail::view_of(rows.x), detail::view_of(rows.t)});
  };
  const detail::Survey<double> survey(table, detail::plan_for_choice<double>(options), 1e-16);
  const detail::WidthSearch<double> search(survey, options, survey.sample, std::nullopt);
  const detail::Margin surface =
      detail::Access::state(ev::surface({0, 1}, 0, {}, GENERATE(0.0, 0.5, 1.5)))[0];
  const auto at = [&](Index k, double step) {
    VectorXd logs = Eigen::Vector3d(-0.7, -0.4, 1);
    logs(k) += step;
    return search.at(surface, logs, 40, true);
  };
  for (Index k = 0; k < 3; ++k)
    CHECK_THAT(at(0, 0).gradient(k),
               WithinAbs((at(k, 1e-4).gain - at(k, -1e-4).gain) / 2e-4, 1e-5));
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

TEST_CASE("numbered shops get a factor, and a counter is kept only if it is a cause") {
  const auto unset = [](const VectorXd& /*x*/, auto& g) { return g(); };
  Rows shops(400, 1, 20, unset);
  const VectorXd noise = Rows(400, 1, 21, unset).t;
  const VectorXd offsets = shops.t;
  for (Index i = 0; i < 400; ++i) {
    shops.x(i) = std::floor(80 * shops.x(i));
    shops.t(i) = offsets(static_cast<Index>(shops.x(i))) + 0.2 * noise(i);
  }
  CHECK(ev::fit_additive(shops.x, shops.t).formula() == "factor(x0)");

  Rows days(100, 2, 22, [](const VectorXd& x, auto& g) { return 3 * x(0) + 0.3 * g(); });
  Rows sorted = days;
  const std::vector<Index> order = ev::detail::descending_order(days.t);
  for (Index i = 0; i < 100; ++i) {
    sorted.x(order.data()[i], 1) = static_cast<double>(1000 + 2 * i + i % 2);
    days.x(i, 1) = static_cast<double>(i + 1);
    days.t(i) += 2 * std::sin(days.x(i, 1) / 9);
  }
  CHECK(rms_error(ev::fit_additive(days.x, days.t), days) < 0.35);
  const Model honest = ev::fit_additive(sorted.x, sorted.t);
  CHECK_THAT(honest.formula(), !ContainsSubstring("x1"));
  CHECK_THAT(notes_of(honest),
             ContainsSubstring("x1 was left out: the rows seem to have been sorted"));
}

TEST_CASE("one mistyped target does not lead the choice astray") {
  const auto plane = [](const VectorXd& x, auto& g) { return 2 * x(0) - 2 * x(1) + 0.3 * g(); };
  for (unsigned seed = 0; seed < 8; ++seed) {
    Rows rows(60, 3, 30 + seed, plane);
    rows.t(0) = 100;
    const Model model = ev::fit_additive(rows.x, rows.t, {ev::Noise::automatic});
    CHECK(rms_error(model, {200, 3, 29, plane}) < 0.42);
  }
}

TEST_CASE("a far input leaves a chosen model level, with a wider interval") {
  const Rows rows(80, 2, 23, two_curves);
  const Model model = ev::fit_additive(rows.x, rows.t);
  MatrixXd x(2, 2);
  x << 0.5, rows.x.col(1).maxCoeff(), 0.5, 1e6;
  const auto far = model.predict(x);
  CHECK(far.mean()(1) == far.mean()(0));
  CHECK(far.stddev()(1) > 3 * far.stddev()(0));
}

/// Fits target(day, g) on so many days from 1 January 2018, and predicts these later ones.
template <class Target>
std::pair<Model, VectorXd> forecast(Index days, Index step, ev::InputKind kind,
                                    const Target& target, std::vector<double> later) {
  constexpr double start = 17532;
  ev::detail::Normals normal(24);
  const VectorXd x = ev::detail::tabulate(
      days / step, [&](Index i) { return start + static_cast<double>(i * step); });
  const VectorXd t =
      ev::detail::tabulate(x.size(), [&](Index i) -> double { return target(i * step, normal); });
  ev::AdditiveOptions options;
  options.inputs = {{"day", kind}};
  const Model model = ev::fit_additive(x, t, options);
  for (double& day : later) day += start;
  return {model, model.predict_mean(later)};
}

TEST_CASE("a pair of values that never occurred gets a sane prediction") {
  // Holidays fall on days 1 to 5 of the week alone, and differ from one day to the next.
  Rows rows(700, 2, 3, [](const VectorXd& /*x*/, auto& g) { return 0.1 * g(); });
  for (Index i = 0; i < rows.t.size(); ++i) {
    const Index day = i % 7;
    rows.x(i, 0) = static_cast<double>(day);
    rows.x(i, 1) = day > 0 && day < 6 && i % 10 == 0 ? 1 : 0;
    rows.t(i) += rows.x(i, 1) * (day % 2 == 0 ? 1 : -1);
  }
  const Model model = ev::fit_additive(rows.x, rows.t);
  CHECK_THAT(model.predict_one({2.0, 1.0}).mean(), WithinAbs(1, 0.15));
  for (const double day : {0.0, 6.0}) CHECK(std::abs(model.predict_one({day, 1.0}).mean()) < 2);
}

TEST_CASE("a series is forecast from its latest level, with its season and its drift") {
  const ev::InputKind kind = GENERATE(ev::InputKind::date, ev::InputKind::number);
  const auto shifted = [](Index day, auto& g) { return (day < 50 ? 50 : 70) + g(); };
  CHECK_THAT(forecast(60, 1, kind, shifted, {90}).second(0), WithinAbs(70, 2.5));
  const auto weekly = [](Index day, auto& g) {
    return static_cast<double>(day) / 2 + (day % 7 < 2 ? 6 : 0) + g() / 2;
  };
  const VectorXd ahead = forecast(63, 1, kind, weekly, {77, 81}).second;
  CHECK_THAT(ahead(0), WithinAbs(44.5, 1));
  CHECK_THAT(ahead(1), WithinAbs(40.5, 1));
}

TEST_CASE("a day that stands out in each year is a holiday") {
  // Every fifth day meets 22 December in 2018 and in 2019.
  const auto sales = [](Index day, auto& g) { return (day % 365 == 355 ? 157 : 100) + 3 * g(); };
  const auto [model, ahead] = forecast(730, 5, ev::InputKind::date, sales, {1085, 1086});
  CHECK_THAT(model.formula(), ContainsSubstring("holiday(day, on=[12-22])"));
  CHECK_THAT(ahead(0), WithinAbs(100, 3));  // 2020 is a leap year.
  CHECK_THAT(ahead(1), WithinAbs(157, 6));
  CHECK(ev::formula_of(ev::parse_terms(model.formula(), model.inputs()), model.inputs()) ==
        model.formula());
}

TEST_CASE("levels that fan out from a common start get correlated slopes") {
  ev::detail::Normals normal(25);
  MatrixXd x(100, 2);
  VectorXd t(100);
  for (Index level = 0; level < 20; ++level) {
    const double slope = 2 + normal();
    for (Index time = 0; time < 5; ++time) {
      x.row(5 * level + time) << static_cast<double>(time), static_cast<double>(level);
      t(5 * level + time) = slope * static_cast<double>(time) + 0.3 * normal();
    }
  }
  ev::AdditiveOptions options;
  options.inputs = {{"t"}, {"id", ev::InputKind::category}};
  CHECK_THAT(ev::fit_additive(x, t, options).formula(),
             ContainsSubstring("factor(id, slopes=[t])"));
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
