#pragma once

#include <evidence/basis/constant.hpp>
#include <evidence/relevance/detail/add_doubt.hpp>
#include <evidence/relevance/detail/ard.hpp>
#include <evidence/relevance/detail/low_rank.hpp>
#include <evidence/relevance/kernels.hpp>
#include <evidence/statistics/detail/summarise.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace evidence::detail {

/// The rows of positive weight of a relevance vector machine's data.
template <class Scalar>
struct KernelData {
  using Real = Work<Scalar>;

  std::vector<Index> rows;  ///< in the caller's numbering
  Matrix<Scalar> x;
  Vector<Real> t;
  RowWeights<Real> weights;

  KernelData(const View<Scalar>& inputs, const View<Scalar>& targets,
             const RowWeights<Real>& given) {
    require_at_least("the number of columns of X", inputs.cols, 1);
    require_size("t", targets.rows, inputs.rows, "rows");
    require_size("t", targets.cols, 1, "columns");
    if (given.given()) require_size(given.name(), given.values.size(), inputs.rows, "rows");
    require_finite("X", inputs.map());
    require_finite("t", targets.map());
    for (Index i = 0; i < inputs.rows; ++i) {
      if (given(i) > 0) rows.push_back(i);
    }
    if (rows.empty()) fail("there are no rows of positive weight");
    x.resize(size(), inputs.cols);
    t.resize(size());
    weights.kind = given.given() ? given.kind : RowWeights<Real>::Kind::counts;
    weights.values.resize(size());
    for (Index i = 0; i < size(); ++i) {
      for (Index k = 0; k < inputs.cols; ++k) x(i, k) = inputs(item(rows, i), k);
      t(i) = targets(item(rows, i), 0);
      weights.values(i) = given(item(rows, i));
    }
  }

  Index size() const { return count_of(rows); }
};

/// ARD over a kernel column for each row, and then the bias if there is one. Columns of low rank
/// are compressed. Otherwise some are cached, and the others are computed whenever they are read.
template <class Scalar>
class KernelMachine {
  using Real = Work<Scalar>;

 public:
  KernelMachine(const KernelFamily<Scalar>& family, const KernelData<Scalar>& data,
                const RelevanceOptions& options)
      : family_(family), data_(data), options_(options), roots_(square_roots(data.weights.values)) {
    if (options.bias && options.intercept != Intercept::none) {
      fail("the option bias replaces the intercept, so it needs Intercept::none");
    }
    const Index features = data.size() + (options.bias ? 1 : 0);
    Summary<Real> summary(features, {1, Solver::careful, options.threads, options.memory_limit});
    anchor_ = tally(data.weights, data.size(), summary);
    summary.fingerprints(0) = sum_over(data.size(), [&](Index i) {
      return data.weights.count(i) * fingerprint_of(static_cast<double>(data.t(i)));
    });
    columns_ = {summary, options, epsilon<Scalar>};
    columns_.target = data.t;
    place(features, columns_.target);
    if (!compress()) read_all();
  }

  RelevanceState<Scalar> run() && {
    const Index compared = columns_.height() > few_rows ? few_rows : columns_.features();
    RelevanceFit<Real> fit = ArdFit<Real>(columns_, options_, compared).run();
    std::vector<Index> kept = fit.weights.active;
    if (!kept.empty() && kept.back() == data_.size()) kept.pop_back();
    Matrix<Scalar> vectors(count_of(kept), data_.x.cols());
    std::vector<Index> rows;
    for (const Index j : kept) {
      vectors.row(count_of(rows)) = data_.x.row(j);
      rows.push_back(item(data_.rows, j));
    }
    // A basis cannot be empty, so with no vectors a pruned constant stands in.
    const ConstantBasis<Scalar> constant(data_.x.cols());
    AnyBasis<Scalar> basis = kept.empty() ? AnyBasis<Scalar>(constant) : family_(vectors);
    if (options_.bias && !kept.empty()) basis = concatenate(basis, constant);
    if (options_.bias || kept.empty()) kept.push_back(columns_.features() - 1);
    keep_only(kept, fit);
    add_doubt(fit, columns_, {}, kept);
    return {std::move(basis), std::move(fit), {}, std::move(rows), std::move(vectors)};
  }

 private:
  /// Up to this many rows, work that grows as their cube takes only milliseconds.
  static constexpr Index few_rows = 256;

  /// How many columns fit in a sixteenth of the memory limit.
  Index affordable_columns() const {
    const double bytes = sizeof(Real) * static_cast<double>(data_.size());
    return static_cast<Index>(std::min(static_cast<double>(options_.memory_limit) / 16 / bytes,
                                       static_cast<double>(columns_.features())));
  }

  /// Finding r directions costs N r^2, so with r at most 6 sqrt(N) a vain attempt grows as N^2.
  bool compress() {
    if (data_.size() <= few_rows) return false;
    const auto most_rank = static_cast<Index>(6 * std::sqrt(static_cast<double>(data_.size())));
    const auto make = [this](Index j, Vector<Real>& values) {
      evaluate(j, values);
      place(j, values);
    };
    return LowRankColumns<Real>(columns_, make).store(std::min(most_rank, affordable_columns()));
  }

  void read_all() {
    const Index features = columns_.features();
    const auto height = static_cast<double>(data_.size());
    const Index cached = affordable_columns();
    columns_.stored.resize(data_.size(), cached);
    const Index threads = threads_for(options_.threads, 100 * height * height);
    in_parallel(threads, [&](Index part) {
      Vector<Real> values;
      for_each_block(features, 1, part, threads, [&](Index j, Index /*count*/) {
        evaluate(j, values);
        place(j, values);
        if (j < cached) columns_.stored.col(j) = values;
      });
    });
    if (cached == features) return;
    columns_.compute = [this](Index j, Vector<Real>& values) {
      evaluate(j, values);
      centre(j, values);
      values *= columns_.frame.scale(j);
    };
  }

  void evaluate(Index j, Vector<Real>& values) const {
    Matrix<Scalar> column = Matrix<Scalar>::Ones(data_.size(), 1);
    if (j < data_.size()) family_(data_.x.row(j)).evaluate_into(data_.x, column);
    values = column.template cast<Real>();
  }

  void centre(Index j, Vector<Real>& values) const {
    const Frame<Real>& frame = columns_.frame;
    values.array() = ((values.array() - frame.centre(j)) - frame.centre_low(j)) * roots_.array();
  }

  /// Finds column j's centre and scale, and takes its values to internal units.
  void place(Index j, Vector<Real>& values) {
    Frame<Real>& frame = columns_.frame;
    if (frame.is_centred()) {
      frame.centre(j) = values(anchor_);
      frame.centre_low(j) =
          ((values.array() - values(anchor_)) * (data_.weights.values.array() / frame.weight))
              .sum();
    }
    centre(j, values);
    const Real norm = safe_norm(values);
    if (!values.allFinite() || !(norm < largest_value<Real>)) {
      if (j >= data_.size()) fail("t is too large: its norm must be below ", largest_value<Real>);
      fail("the kernel centred on row ", item(data_.rows, j),
           " (counted from 0) is NaN, infinite or too large at some input");
    }
    columns_.set_size(j, norm, std::sqrt(frame.weight) * (frame.centre(j) + frame.centre_low(j)));
    values *= frame.scale(j);
  }

  /// Renumbers the fit over these columns, among which the active ones come first.
  static void keep_only(const std::vector<Index>& kept, RelevanceFit<Real>& fit) {
    Gaussian<Real>& weights = fit.weights;
    const Index features = weights.mean.size();
    for (Vector<Real>* values :
         {&fit.alphas, &fit.gammas, &weights.mean, &weights.centre, &weights.centre_low}) {
      const Index others = values->size() - features;  // A centre ends with the target's.
      Vector<Real> chosen(count_of(kept) + others);
      for (Index i = 0; i < count_of(kept); ++i) chosen(i) = (*values)(item(kept, i));
      chosen.tail(others) = values->tail(others);
      *values = std::move(chosen);
    }
    for (Index i = 0; i < count_of(weights.active); ++i) item(weights.active, i) = i;
  }

  const KernelFamily<Scalar>& family_;
  const KernelData<Scalar>& data_;
  const RelevanceOptions& options_;
  Vector<Real> roots_;  ///< of the row weights
  Index anchor_ = 0;    ///< the heaviest row
  Columns<Real> columns_;
};

template <class Scalar, class Kernel>
RelevanceState<Scalar> rvm_state(const Kernel& kernel, const KernelData<Scalar>& data,
                                 const RelevanceOptions& options) {
  RelevanceState<Scalar> state =
      KernelMachine<Scalar>(family_of<Scalar>(kernel), data, options).run();
  if constexpr (std::is_same_v<Kernel, GaussianKernel>) {
    state.kernel_width = static_cast<Scalar>(kernel.width);
  }
  return state;
}

}  // namespace evidence::detail
