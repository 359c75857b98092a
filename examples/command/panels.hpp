#pragma once

// A panel for each term of an additive model, and for each term of its noise.

#include "command/axis.hpp"
#include "command/dataset.hpp"
#include "command/new_rows.hpp"

namespace command {

inline constexpr double drawn_level = 0.95;

/// A function on a grid, with its band.
struct Curve {
  Vector mean;
  Vector lower;
  Vector upper;
};

/// The rows that are drawn.
struct Points {
  Matrix x;
  Vector t;
  Vector fitted;
  Vector residuals;
  Vector precisions;
  std::vector<std::size_t> lines;
};

inline Axis axis_of(const Dataset& data, Index input, const Points& points, bool is_factor) {
  const ev::ColumnEncoder& encoder = data.encoder(at(input));
  if (is_factor || encoder.has_names()) return Axis::of_levels(points.x.col(input), encoder);
  return {encoder.input().name, data.extents()[at(input)],
          encoder.input().kind == ev::InputKind::date};
}

/// Draws a curve over the points that it explains: as a line in a band, or as a bar for each level.
inline void draw_curve(plot::Figure& figure, const Axis& axis, const Vector& grid,
                       const Curve& curve, const Vector& x, const Vector& y) {
  constexpr plot::Colour faint = 0x60888888;
  Vector places = axis.places(x);
  if (axis.levels().empty()) {
    figure.points(places, y, "", faint).band(grid, curve.lower, curve.upper).line(grid, curve.mean);
    return;
  }
  constexpr double golden = 0.6180339887;  // spreads a level's points evenly, whatever their number
  for (Index i = 0; i < places.size(); ++i)
    places(i) += (std::fmod(static_cast<double>(i) * golden, 1) - 0.5) / 2;
  figure.points(places, y, "", faint).bars(axis.places(grid), curve.mean, curve.lower, curve.upper);
}

class TermPanels {
 public:
  TermPanels(const AdditiveModel& model, const Dataset& data, const Points& points)
      : model_(model), data_(data), points_(points) {}

  /// Of many terms, draws those that add the most evidence, and says so.
  void add_to(std::vector<plot::Figure>& figures, Console& console) const {
    constexpr std::size_t most = 18;
    const auto terms = model_.terms();
    std::vector<double> gains;
    for (const auto& term : terms) gains.push_back(term.nats.value_or(HUGE_VAL));
    std::vector<double> sorted = gains;
    std::sort(sorted.rbegin(), sorted.rend());
    const std::size_t before = figures.size();
    bool is_cut = false;
    for (std::size_t k = 0; k < terms.size(); ++k) {
      const bool is_minor = terms.size() > most && gains[k] < sorted[most - 1];
      if (!is_minor) add_term(terms[k], static_cast<Index>(k), figures, before + most + 1);
      is_cut = is_cut || is_minor || figures.size() > before + most;
    }
    if (figures.size() > before + most) figures.pop_back();
    if (is_cut)
      console.note(concat("the picture has room for ", most, " effects, so some are left out"));
    const auto noise_terms = model_.noise_terms();
    for (std::size_t k = 0; k < noise_terms.size() && figures.size() < before + 2 * most; ++k) {
      if (noise_terms[k].gamma > 0)
        figures.push_back(noise_panel(noise_terms[k], static_cast<Index>(k)));
    }
  }

 private:
  using Fitted = ev::FittedTerm<double>;

  static Curve curve_of(const ev::Prediction<double>& effect) {
    const auto band = effect.latent_interval(drawn_level);
    return {effect.mean(), band.lower(), band.upper()};
  }

  /// The first drawn row, so many times.
  static Matrix repeated(const Matrix& x, Index rows) { return x.topRows(1).replicate(rows, 1); }

  bool is_factor(const Fitted& term, Index input) const {
    return ev::uses_in({term.term}, points_.x.cols())[at(input)] == ev::Use::category;
  }

  Axis axis_for(const Fitted& term, Index input) const {
    const Axis axis = axis_of(data_, input, points_, is_factor(term, input));
    return term.term.kinds() == std::vector{ev::TermKind::periodic}
               ? axis.folded(ev::period_of(term.term))
               : axis;
  }

  static std::string title_of(const Fitted& term) {
    return reader::cut_short(term.label, 56) + (term.gamma == 0 ? ": vanished" : "");
  }
  std::string effect_label() const { return "effect on " + reader::cut_short(data_.target(), 24); }

  void add_term(const Fitted& term, Index k, std::vector<plot::Figure>& figures,
                std::size_t room) const {
    const std::vector<Index> inputs = term.term.inputs();
    const std::vector<ev::TermKind> kinds = term.term.kinds();
    const bool is_sum =
        inputs.size() == 1 || (kinds.size() == 1 && kinds[0] <= ev::TermKind::linear);
    for (std::size_t j = 0; j < (is_sum ? inputs.size() : 1) && figures.size() < room; ++j) {
      figures.push_back(is_sum               ? curve_panel(term, k, inputs[j])
                        : inputs.size() == 2 ? pair_panel(term, k, inputs[0], inputs[1])
                                             : joint_panel(term, k));
    }
  }

  /// The effect along one input, with the term's other inputs at their means.
  plot::Figure curve_panel(const Fitted& term, Index k, Index input) const {
    const Axis axis = axis_for(term, input);
    Matrix x = points_.x;
    for (const Index other : term.term.inputs()) {
      if (other != input) x.col(other).setConstant(x.col(other).mean());
    }
    const Vector grid = axis.grid(400);
    Matrix along = repeated(x, grid.size());
    along.col(input) = grid;
    plot::Figure figure = axis.figure(title_of(term), effect_label());
    draw_curve(figure, axis, grid, curve_of(model_.effect(k, along)), x.col(input),
               model_.effect(k, x).mean() + points_.residuals);
    return figure;
  }

  /// A line for each level of a factor, or else a map in colours.
  plot::Figure pair_panel(const Fitted& term, Index k, Index first, Index second) const {
    if (is_factor(term, first)) std::swap(first, second);
    const Axis across = axis_for(term, first);
    const Axis up = axis_for(term, second);
    constexpr Index most_lines = 60;
    const Vector xs = across.grid(60);
    const Vector all_ys = up.grid(most_lines);
    const Vector ys = all_ys.head(std::min(all_ys.size(), most_lines));
    Matrix grid = repeated(points_.x, xs.size() * ys.size());
    for (Index i = 0; i < grid.rows(); ++i) {
      grid(i, first) = xs(i % xs.size());
      grid(i, second) = ys(i / xs.size());
    }
    const Curve curve = curve_of(model_.effect(k, grid));
    const Vector places = across.places(points_.x.col(first));
    if (up.levels().empty()) {
      return across.figure(title_of(term), up.name())
          .heat(grid.col(first), grid.col(second), curve.mean)
          .points(places, points_.x.col(second), "", 0x80222222, 0.7);
    }
    constexpr std::array colours{plot::blue,   plot::red,    plot::green,
                                 plot::purple, plot::orange, plot::sky};
    const bool is_few = up.levels().size() <= colours.size();
    plot::Figure figure = across.figure(title_of(term), effect_label());
    figure.points(places, model_.effect(k, points_.x).mean() + points_.residuals, "", 0x90888888);
    for (Index level = 0; level < ys.size(); ++level) {
      const auto part = [&](const Vector& values) -> Vector {
        return values.segment(level * xs.size(), xs.size());
      };
      const plot::Colour colour = colours[at(level) % colours.size()];
      if (is_few) figure.band(across.places(xs), part(curve.lower), part(curve.upper), "", colour);
      figure.line(across.places(xs), part(curve.mean),
                  is_few ? reader::cut_short(up.levels()[at(level)].second, 16) : "", colour,
                  is_few ? plot::Stroke::solid : plot::Stroke::thin);
    }
    return figure;
  }

  /// A term of many inputs cannot be drawn, but how much of the rest it explains can.
  plot::Figure joint_panel(const Fitted& term, Index k) const {
    const Curve effect = curve_of(model_.effect(k, points_.x));
    const Axis axis("the term's effect", {effect.mean.minCoeff(), effect.mean.maxCoeff()}, false);
    const Vector ends = axis.grid(2);
    return axis.figure(title_of(term), "effect plus residual")
        .bars(effect.mean, effect.mean, effect.lower, effect.upper, "", 0xd00072b2)
        .points(effect.mean, effect.mean + points_.residuals, "", 0x60888888)
        .line(ends, ends);
  }

  /// The noise's size along one input. A point is a residual's size with the noise's other terms
  /// divided out.
  plot::Figure noise_panel(const Fitted& term, Index k) const {
    const Index input = term.term.inputs()[0];
    Matrix x(points_.x.rows(), points_.x.cols() + 1);
    x << points_.x, points_.fitted;
    const Axis axis = input < points_.x.cols()
                          ? axis_for(term, input)
                          : Axis("fitted " + data_.target(),
                                 {points_.fitted.minCoeff(), points_.fitted.maxCoeff()}, false);
    const Vector grid = axis.grid(400);
    Matrix along = repeated(x, grid.size());
    along.col(input) = grid;
    const double typical = 1 / std::sqrt(model_.beta() * data_.checker().typical_precision());
    Curve curve = curve_of(model_.noise_effect(k, along));
    for (Vector* values : {&curve.mean, &curve.lower, &curve.upper}) {
      for (double& value : *values) value = typical * std::exp(value);
    }
    const Vector scales = model_.noise_scale(points_.x);
    Vector sizes = model_.noise_effect(k, x).mean();
    for (Index i = 0; i < sizes.size(); ++i) {
      sizes(i) = typical * std::exp(sizes(i)) * std::abs(points_.residuals(i)) *
                 std::sqrt(points_.precisions(i)) / scales(i);
    }
    plot::Figure figure = axis.figure("noise: " + title_of(term), "size of the noise");
    draw_curve(figure, axis, grid, curve, x.col(input), sizes);
    return figure.y_range(0, 3 * curve.mean.maxCoeff());  // or wild rows would flatten the curve
  }

  const AdditiveModel& model_;
  const Dataset& data_;
  const Points& points_;
};

}  // namespace command
