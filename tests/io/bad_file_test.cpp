#include "io/json_support.hpp"
#include "support/catch.hpp"

#include <sys/resource.h>

#include <csignal>
#include <system_error>
#include <vector>

namespace bad_file_test {

using namespace json_support;
using Model = ev::Model<double>;
using Statistics = ev::SufficientStatistics<double>;

struct Damage {
  const char* place;
  Json value;
  const char* message;
};

template <class Object>
void check_refused(const char* name, const std::vector<Damage>& damages) {
  const Json whole = ev::load_json(fixture(name));
  for (const Damage& damage : damages) {
    CAPTURE(damage.place);
    Json document = whole;
    document[Json::json_pointer(damage.place)] = damage.value;
    CHECK_THROWS_SAYING(ev::from_json<Object>(document), ev::InvalidArgument, damage.message);
  }
}

TEST_CASE("An inconsistent model is refused, and the place is named", "[io]") {
  check_refused<Model>(
      "v1-model.json",
      {{"", Json::array(), "not saved by evidence"},
       {"/version", 3, "version 3"},
       {"/version", 1.5, "version must be a whole number"},
       {"/kind", "statistics", "kind must be \"model\""},
       {"/scalar", "float", "scalar must be \"double\""},
       {"/weights/-", 1, "basis.size must be 24"},
       {"/weights/1", 100, "to agree with alpha, beta and the spectrum"},
       {"/weights/1", "inf", "weights[1] must be a finite number"},
       {"/weights/1", "1e999", "weights[1] must be a finite number"},
       {"/weights/1", "1,5", "weights[1] must be a finite number"},
       {"/weights/1", nullptr, "but is null"},
       {"/result", Json::object(), "result has no \"alpha\""},
       {"/result/alpha", 0, "result.alpha must be a number above 0"},
       {"/result/alpha", 1e6, "to agree with alpha, beta and the spectrum"},
       {"/result/gamma", 50, "at most the rank"},
       {"/result/termination", "no_noise", "result.beta must be \"inf\""},
       {"/result/termination", "done", "one of \"converged\""},
       {"/spectrum/total_weight", 1e-320, "too small"},
       {"/spectrum/rows", 3, "more than the rows and columns allow"},
       {"/spectrum/intercept", "none", "center of 0"},
       {"/spectrum/eigenvalues/2", -1, "spectrum.eigenvalues[2] must be a finite number above 0"},
       {"/spectrum/eigenvalues/2", 1e9, "must descend"},
       {"/spectrum/eigenvectors/1/3", 0.9, "orthonormal"},
       {"/spectrum/eigenvectors/1", {1, 0}, "eigenvectors[1] has 2 entries"},
       {"/spectrum/columns/exponent", 5000, "columns.exponent must be a whole number"},
       {"/spectrum/target/components/0", 1e200, "overflows"},
       {"/basis/parts/0/type", "wavelet", "basis.parts[0].type must be a type of basis"},
       {"/basis/parts/1/size", 1000000, "basis.parts[1].size must be a whole number from 1 to 22"},
       {"/basis/parts/2/degree", 2, "more terms than its size"},
       {"/basis/parts/2/ranges/0", {1, 1}, "ranges[0] is invalid: a range must have lower < upper"},
       {"/basis/parts/3/input_size", 1000000000, "centers[0] has 2 entries"},
       {"/basis/parts/3/widths/0", 0, "width must be positive"},
       {"/basis/parts/4/columns/0", 2, "must be at most 1"}});
}

TEST_CASE("Inconsistent statistics are refused, and the place is named", "[io]") {
  check_refused<Statistics>("v1-statistics-gram.json",
                            {{"/columns", 1000000000, "mean has 2 entries"},
                             {"/rows", -1, "rows must be a whole number"},
                             {"/rows", 0, "not empty"},
                             {"/count", 1e308, "must be below"},
                             {"/total_weight", -1, "total_weight must be"},
                             {"/mean/0", 1e308, "too large"},
                             {"/scatter/form", "qr", "\"factor\" or \"gram\""},
                             {"/scatter/triangle/0/0", -1, "Gram matrix"},
                             {"/scatter/triangle/1/0", 1e6, "Gram matrix"},
                             {"/scatter/triangle/0/-", 0, "triangle[0] has 2 entries"}});
}

TEST_CASE("An inconsistent relevance model is refused, and the place is named", "[io]") {
  using Relevance = ev::RelevanceModel<double>;
  check_refused<Relevance>("v1-groups.json",
                           {{"/covariance/active/0", 99, "active[0] must be a whole number"},
                            {"/covariance/active/-", 0, "finite alpha once"},
                            {"/covariance/root/1", {1}, "root[1] has 1 entries"},
                            {"/covariance/seen/0/0", 2, "orthonormal"},
                            {"/covariance/coupling", Json::array(), "coupling has 0 entries"},
                            {"/result/beta", -1, "beta must be a number above 0"},
                            {"/groups/0/columns/-", 1, "given twice"}});
  check_refused<Relevance>("v1-rvm.json", {{"/relevance_rows/-", 1, "relevance_vectors has"}});
}

TEST_CASE("A file cut short anywhere is refused", "[io]") {
  const Folder folder;
  const std::string text = contents(fixture("v1-model-weighted.json"));
  for (std::size_t size = 1; size + 1 < text.size(); size += 7) {
    CHECK_THROWS_SAYING(ev::load<Model>(folder.write(text.substr(0, size))), ev::InvalidArgument,
                        "written.json: the file is cut short");
  }
  CHECK_THROWS_SAYING(ev::load<Model>(folder.write("")), ev::InvalidArgument, "empty");
  CHECK_THROWS_SAYING(ev::load<Model>(folder.write("x,t\n1,2\n")), ev::InvalidArgument, "not JSON");
  CHECK_THROWS_SAYING(ev::load<Model>(folder.write("[1e999]")), ev::InvalidArgument, "beyond");
  CHECK_THROWS_SAYING(ev::load<Model>(folder / "absent.json"), std::system_error, "absent.json");
  CHECK_THROWS_AS(ev::load<Model>(folder / "."), std::system_error);
}

TEST_CASE("Input past a limit is refused", "[io]") {
  const Folder folder;
  const fs::path path = fixture("v1-model.json");
  ev::LoadOptions options;
  options.size_limit = fs::file_size(path);
  const Model model = ev::load<Model>(path, options);
  --options.size_limit;
  CHECK_THROWS_SAYING(ev::load<Model>(path, options), ev::InvalidArgument, "size_limit");
  options = {};
  options.memory_limit = 100;
  CHECK_THROWS_SAYING(ev::load<Model>(path, options), ev::InvalidArgument, "memory_limit");
  CHECK_THROWS_SAYING(ev::load<Model>(folder.write(std::string(100000, '['))), ev::InvalidArgument,
                      "at most 100 deep");

  Json document = ev::to_json(model);
  for (int level = 0; level < 40; ++level) {
    Json outer = ev::to_json(model)["basis"];
    outer["parts"] = Json::array({document["basis"]});
    document["basis"] = outer;
  }
  CHECK_THROWS_SAYING(ev::from_json<Model>(document), ev::InvalidArgument, "at most 32 deep");
}

TEST_CASE("A file that an editor rewrote loads the same", "[io]") {
  const Folder folder;
  const Json whole = ev::load_json(fixture("v1-model.json"));
  Json edited = whole;
  edited["note"] = "a member that this version does not know";
  edited["spectrum"]["rows"] = 12.0;
  edited.erase("metadata");
  const fs::path path = folder.write("\xEF\xBB\xBF" + edited.dump(2) + "\r\n");
  Json again = ev::to_json(ev::load<Model>(path), whole["metadata"]);
  CHECK(again["version"] == 2);
  again["version"] = 1;
  CHECK(again["typical_precision"] == 1);
  again.erase("typical_precision");
  CHECK((again == whole));
  CHECK(ev::load_json(path).at("metadata").is_null());
}

TEST_CASE("Saving replaces a file in one step, or leaves it whole", "[io]") {
  const Folder folder;
  const Model model = ev::load<Model>(fixture("v1-model.json"));
  const fs::path path = folder.write("old");

  SECTION("metadata that could not be loaded") {
    CHECK_THROWS_SAYING(ev::save(path, model, "caf\xE9"), ev::InvalidArgument, "not UTF-8");
    const Json deep = Json::parse(std::string(100, '[') + std::string(100, ']'));
    CHECK_THROWS_SAYING(ev::save(path, model, deep), ev::InvalidArgument, "100 deep");
  }
  SECTION("no place for the file") {
    CHECK_THROWS_SAYING(ev::save(folder / "absent" / "m.json", model), std::system_error, "m.json");
    CHECK_THROWS_SAYING(ev::save(folder / ".", model), ev::InvalidArgument, "not a regular file");
  }
  SECTION("a write that fails half way") {
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit small{1000, usual.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    std::error_code cause;
    try {
      ev::save(path, model);
    } catch (const std::system_error& error) {
      cause = error.code();
    }
    setrlimit(RLIMIT_FSIZE, &usual);
    std::signal(SIGXFSZ, handler);
    CHECK(cause == std::errc::file_too_large);
  }
  CHECK(contents(path) == "old");
  CHECK(folder.file_count() == 1);
}

TEST_CASE("Saving keeps metadata, permissions and links", "[io]") {
  const Folder folder;
  const fs::path path = folder.write("old");
  const auto only_mine = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, only_mine);
  fs::create_symlink(path, folder / "link.json");
  const Json metadata = {{"names", {"a \"b\" \\", "=1+1", "größe", std::string(200, '[')}}};
  ev::save(folder / "link.json", Statistics(3), metadata);

  const Json document = ev::load_json(path);
  CHECK((document["metadata"] == metadata));
  CHECK(document["kind"].get<std::string>() == "statistics");
  CHECK(ev::load<Statistics>(path).columns() == 3);
  CHECK(fs::status(path).permissions() == only_mine);
  CHECK(fs::is_symlink(folder / "link.json"));
  CHECK(folder.file_count() == 2);
}

}  // namespace bad_file_test
