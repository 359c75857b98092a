// The evidence command: its arguments. docs/command.md is the manual.

#include "command/request.hpp"
#include "command/words.hpp"

#include <CLI/CLI.hpp>
#include <evidence/version.hpp>

#include <functional>
#include <iostream>
#include <new>

namespace {

using command::Request;
using Text = const std::string&;

constexpr const char* fit_examples = R"(Examples:
  evidence fit wine.csv --target quality --save wine.json
  evidence fit cars.csv --target mpg --auto --plot effects.png
  evidence fit trial.csv --target y --terms 'smooth(dose) + factor(site)' --noise robust
  evidence fit curve.txt --target 2 --basis gaussian:20 --plot curve.png
  evidence fit co2.csv --target ppm --inputs year --basis legendre:2+fourier:2,period=1
  zcat big.csv.gz | evidence fit - --target y --prior ard --json
)";

constexpr const char* predict_examples = R"(Examples:
  evidence predict wine.json new.csv > predictions.csv
  evidence predict curve.json grid.csv --exact --level 0.9 --with-inputs
)";

constexpr const char* score_examples = R"(Example:
  evidence score wine.json held_out.csv --json
)";

constexpr const char* compare_examples = R"(Examples:
  evidence compare trial.csv --target y --terms 'linear(dose)' --terms 'smooth(dose)'
  evidence compare curve.txt --target 2 --basis linear --basis polynomial:3 --basis gaussian:9
)";

constexpr const char* basis_help = R"(A column is a name, or a number counted from 1.

A basis is one of these, or several joined by +:
  linear                 the inputs themselves
  polynomial:DEGREE      all products of the inputs up to that degree
  legendre:DEGREE        orthogonal polynomials of each input
  gaussian:COUNT         bumps along each input's range, on a grid; takes ,width=W
  sigmoid:COUNT          steps along each input's range; takes ,width=W
  bspline:COUNT          cubic splines along each input's range
  fourier:COUNT,period=P cosines and sines of each input
Adding ,input=COLUMN keeps a part to that input.

Terms are joined by +, and a:b is the product of two. Each has a prior of its own:
  fixed(x, ...)          slopes that are not shrunk
  linear(x, ...)         slopes that are
  factor(x)              an offset for each level of text, flags or numbers
  smooth(x)              a curve; takes size=N
  periodic(x, period=P)  a curve that repeats; for dates P may be day, week or year
  walk(x)                a random walk, for a series that drifts
  surface(x, z, ...)     a smooth function of several inputs
A name with spaces or signs goes in backquotes.

)";

constexpr const char* overview = R"(Examples:
  evidence fit wine.csv --target quality --save wine.json
  evidence fit cars.csv --target mpg --auto --plot effects.png
  evidence predict wine.json new.csv > predictions.csv
  evidence score wine.json held_out.csv
  evidence compare curve.txt --target 2 --basis polynomial:3 --basis gaussian:9

For a command's options, run it with --help.
)";

/// Declares the options of one command, under headings.
class Options {
 public:
  Options(CLI::App& app, Request& request) : app_(app), request_(request) {}

  void for_fit() {
    training_data();
    model("");
    for (const char* once : {"--basis", "--terms", "--prior"}) {
      app_.get_option(once)->multi_option_policy(CLI::MultiOptionPolicy::Throw);
    }
    app_.get_option("--terms")->excludes("--basis");
    heading_ = "Model";
    flag("--auto", "choose the terms and the noise: --terms auto --noise auto",
         [&r = request_] {
           r.terms = {"auto"};
           r.noise = "auto";
         })
        ->excludes("--terms")
        ->excludes("--noise")
        ->excludes("--basis");
    heading_ = "Output";
    json();
    value("--save", "MODEL", "save the model, for predict",
          [&r = request_](Text path) { r.save = path; });
    value("--plot", "PICTURE", "draw the fit as .png or .svg, with gnuplot",
          [&r = request_](Text path) { r.plot = path; });
    layout();
  }

  void for_compare() {
    training_data();
    model("; repeat this for each to rank");
    heading_ = "Output";
    json();
    layout();
  }

  void for_predict() {
    saved_model();
    flag("--with-inputs", "add the inputs to each row", [&r = request_] { r.with_inputs = true; });
    layout();
  }

  void for_score() {
    saved_model();
    json();
    heading_ = "Columns";
    value("--target", "COLUMN", "what was predicted (default: by its saved name)",
          [&r = request_](Text name) { r.target = name; });
    layout();
  }

 private:
  void saved_model() {
    app_.add_option("MODEL", request_.model, "a saved model")->type_name("")->required();
    columns("the model's inputs, in its order (default: by their saved names)");
    heading_ = "Output";
    value("--level", "P", "the probability within the interval (default: 0.95)",
          [&r = request_](Text typed) {
            r.level = command::positive_number("--level", typed);
            if (r.level >= 1)
              command::fail("--level must be below 1, such as 0.95, but is ", typed);
          });
    either("--exact", "integrate over alpha and beta (default if N - gamma < 50)", "--plug-in",
           "take the best alpha and beta as known", request_.exact);
  }

  void columns(Text inputs_help) {
    app_.add_option("FILE", request_.file, "a table, or - for standard input")
        ->type_name("")
        ->required();
    heading_ = "Columns";
    repeated("--inputs", "A,B,...", inputs_help, [&r = request_](Text list) {
      for (Text name : command::split(list, ",")) r.inputs.push_back(name);
    });
    value("--weights", "COLUMN", "precisions: a row's noise variance is 1 / (beta * weight)",
          [&r = request_](Text name) { r.weights = name; });
    flag("--drop-missing", "leave out rows with a missing or malformed cell",
         [&r = request_] { r.table.drop_missing = true; });
  }

  void training_data() {
    heading_ = "Columns";
    value("--target", "COLUMN", "what to predict", [&r = request_](Text name) {
      r.target = name;
    })->required();
    columns("what to predict it from (default: all other columns of numbers)");
    value("--counts", "COLUMN", "how many times each row occurred", [&r = request_](Text name) {
      r.counts = name;
    })->excludes("--weights");
  }

  void model(Text repeats) {
    heading_ = "Model";
    repeated("--basis", "BASIS", "a basis from the list below (default: linear)" + repeats,
             [&r = request_](Text text) { r.bases.push_back(text); });
    repeated("--terms", "TERMS", "a sum of the terms below, or auto to choose them" + repeats,
             [&r = request_](Text text) { r.terms.push_back(text); });
    value("--noise", "NAME",
          "what to learn of the noise: even, uneven, robust, both, auto (default: even)",
          [&r = request_](Text typed) {
            r.noise = one_of("--noise", typed == "automatic" ? "auto" : typed,
                             {"even", "uneven", "robust", "both", "auto"});
          });
    repeated("--range", "LOW:HIGH",
             "where to lay the basis (default: over the data); once, or for each input",
             [&r = request_](Text text) { add_ranges(text, r); });
    flag("--no-standardize", "use linear columns and a polynomial's inputs as they are",
         [&r = request_] { r.standardize = false; });
    choice("--intercept", request_.intercept, {"flat", "centered", "none"},
           "the kind of intercept");
    choice("--method", request_.method, {"global", "fixed_point", "em", "large_sample"},
           "how to maximise the evidence");
    value("--alpha", "A", "hold the weights' precision at A",
          [&r = request_](Text typed) { r.alpha = command::positive_number("--alpha", typed); });
    value("--beta", "B", "hold the noise's precision at B",
          [&r = request_](Text typed) { r.beta = command::positive_number("--beta", typed); });
    repeated("--prior", "NAME",
             "one alpha, or one for each weight: shared, ard (default: shared)" + repeats,
             [&r = request_](Text typed) {
               r.priors.push_back(one_of("--prior", typed, {"shared", "ard"}));
             });
    value("--threshold", "NATS",
          "under --prior ard, keep a weight only if it adds this much evidence",
          [&r = request_](Text typed) {
            r.threshold = command::finite_number("--threshold", typed);
            if (*r.threshold < 0) command::fail("--threshold must be at least 0, but is ", typed);
          });
  }

  void json() {
    flag("--json", "print one JSON object in place of the report",
         [&r = request_] { r.json = true; });
  }

  void layout() {
    heading_ = "Layout, for a file that can be read in two ways";
    command::TableOptions& table = request_.table;
    value("--delimiter", "C", "what separates fields: a character, tab or space",
          [&table](Text typed) {
            table.delimiter = typed == "tab" || typed == "\\t" ? '\t'
                              : typed == "space"               ? ' '
                                                               : character("--delimiter", typed);
          });
    value("--decimal", "C", "the decimal mark, . or ,",
          [&table](Text typed) { table.decimal = character("--decimal", typed); });
    value("--encoding", "NAME", "such as UTF-16 or windows-1252 (default: UTF-8)",
          [&table](Text name) { table.encoding = name; });
    value("--date-format", "FORMAT", "for dates that are not like 2024-01-31, such as %d/%m/%Y",
          [&table](Text format) { table.date_format = format; });
    value("--skip", "N", "the table starts after N lines", [&table](Text typed) {
      table.skip = command::whole_number("--skip", typed, 0, 1'000'000'000);
    });
    either("--header", "the first line is names", "--no-header", "the first line is data",
           table.header);
    either("--row-labels", "each row starts with a label", "--no-row-labels",
           "each row starts with data", table.row_labels);
  }

  static char character(Text option, Text typed) {
    if (typed.size() != 1)
      command::fail(option, " must be one character, but is ", command::in_quotes(typed));
    return typed[0];
  }

  static void add_ranges(Text text, Request& request) {
    const command::Strings ends = command::split(text, ":,");
    if (ends.size() % 2 != 0)
      command::fail("--range must be LOW:HIGH, but is ", command::in_quotes(text));
    for (std::size_t i = 0; i < ends.size(); i += 2) {
      const double lower = command::finite_number("the low end of --range", ends[i]);
      const double upper = command::finite_number("the high end of --range", ends[i + 1]);
      if (lower >= upper) command::fail("--range must have LOW below HIGH, but is ", text);
      request.ranges.push_back({lower, upper});
    }
  }

  CLI::Option* value(Text name, Text placeholder, Text help,
                     const std::function<void(Text)>& take) {
    const auto take_each = [take](const CLI::results_t& values) {
      for (Text typed : values) take(typed);
      return true;
    };
    return app_.add_option(name, CLI::callback_t(take_each), help)
        ->type_name(placeholder)
        ->group(heading_);
  }

  CLI::Option* repeated(Text name, Text placeholder, Text help,
                        const std::function<void(Text)>& take) {
    return value(name, placeholder, help, take)->take_all();
  }

  void choice(Text name, std::string& chosen, const command::Strings& names, Text help) {
    const std::string list = command::detail::list_of(names);
    value(name, "NAME", help + ": " + list + " (default: " + chosen + ")",
          [=, &chosen](Text typed) { chosen = one_of(name, typed, names); });
  }

  static std::string one_of(Text option, Text typed, const command::Strings& names) {
    if (std::find(names.begin(), names.end(), typed) != names.end()) return typed;
    command::fail(option, " must be one of ", command::detail::list_of(names), ", but is ",
                  command::in_quotes(typed));
  }

  CLI::Option* flag(Text name, Text help, const std::function<void()>& raise) {
    return app_.add_flag_callback(name, raise, help)->group(heading_);
  }

  void either(Text yes, Text yes_help, Text no, Text no_help, std::optional<bool>& answer) {
    flag(yes, yes_help, [&answer] { answer = true; });
    flag(no, no_help, [&answer] { answer = false; })->excludes(yes);
  }

  CLI::App& app_;
  Request& request_;
  std::string heading_;
};

int run(int argc, char** argv) {
  Request request;
  CLI::App app("Bayesian linear regression that sets its own regularisation.", "evidence");
  app.require_subcommand(0, 1);
  CLI::App* fit = app.add_subcommand("fit", "Fit a table, and report alpha, beta and the weights");
  CLI::App* predict = app.add_subcommand("predict", "Write a saved model's predictions as CSV");
  CLI::App* score = app.add_subcommand("score", "Measure a saved model on rows that have targets");
  CLI::App* compare = app.add_subcommand("compare", "Rank bases or terms by their evidence");
  const CLI::Option* version = app.add_flag("--version", "Print the version and exit");
  Options(*score, request).for_score();
  Options(*fit, request).for_fit();
  Options(*predict, request).for_predict();
  Options(*compare, request).for_compare();
  // These are not given to CLI11 as footers, since its later versions reflow them.
  const auto help = [&] {
    const std::string more = fit->parsed()       ? std::string(basis_help) + fit_examples
                             : compare->parsed() ? std::string(basis_help) + compare_examples
                             : predict->parsed() ? predict_examples
                             : score->parsed()   ? score_examples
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

  if (version->count() > 0) {
    std::cout << "evidence " EVIDENCE_VERSION_STRING "\n";
  } else if (score->parsed()) {
    command::run_score(request);
  } else if (fit->parsed()) {
    command::run_fit(request);
  } else if (predict->parsed()) {
    command::run_predict(request);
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
