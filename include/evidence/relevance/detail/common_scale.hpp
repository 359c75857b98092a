#pragma once

#include <evidence/posterior/detail/weight_distribution.hpp>
#include <evidence/relevance/detail/columns.hpp>
#include <evidence/search/maximizer.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace evidence::detail {

/// Once each column is multiplied by its weight's prior deviation, one alpha serves them all. This
/// is the global search over that alpha and beta: the best common factor on all the deviations.
template <class Real>
class CommonScale {
 public:
  /// `factor` is [Phi t], already centred, and `raw_norms` are its columns' sizes for judging
  /// rounding. Only the counts of `frame` are used.
  CommonScale(const Matrix<Real>& factor, const Vector<Real>& raw_norms, const Frame<Real>& frame,
              const RelevanceOptions& options)
      : columns_(factor.cols() - 1), spectrum_(decompose(factor, raw_norms, frame, options)) {
    const Objective<Real> objective(spectrum_, {});
    outcome_ = search(objective, {});
    log_evidence_ = objective.surface.log_evidence(best());
    given_log_ratio_ = objective.surface.to_internal(Real{1}, Real{1}).log_ratio;
    gain_ = log_evidence_ - objective.surface.log_evidence(objective.best_at(given_log_ratio_));
  }

  Termination termination() const { return outcome_.termination; }
  bool is_unbounded() const { return outcome_.unbounded; }
  Real log_evidence() const { return log_evidence_; }

  Real estimated_error() const { return estimate_error(Surface<Real>(spectrum_), best().ratio()); }

  /// Whether the target lies in a span too small to hold it by chance.
  bool is_exact() const { return std::isinf(log_evidence_) && !is_unbounded(); }

  /// In log evidence, over the deviations as given, taken in units of the noise.
  Real gain() const { return gain_; }

  /// What to multiply those deviations by. Where there is no noise it is finite, yet large enough
  /// for the evidence to be at its limit.
  Real factor() const {
    if (std::isinf(best().alpha)) return 0;
    Real log_ratio = best().log_ratio;
    if (std::isinf(best().beta)) {
      log_ratio = std::log(data().eigenvalues.minCoeff()) + std::log(epsilon<Real>) * 5 / 8;
    }
    return std::exp((given_log_ratio_ - log_ratio) / 2);
  }

  Real alpha() const { return std::ldexp(best().alpha, -spectrum_.alpha_exponent()); }
  Real beta() const { return std::ldexp(best().beta, -spectrum_.beta_exponent()); }

  Vector<Real> mean() const {
    return data().caller_weights_at(*spectrum_.target, best().ratio()).head(columns_);
  }

  /// The eigenvectors of Phi'Phi.
  Matrix<Real> directions() const { return data().directions->matrix().topRows(columns_); }

  /// The posterior deviation along each of them.
  Vector<Real> deviations() const {
    const Vector<Real> precisions = best().alpha + best().beta * data().eigenvalues.array();
    return square_roots(precisions).cwiseInverse() *
           std::ldexp(Real{1}, spectrum_.alpha_exponent() / 2);
  }

  /// 1 - alpha S_jj for each weight.
  Vector<Real> gammas() const {
    const Matrix<Real>& vectors = data().directions->matrix();
    Vector<Real> sums = Vector<Real>::Zero(vectors.rows());
    for (Index i = 0; i < vectors.cols(); ++i) {
      const Real s = data().eigenvalues(i);
      sums += vectors.col(i).cwiseAbs2() * (s / (s + best().ratio()));
    }
    return sums.head(columns_);
  }

 private:
  const Point<Real>& best() const { return outcome_.best; }
  const Decomposition<Real>& data() const { return *spectrum_.data; }

  /// Poses the factor as the scatter of rows whose weights sum to 1, so that the intercept adds
  /// nothing to the evidence, and whose mean accounts for the raw norms.
  static Decomposition<Real> decompose(const Matrix<Real>& factor, const Vector<Real>& raw_norms,
                                       const Frame<Real>& frame, const RelevanceOptions& options) {
    const bool is_flat = frame.intercept != Intercept::centered;
    Summary<Real> summary(std::max<Index>(factor.cols() - 1, 1),
                          {1, Solver::careful, options.threads, options.memory_limit});
    summary.rows = frame.most_rank() + 1;
    summary.count = frame.freedom + (is_flat ? 1 : 0);
    summary.weight = 1;
    auto rows = summary.scatter.append(factor.rows());
    rows.col(0).setZero();  // A summary needs a feature, even if there is none.
    rows.rightCols(factor.cols()) = factor;
    for (Index j = 0; j < factor.cols(); ++j) {
      if (raw_norms(j) == 0) continue;
      const Real share = std::min<Real>(safe_norm(factor.col(j)) / raw_norms(j), 1);
      summary.mean.tail(factor.cols())(j) = raw_norms(j) * std::sqrt(1 - share * share);
    }
    const SpectrumOptions settings{is_flat ? Intercept::flat : Intercept::centered};
    return Decomposer<Real>(std::move(summary), settings, frame.data_epsilon).run(false).value();
  }

  Index columns_;
  SpectrumState<Real> spectrum_;
  Outcome<Real> outcome_;
  Real log_evidence_ = 0;
  Real given_log_ratio_ = 0;
  Real gain_ = 0;
};

}  // namespace evidence::detail
