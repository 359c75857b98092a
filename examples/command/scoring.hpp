#pragma once

// What `score` and `validate` share.

#include "command/new_rows.hpp"
#include "command/output.hpp"

#include <evidence/check.hpp>

namespace command {

/// Adds the rows that have a target. `x` has all the model's inputs.
inline void add_to_score(ev::HeldOutScore& score, const AnyModel& model, const Block& block,
                         const Matrix& x, RowShape shape, std::optional<bool> exact) {
  Block kept{{}, {}, block.width};
  std::vector<Index> places;
  for (std::size_t i = 0; i < block.rows(); ++i) {
    const double* row = block.row(i);
    if (std::isnan(row[shape.inputs]) || (shape.weight() && row[*shape.weight()] == 0)) continue;
    kept.append(block, i);
    places.push_back(static_cast<Index>(i));
  }
  if (places.empty()) return;
  const Rows rows(kept, shape);
  with_prediction(model, x(places, Eigen::indexing::all), rows, shape, exact,
                  [&](const auto& prediction) { score.add(prediction, rows.targets()); });
}

inline void print_score(const ev::HeldOutScore& score, std::size_t dropped,
                        const std::string& target, const Request& request, Console& console) {
  if (score.rows() == 0) fail("no row has a target to score");
  Report report;
  report.add_rows(static_cast<std::size_t>(score.rows()), dropped);
  report.add("target", "target", target);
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
