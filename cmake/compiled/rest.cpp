// The second part of evidence::compiled: every entry point that the first lacks. More parts would
// take longer in all, since each would compile the templates that they share.

#include <evidence/fit.hpp>

#include "define_entry_points.hpp"

#include <evidence/evidence.hpp>

namespace evidence::detail {

template <std::uint32_t Settings>
bool evidence_compiled_needs_the_same_march_openmp_and_eigen_flags() {
  return true;
}

EVIDENCE_ENTRY_POINT(
    bool evidence_compiled_needs_the_same_march_openmp_and_eigen_flags<settings_of_this_file>());

}  // namespace evidence::detail
