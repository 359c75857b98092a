#pragma once

#include <evidence/detail/types.hpp>
#include <evidence/search/options.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <utility>

namespace evidence::detail {

/// Counts a fit's steps, tells a listener of each, and remembers why the fit must end.
class Progress {
 public:
  /// The listener returns whether to go on.
  explicit Progress(std::function<bool(const Progress&)> listener = {},
                    int most_steps = std::numeric_limits<int>::max())
      : listener_(std::move(listener)), most_steps_(most_steps) {}

  void begin(const char* stage) { stage_ = stage; }
  const char* stage() const { return stage_; }
  int steps() const { return steps_; }
  double best_log_evidence() const { return best_; }
  Index active_columns() const { return active_; }

  std::optional<Termination> interruption() const { return interruption_; }
  bool is_stopped() const { return interruption_ == Termination::stopped; }

  /// Whether a step may be taken. Ask only when there is one to take.
  bool may_step() {
    if (!interruption_ && steps_ - earlier_steps_ >= most_steps_) {
      interruption_ = Termination::iteration_limit;
    }
    return !interruption_;
  }

  /// Gives another search its own `most_steps`.
  void renew() {
    earlier_steps_ = steps_;
    if (!is_stopped()) interruption_.reset();
  }

  /// Returns whether the listener lets the fit go on.
  bool stepped(long double log_evidence = -HUGE_VALL, Index active_columns = 0) {
    ++steps_;
    best_ = std::max(best_, static_cast<double>(log_evidence));
    active_ = active_columns;
    if (listener_ && !is_stopped() && !listener_(*this)) interruption_ = Termination::stopped;
    return !is_stopped();
  }

 private:
  std::function<bool(const Progress&)> listener_;
  int most_steps_;
  const char* stage_ = "";
  int steps_ = 0;
  int earlier_steps_ = 0;
  double best_ = -HUGE_VAL;
  Index active_ = 0;
  std::optional<Termination> interruption_;
};

}  // namespace evidence::detail
