#pragma once

// What `fit_additive` can be told: the kind of noise, and what the columns of X are.

#include <evidence/detail/memory.hpp>
#include <evidence/detail/types.hpp>
#include <evidence/likelihood/family.hpp>
#include <evidence/table/input.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace evidence {

namespace detail {
class Shards;
}  // namespace detail

enum class Noise {
  even,      ///< Gaussian, of one size
  uneven,    ///< Gaussian, of a size that is a smooth function of the inputs and the mean
  robust,    ///< Student's t, with its degrees of freedom learnt
  both,      ///< uneven and robust
  automatic  ///< whichever of those predicts left-out rows best
};

/// What a reported log evidence is.
enum class EvidenceKind { exact, lower_bound, approximation };

struct AdditiveProgress {
  std::string stage;  ///< such as "choosing products"
  int steps = 0;      ///< of the whole fit so far
};

struct AdditiveOptions {
  Noise noise = Noise::even;
  /// One for each column of X. Without them the columns are numbers named x0, x1 and so on.
  std::vector<Input> inputs = {};
  /// The most threads to use, in fitting and in predicting. 0 is one per core, and 1 starts none.
  int threads = 0;
  /// In bytes. Given terms that would take more are refused, and chosen terms keep within it.
  std::uint64_t memory_limit = detail::default_memory_limit;
  /// Called on the caller's thread after each step. Returning false ends the fit with what it has.
  std::function<bool(const AdditiveProgress&)> progress = {};
  Family family = Family::gaussian;
  Transform transform = Transform::none;
  /// The noise's precision at a row of precision 1, if it is known.
  std::optional<double> fixed_beta = {};
  /// The target's name. Its levels, if it has any, name the classes 0, 1, 2 and so on.
  Input target = {};
  /// Set by the fits of io/mpi.hpp.
  detail::Shards* shards = nullptr;
};

inline std::string to_string(Noise noise) {
  constexpr const char* names[] = {"even", "uneven", "robust", "both", "automatic"};
  return names[static_cast<int>(noise)];
}

inline std::string to_string(EvidenceKind kind) {
  constexpr const char* names[] = {"exact", "lower_bound", "approximation"};
  return names[static_cast<int>(kind)];
}

}  // namespace evidence
