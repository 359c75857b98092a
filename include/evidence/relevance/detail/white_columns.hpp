#pragma once

#include <evidence/relevance/detail/span.hpp>
#include <evidence/relevance/detail/whitening.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace evidence::detail {

/// The columns and the target, whitened by C = I + sum_j v_j phi_j phi_j' and kept so as the v_j
/// change. Sparsity and quality are then inner products, and neither is found by subtraction. Only
/// the parts within the span are held: it contains the active columns, so C leaves the rest alone.
template <class Real>
class WhiteColumns {
 public:
  explicit WhiteColumns(const Span<Real>& span)
      : span_(span),
        last_(span.columns().features()),
        variances_(filled<Real>(last_, 0)),
        squares_(filled<Real>(last_ + 1, 0)),
        products_(squares_) {}

  /// v = beta / alpha; zero for a pruned column.
  const Vector<Real>& variances() const { return variances_; }
  /// The other columns, ascending.
  const std::vector<Index>& active() const { return active_; }

  /// S = phi'C^-1 phi
  Real sparsity(Index j) const { return squares_(j) + span_.left(j); }
  /// q = phi'C^-1 t
  Real quality(Index j) const { return products_(j) + span_.cross(j); }
  /// t'C^-1 t
  Real energy() const { return sparsity(last_); }
  /// phi_a'C^-1 phi_b, for columns in the span.
  Real overlap(Index a, Index b) const { return dot(&white_(0, a), &white_(0, b), length()); }

  /// Saves work by letting the pruned columns go out of date, until the next `reset`.
  void leave_pruned_behind() { has_pruned_ = false; }
  bool has_pruned() const { return has_pruned_; }

  /// Whitens all columns afresh, under these variances.
  void reset(Vector<Real> variances) {
    variances_ = variances;
    active_.clear();
    for (Index j = 0; j < last_; ++j) {
      if (variances(j) > 0) active_.push_back(j);
    }
    set_rows(view_of(span_.coordinates()));
    const auto absorb = [&](Index j, Index size) {
      if (variances(j) == 0) return;
      const Whitening<Real> whitening(column(j, padded(size)), std::exchange(variances(j), 0));
      for (Index i = 0; i <= last_; ++i) whitening.apply(&white_(0, i));
    };
    // Taken in order, the generators stay a triangle, which halves the work.
    for (Index i = 0; i < span_.size(); ++i) absorb(item(span_.generators(), i), i + 1);
    for (const Index j : active_) absorb(j, span_.size());
    has_pruned_ = true;
    magnification_ = 1;
    for (Index j = 0; j <= last_; ++j) {
      const Real* values = &white_(0, j);
      record(j, run_kernel<TwoDotsKernel, Real>(values, values, &white_(0, last_), length()));
    }
  }

  /// For a column in the span.
  void set_variance(Index j, Real variance) {
    const Real change = variance - std::exchange(variances_(j), variance);
    // Undoing a strong shrinkage magnifies the rounding that it left. Four digits may be lost so.
    const Real growth = 1 + change * sparsity(j);
    if (growth < Real{0.01}) magnification_ /= growth;
    if (magnification_ > 10000 || !(growth > 0)) return reset(variances_);

    const auto place = std::lower_bound(active_.begin(), active_.end(), j);
    if (place == active_.end() || *place != j) {
      active_.insert(place, j);
    } else if (variance == 0) {
      active_.erase(place);
    }
    const Whitening<Real> whitening(column(j, length()), change);
    Real* const target = &white_(0, last_);
    const auto update = [&](Index i) { record(i, whitening.apply(&white_(0, i), target)); };
    update(last_);
    for (Index i = 0; has_pruned_ && i < last_; ++i) update(i);
    for (Index i = 0; !has_pruned_ && i < count_of(active_); ++i) update(item(active_, i));
  }

  /// Takes in the span's newest direction. No active column has a part along it, so it is white as
  /// it stands.
  void add_direction() {
    const Index row = span_.size() - 1;
    if (row >= white_.rows()) set_rows(view_of(white_.map()));
    for (Index i = last_; i >= 0; --i) {
      const Real along = white_(row, i) = span_.coordinates()(row, i);
      squares_(i) += along * along;
      products_(i) += along * white_(row, last_);
    }
  }

 private:
  /// Some zeros are kept past the span's size, to fill whole registers.
  Index length() const { return padded(span_.size()); }

  Eigen::Map<const Vector<Real>> column(Index j, Index size) const { return {&white_(0, j), size}; }

  void record(Index j, const TwoSums<Real>& sums) {
    squares_(j) = sums.first;
    products_(j) = sums.second;
  }

  /// Copies `rows` above rows of zeros, which leave the span room to grow.
  void set_rows(const View<Real>& rows) {
    AlignedMatrix<Real> white(padded(span_.coordinates().rows()), last_ + 1);
    white.set_zero();
    rows.copy_to(white.data(), white.rows());
    white_ = std::move(white);
  }

  const Span<Real>& span_;
  Index last_;  ///< the target's column
  Vector<Real> variances_;
  std::vector<Index> active_;
  AlignedMatrix<Real> white_;
  Vector<Real> squares_;   ///< of each column of `white_`
  Vector<Real> products_;  ///< with the target's
  Real magnification_ = 1;
  bool has_pruned_ = true;
};

}  // namespace evidence::detail
