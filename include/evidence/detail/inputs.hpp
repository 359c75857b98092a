#pragma once

// The rows of inputs that a caller passes as X or Phi, which unlike other arguments may be sparse.

#include <evidence/detail/compressed_rows.hpp>
#include <evidence/detail/view.hpp>

#include <memory>
#include <optional>
#include <type_traits>

namespace evidence::detail {

/// Dense or sparse rows, which it does not own.
template <class Scalar>
struct InputView {
  Index rows = 0;
  Index cols = 0;
  View<Scalar> dense;  ///< unless `sparse` is set
  const SparseRows<Scalar>* sparse = nullptr;

  InputView() = default;
  InputView(const View<Scalar>& values) : rows(values.rows), cols(values.cols), dense(values) {}
  InputView(Index row_count, Index col_count, const SparseRows<Scalar>& values)
      : rows(row_count), cols(col_count), sparse(&values) {}

  /// As an empty vector of rows is, which cannot tell its width.
  bool is_empty() const { return rows == 0 && cols == 0; }
};

/// Whether a sparse type has compressed arrays of its own to read, as a matrix or a map does.
template <class Sparse, class = void>
inline constexpr bool is_compressed = false;
template <class Sparse>
inline constexpr bool
    is_compressed<Sparse, std::void_t<decltype(std::declval<const Sparse&>().outerIndexPtr())>> =
        !Sparse::IsVectorAtCompileTime;

/// An `Argument` that may also be a sparse matrix or expression.
template <class Scalar>
class InputArgument {
 public:
  template <class Derived>
  explicit InputArgument(const Eigen::DenseBase<Derived>& x) : view_(dense_.emplace(x).view()) {}

  template <class Item, class Allocator>
  explicit InputArgument(const std::vector<Item, Allocator>& x) : view_(dense_.emplace(x).view()) {}

  template <class Number, std::size_t size>
  explicit InputArgument(const std::array<Number, size>& x) : view_(dense_.emplace(x).view()) {}

  template <class Derived>
  explicit InputArgument(const Eigen::SparseMatrixBase<Derived>& x) {
    static_assert(std::is_same_v<typename Derived::Scalar, Scalar>,
                  "all data must have one scalar type: write X.cast<double>() or the like");
    if constexpr (is_compressed<Derived>) {
      read_in_place(x.derived());
    } else {
      // A block is a matrix even where the expression is a vector, which has no outer indices.
      using Block = std::decay_t<decltype(x.block(0, 0, 0, 0))>;
      const auto copy = std::make_shared<const typename Block::PlainObject>(x.derived());
      copy_ = copy;
      read_in_place(*copy);
    }
  }

  InputView<Scalar> view() const { return view_; }

 private:
  template <class Sparse>
  void read_in_place(const Sparse& x) {
    using Rows = CompressedRows<Scalar, typename Sparse::StorageIndex>;
    sparse_ = std::make_shared<const Rows>(typename Rows::Arrays{
        Sparse::IsRowMajor != 0, x.outerSize(), x.innerSize(), x.outerIndexPtr(),
        x.innerNonZeroPtr(), x.innerIndexPtr(), x.valuePtr()});
    view_ = {x.rows(), x.cols(), *sparse_};
  }

  std::optional<Argument<Scalar>> dense_;
  std::shared_ptr<const void> copy_;  ///< of a sparse expression
  std::shared_ptr<const SparseRows<Scalar>> sparse_;
  InputView<Scalar> view_;
};

}  // namespace evidence::detail
