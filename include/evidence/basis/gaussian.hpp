#pragma once

#include <evidence/basis/builtin.hpp>
#include <evidence/basis/detail/localized.hpp>
#include <evidence/basis/range.hpp>
#include <evidence/detail/simd/bump.hpp>

#include <vector>

namespace evidence {

/// Gaussian bumps in any number of inputs (PRML 3.4), with a width s_i for each input:
///   phi_j(x) = exp(-1/2 sum_i ((x_i - mu_ji) / s_i)²)
template <class Scalar = double>
class GaussianBasis : public detail::BuiltinBasis<GaussianBasis<Scalar>, Scalar> {
 public:
  /// `centers` has a row per centre, so a vector is that many centres on one input.
  template <class Centers>
  GaussianBasis(const Eigen::DenseBase<Centers>& centers, detail::NotDeduced<Scalar> width)
      : GaussianBasis(centers, Vector<Scalar>::Constant(centers.cols(), width)) {}

  template <class Centers, class Widths>
  GaussianBasis(const Eigen::DenseBase<Centers>& centers, const Eigen::DenseBase<Widths>& widths)
      : centers_(centers), widths_(detail::entries_of<Scalar>(widths)) {
    detail::require_centers<Scalar>(centers_);
    detail::require_size("widths", widths_.size(), centers_.cols(), "entries");
    for (const Scalar width : widths_) detail::require_width(width);
  }

  /// `count` centres spread from end to end of `range`, as wide as they are far apart.
  GaussianBasis(Index count, Range<Scalar> range)
      : GaussianBasis(count, range, detail::spacing(count, range)) {}

  GaussianBasis(Index count, Range<Scalar> range, detail::NotDeduced<Scalar> width)
      : GaussianBasis(detail::grid<Scalar>(count, {range}), width) {}

  /// A grid with `count` centres along each range, as wide in each input as they are far apart.
  GaussianBasis(Index count, const std::vector<Range<Scalar>>& ranges)
      : GaussianBasis(detail::grid(count, ranges), spacings(count, ranges)) {}

  [[nodiscard]] Index input_size() const { return centers_.cols(); }
  [[nodiscard]] Index size() const { return centers_.rows(); }
  [[nodiscard]] Matrix<Scalar> centers() const { return centers_; }
  [[nodiscard]] Vector<Scalar> widths() const { return widths_; }

 private:
  friend detail::BuiltinBasis<GaussianBasis, Scalar>;

  static Vector<Scalar> spacings(Index count, const std::vector<Range<Scalar>>& ranges) {
    Vector<Scalar> widths(static_cast<Index>(ranges.size()));
    Index input = 0;
    for (const auto& range : ranges) widths(input++) = detail::spacing(count, range);
    return widths;
  }

  void fill(const detail::InputBlock<Scalar>& x, detail::OutputBlock<Scalar>& phi) const {
    const auto negligible = detail::negligible<Scalar>();
    const auto limit = detail::exponent_limit<Scalar>();
    for (Index j = 0; j < size(); ++j) {
      const auto squared_distance = [&](Index i) {
        return ((x.col(i).array() - centers_(j, i)) * (1 / widths_(i))).square();
      };
      auto column = phi.col(j).array();
      column = squared_distance(0);
      for (Index i = 1; i < input_size(); ++i) column += squared_distance(i);
      detail::run_kernel<detail::BumpKernel, Scalar>(phi.col(j).data(), phi.rows(), limit,
                                                     negligible);
    }
  }

  Matrix<Scalar> centers_;
  Vector<Scalar> widths_;
};

/// The scalar is that of the centres, whatever the type of the width.
template <class Centers, class Width>
GaussianBasis(const Eigen::DenseBase<Centers>&, const Width&)
    -> GaussianBasis<typename Centers::Scalar>;

}  // namespace evidence
