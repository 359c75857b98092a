#pragma once

// Places one numeric term's knots or centres from a survey, and finds its transform.

#include <evidence/additive/detail/survey/survey.hpp>
#include <evidence/additive/detail/terms/laid_margin.hpp>
#include <evidence/detail/algebra/pivoted_factor.hpp>
#include <evidence/detail/algebra/symmetric_eigen.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <vector>

namespace evidence::detail {

/// `count` of these ascending values, evenly spaced in their order, with both ends.
template <class Real>
Vector<Real> spread_among(const std::vector<Real>& values, Index count) {
  count = std::min(count, count_of(values));
  return tabulate(count, [&](Index k) {
    return item(values, (2 * k * (count_of(values) - 1) + count - 1) / (2 * (count - 1)));
  });
}

/// An axis along which the input's rank is spread evenly, with a deviation near 1.
template <class Real>
Axis<Real> rank_axis(const Survey<Real>& survey, Index input, bool is_clamped) {
  // Few enough corners that the rank follows the input's density, and not its chance gaps. They
  // crowd towards each end, so that a far outlier does not flatten the ranks of the rows before it.
  constexpr Index even_steps = 16;
  const std::vector<Real>& distinct = survey.distinct_values(input);
  const Index last = count_of(distinct) - 1;
  std::set<Index> places;
  for (Index k = 0; k <= even_steps; ++k) places.insert((k * last + even_steps / 2) / even_steps);
  for (Index k = last / even_steps / 4; k > 0; k /= 4) places.insert({k, last - k});
  const std::vector<Index> corners(places.begin(), places.end());
  const Vector<Real> ranks = tabulate(count_of(corners), [&](Index k) {
    return std::sqrt(Real{12}) *
           (static_cast<Real>(item(corners, k)) / static_cast<Real>(last) - Real{0.5});
  });
  return {0, 1, tabulate(ranks.size(), [&](Index k) { return item(distinct, item(corners, k)); }),
          ranks, is_clamped};
}

template <class Real>
class MarginLayer {
 public:
  /// `asked` has a size and, for a surface, widths. `is_clamped` is for its ranks, if it has them.
  MarginLayer(const Margin& asked, const Survey<Real>& survey, bool is_clamped)
      : survey_(survey), margin_{asked, {}, {}} {
    for (Index k = 0; k < count_of(asked.inputs); ++k)
      margin_.axes.push_back(axis_for(k, is_clamped));
  }

  LaidMargin<Real> run() && {
    const TermKind kind = margin_.asked.kind;
    if (kind == TermKind::smooth || kind == TermKind::walk) {
      lay_spline(kind == TermKind::smooth ? 3 : 1);
    } else if (kind == TermKind::periodic) {
      add_part("cycle", margin_.asked.size / 2 * 2);
      require_phases(centre_columns(sample_rows()));
    } else if (kind == TermKind::surface) {
      lay_surface();
    } else if (kind == TermKind::basis) {
      lay_own_basis();
    } else {
      add_part("slope", count_of(margin_.axes));
    }
    return std::move(margin_);
  }

 private:
  View<Real> sample_rows() const {
    return view_of(survey_.sample.x).middle_rows(0, survey_.rows_for_layout());
  }

  void add_part(const char* name, Index width) {
    if (width > 0)
      margin_.parts.push_back({name, margin_.parts.empty() ? 0 : margin_.columns(), width});
  }

  Axis<Real> axis_for(Index k, bool is_clamped) const {
    const Margin& asked = margin_.asked;
    const Index input = item(asked.inputs, k);
    const ColumnSurvey<Real>& column = survey_.column(input);
    if (asked.kind == TermKind::basis) return {};
    if (asked.kind == TermKind::periodic)
      return {column.lowest, 1 / static_cast<Real>(asked.period)};
    if (survey_.is_constant(input)) return {column.lowest, 0};
    const auto width = static_cast<Real>(
        asked.widths.empty() ? 1 : item(asked.widths, k % count_of(asked.widths)));
    if (!asked.ranks) return {column.mean, 1 / (column.deviation * width)};
    Axis<Real> axis = rank_axis(survey_, input, is_clamped);
    for (Real& rank : axis.ranks) rank /= width;
    return axis;
  }

  void lay_spline(Index degree) {
    const Axis<Real>& axis = margin_.axes[0];
    std::vector<Real> places;
    for (const Real value : survey_.distinct_values(margin_.asked.inputs[0])) {
      // Values that only rounding tells apart get one knot.
      const Real rounding =
          8 * survey_.data_epsilon * (std::abs(axis(value)) + std::abs(value * axis.slope(value)));
      if (places.empty() || axis(value) > places.back() + rounding) places.push_back(axis(value));
    }
    if (places.size() < (degree == 3 ? 3U : 2U)) return lay_line();
    const Spline<Real>& spline =
        margin_.spline = {degree, spread_among(places, margin_.asked.size + 1 - degree)};
    margin_.asked.size = spline.size();

    // The mean of each function, and of each times u, give any column's least-squares line.
    const View<Real> x = sample_rows();
    Vector<Real> means = filled<Real>(spline.size(), 0);
    Vector<Real> moments = means;
    const Real total = sum_over(x.rows, [&](Index i) { return survey_.sample.counts(i); });
    for (Index i = 0; i < x.rows; ++i) {
      std::array<Real, Spline<Real>::most_order> values{};
      const Real u = axis(x(i, margin_.asked.inputs[0]));
      const Index first = spline.values_at(u, values.data());
      for (Index k = 0; k <= degree; ++k) {
        means(first + k) += survey_.sample.counts(i) / total * item(values, k);
        moments(first + k) += survey_.sample.counts(i) / total * item(values, k) * u;
      }
    }
    const auto average = [&](const Vector<Real>& weights, const Real* column) {
      return dot(weights.data(), column, spline.size());
    };
    Vector<Real> line = spline.identity();
    shift_and_scale<Real>(line.data(), line.data(), line.size(), average(means, line.data()), 1);
    const Real variance = average(moments, line.data());
    Matrix<Real> rough = spline.unit_roughness();
    for (Index j = 0; j < rough.cols(); ++j) {
      Real* column = &rough(0, j);
      shift_and_scale<Real>(column, column, rough.rows(), average(means, column), 1);
      if (degree == 3 && variance > 0)
        subtract_multiple(column, line.data(), line.size(), average(moments, column) / variance);
    }
    const Index lines = degree == 3 ? 1 : 0;
    add_part("line", lines);
    add_part(degree == 3 ? "curve" : "walk", rough.cols());
    margin_.transform = tabulate(rough.rows(), margin_.columns(), [&](Index i, Index j) {
      return j < lines ? line(i) : rough(i, j - lines);
    });
  }

  void lay_line() {
    add_part("line", 1);
    centre_columns(sample_rows());
  }

  /// Returns the columns before centring.
  Matrix<Real> centre_columns(const View<Real>& x, bool is_counted = true) {
    Matrix<Real> values = margin_.evaluate(x);
    const Vector<Real> counts = is_counted ? survey_.sample.counts : filled<Real>(x.rows, 1);
    const Real total = sum_over(x.rows, [&](Index i) { return counts(i); });
    margin_.offsets = tabulate(values.cols(), [&](Index j) {
      return dot<Real>(&values(0, j), counts.data(), x.rows) / total;
    });
    return values;
  }

  void require_phases(const Matrix<Real>& harmonics) const {
    const Real spread = max_over(harmonics.rows(), [&](Index i) {
      return std::hypot(harmonics(i, 0) - harmonics(0, 0), harmonics(i, 1) - harmonics(0, 1));
    });
    if (spread < std::sqrt(survey_.data_epsilon) * 64)
      fail("every row falls at the same point of the period");
  }

  /// Up to `most` distinct points of the surface's inputs. They are ordered by a hash of their
  /// ranks, which neither units nor the order of the rows can change.
  Matrix<Real> scrambled_points(Index most) const {
    const View<Real> x = sample_rows();
    std::map<std::uint64_t, Index> rows;
    for (Index i = 0; i < x.rows; ++i) {
      std::uint64_t hash = 0;
      for (const Index input : margin_.asked.inputs) {
        const std::vector<Real>& distinct = survey_.distinct_values(input);
        hash = stirred(hash, static_cast<std::uint64_t>(
                                 std::lower_bound(distinct.begin(), distinct.end(), x(i, input)) -
                                 distinct.begin()));
      }
      rows.emplace(stirred(hash, 0), i);
    }
    Matrix<Real> points(std::min(most, static_cast<Index>(rows.size())), x.cols);
    auto row = rows.begin();
    for (Index i = 0; i < points.rows(); ++i, ++row) {
      for (Index j = 0; j < x.cols; ++j) points(i, j) = x(row->second, j);
    }
    return points;
  }

  /// Takes as the next centre whichever candidate the bumps so far describe worst, which is
  /// Cholesky's method with pivots. Wide bumps need few centres.
  void lay_surface() {
    // Below this share of the prior variance, a further bump would be mostly rounding.
    constexpr auto least_gain = static_cast<Real>(1e-9);
    const Index most = margin_.asked.size;
    const Matrix<Real> points = scrambled_points(2 * most);
    const Matrix<Real> u = margin_.positions(view_of(points));
    const Index candidates = std::min(u.rows(), most + most / 2);
    const Matrix<Real> pool =
        tabulate(candidates, u.cols(), [&](Index i, Index k) { return u(i, k); });
    // Earlier candidates count for a little more, so that rounding never decides a tie.
    const auto favour = [&](Index i) {
      return 1 - static_cast<Real>(i) / static_cast<Real>(4 * candidates);
    };
    const Matrix<Real> kernel = gaussian_kernel(pool, pool);
    const Matrix<Real> factor =
        pivoted_cholesky<Real>(
            tabulate(candidates, candidates,
                     [&](Index i, Index j) { return kernel(i, j) * favour(i) * favour(j); }),
            filled(candidates, least_gain), most)
            .rows;
    const Vector<Index> pivots = tabulate(factor.cols(), [&](Index k) {
      const Real* column = &factor(0, k);
      return Index{std::max_element(column, column + candidates) - column};
    });
    margin_.centres =
        tabulate(pivots.size(), u.cols(), [&](Index j, Index k) { return pool(pivots(j), k); });
    margin_.transform = tabulate(pivots.size(), pivots.size(), [&](Index i, Index j) {
      return i <= j ? factor(pivots(j), i) / favour(pivots(j)) : 0;
    });
    add_part("surface", pivots.size());

    const Matrix<Real> values = centre_columns(view_of(points), false);
    Vector<Real> missed = filled<Real>(values.rows(), 1);
    for (Index j = 0; j < values.cols(); ++j) {
      for (Index i = 0; i < values.rows(); ++i) missed(i) -= squared(values(i, j));
    }
    // The noise has taken up what is missed at typical rows, so only more than that is added later.
    Real* typical = missed.data() + missed.size() * 19 / 20;
    std::nth_element(missed.data(), typical, missed.data() + missed.size());
    margin_.missed_variance = std::max(*typical, least_gain);
  }

  /// With a penalty V diag(e) V', the columns are B V / sqrt(e) where e > 0, and B V elsewhere.
  void lay_own_basis() {
    const auto& own = own_basis<Real>(margin_.asked);
    const Index size = own.basis.size();
    require_size("the basis", own.basis.input_size(), count_of(margin_.axes), "inputs");
    if (own.penalty.size() == 0) {
      add_part("weights", size);
    } else {
      lay_penalty(tabulate(own.penalty.rows(), own.penalty.cols(),
                           [&](Index i, Index j) -> Real { return own.penalty(i, j); }),
                  size);
    }
    // Only a product needs its margins centred, and a few rows serve for that.
    const View<Real> x = sample_rows();
    const Index rows = std::min(x.rows, std::max<Index>(256, (Index{1} << 20) / size));
    const Matrix<Real> values = centre_columns(x.middle_rows(0, rows));
    require_finite("the basis's value", view_of(values));
    if (margin_.parts.back().name == "free") clear_constants(values);
  }

  /// A penalty on differences leaves the constant function free. Once centred it is only rounding,
  /// which an alpha of its own would magnify and fit. The intercept stands for it.
  void clear_constants(const Matrix<Real>& values) {
    const Real rounding = std::sqrt(Real{std::numeric_limits<double>::epsilon()});
    for (Index j = margin_.parts.back().first; j < values.cols(); ++j) {
      const Real spread = max_over(
          values.rows(), [&](Index i) { return std::abs(values(i, j) - margin_.offsets(j)); });
      if (!(spread < rounding * std::abs(margin_.offsets(j)))) continue;
      std::fill_n(&margin_.transform(0, j), margin_.transform.rows(), Real{0});
      margin_.offsets(j) = 0;
    }
  }

  void lay_penalty(Matrix<Real> penalty, Index size) {
    require_size("the penalty", penalty.rows(), size, "rows");
    require_size("the penalty", penalty.cols(), size, "columns");
    require_finite("the penalty", view_of(penalty));
    const Real unit =
        unit_scale(max_over(penalty.size(), [&](Index k) { return std::abs(penalty(k)); }));
    const Real rounding = 16 * static_cast<Real>(size) * std::numeric_limits<double>::epsilon();
    shift_and_scale<Real>(penalty.data(), penalty.data(), penalty.size(), 0, unit);
    for (Index j = 0; j < size; ++j) {
      for (Index i = 0; i < j; ++i) {
        if (std::abs(penalty(i, j) - penalty(j, i)) > rounding) {
          fail("the penalty must be symmetric, but differs at (", i, ", ", j, ") and (", j, ", ", i,
               ")");
        }
        penalty(j, i) = penalty(i, j);
      }
    }
    const SymmetricEigen<Real> eigen(penalty);
    const Vector<Real>& values = eigen.values();
    if (values(size - 1) < -rounding * std::abs(values(0))) {
      fail("the penalty must be positive semidefinite, but has the eigenvalue ",
           values(size - 1) / unit);
    }
    Index rank = 0;
    while (rank < size && values(rank) > rounding * values(0)) ++rank;
    const Matrix<Real> vectors = eigen.vectors(size, 1);
    margin_.transform = tabulate(size, size, [&](Index i, Index j) {
      return vectors(i, j) * (j < rank ? std::sqrt(unit / values(j)) : 1);
    });
    add_part("penalised", rank);
    add_part("free", size - rank);
  }

  const Survey<Real>& survey_;
  LaidMargin<Real> margin_;
};

}  // namespace evidence::detail
