#pragma once

#include <evidence/additive/detail/terms/margin_basis.hpp>

#include <string>
#include <vector>

namespace evidence::detail {

/// A column for each standardized input. It is also what is left of a curve on two values.
template <class Real>
class LinearColumns final : public MarginBasis<Real> {
 public:
  using MarginBasis<Real>::MarginBasis;

  LinearColumns(const Margin& margin, const Survey<Real>& survey) : MarginBasis<Real>(margin) {
    this->lay_standard_axes(survey);
    const bool is_curve = margin.rules().takes("size");
    this->add_part(is_curve ? "line" : "slope", count_of(margin.inputs));
    if (is_curve) {
      this->centre(survey.layout_inputs(), survey.sample.counts.data());
    } else {
      report_slopes();
    }
  }

  void report_slopes() {
    if (this->asked.ranks) return;
    const auto& along = this->axes;
    this->weight_scales = tabulate(count_of(along), [&](Index k) { return item(along, k).scale; });
    this->at_intercept = tabulate(
        count_of(along), [&](Index k) { return -item(along, k).origin * item(along, k).scale; });
  }

  std::string weight_name(Index j, const std::vector<Input>& inputs) const override {
    return input_name(inputs, item(this->asked.inputs, j));
  }

 private:
  void fill_at(const View<Real>& u, Real* phi, Index step) const override { u.copy_to(phi, step); }

  /// Each slope stands alone.
  bool is_known(const View<Real>& x, Index i) const override {
    return this->axes.size() > 1 || MarginBasis<Real>::is_known(x, i);
  }
};

}  // namespace evidence::detail
