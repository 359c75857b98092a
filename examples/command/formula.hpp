#pragma once

// The language of --basis, as in legendre:2+fourier:2,period=1.

#include "command/words.hpp"

namespace command {

/// The most functions that a basis may have beside its linear columns.
inline constexpr std::size_t max_functions = 100'000;

enum class Family { linear, polynomial, legendre, gaussian, sigmoid, bspline, fourier };

/// One part of a sum.
struct Part {
  Family family = Family::linear;
  std::size_t order = 0;  ///< the degree or count
  std::optional<double> width;
  std::optional<double> period;
  Strings inputs;  ///< empty for all of them
};

struct Formula {
  std::string text;
  std::vector<Part> parts;

  bool needs_range(bool standardizes) const {
    return std::any_of(parts.begin(), parts.end(), [=](const Part& part) {
      return part.family == Family::polynomial
                 ? standardizes
                 : part.family != Family::linear && part.family != Family::fourier;
    });
  }
};

namespace reader {

struct FamilySyntax {
  Family family;
  std::string_view name;
  const char* order;  ///< what the number after the colon is
  std::size_t least;
};

inline constexpr std::array<FamilySyntax, 7> families{{
    {Family::linear, "linear", nullptr, 0},
    {Family::polynomial, "polynomial", "degree", 0},
    {Family::legendre, "legendre", "degree", 0},
    {Family::gaussian, "gaussian", "count", 1},
    {Family::sigmoid, "sigmoid", "count", 1},
    {Family::bspline, "bspline", "count", 4},
    {Family::fourier, "fourier", "number of harmonics", 1},
}};

inline const FamilySyntax& family_named(const std::string& name) {
  Strings names;
  for (const FamilySyntax& syntax : families) {
    if (is_one_of(name, {syntax.name})) return syntax;
    names.emplace_back(syntax.name);
  }
  fail("there is no basis ", in_quotes(name), ": the choices are ", list_of(names));
}

inline void apply_setting(const std::string& setting, std::string_view family, Part& part) {
  const std::size_t equals = setting.find('=');
  const std::string key(equals == std::string::npos ? "" : trim(setting.substr(0, equals)));
  const std::string value(trim(std::string_view(setting).substr(equals + 1)));
  const bool has_width = part.family == Family::gaussian || part.family == Family::sigmoid;
  const bool has_period = part.family == Family::fourier;
  if (key == "input") {
    part.inputs.push_back(value);
  } else if ((key == "width" && has_width) || (key == "period" && has_period)) {
    std::optional<double>& length = has_width ? part.width : part.period;
    if (length) fail("the ", key, " is given twice");
    length = positive_number("the " + key, value);
  } else {
    fail(family, " takes ", has_width ? "width=W and " : "", has_period ? "period=P and " : "",
         "input=COLUMN, but not ", in_quotes(setting));
  }
}

inline Part parse_part(const std::string& text) {
  const Strings pieces = split(text, ",");
  const Strings head = split(pieces[0], ":");
  const FamilySyntax& syntax = family_named(head[0]);
  Part part;
  part.family = syntax.family;
  if (syntax.order == nullptr) {
    if (head.size() != 1) fail(syntax.name, " takes no number");
  } else if (head.size() != 2) {
    fail(syntax.name, " needs its ", syntax.order, ", as in ", syntax.name, ":5");
  } else {
    part.order = whole_number(concat("the ", syntax.order), head[1], syntax.least, max_functions);
  }
  for (std::size_t i = 1; i < pieces.size(); ++i) apply_setting(pieces[i], syntax.name, part);
  if (part.family == Family::fourier && !part.period) {
    fail("fourier needs a period, as in fourier:", part.order, ",period=12");
  }
  return part;
}

}  // namespace reader

/// The result of `action`, whose errors are made to name an option and its value.
template <class Action>
auto naming(const char* option, const std::string& text, const Action& action) {
  try {
    return action();
  } catch (const TableError&) {
    throw;
  } catch (const std::invalid_argument& error) {
    fail(option, " ", in_quotes(text), ": ", error.what());
  }
}

inline Formula parse_formula(const std::string& text) {
  Strings texts;
  for (const std::string& piece : split(text, "+")) {
    if (!texts.empty() && reader::is_digit(piece[0]) && reader::contains(texts.back(), '=')) {
      texts.back() += '+' + piece;  // as in period=1e+3
    } else {
      texts.push_back(piece);
    }
  }
  Formula formula{text, {}};
  for (const std::string& piece : texts) {
    formula.parts.push_back(naming("--basis", text, [&] { return reader::parse_part(piece); }));
  }
  return formula;
}

}  // namespace command
