#pragma once

// Reads what write_terms.hpp writes, with every check.

#include <evidence/io/detail/json/write_terms.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace evidence::detail::json {

template <class Real>
Vector<Real> read_ascending(const Field& field) {
  if (field.size() < 2) field.refuse("must have at least 2 entries");
  Vector<Real> values = field.vector<Real>(field.size());
  for (Index i = 1; i < values.size(); ++i) {
    if (!(values(i - 1) < values(i))) field.refuse("must ascend");
  }
  return values;
}

/// Version 1 has none, and its terms gain no doubt where their inputs are held.
template <class Real>
Vector<Real> read_spreads(const Field& model, const Layout<Real>& layout,
                          const Vector<Real>& sizes) {
  if (model.has("term_spreads"))
    return model["term_spreads"].vector<Real>(layout.size(), extended_not_negative);
  return tabulate(layout.size(), [&](Index k) {
    const auto& margins = layout.term(k).margins;
    const auto is_held = [](const auto& margin) { return margin->axes.back().is_held(); };
    return std::any_of(margins.begin(), margins.end(), is_held) ? 0 : sizes(k);
  });
}

template <class Real>
Axis<Real> read_axis(const Field& field) {
  if (field.has("category")) return category_axis<Real>();
  Axis<Real> axis;
  Vector<Real> ends;
  if (field.has("values")) {
    axis.values = read_ascending<Real>(field["values"]);
    axis.ranks = field["ranks"].vector<Real>(axis.values.size());
    if (field["clamped"].flag()) ends = axis.values;
  } else {
    axis = {field["origin"].number<Real>(), field["scale"].number<Real>()};
    if (field.has("held")) ends = read_ascending<Real>(field["held"]);
  }
  if (ends.size() > 0)
    std::tie(axis.lowest, axis.highest) = std::pair(ends(0), ends(ends.size() - 1));
  return axis;
}

/// Reads terms over these inputs, which may claim no more than `room` columns in all.
template <class Real>
class TermReader {
 public:
  /// `given` stands in for a basis that is the program's own.
  TermReader(std::vector<Input> inputs, Index room, const AnyBasis<double>* given)
      : inputs_(std::move(inputs)), room_(room), given_(given) {}

  Layout<Real> read(const Field& list) {
    Layout<Real> layout{count_of(inputs_)};
    for (Index k = 0; k < list.size(); ++k) {
      layout.terms.push_back(std::make_shared<const LaidTerm<Real>>(term(list.at(k))));
      room_ -= layout.terms.back()->columns();
    }
    return layout;
  }

 private:
  LaidTerm<Real> term(const Field& field) {
    LaidTerm<Real> laid;
    const Field list = field["margins"];
    if (list.size() < 1 || list.size() > Index{max_product_depth})
      list.refuse("must have from 1 to ", max_product_depth, " entries");
    double columns = 1;
    for (Index m = 0; m < list.size(); ++m) {
      laid.asked.push_back(asked(list.at(m)));
      if (laid.asked.back().is_factor()) continue;
      laid.margins.push_back(margin(list.at(m), laid.asked.back()));
      columns *= static_cast<double>(laid.margins.back()->columns());
    }
    field.checked([&] { check_term(laid.asked, inputs_); });
    if (field.has("gaps")) laid.gaps = field["gaps"].indices(count_of(inputs_) - 1);
    laid.label = term_text(laid.asked, inputs_, false);
    laid.factors = factors_of(laid.asked);
    if (!laid.factors.empty()) laid.cells = cells(field["cells"], count_of(laid.factors));
    if (columns * static_cast<double>(laid.cell_count()) > static_cast<double>(room_))
      field.refuse("has more columns than there are weights");
    laid.complete();
    return laid;
  }

  static Matrix<Real> cells(const Field& field, Index factors) {
    if (field.size() == 0) field.refuse("must not be empty");
    Matrix<Real> found(factors, field.size());
    for (Index c = 0; c < found.cols(); ++c) {
      const Vector<Real> cell = field.at(c).vector<Real>(factors, extended);
      for (Index k = 0; k < factors; ++k)
        found(k, c) = std::isinf(cell(k)) ? std::numeric_limits<Real>::quiet_NaN() : cell(k);
    }
    for (const Real* cell = found.data() + factors; cell != found.data() + found.size();
         cell += factors) {
      if (!std::lexicographical_compare(cell - factors, cell, cell, cell + factors,
                                        is_before<Real>))
        field.refuse("must ascend");
    }
    return found;
  }

  Margin asked(const Field& field) {
    Margin margin{
        field["kind"].one_of({TermKind::fixed, TermKind::linear, TermKind::factor, TermKind::smooth,
                              TermKind::periodic, TermKind::walk, TermKind::surface, TermKind::fade,
                              TermKind::holiday, TermKind::basis, TermKind::slopes}),
        field["inputs"].indices(), field["size"].whole<Index>(0)};
    margin.ranks = field["ranks"].flag();
    margin.holds = field.has("hold") && field["hold"].flag();
    if (field.has("smoothness")) margin.smoothness = field["smoothness"].number<double>();
    if (field.has("range")) margin.range = field["range"].number<double>();
    for (Index k = 0; field.has("days") && k < field["days"].size(); ++k)
      margin.days.push_back(field["days"].at(k).whole<int>(0));
    if (field.has("baselines")) margin.baselines = field["baselines"].names();
    if (margin.rules().takes("period")) {
      margin.period = field["period"].number<double>();
      margin.is_calendar_period = field["calendar"].flag();
    }
    if (margin.rules().takes("width")) {
      const Vector<double> widths =
          field["widths"].vector<double>(std::max<Index>(field["widths"].size(), 1));
      margin.widths.assign(widths.data(), widths.data() + widths.size());
    }
    if (margin.kind == TermKind::basis) read_own(field, margin);
    field.checked([&] { check_margin(margin, inputs_); });
    return margin;
  }

  /// Whether this basis, or one within it, is the program's own.
  static bool has_custom(const Json& basis) {
    if (basis.contains("type") && basis["type"] == "custom") return true;
    return basis.is_structured() && std::any_of(basis.begin(), basis.end(), has_custom);
  }

  void read_own(const Field& field, Margin& margin) {
    margin.name = field["name"].name();
    const Index size = field["basis"]["size"].whole<Index>(1, room_);
    const bool is_given = has_custom(field["basis"].value());
    if (is_given && std::exchange(given_name_, margin.name).value_or(margin.name) != margin.name) {
      field.refuse("is a second basis of the program's own, but only one can be passed to load");
    }
    OwnBasis<double> own{read_basis<double>(field["basis"], size, is_given ? given_ : nullptr), {}};
    if (own.basis.input_size() != count_of(margin.inputs))
      field["inputs"].refuse("must have an entry for each input of the basis");
    if (field.has("penalty")) own.penalty = field["penalty"].matrix<double>(size, size);
    margin.own = std::make_shared<const OwnBasis<double>>(std::move(own));
  }

  /// A margin of this kind with its axes and parts, whose columns must number `columns(it)`.
  template <class Kind, class Finish>
  MarginPointer<Real> laid(const Field& field, const Margin& of, const Finish& columns) const {
    const auto basis = std::make_shared<Kind>(of);
    field["axes"].require_size(count_of(of.inputs));
    for (Index k = 0; k < count_of(of.inputs); ++k)
      basis->axes.push_back(read_axis<Real>(field["axes"].at(k)));
    const Field parts = field["parts"];
    for (Index p = 0; p < parts.size(); ++p) {
      basis->add_part(parts.at(p)["name"].text(), parts.at(p)["columns"].whole<Index>(1, room_));
    }
    const Index needed = columns(*basis);
    if (needed != basis->columns())
      parts.refuse("has ", basis->columns(), " columns, but must have ", needed);
    if (field.has("offsets") && basis->offsets.size() == 0) read_offsets(field, *basis);
    return basis;
  }

  static void read_offsets(const Field& field, MarginBasis<Real>& basis) {
    basis.offsets = field["offsets"].vector<Real>(basis.columns());
  }

  template <class Kind>
  MarginPointer<Real> curve(const Field& field, const Margin& of, Index degree) const {
    return laid<Kind>(field, of, [&](SplineBasis<Real>& basis) {
      field["parts"].require_size(degree == 3 ? 2 : 1);
      basis.spline = {degree, read_ascending<Real>(field["knots"])};
      basis.transform = field["transform"].matrix<Real>(basis.spline.size(), basis.columns());
      if (field.has("doubt")) basis.doubt = field["doubt"].number<Real>(not_negative);
      return basis.spline.size() - (of.kind == TermKind::fade ? 0 : 1);
    });
  }

  MarginPointer<Real> margin(const Field& field, const Margin& of) const {
    const Index inputs = count_of(of.inputs);
    const auto square = [&](const char* key, Index size) {
      return field[key].matrix<Real>(size, size);
    };
    if (of.kind != TermKind::slopes && of.kind != TermKind::basis && !field.has("knots"))
      field["parts"].require_size(1);
    switch (of.kind) {
      case TermKind::fixed:
        return laid<FixedColumns<Real>>(field, of, [&](auto& basis) {
          basis.levels.resize(of.inputs.size());
          if (field.has("levels")) field["levels"].require_size(inputs);
          for (Index k = 0; k < inputs && field.has("levels"); ++k) {
            const Field list = field["levels"].at(k);
            const Vector<Real> values = list.vector<Real>(list.size());
            item(basis.levels, k).assign(values.data(), values.data() + values.size());
          }
          return basis.list_columns(inputs_);
        });
      case TermKind::periodic:
        return laid<Harmonics<Real>>(field, of, [&](auto& /*basis*/) { return of.size / 2 * 2; });
      case TermKind::holiday:
        return laid<Holidays<Real>>(field, of, [](auto& basis) { return basis.report_days(); });
      case TermKind::surface:
        return laid<SurfaceColumns<Real>>(field, of, [&](auto& basis) {
          basis.centres = field["centers"].matrix<Real>(basis.columns(), inputs);
          basis.missed_variance = field["missed_variance"].number<Real>(positive);
          read_offsets(field, basis);
          if (basis.is_rough()) basis.factorise();
          if (!basis.is_rough()) basis.root = square("transform", basis.columns());
          return basis.columns();
        });
      case TermKind::basis:
        return laid<UsersColumns<Real>>(field, of, [&](auto& basis) {
          if (field.has("transform")) basis.transform = square("transform", basis.columns());
          if (!field.has("transform")) field["parts"].require_size(1);
          read_offsets(field, basis);
          basis.report_weights();
          return own_basis<Real>(of).basis.size();
        });
      case TermKind::slopes:
        return laid<CorrelatedSlopes<Real>>(field, of, [&](auto& basis) {
          field["parts"].require_size(inputs + 1);
          basis.rotation = square("rotation", inputs + 1);
          return inputs + 1;
        });
      default:
        break;
    }
    if (field.has("knots") && of.kind == TermKind::smooth) return curve<Smooth<Real>>(field, of, 3);
    if (field.has("knots") && of.kind == TermKind::walk) return curve<Walk<Real>>(field, of, 1);
    if (field.has("knots") && of.kind == TermKind::fade) return curve<Fade<Real>>(field, of, 1);
    return laid<LinearColumns<Real>>(field, of, [&](auto& basis) {
      field["parts"].require_size(1);
      if (of.kind == TermKind::linear) basis.report_slopes();
      return inputs;
    });
  }

  std::vector<Input> inputs_;
  Index room_;
  const AnyBasis<double>* given_;
  std::optional<std::string> given_name_;
};

}  // namespace evidence::detail::json
