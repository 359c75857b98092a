// Joins the steps of reading a table, and puts the file's name in front of their refusals.

#include "command/table/table.hpp"

#include "command/table/input.hpp"
#include "command/table/stream.hpp"

#include <iostream>

namespace command {

using namespace detail;

struct Table::State {
  State(std::string file_name, TableOptions table_options, std::istream* stream)
      : name(std::move(file_name)), options(std::move(table_options)) {
    naming_file([&] {
      input.emplace(stream, name, options.encoding);
      layout = discover_layout(input->source(), options, notices);
    });
  }

  template <class Action>
  std::invoke_result_t<Action> naming_file(const Action& action) const {
    try {
      return action();
    } catch (const TableError& error) {
      throw TableError(name + ": " + error.what());
    }
  }

  Selector selector() { return {layout, notices}; }

  std::vector<std::string> select(Selection chosen) {
    if (!codings.empty()) throw std::logic_error("the columns of a Table are selected once");
    selection = std::move(chosen);
    std::vector<std::string> names;
    for (const std::size_t index : selection.columns) {
      const Column& column = layout.columns[index];
      names.push_back(column.name);
      codings.push_back({column.kind == ColumnKind::flags ? Reading::flag : Reading::number, {}});
    }
    return names;
  }

  std::string name;
  TableOptions options;
  Notices notices;
  std::optional<Input> input;
  Layout layout;
  Selection selection;
  std::vector<Coding> codings;
  std::optional<RowStream> rows;
};

Table::Table(const std::string& path, const TableOptions& options)
    : state_(path == "-" ? std::make_unique<State>("standard input", options, &std::cin)
                         : std::make_unique<State>(path, options, nullptr)) {}

Table::Table(std::istream& stream, std::string name, const TableOptions& options)
    : state_(std::make_unique<State>(std::move(name), options, &stream)) {}

Table::~Table() = default;

const std::string& Table::name() const { return state_->name; }
const std::vector<Column>& Table::columns() const { return state_->layout.columns; }

const Column& Table::column(const std::string& typed) {
  return columns()[state_->naming_file([&] { return state_->selector().find_typed(typed); })];
}

std::vector<std::string> Table::select(const ColumnChoice& choice) {
  return state_->select(state_->naming_file([&] { return state_->selector().for_fit(choice); }));
}

std::vector<std::string> Table::select_saved(const std::vector<std::string>& names,
                                             const std::vector<std::string>& typed) {
  return state_->select(
      state_->naming_file([&] { return state_->selector().by_saved_names(names, typed); }));
}

const Column& Table::selected(std::size_t place) const {
  return columns()[state_->selection.columns[place]];
}
std::vector<Coding>& Table::codings() { return state_->codings; }
const std::vector<Coding>& Table::codings() const { return state_->codings; }

bool Table::read(Block& block) {
  State& state = *state_;
  if (state.codings.empty()) throw std::logic_error("Table::read needs columns to be selected");
  return state.naming_file([&] {
    if (!state.rows) {
      state.rows.emplace(state.input->source(), state.layout, state.selection, state.codings,
                         state.options, state.notices);
    }
    return state.rows->read(block);
  });
}

std::size_t Table::rows_read() const { return state_->rows ? state_->rows->rows_read() : 0; }
std::size_t Table::rows_dropped() const { return state_->rows ? state_->rows->rows_dropped() : 0; }
std::uint64_t Table::bytes_read() const { return state_->input->source().bytes_read(); }
std::optional<std::uint64_t> Table::total_bytes() const { return state_->input->total_bytes(); }
std::vector<std::string> Table::take_notices() { return std::exchange(state_->notices, {}); }

}  // namespace command
