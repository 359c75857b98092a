#pragma once

#include <evidence/detail/errors.hpp>
#include <evidence/detail/types.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

namespace Eigen {

// Declared as in Eigen's sparse module, which is slow to compile and so is left to its users.
template <typename Derived>
class SparseMatrixBase;

}  // namespace Eigen

namespace evidence::detail {

/// Read-only numbers with any strides, so that one compiled routine serves every Eigen layout.
template <class T>
struct View {
  using Strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;

  const T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_step = 1;
  Index col_step = 0;

  const T& operator()(Index row, Index col) const { return data[row * row_step + col * col_step]; }

  View middle_rows(Index first, Index count) const {
    return {data + first * row_step, count, cols, row_step, col_step};
  }
  View column(Index j) const { return {data + j * col_step, rows, 1, row_step, col_step}; }
  View transposed() const { return {data, cols, rows, col_step, row_step}; }

  Eigen::Map<const Matrix<T>, 0, Strides> map() const {
    return {data, rows, cols, Strides(col_step, row_step)};
  }

  /// Copies into columns that start `step` apart, of this or a wider scalar.
  template <class Wide>
  EIGEN_DONT_INLINE void copy_to(Wide* target, Index step) const {
    for (Index j = 0; j < cols && rows > 0; ++j, target += step) {
      const T* column = data + j * col_step;
      if (row_step == 1) {
        std::copy_n(column, rows, target);
      } else {
        for (Index i = 0; i < rows; ++i) target[i] = column[i * row_step];
      }
    }
  }

  /// Copies into a column-major matrix or block of the same shape.
  template <class Target>
  void copy_to(Target&& target) const {
    static_assert(!std::decay_t<Target>::IsRowMajor);
    copy_to(target.data(), target.outerStride());
  }
};

template <class T>
void require_finite(const char* name, const View<T>& values, Index first_row = 0) {
  require_finite(name, values, values.rows, values.cols, first_row);
}

template <class Derived>
View<typename Derived::Scalar> view_of(const Eigen::DenseBase<Derived>& stored) {
  const Derived& matrix = stored.derived();
  return {matrix.data(), matrix.rows(), matrix.cols(), matrix.rowStride(), matrix.colStride()};
}

/// Whether Eigen's pointer and strides can be trusted for this type. `DirectAccessBit` is not
/// enough: some indexed and reshaped views set it, and have wrong strides or none.
template <class Derived>
inline constexpr bool is_stored = std::is_base_of_v<Eigen::PlainObjectBase<Derived>, Derived>;
template <class Derived>
inline constexpr bool is_stored<const Derived> = is_stored<Derived>;
template <class Plain, int options, class Strides>
inline constexpr bool is_stored<Eigen::Map<Plain, options, Strides>> = true;
template <class Plain, int options, class Strides>
inline constexpr bool is_stored<Eigen::Ref<Plain, options, Strides>> = true;
template <class Nested, int rows, int cols, bool panel>
inline constexpr bool is_stored<Eigen::Block<Nested, rows, cols, panel>> = is_stored<Nested>;
template <class Nested, int size>
inline constexpr bool is_stored<Eigen::VectorBlock<Nested, size>> = is_stored<Nested>;
template <class Nested>
inline constexpr bool is_stored<Eigen::Transpose<Nested>> = is_stored<Nested>;
template <class Nested>
inline constexpr bool is_stored<Eigen::ArrayWrapper<Nested>> = is_stored<Nested>;
template <class Nested>
inline constexpr bool is_stored<Eigen::MatrixWrapper<Nested>> = is_stored<Nested>;

// What counts as data. These are never called: each one's result is that kind's scalar.
template <class Derived>
typename Derived::Scalar scalar_in(const Eigen::EigenBase<Derived>&);
template <class Number, class Allocator>
std::enable_if_t<std::is_arithmetic_v<Number>, Number> scalar_in(
    const std::vector<Number, Allocator>&);
template <class Number, std::size_t size>
std::enable_if_t<std::is_arithmetic_v<Number>, Number> scalar_in(const std::array<Number, size>&);
template <class Row, class Allocator>
std::decay_t<decltype(std::declval<const Row&>()[std::declval<const Row&>().size()])> scalar_in(
    const std::vector<Row, Allocator>&);

/// The scalar of an Eigen matrix, dense or sparse, of a `std::vector` or `std::array` of numbers,
/// or of a `std::vector` of rows.
template <class Data>
using DataScalar = decltype(detail::scalar_in(std::declval<const Data&>()));

template <class Type, class = void>
inline constexpr bool is_data = false;
template <class Type>
inline constexpr bool is_data<Type, std::void_t<DataScalar<Type>>> = true;

/// `Result`, for overloads that take data and nothing else.
template <class Data, class Result>
using IfData = std::enable_if_t<is_data<Data>, Result>;

/// A caller's dense argument: read in place if it is stored somewhere, else copied once.
template <class Scalar>
class Argument {
 public:
  template <class Derived>
  explicit Argument(const Eigen::DenseBase<Derived>& expression) {
    if constexpr (!std::is_same_v<typename Derived::Scalar, Scalar>) {
      refuse_scalar<Derived>();
    } else if constexpr (is_stored<Derived>) {
      view_ = view_of(expression);
    } else {
      // Assigning goes through a temporary that Eigen 5 cannot declare for some row-major slices.
      copy_ = Matrix<Scalar>(expression.derived());
      view_ = view_of(copy_);
    }
  }

  /// Numbers are one column. Rows may be vectors, arrays or Eigen vectors.
  template <class Item, class Allocator>
  explicit Argument(const std::vector<Item, Allocator>& items) {
    const auto rows = static_cast<Index>(items.size());
    if constexpr (!std::is_same_v<DataScalar<std::vector<Item, Allocator>>, Scalar>) {
      refuse_scalar<Item>();
    } else if constexpr (std::is_arithmetic_v<Item>) {
      view_ = {items.data(), rows, 1, 1, rows};
    } else {
      copy_.resize(rows, items.empty() ? 0 : static_cast<Index>(items.front().size()));
      Index i = 0;
      for (const Item& row : items) {
        if (static_cast<Index>(row.size()) != copy_.cols()) {
          fail("all rows must be of one length, but row ", i, " (counted from 0) has ", row.size(),
               " entries and row 0 has ", copy_.cols());
        }
        for (decltype(row.size()) j = 0; j < row.size(); ++j) {
          copy_(i, static_cast<Index>(j)) = row[j];
        }
        ++i;
      }
      view_ = view_of(copy_);
    }
  }

  template <class Number, std::size_t size>
  explicit Argument(const std::array<Number, size>& numbers) {
    if constexpr (std::is_same_v<Number, Scalar>) {
      view_ = {numbers.data(), Index{size}, 1, 1, Index{size}};
    } else {
      refuse_scalar<Number>();
    }
  }

  template <class Derived>
  explicit Argument(const Eigen::SparseMatrixBase<Derived>& /*sparse*/) {
    static_assert(sizeof(Derived) == 0, "this argument cannot be sparse: use .toDense()");
  }

  Argument(const Argument&) = delete;
  Argument& operator=(const Argument&) = delete;
  ~Argument() = default;

  View<Scalar> view() const { return view_; }

  /// A row or a column vector, seen as one row.
  View<Scalar> as_row() const { return view_.cols == 1 ? view_.transposed() : view_; }

  /// A row or a column vector, seen as one column.
  View<Scalar> as_column() const { return view_.rows == 1 ? view_.transposed() : view_; }

 private:
  template <class Given>
  static void refuse_scalar() {
    static_assert(sizeof(Given) == 0,
                  "all data must have one scalar type: write t.cast<double>() or the like");
  }

  Matrix<Scalar> copy_;
  View<Scalar> view_;
};

}  // namespace evidence::detail
