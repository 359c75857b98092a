#pragma once

// The noise and the scale of an additive model's real-valued target.

#include <evidence/additive/detail/model/state.hpp>
#include <evidence/io/detail/json/doubt.hpp>
#include <evidence/io/detail/json/model.hpp>
#include <evidence/io/detail/json/term_model.hpp>

#include <algorithm>
#include <cmath>
#include <memory>

namespace evidence::detail::json {

template <class Real>
Json write_noise(const NoiseModel<Real>& noise) {
  const StudentNoise<Real>& weighing = noise.weighing;
  Json out{
      {"squared_scale", number(noise.variance)}, {"degrees_of_freedom", number(noise.freedom)},
      {"inflation", number(noise.inflation)},    {"typical_precision", number(noise.precision)},
      {"shares_tails", noise.shares_tails},      {"doubt", write_doubt(noise.doubt)}};
  for (const NoisePart<Real>& part : noise.mixture)
    out["mixture"].push_back({{"weight", number(part.weight)},
                              {"center", number(part.centre)},
                              {"variance", number(part.variance)}});
  out["weighing"] = {
      {"reference", number(weighing.reference)}, {"degrees_of_freedom", number(weighing.freedom)},
      {"shift", number(weighing.shift)},         {"floor", number(weighing.floor)},
      {"ceiling", number(weighing.ceiling)},     {"wild_limit", number(noise.wild_limit)}};
  out["scale"] = {{"transform", to_string(noise.scale.transform)},
                  {"offset", number(noise.scale.offset)},
                  {"is_bounded", noise.scale.is_bounded},
                  {"log_slope", number(noise.log_slope)},
                  {"reach", number(noise.reach)}};
  if (!noise.spread) return out;
  Json& spread = out["spread"];
  write_term_model(*noise.spread, spread);
  spread["offset"] = number(noise.offset);
  spread["lowest"] = number(noise.lowest);
  spread["highest"] = number(noise.highest);
  return out;
}

/// What files of version 1 lack.
template <class Real>
void read_shape_and_scale(const Field& field, NoiseModel<Real>& noise) {
  noise.shares_tails = field["shares_tails"].flag();
  Real total = 0;
  for (Index k = 0; field.has("mixture") && k < field["mixture"].size(); ++k) {
    const Field part = field["mixture"].at(k);
    noise.mixture.push_back({part["weight"].number<Real>(not_negative),
                             part["center"].number<Real>(),
                             part["variance"].number<Real>(positive)});
    total += noise.mixture.back().weight;
  }
  if (field.has("mixture") && (std::abs(total - 1) > Real{1e-6} || noise.is_student()))
    field["mixture"].refuse("must have weights that sum to 1, and no finite degrees of freedom");
  const Field weights = field["weighing"];
  StudentNoise<Real>& weighing = noise.weighing;
  weighing.reference = weights["reference"].number<Real>(positive);
  weighing.freedom = weights["degrees_of_freedom"].number<double>(extended_positive);
  weighing.shift = weights["shift"].number<Real>();
  weighing.floor = weights["floor"].number<Real>(not_negative);
  weighing.ceiling = std::max(weighing.floor, weights["ceiling"].number<Real>(extended_positive));
  noise.wild_limit = weights["wild_limit"].number<Real>(extended_not_negative);
  const Field scale = field["scale"];
  noise.scale = {scale["transform"].one_of({Transform::none, Transform::log, Transform::sqrt}),
                 scale["offset"].number<Real>(not_negative), scale["is_bounded"].flag()};
  if (noise.scale.transform != Transform::none && !noise.scale.is_bounded)
    scale["is_bounded"].must_be("true under a transform");
  noise.log_slope = scale["log_slope"].number<Real>();
  noise.reach = scale["reach"].number<Real>(extended_not_negative);
}

/// Into a state that has its function, its inputs and its count.
template <class Real>
void read_noise(const Field& field, AdditiveState<Real>& state, const LoadOptions& options) {
  constexpr Domain above_two{"a number above 2", 2, true, true};
  NoiseModel<Real>& noise = state.noise;
  state.mean.gaussian.noise_variance = noise.variance =
      field["squared_scale"].number<Real>(not_negative);
  noise.freedom = field["degrees_of_freedom"].number<double>(above_two);
  noise.inflation = field["inflation"].number<Real>(positive);
  noise.precision = read_typical_precision<Real>(field);
  if (field.has("spread")) {
    const Field spread = field["spread"];
    noise.spread = std::make_shared<const TermModel<Real>>(
        read_term_model<Real>(spread, state.noise_inputs(), nullptr, options));
    noise.offset = spread["offset"].number<Real>();
    noise.lowest = spread["lowest"].number<Real>();
    noise.highest = spread["highest"].number<Real>(
        {"a finite number, at least the lowest", noise.lowest, false, false});
  }
  if (field.has("scale")) {
    read_shape_and_scale(field, noise);
  } else if (noise.kind() != Noise::even) {
    noise.shares_tails = true;
    noise.weighing.reference = noise.variance / noise.inflation;
    noise.weighing.freedom = std::max(noise.freedom, noise_rules::weighing_freedom);
    if (noise.spread)
      noise.weighing.ceiling = field["spread"]["ceiling"].number<Real>(extended_positive);
  }
  if (!noise.shares_tails)
    noise.doubt =
        read_doubt(field, state.mean.gaussian,
                   static_cast<Real>(state.observations.count) - 1 - state.gamma(), options);
  if (noise.doubt.reach.size() > 0 || (noise.doubt.has_errors() && state.mean.levels))
    field["doubt"].refuse("does not suit this model's terms");
  noise.complete();
}

}  // namespace evidence::detail::json
