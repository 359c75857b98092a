#pragma once

// Fits the models of a request to its table.

#include "command/design.hpp"
#include "command/model_options.hpp"
#include "command/saved_model.hpp"
#include "command/terms.hpp"

#include <numeric>

namespace command {

/// One model to fit: a basis under a prior, a basis as a term, or terms.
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
        terms_(request.terms, data_.table()),
        options_(request, data_.table()) {
    if (!request.terms.empty()) stop_.emplace();
    select_columns();
    const bool needs_range = check_bases() && request.ranges.empty();
    data_.start(needs_range || options_.needs_terms() || !request.terms.empty() || request.plot ||
                request.validates);
    for (const Formula& formula : formulas_) plan_basis(formula);
    for (std::size_t i = 0; i < request.terms.size(); ++i) {
      plans_.push_back({request.terms[i], {}, false, true, terms_.terms(i, options_.inputs)});
    }
    if (!statistics_.empty() && !request.validates) gather_statistics();
    if (data_.rows() < 2 && intercept() != ev::Intercept::none) {
      fail("a fit with an intercept needs at least 2 rows, but there is 1");
    }
  }

  Dataset& data() { return data_; }
  const std::vector<Plan>& plans() const { return plans_; }

  /// The place in a row of the column that folds go by, if there is one.
  std::size_t fold_place() const { return fold_place_; }

  AnyModel fit(const Plan& plan) {
    return naming(plan.option(), plan.formula, [&]() -> AnyModel {
      if (plan.is_additive) return fit_terms(plan);
      if (request_.validates) gather_statistics();
      return console_.while_showing("fitting",
                                    [&] { return plan.is_ard ? fit_ard(plan) : fit_shared(plan); });
    });
  }

 private:
  static std::vector<Formula> formulas_of(const Request& request) {
    std::vector<Formula> formulas;
    for (const std::string& text : request.bases) formulas.push_back(parse_formula(text));
    if (formulas.empty() && request.terms.empty()) formulas.push_back(parse_formula("linear"));
    return formulas;
  }

  ev::Intercept intercept() const { return named(request_.intercept, ev::Intercept::centered); }

  /// Without --inputs, takes the columns that the formulas mention, or all if one mentions none.
  void select_columns() {
    Table& table = data_.table();
    ColumnChoice choice{request_.target, request_.inputs, {}};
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
    const std::size_t inputs = data_.inputs().size();
    const auto& key = request_.group ? request_.group : request_.time;
    std::vector<ev::Use> uses(table.codings().size(), ev::Use::quantity);
    for (std::size_t j = 0; j < uses.size(); ++j) {
      const std::string& name = table.selected(j).name;
      if (j < inputs)
        uses[j] = options_.is_category(name) ? ev::Use::category : terms_.use_of(name);
      if (!key || table.column(*key).name != name) continue;
      fold_place_ = j;
      if (uses[j] == ev::Use::any && request_.time) uses[j] = ev::Use::quantity;
      if (j > inputs && request_.group) uses[j] = ev::Use::category;
    }
    uses[inputs] = options_.target_use;
    if (!request_.terms.empty() || options_.target_use != ev::Use::quantity || key)
      table.survey(uses, [&] { console_.progress("surveying", table); });
    console_.pass_on_notices(table);
    for (std::size_t j = 0; j <= inputs; ++j) {
      table.codings()[j].takes_missing = formulas_.empty();
      (j < inputs ? options_.inputs.emplace_back() : options_.target) = data_.encoder(j).input();
    }
    if (key && !data_.encoder(fold_place_).is_read())
      fail(in_quotes(*key), " identifies the rows, so it has no groups");
    if (request_.time && data_.encoder(fold_place_).has_names())
      fail("--time needs numbers or dates, but ", in_quotes(*key), " is a category");
    if (options_.target.kind == ev::InputKind::date)
      fail("the target, ", in_quotes(data_.target()), ", has dates, and not numbers or classes");
    if (!options_.target.levels.empty() && options_.target_use == ev::Use::quantity)
      fail("the target has words such as ", in_quotes(options_.target.levels.back()),
           ": give --family categorical");
  }

  /// Returns whether any is laid over a range.
  bool check_bases() {
    const std::size_t ranges = request_.ranges.size();
    if (ranges > 1 && ranges != data_.inputs().size()) {
      fail("--range gives ", ranges, " ranges for ", count_of(data_.inputs().size(), "input"),
           ": give one for all, or one for each");
    }
    bool uses_range = false;
    for (const Formula& formula : formulas_) {
      DesignBuilder(formula, request_, data_).check();
      uses_range = uses_range || formula.needs_range(request_.standardize);
    }
    if (ranges > 0 && !uses_range) console_.note("--range has no effect on this basis");
    return uses_range;
  }

  void plan_basis(const Formula& formula) {
    Plan plan{formula.text, DesignBuilder(formula, request_, data_).build()};
    plan.is_additive = options_.needs_terms();
    if (plan.is_additive) {
      plan.terms = terms_for(formula);
    } else if (!data_.is_in_memory() || request_.validates) {
      plan.summary = statistics_.size();
      statistics_.emplace_back(plan.design->basis,
                               ev::SufficientStatistics<double>(plan.design->basis.size()));
    }
    for (const std::string& prior : request_.priors.empty() ? Strings{"shared"} : request_.priors) {
      plan.is_ard = prior == "ard";
      plans_.push_back(plan);
    }
  }

  /// One term for a basis's standardized columns, and one for the others.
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
    for (auto& [basis, statistics] : statistics_)
      statistics = ev::SufficientStatistics<double>(basis.size());
    data_.pass("fitting", [&](const Rows& rows) {
      for (auto& [basis, statistics] : statistics_) add(rows, basis, statistics);
    });
  }

  static void add(const Rows& rows, const Basis& basis,
                  ev::SufficientStatistics<double>& statistics) {
    rows.in_pieces(basis.size(), [&](const Rows& piece) {
      piece.with_weights([&](const auto&... weights) {
        if (basis.target<ev::LinearBasis<double>>() != nullptr) {
          statistics.add(piece.inputs(), piece.targets(), weights...);
        } else {
          statistics.add(basis.evaluate(piece.inputs()), piece.targets(), weights...);
        }
      });
    });
  }

  static bool is_all_standardized(const Design& design) {
    return std::count(design.standardized.begin(), design.standardized.end(), false) == 0;
  }

  AnyModel fit_shared(const Plan& plan) const {
    const Design& design = *plan.design;
    ev::FitOptions options{intercept(), is_all_standardized(design)};
    options.search.method = named(request_.method, ev::Method::large_sample);
    options.search.fixed_alpha = request_.alpha;
    options.search.fixed_beta = request_.beta;
    if (!options.standardize &&
        std::count(design.standardized.begin(), design.standardized.end(), true) > 0)
      options.standardized_columns = design.standardized;
    if (!data_.is_in_memory())
      return ev::fit(design.basis, statistics_[plan.summary].second, options);
    const Rows rows = data_.head();
    return rows.with_weights([&](const auto&... weights) {
      return ev::fit(design.basis, rows.inputs(), rows.targets(), options, weights...);
    });
  }

  /// A weight's own alpha absorbs its column's scale, so a sum needs no standardizing.
  AnyModel fit_ard(const Plan& plan) const {
    const Design& design = *plan.design;
    ev::RelevanceOptions options;
    options.intercept = intercept();
    options.standardize = is_all_standardized(design);
    options.threshold = request_.threshold.value_or(0);
    options.fixed_beta = request_.beta;
    if (!data_.is_in_memory())
      return ev::fit_ard(design.basis, statistics_[plan.summary].second, options);
    const Rows rows = data_.head();
    return rows.with_weights([&](const auto&... weights) {
      return ev::fit_ard(design.basis, rows.inputs(), rows.targets(), options, weights...);
    });
  }

  AdditiveModel fit_terms(const Plan& plan) {
    if (!stop_) stop_.emplace();
    std::string stage = "fitting";
    ev::AdditiveOptions options = options_;
    options.progress = [&](const ev::AdditiveProgress& progress) {
      stage = concat(progress.stage, ", step ", progress.steps);
      console_.progress(stage);
      return !StopRequest::is_made();
    };
    const ev::RowSource<double> source(
        static_cast<Index>(data_.inputs().size()),
        [&](const auto& take) { data_.pass(stage, [&](const Rows& rows) { rows.give(take); }); });
    try {
      AdditiveModel model = plan.terms ? ev::fit_additive(*plan.terms, source, options)
                                       : ev::fit_additive(source, options);
      console_.clear_progress();
      for (const std::string& note : request_.validates ? Strings{} : model.notes())
        console_.note(in_lines(note));
      return model;
    } catch (const ev::InvalidArgument& error) {
      fail(in_lines(error.what()));
    }
  }

  std::string in_lines(const std::string& text) const {
    if (request_.validates) return text;  // A fold numbers its own rows.
    return with_lines(
        text, [&](std::size_t row) { return data_.lines_of({static_cast<Index>(row)})[0]; });
  }

  const Request& request_;
  Console& console_;
  std::vector<Formula> formulas_;
  Dataset data_;
  TermFormulas terms_;
  ModelOptions options_;
  std::size_t fold_place_ = 0;
  std::optional<StopRequest> stop_;
  std::vector<Plan> plans_;
  std::vector<std::pair<Basis, ev::SufficientStatistics<double>>> statistics_;
};

}  // namespace command
