#pragma once

// `max_basis_size`, and the `evaluate` that all the library's bases share.

#include <evidence/basis/detail/builtin_basis.hpp>
#include <evidence/detail/errors.hpp>
#include <evidence/detail/types.hpp>

namespace evidence {

/// The most functions that a basis will generate from a degree or a count.
inline constexpr Index max_basis_size = 1'000'000;

namespace detail {

/// Returns `value` if it lies between `least` and `most`.
inline Index checked_count(const char* name, Index value, Index least,
                           Index most = max_basis_size) {
  require_at_least(name, value, least);
  if (value > most) fail(name, " must be at most ", most, ", but is ", value);
  return value;
}

}  // namespace detail
}  // namespace evidence
