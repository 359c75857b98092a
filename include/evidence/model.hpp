#pragma once

#include <evidence/basis/any_basis.hpp>
#include <evidence/posterior/detail/constant_warning.hpp>
#include <evidence/posterior/detail/model_face.hpp>
#include <evidence/posterior/integral/exact_posterior.hpp>
#include <evidence/posterior/posterior.hpp>
#include <evidence/search/maximizer.hpp>

#include <memory>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

namespace evidence {

/// A fitted model: a basis, the alpha and beta that maximise the evidence, and their posterior.
/// It owns all it needs, and never changes.
template <class Scalar>
class Model : public detail::ModelFace<Model<Scalar>, Scalar> {
 public:
  /// From the spectrum of this basis's values, as gathered from a stream or from shards.
  Model(AnyBasis<Scalar> basis, const Spectrum<Scalar>& spectrum,
        const EvidenceOptions& search = {})
      : basis_(std::move(basis)),
        result_(EvidenceMaximizer<Scalar>(spectrum).maximize(search)),
        posterior_(spectrum, result_.hyperparameters()),
        precision_(detail::typical_precision(detail::Access::state(spectrum).frame())) {
    detail::require_size("the basis", basis_.size(), spectrum.columns(), "functions");
  }

  Scalar alpha() const { return result_.alpha(); }

  const EvidenceResult<Scalar>& result() const& { return result_; }
  EvidenceResult<Scalar> result() const&& { return result_; }
  const Posterior<Scalar>& posterior() const& { return posterior_; }
  Posterior<Scalar> posterior() const&& { return posterior_; }
  const AnyBasis<Scalar>& basis() const& { return basis_; }
  AnyBasis<Scalar> basis() const&& { return basis_; }
  Spectrum<Scalar> spectrum() const { return posterior_.spectrum(); }

  /// PRML 3.74, with alpha and beta integrated out too. Where `prior` says nothing of a precision,
  /// the fit's prior or held value stands, or else a weak default.
  template <class Inputs>
  MixturePrediction<Scalar> predict_exact(const Inputs& x, const Hyperprior& prior = {}) const {
    return predict_mixture(detail::InputArgument<Scalar>(x).view(), {}, prior);
  }

  /// For new rows whose noise variance is 1 / (beta * precision).
  template <class Inputs, class Weight>
  MixturePrediction<Scalar> predict_exact(const Inputs& x, const Precisions<Weight>& precisions,
                                          const Hyperprior& prior = {}) const {
    return predict_mixture(detail::InputArgument<Scalar>(x).view(),
                           detail::RowWeights<detail::Work<Scalar>>(precisions), prior);
  }

  /// The posterior behind `predict_exact`.
  ExactPosterior<Scalar> exact_posterior(const Hyperprior& prior = {}) const {
    return ExactPosterior<Scalar>(spectrum(),
                                  detail::following(detail::Access::state(result_).options, prior));
  }

 private:
  friend struct detail::Access;
  friend class detail::ModelFace<Model, Scalar>;
  using Real = detail::Work<Scalar>;
  using LazyDoubt = detail::Lazy<detail::Doubt<Real>>;

  Model(detail::Access /*key*/, AnyBasis<Scalar> basis, EvidenceResult<Scalar> result,
        Posterior<Scalar> posterior, Real precision)
      : basis_(std::move(basis)),
        result_(std::move(result)),
        posterior_(std::move(posterior)),
        precision_(precision) {}

  const Real& state() const { return precision_; }

  detail::ModelFigures<Scalar> figures() const {
    return {result_.beta(),
            static_cast<Scalar>(precision_),
            result_.gamma(),
            result_.log_evidence(),
            result_.estimated_error(),
            result_.termination(),
            result_.iterations(),
            spectrum().rows(),
            basis_.input_size(),
            spectrum().intercept()};
  }

  const detail::Doubt<Real>& doubt() const {
    return doubt_->get([&] {
      const detail::SpectralPosterior<Real>& weights = detail::Access::state(posterior_);
      return detail::doubt_of(weights.spectrum, detail::Access::state(result_).options,
                              weights.point.ratio(), weights.gaussian);
    });
  }

  MixturePrediction<Scalar> predict_mixture(const detail::InputView<Scalar>& x,
                                            detail::RowWeights<detail::Work<Scalar>> precisions,
                                            const Hyperprior& prior) const {
    const ExactPosterior<Scalar> exact = exact_posterior(prior);
    if (!precisions.given()) {
      precisions.kind = detail::RowWeights<Real>::Kind::precisions;
      precisions.values = detail::filled(x.rows, precision_);
    }
    return detail::Access::make<MixturePrediction<Scalar>>(detail::Access::state(exact),
                                                           detail::Design<Scalar>("X", x, &basis_),
                                                           std::move(precisions));
  }

  AnyBasis<Scalar> basis_;
  EvidenceResult<Scalar> result_;
  Posterior<Scalar> posterior_;
  Real precision_;  ///< of a typical fitted row
  std::shared_ptr<const LazyDoubt> doubt_ = detail::share<LazyDoubt>();
};

template <class Basis, class Scalar>
Model(Basis, Spectrum<Scalar>) -> Model<Scalar>;
template <class Basis, class Scalar>
Model(Basis, Spectrum<Scalar>, EvidenceOptions) -> Model<Scalar>;

namespace detail {

template <class Scalar>
GaussianFunction<Scalar> function_of(Access key, const Model<Scalar>& model) {
  return {function_of(key, model.posterior()).gaussian, &model.basis(), Access::state(model)};
}

}  // namespace detail

/// What a reader of this model should know, and what to try. Empty for a clean fit.
template <class Scalar>
std::vector<Warning> diagnose(const Model<Scalar>& model) {
  std::vector<Warning> found = diagnose(model.result());
  detail::warn_of_constants(detail::Access::state(model.posterior()).gaussian, found);
  return found;
}

template <class Scalar>
std::ostream& operator<<(std::ostream& out, const Model<Scalar>& model) {
  const Spectrum<Scalar> spectrum = model.spectrum();
  detail::Printer printer(out);
  printer.line("rows", spectrum.rows());
  printer.line("weights", spectrum.columns(), " (intercept ", to_string(spectrum.intercept()), ")");
  detail::print_search(printer, model.result());
  printer.warnings(diagnose(model));
  return out;
}

EVIDENCE_ENTRY_POINT(std::vector<Warning> diagnose(const Model<double>&));
EVIDENCE_ENTRY_POINT(std::ostream& operator<<(std::ostream&, const Model<double>&));

}  // namespace evidence
