#pragma once

// Runs gnuplot, with no shell between.

#include "utf8.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

extern char** environ;

namespace plot::gnuplot {

/// A gnuplot string that can only be text, as every byte is written in octal. Control characters
/// become spaces.
inline std::string literal(const std::string& text) {
  std::string result = "\"";
  for (const char letter : as_utf8(text)) {
    const auto byte = static_cast<unsigned char>(letter);
    const int shown = byte < ' ' || byte == 127 ? ' ' : byte;
    result += '\\';
    for (const int shift : {6, 3, 0}) result += static_cast<char>('0' + ((shown >> shift) & 7));
  }
  return result + '"';
}

/// A file without a name, which vanishes when it is closed.
class Spool {
 public:
  explicit Spool(const std::string& text = "") : file_(std::tmpfile()) {
    if (!file_ || std::fputs(text.c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0) {
      throw std::runtime_error("cannot write a temporary file for gnuplot");
    }
    std::rewind(file_.get());
  }

  int descriptor() const { return fileno(file_.get()); }

  std::string contents() const {
    std::rewind(file_.get());
    std::string text;
    for (int byte; (byte = std::fgetc(file_.get())) != EOF;) text += static_cast<char>(byte);
    return text;
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  std::unique_ptr<std::FILE, Close> file_;
};

/// What gnuplot writes when given this script, or nothing if it is not installed.
inline std::optional<std::string> run_gnuplot(const std::string& script) {
  const Spool input(script);
  const Spool output;
  const Spool errors;
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, input.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&streams, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, errors.descriptor(), STDERR_FILENO);
  std::string program = "gnuplot";
  std::string no_startup_files = "--default-settings";
  char* const arguments[] = {program.data(), no_startup_files.data(), nullptr};
  pid_t child = 0;
  const int refusal = posix_spawnp(&child, program.c_str(), &streams, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&streams);
  if (refusal != 0) return std::nullopt;

  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (status != 0) throw std::runtime_error("gnuplot failed: " + errors.contents());
  return output.contents();
}

}  // namespace plot::gnuplot
