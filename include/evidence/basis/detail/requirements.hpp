#pragma once

#include <evidence/detail/types.hpp>

#include <type_traits>
#include <utility>

namespace evidence::detail {

/// A block of inputs, a row per sample.
template <class Scalar>
using InputBlock = Eigen::Ref<const Matrix<Scalar>>;

/// Where the basis functions' values at a block of inputs are written.
template <class Scalar>
using OutputBlock = Eigen::Ref<Matrix<Scalar>>;

template <class Basis, class = void>
inline constexpr bool has_input_size_v = false;

template <class Basis>
inline constexpr bool
    has_input_size_v<Basis, std::void_t<decltype(std::declval<const Basis&>().input_size())>> =
        std::is_integral_v<std::decay_t<decltype(std::declval<const Basis&>().input_size())>>;

template <class Basis, class = void>
inline constexpr bool has_size_v = false;

template <class Basis>
inline constexpr bool
    has_size_v<Basis, std::void_t<decltype(std::declval<const Basis&>().size())>> =
        std::is_integral_v<std::decay_t<decltype(std::declval<const Basis&>().size())>>;

template <class Basis, class Scalar>
using Evaluated = std::decay_t<decltype(std::declval<const Basis&>().evaluate(
    std::declval<const InputBlock<Scalar>&>()))>;

template <class Basis, class Scalar, class = void>
inline constexpr bool has_evaluate_v = false;

template <class Basis, class Scalar>
inline constexpr bool
    has_evaluate_v<Basis, Scalar, std::void_t<typename Evaluated<Basis, Scalar>::Scalar>> =
        std::is_same_v<typename Evaluated<Basis, Scalar>::Scalar, Scalar>;

template <class Basis, class Scalar>
inline constexpr bool is_basis_v = (has_input_size_v<Basis> && has_size_v<Basis> &&
                                    has_evaluate_v<Basis, Scalar>);

template <class Basis>
constexpr auto scalar_of_basis() {
  if constexpr (has_evaluate_v<Basis, double>) {
    return double{};
  } else {
    using Other = std::conditional_t<has_evaluate_v<Basis, float>, float, double>;
    return std::conditional_t<has_evaluate_v<Basis, long double>, long double, Other>{};
  }
}

/// The scalar that a basis evaluates in: double if it takes several, or none.
template <class Basis>
using BasisScalar = decltype(scalar_of_basis<Basis>());

}  // namespace evidence::detail
