// The commands that use a saved model: predict and score.

#include "command/new_rows.hpp"
#include "command/output.hpp"

namespace command {
namespace {

void check_sources(const Request& request) {
  if (request.model == "-" && request.file == "-")
    fail("MODEL and FILE cannot both be standard input");
}

}  // namespace

void run_predict(const Request& request) {
  check_sources(request);
  Console console;
  NewRows rows(request, false, console);
  // Where rows can be dropped, each that is left says which line it came from.
  const bool with_lines = request.table.drop_missing;
  const std::size_t echoed = request.with_inputs ? rows.inputs() : 0;
  std::string text = with_lines ? "mean,deviation,lower,upper,line" : "mean,deviation,lower,upper";
  for (std::size_t j = 0; j < echoed; ++j) text += ',' + csv_text(rows.names()[j]);
  text += '\n';
  rows.predict("predicting", [&](const Block& block, const auto& prediction) {
    const Vector mean = prediction.mean();
    const Vector deviation = prediction.stddev();
    const auto interval = prediction.interval(request.level);
    const Coding* codings = rows.table().codings().data();
    append_csv({mean.data(), deviation.data(), interval.lower().data(), interval.upper().data()},
               block, with_lines, codings, codings + echoed, text);
    console.clear_progress();
    print(std::exchange(text, {}));
  });
}

void run_score(const Request& request) {
  check_sources(request);
  Console console;
  NewRows rows(request, true, console);
  long double squares = 0;
  long double densities = 0;
  std::size_t covered = 0;
  rows.predict("scoring", [&](const Block& block, const auto& prediction) {
    const Vector t = copy_of(Rows(block, rows.inputs(), {}).targets());
    const Vector mean = prediction.mean();
    const Vector density = prediction.log_density(t);
    const auto interval = prediction.interval(request.level);
    for (Index i = 0; i < t.size(); ++i) {
      const long double error = t(i) - mean(i);
      squares += error * error;
      densities += density(i);
      if (t(i) >= interval.lower()(i) && t(i) <= interval.upper()(i)) ++covered;
    }
  });
  const Table& table = rows.table();
  const auto count = static_cast<double>(table.rows_read());
  const auto rmse = static_cast<double>(std::sqrt(squares / count));
  // Without noise, one impossible row outweighs any number of certain ones.
  const double log_density =
      std::isnan(densities) ? -HUGE_VAL : static_cast<double>(densities / count);
  const double coverage = static_cast<double>(covered) / count;
  const std::string& target = rows.names()[rows.inputs()];
  if (request.json) {
    return print_json({{"rows", table.rows_read()},
                       {"dropped_rows", table.rows_dropped()},
                       {"target", target},
                       {"rmse", json_number(rmse)},
                       {"log_density", json_number(log_density)},
                       {"coverage", coverage},
                       {"level", request.level}},
                      console);
  }
  Facts facts;
  facts.add_rows(table.rows_read(), table.rows_dropped());
  facts.add("target", target);
  facts.add("RMSE", rmse);
  facts.add("log density", log_density, " a row");
  facts.add("coverage", decimals(100 * coverage, 1), "% by the ", 100 * request.level,
            "% intervals");
  print(facts.text());
}

}  // namespace command
