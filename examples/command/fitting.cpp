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

SavedColumns columns_of(const Dataset& data, const Request& request) {
  SavedColumns columns{{}, data.target()};
  for (std::size_t j = 0; j < data.inputs().size(); ++j) {
    ev::Input& input = columns.inputs.emplace_back(ev::Input{data.inputs()[j]});
    input.lowest = data.extents()[j].lower;
    input.highest = data.extents()[j].upper;
    input.unit = data.encoder(j).input().unit;
  }
  if (request.weights) columns.precisions = data.column(*data.shape().weight()).name;
  if (request.exposure) columns.exposure = data.column(data.shape().size()).name;
  if (request.trials) columns.trials = data.column(data.shape().size()).name;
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
  check_outputs(request);
  Console console;
  Training training(request, console);
  Dataset& data = training.data();
  const Plan& plan = training.plans()[0];
  const SavedModel saved{training.fit(plan), columns_of(data, request)};
  // Files come first: a reader such as `head` may close standard output, which ends the program.
  const bool is_whole = !StopRequest::is_made();
  if (request.save && is_whole) save_model(saved, *request.save);
  const bool lacks_picture = request.plot && is_whole &&
                             !draw_fit(saved.model, plan.design ? plan.formula : "all terms", data,
                                       *request.plot, console);
  const Checks checks(saved.model, plan, data, request, console);
  FitReport report(saved.model, plan, data, request, checks);
  if (request.difference) report.add_differences(saved, console);
  report.print(request.json, console, checks.warnings);
  if (!is_whole)
    throw Interrupted(
        "stopped by Ctrl-C: the report is of the fit so far, and no file was written");
  if (lacks_picture) fail("the picture was not drawn");
}

void run_compare(const Request& request) {
  if (request.bases.empty() && request.terms.empty() && request.priors.size() < 2) {
    fail("compare needs the models to rank: give --basis or --terms for each (see --help)");
  }
  Console console;
  Training training(request, console);
  const Ranking ranking(training, request, console);
  Report report;
  describe_data(training.data(), request, report);
  ranking.describe(report);
  report.print(request.json, console);
}

}  // namespace command
