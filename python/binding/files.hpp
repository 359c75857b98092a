#pragma once

// The library's file format, behind plain functions so that it is compiled on its own.

#include <evidence/evidence.hpp>
#include <evidence/io/json/options.hpp>

#include <filesystem>
#include <string>
#include <utility>
#include <variant>

namespace binding {

using Model = evidence::Model<double>;
using RelevanceModel = evidence::RelevanceModel<double>;
using AdditiveModel = evidence::AdditiveModel<double>;
using Statistics = evidence::SufficientStatistics<double>;
using Saved = std::variant<Model, RelevanceModel, AdditiveModel, Statistics>;

std::string dumps(const Saved& object);
Saved loads(const std::string& text, const evidence::LoadOptions& options);

/// Metadata goes in and out as JSON text.
void save(const std::filesystem::path& path, const Saved& object, const std::string& metadata);
std::pair<Saved, std::string> load(const std::filesystem::path& path,
                                   const evidence::LoadOptions& options);

}  // namespace binding
