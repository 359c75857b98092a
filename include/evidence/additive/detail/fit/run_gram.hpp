#pragma once

// The Gram matrix of rows whose non-zero entries come in short runs, as those of splines do. A run
// is one vector register, which makes this several times as quick as a general sparse sum.

#include <evidence/detail/simd/lanes.hpp>
#include <evidence/detail/tabulate.hpp>

#include <utility>
#include <vector>

namespace evidence::detail {

/// The most entries in a run: the cubic B-splines that are not zero at one point.
inline constexpr Index run_capacity = 4;

/// A block of rows that each have the same runs, in ascending places.
template <class Real>
struct RunRows {
  std::vector<Index> lengths;  ///< of each run
  Matrix<Real> values;         ///< a column for each row, with each run padded by zeros
  Matrix<Index> starts;        ///< likewise: the place of each run's first entry

  RunRows(std::vector<Index> run_lengths, Index rows)
      : lengths(std::move(run_lengths)),
        values(Matrix<Real>::Zero(runs() * run_capacity, rows)),
        starts(runs(), rows) {}

  Index runs() const { return static_cast<Index>(lengths.size()); }
  Real* run(Index row, Index k) { return values.data() + row * values.rows() + k * run_capacity; }
  Index& start(Index row, Index k) { return starts.data()[row * starts.rows() + k]; }

  /// Calls visit(entry's number, place, value) for each entry of a row.
  template <class Visit>
  void for_each_entry(Index row, const Visit& visit) const {
    for (Index k = 0, entry = 0; k < runs(); ++k) {
      for (Index j = 0; j < lengths.data()[k]; ++j)
        visit(entry++, starts(k, row) + j, values(k * run_capacity + j, row));
    }
  }
};

/// Adds w r r' for the first `count` rows r to the upper triangle of `gram`. The padding spills
/// below the diagonal, so `gram` needs run_capacity - 1 spare rows.
template <class Real>
struct RunGramKernel {
  static void portable(const RunRows<Real>* rows, const Real* weights, Index count,
                       Matrix<Real>* gram) {
    for (Index i = 0; i < count; ++i) {
      const Real* values = &rows->values(0, i);
      const Index* starts = &rows->starts(0, i);
      for (Index b = 0; b < rows->runs(); ++b) {
        for (Index j = 0; j < rows->lengths.data()[b]; ++j) {
          const Real factor = weights[i] * values[b * run_capacity + j];
          Real* column = &(*gram)(0, starts[b] + j);
          for (Index a = 0; a <= b; ++a) {
            for (Index k = 0; k < run_capacity; ++k)
              column[starts[a] + k] += factor * values[a * run_capacity + k];
          }
        }
      }
    }
  }

#if EVIDENCE_VECTOR_KERNELS
  template <class Set>
  EVIDENCE_SIMD static void simd(const RunRows<Real>* rows, const Real* weights, Index count,
                                 Matrix<Real>* gram) {
    const Index runs = rows->runs();
    const Index* const lengths = rows->lengths.data();
    const Index step = gram->rows();
    Real* const sums = gram->data();
    const Real* values = rows->values.data();
    const Index* starts = rows->starts.data();
    for (Index i = 0; i < count; ++i, values += runs * run_capacity, starts += runs) {
      for (Index b = 0; b < runs; ++b) {
        Real* const columns = sums + starts[b] * step;
        if (lengths[b] == 1) {
          add_to_columns<1>(columns, step, values, starts, b, weights[i]);
        } else if (lengths[b] == 2) {
          add_to_columns<2>(columns, step, values, starts, b, weights[i]);
        } else if (lengths[b] == 3) {
          add_to_columns<3>(columns, step, values, starts, b, weights[i]);
        } else {
          add_to_columns<4>(columns, step, values, starts, b, weights[i]);
        }
      }
    }
  }

 private:
  /// The products of run b with the runs up to b.
  template <int Length>
  EVIDENCE_SIMD static void add_to_columns(Real* columns, Index step, const Real* values,
                                           const Index* starts, Index b, Real weight) {
    using L = Lanes<Real, static_cast<int>(run_capacity * sizeof(Real))>;
    typename L::Vec factors;
    L::load(factors, values + b * run_capacity);
    factors *= weight;
    for (Index a = 0; a <= b; ++a) {
      typename L::Vec run;
      L::load(run, values + a * run_capacity);
      Real* const corner = columns + starts[a];
      EVIDENCE_UNROLL for (int j = 0; j < Length; ++j) {
        const typename L::Vec product = run * factors[j];
        L::add_to(corner + j * step, product);
      }
    }
  }
#endif
};

/// Writes r'B r for each row r. B is symmetric, and has run_capacity - 1 spare rows.
template <class Real>
struct RunSquareKernel {
  template <class Set>
  EVIDENCE_SIMD static void simd(const RunRows<Real>* rows, const Matrix<Real>* square,
                                 Real* results) {
    const Index runs = rows->runs();
    const Real* values = rows->values.data();
    const Index* starts = rows->starts.data();
    for (Index i = 0; i < rows->values.cols(); ++i, values += runs * run_capacity, starts += runs) {
      Real sums[run_capacity] = {};
      for (Index b = 0; b < runs; ++b) {
        for (Index a = 0; a <= b; ++a) {
          Real product[run_capacity] = {};
          for (Index j = 0; j < rows->lengths.data()[b]; ++j) {
            const Real* column = square->data() + (starts[b] + j) * square->rows() + starts[a];
            EVIDENCE_UNROLL for (Index k = 0; k < run_capacity; ++k) product[k] +=
                values[b * run_capacity + j] * column[k];
          }
          const Real times = a < b ? 2 : 1;
          EVIDENCE_UNROLL for (Index k = 0; k < run_capacity; ++k) sums[k] +=
              times * values[a * run_capacity + k] * product[k];
        }
      }
      results[i] = std::max<Real>((sums[0] + sums[1]) + (sums[2] + sums[3]), 0);
    }
  }
};

}  // namespace evidence::detail
