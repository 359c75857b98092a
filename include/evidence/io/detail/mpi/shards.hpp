#pragma once

// Each rank's rows as one source, in the order of the ranks.

#include <evidence/fit/row_source.hpp>
#include <evidence/io/detail/mpi/team.hpp>
#include <evidence/statistics/detail/batch.hpp>
#include <evidence/statistics/detail/shards.hpp>

#include <algorithm>
#include <cmath>
#include <exception>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

namespace evidence::detail::mpi {

class RankShards final : public Shards {
  using Source = RowSource<double>;

 public:
  RankShards(MPI_Comm communicator, Source own) : team_(communicator), own_(std::move(own)) {}

  Source all() {
    return {own_.basis(), 1, [this](const Source::Take& take) { read(take); }};
  }

  /// Ranks stay in step only if they round alike, and so they use as many threads as each other.
  int common_threads(int asked) const {
    int threads = asked != 0 ? asked : usable_cores();
    check(MPI_Allreduce(MPI_IN_PLACE, &threads, 1, MPI_INT, MPI_MIN, team_.communicator()));
    return threads;
  }

  void for_targets(Callback<void()> pass) override {
    mode_ = Mode::targets;
    pass();
    mode_ = Mode::all;
  }

  std::vector<std::vector<double>> gather(Callback<std::vector<double>()> summarise) override {
    std::vector<double> mine;
    mode_ = Mode::own;
    was_read_ = false;
    const std::exception_ptr error = exception_from([&] { mine = summarise(); });
    mode_ = Mode::all;
    // A rank without rows has nothing to sum, and that is no error.
    team_.together([&] {
      if (error && (has_rows_ || !was_read_)) std::rethrow_exception(error);
      if (mine.size() > static_cast<std::size_t>(std::numeric_limits<int>::max() / team_.size()))
        fail("the sums are too large for one MPI message");
    });
    if (!was_read_) return {mine};

    const auto size = static_cast<int>(mine.size());
    std::vector<int> sizes(static_cast<std::size_t>(team_.size()));
    check(MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, team_.communicator()));
    std::vector<int> starts(sizes.size() + 1);
    std::partial_sum(sizes.begin(), sizes.end(), starts.begin() + 1);
    std::vector<double> everyone(static_cast<std::size_t>(starts.back()));
    check(MPI_Allgatherv(mine.data(), size, MPI_DOUBLE, everyone.data(), sizes.data(),
                         starts.data(), MPI_DOUBLE, team_.communicator()));
    std::vector<std::vector<double>> messages;
    for (std::size_t rank = 0; rank < sizes.size(); ++rank) {
      if (sizes[rank] > 0)
        messages.emplace_back(everyone.begin() + starts[rank], everyone.begin() + starts[rank + 1]);
    }
    return messages;
  }

 private:
  enum class Mode { all, targets, own };

  /// How many rows a message has, and which of their vectors.
  struct Header {
    Index rows = 0;
    bool has_precisions = false;
    RowSize size = RowSize::none;
  };

  void read(const Source::Take& take) {
    was_read_ = true;
    if (mode_ == Mode::own) {
      return own_.for_each_batch([&](const Rows<double>& rows) {
        take(rows.design.inputs(), rows.targets, *rows.weights);
      });
    }
    // After an error the pass goes on to its end, so that no rank is left waiting.
    std::exception_ptr error;
    const auto guarded = [&](const auto& work) {
      if (const std::exception_ptr thrown = exception_from(work); !error) error = thrown;
    };
    const Index inputs = mode_ == Mode::all ? own_.basis().size() : 0;
    for (int root = 0; root < team_.size(); ++root) {
      const auto share_batch = [&](const Batch<double>& batch) {
        Header header{batch.rows(), batch.precisions != nullptr, batch.size_kind};
        check(MPI_Bcast(&header, sizeof header, MPI_BYTE, root, team_.communicator()));
        Matrix<double> cells =
            root != team_.rank() ? Matrix<double>(header.rows, inputs + 4) : pack(batch, inputs);
        check(MPI_Bcast(cells.data(), static_cast<int>(cells.size()), MPI_DOUBLE, root,
                        team_.communicator()));
        if (header.rows > 0 && !error) guarded([&] { hand_over(header, cells, take); });
        return header.rows > 0;
      };
      if (root == team_.rank())
        guarded([&] { table_of(own_)([&](const Batch<double>& batch) { share_batch(batch); }); });
      while (share_batch({})) {
      }
    }
    team_.together([&] {
      if (error) std::rethrow_exception(error);
    });
  }

  /// Each row's target, count, precision and size, and then its inputs.
  Matrix<double> pack(const Batch<double>& batch, Index inputs) {
    return tabulate(batch.rows(), inputs + 4, [&](Index i, Index j) {
      has_rows_ = has_rows_ || (batch.count(i) * batch.size(i) > 0 && !std::isnan(batch.t(i, 0)));
      const double own[] = {batch.t(i, 0), batch.count(i), batch.precision(i), batch.size(i)};
      return j < 4 ? own[j] : batch.x(i, j - 4);
    });
  }

  void hand_over(const Header& header, const Matrix<double>& cells,
                 const Source::Take& take) const {
    static constexpr double zero = 0;
    RowWeights<double> weights{Counts(cells.col(1))};
    if (header.has_precisions) weights.take(Precisions(cells.col(2)));
    weights.size = header.size;
    weights.sizes = cells.col(3);
    const Index inputs = own_.basis().size();
    take(mode_ == Mode::all ? View<double>{&cells(0, 4), header.rows, inputs, 1, header.rows}
                            : View<double>{&zero, header.rows, inputs, 0, 0},
         view_of(cells).column(0), weights);
  }

  Team team_;
  Source own_;
  Mode mode_ = Mode::all;
  bool was_read_ = false;
  bool has_rows_ = false;
};

}  // namespace evidence::detail::mpi
