// The command that refits a table on folds: validate.

#include "command/scoring.hpp"
#include "command/training.hpp"

#include <random>

namespace command {
namespace {

/// Which rows each fold scores, and which it fits.
class Folds {
 public:
  /// `keys` has each row's group or time, if the folds go by one.
  Folds(const Request& request, std::vector<double> keys) : is_timed_(request.last.has_value()) {
    if (!request.group && !request.time) std::iota(keys.begin(), keys.end(), 0);
    // The rows with no group are one more, and those with no time come before all others.
    for (double& key : keys) key = std::isnan(key) ? -HUGE_VAL : key;
    std::vector<double> units = keys;
    std::sort(units.begin(), units.end());
    units.erase(std::unique(units.begin(), units.end()), units.end());
    count_ = request.folds.value_or(is_timed_ ? 1 : std::min<std::size_t>(5, units.size()));
    const std::size_t needed =
        is_timed_ ? count_ * *request.last + 1 : std::max<std::size_t>(count_, 2);
    if (units.size() < needed) {
      fail("these folds need at least ", needed,
           request.group  ? " groups"
           : request.time ? " periods"
                          : " rows",
           ", but there are ", units.size());
    }
    std::vector<std::size_t> folds(units.size());
    std::mt19937_64 random;  // the same folds everywhere, which std::shuffle would not give
    for (std::size_t i = 0; i < folds.size(); ++i) {
      folds[i] = is_timed_ ? (folds.size() - 1 - i) / *request.last : i % count_;
      if (!is_timed_) std::swap(folds[i], folds[random() % (i + 1)]);
    }
    for (const double key : keys)
      folds_.push_back(
          folds[at(std::lower_bound(units.begin(), units.end(), key) - units.begin())]);
  }

  std::size_t count() const { return count_; }
  bool scores(std::size_t fold, std::size_t row) const { return folds_[row] == fold; }
  /// Timed folds count back from the end, and a forecast sees only what came before it.
  bool fits(std::size_t fold, std::size_t row) const {
    return is_timed_ ? folds_[row] > fold : folds_[row] != fold;
  }

 private:
  bool is_timed_;
  std::size_t count_ = 0;
  std::vector<std::size_t> folds_;
};

}  // namespace

void run_validate(const Request& request) {
  Console console;
  Training training(request, console);
  Dataset& data = training.data();
  std::vector<double> keys;
  data.pass("dividing the rows", [&](const Rows& rows) {
    const Vector values = rows.columns(training.fold_place());
    keys.insert(keys.end(), values.begin(), values.end());
  });
  const Folds folds(request, std::move(keys));
  ev::HeldOutScore score(request.level);
  for (std::size_t fold = 0; fold < folds.count(); ++fold) {
    data.keep_only([&](std::size_t row) { return folds.fits(fold, row); });
    const AnyModel model = training.fit(training.plans()[0]);
    if (StopRequest::is_made()) throw Interrupted("stopped by Ctrl-C");
    data.keep_only([&](std::size_t row) { return folds.scores(fold, row); });
    data.pass(concat("scoring fold ", fold + 1), [&](const Rows& rows) {
      add_to_score(score, model, rows.block(), rows.inputs(), data.shape(), console);
    });
  }
  console.note(
      concat("scored on ", count_of(folds.count(), "fold"), ", each by a fit that did not see it"));
  print_score(score, data.table(), data.shape().inputs, request, console);
}

}  // namespace command
