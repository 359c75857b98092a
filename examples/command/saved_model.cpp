#include "command/saved_model.hpp"

#include <evidence/io/json.hpp>

namespace command {
namespace {

using Document = nlohmann::json;

constexpr std::pair<const char*, std::optional<std::string> SavedColumns::*> saved_names[] = {
    {"target", &SavedColumns::target},
    {"precisions", &SavedColumns::precisions},
    {"exposure", &SavedColumns::exposure},
    {"trials", &SavedColumns::trials},
    {"date_format", &SavedColumns::date_format}};

/// A name that is not UTF-8 is an array of bytes.
Document written_name(const std::string& name) {
  return reader::is_utf8(name) ? Document(name)
                               : Document(std::vector<unsigned char>(name.begin(), name.end()));
}

std::string read_name(const Document& name) {
  if (!name.is_array()) return name.get<std::string>();
  const auto bytes = name.get<std::vector<unsigned char>>();
  return {bytes.begin(), bytes.end()};
}

SavedColumns read_columns(const Document& json, Index needed) {
  SavedColumns columns;
  for (const Document& saved : json.at("inputs")) {
    ev::Input& input = columns.inputs.emplace_back(ev::Input{read_name(saved.at("name"))});
    input.lowest = saved.value("lowest", input.lowest);
    input.highest = saved.value("highest", input.highest);
    input.unit = saved.value("sign", "");
  }
  if (columns.inputs.size() != at(needed)) {
    fail("metadata.command names ", count_of(columns.inputs.size(), "input"),
         ", but the model has ", needed);
  }
  for (const auto& [key, member] : saved_names) {
    if (json.contains(key)) columns.*member = read_name(json[key]);
  }
  if (json.contains("typical_precision"))
    columns.typical_precision = json["typical_precision"].get<double>();
  return columns;
}

}  // namespace

void save_model(const SavedModel& saved, const std::string& path) {
  Document json;
  for (const auto& [key, member] : saved_names) {
    if (const auto& name = saved.columns.*member) json[key] = written_name(*name);
  }
  for (const ev::Input& input : saved.columns.inputs) {
    Document& out = json["inputs"].emplace_back(Document{{"name", written_name(input.name)}});
    if (input.lowest <= input.highest)
      out.update({{"lowest", input.lowest}, {"highest", input.highest}});
    if (!input.unit.empty()) out["sign"] = input.unit;
  }
  ev::save(path, saved.model, {{"command", json}});
}

SavedModel load_model(const std::string& path) {
  const Document document = ev::load_json(path == "-" ? "/dev/stdin" : path);
  try {
    if (document["scalar"] != "double") {
      fail("the command reads models in double, but this is in ",
           in_quotes(document["scalar"].get<std::string>()));
    }
    if (document["kind"] == "statistics") fail("it holds statistics, not a fitted model");
    SavedModel saved{ev::from_json<AnyModel>(document)};
    const Document& metadata = document["metadata"];
    if (metadata.contains("command") && metadata["command"].is_object())
      saved.columns = read_columns(metadata["command"], saved.input_size());
    return saved;
  } catch (const std::invalid_argument& error) {
    fail("cannot load ", path, ": ", error.what());
  } catch (const Document::exception& error) {
    fail("cannot load ", path, ": metadata.command is damaged: ", error.what());
  }
}

}  // namespace command
