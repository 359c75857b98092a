#pragma once

// From the options that say what the target is to the library's, and which of them go together.

#include "command/rows.hpp"
#include "command/table/date.hpp"

#include <evidence/additive/options.hpp>

namespace command {

/// The choice of that name, among an enumeration's first to `last`.
template <class Choice>
Choice named(const std::string& name, Choice last) {
  using ev::to_string;
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    const auto choice = static_cast<Choice>(i);
    if (to_string(choice) == (name == "auto" ? "automatic" : name)) return choice;
  }
  fail("there is no choice ", in_quotes(name));
}

/// What is given stays, and --auto leaves the rest to the library.
struct ModelOptions : ev::AdditiveOptions {
  Strings categories;  ///< by their names in the table
  ev::Use target_use = ev::Use::quantity;

  ModelOptions(const Request& request, Table& table) {
    for (const std::string& typed : request.categories)
      categories.push_back(table.column(typed).name);
    const Column& column = table.column(request.target);
    const bool is_plain = request.noise || request.transform || request.weights || request.beta ||
                          has_ard(request) || least_squares_option(request) != nullptr;
    const bool has_classes =
        is_category(column.name) || (column.kind == ColumnKind::flags && !is_plain) ||
        (column.kind == ColumnKind::text && !reader::likely_date_format(column.example));
    const char* usual = request.trials                                         ? "binomial"
                        : has_classes || (request.is_auto && !request.weights) ? "auto"
                        : request.exposure                                     ? "poisson"
                                                                               : "gaussian";
    family = named(request.family.value_or(usual), ev::Family::automatic);
    const bool is_open = request.is_auto && !has_classes && !request.beta && !request.exposure &&
                         (family == ev::Family::automatic || family == ev::Family::gaussian);
    noise = named(request.noise.value_or(is_open ? "auto" : "even"), ev::Noise::automatic);
    transform =
        named(request.transform.value_or(is_open ? "auto" : "none"), ev::Transform::automatic);
    fixed_beta = request.beta;
    const bool is_class =
        family == ev::Family::categorical || (family == ev::Family::binomial && !request.trials);
    if (is_class || family == ev::Family::automatic) target_use = ev::Use::target;
    if (is_category(column.name) || (is_class && column.kind == ColumnKind::numbers))
      target_use = ev::Use::category;
    check(request);
  }

  bool is_category(const std::string& name) const {
    return std::count(categories.begin(), categories.end(), name) > 0;
  }

  /// Whether even a basis must be fitted as a term.
  bool needs_terms() const {
    return noise != ev::Noise::even || family != ev::Family::gaussian ||
           transform != ev::Transform::none;
  }

 private:
  static bool has_ard(const Request& request) {
    return std::count(request.priors.begin(), request.priors.end(), "ard") > 0;
  }

  /// The first that is given, of those that only a basis fitted by least squares takes.
  static const char* least_squares_option(const Request& request) {
    if (request.alpha || request.method != "global") return request.alpha ? "--alpha" : "--method";
    return request.intercept != "flat" ? "--intercept but flat" : nullptr;
  }

  /// Refuses options that the models asked for would ignore.
  void check(const Request& request) const {
    if (has_ard(request) && (request.alpha || request.method != "global"))
      fail("--prior ard has a search of its own, and takes no --alpha or --method");
    if (request.threshold && !has_ard(request)) fail("--threshold needs --prior ard");
    if (family == ev::Family::gaussian && (request.exposure || request.trials))
      fail("--family gaussian takes no --exposure or --trials");
    const bool has_terms = !request.terms.empty();
    if (!has_terms && categories.size() > (target_use == ev::Use::category ? 1U : 0U))
      fail("--categories needs --terms or --auto, since a basis takes only numbers");
    const auto refuse_if = [&](bool is_barred, const char* option) {
      const char* cause = request.noise       ? "--noise"
                          : request.transform ? "--transform"
                                              : "this target";
      if (is_barred) fail(has_terms ? "--terms" : cause, " takes no ", option);
    };
    const bool has_only_terms = has_terms && request.bases.empty();
    refuse_if(has_only_terms && !request.ranges.empty(), "--range");
    refuse_if(has_only_terms && !request.standardize, "--no-standardize");
    refuse_if((has_only_terms || needs_terms()) && has_ard(request), "--prior ard");
    if (const char* option = least_squares_option(request))
      refuse_if(has_terms || needs_terms(), option);
  }
};

}  // namespace command
