#pragma once

// What a column of a table is. `ColumnSurvey` finds that out, and a model keeps and saves it.

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace evidence {

enum class InputKind {
  number,
  category,   ///< its values only name levels
  date,       ///< in days since 1970-01-01, by the local clock
  identifier  ///< it names the rows, or is empty: it says nothing of other rows, and gets no term
};

/// A column of X. The members after `levels` are facts about the fitted rows, and may be left out.
struct Input {
  std::string name;
  InputKind kind = InputKind::number;
  /// The names of a category's values 0, 1, 2 and so on, if they have names.
  std::vector<std::string> levels = {};

  std::int64_t rows = 0;  ///< 0 if the column was not surveyed
  std::int64_t missing = 0;
  double lowest = std::numeric_limits<double>::lowest();
  double highest = std::numeric_limits<double>::max();
  std::int64_t distinct = 0;  ///< 0 if there were too many to count
  bool is_whole = false;
  bool is_monotone = false;     ///< whether it rises, or falls, from each row to the next
  std::string unit = {};        ///< a sign that all its numbers had, such as % or $
  std::vector<int> zones = {};  ///< its times' offsets, in minutes east of UTC, ascending
};

inline std::string to_string(InputKind kind) {
  constexpr const char* names[] = {"number", "category", "date", "identifier"};
  return names[static_cast<int>(kind)];
}

}  // namespace evidence
