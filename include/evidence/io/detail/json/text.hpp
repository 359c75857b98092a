#pragma once

// Between a document and its text.

#include <evidence/io/detail/file.hpp>
#include <evidence/io/detail/json/field.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <istream>
#include <streambuf>
#include <string>
#include <string_view>
#include <utility>

namespace evidence::detail::json {

/// Follows the brackets of a text that comes in pieces. Copying or printing a document recurses,
/// so deep nesting would overflow the stack.
class DepthLimit {
 public:
  void check(std::string_view piece) {
    for (const char next : piece) {
      if (std::exchange(escaped_, false)) continue;
      if (next == '"') in_string_ = !in_string_;
      if (in_string_) {
        escaped_ = next == '\\';
      } else if (next == ']' || next == '}') {
        --depth_;
      } else if ((next == '[' || next == '{') && ++depth_ > max_depth) {
        fail("arrays and objects may be nested at most ", max_depth, " deep");
      }
    }
  }

 private:
  static constexpr int max_depth = 100;
  std::ptrdiff_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

/// Fills a buffer of the given size as `fread` does, and returns 0 at the end.
using ReadBlock = std::function<std::size_t(char*, std::size_t)>;

/// Hands the parser one block at a time. So the text is never held whole, and a large file that is
/// not JSON is refused at its first wrong byte.
class Blocks : public std::streambuf {
 public:
  explicit Blocks(ReadBlock read) : read_(std::move(read)) {}
  std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  int_type underflow() override {
    const std::size_t count = read_(block_.data(), block_.size());
    if (count == 0) return traits_type::eof();
    bytes_read_ += count;
    depth_.check({block_.data(), count});
    setg(block_.data(), block_.data(), block_.data() + count);
    return traits_type::to_int_type(block_[0]);
  }

  ReadBlock read_;
  std::array<char, 4096> block_{};
  std::uint64_t bytes_read_ = 0;
  DepthLimit depth_;
};

inline Json parse_blocks(ReadBlock read) {
  Blocks blocks(std::move(read));
  if (blocks.sgetc() == Blocks::traits_type::eof()) fail("the file is empty");
  std::istream stream(&blocks);
  const auto parse = [&] {
    return try_catch<Json::out_of_range>(
        [&] { return Json::parse(stream, nullptr, EVIDENCE_EXCEPTIONS != 0); },
        [](const auto& /*error*/) { fail("the file has a number beyond the range of double"); });
  };
  Json document = try_catch<Json::parse_error>(parse, [&](const Json::parse_error& error) {
    const std::uint64_t size = blocks.bytes_read();
    if (error.byte > size) fail("the file is cut short, after ", size, " bytes");
    fail("the file is not JSON: it goes wrong at byte ", error.byte);
  });
  if (document.is_discarded()) fail("the file is cut short, or is not JSON");
  return document;
}

inline Json parse(std::string_view text) {
  return parse_blocks([&](char* block, std::size_t size) {
    const std::size_t count = text.copy(block, size);
    text.remove_prefix(count);
    return count;
  });
}

/// The limit holds for a pipe too, whose size is not known beforehand.
inline Json parse_file(const fs::path& path, std::uint64_t size_limit) {
  const auto require_fits = [&](std::uint64_t size) {
    if (size > size_limit) fail("the file is larger than size_limit, ", size_limit, " bytes");
  };
  const FileAction action("load", path);
  const File file = action.open(path, "rb");
  std::error_code has_no_size;
  if (const auto size = fs::file_size(path, has_no_size); !has_no_size) require_fits(size);
  std::uint64_t total = 0;
  return parse_blocks([&](char* block, std::size_t size) {
    const std::size_t count = std::fread(block, 1, size, file.get());
    action.require_success(std::ferror(file.get()) == 0);
    require_fits(total += count);
    return count;
  });
}

/// Refuses what `parse` would.
inline std::string print(const Json& document) {
  // Bytes that are not UTF-8 are replaced by U+FFFD in one way of printing, and dropped in another.
  const auto dump = [&](Json::error_handler_t way) { return document.dump(-1, ' ', false, way); };
  std::string text = dump(Json::error_handler_t::replace);
  if (text.find("\xEF\xBF\xBD") != std::string::npos &&
      text != dump(Json::error_handler_t::ignore)) {
    fail("the metadata or a group's name has text that is not UTF-8");
  }
  DepthLimit().check(text);
  text += '\n';
  return text;
}

}  // namespace evidence::detail::json
