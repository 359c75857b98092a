#pragma once

#include "command/blocks.hpp"
#include "command/words.hpp"

#include <evidence/statistics/arguments.hpp>

namespace command {

namespace ev = evidence;
using Eigen::Index;
using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;
using View = ev::detail::View<double>;
using RowWeights = ev::detail::RowWeights<double>;

inline std::size_t at(Index index) { return static_cast<std::size_t>(index); }

inline Vector copy_of(const View& column) {
  Vector values(column.rows);
  column.copy_to(values.data(), column.rows);
  return values;
}

/// A block as the library sees it, without a copy: the inputs, the target, and last any weights.
class Rows {
 public:
  Rows(const Block& block, std::size_t inputs, RowWeights::Kind weights)
      : all_{block.values.data(), static_cast<Index>(block.rows()), static_cast<Index>(block.width),
             static_cast<Index>(block.width), 1},
        lines_(block.lines.data()),
        inputs_(static_cast<Index>(inputs)),
        weights_(weights) {}

  Index size() const { return all_.rows; }
  std::size_t line(Index row) const { return lines_[row]; }
  View inputs() const { return {all_.data, all_.rows, inputs_, all_.row_step, 1}; }
  View targets() const { return all_.column(inputs_); }

  RowWeights weights() const {
    RowWeights weights;
    weights.kind = weights_;
    if (weights.given()) weights.values = copy_of(all_.column(all_.cols - 1));
    return weights;
  }

  Rows middle(Index first, Index count) const {
    Rows part = *this;
    part.all_ = all_.middle_rows(first, count);
    part.lines_ += first;
    return part;
  }

  /// Visits the rows in pieces whose design matrix, of so many columns, takes about 16 MiB.
  template <class Visit>
  void in_pieces(Index columns, const Visit& visit) const {
    const Index step = std::max<Index>(16, (Index{1} << 21) / columns);
    for (Index first = 0; first < size(); first += step)
      visit(middle(first, std::min(step, size() - first)));
  }

 private:
  View all_;
  const std::size_t* lines_;
  Index inputs_;
  RowWeights::Kind weights_;
};

}  // namespace command
