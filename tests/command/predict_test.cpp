#include "command_support.hpp"

namespace command_predict_test {

using namespace command_support;

TEST_CASE("predict gives the textbook predictive", "[command]") {
  const Folder folder;
  folder.write("t.csv", "x,y\n1,2\n2,3\n3,7\n");
  folder.write("new.csv", "p,x\n5,2.5\n");
  folder.run(
      "fit t.csv --target y --alpha 2 --beta 4 --intercept none --no-standardize --save m.json");
  // m_N = 2 and S_N = 1 / 58.
  const std::string text = folder.run("predict m.json new.csv --plug-in --level 0.9").out;
  CHECK_THAT(text, StartsWith("mean,deviation,lower,upper\n"));
  const Numbers row = rows_of(text).at(0);
  const double deviation = std::sqrt(1 / 4.0 + 2.5 * 2.5 / 58);
  check_close(row.at(0), 5);
  check_close(row.at(1), deviation);
  check_close(row.at(2), 5 - 1.644853627 * deviation);
  check_close(row.at(3), 5 + 1.644853627 * deviation);
  check_close(rows_of(folder.run("predict m.json new.csv --weights p").out).at(0).at(1),
              std::sqrt(1 / 20.0 + 2.5 * 2.5 / 58));
}

TEST_CASE("predict agrees with the reported weights, and matches columns by name", "[command]") {
  const Folder folder;
  folder.write("t.csv", plane(100));
  folder.write("new.csv", "B;note;a\n450;first;0,5\n");
  for (const std::string options : {"", "--prior ard", "--basis linear,input=a+linear,input=b"}) {
    CAPTURE(options);
    const Json fit = folder.json("fit t.csv --target y --save m.json " + options);
    const Numbers w = fit["weights"];
    const Outcome outcome = folder.run("predict m.json - < new.csv");
    check_close(rows_of(outcome.out).at(0).at(0),
                fit["intercept"].get<double>() + 0.5 * w[0] + 450 * w[1]);
    CHECK_THAT(outcome.err, !ContainsSubstring("warning"));
  }
  folder.write("other.csv", "u,v\n450,0.5\n");
  folder.refuses("predict m.json other.csv", "no column \"a\"");
  CHECK(folder.run("predict m.json other.csv --inputs v,1").out ==
        folder.run("predict m.json new.csv").out);
}

TEST_CASE("With few rows, intervals allow for the estimated precisions", "[command]") {
  const Folder folder;
  const auto predict = [&](const std::string& route) {
    return folder.run("predict m.json t.csv " + route).out;
  };
  folder.write("t.csv", plane(8));
  folder.run("fit t.csv --target y --save m.json");
  const auto width = [&](const std::string& route) {
    const Numbers row = rows_of(predict(route)).at(0);
    return row.at(3) - row.at(2);
  };
  check_close(width(""), width("--exact"), 0.1);
  CHECK(rows_of(predict("--exact")).at(0).at(1) > rows_of(predict("--plug-in")).at(0).at(1));
  folder.run("fit t.csv --target y --save m.json --prior ard");
  folder.refuses("predict m.json t.csv --exact", "one alpha");
}

TEST_CASE("predict tells of rows out of range, and of rows that it dropped", "[command]") {
  const Folder folder;
  folder.write("t.csv", wave(30));
  folder.write("new.csv", "x\n0.5\nNA\n1.5\n");
  folder.run("fit t.csv --target y --basis gaussian:6 --save m.json");
  folder.refuses("predict m.json new.csv", "line 3");
  const Outcome outcome = folder.run("predict m.json new.csv --drop-missing");
  CHECK_THAT(outcome.err, ContainsSubstring("1 row outside") && ContainsSubstring("line 4"));
  CHECK_THAT(outcome.out, StartsWith("mean,deviation,lower,upper,line\n") && EndsWith(",4\n"));
}

TEST_CASE("Odd names survive saving, and stay text in CSV and JSON", "[command]") {
  const Folder folder;
  folder.write("t.csv", plane(20, "\"=SUM(\"\"a\"\")\",caf\xE9,y"));
  CHECK(folder.json("fit t.csv --target y --save m.json")["names"] ==
        Json{"=SUM(\"a\")", "caf\xEF\xBF\xBD"});
  CHECK_THAT(folder.run("predict m.json t.csv --with-inputs").out,
             StartsWith("mean,deviation,lower,upper,\"'=SUM(\"\"a\"\")\",caf\xE9\n"));
}

TEST_CASE("predict takes a model that the library saved, and refuses a damaged one", "[command]") {
  const Folder folder;
  folder.write("t.csv", plane(20));
  folder.write("new.csv", "u,v\n0.5,450\n");
  folder.run("fit t.csv --target y --save m.json");
  Json model = Json::parse(folder.read("m.json"));
  model["metadata"]["command"]["inputs"].erase(0);
  folder.write("damaged.json", model.dump());
  model["metadata"] = nullptr;
  folder.write("bare.json", model.dump());
  folder.write("cut.json", model.dump().substr(0, 200));

  CHECK(folder.run("predict bare.json new.csv").out ==
        folder.run("predict m.json new.csv --inputs u,v").out);
  folder.refuses("predict bare.json t.csv", "--inputs");
  folder.refuses("predict damaged.json t.csv", "names 1 input");
  folder.refuses("predict cut.json t.csv", "cannot load cut.json");
  folder.refuses("predict '" EVIDENCE_TESTS_DIR "/io/fixtures/v1-statistics.json' t.csv",
                 "statistics");
  folder.refuses("predict m.json t.csv --level 95", "--level");
}

}  // namespace command_predict_test
