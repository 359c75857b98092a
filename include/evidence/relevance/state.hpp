#pragma once

#include <evidence/posterior/detail/doubt.hpp>
#include <evidence/posterior/detail/score.hpp>
#include <evidence/relevance/options.hpp>
#include <evidence/search/options.hpp>

#include <cstdint>
#include <optional>
#include <vector>

namespace evidence {

/// A group as it was given, and what the evidence made of it.
template <class Scalar>
struct FittedGroup : Group {
  Scalar alpha = 0;  ///< infinite for a useless group, and 0 for an unpenalised one
  Scalar gamma = 0;  ///< how many of its weights the data determine
};

namespace detail {

/// What a search leaves, in the caller's units.
template <class Real>
struct RelevanceFit {
  /// The penalised weights come first among the active. The root holds all that the data saw.
  Gaussian<Real> weights;
  Vector<Real> alphas;  ///< M
  Vector<Real> gammas;  ///< M
  Real beta = 0;
  Real log_evidence = 0;
  Real estimated_error = 0;
  Termination termination = Termination::converged;
  int iterations = 0;
  bool unbounded = false;
  Intercept intercept = Intercept::flat;
  std::int64_t rows = 0;
  Real count = 0;        ///< N
  Real fingerprint = 0;  ///< of the targets
  std::vector<ColumnSignature> unpenalized;
  /// The threshold that stood in because the plain evidence fitted the noise, or else 0.
  double fallback_threshold = 0;
  bool may_be_overfitted = false;  ///< by columns that the plain evidence chose

  Real precision = 1;  ///< of a typical fitted row
  Doubt<Real> doubt;

  Real spare_freedom() const {
    const Real gamma = sum_over(gammas.size(), [&](Index j) { return gammas(j); });
    return count - (intercept == Intercept::none ? 0 : 1) - gamma;
  }

  Observations observations() const {
    return {intercept, static_cast<double>(count), static_cast<double>(fingerprint)};
  }
};

/// All that a `RelevanceModel` holds.
template <class Scalar>
struct RelevanceState {
  AnyBasis<Scalar> basis;
  RelevanceFit<Work<Scalar>> fit;
  std::vector<FittedGroup<Scalar>> groups = {};
  std::vector<Index> relevance_rows = {};
  Matrix<Scalar> relevance_vectors = {};
  std::optional<Scalar> kernel_width = {};
};

}  // namespace detail
}  // namespace evidence
