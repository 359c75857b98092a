// The commands that fit a table: fit and compare.

#include "command/picture.hpp"
#include "command/ranking.hpp"
#include "command/saved_model.hpp"

#include <filesystem>

namespace command {
namespace {

namespace fs = std::filesystem;

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored) ||
         fs::absolute(a).lexically_normal() == fs::absolute(b).lexically_normal();
}

/// Finds out before the fit, which may be long, that its result has nowhere to go.
void check_output(const char* option, const fs::path& path, const Request& request) {
  if (path.empty() || path == "-") fail(option, " needs the name of a file");
  if (is_same_file(path, request.file == "-" ? "/dev/stdin" : request.file)) {
    fail(option, " names the input file, which it would overwrite: ", path.string());
  }
  if (fs::is_directory(path)) fail(option, " needs a file, but ", path.string(), " is a folder");
  if (path.has_parent_path() && !fs::is_directory(path.parent_path())) {
    fail(option, ": there is no folder ", path.parent_path().string());
  }
}

/// Refuses options that the models asked for would ignore.
void check_models(const Request& request) {
  const bool has_ard = std::count(request.priors.begin(), request.priors.end(), "ard") > 0;
  if (has_ard && (request.alpha || request.method != "global")) {
    fail("--prior ard has a search of its own, and takes no --alpha or --method");
  }
  if (request.threshold && !has_ard) fail("--threshold needs --prior ard");
  const bool has_only_terms = !request.terms.empty() && request.bases.empty();
  const auto refuse_if = [&](bool is_barred, const char* option) {
    if (is_barred)
      fail(has_only_terms || request.noise == "even" ? "--terms" : "--noise", " takes no ", option);
  };
  refuse_if(has_only_terms && has_ard, "--prior ard: each term has a prior of its own");
  refuse_if(has_only_terms && !request.ranges.empty(), "--range");
  refuse_if(has_only_terms && !request.standardize, "--no-standardize");
  if (request.terms.empty() && request.noise == "even") return;
  refuse_if(has_ard && request.noise != "even", "--prior ard");
  refuse_if(request.alpha.has_value(), "--alpha");
  refuse_if(request.beta.has_value(), "--beta");
  refuse_if(request.method != "global", "--method");
  refuse_if(request.intercept != "flat", "--intercept but flat");
}

SavedColumns columns_of(Dataset& data, const Request& request) {
  SavedColumns columns{data.target(), data.inputs(), data.extents()};
  for (std::size_t j = 0; j < data.inputs().size(); ++j)
    columns.signs.push_back(data.column(j).sign);
  if (request.weights) columns.precisions = data.weights();
  columns.typical_precision = data.typical_precision();
  columns.date_format = request.table.date_format;
  return columns;
}

void check_outputs(const Request& request) {
  if (request.save) check_output("--save", *request.save, request);
  if (request.plot) {
    check_output("--plot", *request.plot, request);
    plot::format_of(*request.plot);
  }
  if (request.save && request.plot && is_same_file(*request.save, *request.plot)) {
    fail("--save and --plot name the same file");
  }
}

}  // namespace

void run_fit(const Request& request) {
  check_models(request);
  check_outputs(request);
  Console console;
  Training training(request, console);
  Dataset& data = training.data();
  const Plan& plan = training.plans()[0];
  const AnyModel model = training.fit(plan);
  const auto* additive = std::get_if<AdditiveModel>(&model);
  const auto discounted =
      data.lines_of(additive ? additive->discounted_rows() : std::vector<Index>{});
  // Files come first: a reader such as `head` may close standard output, which ends the program.
  const bool is_whole = !StopRequest::is_made();
  if (request.save && is_whole) save_model(model, columns_of(data, request), *request.save);
  const bool lacks_picture = request.plot && is_whole &&
                             !draw_fit(model, plan.design ? plan.formula : "all terms", data,
                                       discounted, *request.plot, console);
  const Checks checks(model, plan, training, request, console);
  const Report report(model, plan, data, request, checks.accuracy(), discounted);
  if (!request.json) print(report.text());
  for (const std::string& warning : checks.warnings()) console.warn(warning);
  if (request.json) print_json(report.json(), console);
  if (!is_whole)
    throw Interrupted(
        "stopped by Ctrl-C: the report is of the fit so far, and no file was written");
  if (lacks_picture) fail("the picture was not drawn");
}

void run_compare(const Request& request) {
  if (request.bases.empty() && request.terms.empty() && request.priors.size() < 2) {
    fail("compare needs the models to rank: give --basis or --terms for each (see --help)");
  }
  check_models(request);
  Console console;
  Training training(request, console);
  const Ranking ranking(training, request, console);
  Facts facts;
  Json json;
  describe_data(training.data(), request, facts, json);
  const std::string table = ranking.describe(facts, json);
  if (request.json) return print_json(std::move(json), console);
  print(facts.text() + table);
}

}  // namespace command
