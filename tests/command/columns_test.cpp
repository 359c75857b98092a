#include "command_support.hpp"

namespace command_columns_test {

using namespace command_support;

/// Four levels, ten apart, spelled as given.
std::string coded_rows(const std::string& name, const std::vector<std::string>& levels) {
  std::string text = name + ",y\n";
  for (std::size_t i = 0; i < 80; ++i) {
    const auto level = static_cast<double>(i % 4);
    text +=
        levels[i % 4] + ',' + std::to_string(10 * level + jitter(static_cast<double>(i))) + '\n';
  }
  return text;
}

TEST_CASE("Levels that are equal as numbers stay apart", "[command]") {
  const Folder folder;
  const std::string options = " --target y --terms 'factor(code)'";
  folder.write("words.csv", coded_rows("code", {"a", "b", "c", "d"}));
  const Json words = folder.json("fit words.csv" + options);
  folder.write("t.csv", coded_rows("code", {"1.1", "1.10", "1.2", "01.2"}));
  check_close(folder.json("fit t.csv" + options)["log_evidence"], words["log_evidence"]);
  const std::string id = "12345678901234121";
  folder.write("t.csv", coded_rows("code", {id + '1', id + '2', id + '3', id + '4'}));
  check_close(folder.json("fit t.csv" + options)["log_evidence"], words["log_evidence"]);
}

TEST_CASE("Numbers that are declared categories are levels, which match in any spelling",
          "[command]") {
  const Folder folder;
  folder.write("t.csv", coded_rows("shop", {"7", "3", "5", "1"}));
  const Json fit = folder.json("fit t.csv --target y --terms auto --categories shop --save m.json");
  CHECK(fit["formula"] == "factor(shop)");
  folder.write("new.csv", "id,shop\n007,3.0\n=1+1,4\n");
  const Outcome outcome = folder.run("predict m.json new.csv --keep id,shop");
  CHECK_THAT(outcome.out, StartsWith("mean,deviation,lower,upper,id,shop\n") &&
                              ContainsSubstring(",007,3.0\n") && EndsWith(",\"'=1+1\",4\n"));
  CHECK_THAT(std::stod(outcome.out.substr(outcome.out.find('\n'))), WithinAbs(10, 0.5));
  CHECK_THAT(outcome.err,
             ContainsSubstring("1 row with a new level") && ContainsSubstring("line 3"));
  folder.refuses("fit t.csv --target y --categories shop", "needs --terms");
}

TEST_CASE("A day follows the local clock across a change of offset", "[command]") {
  const Folder folder;
  std::ostringstream text("time,y\n", std::ios::ate);
  for (int i = 0; i < 240; ++i) {
    text << "2023-03-" << 21 + i / 24 << (i % 24 < 10 ? "T0" : "T") << i % 24
         << (i < 122 ? ":00+01:00," : ":00+02:00,")
         << 5 * std::sin(i * std::acos(-1.0) / 12) + jitter(i) / 10 << '\n';
  }
  folder.write("t.csv", text.str());
  const Json fit =
      folder.json("fit t.csv --target y --terms 'periodic(time, period=day)' --save m.json");
  check_close(fit["noise_deviation"], 0.0707, 0.15);
  folder.write("naive.csv", "time\n2023-04-01T06:00\n");
  folder.refuses("predict m.json naive.csv", "without a zone");
}

TEST_CASE("validate gives the score of fits that did not see the rows", "[command]") {
  const Folder folder;
  folder.write("all.csv", plane(60));
  folder.write("first.csv", plane(50));
  folder.write("last.csv", "a,b,y\n" + plane(60).substr(plane(50).size()));
  for (const std::string model : {"", " --terms 'smooth(a) + fixed(b)'"}) {
    folder.run("fit first.csv --target y --save m.json" + model);
    const Json expected = folder.json("score m.json last.csv");
    const Json forecast = folder.json("validate all.csv --target y --last 10" + model);
    for (const char* key : {"rows", "rmse", "log_density", "coverage"})
      check_close(forecast[key], expected[key]);
  }
  const std::string held = " all.csv --target y --alpha 2 --beta 4 --no-standardize";
  check_close(folder.json("validate --folds 60" + held)["rmse"],
              folder.json("fit" + held)["leave_one_out"]["rmse"]);

  folder.write("t.csv", coded_rows("shop", {"a", "b", "c", "d"}));
  const std::string shops = "validate t.csv --target y --terms 'factor(shop)'";
  CHECK(folder.json(shops)["rmse"] < 1);
  // Each shop is then predicted as the mean of the others, which is 20 or 20 / 3 off.
  check_close(folder.json(shops + " --group shop")["rmse"], std::sqrt((400 + 400.0 / 9) / 2), 0.02);
  folder.refuses(shops + " --group shop --folds 5", "at least 5 groups");
}

TEST_CASE("A plain fit names the columns that have missing cells", "[command]") {
  const Folder folder;
  folder.write("t.csv", "a,b,y\n1,2,3\n,3,5\n4,NA,7\n5,1,2\n");
  folder.refuses("fit t.csv --target y",
                 "line 3, column 1 (\"a\"): the cell is empty, and cells are missing in \"b\" too");
}

}  // namespace command_columns_test
