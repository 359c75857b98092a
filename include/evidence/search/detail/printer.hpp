#pragma once

// What the reports of all kinds of model share.

#include <evidence/search/warning.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <ostream>
#include <sstream>
#include <string>
#include <vector>

namespace evidence::detail {

/// Writes labelled lines and warnings. Numbers follow the stream's own format.
class Printer {
 public:
  explicit Printer(std::ostream& out, std::size_t label_width = 14)
      : out_(&out), label_width_(label_width) {}

  template <class... Parts>
  void line(const std::string& label, const Parts&... parts) {
    *out_ << label << std::string(label_width_ - std::min(label_width_ - 1, label.size()), ' ');
    (*out_ << ... << parts) << '\n';
  }

  template <class Scalar>
  void noise(Scalar beta) {
    line("beta", beta, " (noise deviation ", 1 / std::sqrt(beta), ")");
  }

  /// Breaks each at spaces, into lines of at most 80 characters.
  void warnings(const std::vector<Warning>& found) {
    for (const Warning& warning : found) {
      std::istringstream words(warning.text());
      std::size_t used = 0;
      *out_ << "  !";
      for (std::string word; words >> word; used += word.size() + 1) {
        if (used + word.size() > 76) {
          *out_ << "\n   ";
          used = 0;
        }
        *out_ << ' ' << word;
      }
      *out_ << '\n';
    }
  }

 private:
  std::ostream* out_;
  std::size_t label_width_;
};

inline Warning not_converged(int iterations, const char* advice) {
  return {WarningKind::not_converged, text_of("Not converged after ", iterations, " iterations."),
          advice};
}

}  // namespace evidence::detail
