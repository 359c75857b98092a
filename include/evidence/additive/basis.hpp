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
