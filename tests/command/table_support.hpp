#pragma once

#include "command/table/table.hpp"
#include "support/catch.hpp"

#include <sstream>
#include <string>
#include <vector>

namespace table_support {

using Names = std::vector<std::string>;
using Values = std::vector<double>;

struct Contents {
  Names names;
  Values values;
  std::vector<std::size_t> lines;
  std::size_t dropped = 0;
  std::string notices;
};

inline Contents drain(command::Table& table, Names names) {
  Contents contents;
  contents.names = std::move(names);
  for (command::Block block; table.read(block);) {
    contents.values.insert(contents.values.end(), block.values.begin(), block.values.end());
    contents.lines.insert(contents.lines.end(), block.lines.begin(), block.lines.end());
  }
  contents.dropped = table.rows_dropped();
  for (const std::string& notice : table.take_notices()) contents.notices += notice + '\n';
  return contents;
}

inline Contents read(const std::string& text, const std::string& target = "y",
                     command::TableOptions options = {}, const Names& inputs = {}) {
  options.wanted = inputs;
  options.wanted.push_back(target);
  std::istringstream stream(text);
  command::Table table(stream, "data.csv", options);
  return drain(table, table.select({target, inputs, {}}));
}

/// The default options with one of them set.
template <class Member, class Value>
command::TableOptions with(Member command::TableOptions::*member, Value value) {
  command::TableOptions options;
  options.*member = value;
  return options;
}

inline command::TableOptions dropping() { return with(&command::TableOptions::drop_missing, true); }

}  // namespace table_support

#define CHECK_REFUSED(expression, text) CHECK_THROWS_SAYING(expression, command::TableError, text)
