#pragma once

// What the reports of all the commands share, as text and as JSON.

#include "command/console.hpp"

#include <evidence/search/detail/printer.hpp>
#include <nlohmann/json.hpp>

namespace command {

using Json = nlohmann::json;

/// JSON has no infinity, so that is the string "inf" or "-inf", as in a saved model.
inline Json json_number(double value) {
  return std::isinf(value) ? Json(concat(value)) : Json(value);
}

/// Prints the object with the remarks so far. Bytes of a name that are not UTF-8 become U+FFFD.
inline void print_json(Json object, const Console& console) {
  object["notes"] = console.notes();
  object["warnings"] = console.warnings();
  print(object.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
}

/// The labelled lines that head a report.
class Facts {
 public:
  template <class... Parts>
  void add(const std::string& label, const Parts&... parts) {
    constexpr std::size_t label_width = 17;
    evidence::detail::Printer(out_, label_width).line(label, printable(concat(parts...)));
  }

  void add_rows(std::size_t rows, std::size_t dropped) {
    add("rows", rows, dropped > 0 ? concat(" (", dropped, " dropped)") : "");
  }

  void add_scaling(const Strings& sentences) {
    constexpr std::size_t most = 30;
    for (std::size_t i = 0; i < std::min(sentences.size(), most); ++i)
      add(i == 0 ? "scaling" : "", sentences[i]);
    if (sentences.size() > most) add("", "and ", sentences.size() - most, " more: see --json");
  }

  std::string text() const { return out_.str(); }

 private:
  std::ostringstream out_;
};

/// Log evidences are compared by their differences, so a large one keeps its decimals.
inline std::string decimals(double value, int places = 4) {
  std::ostringstream text;
  text.precision(places);
  text << std::fixed << value;
  return text.str();
}

}  // namespace command
