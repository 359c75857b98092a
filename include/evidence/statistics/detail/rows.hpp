#pragma once

#include <evidence/detail/handles.hpp>
#include <evidence/statistics/arguments.hpp>
#include <evidence/statistics/detail/design.hpp>
#include <evidence/statistics/detail/summary.hpp>

#include <cstdint>
#include <functional>
#include <utility>

namespace evidence::detail {

/// Refuses targets that do not match the rows of x. Where x looks transposed, it says so.
template <class Scalar>
void require_target_rows(const char* name, const InputView<Scalar>& x, const View<Scalar>& t) {
  if (t.rows == x.rows) return;
  fail("t has ", t.rows, " rows, but must have ", x.rows, ": ", name, " is ", x.rows, " x ", x.cols,
       " and t is ", t.rows, " x ", t.cols,
       t.rows == x.cols ? text_of(". A row is a sample, so transpose ", name) : "");
}

/// One batch of rows [Phi T] with their weights. Any block of it can be read, by any thread that
/// has its own copy.
template <class Scalar>
struct Rows {
  Design<Scalar> design;
  View<Scalar> targets;
  const RowWeights<Work<Scalar>>* weights;

  void check_finite(Index first, Index count) {
    design.check_block(first, count);
    require_finite("t", targets.middle_rows(first, count), first);
  }

  /// Adds the hash of each target in these rows to `sums`, as often as the row counts.
  void add_fingerprints(Index first, Index count, Work<Scalar>* sums) const {
    for (Index k = 0; k < targets.cols; ++k) {
      const auto hash = [&](Index i) { return fingerprint_of(static_cast<double>(targets(i, k))); };
      if (weights->given()) {
        for (Index i = first; i < first + count; ++i) sums[k] += weights->count(i) * hash(i);
      } else {
        std::uint64_t sum = 0;
        for (Index i = first; i < first + count; ++i) sum += hash(i);
        sums[k] += static_cast<Work<Scalar>>(sum);
      }
    }
  }
};

template <class Real>
void merge_summaries(Summary<Real>& sum, const Summary<Real>& other) {
  sum.add(other);
}

EVIDENCE_ENTRY_POINT(void merge_summaries(Summary<double>&, const Summary<double>&));

/// The data of a fit, which can be read as often as the fit needs: inputs that are dense or sparse,
/// seen through a basis, under row weights. It does not own the inputs or the targets.
template <class Scalar>
class RowSource {
 public:
  using Weights = RowWeights<Work<Scalar>>;
  /// Takes the next batch: x, t and its weights. They need to last only for that call.
  using Take = Callback<void(const InputView<Scalar>&, const View<Scalar>&, const Weights&)>;

  /// Rows that are all in memory.
  RowSource(AnyBasis<Scalar> basis, const InputView<Scalar>& x, const View<Scalar>& t,
            Weights weights = {})
      : basis_(std::move(basis)), targets_(t.cols), x_(x), t_(t), weights_(std::move(weights)) {}

  /// Rows that come in batches, as from a long file. Every call of read(take) must hand the same
  /// rows to `take`, on the calling thread.
  RowSource(AnyBasis<Scalar> basis, Index targets, std::function<void(const Take&)> read)
      : basis_(std::move(basis)),
        targets_(targets),
        read_(std::move(read)),
        merge_(&merge_summaries<Work<Scalar>>) {}

  const AnyBasis<Scalar>& basis() const { return basis_; }
  Index targets() const { return targets_; }
  bool is_in_memory() const { return !read_; }

  /// One pass: calls visit(Rows) for each batch, which for rows in memory is once.
  EIGEN_DONT_INLINE void for_each_batch(Callback<void(const Rows<Scalar>&)> visit) const {
    const auto take = [&](const InputView<Scalar>& x, const View<Scalar>& t,
                          const Weights& weights) {
      require_target_rows("X", x, t);
      visit(Rows<Scalar>{{"X", x, &basis_}, t, &weights});
    };
    if (read_) return read_(take);
    take(x_, t_, weights_);
  }

  /// Adds the summary of a later batch to that of the earlier ones.
  void merge(Summary<Work<Scalar>>& sum, const Summary<Work<Scalar>>& batch) const {
    merge_(sum, batch);
  }

 private:
  AnyBasis<Scalar> basis_;
  Index targets_;
  InputView<Scalar> x_;
  View<Scalar> t_;
  Weights weights_;
  std::function<void(const Take&)> read_;
  /// Set only for batches, so that a fit of rows in memory does not compile it.
  void (*merge_)(Summary<Work<Scalar>>&, const Summary<Work<Scalar>>&) = nullptr;
};

}  // namespace evidence::detail
