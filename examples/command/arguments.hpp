#pragma once

#include "command/request.hpp"
#include "command/words.hpp"

#include <CLI/CLI.hpp>

namespace command {

/// Declares the arguments of one command, under headings. Parsing then fills in the request.
class Arguments {
 public:
  Arguments(CLI::App& app, Request& request) : app_(app), request_(request) {}

  void for_fit() {
    training_data();
    model("");
    for (const char* once : {"--basis", "--terms", "--prior"}) {
      app_.get_option(once)->multi_option_policy(CLI::MultiOptionPolicy::Throw);
    }
    app_.get_option("--terms")->excludes("--basis");
    heading_ = "Model";
    flag("--auto", "choose the terms and the noise: --terms auto --noise auto",
         [](Request& r) {
           r.terms = {"auto"};
           r.noise = "auto";
         })
        ->excludes("--terms")
        ->excludes("--noise")
        ->excludes("--basis");
    heading_ = "Output";
    json();
    value("--save", "MODEL", "save the model, for predict",
          [](Request& r, Text path) { r.save = path; });
    value("--plot", "PICTURE", "draw the fit as .png or .svg, with gnuplot",
          [](Request& r, Text path) { r.plot = path; });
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
    flag("--with-inputs", "add the inputs to each row", [](Request& r) { r.with_inputs = true; });
    layout();
  }

  void for_score() {
    saved_model();
    json();
    heading_ = "Columns";
    value("--target", "COLUMN", "what was predicted (default: by its saved name)",
          [](Request& r, Text name) { r.target = name; });
    layout();
  }

 private:
  using Text = const std::string&;
  using Take = void (*)(Request&, Text);

  void saved_model() {
    positional("MODEL", "a saved model", [](Request& r, Text path) { r.model = path; });
    columns("the model's inputs, in its order (default: by their saved names)");
    heading_ = "Output";
    value("--level", "P", "the probability within the interval (default: 0.95)",
          [](Request& r, Text typed) {
            r.level = positive_number("--level", typed);
            if (r.level >= 1) fail("--level must be below 1, such as 0.95, but is ", typed);
          });
    either("--exact", "integrate over alpha and beta (default if N - gamma < 50)", "--plug-in",
           "take the best alpha and beta as known", request_.exact);
  }

  void columns(Text inputs_help) {
    positional("FILE", "a table, or - for standard input",
               [](Request& r, Text path) { r.file = path; });
    heading_ = "Columns";
    repeated("--inputs", "A,B,...", inputs_help, [](Request& r, Text list) {
      for (Text name : split(list, ",")) r.inputs.push_back(name);
    });
    value("--weights", "COLUMN", "precisions: a row's noise variance is 1 / (beta * weight)",
          [](Request& r, Text name) { r.weights = name; });
    flag("--drop-missing", "leave out rows with a missing or malformed cell",
         [](Request& r) { r.table.drop_missing = true; });
  }

  void training_data() {
    heading_ = "Columns";
    value("--target", "COLUMN", "what to predict", [](Request& r, Text name) {
      r.target = name;
    })->required();
    columns("what to predict it from (default: all other columns of numbers)");
    value("--counts", "COLUMN", "how many times each row occurred", [](Request& r, Text name) {
      r.counts = name;
    })->excludes("--weights");
  }

  void model(Text repeats) {
    heading_ = "Model";
    repeated("--basis", "BASIS", "a basis from the list below (default: linear)" + repeats,
             [](Request& r, Text text) { r.bases.push_back(text); });
    repeated("--terms", "TERMS", "a sum of the terms below, or auto to choose them" + repeats,
             [](Request& r, Text text) { r.terms.push_back(text); });
    value("--noise", "NAME",
          "what to learn of the noise: even, uneven, robust, both, auto (default: even)",
          [](Request& r, Text typed) {
            r.noise = one_of("--noise", typed == "automatic" ? "auto" : typed,
                             {"even", "uneven", "robust", "both", "auto"});
          });
    repeated("--range", "LOW:HIGH",
             "where to lay the basis (default: over the data); once, or for each input",
             [](Request& r, Text text) { add_ranges(text, r); });
    flag("--no-standardize", "use linear columns and a polynomial's inputs as they are",
         [](Request& r) { r.standardize = false; });
    value("--intercept", "NAME", "the kind of intercept: flat, centered, none (default: flat)",
          [](Request& r, Text typed) {
            r.intercept = one_of("--intercept", typed, {"flat", "centered", "none"});
          });
    value("--method", "NAME",
          "how to maximise the evidence: global, fixed_point, em, large_sample (default: global)",
          [](Request& r, Text typed) {
            r.method = one_of("--method", typed, {"global", "fixed_point", "em", "large_sample"});
          });
    value("--alpha", "A", "hold the weights' precision at A",
          [](Request& r, Text typed) { r.alpha = positive_number("--alpha", typed); });
    value("--beta", "B", "hold the noise's precision at B",
          [](Request& r, Text typed) { r.beta = positive_number("--beta", typed); });
    repeated("--prior", "NAME",
             "one alpha, or one for each weight: shared, ard (default: shared)" + repeats,
             [](Request& r, Text typed) {
               r.priors.push_back(one_of("--prior", typed, {"shared", "ard"}));
             });
    value("--threshold", "NATS",
          "under --prior ard, keep a weight only if it adds this much evidence",
          [](Request& r, Text typed) {
            r.threshold = finite_number("--threshold", typed);
            if (*r.threshold < 0) fail("--threshold must be at least 0, but is ", typed);
          });
  }

  void json() {
    flag("--json", "print one JSON object in place of the report",
         [](Request& r) { r.json = true; });
  }

  void layout() {
    heading_ = "Layout, for a file that can be read in two ways";
    value("--delimiter", "C", "what separates fields: a character, tab or space",
          [](Request& r, Text typed) {
            r.table.delimiter = typed == "tab" || typed == "\\t" ? '\t'
                                : typed == "space"               ? ' '
                                                                 : character("--delimiter", typed);
          });
    value("--decimal", "C", "the decimal mark, . or ,",
          [](Request& r, Text typed) { r.table.decimal = character("--decimal", typed); });
    value("--encoding", "NAME", "such as UTF-16 or windows-1252 (default: UTF-8)",
          [](Request& r, Text name) { r.table.encoding = name; });
    value("--date-format", "FORMAT", "for dates that are not like 2024-01-31, such as %d/%m/%Y",
          [](Request& r, Text format) { r.table.date_format = format; });
    value("--skip", "N", "the table starts after N lines", [](Request& r, Text typed) {
      r.table.skip = whole_number("--skip", typed, 0, 1'000'000'000);
    });
    either("--header", "the first line is names", "--no-header", "the first line is data",
           request_.table.header);
    either("--row-labels", "each row starts with a label", "--no-row-labels",
           "each row starts with data", request_.table.row_labels);
  }

  static char character(Text option, Text typed) {
    if (typed.size() != 1) fail(option, " must be one character, but is ", in_quotes(typed));
    return typed[0];
  }

  static void add_ranges(Text text, Request& request) {
    const Strings ends = split(text, ":,");
    if (ends.size() % 2 != 0) fail("--range must be LOW:HIGH, but is ", in_quotes(text));
    for (std::size_t i = 0; i < ends.size(); i += 2) {
      const double lower = finite_number("the low end of --range", ends[i]);
      const double upper = finite_number("the high end of --range", ends[i + 1]);
      if (lower >= upper) fail("--range must have LOW below HIGH, but is ", text);
      request.ranges.push_back({lower, upper});
    }
  }

  CLI::Option* value(Text name, Text placeholder, Text help, Take take) {
    const auto take_each = [take, &request = request_](const CLI::results_t& values) {
      for (Text typed : values) take(request, typed);
      return true;
    };
    return app_.add_option(name, CLI::callback_t(take_each), help)
        ->type_name(placeholder)
        ->group(heading_);
  }

  void positional(Text name, Text help, Take take) {
    value(name, "", help, take)->group("Options")->required();
  }

  CLI::Option* repeated(Text name, Text placeholder, Text help, Take take) {
    return value(name, placeholder, help, take)->take_all();
  }

  static std::string one_of(Text option, Text typed, const Strings& names) {
    if (std::find(names.begin(), names.end(), typed) != names.end()) return typed;
    fail(option, " must be one of ", detail::list_of(names), ", but is ", in_quotes(typed));
  }

  CLI::Option* flag(Text name, Text help, void (*raise)(Request&)) {
    return app_
        .add_flag_callback(
            name, [raise, &request = request_] { raise(request); }, help)
        ->group(heading_);
  }

  void either(Text yes, Text yes_help, Text no, Text no_help, std::optional<bool>& answer) {
    const auto add = [&](Text name, Text help, bool is_yes) {
      return app_
          .add_flag_callback(
              name, [&answer, is_yes] { answer = is_yes; }, help)
          ->group(heading_);
    };
    add(yes, yes_help, true);
    add(no, no_help, false)->excludes(yes);
  }

  CLI::App& app_;
  Request& request_;
  std::string heading_;
};

}  // namespace command
