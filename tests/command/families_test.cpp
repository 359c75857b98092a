#include "command_support.hpp"
#include "support/shared_data.hpp"

namespace command_families_test {

using namespace command_support;

/// Evenly spread from 0 to 1.
double share(int i) { return std::fmod(0.6180339887 * i, 1); }

/// The chance of "yes" is the logistic function of 2 x. A kind is "low", "mid" or "high" by x.
std::string answers(int rows) {
  std::ostringstream text("x,answer,bit,kind\n", std::ios::ate);
  for (int i = 0; i < rows; ++i) {
    const double x = 4.0 * i / rows - 2;
    const bool is_yes = share(i) < 1 / (1 + std::exp(-2 * x));
    const double blurred = x + share(i) - 0.5;
    text << x << (is_yes ? ",yes,1," : ",no,0,")
         << (blurred < -0.7  ? "low"
             : blurred < 0.7 ? "mid"
                             : "high")
         << '\n';
  }
  return text.str();
}

TEST_CASE("Yes and no give probabilities, with no options", "[command]") {
  const Folder folder;
  folder.write("t.csv", answers(400));
  const Json fit = folder.json("fit t.csv --target answer --inputs x --save m.json");
  CHECK(fit["family"] == "binomial");
  CHECK(fit["classes"] == Json{"no", "yes"});
  check_close(fit["weights"][0], 2, 0.1);
  check_close(folder.json("fit t.csv --target bit --inputs x --family binomial")["log_evidence"],
              fit["log_evidence"]);
  CHECK_THAT(folder.run("fit t.csv --target bit --inputs x").err,
             ContainsSubstring("give --family binomial"));

  folder.write("new.csv", "x,answer\n1,yes\n-1,yes\n0,\n");
  const std::vector<Numbers> rows = rows_of(folder.run("predict m.json new.csv").out);
  CHECK_THAT(rows.at(0)[0], WithinAbs(1 / (1 + std::exp(-2)), 0.03));
  CHECK(
      (0.75 < rows[0][2] && rows[0][2] < rows[0][0] && rows[0][0] < rows[0][3] && rows[0][3] < 1));
  const Json score = folder.json("score m.json new.csv");
  CHECK(score["rows"] == 2);
  CHECK(score["accuracy"] == 0.5);
  check_close(score["log_density"], std::log(rows[0][0] * rows.at(1)[0]) / 2);
}

TEST_CASE("Several words give the likeliest class and a column for each", "[command]") {
  const Folder folder;
  folder.write("t.csv", answers(200));
  const std::string model = " t.csv --target kind --terms 'smooth(x)'";
  CHECK(folder.json("fit --save m.json" + model)["by_class"].size() == 3);
  folder.write("new.csv", "x\n-1.8\n0\n1.8\n");
  CHECK_THAT(folder.run("predict m.json new.csv").out, StartsWith("class,high,low,mid\nlow,") &&
                                                           ContainsSubstring("\nmid,") &&
                                                           ContainsSubstring("\nhigh,"));
  CHECK(folder.json("validate --folds 2" + model)["accuracy"] > 0.8);
  folder.refuses("fit --family poisson" + model, "--family categorical");
}

TEST_CASE("Counts take an exposure, in predict too", "[command]") {
  const Folder folder;
  folder.write("t.csv", csv("x,years,n", 60, [](double i) {
                 const double years = 1 + std::fmod(i, 4);
                 return Numbers{i / 60, years, std::round(years * std::exp(3 + i / 60))};
               }));
  const Json fit =
      folder.json("fit t.csv --target n --exposure years --terms 'fixed(x)' --save m.json");
  CHECK(fit["family"] == "poisson");
  check_close(fit["weights"][0], 1, 0.01);
  folder.write("new.csv", "x,years\n0,10\n");
  check_close(rows_of(folder.run("predict m.json new.csv").out).at(0)[0], 10 * std::exp(3), 0.01);
  folder.write("bare.csv", "x\n0\n");
  folder.refuses("predict m.json bare.csv", "years");
  folder.write("bad.csv", "x,n\n1,2\n\n2,-3\n3,4\n");
  folder.refuses("fit bad.csv --target n --family poisson", "line 4");
}

TEST_CASE("A transform predicts in the target's units, and --beta holds the noise", "[command]") {
  const Folder folder;
  folder.write("t.csv", csv("x,y", 200, [](double i) {
                 return Numbers{i / 100, std::exp(i / 100 + jitter(i))};
               }));
  const std::string fit = "fit t.csv --target y --terms 'fixed(x)' ";
  CHECK(folder.json(fit + "--transform log --save m.json")["transform"] == "log");
  folder.write("new.csv", "x\n1\n");
  const Numbers row = rows_of(folder.run("predict m.json new.csv --median").out).at(0);
  check_close(row.at(4), std::exp(1), 0.15);
  check_close(row[0] / row[4], std::exp(0.25), 0.05);  // half the variance of the jitter
  check_close(folder.json(fit + "--beta 4")["noise_deviation"], 0.5);
}

TEST_CASE("The report leads with the inputs that matter most", "[command]") {
  const Folder folder;
  folder.write("t.csv", plane(100));
  const std::string fit = "fit t.csv --target y --terms 'fixed(b) + fixed(a)'";
  const Json ranked = folder.json(fit + " --effects")["ranked_inputs"];
  CHECK(ranked.at(0)["name"] == "a");
  check_close(ranked[0]["size"], std::sqrt(2), 0.05);  // twice the deviation of a sine
  check_close(ranked[0]["curves"][0]["effect"].back(), 2, 0.05);
  CHECK_THAT(folder.run(fit).out, ContainsSubstring("acts with\na "));
}

TEST_CASE("Terms learn from missing cells, and leave out rows with no target", "[command]") {
  const Folder folder;
  std::ostringstream text("x,y\n1,NA\n", std::ios::ate);
  for (int i = 0; i < 80; ++i) {
    if (i % 4 == 0) text << ',' << 30 + jitter(i) << '\n';
    if (i % 4 != 0) text << i / 10.0 << ',' << i / 10.0 + jitter(i) << '\n';
  }
  folder.write("t.csv", text.str());
  CHECK(folder.json("fit t.csv --target y --terms 'linear(x)' --save m.json")["rows"] == 80);
  folder.write("new.csv", "x\n?\n4\n");
  const std::vector<Numbers> rows = rows_of(folder.run("predict m.json new.csv").out);
  CHECK_THAT(rows.at(0)[0], WithinAbs(30, 0.5));
  CHECK_THAT(rows.at(1)[0], WithinAbs(4, 0.5));
}

TEST_CASE("The report has the numbers of lme4's model of sleepstudy", "[command]") {
  const Folder folder;
  folder.write("days.csv", "Days,Subject\n2,308\n5,308\n");
  const std::string command =
      "fit '" + support::shared_file("data/grouped/sleepstudy.csv") +
      "' --target Reaction --terms 'fixed(Days) + factor(Subject, slopes=[Days])'";
  const Json fit = folder.json(command + " --save m.json --difference days.csv");
  check_close(fit["estimates"][1]["weight"], 10.467286, 1e-6);
  check_close(fit["estimates"][1]["standard_error"], 1.54579, 1e-4);
  check_close(fit["variance_components"][1]["deviation"], 5.922, 1e-3);
  check_close(fit["correlations"][0]["correlation"], 0.0656, 1e-2);
  REQUIRE(fit["levels"].size() == 36);
  CHECK(fit["levels"][1]["level"] == "308");
  check_close(fit["levels"][1]["effect"], 9.199, 1e-3);
  check_close(fit["differences"][0]["difference"], 3 * (10.467286 + 9.199), 1e-4);
  check_close(rows_of(folder.run("predict m.json days.csv --difference").out).at(1)[0],
              fit["differences"][0]["difference"]);
  CHECK_THAT(folder.run(command).out,
             ContainsSubstring("\nvariance component") && ContainsSubstring("\n308 Days"));

  folder.write("new.csv", "Days\n0\n");
  const Numbers row =
      rows_of(folder.run("predict m.json new.csv --without Subject --band").out).at(0);
  check_close(row[0], 251.4051, 1e-6);
  check_close(row.at(5) - row[0], 2 * 6.824556, 0.06);  // about two of the intercept's errors
}

}  // namespace command_families_test
