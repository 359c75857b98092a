// Joins the steps of reading a table, and puts the file's name in front of their refusals.

#include "command/table/table.hpp"

#include "command/table/input.hpp"
#include "command/table/stream.hpp"

#include <unistd.h>

#include <iostream>

namespace command {

using namespace reader;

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
      evidence::Input numbers{column.name};
      numbers.unit = column.sign;
      codings.push_back({evidence::ColumnEncoder(std::move(numbers))});
    }
    return names;
  }

  RowStream& stream(std::vector<evidence::ColumnSurvey>* surveys = nullptr) {
    return rows.emplace(input->source(), layout, selection, codings, surveys, options, notices);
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
                                             const std::vector<std::string>& typed,
                                             const std::vector<std::string>& copied) {
  auto found = state_->select(state_->naming_file([&] {
    Selection selection = state_->selector().by_saved_names(names, typed);
    for (const std::string& column : copied)
      selection.columns.push_back(state_->selector().find_typed(column));
    return selection;
  }));
  for (std::size_t place = found.size() - copied.size(); place < found.size(); ++place)
    state_->codings[place].is_copied = true;
  return found;
}

const Column& Table::selected(std::size_t place) const {
  return columns()[state_->selection.columns[place]];
}
std::vector<Coding>& Table::codings() { return state_->codings; }
const std::vector<Coding>& Table::codings() const { return state_->codings; }

bool Table::read(Block& block) {
  State& state = *state_;
  if (state.codings.empty()) throw std::logic_error("Table::read needs columns to be selected");
  return state.naming_file([&] { return (state.rows ? *state.rows : state.stream()).read(block); });
}

void Table::survey(const std::vector<evidence::Use>& uses, const std::function<void()>& progress) {
  State& state = *state_;
  state.naming_file([&] {
    std::vector<evidence::ColumnSurvey> surveys;
    for (std::size_t place = 0; place < uses.size(); ++place) {
      surveys.emplace_back(selected(place).name, uses[place], state.layout.decimal.value_or('.'));
      const bool is_unread_date =
          selected(place).kind == ColumnKind::text && likely_date_format(selected(place).example);
      if (uses[place] == evidence::Use::quantity && is_unread_date) {
        check_reading(state.layout, state.selection.columns[place], {"", evidence::InputKind::date},
                      state.notices);
      }
    }
    state.input->mark();
    RowStream& rows = state.stream(&surveys);
    for (Block block; rows.read(block);) progress();
    state.rows.reset();
    state.input->source().rewind();
    for (std::size_t place = 0; place < uses.size(); ++place) {
      state.codings[place].encoder = evidence::ColumnEncoder(surveys[place].input());
      for (std::string& note : surveys[place].notes()) state.notices.push_back(std::move(note));
    }
  });
}

void open_scratch(std::fstream& file) {
  std::string path = std::filesystem::temp_directory_path() / "evidence-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0)
    throw std::system_error(errno, std::generic_category(), "cannot make " + path);
  file.open(path, std::ios::in | std::ios::out | std::ios::binary);
  unlink(path.c_str());
  close(descriptor);
}

std::size_t Table::rows_read() const { return state_->rows ? state_->rows->rows_read() : 0; }
std::size_t Table::rows_dropped() const { return state_->rows ? state_->rows->rows_dropped() : 0; }
std::uint64_t Table::bytes_read() const { return state_->input->source().bytes_read(); }
std::optional<std::uint64_t> Table::total_bytes() const { return state_->input->total_bytes(); }
std::vector<std::string> Table::take_notices() { return std::exchange(state_->notices, {}); }

}  // namespace command
