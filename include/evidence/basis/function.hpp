#pragma once

#include <evidence/basis/builtin.hpp>

#include <functional>
#include <type_traits>
#include <utility>

namespace evidence {

/// A basis from a lambda that maps a block of inputs (a row per sample) to its design matrix.
/// Several threads may call the lambda at once.
template <class Scalar = double>
class FunctionBasis : public detail::BuiltinBasis<FunctionBasis<Scalar>, Scalar> {
 public:
  template <class Function>
  FunctionBasis(Index input_size, Index size, Function function)
      : input_size_(input_size), size_(size) {
    constexpr bool callable =
        std::is_invocable_r_v<Matrix<Scalar>, const Function&, const detail::InputBlock<Scalar>&>;
    static_assert(callable,
                  "the function must map a block of rows to a matrix, and not be mutable");
    if constexpr (callable) function_ = std::move(function);
    detail::require_at_least("input_size", input_size, 1);
    detail::require_at_least("size", size, 1);
    if (!function_) detail::fail("function must not be empty");
  }

  [[nodiscard]] Index input_size() const { return input_size_; }
  [[nodiscard]] Index size() const { return size_; }

 private:
  friend detail::BuiltinBasis<FunctionBasis, Scalar>;

  void fill(const detail::InputBlock<Scalar>& x, detail::OutputBlock<Scalar>& phi) const {
    detail::BasisAccess::copy_result<Scalar>(function_(x), phi);
  }

  Index input_size_;
  Index size_;
  std::function<Matrix<Scalar>(const detail::InputBlock<Scalar>&)> function_;
};

}  // namespace evidence
