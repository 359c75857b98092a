#pragma once

#include <evidence/basis/builtin.hpp>
#include <evidence/basis/range.hpp>
#include <evidence/detail/algebra/sparse_pass.hpp>

#include <algorithm>
#include <array>

namespace evidence {

/// `count` cubic B-splines on even knots, which cut `range` into count - 3 intervals. Outside the
/// range each goes on along its tangent, so a fitted curve does too. They sum to 1 everywhere.
template <class Scalar = double>
class BSplineBasis : public detail::BuiltinBasis<BSplineBasis<Scalar>, Scalar> {
 public:
  BSplineBasis(Index count, Range<Scalar> range)
      : count_(detail::checked_count("count", count, 4)), range_(range) {}

  [[nodiscard]] Index input_size() const { return 1; }
  [[nodiscard]] Index size() const { return count_; }
  [[nodiscard]] Range<Scalar> range() const { return range_; }

 private:
  friend detail::BuiltinBasis<BSplineBasis, Scalar>;
  friend detail::BasisAccess;

  /// The four splines that are not zero at some x.
  struct Support {
    Index first;
    std::array<Scalar, 4> values;
  };

  [[nodiscard]] Support support_at(Scalar x) const {
    const Index intervals = count_ - 3;
    const auto end = static_cast<Scalar>(intervals);
    const Scalar position = (x - range_.lower()) / range_.length() * end;
    const Scalar inside = position > 0 ? std::min(position, end) : 0;  // NaN gives 0 as well.
    const Scalar beyond = position - inside;
    const Index first = std::min(static_cast<Index>(inside), intervals - 1);

    // They are two cubic pieces and their mirror images, each plus its tangent times `beyond`.
    const auto outer = [](Scalar u, Scalar step) { return u * u * (u / 6 + step / 2); };
    const auto inner = [](Scalar u, Scalar step) {
      return (4 + u * u * (3 * u - 6)) / 6 + step * u * (3 * u - 4) / 2;
    };
    const Scalar offset = inside - static_cast<Scalar>(first);
    return {first,
            {outer(1 - offset, -beyond), inner(offset, beyond), inner(1 - offset, -beyond),
             outer(offset, beyond)}};
  }

  void fill(const detail::InputBlock<Scalar>& x, detail::OutputBlock<Scalar>& phi) const {
    phi.setZero();
    for (Index row = 0; row < x.rows(); ++row) {
      auto [column, values] = support_at(x(row, 0));
      for (const Scalar value : values) phi(row, column++) = value;
    }
  }

  [[nodiscard]] detail::Sparsity<Scalar> sparsity() const {
    return {4, &detail::sparse_moments<Scalar>};
  }

  void fill_sparse(const detail::InputBlock<Scalar>& x,
                   const detail::SparseOutput<Scalar>& out) const {
    for (Index row = 0; row < x.rows(); ++row) {
      auto [column, values] = support_at(x(row, 0));
      Index place = row;
      for (const Scalar value : values) {
        out.values[place] = value;
        out.columns[place] = out.first_column + column++;
        place += x.rows();
      }
    }
  }

  Index count_;
  Range<Scalar> range_;
};

}  // namespace evidence
