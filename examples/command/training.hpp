#pragma once

// Fits the models of a request to its table.

#include "command/design.hpp"
#include "command/forecast.hpp"
#include "command/terms.hpp"

#include <numeric>

namespace command {

/// One model to fit: a basis under a prior, a basis under learnt noise, or terms.
struct Plan {
  std::string formula;  ///< as typed
  std::optional<Design> design = {};
  bool is_ard = false;
  bool is_additive = false;
  std::optional<Terms> terms = {};  ///< unset if they are to be chosen
  std::size_t summary = 0;          ///< which statistics of a long table it is fitted to

  const char* option() const { return design ? "--basis" : "--terms"; }
};

class Training {
 public:
  Training(const Request& request, Console& console)
      : request_(request),
        console_(console),
        formulas_(formulas_of(request)),
        data_(request, console),
        terms_(request.terms, data_.table()) {
    select_columns();
    data_.start(learns_noise() || !request.terms.empty());
    check_bases();
    for (const Formula& formula : formulas_) plan_basis(formula);
    for (std::size_t i = 0; i < request.terms.size(); ++i) {
      plans_.push_back({request.terms[i], {}, false, true, terms_.terms(i, data_.inputs())});
    }
    if (!statistics_.empty()) gather_statistics();
    if (data_.rows() < 2 && intercept() != ev::Intercept::none) {
      fail("a fit with an intercept needs at least 2 rows, but there is 1");
    }
  }

  Dataset& data() { return data_; }
  const std::vector<Plan>& plans() const { return plans_; }

  ev::Intercept intercept() const {
    return named(request_.intercept,
                 {ev::Intercept::flat, ev::Intercept::centered, ev::Intercept::none});
  }

  AnyModel fit(const Plan& plan) {
    return naming(plan.option(), plan.formula, [&]() -> AnyModel {
      if (plan.is_additive) return fit_terms(plan);
      return console_.while_showing("fitting",
                                    [&] { return plan.is_ard ? fit_ard(plan) : fit_shared(plan); });
    });
  }

 private:
  using Source = ev::detail::RowSource<double>;

  static std::vector<Formula> formulas_of(const Request& request) {
    std::vector<Formula> formulas;
    for (const std::string& text : request.bases) formulas.push_back(parse_formula(text));
    if (formulas.empty() && request.terms.empty()) formulas.push_back(parse_formula("linear"));
    return formulas;
  }

  template <class Choice>
  static Choice named(const std::string& name, std::initializer_list<Choice> choices) {
    for (const Choice choice : choices) {
      if (ev::to_string(choice) == name) return choice;
    }
    fail("there is no choice ", in_quotes(name));
  }

  bool learns_noise() const { return request_.noise != "even"; }

  /// Without --inputs, takes the columns that the formulas mention, or all if one mentions none.
  void select_columns() {
    Table& table = data_.table();
    ColumnChoice choice{request_.target, request_.inputs,
                        request_.counts ? request_.counts : request_.weights};
    choice.takes_others = choice.takes_text = terms_.takes_all();
    choice.more_inputs = terms_.mentioned();
    Strings mentioned;
    for (Formula& formula : formulas_) {
      for (Part& part : formula.parts) {
        choice.takes_others = choice.takes_others || part.inputs.empty();
        for (std::string& input : part.inputs)
          mentioned.push_back(input = table.column(input).name);
      }
    }
    if (request_.inputs.empty()) {
      choice.more_inputs.insert(choice.more_inputs.end(), mentioned.begin(), mentioned.end());
    }
    data_.select(std::move(choice));
    for (std::size_t j = 0; j < data_.inputs().size() && !request_.terms.empty(); ++j) {
      table.codings()[j].reading = terms_.reading_of(table.selected(j));
    }
  }

  void check_bases() {
    const std::size_t ranges = request_.ranges.size();
    if (ranges > 1 && ranges != data_.inputs().size()) {
      fail("--range gives ", ranges, " ranges for ", count_of(data_.inputs().size(), "input"),
           ": give one for all, or one for each");
    }
    bool uses_range = false;
    for (const Formula& formula : formulas_) {
      const DesignBuilder builder(formula, request_, data_);
      builder.check();
      for (const Part& part : formula.parts) uses_range = uses_range || builder.needs_range(part);
    }
    if (ranges > 0 && !uses_range) console_.note("--range has no effect on this basis");
  }

  void plan_basis(const Formula& formula) {
    Plan plan{formula.text, DesignBuilder(formula, request_, data_).build()};
    const Index columns = plan.design->basis.size();
    naming("--basis", formula.text, [&] {  // The rows so far may already rule the fit out.
      ev::detail::require_fit_memory<double>(static_cast<double>(data_.rows()),
                                             static_cast<double>(columns + 1),
                                             ev::FitOptions{}.memory_limit);
    });
    plan.is_additive = learns_noise();
    if (plan.is_additive) {
      plan.terms = terms_for(formula);
    } else if (!data_.is_in_memory()) {
      plan.summary = statistics_.size();
      statistics_.emplace_back(plan.design->basis, ev::SufficientStatistics<double>(columns));
    }
    for (const std::string& prior : request_.priors.empty() ? Strings{"shared"} : request_.priors) {
      plan.is_ard = prior == "ard";
      plans_.push_back(plan);
    }
  }

  /// Learnt noise needs terms: one for a basis's standardized columns, and one for the others.
  Terms terms_for(const Formula& formula) {
    Formula others{formula.text, {}};
    std::vector<Index> slopes;
    for (const Part& part : formula.parts) {
      if (part.family != Family::linear || !request_.standardize) {
        others.parts.push_back(part);
        continue;
      }
      for (const Index j : DesignBuilder(formula, request_, data_).inputs_of(part))
        slopes.push_back(j);
    }
    Terms terms;
    if (!slopes.empty()) terms.push_back(ev::linear(slopes));
    if (others.parts.empty()) return terms;
    std::vector<Index> all(data_.inputs().size());
    std::iota(all.begin(), all.end(), 0);
    terms.push_back(
        ev::basis_term("basis", DesignBuilder(others, request_, data_).build().basis, all));
    return terms;
  }

  /// For all the bases in one pass, which is all that a pipe allows.
  void gather_statistics() {
    data_.pass("fitting", [&](const Rows& rows) {
      for (auto& [basis, statistics] : statistics_) add(rows, basis, statistics);
    });
  }

  static void add(const Rows& rows, const Basis& basis,
                  ev::SufficientStatistics<double>& statistics) {
    rows.in_pieces(basis.size(), [&](const Rows& piece) {
      Matrix values;
      View phi = piece.inputs();
      if (basis.target<ev::LinearBasis<double>>() == nullptr) {
        values = basis.evaluate(phi.map());
        phi = ev::detail::view_of(values);
      }
      const RowWeights weights = piece.weights();
      const auto add_under = [&](const auto&... kind) {
        statistics.add(phi.map(), piece.targets().map(), kind...);
      };
      if (!weights.given()) return add_under();
      if (weights.kind == RowWeights::Kind::counts) return add_under(ev::Counts(weights.values));
      add_under(ev::Precisions(weights.values));
    });
  }

  Source source_for(const Basis& basis) const {
    const Rows rows = data_.head();
    return {basis, rows.inputs(), rows.targets(), rows.weights()};
  }

  static bool is_all_standardized(const Design& design) {
    return std::count(design.standardized.begin(), design.standardized.end(), false) == 0;
  }

  AnyModel fit_shared(const Plan& plan) const {
    const Design& design = *plan.design;
    ev::detail::FitRequest<double> fit{};
    fit.options.intercept = intercept();
    fit.options.search.method = named(request_.method, {ev::Method::global, ev::Method::fixed_point,
                                                        ev::Method::em, ev::Method::large_sample});
    fit.options.search.fixed_alpha = request_.alpha;
    fit.options.search.fixed_beta = request_.beta;
    fit.options.standardize = is_all_standardized(design);
    const bool is_mixed =
        !fit.options.standardize &&
        std::count(design.standardized.begin(), design.standardized.end(), true) > 0;
    if (is_mixed) fit.options.standardized_columns = design.standardized;
    if (data_.is_in_memory()) return ev::detail::fit_model(source_for(design.basis), fit);
    return ev::detail::fit_model(design.basis, statistics_[plan.summary].second, fit);
  }

  /// A weight's own alpha absorbs its column's scale, so a sum needs no standardizing.
  AnyModel fit_ard(const Plan& plan) const {
    const Design& design = *plan.design;
    ev::detail::RelevanceRequest<double> fit{};
    fit.options.intercept = intercept();
    fit.options.standardize = is_all_standardized(design);
    fit.options.threshold = request_.threshold.value_or(0);
    fit.options.fixed_beta = request_.beta;
    if (data_.is_in_memory()) return ev::detail::fit_ard_model(source_for(design.basis), fit);
    return ev::detail::fit_ard_model(design.basis, statistics_[plan.summary].second, fit);
  }

  AdditiveModel fit_terms(const Plan& plan) {
    using ev::Noise;
    const StopRequest stop;
    std::string stage = "fitting";
    ev::AdditiveOptions options;
    options.inputs = terms_.inputs_of(data_);
    options.noise =
        request_.noise == "auto"
            ? Noise::automatic
            : named(request_.noise, {Noise::even, Noise::uneven, Noise::robust, Noise::both});
    options.progress = [&](const ev::AdditiveProgress& progress) {
      stage = concat(progress.stage, ", step ", progress.steps);
      console_.progress(stage);
      return !StopRequest::is_made();
    };
    const Basis inputs = ev::LinearBasis<double>(static_cast<Index>(data_.inputs().size()));
    const auto read = [&](const Source::Take& take) {
      data_.pass(stage,
                 [&](const Rows& rows) { take(rows.inputs(), rows.targets(), rows.weights()); });
    };
    const AdditiveModel model = ev::detail::fit_additive_model(
        data_.is_in_memory() ? source_for(inputs) : Source(inputs, 1, read), plan.terms, options);
    console_.clear_progress();
    for (const std::string& note : model.notes()) console_.note(note);
    // A long table's levels are known only once it has been read.
    return data_.is_in_memory() ? model : ev::detail::with_inputs(model, terms_.inputs_of(data_));
  }

  const Request& request_;
  Console& console_;
  std::vector<Formula> formulas_;
  Dataset data_;
  TermFormulas terms_;
  std::vector<Plan> plans_;
  std::vector<std::pair<Basis, ev::SufficientStatistics<double>>> statistics_;
};

}  // namespace command
