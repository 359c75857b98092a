#pragma once

// Predictions, and the results that several kinds of model share.

#include "checks.hpp"
#include "files.hpp"

#include <sstream>

namespace binding {

/// Calls use() with the new rows' precisions, or with nothing.
template <class Use>
auto with_precisions(const Weights& weights, const Use& use) {
  const RowValues& precisions = std::get<1>(weights);
  return precisions ? use(ev::Precisions(map_of(*precisions))) : use();
}

template <class Prediction>
void bind_prediction(nb::module_& module, const char* name) {
  using Self = const Prediction&;
  const auto interval = [](Self self, double level, bool latent) {
    const auto ends = latent ? self.latent_interval(level) : self.interval(level);
    return std::pair<Vector, Vector>(ends.lower(), ends.upper());
  };
  nb::class_<Prediction>(module, name)
      .def("mean", [](Self self) -> Vector { return self.mean(); })
      .def(
          "median", [](Self self) { return self.median(); }, Unlocked())
      .def("stddev", [](Self self) -> Vector { return self.stddev(); })
      .def("latent_stddev", [](Self self) { return self.latent_stddev(); })
      .def("interval", interval, Unlocked())
      .def(
          "log_density",
          [](Self self, const Column<double>& t) { return self.log_density(map_of(t)); },
          Unlocked())
      .def(
          "cdf", [](Self self, const Column<double>& t) { return self.cdf(map_of(t)); },
          Unlocked());
}

template <class Fitted>
std::string report_of(const Fitted& model) {
  std::ostringstream report;
  report << model;
  return report.str();
}

/// What every kind of model has.
template <class Fitted>
nb::class_<Fitted> bind_model(nb::module_& module, const char* name) {
  using Self = const Fitted&;
  const auto predict = [](Self self, const Inputs& x, const Weights& weights) {
    return with_map(x, [&](const auto& map) {
      const auto use = [&](const auto&... given) { return self.predict(map, given...); };
      if constexpr (std::is_same_v<Fitted, AdditiveModel>) {
        if (has_sizes(weights)) return with_sizes(weights, use);
      }
      return with_precisions(weights, use);
    });
  };
  const auto predict_mean = [](Self self, const Inputs& x, const Weights& weights) {
    return with_map(x, [&](const auto& map) {
      const auto use = [&](const auto&... given) { return self.predict_mean(map, given...); };
      if constexpr (std::is_same_v<Fitted, AdditiveModel>) {
        if (has_sizes(weights)) return with_sizes(weights, use);
      }
      return use();
    });
  };
  const auto checked = [](Self self, const FitInputs& x, const Dense<double>& y,
                          const Weights& weights, Index most_rows, const Names& names) {
    return texts_of(check(self, x, y, weights, most_rows), names);
  };
  return nb::class_<Fitted>(module, name)
      .def("input_size", [](Self self) { return self.input_size(); })
      .def("beta", [](Self self) { return self.beta(); })
      .def("gamma", [](Self self) { return self.gamma(); })
      .def("log_evidence", [](Self self) { return self.log_evidence(); })
      .def("intercept", [](Self self) { return self.intercept(); })
      .def("intercept_stddev", [](Self self) { return self.intercept_stddev(); })
      .def("has_intercept", [](Self self) { return self.intercept_mode() != ev::Intercept::none; })
      .def("termination", [](Self self) { return to_string(self.termination()); })
      .def("warnings",
           [](Self self, const Names& names) { return texts_of(ev::diagnose(self), names); })
      .def("check", checked)
      .def("summary", [](Self self) { return text(report_of(self)); })
      .def("predict", predict, Unlocked())
      .def("predict_mean", predict_mean, Unlocked());
}

/// A model with a basis and a posterior over its weights.
template <class Fitted>
nb::class_<Fitted> bind_linear_model(nb::module_& module, const char* name) {
  using Self = const Fitted&;
  const auto warnings_at = [](Self self, const Inputs& x, const Names& names) {
    return texts_of(with_map(x, [&](const auto& map) { return ev::diagnose(self, map); }), names);
  };
  const auto draw = [](Self self, const Inputs& x, Index count, std::uint64_t seed) {
    return with_map(x, [&](const auto& map) { return ev::draw_functions(self, map, count, seed); });
  };
  return bind_model<Fitted>(module, name)
      .def("draw", draw, Unlocked())
      .def("warnings_at", warnings_at)
      .def("weights", [](Self self) -> Vector { return self.posterior().mean(); })
      .def("weight_stddevs", [](Self self) -> Vector { return self.posterior().stddev(); })
      .def("weight_covariance",
           [](Self self) -> ev::Matrix<double> { return self.posterior().covariance(); });
}

}  // namespace binding
