// Calls and returns.
#pragma once

#include "engine/emulator/warp.h"

// The kernel's own frame.
Frame *frame_start(Warp *warp, Mask lanes);
// The frame for `lanes` of the running path to call `callee` in, with their arguments copied in.
Frame *frame_call(Warp *warp, const Op *call, const Function *callee, Mask lanes);
// The local address of `bytes` more in the running frame, of which the lane has `allocated` so far.
uint32_t frame_allocate(Warp *warp, const Op *op, unsigned lane, uint64_t bytes, uint32_t alignment,
                        uint64_t *allocated);
// Copies the results of the running path's call out.
void frame_return(Warp *warp);
// The lanes have left it. It is freed once all have.
void frame_leave(Warp *warp, Frame *frame, Mask lanes);
