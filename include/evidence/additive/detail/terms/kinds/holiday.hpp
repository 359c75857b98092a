#pragma once

#include <evidence/additive/detail/terms/margin_basis.hpp>

#include <cmath>
#include <string>
#include <vector>

namespace evidence::detail {

/// 100 month + day, of a date in days since 1970-01-01. Years are counted from 1 March, so that the
/// leap day comes last, and the Gregorian calendar repeats after 146,097 days.
template <class Real>
int month_and_day(Real date) {
  constexpr Real cycle = 146'097;
  const Real since_march = std::fmod(std::floor(date) + 719'468, cycle);
  const auto day = static_cast<int>(since_march < 0 ? since_march + cycle : since_march);
  const int year = (day - day / 1460 + day / 36'524 - day / 146'096) / 365;
  const int in_year = day - (365 * year + year / 4 - year / 100);
  const int month = (5 * in_year + 2) / 153;
  return 100 * ((month + 2) % 12 + 1) + in_year - (153 * month + 2) / 5 + 1;
}

/// An offset for each of some days of the calendar, the same in every year.
template <class Real>
class Holidays final : public MarginBasis<Real> {
 public:
  using MarginBasis<Real>::MarginBasis;

  Holidays(const Margin& margin, const Survey<Real>& /*survey*/) : MarginBasis<Real>(margin) {
    this->axes.resize(1);
    this->add_part("days", report_days());
  }

  /// Returns their number.
  Index report_days() {
    this->weight_scales = filled<Real>(count_of(this->asked.days), 1);
    this->at_intercept = filled<Real>(count_of(this->asked.days), 0);
    return count_of(this->asked.days);
  }

  std::string weight_name(Index j, const std::vector<Input>& inputs) const override {
    return input_name(inputs, this->asked.inputs[0]) + ' ' + day_text(item(this->asked.days, j));
  }

 private:
  void fill_at(const View<Real>& u, Real* phi, Index step) const override {
    for (Index i = 0; i < u.rows; ++i) {
      const int today = month_and_day(u(i, 0));
      for (Index j = 0; j < this->columns(); ++j)
        phi[i + j * step] = today == item(this->asked.days, j) ? 1 : 0;
    }
  }
};

}  // namespace evidence::detail
