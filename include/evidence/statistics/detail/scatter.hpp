#pragma once

#include <evidence/detail/algebra/accumulator.hpp>
#include <evidence/detail/scaling.hpp>
#include <evidence/detail/view.hpp>

#include <algorithm>
#include <cmath>

namespace evidence::detail {

/// The sum of r r' over rows r. It keeps the rows themselves while they are few, so that wide data
/// never costs a square of its width, and folds them into a square a block at a time after that.
template <class Real>
struct Scatter {
  Form form = Form::triangle;
  /// Empty until the first fold. A triangle is in the data's units. A Gram matrix would overflow
  /// in them, so its entry (i, j) stands for itself times units(i) * units(j).
  Matrix<Real> square;
  Vector<Real> units;
  /// The rounding in a Gram entry (i, j), relative to the norms of columns i and j.
  Real gram_error = 2 * std::numeric_limits<Real>::epsilon();
  /// The first `pending_count` rows are not in the square. The rest is room to grow.
  Matrix<Real> pending;
  Index pending_count = 0;

  Scatter() = default;
  Scatter(Form square_form, Index cols) : form(square_form), pending(0, cols) {}

  Index cols() const { return pending.cols(); }
  bool has_square() const { return square.size() > 0; }
  bool has_factor() const { return form == Form::triangle || !has_square(); }
  View<Real> pending_rows() const { return view_of(pending).middle_rows(0, pending_count); }

  /// Makes room for `count` more rows, for the caller to fill, and returns the first.
  EIGEN_DONT_INLINE Index grow(Index count) {
    if (pending_count + count > pending.rows()) {
      Matrix<Real> roomier(std::max(pending_count + count, pending.rows() * 3 / 2), cols());
      pending_rows().copy_to(roomier);
      pending.swap(roomier);
    }
    pending_count += count;
    return pending_count - count;
  }

  /// The same, returning the rows.
  auto append(Index count) {
    const Index first = grow(count);
    return pending.middleRows(first, count);
  }

  void append(const View<Real>& rows) {
    const Index first = grow(rows.rows);
    rows.copy_to(pending.data() + first, pending.rows());
  }

  void fold_if_full() {
    const Index block = block_rows(cols());
    if (pending_count > (has_square() ? block : std::max(block, cols()))) fold();
  }

  /// Afterwards the square holds everything.
  void fold() {
    const Vector<Real> norms = column_norms();
    const Vector<Real> scale = scales_for(norms);
    if (form == Form::gram) {
      square = gram(scale);
      units = units_for(norms);
    } else {
      Accumulator<Real> sum(Form::triangle, cols());
      for (Index j = 0; j < square.cols(); ++j) {
        for (Index i = j; i < cols(); ++i) sum(i, j) = square(i, j) * scale(i);
      }
      sum.add(pending_rows(), scale);
      square = tabulate(cols(), cols(), [&](Index i, Index j) { return sum(i, j) / scale(i); });
    }
    pending_count = 0;
  }

  void add(const Scatter& other) {
    gram_error = std::max(gram_error, other.gram_error);
    if (other.has_square() && !has_square()) {
      square = other.square;
      units = other.units;
    } else if (other.has_square() && form == Form::triangle) {
      append(view_of(other.square).transposed());
    } else if (other.has_square()) {
      const Vector<Real> own = square_norms();
      const Vector<Real> others = other.square_norms();
      const Vector<Real> norms =
          tabulate(cols(), [&](Index j) { return std::max(own(j), others(j)); });
      const Vector<Real> scale = scales_for(norms);
      square = rescaled_gram(scale);
      subtract_multiple<Real>(square.data(), other.rescaled_gram(scale).data(), square.size(), -1);
      units = units_for(norms);
    }
    append(other.pending_rows());
  }

  void multiply(Real factor) {
    square *= form == Form::gram ? factor : std::sqrt(factor);
    pending.topRows(pending_count) *= std::sqrt(factor);
  }

  EIGEN_DONT_INLINE Vector<Real> column_norms() const {
    Vector<Real> norms = square_norms();
    for (Index j = 0; j < cols() && pending_count > 0; ++j) {
      const Real norm = safe_norm(pending_rows().column(j));
      norms(j) = norms(j) > 0 ? std::hypot(norms(j), norm) : norm;
    }
    return norms;
  }

  /// The whole symmetric sum, with column j multiplied by scale(j).
  Matrix<Real> gram(const Vector<Real>& scale) const {
    if (!has_factor() && pending_count == 0) return rescaled_gram(scale);
    Accumulator<Real> sum(Form::gram, cols());
    if (!has_factor()) {
      view_of(rescaled_gram(scale)).copy_to(&sum(0, 0), sum.view().col_step);
    } else if (has_square()) {
      sum.add(view_of(square).transposed(), scale);
    }
    sum.add(pending_rows(), scale);
    return sum.symmetric();
  }

  /// An F with F'F = gram(scale). Needs `has_factor()`.
  Matrix<Real> factor(const Vector<Real>& scale) const {
    const Index folded = square.rows();
    return tabulate(folded + pending_count, cols(), [&](Index i, Index j) {
      return (i < folded ? square(j, i) : pending(i - folded, j)) * scale(j);
    });
  }

 private:
  static Vector<Real> scales_for(const Vector<Real>& norms) {
    return tabulate(norms.size(), [&](Index j) { return unit_scale(norms(j)); });
  }

  static Vector<Real> units_for(const Vector<Real>& norms) {
    return tabulate(norms.size(),
                    [&](Index j) { return norms(j) > 0 ? 1 / unit_scale(norms(j)) : 0; });
  }

  Vector<Real> square_norms() const {
    return tabulate(cols(), [&](Index j) -> Real {
      if (!has_square()) return 0;
      if (form == Form::gram) return std::sqrt(square(j, j)) * units(j);
      return safe_norm(view_of(square).transposed().column(j).middle_rows(0, j + 1));
    });
  }

  Matrix<Real> rescaled_gram(const Vector<Real>& scale) const {
    const Vector<Real> ratio = tabulate(cols(), [&](Index j) { return units(j) * scale(j); });
    return tabulate(cols(), cols(),
                    [&](Index i, Index j) { return square(i, j) * (ratio(i) * ratio(j)); });
  }
};

}  // namespace evidence::detail
