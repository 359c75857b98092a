#pragma once

#include <evidence/basis/any_basis.hpp>
#include <evidence/basis/linear.hpp>
#include <evidence/detail/errors.hpp>
#include <evidence/detail/inputs.hpp>
#include <evidence/detail/threads.hpp>

#include <algorithm>

namespace evidence::detail {

/// The design matrix Phi, a block of rows at a time: the caller's own memory, or a basis's values.
/// Each thread takes a copy, as the block lives in it.
template <class Scalar>
class Design {
 public:
  /// `name` is what the caller knows x by. No basis means Phi = x.
  Design(const char* name, InputView<Scalar> x, const AnyBasis<Scalar>* basis = nullptr)
      : name_(name), x_(x) {
    if (basis == nullptr) return;
    if (x.is_empty()) x_.cols = basis->input_size();
    if (x_.cols != basis->input_size()) {
      fail(name, " has ", x.cols, " columns, but must have ", basis->input_size(),
           x.rows == basis->input_size()
               ? text_of(". It is ", x.rows, " x ", x.cols, ", and a row is a sample: transpose it")
               : "");
    }
    if (basis->template target<LinearBasis<Scalar>>() == nullptr) basis_ = basis;
  }

  const char* name() const { return name_; }
  const InputView<Scalar>& inputs() const { return x_; }
  Index rows() const { return x_.rows; }
  Index cols() const { return basis_ != nullptr ? basis_->size() : x_.cols; }

  Sparsity<Scalar> sparsity() const {
    if (basis_ == nullptr && x_.sparse == nullptr) return {};
    const Sparsity<Scalar> own =
        basis_ != nullptr ? BasisAccess::sparsity(*basis_) : x_.sparse->sparsity();
    // A product of sparse entries costs about 8^2 times one in the dense kernels, so fuller rows go
    // to those. A matrix would have to be expanded for them, which short rows do not repay.
    const Index most = std::max<Index>(cols() / 8, basis_ != nullptr ? 0 : 16);
    return own.entries_per_row <= most ? own : Sparsity<Scalar>{};
  }

  /// Whether the rows are summed from their non-zero entries alone.
  bool is_sparse() const { return sparsity().route != nullptr; }

  /// Operations per row, for deciding on threads.
  double cost() const { return static_cast<double>(cols()) * (basis_ != nullptr ? 100 : 20); }

  /// Valid until the next call.
  View<Scalar> block(Index first, Index count) {
    if (basis_ == nullptr && x_.sparse == nullptr) return x_.dense.middle_rows(first, count);
    copy_inputs(first, count);
    if (basis_ == nullptr) return view_of(inputs_);
    values_.resize(count, cols());
    basis_->evaluate_into(inputs_, values_);
    return view_of(values_);
  }

  /// The same rows by their entries, if `is_sparse()`.
  const SparseBlock<Scalar>& sparse_block(Index first, Index count) {
    if (basis_ == nullptr) {
      x_.sparse->read(first, count, entries_);
      return entries_;
    }
    const Index width = sparsity().entries_per_row;
    expanded_.starts.resize(static_cast<std::size_t>(count) + 1);
    for (Index i = 0; i <= count; ++i) expanded_.starts[static_cast<std::size_t>(i)] = i * width;
    expanded_.resize(count * width);
    for_each_block(count, 256, 0, 1, [&](Index offset, Index size) {  // Few enough for the cache.
      copy_inputs(first + offset, size);
      entries_.resize(size * width);
      BasisAccess::fill_sparse<AnyBasis<Scalar>, Scalar>(
          *basis_, inputs_, {entries_.values.data(), entries_.columns.data(), 0});
      for (Index i = 0; i < size; ++i) {
        for (Index k = 0; k < width; ++k) {
          expanded_.set((offset + i) * width + k, entries_.column(k * size + i),
                        entries_.value(k * size + i));
        }
      }
    });
    return expanded_;
  }

  /// Names the first NaN or infinity in these rows, if there is one.
  void check_block(Index first, Index count) {
    require_finite(basis_ != nullptr ? "the basis's value" : name_, block(first, count), first);
  }

 private:
  void copy_inputs(Index first, Index count) {
    inputs_.resize(count, x_.cols);
    if (x_.sparse == nullptr) {
      x_.dense.middle_rows(first, count).copy_to(inputs_);
    } else {
      x_.sparse->read(first, count, entries_);
      std::fill_n(inputs_.data(), inputs_.size(), Scalar{0});
      for (Index i = 0; i < count; ++i) {
        for (Index k = entries_.start(i); k < entries_.start(i + 1); ++k) {
          inputs_(i, entries_.column(k)) = entries_.value(k);
        }
      }
    }
    // A bounded basis could hide an infinity.
    if (basis_ != nullptr && !BasisAccess::holds_basis_with_gaps(*basis_))
      require_finite(name_, view_of(inputs_), first);
  }

  const char* name_;
  InputView<Scalar> x_;
  const AnyBasis<Scalar>* basis_ = nullptr;
  Matrix<Scalar> inputs_;
  Matrix<Scalar> values_;
  SparseBlock<Scalar> entries_;   ///< of x, or as the basis writes them
  SparseBlock<Scalar> expanded_;  ///< the basis's entries, row by row
};

}  // namespace evidence::detail
