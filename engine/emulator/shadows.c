// Carries shadow lanes through operations, by each one's Flow.
#include "engine/emulator/observer.h"

static const Shadow *input_shadow(const Op *op, const Warp *warp, size_t index) {
  return shadow_row(warp, op->slots[op->outputs + index]);
}

static void write_shadows(const Op *op, const Warp *warp, size_t index, const Shadow *shadows) {
  Shadow *to = shadow_row(warp, op->slots[index]);
  if (warp->active == ALL_LANES)
    memcpy(to, shadows, ROW_BYTES);
  else
    FOR_LANES (lane, warp->active) to[lane] = shadows[lane];
}

void shadows_clear(const Op *op, Warp *warp) {
  static const Shadow clear[WARP_THREADS];
  for (size_t i = 0; i < op->outputs; i++) write_shadows(op, warp, i, clear);
}

static void merge_inputs(const Op *op, const Warp *warp, Shadow *merged) {
  bool keeps_object = op->site->flow == FLOW_POINTER;
  for (size_t i = 0; i < op->inputs; i++) {
    const Shadow *from = input_shadow(op, warp, i);
    for (size_t lane = 0; lane < WARP_THREADS; lane++) {
      Shadow so_far = merged[lane];
      // The difference of two pointers points to nothing.
      uint16_t object = so_far.object && from[lane].object ? 0 : so_far.object | from[lane].object;
      merged[lane] = (Shadow){keeps_object ? object : 0, so_far.unset ? so_far.unset : from[lane].unset};
    }
  }
}

void shadows_propagate(const Op *op, Warp *warp) {
  Flow flow = op->site->flow;
  if (flow == FLOW_MEMORY || !op->outputs) return;
  Shadow result[WARP_THREADS] = {0};
  if (flow == FLOW_SELECT) {
    FOR_LANES (lane, warp->active) {
      result[lane] = input_shadow(op, warp, !input_lane(op, warp, 2, lane))[lane];
      if (!result[lane].unset) result[lane].unset = input_shadow(op, warp, 2)[lane].unset;
    }
  } else if (flow == FLOW_SHUFFLE) {
    shadows_clear(&(Op){.slots = op->slots + 1, .outputs = op->outputs - 1}, warp);
    FOR_LANES (lane, warp->active) result[lane] = input_shadow(op, warp, 0)[warp->shuffled_from[lane]];
    return write_shadows(op, warp, 0, result);
  } else {
    merge_inputs(op, warp, result);
  }
  if (flow == FLOW_ACROSS) {
    Shadow any = {0};
    FOR_LANES (lane, warp->active)
      if (!any.unset) any = result[lane];
    FOR_LANES (lane, warp->active) result[lane] = any;
  }
  for (size_t i = 0; i < op->outputs; i++) write_shadows(op, warp, i, result);
}
