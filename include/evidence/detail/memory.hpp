#pragma once

#include <evidence/detail/errors.hpp>
#include <evidence/detail/types.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

namespace evidence::detail {

inline constexpr std::uint64_t default_memory_limit = std::uint64_t{8} << 30U;

/// Refuses work that would hold `numbers` values of type Real.
template <class Real>
void require_memory(const char* work, double numbers, std::uint64_t limit) {
  const double bytes = numbers * sizeof(Real);
  if (bytes > static_cast<double>(limit)) {
    fail(work, " would take about ", bytes, " bytes, but memory_limit is ", limit);
  }
}

/// A size rounded up to whole cache lines of any scalar.
inline Index padded(Index size) { return (size + 15) / 16 * 16; }

/// An uninitialised matrix that starts on a cache line. Eigen aligns only as far as the compiler
/// flags require, and the kernels may run wider.
template <class T>
class AlignedMatrix {
 public:
  AlignedMatrix() = default;
  AlignedMatrix(Index rows, Index cols) : storage_(rows * cols + 16), rows_(rows), cols_(cols) {}
  AlignedMatrix(const AlignedMatrix&) = delete;
  AlignedMatrix(AlignedMatrix&&) noexcept = default;
  AlignedMatrix& operator=(const AlignedMatrix&) = delete;
  AlignedMatrix& operator=(AlignedMatrix&&) noexcept = default;
  ~AlignedMatrix() = default;

  T* data() { return storage_.data() + lead(); }
  const T* data() const { return storage_.data() + lead(); }
  Index rows() const { return rows_; }
  Index size() const { return rows_ * cols_; }
  T& operator()(Index i, Index j) { return data()[i + j * rows_]; }
  const T& operator()(Index i, Index j) const { return data()[i + j * rows_]; }
  void set_zero() { std::fill_n(data(), size(), T{0}); }
  Eigen::Map<Matrix<T>> map() { return {data(), rows_, cols_}; }
  Eigen::Map<const Matrix<T>> map() const { return {data(), rows_, cols_}; }

 private:
  std::size_t lead() const {
    constexpr std::size_t line = 64;
    return (line - reinterpret_cast<std::uintptr_t>(storage_.data()) % line) % line / sizeof(T);
  }

  Vector<T> storage_;
  Index rows_ = 0;
  Index cols_ = 0;
};

/// An uninitialised vector for the length of one call. A short one is on the stack. A long one is
/// borrowed from the thread's stock, which allocates only when it has none so long.
template <class T>
class Scratch {
 public:
  explicit Scratch(Index size) : size_(size) {
    data_ = stack_.data();
    if (size <= stack_size) return;
    Stock& stock = thread_stock();
    if (stock.lent == stock.buffers.size()) stock.buffers.emplace_back();
    Vector<T>& buffer = stock.buffers[stock.lent];
    if (buffer.size() < size) buffer = Vector<T>(size);
    data_ = buffer.data();
    ++stock.lent;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (size_ > stack_size) --thread_stock().lent;
  }

  T* data() { return data_; }
  Eigen::Map<Vector<T>> map() { return {data_, size_}; }

 private:
  /// Calls nest, so buffers come back in the reverse order.
  struct Stock {
    std::vector<Vector<T>> buffers;
    std::size_t lent = 0;
  };

  static Stock& thread_stock() {
    thread_local Stock stock;
    return stock;
  }

  static constexpr Index stack_size = 256;
  std::array<T, stack_size> stack_;
  T* data_;
  Index size_;
};

/// A value made on first use, once, whichever threads ask. If making it throws, the next use tries
/// again. (Under a static libstdc++, an exception that passes through std::call_once aborts.)
template <class T>
class Lazy {
 public:
  template <class Make>
  const T& get(const Make& make) const {
    if (is_made_.load(std::memory_order_acquire)) return value_;
    const std::lock_guard<std::mutex> lock(making_);
    if (!is_made_.load(std::memory_order_relaxed)) {
      value_ = make();
      is_made_.store(true, std::memory_order_release);
    }
    return value_;
  }

 private:
  mutable std::mutex making_;
  mutable std::atomic<bool> is_made_{false};
  mutable T value_;
};

}  // namespace evidence::detail
