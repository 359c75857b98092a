#pragma once

// What a fit found, as text and as JSON.

#include "command/checks.hpp"
#include "command/output.hpp"

namespace command {

inline void describe_data(const Dataset& data, const Request& request, Report& report) {
  report.add_rows(data.rows(), data.rows_dropped());
  report.add("target", "target", data.target());
  report.json["inputs"] = data.inputs();
  const RowShape& shape = data.shape();
  if (shape.weight())
    report.line("row weights", data.column(*shape.weight()).name,
                request.counts ? ", as counts" : ", as precisions");
  if (request.weights) report.json["typical_weight"] = data.checker().typical_precision();
  if (request.exposure) report.add("exposure", "exposure", data.column(shape.size()).name);
  if (request.trials) report.add("trials", "trials", data.column(shape.size()).name);
}

inline Json json_numbers(const Vector& values) {
  Json array = Json::array();
  for (Index j = 0; j < values.size(); ++j) array.push_back(json_number(values(j)));
  return array;
}

class FitReport : public Report {
 public:
  FitReport(const AnyModel& any, const Plan& plan, const Dataset& data, const Request& request,
            const Checks& checks)
      : plan_(plan), data_(data), request_(request), checks_(checks) {
    describe_data(data, request, *this);
    json.update({{"family", "gaussian"}, {"transform", "none"}});
    if (plan.design) describe_basis(*plan.design);
    for (const char* list : {"names", "weights", "deviations", "other_peaks"})
      json[list] = Json::array();
    std::visit([this](const auto& model) { describe(model); }, any);
  }

 private:
  void describe_basis(const Design& design) {
    line("basis", plan_.formula, " (", count_of(design.names.size(), "function"), ")");
    json["basis"] = plan_.formula;
    Strings scaling = design.scaling;
    if (plan_.is_ard &&
        std::count(design.standardized.begin(), design.standardized.end(), false) > 0) {
      scaling.erase(std::remove(scaling.begin(), scaling.end(), standardized_in_words),
                    scaling.end());
    }
    add_scaling(scaling);
    json["scaling"] = scaling;
  }

  void describe(const Model& model) {
    line("alpha", model.alpha(), request_.alpha ? " (held)" : "");
    json["alpha"] = json_number(model.alpha());
    describe_fit(model, "");
    for (const auto& peak : model.result().peaks()) {
      if (peak.alpha() == model.alpha() && peak.beta() == model.beta()) continue;
      line("other peak", "log evidence ", decimals(peak.log_evidence()), " at alpha ", peak.alpha(),
           ", beta ", peak.beta());
      json["other_peaks"].push_back({{"alpha", json_number(peak.alpha())},
                                     {"beta", json_number(peak.beta())},
                                     {"log_evidence", json_number(peak.log_evidence())}});
    }
    describe_weights(model.posterior());
    add_table(weights_);
  }

  void describe(const RelevanceModel& model) {
    const Vector alphas = model.alphas();
    line("alpha", "one for each weight; ", model.active().size(), " kept");
    json["alpha"] = json_numbers(alphas);
    describe_fit(model, "");
    describe_weights(model.posterior());
    weights_[0].emplace_back("alpha");
    auto row = weights_.end() - alphas.size();
    for (Index j = 0; j < alphas.size(); ++j)
      (row++)->push_back(std::isinf(alphas(j)) ? "pruned" : concat(alphas(j)));
    constexpr Index most_listed = 30;  // Among more, the kept weights would be hard to find.
    const auto is_pruned = [](const Strings& cells) { return cells.back() == "pruned"; };
    if (alphas.size() > most_listed)
      weights_.erase(std::remove_if(weights_.begin(), weights_.end(), is_pruned), weights_.end());
    add_table(weights_);
  }

  void describe(const AdditiveModel& model) {
    if (!plan_.design) {
      line("terms", model.formula());
      json["formula"] = model.formula();
    }
    describe_noise(model);
    const ev::EvidenceKind kind = model.evidence_kind();
    json["evidence_kind"] = ev::to_string(kind);
    describe_fit(model, ev::evidence_remark(kind));
    auto noise = model.noise_terms();
    const auto vanished = [](const auto& term) { return term.gamma == 0; };
    noise.erase(std::remove_if(noise.begin(), noise.end(), vanished), noise.end());
    add_table(ev::term_rows("term", model.terms()));
    json["terms"] = json_of(model.terms());
    json["noise_terms"] = json_of(noise);
    add_intercept(model.intercept(), model.intercept_stddev());
    for (const auto& term : model.terms()) {
      const bool is_basis = term.term.kinds()[0] == ev::TermKind::basis;
      const Strings names = is_basis ? unstandardized_names() : Strings{};
      for (std::size_t j = 0; j < term.weights.size(); ++j) {
        const auto& weight = term.weights[j];
        add_weight(j < names.size() ? names[j] : weight.name, weight.mean, weight.stddev);
      }
    }
    add_table(weights_);
    add_table(ev::term_rows("ln(noise scale)", noise));
  }

  Strings unstandardized_names() const {
    Strings names;
    for (std::size_t j = 0; j < plan_.design->names.size(); ++j) {
      if (!plan_.design->standardized[j]) names.push_back(plan_.design->names[j]);
    }
    return names;
  }

  void describe_noise(const AdditiveModel& model) {
    const double freedom = model.degrees_of_freedom();
    line("noise", ev::to_string(model.noise()),
         std::isinf(freedom)
             ? ""
             : concat(": Student's t with ", decimals(freedom, 1), " degrees of freedom"));
    const std::vector<std::size_t> discounted = data_.lines_of(model.discounted_rows());
    if (!discounted.empty()) line("discounted", lines_in_words(discounted));
    json["noise"] = ev::to_string(model.noise());
    json["degrees_of_freedom"] = json_number(freedom);
    json["discounted_lines"] = discounted;
  }

  static Json json_of(const std::vector<ev::FittedTerm<double>>& terms) {
    Json array = Json::array();
    for (const auto& term : terms) {
      Json parts = Json::array();
      for (const auto& part : term.parts) {
        parts.push_back({{"name", part.name},
                         {"columns", part.columns},
                         {"alpha", json_number(part.alpha)},
                         {"gamma", part.gamma}});
      }
      array.push_back({{"term", term.label},
                       {"columns", term.columns},
                       {"gamma", term.gamma},
                       {"deviation", json_number(term.deviation)},
                       {"nats", term.nats ? json_number(*term.nats) : Json()},
                       {"parts", parts}});
    }
    return array;
  }

  template <class Fitted>
  void describe_fit(const Fitted& model, const char* evidence_kind) {
    const double deviation = 1 / std::sqrt(model.beta());
    const double typical = data_.checker().typical_precision();
    line("beta", model.beta(), request_.beta ? " (held)" : "");
    line(json.value("degrees_of_freedom", Json()).is_number() ? "noise scale" : "noise deviation",
         deviation / std::sqrt(typical),
         request_.weights ? concat(" at the median weight, ", typical) : "");
    line("gamma", model.gamma());
    line("log evidence", decimals(model.log_evidence()), evidence_kind);
    line("termination", ev::to_string(model.termination()));
    json["beta"] = json_number(model.beta());
    json["noise_deviation"] = json_number(deviation);
    json["gamma"] = json_number(model.gamma());
    json["log_evidence"] = json_number(model.log_evidence());
    json["termination"] = ev::to_string(model.termination());
    json["leave_one_out"] = nullptr;
    if (!checks_.error) return;
    const auto [rmse, r_squared, rows] = *checks_.error;
    line("leave-one-out", "RMSE ", rmse,
         std::isfinite(r_squared) ? concat(", R\u00B2 ", r_squared) : "");
    json["leave_one_out"] = {
        {"rmse", json_number(rmse)}, {"r_squared", json_number(r_squared)}, {"rows", rows}};
  }

  template <class Posterior>
  void describe_weights(const Posterior& posterior) {
    add_intercept(posterior.intercept(), std::sqrt(posterior.intercept_variance()));
    const Vector mean = posterior.mean();
    const Vector stddev = posterior.stddev();
    for (Index j = 0; j < mean.size(); ++j)
      add_weight(plan_.design->names[at(j)], mean(j), stddev(j));
  }

  void add_intercept(double mean, double stddev) {
    json["intercept"] = json_number(mean);
    json["intercept_deviation"] = json_number(stddev);
    if (request_.intercept != "none")
      weights_.push_back({"(intercept)", concat(mean), concat(stddev)});
  }

  void add_weight(const std::string& name, double mean, double stddev) {
    json["names"].push_back(name);
    json["weights"].push_back(json_number(mean));
    json["deviations"].push_back(json_number(stddev));
    const bool is_absorbed = name == "1" && mean == 0 && request_.intercept != "none";
    weights_.push_back({is_absorbed ? "1 (in the intercept)" : name, concat(mean), concat(stddev)});
  }

  const Plan& plan_;
  const Dataset& data_;
  const Request& request_;
  const Checks& checks_;
  std::vector<Strings> weights_{{"column", "weight", "deviation"}};
};

}  // namespace command
