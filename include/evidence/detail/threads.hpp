#pragma once

#include <evidence/detail/errors.hpp>
#include <evidence/detail/handles.hpp>
#include <evidence/detail/types.hpp>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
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

/// The cores' worth of time that `cpu.max` gives the control group in this folder, rounded up. Each
/// group above it has a quota too, and the least holds.
inline int core_quota(char* folder) {
  int least = INT_MAX;
  for (char* end = std::strchr(folder, '\0'); end != nullptr; end = std::strrchr(folder, '/')) {
    *end = '\0';
    char text[1024];
    std::snprintf(text, sizeof text, "%.1000s/cpu.max", folder);
    std::FILE* file = std::fopen(text, "r");
    if (file == nullptr) continue;
    // "150000 100000" is a core and a half, and "max 100000" no limit.
    char* rest = std::fgets(text, sizeof text, file);
    const double time = rest != nullptr ? std::strtod(text, &rest) : 0;
    const double cores = time > 0 ? std::ceil(time / std::strtod(rest, nullptr)) : least;
    if (cores < least) least = static_cast<int>(cores);
    std::fclose(file);
  }
  return least;
}

/// The quota of this process's own group, which is on the line "0::/PATH".
inline int own_core_quota() {
  char folder[1000] = "/sys/fs/cgroup";
  if (std::FILE* file = std::fopen("/proc/self/cgroup", "r")) {
    char* const path = std::strchr(folder, '\0');
    for (char line[1000]; std::fgets(line, sizeof line, file) != nullptr;)
      std::sscanf(line, "0::%900[^\n]", path);
    std::fclose(file);
  }
  return core_quota(folder);
}

/// The cores that this thread may use. `taskset`, a container or a batch system may allow fewer
/// than the machine has, or only a share of their time.
EIGEN_DONT_INLINE inline int usable_cores() {
#ifdef __linux__
  static const int quota = own_core_quota();
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return std::min(CPU_COUNT(&allowed), quota);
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
