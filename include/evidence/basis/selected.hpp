#pragma once

#include <evidence/basis/any_basis.hpp>
#include <evidence/basis/builtin.hpp>
#include <evidence/detail/memory.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace evidence {

/// A basis that sees only some of `input_size` inputs: those at `columns`, in that order.
template <class Scalar = double>
class SelectedBasis : public detail::BuiltinBasis<SelectedBasis<Scalar>, Scalar> {
 public:
  SelectedBasis(AnyBasis<Scalar> basis, std::vector<Index> columns, Index input_size)
      : basis_(std::move(basis)), columns_(std::move(columns)), input_size_(input_size) {
    detail::require_at_least("input_size", input_size, 1);
    detail::require_size("columns", static_cast<Index>(columns_.size()), basis_.input_size(),
                         "entries");
    for (const Index column : columns_) {
      detail::checked_count("a column (counted from 0)", column, 0, input_size - 1);
    }
  }

  [[nodiscard]] Index input_size() const { return input_size_; }
  [[nodiscard]] Index size() const { return basis_.size(); }
  [[nodiscard]] AnyBasis<Scalar> basis() const { return basis_; }
  [[nodiscard]] std::vector<Index> columns() const { return columns_; }

 private:
  friend detail::BuiltinBasis<SelectedBasis, Scalar>;
  friend detail::BasisAccess;

  void fill(const detail::InputBlock<Scalar>& x, detail::OutputBlock<Scalar>& phi) const {
    with_selected(x, [&](const detail::InputBlock<Scalar>& selected) {
      basis_.evaluate_into(selected, phi);
    });
  }

  [[nodiscard]] detail::Sparsity<Scalar> sparsity() const {
    return detail::BasisAccess::sparsity(basis_);
  }

  void fill_sparse(const detail::InputBlock<Scalar>& x,
                   const detail::SparseOutput<Scalar>& out) const {
    with_selected(x, [&](const detail::InputBlock<Scalar>& selected) {
      detail::BasisAccess::fill_sparse(basis_, selected, out);
    });
  }

  template <class Use>
  void with_selected(const detail::InputBlock<Scalar>& x, const Use& use) const {
    const Index count = basis_.input_size();
    const auto is_gap = [](Index left, Index right) { return right != left + 1; };
    if (std::adjacent_find(columns_.begin(), columns_.end(), is_gap) == columns_.end()) {
      use(x.middleCols(columns_.front(), count));
      return;
    }

    detail::Scratch<Scalar> buffer(x.rows() * count);
    Eigen::Map<Matrix<Scalar>> selected(buffer.data(), x.rows(), count);
    Index next = 0;
    for (const Index column : columns_) selected.col(next++) = x.col(column);
    use(selected);
  }

  AnyBasis<Scalar> basis_;
  std::vector<Index> columns_;
  Index input_size_;
};

/// `select_inputs(basis, {0, 2}, 5)` gives `basis` the first and third of five inputs.
template <class Basis>
[[nodiscard]] SelectedBasis<detail::BasisScalar<Basis>> select_inputs(Basis basis,
                                                                      std::vector<Index> columns,
                                                                      Index input_size) {
  return {std::move(basis), std::move(columns), input_size};
}

}  // namespace evidence
