#pragma once

// Every constant of the automatic choice of terms, with its reason. Prices are in nats.

#include <evidence/detail/types.hpp>

#include <algorithm>
#include <cmath>

namespace evidence::detail::choosing {

/// What a term must add to the log evidence, as one of so many that were tried. A useless term
/// passes 3 about once in a hundred tries, and the best of n gains about ln(n) / 2 more by chance.
inline double price(std::size_t tried = 1) { return 3 + std::log(static_cast<double>(tried)) / 2; }

/// An input's own term is expected, and so need only not vanish.
inline constexpr double price_of_main = 0.05;

/// Most series have swings, so a fade need only pay for its range.
inline constexpr double price_of_fade = 1;

/// Laplace's evidence understates a flexible model of yes or no. So its surface pays the plain
/// price alone, and on a small table one that has no tuned widths may even lose a little.
inline constexpr double price_of_plain_surface_for_classes = -1;

/// The columns that terms beside a surface may bring a model to. A fit then takes about a second.
inline constexpr Index column_budget = 1500;

/// The candidates that are judged together have about this many columns, and no product has more.
inline constexpr Index columns_of_batch = 600;

/// A smooth has two alphas to fit. With fewer rows than this for each number, or more numbers than
/// that, the numbers share one prior on their slopes, and a smooth must pay its price.
inline constexpr Index rows_per_smooth = 12;
inline constexpr Index most_smooths = 64;

/// Smooths start at their usual size while together they take no more columns than this.
inline constexpr Index columns_of_smooths = 320;
inline constexpr Index least_smooth_size = 8;

/// On fewer rows than this, the best of many curves fits chance well enough to pay any price.
inline constexpr Index rows_to_screen = 32;

/// The inputs that add most are tried in products, which then number 120, and in a surface.
inline constexpr Index most_in_products = 16;
inline constexpr Index most_in_surface = 24;

/// In a product, a number with no more values than a day has hours gets a step for each.
inline constexpr Index most_steps = 24;

/// From this many levels on, a factor is tried with lines. Among fewer a correlation cannot pay.
inline constexpr Index many_levels = 10;

/// Few rows share a level of a larger category, so it cannot bring them near on a surface.
inline constexpr Index most_levels_in_surface = 30;

/// A row is wild if its left-out residual is this many typical ones. Gaussian noise gives that once
/// in 500 million rows. If more than a share of the rows are so far out, that is the noise's shape.
inline constexpr double wild_residual = 6;
inline constexpr double share_of_wild_rows = 0.02;

/// A walk or a fade on this many knots follows two years of days.
inline constexpr Index knots_of_series = 600;

/// The rows of the Gaussian process that finds a surface's widths. A step costs their cube.
inline Index rows_for_widths(Index rows) {
  return std::min<Index>(std::lround(20 * std::sqrt(static_cast<double>(rows))), 1500);
}

/// The prior deviation of the widths' logarithms, which keeps few rows from fitting them to chance.
inline constexpr double spread_of_widths = 1.5;

/// An input along which a surface is this many deviations wide has no say in it.
inline constexpr double idle_width = 30;

/// In standard deviations, how far beyond chance the residuals must differ over a grid of two
/// inputs for a fine surface to be tried. Chance passes 5 in none of 120 pairs.
inline constexpr int least_detail = 5;

/// In deviations, the width of a fine surface that could not be tuned.
inline constexpr double fine_width = 0.3;

/// The bumps that a surface needs for all the rows, if on `tried` of them it has gamma effective
/// parameters. A rough function's gamma grows nearly as the rows' root, and each wants a few bumps.
inline Index bumps_wanted(double gamma, Index tried, Index rows) {
  const double growth = std::pow(static_cast<double>(rows) / static_cast<double>(tried), 0.6);
  return std::lround(std::max(3 * gamma * growth, 100.0) / 10) * 10;
}

/// Bumps are dear, so a surface must also add this much for each row, which is 0.3% of the RMSE.
inline constexpr double price_of_surface_per_row = 0.003;

/// And it gets them by what it added on trial: 360 for a hundredth of a nat a row.
inline Index bumps_earned(double gain, Index rows) {
  return std::lround(360 * std::sqrt(100 * gain / static_cast<double>(rows)));
}

/// For all surfaces together. A pass costs rows x bumps^2, which is held to a few seconds.
inline Index most_bumps(Index rows) {
  return std::lround(std::clamp(std::sqrt(3e10 / static_cast<double>(rows)), 200.0, 2000.0));
}

/// A surface is judged at no more than this size. A larger one adds more still.
inline constexpr Index size_on_trial = 400;

}  // namespace evidence::detail::choosing
