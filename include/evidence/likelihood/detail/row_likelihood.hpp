#pragma once

// All that the reweighting loop knows of a family or a noise: each row's log density l as a
// function of the model's value eta there.

#include <evidence/statistics/detail/batch.hpp>

namespace evidence::detail {

template <class Real>
struct RowScore {
  Real log_density = 0;  ///< l, less anything that does not depend on eta
  /// l' and the weight W, each times the dispersion. W is -l'', or for a step that is only to go
  /// uphill any positive stand-in. The row's working target is eta + slope / weight.
  Real slope = 0;
  Real weight = 0;
  Real weight_slope = 0;  ///< dW / d eta, which only Laplace's evidence needs
};

template <class Real>
class RowLikelihood {
 public:
  virtual ~RowLikelihood() = default;

  /// Scores one copy of each row, with its precision and its size but without its count. Threads
  /// may call this at once, for different rows.
  virtual void score(const Batch<Real>& rows, const Real* eta, RowScore<Real>* scores) const = 0;

  /// An eta that suits row i alone, from which a first fit starts.
  virtual Real start(const Batch<Real>& rows, Index i) const { return rows.t(i, 0); }

  /// The noise's variance at a row of weight 1. It keeps weights near 1 in any units.
  virtual Real dispersion() const { return 1; }
};

}  // namespace evidence::detail
