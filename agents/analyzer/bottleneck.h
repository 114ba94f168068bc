// What limits a launch.
#pragma once

#include "agents/analyzer/loads.h"

// The profile has its loads.
void judge_bottleneck(Arena *arena, Profile *profile);
