#pragma once

// The whole core library. The headers under io/ have dependencies of their own, and are opt-in.

#include <evidence/additive/input_effects.hpp>
#include <evidence/basis/bases.hpp>
#include <evidence/compare.hpp>
#include <evidence/fit.hpp>
#include <evidence/fit_additive.hpp>
#include <evidence/fit_glm.hpp>
#include <evidence/fit_relevance.hpp>
#include <evidence/inspect.hpp>
#include <evidence/model.hpp>
#include <evidence/posterior/integral/hyperparameter_laplace.hpp>
#include <evidence/posterior/integral/weight_laplace.hpp>
#include <evidence/posterior/online.hpp>
#include <evidence/posterior/posterior.hpp>
#include <evidence/search/maximizer.hpp>
#include <evidence/statistics/spectrum.hpp>
#include <evidence/statistics/sufficient_statistics.hpp>
#include <evidence/tune.hpp>
