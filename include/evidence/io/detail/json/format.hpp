#pragma once

// What every saved document has, whatever it holds.

#include <evidence/io/detail/json/field.hpp>

#include <string>
#include <type_traits>

namespace evidence::detail::json {

inline constexpr int version = 2;

/// Each class that can be saved specialises this with `Scalar`, `kind`, `write(object, document)`
/// and `read(document, basis or null, options)`.
template <class Object>
struct Format;

template <class Scalar>
inline constexpr const char* scalar_name = std::is_same_v<Scalar, float>    ? "float"
                                           : std::is_same_v<Scalar, double> ? "double"
                                                                            : "long double";

inline Json write_header(const char* kind, const char* scalar, const Json& metadata) {
  Json out;
  out["format"] = "evidence";
  out["version"] = version;
  out["kind"] = kind;
  out["scalar"] = scalar;
  out["metadata"] = metadata;
  return out;
}

inline void check_header(const Field& document) {
  if (!document.has("format") || document["format"].value() != "evidence") {
    fail("this was not saved by evidence: it lacks \"format\": \"evidence\"");
  }
  const int found = document["version"].whole<int>(1);
  if (found > version) {
    fail("the format has version ", found, ", but this build of evidence reads only up to ",
         version, ": use a newer one");
  }
  document["kind"].text();
  document["scalar"].text();
}

/// An empty `kind` stands for any.
inline void require_contents(const Field& document, const char* kind, const char* scalar) {
  check_header(document);
  if (*kind != 0 && document["kind"].text() != kind) {
    document["kind"].must_be(text_of("\"", kind, "\" for the class that was asked for"));
  }
  if (document["scalar"].text() != scalar) {
    document["scalar"].must_be(text_of("\"", scalar, "\" for the class that was asked for"));
  }
}

}  // namespace evidence::detail::json
