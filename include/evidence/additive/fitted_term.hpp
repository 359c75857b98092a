#pragma once

// What the evidence made of the terms. Each interval is at the level that was asked for.

#include <evidence/additive/term.hpp>

#include <optional>
#include <string>
#include <vector>

namespace evidence {

/// The columns of a term that share one alpha, such as a smooth's "line" or its "curve".
template <class Scalar>
struct TermPart {
  std::string name;
  Index columns = 0;
  Scalar alpha = 0;  ///< infinite for a part that vanished, and 0 for a fixed one
  Scalar gamma = 0;
};

/// A weight of a `fixed` or `linear` term, per unit of its input.
template <class Scalar>
struct TermWeight {
  std::string name;
  Scalar mean = 0;
  Scalar stddev = 0;  ///< its standard error
  Scalar lower = 0;
  Scalar upper = 0;
};

/// One level's offset, or its slope per unit of an input.
template <class Scalar>
struct LevelEffect {
  std::string level;
  std::string part;  ///< "offset", or the input of a slope
  Scalar mean = 0;
  Scalar stddev = 0;
  Scalar lower = 0;
  Scalar upper = 0;
};

/// How much the offsets or the slopes of a factor's levels vary, or else the noise.
template <class Scalar>
struct VarianceComponent {
  std::string term;  ///< its label, or "noise"
  std::string part;
  Scalar deviation = 0;
  Scalar lower = 0;
  Scalar upper = 0;
};

/// Between two parts of a factor with slopes, over its levels.
template <class Scalar>
struct Correlation {
  std::string term;
  std::string first;
  std::string second;
  Scalar value = 0;
  Scalar lower = 0;
  Scalar upper = 0;
};

template <class Scalar>
struct FittedTerm {
  std::string label;  ///< such as "smooth(age)"
  Term term;          ///< with the size and the widths that were used
  Index columns = 0;
  Scalar gamma = 0;  ///< its effective parameters, which are 0 if it vanished
  /// The size that its prior gives the effect on a typical row, in the target's units. For slopes
  /// on one input it is per unit of that input. It is infinite for a fixed term.
  Scalar deviation = 0;
  /// The log evidence that a refit without it loses. Empty for a fixed term, whose flat prior
  /// leaves an arbitrary constant in the evidence, and wherever that refit would be slow.
  std::optional<Scalar> nats = {};
  std::vector<TermPart<Scalar>> parts = {};
  std::vector<TermWeight<Scalar>> weights = {};
};

}  // namespace evidence
