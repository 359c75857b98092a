#pragma once

#include <evidence/io/detail/json/field.hpp>
#include <evidence/io/json/options.hpp>
#include <evidence/statistics/spectrum.hpp>

#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <utility>

namespace evidence::detail::json {

/// Holds the target in view, and no other.
template <class Real>
Json write_spectrum(const SpectrumState<Real>& spectrum) {
  const Decomposition<Real>& data = *spectrum.data;
  const Frame<Real>& frame = data.frame;
  Json out;
  out["intercept"] = to_string(frame.intercept);
  out["standardized"] = frame.standardized;
  out["rows"] = frame.rows;
  out["degrees_of_freedom"] = number(frame.freedom);
  out["total_weight"] = number(frame.weight);
  out["log_precision_sum"] = number(frame.log_precision);
  out["eigenvalues"] = numbers(data.eigenvalues);
  out["eigenvectors"] = rows_of(view_of(data.directions->matrix()).transposed());
  out["solver"] = to_string(data.solver);
  out["gram_error"] = number(data.gram_error);
  out["singular_value_errors"] = numbers(data.sensitivities);

  Json& columns = out["columns"];
  columns["center"] = numbers(frame.centre);
  columns["center_remainder"] = numbers(frame.centre_low);
  columns["scale"] = numbers(frame.scale);
  columns["exponent"] = frame.exponent;
  columns["uncentered_norm"] = numbers(frame.raw_norms);

  const Target<Real>& viewed = *spectrum.target;
  Json& target = out["target"];
  target["center"] = number(viewed.centre);
  target["center_remainder"] = number(viewed.centre_low);
  target["exponent"] = viewed.exponent;
  target["uncentered_norm"] = number(viewed.raw_norm);
  target["components"] = numbers(viewed.components);
  target["residual_sum_of_squares"] = number(viewed.residual);
  target["fingerprint"] = number(viewed.fingerprint);
  if (viewed.prior_mean.size() > 0) target["prior_mean"] = numbers(viewed.prior_mean);
  return out;
}

inline Intercept read_intercept(const Field& field) {
  return field.one_of({Intercept::none, Intercept::flat, Intercept::centered});
}

template <class Real>
int read_exponent(const Field& field) {
  constexpr int bound = std::numeric_limits<Real>::max_exponent - 2;
  return field.whole<int>(-bound, bound);
}

template <class Real>
Frame<Real> read_frame(const Field& field, Index features) {
  Frame<Real> frame;
  frame.intercept = read_intercept(field["intercept"]);
  frame.standardized = field["standardized"].flag();
  frame.rows = field["rows"].whole<std::int64_t>(frame.is_centred() ? 2 : 1);
  frame.freedom = field["degrees_of_freedom"].number<Real>(positive);
  frame.weight = field["total_weight"].number<Real>(positive);
  if (std::isinf(frame.intercept_share()))
    field["total_weight"].refuse("is too small to divide by");
  frame.log_precision = field["log_precision_sum"].number<Real>();
  const Field columns = field["columns"];
  frame.centre = columns["center"].vector<Real>(features);
  frame.centre_low = columns["center_remainder"].vector<Real>(features);
  frame.scale = columns["scale"].vector<Real>(features, not_negative);
  frame.exponent = read_exponent<Real>(columns["exponent"]);
  frame.raw_norms = columns["uncentered_norm"].vector<Real>(features, not_negative);
  for (Index j = 0; j < features && !frame.is_centred(); ++j) {
    if (frame.centre(j) != 0 || frame.centre_low(j) != 0) {
      columns.refuse("must have a center of 0, since there is no intercept");
    }
  }
  return frame;
}

template <class Real>
Target<Real> read_target(const Field& field, const Frame<Real>& frame, Index rank) {
  Target<Real> target;
  target.centre = field["center"].number<Real>();
  target.centre_low = field["center_remainder"].number<Real>();
  target.exponent = read_exponent<Real>(field["exponent"]);
  target.raw_norm = field["uncentered_norm"].number<Real>(not_negative);
  target.components = field["components"].vector<Real>(rank);
  target.residual = field["residual_sum_of_squares"].number<Real>(not_negative);
  target.fingerprint = field["fingerprint"].number<Real>(not_negative);
  if (field.has("prior_mean")) {
    target.prior_mean = field["prior_mean"].vector<Real>(frame.features());
  }
  if (!frame.is_centred() && (target.centre != 0 || target.centre_low != 0)) {
    field.refuse("must have a center of 0, since there is no intercept");
  }
  if (!std::isfinite(target.residual + target.components.squaredNorm())) {
    field.refuse("has a sum of squares that overflows");
  }
  return target;
}

/// How far quantities that should agree may differ: far above rounding, and far below damage.
template <class Real>
Real agreement(const Decomposition<Real>& data) {
  return static_cast<Real>(1e-6) + 1000 * data.gram_error;
}

/// The rows of `field` as the columns of V. Tests V'V = I on its diagonal and on its row sums,
/// which takes no more time than reading V.
template <class Real>
Matrix<Real> read_orthonormal(const Field& field, Index count, Index length, Real tolerance) {
  Matrix<Real> vectors = field.matrix<Real>(count, length).transpose();
  Vector<Real> sum = Vector<Real>::Zero(length);
  for (Index i = 0; i < count; ++i) sum += vectors.col(i);
  for (Index i = 0; i < count; ++i) {
    if (!(std::abs(vectors.col(i).squaredNorm() - 1) <= tolerance &&
          std::abs(vectors.col(i).dot(sum) - 1) <= tolerance)) {
      field.refuse("must be orthonormal");
    }
  }
  return vectors;
}

template <class Real>
SpectrumState<Real> read_spectrum(const Field& field, Index features, Real data_epsilon,
                                  const LoadOptions& options) {
  Decomposition<Real> data;
  data.threads = options.threads;
  data.memory_limit = options.memory_limit;
  data.frame = read_frame<Real>(field, features);
  data.frame.data_epsilon = data_epsilon;

  const Field values = field["eigenvalues"];
  const Index rank = values.size();
  if (rank > data.frame.dimension() || rank > data.frame.most_rank()) {
    values.refuse("has ", rank, " entries, which is more than the rows and columns allow");
  }
  data.eigenvalues = values.vector<Real>(rank, positive);
  for (Index i = 1; i < rank; ++i) {
    if (data.eigenvalues(i) > data.eigenvalues(i - 1)) values.refuse("must descend");
  }
  data.solver = field["solver"].one_of({Solver::fast, Solver::careful});
  data.gram_error = field["gram_error"].number<Real>(extended_not_negative);
  data.sensitivities = field["singular_value_errors"].vector<Real>(rank, not_negative);
  require_memory<Real>("the eigenvectors",
                       static_cast<double>(rank) * static_cast<double>(features),
                       options.memory_limit);
  data.directions = std::make_shared<DenseDirections<Real>>(
      read_orthonormal(field["eigenvectors"], rank, features, agreement(data)));
  data.targets.push_back(read_target(field["target"], data.frame, rank));
  return SpectrumState<Real>(std::move(data));
}

}  // namespace evidence::detail::json
