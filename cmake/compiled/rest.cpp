// The last part of evidence::compiled: every entry point that the others lack.

#include <evidence/fit.hpp>
#include <evidence/fit_relevance.hpp>

#include "define_entry_points.hpp"

#include <evidence/evidence.hpp>

namespace evidence::detail {

template <>
bool give_the_target_evidence_compiled_the_same_march_openmp_and_eigen_flags_as_this_file<
    settings>() {
  return true;
}

}  // namespace evidence::detail
