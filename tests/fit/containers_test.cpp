#include "support/catch.hpp"
#include "support/models.hpp"

#include <evidence/fit_relevance.hpp>

#include <array>
#include <type_traits>
#include <vector>

namespace fit_containers_test {

namespace ev = evidence;
using namespace support;
using Numbers = std::vector<double>;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Numbers numbers_of(const VectorXd& values) {
  return {values.data(), values.data() + values.size()};
}

std::vector<Numbers> rows_of(const MatrixXd& x) {
  std::vector<Numbers> rows;
  for (Index i = 0; i < x.rows(); ++i) rows.push_back(numbers_of(x.row(i)));
  return rows;
}

TEST_CASE("every fit takes vectors of numbers and of rows") {
  const Problem p = linear_problem(1, 30, 3);
  const auto x = rows_of(p.x);
  const Numbers t = numbers_of(p.t);
  const auto expected = ev::fit(p.x, p.t);
  CHECK(difference(ev::fit(x, t), expected, p.x) == 0);
  CHECK(difference(ev::fit(x, p.t, {ev::Intercept::flat}), expected, p.x) == 0);
  CHECK(difference(ev::fit_targets(p.x, rows_of(p.t))[0], expected, p.x) == 0);
  CHECK(ev::fit_ard(x, t).log_evidence() == ev::fit_ard(p.x, p.t).log_evidence());
  CHECK(ev::fit_groups(x, t, {{"a", {0}}}).log_evidence() ==
        ev::fit_groups(p.x, p.t, {{"a", {0}}}).log_evidence());
  CHECK(ev::fit_rvm(ev::GaussianKernel{2}, x, t).log_evidence() ==
        ev::fit_rvm(ev::GaussianKernel{2}, p.x, p.t).log_evidence());
  CHECK(difference(ev::fit(x, t, ev::Counts(Numbers(30, 2)), ev::PriorMean(Numbers(3, 1))),
                   ev::fit(p.x, p.t, ev::Counts(VectorXd::Constant(30, 2)),
                           ev::PriorMean(VectorXd::Ones(3))),
                   p.x) == 0);

  std::vector<std::array<double, 3>> arrays;
  std::vector<Eigen::Vector3d> vectors;
  ev::SufficientStatistics<double> statistics(3);
  for (const Numbers& row : x) {
    statistics.add_row(row, t[arrays.size()]);
    arrays.push_back({row[0], row[1], row[2]});
    vectors.emplace_back(row[0], row[1], row[2]);
  }
  CHECK(difference(ev::fit(arrays, t), expected, p.x) == 0);
  CHECK(difference(ev::fit(vectors, t), expected, p.x) == 0);
  CHECK(difference(model_of(statistics), expected, p.x) < 1e-10);

  const ev::PolynomialBasis cubic(3);
  const Numbers inputs = numbers_of(p.x.col(0));
  CHECK(difference(ev::fit(cubic, inputs, t), ev::fit(cubic, p.x.col(0), p.t), p.t) == 0);
  CHECK(cubic.evaluate(inputs) == cubic.evaluate(p.x.col(0)));

  CHECK(expected.predict(x).variance() == expected.predict(p.x).variance());
  CHECK(expected.predict_one(x[4]).mean() == expected.predict_one(p.x.row(4)).mean());
  CHECK(expected.predict(std::vector<Numbers>()).size() == 0);
  statistics.add(std::vector<Numbers>(), Numbers());
  CHECK(statistics.rows() == 30);
  const auto curve = ev::fit_ard(cubic, inputs, t);
  CHECK(curve.predict(inputs).mean() == curve.predict(p.x.col(0)).mean());
}

TEST_CASE("ragged, empty and transposed inputs are named") {
  const Problem p = linear_problem(2, 30, 3);
  auto x = rows_of(p.x);
  x[17].pop_back();
  CHECK_THROWS_SAYING(ev::fit(x, p.t), ev::InvalidArgument,
                      "row 17 (counted from 0) has 2 entries and row 0 has 3");
  CHECK_THROWS_SAYING(ev::fit(std::vector<Numbers>(), Numbers()), ev::InvalidArgument, "no rows");
  const char* const shapes = "X is 3 x 30 and t is 30 x 1. A row is a sample, so transpose X";
  CHECK_THROWS_SAYING(ev::fit(p.x.transpose(), p.t), ev::InvalidArgument, shapes);
  CHECK_THROWS_SAYING(ev::fit(ev::PolynomialBasis(2, 3), p.x.transpose(), p.t), ev::InvalidArgument,
                      shapes);
  CHECK_THROWS_SAYING(ev::fit_ard(p.x.transpose(), p.t), ev::InvalidArgument, shapes);
  CHECK_THROWS_SAYING(ev::fit_rvm(ev::GaussianKernel{1}, p.x.transpose(), p.t), ev::InvalidArgument,
                      shapes);
  CHECK_THROWS_SAYING(ev::fit(p.x, p.t).predict(p.x.transpose()), ev::InvalidArgument,
                      "It is 3 x 30");
}

TEST_CASE("a slice gives the fit of its copy") {
  const Problem p = linear_problem(3, 40, 3);
  RowMajor table(40, 4);
  table << p.x, p.t;
  const auto even = Eigen::seq(0, 39, 2);
  const auto inputs = Eigen::seq(0, 2);
  MatrixXd x(20, 3);
  VectorXd t(20);
  for (Index i = 0; i < 20; ++i) {
    x.row(i) = p.x.row(2 * i);
    t(i) = p.t(2 * i);
  }
  const auto expected = ev::fit(x, t);
  CHECK(difference(ev::fit(p.x(even, inputs), p.t(even)), expected, x) == 0);
  CHECK(difference(ev::fit(table(even, inputs), table(even, 3)), expected, x) == 0);
  CHECK(ev::PriorMean(table(even, 3)).values() == t);
  CHECK(ev::LinearBasis(1).evaluate(table(even, 3)) == t);
  CHECK(ev::SigmoidBasis(table(even, 3), 1).centers() == t);

  MatrixXd folded(20, 2);
  folded << p.x.col(1).head(20), p.x.col(1).tail(20);
  CHECK(difference(ev::fit(table.col(1).reshaped(20, 2), t), ev::fit(folded, t), folded) == 0);
}

TEST_CASE("stored data is read in place") {
  using Argument = ev::detail::Argument<double>;
  const RowMajor table = RowMajor::Ones(6, 4);
  const Numbers numbers(5);
  CHECK(Argument(table.col(1).tail(3).array()).view().data == &table(3, 1));
  CHECK(Argument(table.bottomRows(2).transpose()).view().data == &table(4, 0));
  CHECK(Argument(Eigen::Ref<const RowMajor>(table)).view().data == table.data());
  CHECK(Argument(numbers).view().data == numbers.data());
}

template <class Scalar, template <class> class Basis, class Given>
constexpr bool is_of(const Basis<Given>& /*basis*/) {
  return std::is_same_v<Scalar, Given>;
}

TEST_CASE("a basis deduces its scalar, and is of double by default") {
  CHECK(is_of<double>(ev::LinearBasis(3)));
  CHECK(is_of<double>(ev::ConstantBasis()));
  CHECK(is_of<double>(ev::PolynomialBasis(3, 2)));
  CHECK(is_of<double>(ev::PolynomialBasis(3, {0, 1})));
  CHECK(is_of<double>(ev::LegendreBasis(3, {0, 1})));
  CHECK(is_of<double>(ev::BSplineBasis(8, {0, 1})));
  CHECK(is_of<double>(ev::FourierBasis(3, 12)));
  CHECK(is_of<double>(ev::GaussianBasis(9, {0, 1})));
  CHECK(is_of<double>(ev::GaussianBasis(9, {0, 10}, 1)));
  CHECK(is_of<double>(ev::SigmoidBasis(9, ev::Range{0, 10}, 1)));
  CHECK(is_of<double>(ev::FunctionBasis(1, 1, [](const MatrixXd& x) { return x; })));
  CHECK(is_of<double>(ev::LinearSplineBasis(Eigen::Vector2d(0, 1))));
  CHECK(is_of<float>(ev::FourierBasis(3, 12.0F)));
  CHECK(is_of<float>(ev::GaussianBasis(Eigen::Vector2f(0, 1), 1)));
  CHECK(is_of<float>(ev::AnyBasis(ev::LegendreBasis(3, ev::Range{0.0F, 1.0F}))));
}

TEST_CASE("rows that come in batches give the fit of them all") {
  using Source = ev::detail::RowSource<double>;
  Problem p = linear_problem(4, 50, 4);
  p.x.col(3) = p.x.col(0);  // So that the rows are read again.
  const auto read = [&](const Source::Take& take) {
    for (const auto& [first, count] : {std::pair<Index, Index>{0, 0}, {0, 3}, {3, 30}, {33, 17}}) {
      take(ev::detail::view_of(p.x).middle_rows(first, count),
           ev::detail::view_of(p.t).middle_rows(first, count), {});
    }
  };
  const Source source(ev::LinearBasis(4), 1, read);
  CHECK(difference(ev::detail::fit_model(source, {}), ev::fit(p.x, p.t), p.x) < 1e-10);
}

TEST_CASE("standardizing some columns equals dividing them by their deviations") {
  Problem p = linear_problem(5, 50, 3);
  p.x.col(1) *= 1000;
  const double deviation = std::sqrt((p.x.col(1).array() - p.x.col(1).mean()).square().mean());
  MatrixXd scaled = p.x;
  scaled.col(1) /= deviation;
  const auto expected = ev::fit(scaled, p.t);

  ev::SufficientStatistics<double> statistics(3);
  statistics.add(p.x, p.t);
  ev::FitOptions options;
  options.standardized_columns = {false, true, false};
  const auto model = ev::fit(ev::LinearBasis(3), statistics, options);
  CHECK(relative_error(model.alpha(), expected.alpha()) < 1e-10);
  CHECK(relative_error(model.predict(p.x).variance(), expected.predict(scaled).variance()) < 1e-10);
  CHECK(relative_error(model.posterior().mean()(1) * deviation, expected.posterior().mean()(1)) <
        1e-10);
}

}  // namespace fit_containers_test
