#pragma once

// Levels that a reader would take for one, though their bytes differ.

#include "command/table/text.hpp"

#include <unordered_map>

namespace command::detail {

inline std::string lookalike_key(const std::string& level) {
  std::string key = fold_case(level);
  while (!key.empty() && contains(".,;:", key.back())) key.pop_back();
  key.erase(std::remove_if(key.begin(), key.end(), is_blank), key.end());
  return key;
}

/// Names the first two levels that differ only in letter case, spaces or stops. Empty if none do.
inline std::string lookalikes_in(const std::vector<std::string>& levels) {
  std::unordered_map<std::string, std::size_t> seen;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const auto [other, is_new] = seen.try_emplace(lookalike_key(levels[i]), i);
    if (is_new) continue;
    return concat(", ", in_quotes(levels[other->second]), " and ", in_quotes(levels[i]),
                  " look alike, but are two levels");
  }
  return "";
}

}  // namespace command::detail
