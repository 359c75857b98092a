#include "command/blocks.hpp"

#include "command/table/date.hpp"
#include "command/words.hpp"

#include <limits>

namespace command {

void Thinned::offer(const Block& block, std::size_t row) {
  if (to_skip_ > 0) {
    --to_skip_;
    return;
  }
  const std::size_t width = kept_.width = block.width;
  if (kept_.rows() == 2 * runs_ * run_) {  // Give up every other run, and take half as many.
    for (std::size_t i = 1; i < runs_; ++i) {
      std::copy_n(kept_.row(2 * i * run_), run_ * width, &kept_.values[i * run_ * width]);
      std::copy_n(&kept_.lines[2 * i * run_], run_, &kept_.lines[i * run_]);
    }
    kept_.values.resize(runs_ * run_ * width);
    kept_.lines.resize(runs_ * run_);
    gap_ = 2 * gap_ + run_;
  }
  kept_.values.insert(kept_.values.end(), block.row(row), block.row(row) + width);
  kept_.lines.push_back(block.lines[row]);
  if (kept_.rows() % run_ == 0) to_skip_ = gap_;
}

namespace {

/// So many rows, or fewer if they would take more than about 4 MB.
std::size_t affordable(std::size_t rows, std::size_t inputs) {
  return std::clamp<std::size_t>(500'000 / (inputs + 1), 50, rows);
}

constexpr double infinity = std::numeric_limits<double>::infinity();

}  // namespace

Overview::Overview(std::size_t inputs, bool has_weights)
    : has_weights_(has_weights),
      extents_(inputs, {infinity, -infinity}),
      points_(affordable(2'500, inputs), 1),
      runs_(affordable(10'000, inputs), 50) {}

void Overview::add(const Block& block) {
  const std::size_t inputs = extents_.size();
  for (std::size_t i = 0; i < block.rows(); ++i) {
    const double* row = block.row(i);
    const double weight = has_weights_ ? row[inputs + 1] : 1;
    if (weight == 0) continue;
    for (std::size_t j = 0; j < inputs; ++j) {
      extents_[j] = {std::min(extents_[j].lower, row[j]), std::max(extents_[j].upper, row[j])};
    }
    if (rows_++ == 0) origin_ = row[inputs];
    const long double target = static_cast<long double>(row[inputs]) - origin_;
    weight_ += weight;
    sum_ += weight * target;
    squares_ += weight * target * target;
    points_.offer(block, i);
    runs_.offer(block, i);
  }
}

double Overview::target_deviation() const {
  return static_cast<double>(std::sqrt(std::max(0.0L, squares_ - sum_ * sum_ / weight_) / weight_));
}

void check_weights(const Table& table, const Block& block, const std::string& name,
                   bool may_be_zero) {
  for (std::size_t i = 0; i < block.rows(); ++i) {
    const double weight = block.row(i)[block.width - 1];
    if (weight > 0 || (weight == 0 && may_be_zero)) continue;
    fail(table.name(), ": line ", block.lines[i], ", column ", in_quotes(name),
         ": a weight must be ", may_be_zero ? "at least" : "above", " 0, but is ", weight);
  }
}

void Outliers::add(const Block& block, const std::vector<Extent>& extents) {
  for (std::size_t i = 0; i < block.rows(); ++i) {
    const double* row = block.row(i);
    for (std::size_t j = 0; j < extents.size(); ++j) {
      if (row[j] >= extents[j].lower && row[j] <= extents[j].upper) continue;
      if (rows == 0) *this = {0, block.lines[i], j, row[j]};
      ++rows;
      break;
    }
  }
}

std::string cell_text(double value, const Coding& coding) {
  if (coding.reading == Reading::level)
    return coding.levels.names().at(static_cast<std::size_t>(value));
  return coding.reading == Reading::date ? detail::date_text(value) : all_digits(value);
}

void append_csv(const std::vector<const double*>& results, const Block& rows, bool with_lines,
                const Coding* first, const Coding* last, std::string& text) {
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    for (const double* column : results) text.append(all_digits(column[i])) += ',';
    if (with_lines) text.append(std::to_string(rows.lines[i])) += ',';
    for (const Coding* coding = first; coding != last; ++coding) {
      const std::string cell = cell_text(rows.row(i)[coding - first], *coding);
      text.append(coding->reading == Reading::level ? csv_text(cell) : cell) += ',';
    }
    text.back() = '\n';
  }
}

}  // namespace command
