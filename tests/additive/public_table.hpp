#pragma once

// A public table in plain comma-separated text, for fits by the names of its columns.

#include "additive/tables.hpp"
#include "support/shared_data.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace additive_support {

class PublicTable {
 public:
  /// Columns of words are categories, and so are those that are named.
  explicit PublicTable(const std::string& name, const std::vector<std::string>& categories = {}) {
    std::ifstream file(support::shared_file("data/" + name + ".csv"));
    std::vector<std::vector<std::string>> rows;
    for (std::string line; std::getline(file, line);) {
      line.erase(std::remove(line.begin(), line.end(), '"'), line.end());
      std::istringstream cells(line);
      rows.emplace_back();
      for (std::string cell; std::getline(cells, cell, ',');) rows.back().push_back(cell);
    }
    x_.resize(static_cast<Index>(rows.size()) - 1, static_cast<Index>(rows[0].size()));
    for (std::size_t j = 0; j < rows[0].size(); ++j) {
      ev::Input& input = inputs_.emplace_back(ev::Input{rows[0][j]});
      const bool is_category = rows[1][j].find_first_not_of("-0123456789.") != std::string::npos ||
                               rows[1][j].find('-', 1) != std::string::npos ||
                               std::count(categories.begin(), categories.end(), input.name) > 0;
      std::map<std::string, double> codes;
      for (std::size_t i = 1; i < rows.size() && is_category; ++i) codes[rows[i][j]];
      for (auto& [level, code] : codes) {
        code = static_cast<double>(input.levels.size());
        input.levels.push_back(level);
        input.kind = ev::InputKind::category;
      }
      for (std::size_t i = 1; i < rows.size(); ++i)
        x_(static_cast<Index>(i) - 1, static_cast<Index>(j)) =
            is_category ? codes[rows[i][j]] : std::stod(rows[i][j]);
    }
  }

  VectorXd column(const std::string& name) const {
    const auto is_named = [&](const ev::Input& input) { return input.name == name; };
    const Index j = std::find_if(inputs_.begin(), inputs_.end(), is_named) - inputs_.begin();
    return tabulate(x_.rows(), [&](Index i) { return x_(i, j); });
  }

  template <class... Extras>
  Model fit(const std::string& target, const std::string& formula,
            ev::Family family = ev::Family::gaussian, const Extras&... extras) const {
    ev::AdditiveOptions options;
    options.inputs = inputs_;
    options.family = family;
    return ev::fit_additive(ev::parse_terms(formula, inputs_), x_, column(target), options,
                            extras...);
  }

 private:
  MatrixXd x_;
  std::vector<ev::Input> inputs_;
};

}  // namespace additive_support
