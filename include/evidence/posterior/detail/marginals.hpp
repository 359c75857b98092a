#pragma once

// What the predictions at one point and at many share.

#include <evidence/detail/tabulate.hpp>
#include <evidence/detail/view.hpp>
#include <evidence/posterior/detail/row_distribution.hpp>
#include <evidence/posterior/interval.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

namespace evidence::detail {

/// Checks that `t` has a finite value for each of `size` points.
template <class Scalar>
void require_targets(const View<Scalar>& t, Index size) {
  require_size("t", t.cols, 1, "columns");
  require_size("t", t.rows, size, "rows");
  require_finite("t", t);
}

/// A `RowDistribution` about a mean: one if Value is Scalar, or a vector of them.
template <class Scalar, class Value>
class Marginals {
  using Real = Work<Scalar>;
  static constexpr bool is_one = std::is_same_v<Scalar, Value>;

 public:
  /// `noise` is the noise's squared scale, and `freedom` its degrees of freedom: infinite for
  /// normal noise, whose variance `noise` then is.
  Marginals(Access /*key*/, Value mean, Value latent_variance, Value noise, double freedom)
      : mean_(std::move(mean)),
        latent_variance_(std::move(latent_variance)),
        variance_(std::move(noise)),
        freedom_(freedom) {
    if (!is_normal()) noise_ = variance_;
    variance_ += latent_variance_;
    if (!is_normal()) {
      // The variance of Student's t is nu / (nu - 2), and infinite up to nu = 2.
      const auto factor = static_cast<Scalar>(1 / std::max(0.0, 1 - 2 / freedom));
      variance_ =
          each([&](Index i) { return at(variance_, i) == 0 ? 0 : factor * at(variance_, i); });
    }
    stddev_ = each([&](Index i) { return std::sqrt(at(variance_, i)); });
  }

  const Value& mean() const& { return mean_; }
  Value mean() const&& { return mean_; }

  /// Of a new target, noise included.
  const Value& variance() const& { return variance_; }
  Value variance() const&& { return variance_; }
  const Value& stddev() const& { return stddev_; }
  Value stddev() const&& { return stddev_; }

  /// Of the function's value, without the noise.
  const Value& latent_variance() const& { return latent_variance_; }
  Value latent_variance() const&& { return latent_variance_; }
  Value latent_stddev() const {
    return each([&](Index i) { return std::sqrt(at(latent_variance_, i)); });
  }

  /// The central interval that holds a new target with probability `level`.
  Interval<Value> interval(double level) const;

  /// The same for the function's value.
  Interval<Value> latent_interval(double level) const;

 protected:
  RowDistribution<Real> row(Index i) const {
    if (is_normal()) return {at(variance_, i), 0, freedom_};
    return {at(latent_variance_, i), at(noise_, i), freedom_};
  }

  Value log_density_at(const View<Scalar>& t) const;

  Value cdf_at(const View<Scalar>& t) const;

 private:
  bool is_normal() const { return freedom_ > std::numeric_limits<double>::max(); }

  static Scalar at(Scalar value, Index /*i*/) { return value; }
  static Scalar at(const Vector<Scalar>& values, Index i) { return values(i); }

  Index count() const {
    if constexpr (is_one) {
      return 1;
    } else {
      return mean_.size();
    }
  }

  /// The Value of entry(i).
  template <class Entry>
  Value each(const Entry& entry) const {
    if constexpr (is_one) {
      return static_cast<Scalar>(entry(0));
    } else {
      return tabulate(count(), [&](Index i) { return static_cast<Scalar>(entry(i)); });
    }
  }

  Interval<Value> around_mean(const Value& widths, Scalar factor) const {
    const auto end = [&](Scalar times) {
      return each([&](Index i) { return at(mean_, i) + times * at(widths, i); });
    };
    return {end(-factor), end(factor)};
  }

  Value mean_;
  Value latent_variance_;
  Value variance_;
  double freedom_;
  Value noise_ = {};  ///< kept only if it is not normal
  Value stddev_ = {};
};

template <class Scalar, class Value>
Interval<Value> Marginals<Scalar, Value>::interval(double level) const {
  const auto z = static_cast<Real>(normal_half_width(level));
  if (is_normal()) return around_mean(stddev_, static_cast<Scalar>(z));
  const Value scales =
      each([&](Index i) { return std::sqrt(at(latent_variance_, i) + at(noise_, i)); });
  return around_mean(
      scales, static_cast<Scalar>(RowDistribution<Real>(0, 1, freedom_).half_width(level, z)));
}

EVIDENCE_ENTRY_POINT(Interval<double> Marginals<double, double>::interval(double) const);
EVIDENCE_ENTRY_POINT(Interval<Vector<double>> Marginals<double, Vector<double>>::interval(double)
                         const);

template <class Scalar, class Value>
Interval<Value> Marginals<Scalar, Value>::latent_interval(double level) const {
  return around_mean(latent_stddev(), static_cast<Scalar>(normal_half_width(level)));
}

EVIDENCE_ENTRY_POINT(Interval<double> Marginals<double, double>::latent_interval(double) const);
EVIDENCE_ENTRY_POINT(
    Interval<Vector<double>> Marginals<double, Vector<double>>::latent_interval(double) const);

template <class Scalar, class Value>
Value Marginals<Scalar, Value>::log_density_at(const View<Scalar>& t) const {
  require_targets(t, count());
  return each([&](Index i) { return row(i).log_density(Real{t(i, 0)} - at(mean_, i)); });
}

EVIDENCE_ENTRY_POINT(double Marginals<double, double>::log_density_at(const View<double>&) const);
EVIDENCE_ENTRY_POINT(
    Vector<double> Marginals<double, Vector<double>>::log_density_at(const View<double>&) const);

template <class Scalar, class Value>
Value Marginals<Scalar, Value>::cdf_at(const View<Scalar>& t) const {
  require_targets(t, count());
  return each([&](Index i) { return row(i).tail(at(mean_, i) - Real{t(i, 0)}).mass; });
}

EVIDENCE_ENTRY_POINT(double Marginals<double, double>::cdf_at(const View<double>&) const);
EVIDENCE_ENTRY_POINT(Vector<double> Marginals<double, Vector<double>>::cdf_at(const View<double>&)
                         const);

}  // namespace evidence::detail
