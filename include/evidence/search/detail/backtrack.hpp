#pragma once

// The one line search.

namespace evidence::detail {

/// Calls attempt(length) with 1 and then halves of that, until it accepts. Returns whether it did.
/// It gives up once the gain that was `promised` for the whole step has shrunk below `tolerance`.
template <class Real, class Attempt>
bool backtrack(Real promised, Real tolerance, const Attempt& attempt) {
  for (Real length = 1; length > Real{1e-3}; length /= 2) {
    if (attempt(length)) return true;
    if (length * promised < tolerance) break;
  }
  return false;
}

}  // namespace evidence::detail
