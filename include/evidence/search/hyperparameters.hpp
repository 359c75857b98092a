#pragma once

#include <evidence/detail/errors.hpp>

namespace evidence {

/// The precision of the prior on each weight.
struct Alpha {
  long double value;
};

/// The precision of the noise.
struct Beta {
  long double value;
};

/// Both precisions, named so that they cannot be swapped. Infinity is a boundary, and is allowed.
template <class Scalar>
class Hyperparameters {
 public:
  Hyperparameters(Alpha alpha, Beta beta)
      : alpha_(checked("alpha", alpha.value)), beta_(checked("beta", beta.value)) {}

  Scalar alpha() const { return alpha_; }
  Scalar beta() const { return beta_; }

 private:
  static Scalar checked(const char* name, long double value);

  Scalar alpha_;
  Scalar beta_;
};

template <class Scalar>
Scalar Hyperparameters<Scalar>::checked(const char* name, long double value) {
  if (!(value > 0)) detail::fail(name, " must be positive, but is ", value);
  const auto held = static_cast<Scalar>(value);
  if (held == 0 || std::isinf(held) != std::isinf(value)) {
    detail::fail(name, " is ", value, ", which the scalar type cannot hold");
  }
  return held;
}

EVIDENCE_ENTRY_POINT(double Hyperparameters<double>::checked(const char*, long double));

}  // namespace evidence
