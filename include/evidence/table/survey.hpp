#pragma once

// Decides what a column is, from all its cells. Its memory grows only with the column's levels.

#include <evidence/detail/errors.hpp>
#include <evidence/table/detail/dictionary.hpp>
#include <evidence/table/detail/meaning.hpp>
#include <evidence/table/input.hpp>

namespace evidence {

/// What the user has said of a column.
enum class Use {
  none,      ///< nothing reads it
  any,       ///< its cells and its name decide
  category,  ///< even its numbers and dates only name levels
  quantity,  ///< a term reads it, so its numbers are numbers, and it is no identifier
  target     ///< as a quantity, but yes and no are levels
};

inline constexpr std::size_t max_levels = 2'000'000;

/// Whether a name is like "subject", "patient_id" or "OrderID", whose whole numbers are labels.
inline bool is_numbering_name(std::string_view name) {
  using namespace spelling;
  const bool ends_in_id = strip_suffix(name, "ID") || strip_suffix(name, "Id");
  if (ends_in_id) return name.empty() || to_lower(name.back()) == name.back();  // not "ACID"
  return is_one_of(name.substr(name.find_last_of(" _.-") + 1), {"id", "key", "zip"}) ||
         is_one_of(name, {"subject", "patient", "participant", "batch", "group", "site", "school"});
}

/// Whether a name is one that programs and people give to the number of a row.
inline bool is_counter_name(std::string_view name) {
  return spelling::starts_with(name, "Unnamed: ") ||
         spelling::is_one_of(name, {"index", "idx", "id", "row", "rowid", "rownames", "row.names",
                                    "no", "no.", "nr", "obs", "#", "...1", "level_0"});
}

class ColumnSurvey {
  using Meaning = detail::Meaning;

 public:
  /// `decimal` is the mark of numbers that come as text.
  explicit ColumnSurvey(std::string name, Use use = Use::any, char decimal = '.')
      : facts_{std::move(name)},
        use_(use),
        decimal_(decimal),
        is_numbering_(use == Use::any && is_numbering_name(facts_.name)) {
    std::swap(facts_.lowest, facts_.highest);
    facts_.is_whole = true;
  }

  void add(const Cell& cell) {
    if (cell.kind == Cell::Kind::missing) return count({});
    const bool is_value = cell.kind != Cell::Kind::text;
    if (is_value && has_lost_cells_) return count(detail::meaning_of(cell, decimal_));
    const detail::CellKey key(cell);
    const std::size_t code = cells_.find(key.view());
    const bool is_new = code == detail::Dictionary::absent;
    if (!is_new && (use_ == Use::category || kinds_[code] == Meaning::word)) {
      ++facts_.rows;
      ++counts_[kinds_[code]];
      return;
    }
    const Meaning meaning = detail::meaning_of(cell, decimal_);
    count(meaning);
    if (is_new) keep(key.view(), meaning);
  }

  /// A hint that this text is some cells ahead, which saves time among very many levels.
  void expect(std::string_view text) const { cells_.prefetch(text); }

  InputKind kind() const {
    const bool is_distinct = has_lost_cells_ || 10 * distinct_cells() > 9 * facts_.rows;
    if (use_ == Use::category) return InputKind::category;
    if (use_ == Use::any && is_empty()) return InputKind::identifier;
    if (has_words())
      return use_ == Use::any && is_distinct ? InputKind::identifier : InputKind::category;
    if (cells(Meaning::time) > cells(Meaning::number)) return InputKind::date;
    if (has_flags()) return use_ == Use::target ? InputKind::category : InputKind::number;
    if (use_ != Use::any || !facts_.is_whole || cells(Meaning::number) == 0)
      return InputKind::number;
    if (is_counter_name(facts_.name) && is_monotone()) return InputKind::identifier;
    if (is_numbering_) return is_distinct ? InputKind::identifier : InputKind::category;
    // Whole numbers too long for a double, which repeat, are account numbers or the like.
    return is_long(facts_.highest) && !is_distinct ? InputKind::category : InputKind::number;
  }

  /// Whether it is words, and not numbers or dates with mistakes among them. That takes three words
  /// to a value, or else words that are common and varied, as in 2, 3, 4, "more".
  bool has_words() const {
    const std::int64_t words = cells(Meaning::word) + cells(Meaning::flag);
    const std::int64_t values = cells(Meaning::number) + cells(Meaning::time);
    if (has_flags()) return false;
    const std::int64_t others = words + cells(Meaning::malformed);  // as in "<25", "25-29", ">35"
    if (words > 0 && others >= 3 * values) return true;
    const auto is_value = [](auto kind) {
      return kind == Meaning::number || kind == Meaning::time;
    };
    const std::int64_t distinct_values = std::count_if(kinds_.begin(), kinds_.end(), is_value);
    return others >= 3 && 20 * others >= values && !has_lost_cells_ &&
           8 * distinct_values <= 7 * distinct_cells() &&
           (words > 0 || 4 * distinct_cells() <= facts_.rows);
  }

  bool is_empty() const { return cells(Meaning::missing) + cells(Meaning::dash) == facts_.rows; }

  /// Whether it is yes and no, or TRUE and FALSE, with perhaps 1 and 0 among them.
  bool has_flags() const {
    return cells(Meaning::flag) > 0 &&
           cells(Meaning::word) + cells(Meaning::time) + cells(Meaning::malformed) == 0 &&
           facts_.is_whole && facts_.lowest >= 0 && facts_.highest <= 1;
  }

  Input input() const {
    Input input{facts_.name, kind()};
    if (input.kind == InputKind::category) input.levels = levels();
    const bool has_values = input.kind == InputKind::number || input.kind == InputKind::date;
    if (has_values && facts_.lowest <= facts_.highest) {
      input = facts_;
      input.kind = kind();
      input.is_monotone = is_monotone();
      if (input.kind == InputKind::number) input.zones.clear();
      if (2 * zoned_ < cells(Meaning::time)) input.zones.clear();  // The few are the mistakes.
      if (has_mixed_units_) input.unit.clear();
    }
    input.rows = facts_.rows;
    input.missing = cells(Meaning::missing) + (has_values ? cells(Meaning::dash) : 0);
    input.distinct = has_lost_cells_ ? 0 : distinct_cells();
    return input;
  }

  /// What was decided that the user might not expect.
  std::vector<std::string> notes() const {
    const std::string name = spelling::in_quotes(facts_.name);
    const InputKind found = kind();
    if (found == InputKind::identifier)
      return {"left out " + name +
              (is_empty() ? ", which is empty" : ", which identifies the rows")};
    if (found == InputKind::number && has_flags())
      return {"read " + name + " as 1 for true and 0 for false"};
    if (found == InputKind::number && !facts_.unit.empty() && !has_mixed_units_)
      return {"read " + name + " in units of " + facts_.unit};
    std::vector<std::string> notes;
    if (found != InputKind::category || has_flags()) return notes;
    if (use_ != Use::category && cells(Meaning::number) + cells(Meaning::time) > 0) {
      notes.push_back("took " + name + " for a category, since " +
                      (has_words()     ? "it has words among its values"
                       : is_numbering_ ? "its name says that its numbers are labels"
                                       : "its numbers are too long to be quantities"));
    }
    if (const std::string pair = lookalikes(); !pair.empty())
      notes.push_back("in " + name + ", " + pair + " look alike, but are two levels");
    return notes;
  }

 private:
  /// A column with more distinct numbers or dates than this is a category only if the user says so.
  static constexpr std::size_t max_values = 4096;

  static bool is_long(double value) { return value >= Cell::exact_integers && value < 1e22; }
  static bool is_ascii(std::string_view text) {
    return std::all_of(text.begin(), text.end(), [](char c) { return (c & 0x80) == 0; });
  }
  std::int64_t cells(Meaning::Kind kind) const { return counts_[kind]; }
  bool is_monotone() const { return (rises_ == 0) != (falls_ == 0) && ties_ == 0; }

  std::int64_t distinct_cells() const {
    return static_cast<std::int64_t>(cells_.size()) -
           std::count(kinds_.begin(), kinds_.end(), Meaning::missing);
  }

  void count(const Meaning& meaning) {
    ++facts_.rows;
    const bool is_first = ++counts_[meaning.kind] == 1;
    if (meaning.kind < Meaning::number || meaning.kind > Meaning::flag) return;
    if (facts_.lowest <= facts_.highest)
      ++(meaning.value > last_ ? rises_ : meaning.value < last_ ? falls_ : ties_);
    last_ = meaning.value;
    facts_.lowest = std::min(facts_.lowest, last_);
    facts_.highest = std::max(facts_.highest, last_);
    facts_.is_whole = facts_.is_whole && last_ == std::floor(last_);
    if (meaning.kind == Meaning::number) {
      if (is_first) facts_.unit = meaning.unit;
      has_mixed_units_ = has_mixed_units_ || facts_.unit != meaning.unit;
    }
    if (!meaning.zone) return;
    ++zoned_;
    const auto place = std::lower_bound(facts_.zones.begin(), facts_.zones.end(), *meaning.zone);
    if (place == facts_.zones.end() || *place != *meaning.zone)
      facts_.zones.insert(place, *meaning.zone);
  }

  void keep(std::string_view key, const Meaning& meaning) {
    const bool is_label =
        use_ == Use::category ||
        (meaning.kind != Meaning::number && meaning.kind != Meaning::time) ||
        (meaning.value == std::floor(meaning.value) && (is_numbering_ || is_long(meaning.value)));
    has_lost_cells_ =
        has_lost_cells_ || cells_.size() >= max_levels || (!is_label && ++values_ > max_values);
    if (has_lost_cells_) return;
    cells_.add(key);
    kinds_.push_back(meaning.kind);
  }

  /// Numbers in their order, and then text in the order of its bytes. Yes and no come once each,
  /// and so does a word, however its accents are composed.
  std::vector<std::string> levels() const {
    if (has_lost_cells_) {
      detail::fail("the column ", spelling::in_quotes(facts_.name), " has more ",
                   values_ > max_values ? "numbers among its words" : "levels",
                   " than the limit of ", values_ > max_values ? max_values : max_levels);
    }
    std::vector<std::pair<double, std::string>> sorted;
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      if (kinds_[i] == Meaning::missing) continue;
      std::string name = detail::CellKey::name_of(cells_[i]);
      const bool has_value = kinds_[i] == Meaning::number || has_flags();
      const double value = has_value ? detail::meaning_of_text(name, decimal_).value : HUGE_VAL;
      sorted.emplace_back(value, std::move(name));
    }
    std::sort(sorted.begin(), sorted.end());
    const bool merges = has_flags() && cells(Meaning::dash) == 0;
    const bool has_accents = std::any_of(sorted.begin(), sorted.end(),
                                         [](const auto& level) { return !is_ascii(level.second); });
    detail::Dictionary letters;
    std::vector<std::string> names;
    for (std::size_t i = 0; i < sorted.size(); ++i) {
      if (has_accents && letters.add(detail::decomposed_key(sorted[i].second)) < names.size())
        continue;
      if (i == 0 || (merges ? sorted[i].first != sorted[i - 1].first : sorted[i] != sorted[i - 1]))
        names.push_back(sorted[i].second);
    }
    return names;
  }

  /// The first two levels that differ only in letter case, spaces or a final stop, or that spell
  /// the same number.
  std::string lookalikes() const {
    detail::Dictionary keys;
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      const std::string name = detail::CellKey::name_of(cells_[i]);
      std::string key = spelling::fold_case(name);
      key.erase(std::remove(key.begin(), key.end(), ' '), key.end());
      key.erase(key.find_last_not_of(".,;:") + 1);
      if (!is_ascii(key) || key[0] == '0' || spelling::contains(key, decimal_))
        key = detail::value_key(key, decimal_);
      const std::size_t known = keys.add(kinds_[i] > Meaning::dash ? key : '\xFF' + name);
      if (known == i) continue;
      const std::string other = detail::CellKey::name_of(cells_[known]);
      if (detail::decomposed_key(other) != detail::decomposed_key(name))
        return spelling::in_quotes(other) + " and " + spelling::in_quotes(name);
      keys.add('\xFF' + std::to_string(i));  // keeps a key for each cell
    }
    return "";
  }

  Input facts_;
  Use use_;
  char decimal_;
  bool is_numbering_;
  std::array<std::int64_t, Meaning::kinds> counts_{};
  detail::Dictionary cells_;  ///< the distinct ones, until some are lost
  std::vector<Meaning::Kind> kinds_;
  std::size_t values_ = 0;
  bool has_lost_cells_ = false;
  bool has_mixed_units_ = false;
  double last_ = 0;
  std::int64_t rises_ = 0;
  std::int64_t falls_ = 0;
  std::int64_t ties_ = 0;
  std::int64_t zoned_ = 0;
};

}  // namespace evidence
