// held_out TRAIN TEST [--family F] [--exposure COLUMN] [--even] [--terms FORMULA]
//
// Fits as --auto does, on one thread, and scores the rows of TEST. The files are plain CSV with the
// target last. It prints the fit's processor seconds, the RMSE, the negative log density and the
// coverage of 95% intervals, and then the formula and the notes. tables.py runs it.

#include <evidence/check.hpp>
#include <evidence/fit_additive.hpp>
#include <evidence/table/column.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace {

namespace ev = evidence;
using Eigen::Index;
using Lines = std::vector<std::vector<std::string>>;

Lines read(const std::string& path) {
  std::ifstream file(path);
  Lines lines;
  for (std::string line; std::getline(file, line);) {
    std::istringstream cells(line + ',');
    lines.emplace_back();
    for (std::string cell; std::getline(cells, cell, ',');) lines.back().push_back(cell);
  }
  return lines;
}

struct Rows {
  Eigen::MatrixXd x;
  Eigen::VectorXd t;
  Eigen::VectorXd exposure;

  Rows(const Lines& lines, std::vector<ev::ColumnEncoder>& encoders, std::size_t exposure_column)
      : x(static_cast<Index>(lines.size()) - 1, static_cast<Index>(encoders.size()) - 1),
        t(x.rows()),
        exposure(x.rows()) {
    for (Index i = 0; i < x.rows(); ++i) {
      for (std::size_t j = 0; j < encoders.size(); ++j) {
        const std::string& cell = lines[static_cast<std::size_t>(i) + 1][j];
        const double value = encoders[j].encode(ev::Cell::of_text(cell), i);
        (j + 1 < encoders.size() ? x(i, static_cast<Index>(j)) : t(i)) = value;
        if (j == exposure_column) exposure(i) = std::stod(cell);
      }
    }
  }
};

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto option = [&](const char* name) {
    const auto found = std::find(words.begin(), words.end(), name);
    return found == words.end() ? "" : found + 1 == words.end() ? name : *(found + 1);
  };
  const Lines lines = read(words.at(0));
  const std::vector<std::string>& names = lines.at(0);
  const auto exposure = static_cast<std::size_t>(
      std::find(names.begin(), names.end(), option("--exposure")) - names.begin());
  ev::AdditiveOptions options;
  std::vector<ev::ColumnEncoder> encoders;
  for (std::size_t j = 0; j < names.size(); ++j) {
    const bool is_target = j + 1 == names.size();
    ev::ColumnSurvey survey(names[j], is_target ? ev::Use::target : ev::Use::any);
    for (std::size_t i = 1; i < lines.size(); ++i) survey.add(ev::Cell::of_text(lines[i][j]));
    const ev::Input input =
        j == exposure ? ev::Input{names[j], ev::InputKind::identifier} : survey.input();
    (is_target ? options.target : options.inputs.emplace_back()) = input;
    encoders.emplace_back(input);
  }
  options.threads = 1;
  if (option("--even").empty()) {
    options.noise = ev::Noise::automatic;
    options.family = ev::Family::automatic;
    options.transform = ev::Transform::automatic;
  }
  for (const auto family : {ev::Family::gaussian, ev::Family::binomial, ev::Family::categorical,
                            ev::Family::negative_binomial}) {
    if (option("--family") == to_string(family)) options.family = family;
  }
  const Rows train(lines, encoders, exposure);
  const Rows test(read(words.at(1)), encoders, exposure);

  const bool is_exposed = exposure < names.size();
  const std::clock_t start = std::clock();
  const auto model = is_exposed
                         ? ev::fit_additive(train.x, train.t, options, ev::Exposure(train.exposure))
                     : option("--terms").empty()
                         ? ev::fit_additive(train.x, train.t, options)
                         : ev::fit_additive(ev::parse_terms(option("--terms"), options.inputs),
                                            train.x, train.t, options);
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;

  ev::HeldOutScore score;
  if (!model.classes().empty()) {
    const auto values = model.class_values();
    Eigen::VectorXd classes = test.t;
    for (double& t : classes)
      t = static_cast<double>(std::find(values.begin(), values.end(), t) - values.begin());
    score.add_classes(model.probabilities(test.x), classes);
  } else {
    score.add(
        is_exposed ? model.predict(test.x, ev::Exposure(test.exposure)) : model.predict(test.x),
        test.t);
  }
  std::printf("%.3f %.8g %.8g %.4f\n%s\nlog evidence %.4f\n", seconds, score.rmse(),
              -score.log_density(), score.coverage().value_or(NAN), model.formula().c_str(),
              model.log_evidence());
  for (const std::string& note : model.notes()) std::printf("%s\n", note.c_str());
  for (const std::string& warning : ev::warnings(model)) std::printf("%s\n", warning.c_str());
}
