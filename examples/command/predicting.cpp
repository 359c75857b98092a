// The commands that use a saved model: predict and score.

#include "command/scoring.hpp"

namespace command {
namespace {

SavedModel model_for(const Request& request) {
  if (request.model == "-" && request.file == "-")
    fail("MODEL and FILE cannot both be standard input");
  return load_model(request.model);
}

/// Only a model with one alpha has routes to choose between.
std::optional<bool> route_for(const SavedModel& saved, const Request& request) {
  if (std::holds_alternative<Model>(saved.model)) return request.exact;
  if (request.exact.value_or(false))
    fail("--exact needs a model with one alpha, but this has several");
  return std::nullopt;
}

Output output_of(std::string name, const Vector& values) {
  return {std::move(name), {values.data(), values.data() + values.size()}};
}

/// With `of_mean`, the deviation and the interval are those of the mean, and not of a new target.
template <class Prediction>
std::vector<Output> outputs_of(const Prediction& prediction, const Request& request, bool of_mean) {
  const auto interval =
      of_mean ? prediction.latent_interval(request.level) : prediction.interval(request.level);
  std::vector<Output> outputs{
      output_of("mean", prediction.mean()),
      output_of("deviation", of_mean ? prediction.latent_stddev() : prediction.stddev()),
      output_of("lower", interval.lower()), output_of("upper", interval.upper())};
  if (request.with_median) outputs.push_back(output_of("median", prediction.median()));
  if (request.with_band) {
    const auto band = prediction.latent_interval(request.level);
    outputs.push_back(output_of("mean_lower", band.lower()));
    outputs.push_back(output_of("mean_upper", band.upper()));
  }
  return outputs;
}

/// The likeliest class, and then the probability of each.
std::vector<Output> outputs_of_classes(const AdditiveModel& model, const Matrix& x) {
  const Matrix probabilities = model.probabilities(x);
  const Strings classes = model.classes();
  std::vector<Output> outputs{{"class"}};
  for (Index i = 0; i < x.rows(); ++i) {
    Index likeliest = 0;
    probabilities.row(i).maxCoeff(&likeliest);
    outputs[0].texts.push_back(classes[at(likeliest)]);
  }
  for (Index k = 0; k < probabilities.cols(); ++k)
    outputs.push_back(output_of(classes[at(k)], probabilities.col(k)));
  return outputs;
}

/// The columns that come from the table.
void add_echoes(const NewRows& rows, const Block& block, const Request& request,
                std::vector<Output>& outputs) {
  // Where rows can be dropped, each that is left says which line it came from.
  if (request.table.drop_missing)
    outputs.push_back({"line", {block.lines.begin(), block.lines.end()}});
  for (std::size_t j = 0; j < rows.shape().inputs && request.with_inputs; ++j) {
    const ev::ColumnEncoder& encoder = rows.table().codings()[j].encoder;
    const bool is_text = encoder.has_names() || encoder.input().kind == ev::InputKind::date;
    Output& output = outputs.emplace_back(Output{rows.table().selected(j).name});
    for (std::size_t i = 0; i < block.rows(); ++i) {
      if (is_text) output.texts.push_back(encoder.text_of(block.row(i)[j]));
      if (!is_text) output.numbers.push_back(block.row(i)[j]);
    }
  }
  const std::size_t kept = request.keep.size();
  for (std::size_t k = 0; k < kept; ++k) {
    Output& output =
        outputs.emplace_back(Output{rows.table().selected(block.width - kept + k).name});
    for (std::size_t i = 0; i < block.rows(); ++i)
      output.texts.push_back(block.copies[i * kept + k]);
  }
}

}  // namespace

void run_predict(const Request& request) {
  Console console;
  const SavedModel saved = model_for(request);
  const std::optional<bool> exact = route_for(saved, request);
  NewRows rows(saved, request, false, console);
  const ev::Family family = saved.additive() ? saved.additive()->family() : ev::Family::gaussian;
  if (family == ev::Family::categorical &&
      (request.with_band || request.with_median || request.subtracts || !request.without.empty()))
    fail("a model of several classes takes no --band, --median, --difference or --without");
  const bool is_probability = family == ev::Family::binomial && !rows.shape().has_trials;
  if (is_probability && classifier_in(saved.model) && !request.subtracts)
    console.note("the predictions are of the probability of " +
                 in_quotes(saved.additive()->classes()[1]));
  Matrix first;
  rows.read("predicting", [&](const Block& block, const Matrix& x) {
    const bool is_first = first.size() == 0;
    if (is_first) first = x.topRows(1);
    std::vector<Output> outputs;
    if (family == ev::Family::categorical) {
      outputs = outputs_of_classes(*saved.additive(), x);
    } else if (request.subtracts) {
      outputs = outputs_of(difference_from(saved, x, first), request, true);
    } else {
      const auto use = [&](const auto& prediction) {
        outputs = outputs_of(prediction, request, is_probability);
      };
      with_prediction(saved.model, x, Rows(block, rows.shape()), rows.shape(), use, exact,
                      rows.without());
    }
    add_echoes(rows, block, request, outputs);
    std::string header;
    for (const Output& output : outputs)
      header += csv_text(output.name) + (&output == &outputs.back() ? '\n' : ',');
    console.clear_progress();
    print((is_first ? header : "") + csv_rows(outputs, block.rows()));
  });
}

void run_score(const Request& request) {
  Console console;
  const SavedModel saved = model_for(request);
  const std::optional<bool> exact = route_for(saved, request);
  NewRows rows(saved, request, true, console);
  ev::HeldOutScore score(request.level);
  rows.read("scoring", [&](const Block& block, const Matrix& x) {
    add_to_score(score, saved.model, block, x, rows.shape(), console, exact);
  });
  print_score(score, rows.table(), rows.shape().inputs, request, console);
}

}  // namespace command
