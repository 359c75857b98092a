#pragma once

#include "command/panels.hpp"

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
  const AdditiveModel* classifier = classifier_in(model);
  const auto yes = classifier ? std::optional(classifier->class_values()[1]) : std::nullopt;
  std::size_t seen = 0;
  data.pass("drawing", [&](const Rows& rows) {
    const Vector fitted = means_of(model, rows, shape);
    for (std::size_t i = 0; i < at(rows.size()); ++i) {
      const double* cells = rows.block().row(i);
      const double t = yes && !std::isnan(cells[shape.inputs])
                           ? (cells[shape.inputs] == *yes ? 1 : 0)
                           : cells[shape.inputs];
      const double error = std::abs(t - fitted.data()[i]);
      if (std::isnan(error) || (shape.weight() && cells[*shape.weight()] == 0)) continue;
      bool is_kept = seen++ % step == 0;
      for (std::size_t j = 0; j < shape.inputs; ++j) {
        const bool has_room =
            levels[j].size() < (data.encoder(j).has_names() ? most_levels : most_levels / 10);
        if (has_room && !std::isnan(cells[j]))
          is_kept = levels[j].insert(cells[j]).second || is_kept;
      }
      if (!is_kept && (classifier || (wild.size() == wildest && error <= wild.begin()->first)))
        continue;
      Row row{rows.block().lines[i], {cells, cells + rows.block().width}};
      row.second[shape.inputs] = t;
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
  return {all.leftCols(inputs), all.col(inputs), all.rightCols(1),
          all.col(inputs) - all.rightCols(1), lines};
}

/// The one input that a model reads, if it is a number or a date, and the prediction needs no more.
inline std::optional<Index> only_input(const AnyModel& model, const Dataset& data) {
  std::set<Index> inputs;
  const auto* additive = std::get_if<AdditiveModel>(&model);
  if (additive == nullptr)
    return data.inputs().size() == 1 ? std::optional<Index>(0) : std::nullopt;
  for (const auto& term : additive->terms()) {
    if (ev::has_levels(term.term)) return std::nullopt;
    for (const Index input : term.term.inputs()) inputs.insert(input);
  }
  if (inputs.size() != 1 || data.shape().has_exposure || data.shape().has_trials ||
      data.encoder(at(*inputs.begin())).has_names())
    return std::nullopt;
  return *inputs.begin();
}

/// For yes and no: how often the rows of each tenth said yes, against their probability.
inline plot::Figure calibration_of(const Points& points, const std::string& yes) {
  std::multimap<double, double> sorted;
  for (Index i = 0; i < points.t.size(); ++i) sorted.emplace(points.fitted(i), points.t(i));
  Matrix sums = Matrix::Zero(10, 3);
  Index rank = 0;
  for (const auto& [fitted, t] : sorted)
    sums.row(10 * rank++ / points.t.size()) += Eigen::RowVector3d(fitted, t, 1);
  const Vector ends = Eigen::Vector2d(0, 1);
  return plot::Figure("Calibration, by tenths of the rows", "probability of " + yes,
                      "share of " + yes)
      .line(ends, ends)
      .points(sums.col(0).cwiseQuotient(sums.col(2)), sums.col(1).cwiseQuotient(sums.col(2)));
}

/// The curve through the data or else the targets against their fitted values, and then the
/// residuals, with any discounted rows marked.
inline std::vector<plot::Figure> fit_panels(const AnyModel& model, const std::string& title,
                                            const Dataset& data, const Points& points) {
  const auto* additive = std::get_if<AdditiveModel>(&model);
  const AdditiveModel* classifier = classifier_in(model);
  const std::optional<Index> input = only_input(model, data);
  if (classifier && classifier->classes().size() > 2) return {};
  if (classifier && !input)
    return {calibration_of(points, reader::cut_short(classifier->classes()[1], 24))};
  const Vector along = input ? Vector(points.x.col(*input)) : points.fitted;
  const Axis axis =
      input ? axis_of(data, *input)
            : Axis("fitted " + data.target(), {along.minCoeff(), along.maxCoeff()}, false);
  const Vector grid = axis.grid(additive ? 1000 : 400);
  const Vector& t = points.t;
  const std::string label =
      at(t.size()) < data.rows() ? concat(t.size(), " of ", data.rows(), " rows") : "data";

  plot::Figure fit = axis.figure(data.target() + ": " + title, data.target());
  if (input) {
    Matrix x = points.x.topRows(1).replicate(grid.size(), 1);
    x.col(*input) = grid;
    const auto prediction = std::visit([&](const auto& any) { return any.predict(x); }, model);
    const auto band =
        classifier ? prediction.latent_interval(drawn_level) : prediction.interval(drawn_level);
    fit.band(grid, band.lower(), band.upper(), "95% interval");
    fit.points(along, t, label).line(grid, prediction.mean(), "mean");
  } else {
    fit.points(along, t, label).line(grid, grid, "a perfect fit");
  }
  if (classifier) return {fit};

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
  return {fit, residuals};
}

/// Returns false if gnuplot is not installed.
inline bool draw_fit(const AnyModel& model, const std::string& title, Dataset& data,
                     const std::string& path, Console& console) {
  const Points points = points_of(model, data);
  std::vector<plot::Figure> figures;
  if (const auto* additive = std::get_if<AdditiveModel>(&model))
    figures = ModelPanels(*additive, data, points).figures(console);
  for (const plot::Figure& figure : fit_panels(model, title, data, points))
    figures.push_back(figure);
  if (figures.empty()) figures.push_back(plot::Figure("No input has an effect", "", "").mark(0, 0));
  return plot::save(figures, path, figures.size() <= 2 ? 1 : figures.size() <= 6 ? 2 : 3);
}

}  // namespace command
