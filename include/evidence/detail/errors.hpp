#pragma once

#include <evidence/detail/types.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <initializer_list>
#include <sstream>
#include <stdexcept>
#include <string>

// The library's only `throw`, `try` and `catch` are here, so that it builds without exceptions.
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define EVIDENCE_EXCEPTIONS 1
#else
#define EVIDENCE_EXCEPTIONS 0
#endif

namespace evidence {

/// Thrown for bad input, in release builds too. The object it was meant for stays as it was.
/// Under -fno-exceptions the message is printed, and the program aborts.
class InvalidArgument : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

namespace detail {

/// Throws the error. Without exceptions, prints its message and aborts.
template <class Error>
[[noreturn]] void throw_error(const Error& error) {
#if EVIDENCE_EXCEPTIONS
  throw Error(error);
#else
  std::fprintf(stderr, "evidence: %s\n", error.what());
  std::abort();
#endif
}

/// `work()`, or `handler(error)` if that throws an `Error`. A handler that returns nothing, when
/// `work` returns something, must throw.
template <class Error, class Work, class Handler>
auto try_catch(const Work& work, [[maybe_unused]] const Handler& handler) -> decltype(work()) {
#if EVIDENCE_EXCEPTIONS
  try {
    return work();
  } catch (const Error& error) {
    if constexpr (std::is_convertible_v<decltype(handler(error)), decltype(work())>) {
      return handler(error);
    } else {
      handler(error);
      throw;
    }
  }
#else
  return work();
#endif
}

/// Runs `work`, and returns whatever it threw, or null.
template <class Work>
std::exception_ptr exception_from(const Work& work) {
#if EVIDENCE_EXCEPTIONS
  try {
    work();
  } catch (...) {
    return std::current_exception();
  }
#else
  work();
#endif
  return nullptr;
}

/// Something to write, behind a pointer, so that the stream code is compiled only once.
struct TextPart {
  const void* value;
  void (*write)(std::ostream&, const void*);
};

template <class Part>
void write_part(std::ostream& out, const void* value) {
  out << *static_cast<const Part*>(value);
}

EIGEN_DONT_INLINE inline std::string join_parts(std::initializer_list<TextPart> parts) {
  std::ostringstream text;
  for (const TextPart& part : parts) part.write(text, part.value);
  return text.str();
}

/// The parts as a stream writes them.
template <class... Parts>
std::string text_of(Parts... parts) {
  return join_parts({TextPart{&parts, write_part<Parts>}...});
}

/// Throws `InvalidArgument` with the parts as its message.
template <class... Parts>
[[noreturn]] EIGEN_DONT_INLINE void fail(Parts... parts) {
  throw_error(InvalidArgument(text_of(parts...)));
}

template <class Real>
void require_positive(const char* name, Real value) {
  if (!(value > 0) || !std::isfinite(value)) {
    fail(name, " must be positive and finite, but is ", value);
  }
}

inline void require_at_least(const char* name, Index value, Index least) {
  if (value < least) fail(name, " must be at least ", least, ", but is ", value);
}

/// For example "t has 9 rows, but must have 10".
inline void require_size(const char* name, Index actual, Index needed, const char* unit) {
  if (actual != needed) fail(name, " has ", actual, " ", unit, ", but must have ", needed);
}

/// Names the first NaN or infinity among values(row, column). `first_row` places a block within the
/// caller's data.
template <class Values>
void require_finite(const char* name, const Values& values, Index rows, Index cols,
                    Index first_row) {
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < cols; ++column) {
      const auto value = values(row, column);
      if (std::isfinite(value)) continue;
      fail(name, " must be finite, but has ", std::isnan(value) ? "NaN" : "an infinity", " at row ",
           first_row + row, ", column ", column, " (counted from 0)");
    }
  }
}

template <class Derived>
void require_finite(const char* name, const Eigen::DenseBase<Derived>& values,
                    Index first_row = 0) {
  if (!values.allFinite()) require_finite(name, values, values.rows(), values.cols(), first_row);
}

}  // namespace detail
}  // namespace evidence
