#include "command/blocks.hpp"

#include "command/dataset.hpp"

namespace command {

void widen(std::vector<Extent>& extents, const Block& block, std::optional<std::size_t> weight) {
  for (std::size_t i = 0; i < block.rows(); ++i) {
    const double* row = block.row(i);
    if (weight && row[*weight] == 0) continue;
    for (std::size_t j = 0; j < extents.size(); ++j)
      extents[j] = {std::min(extents[j].lower, row[j]), std::max(extents[j].upper, row[j])};
  }
}

void check_weights(const Table& table, const Block& block, std::size_t place, bool may_be_zero) {
  for (std::size_t i = 0; i < block.rows(); ++i) {
    const double weight = block.row(i)[place];
    if (weight > 0 || (weight == 0 && may_be_zero)) continue;
    fail(table.name(), ": line ", block.lines[i], ", column ",
         in_quotes(table.selected(place).name), ": a weight must be ",
         may_be_zero ? "at least" : "above", " 0, but is ", weight);
  }
}

void add_to_checker(ev::FitChecker& checker, const Rows& rows) {
  rows.give([&](const auto&... parts) { checker.add(parts...); });
}

void note_lines(LineOffsets& offsets, const Block& block, std::size_t first_row) {
  for (std::size_t i = 0; i < block.rows(); ++i) {
    if (i == 0 || block.lines[i] != block.lines[i - 1] + 1)
      offsets[first_row + i] = block.lines[i] - first_row - i;
  }
}

std::string csv_rows(const std::vector<Output>& columns, std::size_t rows) {
  std::string text;
  for (std::size_t i = 0; i < rows; ++i) {
    for (const Output& column : columns) {
      if (!column.texts.empty()) text += csv_text(column.texts[i]);
      if (column.texts.empty() && !std::isnan(column.numbers[i]))
        text += all_digits(column.numbers[i]);
      text += ',';
    }
    text.back() = '\n';
  }
  return text;
}

}  // namespace command
