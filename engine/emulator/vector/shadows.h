// Runs operations with their shadows. Nearly all have inputs that are set, and only pass on a pointer's
// object.
#pragma once

#include "engine/emulator/observer.h"
#include "engine/emulator/vector/rows.h"

// False if some lane's input is unset, or has an origin.
LANE bool carry_plainly(const Op *op, const Warp *warp, Flow flow) {
  ROW_OF(Shadow, all) = {0};
  ROW_OF(Shadow, objects) = {0};
  for (size_t i = 0; i < op->inputs; i++) {
    const Shadow *from = input_shadows(op, warp, i);
    EACH_LANE (lane) all[lane] |= from[lane];
  }
  if (has_any_bit(all)) {
    if (LANES_WHERE(all[lane] > OBJECT_BITS) & warp->active) return false;
    if (flow == FLOW_SELECT)
      blend_rows(objects, *(const Mask *)input(op, warp, 2), input_shadows(op, warp, 0),
                 input_shadows(op, warp, 1), sizeof *objects);
    for (size_t i = 0; keeps_object(flow) && i < op->inputs; i++) {
      const Shadow *from = input_shadows(op, warp, i);
      if (i && flow == FLOW_DIFFERENCE)
        EACH_LANE (lane) objects[lane] = objects_merged(FLOW_DIFFERENCE, objects[lane], from[lane]);
      else
        EACH_LANE (lane) objects[lane] = objects_merged(FLOW_SUM, objects[lane], from[lane]);
    }
  }
  for (size_t i = 0; i < op->outputs; i++)
    write_row(shadow_row(warp, op->slots[i]), warp->active, objects, sizeof *objects);
  return true;
}

LANE bool may_be_not_finite(const Op *op, const Warp *warp) {
  PtxType type = op->site->result;
  const u32 exponent = type == PTX_F16 ? 0x7c00 : 0x7f800000;
  Mask lanes = 0;
  for (size_t i = 0; i < op->outputs; i++) {
    const u32 *words = output(op, warp, i);
    lanes |= type == PTX_F64 ? LANES_WHERE(!(~words[2 * lane + 1] & 0x7ff00000))
                             : LANES_WHERE(!(~words[lane] & exponent));
  }
  return lanes & warp->active;
}

static const Op *run_shadowed(const Op *op, Warp *warp) {
  for (; op->run; op++) {
    const Site *site = op->site;
    bool is_plain = site->flow == FLOW_MEMORY || carry_plainly(op, warp, site->flow);
    if (!is_plain) shadows_carry(op, warp);
    op->run(op, warp);
    if (site->result && (!is_plain || may_be_not_finite(op, warp))) shadows_mark_not_finite(op, warp);
  }
  return op;
}
