#pragma once

// A model in the library's format, with what `predict` needs of its table under metadata.command.

#include "command/rows.hpp"

#include <evidence/fit_additive.hpp>
#include <evidence/fit_relevance.hpp>

#include <variant>

namespace command {

using Model = ev::Model<double>;
using RelevanceModel = ev::RelevanceModel<double>;
using AdditiveModel = ev::AdditiveModel<double>;
using AnyModel = std::variant<Model, RelevanceModel, AdditiveModel>;

/// All are empty for a model that another program saved.
struct SavedColumns {
  std::vector<ev::Input> inputs = {};  ///< their names, ranges and units
  /// The columns of --target, --weights, --exposure and --trials, and the --date-format.
  std::optional<std::string> target = {}, precisions = {}, exposure = {}, trials = {},
                             date_format = {};
  std::optional<double> typical_precision = {};  ///< which only format version 1 keeps here
};

struct SavedModel {
  AnyModel model;
  SavedColumns columns = {};

  const AdditiveModel* additive() const { return std::get_if<AdditiveModel>(&model); }
  Index input_size() const {
    return std::visit([](const auto& any) { return any.input_size(); }, model);
  }
  double typical_precision() const {
    return columns.typical_precision.value_or(
        std::visit([](const auto& any) { return any.typical_precision(); }, model));
  }
};

void save_model(const SavedModel& saved, const std::string& path);
SavedModel load_model(const std::string& path);

}  // namespace command
