// The evidence command: runs what the arguments ask for. docs/command.md is the manual.

#include "command/arguments.hpp"
#include "command/help.hpp"

#include <evidence/version.hpp>

#include <iostream>
#include <new>

namespace {

using namespace command;

struct Command {
  const char* name;
  const char* summary;
  void (Arguments::*declare)();
  void (*run)(const Request&);
  const char* models;
  const char* examples;
};

constexpr Command commands[] = {
    {"fit", "Fit a table, and report the model", &Arguments::for_fit, run_fit, help::models,
     help::fit_examples},
    {"predict", "Write a saved model's predictions as CSV", &Arguments::for_predict, run_predict,
     "", help::predict_examples},
    {"score", "Measure a saved model on rows that have targets", &Arguments::for_score, run_score,
     "", help::score_examples},
    {"validate", "Refit on folds, and score the rows left out", &Arguments::for_validate,
     run_validate, help::models, help::validate_examples},
    {"compare", "Rank bases or terms by their evidence", &Arguments::for_compare, run_compare,
     help::models, help::compare_examples}};

int run(int argc, char** argv) {
  Request request;
  CLI::App app("Bayesian linear regression that sets its own regularisation.", "evidence");
  app.require_subcommand(0, 1);
  const CLI::Option* version = app.add_flag("--version", "Print the version and exit");
  for (const Command& each : commands)
    (Arguments(*app.add_subcommand(each.name, each.summary), request).*each.declare)();
  bool asks_help = false;
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success&) {
    asks_help = true;
  } catch (const CLI::ParseError& error) {
    fail(error.what(), " (see --help)");
  }
  const Command* chosen = nullptr;
  for (const Command& each : commands) chosen = app.got_subcommand(each.name) ? &each : chosen;
  request.validates = app.got_subcommand("validate");
  if (request.is_auto && request.terms.empty() && request.bases.empty()) request.terms = {"auto"};
  if (version->count() > 0) {
    std::cout << "evidence " EVIDENCE_VERSION_STRING "\n";
  } else if (chosen != nullptr && !asks_help) {
    chosen->run(request);
  } else {
    const std::string options = app.help();
    (asks_help ? std::cout : std::cerr)
        << options.substr(0, options.find_last_not_of(" \n") + 1) << "\n\n"
        << (chosen != nullptr ? concat(chosen->models, chosen->examples) : help::overview);
    return asks_help ? 0 : 1;
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const command::Interrupted& stop) {
    std::cerr << "error: " << stop.what() << '\n';
    return 130;  // as a shell reports Ctrl-C
  } catch (const std::bad_alloc&) {
    std::cerr << "error: out of memory: use fewer inputs or a smaller basis\n";
  } catch (const std::exception& error) {
    std::cerr << "error: " << command::printable(error.what()) << '\n';
  }
  return 1;
}
