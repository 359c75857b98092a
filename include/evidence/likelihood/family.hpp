#pragma once

// What kind of thing a target is, and on what scale it is fitted.

#include <string>

namespace evidence {

enum class Family {
  gaussian,           ///< a real number
  binomial,           ///< yes or no, or the successes of `Trials`
  categorical,        ///< one of several classes
  poisson,            ///< a count
  negative_binomial,  ///< a count that varies more than Poisson's
  automatic           ///< whichever of those suits the targets
};

/// The scale on which a Gaussian target that cannot be negative is fitted.
enum class Transform { none, log, sqrt, automatic };

inline std::string to_string(Family family) {
  constexpr const char* names[] = {"gaussian", "binomial",          "categorical",
                                   "poisson",  "negative_binomial", "automatic"};
  return names[static_cast<int>(family)];
}

inline std::string to_string(Transform transform) {
  constexpr const char* names[] = {"none", "log", "sqrt", "automatic"};
  return names[static_cast<int>(transform)];
}

}  // namespace evidence
