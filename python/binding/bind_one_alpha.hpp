#pragma once

// The fit of one alpha, to rows or to their statistics.

#include "bind_models.hpp"
#include "files.hpp"
#include "resume.hpp"

namespace binding {

inline void bind_one_alpha(nb::module_& module) {
  using Request = ev::detail::FitRequest<double>;
  const auto predict_exact = [](const Model& self, const Inputs& x, const NewPrecisions& given) {
    return with_map(x, [&](const auto& map) {
      return with_precisions(given, [&](auto... p) { return self.predict_exact(map, p...); });
    });
  };
  bind_linear_model<Model>(module, "Model")
      .def("alpha", &Model::alpha)
      .def("has_intercept",
           [](const Model& self) { return self.spectrum().intercept() != ev::Intercept::none; })
      .def("predict_exact", predict_exact, nb::arg(), nb::arg().none(), Unlocked());

  const auto make = [](Request* self, bool fit_intercept, bool standardize, Number alpha,
                       Number beta, const std::string& solver, int threads, std::uint64_t memory) {
    ev::FitOptions options{intercept_of(fit_intercept), standardize, threads};
    options.search.fixed_alpha = alpha;
    options.search.fixed_beta = beta;
    options.solver = named(solver, ev::Solver::careful);
    options.memory_limit = memory;
    ev::detail::check(options.search);
    new (self) Request{options};
  };
  nb::class_<Request>(module, "FitOptions")
      .def("__init__", make, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(),
           nb::arg(), nb::arg());

  const auto fit = [](const FitInputs& x, const Dense<double>& y, const Weights& weights,
                      const Request& request) {
    return with_rows(x, y, weights, [&](const RowSource& rows) {
      if (rows.targets() > 1) return ev::detail::fit_models(rows, request);
      return std::vector<Model>{ev::detail::fit_model(rows, request)};
    });
  };
  module.def("fit", fit, Unlocked());
}

inline void bind_statistics(nb::module_& module) {
  using Request = ev::detail::FitRequest<double>;
  static constexpr auto options_of = [](Index targets, const Request& request) {
    const ev::FitOptions& options = request.options;
    return ev::StatisticsOptions{targets, ev::Solver::careful, options.threads,
                                 options.memory_limit};
  };
  const auto make = [](Statistics* self, Index columns, Index targets, const Request& request) {
    new (self) Statistics(columns, options_of(targets, request));
  };
  const auto resume = [](const std::vector<Model>& models, const Request& request) {
    return statistics_of(models, options_of(1, request));
  };
  const auto add = [](Statistics& self, const Inputs& x, const Dense<double>& y,
                      const Weights& weights) {
    with_map(x, [&](const auto& map) {
      const auto t = view_of(y).map();
      if (weights.first) return self.add(map, t, ev::Counts(map_of(*weights.first)));
      with_precisions(weights.second, [&](auto... p) { self.add(map, t, p...); });
    });
  };
  const auto fit = [](const Statistics& self, const Request& request) {
    const ev::FitOptions& options = request.options;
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
