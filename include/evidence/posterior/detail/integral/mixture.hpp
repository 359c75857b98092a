#pragma once

#include <evidence/posterior/detail/integral/quadrature.hpp>
#include <evidence/posterior/detail/student.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

namespace evidence::detail {

/// What the predictive at every row shares. At node j it is Student's t with 2k degrees of freedom,
/// centre m_N(r_j)'phi and squared scale (1 / precision + phi'(Phi'Phi + r_j I)^-1 phi) / beta_j.
/// In internal units.
template <class Real>
struct Mixture {
  SpectrumState<Real> spectrum;
  StudentT<Real> student;
  std::vector<Node<Real>> nodes;  ///< those whose weight counts
  Matrix<Real> means;             ///< V'm_N(r_j), a column for each node
  Matrix<Real> variances;         ///< 1 / (alpha_j + beta_j s_i), likewise
  /// Posterior means, perhaps infinite, of 1 / (alpha + beta s_i), 1 / alpha and 1 / beta.
  Vector<Real> axis_variance;
  Real unseen_variance;
  Real noise_variance;

  Mixture(SpectrumState<Real> state, const Rule<Real>& rule)
      : spectrum(std::move(state)),
        student(2 * rule.shape),
        unseen_variance(rule.weight_variance * student.variance()),
        noise_variance(rule.noise_variance * student.variance()) {
    for (const Node<Real>& node : rule.nodes) {
      if (node.weight > epsilon<Real> / 4) nodes.push_back(node);
    }
    const Vector<Real>& s = spectrum.data->eigenvalues;
    require_memory<Real>("the mixture", 2 * static_cast<double>(s.size() * size()),
                         spectrum.data->memory_limit);
    means.resize(s.size(), size());
    variances.resize(s.size(), size());
    axis_variance.setZero(s.size());
    for (Index i = 0; i < s.size(); ++i) {
      const Real projection = spectrum.target->components(i) * std::sqrt(s(i));
      for (Index j = 0; j < size(); ++j) {
        const Point<Real>& point = node(j).point;
        means(i, j) = projection / (s(i) + point.ratio());
        variances(i, j) = 1 / (point.alpha + point.beta * s(i));
      }
      for (const auto& [point, weight] : rule.nodes) {
        axis_variance(i) += weight / (point.alpha + point.beta * s(i));
      }
      axis_variance(i) *= student.variance();
    }
  }

  Index size() const { return static_cast<Index>(nodes.size()); }
  const Node<Real>& node(Index j) const { return nodes[static_cast<std::size_t>(j)]; }

  /// Of the targets.
  Real unit() const { return std::ldexp(Real{1}, spectrum.target->exponent); }
};

/// The mixture at one row, in internal units.
template <class Real>
class RowMixture {
 public:
  explicit RowMixture(const Mixture<Real>& mixture) : student_(&mixture.student) {
    for (const Node<Real>& node : mixture.nodes) parts_.push_back({node.weight, 0, 0, 0});
  }

  void place(Index j, Real centre, Real squared_scale) {
    Part& part = parts_[static_cast<std::size_t>(j)];
    part.centre = centre;
    part.scale = std::sqrt(std::min(squared_scale, std::numeric_limits<Real>::max()));
    part.sharpness = 1 / std::max(part.scale, std::numeric_limits<Real>::min());
  }

  Real mean() const {
    Real sum = 0;
    for (const Part& part : parts_) sum += part.weight * part.centre;
    return sum;
  }

  /// The variance of the centres.
  Real scatter() const {
    const Real middle = mean();
    Real sum = 0;
    for (const Part& part : parts_) sum += part.weight * squared(part.centre - middle);
    return sum;
  }

  Real log_density(Real x) const {
    Real top = -std::numeric_limits<Real>::max();
    Real sum = 0;
    for (const Part& part : parts_) {
      const Real height = student_->log_density((x - part.centre) * part.sharpness);
      if (height > top) {
        sum *= std::exp(top - height);
        top = height;
      }
      sum += part.weight * part.sharpness * std::exp(height - top);
    }
    return top + std::log(sum);
  }

  /// The tail at x of the variable times `side`, which is 1 or -1.
  Tail<Real> tail(Real side, Real x) const {
    Tail<Real> sum;
    for (const Part& part : parts_) {
      const Tail<Real> one = student_->tail((x - side * part.centre) * part.sharpness);
      sum.mass += part.weight * one.mass;
      sum.density += part.weight * one.density * part.sharpness;
      sum.slope += part.weight * one.slope * part.sharpness * part.sharpness;
    }
    return sum;
  }

  /// The point with `mass` beyond it on that side, where z is the same point of a standard part.
  /// It lies between the parts' own.
  Real quantile(Real side, Real mass, Real z) const {
    Bracket<Real> bracket{infinity<Real>, -infinity<Real>, 0, 0};
    Real heaviest = 0;
    Real guess = 0;
    for (const Part& part : parts_) {
      const Real own = side * part.centre + z * part.scale;
      bracket.low = std::min(bracket.low, own);
      bracket.high = std::max(bracket.high, own);
      guess += part.weight * own;
      if (part.weight <= heaviest) continue;
      heaviest = part.weight;
      bracket.centre = side * part.centre;
      bracket.width = part.scale;
    }
    return side * solve_tail([&](Real x) { return tail(side, x); }, mass, bracket, guess);
  }

 private:
  struct Part {
    Real weight;
    Real centre;
    Real scale;
    Real sharpness;  ///< 1 / scale
  };

  const StudentT<Real>* student_;
  std::vector<Part> parts_;
};

}  // namespace evidence::detail
