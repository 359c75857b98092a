#include "command_support.hpp"

namespace command_checks_test {

using namespace command_support;

TEST_CASE("ARD takes a threshold and a held beta, and compare takes ARD", "[command]") {
  const Folder folder;
  folder.write("t.csv", csv("a,b,y", 80, [](double i) {
                 return Numbers{std::sin(i), std::cos(3 * i),
                                std::sin(i) + 0.3 * std::cos(3 * i) + jitter(i)};
               }));
  const std::string ard = " t.csv --target y --prior ard";
  const Json fit = folder.json("fit" + ard);
  CHECK(fit["weights"][1] != 0);
  const Json strict = folder.json("fit" + ard + " --threshold 8");
  CHECK(strict["weights"][0] != 0);
  CHECK(strict["weights"][1] == 0);
  check_close(folder.json("fit" + ard + " --beta 7")["beta"], 7);
  CHECK_THAT(folder.run("fit" + ard + " --threshold 8").out, ContainsSubstring("pruned"));
  CHECK_THAT(folder.run("fit" + ard + " --basis bspline:16").out, !ContainsSubstring("pruned"));

  const Json ranking = folder.json("compare" + ard + " --prior shared --basis linear")["ranking"];
  REQUIRE(ranking.size() == 2);
  CHECK(ranking[0]["prior"] == "ard");
  check_close(ranking[0]["log_evidence"], fit["log_evidence"]);
}

TEST_CASE("Warnings name the table's lines and columns, under any prior", "[command]") {
  const Folder folder;
  folder.write("wild.csv", csv("x,y", 60, [](double i) {
                 return Numbers{i, i + jitter(i) / 10 + (i == 20 ? 30 : 0)};
               }));
  folder.write("fan.csv", csv("z,dose,y", 400, [](double i) {
                 const double dose = 1.1 + std::sin(i);
                 return Numbers{std::cos(3 * i), dose, 9 * std::cos(3 * i) + dose * jitter(i)};
               }));
  for (const std::string prior : {"shared", "ard"}) {
    const std::string options = " --target y --prior " + prior;
    CHECK_THAT(folder.run("fit wild.csv" + options).err,
               ContainsSubstring("in line 22.") && ContainsSubstring("--noise robust"));
    CHECK_THAT(folder.run("fit fan.csv" + options).err,
               ContainsSubstring("with \"dose\"") && ContainsSubstring("--noise uneven"));
  }
}

TEST_CASE("The report speaks of a row of typical weight", "[command]") {
  const Folder folder;
  folder.write("t.csv", csv("x,y,p", 50, [](double i) { return Numbers{i, i + jitter(i), 1000}; }));
  const double plain = folder.json("fit t.csv --target y --inputs x")["noise_deviation"];
  check_close(folder.json("fit t.csv --target y --weights p")["noise_deviation"],
              plain * std::sqrt(1000));
  const std::string report = folder.run("fit t.csv --target y --weights p").out;
  check_close(std::stod(report.substr(report.find("noise deviation") + 15)), plain, 1e-5);

  folder.run("fit t.csv --target y --weights p --save m.json");
  folder.write("new.csv", "x\n25\n");
  for (const std::string route : {"", " --plug-in", " --exact"}) {
    const std::string line = folder.run("predict m.json new.csv" + route).out;
    check_close(std::stod(line.substr(line.find(',', line.find('\n')) + 1)), plain, 0.05);
  }
}

TEST_CASE("The leave-one-out error is that of refitting without each row", "[command]") {
  const Folder folder;
  folder.write("t.csv", "x,y\n1,2\n2,3\n3,7\n");
  const Json checked = folder.json(
      "fit t.csv --target y --alpha 2 --beta 4 --intercept none --no-standardize")["leave_one_out"];
  double squares = 0;
  for (const auto& [x, t] : {std::pair{1.0, 2.0}, {2.0, 3.0}, {3.0, 7.0}}) {
    const double weight = 4 * (29 - x * t) / (2 + 4 * (14 - x * x));  // x'x = 14 and x't = 29
    squares += std::pow(t - weight * x, 2);
  }
  check_close(checked["rmse"], std::sqrt(squares / 3));
  check_close(checked["r_squared"], 1 - squares / 14);
}

TEST_CASE("score agrees with the predictions of any model", "[command]") {
  const Folder folder;
  folder.write("t.csv", plane(70));
  folder.write("new.csv", plane(200));
  const std::vector<Numbers> truth = rows_of(plane(200));
  for (const std::string options : {"", "--prior ard", "--terms 'smooth(a) + fixed(b)'"}) {
    CAPTURE(options);
    folder.run("fit t.csv --target y --save m.json " + options);
    const std::vector<Numbers> rows = rows_of(folder.run("predict m.json new.csv --level 0.5").out);
    double squares = 0;
    double density = 0;
    double covered = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double t = truth[i][2];
      squares += std::pow(t - rows[i][0], 2);
      density -= std::pow((t - rows[i][0]) / rows[i][1], 2) / 2 +
                 std::log(std::sqrt(2 * std::acos(-1.0)) * rows[i][1]);
      covered += rows[i][2] <= t && t <= rows[i][3] ? 1 : 0;
    }
    const Json score = folder.json("score m.json new.csv --level 0.5");
    CHECK(score["rows"] == 200);
    check_close(score["rmse"], std::sqrt(squares / 200));
    check_close(score["log_density"], density / 200, 0.01);  // Student's t is nearly normal here.
    if (options.empty())
      check_close(folder.json("score m.json new.csv --plug-in")["log_density"], density / 200);
    check_close(score["coverage"], covered / 200);
  }
  folder.write("renamed.csv", plane(200, "a,b,z"));
  folder.refuses("score m.json renamed.csv", "no column \"y\"");
  CHECK(folder.json("score m.json renamed.csv --target z")["rmse"] ==
        folder.json("score m.json new.csv")["rmse"]);
  CHECK_THAT(folder.run("score m.json new.csv").out, ContainsSubstring("coverage"));
}

TEST_CASE("predict keeps a line for each row, and watches the signs", "[command]") {
  const Folder folder;
  folder.write("t.csv", "x,y\n10%,2\n20%,3\n30%,7\n");
  folder.run("fit t.csv --target y --save m.json");
  folder.refuses("predict m.json '" EVIDENCE_TESTS_DIR "/command/tables/missing_row_new.csv'",
                 "line 3");
  folder.write("new.csv", "x\n15\n");
  CHECK_THAT(folder.run("predict m.json new.csv").err, ContainsSubstring("the fit, which had %"));
}

}  // namespace command_checks_test
