#pragma once

// Opening files, and replacing one in a single step.

#include <evidence/detail/errors.hpp>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <random>
#include <string>
#include <system_error>
#include <utility>

#ifdef _WIN32
#include <io.h>
#else
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#endif

namespace evidence::detail {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

/// What is being done to which file, so that every error can name both.
class FileAction {
 public:
  FileAction(const char* verb, const fs::path& path)
      : text_(text_of("cannot ", verb, " ", path.string())) {}

  void require_success(std::error_code error) const {
    if (error) throw_error(std::system_error(error, text_));
  }

  /// For a call that sets errno.
  void require_success(bool succeeded) const {
    if (!succeeded) throw_error(std::system_error(errno, std::generic_category(), text_));
  }

  File open(const fs::path& path, const char* mode) const {
    File file(std::fopen(path.string().c_str(), mode));
    require_success(file != nullptr);
    return file;
  }

  /// Runs `work`, and names the file in whatever it refuses.
  template <class Work>
  auto run(const Work& work) const {
    return try_catch<InvalidArgument>(
        work, [&](const InvalidArgument& error) { fail(text_, ": ", error.what()); });
  }

 private:
  std::string text_;
};

#ifdef _WIN32

inline constexpr const char* new_file_mode = "wb";  // msvcrt.dll has no "x".
struct DeferredSignals {};
inline void copy_owner(const fs::path& /*from*/, std::FILE* /*to*/) {}
inline bool flush_to_disk(std::FILE* file) { return ::_commit(::_fileno(file)) == 0; }
inline void flush_folder(const fs::path& /*folder*/) {}

#else

inline constexpr const char* new_file_mode = "wbx";

/// While this lives, Ctrl-C and the other signals that end a program wait for this thread.
class DeferredSignals {
 public:
  DeferredSignals() {
    sigset_t ending;
    sigemptyset(&ending);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ}) sigaddset(&ending, signal);
    ::pthread_sigmask(SIG_BLOCK, &ending, &before_);
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_;
};

/// As far as the system allows: only root may give a file away, but a member may set its group.
inline void copy_owner(const fs::path& from, std::FILE* to) {
  struct stat old {};
  if (::stat(from.c_str(), &old) != 0) return;
  for (const uid_t owner : {old.st_uid, ::geteuid()}) {
    if (::fchown(::fileno(to), owner, old.st_gid) == 0) return;
  }
}

inline bool flush_to_disk(std::FILE* file) { return ::fsync(::fileno(file)) == 0; }

/// Makes a rename outlast a power cut. The file is in place by then, so a folder that cannot be
/// read or flushed is no error.
inline void flush_folder(const fs::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

#endif

/// The file that a write to `path` would reach, whether or not it exists yet.
inline fs::path through_links(fs::path path, const FileAction& action) {
  constexpr int most_links = 40;  // Linux's own limit
  std::error_code error;
  for (int links = 0; fs::is_symlink(fs::symlink_status(path, error)); ++links) {
    if (links == most_links) {
      action.require_success(std::make_error_code(std::errc::too_many_symbolic_link_levels));
    }
    path = path.parent_path() / fs::read_symlink(path, error);
    action.require_success(error);
  }
  return path;
}

/// A name for a new file in a folder. Whatever still has that name at the end is removed.
class Draft {
 public:
  explicit Draft(const fs::path& folder) {
    std::random_device random;
    path_ = folder / text_of(".evidence-", std::hex, random(), random());
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    std::error_code ignored;
    fs::remove(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// Has the effect of a plain write, but the path never holds half a file: a draft is written
/// beside the old one, and renamed. Links, permissions and the owner stay.
inline void replace_file(const fs::path& path, const std::string& text) {
  const FileAction action("save", path);
  const fs::path target = through_links(path, action);
  const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  if (fs::exists(old)) {
    if (!fs::is_regular_file(old)) action.run([] { fail("it is not a regular file"); });
    action.open(target, "ab");  // A rename would not ask whether the file may be written.
  }

  [[maybe_unused]] const DeferredSignals until_the_draft_is_gone{};
  const Draft draft(folder);
  File file = action.open(draft.path(), new_file_mode);
  if (fs::exists(old)) {
    copy_owner(target, file.get());
    fs::permissions(draft.path(), old.permissions(), error);
    action.require_success(error);
  }
  action.require_success(std::fwrite(text.data(), 1, text.size(), file.get()) == text.size() &&
                         std::fflush(file.get()) == 0 && flush_to_disk(file.get()));
  action.require_success(std::fclose(file.release()) == 0);
  fs::rename(draft.path(), target, error);
  action.require_success(error);
  flush_folder(folder);
}

}  // namespace evidence::detail
