// The most bandwidth and arithmetic that a GPU gives.
#pragma once

#include "agents/subject.h"

// They are measured once, and kept in the cache. If that fails, or there is no GPU, they are the model's
// nominal ones.
Ceilings ceilings_of(const Subject *subject, const GpuModel *model);
