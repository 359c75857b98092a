// The evidence command: runs what the arguments ask for. docs/command.md is the manual.

#include "command/arguments.hpp"
#include "command/help.hpp"

#include <evidence/version.hpp>

#include <iostream>
#include <new>

namespace {

int run(int argc, char** argv) {
  command::Request request;
  CLI::App app("Bayesian linear regression that sets its own regularisation.", "evidence");
  app.require_subcommand(0, 1);
  CLI::App* fit = app.add_subcommand("fit", "Fit a table, and report alpha, beta and the weights");
  CLI::App* predict = app.add_subcommand("predict", "Write a saved model's predictions as CSV");
  CLI::App* score = app.add_subcommand("score", "Measure a saved model on rows that have targets");
  CLI::App* compare = app.add_subcommand("compare", "Rank bases or terms by their evidence");
  CLI::App* validate =
      app.add_subcommand("validate", "Refit on folds, and score the rows left out");
  const CLI::Option* version = app.add_flag("--version", "Print the version and exit");
  command::Arguments(*score, request).for_score();
  command::Arguments(*fit, request).for_fit();
  command::Arguments(*predict, request).for_predict();
  command::Arguments(*compare, request).for_compare();
  command::Arguments(*validate, request).for_validate();
  const auto help = [&] {
    using namespace command::help;
    const std::string more = fit->parsed()        ? std::string(models) + fit_examples
                             : compare->parsed()  ? std::string(models) + compare_examples
                             : validate->parsed() ? std::string(models) + validate_examples
                             : predict->parsed()  ? predict_examples
                             : score->parsed()    ? score_examples
                                                  : overview;
    const std::string options = app.help();
    return options.substr(0, options.find_last_not_of(" \n") + 1) + "\n\n" + more;
  };
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success&) {
    std::cout << help();
    return 0;
  } catch (const CLI::ParseError& error) {
    command::fail(error.what(), " (see --help)");
  }

  request.validates = validate->parsed();
  if (request.is_auto && request.terms.empty() && request.bases.empty()) request.terms = {"auto"};
  if (version->count() > 0) {
    std::cout << "evidence " EVIDENCE_VERSION_STRING "\n";
  } else if (score->parsed()) {
    command::run_score(request);
  } else if (fit->parsed()) {
    command::run_fit(request);
  } else if (predict->parsed()) {
    command::run_predict(request);
  } else if (validate->parsed()) {
    command::run_validate(request);
  } else if (compare->parsed()) {
    command::run_compare(request);
  } else {
    std::cerr << help();
    return 1;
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
