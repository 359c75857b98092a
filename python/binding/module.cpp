// The module evidence_regression._core, whose interface _core.pyi describes. The estimators' logic
// is in Python. Whatever can take long releases the interpreter's lock.

#include "arrays.hpp"
#include "files.hpp"
#include "resume.hpp"

#include <nanobind/eigen/dense.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <system_error>

namespace binding {
namespace {

using Unlocked = nb::call_guard<nb::gil_scoped_release>;
using Vector = ev::Vector<double>;
using Number = std::optional<double>;
using NewPrecisions = std::optional<Column<double>>;
using InputTuple = std::tuple<std::string, std::string, std::vector<std::string>>;

/// Names in a file from the command need not be UTF-8.
nb::str text(const std::string& bytes) {
  const auto size = static_cast<Py_ssize_t>(bytes.size());
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(bytes.data(), size, "replace"));
}

template <class Item, class Convert>
nb::list list_of(const std::vector<Item>& items, const Convert& convert) {
  nb::list list;
  for (const Item& item : items) list.append(convert(item));
  return list;
}

/// The enumerator of this name, among those up to `last`.
template <class Enum>
Enum named(const std::string& name, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (to_string(static_cast<Enum>(value)) == name) return static_cast<Enum>(value);
  }
  fail("no option is named ", name);
}

/// A progress callback that runs Python's signal handlers, and throws what they raise. It does so
/// ten times a second, since taking the lock from a busy thread costs 5 ms.
class Signals {
 public:
  template <class Progress>
  bool operator()(const Progress& /*progress*/) {
    if (Clock::now() - last_ < std::chrono::milliseconds(100)) return true;
    const nb::gil_scoped_acquire lock;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    last_ = Clock::now();
    return true;
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_ = Clock::now();
};

ev::Intercept intercept_of(bool fit_intercept) {
  return fit_intercept ? ev::Intercept::flat : ev::Intercept::none;
}

std::vector<ev::Input> inputs_of(const std::vector<InputTuple>& tuples) {
  std::vector<ev::Input> inputs;
  for (const auto& [name, kind, levels] : tuples) {
    inputs.push_back({name, named(kind, ev::InputKind::date), levels});
  }
  return inputs;
}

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

void bind_one_alpha(nb::module_& module) {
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

void bind_statistics(nb::module_& module) {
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

void bind_relevance(nb::module_& module) {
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

nb::tuple tuple_of(const ev::FittedTerm<double>& term) {
  const auto kind = [](ev::TermKind value) { return to_string(value); };
  const auto part = [](const auto& value) { return nb::make_tuple(text(value.name), value.alpha); };
  const auto weight = [](const auto& value) {
    return nb::make_tuple(text(value.name), value.mean, value.stddev);
  };
  return nb::make_tuple(text(term.label), term.term.inputs(), list_of(term.term.kinds(), kind),
                        term.gamma, term.deviation, term.nats, list_of(term.parts, part),
                        list_of(term.weights, weight));
}

void bind_additive(nb::module_& module) {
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

void bind_files(nb::module_& module) {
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

}  // namespace
}  // namespace binding

NB_MODULE(_core, module) {
  using namespace binding;
  // Estimators that are alive when the interpreter ends are no leak.
  nb::set_leak_warnings(false);
  module.attr("version") = EVIDENCE_VERSION_STRING;
  module.attr("default_memory_limit") = ev::detail::default_memory_limit;
  module.def("require_finite", [](const char* name, const Dense<double>& values, Index first_row) {
    ev::detail::require_finite(name, view_of(values), first_row);
  });
  bind_prediction<ev::Prediction<double>>(module, "Prediction");
  bind_prediction<ev::MixturePrediction<double>>(module, "MixturePrediction");
  bind_one_alpha(module);
  bind_statistics(module);
  bind_relevance(module);
  bind_additive(module);
  bind_files(module);
}
