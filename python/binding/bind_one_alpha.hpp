#pragma once

// The fit of one alpha, to rows or to their statistics.

#include "bind_models.hpp"
#include "files.hpp"

#include <evidence/statistics/resume.hpp>

namespace binding {

inline void bind_one_alpha(nb::module_& module) {
  const auto predict_exact = [](const Model& self, const Inputs& x, const Weights& given) {
    return with_map(x, [&](const auto& map) {
      return with_precisions(given,
                             [&](const auto&... p) { return self.predict_exact(map, p...); });
    });
  };
  bind_linear_model<Model>(module, "Model")
      .def("alpha", &Model::alpha)
      .def("predict_exact", predict_exact, Unlocked());

  const auto make = [](ev::FitOptions* self, bool fit_intercept, bool standardize, Number alpha,
                       Number beta, const std::string& solver, int threads, std::uint64_t memory) {
    ev::FitOptions options{intercept_of(fit_intercept), standardize, threads};
    options.search.fixed_alpha = alpha;
    options.search.fixed_beta = beta;
    options.solver = named(solver, ev::Solver::careful);
    options.memory_limit = memory;
    new (self) ev::FitOptions(options);
  };
  nb::class_<ev::FitOptions>(module, "FitOptions")
      .def("__init__", make, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(),
           nb::arg(), nb::arg());

  const auto fit = [](const FitInputs& x, const Dense<double>& y, const Weights& weights,
                      const ev::FitOptions& options) {
    return with_rows(x, y, weights, [&](const auto&... rows) {
      if (y.shape(1) > 1) return ev::fit_targets(rows..., options);
      return std::vector<Model>{ev::fit(rows..., options)};
    });
  };
  module.def("fit", fit, Unlocked());
}

inline void bind_statistics(nb::module_& module) {
  static constexpr auto options_of = [](Index targets, const ev::FitOptions& options) {
    return ev::StatisticsOptions{targets, ev::Solver::careful, options.threads,
                                 options.memory_limit};
  };
  const auto make = [](Statistics* self, Index columns, Index targets,
                       const ev::FitOptions& options) {
    new (self) Statistics(columns, options_of(targets, options));
  };
  const auto resume = [](const std::vector<Model>& models, const ev::FitOptions& options) {
    std::vector<ev::Spectrum<double>> spectra;
    for (const Model& model : models) spectra.push_back(model.spectrum());
    return ev::statistics_of(spectra, options_of(1, options));
  };
  const auto add = [](Statistics& self, const Inputs& x, const Dense<double>& y,
                      const Weights& weights) {
    with_map(x, [&](const auto& map) {
      with_weights(weights, [&](const auto&... given) { self.add(map, map_of(y), given...); });
    });
  };
  const auto fit = [](const Statistics& self, const ev::FitOptions& options) {
    const ev::Spectrum<double> spectrum(self,
                                        {options.intercept, options.standardize, options.solver});
    std::vector<Model> models;
    for (Index k = 0; k < self.targets(); ++k) {
      models.emplace_back(ev::LinearBasis<double>(self.columns()), spectrum.for_target(k),
                          options.search);
    }
    return models;
  };
  // `merge` keeps the lock, so that threads that share an estimator cannot damage its statistics.
  nb::class_<Statistics>(module, "Statistics")
      .def("__init__", make)
      .def_static("of_models", resume, Unlocked())
      .def("copy", [](const Statistics& self) { return self; })
      .def("add", add, Unlocked())
      .def("merge", [](Statistics& self, const Statistics& other) { self += other; })
      .def("targets", &Statistics::targets)
      .def("fit", fit, Unlocked());
}

}  // namespace binding
