#pragma once

// The interpreter's lock, and the request to stop a search.

#include <nanobind/nanobind.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <thread>

namespace binding {

/// Releases the interpreter's lock while it lives.
class LockRelease {
 public:
  LockRelease() = default;
  LockRelease(const LockRelease&) = delete;
  LockRelease& operator=(const LockRelease&) = delete;

  /// Once it is exiting, Python before 3.14 ends any thread that asks for the lock, by unwinding
  /// its stack. That would abort the process, so the thread waits here for the end instead.
  ~LockRelease() noexcept(false) {
    struct Wait {
      bool is_unwinding = true;
      ~Wait() {
        while (is_unwinding) std::this_thread::sleep_for(std::chrono::hours(1));
      }
    } wait;
    PyEval_RestoreThread(state_);
    wait.is_unwinding = false;
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

using Unlocked = nanobind::call_guard<LockRelease>;

/// A progress callback that ends the search once any copy of it has been set.
class Stop {
 public:
  void set() { *is_set_ = true; }

  template <class Progress>
  bool operator()(const Progress& /*progress*/) const {
    return !*is_set_;
  }

 private:
  std::shared_ptr<std::atomic<bool>> is_set_ = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace binding
