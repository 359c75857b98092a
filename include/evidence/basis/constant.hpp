#pragma once

#include <evidence/basis/builtin.hpp>

namespace evidence {

/// phi(x) = 1: a bias that shares the prior of the other weights, for `Intercept::none`.
template <class Scalar = double>
class ConstantBasis : public detail::BuiltinBasis<ConstantBasis<Scalar>, Scalar> {
 public:
  explicit ConstantBasis(Index input_size = 1) : input_size_(input_size) {
    detail::require_at_least("input_size", input_size, 1);
  }

  [[nodiscard]] Index input_size() const { return input_size_; }
  [[nodiscard]] Index size() const { return 1; }

 private:
  friend detail::BuiltinBasis<ConstantBasis, Scalar>;

  void fill(const detail::InputBlock<Scalar>& /*x*/, detail::OutputBlock<Scalar>& phi) const {
    phi.setOnes();
  }

  Index input_size_;
};

}  // namespace evidence
