#pragma once

// What a fit found, as text and as JSON.

#include "command/checks.hpp"
#include "command/new_rows.hpp"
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

  /// Of each row of --difference less its first.
  void add_differences(const SavedModel& saved, Console& console) {
    Request request;
    request.file = request_.difference.value_or("");
    request.table.encoding = request_.table.encoding;
    request.subtracts = true;
    ev::TextRows table{ev::estimate_heading("difference", "", request_.level)};
    Matrix first;
    std::size_t first_line = 0;
    NewRows(saved, request, false, console)
        .read("subtracting", [&](const Block& block, const Matrix& x) {
          if (first_line == 0)
            std::tie(first, first_line) = std::pair(x.topRows(1).eval(), block.lines[0]);
          const auto change = difference_from(saved, x, first);
          const auto band = change.latent_interval(request_.level);
          const Vector mean = change.mean();
          const Vector stddev = change.latent_stddev();
          for (Index i = block.lines[0] == first_line ? 1 : 0; i < x.rows(); ++i) {
            const ev::TermWeight<double> row{"", mean(i), stddev(i), band.lower()(i),
                                             band.upper()(i)};
            table.push_back(ev::estimate_row(
                concat("line ", block.lines[at(i)], " less line ", first_line), row));
            json["differences"].push_back(
                json_of_estimate({{"line", block.lines[at(i)]}}, "difference", row));
          }
        });
    if (table.size() < 2) fail("--difference needs a table of at least 2 rows");
    add_table(table);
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
    if (!plan_.design) add("terms", "formula", model.formula());
    if (model.family() == ev::Family::gaussian) describe_noise(model);
    if (model.family() != ev::Family::gaussian) describe_family(model);
    json["evidence_kind"] = ev::to_string(model.evidence_kind());
    describe_fit(model, ev::evidence_remark(model.evidence_kind()));
    if (!plan_.design) describe_inputs(model);
    if (model.family() != ev::Family::categorical) return describe_terms(model, json);
    for (const std::string& name : model.classes()) {
      if (!plan_.terms && !request_.json && !request_.with_levels)
        return;  // They would run to pages.
      add_heading(concat("The class ", in_quotes(name), " against the rest:"));
      const AdditiveModel one = model.of_class(static_cast<Index>(json["by_class"].size()));
      describe_terms(one, json["by_class"].emplace_back(Json{{"class", name}}));
    }
  }

  void describe_inputs(const AdditiveModel& model) {
    if (!request_.json) return add_table(ev::input_rows(model));
    json["ranked_inputs"] = Json::array();
    for (const auto& ranked : ev::ranked_inputs(model)) {
      Json& out = json["ranked_inputs"].emplace_back(
          Json{{"name", ranked.name}, {"size", ranked.size}, {"partners", Json::array()}});
      for (const Index partner : ranked.partners)
        out["partners"].push_back(data_.inputs()[at(partner)]);
      if (!request_.with_effects) continue;
      const auto effect = ev::input_effect(model, ranked.input);
      for (const double value : effect.values)
        out["values"].push_back(json_of_value(ranked.input, value));
      if (effect.by) out["by"] = data_.inputs()[at(*effect.by)];
      for (const auto& curve : effect.curves) {
        const auto band = curve.effect.latent_interval(request_.level);
        out["curves"].push_back(
            {{"by", curve.by_value ? json_of_value(*effect.by, *curve.by_value) : Json()},
             {"effect", json_numbers(curve.effect.mean())},
             {"lower", json_numbers(band.lower())},
             {"upper", json_numbers(band.upper())}});
        if (model.family() == ev::Family::categorical)
          out["curves"].back()["class"] = model.classes()[at(curve.target_class)];
      }
    }
  }

  Json json_of_value(Index input, double value) const {
    const ev::ColumnEncoder& encoder = data_.encoder(at(input));
    const bool is_number = encoder.input().kind == ev::InputKind::number && !std::isnan(value);
    return is_number ? Json(value) : Json(encoder.text_of(value));
  }

  void describe_family(const AdditiveModel& model) {
    const Strings classes = model.classes();
    add("family", "family", ev::to_string(model.family()),
        classes.size() == 2 ? concat(": the log odds of ", in_quotes(classes[1]), " against ",
                                     in_quotes(classes[0]))
        : classes.empty()   ? ""
                            : ": " + reader::list_of(classes));
    if (!classes.empty()) json["classes"] = classes;
    if (model.family() == ev::Family::negative_binomial) add("theta", "theta", model.dispersion());
  }

  /// The tables, or else the same as members of `out`.
  void describe_terms(const AdditiveModel& model, Json& out) {
    constexpr Index few_levels = 40;
    const double level = request_.level;
    const bool is_chosen = !plan_.terms;
    const Strings names = plan_.design ? unstandardized_names() : Strings{};
    if (!request_.json) {
      const Index most = request_.with_levels ? std::numeric_limits<Index>::max()
                         : is_chosen          ? 0
                                              : few_levels;
      for (const ev::TextRows& rows : ev::report_tables(model, {level, most, names})) {
        if (!is_chosen || request_.with_levels || rows[0][0] != "variance component")
          add_table(rows);
      }
      return;
    }
    for (const char* list :
         {"names", "weights", "deviations", "levels", "variance_components", "correlations"})
      out[list] = Json::array();
    const auto terms = model.terms();
    out["terms"] = json_of(terms);
    auto noise = model.noise_terms();
    noise.erase(std::remove_if(noise.begin(), noise.end(),
                               [](const auto& term) { return term.gamma == 0; }),
                noise.end());
    out["noise_terms"] = json_of(noise);
    auto weights = model.weights(level);
    for (std::size_t j = 0; j < weights.size(); ++j) {
      if (j > 0 && j + names.size() >= weights.size())
        weights[j].name = names[j + names.size() - weights.size()];
      add_to_json(out, j == 0 ? nullptr : &weights[j].name, weights[j].mean, weights[j].stddev);
      out["estimates"].push_back(
          json_of_estimate({{"name", weights[j].name}}, "weight", weights[j]));
    }
    for (std::size_t k = 0; k < terms.size(); ++k) {
      if (!ev::has_levels(terms[k].term) || (terms[k].columns > 10'000 && !request_.with_levels))
        continue;
      for (const auto& effect : model.levels(static_cast<Index>(k), level)) {
        out["levels"].push_back(json_of_estimate(
            {{"term", terms[k].label}, {"level", effect.level}, {"part", effect.part}}, "effect",
            effect));
      }
    }
    for (const auto& part : model.variance_components(level)) {
      out["variance_components"].push_back({{"term", part.term},
                                            {"part", part.part},
                                            {"deviation", json_number(part.deviation)},
                                            {"interval", json_interval(part)}});
    }
    for (const auto& pair : model.correlations(level)) {
      out["correlations"].push_back({{"term", pair.term},
                                     {"parts", Strings{pair.first, pair.second}},
                                     {"correlation", pair.value},
                                     {"interval", json_interval(pair)}});
    }
  }

  Strings unstandardized_names() const {
    Strings names;
    for (std::size_t j = 0; j < plan_.design->names.size(); ++j) {
      if (!plan_.design->standardized[j]) names.push_back(plan_.design->names[j]);
    }
    return names;
  }

  template <class Fitted>
  static bool has_shape(const Fitted& model) {
    if constexpr (std::is_same_v<Fitted, AdditiveModel>)
      return model.noise() == ev::Noise::robust || model.noise() == ev::Noise::both;
    return false;
  }

  void describe_noise(const AdditiveModel& model) {
    if (model.transform() != ev::Transform::none)
      add("transform", "transform", ev::to_string(model.transform()),
          ", which is the scale of the effects and the noise");
    const double freedom = model.degrees_of_freedom();
    line("noise", ev::to_string(model.noise()),
         std::isinf(freedom)
             ? (has_shape(model) ? ": a mixture of normals" : "")
             : concat(": Student's t with ", decimals(freedom, 1), " degrees of freedom"));
    const std::vector<std::size_t> discounted = data_.lines_of(model.discounted_rows());
    if (!discounted.empty()) line("discounted", lines_in_words(discounted));
    json["noise"] = ev::to_string(model.noise());
    json["degrees_of_freedom"] = json_number(freedom);
    json["discounted_lines"] = discounted;
  }

  template <class Fitted>
  void describe_fit(const Fitted& model, const char* evidence_kind) {
    const double deviation = 1 / std::sqrt(model.beta());
    const double typical = model.typical_precision();
    if (request_.weights) json["typical_weight"] = typical;
    if (json["family"] == "gaussian") {
      add("beta", "beta", model.beta(), request_.beta ? " (held)" : "");
      line(has_shape(model) ? "noise scale" : "noise deviation", deviation / std::sqrt(typical),
           request_.weights ? concat(" at the typical weight, ", typical) : "");
      json["noise_deviation"] = json_number(deviation);
    }
    add("gamma", "gamma", model.gamma());
    line("log evidence", decimals(model.log_evidence()), evidence_kind);
    json["log_evidence"] = json_number(model.log_evidence());
    add("termination", "termination", ev::to_string(model.termination()));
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
    const double intercept_stddev = std::sqrt(posterior.intercept_variance());
    add_to_json(json, nullptr, posterior.intercept(), intercept_stddev);
    const bool has_intercept = request_.intercept != "none";
    if (has_intercept)
      weights_.push_back({"(intercept)", concat(posterior.intercept()), concat(intercept_stddev)});
    const Vector mean = posterior.mean();
    const Vector stddev = posterior.stddev();
    for (Index j = 0; j < mean.size(); ++j) {
      const std::string& name = plan_.design->names[at(j)];
      add_to_json(json, &name, mean(j), stddev(j));
      const bool is_absorbed = name == "1" && mean(j) == 0 && has_intercept;
      weights_.push_back(
          {is_absorbed ? "1 (in the intercept)" : name, concat(mean(j)), concat(stddev(j))});
    }
  }

  /// A weight with no name is the intercept.
  static void add_to_json(Json& out, const std::string* name, double mean, double stddev) {
    if (name == nullptr)
      return out.update(
          {{"intercept", json_number(mean)}, {"intercept_deviation", json_number(stddev)}});
    out["names"].push_back(*name);
    out["weights"].push_back(json_number(mean));
    out["deviations"].push_back(json_number(stddev));
  }

  const Plan& plan_;
  const Dataset& data_;
  const Request& request_;
  const Checks& checks_;
  std::vector<Strings> weights_{{"column", "weight", "std. error"}};
};

}  // namespace command
