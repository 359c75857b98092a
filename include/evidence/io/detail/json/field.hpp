#pragma once

// Numbers, vectors and matrices to JSON, and back with every check.

#include <evidence/detail/errors.hpp>
#include <evidence/detail/types.hpp>
#include <evidence/detail/view.hpp>

#include <nlohmann/json.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <locale>
#include <optional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace evidence::detail::json {

using Json = nlohmann::json;

/// A JSON number if a finite double holds the value exactly, and otherwise a string.
inline Json number(long double value) {
  if (std::isnan(value)) fail("NaN cannot be saved");
  if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
  if (std::abs(value) <= std::numeric_limits<double>::max() &&
      static_cast<double>(value) == value) {
    return static_cast<double>(value);
  }
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.precision(std::numeric_limits<long double>::max_digits10 - 1);
  text << std::scientific << value;
  return text.str();
}

/// JSON strings are UTF-8, so a name in another encoding is kept as an array of its bytes.
inline Json name(const std::string& text) {
  const auto dumped = [&](Json::error_handler_t handler) {
    return Json(text).dump(-1, ' ', false, handler);
  };
  if (dumped(Json::error_handler_t::ignore) == dumped(Json::error_handler_t::replace)) return text;
  return std::vector<unsigned char>(text.begin(), text.end());
}

inline Json names(const std::vector<std::string>& texts) {
  Json list = Json::array();
  for (const std::string& text : texts) list.push_back(name(text));
  return list;
}

/// The first `count` entries of one row.
template <class Real>
Json row_of(const View<Real>& values, Index row, Index count) {
  Json::array_t list;
  list.reserve(static_cast<std::size_t>(count));
  for (Index j = 0; j < count; ++j) list.push_back(number(values(row, j)));
  return list;
}

template <class Real>
Json numbers(const Vector<Real>& values) {
  return row_of(view_of(values).transposed(), 0, values.size());
}

/// Row i of a lower triangle has i + 1 entries.
enum class Shape { full, lower };

template <class Real>
Json rows_of(const View<Real>& values, Shape shape = Shape::full) {
  Json list = Json::array();
  for (Index i = 0; i < values.rows; ++i) {
    list.push_back(row_of(values, i, shape == Shape::full ? values.cols : i + 1));
  }
  return list;
}

/// What a number that is read must be. It is never NaN.
struct Domain {
  const char* description;
  long double least;
  bool excludes_least;
  bool allows_infinity;

  bool holds(long double value) const {
    return (excludes_least ? value > least : value >= least) &&
           (allows_infinity || std::isfinite(value));
  }
};

inline constexpr Domain finite{"a finite number", -HUGE_VALL, false, false};
inline constexpr Domain positive{"a finite number above 0", 0, true, false};
inline constexpr Domain not_negative{"a finite number, at least 0", 0, false, false};
inline constexpr Domain extended{"a number", -HUGE_VALL, false, true};
inline constexpr Domain extended_positive{"a number above 0", 0, true, true};
inline constexpr Domain extended_not_negative{"a number, at least 0", 0, false, true};

/// A value in a document, which knows its place there for the sake of errors.
class Field {
 public:
  explicit Field(const Json& value, std::string path = {})
      : value_(&value), path_(std::move(path)) {}

  const Json& value() const { return *value_; }

  template <class... Parts>
  [[noreturn]] void refuse(Parts... parts) const {
    fail(path_.empty() ? "the document" : path_.c_str(), " ", parts...);
  }

  [[noreturn]] void must_be(const std::string& what) const {
    refuse("must be ", what, ", but is ", shown());
  }

  /// Runs a constructor, and adds this place to whatever it refuses.
  template <class Make>
  auto checked(const Make& make) const {
    return try_catch<InvalidArgument>(
        make, [&](const InvalidArgument& error) { refuse("is invalid: ", error.what()); });
  }

  bool has(const char* key) const { return value_->contains(key); }

  Field operator[](const char* name) const {
    if (!value_->is_object()) must_be("an object");
    if (!has(name)) refuse("has no \"", name, "\"");
    return Field(value_->at(name), path_.empty() ? name : path_ + "." + name);
  }

  Index size() const {
    if (!value_->is_array()) must_be("an array");
    return static_cast<Index>(value_->size());
  }

  void require_size(Index needed) const {
    if (size() != needed) refuse("has ", size(), " entries, but must have ", needed);
  }

  /// For 0 <= index < size().
  Field at(Index index) const {
    return Field(entry(index), path_ + "[" + std::to_string(index) + "]");
  }

  bool flag() const {
    if (!value_->is_boolean()) must_be("true or false");
    return value_->get<bool>();
  }

  std::string text() const {
    if (!value_->is_string()) must_be("a string");
    return value_->get<std::string>();
  }

  /// As `json::name` writes it.
  std::string name() const {
    if (!value_->is_array()) return text();
    std::string bytes;
    for (const Index byte : indices(255)) bytes += static_cast<char>(byte);
    return bytes;
  }

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (Index i = 0; i < size(); ++i) all.push_back(at(i).name());
    return all;
  }

  /// The choice whose `to_string` this is.
  template <class Enum>
  Enum one_of(std::initializer_list<Enum> choices) const {
    std::string names;
    for (const Enum choice : choices) {
      if (text() == to_string(choice)) return choice;
      names += (names.empty() ? "\"" : ", \"") + to_string(choice) + "\"";
    }
    must_be("one of " + names);
  }

  /// 3.0 counts as whole, since some tools rewrite numbers that way.
  template <class Whole>
  Whole whole(Whole least, Whole most = std::numeric_limits<Whole>::max() / 2) const {
    const long double found = value_->is_number() ? value_->get<long double>() : 0.5L;
    if (!(found >= least && found <= most && found == std::floor(found))) {
      must_be(text_of("a whole number from ", least, " to ", most));
    }
    return static_cast<Whole>(found);
  }

  std::vector<Index> indices(Index most = std::numeric_limits<Index>::max() / 2) const {
    std::vector<Index> values;
    for (Index i = 0; i < size(); ++i) values.push_back(at(i).whole<Index>(0, most));
    return values;
  }

  template <class Real>
  Real number(const Domain& domain = finite) const {
    const std::optional<Real> found = parse<Real>(*value_, domain);
    if (!found) must_be(std::string(domain.description) + " that the scalar type can hold");
    return *found;
  }

  template <class Real>
  Vector<Real> vector(Index count, const Domain& domain = finite) const {
    require_size(count);
    Vector<Real> values(count);
    for (Index i = 0; i < count; ++i) {
      const std::optional<Real> found = parse<Real>(entry(i), domain);
      values(i) = found ? *found : at(i).number<Real>(domain);
    }
    return values;
  }

  /// An array of rows. Nothing is allocated until all their lengths are known to be right.
  template <class Real>
  Matrix<Real> matrix(Index rows, Index cols, Shape shape = Shape::full) const {
    const auto length = [&](Index i) { return shape == Shape::full ? cols : i + 1; };
    require_size(rows);
    for (Index i = 0; i < rows; ++i) at(i).require_size(length(i));
    Matrix<Real> values = Matrix<Real>::Zero(rows, cols);
    for (Index i = 0; i < rows; ++i) {
      const Vector<Real> row = at(i).vector<Real>(length(i));
      for (Index j = 0; j < row.size(); ++j) values(i, j) = row(j);
    }
    return values;
  }

 private:
  const Json& entry(Index index) const { return (*value_)[static_cast<std::size_t>(index)]; }

  std::string shown() const {
    if (value_->is_structured()) return std::string("an ") + value_->type_name();
    const std::string all = value_->dump(-1, ' ', true, Json::error_handler_t::replace);
    return all.size() > 40 ? all.substr(0, 40) + "..." : all;
  }

  static std::optional<long double> parse_wide(const Json& value) {
    if (value.is_number()) return value.get<long double>();
    if (!value.is_string()) return std::nullopt;
    const auto& digits = value.get_ref<const std::string&>();
    if (digits == "inf") return HUGE_VALL;
    if (digits == "-inf") return -HUGE_VALL;
    std::istringstream stream(digits);
    stream.imbue(std::locale::classic());
    long double found = 0;
    if (!(stream >> found) || !stream.eof()) return std::nullopt;
    return found;
  }

  template <class Real>
  static std::optional<Real> parse(const Json& value, const Domain& domain) {
    const std::optional<long double> wide = parse_wide(value);
    if (!wide || (std::isfinite(*wide) && std::abs(*wide) > std::numeric_limits<Real>::max())) {
      return std::nullopt;
    }
    const auto held = static_cast<Real>(*wide);
    return domain.holds(held) ? std::optional<Real>(held) : std::nullopt;
  }

  const Json* value_;
  std::string path_;
};

}  // namespace evidence::detail::json
