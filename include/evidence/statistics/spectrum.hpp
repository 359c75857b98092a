#pragma once

#include <evidence/detail/errors.hpp>
#include <evidence/detail/handles.hpp>
#include <evidence/statistics/arguments.hpp>
#include <evidence/statistics/detail/decompose.hpp>
#include <evidence/statistics/options.hpp>
#include <evidence/statistics/sufficient_statistics.hpp>

#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>

namespace evidence {
namespace detail {

/// A decomposition and the one target in view. Both are shared and never change.
template <class Real>
struct SpectrumState {
  std::shared_ptr<const Decomposition<Real>> data;
  std::shared_ptr<const Target<Real>> target;

  SpectrumState(std::shared_ptr<const Decomposition<Real>> decomposition, Index index)
      : data(std::move(decomposition)),
        target(data, &data->targets[static_cast<std::size_t>(index)]) {}
  explicit SpectrumState(Decomposition<Real> decomposition)
      : SpectrumState(share<Decomposition<Real>>(std::move(decomposition)), 0) {}

  const Frame<Real>& frame() const { return data->frame; }

  /// An internal precision is the caller's times 2 to this power.
  int alpha_exponent() const { return 2 * (target->exponent - frame().exponent); }
  int beta_exponent() const { return 2 * target->exponent; }
};

/// Rows that were seen once. An exact fit or a lost direction is not trusted among outsized rows.
template <class Real>
Decomposition<Real> decompose_stream(const Summary<Real>& summary, const FrameOptions& options,
                                     Real data_epsilon) {
  Decomposition<Real> data = *Decomposer<Real>(summary, options, data_epsilon).run(false);
  if (data.rank() == data.frame.most_rank()) return data;
  bool is_doubtful = data.rank() < summary.features && summary.may_hide_rank(data_epsilon);
  for (const Target<Real>& target : data.targets)
    is_doubtful = is_doubtful || (target.residual == 0 && summary.may_hide_noise(data_epsilon));
  if (is_doubtful) data.gram_error = 1;
  return data;
}

}  // namespace detail

/// The eigendecomposition of Phi'Phi (PRML 3.87, without beta), made once and then shared by every
/// search and posterior. Phi is centred under an intercept, and scaled under `standardize`.
/// Copies are cheap.
template <class Scalar>
class Spectrum {
  using Real = detail::Work<Scalar>;

 public:
  explicit Spectrum(const SufficientStatistics<Scalar>& statistics,
                    const SpectrumOptions& options = {})
      : Spectrum(detail::Access{}, statistics, options) {}

  Spectrum(const SufficientStatistics<Scalar>& statistics, Intercept intercept)
      : Spectrum(statistics, SpectrumOptions{intercept}) {}

  /// The non-zero eigenvalues s_i, descending.
  Vector<Scalar> eigenvalues() const {
    Vector<Scalar> values(rank());
    for (Index i = 0; i < rank(); ++i) {
      values(i) = static_cast<Scalar>(std::ldexp(data().eigenvalues(i), 2 * data().frame.exponent));
    }
    return values;
  }

  /// Their eigenvectors, columns() x rank(), formed on the first request.
  Matrix<Scalar> eigenvectors() const {
    return data().directions->matrix().template cast<Scalar>();
  }

  /// The limit of m_N as alpha vanishes: of all least-squares weights, the nearest to the prior
  /// mean.
  Vector<Scalar> least_squares_weights() const {
    return data().caller_weights_at(*state_.target, 0).template cast<Scalar>();
  }

  Index rank() const { return data().rank(); }
  Index columns() const { return data().frame.features(); }
  std::int64_t rows() const { return data().frame.rows; }
  Intercept intercept() const { return data().frame.intercept; }

  /// `fast` if Phi'Phi sufficed, and `careful` if the rows or their factor were needed.
  Solver solver() const { return data().solver; }

  /// Phi's largest singular value over its smallest non-zero one.
  Scalar condition_number() const {
    if (rank() == 0) return 1;
    const Vector<Real>& s = data().eigenvalues;
    return static_cast<Scalar>(std::sqrt(s(0)) / std::sqrt(s(rank() - 1)));
  }

  Index targets() const { return static_cast<Index>(data().targets.size()); }

  /// The same decomposition with another target in view. A new spectrum shows target 0.
  Spectrum for_target(Index index) const {
    if (index < 0 || index >= targets()) {
      detail::fail("the target must be from 0 to ", targets() - 1, ", but is ", index);
    }
    return {detail::Access{}, {state_.data, index}};
  }

  /// The same decomposition and target under another prior mean.
  template <class Other>
  Spectrum with_prior_mean(const PriorMean<Other>& mean) const {
    detail::require_size("the prior mean", mean.values().size(), columns(), "entries");
    Spectrum moved = *this;
    moved.state_.target = detail::share<detail::Target<Real>>(data().with_prior_mean(
        *state_.target,
        detail::tabulate(columns(), [&](Index j) { return static_cast<Real>(mean.values()(j)); })));
    return moved;
  }

 private:
  friend struct detail::Access;

  Spectrum(detail::Access /*key*/, const SufficientStatistics<Scalar>& statistics,
           const detail::FrameOptions& options);
  Spectrum(detail::Access /*key*/, detail::SpectrumState<Real> state) : state_(std::move(state)) {}
  const detail::SpectrumState<Real>& state() const { return state_; }
  const detail::Decomposition<Real>& data() const { return *state_.data; }

  detail::SpectrumState<Real> state_;
};

template <class Scalar>
Spectrum<Scalar>::Spectrum(detail::Access /*key*/, const SufficientStatistics<Scalar>& statistics,
                           const detail::FrameOptions& options)
    : state_(detail::decompose_stream(detail::Access::state(statistics), options,
                                      Real{detail::epsilon<Scalar>})) {}

EVIDENCE_ENTRY_POINT(Spectrum<double>::Spectrum(detail::Access, const SufficientStatistics<double>&,
                                                const detail::FrameOptions&));

}  // namespace evidence
