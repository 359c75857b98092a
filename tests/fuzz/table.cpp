// Any bytes give either a TableError or well-formed blocks. The first three choose the options.

#include "command/table/table.cpp"  // the fuzzer is built from this one file

#include <cstdint>
#include <cstdlib>
#include <sstream>

namespace {

command::TableOptions options_from(unsigned bits) {
  command::TableOptions options;
  const auto take = [&bits](unsigned choices) {
    return std::exchange(bits, bits / choices) % choices;
  };
  options.drop_missing = take(2) == 1;
  if (const unsigned choice = take(3)) options.header = choice == 1;
  if (const unsigned choice = take(3)) options.row_labels = choice == 1;
  if (const unsigned choice = take(3)) options.decimal = choice == 1 ? '.' : ',';
  if (const unsigned choice = take(4)) options.skip = choice - 1;
  if (const unsigned choice = take(5)) options.delimiter = std::string_view(",; \t")[choice - 1];
  options.needs_every_row = take(2) == 1;
  options.takes_text = take(2) == 1;
  if (take(2) == 1) options.wanted = {"x"};
  if (take(2) == 1) options.date_format = "%d/%m/%Y";
  if (take(4) == 1) options.encoding = "UTF-16";
  return options;
}

void require(bool condition) {
  if (!condition) std::abort();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 3) return 0;
  std::istringstream stream(std::string(data + 3, data + size));
  try {
    const command::TableOptions options =
        options_from(data[0] + 256U * (data[1] + 256U * (data[2] / 8U)));
    command::Table table(stream, "fuzz", options);
    const auto names = data[2] % 2 == 0 ? table.select({"1", {}, {}}) : table.select_saved({"x"});
    if (const auto use = static_cast<evidence::Use>(data[2] / 2 % 4); use != evidence::Use::none)
      table.survey(std::vector(names.size(), use), [] {});
    std::size_t previous_line = 0;
    for (command::Block block; table.read(block);) {
      require(block.width == names.size() && block.values.size() == block.rows() * block.width);
      for (const double value : block.values) require(std::isfinite(value));
      for (const std::size_t line : block.lines) require(std::exchange(previous_line, line) < line);
    }
    require(table.rows_read() > 0 && (options.encoding || table.bytes_read() == size - 3));
  } catch (const command::TableError& error) {
    require(std::string_view(error.what()).substr(0, 6) == "fuzz: ");
  }
  return 0;
}
