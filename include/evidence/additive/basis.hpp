#pragma once

// Terms laid out from a sample as a basis, for streams and shards.

#include <evidence/additive/detail/fit/fit_table.hpp>
#include <evidence/additive/detail/model/predictions.hpp>
#include <evidence/relevance/options.hpp>

#include <numeric>
#include <string>
#include <utility>
#include <vector>

namespace evidence {

/// The columns of some terms. Gather the statistics of `evaluate(x)`, and give both to
/// `fit_additive`.
template <class Scalar>
class TermBasis : public detail::BuiltinBasis<TermBasis<Scalar>, Scalar> {
  using Real = detail::Work<Scalar>;

 public:
  static constexpr bool takes_gaps = true;

  [[nodiscard]] Index input_size() const { return layout_.inputs; }
  [[nodiscard]] Index size() const { return std::max<Index>(layout_.columns(), 1); }
  [[nodiscard]] std::vector<Input> inputs() const { return inputs_; }

  /// A group for each part of each term, as `fit_groups` takes them.
  [[nodiscard]] std::vector<Group> groups() const {
    std::vector<Group> all;
    layout_.for_each_group([&](Index k, Index group, Index first, Index columns) {
      const detail::LaidTerm<Real>& term = layout_.term(k);
      const std::string& part = detail::item(term.parts, group - layout_.first_group(k)).name;
      all.push_back({term.parts.size() > 1 ? term.label + ' ' + part : term.label,
                     std::vector<Index>(static_cast<std::size_t>(columns)), !term.is_fixed()});
      std::iota(all.back().columns.begin(), all.back().columns.end(), first);
    });
    return all;
  }

 private:
  friend struct detail::Access;
  friend detail::BuiltinBasis<TermBasis, Scalar>;

  TermBasis(detail::Access /*key*/, detail::Layout<Real> layout, std::vector<Input> inputs)
      : layout_(std::move(layout)), inputs_(std::move(inputs)) {}
  const detail::Layout<Real>& state() const { return layout_; }

  void fill(const detail::InputBlock<Scalar>& x, detail::OutputBlock<Scalar>& phi) const {
    Matrix<Real> room;
    const detail::View<Real> inputs = detail::widened(detail::view_of(x), room);
    layout_.check(inputs);
    for (const auto& term : layout_.terms) {
      for (Index i = 0; i < inputs.rows; ++i) {
        if (term->cell_of(inputs, i) >= 0) continue;
        detail::fail(term->label, ": row ", i,
                     " (counted from 0) has a level that the sample lacked. Lay the terms out from "
                     "a sample with every level");
      }
    }
    phi = detail::narrowed<Scalar>(layout_.evaluate(inputs, 1));
  }

  detail::Layout<Real> layout_;
  std::vector<Input> inputs_;
};

namespace detail {

template <class Scalar>
TermBasis<Scalar> lay_out_terms(const std::vector<Term>& terms, const View<Scalar>& x,
                                const AdditiveOptions& given) {
  using Real = Work<Scalar>;
  const AdditiveOptions options = completed(given, x.cols);
  const Scalar zero = 0;
  const RowSource<Scalar> source(LinearBasis<Scalar>(x.cols), x, {&zero, x.rows, 1, 0, 0});
  const Survey<Real> survey(table_of(source),
                            plan_for<Real>(terms, options, rows_to_sample<Real>(options, false)),
                            epsilon<Scalar>);
  return Access::make<TermBasis<Scalar>>(TermLayer<Real>(survey, options).lay(terms),
                                         options.inputs);
}

/// A curve's columns have mean 0 in its sample, so their means in a stream give the change d in
/// each B-spline's mean: T'd = means, and d sums to 0. Rows beyond the knots fall on the outermost
/// ones.
template <class Real>
void warn_of_unspanned_inputs(const Layout<Real>& layout, const Vector<Real>& means,
                              const std::vector<Input>& inputs, std::vector<Warning>& warnings) {
  constexpr Real most_added_share = Real{0.15};
  for (Index k = 0; k < layout.size(); ++k) {
    const LaidTerm<Real>& term = layout.term(k);
    if (term.asked.size() > 1 || !(term.is(TermKind::smooth) || term.is(TermKind::walk))) continue;
    const SplineBasis<Real>* curve = term.margins[0]->as_spline();
    if (curve == nullptr) continue;
    const Index size = curve->spline.size();
    const CrossProducts<Real> equations{
        Form::triangle, tabulate(size, size + 1, [&](Index i, Index j) -> Real {
          if (i + 1 == size) return j < size ? 1 : 0;
          return j < size ? curve->transform(j, i) : means(layout.first_column(k) + i);
        })};
    Elimination<Real> all;
    for (Index j = 0; j < size; ++j) all.add_flat(j);
    const Vector<Real> change = all.mean(all.factorise(equations));
    if (!(std::max(change(0), change(size - 1)) > most_added_share)) continue;
    warnings.emplace_back(
        WarningKind::unspanned_input,
        text_of("Many rows have ", quoted_name(input_name(inputs, term.asked[0].inputs[0])),
                " at or beyond an end of the sample that the terms were laid out from, where ",
                term.label, " cannot bend."),
        "Lay the terms out from rows that are drawn from the whole stream.");
  }
}

EVIDENCE_ENTRY_POINT(TermBasis<double> lay_out_terms(const std::vector<Term>&, const View<double>&,
                                                     const AdditiveOptions&));

}  // namespace detail

/// Places the knots, levels and centres from these rows. They should span each input's range, and
/// must have every level. No targets are seen, so sizes and widths left open take their defaults.
template <class Inputs>
TermBasis<detail::DataScalar<Inputs>> lay_out(const std::vector<Term>& terms, const Inputs& sample,
                                              const AdditiveOptions& options = {}) {
  return detail::lay_out_terms(terms, detail::Argument<detail::DataScalar<Inputs>>(sample).view(),
                               options);
}

}  // namespace evidence
