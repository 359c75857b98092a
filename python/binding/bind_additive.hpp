#pragma once

// Additive models, with their inputs and terms as tuples.

#include "bind_models.hpp"
#include "files.hpp"
#include "signals.hpp"

namespace binding {

using InputTuple = std::tuple<std::string, std::string, std::vector<std::string>>;

inline std::vector<ev::Input> inputs_of(const std::vector<InputTuple>& tuples) {
  std::vector<ev::Input> inputs;
  for (const auto& [name, kind, levels] : tuples) {
    inputs.push_back({name, named(kind, ev::InputKind::date), levels});
  }
  return inputs;
}

inline nb::tuple tuple_of(const ev::FittedTerm<double>& term) {
  const auto kind = [](ev::TermKind value) { return to_string(value); };
  const auto part = [](const auto& value) { return nb::make_tuple(text(value.name), value.alpha); };
  const auto weight = [](const auto& value) {
    return nb::make_tuple(text(value.name), value.mean, value.stddev);
  };
  return nb::make_tuple(text(term.label), term.term.inputs(), list_of(term.term.kinds(), kind),
                        term.gamma, term.deviation, term.nats, list_of(term.parts, part),
                        list_of(term.weights, weight));
}

inline void bind_additive(nb::module_& module) {
  using Self = const AdditiveModel&;
  using Rows = const Dense<double>&;
  const auto inputs = [](Self self) {
    return list_of(self.inputs(), [](const ev::Input& input) {
      return nb::make_tuple(text(input.name), to_string(input.kind), list_of(input.levels, text));
    });
  };
  const auto effect = [](Self self, Index term, Rows x, bool is_slope) {
    return is_slope ? self.slope(term, view_of(x).map()) : self.effect(term, view_of(x).map());
  };
  bind_model<AdditiveModel, Dense<double>>(module, "AdditiveModel")
      .def("input_size", [](Self self) { return self.inputs().size(); })
      .def("intercept", &AdditiveModel::intercept)
      .def("intercept_stddev", &AdditiveModel::intercept_stddev)
      .def("inputs", inputs)
      .def("formula", [](Self self) { return text(self.formula()); })
      .def("terms", [](Self self) { return list_of(self.terms(), tuple_of); })
      .def("noise_terms", [](Self self) { return list_of(self.noise_terms(), tuple_of); })
      .def("notes", [](Self self) { return list_of(self.notes(), text); })
      .def("noise", [](Self self) { return to_string(self.noise()); })
      .def("degrees_of_freedom", &AdditiveModel::degrees_of_freedom)
      .def("discounted_rows", &AdditiveModel::discounted_rows)
      .def("effect", effect, Unlocked())
      .def(
          "noise_scale", [](Self self, Rows x) { return self.noise_scale(view_of(x).map()); },
          Unlocked())
      .def(
          "is_new_level", [](Self self, Rows x) { return self.is_new_level(view_of(x).map()); },
          Unlocked());

  module.def("inputs_of_terms", [](const std::string& formula, const std::vector<InputTuple>& all) {
    return list_of(ev::parse_terms(formula, inputs_of(all)),
                   [](const ev::Term& term) { return term.inputs(); });
  });
  const auto fit = [](const FitInputs& x, const Dense<double>& y, const Weights& weights,
                      const std::string& formula, const std::vector<InputTuple>& columns,
                      const std::string& noise, int threads, std::uint64_t memory) {
    const ev::AdditiveOptions options{named(noise, ev::Noise::automatic), inputs_of(columns),
                                      threads, memory, Signals()};
    std::optional<std::vector<ev::Term>> terms;
    if (formula != "auto") terms = ev::parse_terms(formula, options.inputs);
    return with_rows(x, y, weights, [&](const RowSource& rows) {
      return fit_additive_model(rows, terms, options);
    });
  };
  module.def("fit_additive", fit, Unlocked());
}

}  // namespace binding
