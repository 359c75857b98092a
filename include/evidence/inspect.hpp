#pragma once

// Looking into a model: draws, joint covariances, leave-one-out, the equivalent kernel and the
// evidence's terms. Each takes the model's own inputs x in place of phi(x).

#include <evidence/model.hpp>
#include <evidence/posterior/draws.hpp>
#include <evidence/posterior/joint.hpp>
#include <evidence/posterior/leave_one_out.hpp>
#include <evidence/search/terms.hpp>

#include <vector>

namespace evidence {

template <class Scalar>
EvidenceTerms<Scalar> evidence_terms(const Model<Scalar>& model) {
  return {model.spectrum(), model.result().hyperparameters()};
}

template <class Scalar, class Inputs, class Targets, class... Weights>
LeaveOneOut<Scalar> leave_one_out(const Model<Scalar>& model, const Inputs& x, const Targets& t,
                                  const Weights&... weights) {
  return detail::leave_one_out<Scalar>(model.posterior(), &model.basis(),
                                       detail::InputArgument<Scalar>(x).view(),
                                       detail::Argument<Scalar>(t).as_column(),
                                       detail::RowWeights<detail::Work<Scalar>>(weights...));
}

template <class Scalar, class Inputs, class Other>
Matrix<Scalar> equivalent_kernel(const Model<Scalar>& model, const Inputs& x, const Other& other) {
  return detail::equivalent_kernel<Scalar>(
      detail::Access::state(model.posterior()),
      {"X", detail::InputArgument<Scalar>(x).view(), &model.basis()},
      {"the other X", detail::InputArgument<Scalar>(other).view(), &model.basis()});
}

/// What to know of the predictions at these rows, for a `Model` or a `RelevanceModel`.
template <class Fitted, class Inputs>
detail::IfGaussian<std::vector<Warning>, Fitted> diagnose(const Fitted& model, const Inputs& x) {
  const auto f = function_of(detail::Access{}, model);
  return detail::diagnose_rows(
      *f.gaussian, f.design(detail::InputArgument<detail::DataScalar<Inputs>>(x).view()));
}

}  // namespace evidence
