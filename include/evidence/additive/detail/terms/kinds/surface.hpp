#pragma once

#include <evidence/additive/detail/terms/margin_basis.hpp>
#include <evidence/basis/detail/localized.hpp>
#include <evidence/detail/algebra/cholesky.hpp>
#include <evidence/detail/algebra/pivoted_factor.hpp>
#include <evidence/detail/algebra/product.hpp>
#include <evidence/detail/simd/bump.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

namespace evidence::detail {

/// The detail that more rows reveal grows about as their root, but a pass costs rows x size^2.
inline Index default_surface_size(Index rows) {
  const double root = std::sqrt(static_cast<double>(rows));
  const double size = std::clamp(std::min(4.5 * root, std::max(2e5 / root, 200.0)), 20.0, 800.0);
  return std::lround(size / 10) * 10;
}

/// Nystrom's approximation to a Gaussian process: the columns are k(x, centres) U^-1, where U'U is
/// the kernel among the centres. At a distance r the kernel is exp(-r^2 / 2), or else Matern's:
/// exp(-r) for a smoothness of 1/2, and (1 + sqrt(3) r) exp(-sqrt(3) r) for 3/2.
template <class Real>
class SurfaceColumns final : public MarginBasis<Real> {
 public:
  Matrix<Real> centres = {};  ///< along the axes
  Matrix<Real> root = {};     ///< U
  /// The share of the prior variance that the columns miss at the fitted rows.
  Real missed_variance = 0;

  using MarginBasis<Real>::MarginBasis;

  SurfaceColumns(const Margin& margin, const Survey<Real>& survey, const std::vector<Input>& inputs)
      : MarginBasis<Real>(margin) {
    if (margin.size == 0) this->asked.size = default_surface_size(survey.distinct_rows());
    if (margin.widths.empty())
      this->asked.widths = {rounded(std::sqrt(static_cast<double>(margin.inputs.size())))};
    lay_axes(survey, inputs);
    const Index most = this->asked.size;
    const Matrix<Real> points = scrambled_points(survey, is_rough() ? most + 240 : 2 * most);
    const Matrix<Real> u = this->positions(view_of(points));
    if (is_rough()) {
      // The first points follow the rows' density, and a rough kernel tells any two apart.
      centres = matrix_of(view_of(u).middle_rows(0, std::min(most, u.rows())));
      factorise();
    } else {
      pick_centres(matrix_of(view_of(u).middle_rows(0, std::min(most + most / 2, u.rows()))));
    }
    this->add_part("surface", centres.rows());
    const Index checked = is_rough() ? std::min<Index>(u.rows(), 240) : u.rows();
    const Vector<Real> left = measure(view_of(points).middle_rows(u.rows() - checked, checked));
    if (!is_rough()) return;
    // A rough kernel misses nothing at its centres, which may be most of the rows.
    const Index others = u.rows() - centres.rows();
    const Index all = others < 240 ? u.rows() : std::max(survey.distinct_rows(), u.rows());
    const Real sum = sum_over(others, [&](Index i) { return left(checked - 1 - i); });
    missed_variance = least_gain + sum / static_cast<Real>(std::max<Index>(others, 1)) *
                                       static_cast<Real>(all - centres.rows()) /
                                       static_cast<Real>(all);
  }

  void lay_axes(const Survey<Real>& survey, const std::vector<Input>& inputs) {
    const Margin& margin = this->asked;
    for (Index k = 0; k < count_of(margin.inputs); ++k) {
      const Index j = item(margin.inputs, k);
      this->axes.push_back(item(inputs, j).kind == InputKind::category
                               ? category_axis<Real>()
                               : standard_axis(survey, j, margin.ranks, margin.holds, width(k)));
    }
  }

  bool is_rough() const { return this->asked.smoothness > 0; }

  /// Finds U from the centres, which for a rough kernel is accurate.
  void factorise() {
    root = kernel(view_of(centres), centres);
    partial_cholesky(root, filled(root.rows(), least_gain));
  }

  /// Adds the squared distances along axis k from each u to one point. Two levels of a category lie
  /// as far apart as two values of a number do on average, which uses no target.
  void add_squares(const View<Real>& u, Index k, Real point, Real* squares) const {
    Column sum(squares, u.rows);
    const Eigen::Map<const Eigen::Array<Real, Eigen::Dynamic, 1>> along(&u(0, k), u.rows);
    if (!item(this->axes, k).is_category) {
      sum += (along - point).square();
      return;
    }
    const Real apart = 2 / squared(width(k));
    for (Index i = 0; i < u.rows; ++i) squares[i] += apart * static_cast<Real>(along(i) != point);
  }

  /// The kernel between the rows of u and those of `points`, or else -2 dk / d(r^2).
  Matrix<Real> kernel(const View<Real>& u, const Matrix<Real>& points,
                      bool of_slope = false) const {
    Matrix<Real> values(u.rows, points.rows());
    fill_kernel(u, view_of(points), values.data(), u.rows, of_slope);
    return values;
  }

  /// U^-1 w weighs the bumps themselves, which saves a product with U^-1 for each row.
  Vector<Real> combine(const View<Real>& x, const Real* weights) const override {
    const Index size = centres.rows();
    Vector<Real> heights = tabulate(size, [&](Index j) { return weights[j]; });
    for (Index j = size - 1; j >= 0; --j) {
      heights(j) = root(j, j) != 0 ? heights(j) / root(j, j) : 0;
      subtract_multiple<Real>(heights.data(), &root(0, j), j, heights(j));
    }
    Vector<Real> sums = filled<Real>(x.rows, -dot(this->offsets.data(), weights, size));
    for_each_block(x.rows, this->block_rows, 0, 1, [&](Index first, Index rows) {
      const Matrix<Real> u = this->positions(x.middle_rows(first, rows));
      const Matrix<Real> bumps = kernel(view_of(u), centres);
      for (Index j = 0; j < size; ++j)
        subtract_multiple<Real>(&sums(first), &bumps(0, j), rows, -heights(j));
    });
    return sums;
  }

  /// The noise has taken up what is missed at typical rows, so only more than that is added.
  Real covariance_beyond(const Site<Real>& a, const Site<Real>& b) const override {
    const Real at_a = missed(a, a);
    if (at_a <= missed_variance || a.x.data == b.x.data)
      return std::max<Real>(at_a - missed_variance, 0);
    const Real at_b = missed(b, b);
    if (at_b <= missed_variance) return 0;
    return std::sqrt((1 - missed_variance / at_a) * (1 - missed_variance / at_b)) * missed(a, b);
  }
  bool needs_columns_beyond() const override { return true; }

 private:
  using Column = Eigen::Map<Eigen::Array<Real, Eigen::Dynamic, 1>>;

  /// Below this share of the prior variance, a further bump would be mostly rounding.
  static constexpr Real least_gain = static_cast<Real>(1e-9);

  Real width(Index k) const {
    return static_cast<Real>(item(this->asked.widths, k % count_of(this->asked.widths)));
  }

  /// The other inputs still say where a row lies.
  bool is_known(const View<Real>& /*x*/, Index /*i*/) const override { return true; }

  void fill_kernel(const View<Real>& u, const View<Real>& points, Real* phi, Index step,
                   bool of_slope = false) const {
    const bool is_half = this->asked.smoothness == 0.5;
    const Real rate = is_half ? 1 : std::sqrt(Real{3});
    Scratch<Real> room(u.rows);
    Column distances(room.data(), u.rows);
    for (Index j = 0; j < points.rows; ++j, phi += step) {
      Column column(phi, u.rows);
      std::fill_n(phi, u.rows, Real{0});
      for (Index k = 0; k < u.cols; ++k) add_squares(u, k, points(j, k), phi);
      if (is_rough()) {
        distances = rate * column.min(Real{1e6}).sqrt();
        shift_and_scale<Real>(phi, room.data(), u.rows, 0, 2);
      }
      run_kernel<BumpKernel, Real>(phi, u.rows, exponent_limit<Real>(), negligible<Real>());
      if (!is_rough() || (is_half && !of_slope)) continue;
      if (!of_slope) column *= distances + 1;
      for (Index i = 0; i < u.rows && of_slope; ++i)
        phi[i] *= !is_half ? 3 : distances(i) > 0 ? 1 / distances(i) : 0;
    }
  }

  void fill_at(const View<Real>& u, Real* phi, Index step) const override {
    const Index size = centres.rows();
    if (u.rows == 1) {
      Scratch<Real> row(size);
      Real* values = row.data();
      fill_kernel(view_of(centres), u, values, size);
      for (Index j = 0; j < size; ++j) {
        phi[j * step] = values[j] =
            root(j, j) != 0 ? (values[j] - dot<Real>(values, &root(0, j), j)) / root(j, j) : 0;
      }
      return;
    }
    fill_kernel(u, view_of(centres), phi, step);
    RowStrip<Real> strip(size);
    for_each_block(u.rows, strip.height, 0, 1, [&](Index first, Index rows) {
      strip.load({phi + first, rows, size, 1, step});
      strip.solve(root, 0, size);
      strip.view(rows).copy_to(phi + first, step);
    });
  }

  /// The kernel, less what the columns give of it.
  Real missed(const Site<Real>& a, const Site<Real>& b) const {
    Real whole = 1;
    if (a.x.data != b.x.data) {
      const Matrix<Real> u = this->positions(a.x);
      whole = kernel(view_of(u), this->positions(b.x))(0);
    }
    return whole - sum_over(centres.rows(), [&](Index j) {
             return (a.columns(0, j) + this->offsets(j)) * (b.columns(0, j) + this->offsets(j));
           });
  }

  /// Up to `most` distinct points of the inputs. They are ordered by a hash of their ranks and
  /// levels, which neither units, nor the levels' numbers, nor the order of the rows can change.
  Matrix<Real> scrambled_points(const Survey<Real>& survey, Index most) const {
    const View<Real> x = survey.layout_inputs();
    // The second hash, of the ranks alone, tells apart levels whose targets are alike.
    std::vector<std::pair<std::uint64_t, std::uint64_t>> hashes(static_cast<std::size_t>(x.rows));
    for (Index k = 0; k < count_of(this->axes); ++k) {
      const std::vector<Index>& ranks = survey.ranks(item(this->asked.inputs, k));
      std::vector<std::uint64_t> marks(static_cast<std::size_t>(x.rows + 3));
      if (item(this->axes, k).is_category) {
        const std::vector<Index>& targets = survey.ranks(survey.inputs());
        for (Index i = 0; i < x.rows; ++i)
          item(marks, item(ranks, i)) += stirred(0, static_cast<std::uint64_t>(item(targets, i)));
      } else {
        std::iota(marks.begin(), marks.end(), 0);
      }
      for (Index i = 0; i < x.rows; ++i) {
        auto& [order, identity] = item(hashes, i);
        order = stirred(order, item(marks, item(ranks, i)));
        identity = stirred(identity, static_cast<std::uint64_t>(item(ranks, i)));
      }
    }
    std::map<std::pair<std::uint64_t, std::uint64_t>, Index> rows;
    for (Index i = 0; i < x.rows; ++i)
      rows.emplace(std::pair(stirred(item(hashes, i).first, 0), item(hashes, i).second), i);
    Matrix<Real> points(std::min(most, static_cast<Index>(rows.size())), x.cols);
    auto row = rows.begin();
    for (Index i = 0; i < points.rows(); ++i, ++row) {
      for (Index j = 0; j < x.cols; ++j) points(i, j) = x(row->second, j);
    }
    return points;
  }

  /// Takes as the next centre whichever candidate the bumps so far describe worst, which is
  /// Cholesky's method with pivots. Wide bumps need few centres.
  void pick_centres(const Matrix<Real>& pool) {
    const Index candidates = pool.rows();
    // Earlier candidates count for a little more, so that rounding never decides a tie.
    const auto favour = [&](Index i) {
      return 1 - static_cast<Real>(i) / static_cast<Real>(4 * candidates);
    };
    const Matrix<Real> among = kernel(view_of(pool), pool);
    const Matrix<Real> factor =
        pivoted_cholesky<Real>(
            tabulate(candidates, candidates,
                     [&](Index i, Index j) { return among(i, j) * favour(i) * favour(j); }),
            filled(candidates, least_gain), this->asked.size)
            .rows;
    const Vector<Index> pivots = tabulate(factor.cols(), [&](Index k) {
      const Real* column = &factor(0, k);
      return Index{std::max_element(column, column + candidates) - column};
    });
    centres =
        tabulate(pivots.size(), pool.cols(), [&](Index j, Index k) { return pool(pivots(j), k); });
    root = tabulate(pivots.size(), pivots.size(), [&](Index i, Index j) {
      return i <= j ? factor(pivots(j), i) / favour(pivots(j)) : 0;
    });
  }

  /// Centres the columns at these points, and finds what they miss at all but a twentieth of them.
  /// Returns what they miss at each.
  Vector<Real> measure(const View<Real>& points) {
    Vector<Real> left = filled<Real>(points.rows, 1);
    const Matrix<Real> values = this->centre(points, left.data());
    for (Index j = 0; j < values.cols(); ++j) {
      for (Index i = 0; i < values.rows(); ++i) left(i) -= squared(values(i, j));
    }
    missed_variance = std::max(quantile_of<Real>({left.begin(), left.end()}, 0.95), least_gain);
    return left;
  }
};

}  // namespace evidence::detail
