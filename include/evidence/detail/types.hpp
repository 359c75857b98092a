#pragma once

#include <evidence/detail/build.hpp>
#include <evidence/version.hpp>

#include <Eigen/Core>

#include <limits>
#include <type_traits>
#include <utility>

namespace evidence {

using Index = Eigen::Index;

/// Column-major, even under EIGEN_DEFAULT_TO_ROW_MAJOR.
template <class Scalar>
using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor>;

template <class Scalar>
using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;

namespace detail {

/// The type that sums and decompositions of `Scalar` data are held in.
template <class Scalar>
using Work = std::conditional_t<std::is_same_v<Scalar, float>, double, Scalar>;

/// Code that reasons about rounding or infinity asks for these limits. Under -ffast-math such code
/// is right only inside evidence::compiled, so it is refused where a user's file would compile it.
template <class Real>
struct StrictLimits : std::numeric_limits<Real> {
#if EVIDENCE_FAST_MATH && defined(EVIDENCE_COMPILED)
  static_assert(sizeof(Real) == 0,
                "this call is not in evidence::compiled, and would be wrong under -ffast-math: "
                "make it from a file that has -fno-fast-math");
#endif
};

template <class Real>
inline constexpr Real epsilon = StrictLimits<Real>::epsilon();

template <class Real>
inline constexpr Real infinity = StrictLimits<Real>::infinity();

template <class Real>
inline constexpr Real pi = static_cast<Real>(3.141592653589793238462643383279502884L);

/// The one door to the private state of public classes, for the library's other layers.
struct Access {
  template <class Public>
  static const auto& state(const Public& object) {
    return object.state();
  }

  template <class Public, class... Parts>
  static Public make(Parts&&... parts) {
    return Public(Access{}, std::forward<Parts>(parts)...);
  }
};

}  // namespace detail
}  // namespace evidence
