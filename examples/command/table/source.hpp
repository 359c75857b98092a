#pragma once

#include "command/table/table.hpp"
#include "command/table/text.hpp"

#include <cstdint>
#include <fstream>

namespace command::reader {

/// The position just after the line end (LF, CRLF or CR) at `position`.
inline const char* after_line_end(const char* position, const char* end) {
  return position + (*position == '\r' && position + 1 != end && position[1] == '\n' ? 2 : 1);
}

/// A window of whole lines that moves over a stream.
class Source {
 public:
  explicit Source(std::istream& stream) : stream_(&stream) {
    extend();
    std::string_view start(buffer_.data(), std::min<std::size_t>(filled_, 4096));
    if (starts_with(start, "\xFF\xFE") || starts_with(start, "\xFE\xFF")) {
      refuse("the file is UTF-16 text: give --encoding UTF-16");
    }
    if (contains(start, '\0')) {
      refuse("the file is not plain text: save a workbook as CSV, unpack an archive, or give ",
             "--encoding, such as UTF-16LE");
    }
    if (strip_prefix(start, "\xEF\xBB\xBF")) consume(3, 0);
  }

  /// Empty, or ends with a line end, so that a scan within a line needs no other bound.
  std::string_view text() const { return {buffer_.data() + begin_, end_ - begin_}; }
  /// The number, from 1, of the first line of `text()`.
  std::size_t line() const { return line_; }
  /// Whether `text()` runs to the end of the stream.
  bool is_last() const { return is_last_; }
  std::uint64_t bytes_read() const { return bytes_read_; }

  void consume(std::size_t bytes, std::size_t lines) {
    begin_ += bytes;
    line_ += lines;
  }

  /// Consumes up to `count` lines.
  void skip_lines(std::size_t count) {
    for (; count > 0; --count) {
      if (text().empty()) extend();
      const std::string_view lines = text();
      if (lines.empty()) return;
      const char* const next =
          after_line_end(&lines[lines.find_first_of("\r\n")], lines.data() + lines.size());
      consume(static_cast<std::size_t>(next - lines.data()), 1);
    }
  }

  /// Adds at least one line to `text()`, unless the stream has ended.
  void extend() {
    if (is_last_) return;
    if (begin_ > 0) std::copy(buffer_.data() + begin_, buffer_.data() + filled_, buffer_.data());
    filled_ -= begin_;
    end_ -= begin_;
    begin_ = 0;
    for (const std::size_t old_end = end_; end_ == old_end && !is_last_;) read_chunk();
  }

  /// Lets `rewind` come back to the start of `text()`. The rest of a stream that cannot seek is
  /// first copied into `scratch`.
  void mark(bool can_seek, std::fstream& scratch) {
    mark_ = {is_last_ ? begin_ : bytes_read_ - (filled_ - begin_), line_, is_last_};
    if (is_last_ || can_seek) return;
    open_scratch(scratch);
    scratch.write(&buffer_[begin_], static_cast<std::streamsize>(filled_ - begin_));
    while (stream_->read(buffer_.data(), static_cast<std::streamsize>(buffer_.size())).gcount() > 0)
      scratch.write(buffer_.data(), stream_->gcount());
    if (stream_->bad() || !scratch.flush())
      refuse("cannot copy it to a temporary file: see TMPDIR");
    stream_ = &scratch;
    mark_.offset = 0;
    rewind();
  }

  void rewind() {
    line_ = mark_.line;
    begin_ = mark_.offset;
    if (mark_.is_in_buffer) return;
    stream_->clear();
    stream_->seekg(static_cast<std::streamoff>(bytes_read_ = mark_.offset));
    begin_ = end_ = filled_ = 0;
    is_last_ = false;
  }

 private:
  struct Mark {
    std::uint64_t offset = 0;
    std::size_t line = 0;
    bool is_in_buffer = false;
  };

  static constexpr std::size_t chunk_bytes = 2 * mebibyte;

  void read_chunk() {
    const std::size_t old_size = filled_;
    // A first small read spares small files the cost of a large buffer.
    const std::size_t wanted = bytes_read_ == 0 ? chunk_bytes / 32 : chunk_bytes;
    buffer_.resize(std::max(buffer_.size(), filled_ + wanted + 1));
    stream_->read(&buffer_[filled_], static_cast<std::streamsize>(wanted));
    if (stream_->bad()) refuse("reading failed after ", bytes_read_, " bytes");
    const auto count = static_cast<std::size_t>(stream_->gcount());
    filled_ += count;
    bytes_read_ += count;
    is_last_ = count < wanted;
    if (is_last_) {
      if (filled_ > 0 && !is_line_end(buffer_[filled_ - 1])) buffer_[filled_++] = '\n';
      end_ = filled_;
      return;
    }
    // A final CR may be half of a CRLF, so it waits for the next chunk.
    std::size_t last = filled_ - (buffer_[filled_ - 1] == '\r' ? 1 : 0);
    const std::size_t first = old_size > end_ ? old_size - 1 : old_size;
    while (last > first && !is_line_end(buffer_[last - 1])) --last;
    if (last > first) end_ = last;
    if (filled_ - end_ > max_line_bytes) {
      refuse("a line is longer than the limit of ", max_line_bytes / mebibyte, " MiB");
    }
  }

  std::istream* stream_;
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t filled_ = 0;
  std::size_t line_ = 1;
  std::uint64_t bytes_read_ = 0;
  bool is_last_ = false;
  Mark mark_;
};

}  // namespace command::reader
