#include <evidence/detail/threads.hpp>

#include "support/catch.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

TEST_CASE("the least quota of a control group and those above it limits the cores") {
  namespace fs = std::filesystem;
  const fs::path root = fs::temp_directory_path() / ("evidence-quota-" + std::to_string(getpid()));
  fs::create_directories(root / "pod" / "job");
  const auto cores = [&](const char* of_pod, const char* of_job) {
    std::ofstream(root / "pod" / "cpu.max") << of_pod;
    std::ofstream(root / "pod" / "job" / "cpu.max") << of_job;
    return evidence::detail::core_quota((root / "pod" / "job").string().data());
  };
  CHECK(cores("max 100000\n", "150000 100000\n") == 2);
  CHECK(cores("300000 100000\n", "max 100000\n") == 3);
  CHECK(cores("10000 100000\n", "400000 50000\n") == 1);
  CHECK(cores("max 100000\n", "") == INT_MAX);
  CHECK(cores("5 0\n", "nonsense") == INT_MAX);
  fs::remove_all(root);
  CHECK(evidence::detail::usable_cores() >= 1);
}
