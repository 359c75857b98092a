#pragma once

// Saving and loading, and their errors.

#include "conversions.hpp"
#include "files.hpp"

#include <system_error>

namespace binding {

inline void bind_files(nb::module_& module) {
  static constexpr auto options_of = [](int threads, std::uint64_t memory) {
    // A number of 8 bytes takes at most 25 as text.
    return ev::LoadOptions{std::min(memory, UINT64_MAX / 4) * 4, threads, memory};
  };
  const auto from_text = [](const std::string& document, int threads, std::uint64_t memory) {
    return loads(document, options_of(threads, memory));
  };
  const auto from_file = [](const std::filesystem::path& path, int threads, std::uint64_t memory) {
    return load(path, options_of(threads, memory));
  };
  module.def("dumps", dumps, Unlocked())
      .def("loads", from_text, Unlocked())
      .def("save", save, Unlocked())
      .def("load", from_file, Unlocked());

  // With its number, Python makes an OSError a FileNotFoundError or the like.
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::system_error& error) {
      PyErr_SetObject(PyExc_OSError,
                      nb::make_tuple(error.code().value(), text(error.what())).ptr());
    }
  });
}

}  // namespace binding
