#pragma once

#include "command/table/table.hpp"

#include <evidence/io/detail/file.hpp>

namespace command {

/// Blocks kept in a temporary file that has no name, so that a pipe can be read again.
class BlockSpool {
 public:
  BlockSpool() : file_(std::tmpfile()) { action_.require_success(file_ != nullptr); }

  void write(const Block& block) {
    const std::size_t shape[] = {block.rows(), block.width};
    action_.require_success(put(shape, 2) && put(block.lines.data(), block.rows()) &&
                            put(block.values.data(), block.values.size()));
  }

  void rewind() { action_.require_success(std::fseek(file_.get(), 0, SEEK_SET) == 0); }

  bool read(Block& block) {
    std::size_t shape[2] = {};
    if (!get(shape, 2)) {
      action_.require_success(std::feof(file_.get()) != 0);
      return false;
    }
    block.width = shape[1];
    block.lines.resize(shape[0]);
    block.values.resize(shape[0] * shape[1]);
    action_.require_success(get(block.lines.data(), block.rows()) &&
                            get(block.values.data(), block.values.size()));
    return true;
  }

 private:
  template <class Item>
  bool put(const Item* items, std::size_t count) {
    return std::fwrite(items, sizeof(Item), count, file_.get()) == count;
  }

  template <class Item>
  bool get(Item* items, std::size_t count) {
    return std::fread(items, sizeof(Item), count, file_.get()) == count;
  }

  evidence::detail::FileAction action_{"keep the input in", "a temporary file"};
  evidence::detail::File file_;
};

}  // namespace command
