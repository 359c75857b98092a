#pragma once

// Additive models, with their terms as tuples.

#include "bind_models.hpp"
#include "files.hpp"

#include <evidence/additive/columns.hpp>

namespace binding {

/// As the members of `FittedTerm` in _results.py.
inline nb::tuple tuple_of(const ev::FittedTerm<double>& term) {
  const auto kind = [](ev::TermKind value) { return to_string(value); };
  nb::dict alphas;
  nb::dict slopes;
  for (const auto& part : term.parts) alphas[text(part.name)] = part.alpha;
  for (const auto& each : term.weights)
    slopes[text(each.name)] = nb::make_tuple(each.mean, each.stddev);
  return nb::make_tuple(text(term.label), nb::tuple(nb::cast(term.term.inputs())),
                        nb::tuple(list_of(term.term.kinds(), kind)), term.gamma, term.deviation,
                        term.nats, alphas, slopes);
}

/// The numbers for a report, and the effects of the inputs.
inline void bind_results(nb::class_<AdditiveModel>& model) {
  using Self = const AdditiveModel&;
  using Rows = const Dense<double>&;
  const auto weights = [](Self self, double level) {
    return list_of(self.weights(level), [](const auto& row) {
      return nb::make_tuple(text(row.name), row.mean, row.stddev, row.lower, row.upper);
    });
  };
  const auto levels = [](Self self, Index term, double level) {
    return list_of(self.levels(term, level), [](const auto& row) {
      return nb::make_tuple(text(row.level), text(row.part), row.mean, row.stddev, row.lower,
                            row.upper);
    });
  };
  const auto components = [](Self self, double level) {
    return list_of(self.variance_components(level), [](const auto& row) {
      return nb::make_tuple(text(row.term), text(row.part), row.deviation, row.lower, row.upper);
    });
  };
  const auto correlations = [](Self self, double level) {
    return list_of(self.correlations(level), [](const auto& row) {
      return nb::make_tuple(text(row.term), text(row.first), text(row.second), row.value, row.lower,
                            row.upper);
    });
  };
  const auto population = [](Self self, Rows x, const std::vector<Index>& inputs,
                             const Weights& given) {
    return with_sizes(given, [&](const auto&... sizes) {
      return self.predict_population(map_of(x), inputs, sizes...);
    });
  };
  const auto ranked = [](Self self) {
    std::vector<std::tuple<Index, double, std::vector<Index>>> rows;
    for (const auto& row : ev::ranked_inputs(self))
      rows.emplace_back(row.input, row.size, row.partners);
    return rows;
  };
  const auto effect = [](Self self, Index input) {
    const ev::InputEffect<double> found = ev::input_effect(self, input);
    std::vector<std::tuple<Number, Index, ev::Prediction<double>>> curves;
    for (const auto& curve : found.curves)
      curves.emplace_back(curve.by_value, curve.target_class, curve.effect);
    return std::tuple(found.values, found.is_factor, found.by, curves);
  };
  model.def("weights", weights)
      .def("levels", levels)
      .def("variance_components", components)
      .def("correlations", correlations)
      .def(
          "difference",
          [](Self self, Rows a, Rows b) { return self.difference(map_of(a), map_of(b)); },
          Unlocked())
      .def("predict_population", population, Unlocked())
      .def("ranked_inputs", ranked, Unlocked())
      .def("input_effect", effect, Unlocked())
      .def(
          "averaged_over", [](Self self, Rows x) { return ev::averaged_over(self, map_of(x)); },
          Unlocked());
}

inline void bind_additive(nb::module_& module) {
  using Self = const AdditiveModel&;
  using Rows = const Dense<double>&;
  const auto effect = [](Self self, Index term, Rows x, bool is_slope) {
    return is_slope ? self.slope(term, map_of(x)) : self.effect(term, map_of(x));
  };
  const auto probabilities = [](Self self, const Inputs& x) {
    return with_map(x, [&](const auto& map) { return self.probabilities(map); });
  };
  const auto draw = [](Self self, Rows x, Index count, std::uint64_t seed) {
    return ev::draw_functions(self, map_of(x), count, seed);
  };
  auto model = bind_model<AdditiveModel>(module, "AdditiveModel");
  bind_results(model);
  model.def("family", [](Self self) { return to_string(self.family()); })
      .def("transform", [](Self self) { return to_string(self.transform()); })
      .def("dispersion", &AdditiveModel::dispersion)
      .def("classes", [](Self self) { return list_of(self.classes(), text); })
      .def("of_class", &AdditiveModel::of_class)
      .def("probabilities", probabilities, Unlocked())
      .def("draw", draw, Unlocked())
      .def("inputs", [](Self self) { return self.inputs(); })
      .def(
          "encoders", [](Self self) { return ev::encoders_of(self); }, Unlocked())
      .def("formula", [](Self self) { return text(self.formula()); })
      .def("terms", [](Self self) { return list_of(self.terms(), tuple_of); })
      .def("notes", [](Self self) { return list_of(self.notes(), text); })
      .def("noise", [](Self self) { return to_string(self.noise()); })
      .def("degrees_of_freedom", &AdditiveModel::degrees_of_freedom)
      .def("discounted_rows", &AdditiveModel::discounted_rows)
      .def("effect", effect, Unlocked())
      .def(
          "noise_scale", [](Self self, Rows x) { return self.noise_scale(map_of(x)); }, Unlocked())
      .def(
          "is_new_level", [](Self self, Rows x) { return self.is_new_level(map_of(x)); },
          Unlocked());

  using Options = ev::AdditiveOptions;
  const auto make = [](Options* self, const std::vector<ev::Input>& inputs, const ev::Input& target,
                       const std::string& family, const std::string& transform,
                       const std::string& noise, Number beta, int threads, std::uint64_t memory,
                       const Stop& stop) {
    new (self) Options{named(noise, ev::Noise::automatic),
                       inputs,
                       threads,
                       memory,
                       stop,
                       named(family, ev::Family::automatic),
                       named(transform, ev::Transform::automatic),
                       beta,
                       target};
  };
  nb::class_<Options>(module, "AdditiveOptions")
      .def("__init__", make, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none(), nb::arg(), nb::arg(), nb::arg());

  module.def("uses_in", [](const std::string& formula, const std::vector<ev::Input>& inputs) {
    return ev::uses_in(ev::parse_terms(formula, inputs), static_cast<Index>(inputs.size()));
  });
  const auto fit = [](const Inputs& x, const Dense<double>& y, const Weights& weights,
                      const std::string& formula, const Options& options) {
    const RowSource rows = source_of(x, y, weights);
    return formula == "auto"
               ? ev::fit_additive(rows, options)
               : ev::fit_additive(ev::parse_terms(formula, options.inputs), rows, options);
  };
  const auto fit_glm = [](const Inputs& x, const Dense<double>& y, const Weights& weights,
                          const Options& options) {
    return ev::fit_glm(source_of(x, y, weights), options.family, options);
  };
  module.def("fit_additive", fit, Unlocked()).def("fit_glm", fit_glm, Unlocked());
}

}  // namespace binding
