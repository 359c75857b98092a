#pragma once

// A command's result, as text and as JSON.

#include "command/console.hpp"

#include <evidence/additive/tables.hpp>
#include <nlohmann/json.hpp>

namespace command {

using Json = nlohmann::json;

/// JSON has no infinity, so that is the string "inf" or "-inf", as in a saved model.
inline Json json_number(double value) {
  return std::isinf(value) ? Json(concat(value)) : Json(value);
}

template <class Estimate>
Json json_interval(const Estimate& estimate) {
  return Json::array({json_number(estimate.lower), json_number(estimate.upper)});
}

template <class Estimate>
Json json_of_estimate(Json object, const char* key, const Estimate& estimate) {
  object.update({{key, json_number(estimate.mean)},
                 {"standard_error", json_number(estimate.stddev)},
                 {"interval", json_interval(estimate)}});
  return object;
}

inline Json json_of(const std::vector<evidence::FittedTerm<double>>& terms) {
  Json array = Json::array();
  for (const auto& term : terms) {
    Json parts = Json::array();
    for (const auto& part : term.parts) {
      parts.push_back({{"name", part.name},
                       {"columns", part.columns},
                       {"alpha", json_number(part.alpha)},
                       {"gamma", part.gamma}});
    }
    array.push_back({{"term", term.label},
                     {"columns", term.columns},
                     {"gamma", term.gamma},
                     {"deviation", json_number(term.deviation)},
                     {"nats", term.nats ? json_number(*term.nats) : Json()},
                     {"parts", parts}});
  }
  return array;
}

/// Log evidences are compared by their differences, so a large one keeps its decimals.
inline std::string decimals(double value, int places = 4) {
  return concat(std::fixed, std::setprecision(places), value);
}

/// Labelled lines and then tables, or one JSON object.
class Report {
 public:
  Json json = Json::object();

  template <class... Parts>
  void line(const std::string& label, const Parts&... parts) {
    lines_ += concat(std::left, std::setw(17), label, printable(concat(parts...)), '\n');
  }

  /// A line, and a member of the JSON.
  template <class Value>
  void add(const std::string& label, const char* key, const Value& value,
           const std::string& remark = "") {
    line(label, value, remark);
    if constexpr (std::is_floating_point_v<Value>) {
      json[key] = json_number(value);
    } else {
      json[key] = value;
    }
  }

  void add_rows(std::size_t rows, std::size_t dropped) {
    add("rows", "rows", rows, dropped > 0 ? concat(" (", dropped, " dropped)") : "");
    json["dropped_rows"] = dropped;
  }

  void add_scaling(const Strings& sentences) {
    constexpr std::size_t most = 30;
    for (std::size_t i = 0; i < std::min(sentences.size(), most); ++i)
      line(i == 0 ? "scaling" : "", sentences[i]);
    if (sentences.size() > most) line("", "and ", sentences.size() - most, " more: see --json");
  }

  void add_heading(const std::string& text) { tables_ << '\n' << text << '\n'; }

  /// Nothing if there is only the heading.
  void add_table(evidence::TextRows rows) {
    for (Strings& row : rows) row[0] = printable(reader::cut_short(row[0], 100));
    if (rows.size() > 1) evidence::print_table(tables_, rows);
  }

  /// The warnings follow the text, and are among the JSON. There, bytes of a name that are not
  /// UTF-8 become U+FFFD.
  void print(bool as_json, Console& console, const Strings& warnings = {}) {
    if (!as_json) command::print(lines_ + tables_.str());
    for (const std::string& warning : warnings) console.warn(warning);
    json["notes"] = console.notes();
    json["warnings"] = console.warnings();
    if (as_json) command::print(json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
  }

 private:
  std::string lines_;
  std::ostringstream tables_;
};

}  // namespace command
