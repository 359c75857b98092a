// Any bytes give either a TableError or well-formed blocks. The first two choose the options.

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
  return options;
}

void require(bool condition) {
  if (!condition) std::abort();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return 0;
  std::istringstream stream(std::string(data + 2, data + size));
  try {
    command::Table table(stream, "fuzz", options_from(data[0] + 256U * (data[1] / 2U)));
    const auto names = data[1] % 2 == 0 ? table.select({"1", {}, {}}) : table.select_saved({"x"});
    std::size_t previous_line = 0;
    for (command::Block block; table.read(block);) {
      require(block.width == names.size() && block.values.size() == block.rows() * block.width);
      for (const double value : block.values) require(std::isfinite(value));
      for (const std::size_t line : block.lines) require(std::exchange(previous_line, line) < line);
    }
    require(table.rows_read() > 0 && table.bytes_read() == size - 2);
  } catch (const command::TableError& error) {
    require(std::string_view(error.what()).substr(0, 6) == "fuzz: ");
  }
  return 0;
}
