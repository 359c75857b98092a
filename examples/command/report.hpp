#pragma once

// What a fit found, as text and as JSON.

#include "command/checks.hpp"
#include "command/output.hpp"

namespace command {

inline void describe_data(const Dataset& data, const Request& request, Facts& facts, Json& json) {
  facts.add_rows(data.rows(), data.rows_dropped());
  facts.add("target", data.target());
  if (data.weights())
    facts.add("row weights", *data.weights(), request.counts ? ", as counts" : ", as precisions");
  json = {{"rows", data.rows()},
          {"dropped_rows", data.rows_dropped()},
          {"target", data.target()},
          {"inputs", data.inputs()}};
  if (request.weights) json["typical_weight"] = data.typical_precision();
}

inline Json json_numbers(const Vector& values) {
  Json array = Json::array();
  for (Index j = 0; j < values.size(); ++j) array.push_back(json_number(values(j)));
  return array;
}

/// After an empty line. Nothing if there is only the heading.
inline std::string table_text(std::vector<Strings> rows) {
  constexpr std::size_t widest = 100;
  std::ostringstream text;
  for (Strings& row : rows) row[0] = printable(detail::cut_short(row[0], widest));
  if (rows.size() > 1) ev::print_table(text, rows);
  return text.str();
}

class Report {
 public:
  /// `discounted` holds the lines of the rows that robust noise gave little weight.
  Report(const AnyModel& any, const Plan& plan, const Dataset& data, const Request& request,
         const std::optional<Accuracy>& accuracy, const std::vector<std::size_t>& discounted)
      : plan_(plan), data_(data), request_(request), accuracy_(accuracy), discounted_(discounted) {
    describe_data(data, request, facts_, json_);
    if (plan.design) describe_basis(*plan.design);
    for (const char* list : {"names", "weights", "deviations", "other_peaks"})
      json_[list] = Json::array();
    std::visit([this](const auto& model) { describe(model); }, any);
  }

  std::string text() const { return facts_.text() + terms_ + table_text(weights_) + noise_terms_; }
  const Json& json() const { return json_; }

 private:
  void describe_basis(const Design& design) {
    facts_.add("basis", plan_.formula, " (", count_of(design.names.size(), "function"), ")");
    json_["basis"] = plan_.formula;
    Strings scaling = design.scaling;
    if (plan_.is_ard &&
        std::count(design.standardized.begin(), design.standardized.end(), false) > 0) {
      scaling.erase(std::remove(scaling.begin(), scaling.end(), standardized_in_words),
                    scaling.end());
    }
    facts_.add_scaling(scaling);
    json_["scaling"] = scaling;
  }

  void describe(const Model& model) {
    facts_.add("alpha", model.alpha(), request_.alpha ? " (held)" : "");
    json_["alpha"] = json_number(model.alpha());
    describe_fit(model, "");
    for (const auto& peak : model.result().peaks()) {
      if (peak.alpha() == model.alpha() && peak.beta() == model.beta()) continue;
      facts_.add("other peak", "log evidence ", decimals(peak.log_evidence()), " at alpha ",
                 peak.alpha(), ", beta ", peak.beta());
      json_["other_peaks"].push_back({{"alpha", json_number(peak.alpha())},
                                      {"beta", json_number(peak.beta())},
                                      {"log_evidence", json_number(peak.log_evidence())}});
    }
    describe_weights(model.posterior());
  }

  void describe(const RelevanceModel& model) {
    const Vector alphas = model.alphas();
    facts_.add("alpha", "one for each weight; ", model.active().size(), " kept");
    json_["alpha"] = json_numbers(alphas);
    describe_fit(model, "");
    describe_weights(model.posterior());
    weights_[0].emplace_back("alpha");
    auto row = weights_.end() - alphas.size();
    for (Index j = 0; j < alphas.size(); ++j)
      (row++)->push_back(std::isinf(alphas(j)) ? "pruned" : concat(alphas(j)));
    constexpr Index most_listed = 30;  // Among more, the kept weights would be hard to find.
    if (alphas.size() <= most_listed) return;
    const auto is_pruned = [](const Strings& cells) { return cells.back() == "pruned"; };
    weights_.erase(std::remove_if(weights_.begin(), weights_.end(), is_pruned), weights_.end());
  }

  void describe(const AdditiveModel& model) {
    if (!plan_.design) {
      facts_.add("terms", model.formula());
      json_["formula"] = model.formula();
    }
    describe_noise(model);
    const ev::EvidenceKind kind = model.evidence_kind();
    json_["evidence_kind"] = ev::to_string(kind);
    describe_fit(model, ev::evidence_remark(kind));
    auto noise = model.noise_terms();
    const auto vanished = [](const auto& term) { return term.gamma == 0; };
    noise.erase(std::remove_if(noise.begin(), noise.end(), vanished), noise.end());
    terms_ = table_text(ev::term_rows("term", model.terms()));
    noise_terms_ = table_text(ev::term_rows("ln(noise scale)", noise));
    json_["terms"] = json_of(model.terms());
    json_["noise_terms"] = json_of(noise);
    add_intercept(model.intercept(), model.intercept_stddev());
    for (const auto& term : model.terms()) {
      const bool is_basis = term.term.kinds()[0] == ev::TermKind::basis;
      const Strings names = is_basis ? unstandardized_names() : Strings{};
      for (std::size_t j = 0; j < term.weights.size(); ++j) {
        const auto& weight = term.weights[j];
        add_weight(j < names.size() ? names[j] : weight.name, weight.mean, weight.stddev);
      }
    }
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
    facts_.add("noise", ev::to_string(model.noise()),
               std::isinf(freedom)
                   ? ""
                   : concat(": Student's t with ", decimals(freedom, 1), " degrees of freedom"));
    if (!discounted_.empty()) facts_.add("discounted", lines_in_words(discounted_));
    json_["noise"] = ev::to_string(model.noise());
    json_["degrees_of_freedom"] = json_number(freedom);
    json_["discounted_lines"] = discounted_;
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
    const double typical = data_.typical_precision();
    facts_.add("beta", model.beta(), request_.beta ? " (held)" : "");
    facts_.add(
        json_.value("degrees_of_freedom", Json()).is_number() ? "noise scale" : "noise deviation",
        deviation / std::sqrt(typical),
        request_.weights ? concat(" at the median weight, ", typical) : "");
    facts_.add("gamma", model.gamma());
    facts_.add("log evidence", decimals(model.log_evidence()), evidence_kind);
    facts_.add("termination", ev::to_string(model.termination()));
    json_["beta"] = json_number(model.beta());
    json_["noise_deviation"] = json_number(deviation);
    json_["gamma"] = json_number(model.gamma());
    json_["log_evidence"] = json_number(model.log_evidence());
    json_["termination"] = ev::to_string(model.termination());
    json_["leave_one_out"] = nullptr;
    if (!accuracy_) return;
    const auto [rmse, r_squared, rows] = *accuracy_;
    facts_.add("leave-one-out", "RMSE ", rmse,
               std::isfinite(r_squared) ? concat(", R\u00B2 ", r_squared) : "");
    json_["leave_one_out"] = {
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
    json_["intercept"] = json_number(mean);
    json_["intercept_deviation"] = json_number(stddev);
    if (request_.intercept != "none")
      weights_.push_back({"(intercept)", concat(mean), concat(stddev)});
  }

  void add_weight(const std::string& name, double mean, double stddev) {
    json_["names"].push_back(name);
    json_["weights"].push_back(json_number(mean));
    json_["deviations"].push_back(json_number(stddev));
    const bool is_absorbed = name == "1" && mean == 0 && request_.intercept != "none";
    weights_.push_back({is_absorbed ? "1 (in the intercept)" : name, concat(mean), concat(stddev)});
  }

  const Plan& plan_;
  const Dataset& data_;
  const Request& request_;
  const std::optional<Accuracy>& accuracy_;
  const std::vector<std::size_t>& discounted_;
  Facts facts_;
  Json json_;
  std::string terms_;
  std::string noise_terms_;
  std::vector<Strings> weights_{{"column", "weight", "deviation"}};
};

}  // namespace command
