#pragma once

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
};

/// A template, so that only a file which fits or loads terms compiles what uses the basis.
template <class Real>
const auto& own_basis(const Margin& margin) {
  return *margin.own;
}

inline bool can_take_ranks(TermKind kind) {
  return kind == TermKind::smooth || kind == TermKind::walk || kind == TermKind::surface;
}

inline bool is_slope(TermKind kind) { return kind == TermKind::fixed || kind == TermKind::linear; }

/// The periods that have names, in days. A year is the Gregorian calendar's average.
inline constexpr std::array<std::pair<const char*, double>, 3> calendar_periods{
    {{"day", 1}, {"week", 7}, {"year", 365.2425}}};

}  // namespace evidence::detail
