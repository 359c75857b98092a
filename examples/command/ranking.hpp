#pragma once

#include "command/report.hpp"

#include <evidence/compare.hpp>

namespace command {

/// The models of a training, most probable first. One whose evidence cannot be set against the
/// others' comes last, unranked.
class Ranking {
 public:
  Ranking(Training& training, const Request& request, Console& console)
      : names_priors_(request.priors.size() > 1), precision_(1) {
    std::vector<Entry> ranked;
    std::vector<Entry> unranked;
    std::vector<ev::detail::Candidate<double>> models;
    for (const Plan& plan : training.plans()) {
      const Entry entry{&plan, training.fit(plan)};
      if (StopRequest::is_made()) throw Interrupted("stopped by Ctrl-C");
      const auto model = std::visit(
          [](const auto& any) { return ev::detail::Candidate<double>(any); }, entry.model);
      const std::string objection =
          objection_to(model.score, plan, models.empty() ? model.score : models[0].score);
      (objection.empty() ? ranked : unranked).push_back(entry);
      if (objection.empty()) models.push_back(model);
      if (!objection.empty()) console.warn(label_of(plan) + " cannot be ranked: " + objection);
    }
    if (models.empty()) fail("none of the models can be ranked");
    const auto comparison =
        ev::detail::Access::make<ev::Comparison<double>>(models, std::vector<double>{});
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
    const Checks checks(best.model, *best.plan, training, request, console);
    for (const std::string& warning : checks.warnings())
      console.warn(label_of(*best.plan) + ": " + warning);
    precision_ = training.data().typical_precision();
  }

  /// Adds to the facts and the JSON, and returns the table.
  std::string describe(Facts& facts, Json& json) const {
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
      json["ranking"].push_back(object);
    }
    facts.add_scaling(scaling);
    return table_text(rows);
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

  static std::string objection_to(const ev::detail::Score& score, const Plan& plan,
                                  const ev::detail::Score& first) {
    if (!std::isfinite(score.log_evidence) || score.refusal == ev::detail::Score::unbounded) {
      return concat("it can fit the targets exactly, so its evidence has no maximum",
                    plan.is_additive ? "" : ". Hold --beta at a known value");
    }
    if (!score.refusal.empty()) return score.refusal;
    try {
      first.require_comparable(score, "this and the first model");
    } catch (const ev::InvalidArgument& error) {
      const bool is_fixed = !score.unpenalized.empty() || !first.unpenalized.empty();
      return concat(error.what(), is_fixed ? " (write linear in place of fixed)" : "");
    }
    return "";
  }

  template <class Fitted>
  Strings describe(const Fitted& model, const Entry& entry, Json& object) const {
    if constexpr (std::is_same_v<Fitted, Model>) object["alpha"] = json_number(model.alpha());
    if constexpr (std::is_same_v<Fitted, RelevanceModel>)
      object["alpha"] = json_numbers(model.alphas());
    object["log_evidence"] = json_number(model.log_evidence());
    object["beta"] = json_number(model.beta());
    object["gamma"] = json_number(model.gamma());
    object["termination"] = ev::to_string(model.termination());
    return {label_of(*entry.plan),
            decimals(model.log_evidence()),
            entry.log_bayes_factor ? decimals(*entry.log_bayes_factor) : "-",
            entry.probability ? concat(*entry.probability) : "-",
            concat(model.gamma()),
            concat(1 / std::sqrt(model.beta() * precision_)),
            ev::to_string(model.termination())};
  }

  bool names_priors_;
  double precision_;  ///< of a typical row
  std::vector<Entry> entries_;
};

}  // namespace command
