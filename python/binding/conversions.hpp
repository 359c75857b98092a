#pragma once

// Text, lists and options, between the library and Python.

#include "arrays.hpp"
#include "threads.hpp"

#include <nanobind/eigen/dense.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <string>
#include <vector>

namespace binding {

using Number = std::optional<double>;

/// Names in a file from the command need not be UTF-8.
inline nb::str text(const std::string& bytes) {
  const auto size = static_cast<Py_ssize_t>(bytes.size());
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(bytes.data(), size, "replace"));
}

template <class Item, class Convert>
nb::list list_of(const std::vector<Item>& items, const Convert& convert) {
  nb::list list;
  for (const Item& item : items) list.append(convert(item));
  return list;
}

/// The enumerator of this name, among those up to `last`.
template <class Enum>
Enum named(const std::string& name, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (to_string(static_cast<Enum>(value)) == name) return static_cast<Enum>(value);
  }
  throw ev::InvalidArgument("no option is named " + name);
}

inline ev::Intercept intercept_of(bool fit_intercept) {
  return fit_intercept ? ev::Intercept::flat : ev::Intercept::none;
}

}  // namespace binding
