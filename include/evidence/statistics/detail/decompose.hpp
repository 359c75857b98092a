#pragma once

#include <evidence/detail/algebra/accumulator.hpp>
#include <evidence/detail/algebra/jacobi.hpp>
#include <evidence/detail/algebra/pivoted_factor.hpp>
#include <evidence/detail/algebra/symmetric_eigen.hpp>
#include <evidence/statistics/detail/decomposition.hpp>
#include <evidence/statistics/detail/summary.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Takes a summary to its decomposition by the cheapest route that is accurate:
///   tall   tridiagonalise Phi'Phi: errors are relative to the largest eigenvalue
///   scaled Cholesky of Phi'Phi, then Jacobi: the columns' units do not matter
///   wide   tridiagonalise Phi Phi'
///   careful pivoted QR of the factor, then Jacobi: nothing is squared
template <class Real>
class Decomposer {
 public:
  Decomposer(Summary<Real> summary, const FrameOptions& options, Real data_epsilon)
      : features_(summary.features), solver_(options.solver) {
    result_.frame = frame_of_rows(summary, options, data_epsilon);
    const Vector<Real> mean_row = tabulate(summary.cols(), [&](Index j) {
      return std::sqrt(summary.weight) * (summary.mean(j) + summary.mean_low(j));
    });
    scatter_ = std::move(summary.scatter);
    if (options.intercept == Intercept::none) scatter_.append(view_of(mean_row).transposed());
    norms_ = scatter_.column_norms();
    Vector<Real> raw_norms = norms_;
    for (Index j = 0; j < norms_.size() && options.intercept != Intercept::none; ++j) {
      const Real larger = std::max(norms_(j), std::abs(mean_row(j)));
      if (larger == 0) continue;
      raw_norms(j) =
          larger * std::sqrt(squared(norms_(j) / larger) + squared(mean_row(j) / larger));
    }
    result_.threads = summary.options.threads;
    result_.memory_limit = summary.options.memory_limit;
    set_units(raw_norms);
    const Real keep_mean = frame().is_centred() ? 1 : 0;
    const auto centre = [&](Index j) { return keep_mean * summary.mean(j); };
    const auto centre_low = [&](Index j) { return keep_mean * summary.mean_low(j); };
    result_.frame.centre = tabulate(features_, centre);
    result_.frame.centre_low = tabulate(features_, centre_low);
    for (Index k = 0; k < target_count(); ++k) {
      target(k).centre = centre(features_ + k);
      target(k).centre_low = centre_low(features_ + k);
      target(k).fingerprint = summary.fingerprints(k);
    }
  }

  /// From any F with F'F = [Phi t]'[Phi t] for rows that are already centred, and that `rows`
  /// counts. `raw_norms` are the columns' sizes before centring, by which rounding is judged.
  Decomposer(Matrix<Real> factor, const Vector<Real>& raw_norms, Frame<Real> rows, Solver solver,
             int threads)
      : features_(factor.cols() - 1), solver_(solver) {
    scatter_.loose_count = factor.rows();
    scatter_.loose = std::move(factor);
    norms_ = scatter_.column_norms();
    result_.frame = std::move(rows);
    result_.threads = threads;
    set_units(raw_norms);
  }

  /// With `may_give_up`, a Gram summary that is not accurate enough gives nothing, and the caller
  /// goes back to the rows. Without it, the result carries its estimated error.
  std::optional<Decomposition<Real>> run(bool may_give_up) && {
    if (solver_ == Solver::careful && !scatter_.has_factor()) {
      fail("Solver::careful needs statistics that were not made with Solver::fast");
    }
    const bool is_small_factor = scatter_.has_factor() && scatter_.cols() <= 64;
    const bool try_fast =
        solver_ == Solver::fast || (solver_ == Solver::automatic && !is_small_factor);
    insist_ = solver_ == Solver::fast || (!scatter_.has_factor() && !may_give_up);
    if (!try_fast || !fast()) {
      if (!scatter_.has_factor()) return std::nullopt;
      careful();
    }
    for (Target<Real>& target : result_.targets) result_.settle(target, norms_);
    return std::move(result_);
  }

 private:
  const Frame<Real>& frame() const { return result_.frame; }
  Index live_count() const { return static_cast<Index>(live_.size()); }
  Index target_count() const { return norms_.size() - features_; }
  Index live(Index i) const { return live_[static_cast<std::size_t>(i)]; }
  Real largest_norm() const {
    return max_over(features_, [&](Index j) { return norms_(j); });
  }
  Target<Real>& target(Index k) { return result_.targets[static_cast<std::size_t>(k)]; }

  /// Chooses the scales, and takes `norms_` to internal units.
  void set_units(const Vector<Real>& raw_norms) {
    scale_columns(result_.frame, features_, norms_, raw_norms);
    scale_.resize(norms_.size());
    std::copy_n(frame().scale.data(), features_, scale_.data());
    for (Index j = features_; j < norms_.size(); ++j) {
      Target<Real>& next = result_.targets.emplace_back();
      next.exponent = exponent_of(norms_(j) > 0 ? norms_(j) : raw_norms(j));
      scale_(j) = std::ldexp(Real{1}, -next.exponent);
      next.raw_norm = raw_norms(j) * scale_(j);
    }
    for (Index j = 0; j < norms_.size(); ++j) {
      norms_(j) *= scale_(j);
      if (j < features_ && norms_(j) > 0) live_.push_back(j);
    }
  }

  /// The error that the fast path may leave: 1e-10 in double and 4e-5 in float.
  Real tolerance() const { return std::pow(frame().data_epsilon, Real{0.64}); }

  /// Also refuses a direction so weak that the careful path might not count it in the rank.
  bool is_accurate() const {
    const auto doubt = [&](Index i) {
      return result_.sensitivities(i) / std::sqrt(result_.eigenvalues(i));
    };
    return result_.gram_error <= tolerance() && 4 * max_over(result_.rank(), doubt) < 1;
  }

  bool fast() {
    result_.solver = Solver::fast;
    if (!scatter_.has_square() && scatter_.loose_count <= live_count()) return wide();
    const Matrix<Real> gram = scatter_.gram(scale_);
    return tall(gram) || scaled(gram);
  }

  bool tall(const Matrix<Real>& gram) {
    if (live_.empty() || live_count() > frame().most_rank()) return false;
    const Index size = live_count();
    const Real spread =
        largest_norm() * max_over(size, [&](Index i) { return 1 / norms_(live(i)); });
    if (squared(spread) * scatter_.gram_error > tolerance()) return false;
    SymmetricEigen<Real> eigen(
        tabulate(size, size, [&](Index i, Index j) { return gram(live(i), live(j)); }));
    const Vector<Real>& s = result_.eigenvalues = eigen.values();
    if (!(s(size - 1) > 0)) return false;
    result_.gram_error = scatter_.gram_error * s(0) / s(size - 1);
    set_uniform_sensitivities();
    if (!is_accurate()) return false;
    const Index threads = threads_for(
        result_.threads, 100 * static_cast<double>(s.size() * s.size() * (target_count() - 1)));
    in_parallel(threads, [&](Index part) {
      for (Index k = part; k < target_count(); k += threads) {
        const Vector<Real> z = eigen.components_of(
            tabulate(size, [&](Index i) { return gram(live(i), features_ + k); }));
        target(k).components = tabulate(size, [&](Index i) { return z(i) / std::sqrt(s(i)); });
        target(k).residual = squared(norms_(features_ + k)) - target(k).explained();
      }
    });
    add_residual_errors(filled(size, squared(largest_norm())));
    if (!is_accurate()) return false;
    result_.directions =
        std::make_shared<TallDirections<Real>>(std::move(eigen), live_, features_, result_.threads);
    return true;
  }

  bool scaled(const Matrix<Real>& gram) {
    // Unless it must answer, stop at the first pivot whose error alone passes the tolerance.
    const Real least_pivot = scatter_.gram_error * (insist_ ? 16 : 1 / tolerance());
    auto factor = pivoted_cholesky(gram, noise(std::sqrt(least_pivot)), frame().most_rank());
    const bool is_whole = factor.rows.cols() == live_count();
    if (!is_whole && !insist_) return false;
    singular_values(std::move(factor));
    // Over an orthogonal design each term is 0; their sum bounds the scaled condition number.
    const Vector<Real> spreads = spread_along_directions(norms_);
    const Real condition = 1 + sum_over(result_.rank(), [&](Index i) {
                             return spreads(i) / result_.eigenvalues(i) - 1;
                           });
    result_.gram_error = scatter_.gram_error * std::max<Real>(condition, 1);
    if (!is_whole && result_.rank() < frame().most_rank()) result_.gram_error = 1;
    add_residual_errors(spreads);
    return insist_ || is_accurate();
  }

  bool wide() {
    const Index rows = scatter_.loose_count;
    const View<Real> phi{scatter_.loose.data(), rows, features_, 1, scatter_.loose.rows()};
    const Real unit = unit_scale(largest_norm());
    const Vector<Real> scale = tabulate(features_, [&](Index j) { return scale_(j) * unit; });
    SymmetricEigen<Real> eigen(gram_of(phi.transposed(), scale.data(), result_.threads));
    const Vector<Real>& s = eigen.values();
    Index rank = 0;
    while (rank < rows && s(rank) > 16 * epsilon<Real> * s(0)) ++rank;
    result_.eigenvalues = tabulate(rank, [&](Index i) { return s(i) / unit / unit; });
    result_.gram_error = rank < rows ? 1 : 2 * epsilon<Real> * s(0) / s(rank - 1);
    set_uniform_sensitivities();
    if (!insist_ && !is_accurate()) return false;
    for (Index k = 0; k < target_count(); ++k) {
      const Index j = features_ + k;
      const Vector<Real> y = eigen.components_of(
          tabulate(rows, [&](Index i) { return scatter_.loose(i, j) * scale_(j); }));
      target(k).components = tabulate(rank, [&](Index i) { return y(i); });
      target(k).residual = dot(y.data() + rank, y.data() + rank, rows - rank);
    }
    result_.directions = std::make_shared<WideDirections<Real>>(
        std::move(eigen), std::move(scatter_.loose), frame().scale,
        tabulate(rank, [&](Index i) { return std::sqrt(result_.eigenvalues(i)); }),
        result_.threads);
    return true;
  }

  void careful() {
    result_.solver = Solver::careful;
    result_.gram_error = 0;
    const Real steps = std::max<Real>(16, static_cast<Real>(frame().rows));
    const Real rounding = 4 * std::sqrt(steps) * epsilon<Real>;
    singular_values(pivoted_qr(scatter_.factor(scale_), noise(rounding), frame().most_rank()));
  }

  /// The squared norm below which what is left of a column is rounding: the method's or the data's.
  Vector<Real> noise(Real method_rounding) const {
    return tabulate(features_, [&](Index j) {
      return squared(
          std::max(norms_(j) * method_rounding, frame().raw_norms(j) * frame().data_epsilon));
    });
  }

  void singular_values(PivotedFactor<Real> factor) {
    prepare_for_jacobi(factor.rows, features_, result_.threads);
    JacobiSweeps<Real> jacobi(factor.rows, features_);
    jacobi.run(result_.threads);
    const Index rank = factor.rows.cols();
    const std::vector<Index> order = descending_order(jacobi.squared_norms());
    result_.eigenvalues = pick(jacobi.squared_norms(), order);
    Matrix<Real> vectors(features_, rank);
    for (Index i = 0; i < rank; ++i) {
      shift_and_scale<Real>(&vectors(0, i), jacobi.column(order[static_cast<std::size_t>(i)]),
                            features_, 0, 1 / std::sqrt(result_.eigenvalues(i)));
    }
    result_.directions = std::make_shared<DenseDirections<Real>>(std::move(vectors));
    const Vector<Real> spreads = spread_along_directions(frame().raw_norms);
    result_.sensitivities =
        tabulate(rank, [&](Index i) { return frame().data_epsilon * std::sqrt(spreads(i)); });
    for (Index k = 0; k < target_count(); ++k) {
      target(k).components =
          pick(tabulate(rank, [&](Index i) { return jacobi.carried()(k, i); }), order);
      target(k).residual = factor.residuals(k);
    }
  }

  /// sum_j (V_ji sizes_j)^2 for each direction i that `singular_values` found.
  Vector<Real> spread_along_directions(const Vector<Real>& sizes) const {
    const auto& vectors = static_cast<const DenseDirections<Real>&>(*result_.directions).vectors();
    return tabulate(vectors.cols(), [&](Index i) {
      return sum_over(features_, [&](Index j) { return squared(vectors(j, i) * sizes(j)); });
    });
  }

  void set_uniform_sensitivities() {
    const Real largest = max_over(features_, [&](Index j) { return frame().raw_norms(j); });
    result_.sensitivities = filled(result_.rank(), frame().data_epsilon * largest);
  }

  /// t't - y'y cancels, and keeps the Gram matrix's rounding times t't + sum_j w_j^2 |phi_j|^2.
  void add_residual_errors(const Vector<Real>& spreads) {
    if (result_.rank() >= frame().most_rank()) return;
    for (Index k = 0; k < target_count(); ++k) {
      const Real total = squared(norms_(features_ + k));
      if (total == 0) continue;
      const Real fitted = sum_over(result_.rank(), [&](Index i) {
        return squared(target(k).components(i)) * (spreads(i) / result_.eigenvalues(i));
      });
      const Real error = scatter_.gram_error * (total + fitted);
      target(k).residual = std::max(target(k).residual, std::min(error, total));
      result_.gram_error = std::max(result_.gram_error, error / target(k).residual);
    }
  }

  Index features_;
  Solver solver_;
  bool insist_ = false;  ///< whether the fast path must answer, however inaccurately
  Scatter<Real> scatter_;
  Vector<Real> scale_;       ///< to internal units, for all columns of [Phi T]
  Vector<Real> norms_;       ///< of the internal columns
  std::vector<Index> live_;  ///< the features that are not zero
  Decomposition<Real> result_;
};

}  // namespace evidence::detail
