#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace command {

/// What settles an ambiguous file. Whatever is left unset is discovered. Messages name these flags.
struct TableOptions {
  std::optional<char> delimiter;        ///< --delimiter; ' ' stands for any run of spaces and tabs
  std::optional<char> decimal;          ///< --decimal, '.' or ','
  std::optional<std::size_t> skip;      ///< --skip, the number of lines above the table
  std::optional<bool> header;           ///< --header, --no-header
  std::optional<bool> row_labels;       ///< --row-labels, --no-row-labels
  bool drop_missing = false;            ///< --drop-missing
  std::optional<std::string> encoding;  ///< --encoding, as iconv names it
  std::optional<std::string> date_format;  ///< --date-format, as strptime takes it

  /// The columns that will be asked for. A line that holds their names is the header.
  std::vector<std::string> wanted;
  /// Whether they may all hold text, so that the table may have no numbers at all.
  bool takes_text = false;
  /// Whether results are matched to rows by position, so that an empty row cannot be skipped.
  bool needs_every_row = false;
};

inline constexpr std::size_t mebibyte = std::size_t{1} << 20U;
inline constexpr std::size_t max_line_bytes = 32 * mebibyte;
inline constexpr std::size_t max_columns = 500'000;

/// A table that cannot be read, or a choice of columns that it does not have.
class TableError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

}  // namespace command
