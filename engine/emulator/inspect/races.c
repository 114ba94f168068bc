// Races: two accesses to one cell, at least one a write, that nothing orders and that are not atomic for each
// other.
#include "engine/emulator/inspect/checkers.h"
#include "engine/emulator/inspect/order.h"
#include "engine/emulator/inspect/watches.h"

// One lane's access to one cell.
typedef struct {
  Inspector *inspector;
  const Visit *visit;
  Spot *spot;
  BlockWatch *block;
  Stamp settled; // Every thread that can reach the cell comes after what is earlier than this.
  bool hears;    // It is atomic or volatile, and its value is used.
  unsigned lane;
  uint64_t cell;
  bool is_counted; // Another cell of this lane's access has raced.
} Probe;

static Record record_in(const Probe *probe, Plane plane) {
  const Record *records = probe->visit->watch->planes[plane];
  return records && records[probe->cell].when >= probe->settled ? records[probe->cell] : (Record){0};
}

static inline uint64_t record_bits(Record record) {
  uint64_t bits;
  memcpy(&bits, &record, sizeof bits);
  return bits;
}

static Spot *spot_of(const Probe *probe, Record record) { return probe->inspector->spots.items[record.spot]; }

static uint32_t block_of(const Probe *probe, Record record) {
  return record.when == IN_FLIGHT ? probe->block->ordinal : owner_of(probe->inspector, record.when);
}

static Distance distance_to(const Probe *probe, Record record) {
  unsigned thread = record.thread & THREAD_BITS, own = thread_of(probe->visit->warp, probe->lane);
  return block_of(probe, record) != probe->block->ordinal ? APART_IN_GRID
         : (thread ^ own) >= WARP_THREADS                 ? APART_IN_BLOCK
         : thread != own                                  ? APART_IN_WARP
                                                          : APART_NOT;
}

static Ordering ordering_of(const Probe *probe, Record record) {
  return order_of(probe->inspector, probe->visit->warp, probe->lane, record,
                  spot_of(probe, record)->deed == DEED_READ);
}

static uint32_t skipped_bytes(const Probe *probe) {
  return (uint32_t)((probe->cell << probe->visit->watch->cell_shift) -
                    visit_offset(probe->visit, probe->lane));
}

static void report(Probe *probe, HazardKind kind, Record earlier, RaceKind race) {
  Inspector *inspector = probe->inspector;
  const Visit *visit = probe->visit;
  if (probe->is_counted && kind == HAZARD_SAME_VALUE) return;
  uint64_t variety = (uint64_t)variable_visited(inspector, visit, probe->lane) << 8 |
                     (race == RACE_SIGNALLED ? RACE_UNORDERED : race);
  Hazard *hazard = suspect(inspector, kind, probe->spot, spot_of(probe, earlier), variety);
  Distance distance = distance_to(probe, earlier);
  if (distance > hazard->distance || is_first(hazard)) { // The furthest apart show what repair is needed.
    hazard->actor = actor_at(inspector, visit->warp, probe->lane, probe->spot);
    hazard->other = actor_of_record(inspector, block_of(probe, earlier), earlier);
    hazard->datum =
        datum_visited(inspector, visit, probe->lane, skipped_bytes(probe), 1U << visit->watch->cell_shift);
    hazard->distance = distance, hazard->race = race;
    hazard->is_other_first = spot_of(probe, earlier)->turn < probe->spot->turn;
  }
  hazard->count -= probe->is_counted && !is_first(hazard);
  probe->is_counted = true;
}

// What a lane of this instruction writes, from `skipped` bytes into its access, in the low bytes.
static uint32_t written_bits(const Access *access, const Warp *warp, unsigned lane, uint32_t skipped) {
  uint32_t bits = 0;
  if (access->payload == PAYLOAD_COPY)
    memcpy(&bits, warp->copies.items[warp->copies.count].data[lane] + skipped, sizeof bits);
  else if (access->payload == PAYLOAD_SQUARES)
    memcpy(&bits,
           (const uint8_t *)input(access->op, warp, 1 + lane / 8) + lane % 8 * access->bytes +
               skipped / 4 * 4,
           sizeof bits),
        bits >>= skipped % 4 * 8;
  else
    bits = (uint32_t)(input_lane(access->op, warp, 1 + skipped / element_bytes(access), lane) >>
                      skipped % element_bytes(access) * 8);
  return bits;
}

// What the cell holds once the earlier write is done: by this very instruction, by a copy in flight, or long
// ago.
static uint32_t earlier_bits(const Probe *probe, Record earlier) {
  const Visit *visit = probe->visit;
  unsigned thread = earlier.thread & THREAD_BITS, lane = thread % WARP_THREADS,
           shift = visit->watch->cell_shift;
  Mask before = visit->access->lanes & ((1U << probe->lane) - 1);
  if (distance_to(probe, earlier) == APART_IN_WARP && before >> lane & 1 &&
      access_address(visit->access, lane) == access_address(visit->access, probe->lane))
    return written_bits(visit->access, visit->warp, lane, skipped_bytes(probe));
  const uint8_t *bytes = visit->memory + (probe->cell << shift);
  if (earlier.when == IN_FLIGHT) {
    const Block *block = visit->warp->block;
    FOR_EACH (copy, block->warps[thread / WARP_THREADS].copies) {
      uint64_t at = (probe->cell << shift) + block->shared_start - copy->offsets[lane];
      if (copy->lanes >> lane & 1 && at < copy->bytes) bytes = copy->data[lane] + at;
    }
  }
  uint32_t bits = 0;
  memcpy(&bits, bytes, 1U << shift);
  return bits;
}

static bool repeats_value(const Probe *probe, Record earlier) {
  const Visit *visit = probe->visit;
  if (probe->spot->deed == DEED_READ || probe->spot->deed == DEED_UPDATE ||
      spot_of(probe, earlier)->deed == DEED_UPDATE)
    return false;
  uint32_t difference = written_bits(visit->access, visit->warp, probe->lane, skipped_bytes(probe)) ^
                        earlier_bits(probe, earlier);
  return !(difference << (32 - (8U << visit->watch->cell_shift)));
}

// NULL if the warp has not lately written there what another thread wrote.
static Agreement *agreement_at(WarpWatch *watch, uint16_t spot) {
  for (size_t i = 0; i < MIN(watch->agreement_count, COUNT_OF(watch->agreements)); i++)
    if (watch->agreements[i].spot == spot) return &watch->agreements[i];
  return NULL;
}

static void agree(const Probe *probe) {
  WarpWatch *watch = warp_watch(probe->visit->warp);
  Agreement *agreement = agreement_at(watch, probe->spot->index);
  if (!agreement) agreement = &watch->agreements[watch->agreement_count++ % COUNT_OF(watch->agreements)];
  *agreement = (Agreement){probe->spot->index, probe->visit->access->lanes};
}

// A thread that has written the agreed value itself reads that, whatever the order.
static bool has_agreed(const Probe *probe, Record write) {
  const Agreement *agreement = agreement_at(warp_watch(probe->visit->warp), write.spot);
  if (!(write.thread & AGREED)) return false;
  for (Plane plane = PLANE_WRITE; plane <= PLANE_OTHER_WRITE; plane++) {
    Record record = record_in(probe, plane);
    if (record.when && record.thread & AGREED && ordering_of(probe, record)) return true;
  }
  return write.when != IN_FLIGHT && agreement && agreement->lanes >> probe->lane & 1;
}

// A thread that has read an atomic write comes after it. Such writes remove the reads that were before them.
static bool has_been_read(const Probe *probe) {
  for (Plane plane = PLANE_READ; plane <= PLANE_OTHER_READ; plane++) {
    Record read = record_in(probe, plane);
    if (read.when && spot_of(probe, read)->strength && ordering_of(probe, read)) return true;
  }
  return false;
}

static bool block_has_read(const Probe *probe) {
  for (Plane plane = PLANE_READ; plane <= PLANE_OTHER_READ; plane++) {
    Record read = record_in(probe, plane);
    const Spot *spot = spot_of(probe, read);
    if (read.when && !spot->strength && distance_to(probe, read) < APART_IN_GRID &&
        read.when < probe->block->heard)
      return true;
  }
  return false;
}

static bool are_atomic_for_each_other(const Probe *probe, Record earlier) {
  const Spot *own = probe->spot, *other = spot_of(probe, earlier);
  if (!own->strength || !other->strength) return false;
  Distance distance = distance_to(probe, earlier);
  if (distance == APART_IN_GRID) return own->strength != STRENGTH_BLOCK && other->strength != STRENGTH_BLOCK;
  // Code that counts on lockstep is written so. Whether the read polls is asked once the launch has ended.
  return probe->visit->allocation || distance != APART_IN_WARP || own->strength != STRENGTH_VOLATILE ||
         other->strength != STRENGTH_VOLATILE || (own->deed == DEED_WRITE && other->deed == DEED_WRITE);
}

static void report_race(Probe *probe, Record earlier) {
  const uint16_t *listeners = probe->block->listeners;
  bool has_listened = listeners[listeners[0] == probe->spot->index]; // The racing access is no signal.
  bool was_signalled = distance_to(probe, earlier) == APART_IN_GRID && has_listened &&
                       probe->inspector->blocks.items[block_of(probe, earlier)].signalled >= earlier.when;
  report(probe, HAZARD_RACE, earlier,
         earlier.when == IN_FLIGHT ? RACE_IN_FLIGHT
         : was_signalled           ? RACE_SIGNALLED
                                   : RACE_UNORDERED);
}

// Only a plain load can find a stale copy in the SM's cache, or in a register. The rest wait for the signal
// anyway.
static void check_acquired(Probe *probe, Record write, Ordering ordering) {
  if (ordering == ORDERED || probe->spot->deed != DEED_READ || probe->spot->strength) return;
  if (probe->visit->allocation && probe->spot->bypasses_cache) return;
  report(probe, HAZARD_RACE, write,
         ordering == HEARD || block_has_read(probe) ? RACE_UNACQUIRED : RACE_RELAYED);
}

// Sets whether each of the two may be forgotten, and returns whether this write agrees with one.
static bool check_writes(Probe *probe, bool is_covered[2]) {
  bool agrees = false;
  for (Plane plane = PLANE_WRITE; plane <= PLANE_OTHER_WRITE; plane++) {
    Record write = record_in(probe, plane);
    if ((is_covered[plane] = !write.when)) continue;
    const Spot *other = spot_of(probe, write);
    Ordering ordering = ordering_of(probe, write);
    if (ordering) {
      check_acquired(probe, write, ordering);
      is_covered[plane] = other->strength >= probe->spot->strength;
    } else if (are_atomic_for_each_other(probe, write)) {
      is_covered[plane] = probe->hears && !probe->spot->is_blind && other->strength >= probe->spot->strength;
    } else if (distance_to(probe, write) && repeats_value(probe, write)) {
      report(probe, HAZARD_SAME_VALUE, write, RACE_UNORDERED);
      probe->visit->watch->planes[plane][probe->cell].thread |= AGREED, agrees = true;
    } else if (probe->spot->deed == DEED_READ && has_agreed(probe, write)) {
      continue;
    } else if (probe->spot->strength || !other->strength || !has_been_read(probe)) {
      report_race(probe, write);
    }
  }
  return agrees;
}

static void check_reads(Probe *probe, bool agrees) {

  for (Plane plane = PLANE_READ; plane <= PLANE_OTHER_READ; plane++) {
    Record read = record_in(probe, plane);
    if (!read.when) continue;
    Spot *other = spot_of(probe, read);
    other->peeks |= probe->spot->swaps && !distance_to(probe, read);
    if (!agrees && !are_atomic_for_each_other(probe, read) && !ordering_of(probe, read))
      report_race(probe, read);
    if (other->strength && probe->spot->strength) probe->visit->watch->planes[plane][probe->cell].when = 0;
  }
}

// Of three that are unordered, a plain one races with the most, and one that is far from the new with the
// rest.
static unsigned worth_of(const Probe *probe, Record record) {
  return (STRENGTH_DEVICE - spot_of(probe, record)->strength) * 4U + distance_to(probe, record);
}

static void keep(const Probe *probe, Plane first, const bool is_covered[2], Record record) {
  Watch *watch = probe->visit->watch;
  bool takes_second = !is_covered[0] && (is_covered[1] || worth_of(probe, record_in(probe, first)) >=
                                                              worth_of(probe, record_in(probe, first + 1)));
  watch_plane(watch, first + takes_second)[probe->cell] = record;
  if (is_covered[0] && is_covered[1] && record_in(probe, first + 1).when)
    watch->planes[first + 1][probe->cell].when = 0;
}

static void check_cell(Probe *probe) {
  Spot *spot = probe->spot;
  bool is_covered[2], agrees = check_writes(probe, is_covered);
  Record record = {spot->deed == DEED_COPY ? IN_FLIGHT : probe->block->now, spot->index,
                   thread_of(probe->visit->warp, probe->lane)};
  if (spot->deed != DEED_READ) {
    if (agrees) agree(probe), record.thread |= AGREED;
    check_reads(probe, agrees);
    return keep(probe, PLANE_WRITE, is_covered, record);
  }
  for (size_t i = 0; i < 2; i++) {
    Record read = record_in(probe, PLANE_READ + i);
    is_covered[i] =
        !read.when || (spot_of(probe, read)->strength >= spot->strength && ordering_of(probe, read));
    spot->polls |= read.when && read.spot == spot->index && !distance_to(probe, read);
  }
  keep(probe, PLANE_READ, is_covered, record);
}

// Whether a read is as far from the warp's as can be, and certainly not before them.
static inline bool is_far(const Probe *probe, const WarpWatch *watch, Record read) {
  uint32_t warp = read.thread / WARP_THREADS;
  if (probe->visit->allocation) return owner_of(probe->inspector, read.when) != probe->block->ordinal;
  return warp != probe->visit->warp->index && read.when >= watch->warps.of[warp];
}

// The whole warp reads 32 cells in a row, all last read first by one other warp at one time, as a tile is.
static bool reads_along(const Probe *probe, uint64_t first) {
  const Visit *visit = probe->visit;
  const Watch *watch = visit->watch;
  if (visit->pattern != PATTERN_CONSECUTIVE || visit->lanes != ALL_LANES ||
      visit->access->bytes != 1U << watch->cell_shift || watch->last_written >= probe->settled ||
      !watch->planes[PLANE_OTHER_READ] || warp_watch(visit->warp)->has_links)
    return false;
  const Record *reads = watch->planes[PLANE_READ] + first;
  if (reads->when < probe->settled || !is_far(probe, warp_watch(visit->warp), *reads)) return false;
  uint64_t differences = 0, lanes = record_bits((Record){.thread = WARP_THREADS - 1}),
           step = record_bits((Record){.thread = 1});
  for (size_t lane = 0; lane < WARP_THREADS; lane++)
    differences |= record_bits(reads[lane]) ^ record_bits(*reads);
  if (differences & ~lanes) return false;
  uint64_t own = record_bits((Record){probe->block->now, probe->spot->index, thread_of(visit->warp, 0)});
  Record *others = watch->planes[PLANE_OTHER_READ] + first;
  for (size_t lane = 0; lane < WARP_THREADS; lane++, own += step) memcpy(&others[lane], &own, sizeof own);
  return true;
}

// Most cells have no write that is still open, and for a write no read either. Returns the lanes that remain.
static Mask check_quiet_cells(const Probe *probe, Mask lanes, uint64_t skipped_cells) {
  const Visit *visit = probe->visit;
  Watch *watch = visit->watch;
  const bool is_read = probe->spot->deed == DEED_READ;
  if (is_read && reads_along(probe, probe->cell)) return 0;
  const Stamp settled = probe->settled, now = probe->block->now;
  Record *own = watch_plane(watch, is_read ? PLANE_READ : PLANE_WRITE);
  const Record *writes = watch->last_written < settled ? NULL : watch->planes[PLANE_WRITE],
               *other_writes = watch->planes[PLANE_OTHER_WRITE];
  Record *reads = watch->planes[PLANE_READ], *other_reads = watch->planes[PLANE_OTHER_READ];
  const uint16_t spot = probe->spot->index, first_thread = thread_of(visit->warp, 0);
  const WarpWatch *warp = warp_watch(visit->warp);
  Mask left = 0;
  FOR_LANES (lane, lanes) {
    uint64_t cell = (visit_offset(visit, lane) >> watch->cell_shift) + skipped_cells;
    Record record = {now, spot, (uint16_t)(first_thread + lane)};
    bool is_written =
        writes && (writes[cell].when >= settled || (other_writes && other_writes[cell].when >= settled));
    bool is_other_read = other_reads && other_reads[cell].when >= settled;
    Record read = reads ? reads[cell] : (Record){0};
    if (!is_written && read.when < settled && (is_read || !is_other_read))
      own[cell] = record;
    else if (!is_written && is_read && other_reads &&
             (!is_other_read || (!warp->has_links && is_far(probe, warp, read))))
      other_reads[cell] = record;
    else
      left |= 1U << lane;
  }
  return left;
}

// Of lanes that read one cell, which no open write has, two stand for all.
static Mask lanes_to_record(Probe *probe) {
  const Visit *visit = probe->visit;
  const WarpWatch *watch = warp_watch(visit->warp);
  if (visit->pattern != PATTERN_SAME || probe->spot->deed != DEED_READ || watch->in_step.has_rows ||
      watch->has_links)
    return visit->lanes;
  if (record_in(probe, PLANE_WRITE).when || record_in(probe, PLANE_OTHER_WRITE).when) return visit->lanes;
  return 1U << first_lane(visit->lanes) | 1U << (31 - __builtin_clz(visit->lanes));
}

static void check_plain(Probe *probe, uint32_t cells) {
  const Visit *visit = probe->visit;
  unsigned shift = visit->watch->cell_shift;
  Mask counted = 0;
  for (uint32_t i = 0; i < cells; i++) {
    probe->cell = (visit_offset(visit, first_lane(visit->lanes)) >> shift) + i;
    Mask lanes = lanes_to_record(probe);
    if (probe->spot->deed != DEED_COPY) lanes = check_quiet_cells(probe, lanes, i);
    FOR_LANES (lane, lanes) {
      probe->lane = lane, probe->cell = (visit_offset(visit, lane) >> shift) + i,
      probe->is_counted = counted >> lane & 1;
      check_cell(probe);
      counted |= (Mask)probe->is_counted << lane;
    }
  }
}

static void check_strong(Probe *probe, uint32_t cells) {
  const Visit *visit = probe->visit;
  AccessForm form = {visit->access->op->flags};
  bool is_ordered = form.order >= ORDER_ACQUIRE;
  probe->hears = visit->access->op->outputs;
  if (is_ordered && form.order != ORDER_ACQUIRE)
    order_fence(probe->inspector, visit->warp, visit->lanes,
                (AccessForm){.order = ORDER_RELEASE, .scope = form.scope});
  FOR_LANES (lane, visit->lanes) {
    probe->lane = lane, probe->is_counted = false;
    order_signal(probe->inspector, visit, lane, probe->spot, probe->hears);
    for (uint32_t i = 0; i < cells; i++)
      probe->cell = (visit_offset(visit, lane) >> visit->watch->cell_shift) + i, check_cell(probe);
  }
  if (is_ordered && form.order != ORDER_RELEASE)
    order_fence(probe->inspector, visit->warp, visit->lanes,
                (AccessForm){.order = ORDER_ACQUIRE, .scope = form.scope});
}

void races_check(Inspector *inspector, const Visit *visit, Spot *spot) {
  Watch *watch = visit->watch;
  BlockWatch *block = block_watch(visit->warp->block);
  if (visit->allocation && !visit->allocation->may_be_written && spot->deed == DEED_READ) return;
  if (spot->since != block->synced) spot->since = block->synced, spot->turn = ++inspector->turns;
  uint32_t bytes = spot->bytes = visit->access->bytes;
  spot->swaps =
      spot->deed == DEED_UPDATE && ((AccessForm){visit->access->op->flags}).action == ACTION_COMPARE_AND_SWAP;
  if (bytes < 1U << watch->cell_shift) watch_refine(watch, bytes);
  Probe probe = {inspector, visit, spot, block, visit->allocation ? inspector->launched : block->synced};
  if (spot->deed == DEED_COPY) block->copies_in_flight += __builtin_popcount(visit->lanes);
  if (spot->deed != DEED_READ)
    watch->last_written = MAX(watch->last_written, spot->deed == DEED_COPY ? IN_FLIGHT : block->now);
  (spot->strength ? check_strong : check_plain)(&probe, bytes >> watch->cell_shift);
}

// Once it has been waited for, a copy is a write that its thread has just made.
void races_land(void *inspector, const Warp *warp, const PendingCopy *copy, Mask lanes) {
  BlockWatch *block = block_watch(warp->block);
  Watch *watch = &block->shared;
  (void)inspector;
  FOR_LANES (lane, lanes) {
    uint64_t offset = copy->offsets[lane] - warp->block->shared_start;
    if (offset >= watch->bytes) continue; // It was refused.
    if (!--block->copies_in_flight) watch->last_written = block->now;
    for (uint64_t cell = offset >> watch->cell_shift; cell < (offset + copy->bytes) >> watch->cell_shift;
         cell++) {
      for (Plane plane = PLANE_WRITE; plane <= PLANE_OTHER_WRITE && watch->planes[plane]; plane++) {
        Record *record = &watch->planes[plane][cell];
        if (record->when == IN_FLIGHT && (record->thread & THREAD_BITS) == thread_of(warp, lane))
          record->when = block->now;
      }
    }
  }
}
