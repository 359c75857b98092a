#include "support/catch.hpp"
#include "support/models.hpp"

#include <evidence/fit_relevance.hpp>

#include <Eigen/SparseCore>

#include <cmath>
#include <vector>

namespace fit_sparse_test {

namespace ev = evidence;
using namespace support;
using ByColumns = Eigen::SparseMatrix<double>;
using ByRows = Eigen::SparseMatrix<double, Eigen::RowMajor, long>;

VectorXd targets_for(const MatrixXd& x, Random& random, double noise) {
  VectorXd t = x * random.normal(x.cols()) + noise * random.normal(x.rows());
  return t.array() + 3;
}

/// About one entry in five is not zero.
Problem scattered(int seed, Index rows, Index cols, double noise = 0.5) {
  Random random(seed);
  MatrixXd x = random.normal(rows, cols);
  for (Index i = 0; i < x.size(); ++i) x(i) *= random.uniform() < 0.2 ? 1 : 0;
  return {x, targets_for(x, random, noise)};
}

/// All levels of factors with 3 and 12 levels, an empty column and a constant one. The rank after
/// centring is 13.
Problem one_hot(int seed, Index rows, double noise) {
  Random random(seed);
  MatrixXd x = MatrixXd::Zero(rows, 17);
  for (Index i = 0; i < rows; ++i) {
    x(i, random.between(0, 2)) = x(i, random.between(3, 14)) = 1;
    x(i, 16) = 0.1;
  }
  return {x, targets_for(x, random, noise)};
}

VectorXd weights_with_zeros(Index rows) {
  Random random(7);
  VectorXd weights(rows);
  for (Index i = 0; i < rows; ++i) weights(i) = i % 7 == 0 ? 0 : random.uniform(0.1, 5);
  return weights;
}

TEST_CASE("a sparse matrix of either order gives the dense fit") {
  const Problem p = GENERATE(scattered(1, 150, 12), scattered(2, 10, 30), one_hot(3, 150, 0.3));
  auto options = with(GENERATE(ev::Intercept::flat, ev::Intercept::none),
                      GENERATE(ev::Solver::automatic, ev::Solver::careful));
  options.standardize = options.solver == ev::Solver::careful;
  const auto dense = ev::fit(p.x, p.t, options);
  const auto sparse = ev::fit(ByColumns(p.x.sparseView()), p.t, options);
  CHECK(difference(sparse, dense, p.x.topRows(5)) < 1e-9);
  CHECK(sparse.spectrum().rank() == dense.spectrum().rank());

  const ev::Precisions weights(weights_with_zeros(p.x.rows()));
  CHECK(difference(ev::fit(ByRows(p.x.sparseView()), p.t, options, weights),
                   ev::fit(p.x, p.t, options, weights), p.x.topRows(5)) < 1e-9);
}

TEST_CASE("a well-conditioned sparse design of many columns needs only its Gram matrix") {
  const Problem p = scattered(16, 300, 40);
  const ev::Precisions weights(weights_with_zeros(300));
  const auto sparse = ev::fit(ByColumns(p.x.sparseView()), p.t, weights);
  CHECK(sparse.spectrum().solver() == ev::Solver::fast);
  CHECK(difference(sparse, ev::fit(p.x, p.t, weights), p.x.topRows(5)) < 1e-10);
}

TEST_CASE("sparse rows keep the digits that a Gram matrix loses") {
  Problem p = one_hot(4, 400, 1e-9);
  on_each_instruction_set([&](int /*set*/) {
    const auto sparse = ev::fit(ByRows(p.x.sparseView()), p.t);
    CHECK(sparse.spectrum().rank() == 13);
    CHECK(relative_error(sparse.beta(), ev::fit(p.x, p.t).beta()) < 1e-5);
    CHECK(1 / std::sqrt(sparse.beta()) == Approx(1e-9).epsilon(0.15));
  });
  p = one_hot(4, 400, 0);
  CHECK(ev::fit(ByRows(p.x.sparseView()), p.t).termination() == ev::Termination::no_noise);

  // Two columns that differ by one part in 1e9, and columns in units from 1e-60 to 1e60.
  p = scattered(5, 200, 7);
  p.x.col(1) = p.x.col(0) + 1e-9 * p.x.col(1);
  const VectorXd expected = ev::fit(p.x, p.t).spectrum().eigenvalues();
  const VectorXd actual = ev::fit(ByRows(p.x.sparseView()), p.t).spectrum().eigenvalues();
  CHECK(relative_error(actual(6), expected(6)) < 1e-6);
  p = scattered(5, 200, 7);
  for (Index j = 0; j < 7; ++j) p.x.col(j) *= std::pow(1e20, j - 3);
  ev::FitOptions options;
  options.standardize = true;
  CHECK(difference(ev::fit(ByRows(p.x.sparseView()), p.t, options), ev::fit(p.x, p.t, options),
                   p.x) < 1e-9);
}

TEST_CASE("a sparse column with a large mean is centred without loss") {
  Problem near_origin = scattered(6, 300, 6);
  Random random(6);
  // Multiples of 1/1024, so that adding 1e12 rounds nothing.
  for (Index i = 0; i < 300; ++i)
    near_origin.x(i, 2) = std::round(random.uniform(-1024, 1024)) / 1024;
  near_origin.t += near_origin.x.col(2);
  MatrixXd x = near_origin.x;
  x.col(2).array() += 1e12;
  x(0, 2) = 0;  // Its row has no weight.
  const ev::Counts counts(weights_with_zeros(300));
  const auto options = with(ev::Intercept::flat, GENERATE(ev::Solver::fast, ev::Solver::careful));
  const auto expected = ev::fit(near_origin.x, near_origin.t, counts);
  const auto model = ev::fit(ByColumns(x.sparseView()), near_origin.t, counts, options);
  CHECK(relative_error(model.posterior().mean(), expected.posterior().mean()) < 1e-11);
  CHECK(relative_error(model.log_evidence(), expected.log_evidence()) < 1e-11);

  x(1, 2) = 0;
  CHECK(difference(ev::fit(ByColumns(x.sparseView()), near_origin.t, counts),
                   ev::fit(x, near_origin.t, counts), x) < 1e-9);
}

TEST_CASE("groups, ARD, several targets and streams take sparse rows") {
  const Problem p = one_hot(8, 200, 0.3);
  const ByRows x = p.x.sparseView();
  const std::vector<ev::Group> groups{{"first", {0, 1, 2}}};
  CHECK(relative_error(ev::fit_groups(x, p.t, groups).predict_mean(p.x),
                       ev::fit_groups(p.x, p.t, groups).predict_mean(p.x)) < 1e-7);
  const Problem q = scattered(9, 200, 10);
  CHECK(relative_error(ev::fit_ard(ByColumns(q.x.sparseView()), q.t).log_evidence(),
                       ev::fit_ard(q.x, q.t).log_evidence()) < 1e-9);

  MatrixXd both(200, 2);
  both << q.t, p.t;
  const auto dense = ev::fit(p.x, p.t);
  CHECK(difference(ev::fit_targets(x, both)[1], dense, p.x) < 1e-9);

  ev::SufficientStatistics<double> statistics(17);
  statistics.add(x.topRows(5), p.t.head(5));
  statistics.add(p.x.middleRows(5, 45), p.t.segment(5, 45));
  statistics.add(x.middleRows(50, 70), p.t.segment(50, 70));
  statistics.add(ByColumns(x).bottomRows(80), p.t.tail(80));
  CHECK(difference(model_of(statistics), dense, p.x) < 1e-9);
  CHECK(model_of(statistics).spectrum().rank() == 13);
}

TEST_CASE("sparse storage of every kind is read") {
  const Problem p = scattered(10, 60, 4);
  const auto dense = ev::fit(p.x, p.t);
  ByColumns roomy = p.x.sparseView();
  roomy.reserve(std::vector<int>(4, 9));
  REQUIRE_FALSE(roomy.isCompressed());
  CHECK(difference(ev::fit(roomy, p.t), dense, p.x) < 1e-10);
  const ByColumns transposed = roomy.transpose();
  CHECK(difference(ev::fit(transposed.transpose(), p.t), dense, p.x) < 1e-10);
  CHECK(difference(ev::fit(p.x.sparseView(), p.t), dense, p.x) < 1e-10);
  const ev::PolynomialBasis<double> cubic(3);
  CHECK(difference(ev::fit(cubic, roomy.col(1), p.t), ev::fit(cubic, p.x.col(1), p.t), p.x.col(1)) <
        1e-10);
  const Problem full = linear_problem(10, 300, 20);
  CHECK(difference(ev::fit(ByColumns(full.x.sparseView()), full.t), ev::fit(full.x, full.t),
                   full.x) < 1e-10);
  CHECK(ev::fit(ByColumns(60, 4), p.t).termination() == ev::Termination::no_signal);
}

TEST_CASE("sparse rows are predicted as dense ones are") {
  Problem p = scattered(13, 80, 6);
  p.x.col(4).array() += 1e9;
  const auto model = ev::fit(p.x, p.t);
  const auto expected = model.predict(p.x);
  ByColumns x = p.x.sparseView();
  CHECK(model.predict(x).variance() == expected.variance());
  CHECK(relative_error(model.predict_mean(x), expected.mean()) < 1e-14);
  CHECK(relative_error(model.posterior().predict_mean(ByRows(x)), expected.mean()) < 1e-14);
  const auto ard = ev::fit_ard(p.x, p.t);
  CHECK(relative_error(ard.predict_mean(x), ard.predict(p.x).mean()) < 1e-14);
  x.coeffRef(7, 1) = NAN;
  CHECK_THROWS_SAYING(model.predict_mean(x), ev::InvalidArgument, "NaN at row 7, column 1");
}

TEST_CASE("a large sparse Gram matrix, summed a block at a time, equals the plain sum") {
  constexpr Index cols = 400;
  constexpr Index rows = 50;
  Random random(14);
  ev::detail::SparseBlock<double> block{{0}, {}, {}};
  const VectorXd weights = weights_with_zeros(rows);
  MatrixXd expected = MatrixXd::Zero(cols, cols);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = random.between(0, 499); j < cols; j += random.between(1, 99)) {
      block.columns.push_back(j);
      block.values.push_back(random.uniform(-1, 1));
    }
    block.starts.push_back(static_cast<Index>(block.columns.size()));
    for (Index a = block.start(i); a < block.start(i + 1); ++a) {
      for (Index b = block.start(i); b < block.start(i + 1); ++b) {
        expected(block.column(a), block.column(b)) += weights(i) * block.value(a) * block.value(b);
      }
    }
  }
  ev::detail::SparseGram<double> gram(cols);
  gram.add(block, weights.data(), rows);
  double error = 0;
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i <= j; ++i) error = std::max(error, std::abs(gram(i, j) - expected(i, j)));
  }
  CHECK(error < 1e-14);
}

TEST_CASE("many blocks of sparse rows, on two threads, give the dense fit") {
  const Problem p = one_hot(15, 20'000, 0.3);
  ev::FitOptions options;
  options.threads = 2;
  const ByColumns x = p.x.sparseView();
  const auto model = ev::fit(x, p.t, options);
  CHECK(difference(model, ev::fit(p.x, p.t), p.x.topRows(50)) < 1e-9);
  CHECK(relative_error(model.predict_mean(x), model.predict_mean(p.x)) < 1e-13);
}

TEST_CASE("bad sparse input is named") {
  Problem p = scattered(11, 60, 4);
  ByColumns x = p.x.sparseView();
  CHECK_THROWS_SAYING(ev::fit(x, p.t.head(9)), ev::InvalidArgument, "X is 60 x 4 and t is 9 x 1");
  CHECK_THROWS_SAYING(ev::fit(ByColumns(1e305 * x), p.t), ev::InvalidArgument,
                      "column 0 of X is too large");
  x.coeffRef(41, 2) = NAN;
  CHECK_THROWS_SAYING(ev::fit(x, p.t), ev::InvalidArgument, "NaN at row 41, column 2");
  p.t(3) = HUGE_VAL;
  CHECK_THROWS_SAYING(ev::fit(x, p.t), ev::InvalidArgument, "t must be finite");
  std::swap(x.innerIndexPtr()[0], x.innerIndexPtr()[1]);
  CHECK_THROWS_SAYING(ev::fit(x, p.t), ev::InvalidArgument, "ascending indices");
}

TEST_CASE("B-splines are summed from their four entries a row") {
  Random random(12);
  const MatrixXd x = random.normal(300, 3);
  const VectorXd t =
      x.col(0).array().sin() + x.col(2).array().square() + 0.1 * random.normal(300).array();
  const ev::BSplineBasis<double> spline(40, {-2, 2});
  const auto first = ev::select_inputs(spline, {0}, 3);
  const auto nested = ev::select_inputs(ev::select_inputs(spline, {0}, 2), {2, 0}, 3);
  const auto sum =
      ev::concatenate(first, ev::select_inputs(ev::LinearBasis<double>(), {1}, 3), nested);
  for (const ev::AnyBasis<double>& basis : std::vector<ev::AnyBasis<double>>{first, sum}) {
    REQUIRE(ev::detail::Design<double>("X", ev::detail::view_of(x), &basis).is_sparse());
    const auto model = ev::fit(basis, x, t);
    const auto dense = ev::fit(basis.evaluate(x), t);
    CHECK(model.spectrum().rank() == dense.spectrum().rank());
    CHECK(relative_error(model.log_evidence(), dense.log_evidence()) < 1e-10);
    CHECK(relative_error(model.posterior().mean(), dense.posterior().mean()) < 1e-9);
  }
}

}  // namespace fit_sparse_test
