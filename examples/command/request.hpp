#pragma once

// What the user asked for. This is all that the argument parser and the commands share, so that the
// one compiles without Eigen and the other without CLI11.

#include "command/table/options.hpp"

#include <optional>
#include <string>
#include <vector>

namespace command {

/// From `lower` to `upper`, both included.
struct Extent {
  double lower;
  double upper;
};

/// The members are named after the flags of docs/command.md.
struct Request {
  std::string file;
  TableOptions table;
  std::string target;
  std::vector<std::string> inputs;
  std::optional<std::string> weights;
  std::optional<std::string> counts;
  std::optional<std::string> exposure;
  std::optional<std::string> trials;
  std::vector<std::string> categories;

  std::vector<std::string> bases;
  std::vector<std::string> terms;
  bool is_auto = false;
  std::optional<std::string> noise;
  std::optional<std::string> family;
  std::optional<std::string> transform;
  std::vector<Extent> ranges;
  bool standardize = true;
  std::string intercept = "flat";
  std::string method = "global";
  std::vector<std::string> priors;
  std::optional<double> threshold;
  std::optional<double> alpha;
  std::optional<double> beta;

  bool json = false;
  std::optional<std::string> save;
  std::optional<std::string> plot;
  std::optional<std::string> difference;
  bool with_levels = false;
  bool with_effects = false;

  std::string model;
  std::optional<bool> exact;
  double level = 0.95;
  bool with_inputs = false;
  bool with_median = false;
  bool with_band = false;
  bool subtracts = false;  ///< --difference
  std::vector<std::string> without;
  std::vector<std::string> keep;

  std::optional<std::size_t> folds;
  std::optional<std::string> group;
  std::optional<std::string> time;
  std::optional<std::size_t> last;
  bool validates = false;
};

/// What a command throws after its output, if Ctrl-C cut its search short.
struct Interrupted : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Each writes its result to standard output, and throws if it fails.
void run_fit(const Request& request);
void run_predict(const Request& request);
void run_score(const Request& request);
void run_compare(const Request& request);
void run_validate(const Request& request);

}  // namespace command
