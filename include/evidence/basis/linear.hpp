#pragma once

#include <evidence/basis/builtin.hpp>

namespace evidence {

/// phi(x) = x, with no constant.
template <class Scalar = double>
class LinearBasis : public detail::BuiltinBasis<LinearBasis<Scalar>, Scalar> {
 public:
  explicit LinearBasis(Index input_size = 1) : input_size_(input_size) {
    detail::require_at_least("input_size", input_size, 1);
  }

  [[nodiscard]] Index input_size() const { return input_size_; }
  [[nodiscard]] Index size() const { return input_size_; }

 private:
  friend detail::BuiltinBasis<LinearBasis, Scalar>;

  void fill(const detail::InputBlock<Scalar>& x, detail::OutputBlock<Scalar>& phi) const {
    detail::view_of(x).copy_to(phi);
  }

  Index input_size_;
};

}  // namespace evidence
