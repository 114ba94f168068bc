// Which of a warp's diverged lanes run next, and where they wait for each other.
#pragma once

#include "engine/emulator/warp.h"

static inline void paths_add(Warp *warp, Path path) {
  if (path.lanes) warp->paths[warp->path_count++] = path;
}

// Takes out the ready path that is earliest in the code, joined by any that are at the same place. It may run
// on until it reaches `rival` in its frame. False if none is ready.
bool paths_take_earliest(Warp *warp, Path *path, const Op **rival);
// Whether the running path has all the lanes that its collective operation names.
bool paths_has_members(const Warp *warp, const Op *op);
// Runs a collective operation for the active lanes.
void paths_run_collective(const Op *op, Warp *warp);
// Runs the collectives, and arrives at the barrier, that no longer lack a lane.
void paths_resolve_waits(Warp *warp);
