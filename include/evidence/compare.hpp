#pragma once

// Ranking models by their evidence, and averaging their predictions.

#include <evidence/model.hpp>
#include <evidence/posterior/averaged_prediction.hpp>
#include <evidence/posterior/detail/score.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <numeric>
#include <ostream>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace evidence {
namespace detail {

template <class Scalar>
Score score_of(Access /*key*/, const Model<Scalar>& model) {
  const auto& posterior = Access::state(model.posterior());
  Score score{Observations::of(posterior.frame(), *posterior.spectrum.target), model.log_evidence(),
              model.result().is_unbounded() ? Score::unbounded : ""};
  if constexpr (std::is_same_v<Scalar, float>) {
    // On many rows, rounding to float would lose whole nats.
    score.log_evidence = Surface<double>(posterior.spectrum).log_evidence(posterior.point);
  }
  return score;
}

template <class Fitted>
using ScalarOf = decltype(std::declval<const Fitted&>().log_evidence());

/// A model of any kind.
template <class Scalar>
struct Candidate {
  Score score;
  std::function<Prediction<Scalar>(const View<Scalar>&)> predict;

  template <class Fitted, class = std::enable_if_t<std::is_same_v<ScalarOf<Fitted>, Scalar>>>
  Candidate(const Fitted& model)
      : score(score_of(Access{}, model)),
        predict([model](const View<Scalar>& x) { return model.predict(x.map()); }) {}
};

EVIDENCE_ENTRY_POINT(Score score_of(Access, const Model<double>&));

}  // namespace detail

/// Models of the same targets, weighed by their evidence (PRML 3.66). A model is known by its
/// place in the list that was given, counted from 0.
template <class Scalar>
class Comparison {
  using Real = detail::Work<Scalar>;
  using Candidates = std::vector<detail::Candidate<Scalar>>;

 public:
  Index size() const { return static_cast<Index>(models_.size()); }

  /// The most probable model, and all of them from most to least probable. Ties keep their order.
  Index best() const { return ranking_.front(); }
  std::vector<Index> ranking() const { return ranking_; }

  Scalar log_evidence(Index model) const {
    return static_cast<Scalar>(at(model).score.log_evidence);
  }

  /// p(t | model) / p(t | rival), and its logarithm, which cannot overflow.
  Scalar bayes_factor(Index model, Index rival) const {
    return std::exp(log_bayes_factor(model, rival));
  }
  Scalar log_bayes_factor(Index model, Index rival) const {
    return static_cast<Scalar>(at(model).score.log_evidence - at(rival).score.log_evidence);
  }

  /// p(model | t) for each model.
  Vector<Scalar> probabilities() const { return probabilities_.template cast<Scalar>(); }

  /// PRML 3.67. The models must take the same inputs.
  template <class Inputs>
  AveragedPrediction<Scalar> predict(const Inputs& x) const {
    const detail::Argument<Scalar> inputs(x);
    std::vector<std::pair<Real, Prediction<Scalar>>> parts;
    for (const Index model : ranking_) {
      if (probabilities_(model) == 0) break;
      parts.emplace_back(probabilities_(model), at(model).predict(inputs.view()));
    }
    return detail::Access::make<AveragedPrediction<Scalar>>(std::move(parts));
  }

 private:
  friend struct detail::Access;

  Comparison(detail::Access /*key*/, Candidates models, const std::vector<double>& prior);

  const detail::Candidate<Scalar>& at(Index model) const {
    if (model < 0 || model >= size()) {
      detail::fail("the model must be from 0 to ", size() - 1, ", but is ", model);
    }
    return models_[static_cast<std::size_t>(model)];
  }

  Candidates models_;
  std::vector<Index> ranking_;
  Vector<Real> probabilities_;
};

template <class Scalar>
Comparison<Scalar>::Comparison(detail::Access /*key*/, Candidates models,
                               const std::vector<double>& prior)
    : models_(std::move(models)), ranking_(models_.size()), probabilities_(size()) {
  detail::require_at_least("the number of models", size(), 1);
  if (!prior.empty()) {
    detail::require_size("the prior", static_cast<Index>(prior.size()), size(), "entries");
  }
  std::vector<long double> log_posteriors;
  for (std::size_t i = 0; i < models_.size(); ++i) {
    const detail::Score& score = models_[i].score;
    at(0).score.require_comparable(score, detail::text_of("models 0 and ", i, " (counted from 0)"));
    score.require_rankable(detail::text_of("model ", i, " (counted from 0)"));
    if (!prior.empty()) detail::require_positive("a model's prior probability", prior[i]);
    log_posteriors.push_back(score.log_evidence + (prior.empty() ? 0 : std::log(prior[i])));
  }
  const auto log_posterior = [&](Index model) {
    return log_posteriors[static_cast<std::size_t>(model)];
  };
  std::iota(ranking_.begin(), ranking_.end(), 0);
  std::sort(ranking_.begin(), ranking_.end(), [&](Index a, Index b) {
    return log_posterior(a) != log_posterior(b) ? log_posterior(a) > log_posterior(b) : a < b;
  });
  for (Index i = 0; i < size(); ++i) {
    probabilities_(i) = static_cast<Real>(std::exp(log_posterior(i) - log_posterior(best())));
  }
  probabilities_ /= probabilities_.sum();
}

EVIDENCE_ENTRY_POINT(Comparison<double>::Comparison(detail::Access, Candidates,
                                                    const std::vector<double>&));

/// Weighs models by their evidence. `prior` is in proportion to their prior probabilities, which
/// are equal without it. Throws unless the evidences are finite and comparable.
template <class Fitted>
Comparison<detail::ScalarOf<Fitted>> compare(const std::vector<Fitted>& models,
                                             const std::vector<double>& prior = {}) {
  using Scalar = detail::ScalarOf<Fitted>;
  return detail::Access::make<Comparison<Scalar>>(
      std::vector<detail::Candidate<Scalar>>(models.begin(), models.end()), prior);
}

/// The same for models in braces, which may be of different kinds. For another scalar than double,
/// write `compare<float>({a, b})`.
template <class Scalar = double>
Comparison<Scalar> compare(
    std::initializer_list<detail::Candidate<std::common_type_t<Scalar>>> models,
    const std::vector<double>& prior = {}) {
  return detail::Access::make<Comparison<Scalar>>(std::vector<detail::Candidate<Scalar>>(models),
                                                  prior);
}

/// For models of mixed kinds, as in `AnyModel`.
template <class First, class... Others>
auto compare(const std::vector<std::variant<First, Others...>>& models,
             const std::vector<double>& prior = {}) {
  using Candidate = detail::Candidate<detail::ScalarOf<First>>;
  std::vector<Candidate> all;
  for (const auto& any : models)
    all.push_back(std::visit([](const auto& model) { return Candidate(model); }, any));
  return detail::Access::make<Comparison<detail::ScalarOf<First>>>(std::move(all), prior);
}

/// A table, best model first.
template <class Scalar>
std::ostream& operator<<(std::ostream& out, const Comparison<Scalar>& comparison) {
  const auto cell = [&](auto value, std::size_t width) {
    std::string text = detail::text_of(value);
    out << std::string(width - std::min(width - 1, text.size()), ' ') << text;
  };
  const Vector<Scalar> probabilities = comparison.probabilities();
  out << " model  log evidence  log Bayes factor   probability\n";
  for (const Index model : comparison.ranking()) {
    cell(model, 6);
    cell(comparison.log_evidence(model), 14);
    cell(comparison.log_bayes_factor(model, comparison.best()), 18);
    cell(probabilities(model), 14);
    out << '\n';
  }
  return out;
}

}  // namespace evidence
