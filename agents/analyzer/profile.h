// The last step of a profile, apart from the measuring so that recorded figures can be judged too.
#pragma once

#include "agents/analyzer/census.h"

// The profile has its times, and any counters and stalls. This adds its bottleneck and roofline, and the
// report's findings.
void profile_conclude(Census *census, const Study *study, const Ceilings *ceilings, Profile *profile);
