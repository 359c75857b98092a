#pragma once

#include "command/table/options.hpp"

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <unordered_map>

namespace command {

enum class ColumnKind { numbers, flags, dates, text, empty, row_labels };

/// A column as the first rows show it. An unnamed first field of row labels is not a column.
struct Column {
  std::string name;     ///< unique: the heading, "x (column 3)" if that repeats, else "column 3"
  std::string heading;  ///< as in the file; empty if there is none
  ColumnKind kind = ColumnKind::empty;
  std::string example;         ///< the first word in it
  std::string sign;            ///< such as % or $, if all its numbers have that one
  bool has_values = false;     ///< whether it has dates, flags or any number
  bool is_numbering = false;   ///< whether it has whole numbers under a name such as "patient_id"
  bool is_identifier = false;  ///< whether it is text or a numbering that hardly ever repeats
};

/// The columns of a fit, as the user typed them: each a name, or a number counted from 1.
struct ColumnChoice {
  std::string target;
  std::vector<std::string> inputs;  ///< if empty, every other column of numbers
  std::optional<std::string> weights;
  bool takes_text = false;                    ///< makes that every other column but identifiers
  std::vector<std::string> more_inputs = {};  ///< added to either, unless they are there
  bool takes_others = true;                   ///< false if empty `inputs` mean none
};

/// The distinct words of a column, with the codes 0, 1, 2, ... in the order they were first met.
class Levels {
 public:
  double code_of(const std::string& name) {
    const auto [entry, is_new] = codes_.try_emplace(name, names_.size());
    if (is_new) names_.push_back(name);
    return static_cast<double>(entry->second);
  }

  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::size_t> codes_;
};

/// How a cell becomes a number: as it is, as 1 or 0, as days since 1970-01-01, or as a code.
enum class Reading { number, flag, date, level };

struct Coding {
  Reading reading = Reading::number;
  Levels levels;
};

/// Consecutive rows of the selected columns. Every value is finite.
struct Block {
  std::vector<double> values;      ///< row-major, rows() x width
  std::vector<std::size_t> lines;  ///< each row's line in the file, from 1
  std::size_t width = 0;

  std::size_t rows() const { return lines.size(); }
  const double* row(std::size_t i) const { return &values[i * width]; }
};

/// A table of text, read once from start to end in constant memory:
///
///     Table table("wine.csv");
///     const auto names = table.select({"quality", {}, {}});
///     for (Block block; table.read(block);) use(block);
///     for (const auto& notice : table.take_notices()) show(notice);
///
/// Every failure is a `TableError` whose message starts with the name of the file. The steps:
///
///     input, source, record     bytes -> lines -> fields
///     sample                    the first lines, split by the delimiter that suits them best
///     shape                     the one rule that tells a row from the text around it
///     header, survey, layout    where the rows start, and what their columns are called and hold
///     selection                 which columns were asked for
///     rows, stream              the chosen cells as numbers, a window at a time
///     surroundings              a notice of whatever was no row
class Table {
 public:
  /// Opens a file, or standard input for "-", and discovers its layout.
  explicit Table(const std::string& path, const TableOptions& options = {});
  /// Reads from a stream, which must outlive the table.
  Table(std::istream& stream, std::string name, const TableOptions& options = {});
  ~Table();

  /// The path, or "standard input".
  const std::string& name() const;
  const std::vector<Column>& columns() const;
  /// The column that was typed as a name or a number.
  const Column& column(const std::string& typed);

  /// Makes each row the inputs, then the target, then any weights. Returns their names.
  std::vector<std::string> select(const ColumnChoice& choice);
  /// Makes each row the columns with these names, which `select` gave for another table, and then
  /// the typed ones.
  std::vector<std::string> select_saved(const std::vector<std::string>& names,
                                        const std::vector<std::string>& typed = {});

  /// The column at a place in the row.
  const Column& selected(std::size_t place) const;
  /// One for each place in the row. Text and dates are refused unless their coding is set before
  /// the first `read`. Reading adds the levels that it meets to those already there.
  std::vector<Coding>& codings();
  const std::vector<Coding>& codings() const;

  /// Replaces `block` with the next rows. Returns false at the end; no rows at all is an error.
  bool read(Block& block);

  std::size_t rows_read() const;
  std::size_t rows_dropped() const;
  std::uint64_t bytes_read() const;
  /// Known for a regular file.
  std::optional<std::uint64_t> total_bytes() const;

  /// What was assumed or left out since the last call. More can follow selection and reading.
  std::vector<std::string> take_notices();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace command
