#pragma once

#include <evidence/detail/memory.hpp>

#include <cstdint>

namespace evidence {

/// The settings that belong to a machine, and so are not in a file.
struct LoadOptions {
  /// In bytes. A larger file is refused before it is parsed. A number of 8 bytes takes at most 25
  /// as text, so the default admits whatever was fitted within the default `memory_limit`.
  std::uint64_t size_limit = 4 * detail::default_memory_limit;
  /// For the object that is loaded, as in `FitOptions`.
  int threads = 0;
  std::uint64_t memory_limit = detail::default_memory_limit;
};

}  // namespace evidence
