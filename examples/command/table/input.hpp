#pragma once

#include "command/table/source.hpp"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>

namespace command::reader {

/// A stream in another encoding, as UTF-8.
class Decoder : std::streambuf {
 public:
  Decoder(std::istream& encoded, const std::string& encoding)
      : encoded_(encoded), encoding_(encoding), iconv_(iconv_open("UTF-8", encoding.c_str())) {
    if (iconv_ == reinterpret_cast<iconv_t>(-1)) {
      refuse("there is no encoding ", in_quotes(encoding), ": try UTF-16 or windows-1252");
    }
    decoded_.exceptions(std::ios::badbit);  // lets the refusals below through
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() override { iconv_close(iconv_); }

  std::istream& stream() { return decoded_; }

 private:
  int_type underflow() override {
    encoded_.read(in_.data() + waiting_, static_cast<std::streamsize>(in_.size() - waiting_));
    if (encoded_.bad()) refuse("reading failed");
    waiting_ += static_cast<std::size_t>(encoded_.gcount());
    if (waiting_ == 0) return traits_type::eof();
    char* from = in_.data();
    char* to = out_.data();
    std::size_t room = out_.size();
    // It stops at the end of either buffer, or at a bad byte, which then comes first next time.
    iconv(iconv_, &from, &waiting_, &to, &room);
    if (from == in_.data()) refuse("this is not ", in_quotes(encoding_), " text: check --encoding");
    std::copy_n(from, waiting_, in_.data());
    setg(out_.data(), out_.data(), to);
    return to == out_.data() ? underflow() : traits_type::to_int_type(out_[0]);
  }

  std::istream& encoded_;
  std::string encoding_;
  iconv_t iconv_;
  std::array<char, 16384> in_{};
  std::array<char, 65536> out_{};
  std::size_t waiting_ = 0;  ///< bytes at the start of `in_`
  std::istream decoded_{this};
};

/// The text of a stream or, if there is none, of the file at a path.
class Input {
 public:
  Input(std::istream* stream, const std::string& path, const std::optional<std::string>& encoding) {
    std::istream& bytes = stream != nullptr ? *stream : open(path);
    source_.emplace(encoding ? decoder_.emplace(bytes, *encoding).stream() : bytes);
  }

  void mark() { source_->mark(total_bytes_ && !decoder_, scratch_); }
  Source& source() { return *source_; }
  /// Known for a regular file.
  std::optional<std::uint64_t> total_bytes() const { return total_bytes_; }

 private:
  std::istream& open(const std::filesystem::path& path) {
    std::error_code error;
    if (std::filesystem::is_directory(path, error)) refuse("this is a folder, not a file");
    file_.open(path, std::ios::binary);
    if (!file_) refuse("cannot open it: ", std::generic_category().message(errno));
    if (const auto size = std::filesystem::file_size(path, error); !error) total_bytes_ = size;
    return file_;
  }

  std::ifstream file_;
  std::fstream scratch_;
  std::optional<std::uint64_t> total_bytes_;
  std::optional<Decoder> decoder_;
  std::optional<Source> source_;
};

}  // namespace command::reader
