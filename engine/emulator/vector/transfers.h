// Loads and stores of a whole warp. Anything unusual, a fault included, is left to access_each_lane.
#pragma once

#include "engine/emulator/launch.h"
#include "engine/emulator/vector/rows.h"

LANE AccessPattern pattern_of(const Footprint *print, Mask lanes, u32 bytes) {
  if (!(LANES_WHERE(print->offsets[lane] != print->first) & lanes)) return PATTERN_SAME;
  // Inactive lanes would lie outside the memory, or be another's to write.
  if (lanes == ALL_LANES && !LANES_WHERE(print->offsets[lane] != print->first + (u32)lane * bytes))
    return PATTERN_CONSECUTIVE;
  return PATTERN_SCATTERED;
}

static void note_footprint(Warp *warp, const Access *access, Allocation *allocation, const Footprint *print,
                           AccessPattern pattern) {
  u32 bytes = access->bytes;
  if (pattern != PATTERN_SCATTERED)
    return access_note(warp, allocation, access->kind, print->first,
                       pattern == PATTERN_SAME ? bytes : bytes * WARP_THREADS);
  Bitmap *bitmap = access_plain_bitmap(warp, allocation, access->kind), bits = (1ULL << bytes) - 1;
  if (!bitmap) {
    FOR_LANES (lane, access->lanes) access_note(warp, allocation, access->kind, print->offsets[lane], bytes);
    return;
  }
  // Neighbours share a word, which is better not written once for each.
  u32 word = print->first / 64;
  Bitmap marks = 0;
  FOR_LANES (lane, access->lanes) {
    u32 offset = print->offsets[lane];
    if (offset / 64 != word) bitmap[word] |= marks, marks = 0, word = offset / 64;
    marks |= bits << offset % 64;
  }
  bitmap[word] |= marks;
}

LANE AccessPattern measure_footprint(const Warp *warp, const Access *access, u32 bytes, Footprint *print) {
  Address first = access_address(access, first_lane(access->lanes));
  Stretch stretch = stretch_near(warp, access->space, access->kind, first);
  if (stretch.bytes < bytes || stretch.bytes > UINT32_MAX) return PATTERN_UNUSUAL;
  print->base = stretch.base, print->space = stretch.space, print->allocation = stretch.allocation;
  print->first = (u32)(first - stretch.start);

  const u64 shift = (u64)access->offset - stretch.start;
  const u32 last = (u32)stretch.bytes - bytes;
  Mask outside;
  if (access->is_narrow) {
    const u32 *addresses = access->addresses;
    EACH_LANE (lane) print->offsets[lane] = addresses[lane] + (u32)shift;
    outside = LANES_WHERE((print->offsets[lane] > last) | ((print->offsets[lane] & (bytes - 1)) != 0));
  } else {
    const u64 *addresses = access->addresses;
    EACH_LANE (lane) print->offsets[lane] = (u32)(addresses[lane] + shift);
    outside =
        LANES_WHERE((print->offsets[lane] > last) |
                    (((u32)((addresses[lane] + shift) >> 32) | (print->offsets[lane] & (bytes - 1))) != 0));
  }
  return outside & access->lanes ? PATTERN_UNUSUAL : pattern_of(print, access->lanes, bytes);
}

LANE AccessPattern find_footprint(Warp *warp, Access *access, u32 bytes, Footprint *print) {
  const Observer *observer = warp->observer;
  if (warp->counter) counter_note_access(warp, access);
  AccessPattern pattern = print->pattern = measure_footprint(warp, access, bytes, print);
  if (observer &&
      (access->refused = observer->accessing(observer->state, warp, access, pattern ? print : NULL)))
    return PATTERN_UNUSUAL;
  if (pattern && print->allocation && access_needs_note(print->allocation, access->kind))
    note_footprint(warp, access, print->allocation, print, pattern);
  return pattern;
}

static Mask locate(Warp *warp, Access *access, uint8_t *places[WARP_THREADS]) {
  Footprint print;
  if (find_footprint(warp, access, access->bytes, &print) && print.space != SPACE_LOCAL) {
    FOR_LANES (lane, access->lanes) places[lane] = print.base + print.offsets[lane];
    return print.space == SPACE_GLOBAL ? access->lanes : 0;
  }
  Mask global = 0;
  FOR_LANES (lane, access->lanes) {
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
#define EACH_LANE_APART(lane) _Pragma("GCC ivdep") EACH_LANE (lane)

LANE void find_rows(const Op *op, const Warp *warp, bool is_load, u32 count, void **rows) {
  EACH_ELEMENT (i) rows[i] = is_load ? output(op, warp, i) : row(warp, op->slots[1 + i]);
}

LANE void broadcast(void **rows, Mask active, uint8_t *from, u32 size, u32 count) {
  EACH_ELEMENT (i) {
    ROW_OF(u64, values);
    EACH_LANE (lane) move(true, values, lane, from + (size_t)i * size, size);
    write_row(rows[i], active, values, size == 8 ? 8 : 4);
  }
}

LANE void move_consecutive(bool is_load, void **rows, uint8_t *start, u32 size, u32 count) {
  EACH_LANE_APART (lane)
    EACH_ELEMENT (i) move(is_load, rows[i], lane, start + (lane * count + i) * size, size);
}

// All lanes, at one place in their own local memory.
LANE void move_in_step(bool is_load, void **rows, uint8_t *stack, u32 offset, u32 size, u32 count) {
  EACH_ELEMENT (i)
    EACH_LANE_APART (lane) move_local(is_load, rows[i], lane, stack, offset + i * size, size);
}

LANE void transfer(const Op *op, Warp *warp, bool is_load, u32 size, u32 count) {
  const u32 bytes = size * count;
  const Mask active = warp->active;
  Access access = access_of(op, warp, is_load ? ACCESS_READ : ACCESS_WRITE, 0, bytes);
  void *rows[8];
  find_rows(op, warp, is_load, count, rows);
  Footprint print;
  AccessPattern pattern = find_footprint(warp, &access, bytes, &print);
  if (pattern == PATTERN_UNUSUAL) {
    _Alignas(ROW_ALIGNMENT) uint8_t data[WARP_THREADS * 32];
    if (is_load) access_each_lane(warp, &access, data);
    FOR_LANES (lane, active)
      EACH_ELEMENT (i) move(is_load, rows[i], lane, data + (size_t)lane * bytes + (size_t)i * size, size);
    if (!is_load) access_each_lane(warp, &access, data);
    return;
  }
  uint8_t *base = print.base;
  if (print.space == SPACE_LOCAL) {
    if (pattern == PATTERN_SAME && active == ALL_LANES)
      move_in_step(is_load, rows, base, print.first, size, count);
    else
      FOR_LANES (lane, active)
        EACH_ELEMENT (i) move_local(is_load, rows[i], lane, base, print.offsets[lane] + i * size, size);
    return;
  }
  if (!is_load) access_changed(warp, print.space == SPACE_GLOBAL);
  if (is_load && ((AccessForm){op->flags}).order) access_poll(warp, print.space == SPACE_GLOBAL);
  if (pattern == PATTERN_SAME && is_load)
    broadcast(rows, active, base + print.first, size, count);
  else if (pattern == PATTERN_CONSECUTIVE)
    move_consecutive(is_load, rows, base + print.first, size, count);
  else if (active == ALL_LANES)
    EACH_LANE (lane)
      EACH_ELEMENT (i) move(is_load, rows[i], lane, base + print.offsets[lane] + (size_t)i * size, size);
  else
    FOR_LANES (lane, active)
      EACH_ELEMENT (i) move(is_load, rows[i], lane, base + print.offsets[lane] + (size_t)i * size, size);
}

// Whether each lane's address is `stride` past the last one's.
LANE bool has_stride(const void *addresses, bool is_narrow, u32 stride) {
  const u32 *narrow = addresses;
  const u64 *wide = addresses;
  ROW_OF(u32, slips);
  if (is_narrow) {
    EACH_LANE (lane) slips[lane] = narrow[lane] ^ (*narrow + (u32)lane * stride);
  } else {
    u64 *halves = (u64 *)slips;
    for (size_t lane = 0, other = WARP_THREADS / 2; other < WARP_THREADS; lane++, other++)
      halves[lane] = (wide[lane] ^ (*wide + lane * stride)) | (wide[other] ^ (*wide + other * stride));
  }
  return !has_any_bit(slips);
}

// Most accesses are by a whole warp, to one address or to consecutive ones. Then only their ends need
// checking.
LANE bool transfer_regular(const Op *op, Warp *warp, bool is_load, u32 size, u32 count) {
  const AccessForm form = {op->flags};
  const AccessKind kind = is_load ? ACCESS_READ : ACCESS_WRITE;
  const u32 bytes = size * count, *words = row(warp, op->slots[is_load ? count : 0]);
  if (warp->active != ALL_LANES || warp->observer || warp->counter || form.order) return false;
  const bool is_same = words[form.is_narrow ? 1 : 2] == *words;
  if (!(is_same ? has_stride(words, form.is_narrow, 0) : has_stride(words, form.is_narrow, bytes)))
    return false;
  Address first = form.is_narrow ? *words + (u32)op->immediate : *(const u64 *)words + (u64)op->immediate;
  Stretch stretch = stretch_near(warp, form.space, kind, first);
  u64 offset = first - stretch.start, length = is_same ? bytes : bytes * WARP_THREADS;
  if (offset >= stretch.bytes || offset + length > stretch.bytes || offset % bytes) return false;
  if (stretch.space == SPACE_LOCAL ? !is_same : is_same && !is_load) return false;
  if (stretch.allocation && access_needs_note(stretch.allocation, kind))
    access_note(warp, stretch.allocation, kind, offset, length);
  void *rows[8];
  find_rows(op, warp, is_load, count, rows);
  if (stretch.space == SPACE_LOCAL)
    return move_in_step(is_load, rows, stretch.base, (u32)offset, size, count), true;
  if (is_same) return broadcast(rows, ALL_LANES, stretch.base + offset, size, count), true;
  if (!is_load) access_changed(warp, stretch.allocation);
  return move_consecutive(is_load, rows, stretch.base + offset, size, count), true;
}

LANE void pass_shadows(Shadow *lanes, const Warp *warp, bool is_load, u32 offset, u32 size) {
  Shadow *low = stack_shadow(warp, 0, offset), *high = low + WARP_THREADS;
  ROW_OF(Shadow, moved);
  EACH_LANE (lane)
    moved[lane] = !is_load    ? shadow_word(lanes[lane], 0)
                  : size == 4 ? low[lane]
                              : shadow_of_words(low[lane], high[lane]);
  write_row(is_load ? lanes : low, warp->active, moved, sizeof *moved);
  if (is_load || size == 4) return;
  EACH_LANE (lane) moved[lane] = shadow_word(lanes[lane], 1);
  write_row(high, warp->active, moved, sizeof *moved);
}

// A parameter of a call, `immediate` bytes into the frame. Each lane's is its own, so no check can fail.
LANE void transfer_passed(const Op *op, Warp *warp, bool is_load, u32 size) {
  void *lanes = row(warp, *op->slots);
  uint8_t *stack = (uint8_t *)warp->stack;
  u32 offset = warp->frame->stack_start + (u32)op->immediate;
  if (warp->active == ALL_LANES)
    move_in_step(is_load, &lanes, stack, offset, size, 1);
  else
    FOR_LANES (lane, warp->active) move_local(is_load, lanes, lane, stack, offset, size);
  if (warp->observer) pass_shadows(shadow_row(warp, *op->slots), warp, is_load, offset, size);
}

static void load_passed_32(const Op *op, Warp *warp) { transfer_passed(op, warp, true, 4); }
static void load_passed_64(const Op *op, Warp *warp) { transfer_passed(op, warp, true, 8); }
static void store_passed_32(const Op *op, Warp *warp) { transfer_passed(op, warp, false, 4); }
static void store_passed_64(const Op *op, Warp *warp) { transfer_passed(op, warp, false, 8); }

#define TRANSFER(name, is_load, size, count)                                                                 \
  __attribute__((noinline)) static void any_##name(const Op *op, Warp *warp) {                               \
    transfer(op, warp, is_load, size, count);                                                                \
  }                                                                                                          \
  static void name(const Op *op, Warp *warp) {                                                               \
    if (!transfer_regular(op, warp, is_load, size, count)) any_##name(op, warp);                             \
  }
#define TRANSFERS(size, count)                                                                               \
  TRANSFER(load_##size##x##count, true, size, count) TRANSFER(store_##size##x##count, false, size, count)

// clang-format off
TRANSFERS(1, 1) TRANSFERS(1, 2) TRANSFERS(1, 4)
TRANSFERS(2, 1) TRANSFERS(2, 2) TRANSFERS(2, 4)
TRANSFERS(4, 1) TRANSFERS(4, 2) TRANSFERS(4, 4) TRANSFERS(4, 8)
TRANSFERS(8, 1) TRANSFERS(8, 2) TRANSFERS(8, 4)
    // clang-format on
