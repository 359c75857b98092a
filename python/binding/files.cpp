#include "files.hpp"

#include <evidence/io/json.hpp>

namespace binding {
namespace {

namespace ev = evidence;
namespace json = evidence::detail::json;

Saved object_in(const nlohmann::json& document, const ev::LoadOptions& options) {
  json::check_header(json::Field(document));
  if (document["scalar"] != "double") {
    ev::detail::fail("Python reads models in double, but this is in ", document["scalar"]);
  }
  const nlohmann::json& kind = document["kind"];
  if (kind == "relevance_model") return ev::from_json<RelevanceModel>(document, options);
  if (kind == "additive_model") return ev::from_json<AdditiveModel>(document, options);
  if (kind == "statistics") return ev::from_json<Statistics>(document, options);
  return ev::from_json<Model>(document, options);
}

}  // namespace

std::string dumps(const Saved& object) {
  return std::visit([](const auto& held) { return json::print(ev::to_json(held)); }, object);
}

Saved loads(const std::string& text, const ev::LoadOptions& options) {
  return object_in(json::parse(text), options);
}

void save(const std::filesystem::path& path, const Saved& object, const std::string& metadata) {
  std::visit([&](const auto& held) { ev::save(path, held, json::parse(metadata)); }, object);
}

std::pair<Saved, std::string> load(const std::filesystem::path& path,
                                   const ev::LoadOptions& options) {
  const nlohmann::json document = ev::load_json(path, options);
  return {ev::detail::FileAction("load", path).run([&] { return object_in(document, options); }),
          document["metadata"].dump()};
}

}  // namespace binding
