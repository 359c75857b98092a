#pragma once

// The entry points of each header that is first included after this one are compiled here. A part
// of the library includes the headers of the parts before it, then this, and then its own.

#include <evidence/detail/build.hpp>

#undef EVIDENCE_ENTRY_POINT
#define EVIDENCE_ENTRY_POINT(...) template __VA_ARGS__
