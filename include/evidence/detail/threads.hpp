#pragma once

#include <evidence/detail/errors.hpp>
#include <evidence/detail/handles.hpp>
#include <evidence/detail/types.hpp>

#include <algorithm>
#include <exception>
#include <thread>
#include <vector>

#ifdef __linux__
#include <sched.h>
#endif

namespace evidence::detail {

inline void check_threads(int threads) {
  if (threads < 0) fail("threads must be at least 0 (0 means one per core), but is ", threads);
}

/// The cores that this thread may run on. `taskset`, a container or a batch system may allow fewer
/// than the machine has.
inline int usable_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

/// How many threads, at most `allowed` (0: one per core), repay their start on this much work.
inline Index threads_for(int allowed, double operations) {
  // A few tenths of a millisecond of arithmetic: several times what starting a thread costs.
  constexpr double operations_per_thread = 4e6;
  const double useful = operations / operations_per_thread;
  if (allowed == 1 || useful < 2) return 1;
  return static_cast<Index>(std::min(useful, 1.0 * (allowed > 0 ? allowed : usable_cores())));
}

/// Runs task(0), ..., task(count - 1) at once, the first on the calling thread. If several throw,
/// the lowest one's exception is passed on.
inline void in_parallel(Index count, Callback<void(Index)> task) {
  struct Worker {
    std::thread thread;
    std::exception_ptr error;
  };
  if (count <= 1) return task(0);
  std::vector<Worker> workers(static_cast<std::size_t>(count));
  const auto run = [&](std::size_t part) {
    workers[part].error = exception_from([&] { task(static_cast<Index>(part)); });
  };
  for (std::size_t part = 1; part < workers.size(); ++part) {
    // If the system has no thread to give, this one does the work.
    if (exception_from([&] { workers[part].thread = std::thread(run, part); })) run(part);
  }
  run(0);
  for (Worker& worker : workers) {
    if (worker.thread.joinable()) worker.thread.join();
  }
  for (const Worker& worker : workers) {
    if (worker.error) std::rethrow_exception(worker.error);
  }
}

/// Calls task(first, count) for each block of the share that `part` of `parts` has in `total`.
template <class Task>
void for_each_block(Index total, Index block, Index part, Index parts, const Task& task) {
  const Index blocks = (total + block - 1) / block;
  for (Index index = blocks * part / parts; index < blocks * (part + 1) / parts; ++index) {
    task(index * block, std::min(block, total - index * block));
  }
}

}  // namespace evidence::detail
