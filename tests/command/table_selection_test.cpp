#include "table_support.hpp"

namespace table_selection_test {

using namespace table_support;

Contents read_saved(const std::string& text, const Names& names) {
  std::istringstream stream(text);
  command::Table table(stream, "new.csv");
  return drain(table, table.select_saved(names));
}

TEST_CASE("A row is the inputs, the target and the weights", "[table]") {
  std::istringstream stream("w,y,a,b\n1,2,3,7\n");
  command::Table table(stream, "data.csv");
  const Contents contents = drain(table, table.select({"Y", {"4", "a"}, {"w"}}));
  CHECK(contents.names == Names{"b", "a", "y", "w"});
  CHECK(contents.values == Values{7, 3, 2, 1});
}

TEST_CASE("An exact name comes before another letter case", "[table]") {
  const std::string file = "ab,AB,H\xC3\xB6he\n1,2,7\n";
  CHECK(read(file, "AB").values == Values{1, 7, 2});
  CHECK(read(file, "H\xC3\x96HE").values == Values{1, 2, 7});
  CHECK_REFUSED(read(file, "Ab"), "choose by number");
  CHECK_REFUSED(read(file, "z"), "the columns are \"ab\", \"AB\"");
  CHECK_REFUSED(read(file, "0"), "from 1 to 3");
  CHECK_REFUSED(read(file, "4"), "from 1 to 3");
  CHECK_REFUSED(read(file, "ab", {}, {"1"}), "chosen twice");
}

TEST_CASE("Names are unique and otherwise as written", "[table]") {
  CHECK(read("x,x,,y\n1,2,7,3\n").names == Names{"x (column 1)", "x (column 2)", "column 3", "y"});
  CHECK(read("\"a \"\"b\"\"\",=`c`,y\n1,2,7\n").names == Names{"a \"b\"", "=`c`", "y"});
}

TEST_CASE("Saved names are found in another table", "[table]") {
  CHECK(read_saved("y,B,a\n?,2,3\n", {"a", "b"}).values == Values{3, 2});
  CHECK(read_saved("1,2\n3,5\n", {"a", "b"}).values == Values{1, 2, 3, 5});
  CHECK(read_saved("7\n8\n", {"column 2"}).values == Values{7, 8});
  CHECK(read_saved("1,7\n3,8\n", {"column 2"}).values == Values{7, 8});
  CHECK_REFUSED(read_saved("1,2,7\n", {"a", "b"}), "no header");
  CHECK_REFUSED(read_saved("a,b\n1,2\n", {"2"}), "no column \"2\"");
}

TEST_CASE("A bad cell is named by line and column, if its column is used", "[table]") {
  for (const std::string cell :
       {"", "?", "NaN", "inf", "1e999", "about 3", "3x", "(3)", "#DIV/0!"}) {
    CAPTURE(cell);
    const std::string file = "z,x,y\n1,2,7\n\n4," + cell + ",6\n";
    CHECK_REFUSED(read(file), "line 4, column 2 (\"x\")");
    CHECK(read(file, "y", dropping()).values == Values{1, 2, 7});
    CHECK(read(file, "y", {}, {"z"}).values == Values{1, 7, 4, 6});
  }
}

}  // namespace table_selection_test
