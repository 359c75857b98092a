#pragma once

// `RowSource`: rows that come in batches, as from a database cursor or a long file.

#include <evidence/fit/detail/request.hpp>

#include <functional>
#include <utility>

namespace evidence {

/// Every fit but `fit_rvm` takes one in place of x and t, and reads it as often as it needs.
///
///     RowSource<double> rows(3, [&](const auto& take) {
///       for (cursor.rewind(); cursor.next(x, t);) take(x, t);
///     });
template <class Scalar>
class RowSource {
  using Inner = detail::RowSource<Scalar>;

 public:
  /// Takes one batch, which needs to last only for the call.
  class Take {
   public:
    /// The extras are the batch's `Counts`, `Precisions`, and `Exposure` or `Trials`.
    template <class Inputs, class Targets, class... Extras>
    void operator()(const Inputs& x, const Targets& t, const Extras&... extras) const {
      const detail::Argument<Scalar> targets(t);
      take_(detail::InputArgument<Scalar>(x).view(), is_one_ ? targets.as_column() : targets.view(),
            typename Inner::Weights(extras...));
    }

   private:
    friend class RowSource;
    Take(const typename Inner::Take& take, bool is_one) : take_(take), is_one_(is_one) {}

    const typename Inner::Take& take_;
    bool is_one_;
  };

  /// Every call of `read` must hand the same rows to `take`, on the thread that called it.
  RowSource(Index inputs, std::function<void(const Take&)> read, Index targets = 1)
      : inputs_(inputs), targets_(targets), read_(std::move(read)) {
    detail::require_at_least("the number of inputs", inputs, 1);
    detail::require_at_least("the number of targets", targets, 1);
  }

  /// For the library: these rows as a basis sees them.
  template <class Basis>
  Inner through(detail::Access /*key*/, const Basis& basis) const {
    return {detail::basis_for<Scalar>(basis, 1, inputs_), targets_,
            [this](const typename Inner::Take& take) { read_(Take(take, targets_ == 1)); }};
  }

 private:
  Index inputs_;
  Index targets_;
  std::function<void(const Take&)> read_;
};

}  // namespace evidence
