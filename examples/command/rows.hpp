#pragma once

#include "command/blocks.hpp"
#include "command/words.hpp"

#include <evidence/statistics/arguments.hpp>

namespace command {

namespace ev = evidence;
using Eigen::Index;
using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

inline std::size_t at(Index index) { return static_cast<std::size_t>(index); }

/// A row is its inputs and then, where it has them, its target, its weight, and its exposure or
/// trials.
struct RowShape {
  std::size_t inputs = 0;
  bool has_target = true;
  bool has_counts = false;
  bool has_precisions = false;
  bool has_exposure = false;
  bool has_trials = false;
  std::optional<double> precision = {};  ///< of every row, if they have none of their own

  std::optional<std::size_t> weight() const {
    return has_counts || has_precisions ? std::optional(inputs + (has_target ? 1 : 0))
                                        : std::nullopt;
  }
  std::size_t size() const { return inputs + (has_target ? 1 : 0) + (weight() ? 1 : 0); }
};

/// A block as the library takes it, without a copy.
class Rows {
  using Cells = Eigen::Map<const Matrix, 0, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

 public:
  Rows(const Block& block, const RowShape& shape)
      : block_(&block), shape_(shape), size_(static_cast<Index>(block.rows())) {}

  const Block& block() const { return *block_; }
  Index size() const { return size_; }
  std::size_t line(Index row) const { return block_->lines[at(first_ + row)]; }
  Cells columns(std::size_t first, std::size_t count = 1) const {
    return {block_->row(at(first_)) + first,
            size_,
            static_cast<Index>(count),
            {1, static_cast<Index>(block_->width)}};
  }
  Cells inputs() const { return columns(0, shape_.inputs); }
  Cells targets() const { return columns(shape_.inputs); }

  /// Calls `use` with any `Counts` or `Precisions`.
  template <class Use>
  auto with_weights(const Use& use) const {
    if (shape_.has_counts) return use(ev::Counts(columns(*shape_.weight())));
    return shape_.has_precisions ? use(ev::Precisions(columns(*shape_.weight()))) : use();
  }

  /// Calls `use` with x, t, those, and any `Exposure` or `Trials`.
  template <class Use>
  void give(const Use& use) const {
    with_weights([&](const auto&... weights) {
      if (shape_.has_exposure)
        return use(inputs(), targets(), weights..., ev::Exposure(columns(shape_.size())));
      if (shape_.has_trials)
        return use(inputs(), targets(), weights..., ev::Trials(columns(shape_.size())));
      use(inputs(), targets(), weights...);
    });
  }

  /// Visits the rows in pieces whose design matrix, of so many columns, takes about 16 MiB.
  template <class Visit>
  void in_pieces(Index columns, const Visit& visit) const {
    const Index step = std::max<Index>(16, (Index{1} << 21) / columns);
    for (Rows piece = *this; piece.first_ < size_; piece.first_ += step) {
      piece.size_ = std::min(step, size_ - piece.first_);
      visit(piece);
    }
  }

 private:
  const Block* block_;
  RowShape shape_;
  Index first_ = 0;
  Index size_;
};

}  // namespace command
