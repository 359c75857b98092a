#include "support/catch.hpp"
#include "support/models.hpp"

#include <evidence/evidence.hpp>

namespace outsized_rows_test {

namespace ev = evidence;
using namespace support;

/// Fits t = x'(1, 2, 3) + noise / sqrt(precision), rounded to `Scalar`.
template <class Scalar>
ev::EvidenceResult<Scalar> fit_in(const MatrixXd& x, double noise, ev::Intercept intercept,
                                  const VectorXd& precisions = VectorXd::Ones(200)) {
  const ev::Matrix<Scalar> inputs = x.cast<Scalar>();
  ev::Vector<Scalar> t(200);
  const VectorXd errors = Random(9).normal(200);
  for (Index i = 0; i < 200; ++i) {
    t(i) = static_cast<Scalar>(x(i, 0) + 2 * x(i, 1) + 3 * x(i, 2) +
                               noise * errors(i) / std::sqrt(precisions(i)));
  }
  return ev::fit(inputs, t, with(intercept), ev::Precisions(precisions)).result();
}

template <class Scalar>
bool is_right_or_flagged(const ev::EvidenceResult<Scalar>& result, double noise) {
  const double found = 1 / std::sqrt(static_cast<double>(result.beta()));
  return !result.is_accurate() || (result.rank() == 3 && std::abs(found / noise - 1) < 0.2);
}

TEST_CASE("an outsized entry or row leaves the right noise, or a warning") {
  const auto intercept = GENERATE(ev::Intercept::flat, ev::Intercept::none);
  const Index entries = GENERATE(1, 2, 3);
  const Index row = GENERATE(0, 77);
  for (const double size : {1e3, 1e6, 1e8, 1e12, 1e15, 1e20}) {
    CAPTURE(to_string(intercept), entries, row, size);
    MatrixXd x = Random(1).normal(200, 3);
    x.row(row).head(entries) *= size;
    CHECK(is_right_or_flagged(fit_in<float>(x, 0.1, intercept), 0.1));
    CHECK(is_right_or_flagged(fit_in<float>(x, 1e-3, intercept), 1e-3));
    CHECK(is_right_or_flagged(fit_in<double>(x, 0.1, intercept), 0.1));
    if (size <= 1e8) CHECK(fit_in<double>(x, 0.1, intercept).is_accurate());
  }
}

TEST_CASE("relevance and additive fits do not take an outsized row for an exact fit") {
  MatrixXd x = Random(1).normal(200, 3);
  x.row(77).head(GENERATE(1, 3)) *= 1e20;
  const VectorXd t = x * VectorXd::LinSpaced(3, 1, 3) + 0.1 * Random(9).normal(200);
  const auto check = [](const auto& model) {
    bool is_flagged = false;
    for (const ev::Warning& warning : ev::diagnose(model))
      is_flagged = is_flagged || warning.kind() == ev::WarningKind::few_digits;
    CHECK((is_flagged || std::abs(10 / std::sqrt(model.beta()) - 1) < 0.2));
  };
  check(ev::fit_ard(x, t));
  check(ev::fit_groups(x, t, {{"first", {0}}}));
  check(ev::fit_additive({ev::linear(0), ev::linear({1, 2})}, x, t));
}

TEST_CASE("a stream with an outsized row leaves the right noise, or a warning") {
  const Index entries = GENERATE(1, 2, 3);
  const Index row = GENERATE(0, 77);
  const Index block = GENERATE(1, 40);
  for (const double size : {1e3, 1e8, 1e12, 1e15, 1e20, 1e36}) {
    CAPTURE(entries, row, block, size);
    MatrixXd x = Random(1).normal(200, 3);
    x.row(row).head(entries) *= size;
    const auto statistics_of = [&](double noise) {
      const VectorXd t = x * VectorXd::LinSpaced(3, 1, 3) + noise * Random(9).normal(200);
      ev::SufficientStatistics<double> all(3);
      for (Index i = 0; i < 200; i += block) {
        ev::SufficientStatistics<double> shard(3);
        if (block == 1) shard.add_row(x.row(i), t(i));
        if (block > 1) shard.add(x.middleRows(i, block), t.segment(i, block));
        all += shard;
      }
      return all;
    };
    const ev::LinearBasis<double> basis(3);
    const ev::Model<double> noisy(basis, ev::Spectrum<double>(statistics_of(0.1)));
    CHECK(is_right_or_flagged(noisy.result(), 0.1));
    const auto sparse = ev::fit_ard(basis, statistics_of(0.1));
    CHECK((!sparse.is_accurate() || std::abs(10 / std::sqrt(sparse.beta()) - 1) < 0.2));
    if (size > 1e8) continue;
    CHECK(noisy.is_accurate());
    const ev::Model<double> exact(basis, ev::Spectrum<double>(statistics_of(0)));
    CHECK(exact.termination() == ev::Termination::no_noise);
    CHECK(exact.is_accurate());
  }
}

TEST_CASE("a new value in a column that was constant under standardize is warned of") {
  MatrixXd x = Random(1).normal(300, 3);
  x.col(1).setConstant(0.1);
  ev::FitOptions options;
  options.standardize = true;
  const auto model = ev::fit(x, x.col(0) + Random(2).normal(300), options);
  CHECK(ev::warnings(model, x).empty());
  x(299, 1) = 0.2;
  REQUIRE(ev::diagnose(model, x).size() == 1);
  CHECK(ev::diagnose(model, x)[0].columns() == std::vector<Index>{1});
}

TEST_CASE("precisions over many orders leave the right noise, or a warning") {
  const auto intercept = GENERATE(ev::Intercept::flat, ev::Intercept::none);
  const MatrixXd x = Random(2).normal(200, 3);
  for (const double decades : {6.0, 12.0, 18.0, 36.0}) {
    CAPTURE(to_string(intercept), decades);
    VectorXd spread(200);
    for (Index i = 0; i < 200; ++i)
      spread(i) = std::pow(10, decades * (static_cast<double>(i) / 99.5 - 1));
    VectorXd one_heavy = VectorXd::Ones(200);
    one_heavy(5) = std::pow(10, decades);
    for (const VectorXd& precisions : {spread, one_heavy}) {
      CHECK(is_right_or_flagged(fit_in<float>(x, 0.1, intercept, precisions), 0.1));
      CHECK(is_right_or_flagged(fit_in<double>(x, 0.1, intercept, precisions), 0.1));
    }
  }
}

TEST_CASE("an outsized row among data with no noise raises no warning") {
  MatrixXd x = Random(3).normal(200, 3);
  x.row(4) *= GENERATE(1e2, 1e3);
  const auto narrow = fit_in<float>(x, 0, ev::Intercept::flat);
  CHECK(narrow.termination() == ev::Termination::no_noise);
  CHECK(narrow.is_accurate());
  x.row(4) *= 1e5;
  const auto wide = fit_in<double>(x, 0, ev::Intercept::flat);
  CHECK(wide.termination() == ev::Termination::no_noise);
  CHECK(wide.is_accurate());
}

}  // namespace outsized_rows_test
