// The observer that runs all the checkers. A process has one at a time.
#pragma once

#include "engine/device/machine.h"
#include "engine/emulator/observer.h"

// The inspection must outlive it.
const Observer *inspector_begin(const Inspection *inspection);
// The host has given these bytes values.
void inspector_note_set(const Allocation *allocation, uint64_t offset, uint64_t bytes);
// See Machine.
void inspector_examine(Arena *arena, const CompareArguments *values, bool is_checked, Blame *blame);
bool inspector_end(Arena *arena, Hazards *hazards);
