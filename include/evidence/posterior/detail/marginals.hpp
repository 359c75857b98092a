#pragma once

// What the predictions at one point and at many share.

#include <evidence/detail/tabulate.hpp>
#include <evidence/detail/view.hpp>
#include <evidence/posterior/detail/predictive.hpp>
#include <evidence/posterior/interval.hpp>

#include <cmath>
#include <memory>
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

/// `LatentRow`s and their `Predictive`: one row if Value is Scalar, or a vector of them.
template <class Scalar, class Value>
class Marginals {
  using Real = Work<Scalar>;
  static constexpr bool is_one = std::is_same_v<Scalar, Value>;

 public:
  /// The target is the function plus normal noise of variance `noise`.
  Marginals(Access /*key*/, Value mean, Value variance, Value noise)
      : centre_(std::move(mean)),
        spread_(std::move(variance)),
        noise_(std::move(noise)),
        variance_(each([&](Index i) { return at(spread_, i) + at(noise_, i); })),
        stddev_(roots(variance_)) {}

  /// The members of a `LatentRow`, for any other target. Null stands for the case above.
  Marginals(Access key, Value mean, Value variance, Value noise,
            std::shared_ptr<const Predictive<Real>> predictive)
      : Marginals(key, std::move(mean), std::move(variance), std::move(noise)) {
    if (!predictive) return;
    predictive_ = std::move(predictive);
    mean_ = latent_variance_ = centre_;
    for (Index i = 0; i < count(); ++i) {
      const TargetMoments<Real> moments = predictive_->moments(row(i));
      at(mean_, i) = static_cast<Scalar>(moments.mean);
      at(variance_, i) = static_cast<Scalar>(moments.variance);
      at(latent_variance_, i) = static_cast<Scalar>(moments.latent_variance);
    }
    stddev_ = roots(variance_);
    has_own_latent_ = true;
  }

  /// Keeps the means and variances, but takes intervals and densities from these squared scales.
  void set_scales(Access /*key*/, Value spread, Value noise) {
    if (!has_own_latent_) latent_variance_ = std::move(spread_);
    has_own_latent_ = true;
    spread_ = std::move(spread);
    noise_ = std::move(noise);
  }
  /// Without a `Predictive`, they then follow Student's t.
  void set_freedom(Access /*key*/, double freedom) { freedom_ = freedom; }

  const Value& mean() const& { return predictive_ ? mean_ : centre_; }
  Value mean() const&& { return mean(); }

  /// A new target is as likely to lie above this as below it.
  Value median() const;

  /// Of a new target, noise included.
  const Value& variance() const& { return variance_; }
  Value variance() const&& { return variance_; }
  const Value& stddev() const& { return stddev_; }
  Value stddev() const&& { return stddev_; }

  /// Of the function's value, without the noise.
  const Value& latent_variance() const& { return has_own_latent_ ? latent_variance_ : spread_; }
  Value latent_variance() const&& { return latent_variance(); }
  Value latent_stddev() const { return roots(latent_variance()); }

  /// Holds a new target with probability `level`, and leaves equal shares on both sides.
  Interval<Value> interval(double level) const { return central(level, false); }

  /// The same for the function's value.
  Interval<Value> latent_interval(double level) const { return central(level, true); }

 protected:
  LatentRow<Real> row(Index i) const { return {at(centre_, i), at(spread_, i), at(noise_, i)}; }

  /// Returns use(the rows' `Predictive`).
  template <class Use>
  auto with_predictive(const Use& use) const {
    return predictive_ ? use(*predictive_) : use(StudentPredictive<Real>(freedom_));
  }

  Value log_density_at(const View<Scalar>& t) const;

  Value cdf_at(const View<Scalar>& t) const;

 private:
  template <class Values>
  static auto& at(Values& values, Index i) {
    if constexpr (is_one) {
      return values;
    } else {
      return values.data()[i];
    }
  }

  Index count() const {
    if constexpr (is_one) {
      return 1;
    } else {
      return centre_.size();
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

  Value roots(const Value& squares) const {
    return each([&](Index i) { return std::sqrt(at(squares, i)); });
  }

  Interval<Value> central(double level, bool is_latent) const;

  Value centre_;  ///< these three make the rows
  Value spread_;
  Value noise_;
  Value variance_;
  Value stddev_;
  Value mean_ = {};             ///< only with a `Predictive`
  Value latent_variance_ = {};  ///< only if it is not `spread_`
  bool has_own_latent_ = false;
  double freedom_ = HUGE_VAL;
  std::shared_ptr<const Predictive<Real>> predictive_;
};

template <class Scalar, class Value>
Value Marginals<Scalar, Value>::median() const {
  if (!predictive_) return centre_;
  return each([&](Index i) { return predictive_->quantile(row(i), {}); });
}

template <class Scalar, class Value>
Interval<Value> Marginals<Scalar, Value>::central(double level, bool is_latent) const {
  return with_predictive([&](const auto& predictive) {
    const Real z = predictive.half_width(level);
    const auto end = [&](Real side) {
      const Cut<Real> cut{side, (1 - Real{level}) / 2, side * z};
      return each([&](Index i) {
        return is_latent ? predictive.latent_quantile(row(i), cut)
                         : predictive.quantile(row(i), cut);
      });
    };
    return Interval<Value>(end(-1), end(1));
  });
}

template <class Scalar, class Value>
Value Marginals<Scalar, Value>::log_density_at(const View<Scalar>& t) const {
  require_targets(t, count());
  return with_predictive([&](const auto& predictive) {
    return each([&](Index i) { return predictive.log_density(row(i), t(i, 0)); });
  });
}

template <class Scalar, class Value>
Value Marginals<Scalar, Value>::cdf_at(const View<Scalar>& t) const {
  require_targets(t, count());
  return with_predictive([&](const auto& predictive) {
    return each([&](Index i) { return predictive.cdf(row(i), t(i, 0)); });
  });
}

EVIDENCE_ENTRY_POINT(Interval<double> Marginals<double, double>::central(double, bool) const);
EVIDENCE_ENTRY_POINT(Interval<Vector<double>> Marginals<double, Vector<double>>::central(double,
                                                                                         bool)
                         const);
EVIDENCE_ENTRY_POINT(double Marginals<double, double>::log_density_at(const View<double>&) const);
EVIDENCE_ENTRY_POINT(
    Vector<double> Marginals<double, Vector<double>>::log_density_at(const View<double>&) const);
EVIDENCE_ENTRY_POINT(double Marginals<double, double>::cdf_at(const View<double>&) const);
EVIDENCE_ENTRY_POINT(Vector<double> Marginals<double, Vector<double>>::cdf_at(const View<double>&)
                         const);

}  // namespace evidence::detail
