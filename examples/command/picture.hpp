#pragma once

#include "command/panels.hpp"
#include "command/terms.hpp"

#include <set>

namespace command {

inline Vector means_of(const AnyModel& any, const Rows& rows, const RowShape& shape) {
  const auto* model = std::get_if<AdditiveModel>(&any);
  if (model == nullptr)
    return std::visit([&](const auto& each) { return each.predict_mean(rows.inputs()); }, any);
  if (model->family() == ev::Family::categorical) return rows.targets();
  return with_extra(rows, shape, [&](const auto&... extra) {
    return model->predict_mean(rows.inputs(), extra...);
  });
}

/// Some thousands of rows from all along the table, with the first of each level, and those that
/// lie furthest from the fit.
inline Points points_of(const AnyModel& model, Dataset& data) {
  constexpr std::size_t spread = 3000, wildest = 200, most_levels = 200;
  const RowShape& shape = data.shape();
  const std::size_t step = data.rows() / spread + 1;
  std::vector<std::set<double>> levels(shape.inputs);
  using Row =
      std::pair<std::size_t, std::vector<double>>;  // its line, and its cells and fitted value
  std::vector<Row> kept;
  std::multimap<double, Row> wild;
  std::size_t seen = 0;
  data.pass("drawing", [&](const Rows& rows) {
    const Vector fitted = means_of(model, rows, shape);
    for (std::size_t i = 0; i < at(rows.size()); ++i) {
      const double* cells = rows.block().row(i);
      const double error = std::abs(cells[shape.inputs] - fitted.data()[i]);
      if (std::isnan(error) || (shape.weight() && cells[*shape.weight()] == 0)) continue;
      bool is_kept = seen++ % step == 0;
      for (std::size_t j = 0; j < shape.inputs; ++j) {
        const bool has_room =
            levels[j].size() < (data.encoder(j).has_names() ? most_levels : most_levels / 10);
        if (has_room && !std::isnan(cells[j]))
          is_kept = levels[j].insert(cells[j]).second || is_kept;
      }
      if (!is_kept && wild.size() == wildest && error <= wild.begin()->first) continue;
      Row row{rows.block().lines[i], {cells, cells + rows.block().width}};
      row.second.push_back(fitted.data()[i]);
      if (is_kept) kept.push_back(row);
      if (!is_kept) wild.emplace(error, row);
      if (wild.size() > wildest) wild.erase(wild.begin());
    }
  });
  for (const auto& [error, row] : wild) kept.push_back(row);
  Matrix all(kept.size(), kept[0].second.size());
  std::vector<std::size_t> lines;
  for (const auto& [line, cells] : kept) {
    all.row(static_cast<Index>(lines.size())) = Eigen::RowVectorXd::Map(cells.data(), all.cols());
    lines.push_back(line);
  }
  const auto inputs = static_cast<Index>(shape.inputs);
  return {all.leftCols(inputs),
          all.col(inputs),
          all.rightCols(1),
          all.col(inputs) - all.rightCols(1),
          shape.has_precisions ? Vector(all.col(inputs + 1)) : Vector::Ones(all.rows()),
          lines};
}

/// First the curve through the data or, for several inputs, the targets against their fitted
/// values. Then the residuals, with any discounted rows marked, and then any terms. Returns false
/// if gnuplot is not installed.
inline bool draw_fit(const AnyModel& model, const std::string& title, Dataset& data,
                     const std::string& path, Console& console) {
  const Points points = points_of(model, data);
  const Vector& t = points.t;
  const auto* additive = std::get_if<AdditiveModel>(&model);
  Terms terms;
  if (additive) {
    for (const auto& term : additive->terms()) terms.push_back(term.term);
  }
  const std::vector<ev::Use> uses = additive ? ev::uses_in(terms, points.x.cols())
                                             : std::vector(data.inputs().size(), ev::Use::quantity);
  const Index input = std::find(uses.begin(), uses.end(), ev::Use::quantity) - uses.begin();
  const bool is_curve = input < points.x.cols() && !data.encoder(at(input)).has_names() &&
                        std::count(uses.begin(), uses.end(), ev::Use::none) + 1 == points.x.cols();
  const Vector along = is_curve ? Vector(points.x.col(input)) : points.fitted;
  const Axis axis =
      is_curve ? axis_of(data, input, points, false)
               : Axis("fitted " + data.target(), {along.minCoeff(), along.maxCoeff()}, false);
  const Vector grid = axis.grid(additive ? 1000 : 400);
  const std::string label =
      at(t.size()) < data.rows() ? concat(t.size(), " of ", data.rows(), " rows") : "data";

  plot::Figure fit = axis.figure(data.target() + ": " + title, data.target());
  if (is_curve) {
    Matrix x = points.x.topRows(1).replicate(grid.size(), 1);
    x.col(input) = grid;
    const ev::Precisions precisions(
        Vector::Constant(grid.size(), data.checker().typical_precision()));
    const auto prediction =
        std::visit([&](const auto& any) { return any.predict(x, precisions); }, model);
    const auto band = prediction.interval(drawn_level);
    fit.band(grid, band.lower(), band.upper(), "95% interval");
    fit.points(along, t, label).line(grid, prediction.mean(), "mean");
  } else {
    fit.points(along, t, label).line(grid, grid, "a perfect fit");
  }

  plot::Figure residuals = axis.figure("Residuals", data.target() + " less its fitted value");
  residuals.points(along, points.residuals).line(grid, Vector::Zero(grid.size()));
  const auto discounted =
      data.lines_of(additive ? additive->discounted_rows() : std::vector<Index>{});
  Vector marked = Vector::Constant(t.size(), NAN);
  for (Index i = 0; i < t.size(); ++i) {
    if (std::binary_search(discounted.begin(), discounted.end(), points.lines[at(i)]))
      marked(i) = points.residuals(i);
  }
  if (!discounted.empty()) residuals.points(along, marked, "discounted", plot::red, 1.5);

  std::vector<plot::Figure> figures{fit, residuals};
  if (additive) TermPanels(*additive, data, points).add_to(figures, console);
  return plot::save(figures, path, figures.size() <= 2 ? 1 : figures.size() <= 6 ? 2 : 3);
}

}  // namespace command
