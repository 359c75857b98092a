#pragma once

#include <evidence/detail/handles.hpp>
#include <evidence/posterior/detail/integral/mixture.hpp>
#include <evidence/posterior/detail/predict.hpp>
#include <evidence/posterior/detail/spectral_posterior.hpp>

#include <cmath>
#include <memory>
#include <utility>

namespace evidence::detail {

/// A new target, or the function's value without the noise.
enum class Quantity { target, latent };

/// New rows split along the eigenvectors, from which their mixtures are made a block at a time.
/// Keeping those would take rows x nodes numbers.
template <class Real>
class MixtureRows {
 public:
  template <class Scalar>
  MixtureRows(std::shared_ptr<const Mixture<Real>> mixture, const Design<Scalar>& design,
              RowWeights<Real> precisions)
      : mixture_(std::move(mixture)), precisions_(std::move(precisions)) {
    require_size(design.name(), design.cols(), data().frame.features(), "columns");
    require_memory<Real>("predicting these rows at once",
                         static_cast<double>(design.rows() * data().rank()), data().memory_limit);
    along_.resize(design.rows(), data().rank());
    unseen_.resize(design.rows());
    prior_means_.resize(design.rows());
    Vector<Real> prior_mean = target().prior_mean;
    if (prior_mean.size() == 0) prior_mean.setZero(design.cols());
    const Gaussian<Real> gaussian = gaussian_about(mixture_->spectrum, std::move(prior_mean));
    Projection<Real> projection(gaussian);
    for_each_projected(gaussian, design, projection, 0, 1, [&](Index first, Index count) {
      projection.split();
      for (Index i = 0; i < count; ++i) {
        prior_means_(first + i) = projection.products()(i);
        unseen_(first + i) = projection.unseen()(i);
      }
      along_.middleRows(first, count) = projection.along().topRows(count);
    });
  }

  Index size() const { return unseen_.size(); }
  const Mixture<Real>& mixture() const { return *mixture_; }
  const RowWeights<Real>& precisions() const { return precisions_; }

  Real to_caller(Index row, Real x) const {
    return target().centre + (target().centre_low + (prior_means_(row) + x * unit_));
  }
  Real to_internal(Index row, Real t) const {
    return (((t - target().centre) - target().centre_low) - prior_means_(row)) / unit_;
  }

  /// The mean over alpha and beta of phi' S_N phi, with the intercept's share. In internal units.
  Real mean_latent_variance(Index row) const {
    const auto times = [](Real share, Real variance) { return share == 0 ? 0 : share * variance; };
    Real sum = times(data().frame.intercept_share(), mixture_->noise_variance);
    for (Index i = 0; i < along_.cols(); ++i) {
      sum += times(squared(along_(row, i)), mixture_->axis_variance(i));
    }
    return sum + times(unseen_(row), mixture_->unseen_variance);
  }

  /// Calls use(row, its mixture) for every row, from several threads if there are many.
  void visit(Quantity quantity, Callback<void(Index, const RowMixture<Real>&)> use) const {
    const Index nodes = mixture_->size();
    const Index threads = threads_for(
        data().threads, static_cast<double>(size() * nodes * (2 * data().rank() + 200)));
    in_parallel(threads, [&](Index part) {
      RowMixture<Real> row(*mixture_);
      Matrix<Real> along;
      Matrix<Real> centres;
      Matrix<Real> spreads;
      for_each_block(size(), product_rows, part, threads, [&](Index first, Index count) {
        along.setZero(product_rows, along_.cols());
        along.topRows(count) = along_.middleRows(first, count);
        centres.setZero(product_rows, nodes);
        add_product(centres, along, view_of(mixture_->means));
        along = along.cwiseAbs2();
        spreads.setZero(product_rows, nodes);
        add_product(spreads, along, view_of(mixture_->variances));
        for (Index i = 0; i < count; ++i) {
          const Real noise = data().frame.intercept_share() +
                             (quantity == Quantity::target ? 1 / precisions_(first + i) : 0);
          const Real unseen = unseen_(first + i);
          for (Index j = 0; j < nodes; ++j) {
            const Point<Real>& point = mixture_->node(j).point;
            row.place(j, centres(i, j), spreads(i, j) + unseen / point.alpha + noise / point.beta);
          }
          use(first + i, row);
        }
      });
    });
  }

 private:
  const Decomposition<Real>& data() const { return *mixture_->spectrum.data; }
  const Target<Real>& target() const { return *mixture_->spectrum.target; }

  std::shared_ptr<const Mixture<Real>> mixture_;
  RowWeights<Real> precisions_;
  Real unit_ = mixture_->unit();
  Matrix<Real> along_;        ///< V'phi, a row for each
  Vector<Real> unseen_;       ///< |phi - V V'phi|^2
  Vector<Real> prior_means_;  ///< w0'(phi - centre), in the caller's units
};

}  // namespace evidence::detail
