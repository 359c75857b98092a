#include "table_support.hpp"

#include <fstream>

namespace table_surroundings_test {

using namespace table_support;
using command::TableOptions;

std::string file(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream(EVIDENCE_TESTS_DIR "/command/tables/" + name).rdbuf();
  return text.str();
}

const Values line{1, 2.1, 2, 3.9, 3, 6.2, 4, 7.8};
const std::string rows = "1,2.1\n2,3.9\n3,6.2\n4,7.8\n";
const std::string labelled = "site,x,y\na,1,2.1\nb,2,3.9\nc,3,6.2\nd,4,7.8\n";

TEST_CASE("What lies below a table is left out and reported", "[table]") {
  for (const std::string& text :
       {file("two_tables.csv"), file("summary_rows.csv"), file("notes_below.csv"),
        "x,y\n" + rows + "Source: a survey\n", "x,y\n" + rows + "Yearly\nx,y\n10,90\n",
        "x,y\n" + rows + ",\nUpdated: May,2024\n", "x,y\n" + rows + "\na,b,c\n1,2,3\n",
        "x,y\n" + rows + "Mean,5\n", labelled + "Mean,2.5,5\nSD,1,2\nCV,0.4,0.4\n",
        labelled + "See the notes,,\n", labelled + ",,\nProvisional,,\n"}) {
    for (const TableOptions& options : {TableOptions{}, dropping()}) {
      CAPTURE(text);
      const Contents contents = read(text, "y", options);
      CHECK(contents.values == line);
      CHECK_THAT(contents.notices, ContainsSubstring("below the table"));
    }
  }
}

TEST_CASE("Rows are never taken for what lies below a table", "[table]") {
  CHECK(read("x,y\n1,2.1\n2,3.9\n\n3,6.2\n\n4,7.8\n").values == line);
  CHECK(read("grade,x,y\naverage,1,2.1\ngood,2,3.9\npoor,3,6.2\naverage,4,7.8\n").values == line);
  CHECK_REFUSED(read("x,y\n" + rows + "5\n"), "line 6 has 1 field");
  CHECK_REFUSED(read(labelled + "e,oops,7\n"), "line 6");
  CHECK_REFUSED(read("site,x,y\nnorth,lost,lost\nsouth,2,4\nnorth,3,5\n"), "line 2");
  CHECK_REFUSED(read("day,x,y\n2024-01,1,2\n2024-02,2,4\n2024-03,lost,lost\n"), "line 4");
  CHECK_REFUSED(read("x,y\n" + rows + "x,y\n5,9\n"), "line 6 repeats the header");
  CHECK_REFUSED(read("x,y\n" + rows + "a,b\n5,9\n", "y", dropping()), "second table");
  const std::string longer = "x,y\n7,7\n8,9\n\nYearly\nx,y\n" + rows;
  CHECK_REFUSED(read(longer), "--skip");
  CHECK(read(longer, "y", with(&TableOptions::skip, 0U)).values == Values{7, 7, 8, 9});
  CHECK(read(longer, "y", with(&TableOptions::skip, 5U)).values == line);
}

TEST_CASE("The header is the line with the wanted names, and never a sentence", "[table]") {
  CHECK(read(file("prose_comment.txt"), "2").names == Names{"column 1", "column 2"});
  for (const std::string target : {"y", "2"}) {
    const Contents contents = read(file("prose_after_header.txt"), target);
    CHECK(contents.names == Names{"x", "y"});
    CHECK_THAT(contents.notices, ContainsSubstring("the comment on line 1"));
    CHECK(read(file("ragged_units.txt"), target, {}, {"1"}).values == line);
  }
  CHECK(read("# Rain yield\n# checked twice\n1 2\n3 5\n", "yield").names == Names{"Rain", "yield"});
  CHECK(read("x,y\nfurlongs,bushels\n" + rows).values == line);
  CHECK(read(file("quoted_numeric_names.csv")).names == Names{"101", "102", "y"});
}

TEST_CASE("Tables read as R and pandas write them", "[table]") {
  CHECK(read(file("backslash_quotes.txt")).values == line);
  CHECK(read("a,b,x,y\n\"C:\\\",\"D:\\\",1,2\n\"\\\"q\\\"\",\"\",3,5\n").values ==
        Values{1, 2, 3, 5});
  const Contents contents = read(file("two_index_levels.csv"));
  CHECK(contents.values == line);
  CHECK_THAT(contents.notices, ContainsSubstring("Unnamed: 0.1"));
}

TEST_CASE("An empty row is an error where results go by position", "[table]") {
  const auto read_all = [](const std::string& text) {
    std::istringstream stream(text);
    TableOptions options = with(&TableOptions::needs_every_row, true);
    options.wanted = {"x"};
    command::Table table(stream, "new.csv", options);
    return drain(table, table.select_saved({"x"})).values;
  };
  CHECK_REFUSED(read_all(file("missing_row_new.csv")), "line 3");
  CHECK_REFUSED(read_all("x\n1\n\n3\n"), "line 3");
  CHECK_REFUSED(read_all("x,z\n1,2\n,\n3,4\n"), "line 3");
  CHECK_REFUSED(read_all("x\n1\n2\nthree\n"), "line 4");
  CHECK_REFUSED(read_all("site,x\na,\nb,2\nc,3\n"), "line 2");
  CHECK_REFUSED(read_all("x\nabout 1\n2\n3\n"), "line 2");
  CHECK(read_all("x\n(kg)\n2\n3\n") == Values{2, 3});
  CHECK(read_all("x,z\n1,2\n\n3,4\n,\n\n") == Values{1, 3});
}

TEST_CASE("A shared sign is a unit, and TRUE is 1", "[table]") {
  const Contents contents = read(file("signs_and_flags.csv"), "y", {}, {"share", "price", "open"});
  CHECK(Values(contents.values.begin(), contents.values.begin() + 8) ==
        Values{10, 1.5, 1, 2.1, 20, 1.25, 0, 3.9});
  CHECK_THAT(contents.notices, ContainsSubstring("units of %") && ContainsSubstring("1 for true"));
  CHECK(read("x;y\n-1,5 \u20AC;2%\n1.000,5 \u20AC;3%\n").values == Values{-1.5, 2, 1000.5, 3});
  CHECK_REFUSED(read("x,y\n0.1,2\n20%,3\n"), "does not share");
  CHECK(read("x,y\n1e-400,2\n").values == Values{0, 2});
}

TEST_CASE("No advice is given that cannot work", "[table]") {
  for (const std::string& text :
       {file("category.csv"), std::string("x,site,y\n1,2024-01-31,2\n"),
        std::string("x,site,y\n1,31/01/2024,2\n"), std::string("x,site,y\n1,M,2\n2,F,3\n")}) {
    CHECK_THROWS_WITH(read(text, "y", {}, {"x", "site"}),
                      ContainsSubstring("--terms") && !ContainsSubstring("--drop-missing"));
  }
  CHECK_THROWS_WITH(read("x,z,y\n1,<2,3\n4,<2,7\n"), !ContainsSubstring("--drop-missing"));
}

TEST_CASE("Another encoding is read when it is named", "[table]") {
  std::string wide = "\xFF\xFE";
  std::string text = "x,y\n";
  for (int i = 0; i < 2000; ++i) text += rows;
  for (const char letter : text) wide.append({letter, '\0'});
  CHECK_REFUSED(read(wide), "--encoding UTF-16");
  CHECK((read(wide, "y", with(&TableOptions::encoding, "UTF-16")).values == read(text).values));
  CHECK_REFUSED(read(wide + "1", "y", with(&TableOptions::encoding, "UTF-16")), "check --encoding");
  CHECK_REFUSED(read("x,H\xF6he\n1,2\n", "H\u00F6he"), "--encoding");
  CHECK(
      read("x,H\xF6he\n1,2\n", "H\u00F6he", with(&TableOptions::encoding, "windows-1252")).values ==
      Values{1, 2});
  CHECK_REFUSED(read(text, "y", with(&TableOptions::encoding, "runes")), "no encoding");
}

Values read_coded(const std::string& text, command::Reading reading, TableOptions options = {}) {
  std::istringstream stream(text);
  options.wanted = {"x"};
  options.wants_only_text = true;
  command::Table table(stream, "data.csv", options);
  table.select_saved({}, {"x"});
  table.codings()[0].reading = reading;
  return drain(table, {}).values;
}

TEST_CASE("Dates are days since 1970, and words are codes", "[table]") {
  using command::Reading;
  CHECK(read_coded("x\n1970-01-02\n1958-03\n2024-02-29 18:00\n2000-03-01T01:00:00+01:00\n",
                   Reading::date) == Values{1, -4324, 19782.75, 11017});
  CHECK_REFUSED(read_coded("x\n2023-02-28\n2023-03-01\n2023-02-29\n", Reading::date), "line 4");
  CHECK_REFUSED(read_coded("x\n31/01/2024\n", Reading::date), "--date-format, perhaps '%d/%m/%Y'");
  CHECK(read_coded("x\n01/02/1970\n", Reading::date,
                   with(&TableOptions::date_format, "%d/%m/%Y")) == Values{31});
  CHECK(read_coded("x\n19700201\n", Reading::date, with(&TableOptions::date_format, "%Y%m%d")) ==
        Values{31});
  CHECK(read_coded("x\nplot 1\nnone\n\"plot 1\"\n7\n", Reading::level) == Values{0, 1, 0, 2});

  CHECK(read_coded("z,x\n5,b\n7,a\n", Reading::level) == Values{0, 1});

  std::string text = "z,x\n";
  Values codes;
  for (int i = 0; i < 30'000; ++i) {
    codes.push_back(i < 20'000 ? i % 3 : 4 - i % 5);
    text += "padding,w" + std::to_string(static_cast<int>(codes.back())) + '\n';
    if (codes.back() > 2) codes.back() = 7 - codes.back();  // w4 is met before w3
  }
  CHECK((read_coded(text, Reading::level) == codes));
}

TEST_CASE("Levels that look alike get a notice", "[table]") {
  std::istringstream stream("site,y\nnorth,1\nsouth,2\nNorth.,3\n");
  command::Table table(stream, "data.csv");
  table.select_saved({}, {"site"});
  table.codings()[0].reading = command::Reading::level;
  CHECK_THAT(drain(table, {}).notices, ContainsSubstring("\"north\" and \"North.\" look alike"));
}

}  // namespace table_surroundings_test
