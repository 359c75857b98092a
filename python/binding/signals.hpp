#pragma once

// Ctrl-C during a search.

#include <nanobind/nanobind.h>

#include <chrono>

namespace binding {

/// A progress callback that runs Python's signal handlers, and throws what they raise. It does so
/// ten times a second, since taking the lock from a busy thread costs 5 ms.
class Signals {
 public:
  template <class Progress>
  bool operator()(const Progress& /*progress*/) {
    if (Clock::now() - last_ < std::chrono::milliseconds(100)) return true;
    const nanobind::gil_scoped_acquire lock;
    if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
    last_ = Clock::now();
    return true;
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_ = Clock::now();
};

}  // namespace binding
