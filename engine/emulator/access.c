#include "engine/emulator/access.h"

#include "engine/emulator/launch.h"

#include <inttypes.h>
#include <sys/param.h>

static const char *attempt(const Warp *warp, const Access *access, unsigned lane) {
  static const char *const verbs[] = {
      [ACCESS_READ] = "reads", [ACCESS_WRITE] = "writes", [ACCESS_ATOMIC] = "updates"};
  Arena *arena = &warp->executor->arena;
  return str_printf(arena, "%s %s %s", thread_name(warp, lane), verbs[access->kind],
                    str_count(arena, access->bytes, "byte"));
}

// What an access should lie in.
typedef struct {
  const char *name;
  uint64_t bytes, element_bytes;
} Extent;

static void check_range(Warp *warp, const Access *access, unsigned lane, int64_t offset, Extent extent) {
  if (offset < 0 || (uint64_t)offset + access->bytes > extent.bytes) {
    const char *unit = extent.element_bytes > 1 ? "element" : "byte";
    warp_fault(warp, access->op, FAULT_ADDRESS, "%s at %s %.0f, %s %s, which has %s",
               attempt(warp, access, lane), unit, floor((double)offset / (double)extent.element_bytes),
               offset < 0 ? "before the start of" : "past the end of", extent.name,
               str_count(&warp->executor->arena, extent.bytes / extent.element_bytes, unit));
  }
  if (offset & (access->bytes - 1))
    warp_fault(warp, access->op, FAULT_MISALIGNED, "%s at byte %" PRId64 " of %s",
               attempt(warp, access, lane), offset, extent.name);
}

static Place global_place(Warp *warp, const Access *access, unsigned lane, Address address) {
  Allocation *allocation = memory_near(address);
  if (!allocation || !allocation->is_readable)
    warp_fault(warp, access->op, FAULT_ADDRESS, "%s at %#llx, which is %s", attempt(warp, access, lane),
               address, address < UINT32_MAX ? "a null pointer, or an offset from one" : "in no buffer");

  uint64_t offset = address - allocation->start;
  check_range(warp, access, lane, (int64_t)offset,
              (Extent){allocation->name, allocation->bytes, allocation->element_bytes});
  if (access->kind != ACCESS_READ && !allocation->is_writable)
    warp_fault(warp, access->op, FAULT_ADDRESS, "%s in %s, which is read-only", attempt(warp, access, lane),
               allocation->name);
  if (access_needs_note(allocation, access->kind))
    access_note(warp, allocation, access->kind, offset, access->bytes);
  return (Place){allocation->host + offset, SPACE_GLOBAL};
}

Place access_place(Warp *warp, const Access *access, unsigned lane) {
  if (access->refused >> lane & 1)
    return (Place){memset(block_sink(warp->block), 0, SINK_BYTES), SPACE_SHARED};
  Address address = access_address(access, lane);
  Space space = access->space;
  uint64_t window = address >> WINDOW_SHIFT;
  if (space == SPACE_GENERIC && (window == WINDOW_SHARED || window == WINDOW_LOCAL)) {
    space = window == WINDOW_SHARED ? SPACE_SHARED : SPACE_LOCAL;
    address -= window_start(window);
  } else if (space == SPACE_SHARED || space == SPACE_LOCAL) {
    address = (Address)(int64_t)(int32_t)address; // The hardware looks at no more.
  } else {
    return global_place(warp, access, lane, address);
  }
  const Block *block = warp->block;
  if (space == SPACE_SHARED) {
    check_range(warp, access, lane, (int64_t)address - block->shared_start,
                (Extent){"the block's shared memory", block->shared_bytes, 1});
    return (Place){block->shared + address, SPACE_SHARED};
  }
  check_range(warp, access, lane, (int64_t)address,
              (Extent){"the thread's local memory", stack_end(warp->frame), 1});
  return (Place){stack_byte(warp, lane, (uint32_t)address), SPACE_LOCAL};
}

void access_each_lane(Warp *warp, const Access *access, uint8_t *data) {
  FOR_LANES (lane, access->lanes) {
    Place place = access_place(warp, access, lane);
    if (access->kind == ACCESS_READ && ((AccessForm){access->op->flags}).order && place.space != SPACE_LOCAL)
      access_poll(warp, place.space == SPACE_GLOBAL);
    if (access->kind == ACCESS_WRITE && place.space != SPACE_LOCAL)
      access_changed(warp, place.space == SPACE_GLOBAL);
    size_t piece = place.space == SPACE_LOCAL ? MIN(access->bytes, 4) : access->bytes;
    for (size_t at = 0; at < access->bytes; at += piece, place.host += ROW_BYTES) {
      uint8_t *mine = data + (size_t)lane * access->bytes + at;
      memcpy(access->kind == ACCESS_READ ? mine : place.host, access->kind == ACCESS_READ ? place.host : mine,
             piece);
    }
  }
}

static Bitmap *bitmap_for(const Warp *warp, Allocation *allocation, AccessKind kind) {
  Touches *touches = &allocation->touches[kind == ACCESS_ATOMIC ? MOST_THREADS : warp->executor->index];
  Bitmap **bitmap = kind == ACCESS_READ ? &touches->read : &touches->written;
  bool *is_used = kind == ACCESS_READ ? &touches->has_read : &touches->has_written;
  if (!*is_used) { // Not stored each time, since other threads' Touches share the cache line.
    if (!*bitmap) *bitmap = bitmap_new(allocation);
    *is_used = true;
  }
  return *bitmap;
}

Bitmap *access_plain_bitmap(Warp *warp, Allocation *allocation, AccessKind kind) {
  if (kind == ACCESS_ATOMIC) launch_take_turn(warp);
  return warp->executor->launch->may_abandon ? NULL : bitmap_for(warp, allocation, kind);
}

void access_note(Warp *warp, Allocation *allocation, AccessKind kind, uint64_t offset, uint64_t bytes) {
  Bitmap *bitmap = access_plain_bitmap(warp, allocation, kind);
  if (bitmap) return bitmap_set(bitmap, offset, bytes);
  if (kind != ACCESS_WRITE) {
    // An atomic whose result is not used leaves unknown bytes unknown.
    bool is_used = kind == ACCESS_READ || warp->executor->launch->image->listens;
    if (is_used && memory_is_unknown(allocation, offset, bytes)) warp_abandon(warp);
    return;
  }
  bitmap_set(bitmap_for(warp, allocation, kind), offset, bytes);
  if (allocation->unknown) bitmap_clear(allocation->unknown, offset, bytes);
  Block *block = warp->block;
  Write *last = block->writes.count ? LIST_LAST(block->writes) : NULL;
  if (last && last->allocation == allocation && last->offset + last->bytes == offset)
    last->bytes += bytes;
  else
    LIST_PUSH(&warp->executor->arena, &block->writes, {allocation, offset, bytes});
}

void access_poll(Warp *warp, bool is_global) {
  warp->idle_polls++;
  if (!is_global) return;
  warp->block->idle_polls++;
  if (warp->executor->launch->is_partial) warp_abandon(warp);
}
