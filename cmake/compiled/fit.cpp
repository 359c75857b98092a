// The first part of evidence::compiled: statistics, and the fit of one alpha.

#include "define_entry_points.hpp"

#include <evidence/fit.hpp>
