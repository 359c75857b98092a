#pragma once

// What `compare` and `tune` need of a model. An overload of `score_of(Access, model)` in this
// namespace, which returns a `Score`, opens them to a kind of model.

#include <evidence/detail/errors.hpp>
#include <evidence/statistics/detail/observations.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace evidence::detail {

/// Tells an unpenalised column from another. Its flat prior leaves a constant in the evidence that
/// depends on the column's units, and cancels only against the same column's.
struct ColumnSignature {
  double norm = 0;         ///< as fitted: weighted and centred
  double correlation = 0;  ///< with the targets

  /// Up to the rounding that different routes to the same column leave. Its sign does not matter.
  bool matches(const ColumnSignature& other) const {
    constexpr double tolerance = 1e-7;
    return std::abs(norm - other.norm) <= tolerance * norm &&
           std::abs(std::abs(correlation) - std::abs(other.correlation)) <= tolerance;
  }
};

struct Score {
  Observations observations;
  long double log_evidence = 0;
  std::string refusal = {};  ///< why this evidence can be set against no other, if so
  std::vector<ColumnSignature> unpenalized = {};
  std::string accuracy = "exact";  ///< or the kind of estimate that the evidence is

  /// The refusal for an evidence that has no maximum.
  static constexpr const char* unbounded =
      "with a centered intercept and rank N - 1 its evidence has no maximum. Use a flat intercept";

  void require_rankable(const std::string& name) const {
    if (!refusal.empty()) fail(name, " cannot be ranked: ", refusal);
    if (!std::isfinite(log_evidence)) {
      fail(name, " cannot be ranked: it fits the targets exactly, and its log evidence is ",
           log_evidence, ". Hold beta at a known value");
    }
  }

  void require_comparable(const Score& other, const std::string& names) const {
    std::string difference = observations.difference_from(other.observations);
    if (difference.empty() && accuracy != other.accuracy) {
      difference =
          text_of("under their kinds of noise one is ", accuracy, " and the other ", other.accuracy,
                  ". Give both the same noise, or compare their densities on left-out rows");
    }
    // A refusal is the more exact reason, and `require_rankable` gives it.
    if (difference.empty() && refusal.empty() && other.refusal.empty() &&
        !has_columns(other.unpenalized)) {
      difference =
          "their unpenalised columns differ, or those columns' row weights, and the flat prior of "
          "an unpenalised group leaves an arbitrary constant in the evidence. Penalise those "
          "columns, or give both models the same ones";
    }
    if (!difference.empty()) fail("the evidences of ", names, " are not comparable: ", difference);
  }

 private:
  /// In any order.
  bool has_columns(std::vector<ColumnSignature> others) const {
    for (const ColumnSignature& column : unpenalized) {
      const auto match = std::find_if(others.begin(), others.end(),
                                      [&](const auto& other) { return column.matches(other); });
      if (match == others.end()) return false;
      others.erase(match);
    }
    return others.empty();
  }
};

}  // namespace evidence::detail
