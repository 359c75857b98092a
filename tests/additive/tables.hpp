#pragma once

// Seeded tables for the additive tests, and ways to set two fits side by side.

#include "support/catch.hpp"
#include "support/problems.hpp"

#include <evidence/fit_additive.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace additive_support {

namespace ev = evidence;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using ev::detail::tabulate;
using support::Problem;
using support::Random;
using support::relative_error;
using Model = ev::AdditiveModel<double>;
using Terms = std::vector<ev::Term>;

inline constexpr double two_pi = 6.283185307179586;

/// Inputs 0 and 1 are uniform from 0 to 3, 2 and 3 have 4 and 3 levels, and 4 and 5 have 9 uneven
/// values each. Every kind of term finds something in the target.
inline Problem mixed_table(int seed, Index rows, double noise = 0.2) {
  Random random(seed);
  Problem table{MatrixXd(rows, 6), VectorXd(rows)};
  for (Index i = 0; i < rows; ++i) {
    const double a = table.x(i, 0) = random.uniform(0, 3);
    const double b = table.x(i, 1) = random.uniform(0, 3);
    const double g = table.x(i, 2) = static_cast<double>(i % 4);
    const double h = table.x(i, 3) = static_cast<double>(i % 3);
    const double c = table.x(i, 4) = std::pow(1.5, static_cast<double>(random.between(0, 8)));
    const double d = table.x(i, 5) = std::sqrt(static_cast<double>(random.between(0, 8)));
    table.t(i) = std::sin(2 * a) * (1 + g / 3) + b * (1 + h) / 2 + std::cos(3 * g) + g * h / 3 +
                 std::sin(std::log(c)) * d + noise * random.normal(1)(0);
  }
  return table;
}

/// Rows within that table's ranges, beyond them on either side, and at new levels.
inline MatrixXd new_rows() {
  MatrixXd x(7, 6);
  x << 1.1, 2.2, 0, 1, 2.0, 1.5,  //
      0.4, 0.9, 3, 2, 9.0, 2.1,   //
      3.5, 1.0, 1, 0, 40., 1.0,   //
      4.5, -1., 1, 0, 0.5, 4.0,   //
      -0.7, -2., 2, 9, 3.0, 0.5,  //
      3.9, 1.5, 9, 9, 5.0, 2.5,   //
      3.3, 3.6, 9, 1, 4.0, -1.;
  return x;
}

inline Terms terms_of(const std::string& formula, Index columns = 6) {
  std::vector<ev::Input> inputs;
  for (Index j = 0; j < columns; ++j) inputs.push_back({"x" + std::to_string(j)});
  return ev::parse_terms(formula, inputs);
}

inline Model fit(const std::string& formula, const Problem& table,
                 const ev::AdditiveOptions& options = {}) {
  return ev::fit_additive(terms_of(formula, table.x.cols()), table.x, table.t, options);
}

/// t = curve(x) + noise, with x uniform from 0 to 1.
template <class Curve>
Problem curve_table(int seed, Index rows, double noise, const Curve& curve) {
  Random random(seed);
  Problem table{MatrixXd(rows, 1), random.normal(rows)};
  for (Index i = 0; i < rows; ++i)
    table.t(i) = noise * table.t(i) + curve(table.x(i) = random.uniform());
  return table;
}

/// Row i is the table's row place(i).
template <class Place>
Problem picked(const Problem& table, Index rows, const Place& place) {
  return {tabulate(rows, table.x.cols(), [&](Index i, Index j) { return table.x(place(i), j); }),
          tabulate(rows, [&](Index i) { return table.t(place(i)); })};
}

inline Problem repeated(const Problem& table, const VectorXd& counts) {
  std::vector<Index> rows;
  for (Index i = 0; i < counts.size(); ++i)
    rows.insert(rows.end(), static_cast<std::size_t>(counts(i)), i);
  return picked(table, static_cast<Index>(rows.size()), [&](Index i) { return rows.data()[i]; });
}

inline double difference(const ev::Prediction<double>& a, const ev::Prediction<double>& b) {
  return std::max(relative_error(a.mean(), b.mean()), relative_error(a.variance(), b.variance()));
}

inline double rms(const VectorXd& values) {
  return values.norm() / std::sqrt(static_cast<double>(values.size()));
}

}  // namespace additive_support
