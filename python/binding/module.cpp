// The module evidence_regression._core, whose interface _core.pyi describes. The estimators' logic
// is in Python. Whatever can take long releases the interpreter's lock. The parts are headers,
// since each further source file would compile the library's templates again.

#include "bind_additive.hpp"
#include "bind_files.hpp"
#include "bind_one_alpha.hpp"
#include "bind_relevance.hpp"
#include "bind_table.hpp"

NB_MODULE(_core, module) {
  using namespace binding;
  // Estimators that are alive when the interpreter ends are no leak.
  nb::set_leak_warnings(false);
  module.attr("version") = EVIDENCE_VERSION_STRING;
  module.attr("default_memory_limit") = ev::FitOptions().memory_limit;
  nb::class_<Stop>(module, "Stop").def(nb::init<>()).def("set", &Stop::set);
  bind_prediction<ev::Prediction<double>>(module, "Prediction");
  bind_prediction<ev::MixturePrediction<double>>(module, "MixturePrediction");
  bind_table(module);
  bind_one_alpha(module);
  bind_statistics(module);
  bind_relevance(module);
  bind_additive(module);
  bind_files(module);
}
