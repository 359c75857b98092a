#pragma once

// The highest point of a costly function of one variable.

#include <algorithm>
#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Narrows a bracket about its highest known point, `best`, by golden sections.
template <class Height>
void climb(const Height& height, double low, double best, double high, long double top,
           double tolerance) {
  constexpr double golden_share = 0.3819660112501051;  // (3 - sqrt 5) / 2
  while (high - low > std::max(tolerance, 8 * std::numeric_limits<double>::epsilon())) {
    const double farther_end = high - best > best - low ? high : low;
    double trial = best + golden_share * (farther_end - best);
    if (const long double value = height(trial); value > top) {
      top = value;
      std::swap(best, trial);
    }
    (trial < best ? low : high) = trial;
  }
}

/// Scans [0, 1], then climbs the three highest of the scan's peaks.
template <class Height>
void scan_and_climb(const Height& height, int grid_points, double tolerance) {
  const auto last = static_cast<std::size_t>(grid_points - 1);
  const auto place = [&](std::size_t i) {
    return static_cast<double>(i) / static_cast<double>(last);
  };
  std::vector<long double> heights;
  for (std::size_t i = 0; i <= last; ++i) heights.push_back(height(place(i)));
  std::vector<std::size_t> peaks;
  for (std::size_t i = 0; i <= last; ++i) {
    if (i > 0 && heights[i] <= heights[i - 1]) continue;
    if (i == last || heights[i] >= heights[i + 1]) peaks.push_back(i);
  }
  std::stable_sort(peaks.begin(), peaks.end(),
                   [&](auto a, auto b) { return heights[a] > heights[b]; });
  peaks.resize(std::min<std::size_t>(peaks.size(), 3));
  for (const std::size_t i : peaks) {
    climb(height, place(i == 0 ? 0 : i - 1), place(i), place(std::min(i + 1, last)), heights[i],
          tolerance);
  }
}

}  // namespace evidence::detail
