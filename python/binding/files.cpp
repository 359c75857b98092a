#include "files.hpp"

#include <evidence/io/json.hpp>

namespace binding {

namespace ev = evidence;

std::string dumps(const Saved& object) { return ev::dump_json(ev::to_json(object)); }

Saved loads(const std::string& text, const ev::LoadOptions& options) {
  return ev::from_json<Saved>(ev::parse_json(text), options);
}

void save(const std::filesystem::path& path, const Saved& object, const std::string& metadata) {
  ev::save(path, object, ev::parse_json(metadata));
}

std::pair<Saved, std::string> load(const std::filesystem::path& path,
                                   const ev::LoadOptions& options) {
  const nlohmann::json document = ev::load_json(path, options);
  try {
    return {ev::from_json<Saved>(document, options), document["metadata"].dump()};
  } catch (const ev::InvalidArgument& error) {
    throw ev::InvalidArgument("cannot load " + path.string() + ": " + error.what());
  }
}

}  // namespace binding
