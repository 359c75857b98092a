#pragma once

#include <evidence/basis/any_basis.hpp>
#include <evidence/basis/function.hpp>
#include <evidence/basis/gaussian.hpp>

#include <functional>
#include <type_traits>
#include <vector>

namespace evidence {

/// k(x, c) = exp(-|x - c|^2 / (2 width^2)), as in `GaussianBasis`.
struct GaussianKernel {
  double width;
};

enum class WidthCriterion {
  cross_validation,  ///< the least weighted squared error on rows held out
  evidence           ///< the highest log evidence, which favours widths that are too narrow
};

/// A Gaussian kernel whose width is the best of several.
struct GaussianKernelSearch {
  /// If empty: 1/16 to 4 times the inputs' RMS distance from their mean, in steps of sqrt 2.
  std::vector<double> widths = {};
  WidthCriterion criterion = WidthCriterion::cross_validation;
  /// The rows of positive weight are dealt to the folds in turn.
  int folds = 5;
};

/// The kernel of `LinearSplineBasis`.
struct LinearSplineKernel {};

/// The kernel of linear splines with a knot at every point, at each centre. With m = min(x, c),
///   k(x, c) = 1 + x c + x c m - (x + c) m^2 / 2 + m^3 / 3,
/// and for several inputs the product of these.
template <class Scalar>
class LinearSplineBasis : public detail::BuiltinBasis<LinearSplineBasis<Scalar>, Scalar> {
 public:
  /// `centers` has a row per centre.
  template <class Centers>
  explicit LinearSplineBasis(const Eigen::DenseBase<Centers>& centers) : centers_(centers) {
    detail::require_centers<Scalar>(centers_);
  }

  [[nodiscard]] Index input_size() const { return centers_.cols(); }
  [[nodiscard]] Index size() const { return centers_.rows(); }
  [[nodiscard]] Matrix<Scalar> centers() const { return centers_; }

 private:
  friend detail::BuiltinBasis<LinearSplineBasis, Scalar>;

  void fill(const detail::InputBlock<Scalar>& x, detail::OutputBlock<Scalar>& phi) const {
    phi.setOnes();
    for (Index j = 0; j < size(); ++j) {
      for (Index input = 0; input < input_size(); ++input) {
        const Scalar c = centers_(j, input);
        for (Index i = 0; i < x.rows(); ++i) {
          const Scalar u = x(i, input);
          const Scalar m = u < c ? u : c;
          phi(i, j) *= 1 + u * c + m * (u * c - m * ((u + c) / 2 - m / 3));
        }
      }
    }
  }

  Matrix<Scalar> centers_;
};

template <class Centers>
LinearSplineBasis(const Eigen::DenseBase<Centers>&) -> LinearSplineBasis<typename Centers::Scalar>;

namespace detail {

/// A kernel, as the basis that it gives on some centres.
template <class Scalar>
using KernelFamily = std::function<AnyBasis<Scalar>(const Matrix<Scalar>&)>;

template <class Scalar>
KernelFamily<Scalar> family_of(const GaussianKernel& kernel) {
  const auto width = static_cast<Scalar>(kernel.width);
  require_width(width);
  return [width](const Matrix<Scalar>& centers) { return GaussianBasis<Scalar>(centers, width); };
}

template <class Scalar>
KernelFamily<Scalar> family_of(const LinearSplineKernel& /*kernel*/) {
  return [](const Matrix<Scalar>& centers) { return LinearSplineBasis<Scalar>(centers); };
}

template <class Scalar>
KernelFamily<Scalar> family_of(const KernelFamily<Scalar>& family) {
  return family;
}

template <class Scalar, class Function>
KernelFamily<Scalar> family_of(const Function& function) {
  using Point = const Vector<Scalar>&;
  static_assert(std::is_invocable_r_v<Scalar, const Function&, Point, Point>,
                "a kernel is GaussianKernel, GaussianKernelSearch, LinearSplineKernel, or a "
                "function of two vectors, the input and the centre, that returns a scalar");
  return [kernel = std::function<Scalar(Point, Point)>(function)](const Matrix<Scalar>& centers) {
    const auto evaluate = [kernel, centers](const InputBlock<Scalar>& x) {
      Matrix<Scalar> phi(x.rows(), centers.rows());
      Vector<Scalar> input;
      for (Index j = 0; j < phi.cols(); ++j) {
        const Vector<Scalar> center = centers.row(j).transpose();
        for (Index i = 0; i < phi.rows(); ++i) {
          input = x.row(i).transpose();
          phi(i, j) = kernel(input, center);
        }
      }
      return phi;
    };
    return FunctionBasis<Scalar>(centers.cols(), centers.rows(), evaluate);
  };
}

}  // namespace detail
}  // namespace evidence
