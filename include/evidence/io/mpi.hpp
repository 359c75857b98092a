#pragma once

// Merges statistics, and fits classes and counts, over the ranks of an MPI communicator. Needs an
// MPI library.

#include <evidence/fit_glm.hpp>
#include <evidence/io/detail/mpi/message.hpp>
#include <evidence/io/detail/mpi/shards.hpp>
#include <evidence/io/detail/mpi/team.hpp>
#include <evidence/statistics/sufficient_statistics.hpp>

#include <mpi.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

namespace evidence {
namespace detail::mpi {

template <class Real>
void require_same_shape(const Team& team, const Summary<Real>& summary, int digits) {
  const std::array<std::int64_t, 4> mine{summary.features, summary.options.targets, digits,
                                         summary.scatter.form == Form::gram};
  auto first = mine;
  check(MPI_Bcast(first.data(), 4, MPI_INT64_T, 0, team.communicator()));
  team.together([&] {
    const std::array names{"columns", "targets", "binary digits in their scalar"};
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (mine[i] == first[i]) continue;
      fail("the statistics have ", mine[i], " ", names[i], ", but rank 0's have ", first[i]);
    }
    if (mine != first) fail("Solver::fast must be used on every rank or on none");
  });
}

/// Packs the senders' summaries, and gives each rank that takes part a buffer for the longest.
template <class Real>
std::vector<Real> prepare(const Team& team, const Summary<Real>& summary, bool sends,
                          bool receives) {
  std::vector<Real> message;
  team.together([&] {
    if (sends) message = pack(summary);
    if (message.size() > static_cast<std::size_t>(std::numeric_limits<int>::max())) {
      fail("the statistics have ", message.size(), " numbers, too many for one MPI message");
    }
  });
  auto longest = static_cast<int>(message.size());
  check(MPI_Allreduce(MPI_IN_PLACE, &longest, 1, MPI_INT, MPI_MAX, team.communicator()));
  team.together([&] {
    if (receives) message.resize(static_cast<std::size_t>(longest));
  });
  return message;
}

/// Merges up a binary tree, in an order that timing cannot change, and broadcasts the root.
template <class Real>
void merge_all(const Team& team, Summary<Real>& summary) {
  const MPI_Datatype type = std::is_same_v<Real, double> ? MPI_DOUBLE : MPI_LONG_DOUBLE;
  const int rank = team.rank();
  for (int gap = 1; gap < team.size(); gap *= 2) {
    const bool sends = rank % (2 * gap) == gap;
    const bool receives = rank % (2 * gap) == 0 && rank + gap < team.size();
    std::vector<Real> message = prepare(team, summary, sends, receives);
    const auto count = static_cast<int>(message.size());
    if (sends) check(MPI_Send(message.data(), count, type, rank - gap, 0, team.communicator()));
    if (receives) {
      check(MPI_Recv(message.data(), count, type, rank + gap, 0, team.communicator(),
                     MPI_STATUS_IGNORE));
    }
    team.together([&] {
      if (!receives) return;
      const Summary<Real> other = unpack(message, summary);
      summary.require_room(other.rows);
      summary.add(other);
    });
  }
  std::vector<Real> message = prepare(team, summary, rank == 0, rank != 0);
  check(MPI_Bcast(message.data(), static_cast<int>(message.size()), type, 0, team.communicator()));
  team.together([&] { summary = unpack(message, summary); });
}

}  // namespace detail::mpi

/// The statistics of all ranks' rows, with the same bits on each. Every rank must call this, and
/// `make_shard()` returns the `SufficientStatistics` of its own rows, which may be none.
///
/// Read and add the rows inside `make_shard`. If it throws on any rank, every rank throws that
/// error, and none is left waiting.
template <class MakeShard>
auto all_reduce(MPI_Comm communicator, MakeShard make_shard) {
  static_assert(std::is_invocable_v<MakeShard&>,
                "pass a function that returns this rank's SufficientStatistics");
  using Statistics = std::decay_t<decltype(make_shard())>;
  using Scalar = decltype(std::declval<Statistics>().count());
  const detail::mpi::Team team(communicator);
  detail::Summary<detail::Work<Scalar>> summary;
  team.together([&] { summary = detail::Access::state(make_shard()); });
  detail::mpi::require_same_shape(team, summary, std::numeric_limits<Scalar>::digits);
  detail::mpi::merge_all(team, summary);
  return detail::Access::make<Statistics>(std::move(summary));
}

/// The model of all ranks' rows, on each of them. Every rank must call this with the same terms and
/// options, and with its own rows, which may be none.
template <class Scalar>
AdditiveModel<Scalar> fit_additive(MPI_Comm communicator, const std::vector<Term>& terms,
                                   const RowSource<Scalar>& own, AdditiveOptions options = {}) {
  static_assert(std::is_same_v<Scalar, double>, "rows that are shared over MPI must be of double");
  detail::mpi::RankShards shards(communicator, own.through({}, detail::OwnColumns{}));
  options.threads = shards.common_threads(options.threads);
  options.shards = &shards;
  return detail::fit_additive_model<Scalar>(shards.all(), terms, options);
}

/// The same for one alpha. Only the targets and the sums of each pass leave a rank.
template <class Basis, class Scalar>
AdditiveModel<Scalar> fit_glm(MPI_Comm communicator, const Basis& basis,
                              const RowSource<Scalar>& own, Family family,
                              AdditiveOptions options = {}) {
  static_assert(std::is_same_v<Scalar, double>, "rows that are shared over MPI must be of double");
  detail::mpi::RankShards shards(communicator, own.through({}, detail::OwnColumns{}));
  options.threads = shards.common_threads(options.threads);
  options.shards = &shards;
  return detail::fit_glm_model<Scalar>(basis, shards.all(), family, options);
}

}  // namespace evidence
