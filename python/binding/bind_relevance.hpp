#pragma once

// ARD and the relevance vector machine.

#include "bind_models.hpp"
#include "files.hpp"

namespace binding {

inline void bind_relevance(nb::module_& module) {
  using Options = ev::RelevanceOptions;
  bind_linear_model<RelevanceModel>(module, "RelevanceModel")
      .def("alphas", &RelevanceModel::alphas)
      .def("active", &RelevanceModel::active)
      .def("iterations", [](const RelevanceModel& self) { return self.iterations(); })
      .def("relevance_vectors", &RelevanceModel::relevance_vectors)
      .def("relevance_rows", &RelevanceModel::relevance_rows)
      .def("kernel_width", &RelevanceModel::kernel_width);

  const auto make = [](Options* self, bool fit_intercept, double threshold, Number beta,
                       double tolerance, int max_iterations, int threads, std::uint64_t memory,
                       const Stop& stop) {
    ev::RelevanceOptions options{intercept_of(fit_intercept), false, threads, threshold};
    options.fixed_beta = beta;
    options.tolerance = tolerance;
    options.max_iterations = max_iterations;
    options.progress = stop;
    options.memory_limit = memory;
    new (self) Options(options);
  };
  nb::class_<Options>(module, "RelevanceOptions")
      .def("__init__", make, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg(), nb::arg());

  const auto fit_ard = [](const FitInputs& x, const Dense<double>& y, const Weights& weights,
                          const Options& options) {
    return with_rows(x, y, weights,
                     [&](const auto&... rows) { return ev::fit_ard(rows..., options); });
  };
  const auto fit_rvm = [](const Dense<double>& x, const Dense<double>& y, const Weights& weights,
                          const Options& options, bool is_spline,
                          const std::vector<double>& widths) {
    return with_weights(weights, [&](const auto&... given) {
      const auto fit = [&](const auto& kernel) {
        return ev::fit_rvm(kernel, map_of(x), map_of(y), options, given...);
      };
      if (is_spline) return fit(ev::LinearSplineKernel{});
      return widths.size() == 1 ? fit(ev::GaussianKernel{widths[0]})
                                : fit(ev::GaussianKernelSearch{widths});
    });
  };
  module.def("fit_ard", fit_ard, Unlocked()).def("fit_rvm", fit_rvm, Unlocked());
}

}  // namespace binding
