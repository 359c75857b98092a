#pragma once

// A model in the library's format, with what `predict` needs of its table under metadata.command.

#include "command/forecast.hpp"

#include <evidence/io/json.hpp>

namespace command {

/// All are empty for a model that another program saved, but for an additive model's inputs.
struct SavedColumns {
  std::string target = {};
  Strings inputs = {};
  std::vector<Extent> extents = {};
  Strings signs = {};                          ///< such as % or $, for each input
  std::optional<std::string> precisions = {};  ///< the column of --weights
  std::optional<double> typical_precision = {};
  std::optional<std::string> date_format = {};
};

struct SavedModel {
  AnyModel model;
  SavedColumns columns = {};
};

namespace detail {

inline std::string read_name(const nlohmann::json& name) {
  return ev::detail::json::Field(name, "metadata.command").name();
}

inline AnyModel read_model(const nlohmann::json& document) {
  if (document["scalar"] != "double") {
    fail("the command reads models in double, but this is in ",
         in_quotes(document["scalar"].get<std::string>()));
  }
  if (document["kind"] == "statistics") fail("it holds statistics, not a fitted model");
  if (document["kind"] == "relevance_model") return ev::from_json<RelevanceModel>(document);
  if (document["kind"] == "additive_model") return ev::from_json<AdditiveModel>(document);
  return ev::from_json<Model>(document);
}

inline SavedColumns read_columns(const nlohmann::json& json, Index needed) {
  SavedColumns columns;
  for (const nlohmann::json& input : json.at("inputs")) {
    columns.inputs.push_back(read_name(input.at("name")));
    columns.extents.push_back({input.value("lowest", -HUGE_VAL), input.value("highest", HUGE_VAL)});
    columns.signs.push_back(input.value("sign", ""));
  }
  if (columns.inputs.size() != at(needed)) {
    fail("metadata.command names ", count_of(columns.inputs.size(), "input"),
         ", but the model has ", needed);
  }
  if (json.contains("target")) columns.target = read_name(json["target"]);
  if (json.contains("precisions")) columns.precisions = read_name(json["precisions"]);
  if (json.contains("typical_precision"))
    columns.typical_precision = json["typical_precision"].get<double>();
  if (json.contains("date_format")) columns.date_format = read_name(json["date_format"]);
  return columns;
}

}  // namespace detail

inline void save_model(const AnyModel& any, const SavedColumns& columns, const std::string& path) {
  using ev::detail::json::name;
  nlohmann::json json{{"target", name(columns.target)}};
  if (columns.precisions) {
    json["precisions"] = name(*columns.precisions);
    json["typical_precision"] = columns.typical_precision.value_or(1);
  }
  if (columns.date_format) json["date_format"] = name(*columns.date_format);
  for (std::size_t j = 0; j < columns.inputs.size(); ++j) {
    json["inputs"].push_back({{"name", name(columns.inputs[j])},
                              {"lowest", columns.extents[j].lower},
                              {"highest", columns.extents[j].upper}});
    if (!columns.signs[j].empty()) json["inputs"].back()["sign"] = columns.signs[j];
  }
  std::visit([&](const auto& model) { ev::save(path, model, {{"command", json}}); }, any);
}

inline SavedModel load_model(const std::string& path) {
  const nlohmann::json document = ev::load_json(path == "-" ? "/dev/stdin" : path);
  try {
    SavedModel saved{detail::read_model(document)};
    const nlohmann::json& metadata = document["metadata"];
    if (metadata.contains("command") && metadata["command"].is_object()) {
      saved.columns = detail::read_columns(metadata["command"], size_of(saved.model).inputs);
    } else if (const auto* model = std::get_if<AdditiveModel>(&saved.model)) {
      for (const ev::Input& input : model->inputs()) saved.columns.inputs.push_back(input.name);
    }
    return saved;
  } catch (const std::invalid_argument& error) {
    fail("cannot load ", path, ": ", error.what());
  } catch (const nlohmann::json::exception& error) {
    fail("cannot load ", path, ": metadata.command is damaged: ", error.what());
  }
}

}  // namespace command
