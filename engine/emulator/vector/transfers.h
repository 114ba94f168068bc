// Loads and stores of a whole warp. Anything unusual, a fault included, is left to access_each_lane.
#pragma once

#include "engine/emulator/launch.h"
#include "engine/emulator/vector/rows.h"

typedef enum { PATTERN_UNUSUAL, PATTERN_SAME, PATTERN_CONSECUTIVE, PATTERN_SCATTERED } Pattern;

// Where the active lanes' accesses lie, all inside one stretch of memory.
typedef struct {
  ROW_OF(u32, offsets);
  uint8_t *base;
  u32 first; // The first active lane's offset.
  Space space;
} Footprint;

LANE Pattern pattern_of(const Footprint *print, Mask lanes, u32 bytes) {
  if (!(LANES_WHERE(print->offsets[lane] != print->first) & lanes)) return PATTERN_SAME;
  // Inactive lanes would lie outside the memory, or be another's to write.
  if (lanes == ALL_LANES && !LANES_WHERE(print->offsets[lane] != print->first + (u32)lane * bytes))
    return PATTERN_CONSECUTIVE;
  return PATTERN_SCATTERED;
}

static void note_footprint(Warp *warp, const Access *access, Allocation *allocation, const Footprint *print,
                           Pattern pattern) {
  u32 bytes = access->bytes;
  if (pattern != PATTERN_SCATTERED)
    return access_note(warp, allocation, access->kind, print->first,
                       pattern == PATTERN_SAME ? bytes : bytes * WARP_THREADS);
  Bitmap *bitmap = access_plain_bitmap(warp, allocation, access->kind), bits = (1ULL << bytes) - 1;
  if (!bitmap) {
    FOR_LANES(lane, access->lanes) access_note(warp, allocation, access->kind, print->offsets[lane], bytes);
    return;
  }
  // Neighbours share a word, which is better not written once for each.
  u32 word = print->first / 64;
  Bitmap marks = 0;
  FOR_LANES(lane, access->lanes) {
    u32 offset = print->offsets[lane];
    if (offset / 64 != word) bitmap[word] |= marks, marks = 0, word = offset / 64;
    marks |= bits << offset % 64;
  }
  bitmap[word] |= marks;
}

LANE Pattern find_footprint(Warp *warp, const Access *access, u32 bytes, Footprint *print) {
  const Observer *observer = warp->executor->launch->observer;
  if (observer && observer->accessing) observer->accessing(observer->state, warp, access);
  Address first = access_address(access, first_lane(access->lanes)), start = 0;
  uint64_t window = first >> WINDOW_SHIFT, size = 0;
  Allocation *allocation = NULL;
  Space space = access->space;
  if (space == SPACE_GENERIC && window - WINDOW_SHARED <= WINDOW_LOCAL - WINDOW_SHARED) {
    space = window == WINDOW_SHARED ? SPACE_SHARED : SPACE_LOCAL;
    start = window_start(window);
  }
  if (space == SPACE_SHARED) {
    const Block *block = warp->block;
    start += block->shared_start, size = block->shared_bytes,
                                  print->base = block->shared + block->shared_start;
  } else if (space == SPACE_LOCAL) {
    size = stack_end(warp->frame), print->base = (uint8_t *)warp->stack;
  } else {
    allocation = memory_near(first), space = SPACE_GLOBAL;
    if (!allocation || !(access->kind == ACCESS_READ ? allocation->is_readable : allocation->is_writable))
      return PATTERN_UNUSUAL;
    start = allocation->start, size = allocation->bytes, print->base = allocation->host;
  }
  if (size < bytes || size > UINT32_MAX) return PATTERN_UNUSUAL;
  print->space = space;
  print->first = (u32)(first - start);

  const u64 shift = (u64)access->offset - start;
  const u32 last = (u32)size - bytes;
  Mask outside;
  if (access->is_narrow) {
    const u32 *addresses = access->addresses;
    EACH_LANE(lane) print->offsets[lane] = addresses[lane] + (u32)shift;
    outside = LANES_WHERE((print->offsets[lane] > last) | ((print->offsets[lane] & (bytes - 1)) != 0));
  } else {
    const u64 *addresses = access->addresses;
    EACH_LANE(lane) print->offsets[lane] = (u32)(addresses[lane] + shift);
    outside =
        LANES_WHERE((print->offsets[lane] > last) |
                    (((u32)((addresses[lane] + shift) >> 32) | (print->offsets[lane] & (bytes - 1))) != 0));
  }
  if (outside & access->lanes) return PATTERN_UNUSUAL;
  Pattern pattern = pattern_of(print, access->lanes, bytes);
  if (allocation && access_needs_note(allocation, access->kind))
    note_footprint(warp, access, allocation, print, pattern);
  return pattern;
}

static Mask locate(Warp *warp, const Access *access, uint8_t *places[WARP_THREADS]) {
  Footprint print;
  if (find_footprint(warp, access, access->bytes, &print) && print.space != SPACE_LOCAL) {
    FOR_LANES(lane, access->lanes) places[lane] = print.base + print.offsets[lane];
    return print.space == SPACE_GLOBAL ? access->lanes : 0;
  }
  Mask global = 0;
  FOR_LANES(lane, access->lanes) {
    Place place = access_place(warp, access, lane);
    if (place.space == SPACE_LOCAL)
      warp_fault(warp, access->op, FAULT_ADDRESS,
                 "%s gives %s an address in local memory, where it does not work", thread_name(warp, lane),
                 access->op->site->instruction->opcode);
    places[lane] = place.host;
    global |= (Mask)(place.space == SPACE_GLOBAL) << lane;
  }
  return global;
}

// Moves one element between memory and a lane of a register's row.
LANE void move(bool is_load, void *lanes, size_t lane, uint8_t *memory, u32 size) {
  if (size == 8 && is_load) ((u64 *)lanes)[lane] = *(u64 *)memory;
  if (size == 8 && !is_load) *(u64 *)memory = ((u64 *)lanes)[lane];
  if (size < 8 && is_load)
    ((u32 *)lanes)[lane] = size == 4 ? *(u32 *)memory : size == 2 ? *(uint16_t *)memory : *memory;
  if (size == 4 && !is_load) *(u32 *)memory = ((u32 *)lanes)[lane];
  if (size == 2 && !is_load) *(uint16_t *)memory = (uint16_t)((u32 *)lanes)[lane];
  if (size == 1 && !is_load) *memory = (uint8_t)((u32 *)lanes)[lane];
}

LANE void move_local(bool is_load, void *lanes, size_t lane, uint8_t *stack, u32 offset, u32 size) {
  uint8_t *memory = stack + (size_t)offset / 4 * ROW_BYTES + offset % 4 + lane * 4;
  if (size < 8) return move(is_load, lanes, lane, memory, size);
  move(is_load, lanes, 2 * lane, memory, 4);
  move(is_load, lanes, 2 * lane + 1, memory + ROW_BYTES, 4);
}

// With a constant `size` and `count`, each of these loops becomes vector code or a short scalar one.
#define EACH_ELEMENT(element) _Pragma("GCC unroll 8") for (u32 element = 0; element < count; element++)
#define EACH_LANE_APART(lane) _Pragma("GCC ivdep") EACH_LANE(lane)

LANE void transfer(const Op *op, Warp *warp, bool is_load, u32 size, u32 count) {
  const u32 bytes = size * count;
  const Mask active = warp->active;
  Access access = access_of(op, warp, is_load ? ACCESS_READ : ACCESS_WRITE, 0, bytes);
  void *rows[8];
  EACH_ELEMENT(i) rows[i] = is_load ? output(op, warp, i) : row(warp, op->slots[1 + i]);
  Footprint print;
  Pattern pattern = find_footprint(warp, &access, bytes, &print);
  if (pattern == PATTERN_UNUSUAL) {
    _Alignas(ROW_ALIGNMENT) uint8_t data[WARP_THREADS * 32];
    if (is_load) access_each_lane(warp, &access, data);
    FOR_LANES(lane, active)
    EACH_ELEMENT(i) move(is_load, rows[i], lane, data + (size_t)lane * bytes + (size_t)i * size, size);
    if (!is_load) access_each_lane(warp, &access, data);
    return;
  }
  uint8_t *base = print.base;
  const u32 first = print.first;
  if (print.space == SPACE_LOCAL) {
    if (pattern == PATTERN_SAME && active == ALL_LANES)
      EACH_ELEMENT(i) EACH_LANE_APART(lane) move_local(is_load, rows[i], lane, base, first + i * size, size);
    else
      FOR_LANES(lane, active)
    EACH_ELEMENT(i) move_local(is_load, rows[i], lane, base, print.offsets[lane] + i * size, size);
    return;
  }
  if (!is_load) access_changed(warp, print.space == SPACE_GLOBAL);
  if (is_load && ((AccessForm){op->flags}).order) access_poll(warp, print.space == SPACE_GLOBAL);
  if (pattern == PATTERN_SAME && is_load) {
    EACH_ELEMENT(i) {
      ROW_OF(u64, values);
      EACH_LANE(lane) move(true, values, lane, base + first + (size_t)i * size, size);
      write_row(rows[i], active, values, size == 8 ? 8 : 4);
    }
  } else if (pattern == PATTERN_CONSECUTIVE) {
    uint8_t *start = base + first;
    EACH_LANE_APART(lane)
    EACH_ELEMENT(i) move(is_load, rows[i], lane, start + lane * bytes + (size_t)i * size, size);
  } else if (active == ALL_LANES) {
    EACH_LANE(lane)
    EACH_ELEMENT(i) move(is_load, rows[i], lane, base + print.offsets[lane] + (size_t)i * size, size);
  } else {
    FOR_LANES(lane, active)
    EACH_ELEMENT(i) move(is_load, rows[i], lane, base + print.offsets[lane] + (size_t)i * size, size);
  }
}

#define TRANSFERS(size, count)                                                                               \
  static void load_##size##x##count(const Op *op, Warp *warp) { transfer(op, warp, true, size, count); }     \
  static void store_##size##x##count(const Op *op, Warp *warp) { transfer(op, warp, false, size, count); }

// clang-format off
TRANSFERS(1, 1) TRANSFERS(1, 2) TRANSFERS(1, 4)
TRANSFERS(2, 1) TRANSFERS(2, 2) TRANSFERS(2, 4)
TRANSFERS(4, 1) TRANSFERS(4, 2) TRANSFERS(4, 4) TRANSFERS(4, 8)
TRANSFERS(8, 1) TRANSFERS(8, 2) TRANSFERS(8, 4)
    // clang-format on
