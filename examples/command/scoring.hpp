#pragma once

// What `score` and `validate` share.

#include "command/new_rows.hpp"
#include "command/output.hpp"

#include <evidence/check.hpp>

namespace command {

/// Adds the rows that have a target, unless that is a class which the fit never saw. `x` has all
/// the model's inputs.
inline void add_to_score(ev::HeldOutScore& score, const AnyModel& model, const Block& block,
                         const Matrix& x, RowShape shape, Console& console,
                         std::optional<bool> exact = {}) {
  const AdditiveModel* classifier = classifier_in(model);
  const std::vector<double> classes =
      classifier ? classifier->class_values() : std::vector<double>{};
  Block kept{{}, {}, block.width};
  Matrix kept_x(x.rows(), x.cols());
  for (std::size_t i = 0; i < block.rows(); ++i) {
    const double t = block.row(i)[shape.inputs];
    if (std::isnan(t) || (shape.weight() && block.row(i)[*shape.weight()] == 0)) continue;
    const auto place = at(std::find(classes.begin(), classes.end(), t) - classes.begin());
    if (classifier && place == classes.size()) {
      console.warn(concat("line ", block.lines[i],
                          " has a class that the fit never saw, and is not scored"));
      continue;
    }
    kept_x.row(static_cast<Index>(kept.rows())) = x.row(static_cast<Index>(i));
    kept.append(block, i);
    if (classifier)
      kept.values[kept.values.size() - kept.width + shape.inputs] = static_cast<double>(place);
  }
  if (kept.rows() == 0) return;
  const Rows rows(kept, shape);
  kept_x.conservativeResize(rows.size(), x.cols());
  if (classifier) return score.add_classes(classifier->probabilities(kept_x), rows.targets());
  with_prediction(
      model, kept_x, rows, shape,
      [&](const auto& prediction) { score.add(prediction, rows.targets()); }, exact);
}

inline void print_score(const ev::HeldOutScore& score, const Table& table, std::size_t target,
                        const Request& request, Console& console) {
  if (score.rows() == 0) fail("no row has a target to score");
  const std::size_t unscored = table.rows_read() - static_cast<std::size_t>(score.rows());
  if (unscored > 0 && !request.last)
    console.note("left out " + count_of(unscored, "row") + " with no target to score");
  Report report;
  report.add_rows(static_cast<std::size_t>(score.rows()), table.rows_dropped());
  report.add("target", "target", table.selected(target).name);
  report.add("RMSE", "rmse", score.rmse());
  report.add("log density", "log_density", score.log_density(), " a row");
  if (const auto coverage = score.coverage()) {
    report.line("coverage", decimals(100 * *coverage, 1), "% by the ", 100 * request.level,
                "% intervals");
    report.json.update({{"coverage", *coverage}, {"level", request.level}});
  } else {
    report.line("accuracy", decimals(100 * score.accuracy().value_or(0), 1), "%");
    report.json["accuracy"] = score.accuracy().value_or(0);
  }
  report.print(request.json, console);
}

}  // namespace command
