#pragma once

#include <evidence/basis/any_basis.hpp>
#include <evidence/basis/linear.hpp>
#include <evidence/detail/errors.hpp>
#include <evidence/detail/view.hpp>

namespace evidence::detail {

/// The design matrix Phi, a block of rows at a time: the caller's own memory, or a basis's values.
/// Each thread takes a copy, as the block lives in it.
template <class Scalar>
class Design {
 public:
  /// `name` is what the caller knows x by. No basis means Phi = x.
  Design(const char* name, View<Scalar> x, const AnyBasis<Scalar>* basis = nullptr)
      : name_(name), x_(x) {
    if (basis == nullptr) return;
    require_size(name, x.cols, basis->input_size(), "columns");
    if (basis->template target<LinearBasis<Scalar>>() == nullptr) basis_ = basis;
  }

  const char* name() const { return name_; }
  Index rows() const { return x_.rows; }
  Index cols() const { return basis_ != nullptr ? basis_->size() : x_.cols; }

  /// Operations per row, for deciding on threads.
  double cost() const { return static_cast<double>(cols()) * (basis_ != nullptr ? 100 : 20); }

  /// Valid until the next call.
  View<Scalar> block(Index first, Index count) {
    const View<Scalar> x = x_.middle_rows(first, count);
    if (basis_ == nullptr) return x;
    inputs_.resize(count, x.cols);
    x.copy_to(inputs_);
    require_finite(name_, view_of(inputs_),
                   first);  // A bounded basis could hide an infinity.
    values_.resize(count, cols());
    basis_->evaluate_into(inputs_, values_);
    return view_of(values_);
  }

  /// Names the first NaN or infinity in these rows, if there is one.
  void check_block(Index first, Index count) {
    require_finite(basis_ != nullptr ? "the basis's value" : name_, block(first, count), first);
  }

 private:
  const char* name_;
  View<Scalar> x_;
  const AnyBasis<Scalar>* basis_ = nullptr;
  Matrix<Scalar> inputs_;
  Matrix<Scalar> values_;
};

}  // namespace evidence::detail
