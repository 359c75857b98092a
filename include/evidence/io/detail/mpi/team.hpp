#pragma once

#include <evidence/detail/errors.hpp>

#include <mpi.h>

#include <array>
#include <cstdio>
#include <exception>
#include <stdexcept>

namespace evidence::detail::mpi {

/// Matters only where the caller has told MPI to return its errors rather than abort.
inline void check(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING + 1> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw_error(std::runtime_error(text_of("MPI failed: ", text.data())));
}

/// The ranks of a communicator, which fail together. They talk over a duplicate of it, so that no
/// message is mistaken for one of the caller's.
class Team {
 public:
  explicit Team(MPI_Comm communicator) {
    int started = 0;
    int finished = 0;
    check(MPI_Initialized(&started));
    check(MPI_Finalized(&finished));
    if (started == 0 || finished != 0)
      fail("a fit over ranks must come between MPI_Init and MPI_Finalize");
    if (communicator == MPI_COMM_NULL) fail("the communicator must not be MPI_COMM_NULL");
    int joins_two_groups = 0;
    check(MPI_Comm_test_inter(communicator, &joins_two_groups));
    if (joins_two_groups != 0) fail("the communicator must not be an intercommunicator");
    check(MPI_Comm_rank(communicator, &rank_));
    check(MPI_Comm_size(communicator, &size_));
    check(MPI_Comm_dup(communicator, &communicator_));
  }
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team() { MPI_Comm_free(&communicator_); }

  MPI_Comm communicator() const { return communicator_; }
  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Runs local work on every rank. If any throws, all throw the lowest such rank's error.
  template <class Step>
  void together(const Step& step) const {
    Failure failure{};
    int culprit = rank_;
    if (const std::exception_ptr error = exception_from(step)) {
      failure = describe(error);
    } else {
      culprit = size_;
    }
    check(MPI_Allreduce(MPI_IN_PLACE, &culprit, 1, MPI_INT, MPI_MIN, communicator_));
    if (culprit == size_) return;
    check(MPI_Bcast(&failure, sizeof failure, MPI_BYTE, culprit, communicator_));
    if (failure.is_bad_input) fail("rank ", culprit, ": ", failure.text.data());
    throw_error(std::runtime_error(text_of("rank ", culprit, ": ", failure.text.data())));
  }

 private:
  /// Of fixed size, so that it can be shared when memory has run out.
  using Text = std::array<char, 2048>;
  struct Failure {
    bool is_bad_input;
    Text text;
  };

  static Text shortened(const char* what) {
    Text text{};
    std::snprintf(text.data(), text.size(), "%s", what);
    return text;
  }

  static Failure describe(const std::exception_ptr& thrown) {
    Failure failure{false, shortened("an exception of unknown type")};
    const auto rethrow = [&] { std::rethrow_exception(thrown); };
    exception_from([&] {
      try_catch<std::exception>(rethrow,
                                [&](const auto& error) { failure.text = shortened(error.what()); });
    });
    exception_from([&] {
      try_catch<std::invalid_argument>(rethrow,
                                       [&](const auto& /*error*/) { failure.is_bad_input = true; });
    });
    return failure;
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace evidence::detail::mpi
