#include "support/plot.hpp"
#include "support/catch.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

namespace plot_test {

namespace fs = std::filesystem;

struct Folder {
  fs::path path = fs::temp_directory_path() / ("evidence-plot-" + std::to_string(getpid()));
  Folder() { fs::create_directories(path); }
  ~Folder() { fs::remove_all(path); }
};

std::string contents(const fs::path& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

plot::Figure labelled(const std::string& text) {
  const plot::Values x{{0, 1, 2}};
  return plot::Figure(text, text, text).band(x, x, 2 * x).line(x, x, text).points(x, x);
}

TEST_CASE("any text stays text in a picture and in its name") {
  const Folder folder;
  const std::string text = "|=a'b\"`echo c`@d_e^2 {f} \\n 5%d é";
  const fs::path picture = folder.path / (text + ".svg");
  if (!labelled(text + "\nend").save(picture)) SKIP("gnuplot is missing");
  CHECK_THAT(contents(picture), ContainsSubstring(text + " end"));

  CHECK(labelled("x").save(folder.path / "a.PNG"));
  CHECK_THAT(contents(folder.path / "a.PNG"), StartsWith("\x89PNG"));
  CHECK_THROWS_WITH(plot::Figure("", "", "").save(picture), ContainsSubstring("gnuplot failed"));
  CHECK_THAT(contents(picture), ContainsSubstring(text));
  CHECK_THROWS_WITH(labelled("x").save(folder.path / "none/a.svg"), StartsWith("cannot save"));
  CHECK_THROWS_WITH(labelled("x").save(folder.path / "a.pdf"), ContainsSubstring(".png or .svg"));
}

TEST_CASE("without gnuplot there is no picture, and no error") {
  const Folder folder;
  const char* given = std::getenv("PATH");
  const std::string path = given != nullptr ? given : "";
  setenv("PATH", folder.path.c_str(), 1);
  const bool saved = labelled("x").save(folder.path / "a.png");
  setenv("PATH", path.c_str(), 1);
  CHECK_FALSE(saved);
  CHECK(fs::is_empty(folder.path));
}

}  // namespace plot_test
