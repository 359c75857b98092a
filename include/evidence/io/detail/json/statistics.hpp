#pragma once

#include <evidence/basis/any_basis.hpp>
#include <evidence/io/detail/json/format.hpp>
#include <evidence/io/json/options.hpp>
#include <evidence/statistics/sufficient_statistics.hpp>

#include <cmath>
#include <cstdint>
#include <string>

namespace evidence::detail::json {

template <class Real>
Json write_scatter(const Scatter<Real>& scatter) {
  Json out;
  out["form"] = scatter.form == Form::gram ? "gram" : "factor";
  out["vectors"] = rows_of(scatter.pending_rows());
  out["gram_error"] = number(scatter.gram_error);
  if (scatter.has_square()) out["triangle"] = rows_of(view_of(scatter.square), Shape::lower);
  if (scatter.has_square() && scatter.form == Form::gram) out["units"] = numbers(scatter.units);
  return out;
}

/// Every Gram matrix has G_ii >= 0 and |G_ij| <= sqrt(G_ii G_jj).
template <class Real>
void check_gram(const Field& field, const Matrix<Real>& gram) {
  for (Index i = 0; i < gram.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) {
      const Real bound = std::sqrt(gram(i, i)) * std::sqrt(gram(j, j));
      if (std::abs(gram(i, j)) <= bound + bound / 1000 + tiny_square<Real>) continue;
      field.at(i).at(j).refuse("cannot be an entry of a Gram matrix with this diagonal");
    }
  }
}

/// Fills an empty scatter whose form and width are set.
template <class Real>
void read_scatter(const Field& field, Scatter<Real>& scatter) {
  const Index cols = scatter.cols();
  scatter.gram_error = field["gram_error"].number<Real>(positive);
  scatter.pending_count = field["vectors"].size();
  scatter.pending = field["vectors"].matrix<Real>(scatter.pending_count, cols);
  if (field.has("triangle"))
    scatter.square = field["triangle"].matrix<Real>(cols, cols, Shape::lower);
  if (scatter.has_square() && scatter.form == Form::gram) {
    check_gram(field["triangle"], scatter.square);
    mirror_upper(scatter.square.transpose());
    scatter.units = field["units"].vector<Real>(cols, not_negative);
  }
}

template <class Real>
void write_summary(const Summary<Real>& summary, Json& out) {
  out["columns"] = summary.features;
  out["targets"] = summary.options.targets;
  out["rows"] = summary.rows;
  out["count"] = number(summary.count);
  out["total_weight"] = number(summary.weight);
  out["log_precision_sum"] = number(summary.log_precision);
  out["fingerprints"] = numbers(summary.fingerprints);
  out["mean"] = numbers(summary.mean);
  out["mean_remainder"] = numbers(summary.mean_low);
  out["scatter"] = write_scatter(summary.scatter);
  for (const TypicalSize<Real>& size : {summary.feature_size, summary.target_size})
    out["typical_sizes"].push_back(Json::array({number(size.roots), number(size.rows)}));
}

template <class Real>
void check_summary(const Field& document, const Summary<Real>& summary) {
  const Scatter<Real>& scatter = summary.scatter;
  const bool has_scatter = scatter.has_square() || scatter.pending_count > 0;
  if (summary.rows == 0 && (summary.count > 0 || summary.weight > 0 || has_scatter)) {
    document["rows"].refuse("is 0, but the statistics are not empty");
  }
  if (summary.rows > 1 && !has_scatter) {
    document["scatter"].refuse("is empty, but there are ", summary.rows, " rows");
  }
  if (summary.count >= largest_value<Real> || summary.weight >= largest_value<Real>) {
    fail("count and total_weight must be below ", largest_value<Real>);
  }
  const Vector<Real> norms = scatter.column_norms();
  for (Index j = 0; j < summary.cols(); ++j) {
    const Real mean = std::abs(summary.mean(j));
    if (std::abs(summary.mean_low(j)) > mean) {
      document["mean_remainder"].at(j).must_be("no larger than the mean");
    }
    if (!std::isfinite(16 * (norms(j) + mean * (1 + std::sqrt(summary.weight))))) {
      fail("column ", j, " (counted from 0) is too large for the scalar type");
    }
  }
}

template <class Real>
Summary<Real> read_summary(const Field& document, const LoadOptions& options) {
  const auto columns = document["columns"].whole<Index>(1);
  const auto targets = document["targets"].whole<Index>(1);
  document["mean"].require_size(columns + targets);
  const Field form = document["scatter"]["form"];
  if (form.text() != "gram" && form.text() != "factor") form.must_be("\"factor\" or \"gram\"");
  const Solver solver = form.text() == "gram" ? Solver::fast : Solver::automatic;

  Summary<Real> summary(columns, {targets, solver, options.threads, options.memory_limit});
  summary.rows = document["rows"].whole<std::int64_t>(0);
  summary.require_room(0);
  summary.count = document["count"].number<Real>(not_negative);
  summary.weight = document["total_weight"].number<Real>(not_negative);
  summary.log_precision = document["log_precision_sum"].number<Real>();
  summary.fingerprints = document["fingerprints"].vector<Real>(targets, not_negative);
  summary.mean = document["mean"].vector<Real>(summary.cols());
  summary.mean_low = document["mean_remainder"].vector<Real>(summary.cols());
  read_scatter(document["scatter"], summary.scatter);
  if (document.has("typical_sizes")) {
    const Matrix<Real> sizes = document["typical_sizes"].matrix<Real>(2, 2);
    summary.feature_size = {sizes(0, 0), sizes(0, 1)};
    summary.target_size = {sizes(1, 0), sizes(1, 1)};
  }
  check_summary(document, summary);
  return summary;
}

template <class T>
struct Format<SufficientStatistics<T>> {
  using Scalar = T;
  static constexpr const char* kind = "statistics";

  static void write(const SufficientStatistics<Scalar>& statistics, Json& out) {
    write_summary(Access::state(statistics), out);
  }

  static SufficientStatistics<Scalar> read(const Field& document, const AnyBasis<Scalar>* given,
                                           const LoadOptions& options) {
    if (given != nullptr) fail("statistics have no basis, but one was given");
    return Access::make<SufficientStatistics<Scalar>>(
        read_summary<Work<Scalar>>(document, options));
  }
};

}  // namespace evidence::detail::json
