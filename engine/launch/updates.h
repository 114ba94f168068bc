// Finds where a reference that assigns would go wrong by running in parallel, since the kernel would get the
// blame for it.
#pragma once

#include "engine/launch/reference.h"

// Gives the elements that several passes may add to or set bits in, which must be updated atomically. Fails
// on an update that cannot be made safe, or that starts from no value.
bool updates_find_shared(Scope *scope, const Problem *problem, const Expectation *expectation, Spans *shared);
