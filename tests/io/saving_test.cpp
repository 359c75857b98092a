#include "io/json_support.hpp"
#include "support/catch.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

namespace saving_test {

using namespace json_support;
using ev::detail::replace_file;

constexpr uid_t nobody = 65534;

/// The status of a child process that exits with 0 if `work` returns true.
template <class Work>
int status_of(const Work& work) {
  const pid_t child = fork();
  if (child == 0) {
    bool passed = false;
    ev::detail::exception_from([&] { passed = work(); });
    _exit(passed ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST_CASE("A read-only file is not saved over", "[io]") {
  const Folder folder;
  const fs::path path = folder.write("old");
  fs::permissions(folder / ".", fs::perms::all);
  fs::permissions(path, fs::perms::owner_read | fs::perms::others_read);
  CHECK(status_of([&] {
          // Root may write to any file.
          if (geteuid() == 0 && setuid(nobody) != 0) return false;
          replace_file(folder / "beside", "new");
          try {
            replace_file(path, "new");
          } catch (const std::system_error& error) {
            return error.code() == std::errc::permission_denied;
          }
          return false;
        }) == 0);
  CHECK(contents(path) == "old");
  CHECK(folder.file_count() == 2);
}

TEST_CASE("Saving follows links to a file that is not there yet", "[io]") {
  const Folder folder;
  fs::create_directory(folder / "runs");
  fs::create_symlink("runs/latest", folder / "model");
  fs::create_symlink("7.json", folder / "runs" / "latest");
  replace_file(folder / "model", "new");
  CHECK(contents(folder / "runs" / "7.json") == "new");
  CHECK(fs::is_symlink(folder / "model"));
  CHECK(fs::is_symlink(folder / "runs" / "latest"));

  fs::create_symlink("loop", folder / "loop");
  CHECK_THROWS_SAYING(replace_file(folder / "loop", "new"), std::system_error, "loop");
  CHECK(folder.file_count() == 3);
}

TEST_CASE("Saving as root keeps a file's owner", "[io]") {
  const Folder folder;
  const fs::path path = folder.write("old");
  if (chown(path.c_str(), nobody, nobody) != 0) SKIP("only root may give a file away");
  replace_file(path, "new");
  struct stat saved {};
  REQUIRE(stat(path.c_str(), &saved) == 0);
  CHECK(saved.st_uid == nobody);
  CHECK(saved.st_gid == nobody);
  CHECK(contents(path) == "new");
}

TEST_CASE("A signal that ends the program during a save leaves no draft", "[io]") {
  const Folder folder;
  const fs::path path = folder.write("old");
  // A write past the limit on file sizes raises SIGXFSZ, which stands in for a well-timed Ctrl-C.
  const int status = status_of([&] {
    const rlimit limit{1000, 1000};
    setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGINT, SIG_DFL);
    std::signal(SIGXFSZ, [](int) { std::raise(SIGINT); });
    replace_file(path, std::string(100000, ' '));
    return true;
  });
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGINT));
  CHECK(contents(path) == "old");
  CHECK(folder.file_count() == 1);
}

TEST_CASE("The default size limit admits whatever fits the default memory limit", "[io]") {
  const std::size_t longest = Json(-2.2250738585072014e-308).dump().size() + 1;
  CHECK(ev::FitOptions{}.memory_limit / sizeof(double) * longest < ev::LoadOptions{}.size_limit);
}

TEST_CASE("A large file that is not JSON is refused at its first wrong byte", "[io]") {
  std::size_t blocks = 0;
  const auto endless = [&](char* block, std::size_t size) {
    std::fill_n(block, size, 'y');
    return ++blocks < 100 ? size : 0;
  };
  CHECK_THROWS_SAYING(ev::detail::json::parse_blocks(endless), ev::InvalidArgument, "at byte 1");
  CHECK(blocks <= 2);
}

TEST_CASE("Brackets, quotes and U+FFFD in a long text are saved as they are", "[io]") {
  std::string text = "\xEF\xBF\xBD";
  for (int i = 0; i < 5000; ++i) text += "\"[[[";  // Five bytes when escaped, so some span blocks.
  const Json document = {{"text", text}};
  CHECK((ev::detail::json::parse(ev::detail::json::print(document)) == document));
}

}  // namespace saving_test
