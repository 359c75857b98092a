#pragma once

// ARD and the relevance vector machine.

#include "bind_models.hpp"
#include "files.hpp"
#include "signals.hpp"

namespace binding {

inline void bind_relevance(nb::module_& module) {
  using Request = ev::detail::RelevanceRequest<double>;
  bind_linear_model<RelevanceModel>(module, "RelevanceModel")
      .def("alphas", &RelevanceModel::alphas)
      .def("active", &RelevanceModel::active)
      .def("iterations", &RelevanceModel::iterations)
      .def("relevance_vectors", &RelevanceModel::relevance_vectors)
      .def("relevance_rows", &RelevanceModel::relevance_rows)
      .def("kernel_width", &RelevanceModel::kernel_width)
      .def("has_intercept", [](const RelevanceModel& self) {
        return ev::detail::Access::state(self).fit.intercept != ev::Intercept::none;
      });

  const auto make = [](Request* self, bool fit_intercept, double threshold, Number beta,
                       double tolerance, int max_iterations, int threads, std::uint64_t memory) {
    ev::RelevanceOptions options{intercept_of(fit_intercept), false, threads, threshold};
    options.fixed_beta = beta;
    options.tolerance = tolerance;
    options.max_iterations = max_iterations;
    options.progress = Signals();
    options.memory_limit = memory;
    new (self) Request{options};
  };
  nb::class_<Request>(module, "RelevanceOptions")
      .def("__init__", make, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg());

  const auto fit_ard = [](const FitInputs& x, const Dense<double>& y, const Weights& weights,
                          const Request& request) {
    return with_rows(x, y, weights,
                     [&](const RowSource& rows) { return fit_ard_model(rows, request); });
  };
  const auto fit_rvm = [](const Dense<double>& x, const Dense<double>& y, const Weights& weights,
                          const Request& request, bool is_spline,
                          const std::vector<double>& widths) {
    ev::detail::AnyKernel<double> kernel = ev::GaussianKernelSearch{widths};
    if (widths.size() == 1) kernel = ev::GaussianKernel{widths[0]};
    if (is_spline) kernel = ev::detail::any_kernel<double>(ev::LinearSplineKernel{});
    return ev::detail::fit_rvm_model(kernel, view_of(x), view_of(y), weights_of(weights), request);
  };
  module.def("fit_ard", fit_ard, Unlocked()).def("fit_rvm", fit_rvm, Unlocked());
}

}  // namespace binding
