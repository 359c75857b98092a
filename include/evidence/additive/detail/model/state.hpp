#pragma once

#include <evidence/additive/detail/model/findings.hpp>
#include <evidence/additive/detail/noise/noise_model.hpp>
#include <evidence/additive/detail/survey/shares.hpp>
#include <evidence/likelihood/detail/family_predictive.hpp>
#include <evidence/posterior/detail/score.hpp>
#include <evidence/search/options.hpp>

#include <cmath>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace evidence::detail {

/// The name of a category's value, or else the number.
inline std::string value_name(const Input& input, double value) {
  const bool is_named =
      value >= 0 && value < static_cast<double>(input.levels.size()) && value == std::floor(value);
  return is_named            ? input.levels[static_cast<std::size_t>(value)]
         : std::isnan(value) ? "missing"
                             : number_text(value);
}

/// What the targets are.
template <class Real>
struct Response {
  Family family = Family::gaussian;
  Input target = {};
  RowSize size = RowSize::none;
  Real overdispersion = 0;        ///< 1 / theta, of a negative binomial
  std::vector<Real> values = {};  ///< the target's value for each class, ascending
  /// These two follow from the rest, and are null for Gaussian and categorical targets.
  std::shared_ptr<const FamilyLikelihood<Real>> likelihood = {};
  std::shared_ptr<const Predictive<Real>> predictive = {};

  /// Refuses new rows that come with other extras than this family takes.
  void require_extras(RowSize given, bool has_precisions) const {
    const bool is_count = family == Family::poisson || family == Family::negative_binomial;
    if (size == RowSize::exposure && given != size)
      fail("the model was fitted with exposures, so a prediction needs the new rows' Exposure");
    if (given == RowSize::exposure && !is_count)
      fail("an Exposure is for counts, not for a ", to_string(family), " target");
    if (given == RowSize::trials && family != Family::binomial)
      fail("Trials are for a binomial target, not a ", to_string(family), " one");
    if (has_precisions && family != Family::gaussian)
      fail("a ", to_string(family), " target has no noise for Precisions to divide");
  }

  void complete() {
    if (family == Family::gaussian || family == Family::categorical) return;
    likelihood = likelihood_of(family, overdispersion);
    predictive = share<FamilyPredictive<Real>, Predictive<Real>>(likelihood);
  }
};

/// All that an `AdditiveModel` holds.
template <class Real>
struct AdditiveState {
  TermModel<Real> mean;
  NoiseModel<Real> noise = {};
  std::vector<Input> inputs = {};
  std::string formula = {};
  std::vector<std::string> notes = {};
  std::vector<Index> discounted_rows = {};
  Real log_evidence = 0;
  Real estimated_error = 0;
  Termination termination = Termination::converged;
  int iterations = 0;
  std::int64_t rows = 0;
  Observations observations = {};
  std::vector<ColumnSignature> fixed_columns = {};
  Response<Real> response = {};
  /// Of a categorical target: each class against the rest. `mean` is then that of no terms.
  std::vector<AdditiveState> classes = {};
  bool is_beta_known = false;
  double checksum = 0;                 ///< of the fitted rows; 0 if it is not known
  std::vector<Warning> warnings = {};  ///< those that only the fit could give
  std::shared_ptr<const LazyFindings<Real>> findings = known_findings<Real>({});
  std::vector<InputShares<Real>> shares = {};

  Real gamma() const {
    if (!classes.empty())
      return sum_over(count_of(classes), [&](Index k) { return item(classes, k).gamma(); });
    return sum_over(mean.gammas.size(), [&](Index g) { return mean.gammas(g); });
  }

  /// Refuses a categorical model, which has one for each class.
  const TermModel<Real>& function() const {
    if (!classes.empty())
      fail(
          "a categorical model has a function for each class: call probabilities, or of_class "
          "first");
    return mean;
  }

  std::shared_ptr<const Predictive<Real>> predictive() const {
    return response.predictive ? response.predictive : noise.predictive;
  }

  /// The `LatentRow::noise` of new rows that come with no extras.
  Vector<Real> typical_scales(const View<Real>& x, const Vector<Real>& means) const {
    Vector<Real> scales = noise.squared_scales(x, means);
    for (Real& scale : scales) scale = response.predictive ? 1 : scale / noise.precision;
    return scales;
  }

  /// What the fit leaves to measure the noise, if that is not known.
  double residual_freedom() const {
    if (response.family != Family::gaussian || is_beta_known) return HUGE_VAL;
    return std::max(observations.count - 1 - static_cast<double>(gamma()), 1.0);
  }

  std::vector<Warning> all_warnings() const {
    std::vector<Warning> all = warnings;
    all.insert(all.end(), findings->get().warnings.begin(), findings->get().warnings.end());
    return all;
  }

  EvidenceKind evidence_kind() const {
    if (noise.spread || !noise.mixture.empty() || response.family != Family::gaussian)
      return EvidenceKind::approximation;
    return noise.is_student() ? EvidenceKind::lower_bound : EvidenceKind::exact;
  }

  /// The inputs of the noise's terms: the model's, and then its mean.
  std::vector<Input> noise_inputs() const {
    std::vector<Input> all = inputs;
    all.push_back({"mean"});
    return all;
  }
};

}  // namespace evidence::detail
