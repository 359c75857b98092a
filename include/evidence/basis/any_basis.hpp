#pragma once

#include <evidence/basis/builtin.hpp>
#include <evidence/basis/detail/requirements.hpp>
#include <evidence/detail/errors.hpp>
#include <evidence/detail/handles.hpp>
#include <evidence/detail/types.hpp>

#include <algorithm>
#include <memory>
#include <type_traits>
#include <utility>

namespace evidence {

/// Owns a basis of any type. Copies share it, and it never changes.
template <class Scalar = double>
class AnyBasis : public detail::BuiltinBasis<AnyBasis<Scalar>, Scalar> {
 public:
  /// Implicit. Matrices are left out, so that an overload for data is never mistaken for this one.
  template <class Basis,
            class = std::enable_if_t<!std::is_base_of_v<AnyBasis, Basis> &&
                                     !std::is_base_of_v<Eigen::EigenBase<Basis>, Basis>>>
  AnyBasis(Basis basis);

  [[nodiscard]] Index input_size() const { return input_size_; }
  [[nodiscard]] Index size() const { return size_; }

  /// The basis inside, or null if it is of another type.
  template <class Basis>
  [[nodiscard]] const Basis* target() const {
    if (!held_ || held_->type != &detail::type_tag<std::remove_cv_t<Basis>>) return nullptr;
    return &static_cast<const Holder<std::remove_cv_t<Basis>>&>(*held_).basis;
  }

  /// Writes phi(x) into `phi`, which must not overlap `x`. Checks shapes, but not values. The
  /// library's bases allocate nothing here once a thread has seen a block of this size.
  void evaluate_into(const Eigen::Ref<const Matrix<Scalar>>& x,
                     Eigen::Ref<Matrix<Scalar>> phi) const {
    detail::require_size("x", x.cols(), input_size_, "columns");
    detail::require_size("phi", phi.rows(), x.rows(), "rows");
    detail::require_size("phi", phi.cols(), size_, "columns");
    fill(x, phi);
  }

 private:
  friend detail::BuiltinBasis<AnyBasis, Scalar>;
  friend detail::BasisAccess;

  /// A user's class that derives from one of ours has its own values, so it is dense.
  template <class Basis>
  static constexpr bool has_sparse_form = std::is_base_of_v<
      detail::BuiltinBasis<Basis, Scalar>,
      Basis>&& decltype(detail::BasisAccess::has_sparse_form(std::declval<const Basis*>()))::value;

  struct Interface {
    const char* type = nullptr;

    virtual ~Interface() = default;
    virtual void fill(const detail::InputBlock<Scalar>& x,
                      detail::OutputBlock<Scalar>& phi) const = 0;
    virtual void fill_sparse(const detail::InputBlock<Scalar>& x,
                             const detail::SparseOutput<Scalar>& out) const = 0;
  };

  template <class Basis>
  struct Holder final : Interface {
    explicit Holder(Basis held) : basis(std::move(held)) { this->type = &detail::type_tag<Basis>; }

    void fill(const detail::InputBlock<Scalar>& x,
              detail::OutputBlock<Scalar>& phi) const override {
      detail::BasisAccess::fill<Basis, Scalar>(basis, x, phi);
    }

    void fill_sparse([[maybe_unused]] const detail::InputBlock<Scalar>& x,
                     [[maybe_unused]] const detail::SparseOutput<Scalar>& out) const override {
      if constexpr (has_sparse_form<Basis>) detail::BasisAccess::fill_sparse(basis, x, out);
    }

    Basis basis;
  };

  void fill(const detail::InputBlock<Scalar>& x, detail::OutputBlock<Scalar>& phi) const {
    held_->fill(x, phi);
  }

  [[nodiscard]] detail::Sparsity<Scalar> sparsity() const { return sparsity_; }

  /// A dense basis has an entry for each of its columns.
  void fill_sparse(const detail::InputBlock<Scalar>& x,
                   const detail::SparseOutput<Scalar>& out) const {
    if (sparsity_.route != nullptr) return held_->fill_sparse(x, out);
    Eigen::Map<Matrix<Scalar>> values(out.values, x.rows(), size_);
    evaluate_into(x, values);
    for (Index j = 0; j < size_; ++j)
      std::fill_n(out.columns + j * x.rows(), x.rows(), out.first_column + j);
  }

  std::shared_ptr<const Interface> held_;
  detail::Sparsity<Scalar> sparsity_;
  Index input_size_ = 0;
  Index size_ = 0;
  bool holds_basis_with_gaps_ = false;
};

template <class Scalar>
template <class Basis, class>
AnyBasis<Scalar>::AnyBasis(Basis basis) {
  static_assert(detail::has_input_size_v<Basis>, "a basis needs `Index input_size() const`");
  static_assert(detail::has_size_v<Basis>, "a basis needs `Index size() const`");
  static_assert(detail::has_evaluate_v<Basis, Scalar>,
                "a basis needs `Matrix<Scalar> evaluate(x) const`, in the scalar of the data: for "
                "float data write PolynomialBasis<float>, and so on");
  if constexpr (detail::is_basis_v<Basis, Scalar>) {
    input_size_ = static_cast<Index>(basis.input_size());
    size_ = static_cast<Index>(basis.size());
    detail::require_at_least("the input_size() of a basis", input_size_, 1);
    detail::require_at_least("the size() of a basis", size_, 1);
    sparsity_.entries_per_row = size_;
    if constexpr (has_sparse_form<Basis>) sparsity_ = detail::BasisAccess::sparsity(basis);
    if constexpr (std::is_base_of_v<detail::BuiltinBasis<Basis, Scalar>, Basis>)
      holds_basis_with_gaps_ = Basis::takes_gaps;
    held_ = detail::share<Holder<Basis>, Interface>(std::move(basis));
  }
}

template <class Basis>
AnyBasis(Basis) -> AnyBasis<detail::BasisScalar<Basis>>;

}  // namespace evidence
