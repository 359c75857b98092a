#pragma once

#include <evidence/additive/detail/survey/shares.hpp>
#include <evidence/io/detail/json/field.hpp>

#include <algorithm>
#include <vector>

namespace evidence::detail::json {

template <class Real>
void write_shares(const std::vector<InputShares<Real>>& inputs, Json& out) {
  for (const InputShares<Real>& input : inputs) {
    out["input_shares"].push_back({{"values", numbers(input.values)},
                                   {"shares", numbers(input.shares)},
                                   {"missing", number(input.missing)}});
  }
}

/// A file of version 1 has none, nor has that of a model fitted to statistics.
template <class Real>
std::vector<InputShares<Real>> read_shares(const Field& document, Index inputs) {
  std::vector<InputShares<Real>> all;
  if (!document.has("input_shares")) return all;
  document["input_shares"].require_size(inputs);
  for (Index j = 0; j < inputs; ++j) {
    const Field input = document["input_shares"].at(j);
    const Index size = input["values"].size();
    all.push_back({input["values"].vector<Real>(size),
                   input["shares"].vector<Real>(size, not_negative),
                   input["missing"].number<Real>(not_negative)});
    const Real* values = all.back().values.data();
    if (!std::is_sorted(values, values + size)) input["values"].refuse("must be ascending");
  }
  return all;
}

}  // namespace evidence::detail::json
