#pragma once

#include "command/report.hpp"

#include <evidence/compare.hpp>

namespace command {

/// The models of a training, most probable first. One whose evidence cannot be set against the
/// others' comes last, unranked.
class Ranking {
 public:
  Ranking(Training& training, const Request& request, Console& console)
      : names_priors_(request.priors.size() > 1) {
    std::vector<Entry> ranked;
    std::vector<Entry> unranked;
    std::vector<AnyModel> models;
    for (const Plan& plan : training.plans()) {
      const Entry entry{&plan, training.fit(plan)};
      if (StopRequest::is_made()) throw Interrupted("stopped by Ctrl-C");
      const std::string objection = objection_to(entry, models.empty() ? entry.model : models[0]);
      (objection.empty() ? ranked : unranked).push_back(entry);
      if (objection.empty()) models.push_back(entry.model);
      if (!objection.empty()) console.warn(label_of(plan) + " cannot be ranked: " + objection);
    }
    if (models.empty()) fail("none of the models can be ranked");
    const auto comparison = ev::compare(models);
    for (const Index place : comparison.ranking()) {
      entries_.push_back(ranked[at(place)]);
      entries_.back().log_bayes_factor = comparison.log_bayes_factor(place, comparison.best());
      entries_.back().probability = comparison.probabilities()(place);
    }
    entries_.insert(entries_.end(), unranked.begin(), unranked.end());
    if (names_priors_)
      console.note(
          "ARD fits an alpha to each weight, which flatters its evidence beside a shared alpha's");
    const Entry& best = entries_[0];
    const Checks checks(best.model, *best.plan, training.data(), request, console);
    for (const std::string& warning : checks.warnings)
      console.warn(label_of(*best.plan) + ": " + warning);
  }

  void describe(Report& report) const {
    std::vector<Strings> rows{{"basis", "log evidence", "log Bayes factor", "probability", "gamma",
                               "noise deviation", "termination"}};
    Strings scaling;
    for (const Entry& entry : entries_) {
      const Plan& plan = *entry.plan;
      Json object{
          {"log_bayes_factor", entry.log_bayes_factor ? Json(*entry.log_bayes_factor) : Json()},
          {"probability", entry.probability ? Json(*entry.probability) : Json()}};
      if (plan.design) {
        object.update({{"basis", plan.formula},
                       {"scaling", plan.design->scaling},
                       {"prior", plan.is_ard ? "ard" : "shared"}});
        for (const std::string& sentence : plan.design->scaling) add_once(sentence, scaling);
      } else {
        rows[0][0] = "model";
        object.update(
            {{"terms", plan.formula}, {"formula", std::get<AdditiveModel>(entry.model).formula()}});
      }
      std::visit([&](const auto& model) { rows.push_back(describe(model, entry, object)); },
                 entry.model);
      report.json["ranking"].push_back(object);
    }
    report.add_scaling(scaling);
    report.add_table(rows);
  }

 private:
  struct Entry {
    const Plan* plan;
    AnyModel model;
    std::optional<double> log_bayes_factor = {};  ///< against the best
    std::optional<double> probability = {};
  };

  std::string label_of(const Plan& plan) const {
    return plan.formula + (names_priors_ && plan.is_ard ? " (ard)" : "");
  }

  static std::string objection_to(const Entry& entry, const AnyModel& first) {
    const auto* one_alpha = std::get_if<Model>(&entry.model);
    const double log_evidence =
        std::visit([](const auto& model) { return model.log_evidence(); }, entry.model);
    if (!std::isfinite(log_evidence) || (one_alpha && one_alpha->result().is_unbounded()))
      return "it can fit the targets exactly, so its evidence has no maximum. Hold --beta at a "
             "known value";
    try {
      ev::compare(std::vector<AnyModel>{first, entry.model});
      return "";
    } catch (const ev::InvalidArgument& error) {
      const std::string text = error.what();  // The cause follows the models' numbers.
      const bool is_fixed = text.find("unpenalised") != std::string::npos;
      return "beside the first model, " + text.substr(text.find(": ") + 2) +
             (is_fixed ? " (write linear in place of fixed)" : "");
    }
  }

  template <class Fitted>
  Strings describe(const Fitted& model, const Entry& entry, Json& object) const {
    if constexpr (std::is_same_v<Fitted, Model>) object["alpha"] = json_number(model.alpha());
    if constexpr (std::is_same_v<Fitted, RelevanceModel>)
      object["alpha"] = json_numbers(model.alphas());
    bool has_noise = true;
    if constexpr (std::is_same_v<Fitted, AdditiveModel>) {
      object["family"] = ev::to_string(model.family());
      has_noise = model.family() == ev::Family::gaussian;
    }
    object["log_evidence"] = json_number(model.log_evidence());
    if (has_noise) object["beta"] = json_number(model.beta());
    object["gamma"] = json_number(model.gamma());
    object["termination"] = ev::to_string(model.termination());
    return {label_of(*entry.plan),
            decimals(model.log_evidence()),
            entry.log_bayes_factor ? decimals(*entry.log_bayes_factor) : "-",
            entry.probability ? concat(*entry.probability) : "-",
            concat(model.gamma()),
            has_noise ? concat(1 / std::sqrt(model.beta() * model.typical_precision())) : "-",
            ev::to_string(model.termination())};
  }

  bool names_priors_;
  std::vector<Entry> entries_;
};

}  // namespace command
