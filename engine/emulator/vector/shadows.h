// Runs operations with their shadows. Nearly all have inputs that are set, and only pass on a pointer's
// object.
#pragma once

#include "engine/emulator/observer.h"
#include "engine/emulator/vector/rows.h"

// A whole row as one value, which the compiler keeps in as few registers as it can.
typedef Shadow ShadowRow __attribute__((vector_size(ROW_BYTES), aligned(ROW_ALIGNMENT)));

// False if some lane's input is unset, or has an origin. A constant count of `inputs` gives straight code.
LANE bool carry_plainly(const Op *op, const Warp *warp, Flow flow, size_t inputs, size_t outputs) {
  const char *const shadows[] = {warp->registers + warp->frame->function->register_bytes,
                                 warp->constants - warp->frame->function->constant_bytes};
#define INPUT(i) (*(const ShadowRow *)(shadows[op->slots[outputs + (i)] < 0] + op->slots[outputs + (i)]))
  ShadowRow all = {0}, objects = {0};
  for (size_t i = 0; i < inputs; i++) all |= INPUT(i);
  if (has_any_bit((const u32 *)&all)) {
    if (LANES_WHERE(all[lane] > OBJECT_BITS) & warp->active) return false;
    if (flow == FLOW_SELECT && inputs > 2) {
      blend_rows(&objects, *(const Mask *)input(op, warp, 2), &INPUT(0), &INPUT(1), sizeof(Shadow));
    } else if (keeps_object(flow)) {
      objects = INPUT(0);
      for (size_t i = 1; i < inputs; i++) {
        if (!has_any_bit((const u32 *)&INPUT(i))) continue;
        if (flow == FLOW_DIFFERENCE)
          EACH_LANE (lane) objects[lane] = objects_merged(FLOW_DIFFERENCE, objects[lane], INPUT(i)[lane]);
        else
          EACH_LANE (lane) objects[lane] = objects_merged(FLOW_SUM, objects[lane], INPUT(i)[lane]);
      }
    }
  }
#undef INPUT
  for (size_t i = 0; i < outputs; i++)
    write_row((char *)*shadows + op->slots[i], warp->active, &objects, sizeof(Shadow));
  return true;
}

LANE bool carry_if_plain(const Op *op, const Warp *warp, Flow flow) {
  if (op->outputs == 1 && op->inputs == 2) return carry_plainly(op, warp, flow, 2, 1);
  if (op->outputs == 1 && op->inputs == 1) return carry_plainly(op, warp, flow, 1, 1);
  return carry_plainly(op, warp, flow, op->inputs, op->outputs);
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
    bool is_plain = site->flow == FLOW_MEMORY || carry_if_plain(op, warp, site->flow);
    if (!is_plain) shadows_carry(op, warp);
    op->run(op, warp);
    if (site->result && (!is_plain || may_be_not_finite(op, warp))) shadows_mark_not_finite(op, warp);
  }
  return op;
}
