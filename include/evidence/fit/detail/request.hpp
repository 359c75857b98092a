#pragma once

// From the arguments of a `fit*` template to a row source and one plain request.

#include <evidence/basis/any_basis.hpp>
#include <evidence/basis/linear.hpp>
#include <evidence/statistics/arguments.hpp>
#include <evidence/statistics/detail/rows.hpp>
#include <evidence/statistics/spectrum.hpp>

#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Scalar>
Spectrum<Scalar> with_prior_mean(const Spectrum<Scalar>& spectrum,
                                 const PriorMean<Work<Scalar>>& mean) {
  return spectrum.with_prior_mean(mean);
}

EVIDENCE_ENTRY_POINT(Spectrum<double> with_prior_mean(const Spectrum<double>&,
                                                      const PriorMean<double>&));

/// A prior mean that brings the code to apply it, so that a program with none does not compile
/// that.
template <class Scalar>
struct RequestedPriorMean : PriorMean<Work<Scalar>> {
  Spectrum<Scalar> (*apply)(const Spectrum<Scalar>&, const PriorMean<Work<Scalar>>&);

  template <class Weight>
  RequestedPriorMean(const PriorMean<Weight>& mean)
      : PriorMean<Work<Scalar>>(mean.values().template cast<Work<Scalar>>()),
        apply(&with_prior_mean<Scalar>) {}
};

/// All that a fit is asked for, apart from its rows.
template <class Scalar, class Options>
struct Request {
  Options options;
  std::optional<RequestedPriorMean<Scalar>> prior_mean = {};
};

template <class Named, class = void>
inline constexpr bool is_for_rows = false;
template <class Named>
inline constexpr bool is_for_rows<Named, decltype(std::declval<RowWeights<double>&>().take(
                                             std::declval<const Named&>()))> = true;

/// What follows the data in a call, in any order: options, row weights and a prior mean.
template <class Scalar, class Options>
struct Extras {
  static_assert(std::is_floating_point_v<Scalar>, "the data must be float, double or long double");
  using Real = Work<Scalar>;

  Request<Scalar, Options> request{};
  RowWeights<Real> weights;

  template <class... Given>
  explicit Extras(const Given&... given) {
    static_assert((0 + ... + std::is_same_v<Given, Options>) <= 1,
                  "a fit takes one set of options");
    (take(given), ...);
  }

 private:
  void take(const Options& options) { request.options = options; }

  template <class Weight>
  void take(const PriorMean<Weight>& mean) {
    if (request.prior_mean) fail("fit takes one prior mean, but was given two");
    request.prior_mean.emplace(mean);
  }

  template <class Named>
  void take(const Named& given) {
    static_assert(is_for_rows<Named>,
                  "write AdditiveOptions for fit_additive and fit_glm, FitOptions for fit, and "
                  "RelevanceOptions for the rest; name other extras, as in Counts(w)");
    if constexpr (is_for_rows<Named>) weights.take(given);
  }
};

/// For a fit to statistics or to a `RowSource`, whose rows have their weights already.
template <class Scalar, class Options, class... Given>
Request<Scalar, Options> request_without_rows(const Given&... given) {
  const Extras<Scalar, Options> extras(given...);
  if (extras.weights.given() || extras.weights.size != RowSize::none)
    fail("give row weights to the statistics or the source, with their rows");
  return extras.request;
}

/// In place of a basis: phi(x) = x, for as many columns as x has.
struct OwnColumns {};

template <class Scalar>
AnyBasis<Scalar> basis_for(OwnColumns /*basis*/, Index rows, Index columns) {
  if (rows == 0) fail("there are no rows of positive weight");
  require_at_least("the number of columns of X", columns, 1);
  return LinearBasis<Scalar>(columns);
}

template <class Scalar, class Basis>
AnyBasis<Scalar> basis_for(const Basis& basis, Index /*rows*/, Index /*columns*/) {
  static_assert(!is_data<Basis>,
                "fit was given three matrices: name row weights as Counts(w) or Precisions(w)");
  return basis;
}

/// The arguments of one call, held for as long as its fit reads them.
template <class Scalar, class Options>
class Call {
 public:
  template <class Inputs, class Targets, class... Given>
  Call(const Inputs& x, const Targets& t, const Given&... given)
      : x_(x), t_(t), extras_(given...) {}

  /// For one target, which may be a row or a column vector.
  template <class Basis>
  RowSource<Scalar> rows(const Basis& basis) const {
    return rows(basis, t_.as_column());
  }

  /// For a target in each column of t.
  template <class Basis>
  RowSource<Scalar> rows_of_targets(const Basis& basis) const {
    return rows(basis, t_.view());
  }

  const Request<Scalar, Options>& request() const { return extras_.request; }

 private:
  template <class Basis>
  RowSource<Scalar> rows(const Basis& basis, const View<Scalar>& t) const {
    const InputView<Scalar> x = x_.view();
    return {basis_for<Scalar>(basis, x.rows, x.cols), x, t, extras_.weights};
  }

  InputArgument<Scalar> x_;
  Argument<Scalar> t_;
  Extras<Scalar, Options> extras_;
};

}  // namespace evidence::detail
