#pragma once

#include <evidence/io/detail/json/gaussian.hpp>
#include <evidence/posterior/detail/doubt.hpp>

namespace evidence::detail::json {

template <class Real>
Json write_doubt(const Doubt<Real>& doubt) {
  Json out{{"degrees_of_freedom", number(doubt.freedom)}, {"ceiling", number(doubt.ceiling)}};
  if (doubt.reach.size() > 0) {
    out["reach"] = numbers(doubt.reach);
    out["step"] = number(doubt.step);
  }
  if (!doubt.has_errors()) return out;
  write_gaussian(doubt.errors, out["errors"]);
  out["errors"]["noise"] = number(doubt.errors.noise_variance);
  return out;
}

/// A document without one gets Student's t on its `spare` degrees of freedom, N - gamma.
template <class Real>
Doubt<Real> read_doubt(const Field& document, const Gaussian<Real>& fitted, Real spare,
                       const LoadOptions& options) {
  Doubt<Real> doubt;
  if (!document.has("doubt")) {
    settle_by_freedom(doubt, spare, fitted.noise_variance, false);
    return doubt;
  }
  const Field field = document["doubt"];
  doubt.freedom = field["degrees_of_freedom"].number<double>(extended_positive);
  doubt.ceiling = field["ceiling"].number<Real>(extended_not_negative);
  if (field.has("reach")) {
    doubt.reach = field["reach"].vector<Real>(fitted.size(), not_negative);
    doubt.step = field["step"].number<Real>(not_negative);
  }
  if (!field.has("errors")) return doubt;
  doubt.errors = read_gaussian<Real>(field["errors"], fitted.size(), options);
  doubt.errors.noise_variance = field["errors"]["noise"].number<Real>(extended_not_negative);
  return doubt;
}

}  // namespace evidence::detail::json
