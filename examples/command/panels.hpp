#pragma once

// The panels of an additive model: its inputs' total effects, the terms that those do not show, and
// its noise.

#include "command/axis.hpp"
#include "command/dataset.hpp"
#include "command/new_rows.hpp"

namespace command {

inline constexpr double drawn_level = 0.95;

/// The rows that are drawn.
struct Points {
  Matrix x;
  Vector t;
  Vector fitted;
  Vector residuals;
  std::vector<std::size_t> lines;
};

inline Axis axis_of(const Dataset& data, Index input) {
  const ev::Input& described = data.encoder(at(input)).input();
  return {described.name, data.extents()[at(input)], described.kind == ev::InputKind::date};
}

/// Whether the terms add up on the target's own scale, so that a residual can be added to them.
inline bool is_on_own_scale(const AdditiveModel& model) {
  return model.family() == ev::Family::gaussian && model.transform() == ev::Transform::none;
}

/// Curves along one axis: lines in bands, or a bar for each level.
class Panel {
 public:
  Panel(Axis axis, const std::string& title, const std::string& label)
      : axis_(std::move(axis)),
        figure_(axis_.figure(reader::cut_short(title, 56), reader::cut_short(label, 34))) {}

  void add_points(const Vector& x, const Vector& y) {
    constexpr double golden =
        0.6180339887;  // spreads a level's points evenly, whatever their number
    Vector places = axis_.places(x);
    for (Index i = 0; i < places.size() && !axis_.levels().empty(); ++i)
      places(i) += (std::fmod(static_cast<double>(i) * golden, 1) - 0.5) / 2;
    figure_.points(places, y, "", x.size() > 1000 ? 0xb0888888 : 0x70888888);
  }

  /// Curve `k` of `count`, as the function `scale` of the effect.
  void add_curve(
      const Vector& x, const ev::Prediction<double>& effect, const std::string& label = "",
      std::size_t k = 0, std::size_t count = 1,
      const std::function<double(double)>& scale = [](double y) { return y; }) {
    constexpr std::array colours{plot::blue,   plot::red, plot::green, plot::purple,
                                 plot::orange, plot::sky, plot::black};
    const plot::Colour colour = colours[k % colours.size()];
    const auto band = effect.latent_interval(drawn_level);
    Vector mean = effect.mean(), lower = band.lower(), upper = band.upper();
    for (Index i = 0; i < x.size(); ++i) {
      for (Vector* values : {&mean, &lower, &upper}) (*values)(i) = scale((*values)(i));
      means_ = {std::min(means_.lower, mean(i)), std::max(means_.upper, mean(i))};
      widths_.push_back(upper(i) - lower(i));
    }
    Vector places = axis_.places(x);
    if (count > colours.size()) {
      figure_.line(places, mean, "", colour, plot::Stroke::thin);
    } else if (!axis_.levels().empty()) {
      for (double& place : places)
        place += 0.6 * ((static_cast<double>(k) + 0.5) / static_cast<double>(count) - 0.5);
      figure_.bars(places, mean, lower, upper, label, colour);
    } else {
      figure_.band(places, lower, upper, "", colour).line(places, mean, label, colour);
      if (!std::isnan(x(x.size() - 1))) return;
      const auto [first, last] =
          axis_.extent();  // The effect of a missing cell stands at the right.
      figure_.bars(Vector::Constant(1, last + 0.05 * (last - first)), mean.tail(1), lower.tail(1),
                   upper.tail(1), count == 1 ? "missing" : "", count == 1 ? plot::red : colour);
    }
  }

  /// Scaled to the curves and their usual band, which points or a far end would otherwise flatten.
  plot::Figure figure() {
    std::sort(widths_.begin(), widths_.end());
    const double margin =
        std::max(0.3 * (means_.upper - means_.lower), 0.7 * widths_[widths_.size() * 3 / 4]);
    return margin > 0 && std::isfinite(margin)
               ? figure_.y_range(means_.lower - margin, means_.upper + margin)
               : figure_;
  }

 private:
  Axis axis_;
  plot::Figure figure_;
  Extent means_{HUGE_VAL, -HUGE_VAL};
  std::vector<double> widths_;
};

class ModelPanels {
 public:
  ModelPanels(const AdditiveModel& model, const Dataset& data, const Points& points)
      : model_(model), data_(data), points_(points) {}

  std::vector<plot::Figure> figures(Console& console) const {
    constexpr std::size_t most_inputs = 12, most_terms = 4, most_noises = 3;
    std::vector<plot::Figure> figures;
    const auto ranked = ev::ranked_inputs(model_);
    for (std::size_t k = 0; k < std::min(ranked.size(), most_inputs); ++k)
      figures.push_back(input_panel(ranked[k].input));
    if (ranked.size() > most_inputs)
      console.note(
          concat("the picture has the first ", most_inputs, " of the ", ranked.size(), " inputs"));
    const std::vector<Fitted> terms = model_.terms();
    std::size_t room = figures.size() + most_terms;
    for (const std::size_t k : largest_first(terms)) {
      const std::vector<Index> inputs = terms[k].term.inputs();
      const auto is_cycle = [&](const Fitted& other) {
        return other.term.inputs() == inputs && ev::period_of(other.term) > 0;
      };
      const auto is_number = [&](Index j) {
        const auto distinct = data_.encoder(at(j)).input().distinct;
        return !is_factor(terms[k], j) && (distinct == 0 || distinct > 2);
      };
      if (figures.size() == room || terms[k].term.kinds()[0] == ev::TermKind::basis ||
          !std::all_of(inputs.begin(), inputs.end(), is_number))
        continue;
      if (inputs.size() == 1 && std::any_of(terms.begin(), terms.end(), is_cycle))
        figures.push_back(term_panel(terms[k], static_cast<Index>(k)));
      const bool is_sum =
          terms[k].term.kinds().size() == 1 && terms[k].term.kinds()[0] <= ev::TermKind::linear;
      if (inputs.size() == 2 && !is_sum)
        figures.push_back(map_panel(terms[k], static_cast<Index>(k)));
    }
    const std::vector<Fitted> noise_terms = model_.noise_terms();
    room = figures.size() + most_noises;
    for (const std::size_t k : largest_first(noise_terms)) {
      const bool is_drawable =
          is_on_own_scale(model_) || noise_terms[k].term.inputs()[0] < points_.x.cols();
      if (figures.size() < room && is_drawable)
        figures.push_back(noise_panel(noise_terms[k], static_cast<Index>(k)));
    }
    return figures;
  }

 private:
  using Fitted = ev::FittedTerm<double>;

  /// The places of the terms that did not vanish.
  static std::vector<std::size_t> largest_first(const std::vector<Fitted>& terms) {
    std::vector<std::size_t> places;
    for (std::size_t k = 0; k < terms.size(); ++k) {
      if (terms[k].gamma > 0) places.push_back(k);
    }
    std::stable_sort(places.begin(), places.end(),
                     [&](auto a, auto b) { return terms[a].deviation > terms[b].deviation; });
    return places;
  }

  /// The first drawn row, with these values of one input.
  static Matrix along(const Matrix& x, Index input, const Vector& values) {
    Matrix rows = x.topRows(1).replicate(values.size(), 1);
    rows.col(input) = values;
    return rows;
  }

  bool is_factor(const Fitted& term, Index input) const {
    return data_.encoder(at(input)).has_names() ||
           ev::uses_in({term.term}, points_.x.cols())[at(input)] == ev::Use::category;
  }

  std::string effect_label() const {
    const ev::Family family = model_.family();
    if (family == ev::Family::binomial || family == ev::Family::categorical)
      return "effect on the log odds";
    const char* scale = is_on_own_scale(model_)                     ? ""
                        : model_.transform() == ev::Transform::sqrt ? "sqrt "
                                                                    : "log ";
    return concat("effect on ", scale, data_.target());
  }

  plot::Figure input_panel(Index input) const {
    const auto effect = ev::input_effect(model_, input);
    const ev::ColumnEncoder& encoder = data_.encoder(at(input));
    const bool has_classes = model_.family() == ev::Family::categorical;
    const Vector average = effect.curves[0].effect.mean();
    std::vector<Index> order(at(average.size()));
    std::iota(order.begin(), order.end(), 0);
    if (order.size() > 12)  // Many levels are read more easily in the order of their effects.
      std::sort(order.begin(), order.end(),
                [&](Index a, Index b) { return average(a) < average(b); });
    const bool is_split = effect.by && !has_classes;
    Panel panel(effect.is_factor || encoder.has_names()
                    ? Axis::of_levels(effect.values(order), encoder)
                    : axis_of(data_, input),
                encoder.input().name + (is_split ? ", by " + data_.inputs()[at(*effect.by)] : ""),
                effect_label());
    if (is_on_own_scale(model_) && !is_split) {
      Vector partial = points_.residuals;
      for (Index i = 0; i < partial.size(); ++i)
        partial(i) += interpolated(effect.values, average, points_.x(i, input));
      panel.add_points(points_.x.col(input), partial);
    }
    std::vector<const ev::EffectCurve<double>*> curves;
    for (const auto& curve : effect.curves) {
      if (curve.by_value.has_value() == is_split) curves.push_back(&curve);
    }
    for (std::size_t k = 0; k < curves.size(); ++k) {
      const std::string label =
          is_split      ? Axis::level_text(*curves[k]->by_value, data_.encoder(at(*effect.by)))
          : has_classes ? reader::cut_short(model_.classes()[k], 16)
                        : "";
      panel.add_curve(effect.values, curves[k]->effect, label, k, curves.size());
    }
    return panel.figure();
  }

  /// Between ascending values, of which the last may be NaN.
  static double interpolated(const Vector& values, const Vector& heights, double x) {
    if (std::isnan(x)) return heights(heights.size() - 1);
    const Index above = std::lower_bound(values.begin(), values.end() - 1, x) - values.begin();
    if (above == 0 || values(above) == x) return heights(above);
    const double share = (values(above) - x) / (values(above) - values(above - 1));
    return heights(above) + share * (heights(above - 1) - heights(above));
  }

  /// A cycle, folded onto one period, or what lies beside one.
  plot::Figure term_panel(const Fitted& term, Index k) const {
    const Index input = term.term.inputs()[0];
    const double period = ev::period_of(term.term);
    const Axis axis = period > 0 ? axis_of(data_, input).folded(period) : axis_of(data_, input);
    Panel panel(axis, term.label, effect_label());
    if (is_on_own_scale(model_))
      panel.add_points(points_.x.col(input),
                       model_.effect(k, points_.x).mean() + points_.residuals);
    const Vector grid = axis.grid(400);
    panel.add_curve(grid, model_.effect(k, along(points_.x, input, grid)));
    return panel.figure();
  }

  /// A term of two numbers, in colours.
  plot::Figure map_panel(const Fitted& term, Index k) const {
    constexpr Index side = 60;
    const Index first = term.term.inputs()[0];
    const Index second = term.term.inputs()[1];
    const Vector ys = axis_of(data_, second).grid(side);
    Matrix grid = along(points_.x, first, axis_of(data_, first).grid(side).replicate(side, 1));
    for (Index i = 0; i < grid.rows(); ++i) grid(i, second) = ys(i / side);
    return axis_of(data_, first)
        .figure(reader::cut_short(term.label, 56), data_.inputs()[at(second)])
        .heat(grid.col(first), grid.col(second), model_.effect(k, grid).mean())
        .points(points_.x.col(first), points_.x.col(second), "", 0xb0222222, 0.6);
  }

  plot::Figure noise_panel(const Fitted& term, Index k) const {
    const Index input = term.term.inputs()[0];
    Matrix x(points_.x.rows(), points_.x.cols() + 1);
    x << points_.x, points_.fitted;
    Vector values = x.col(input);
    std::sort(values.begin(), std::partition(values.begin(), values.end(),
                                             [](double v) { return !std::isnan(v); }));
    const Axis axis = input == points_.x.cols()
                          ? Axis("the fitted value", {values(0), values(values.size() - 1)}, false)
                      : is_factor(term, input) ? Axis::of_levels(values, data_.encoder(at(input)))
                                               : axis_of(data_, input);
    const Vector grid = axis.grid(400);
    const double typical = 1 / std::sqrt(model_.beta() * model_.typical_precision());
    Panel panel(axis, "noise: " + term.label, "size of the noise");
    panel.add_curve(grid, model_.noise_effect(k, along(x, input, grid)), "", 0, 1,
                    [=](double y) { return typical * std::exp(y); });
    return panel.figure();
  }

  const AdditiveModel& model_;
  const Dataset& data_;
  const Points& points_;
};

}  // namespace command
