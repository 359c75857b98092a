#pragma once

// The base class of the library's bases, and the library's way in to any basis.

#include <evidence/basis/detail/requirements.hpp>
#include <evidence/detail/errors.hpp>
#include <evidence/detail/sparse_rows.hpp>
#include <evidence/detail/view.hpp>

#include <type_traits>
#include <vector>

namespace evidence::detail {

/// Its address identifies a type without RTTI. It is not const, so that no linker merges two.
template <class Type>
inline char type_tag = 0;

/// Gives `evaluate` to the library's bases. Each has a private `fill(x, phi)`, which may assume
/// that both shapes are right.
template <class Basis, class Scalar>
class BuiltinBasis {
  static_assert(std::is_floating_point_v<Scalar>, "Scalar must be float, double or long double");

 public:
  /// Whether NaN among its inputs is a missing cell. Such a basis leaves their checks to its owner.
  static constexpr bool takes_gaps = false;

  /// The design matrix of `x`: a row per sample, a column per basis function.
  template <class Derived>
  [[nodiscard]] Matrix<Scalar> evaluate(const Eigen::DenseBase<Derived>& x) const {
    static_assert(std::is_same_v<typename Derived::Scalar, Scalar>,
                  "x must have the scalar type of the basis");
    return evaluate_view(Argument<Scalar>(x).view());
  }

  /// The same for a vector of rows, or of numbers if there is one input.
  template <class Item, class Allocator>
  [[nodiscard]] Matrix<Scalar> evaluate(const std::vector<Item, Allocator>& x) const {
    return evaluate_view(Argument<Scalar>(x).view());
  }

 private:
  friend struct BasisAccess;

  [[nodiscard]] const Basis& basis() const { return static_cast<const Basis&>(*this); }

  void fill_unchecked(const InputBlock<Scalar>& x, OutputBlock<Scalar>& phi) const {
    basis().fill(x, phi);
  }

  [[nodiscard]] Matrix<Scalar> evaluate_view(const View<Scalar>& inputs) const {
    require_size("x", inputs.cols, basis().input_size(), "columns");
    if (!Basis::takes_gaps) require_finite("x", inputs);
    Matrix<Scalar> x(inputs.rows, inputs.cols);
    inputs.copy_to(x);
    Matrix<Scalar> phi(x.rows(), basis().size());
    OutputBlock<Scalar> block(phi);
    fill_unchecked(x, block);
    require_finite("phi(x)", InputBlock<Scalar>(phi));
    return phi;
  }
};

/// Where a basis writes the entries that may not be zero: two column-major arrays, with a row for
/// each input and a column for each entry. Along a row, `columns` ascends.
template <class Scalar>
struct SparseOutput {
  Scalar* values;
  Index* columns;
  Index first_column;  ///< of this basis, in the design matrix
};

struct BasisAccess {
  /// A basis may also have `sparsity()` and `fill_sparse(x, out)`. Any other is dense.
  template <class Basis>
  static auto has_sparse_form(const Basis* basis)
      -> decltype(basis->sparsity(), void(&Basis::fill_sparse), std::true_type{});
  static std::false_type has_sparse_form(const void*);

  template <class Basis>
  static bool holds_basis_with_gaps(const Basis& any) {
    return any.holds_basis_with_gaps_;
  }

  template <class Basis>
  static auto sparsity(const Basis& basis) {
    return basis.sparsity();
  }

  template <class Basis, class Scalar>
  static void fill_sparse(const Basis& basis, const InputBlock<Scalar>& x,
                          const SparseOutput<Scalar>& out) {
    basis.fill_sparse(x, out);
  }

  /// Writes phi(x) in place for one of the library's bases, and through `evaluate` for any other.
  template <class Basis, class Scalar>
  static void fill(const Basis& basis, const InputBlock<Scalar>& x, OutputBlock<Scalar>& phi) {
    if constexpr (std::is_base_of_v<BuiltinBasis<Basis, Scalar>, Basis>) {
      static_cast<const BuiltinBasis<Basis, Scalar>&>(basis).fill_unchecked(x, phi);
    } else {
      copy_result<Scalar>(basis.evaluate(x), phi);
    }
  }

  /// Takes over what a user's code returned, once its shape is known to be right.
  template <class Scalar>
  static void copy_result(const Matrix<Scalar>& result, OutputBlock<Scalar>& phi) {
    require_size("the result of the basis", result.rows(), phi.rows(), "rows");
    require_size("the result of the basis", result.cols(), phi.cols(), "columns");
    phi = result;
  }
};

}  // namespace evidence::detail
