#pragma once

// Laid-out terms, with every number that their columns depend on.

#include <evidence/additive/detail/terms/lay_terms.hpp>
#include <evidence/io/detail/json/basis.hpp>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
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

template <class Real>
void write_laid(const LaidMargin<Real>& margin, Json& out) {
  for (const Axis<Real>& axis : margin.axes) {
    out["axes"].push_back(axis.values.size() == 0
                              ? Json{{"origin", number(axis.origin)}, {"scale", number(axis.scale)}}
                              : Json{{"values", numbers(axis.values)},
                                     {"ranks", numbers(axis.ranks)},
                                     {"clamped", axis.is_clamped}});
  }
  for (const auto& part : margin.parts)
    out["parts"].push_back({{"name", part.name}, {"columns", part.width}});
  if (margin.is_spline()) out["knots"] = numbers(margin.spline.knots());
  if (margin.transform.size() > 0) out["transform"] = rows_of(view_of(margin.transform));
  if (margin.offsets.size() > 0) out["offsets"] = numbers(margin.offsets);
  if (margin.asked.kind != TermKind::surface) return;
  out["centers"] = rows_of(view_of(margin.centres));
  out["missed_variance"] = number(margin.missed_variance);
}

template <class Real>
Json write_term(const LaidTerm<Real>& term) {
  Json out;
  auto laid = term.margins.begin();
  for (const Margin& margin : term.asked) {
    Json one{{"kind", to_string(margin.kind)},
             {"inputs", margin.inputs},
             {"size", margin.size},
             {"ranks", margin.ranks}};
    if (margin.kind == TermKind::periodic) {
      one["period"] = number(margin.period);
      one["calendar"] = margin.is_calendar_period;
    }
    if (margin.kind == TermKind::surface) one["widths"] = margin.widths;
    if (margin.kind == TermKind::basis) {
      const auto& own = own_basis<Real>(margin);
      one["name"] = name(margin.name);
      one["basis"] = write_basis(own.basis);
      if (own.penalty.size() > 0) one["penalty"] = rows_of(view_of(own.penalty));
    }
    if (margin.kind != TermKind::factor) write_laid(*laid++, one);
    out["margins"].push_back(std::move(one));
  }
  if (!term.factors.empty()) out["cells"] = rows_of(view_of(term.cells).transposed());
  return out;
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
      if (laid.asked.back().kind == TermKind::factor) continue;
      laid.margins.push_back(margin(list.at(m), laid.asked.back()));
      columns *= static_cast<double>(laid.margins.back().columns());
    }
    laid.label = term_text(laid.asked, inputs_, false);
    laid.factors = factors_of(laid.asked);
    if (!laid.factors.empty()) laid.cells = cells(field["cells"], count_of(laid.factors));
    if (columns * static_cast<double>(laid.cell_count()) > static_cast<double>(room_))
      field.refuse("has more columns than there are weights");
    laid.multiply_parts();
    return laid;
  }

  static Matrix<Real> cells(const Field& field, Index factors) {
    if (field.size() == 0) field.refuse("must not be empty");
    const Matrix<Real> rows = field.matrix<Real>(field.size(), factors);
    Matrix<Real> found =
        tabulate(factors, rows.rows(), [&](Index k, Index c) { return rows(c, k); });
    for (const Real* cell = found.data() + factors; cell != found.data() + found.size();
         cell += factors) {
      if (!std::lexicographical_compare(cell - factors, cell, cell, cell + factors))
        field.refuse("must ascend");
    }
    return found;
  }

  Margin asked(const Field& field) {
    Margin margin{field["kind"].one_of({TermKind::fixed, TermKind::linear, TermKind::factor,
                                        TermKind::smooth, TermKind::periodic, TermKind::walk,
                                        TermKind::surface, TermKind::basis}),
                  field["inputs"].indices(), field["size"].whole<Index>(0)};
    margin.ranks = field["ranks"].flag();
    if (margin.kind == TermKind::periodic) {
      margin.period = field["period"].number<double>();
      margin.is_calendar_period = field["calendar"].flag();
    }
    if (margin.kind == TermKind::surface) {
      const Vector<double> widths = field["widths"].vector<double>(field["widths"].size());
      margin.widths.assign(widths.data(), widths.data() + widths.size());
    }
    if (margin.kind == TermKind::basis) read_own(field, margin);
    field.checked([&] { check_margin(margin, inputs_); });
    return margin;
  }

  void read_own(const Field& field, Margin& margin) {
    margin.name = field["name"].name();
    const Index size = field["basis"]["size"].whole<Index>(1, room_);
    const bool is_given = field["basis"].value().dump().find("\"custom\"") != std::string::npos;
    if (is_given && std::exchange(given_name_, margin.name).value_or(margin.name) != margin.name) {
      field.refuse("is a second basis of the program's own, but only one can be passed to load");
    }
    OwnBasis<double> own{read_basis<double>(field["basis"], size, is_given ? given_ : nullptr), {}};
    if (own.basis.input_size() != count_of(margin.inputs))
      field["inputs"].refuse("must have an entry for each input of the basis");
    if (field.has("penalty")) own.penalty = field["penalty"].matrix<double>(size, size);
    margin.own = std::make_shared<const OwnBasis<double>>(std::move(own));
  }

  static Axis<Real> axis(const Field& field) {
    if (!field.has("values"))
      return {field["origin"].number<Real>(), field["scale"].number<Real>()};
    const Vector<Real> values = read_ascending<Real>(field["values"]);
    return {0, 1, values, field["ranks"].vector<Real>(values.size()), field["clamped"].flag()};
  }

  LaidMargin<Real> margin(const Field& field, const Margin& of) const {
    LaidMargin<Real> laid{of, {}, {}};
    const Index inputs = count_of(of.inputs);
    field["axes"].require_size(inputs);
    for (Index k = 0; k < inputs; ++k) laid.axes.push_back(axis(field["axes"].at(k)));
    const bool is_spline =
        (of.kind == TermKind::smooth || of.kind == TermKind::walk) && field.has("knots");
    const Field parts = field["parts"];
    parts.require_size(is_spline && of.kind == TermKind::smooth ? 2
                       : of.own && parts.size() == 2            ? 2
                                                                : 1);
    for (Index p = 0; p < parts.size(); ++p) {
      laid.parts.push_back({parts.at(p)["name"].text(), p == 0 ? 0 : laid.columns(),
                            parts.at(p)["columns"].whole<Index>(1, room_)});
    }
    const Index columns = laid.columns();
    Index functions = inputs;
    if (is_spline) {
      laid.spline = {of.kind == TermKind::smooth ? 3 : 1, read_ascending<Real>(field["knots"])};
      functions = laid.spline.size() - 1;
      laid.transform = field["transform"].matrix<Real>(laid.spline.size(), columns);
    } else if (of.kind == TermKind::surface) {
      laid.centres = field["centers"].matrix<Real>(functions = columns, inputs);
      laid.missed_variance = field["missed_variance"].number<Real>(positive);
    } else if (of.kind == TermKind::periodic) {
      functions = of.size / 2 * 2;
    } else if (of.own) {
      functions = own_basis<Real>(of).basis.size();
    }
    if (functions != columns) parts.refuse("has ", columns, " columns, but must have ", functions);
    if (of.kind == TermKind::surface || (of.own && field.has("transform")))
      laid.transform = field["transform"].matrix<Real>(columns, columns);
    if (!is_spline && !is_slope(of.kind)) laid.offsets = field["offsets"].vector<Real>(columns);
    return laid;
  }

  std::vector<Input> inputs_;
  Index room_;
  const AnyBasis<double>* given_;
  std::optional<std::string> given_name_;
};

}  // namespace evidence::detail::json
