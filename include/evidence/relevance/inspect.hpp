#pragma once

// Draws, joint covariances and leave-one-out for a `RelevanceModel`.

#include <evidence/posterior/draws.hpp>
#include <evidence/posterior/joint.hpp>
#include <evidence/posterior/leave_one_out.hpp>
#include <evidence/relevance/detail/held_out.hpp>
#include <evidence/relevance/model.hpp>

namespace evidence {

/// At the fitted alphas and beta. Takes the rows that were fitted, then their `Counts` or
/// `Precisions` if they had any.
template <class Scalar, class Inputs, class Targets, class... Weights>
LeaveOneOut<Scalar> leave_one_out(const RelevanceModel<Scalar>& model, const Inputs& x,
                                  const Targets& t, const Weights&... weights) {
  return detail::leave_one_out<Scalar>(detail::Access::state(model),
                                       detail::InputArgument<Scalar>(x).view(),
                                       detail::Argument<Scalar>(t).as_column(),
                                       detail::RowWeights<detail::Work<Scalar>>(weights...));
}

}  // namespace evidence
