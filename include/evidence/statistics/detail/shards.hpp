#pragma once

// Rows that lie with several processes, each of which runs the same fit.

#include <evidence/detail/handles.hpp>

#include <vector>

namespace evidence::detail {

/// A plain pass over such rows shows all of them to every process. These two passes are cheaper.
class Shards {
 public:
  virtual ~Shards() = default;

  /// While `pass` runs, the rows' inputs are not sent, and read as 0.
  virtual void for_targets(Callback<void()> pass) = 0;

  /// While `summarise` runs, only this process's rows are read. Returns what it gave on each
  /// process that has rows. If it read some other table, which all hold alike, that is its own
  /// result alone.
  virtual std::vector<std::vector<double>> gather(Callback<std::vector<double>()> summarise) = 0;
};

}  // namespace evidence::detail
