#pragma once

#include "command/table/options.hpp"

#include <evidence/table/column.hpp>

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>

namespace command {

enum class ColumnKind { numbers, flags, dates, text, empty, row_labels, index };

/// A column as the first rows show it. An unnamed first field of row labels is not a column.
struct Column {
  std::string name;     ///< unique: the heading, "x (column 3)" if that repeats, else "column 3"
  std::string heading;  ///< as in the file; empty if there is none
  ColumnKind kind = ColumnKind::empty;
  std::string example;  ///< the first word in it
  std::string sign;     ///< such as % or $, if all its numbers have that one
  bool has_numbers = false;
  bool has_gaps = false;
};

/// The columns of a fit, as the user typed them: each a name, or a number counted from 1.
struct ColumnChoice {
  std::string target;
  std::vector<std::string> inputs;            ///< if empty, every other column of numbers
  std::vector<std::string> extras;            ///< such as the weights
  bool takes_text = false;                    ///< makes that every other column
  std::vector<std::string> more_inputs = {};  ///< added to either, unless they are there
  std::optional<std::string> key = {};        ///< comes last, unless it is among the others
  bool takes_others = true;                   ///< false if empty `inputs` mean none
};

/// How a selected column's cells become numbers.
struct Coding {
  evidence::ColumnEncoder encoder;
  bool takes_missing = false;  ///< as NaN. Otherwise a missing cell is an error
  bool is_copied = false;      ///< whether its text goes into `Block::copies`, whatever it holds
};

/// Consecutive rows of the selected columns.
struct Block {
  std::vector<double> values;      ///< row-major, rows() x width
  std::vector<std::size_t> lines;  ///< each row's line in the file, from 1
  std::size_t width = 0;
  std::vector<std::string> copies = {};  ///< row by row

  std::size_t rows() const { return lines.size(); }
  const double* row(std::size_t i) const { return values.data() + i * width; }
  Block middle(std::size_t first, std::size_t count) const {
    const std::size_t copied = copies.size() / rows();
    return {{row(first), row(first + count)},
            {lines.data() + first, lines.data() + first + count},
            width,
            {copies.data() + first * copied, copies.data() + (first + count) * copied}};
  }
  void append(const Block& other, std::size_t i) {
    values.insert(values.end(), other.row(i), other.row(i + 1));
    lines.push_back(other.lines[i]);
  }
};

/// A table of text, read from start to end in constant memory:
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

  /// Makes each row the inputs, then the target, then the extras. Returns their names.
  std::vector<std::string> select(const ColumnChoice& choice);
  /// Makes each row the columns with these names, which `select` gave for another table, and then
  /// the typed ones, and then those to copy, which may be among the others.
  std::vector<std::string> select_saved(const std::vector<std::string>& names,
                                        const std::vector<std::string>& typed = {},
                                        const std::vector<std::string>& copied = {});

  /// The column at a place in the row.
  const Column& selected(std::size_t place) const;
  /// Passes over all the rows, and codes each place in the row as the library finds it under this
  /// use. Reading then starts from the first row again.
  void survey(const std::vector<evidence::Use>& uses, const std::function<void()>& progress);
  /// One for each place in the row. They are for numbers, unless they are changed before `read`.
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

/// Opens a temporary file that has no name, to write and then to read.
void open_scratch(std::fstream& file);

}  // namespace command
