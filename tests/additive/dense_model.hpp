#pragma once

// An additive model as one N x N Gaussian. Each prior is a covariance function, built from its
// definition and with none of the library's bases or transforms.

#include "additive/tables.hpp"

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>
#include <vector>

namespace additive_support {

/// For each part of a term, its covariance among all points when alpha is 1.
using Kernels = std::vector<MatrixXd>;

inline Kernels times(const Kernels& left, const Kernels& right) {
  Kernels products;
  for (const MatrixXd& a : left) {
    for (const MatrixXd& b : right) products.emplace_back(a.cwiseProduct(b));
  }
  return products;
}

inline MatrixXd product(const MatrixXd& a, const MatrixXd& b) { return a * b; }
inline MatrixXd transposed(const MatrixXd& a) { return a.transpose(); }
inline MatrixXd identity(Index size) { return MatrixXd::Identity(size, size); }
inline MatrixXd inverse(const MatrixXd& a) {
  return Eigen::LLT<MatrixXd>(a).solve(identity(a.rows()));
}
inline MatrixXd sandwich(const MatrixXd& a, const MatrixXd& b) {
  return product(product(a, b), transposed(a));
}
inline MatrixXd outer(const MatrixXd& a) { return product(a, transposed(a)); }

/// The fitted rows, and after them some new ones.
class Points {
 public:
  Points(const MatrixXd& fitted, const MatrixXd& fresh)
      : rows_(fitted.rows()),
        x_(tabulate(rows_ + fresh.rows(), fitted.cols(), [&](Index i, Index j) {
          return i < rows_ ? fitted(i, j) : fresh(i - rows_, j);
        })) {}

  const MatrixXd& x() const { return x_; }

  VectorXd standardized(Index j) const {
    const VectorXd centred = product(centring(), x_.col(j));
    return centred / rms(centred.head(rows_));
  }

  /// For an input of few values: the mean of each one's ranks among the values and among the
  /// distinct rows. It is interpolated between them, and held beyond them.
  VectorXd ranks(Index j) const {
    const std::vector<double> values = distinct(x_.col(j));
    // The copies of a row follow it.
    const VectorXd is_first =
        tabulate(rows_, [&](Index i) { return i == 0 || x_.row(i) != x_.row(i - 1) ? 1.0 : 0.0; });
    const auto step = [&](std::size_t k) {
      const auto column = x_.col(j).head(rows_).array();
      const double rows =
          (column == values[k - 1] || column == values[k]).select(is_first, 0).sum();
      return 1 / static_cast<double>(values.size() - 1) + rows / (2 * is_first.sum());
    };
    return tabulate(size(), [&](Index i) {
      double rank = 0;
      for (std::size_t k = 1; k < values.size(); ++k)
        rank += step(k) *
                std::clamp((x_(i, j) - values[k - 1]) / (values[k] - values[k - 1]), 0.0, 1.0);
      return std::sqrt(3) * rank;
    });
  }

  Kernels linear(Index j) const { return {outer(standardized(j))}; }

  Kernels factor(Index j) const {
    return {kernel([&](Index a, Index b) { return x_(a, j) == x_(b, j) ? 1.0 : 0.0; })};
  }

  /// In truncated powers, whose f'' is a broken line: Simpson's rule gives the penalty exactly.
  Kernels smooth(const VectorXd& u, Index functions) const {
    const VectorXd knots = quantiles(u, functions - 2);
    const Index last = knots.size() - 1;
    // Function 0 is (u - first knot)^2, and function j is (u - knot j - 1)^3 where that is
    // positive.
    const auto derivative = [&](int order, Index j, double at) {
      const double d = std::max(at - knots(std::max<Index>(j - 1, 0)), 0.0);
      const double power = j == 0 ? 2 : 3;
      return std::pow(d, power - order) * (order > 0 ? power : 1) * (order > 1 ? power - 1 : 1);
    };
    const MatrixXd penalty = tabulate(last + 1, last + 1, [&](Index i, Index j) {
      const auto f = [&](double at) { return derivative(2, i, at) * derivative(2, j, at); };
      double sum = 0;
      for (Index k = 0; k < last; ++k)
        sum += (knots(k + 1) - knots(k)) *
               (f(knots(k)) + 4 * f((knots(k) + knots(k + 1)) / 2) + f(knots(k + 1))) / 6;
      return sum;
    });
    const MatrixXd values = tabulate(size(), last + 1, [&](Index i, Index j) {
      const double at = std::clamp(u(i), knots(0), knots(last));
      return derivative(0, j, at) + (u(i) - at) * derivative(1, j, at);
    });
    const VectorXd line = product(centring(), u);
    const MatrixXd without_line =
        centring() - kernel([&](Index a, Index b) {
          return b < rows_ ? line(a) * line(b) / line.head(rows_).squaredNorm() : 0;
        });
    return {outer(line), sandwich(product(without_line, values), inverse(penalty)) +
                             beyond(u, knots, integrated)};
  }

  /// Brownian motion at the knots, joined by straight lines.
  Kernels walk(const VectorXd& u, Index count) const {
    const VectorXd knots = quantiles(u, count);
    const MatrixXd within = kernel([&](Index a, Index b) {
      double sum = 0;
      for (Index k = 1; k < knots.size(); ++k) {
        const double length = knots(k) - knots(k - 1);
        const auto share = [&](Index i) {
          return std::clamp((u(i) - knots(k - 1)) / length, 0.0, 1.0);
        };
        sum += length * share(a) * share(b);
      }
      return sum;
    });
    return {centred(within) + beyond(u, knots, brownian)};
  }

  Kernels periodic(Index j, double period, int harmonics) const {
    return {centred(kernel([&](Index a, Index b) {
      double sum = 0;
      for (int h = 1; h <= harmonics; ++h)
        sum += std::cos(two_pi * h * (x_(a, j) - x_(b, j)) / period) / std::pow(h, 4);
      return sum;
    }))};
  }

  /// The Gaussian process itself, which a bump on every row gives exactly.
  Kernels surface(Index j, Index k, double j_width, double k_width) const {
    const VectorXd u = standardized(j) / j_width;
    const VectorXd v = standardized(k) / k_width;
    return {centred(kernel([&](Index a, Index b) {
      return std::exp(-(std::pow(u(a) - u(b), 2) + std::pow(v(a) - v(b), 2)) / 2);
    }))};
  }

  /// What a smooth or a walk on all of input j's range has beyond it.
  MatrixXd past_ends(Index j, bool is_smooth) const {
    const VectorXd u = standardized(j);
    return is_smooth ? beyond(u, quantiles(u, 2), integrated)
                     : beyond(u, quantiles(u, 2), brownian);
  }

  /// The doubt about an effect of variance 1 on the ranks of input j, where that is held.
  MatrixXd held(Index j) const {
    const VectorXd ends = quantiles(x_.col(j), 2);
    const double rate = ranks(j).maxCoeff() / (ends(1) - ends(0));
    return beyond(x_.col(j) * rate, ends * rate,
                  [](double m, double n) { return 4 * std::tanh(m / 2) * std::tanh(n / 2); });
  }

  MatrixXd centred(const MatrixXd& covariance) const { return sandwich(centring(), covariance); }

 private:
  static double brownian(double m, double /*n*/) { return m; }
  static double integrated(double m, double n) { return m * m * (3 * n - m) / 6; }

  Index size() const { return x_.rows(); }

  template <class Entry>
  MatrixXd kernel(const Entry& entry) const {
    return tabulate(size(), size(), entry);
  }

  MatrixXd centring() const {
    return kernel([&](Index a, Index b) {
      return (a == b ? 1 : 0) - (b < rows_ ? 1 / static_cast<double>(rows_) : 0);
    });
  }

  std::vector<double> distinct(const VectorXd& u) const {
    const std::set<double> values(u.data(), u.data() + rows_);
    return {values.begin(), values.end()};
  }

  VectorXd quantiles(const VectorXd& u, Index count) const {
    std::vector<double> values = distinct(u);
    values.erase(
        std::unique(values.begin(), values.end(), [](double a, double b) { return b - a < 1e-12; }),
        values.end());
    const auto last = static_cast<Index>(values.size()) - 1;
    count = std::min(count, last + 1);
    return tabulate(count, [&](Index k) {
      return values
          .data()[std::lround(static_cast<double>(k * last) / static_cast<double>(count - 1))];
    });
  }

  /// covariance(nearer, further) of the distances past the knots, for two points on one side.
  MatrixXd beyond(const VectorXd& u, const VectorXd& knots,
                  double (*covariance)(double, double)) const {
    const auto past = [&](Index i) {
      return u(i) - std::clamp(u(i), knots(0), knots(knots.size() - 1));
    };
    return kernel([&](Index a, Index b) {
      const double m = std::abs(past(a));
      const double n = std::abs(past(b));
      return past(a) * past(b) > 0 ? covariance(std::min(m, n), std::max(m, n)) : 0;
    });
  }

  Index rows_;
  MatrixXd x_;
};

/// t ~ N(F b, K + noise) with a flat prior on b. `prior` is K, and `flat` is F, over all points.
class DenseModel {
 public:
  DenseModel(MatrixXd prior, MatrixXd flat, const VectorXd& noise, VectorXd t)
      : prior_(std::move(prior)), flat_(std::move(flat)), t_(std::move(t)), rows_(t_.size()) {
    const MatrixXd c = tabulate(
        rows_, rows_, [&](Index i, Index j) { return prior_(i, j) + (i == j ? noise(i) : 0); });
    const MatrixXd precision = inverse(c);
    const MatrixXd f = transposed(flat_.topRows(rows_));
    const MatrixXd information = sandwich(f, precision);
    estimator_ = product(inverse(information), product(f, precision));
    projection_ = precision - product(precision, product(transposed(f), estimator_));
    log_evidence_ = -(log_determinant(c) + log_determinant(information) +
                      t_.dot(VectorXd(product(projection_, t_))) +
                      static_cast<double>(rows_ - f.rows()) * std::log(two_pi)) /
                    2;
    noise_ = noise;
  }

  double log_evidence() const { return log_evidence_; }

  /// The effective parameters of a share of the prior.
  double gamma(const MatrixXd& share) const {
    return product(projection_, share.topLeftCorner(rows_, rows_)).trace();
  }

  /// The mean and the covariance of the function at the new points. The mean is H t, and the
  /// covariance is that of its error f - H t.
  std::pair<VectorXd, MatrixXd> predict() const {
    const Index fresh = prior_.rows() - rows_;
    const MatrixXd h = product(prior_.bottomLeftCorner(fresh, rows_), projection_) +
                       product(flat_.bottomRows(fresh), estimator_);
    const MatrixXd error = tabulate(fresh, prior_.rows(), [&](Index i, Index j) {
      return j < rows_ ? -h(i, j) : j - rows_ == i ? 1 : 0;
    });
    return {product(h, t_), sandwich(error, prior_) + sandwich(h, MatrixXd(noise_.asDiagonal()))};
  }

  /// The same for a share of the prior, less its mean over the fitted rows, weighted as they are.
  std::pair<VectorXd, MatrixXd> effect(const MatrixXd& share) const {
    const Index fresh = prior_.rows() - rows_;
    const double total = noise_.cwiseInverse().sum();
    const MatrixXd centring = tabulate(fresh, prior_.rows(), [&](Index i, Index j) {
      return j < rows_ ? -1 / noise_(j) / total : j - rows_ == i ? 1 : 0;
    });
    const MatrixXd cross = product(centring, share.leftCols(rows_));
    return {product(cross, product(projection_, t_)),
            sandwich(centring, share) - sandwich(cross, projection_)};
  }

 private:
  static double log_determinant(const MatrixXd& a) {
    const Eigen::LLT<MatrixXd> factor(a);
    double sum = 0;
    for (Index i = 0; i < a.rows(); ++i) sum += 2 * std::log(factor.matrixLLT()(i, i));
    return sum;
  }

  MatrixXd prior_;
  MatrixXd flat_;
  VectorXd t_;
  Index rows_;
  VectorXd noise_;
  MatrixXd estimator_;   ///< takes t to the estimate of b
  MatrixXd projection_;  ///< the precision of t once b is integrated out
  double log_evidence_ = 0;
};

}  // namespace additive_support
