// Stall samples, gathered by source line and put in words.
#pragma once

#include "agents/report.h"
#include "engine/compiler/cubin.h"

void stalls_by_line(Arena *arena, const Source *source, const CodeLines *code, StallSamples samples,
                    Profile *profile);
// The share of the kernel's samples in which this line, or any if it is NULL, waited for one of the
// space-separated `reasons`.
double stalls_share(const Profile *profile, const LineStalls *only, const char *reasons);
// What a warp with this stall reason is waiting for.
const char *stall_meaning(const char *reason);
