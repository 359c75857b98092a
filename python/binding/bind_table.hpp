#pragma once

// Hands a column's cells to the library, which decides what they are.

#include "conversions.hpp"

#include <evidence/table/column.hpp>

#include <nanobind/stl/string_view.h>

namespace binding {

/// Days since 1970 by the local clock, and that clock's minutes east of UTC.
using Times = std::pair<Column<double>, std::optional<Column<std::int64_t>>>;
/// A list holds None, floats and text.
using Cells = std::variant<nb::list, Column<double>, Column<float>, Column<std::int64_t>, Times>;

inline ev::Cell cell_of(double value) { return ev::Cell::of_number(value); }
inline ev::Cell cell_of(float value) { return ev::Cell::of_float(value); }
inline ev::Cell cell_of(std::int64_t value) { return ev::Cell::of_integer(value); }

template <class Number, class Take>
void for_each_cell(const Column<Number>& numbers, const Take& take) {
  const Number* const end = numbers.data() + numbers.size();
  for (const Number* number = numbers.data(); number != end; ++number) take(cell_of(*number));
}

template <class Take>
void for_each_cell(const Times& times, const Take& take) {
  const auto& [days, zones] = times;
  for (std::size_t i = 0; i < days.size(); ++i) {
    std::optional<int> zone;
    if (zones) zone = static_cast<int>(zones->data()[i]);
    take(ev::Cell::of_time(days.data()[i], zone));
  }
}

template <class Take>
void for_each_cell(const nb::list& objects, const Take& take) {
  for (const nb::handle object : objects) {
    if (object.is_none()) {
      take(ev::Cell());
    } else if (nb::isinstance<nb::float_>(object)) {
      take(cell_of(nb::cast<double>(object)));
    } else {
      Py_ssize_t size = 0;
      const char* bytes = PyUnicode_AsUTF8AndSize(object.ptr(), &size);
      if (bytes == nullptr) throw nb::python_error();
      take(ev::Cell::of_text({bytes, static_cast<std::size_t>(size)}));
    }
  }
}

template <class Take>
void for_each_cell(const Cells& cells, const Take& take) {
  std::visit([&](const auto& held) { for_each_cell(held, take); }, cells);
}

inline void bind_table(nb::module_& module) {
  nb::enum_<ev::Use>(module, "Use")
      .value("none", ev::Use::none)
      .value("any", ev::Use::any)
      .value("category", ev::Use::category)
      .value("quantity", ev::Use::quantity)
      .value("target", ev::Use::target);

  const auto make = [](ev::Input* self, const std::string& name,
                       const std::vector<std::string>& levels) {
    new (self)
        ev::Input{name, levels.empty() ? ev::InputKind::number : ev::InputKind::category, levels};
  };
  nb::class_<ev::Input>(module, "Input")
      .def("__init__", make)
      .def("name", [](const ev::Input& self) { return text(self.name); })
      .def("kind", [](const ev::Input& self) { return to_string(self.kind); });

  module.def("survey", [](const std::string& name, ev::Use use, const Cells& cells) {
    ev::ColumnSurvey survey(name, use);
    for_each_cell(cells, [&](const ev::Cell& cell) { survey.add(cell); });
    return nb::make_tuple(survey.input(), list_of(survey.notes(), text));
  });

  using Encoder = ev::ColumnEncoder;
  const auto encode = [](Encoder& self, const Cells& cells,
                         const nb::ndarray<double, nb::ndim<1>, nb::c_contig>& values) {
    std::size_t row = 0;
    for_each_cell(cells, [&](const ev::Cell& cell) {
      if (row == values.size()) throw ev::InvalidArgument("the columns differ in length");
      values.data()[row] = self.encode(cell, static_cast<std::int64_t>(row));
      ++row;
    });
  };
  const auto warnings = [](const Encoder& self) {
    std::vector<std::string> all = self.warnings();
    if (const auto outside = self.range_warning()) all.push_back(*outside);
    return list_of(all, text);
  };
  nb::class_<Encoder>(module, "Encoder")
      .def(nb::init<ev::Input>())
      .def("name", [](const Encoder& self) { return text(self.input().name); })
      .def("is_read", &Encoder::is_read)
      .def("encode", encode, nb::arg(), nb::arg().noconvert())
      .def("warnings", warnings)
      .def("text_of", [](const Encoder& self, double value) { return text(self.text_of(value)); });
}

}  // namespace binding
