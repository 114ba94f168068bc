// %tid and the like.
#include "engine/emulator/decode/instructions.h"
#include "engine/emulator/launch.h"

typedef enum {
  SPECIAL_THREAD,
  SPECIAL_LANE,
  SPECIAL_LANES_EQUAL,
  SPECIAL_LANES_BELOW,
  SPECIAL_LANES_UP_TO,
  SPECIAL_LANES_ABOVE,
  SPECIAL_LANES_FROM,
  SPECIAL_BLOCK, // From here on, all lanes have the same value.
  SPECIAL_BLOCK_SIZE,
  SPECIAL_GRID_SIZE,
  SPECIAL_WARP,
  SPECIAL_WARPS,
  SPECIAL_SM,
  SPECIAL_SMS,
  SPECIAL_CLOCK,
  SPECIAL_CLOCK_HIGH,
  SPECIAL_DYNAMIC_SHARED,
  SPECIAL_ALL_SHARED,
  SPECIAL_WORKSPACE_HIGH,
  SPECIAL_WORKSPACE_LOW,
  SPECIAL_CONSTANT,
} Special;

static const struct {
  const char *names;
  Special special;
  Width width;
  uint32_t value;
} specials[] = {
    {"%tid", SPECIAL_THREAD},
    {"%ctaid %clusterid", SPECIAL_BLOCK},
    {"%ntid", SPECIAL_BLOCK_SIZE},
    {"%nctaid %nclusterid", SPECIAL_GRID_SIZE},
    {"%laneid", SPECIAL_LANE},
    {"%lanemask_eq", SPECIAL_LANES_EQUAL},
    {"%lanemask_lt", SPECIAL_LANES_BELOW},
    {"%lanemask_le", SPECIAL_LANES_UP_TO},
    {"%lanemask_gt", SPECIAL_LANES_ABOVE},
    {"%lanemask_ge", SPECIAL_LANES_FROM},
    {"%warpid", SPECIAL_WARP},
    {"%nwarpid", SPECIAL_WARPS},
    {"%smid", SPECIAL_SM},
    {"%nsmid", SPECIAL_SMS},
    {"%clock %globaltimer_lo", SPECIAL_CLOCK},
    {"%clock64 %globaltimer", SPECIAL_CLOCK, WIDTH_64},
    {"%clock_hi %globaltimer_hi", SPECIAL_CLOCK_HIGH},
    {"%dynamic_smem_size", SPECIAL_DYNAMIC_SHARED},
    {"%total_smem_size", SPECIAL_ALL_SHARED},
    // Where cooperative groups look for the grid's barrier.
    {"%envreg1", SPECIAL_WORKSPACE_HIGH},
    {"%envreg2", SPECIAL_WORKSPACE_LOW},
    {"%gridid", SPECIAL_CONSTANT, WIDTH_64, 1},
    {"%cluster_ctaid %cluster_ctarank %reserved_smem_offset_begin %reserved_smem_offset_0", SPECIAL_CONSTANT},
    {"%cluster_nctaid %cluster_nctarank", SPECIAL_CONSTANT, WIDTH_32, 1},
    {"%is_explicit_cluster", SPECIAL_CONSTANT, WIDTH_PREDICATE},
    {"%reserved_smem_offset_1", SPECIAL_CONSTANT, WIDTH_32, RESERVED_SHARED_BYTES / 2},
    {"%reserved_smem_offset_end %reserved_smem_offset_cap", SPECIAL_CONSTANT, WIDTH_32,
     RESERVED_SHARED_BYTES},
};

static uint64_t warp_value(const Warp *warp, Special special, size_t axis) {
  const Launch *launch = warp->executor->launch;
  const Architecture *architecture = launch->architecture;
  switch (special) {
  case SPECIAL_BLOCK: return warp->block->position[axis];
  case SPECIAL_BLOCK_SIZE: return launch->shape.block[axis];
  case SPECIAL_GRID_SIZE: return launch->shape.grid[axis];
  case SPECIAL_WARP: return warp->index;
  case SPECIAL_WARPS: return (uint64_t)architecture->sm_threads / WARP_THREADS;
  case SPECIAL_SM: return warp->block->index % (uint64_t)architecture->most_sms;
  case SPECIAL_SMS: return (uint64_t)architecture->most_sms;
  case SPECIAL_CLOCK: return warp->clock;
  case SPECIAL_CLOCK_HIGH: return warp->clock >> 32;
  case SPECIAL_DYNAMIC_SHARED: return launch->shape.shared_bytes;
  case SPECIAL_ALL_SHARED:
    return launch->image->dynamic_shared_start - RESERVED_SHARED_BYTES + launch->shape.shared_bytes;
  case SPECIAL_WORKSPACE_HIGH: return launch->grid_workspace >> 32;
  default: return launch->grid_workspace;
  }
}

static void run_warp_value(const Op *op, Warp *warp) {
  warp->clock += op->flags == SPECIAL_CLOCK; // Two readings always differ.
  uint64_t value = warp_value(warp, (Special)op->flags, (size_t)op->immediate);
  op->inner(&(Op){.slots = op->slots, .detail = &value}, warp);
}

static void run_thread(const Op *op, Warp *warp) {
  const uint32_t *indices = warp->thread[op->immediate];
  if (warp->active == ALL_LANES)
    memcpy(output(op, warp, 0), indices, ROW_BYTES);
  else
    FOR_LANES (lane, warp->active) ((uint32_t *)output(op, warp, 0))[lane] = indices[lane];
}

static void run_lane_value(const Op *op, Warp *warp) {
  FOR_LANES (lane, warp->active) {
    Mask own = 1U << lane, below = own - 1,
         values[] = {0, lane, own, below, own | below, ~(own | below), ~below};
    ((uint32_t *)output(op, warp, 0))[lane] = values[op->flags];
  }
}

Term special_register(Decoder *decoder, const PtxOperand *operand) {
  size_t row = 0, axis = operand->selector ? strcspn("xyz", operand->selector) : 0;
  while (row < COUNT_OF(specials) && !str_is_in(operand->name, specials[row].names)) row++;
  if (row == COUNT_OF(specials) || axis > 2) return 0;
  Special special = specials[row].special;
  if (str_starts(operand->name, "%reserved_smem")) decoder->image->shared_start = 0;
  if (special == SPECIAL_CONSTANT) return constant(decoder, specials[row].width, specials[row].value);
  decoder->image->reads_clock |= special == SPECIAL_CLOCK || special == SPECIAL_CLOCK_HIGH;
  Term value = temporary(decoder, specials[row].width);
  Handler *run = special == SPECIAL_THREAD ? run_thread
                 : special < SPECIAL_BLOCK ? run_lane_value
                                           : run_warp_value;
  Op *op = emit(decoder, run, FLOW_VALUE, TERMS(value), NO_TERMS);
  op->flags = special, op->immediate = (int64_t)axis, op->inner = decoder->vector->fill[specials[row].width];
  return value;
}
