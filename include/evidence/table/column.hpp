#pragma once

// From cells to the numbers of X, in two passes over a column:
//
//     ColumnSurvey survey("site");
//     for (const Cell& cell : cells) survey.add(cell);
//     ColumnEncoder encoder(survey.input());
//     for (Index row = 0; row < rows; ++row) x(row, j) = encoder.encode(cells[row], row);

#include <evidence/table/survey.hpp>

namespace evidence {

/// What an encoder knows beyond the `Input`.
struct Encoding {
  /// Whether the rows come after the fit. Then another unit is a warning, and not an error.
  bool is_for_new_rows = false;
  /// The values that a factor of the column was fitted to, ascending. Any other is a new level.
  std::vector<double> fitted_levels = {};
  char decimal = '.';
  const char* place = "row";  ///< what the number beside a cell counts
};

class ColumnEncoder {
  using Meaning = detail::Meaning;

 public:
  explicit ColumnEncoder(Input input, Encoding encoding = {})
      : input_(std::move(input)), encoding_(std::move(encoding)), names_(input_.levels) {
    for (std::size_t code = 0; code < names_.size(); ++code)
      remember(names_[code], static_cast<double>(code));
    if (cells_.size() == names_.size()) own_codes_ = names_.size();
  }

  const Input& input() const { return input_; }
  Encoding& encoding() { return encoding_; }
  /// If not, the column may hold anything, and its cells become 0.
  bool is_read() const { return input_.kind != InputKind::identifier; }
  /// Whether it has levels with names. A category without them takes numbers as they are.
  bool has_names() const { return !input_.levels.empty(); }

  /// A number, days since 1970-01-01, or a level's place among the levels, after which come new
  /// ones. NaN if the cell is missing. Nothing if it does not belong in the column: see `fault`.
  std::optional<double> read(const Cell& cell, std::int64_t place) {
    if (!is_read()) return 0.0;
    std::optional<double> value = has_names() ? level_of(cell) : value_of(cell, place);
    if (!value || std::isnan(*value)) return value;
    if (has_names() || !encoding_.fitted_levels.empty()) {
      if (!match_fitted(*value)) new_levels_.add(cell, place);
    } else if (*value < input_.lowest || *value > input_.highest) {
      outside_.add(cell, place);
    }
    return value;
  }

  /// As `ColumnSurvey::expect`.
  void expect(std::string_view text) const { cells_.prefetch(text); }

  /// As `read`, but throws `InvalidArgument` for a cell that does not belong.
  double encode(const Cell& cell, std::int64_t place) {
    const std::optional<double> value = read(cell, place);
    if (!value)
      detail::fail(encoding_.place, " ", place, ", column ", quoted_name(), ": ", fault(cell));
    return *value;
  }

  /// Why `read` gave nothing for a cell, or NaN.
  std::string fault(const Cell& cell) const {
    if (cell.name().empty()) return "the cell is empty";
    const Meaning meaning = detail::meaning_of(cell, encoding_.decimal);
    const std::string is = spelling::in_quotes(cell.name()) + " is ";
    if (meaning.kind <= Meaning::dash) return is + "a missing value";
    if (input_.kind == InputKind::date && meaning.kind != Meaning::time)
      return is + "not a date such as 2024-03-31";
    if (input_.kind == InputKind::date) {
      return is + "a time " + (meaning.zone ? "with" : "without") + " a zone, but the " +
             (encoding_.is_for_new_rows ? "fitted" : "other") + " times have " +
             (meaning.zone ? "none" : "one") + ": give all of them a zone, or none";
    }
    if (meaning.kind == Meaning::number)
      return is + "a number with a sign that its column does not share";
    if (spelling::to_number(cell.text))
      return is + "not a number with the decimal mark '" + encoding_.decimal + "'";
    return is + (meaning.kind == Meaning::time ? "a date, not a number" : "not a finite number");
  }

  /// A value that `read` gave, as text.
  std::string text_of(double value) const {
    if (std::isnan(value)) return "";
    if (input_.kind == InputKind::date) return spelling::date_text(value);
    const bool is_named = value >= 0 && value < static_cast<double>(names_.size());
    return is_named ? names_[static_cast<std::size_t>(value)] : spelling::number_text(value);
  }

  /// Of the cells so far: new levels, other time zones and other units.
  std::vector<std::string> warnings() const {
    std::vector<std::string> all;
    const auto report = [&](const Cases& cases, const std::string& what) {
      if (cases.count > 0) all.push_back(describe(cases, what));
    };
    report(new_levels_, "with a new level, which gets the average effect and a wider interval");
    report(converted_, "in another time zone than the fit's, and converted to its clock");
    report(summer_, "an hour from the fit's time zone, and taken for summer or winter time");
    report(other_units_, "in other units than the fit, which had " +
                             (input_.unit.empty() ? "no sign" : input_.unit));
    return all;
  }

  /// If any cell so far lay outside the range of the fitted rows.
  std::optional<std::string> range_warning() const {
    if (outside_.count == 0) return std::nullopt;
    return describe(outside_, "outside the fitted range") + ", beyond [" + text_of(input_.lowest) +
           ", " + text_of(input_.highest) + "]";
  }

 private:
  struct Cases {
    std::int64_t count = 0;
    std::int64_t first_place = 0;
    std::string first;

    void add(const Cell& cell, std::int64_t place) {
      if (count++ > 0) return;
      first_place = place;
      first = cell.name();
    }
  };

  static constexpr double nan = std::numeric_limits<double>::quiet_NaN();

  std::string quoted_name() const { return spelling::in_quotes(input_.name); }

  std::string describe(const Cases& cases, const std::string& what) const {
    return detail::text_of(cases.count, cases.count == 1 ? " row " : " rows ", what, ": on ",
                           encoding_.place, " ", cases.first_place, ", ", quoted_name(), " is ",
                           spelling::in_quotes(cases.first));
  }

  std::optional<double> value_of(const Cell& cell, std::int64_t place) {
    const Meaning meaning = detail::meaning_of(cell, encoding_.decimal);
    if (meaning.kind <= Meaning::dash) return nan;
    if (input_.kind == InputKind::date)
      return meaning.kind == Meaning::time ? local_days(meaning, cell, place) : std::nullopt;
    if (meaning.kind == Meaning::flag &&
        (input_.rows == 0 || (input_.lowest >= 0 && input_.highest <= 1))) {
      return meaning.value;
    }
    if (meaning.kind != Meaning::number) return std::nullopt;
    if (meaning.unit != input_.unit) {
      if (!encoding_.is_for_new_rows && !meaning.unit.empty()) return std::nullopt;
      other_units_.add(cell, place);
    }
    return meaning.value;
  }

  /// People keep to the local clock, so a day's or a week's cycle does too. A time in a zone that
  /// the fit never met is from elsewhere, unless it can be the other season of the fit's one zone.
  std::optional<double> local_days(const Meaning& time, const Cell& cell, std::int64_t place) {
    constexpr double minutes_in_day = 1440;
    const std::vector<int>& zones = input_.zones;
    if (input_.rows == 0) return time.value - time.zone.value_or(0) / minutes_in_day;  // as UTC
    if (zones.empty() == time.zone.has_value()) return std::nullopt;
    if (!time.zone || std::binary_search(zones.begin(), zones.end(), *time.zone)) return time.value;
    const int shift = (*time.zone > zones.back() ? zones.back() : zones.front()) - *time.zone;
    const bool is_season =
        zones.size() == 1 && std::abs(shift) == 60 && zones[0] != 0 && *time.zone != 0;
    (is_season ? summer_ : converted_).add(cell, place);
    return time.value + (is_season ? 0 : shift / minutes_in_day);
  }

  void remember(std::string_view key, double code) {
    if (cells_.add(key) == codes_.size()) codes_.push_back(code);
  }

  double level_of(const Cell& cell) {
    if (cell.kind == Cell::Kind::missing) return nan;
    const detail::CellKey key(cell);
    if (const std::size_t known = cells_.find(key.view()); known != detail::Dictionary::absent)
      return known < own_codes_ ? static_cast<double>(known) : codes_[known];
    const std::string name = cell.name();
    const std::size_t named = cells_.find(name);
    double code = named != detail::Dictionary::absent ? codes_[named] : respelled(name);
    const bool has_room = cells_.size() < 2 * max_levels;
    if (code < 0 && has_room) {
      code = static_cast<double>(names_.size());
      names_.push_back(name);
    }
    if (has_room) remember(key.view(), code);
    return code;
  }

  /// The one level that has the same value in another spelling, or else -1.
  double respelled(const std::string& name) {
    if (spelling::is_missing_level(name)) return nan;
    for (std::size_t code = by_value_.empty() ? 0 : input_.levels.size();
         code < input_.levels.size(); ++code) {
      const std::size_t key = values_.add(detail::value_key(names_[code], encoding_.decimal));
      if (key < by_value_.size()) by_value_[key] = -1;
      if (key == by_value_.size()) by_value_.push_back(static_cast<double>(code));
    }
    const std::size_t key = values_.find(detail::value_key(name, encoding_.decimal));
    return key == detail::Dictionary::absent ? -1 : by_value_[key];
  }

  /// Whether a value is a fitted level. A fraction becomes the one level that is the same float.
  bool match_fitted(double& value) const {
    const std::vector<double>& fitted = encoding_.fitted_levels;
    if (fitted.empty()) return value >= 0 && value < static_cast<double>(input_.levels.size());
    const bool is_place = value >= 0 && value < static_cast<double>(fitted.size());
    if (is_place && fitted[static_cast<std::size_t>(value)] == value) return true;
    if (std::binary_search(fitted.begin(), fitted.end(), value)) return true;
    if (value == std::floor(value) || input_.kind == InputKind::date) return false;
    const double rounding = std::abs(value) * std::numeric_limits<float>::epsilon();
    const auto first = std::lower_bound(fitted.begin(), fitted.end(), value - rounding);
    if (std::upper_bound(first, fitted.end(), value + rounding) - first != 1) return false;
    value = *first;
    return true;
  }

  Input input_;
  Encoding encoding_;
  std::vector<std::string> names_;  ///< the levels, and then the new ones
  detail::Dictionary cells_;        ///< each cell that was met
  std::vector<double> codes_;
  std::size_t own_codes_ = 0;  ///< the first so many are their own places, and need no looking up
  detail::Dictionary values_;  ///< the levels by `value_key`, once a cell has matched none
  std::vector<double> by_value_;
  Cases new_levels_;
  Cases outside_;
  Cases converted_;
  Cases summer_;
  Cases other_units_;
};

}  // namespace evidence
