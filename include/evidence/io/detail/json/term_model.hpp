#pragma once

// A sum of fitted terms, with or without the blocks of a large factor.

#include <evidence/additive/detail/model/term_model.hpp>
#include <evidence/io/detail/json/gaussian.hpp>
#include <evidence/io/detail/json/terms.hpp>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace evidence::detail::json {

/// Entries by columns, as one list.
template <class Real>
Json flattened(const Matrix<Real>& values) {
  return row_of<Real>({values.data(), 1, values.size(), 1, 1}, 0, values.size());
}

template <class Real>
Matrix<Real> read_flattened(const Field& field, Index rows, Index cols) {
  const Vector<Real> values = field.vector<Real>(rows * cols);
  return matrix_of<Real>({values.data(), rows, cols, 1, rows});
}

template <class Real>
void write_term_model(const TermModel<Real>& model, Json& out) {
  out["terms"] = Json::array();
  for (const auto& term : model.layout.terms) out["terms"].push_back(write_term(*term));
  write_gaussian(model.gaussian, out);
  out["all_weights"] = numbers(model.weights);
  if (model.moved.size() > 0) out["predictive_weights"] = numbers(model.moved);
  out["prior_variances"] = numbers(model.prior_variances);
  out["gammas"] = numbers(model.gammas);
  out["term_deviations"] = numbers(model.sizes);
  out["term_spreads"] = numbers(model.spreads);
  out["mean_variance"] = number(model.resolution);
  if (!model.levels) return;

  Json& levels = out["levels"];
  for (Index k = 0; k < model.layout.size(); ++k) {
    if (model.split->has_levels(k)) levels["terms"].push_back(k);
  }
  levels["column_means"] = numbers(model.averages);
  levels["roots"] = flattened(model.levels->roots);
  levels["starts"] = model.levels->coupling.pattern->starts;
  levels["columns"] = model.levels->coupling.pattern->places;
  levels["coupling"] = flattened(model.levels->coupling.values);
}

template <class Real>
std::vector<bool> read_blocked(const Field& field, const Layout<Real>& layout) {
  const std::vector<Index> terms = field.indices(layout.size() - 1);
  if (terms.empty()) field.refuse("must not be empty");
  std::vector<bool> mask(layout.terms.size());
  for (const Index k : terms) {
    const LaidTerm<Real>& first = layout.term(terms[0]);
    if (!layout.term(k).has_factors(first.factors) ||
        layout.term(k).cell_count() != first.cell_count())
      field.refuse("must list terms of the same factors");
    mask[static_cast<std::size_t>(k)] = true;
  }
  return mask;
}

template <class Real>
std::shared_ptr<const LevelWeights<Real>> read_levels(const Field& field,
                                                      const Split<Real>& split) {
  using Pattern = typename LevelRows<Real>::Pattern;
  const Index dense = split.dense.columns();
  const Index entries = field["columns"].size();
  field["starts"].require_size(split.levels() + 1);
  const auto pattern = std::make_shared<const Pattern>(
      Pattern{dense + 1, field["starts"].indices(entries), field["columns"].indices(dense)});
  if (!std::is_sorted(pattern->starts.begin(), pattern->starts.end()))
    field["starts"].refuse("must ascend");
  return std::make_shared<const LevelWeights<Real>>(LevelWeights<Real>{
      {pattern, read_flattened<Real>(field["coupling"], split.width(), entries)},
      read_flattened<Real>(field["roots"], split.width(), split.width() * split.levels())});
}

template <class Real>
TermModel<Real> read_term_model(const Field& field, const std::vector<Input>& inputs,
                                const AnyBasis<double>* given, const LoadOptions& options) {
  // Version 1 has neither levels, nor the weights and the intercept in one list.
  const bool has_all = field.has("all_weights") || field.has("levels");
  const Layout<Real> layout =
      TermReader<Real>(inputs, field[has_all ? "all_weights" : "weights"].size(), given)
          .read(field["terms"]);
  const auto split = std::make_shared<const Split<Real>>(
      layout,
      field.has("levels") ? read_blocked(field["levels"]["terms"], layout) : std::vector<bool>());
  const Index size = layout.columns();
  const Index dense = field.has("levels") ? split->dense.columns() + 1 : std::max<Index>(size, 1);
  TermModel<Real> model({layout, split, {}, read_gaussian<Real>(field, dense, options)});
  const Gaussian<Real>& gaussian = model.gaussian;
  model.weights =
      has_all ? field["all_weights"].vector<Real>(size + 1) : tabulate(size + 1, [&](Index j) {
        return j < size ? gaussian.mean(j) : intercept_of(gaussian);
      });
  if (field.has("predictive_weights"))
    model.moved = field["predictive_weights"].vector<Real>(size + 1);
  if (field.has("levels")) model.levels = read_levels(field["levels"], *split);
  model.averages = model.levels ? field["levels"]["column_means"].vector<Real>(size)
                                : tabulate(size, [&](Index j) { return gaussian.centre(j); });
  model.prior_variances = field["prior_variances"].vector<Real>(layout.groups(), not_negative);
  model.gammas = field["gammas"].vector<Real>(layout.groups());
  model.sizes = field["term_deviations"].vector<Real>(layout.size(), extended_not_negative);
  model.spreads = read_spreads(field, layout, model.sizes);
  model.resolution =
      has_all ? field["mean_variance"].number<Real>(not_negative) : gaussian.centre_variance;
  return model;
}

}  // namespace evidence::detail::json
