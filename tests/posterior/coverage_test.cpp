// A fit whose 95% intervals fail badly on new rows must have raised a warning.

#include "support/catch.hpp"
#include "support/models.hpp"

#include <evidence/evidence.hpp>

#include <cmath>
#include <map>
#include <numeric>
#include <string>
#include <vector>

namespace coverage_test {

namespace ev = evidence;
using namespace support;

constexpr Index new_rows = 100;

/// The fitted rows come first. Odd seeds have three weights that matter, and even seeds all.
Problem problem_of(int seed, Index rows, Index cols) {
  Random random(seed);
  Problem p{random.normal(rows + new_rows, cols), {}};
  VectorXd weights = random.normal(cols);
  if (seed % 2 == 1) weights.tail(cols - 3).setZero();
  p.t = p.x * weights.normalized() + (seed % 3 == 0 ? 0.1 : 0.5) * random.normal(p.x.rows());
  return p;
}

template <class Prediction>
double coverage_of(const Prediction& prediction, const VectorXd& t) {
  const auto interval = prediction.interval(0.95);
  return (t.array() >= interval.lower().array() && t.array() <= interval.upper().array())
      .template cast<double>()
      .mean();
}

TEST_CASE("intervals cover new rows, or the fit says why not") {
  const auto shape = GENERATE(table<Index, Index>({{60, 6}, {24, 24}, {16, 40}}));
  const Index rows = std::get<0>(shape);
  const Index cols = std::get<1>(shape);
  std::map<std::string, std::vector<double>> unwarned;
  for (int seed = 0; seed < 6; ++seed) {
    const Problem p = problem_of(seed, rows, cols);
    const MatrixXd x = p.x.topRows(rows);
    const VectorXd t = p.t.head(rows);
    const MatrixXd fresh = p.x.bottomRows(new_rows);
    const auto record = [&](const std::string& kind, const auto& prediction, bool is_warned) {
      const double coverage = coverage_of(prediction, p.t.tail(new_rows));
      CAPTURE(rows, cols, seed, kind, coverage);
      CHECK((is_warned || coverage >= 0.6));
      if (!is_warned) unwarned[kind].push_back(coverage);
    };
    const auto check = [&](const std::string& kind, const auto& model) {
      record(kind, model.predict(fresh), !ev::warnings(model).empty());
    };
    const auto model = ev::fit(x, t);
    check("one alpha", model);
    check("groups", ev::fit_groups(x, t, {{"first", {0, 1, 2}}}));
    check("unpenalised", ev::fit_groups(x, t, {{"first", {0, 1, 2}, false}}));
    check("ARD", ev::fit_ard(x, t));
    std::vector<Index> all(static_cast<std::size_t>(cols));
    std::iota(all.begin(), all.end(), 0);
    check("given terms", ev::fit_additive({ev::smooth(0), ev::linear(all)}, x, t));
    if (seed < 3) check("automatic", ev::fit_additive(x, t, {ev::Noise::automatic}));
    const double width = std::sqrt(static_cast<double>(cols)) * (seed < 3 ? 2 : 0.5);
    check("RVM", ev::fit_rvm(ev::GaussianKernel{width}, x, t));
    ev::RelevanceOptions advised;  // What its warning advises must work.
    advised.threshold = 3;
    check("RVM at a threshold", ev::fit_rvm(ev::GaussianKernel{width}, x, t, advised));
    record("exact", model.predict_exact(fresh), false);
    if (model.termination() != ev::Termination::converged) continue;
    ev::OnlinePosterior<double> online(cols, model.result().hyperparameters());
    for (Index i = 0; i < rows; ++i) online.update(x.row(i), t(i));
    for (Index i = 0; i < 3; ++i) {
      CHECK_THAT(online.predict_one(fresh.row(i)).stddev(),
                 WithinAbs(model.predict_one(fresh.row(i)).stddev(), 1e-8));
    }
  }
  for (const auto& entry : unwarned) {
    const std::vector<double>& found = entry.second;
    const Eigen::Map<const VectorXd> all(found.data(), static_cast<Index>(found.size()));
    CAPTURE(rows, cols, entry.first);
    CHECK(all.mean() >= (all.size() >= 3 ? 0.85 : 0.75));
  }
  // Warning of everything would pass the checks above, so tall fits must go without.
  if (rows > 2 * cols) CHECK(unwarned["one alpha"].size() + unwarned["ARD"].size() == 12);
}

TEST_CASE("a wide fit with little signal is not taken for uneven noise") {
  Random random(GENERATE(1, 2, 3));
  const MatrixXd x = random.normal(150, 600);
  const VectorXd t = random.normal(150) + 0.02 * x.rowwise().sum();
  for (const ev::Warning& warning : ev::diagnose(ev::leave_one_out(ev::fit(x, t), x, t))) {
    CHECK(warning.kind() != ev::WarningKind::uneven_noise);
  }
}

TEST_CASE("a smooth kernel on few rows is not taken for chance") {
  Random random(GENERATE(1, 2, 3));
  const VectorXd x = VectorXd::LinSpaced(30, -1, 1);
  const VectorXd t = (9 * x).array().sin() + 0.05 * random.normal(30).array();
  CHECK(ev::warnings(ev::fit_rvm(ev::GaussianKernel{0.25}, x, t)).empty());
}

}  // namespace coverage_test
