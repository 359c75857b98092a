#pragma once

#include <evidence/basis/builtin.hpp>
#include <evidence/basis/detail/localized.hpp>
#include <evidence/basis/range.hpp>

namespace evidence {

/// Logistic steps on one input (PRML 3.5, 3.6): phi_j(x) = 1 / (1 + exp(-(x - mu_j) / s)).
template <class Scalar = double>
class SigmoidBasis : public detail::BuiltinBasis<SigmoidBasis<Scalar>, Scalar> {
 public:
  template <class Centers>
  SigmoidBasis(const Eigen::DenseBase<Centers>& centers, detail::NotDeduced<Scalar> width)
      : centers_(detail::entries_of<Scalar>(centers)), width_(width) {
    detail::require_size("centers", centers.cols(), 1, "columns");
    detail::require_centers<Scalar>(centers_);
    detail::require_width(width);
  }

  /// `count` centres spread from end to end of `range`, half as wide as they are far apart.
  SigmoidBasis(Index count, Range<Scalar> range)
      : SigmoidBasis(count, range, detail::spacing(count, range) / 2) {}

  SigmoidBasis(Index count, Range<Scalar> range, detail::NotDeduced<Scalar> width)
      : SigmoidBasis(detail::grid<Scalar>(count, {range}), width) {}

  [[nodiscard]] Index input_size() const { return 1; }
  [[nodiscard]] Index size() const { return centers_.size(); }
  [[nodiscard]] Vector<Scalar> centers() const { return centers_; }
  [[nodiscard]] Scalar width() const { return width_; }

 private:
  friend detail::BuiltinBasis<SigmoidBasis, Scalar>;

  void fill(const detail::InputBlock<Scalar>& x, detail::OutputBlock<Scalar>& phi) const {
    const auto negligible = detail::negligible<Scalar>();
    const auto limit = detail::exponent_limit<Scalar>();
    for (Index j = 0; j < size(); ++j) {
      auto column = phi.col(j).array();
      column = ((centers_(j) - x.col(0).array()) * (1 / width_)).max(-limit).min(limit);
      column = ((column.exp() + Scalar{1}).inverse() - negligible).max(Scalar{0});
    }
  }

  Vector<Scalar> centers_;
  Scalar width_;
};

/// The scalar is that of the centres, whatever the type of the width.
template <class Centers, class Width>
SigmoidBasis(const Eigen::DenseBase<Centers>&, const Width&)
    -> SigmoidBasis<typename Centers::Scalar>;

}  // namespace evidence
