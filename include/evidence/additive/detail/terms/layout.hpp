#pragma once

// Terms laid on a table: a basis, and the groups of its columns.

#include <evidence/additive/detail/terms/laid_term.hpp>

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Terms side by side. Copies share the terms, so a search can try many layouts cheaply.
template <class Real>
struct Layout {
  using TermPointer = std::shared_ptr<const LaidTerm<Real>>;

  Index inputs = 0;
  std::vector<TermPointer> terms = {};

  Index size() const { return count_of(terms); }
  const LaidTerm<Real>& term(Index k) const { return *item(terms, k); }

  Index first_column(Index k) const {
    return sum_over(k, [&](Index i) { return term(i).columns(); });
  }
  Index columns() const { return first_column(size()); }

  /// The parts of all terms are numbered in order, as groups.
  Index first_group(Index k) const {
    return sum_over(k, [&](Index i) { return count_of(term(i).parts); });
  }
  Index groups() const { return first_group(size()); }

  /// Calls visit(term, group, first column, columns) for each group.
  template <class Visit>
  void for_each_group(const Visit& visit) const {
    for (Index k = 0, group = 0, first = 0; k < size(); ++k) {
      for (const auto& part : term(k).parts) {
        visit(k, group++, first, part.width * term(k).cell_count());
        first += part.width * term(k).cell_count();
      }
    }
  }

  /// The set of factors whose terms have the most columns, ascending, or nothing without factors.
  std::vector<Index> largest_factors() const {
    std::vector<Index> largest;
    Index most = 0;
    for (const TermPointer& laid : terms) {
      const Index own = sum_over(size(), [&](Index k) {
        return term(k).has_factors(laid->factors) ? term(k).columns() : 0;
      });
      if (own > most) std::tie(largest, most) = std::pair(laid->factors, own);
    }
    std::sort(largest.begin(), largest.end());
    return largest;
  }

  /// Refuses rows that the terms cannot take. A column that no term reads may hold anything.
  void check(const View<Real>& x, Index first = 0) const {
    for (const TermPointer& laid : terms) {
      for (const Margin& margin : laid->asked) {
        for (const Index input : margin.inputs) refuse_infinity(x, input, first);
      }
      for (const MarginPointer<Real>& margin : laid->margins) margin->check(x, first);
    }
  }

  void fill(const View<Real>& x, Real* phi, Index step) const {
    for (const TermPointer& laid : terms) {
      laid->fill(x, phi, step);
      phi += laid->columns() * step;
    }
  }

  /// The design matrix, from several threads. As for `LayoutBasis`, it has at least one column.
  Matrix<Real> evaluate(const View<Real>& x, int allowed_threads) const {
    if (terms.empty()) return Matrix<Real>::Zero(x.rows, 1);
    Matrix<Real> phi(x.rows, columns());
    const Index threads = threads_for(allowed_threads, 100 * static_cast<double>(phi.size()));
    in_parallel(threads, [&](Index part) {
      for_each_block(x.rows, 10 * product_rows, part, threads, [&](Index first, Index count) {
        fill(x.middle_rows(first, count), phi.data() + first, x.rows);
      });
    });
    return phi;
  }
};

/// A layout as a basis. A basis cannot be empty, so with no terms it has one column of zeros.
template <class Real>
class LayoutBasis : public BuiltinBasis<LayoutBasis<Real>, Real> {
 public:
  static constexpr bool takes_gaps = true;

  explicit LayoutBasis(Layout<Real> layout) : layout_(std::move(layout)) {}

  [[nodiscard]] Index input_size() const { return layout_.inputs; }
  [[nodiscard]] Index size() const { return std::max<Index>(layout_.columns(), 1); }

 private:
  friend BuiltinBasis<LayoutBasis, Real>;

  void fill(const InputBlock<Real>& x, OutputBlock<Real>& phi) const {
    std::fill_n(phi.data(), phi.rows(), Real{0});
    layout_.fill(view_of(x), phi.data(), phi.outerStride());
  }

  Layout<Real> layout_;
};

}  // namespace evidence::detail
