#pragma once

// The parts of an additive model's report.

#include <evidence/additive/tables.hpp>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <ostream>
#include <string>
#include <vector>

namespace evidence::detail {

template <class Scalar>
void print_terms(std::ostream& out, const AdditiveModel<Scalar>& model) {
  for (const TextRows& rows : report_tables(model)) print_table(out, rows);
}

template <class Scalar>
std::string noise_text(const AdditiveModel<Scalar>& model) {
  const auto& noise = Access::state(model).noise;
  const auto scale = [&](auto log_ratio) {
    return std::sqrt(noise.variance * std::exp(log_ratio));
  };
  std::string text = text_of(to_string(model.noise()), ": ",
                             !noise.is_normal() ? "scale " : "deviation ", scale(0.0));
  if (noise.spread)
    text += text_of(" on a typical row, from ", scale(noise.lowest), " to ", scale(noise.highest));
  if (!noise.mixture.empty()) text += text_of(", a mixture of ", noise.mixture.size(), " normals");
  if (noise.is_student())
    text +=
        text_of(", Student's t with ", std::setprecision(3), noise.freedom, " degrees of freedom");
  return text;
}

EVIDENCE_ENTRY_POINT(void print_terms(std::ostream&, const AdditiveModel<double>&));
EVIDENCE_ENTRY_POINT(std::string noise_text(const AdditiveModel<double>&));

}  // namespace evidence::detail
