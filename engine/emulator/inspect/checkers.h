// The checkers, as the inspector calls them.
#pragma once

#include "engine/emulator/inspect/reports.h"

// ---- bounds.c

// For lanes that lie in their stretch of memory: those that lie outside the variable that their pointer came
// from.
Mask bounds_check_objects(Inspector *inspector, const Visit *visit);
// For any one lane. Returns whether it may go ahead, and then fills in where it lands.
bool bounds_check_lane(Inspector *inspector, Visit *visit, unsigned lane);

// ---- races.c

void races_check(Inspector *inspector, const Visit *visit, Spot *spot);
void races_land(void *inspector, const Warp *warp, const PendingCopy *copy, Mask lanes);

// ---- values.c

// Reports addresses that are unset, and returns their lanes.
Mask values_check_addresses(Inspector *inspector, const Warp *warp, const Access *access);
// Moves shadows between the registers and the memory.
void values_move(Inspector *inspector, const Visit *visit);
// Gives these lanes' outputs the shadow.
void values_give(Inspector *inspector, const Warp *warp, const Access *access, Mask lanes, Shadow shadow);
// An unset value has come to matter.
void values_sink(Inspector *inspector, const Warp *warp, unsigned lane, Spot *spot, Shadow shadow, Sink sink);
bool values_cancel(void *inspector, const Op *op);
Shadow values_use_unset(void *state, const Warp *warp, const Op *op, unsigned lane);
Shadow values_read_absent(void *state, const Warp *warp, const Op *op, unsigned lane, unsigned from);
Shadow values_not_finite(void *state, const Warp *warp, const Op *op, unsigned lane, bool is_nan,
                         Shadow before);

// ---- branches.c

void branches_check(Inspector *inspector, const Warp *warp, const Op *op);
// Whether a thread can get from the first to the second, and not back.
bool branches_lead_past(Inspector *inspector, const Spot *first, const Spot *second);

// ---- meetings.c

void meetings_check_collective(Inspector *inspector, const Warp *warp, const Op *op);
void meetings_stall(void *inspector, const Warp *warp, const Op *op);
void meetings_arrive(void *state, const Warp *warp, uint32_t threads);
void meetings_release(void *state, const Block *block, int number);
