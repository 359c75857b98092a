#include <evidence/additive/detail/terms/spline.hpp>

#include "support/catch.hpp"
#include "support/models.hpp"

#include <algorithm>
#include <vector>

namespace spline_test {

namespace ev = evidence;
using namespace support;

/// Ascending knots, whose gaps differ more as `unevenness` grows.
VectorXd knots_of(Random& random, Index count, double unevenness) {
  VectorXd knots = (unevenness * random.normal(count)).array().exp();
  for (Index i = 1; i < count; ++i) knots(i) += knots(i - 1);
  return knots;
}

/// Every knot, its two neighbouring numbers, and places within and beyond the knots.
std::vector<double> places_among(Random& random, const VectorXd& knots) {
  const double span = knots.maxCoeff() - knots.minCoeff();
  std::vector<double> places;
  for (const double knot : knots) {
    places.insert(places.end(), {knot, std::nextafter(knot, -1e300), std::nextafter(knot, 1e300),
                                 knots(0) + span * random.uniform(-0.5, 1.5)});
  }
  return places;
}

TEST_CASE("the grid finds the intervals that a binary search does") {
  const Index count = GENERATE(2, 3, 20, 200);
  const double unevenness = GENERATE(0.0, 1.0, 4.0);
  Random random(5);
  const VectorXd knots = knots_of(random, count, unevenness);
  const std::vector<double> places = places_among(random, knots);

  std::vector<Index> expected;
  expected.reserve(places.size());
  for (const double u : places)
    expected.push_back(std::upper_bound(knots.begin() + 1, knots.end() - 1, u) - knots.begin() - 1);
  std::vector<Index> found(places.size());
  ev::detail::IntervalGrid<double>(knots).find(knots, places.data(), 4 * count, found.data());
  CHECK(found == expected);
}

TEST_CASE("every instruction set gives B-splines that sum to one and match the portable ones") {
  const Index degree = GENERATE(1, 3);
  Random random(6);
  const VectorXd knots = knots_of(random, 12, 1);
  const std::vector<double> places = places_among(random, knots);
  const ev::detail::Spline<double> spline(degree, knots);

  std::vector<MatrixXd> results;
  on_each_instruction_set([&](int /*set*/) {
    MatrixXd values(4, 4 * knots.size());
    std::vector<Index> firsts(places.size());
    spline.values_at(places.data(), values.cols(), values.data(), 4, firsts.data());
    results.emplace_back(values.topRows(degree + 1));
  });
  for (const MatrixXd& values : results) {
    CHECK((values.colwise().sum().array() - 1).abs().maxCoeff() < 1e-12);
    CHECK(relative_error(values, results.front()) < 1e-14);
  }
}

}  // namespace spline_test
