// Any bytes give either InvalidArgument or an object that works, and that loads again once saved.

#include <evidence/evidence.hpp>
#include <evidence/io/json.hpp>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <sstream>
#include <string>
#include <vector>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace {

namespace ev = evidence;
using Json = nlohmann::json;

void require(bool condition) {
  if (!condition) std::abort();
}

template <class Model>
void predict(const Model& model) {
  if (model.basis().input_size() > 100) return;
  const auto prediction = model.predict(Eigen::MatrixXd::Ones(2, model.basis().input_size()));
  require(std::isfinite(prediction.mean()(0)) && prediction.variance()(0) >= 0);
}

void use(const ev::RelevanceModel<double>& model) {
  predict(model);
  require(model.posterior().stddev().size() == model.basis().size());
}

void use(const ev::Model<double>& model) {
  predict(model);
  require(!std::isnan(ev::EvidenceMaximizer<double>(model.spectrum()).maximize().log_evidence()));
}

void use(const ev::AdditiveModel<double>& model) {
  const Eigen::MatrixXd x =
      Eigen::MatrixXd::Ones(2, static_cast<Eigen::Index>(model.inputs().size()));
  std::ostringstream report;
  report << model;
  require(std::isfinite(model.predict(x).mean()(0)));
  require(ev::draw_functions(model, x, 1, 0).rows() == 2);
  for (std::size_t k = 0; k < model.terms().size(); ++k)
    require(model.effect(static_cast<Eigen::Index>(k), x).size() == 2);
}

void use(ev::SufficientStatistics<double> statistics) {
  statistics += statistics;
  use(ev::Model<double>(ev::LinearBasis<double>(statistics.columns()),
                        ev::Spectrum<double>(statistics)));
}

template <class Object>
void load_and_use(const Json& document) {
  const auto object = ev::from_json<Object>(document);
  try {
    const Json saved = ev::to_json(object);
    require(ev::to_json(ev::from_json<Object>(saved)) == saved);
  } catch (const ev::InvalidArgument&) {
    std::abort();
  }
  use(object);
}

void list_values(Json& value, std::vector<Json*>& values) {
  values.push_back(&value);
  if (!value.is_structured()) return;
  for (Json& child : value) list_values(child, values);
}

/// Changes one value, since most changes of bytes would not get past the parser.
void change_a_value(Json& document, std::mt19937& random) {
  std::vector<Json*> values;
  list_values(document, values);
  const auto pick = [&]() -> Json& { return *values[random() % values.size()]; };
  const Json extremes = {0, 1, -1, 2, 1000, -1000, 1e9, 1e150, 1e308, 1e-150, 1e-320, "inf"};
  Json& value = pick();
  if (random() % 3 == 0) {
    value = Json(pick());
  } else if (value.is_structured() && !value.empty()) {
    value.erase(std::next(value.begin(), static_cast<std::ptrdiff_t>(random() % value.size())));
  } else {
    value = extremes[random() % extremes.size()];
  }
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  std::mt19937 random(seed);
  Json document = Json::parse(std::string(data, data + size), nullptr, false);
  if (document.is_discarded() || seed % 4 == 0) return LLVMFuzzerMutate(data, size, room);
  change_a_value(document, random);
  return document.dump().copy(reinterpret_cast<char*>(data), room);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const Json document = ev::detail::json::parse(std::string(data, data + size));
    if (document.contains("scatter")) {
      load_and_use<ev::SufficientStatistics<double>>(document);
    } else if (document.contains("terms")) {
      load_and_use<ev::AdditiveModel<double>>(document);
    } else if (document.contains("covariance")) {
      load_and_use<ev::RelevanceModel<double>>(document);
    } else {
      load_and_use<ev::Model<double>>(document);
    }
  } catch (const ev::InvalidArgument& error) {
    require(*error.what() != '\0');
  }
  return 0;
}
