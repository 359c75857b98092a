#pragma once

// Vectors that follow the data in a call: `Counts`, `Precisions`, `Exposure`, `Trials` and
// `PriorMean`. Each is made from an Eigen vector or a `std::vector`.

#include <evidence/detail/errors.hpp>
#include <evidence/detail/types.hpp>
#include <evidence/detail/view.hpp>

#include <cmath>

namespace evidence {
namespace detail {

/// A vector that a caller passes under a name, so that it cannot be taken for another.
template <class Scalar>
class NamedVector {
 public:
  const Vector<Scalar>& values() const& { return values_; }
  Vector<Scalar> values() const&& { return values_; }

 protected:
  NamedVector(const char* name, const Argument<Scalar>& argument, bool may_be_negative) {
    const View<Scalar> column = argument.as_column();
    require_size(name, column.cols, 1, "columns");
    require_finite(name, column);
    values_.resize(column.rows);
    column.copy_to(values_.data(), column.rows);
    for (Index row = 0; row < values_.size() && !may_be_negative; ++row) {
      if (values_(row) >= 0) continue;
      fail(name, " must be at least 0, but row ", row, " (counted from 0) has ", values_(row));
    }
  }

 private:
  Vector<Scalar> values_;
};

}  // namespace detail

/// Row weights: a count of 3 equals three copies of the row, and 0 drops it.
template <class Scalar>
class Counts : public detail::NamedVector<Scalar> {
 public:
  template <class Values, class = detail::DataScalar<Values>>
  explicit Counts(const Values& values)
      : detail::NamedVector<Scalar>("counts", detail::Argument<Scalar>(values), false) {}
};

/// Row weights: a row's noise variance is 1 / (beta * precision), and 0 drops the row.
template <class Scalar>
class Precisions : public detail::NamedVector<Scalar> {
 public:
  template <class Values, class = detail::DataScalar<Values>>
  explicit Precisions(const Values& values)
      : detail::NamedVector<Scalar>("precisions", detail::Argument<Scalar>(values), false) {}
};

/// For a count: the time or the size over which it arose. Its mean is in proportion to this.
template <class Scalar>
class Exposure : public detail::NamedVector<Scalar> {
 public:
  template <class Values, class = detail::DataScalar<Values>>
  explicit Exposure(const Values& values)
      : detail::NamedVector<Scalar>("the exposure", detail::Argument<Scalar>(values), false) {}
};

/// For a binomial target: how many trials it counts the successes of.
template <class Scalar>
class Trials : public detail::NamedVector<Scalar> {
 public:
  template <class Values, class = detail::DataScalar<Values>>
  explicit Trials(const Values& values)
      : detail::NamedVector<Scalar>("trials", detail::Argument<Scalar>(values), false) {}
};

/// The centre of the prior, in the caller's units: w ~ N(prior mean, I / alpha).
template <class Scalar>
class PriorMean : public detail::NamedVector<Scalar> {
 public:
  template <class Values, class = detail::DataScalar<Values>>
  explicit PriorMean(const Values& values)
      : detail::NamedVector<Scalar>("the prior mean", detail::Argument<Scalar>(values), true) {}
};

template <class Values>
Counts(const Values&) -> Counts<detail::DataScalar<Values>>;
template <class Values>
Precisions(const Values&) -> Precisions<detail::DataScalar<Values>>;
template <class Values>
Exposure(const Values&) -> Exposure<detail::DataScalar<Values>>;
template <class Values>
Trials(const Values&) -> Trials<detail::DataScalar<Values>>;
template <class Values>
PriorMean(const Values&) -> PriorMean<detail::DataScalar<Values>>;

namespace detail {

/// What a row's size is, if it has one.
enum class RowSize { none, exposure, trials };

/// All that may be given for each row beside x and t.
template <class Real>
struct RowWeights {
  enum class Kind { none, counts, precisions };
  Kind kind = Kind::none;
  Vector<Real> values;  ///< each row's count times its precision
  Vector<Real> counts;  ///< only beside precisions
  RowSize size = RowSize::none;
  Vector<Real> sizes;

  RowWeights() = default;
  template <template <class> class... Named, class... Scalar>
  explicit RowWeights(const Named<Scalar>&... named) {
    (take(named), ...);
  }

  template <class Scalar>
  void take(const Counts<Scalar>& given) {
    multiply(Kind::counts, given.values().template cast<Real>());
  }
  template <class Scalar>
  void take(const Precisions<Scalar>& given) {
    multiply(Kind::precisions, given.values().template cast<Real>());
  }
  template <class Scalar>
  void take(const Exposure<Scalar>& given) {
    set_sizes(RowSize::exposure, given.values().template cast<Real>());
  }
  template <class Scalar>
  void take(const Trials<Scalar>& given) {
    set_sizes(RowSize::trials, given.values().template cast<Real>());
  }

  bool given() const { return kind != Kind::none; }
  const char* name() const { return kind == Kind::counts ? "counts" : "precisions"; }
  Real operator()(Index row) const { return given() ? values(row) : 1; }

  /// How many observations the row stands for.
  Real count(Index row) const {
    if (kind != Kind::precisions || values(row) == 0) return (*this)(row);
    return counts.size() > 0 ? counts(row) : 1;
  }
  /// Of one of them. It is 1 for a row that is dropped.
  Real precision(Index row) const {
    return kind == Kind::precisions && values(row) > 0 ? values(row) / count(row) : 1;
  }

 private:
  void multiply(Kind more, Vector<Real> factors) {
    if (kind == more || counts.size() > 0) fail("the rows were given two sets of ", name());
    if (given()) {
      require_size(name(), values.size(), factors.size(), "rows");
      counts = more == Kind::counts ? factors : values;
      for (Index i = 0; i < values.size(); ++i) factors(i) *= values(i);
    }
    kind = given() ? Kind::precisions : more;
    values = std::move(factors);
  }

  void set_sizes(RowSize more, Vector<Real> given_sizes) {
    if (size != RowSize::none) fail("the rows take one Exposure or one Trials, but were given two");
    size = more;
    sizes = std::move(given_sizes);
  }
};

}  // namespace detail
}  // namespace evidence
