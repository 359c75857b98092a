#pragma once

// Saves and loads models and statistics, in the format of docs/file-format.md. Needs nlohmann/json.

#include <evidence/io/detail/file.hpp>
#include <evidence/io/detail/json/additive.hpp>
#include <evidence/io/detail/json/format.hpp>
#include <evidence/io/detail/json/model.hpp>
#include <evidence/io/detail/json/relevance.hpp>
#include <evidence/io/detail/json/statistics.hpp>
#include <evidence/io/detail/json/text.hpp>
#include <evidence/io/json/options.hpp>

#include <nlohmann/json.hpp>

#include <filesystem>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

namespace evidence {

/// For a file whose kind is not known: `load<AnyModel<double>>(path)`. Any other `std::variant` of
/// the classes that can be saved does as well.
template <class Scalar>
using AnyModel = std::variant<Model<Scalar>, RelevanceModel<Scalar>, AdditiveModel<Scalar>>;

namespace detail::json {

template <class... Objects>
struct Format<std::variant<Objects...>> {
  using Any = std::variant<Objects...>;
  using Scalar = std::common_type_t<typename Format<Objects>::Scalar...>;
  static constexpr const char* kind = "";  // any

  static void write(const Any& any, Json& out) {
    std::visit(
        [&](const auto& object) {
          using Held = Format<std::decay_t<decltype(object)>>;
          out["kind"] = Held::kind;
          Held::write(object, out);
        },
        any);
  }

  template <std::size_t index = 0>
  static Any read(const Field& document, const AnyBasis<Scalar>* given,
                  const LoadOptions& options) {
    if constexpr (index == sizeof...(Objects)) {
      std::string kinds;
      ((kinds += text_of(kinds.empty() ? "\"" : " or \"", Format<Objects>::kind, '"')), ...);
      document["kind"].must_be(kinds);
    } else {
      using Next = Format<std::variant_alternative_t<index, Any>>;
      if (document["kind"].text() == Next::kind) return Next::read(document, given, options);
      return read<index + 1>(document, given, options);
    }
  }
};

/// Stands for the basis when the caller passes none.
struct SavedBasis {};

template <class Object, class Given>
Object read_object(const Json& document, const Given& given, const LoadOptions& options) {
  using Scalar = typename Format<Object>::Scalar;
  using Point = const Vector<Scalar>&;
  check_threads(options.threads);
  const Field root(document);
  require_contents(root, Format<Object>::kind, scalar_name<Scalar>);
  if constexpr (std::is_same_v<Given, SavedBasis>) {
    return Format<Object>::read(root, nullptr, options);
  } else if constexpr (std::is_invocable_r_v<Scalar, const Given&, Point, Point>) {
    const AnyBasis<Scalar> basis = kernel_basis<Scalar>(root, given);
    return Format<Object>::read(root, &basis, options);
  } else {
    const AnyBasis<Scalar> basis(given);
    return Format<Object>::read(root, &basis, options);
  }
}

inline Json read_document(const fs::path& path, const LoadOptions& options) {
  Json document = parse_file(path, options.size_limit);
  check_header(Field(document));
  document.emplace("metadata", nullptr);
  return document;
}

}  // namespace detail::json

/// The document for a model or for statistics. `metadata` is the caller's own, and may be any JSON.
template <template <class...> class Object, class... Parts>
nlohmann::json to_json(const Object<Parts...>& object, const nlohmann::json& metadata = nullptr) {
  using Format = detail::json::Format<Object<Parts...>>;
  nlohmann::json document = detail::json::write_header(
      Format::kind, detail::json::scalar_name<typename Format::Scalar>, metadata);
  Format::write(object, document);
  return document;
}

/// For example `from_json<Model<double>>(document)`. It predicts the same bits as the one saved.
template <class Object>
Object from_json(const nlohmann::json& document, const LoadOptions& options = {}) {
  return detail::json::read_object<Object>(document, detail::json::SavedBasis{}, options);
}

/// For a model whose basis is, or has a part that is, the program's own. Pass the whole basis,
/// or the kernel function that `fit_rvm` was given.
template <class Object, class Basis>
Object from_json(const nlohmann::json& document, const Basis& basis,
                 const LoadOptions& options = {}) {
  return detail::json::read_object<Object>(document, basis, options);
}

/// A document as the text that `save` writes, and back, with the checks of `load`.
inline std::string dump_json(const nlohmann::json& document) {
  return detail::json::print(document);
}
inline nlohmann::json parse_json(std::string_view text) { return detail::json::parse(text); }

/// Writes `to_json(object, metadata)`. A failure leaves the old file whole, and throws
/// `std::system_error` if the cause lies with the system.
template <template <class...> class Object, class... Parts>
void save(const std::filesystem::path& path, const Object<Parts...>& object,
          const nlohmann::json& metadata = nullptr) {
  const auto print = [&] { return detail::json::print(evidence::to_json(object, metadata)); };
  detail::replace_file(path, detail::FileAction("save", path).run(print));
}

/// As `from_json`, from a file.
template <class Object, class Basis>
Object load(const std::filesystem::path& path, const Basis& basis,
            const LoadOptions& options = {}) {
  return detail::FileAction("load", path).run([&] {
    return detail::json::read_object<Object>(detail::json::read_document(path, options), basis,
                                             options);
  });
}

/// For example `load<Model<double>>("model.json")`.
template <class Object>
Object load(const std::filesystem::path& path, const LoadOptions& options = {}) {
  return evidence::load<Object>(path, detail::json::SavedBasis{}, options);
}

/// A saved file's document, for `from_json`. It is sure to have the strings "kind" and "scalar",
/// which tell what class to ask for, and "metadata".
inline nlohmann::json load_json(const std::filesystem::path& path,
                                const LoadOptions& options = {}) {
  return detail::FileAction("load", path).run([&] {
    return detail::json::read_document(path, options);
  });
}

}  // namespace evidence
