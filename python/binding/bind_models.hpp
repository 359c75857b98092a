#pragma once

// Predictions, and the results that several kinds of model share.

#include "conversions.hpp"

#include <evidence/evidence.hpp>

namespace binding {

using Vector = ev::Vector<double>;
using NewPrecisions = std::optional<Column<double>>;

/// Calls use() with the new rows' precisions, or with nothing.
template <class Use>
auto with_precisions(const NewPrecisions& precisions, const Use& use) {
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

/// What every kind of model has.
template <class Fitted, class Rows>
nb::class_<Fitted> bind_model(nb::module_& module, const char* name) {
  using Self = const Fitted&;
  const auto predict = [](Self self, const Rows& x, const NewPrecisions& precisions) {
    return with_map(x, [&](const auto& map) {
      return with_precisions(precisions, [&](auto... p) { return self.predict(map, p...); });
    });
  };
  const auto predict_mean = [](Self self, const Rows& x) {
    return with_map(x, [&](const auto& map) { return self.predict_mean(map); });
  };
  const auto draw = [](Self self, const Rows& x, Index count, std::uint64_t seed) {
    return with_map(x, [&](const auto& map) { return ev::draw_functions(self, map, count, seed); });
  };
  return nb::class_<Fitted>(module, name)
      .def("beta", &Fitted::beta)
      .def("gamma", &Fitted::gamma)
      .def("log_evidence", &Fitted::log_evidence)
      .def("termination", [](Self self) { return to_string(self.termination()); })
      .def("warnings", [](Self self) { return list_of(ev::warnings(self), text); })
      .def("summary", [](Self self) { return text(ev::detail::text_of(self)); })
      .def("predict", predict, nb::arg(), nb::arg().none(), Unlocked())
      .def("predict_mean", predict_mean, Unlocked())
      .def("draw", draw, Unlocked());
}

/// A model with a basis and a posterior over its weights.
template <class Fitted>
nb::class_<Fitted> bind_linear_model(nb::module_& module, const char* name) {
  using Self = const Fitted&;
  return bind_model<Fitted, Inputs>(module, name)
      .def("input_size", [](Self self) { return self.basis().input_size(); })
      .def("weights", [](Self self) -> Vector { return self.posterior().mean(); })
      .def("weight_stddevs", [](Self self) -> Vector { return self.posterior().stddev(); })
      .def("weight_covariance",
           [](Self self) -> ev::Matrix<double> { return self.posterior().covariance(); })
      .def("intercept", [](Self self) { return self.posterior().intercept(); })
      .def("intercept_stddev",
           [](Self self) { return std::sqrt(self.posterior().intercept_variance()); });
}

}  // namespace binding
