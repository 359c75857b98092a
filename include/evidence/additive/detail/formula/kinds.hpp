#pragma once

// The kinds of term, and what a formula may say of each. A new kind has a line here, a file in
// terms/kinds/ that `TermLayer` calls, and its members in the saved file.

#include <evidence/detail/types.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace evidence {

/// `slopes` is the second part of `factor(input, slopes)`.
enum class TermKind {
  fixed,
  linear,
  factor,
  smooth,
  periodic,
  walk,
  surface,
  fade,
  holiday,
  basis,
  slopes
};

namespace detail {

struct KindRules {
  const char* name;
  bool takes_several_inputs;
  bool takes_categories;
  std::array<std::string_view, 5> settings = {};
  /// The size that it starts from. In a product it is small, since sizes multiply.
  Index size_alone = 0;
  Index size_in_product = 0;
  Index least_size = 2;

  bool takes(std::string_view setting) const {
    return std::find(settings.begin(), settings.end(), setting) != settings.end();
  }
};

/// In the order of `TermKind`. A formula can name those before `basis`.
inline constexpr std::array<KindRules, 11> kind_rules{
    {{"fixed", true, true, {"baseline"}},
     {"linear", true, false, {"ranks", "hold"}},
     {"factor", false, true, {"slopes"}},
     {"smooth", false, false, {"size", "ranks", "hold"}, 20, 6, 4},
     {"periodic", false, false, {"period", "size"}, 20, 6},
     {"walk", false, false, {"size", "ranks"}, 1000, 20},
     {"surface", true, true, {"size", "width", "smoothness", "ranks", "hold"}, 0, 20},
     {"fade", false, false, {"range", "size"}, 1000, 20},
     {"holiday", false, false, {"on"}},
     {"basis", true, false},
     {"slopes", true, false}}};

inline const KindRules& rules_of(TermKind kind) {
  return kind_rules[static_cast<std::size_t>(kind)];
}

}  // namespace detail

inline std::string to_string(TermKind kind) { return detail::rules_of(kind).name; }

}  // namespace evidence
