#include "command_support.hpp"
#include "support/shared_data.hpp"

#include <evidence/version.hpp>

namespace command_fit_test {

using namespace command_support;

TEST_CASE("fit gives the textbook posterior at a held alpha and beta", "[command]") {
  const Folder folder;
  folder.write("t.csv", "x,y\n1,2\n2,3\n3,7\n");
  const Json fit =
      folder.json("fit t.csv --target y --alpha 2 --beta 4 --intercept none --no-standardize");
  // x'x = 14, x't = 29 and t't = 62, so A = 2 + 4 * 14.
  check_close(fit["weights"][0], 4 * 29 / 58.0);
  check_close(fit["deviations"][0], 1 / std::sqrt(58.0));
  check_close(fit["gamma"], 56 / 58.0);
  const double misfit = 4 * 62 - 4 * 29 * 4 * 29 / 58.0;
  check_close(fit["log_evidence"],
              (std::log(2 / 58.0) + 3 * std::log(2 / std::acos(-1.0)) - misfit) / 2);
  CHECK(fit["rows"] == 3);
}

TEST_CASE("fit reports weights in the file's units, under their names", "[command]") {
  const Folder folder;
  folder.write("t.csv", plane(200));
  const Json fit = folder.json("fit t.csv --target Y");
  check_close(fit["weights"][0], 2, 0.02);
  check_close(fit["weights"][1], -0.01, 0.02);
  check_close(fit["intercept"], 3, 0.05);
  CHECK(fit["names"] == Json{"a", "b"});
  CHECK(fit["termination"] == "converged");
  CHECK(folder.json("fit t.csv --target 3 --inputs 2,a")["names"] == Json{"b", "a"});
  check_same_fit(fit, folder.json("fit - --target y < t.csv"));
  check_same_fit(fit, folder.json("fit t.csv --target y --method em"));

  const std::string report = folder.run("fit t.csv --target y").out;
  for (const char* text : {"rows             200", "standardized", "alpha", "noise deviation",
                           "log evidence", "converged", "(intercept)", "\nb "}) {
    CHECK_THAT(report, ContainsSubstring(text));
  }
}

TEST_CASE("Scaling makes a fit independent of units, and spares bounded columns", "[command]") {
  const Folder folder;
  const auto in_units = [&](double unit, const std::string& options) {
    folder.write(
        "t.csv", csv("x,z,y", 60, [unit](double i) {
          return Numbers{unit * std::sin(i), i, std::sin(i) + std::cos(i / 9) + jitter(i) / 10};
        }));
    return folder.json("fit t.csv --target y --basis " + options);
  };
  const std::string sum = "linear,input=x+gaussian:6,input=z";
  for (const std::string& basis : {std::string("linear"), std::string("polynomial:2"), sum}) {
    CAPTURE(basis);
    check_close(in_units(1e6, basis)["log_evidence"], in_units(1, basis)["log_evidence"]);
  }
  check_close(in_units(1e6, sum)["weights"][0],
              in_units(1e-6, sum)["weights"][0].get<double>() / 1e12);
  check_same_fit(in_units(1, "gaussian:4"), in_units(1, "gaussian:4 --no-standardize"));

  // A column of deviation 1 is its own standardized form.
  folder.write("t.csv", csv("x,z,y", 60, [](double i) {
                 const double x = 5 + std::pow(-1, i);
                 return Numbers{x, i, x + std::cos(i / 9) + jitter(i) / 10};
               }));
  check_same_fit(folder.json("fit t.csv --target y --basis " + sum),
                 folder.json("fit t.csv --target y --no-standardize --basis " + sum));
}

TEST_CASE("Each basis follows a curve", "[command]") {
  const Folder folder;
  folder.write("t.csv", wave(150));
  for (const std::string basis :
       {"polynomial:7", "legendre:7", "gaussian:9", "gaussian:9,width=0.2", "sigmoid:9",
        "bspline:9", "legendre:1+fourier:2,period=1e+0"}) {
    CAPTURE(basis);
    check_close(folder.json("fit t.csv --target y --basis " + basis)["noise_deviation"], 0.0707,
                0.15);
  }
  const Json fit = folder.json("fit t.csv --target y --basis polynomial:2 --range -1:3");
  CHECK(fit["names"] == Json{"1", "u(x)", "u(x)^2"});
  CHECK(fit["scaling"][0] == "u(x) maps [-1, 3] to [-1, 1]");
}

TEST_CASE("Counts repeat rows, and precisions scale their noise", "[command]") {
  const Folder folder;
  folder.write("counted.csv", "x,y,n\n1,2,2\n2,3,1\n3,7,3\n9,0,0\n");
  folder.write("repeated.csv", "x,y\n1,2\n1,2\n2,3\n3,7\n3,7\n3,7\n");
  for (const std::string basis : {"linear", "linear+gaussian:3 --beta 4"}) {
    check_same_fit(folder.json("fit counted.csv --target y --counts n --basis " + basis),
                   folder.json("fit repeated.csv --target y --basis " + basis));
  }
  folder.write("t.csv", "x,y,p\n1,2,4\n2,3,4\n3,7,4\n4,8,4\n");
  check_close(folder.json("fit t.csv --target y --weights p")["beta"],
              folder.json("fit t.csv --target y --inputs x")["beta"].get<double>() / 4);
  folder.write("t.csv", "x,y,p\n1,2,4\n2,3,-4\n3,7,4\n");
  folder.refuses("fit t.csv --target y --weights p", "line 3, column \"p\"");
}

TEST_CASE("A table too long to keep gives the fit of its counted rows", "[command]") {
  const Folder folder;
  const auto row = [](double i) {
    return Numbers{i, std::round(30 * std::sin(i / 8) + 9 * jitter(i))};
  };
  folder.write("long.csv",
               csv("x,y", 250'000, [&](double i) { return row(std::floor(i / 5000)); }));
  folder.write("short.csv", csv("x,y,n", 50, [&](double i) {
                 return Numbers{i, row(i)[1], 5000};
               }));
  const std::string options = " --target y --basis ";
  for (const std::string basis : {"linear", "linear+legendre:3"}) {
    check_same_fit(folder.json("fit long.csv" + options + basis),
                   folder.json("fit short.csv --counts n" + options + basis));
  }
  check_same_fit(folder.json("fit - --range 0:49 < long.csv" + options + "bspline:6"),
                 folder.json("fit short.csv --counts n" + options + "bspline:6"));
  check_same_fit(folder.json("fit - < long.csv" + options + "bspline:6"),
                 folder.json("fit short.csv --counts n" + options + "bspline:6"));
  const Json checked = folder.json("fit long.csv --target y");
  CHECK_THAT(checked["warnings"].dump(), ContainsSubstring("Correlated residuals"));
  CHECK_THAT(checked["notes"].dump(), ContainsSubstring("of the 250000 rows"));
  check_close(checked["leave_one_out"]["rmse"], checked["noise_deviation"], 0.02);
  check_close(folder.json("fit long.csv --prior ard --target y")["beta"],
              folder.json("fit short.csv --prior ard --target y --counts n")["beta"], 1e-6);
}

TEST_CASE("ARD prunes an input that explains nothing", "[command]") {
  const Folder folder;
  folder.write("t.csv", "a,b,y\n1,1,1.1\n1,-1,1.1\n2,1,1.9\n2,-1,1.9\n3,1,3.2\n3,-1,3.2\n");
  const Json fit = folder.json("fit t.csv --target y --prior ard");
  check_close(fit["weights"][0], 1.05, 0.02);
  CHECK(fit["weights"][1] == 0);
  CHECK(fit["alpha"][1] == "inf");
}

TEST_CASE("Warnings and notes go to standard error, and into the JSON", "[command]") {
  const Folder folder;
  folder.write("t.csv", "who,x,y\nann,1,2\nbob,2,4\ncy,?,5\ndee,4,8\neve,5,10\n");
  folder.refuses("fit t.csv --target y", "line 4");
  const Outcome outcome = folder.run("fit t.csv --target y --drop-missing --json");
  const Json fit = Json::parse(outcome.out);
  CHECK(fit["beta"] == "inf");
  CHECK(fit["dropped_rows"] == 1);
  CHECK(fit["notes"].size() == 2);
  CHECK_THAT(fit["warnings"][0].get<std::string>(), StartsWith("No noise"));
  CHECK_THAT(outcome.err, ContainsSubstring("warning: No noise") && ContainsSubstring("\"who\""));

  folder.write("t.csv", wave(100));
  CHECK_THAT(folder.run("fit t.csv --target y").err, ContainsSubstring("Correlated residuals"));
}

TEST_CASE("compare ranks bases by the evidence that fit reports", "[command]") {
  const Folder folder;
  folder.write("t.csv", wave(60));
  const std::string bases =
      " --target y --basis linear --basis fourier:1,period=1 --basis legendre:5";
  const Json ranking = folder.json("compare - < t.csv" + bases)["ranking"];
  REQUIRE(ranking.size() == 3);
  CHECK(ranking[0]["basis"] == "fourier:1,period=1");
  CHECK(ranking[2]["basis"] == "linear");
  check_close(ranking[1]["log_evidence"],
              folder.json("fit t.csv --target y --basis legendre:5")["log_evidence"]);
  const std::string table = folder.run("compare t.csv" + bases).out;
  CHECK(table.find("\nfourier") < table.find("\nlegendre"));

  folder.write("t.csv", csv("x,y", 9, [](double i) { return Numbers{i, i * i}; }));
  const Json exact = folder.json("compare t.csv --target y --basis polynomial:2 --basis linear");
  CHECK(exact["ranking"][1]["probability"].is_null());
  CHECK_THAT(exact["warnings"][0].get<std::string>(), StartsWith("polynomial:2 cannot be ranked"));
}

TEST_CASE("Bad requests are refused, and leave files alone", "[command]") {
  const Folder folder;
  folder.write("t.csv", plane(20));
  const std::vector<std::pair<std::string, std::string>> requests{
      {"--basis wavelet:3", "the choices are"},
      {"--basis polynomial", "needs its degree"},
      {"--basis polynomial:2.5", "whole number"},
      {"--basis linear+", "there is no basis"},
      {"--basis fourier:2", "needs a period"},
      {"--basis gaussian:3,period=1", "takes width=W"},
      {"--basis gaussian:99999999999", "100000"},
      {"--basis gaussian:1000", "at most 100000 functions"},
      {"--basis linear,input=b --inputs a", "not among the inputs"},
      {"--basis linear --basis linear", "--basis"},
      {"--range 1:0", "LOW below HIGH"},
      {"--range 0:1,0:1,0:1", "3 ranges for 2 inputs"},
      {"--alpha 0", "--alpha must be above 0"},
      {"--beta nan", "--beta must be a finite number"},
      {"--method newton", "fixed_point"},
      {"--prior ard --alpha 1", "--prior ard"},
      {"--threshold 3", "needs --prior ard"},
      {"--prior ard --threshold -1", "at least 0"},
      {"--weights a --counts b", "excludes"},
      {"--save ./t.csv", "input file"},
      {"--save no/m.json", "no folder"},
      {"--plot p.gif", ".png or .svg"},
      {"--plot p.svg --save p.svg", "same file"},
  };
  for (const auto& [options, cause] : requests)
    folder.refuses("fit t.csv --target y " + options, cause);
  folder.refuses("fit - --target y --save t.csv < t.csv", "input file");
  folder.refuses("fit t.csv", "--target");
  folder.refuses("fit absent.csv --target y", "absent.csv");
  if (std::filesystem::exists("/dev/full"))
    folder.refuses("fit t.csv --target y > /dev/full", "cannot write");
  CHECK(folder.read("t.csv") == plane(20));
  CHECK_THAT(folder.run("fit --help").out,
             ContainsSubstring("\n  linear                 the inputs"));
  CHECK(folder.run("--version").out == "evidence " EVIDENCE_VERSION_STRING "\n");
}

TEST_CASE("Layout options reach the reader", "[command]") {
  const Folder folder;
  folder.write("clean.csv", "x,y\n1.5,2\n2.5,3\n3.5,7\n");
  folder.write("t.txt", "1 2 3\nx\ty\n1,500\t2\n2,500\t3\n3,500\t7\n");
  check_same_fit(
      folder.json(
          "fit t.txt --target y --delimiter tab --decimal , --skip 1 --header --no-row-labels"),
      folder.json("fit clean.csv --target y"));
}

TEST_CASE("Pictures keep names as text, for one input or several", "[command]") {
  const Folder folder;
  if (folder.shell("command -v gnuplot").status != 0) SKIP("gnuplot is not installed");
  folder.write("one.csv", wave(20, "`echo x`,y"));
  folder.write("two.csv", plane(20));
  folder.json("fit one.csv --target y --basis gaussian:5 --plot one.svg");
  folder.json("fit two.csv --target y --prior ard --plot two.svg");
  CHECK_THAT(folder.read("one.svg"), ContainsSubstring("`echo x`"));
  CHECK_THAT(folder.read("two.svg"), ContainsSubstring("fitted y"));
}

TEST_CASE("A nearly flat prior gives PRML's table 1.1", "[command]") {
  const std::string file = support::shared_file("data/curvefitting.txt");
  const Json fit = Folder().json(
      "fit '" + file +
      "' --target 2 --basis polynomial:3 --no-standardize --intercept none --alpha 1e-9 --beta 11");
  const Numbers book{0.31, 7.99, -25.43, 17.37};
  for (std::size_t j = 0; j < book.size(); ++j)
    CHECK_THAT(fit["weights"][j].get<double>(), WithinAbs(book[j], 0.005));
}

}  // namespace command_fit_test
