#pragma once

#include <evidence/additive/detail/formula/kinds.hpp>
#include <evidence/additive/options.hpp>
#include <evidence/basis/any_basis.hpp>

#include <array>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Scalar>
struct OwnBasis {
  AnyBasis<Scalar> basis;
  Matrix<Scalar> penalty;
};

/// A plain term as it was asked for. A product has one of these for each of its parts.
struct Margin {
  TermKind kind = TermKind::linear;
  std::vector<Index> inputs;
  Index size = 0;
  double period = 0;
  std::vector<double> widths = {};
  bool ranks = false;
  bool is_calendar_period = false;  ///< whether the period was named, and so is in days
  std::string name = {};            ///< of a user's basis
  std::shared_ptr<const OwnBasis<double>> own = {};
  bool holds = false;     ///< whether an input beyond its fitted range counts as the nearer end
  double smoothness = 0;  ///< of a surface's Matern kernel, or 0 for the Gaussian one
  double range = 0;       ///< of a fade
  std::vector<std::string> baselines = {};
  std::vector<int> days = {};  ///< of a holiday, each as 100 month + day

  const KindRules& rules() const { return rules_of(kind); }
  bool is_factor() const { return kind == TermKind::factor; }
};

/// A template, so that only a file which fits or loads terms compiles what uses the basis.
template <class Real>
const auto& own_basis(const Margin& margin) {
  return *margin.own;
}

inline std::vector<Index> factors_of(const std::vector<Margin>& margins) {
  std::vector<Index> factors;
  for (const Margin& margin : margins) {
    if (margin.is_factor()) factors.push_back(margin.inputs[0]);
  }
  return factors;
}

/// The periods that have names, in days. A year is the Gregorian calendar's average.
inline constexpr std::array<std::pair<const char*, double>, 3> calendar_periods{
    {{"day", 1}, {"week", 7}, {"year", 365.2425}}};

}  // namespace evidence::detail
