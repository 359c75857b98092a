#pragma once

// What is done to every cell of a long table. It needs no Eigen, so it is cheap to optimise.

#include "command/table/table.hpp"

namespace command {

/// From `lower` to `upper`, both included.
struct Extent {
  double lower;
  double upper;
};

/// Between `half` and twice as many rows, in runs of neighbours that are evenly spread over a table
/// of any length.
class Thinned {
 public:
  /// `half` is rounded to whole runs.
  Thinned(std::size_t half, std::size_t run) : runs_((half + run - 1) / run), run_(run) {}

  void offer(const Block& block, std::size_t row);
  const Block& block() const { return kept_; }

 private:
  std::size_t runs_;
  std::size_t run_;
  std::size_t gap_ = 0;  ///< rows between one run and the next
  std::size_t to_skip_ = 0;
  Block kept_;
};

/// What one pass tells of rows that are the inputs, the target and any weights. Rows of weight 0
/// are no part of it.
class Overview {
 public:
  Overview(std::size_t inputs, bool has_weights);

  void add(const Block& block);

  std::size_t rows() const { return rows_; }
  double total_weight() const { return static_cast<double>(weight_); }
  double target_deviation() const;
  const std::vector<Extent>& extents() const { return extents_; }
  /// A few thousand single rows, to draw.
  const Block& points() const { return points_.block(); }
  /// More rows, in runs, so that the correlation of neighbours can be checked.
  const Block& runs() const { return runs_.block(); }

 private:
  bool has_weights_;
  std::size_t rows_ = 0;
  std::vector<Extent> extents_;
  double origin_ = 0;  ///< the first target, about which the sums are taken
  long double weight_ = 0;
  long double sum_ = 0;
  long double squares_ = 0;
  Thinned points_;
  Thinned runs_;
};

/// Checks the last column. A fit may drop a row by a weight of 0, but a prediction needs more.
void check_weights(const Table& table, const Block& block, const std::string& name,
                   bool may_be_zero);

/// The cells that lie outside their columns' extents.
struct Outliers {
  std::size_t rows = 0;
  std::size_t first_line = 0;
  std::size_t first_place = 0;
  double first_value = 0;

  void add(const Block& block, const std::vector<Extent>& extents);
};

/// A value as its column's coding would have read it.
std::string cell_text(double value, const Coding& coding);

/// Lines of CSV, one for each row of `rows`: an entry of each of `results`, the row's line if that
/// is wanted, and as many of its cells as there are `codings` from `first` to `last`.
void append_csv(const std::vector<const double*>& results, const Block& rows, bool with_lines,
                const Coding* first, const Coding* last, std::string& text);

}  // namespace command
