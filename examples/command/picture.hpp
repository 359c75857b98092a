#pragma once

#include "command/panels.hpp"

namespace command {

/// First the curve through the data or, for several inputs, the targets against their fitted
/// values. Then the residuals, with the rows on the `discounted` lines marked, and then any terms.
/// Returns false if gnuplot is not installed.
inline bool draw_fit(const AnyModel& model, const std::string& title, const Dataset& data,
                     const std::vector<std::size_t>& discounted, const std::string& path,
                     Console& console) {
  const Rows rows = data.points();
  const Vector t = copy_of(rows.targets());
  Points points{rows.inputs().map(), {}, {}};
  std::visit([&](const auto& any) { points.fitted = any.predict_mean(points.x); }, model);
  points.residuals = t - points.fitted;

  const auto* additive = std::get_if<AdditiveModel>(&model);
  const std::vector<Index> used = used_inputs(model);
  const Index input = used[0];
  bool is_curve = used.size() == 1 && data.codings()[at(input)].reading != Reading::level;
  for (const auto& term : additive ? additive->terms() : std::vector<ev::FittedTerm<double>>{}) {
    for (const ev::TermKind kind : term.term.kinds())
      is_curve = is_curve && kind != ev::TermKind::factor;
  }
  const Vector along = is_curve ? Vector(points.x.col(input)) : points.fitted;
  const Axis axis =
      is_curve ? axis_of(data, input, points, false)
               : Axis("fitted " + data.target(), {along.minCoeff(), along.maxCoeff()}, false);
  const Vector grid = axis.grid(additive ? 1000 : 400);
  const std::string label =
      at(rows.size()) < data.rows() ? concat(rows.size(), " of ", data.rows(), " rows") : "data";

  plot::Figure fit = axis.figure(data.target() + ": " + title, data.target());
  if (is_curve) {
    Matrix x = points.x.topRows(1).replicate(grid.size(), 1);
    x.col(input) = grid;
    const Vector precisions = Vector::Constant(grid.size(), data.typical_precision());
    with_prediction(model, x, precisions, needs_exact(model), [&](const auto& prediction) {
      const auto band = prediction.interval(drawn_level);
      fit.band(grid, band.lower(), band.upper(), "95% interval");
      fit.points(along, t, label).line(grid, prediction.mean(), "mean");
    });
  } else {
    fit.points(along, t, label).line(grid, grid, "a perfect fit");
  }

  plot::Figure residuals = axis.figure("Residuals", data.target() + " less its fitted value");
  residuals.points(along, points.residuals).line(grid, Vector::Zero(grid.size()));
  Vector marked = Vector::Constant(rows.size(), NAN);
  for (Index i = 0; i < rows.size(); ++i) {
    if (std::binary_search(discounted.begin(), discounted.end(), rows.line(i)))
      marked(i) = points.residuals(i);
  }
  if (!discounted.empty()) residuals.points(along, marked, "discounted", plot::red, 1.5);

  std::vector<plot::Figure> figures{fit, residuals};
  if (additive) TermPanels(*additive, data, points).add_to(figures, console);
  return plot::save(figures, path, figures.size() <= 2 ? 1 : figures.size() <= 6 ? 2 : 3);
}

}  // namespace command
