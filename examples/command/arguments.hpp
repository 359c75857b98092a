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
    one_model();
    heading_ = "Output";
    json();
    level();
    flag("--levels", "report each level's effect, however many there are", request_.with_levels);
    flag("--effects", "add each input's total effect to the JSON", request_.with_effects)
        ->needs("--json");
    stored("--difference", "FILE", "report each row of this table less its first",
           request_.difference);
    stored("--save", "MODEL", "save the model, for predict", request_.save);
    stored("--plot", "PICTURE", "draw the fit as .png or .svg, with gnuplot", request_.plot);
    layout();
  }

  void for_compare() {
    training_data();
    model("; repeat this for each to rank");
    heading_ = "Output";
    json();
    layout();
  }

  void for_validate() {
    one_model();
    heading_ = "Folds";
    value("--folds", "K", "how many (default: 5, or 1 under --last)",
          [](Request& r, Text typed) { r.folds = whole_number("--folds", typed, 1, 1'000'000); });
    stored("--group", "COLUMN", "keep the rows of each of its values in one fold", request_.group);
    value("--last", "N", "forecast the last N periods, then the N before those, and so on",
          [](Request& r, Text typed) { r.last = whole_number("--last", typed, 1, 1'000'000'000); })
        ->excludes("--group");
    stored("--time", "COLUMN", "its values are the periods (default: each row is one, in order)",
           request_.time)
        ->needs("--last");
    heading_ = "Output";
    level();
    json();
    layout();
  }

  void for_predict() {
    saved_model();
    flag("--with-inputs", "add the inputs to each row", request_.with_inputs);
    flag("--median", "add the median of a new target", request_.with_median);
    flag("--band", "add the interval of the mean itself", request_.with_band);
    flag("--difference", "predict each row less the first", request_.subtracts);
    list("--without", "leave out these factors, to predict for the population", &Request::without);
    app_.get_option("--without")->excludes("--difference");
    list("--keep", "copy these columns to each row, as text", &Request::keep);
    layout();
  }

  void for_score() {
    saved_model();
    json();
    heading_ = "Columns";
    stored("--target", "COLUMN", "what was predicted (default: by its saved name)",
           request_.target);
    layout();
  }

 private:
  using Text = const std::string&;
  using Take = std::function<void(Request&, Text)>;

  void saved_model() {
    positional("MODEL", "a saved model", [](Request& r, Text path) { r.model = path; });
    columns("the model's inputs, in its order (default: by their saved names)");
    heading_ = "Output";
    level();
    either("--exact", "for one alpha, integrate over alpha and beta in full", "--plug-in",
           "or take the best alpha and beta as known", request_.exact);
  }

  void level() {
    value("--level", "P", "the probability within an interval (default: 0.95)",
          [](Request& r, Text typed) {
            r.level = positive_number("--level", typed);
            if (r.level >= 1) fail("--level must be below 1, such as 0.95, but is ", typed);
          });
  }

  void one_model() {
    training_data();
    model("");
    for (const char* once : {"--basis", "--terms", "--prior"}) {
      app_.get_option(once)->multi_option_policy(CLI::MultiOptionPolicy::Throw);
    }
    app_.get_option("--terms")->excludes("--basis");
    flag("--auto", "choose the terms, family, transform and noise, unless they are given",
         request_.is_auto);
  }

  void columns(Text inputs_help) {
    positional("FILE", "a table, or - for standard input",
               [](Request& r, Text path) { r.file = path; });
    heading_ = "Columns";
    list("--inputs", inputs_help, &Request::inputs);
    stored("--weights", "COLUMN", "precisions: a row's noise variance is 1 / (beta * weight)",
           request_.weights);
    stored("--exposure", "COLUMN", "for a count, the time or size over which it arose",
           request_.exposure);
    stored("--trials", "COLUMN", "for a count of successes, how many trials there were",
           request_.trials)
        ->excludes("--exposure");
    flag("--drop-missing", "leave out rows with a missing or malformed cell",
         request_.table.drop_missing);
  }

  void training_data() {
    heading_ = "Columns";
    stored("--target", "COLUMN", "what to predict", request_.target)->required();
    columns("what to predict it from (default: all other columns of numbers)");
    stored("--counts", "COLUMN", "how many times each row occurred", request_.counts)
        ->excludes("--weights");
    list("--categories", "columns whose numbers or dates only name levels", &Request::categories);
  }

  void model(Text repeats) {
    heading_ = "Model";
    repeated("--basis", "BASIS", "a basis from the list below (default: linear)" + repeats,
             [](Request& r, Text typed) { r.bases.push_back(typed); });
    repeated("--terms", "TERMS", "a sum of the terms below, or auto to choose them" + repeats,
             [](Request& r, Text typed) { r.terms.push_back(typed); });
    choice("--family", "what the target is",
           {"gaussian", "binomial", "categorical", "poisson", "negative_binomial", "auto"},
           &Request::family);
    choice("--transform", "the scale on which to fit it", {"none", "log", "sqrt", "auto"},
           &Request::transform);
    choice("--noise", "what to learn of the noise", {"even", "uneven", "robust", "both", "auto"},
           &Request::noise);
    repeated("--range", "LOW:HIGH",
             "where to lay the basis (default: over the data); once, or for each input",
             [](Request& r, Text typed) { add_ranges(typed, r); });
    flag("--no-standardize", "use linear columns and a polynomial's inputs as they are",
         request_.standardize, false);
    choice("--intercept", "the kind of intercept", {"flat", "centered", "none"},
           &Request::intercept);
    choice("--method", "how to maximise the evidence",
           {"global", "fixed_point", "em", "large_sample"}, &Request::method);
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

  void json() { flag("--json", "print one JSON object in place of the report", request_.json); }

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
    stored("--encoding", "NAME", "such as UTF-16 or windows-1252 (default: UTF-8)",
           request_.table.encoding);
    stored("--date-format", "FORMAT", "for dates that are not like 2024-01-31, such as %d/%m/%Y",
           request_.table.date_format);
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

  CLI::Option* value(Text name, Text placeholder, Text help, const Take& take) {
    const auto take_each = [take, &request = request_](const CLI::results_t& values) {
      for (Text typed : values) take(request, typed);
      return true;
    };
    return app_.add_option(name, CLI::callback_t(take_each), help)
        ->type_name(placeholder)
        ->group(heading_);
  }

  template <class Member>
  CLI::Option* stored(Text name, Text placeholder, Text help, Member& member) {
    return value(name, placeholder, help, [&member](Request&, Text typed) { member = typed; });
  }

  void list(Text name, Text help, Strings Request::*member) {
    repeated(name, "A,B,...", help, [member](Request& r, Text typed) {
      for (Text each : split(typed, ",")) (r.*member).push_back(each);
    });
  }

  /// The first name is the default.
  template <class Member>
  void choice(Text name, Text help, const Strings& names, Member Request::*member) {
    value(name, "NAME", concat(help, ": ", reader::list_of(names), " (default: ", names[0], ")"),
          [=](Request& r, Text typed) {
            r.*member = one_of(name, typed == "automatic" ? "auto" : typed, names);
          });
  }

  void positional(Text name, Text help, const Take& take) {
    value(name, "", help, take)->group("Options")->required();
  }

  CLI::Option* repeated(Text name, Text placeholder, Text help, const Take& take) {
    return value(name, placeholder, help, take)->take_all();
  }

  static std::string one_of(Text option, Text typed, const Strings& names) {
    if (std::find(names.begin(), names.end(), typed) != names.end()) return typed;
    fail(option, " must be one of ", reader::list_of(names), ", but is ", in_quotes(typed));
  }

  template <class Member>
  CLI::Option* flag(Text name, Text help, Member& member, bool is_yes = true) {
    const auto set = [&member, is_yes] { member = is_yes; };
    return app_.add_flag_callback(name, set, help)->group(heading_);
  }

  void either(Text yes, Text yes_help, Text no, Text no_help, std::optional<bool>& answer) {
    flag(yes, yes_help, answer);
    flag(no, no_help, answer, false)->excludes(yes);
  }

  CLI::App& app_;
  Request& request_;
  std::string heading_;
};

}  // namespace command
