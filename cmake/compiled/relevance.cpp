// The second part of evidence::compiled: an alpha for each group or weight.

#include <evidence/fit.hpp>

#include "define_entry_points.hpp"

#include <evidence/fit_relevance.hpp>
