#pragma once

// Results go to standard output. Notes, warnings and progress go to standard error.

#include "command/table/table.hpp"
#include "command/words.hpp"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <future>
#include <iostream>
#include <utility>

namespace command {

/// Fails if the text cannot be written, as on a full disk.
inline void print(const std::string& text) {
  if (!(std::cout << text << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

/// Shows remarks as they arise, and keeps them for --json. On a terminal, work that lasts also gets
/// a line of progress, which the next output replaces.
class Console {
 public:
  Console() = default;
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { clear_progress(); }

  void note(const std::string& text) { say("note: ", text, notes_); }
  void warn(const std::string& text) { say("warning: ", text, warnings_); }
  const Strings& notes() const { return notes_; }
  const Strings& warnings() const { return warnings_; }

  void pass_on_notices(Table& table) {
    for (const std::string& notice : table.take_notices()) note(notice);
  }

  void progress(const std::string& text) {
    if (!is_terminal_ || Clock::now() < next_update_) return;
    next_update_ = Clock::now() + std::chrono::milliseconds(100);
    std::cerr << erase_line + text;
    shows_progress_ = true;
  }

  void progress(const char* activity, const Table& table) {
    const std::uint64_t total = table.total_bytes().value_or(0);
    progress(concat(
        activity, ": ", count_of(table.rows_read(), "row"),
        total > 0
            ? concat(", ", std::min<std::uint64_t>(100, 100 * table.bytes_read() / total), "%")
            : ""));
  }

  /// The result of `work`, which runs on another thread while this one shows the time it has taken.
  template <class Work>
  auto while_showing(const char* activity, const Work& work) {
    const auto start = Clock::now();
    auto result = std::async(is_terminal_ ? std::launch::async : std::launch::deferred, work);
    while (result.wait_for(std::chrono::milliseconds(200)) == std::future_status::timeout) {
      progress(concat(activity, ": ", (Clock::now() - start) / std::chrono::seconds(1), " s"));
    }
    clear_progress();
    return result.get();
  }

  void clear_progress() {
    if (std::exchange(shows_progress_, false)) std::cerr << erase_line;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr const char* erase_line = "\r\x1b[K";

  void say(const char* label, const std::string& text, Strings& said) {
    if (!add_once(text, said)) return;
    clear_progress();
    std::cerr << label + printable(text) + '\n';
  }

  Strings notes_;
  Strings warnings_;
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  bool shows_progress_ = false;
  Clock::time_point next_update_ = Clock::now() + std::chrono::milliseconds(500);
};

/// While this lives, the first Ctrl-C only asks for a stop. A second ends the program.
class StopRequest {
 public:
  StopRequest() {
    struct sigaction action {};
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    action.sa_handler = [](int /*signal*/) {
      is_made_ = 1;
      constexpr std::string_view text = "\nstopping after this step; Ctrl-C again quits\n";
      [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
    };
    sigaction(SIGINT, nullptr, &before_);
    if (before_.sa_handler != SIG_IGN) sigaction(SIGINT, &action, nullptr);
  }
  StopRequest(const StopRequest&) = delete;
  StopRequest& operator=(const StopRequest&) = delete;
  ~StopRequest() { sigaction(SIGINT, &before_, nullptr); }

  static bool is_made() { return is_made_ != 0; }

 private:
  static inline volatile std::sig_atomic_t is_made_ = 0;
  struct sigaction before_ {};
};

}  // namespace command
