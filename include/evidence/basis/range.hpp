#pragma once

#include <evidence/detail/errors.hpp>
#include <evidence/detail/types.hpp>

#include <cmath>
#include <type_traits>

namespace evidence {

/// The stretch of one input that a basis is laid over.
template <class Scalar = double>
class Range {
 public:
  template <class Lower, class Upper,
            class = std::enable_if_t<std::is_arithmetic_v<Lower> && std::is_arithmetic_v<Upper>>>
  Range(Lower lower, Upper upper)
      : lower_(static_cast<Scalar>(lower)), upper_(static_cast<Scalar>(upper)) {
    if (!(lower_ < upper_) || !std::isnormal(length())) {
      detail::fail(
          "a range must have lower < upper and a length that the scalar can hold, but is [", lower,
          ", ", upper, "]");
    }
  }

  template <class Other>
  Range(const Range<Other>& other) : Range(other.lower(), other.upper()) {}

  [[nodiscard]] Scalar lower() const { return lower_; }
  [[nodiscard]] Scalar upper() const { return upper_; }
  [[nodiscard]] Scalar length() const { return upper_ - lower_; }

 private:
  Scalar lower_;
  Scalar upper_;
};

/// `Range{0, 1}` is a range of double.
template <class Lower, class Upper, class Common = std::common_type_t<Lower, Upper>>
Range(Lower, Upper) -> Range<std::conditional_t<std::is_integral_v<Common>, double, Common>>;

namespace detail {

/// Writes the image of `x` under the linear map that takes `range` to [-1, 1].
template <class Scalar, class Input, class Output>
void map_to_unit(const Range<Scalar>& range, const Input& x, Output u) {
  u.array() = (x.array() - range.lower()) / (range.length() / 2) - Scalar{1};
}

/// The distance between `count` evenly spread points; the whole length for a single one.
template <class Scalar>
Scalar spacing(Index count, const Range<Scalar>& range) {
  return count > 1 ? range.length() / static_cast<Scalar>(count - 1) : range.length();
}

/// Point `i` of `count` spread evenly from end to end. A single point is in the middle.
template <class Scalar>
Scalar spread_point(Index i, Index count, const Range<Scalar>& range) {
  if (count == 1) return range.lower() + range.length() / 2;
  if (i == count - 1) return range.upper();
  return range.lower() + static_cast<Scalar>(i) * spacing(count, range);
}

}  // namespace detail
}  // namespace evidence
