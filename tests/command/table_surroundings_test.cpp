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

Contents read_surveyed(const std::string& text, TableOptions options = {},
                       evidence::Use use = evidence::Use::quantity) {
  std::istringstream stream(text);
  options.wanted = {"x"};
  options.takes_text = true;
  command::Table table(stream, "data.csv", options);
  table.select_saved({}, {"x"});
  table.survey({use}, [] {});
  return drain(table, {});
}

TEST_CASE("Dates are days since 1970", "[table]") {
  const auto by_format = [](const std::string& cell, const char* format) {
    return read_surveyed("x\n" + cell + '\n', with(&TableOptions::date_format, format)).values;
  };
  CHECK(read_surveyed("x\n1970-01-02\n1958-03\n2024-02-29 18:00\n").values ==
        Values{1, -4324, 19782.75});
  CHECK_REFUSED(read_surveyed("x\n2023-02-28\n2023-03-01\n2023-02-29\n"), "line 4");
  CHECK_REFUSED(read_surveyed("x\n2023-02-28T10:00\n2023-03-01T10:00\n2023-03-02T10:00Z\n"),
                "line 4");
  CHECK_REFUSED(read_surveyed("x\n31/01/2024\n"), "--date-format, perhaps '%d/%m/%Y'");
  CHECK(by_format("01/02/1970", "%d/%m/%Y") == Values{31});
  CHECK(by_format("19700201", "%Y%m%d") == Values{31});
  CHECK(by_format("1970-W02", "%Y-W%V") == Values{4});
  CHECK(by_format("2.1.1970 06:00 +0200", "%d.%m.%Y %H:%M %z") == Values{1.25});
  CHECK_REFUSED(by_format("1970 02", "%Y %W"), "cannot take %W");
  CHECK_REFUSED(by_format("1970-01-01 CET", "%F %Z"), "cannot take %Z");
}

TEST_CASE("Words are the places of their levels, among those of all the rows", "[table]") {
  CHECK(read_surveyed("x\nplot 1\nnone\n\"plot 1\"\n7\n", {}, evidence::Use::category).values ==
        Values{2, 1, 2, 0});
  CHECK(read_surveyed("z,x\n5,b\n7,a\n").values == Values{1, 0});
  CHECK_THAT(read_surveyed("x,y\nnorth,1\nsouth,2\nNorth.,3\n").notices,
             ContainsSubstring("\"north\" and \"North.\" look alike"));

  std::string text = "z,x\n";
  Values codes;
  for (int i = 0; i < 6000; ++i) {  // past the first window, and the rows that give the layout
    codes.push_back(i < 5500 ? 2 + i % 3 : i % 5);
    text += std::string(250, 'p') + ",w" + std::to_string(static_cast<int>(codes.back())) + '\n';
  }
  text += text.substr(4);
  const Values read = read_surveyed(text).values;
  REQUIRE(read.size() == 12'000);
  CHECK((Values(read.begin() + 6000, read.end()) == codes));
}

TEST_CASE("A doubled quote comes before one after a backslash", "[table]") {
  CHECK(read(R"(x,"{""t"": ""a\"",b""}",y)"
             "\n1,2,7\n")
            .names == Names{"x", R"({"t": "a\",b"})", "y"});
  CHECK(read(R"("C:\","a \"b\"",y)"
             "\n1,2,7\n")
            .names == Names{"C:\\", "a \"b\"", "y"});
}

TEST_CASE("A last row of totals is left out even with no label", "[table]") {
  const std::string summed = "x,y\n1,2.5\n2,3\n3,7\n5,8\n";
  for (const char* totals : {"11,20.5\n", ",20.5\n\n"}) {
    const Contents contents = read(summed + totals);
    CHECK(contents.values == read(summed).values);
    CHECK_THAT(contents.notices, ContainsSubstring("left out line 6"));
  }
  CHECK(read(summed + "11,19\n").lines.size() == 5);
}

}  // namespace table_surroundings_test
