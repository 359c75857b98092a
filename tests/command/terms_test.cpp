#include "command_support.hpp"
#include "support/shared_data.hpp"

#include <csignal>

namespace command_terms_test {

using namespace command_support;

const double two_pi = 2 * std::acos(-1.0);

/// y = sin(2 x) + 2, 0 or -2 by site + 1 if open, with a little noise.
std::string trial(int rows) {
  std::ostringstream text;
  text << "name,x,site,open,y\n";
  for (int i = 0; i < rows; ++i) {
    const double x = 2 * std::sin(i);
    const char* site = i % 3 == 0 ? "north" : i % 3 == 1 ? "=mid" : "\"south, far\"";
    text << "row" << i << ',' << x << ',' << site << (i % 2 == 0 ? ",TRUE," : ",FALSE,")
         << std::sin(2 * x) + 2 - 2 * (i % 3) + (i % 2 == 0 ? 1 : 0) + jitter(i) / 10 << '\n';
  }
  return text.str();
}

TEST_CASE("Terms fit text and flags, and a saved model knows its levels", "[command]") {
  const Folder folder;
  folder.write("t.csv", trial(150));
  const std::string command =
      "fit t.csv --target y --terms 'smooth(2) + factor(site) + fixed(open)'";
  const Json fit = folder.json(command + " --save m.json");
  check_close(fit["noise_deviation"], 0.0707, 0.15);
  CHECK(fit["inputs"] == Json{"x", "site", "open"});
  CHECK(fit["names"] == Json{"open"});
  check_close(fit["weights"][0], 1, 0.05);
  CHECK(fit["terms"][1]["term"] == "factor(site)");
  check_close(fit["terms"][1]["gamma"], 2, 0.01);
  CHECK_THAT(folder.run(command).out, ContainsSubstring("\nfactor(site) "));

  folder.write("new.csv", "site,open,x\n\"south, far\",false,0\n=mid,1,0\nwest,false,0\n");
  const Outcome outcome = folder.run("predict m.json new.csv");
  const std::vector<Numbers> rows = rows_of(outcome.out);
  CHECK_THAT(rows.at(0)[0], WithinAbs(-2, 0.1));
  CHECK_THAT(rows.at(1)[0], WithinAbs(1, 0.1));
  CHECK(rows.at(2)[1] > 10 * rows[0][1]);
  CHECK_THAT(outcome.err,
             ContainsSubstring("new level") && ContainsSubstring("line 4, \"site\" is \"west\""));
  CHECK_THAT(folder.run("predict m.json new.csv --with-inputs").out,
             ContainsSubstring(",\"'=mid\","));

  folder.run("fit t.csv --target y --terms 'factor(site)' --save m.json");
  folder.write("new.csv", "site\nnorth\n");
  CHECK_THAT(rows_of(folder.run("predict m.json new.csv").out).at(0)[0], WithinAbs(2.5, 0.3));
}

TEST_CASE("Dates take named periods, in ISO form or by a format", "[command]") {
  const Folder folder;
  std::ostringstream iso("day,y\n", std::ios::ate);
  std::ostringstream local("day,y\n", std::ios::ate);
  for (int i = 0; i < 62; ++i) {  // July and August
    const double y = std::sin(two_pi * i / 7) + jitter(i) / 20;
    iso << "2024-0" << 7 + i / 31 << (i % 31 < 9 ? "-0" : "-") << 1 + i % 31 << ',' << y << '\n';
    local << 1 + i % 31 << '/' << 7 + i / 31 << "/2024," << y << '\n';
  }
  folder.write("iso.csv", iso.str());
  folder.write("local.csv", local.str());
  const std::string terms = " --target y --terms 'periodic(day, period=week)'";
  folder.refuses("fit local.csv" + terms, "--date-format");
  check_close(
      folder.json("fit local.csv --date-format %d/%m/%Y --save m.json" + terms)["log_evidence"],
      folder.json("fit iso.csv" + terms)["log_evidence"]);
  folder.write("new.csv", "day\n2/9/2024\n3/9/2024\n");  // days 63 and 64
  CHECK_THAT(rows_of(folder.run("predict m.json new.csv").out).at(1)[0],
             WithinAbs(std::sin(two_pi / 7), 0.05));
  CHECK_THAT(folder.run("predict m.json new.csv --with-inputs").out, EndsWith(",2024-09-03\n"));
}

TEST_CASE("Chosen terms leave out identifiers, and can be pasted back", "[command]") {
  const Folder folder;
  folder.write("t.csv", trial(120));
  const Json chosen = folder.json("fit t.csv --target y --terms auto");
  CHECK_THAT(chosen["notes"].dump(), ContainsSubstring("identifies the rows"));
  check_close(chosen["noise_deviation"], 0.0707, 0.2);
  const Json pasted =
      folder.json("fit t.csv --target y --terms '" + chosen["formula"].get<std::string>() + "'");
  check_close(pasted["log_evidence"], chosen["log_evidence"], 1e-3);
}

TEST_CASE("Robust noise discounts a wild row, with or without terms", "[command]") {
  const Folder folder;
  folder.write("t.csv", csv("x,y", 60, [](double i) {
                 return Numbers{i, 2 + i + jitter(i) / 10 + (i == 20 ? 30 : 0)};
               }));
  for (const std::string model :
       {"", "--terms 'fixed(x)'", "--basis polynomial:1 --no-standardize"}) {
    CAPTURE(model);
    const Json fit = folder.json("fit t.csv --target y --noise robust " + model);
    CHECK(fit["discounted_lines"] == Json{22});
    CHECK(fit["noise"] == "robust");
    check_close(fit["intercept"], 2, 0.05);
    check_close(fit["weights"].back(), 1, 0.01);
  }
}

TEST_CASE("A long table of levels gives the fit of its counted rows, even from a pipe",
          "[command]") {
  const Folder folder;
  std::string counted = "site,y,n\n";
  std::string repeated = "site,y\n";
  for (int i = 0; i < 40; ++i) {  // The last levels come after the rows that are kept in memory.
    const std::string row = "s" + std::to_string(i / 2) + ',' + std::to_string(i / 2 % 5 + i % 2);
    counted += row + ",15000\n";
    for (int copy = 0; copy < 15'000; ++copy) repeated += row + '\n';
  }
  folder.write("short.csv", counted);
  folder.write("long.csv", repeated);
  const std::string options = " --target y --terms 'factor(site)' --save m.json";
  const double expected = folder.json("fit short.csv --counts n" + options)["log_evidence"];
  for (const std::string source : {"long.csv", "- < long.csv"}) {
    check_close(folder.json("fit " + source + options)["log_evidence"], expected);
    check_close(rows_of(folder.run("predict m.json short.csv").out).back()[0], 4.5, 1e-3);
  }
}

TEST_CASE("Ctrl-C reports the fit so far, and writes no file", "[command]") {
  const Folder folder;
  folder.write("m.json", "old");
  const std::string rows = wave(1000, "");
  std::string table = "x,y";
  for (int copy = 0; copy < 400; ++copy) table.append(rows, 0, rows.size() - 1);
  folder.write("long.csv", table);
  // The pipe takes its last rows only once the fit has begun, and ends only after the signal.
  const auto before = std::signal(SIGINT, SIG_DFL);
  const Outcome outcome = folder.shell(
      "{ cat long.csv; kill -INT $(cat pid); } | sh -c 'echo $$ > pid; exec \"$0\" \"$@\"' "
      "'" EVIDENCE_COMMAND "' fit - --target y --auto --save m.json");
  std::signal(SIGINT, before);
  CHECK(outcome.status == 130);
  CHECK_THAT(outcome.out, ContainsSubstring("stopped"));
  CHECK(folder.read("m.json") == "old");
}

TEST_CASE("compare ranks terms beside bases, and only what is comparable", "[command]") {
  const Folder folder;
  folder.write("t.csv", trial(90));
  const Json result = folder.json(
      "compare t.csv --target y --basis linear --terms 'fixed(x)' --terms 'smooth(x) + "
      "factor(site)'");
  const Json& ranking = result["ranking"];
  CHECK(ranking.at(0)["terms"] == "smooth(x) + factor(site)");
  check_close(ranking.at(1)["log_evidence"], folder.json("fit t.csv --target y")["log_evidence"]);
  CHECK(ranking.at(2)["probability"].is_null());
  CHECK_THAT(result["warnings"][0].get<std::string>(), StartsWith("fixed(x) cannot be ranked"));
}

TEST_CASE("Bad terms are refused, naming the term and the cause", "[command]") {
  const Folder folder;
  folder.write("t.csv", trial(30));
  const std::vector<std::pair<std::string, std::string>> requests{
      {"--terms 'smoth(x)'", "nearest is \"smooth\""},
      {"--terms 'factor(sight)'", "site"},
      {"--terms 'smooth(site)'", "smooth(site)"},
      {"--terms 'periodic(x, period=year)'", "date"},
      {"--terms 'smooth(y)'", "chosen twice"},
      {"--terms auto --alpha 1", "takes no --alpha"},
      {"--terms auto --basis linear", "excludes"},
      {"--noise robust --prior ard", "takes no --prior ard"},
      {"--noise loud", "uneven"},
      {"--inputs x,site", "--terms"},
  };
  for (const auto& [options, cause] : requests)
    folder.refuses("fit t.csv --target y " + options, cause);
}

TEST_CASE("The picture has a panel for each input and for the noise", "[command]") {
  const Folder folder;
  if (folder.shell("command -v gnuplot").status != 0) SKIP("gnuplot is not installed");
  folder.write("t.csv", trial(90));
  folder.run(
      "fit t.csv --target y --terms 'smooth(x) + factor(site) + factor(open)' --plot "
      "t.svg");
  for (const char* text : {"effect on y", "south, far", "open", "TRUE", "Residuals"}) {
    CHECK_THAT(folder.read("t.svg"), ContainsSubstring(text));
  }
  folder.write("cross.csv", csv("x,g,y", 60, [](double i) {
                 return Numbers{i, std::fmod(i, 2), (std::fmod(i, 2) - 0.5) * i + jitter(i)};
               }));
  folder.run("fit cross.csv --target y --terms 'factor(g, slopes=[x])' --plot cross.svg");
  CHECK_THAT(folder.read("cross.svg"), ContainsSubstring("x, by g"));
  folder.write("fan.csv", csv("x,y", 150, [](double i) {
                 return Numbers{i, std::exp(i / 40) * jitter(i)};
               }));
  folder.run("fit fan.csv --target y --noise uneven --plot fan.svg");
  CHECK_THAT(folder.read("fan.svg"), ContainsSubstring("size of the noise"));
}

TEST_CASE("Numbered subjects give lme4's mixed model", "[command]") {
  const std::string file = support::shared_file("data/grouped/sleepstudy.csv");
  const Json fit =
      Folder().json("fit '" + file + "' --target Reaction --terms 'fixed(Days) + factor(Subject)'");
  check_close(fit["log_evidence"], -893.2325427);
  check_close(fit["terms"][1]["deviation"], 37.123827, 1e-6);
  check_close(fit["deviations"][0], 0.8042214, 1e-6);
}

}  // namespace command_terms_test
