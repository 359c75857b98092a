#pragma once

#include <utility>

namespace evidence {

/// The two ends of an interval: scalars, or a vector of each.
template <class Value>
class Interval {
 public:
  Interval(Value lower, Value upper) : lower_(std::move(lower)), upper_(std::move(upper)) {}

  const Value& lower() const& { return lower_; }
  Value lower() const&& { return lower_; }
  const Value& upper() const& { return upper_; }
  Value upper() const&& { return upper_; }

 private:
  Value lower_;
  Value upper_;
};

}  // namespace evidence
