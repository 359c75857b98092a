#pragma once

// Vectors that follow the data in a call: `Counts`, `Precisions` and `PriorMean`. Each is made from
// an Eigen vector or a `std::vector`.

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
PriorMean(const Values&) -> PriorMean<detail::DataScalar<Values>>;

namespace detail {

/// Either kind of row weights, or none.
template <class Real>
struct RowWeights {
  enum class Kind { none, counts, precisions };
  Kind kind = Kind::none;
  Vector<Real> values;

  RowWeights() = default;
  template <class Scalar>
  explicit RowWeights(const Counts<Scalar>& counts)
      : kind(Kind::counts), values(counts.values().template cast<Real>()) {}
  template <class Scalar>
  explicit RowWeights(const Precisions<Scalar>& precisions)
      : kind(Kind::precisions), values(precisions.values().template cast<Real>()) {}

  bool given() const { return kind != Kind::none; }
  const char* name() const { return kind == Kind::counts ? "counts" : "precisions"; }
  Real operator()(Index row) const { return given() ? values(row) : 1; }

  /// How many observations the row stands for.
  Real count(Index row) const {
    return kind == Kind::precisions && values(row) > 0 ? 1 : (*this)(row);
  }
};

}  // namespace detail
}  // namespace evidence
