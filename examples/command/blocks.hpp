#pragma once

// What is done to every cell of a long table.

#include "command/request.hpp"
#include "command/table/table.hpp"

#include <map>

namespace command {

/// Widens each input's extent to these rows, but for those with a weight of 0 at that place.
void widen(std::vector<Extent>& extents, const Block& block, std::optional<std::size_t> weight);

/// Checks the weights at a place. A fit may drop a row by a weight of 0, but a prediction needs
/// more.
void check_weights(const Table& table, const Block& block, std::size_t place, bool may_be_zero);

/// From each row on at which it changes, a row's line in the file less its number among the rows.
using LineOffsets = std::map<std::size_t, std::size_t>;
void note_lines(LineOffsets& offsets, const Block& block, std::size_t first_row);

/// A column of CSV: numbers, or else text.
struct Output {
  std::string name;
  std::vector<double> numbers = {};
  std::vector<std::string> texts = {};
};

std::string csv_rows(const std::vector<Output>& columns, std::size_t rows);

}  // namespace command
