#pragma once

// The terms of an additive model. An input is a column of X, counted from 0. A size of 0 leaves
// the number of functions to the evidence.

#include <evidence/additive/detail/formula/margin.hpp>
#include <evidence/basis/any_basis.hpp>

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace evidence {

/// One effect on the target, with a prior of its own. `a * b` is the product of two terms.
class Term {
 public:
  Term(detail::Access /*key*/, std::vector<detail::Margin> margins)
      : margins_(std::move(margins)) {}

  /// The inputs that the term reads, in the order in which it names them.
  std::vector<Index> inputs() const {
    std::vector<Index> all;
    for (const detail::Margin& margin : margins_) {
      for (const Index input : margin.inputs) {
        if (std::find(all.begin(), all.end(), input) == all.end()) all.push_back(input);
      }
    }
    return all;
  }

  /// One kind, or for a product the kind of each part.
  std::vector<TermKind> kinds() const {
    std::vector<TermKind> all;
    for (const detail::Margin& margin : margins_) all.push_back(margin.kind);
    return all;
  }

  /// The same term on its inputs' ranks, which evens out skewed inputs and tames far outliers.
  /// For smooths, walks and surfaces.
  Term on_ranks() const {
    Term ranked = *this;
    for (detail::Margin& margin : ranked.margins_)
      margin.ranks = margin.rules().takes("ranks") && margin.rules().takes("size");
    return ranked;
  }

  /// The same term, which stays level past its inputs' fitted range while its doubt grows. For
  /// slopes of `linear`, smooths and surfaces. A term on ranks does so anyway.
  Term held() const {
    Term level = *this;
    for (detail::Margin& margin : level.margins_)
      margin.holds = margin.rules().takes("hold") && !margin.ranks;
    return level;
  }

  /// The same fixed term, with its contrasts taken from the level of this name.
  Term with_baseline(const std::string& level) const {
    const auto takes = [](const auto& margin) { return margin.rules().takes("baseline"); };
    Term based = *this;
    const auto margin = std::find_if(based.margins_.rbegin(), based.margins_.rend(), takes);
    if (margin == based.margins_.rend()) detail::fail("only a fixed term has a baseline");
    margin->baselines.push_back(level);
    return based;
  }

  friend Term operator*(Term a, const Term& b) {
    for (const detail::Margin& margin : b.margins_) a.margins_.push_back(margin);
    return a;
  }

 private:
  friend struct detail::Access;
  const std::vector<detail::Margin>& state() const { return margins_; }

  std::vector<detail::Margin> margins_;
};

namespace detail {

inline Term term_of(Margin margin) { return {Access{}, {std::move(margin)}}; }

}  // namespace detail

/// A slope for each input, with no prior to shrink it: a fixed effect. An input that the options
/// call a category has a contrast for each level but the first, in sorted order.
inline Term fixed(std::vector<Index> inputs) {
  return detail::term_of({TermKind::fixed, std::move(inputs)});
}
inline Term fixed(Index input) { return detail::term_of({TermKind::fixed, {input}}); }

/// A slope for each input. The inputs are standardized, and share one prior.
inline Term linear(std::vector<Index> inputs) {
  return detail::term_of({TermKind::linear, std::move(inputs)});
}
inline Term linear(Index input) { return detail::term_of({TermKind::linear, {input}}); }

/// An offset for each distinct value of the input: a random effect.
inline Term factor(Index input) { return detail::term_of({TermKind::factor, {input}}); }

/// An offset and slopes for each distinct value, whose full covariance is learnt.
inline Term factor(Index input, std::vector<Index> slopes) {
  if (slopes.empty()) return factor(input);
  return factor(input) * detail::term_of({TermKind::slopes, std::move(slopes)});
}

/// A cubic spline of `size` functions: a line, and a curve that pays for its curvature.
inline Term smooth(Index input, Index size = 0) {
  return detail::term_of({TermKind::smooth, {input}, size});
}

/// A smooth curve that repeats, of size / 2 harmonics. The period is in the input's units.
inline Term periodic(Index input, double period, Index size = 0) {
  return detail::term_of({TermKind::periodic, {input}, size, period});
}

/// A random walk along the input, with a knot at each distinct value, or at `size` of them.
inline Term walk(Index input, Index size = 0) {
  return detail::term_of({TermKind::walk, {input}, size});
}

/// A swing that fades: its covariance is exp(-distance / range), in the input's units. A range of 0
/// is left to the evidence. Its knots are those of a walk.
inline Term fade(Index input, double range = 0, Index size = 0) {
  detail::Margin margin{TermKind::fade, {input}, size};
  margin.range = range;
  return detail::term_of(std::move(margin));
}

/// An offset for each of these days of the year, given as 100 month + day. The input is a date.
inline Term holiday(Index input, std::vector<int> days) {
  detail::Margin margin{TermKind::holiday, {input}};
  margin.days = std::move(days);
  return detail::term_of(std::move(margin));
}

/// A function of several inputs, categories too, from at most `size` bumps. The widths are in
/// standard deviations of the inputs: one for all, one for each, or none to let the evidence
/// choose. The bumps are Gaussian, or Matern's rougher ones for a smoothness of 0.5 or 1.5.
inline Term surface(std::vector<Index> inputs, Index size = 0, std::vector<double> widths = {},
                    double smoothness = 0) {
  detail::Margin margin{TermKind::surface, std::move(inputs), size, 0, std::move(widths)};
  margin.smoothness = smoothness;
  return detail::term_of(std::move(margin));
}

/// A basis of your own on these inputs, which evaluates in double whatever the data's scalar. Its
/// weights' prior precision is alpha times `penalty`, or times the identity if that is empty.
/// Weights that the penalty leaves free get an alpha of their own.
template <class Basis>
Term basis_term(std::string name, const Basis& basis, std::vector<Index> inputs,
                const Matrix<detail::BasisScalar<Basis>>& penalty = {}) {
  using Scalar = detail::BasisScalar<Basis>;
  static_assert(std::is_same_v<Scalar, double>, "a term's basis must evaluate in double");
  detail::Margin margin{TermKind::basis, std::move(inputs)};
  margin.name = std::move(name);
  margin.own =
      std::make_shared<const detail::OwnBasis<Scalar>>(detail::OwnBasis<Scalar>{basis, penalty});
  return detail::term_of(std::move(margin));
}

}  // namespace evidence
