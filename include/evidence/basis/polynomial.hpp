#pragma once

#include <evidence/basis/builtin.hpp>
#include <evidence/basis/range.hpp>

#include <cstddef>
#include <utility>
#include <vector>

namespace evidence {

/// Every monomial up to a total degree, by degree and then by input: 1, x, y, x², xy, y², ...
template <class Scalar = double>
class PolynomialBasis : public detail::BuiltinBasis<PolynomialBasis<Scalar>, Scalar> {
 public:
  explicit PolynomialBasis(Index degree, Index input_size = 1)
      : degree_(degree), input_size_(input_size), terms_(list_terms(degree, input_size)) {}

  /// Monomials of one input after `range` is mapped to [-1, 1].
  PolynomialBasis(Index degree, Range<Scalar> range) : PolynomialBasis(degree) {
    ranges_.push_back(range);
  }

  /// The same with a range for each input.
  PolynomialBasis(Index degree, std::vector<Range<Scalar>> ranges)
      : PolynomialBasis(degree, static_cast<Index>(ranges.size())) {
    ranges_ = std::move(ranges);
  }

  [[nodiscard]] Index input_size() const { return input_size_; }
  [[nodiscard]] Index size() const { return static_cast<Index>(terms_.size()); }
  [[nodiscard]] Index degree() const { return degree_; }

  /// Empty if the inputs are used as they are.
  [[nodiscard]] std::vector<Range<Scalar>> ranges() const { return ranges_; }

  /// The power of each input in one column of phi.
  [[nodiscard]] std::vector<Index> exponents(Index column) const {
    detail::checked_count("column", column, 0, size() - 1);
    std::vector<Index> powers(static_cast<std::size_t>(input_size_));
    for (; column > 0; column = term(column).parent) {
      ++powers[static_cast<std::size_t>(term(column).input)];
    }
    return powers;
  }

 private:
  friend detail::BuiltinBasis<PolynomialBasis, Scalar>;

  /// A monomial is an earlier one times an input.
  struct Term {
    Index parent;
    Index input;
  };

  /// The binomial coefficient (degree + inputs choose degree), stopped before it can overflow.
  static Index count_terms(Index degree, Index inputs) {
    detail::checked_count("degree", degree, 0, max_basis_size - 1);
    detail::checked_count("input_size", inputs, 1);
    long long count = 1;
    for (Index k = 1; k <= degree; ++k) {
      count = count * (inputs + k) / k;
      if (count > max_basis_size) {
        detail::fail("a basis may have at most ", max_basis_size, " functions, but degree ", degree,
                     " in ", inputs, " inputs gives more");
      }
    }
    return static_cast<Index>(count);
  }

  /// Multiplying each monomial by its own last input and by every later one makes each just once.
  static std::vector<Term> list_terms(Index degree, Index inputs) {
    const auto count = static_cast<std::size_t>(count_terms(degree, inputs));
    std::vector<Term> terms{{0, 0}};
    terms.reserve(count);
    for (std::size_t parent = 0; terms.size() < count; ++parent) {
      for (Index input = terms[parent].input; input < inputs; ++input) {
        terms.push_back({static_cast<Index>(parent), input});
      }
    }
    return terms;
  }

  [[nodiscard]] const Term& term(Index column) const {
    return terms_[static_cast<std::size_t>(column)];
  }

  void fill(const detail::InputBlock<Scalar>& x, detail::OutputBlock<Scalar>& phi) const {
    phi.col(0).setOnes();
    for (Index column = 1; column < size(); ++column) {
      const auto [parent, input] = term(column);
      if (parent > 0) {
        phi.col(column) = phi.col(parent).cwiseProduct(phi.col(1 + input));
      } else if (ranges_.empty()) {
        phi.col(column) = x.col(input);
      } else {
        detail::map_to_unit(ranges_[static_cast<std::size_t>(input)], x.col(input),
                            phi.col(column));
      }
    }
  }

  Index degree_;
  Index input_size_;
  std::vector<Term> terms_;
  std::vector<Range<Scalar>> ranges_;
};

}  // namespace evidence
