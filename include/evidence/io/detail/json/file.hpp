#pragma once

// Whole files: read up to a limit, and replaced in one step.

#include <evidence/detail/errors.hpp>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <random>
#include <string>
#include <system_error>

#if __has_include(<unistd.h>)
#include <unistd.h>
#endif

namespace evidence::detail::json {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

inline void require_success(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

/// Runs `work`, and names the file in whatever it throws.
template <class Work>
auto on_file(const char* verb, const fs::path& path, const Work& work) {
  const auto action = [&] { return text_of("cannot ", verb, " ", path.string()); };
  try {
    return work();
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), action());
  } catch (const InvalidArgument& error) {
    fail(action(), ": ", error.what());
  }
}

/// The limit holds for a pipe too, whose size is not known beforehand.
inline std::string read_file(const fs::path& path, std::uint64_t size_limit) {
  const auto require_fits = [&](std::uint64_t size) {
    if (size > size_limit) fail("the file is larger than size_limit, ", size_limit, " bytes");
  };
  const File file(std::fopen(path.string().c_str(), "rb"));
  require_success(file != nullptr);
  if (fs::is_regular_file(path)) require_fits(fs::file_size(path));
  std::string text;
  std::array<char, 4096> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    require_fits(text.size() + count);
    text.append(block.data(), count);
  }
  require_success(std::ferror(file.get()) == 0);
  return text;
}

/// Writes a new file beside the old one and renames it, so that the path never holds half of
/// either. The file keeps its permissions, and a link stays a link.
inline void replace_file(const fs::path& path, const std::string& text) {
  const fs::file_status old = fs::status(path);
  if (fs::exists(old) && !fs::is_regular_file(old)) fail("it is not a regular file");
  const fs::path target = fs::exists(old) ? fs::canonical(path) : path;
  std::random_device random;
  const fs::path draft = target.parent_path() / text_of(".evidence-", std::hex, random(), random());
  File file(std::fopen(draft.string().c_str(), "wbx"));
  require_success(file != nullptr);
  try {
    if (fs::exists(old)) fs::permissions(draft, old.permissions());
    require_success(std::fwrite(text.data(), 1, text.size(), file.get()) == text.size());
    require_success(std::fflush(file.get()) == 0);
#if __has_include(<unistd.h>)
    require_success(::fsync(::fileno(file.get())) == 0);
#endif
    require_success(std::fclose(file.release()) == 0);
    fs::rename(draft, target);
  } catch (...) {
    file.reset();
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace evidence::detail::json
