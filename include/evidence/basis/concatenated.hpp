#pragma once

#include <evidence/basis/any_basis.hpp>
#include <evidence/basis/builtin.hpp>

#include <limits>
#include <utility>
#include <vector>

namespace evidence {

/// The columns of several bases side by side. All take the same inputs; `select_inputs` makes a
/// part that looks at only some of them.
template <class Scalar = double>
class ConcatenatedBasis : public detail::BuiltinBasis<ConcatenatedBasis<Scalar>, Scalar> {
 public:
  explicit ConcatenatedBasis(std::vector<AnyBasis<Scalar>> parts) : parts_(std::move(parts)) {
    if (parts_.empty()) detail::fail("parts must hold at least one basis");
    for (const auto& part : parts_) {
      if (part.input_size() != input_size()) {
        detail::fail("all parts must take the same inputs, but part 0 takes ", input_size(),
                     " and part ", &part - parts_.data(), " takes ", part.input_size(),
                     "; select_inputs gives a part only some of them");
      }
      if (part.size() > std::numeric_limits<Index>::max() - size_) {
        detail::fail("the parts have more functions than an Index can count");
      }
      size_ += part.size();
    }
  }

  [[nodiscard]] Index input_size() const { return parts_.front().input_size(); }
  [[nodiscard]] Index size() const { return size_; }

  /// In the order of their columns.
  [[nodiscard]] std::vector<AnyBasis<Scalar>> parts() const { return parts_; }

 private:
  friend detail::BuiltinBasis<ConcatenatedBasis, Scalar>;
  friend detail::BasisAccess;

  void fill(const detail::InputBlock<Scalar>& x, detail::OutputBlock<Scalar>& phi) const {
    Index first = 0;
    for (const auto& part : parts_) {
      part.evaluate_into(x, phi.middleCols(first, part.size()));
      first += part.size();
    }
  }

  [[nodiscard]] detail::Sparsity<Scalar> sparsity() const {
    detail::Sparsity<Scalar> all;
    for (const auto& part : parts_) {
      const detail::Sparsity<Scalar> own = detail::BasisAccess::sparsity(part);
      all.entries_per_row += own.entries_per_row;
      if (own.route != nullptr) all.route = own.route;
    }
    return all;
  }

  void fill_sparse(const detail::InputBlock<Scalar>& x, detail::SparseOutput<Scalar> out) const {
    for (const auto& part : parts_) {
      detail::BasisAccess::fill_sparse(part, x, out);
      const Index written = x.rows() * detail::BasisAccess::sparsity(part).entries_per_row;
      out = {out.values + written, out.columns + written, out.first_column + part.size()};
    }
  }

  std::vector<AnyBasis<Scalar>> parts_;
  Index size_ = 0;
};

/// A basis with one part for each argument.
template <class First, class... Rest>
[[nodiscard]] ConcatenatedBasis<detail::BasisScalar<First>> concatenate(First first, Rest... rest) {
  using Scalar = detail::BasisScalar<First>;
  return ConcatenatedBasis<Scalar>(std::vector<AnyBasis<Scalar>>{
      AnyBasis<Scalar>(std::move(first)), AnyBasis<Scalar>(std::move(rest))...});
}

}  // namespace evidence
