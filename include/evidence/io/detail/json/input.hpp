#pragma once

#include <evidence/io/detail/json/field.hpp>
#include <evidence/table/input.hpp>

#include <algorithm>

namespace evidence::detail::json {

inline Json write_input(const Input& input) {
  Json out{
      {"name", name(input.name)}, {"kind", to_string(input.kind)}, {"levels", names(input.levels)}};
  if (input.rows == 0) return out;
  out["survey"] = {{"rows", input.rows},
                   {"missing", input.missing},
                   {"lowest", number(input.lowest)},
                   {"highest", number(input.highest)},
                   {"distinct", input.distinct},
                   {"is_whole", input.is_whole},
                   {"is_monotone", input.is_monotone},
                   {"unit", name(input.unit)},
                   {"zones", input.zones}};
  return out;
}

inline Input read_input(const Field& field) {
  Input input{field["name"].name(),
              field["kind"].one_of(
                  {InputKind::number, InputKind::category, InputKind::date, InputKind::identifier}),
              field["levels"].names()};
  if (!field.has("survey")) return input;
  const Field survey = field["survey"];
  input.rows = survey["rows"].whole<std::int64_t>(1);
  input.missing = survey["missing"].whole<std::int64_t>(0);
  input.lowest = survey["lowest"].number<double>(extended);
  input.highest = survey["highest"].number<double>(extended);
  input.distinct = survey["distinct"].whole<std::int64_t>(0);
  input.is_whole = survey["is_whole"].flag();
  input.is_monotone = survey["is_monotone"].flag();
  input.unit = survey["unit"].name();
  for (Index i = 0; i < survey["zones"].size(); ++i)
    input.zones.push_back(survey["zones"].at(i).whole<int>(-6000, 6000));
  std::sort(input.zones.begin(), input.zones.end());
  return input;
}

}  // namespace evidence::detail::json
