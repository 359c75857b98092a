#pragma once

#include <memory>
#include <utility>

// std::function and std::make_shared instantiate some tens of functions for each type that they are
// given, in every file that calls `fit`. These two instantiate a few.
namespace evidence::detail {

template <class Signature>
class Callback;

/// A reference to a callable, for a parameter that is not kept after the call.
template <class Result, class... Arguments>
class Callback<Result(Arguments...)> {
 public:
  /// Implicit.
  template <class Callable>
  Callback(const Callable& callable) : callable_(&callable), call_(&call<Callable>) {}

  Result operator()(Arguments... arguments) const { return call_(callable_, arguments...); }

 private:
  template <class Callable>
  static Result call(const void* callable, Arguments... arguments) {
    return (*static_cast<const Callable*>(callable))(arguments...);
  }

  const void* callable_;
  Result (*call_)(const void*, Arguments...);
};

/// A new T with shared owners, who may know it as a `Base` that has a virtual destructor.
template <class T, class Base = T, class... Arguments>
std::shared_ptr<const Base> share(Arguments&&... arguments) {
  const Base* made = new T(std::forward<Arguments>(arguments)...);
  return std::shared_ptr<const Base>(made);
}

}  // namespace evidence::detail
