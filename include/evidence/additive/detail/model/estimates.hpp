#pragma once

// The numbers for a report: terms, weights, levels, variances and correlations, with their
// intervals.

#include <evidence/additive/detail/model/state.hpp>
#include <evidence/additive/fitted_term.hpp>
#include <evidence/posterior/detail/covariance.hpp>
#include <evidence/posterior/detail/predictive.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace evidence::detail {

/// The level of the intervals in `FittedTerm`.
inline constexpr double usual_level = 0.95;

template <class Scalar>
class Estimates {
  using Real = Work<Scalar>;

 public:
  /// Of the model's mean, or of the log of its noise's scale.
  explicit Estimates(const AdditiveState<Real>& state, bool of_noise = false)
      : state_(state),
        model_(of_noise ? *state.noise.spread : state.function()),
        inputs_(of_noise ? state.noise_inputs() : state.inputs),
        of_noise_(of_noise) {}

  std::vector<FittedTerm<Scalar>> terms() const;
  std::vector<TermWeight<Scalar>> weights(double level) const;
  std::vector<LevelEffect<Scalar>> levels(Index k, double level) const;
  std::vector<VarianceComponent<Scalar>> components(double level) const;
  std::vector<Correlation<Scalar>> correlations(double level) const;

 private:
  const Findings<Real>& findings() const { return state_.findings->get(); }

  std::string part_name(const LaidTerm<Real>& term, Index j) const {
    if (term.margins.empty() || (term.is_correlated() && j == 0)) return "offset";
    return term.is_correlated() ? input_name(inputs_, item(term.margins[0]->asked.inputs, j - 1))
                                : term.weight_name(j, inputs_);
  }

  std::string level_name(const LaidTerm<Real>& term, Index cell) const {
    std::string text;
    for (Index k = 0; k < count_of(term.factors); ++k)
      text += (k > 0 ? ":" : "") + value_name(item(inputs_, item(term.factors, k)),
                                              static_cast<double>(term.cells(k, cell)));
    return text;
  }

  /// Calls visit(term, i, j, covariance of a level's effects, error) in the order of
  /// `Findings::errors`.
  template <class Visit>
  void for_each_component(const Visit& visit) const {
    for (Index k = 0, next = 0; k < model_.layout.size(); ++k) {
      const LaidTerm<Real>& term = model_.layout.term(k);
      if (!has_components(term)) continue;
      const Matrix<Real> units = level_units(term);
      const Matrix<Real> covariance = tabulate(units.rows(), units.rows(), [&](Index i, Index j) {
        return level_covariance(units, &model_.prior_variances(model_.layout.first_group(k)), i, j);
      });
      for (Index j = 0; j < units.rows(); ++j) {
        for (Index i = 0; i <= j; ++i, ++next)
          visit(term, i, j, covariance,
                next < findings().errors.size() ? findings().errors(next) : infinity<Real>);
      }
    }
  }

  /// An estimate from `freedom` squares is the variance plus what chance adds, times a chi-squared
  /// over its degrees of freedom. Its quantiles are Wilson and Hilferty's.
  static VarianceComponent<Scalar> component(std::string term, std::string part, Real variance,
                                             Real error, Real freedom, double level) {
    const Real total = std::max(variance, error * std::sqrt(freedom / 2));
    const Real spread = error / (3 * total);
    const auto end = [&](Real z) -> Real {
      const Real root = 1 - spread * spread + z * spread;
      if (std::isinf(error) || root <= 0) return z > 0 ? 0 : infinity<Real>;
      return error == 0 ? variance
                        : std::max<Real>(variance + total / (root * root * root) - total, 0);
    };
    const auto z = static_cast<Real>(normal_half_width(level));
    const auto deviation = [](Real square) { return static_cast<Scalar>(std::sqrt(square)); };
    return {std::move(term), std::move(part), deviation(variance), deviation(end(z)),
            deviation(end(-z))};
  }

  const AdditiveState<Real>& state_;
  const TermModel<Real>& model_;
  std::vector<Input> inputs_;
  bool of_noise_;
};

template <class Scalar>
std::vector<FittedTerm<Scalar>> Estimates<Scalar>::terms() const {
  const Layout<Real>& layout = model_.layout;
  const Real unit = of_noise_ ? Real{0.5} : 1;  // from the log variance to the log scale
  const std::vector<TermWeight<Scalar>> all = weights(usual_level);
  auto next = all.begin() + 1;
  std::vector<FittedTerm<Scalar>> described;
  for (Index k = 0; k < layout.size(); ++k) {
    const LaidTerm<Real>& term = layout.term(k);
    FittedTerm<Scalar> fitted{
        term_text(term.asked, inputs_, false), {Access{}, term.asked}, term.columns()};
    const Index group = layout.first_group(k);
    for (Index p = 0; p < count_of(term.parts); ++p) {
      const Real alpha =
          term.is_fixed() ? 0 : 1 / (model_.prior_variances(group + p) * unit * unit);
      fitted.parts.push_back(
          {item(term.parts, p).name, item(term.parts, p).width * term.cell_count(),
           static_cast<Scalar>(alpha), static_cast<Scalar>(model_.gammas(group + p))});
      fitted.gamma += fitted.parts.back().gamma;
    }
    Real size = model_.sizes(k);
    if (term.margins.empty() ||
        (term.has_weights() && !term.is(TermKind::basis) && term.parts[0].width == 1))
      size = std::sqrt(model_.prior_variances(group)) * term.slope_scale(0);
    fitted.deviation = term.is_fixed() ? infinity<Scalar> : static_cast<Scalar>(size * unit);
    if (!term.is_fixed() && !of_noise_ && findings().nats.size() > 0)
      fitted.nats = static_cast<Scalar>(findings().nats(k));
    if (term.has_weights() && term.factors.empty()) {
      fitted.weights.assign(next, next + term.columns());
      next += term.columns();
    }
    described.push_back(std::move(fitted));
  }
  return described;
}

template <class Scalar>
std::vector<TermWeight<Scalar>> Estimates<Scalar>::weights(double level) const {
  const Vector<Real>& freedoms = findings().freedoms;
  const Real usual = StudentPredictive<Real>(state_.residual_freedom()).half_width(level);
  std::vector<TermWeight<Scalar>> all;
  const auto add = [&](std::string name, Real mean, Real error) {
    const bool is_known =
        !of_noise_ && count_of(all) < freedoms.size() && state_.response.family == Family::gaussian;
    const double freedom = is_known ? static_cast<double>(freedoms(count_of(all))) : HUGE_VAL;
    const Real half = error * (freedom < state_.residual_freedom()
                                   ? StudentPredictive<Real>(freedom).half_width(level)
                                   : usual);
    all.push_back({std::move(name), static_cast<Scalar>(mean), static_cast<Scalar>(error),
                   static_cast<Scalar>(mean - half), static_cast<Scalar>(mean + half)});
  };
  const Vector<Real> row = model_.intercept_row();
  add("(intercept)", inner_product(row, model_.weights), std::sqrt(model_.variance_of(row)));
  for (Index k = 0; k < model_.layout.size(); ++k) {
    const LaidTerm<Real>& term = model_.layout.term(k);
    if (!term.has_weights() || !term.factors.empty()) continue;
    const Gaussian<Real> own = model_.marginal(k);
    const Vector<Real> errors = weight_deviations(own);
    for (Index j = 0; j < own.size(); ++j)
      add(term.weight_name(j, inputs_), own.mean(j) * term.slope_scale(j),
          errors(j) * term.slope_scale(j));
  }
  return all;
}

template <class Scalar>
std::vector<LevelEffect<Scalar>> Estimates<Scalar>::levels(Index k, double level) const {
  const LaidTerm<Real>& term = model_.term(k);
  if (term.factors.empty() || !(has_components(term) || term.has_weights()))
    fail(term.label,
         ": only a factor, alone or with slopes, has an effect for each level. Ask for its effect "
         "at rows of your own");
  const Split<Real>& split = *model_.split;
  const Matrix<Real> units = level_units(term);
  const Real z = StudentPredictive<Real>(state_.residual_freedom()).half_width(level);
  const Index first = model_.layout.first_column(k);
  SparseSum<Real> sum(model_.covariance());
  Vector<Real> own = filled<Real>(split.width(), 0);
  std::vector<LevelEffect<Scalar>> all;
  for (Index cell = 0; cell < term.cell_count(); ++cell) {
    for (Index i = 0; i < units.rows(); ++i) {
      Real mean = 0;
      for (const auto& part : term.parts) {
        for (Index j = 0; j < part.width; ++j) {
          const Index column = first + term.first_column(part, cell) + j;
          mean += units(i, part.first + j) * model_.weights(column);
          if (split.has_levels(k)) {
            own((split.place(column) - model_.dense_columns()) % own.size()) =
                units(i, part.first + j);
          } else {
            sum.add(split.place(column), units(i, part.first + j));
          }
        }
      }
      const Real error =
          std::sqrt(model_.variance_with_level(sum, split.has_levels(k) ? cell : -1, own.data()));
      all.push_back({level_name(term, cell), part_name(term, i), static_cast<Scalar>(mean),
                     static_cast<Scalar>(error), static_cast<Scalar>(mean - z * error),
                     static_cast<Scalar>(mean + z * error)});
    }
  }
  return all;
}

template <class Scalar>
std::vector<VarianceComponent<Scalar>> Estimates<Scalar>::components(double level) const {
  std::vector<VarianceComponent<Scalar>> all;
  for_each_component([&](const LaidTerm<Real>& term, Index i, Index j,
                         const Matrix<Real>& covariance, Real error) {
    if (i == j)
      all.push_back(component(term.label, part_name(term, i), covariance(i, i), error,
                              static_cast<Real>(term.cell_count() - 1), level));
  });
  if (state_.response.family != Family::gaussian) return all;
  const Vector<Real>& errors = findings().errors;
  const Real relative = std::max(errors.size() > 0 ? errors(errors.size() - 1) : 0,
                                 static_cast<Real>(std::sqrt(2 / state_.residual_freedom())));
  all.push_back(
      component("noise", "", state_.noise.variance, state_.noise.variance * relative, 0, level));
  return all;
}

template <class Scalar>
std::vector<Correlation<Scalar>> Estimates<Scalar>::correlations(double level) const {
  const auto z = static_cast<Real>(normal_half_width(level));
  std::vector<Correlation<Scalar>> all;
  for_each_component([&](const LaidTerm<Real>& term, Index i, Index j,
                         const Matrix<Real>& covariance, Real error) {
    if (i == j) return;
    const Real scale = std::sqrt(covariance(i, i)) * std::sqrt(covariance(j, j));
    const Real value = scale > 0 ? std::clamp<Real>(covariance(i, j) / scale, -1, 1) : 0;
    // On Fisher's scale, from no nearer to -1 or 1 than its error can tell.
    const Real most = std::sqrt(std::max<Real>(1 - error, 0));
    const Real from = std::clamp(value, -most, most);
    const auto end = [&](Real side) {
      return static_cast<Scalar>(
          side * value > most || scale == 0
              ? side
              : std::tanh(std::atanh(from) + side * z * error / (1 - from * from)));
    };
    all.push_back({term.label, part_name(term, i), part_name(term, j), static_cast<Scalar>(value),
                   end(-1), end(1)});
  });
  return all;
}

EVIDENCE_ENTRY_POINT(class Estimates<double>);

}  // namespace evidence::detail
