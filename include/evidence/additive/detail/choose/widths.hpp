#pragma once

// A surface's width along each of its inputs, by the evidence of an exact Gaussian process on some
// rows of what the other terms leave.

#include <evidence/additive/detail/choose/rules.hpp>
#include <evidence/additive/detail/noise/held_out_noise.hpp>
#include <evidence/additive/detail/terms/term_layer.hpp>
#include <evidence/groups/detail/newton_problem.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

/// The targets have the covariance (v K + W^-1) / beta, for the kernel K and the rows' weights W.
/// The parameters are the logarithms of the widths, and then that of v.
template <class Real>
class WidthSearch {
 public:
  struct Found {
    Margin surface;
    Vector<Real> logs;
    Real gain = 0;   ///< in log evidence over no surface, less the prior's penalty on the widths
    Real gamma = 0;  ///< the surface's effective parameters
    Real price = 0;  ///< what fitting the widths gains by chance: Occam's factor for them
    /// Whether half of that gain, or a tenth of a nat a row, shows in the left-out rows' squared
    /// error, and not in a few rows' alone. If not, the surface only mimics noise that is far from
    /// Gaussian.
    bool predicts = false;
    Vector<Real> gradient = {};
    Matrix<Real> curvature = {};
  };

  /// `rows` has the residuals as its targets. Rows at different levels of `factors` are unrelated.
  WidthSearch(const Survey<Real>& survey, const AdditiveOptions& options, const Sample<Real>& rows,
              std::optional<Real> noise_variance, std::vector<Index> factors = {})
      : survey_(survey), options_(options), factors_(std::move(factors)) {
    // Under a family some rows say far more than others. Within a factor of 4 they stay scrambled.
    const Batch<Real> batch = rows.batch();
    const Real heaviest = max_over(rows.rows(), [&](Index i) { return batch.weight(i); });
    std::vector<Index> order = descending_order(tabulate(rows.rows(), [&](Index i) {
      const Real weight = noise_variance ? batch.weight(i) / heaviest : batch.weight(i) > 0 ? 1 : 0;
      return std::ceil(std::log2(weight) / 2) -
             static_cast<Real>(i) / static_cast<Real>(rows.rows());
    }));
    while (!order.empty() && !(batch.weight(order.back()) > 0)) order.pop_back();
    const Index size = std::min(count_of(order), choosing::rows_for_widths(survey.distinct_rows()));
    x_ = tabulate(size, rows.x.cols(), [&](Index i, Index j) { return rows.x(item(order, i), j); });
    roots_ =
        tabulate(size, [&](Index i) { return std::sqrt(batch.weight(item(order, i)) / heaviest); });
    t_ = tabulate(size, [&](Index i) { return rows.t(item(order, i)) * roots_(i); });
    const Real unit = unit_scale(max_over(size, [&](Index i) { return std::abs(t_(i)); }));
    shift_and_scale<Real>(t_.data(), t_.data(), size, 0, unit);
    if (noise_variance) beta_ = heaviest / *noise_variance / unit / unit;
    share_ = sum_over(size, [&](Index i) { return batch.weight(item(order, i)); }) /
             sum_over(rows.rows(), [&](Index i) { return batch.weight(i); });
    share_ *= static_cast<Real>(rows.rows()) / static_cast<Real>(survey.distinct_rows());
  }

  /// As many of the table's rows as hold the weight of those that are used.
  Index rows() const { return std::lround(share_ * static_cast<Real>(survey_.distinct_rows())); }

  /// For this surface, or else for whichever smoothness suits its inputs best. Most steps are taken
  /// on half of the rows, at an eighth of the cost.
  Found run(const Margin& surface, bool picks_smoothness) const {
    const Index inputs = count_of(surface.inputs);
    const Index few = t_.size() > 400 ? t_.size() / 2 : t_.size();
    // A surface that vanishes at one width may yet help at a narrower one.
    std::optional<Found> best;
    for (const Real factor : {Real{1}, Real{0.3}, Real{0.1}}) {
      const Found start = at(
          surface,
          tabulate(
              inputs + 1,
              [&](Index k) { return k < inputs ? typical_log(surface) + std::log(factor) : -1; }),
          few, false);
      if (!best || start.gain > best->gain) best = start;
    }
    best = climb(surface, best->logs, few, 12);
    Vector<Real> logs = best->logs;
    for (const double smoothness : {0.5, 0.0}) {
      if (!picks_smoothness || best->gain < 1) break;
      Margin other = surface;
      other.smoothness = smoothness;
      // The rougher a kernel, the wider it must be to bend as little.
      const Real shift = smoothness > 0 ? Real{0.7} : Real{-0.4};
      const Found found = climb(
          other, tabulate(inputs + 1, [&](Index k) { return logs(k) + (k < inputs ? shift : 0); }),
          few, 4);
      // On more rows more detail shows, so Gaussian bumps must be clearly better.
      if (found.gain > best->gain + (smoothness > 0 ? 0 : static_cast<Real>(choosing::price())))
        best = found;
    }
    return few < t_.size() ? climb(best->surface, best->logs, t_.size(), 4) : *best;
  }

  /// On the first n rows. With C = I + v W^1/2 K W^1/2 and a = C^-1 t, the gradient is
  /// (beta a'dC a - tr(C^-1 dC)) / 2, and the curvature is the average information,
  /// beta a'dC C^-1 dC a / 2, which unlike Fisher's needs no product of two matrices.
  Found at(Margin surface, const Vector<Real>& logs, Index n, bool with_slopes) const {
    const Index inputs = count_of(surface.inputs);
    surface.widths.clear();
    for (Index k = 0; k < inputs; ++k)
      surface.widths.push_back(std::exp(static_cast<double>(logs(k))));
    SurfaceColumns<Real> bumps(surface);
    bumps.lay_axes(survey_, options_.inputs);
    const Matrix<Real> u = bumps.positions(view_of(x_).middle_rows(0, n));
    const auto weighed = [&](bool of_slope) {
      Matrix<Real> kernel = bumps.kernel(view_of(u), u, of_slope);
      const Real ratio = std::exp(logs(inputs));
      for (Index j = 0; j < n; ++j) {
        for (Index i = 0; i <= j; ++i) kernel(i, j) *= ratio * roots_(i) * roots_(j);
        for (const Index input : factors_) {
          for (Index i = 0; i < j; ++i) kernel(i, j) *= is_same(x_(i, input), x_(j, input)) ? 1 : 0;
        }
      }
      return kernel;
    };
    Matrix<Real> factor = weighed(false);
    for (Index i = 0; i < n; ++i) factor(i, i) += 1;
    partial_cholesky(factor, filled<Real>(n, 0));
    Vector<Real> white(n);
    for (Index i = 0; i < n; ++i)
      white(i) = (t_(i) - dot<Real>(&factor(0, i), white.data(), i)) / factor(i, i);
    const Real square = dot(t_.data(), t_.data(), n);
    const MisfitCost<Real> cost{static_cast<Real>(n), beta_,
                                epsilon<Real> * square + tiny_square<Real>};
    const Real misfit = dot(white.data(), white.data(), n);
    Found found{surface, logs, (cost(square) - cost(misfit)) / 2 - sum_over(n, [&](Index i) {
                                 return std::log(factor(i, i));
                               })};

    const Matrix<Real> prior = prior_precision(inputs);
    const auto offset = [&](Index k) {
      return k < inputs ? logs(k) - typical_log(surface) : logs(k);
    };
    const Vector<Real> pull = tabulate(inputs + 1, [&](Index j) {
      return sum_over(inputs + 1, [&](Index k) { return prior(j, k) * offset(k); });
    });
    found.price = sum_over(inputs + 1, [&](Index k) { return pull(k) * offset(k); }) / 2;
    found.gain = std::isfinite(found.gain) ? found.gain - found.price : -infinity<Real>;
    if (!with_slopes || std::isinf(found.gain)) return found;

    const Matrix<Real> lower = transposed_inverse(factor, n, options_.threads);
    const Matrix<Real> inverse = square_of_lower(lower, options_.threads);
    const Vector<Real> a =
        tabulate(n, [&](Index i) { return dot(&lower(i, i), &white(i), n - i); });
    found.gamma = static_cast<Real>(n) - sum_over(n, [&](Index i) { return inverse(i, i); });
    const Vector<Real> left_out = tabulate(n, [&](Index i) { return a(i) / inverse(i, i); });
    const ExcessError<Real> excess(left_out, t_, filled<Real>(n, 1));
    found.predicts =
        excess.deviations < -Real{1.5} &&
        cost(square) - cost(excess.ratio * square) > std::min(found.gain, static_cast<Real>(n) / 5);
    Matrix<Real> moved = zeros<Real>(n, inputs + 1);  // dC a for each parameter
    Vector<Real> traces = filled<Real>(inputs + 1, 0);
    const Matrix<Real> slopes = weighed(true);
    Vector<Real> change(n);
    for (Index j = 0; j < n; ++j) {
      for (Index k = 0; k < inputs; ++k) {
        std::fill_n(change.data(), j, Real{0});
        bumps.add_squares(view_of(u).middle_rows(0, j), k, u(j, k), change.data());
        change.head(j).array() *= slopes.col(j).head(j).array();
        traces(k) += 2 * dot(change.data(), &inverse(0, j), j);
        moved(j, k) += dot<Real>(change.data(), a.data(), j);
        subtract_multiple<Real>(&moved(0, k), change.data(), j, -a(j));
      }
      moved(j, inputs) = t_(j) - a(j);
    }
    traces(inputs) = found.gamma;
    const Real beta = cost.beta(misfit);
    const Vector<Real> along =
        tabulate(inputs + 1, [&](Index k) { return dot<Real>(&moved(0, k), a.data(), n); });
    found.gradient =
        tabulate(inputs + 1, [&](Index k) { return (beta * along(k) - traces(k)) / 2 - pull(k); });
    const Matrix<Real> whitened = product_of(view_of(lower), view_of(moved), options_.threads);
    found.curvature = tabulate(inputs + 1, inputs + 1, [&](Index j, Index k) {
      return (beta * dot(&whitened(0, j), &whitened(0, k), n) +
              cost.curvature(misfit) * along(j) * along(k)) /
                 2 +
             prior(j, k);
    });
    return found;
  }

 private:
  /// Two rows lie about this far apart along all the standardized inputs together.
  static Real typical_log(const Margin& surface) {
    return std::log(static_cast<Real>(surface.inputs.size())) / 2;
  }

  /// The widths' logarithms lie near their mean. That mean, and ln v, are all but free.
  static Matrix<Real> prior_precision(Index inputs) {
    const Real own = 1 / squared(static_cast<Real>(choosing::spread_of_widths));
    const Real common = 1 / squared(Real{3});
    const auto count = static_cast<Real>(inputs);
    return tabulate(inputs + 1, inputs + 1, [&](Index j, Index k) -> Real {
      if (j == inputs || k == inputs) return j == k ? common / 4 : 0;
      return (j == k ? own : 0) + (common / count - own) / count;
    });
  }

  /// Newton's steps, each cut to a factor of e^1.5, and shortened until it gains.
  Found climb(const Margin& surface, const Vector<Real>& start, Index n, int steps) const {
    Found best = at(surface, start, n, true);
    const Index size = start.size();
    Elimination<Real> all;
    for (Index k = 0; k < size; ++k) all.add_flat(k);
    const auto factorised = [&](const Matrix<Real>& curvature) {
      return all.factorise({Form::gram, tabulate(size + 1, size + 1, [&](Index j, Index k) -> Real {
                              return j == size ? 0 : k == size ? best.gradient(j) : curvature(j, k);
                            })});
    };
    for (Real length = 1; steps > 0 && best.gradient.size() > 0; --steps) {
      const Vector<Real> step = all.mean(factorised(best.curvature));
      if (length * dot(step.data(), best.gradient.data(), size) < Real{0.5}) break;
      const Real cut =
          length /
          std::max<Real>(max_over(size, [&](Index k) { return std::abs(step(k)); }) / Real{1.5}, 1);
      Found next = at(surface,
                      tabulate(size,
                               [&](Index k) {
                                 return std::clamp<Real>(best.logs(k) + cut * step(k), -12,
                                                         k + 1 < size ? 12 : 20);
                               }),
                      n, true);
      length = next.gain > best.gain ? std::min<Real>(2 * length, 1) : length / 3;
      if (next.gain > best.gain) best = std::move(next);
    }
    if (best.gradient.size() > 0) {
      best.price += (all.log_determinant(factorised(best.curvature)) -
                     all.log_determinant(factorised(prior_precision(size - 1)))) /
                    2;
    }
    for (double& width : best.surface.widths) width = rounded(width);
    return best;
  }

  const Survey<Real>& survey_;
  const AdditiveOptions& options_;
  std::vector<Index> factors_;
  Matrix<Real> x_;
  Vector<Real> roots_;  ///< of the rows' weights
  Vector<Real> t_;      ///< times those
  std::optional<Real> beta_;
  Real share_ = 1;
};

}  // namespace evidence::detail
