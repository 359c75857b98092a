#pragma once

// The one-alpha model from a singular value decomposition in long double, sharing nothing with the
// library. It is written in variances, v = 1/alpha and noise = 1/beta, so either may be 0.

#include "support/problems.hpp"

#include <evidence/statistics/options.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

namespace support {

class PlainSvd {
 public:
  using Wide = long double;
  using List = std::vector<Wide>;

  struct Options {
    evidence::Intercept intercept;
    bool standardize;
    VectorXd weights;
    bool are_counts;
    VectorXd prior_mean;
  };

  PlainSvd(const Problem& problem, const Options& options)
      : weights_(widened(options.weights)),
        prior_mean_(widened(options.prior_mean)),
        total_(std::accumulate(weights_.begin(), weights_.end(), Wide{0})),
        centred_(options.intercept != evidence::Intercept::none),
        flat_(options.intercept == evidence::Intercept::flat) {
    List target = widened(problem.t);
    target_mean_ = centre_and_weigh(target);
    std::vector<List> columns;
    for (std::size_t j = 0; j < prior_mean_.size(); ++j) {
      List column = widened(problem.x.col(static_cast<Index>(j)));
      means_.push_back(centre_and_weigh(column));
      add(target, -prior_mean_[j], column);
      scales_.push_back(options.standardize ? std::sqrt(total_ / dot(column, column)) : 1);
      for (Wide& entry : column) entry *= scales_[j];
      columns.push_back(column);
    }
    decompose(columns, target);

    freedom_ = (options.are_counts ? total_ : weights_.size()) - (flat_ ? 1 : 0);
    offset_ = freedom_ * std::log(2 * std::acos(Wide{-1})) + (flat_ ? std::log(total_) : 0);
    for (const Wide weight : weights_) offset_ -= options.are_counts ? 0 : std::log(weight);
  }

  Index rank() const { return static_cast<Index>(axes_.size()); }

  /// Along axis i the target is normal with variance noise + v s_i, and elsewhere with the noise's.
  Wide log_evidence(Wide v, Wide noise) const {
    Wide sum = offset_;
    for (const Axis& axis : axes_) {
      const Wide variance = noise + v * axis.eigenvalue;
      sum += std::log(variance) + axis.target * axis.target / variance;
    }
    if (const Wide rest = freedom_ - rank(); rest > 0) {
      sum += rest * std::log(noise) + residual_ / noise;
    }
    return -sum / 2;
  }

  /// The noise variance of highest evidence where v = ratio * noise.
  Wide best_noise(Wide ratio) const {
    Wide sum = residual_;
    for (const Axis& axis : axes_) sum += axis.target * axis.target / (1 + ratio * axis.eigenvalue);
    return sum / freedom_;
  }

  Wide gamma(Wide v, Wide noise) const {
    Wide sum = 0;
    for (const Axis& axis : axes_) sum += v * axis.eigenvalue / (noise + v * axis.eigenvalue);
    return sum;
  }

  /// The mean and the variance of a new target at `x`.
  std::pair<Wide, Wide> predict(const VectorXd& x, Wide v, Wide noise) const {
    List phi = widened(x);
    add(phi, -1, means_);
    Wide mean = target_mean_ + dot(phi, prior_mean_);
    Wide variance = noise + (flat_ ? noise / total_ : 0);
    for (std::size_t j = 0; j < phi.size(); ++j) phi[j] *= scales_[j];
    for (const Axis& axis : axes_) {
      const Wide along = dot(phi, axis.direction);
      const Wide share = v / (noise + v * axis.eigenvalue);
      mean += along * share * std::sqrt(axis.eigenvalue) * axis.target;
      variance += along * along * share * noise;
      add(phi, -along, axis.direction);
    }
    return {mean, variance + v * dot(phi, phi)};
  }

 private:
  struct Axis {
    Wide eigenvalue;  ///< the square of a singular value
    Wide target;      ///< along its left vector
    List direction;   ///< its right vector
  };

  static List widened(const VectorXd& values) {
    return {values.data(), values.data() + values.size()};
  }
  static Wide dot(const List& a, const List& b) {
    return std::inner_product(a.data(), a.data() + a.size(), b.data(), Wide{0});
  }
  static void add(List& sum, Wide factor, const List& term) {
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * term[i];
  }
  static void rotate(List& a, List& b, Wide angle) {
    const Wide cosine = std::cos(angle);
    const Wide sine = std::sin(angle);
    for (std::size_t i = 0; i < a.size(); ++i) {
      const Wide first = a[i];
      a[i] = cosine * first + sine * b[i];
      b[i] = cosine * b[i] - sine * first;
    }
  }

  /// Returns the mean that it took out.
  Wide centre_and_weigh(List& column) const {
    const Wide mean = centred_ ? dot(column, weights_) / total_ : 0;
    for (std::size_t i = 0; i < column.size(); ++i) {
      column[i] = (column[i] - mean) * std::sqrt(weights_[i]);
    }
    return mean;
  }

  /// Hestenes's method: rotate pairs of columns until all are orthogonal.
  void decompose(std::vector<List> columns, List target) {
    std::vector<List> right(columns.size(), List(columns.size()));
    Wide negligible = 0;
    for (std::size_t j = 0; j < columns.size(); ++j) {
      right[j][j] = 1;
      negligible += 1e-27L * dot(columns[j], columns[j]);
    }
    for (bool rotated = true; std::exchange(rotated, false);) {
      for (std::size_t j = 0; j < columns.size(); ++j) {
        for (std::size_t k = 0; k < j; ++k) {
          const Wide a = dot(columns[k], columns[k]);
          const Wide b = dot(columns[j], columns[j]);
          const Wide c = dot(columns[k], columns[j]);
          if (std::min(a, b) < negligible || c * c < 1e-35L * a * b) continue;
          const Wide angle = std::atan(2 * c / (a - b)) / 2;
          rotate(columns[k], columns[j], angle);
          rotate(right[k], right[j], angle);
          rotated = true;
        }
      }
    }
    for (std::size_t j = 0; j < columns.size(); ++j) {
      const Wide eigenvalue = dot(columns[j], columns[j]);
      if (eigenvalue < negligible) continue;
      const Wide product = dot(columns[j], target);
      axes_.push_back({eigenvalue, product / std::sqrt(eigenvalue), right[j]});
      add(target, -product / eigenvalue, columns[j]);
    }
    residual_ = dot(target, target);
  }

  List weights_;
  List prior_mean_;
  Wide total_;
  bool centred_;
  bool flat_;
  List means_;
  List scales_;
  Wide target_mean_ = 0;
  std::vector<Axis> axes_;
  Wide residual_ = 0;
  Wide freedom_ = 0;
  Wide offset_ = 0;  ///< the terms of -2 ln evidence that depend on neither variance
};

}  // namespace support
