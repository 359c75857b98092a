#pragma once

// The constants of learnt noise and of the choice of a transform, each with its reason.

#include <evidence/detail/types.hpp>

namespace evidence::detail::noise_rules {

/// In nats on the left-out rows. A richer noise, or another scale, must win by more than chance.
inline constexpr double margin = 2;
/// A fiftieth of a nat for each row is far less than another sample would change the score by.
inline constexpr double tolerance = 0.02;
/// In nats a row: what amounts must win by, for whole numbers to go without a probability each.
inline constexpr double lead_of_counts = 0.05;
inline constexpr int most_rounds = 30;
/// With more columns than this a fit takes seconds. So there is one round, in which the priors only
/// step, and only so many rows are left out.
inline constexpr Index dear_columns = 800;
inline constexpr Index rows_if_dear = 4000;

/// Below 2 degrees of freedom the variance is infinite, and by 100 Student's t is as good as
/// normal.
inline constexpr double least_freedom = 2.1;
inline constexpr double most_freedom = 100;
/// Weights from heavier tails than this let a flexible mean side with the rows that happen to
/// agree. It is also the lightest tail that a table with wild rows can be trusted to have.
inline constexpr double weighing_freedom = 8;
/// While discounting still gains this many nats a row, wild rows are bending the mean.
inline constexpr double bent = 0.5;

/// In the fit of the mean, no row counts as noisier than twice the even fit's deviation.
inline constexpr double ceiling = 4;
/// No row's squared scale falls below this share of the typical one.
inline constexpr double least_share = 1e-4;
/// The noise's size has terms for at most so many inputs, and for factors of so many levels.
inline constexpr Index most_inputs = 30;
inline constexpr Index most_levels = 50;

/// Four normals give skew, heavy tails and a spike. None is under a tenth of the scale wide.
inline constexpr Index most_parts = 4;
inline constexpr double least_part = 0.01;
inline constexpr Index rows_for_shape = 4000;
/// The widest part rests on few rows, so each has the tails of this many degrees of freedom.
inline constexpr double part_freedom = 30;

/// Wild rows lie beyond a gap in the residuals' sizes of at least this ratio, and one that the tail
/// below it would leave by chance less than once in e^6.
inline constexpr double wild_ratio = 2.5;
inline constexpr double wild_surprise = 6;
/// Few rows overstate a tail's slope, and no noise of finite variance leaves a gap of this ratio.
inline constexpr double surely_wild_ratio = 20;
/// With fewer rows, a better scale cannot be told from chance; nor a bound at 0, with under twice
/// as many.
inline constexpr Index fewest_rows = 10;
/// Up to this many rows, one wild row can rule a fit.
inline constexpr Index few_rows = 100;

/// No scale draws in a spike at 0, so none is tried if over this share of the targets are 0.
inline constexpr double most_zeros = 0.2;
/// A scale is tried again on the chosen terms, if those have at most so many columns.
inline constexpr Index most_retried_columns = 400;
/// The trials of scales take at most so many rows, and about so many multiply-adds a pass.
inline constexpr Index trial_rows = 3000;
inline constexpr double trial_work = 3e8;

}  // namespace evidence::detail::noise_rules
