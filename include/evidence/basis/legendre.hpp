#pragma once

#include <evidence/basis/builtin.hpp>
#include <evidence/basis/range.hpp>

namespace evidence {

/// The Legendre polynomials P_0(u), ..., P_degree(u), where u is x with `range` mapped to [-1, 1].
/// They span the same curves as monomials, but are orthogonal and bounded by 1 on the range.
template <class Scalar = double>
class LegendreBasis : public detail::BuiltinBasis<LegendreBasis<Scalar>, Scalar> {
 public:
  LegendreBasis(Index degree, Range<Scalar> range)
      : degree_(detail::checked_count("degree", degree, 0, max_basis_size - 1)), range_(range) {}

  [[nodiscard]] Index input_size() const { return 1; }
  [[nodiscard]] Index size() const { return degree_ + 1; }
  [[nodiscard]] Index degree() const { return degree_; }
  [[nodiscard]] Range<Scalar> range() const { return range_; }

 private:
  friend detail::BuiltinBasis<LegendreBasis, Scalar>;

  /// Bonnet's recurrence: P_n = u P_{n-1} + (n - 1)/n (u P_{n-1} - P_{n-2}).
  void fill(const detail::InputBlock<Scalar>& x, detail::OutputBlock<Scalar>& phi) const {
    phi.col(0).setOnes();
    if (degree_ > 0) detail::map_to_unit(range_, x.col(0), phi.col(1));
    for (Index n = 2; n <= degree_; ++n) {
      const Scalar ratio = static_cast<Scalar>(n - 1) / static_cast<Scalar>(n);
      phi.col(n) = phi.col(n - 1).cwiseProduct(phi.col(1));
      phi.col(n) += ratio * (phi.col(n) - phi.col(n - 2));
    }
  }

  Index degree_;
  Range<Scalar> range_;
};

}  // namespace evidence
