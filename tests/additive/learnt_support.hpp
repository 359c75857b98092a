#pragma once

#include "support/catch.hpp"

#include <evidence/fit_additive.hpp>

#include <cmath>
#include <cstdint>

namespace learnt {

namespace ev = evidence;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Model = ev::AdditiveModel<double>;

/// Inputs that are uniform on [0, 1], and targets.
struct Rows {
  MatrixXd x;
  VectorXd t;

  /// target(row of x, g), where each g() is a standard normal number.
  template <class Target>
  Rows(Index rows, Index inputs, std::uint64_t seed, const Target& target)
      : x(rows, inputs), t(rows) {
    ev::detail::Normals normal(seed);
    for (Index i = 0; i < rows; ++i) {
      VectorXd row(inputs);
      for (Index j = 0; j < inputs; ++j)
        x(i, j) = row(j) = std::erfc(normal() / std::sqrt(2.0)) / 2;
      t(i) = target(row, normal);
    }
  }
};

inline double coverage(const Model& model, const Rows& rows) {
  const auto interval = model.predict(rows.x).interval(0.95);
  double inside = 0;
  for (Index i = 0; i < rows.t.size(); ++i)
    inside += interval.lower()(i) <= rows.t(i) && rows.t(i) <= interval.upper()(i) ? 1 : 0;
  return inside / static_cast<double>(rows.t.size());
}

inline double rms_error(const Model& model, const Rows& rows) {
  return (model.predict_mean(rows.x) - rows.t).norm() /
         std::sqrt(static_cast<double>(rows.t.size()));
}

inline std::string notes_of(const Model& model) {
  std::string all;
  for (const std::string& note : model.notes()) all += note + '\n';
  return all;
}

}  // namespace learnt
