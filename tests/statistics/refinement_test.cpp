#include "support/catch.hpp"
#include "support/models.hpp"

#include <array>

namespace refinement_test {

namespace ev = evidence;
using namespace support;

enum class Shape { graded, clustered, nulls, hidden, quiet, exact, unlike, deep, count };

/// Singular values of this shape, up to a common factor.
VectorXd singular_values(Shape shape, Index size, Random& random) {
  const Index few = random.between(1, 9);
  const double decades = shape == Shape::deep ? random.uniform(6, 18) : random.uniform(3, 5.5);
  VectorXd values = VectorXd::Ones(size);
  for (Index i = 0; i < size; ++i) {
    const double place = static_cast<double>(i) / static_cast<double>(size);
    if (shape == Shape::graded || shape == Shape::deep) values(i) = std::pow(10, -decades * place);
    if (shape == Shape::clustered) values(i) = std::pow(10, -decades * std::floor(3 * place) / 2);
  }
  if (shape == Shape::hidden || shape == Shape::unlike)
    values.tail(few) *= std::pow(10, -decades + 1);
  if (shape == Shape::nulls || (shape != Shape::hidden && random.uniform() < 0.5)) {
    values.segment(size / 2, few).setZero();
  }
  return values;
}

/// Tall or wide data of every shape, and some rows that the fit has not seen.
struct Case {
  Shape shape;
  bool is_wide;
  Problem problem;
  MatrixXd fresh;
  ev::FitOptions options;
  VectorXd precisions;

  Case(int seed, Index side)
      : shape(static_cast<Shape>(seed % static_cast<int>(Shape::count))),
        is_wide(seed / 8 % 2 == 1) {
    Random random(seed);
    const Index rows = is_wide ? side : random.between(side + 2, 3 * side);
    const Index cols = is_wide ? random.between(side + 2, 2 * side) : side;
    const VectorXd sigma = singular_values(shape, side, random);
    const MatrixXd sources = random.normal(rows + 3, side);
    const MatrixXd mixing = sigma.asDiagonal() * random.normal(side, cols);
    MatrixXd x =
        ev::detail::product_of(ev::detail::view_of(sources), ev::detail::view_of(mixing), 1);
    for (Index j = 0; j < cols; ++j) {
      x.col(j).array() += random.uniform(-3, 3);
      if (shape == Shape::unlike) x.col(j) *= std::pow(10, random.uniform(-1, 1));
    }
    VectorXd t = x * random.normal(cols);
    if (shape == Shape::hidden) t = 10 * sources.col(side - 1);
    const double noise = shape == Shape::quiet ? 1e-7 : std::pow(10, random.uniform(-4, 1));
    if (shape != Shape::exact) t += noise * random.normal(rows + 3);
    problem = {x.topRows(rows), t.head(rows)};
    fresh = x.bottomRows(3);
    options.intercept = random.uniform() < 0.7 ? ev::Intercept::flat : ev::Intercept::none;
    options.standardize = random.uniform() < 0.2;
    precisions.setOnes(rows);
    if (random.uniform() < 0.3) precisions = random.normal(rows).array().exp();
  }

  ev::Model<double> fit(ev::Solver solver) const {
    ev::FitOptions chosen = options;
    chosen.solver = solver;
    return ev::fit(problem.x, problem.t, chosen, ev::Precisions(precisions));
  }

  ev::Model<double> streamed() const {
    ev::SufficientStatistics<double> statistics(problem.x.cols());
    statistics.add(problem.x, problem.t, ev::Precisions(precisions));
    return {ev::LinearBasis<double>(problem.x.cols()),
            ev::Spectrum<double>(statistics, {options.intercept, options.standardize})};
  }
};

template <class Scalar>
bool is_refined(const ev::Model<Scalar>& model) {
  const auto& data = *ev::detail::Access::state(model.spectrum()).data;
  return data.solver == ev::Solver::careful && data.gram_error > 0;
}

/// The two agree on all that is discrete, and on the rest within their estimated errors.
void check_agreement(const ev::Model<double>& model, const ev::Model<double>& careful,
                     const MatrixXd& fresh) {
  REQUIRE(model.result().rank() == careful.result().rank());
  REQUIRE(model.termination() == careful.termination());
  CHECK(model.result().peaks().size() == careful.result().peaks().size());
  CHECK(model.result().is_accurate() == careful.result().is_accurate());
  const VectorXd ratios =
      model.spectrum().eigenvalues().cwiseQuotient(careful.spectrum().eigenvalues());
  CHECK(relative_error(ratios, VectorXd::Ones(ratios.size())) < 1e-9);
  const MatrixXd v = model.spectrum().eigenvectors();
  const MatrixXd products = ev::detail::gram_of<double>(ev::detail::view_of(v), nullptr, 1);
  CHECK(relative_error(products, MatrixXd::Identity(v.cols(), v.cols())) < 1e-9);
  // The estimates give an order of magnitude. Each search also stops within its own tolerance of
  // the peak.
  const double allowed =
      10 * (model.result().estimated_error() + careful.result().estimated_error()) + 1e-9;
  CHECK(relative_error(model.alpha(), careful.alpha()) < allowed);
  CHECK(relative_error(model.beta(), careful.beta()) < allowed);
  CHECK(relative_error(model.posterior().mean(), careful.posterior().mean()) < allowed);
  // Where the fit is exact, a deviation may be nothing but the route's tolerance times the mean.
  const auto expected = careful.predict(fresh);
  const VectorXd deviations = expected.variance().cwiseSqrt();
  const VectorXd gaps = model.predict(fresh).variance().cwiseSqrt() - deviations;
  CHECK(gaps.norm() < allowed * deviations.norm() + 1e-10 * expected.mean().norm());
}

/// Returns how many of the fit and the stream took the refined route.
int compare_routes(int seed, Index side) {
  CAPTURE(seed, side);
  const Case data(seed, side);
  const auto careful = data.fit(ev::Solver::careful);
  int refined = 0;
  for (const auto& model : {data.fit(ev::Solver::automatic), data.streamed()}) {
    if (!is_refined(model)) continue;
    check_agreement(model, careful, data.fresh);
    ++refined;
  }
  return refined;
}

TEST_CASE("the refined route agrees with the careful one on spectra of every shape") {
  int refined = 0;
  for (int seed = 0; seed < 16; ++seed) refined += compare_routes(seed, 67);
  CHECK(refined >= 12);
}

TEST_CASE("the refined route agrees with the careful one on many spectra", "[.][sweep]") {
  std::array<int, 16> refined{};
  for (int seed = 0; seed < 1600; ++seed) {
    refined.at(static_cast<std::size_t>(seed % 16)) += compare_routes(seed, 67 + seed % 41);
  }
  for (std::size_t kind = 0; kind < refined.size(); ++kind) {
    std::printf("kind %zu: %d of 200 refined\n", kind, refined.at(kind));
  }
}

/// Two factors with all their levels, which leave a null direction each under an intercept.
Problem factors(Index rows = 300) {
  Random random(1);
  Problem problem{MatrixXd::Zero(rows, 70), {}};
  for (Index i = 0; i < rows; ++i) problem.x(i, i % 59) = problem.x(i, 59 + i % 10) = 1;
  problem.x.col(69) = random.normal(rows).cast<float>().cast<double>();
  problem.t = problem.x * random.normal(70) + random.normal(rows);
  return problem;
}

TEST_CASE("every instruction set refines one-hot columns, far from the origin too") {
  Problem problem = factors();
  const auto careful =
      ev::fit(problem.x, problem.t, with(ev::Intercept::flat, ev::Solver::careful));
  problem.x.leftCols(69).array() += GENERATE(0.0, 1e4);
  on_each_instruction_set([&](int set) {
    CAPTURE(set);
    const auto model = ev::fit(problem.x, problem.t);
    CHECK(is_refined(model));
    CHECK(model.result().rank() == 68);
    CHECK(relative_error(model.posterior().mean(), careful.posterior().mean()) < 1e-10);
  });
}

TEST_CASE("the second pass gives one answer over threads, layouts and batches") {
  const Problem problem = factors(4000);
  const auto fit_on = [&](const auto& x, int threads) {
    ev::FitOptions options;
    options.threads = threads;
    return ev::fit(x, problem.t, options);
  };
  const auto alone = fit_on(problem.x, 1);
  CHECK(is_refined(alone));
  const MatrixXd transposed = problem.x.transpose();
  check_agreement(fit_on(transposed.transpose(), 3), alone, problem.x.topRows(2));

  using Source = ev::detail::RowSource<double>;
  const ev::LinearBasis<double> basis(70);
  const Source batches(basis, 1, [&](const Source::Take& take) {
    for (const Index first : {0, 2000}) {
      take(ev::detail::view_of(problem.x).middle_rows(first, 2000),
           ev::detail::view_of(problem.t).middle_rows(first, 2000), {});
    }
  });
  const ev::Model<double> batched(basis, ev::detail::spectrum_of(batches, {}, 1, 1U << 30U));
  CHECK(is_refined(batched));
  check_agreement(batched, alone, problem.x.topRows(2));
}

TEST_CASE("a sample of the rows tells overlapping bumps from narrow ones") {
  const VectorXd x = VectorXd::LinSpaced(512 * 40, 0, 1);
  const auto looks_dependent = [&](double width) {
    const ev::AnyBasis<double> basis =
        ev::GaussianBasis<double>(VectorXd::LinSpaced(40, 0, 1), width);
    return ev::detail::looks_mostly_dependent<double>({"X", ev::detail::view_of(x), &basis});
  };
  CHECK(looks_dependent(0.08));
  CHECK_FALSE(looks_dependent(0.015));
}

TEST_CASE("float rows are refined in double") {
  const Problem problem = factors();
  const auto model = ev::fit(problem.x.cast<float>().eval(), problem.t.cast<float>().eval());
  CHECK(is_refined(model));
  CHECK(model.result().rank() == 68);
  CHECK(relative_error(model.beta(), ev::fit(problem.x, problem.t).beta()) < 1e-5);
}

TEST_CASE("each of several targets is refined, whatever its noise") {
  const Problem problem = factors();
  MatrixXd targets(300, 3);
  targets << problem.t, problem.x.col(3) + 1e-5 * problem.t, problem.x.col(3) - problem.x.col(60);
  const auto models = ev::fit_targets(problem.x, targets);
  const auto careful =
      ev::fit_targets(problem.x, targets, with(ev::Intercept::flat, ev::Solver::careful));
  CHECK(is_refined(models[0]));
  CHECK(models[2].termination() == ev::Termination::no_noise);
  for (std::size_t k = 0; k < 3; ++k) check_agreement(models[k], careful[k], problem.x.topRows(2));
}

TEST_CASE("a direction too faint to refine still counts in the rank") {
  Problem problem = factors();
  problem.x(0, 0) += GENERATE(1e-4, 1e-8, 1e-11);
  CHECK(ev::fit(problem.x, problem.t).result().rank() == 69);
}

TEST_CASE("rounding in large columns does not hide the difference of two small ones") {
  Problem problem = factors();
  problem.x.col(69) *= 1e-4;
  problem.x.col(0) = problem.x.col(69) + 1e-16 * Random(2).normal(300);
  const auto careful =
      ev::fit(problem.x, problem.t, with(ev::Intercept::flat, ev::Solver::careful));
  CHECK(careful.result().rank() == 69);
  CHECK(ev::fit(problem.x, problem.t).result().rank() == 69);
}

}  // namespace refinement_test
