// Follows the first few blocks sector by sector, for what they read again, what they wait for and where
// atomics queue.
#include "engine/emulator/count/state.h"

#include <sys/param.h>
#include <xxhash.h>

// In sectors visited. Past the first no block is taken on, and past the second none is followed further.
enum { USUAL_WORK = 1 << 17, MOST_WORK = 1 << 20 };

typedef struct TracedSector {
  uint32_t read, written, read_by_block; // A bit for each byte.
  uint64_t block;                        // The latest to read it.
  uint64_t queue, queue_block, queue_blocks;
  CountedSite *queue_site;
} TracedSector;

void trace_start_block(GroupCounter *counter, Block *block) {
  block->is_traced = counter->trace_work < USUAL_WORK;
  counter->traced_blocks += block->is_traced;
}

static uint64_t new_bytes(uint32_t *known, uint32_t bytes) {
  uint32_t added = bytes & ~*known;
  *known |= bytes;
  return (uint64_t)__builtin_popcount(added);
}

// Returns whether the block had not read that sector before.
static bool note_read(Footage *footage, TracedSector *sector, uint64_t block, uint32_t bytes) {
  bool is_new = sector->block != block;
  if (is_new) sector->block = block, sector->read_by_block = 0;
  footage->read_sectors += !sector->read, footage->block_sectors += is_new;
  footage->read_bytes += new_bytes(&sector->read, bytes),
      footage->block_bytes += new_bytes(&sector->read_by_block, bytes);
  return is_new;
}

static void note_queue(GroupCounter *counter, TracedSector *sector, uint64_t block, CountedSite *site,
                       uint64_t turns) {
  if (!sector->queue) LIST_PUSH(&counter->trace_arena, &counter->queues, sector);
  sector->queue += turns, sector->queue_blocks += sector->queue_block != block;
  sector->queue_block = block, sector->queue_site = site;
}

// Loads that follow one another are in flight together, until a store that they may depend on.
static void note_wait(GroupCounter *counter, const CountedSite *site, bool is_far) {
  if (counter->wait == WAIT_STORED && !site->passes_stores) counter->wait = WAIT_NONE;
  if (counter->wait == WAIT_STORED) return;
  counter->tally.near_waits += counter->wait == WAIT_NONE;
  if (is_far && counter->wait != WAIT_FAR) counter->tally.near_waits--, counter->tally.far_waits++;
  counter->wait = is_far || counter->wait == WAIT_FAR ? WAIT_FAR : WAIT_NEAR;
}

static void note_repeat(GroupCounter *counter, const Warp *warp, CountedSite *site,
                        const WarpRequest *request) {
  uint64_t who = (warp->block->counted_as * WARP_THREADS + warp->index) * VERB_COUNT + site->tally.verb;
  bool *was_made = TABLE_GET(&counter->requests, who,
                             XXH3_64bits_withSeed(request, sizeof *request, site->allocation->start), bool);
  site->tally.repeats += *was_made, *was_made = true;
}

void trace_request(GroupCounter *counter, const Warp *warp, CountedSite *site, const WarpRequest *request,
                   RequestCost cost) {
  counter->tally.global_requests++;
  if (!warp->block->is_traced || counter->trace_work > MOST_WORK) return;
  counter->tally.traced_requests++, site->tally.traced++, counter->trace_work += cost.transactions;
  Verb verb = site->tally.verb;
  Footage *footage = site->footage;
  uint64_t block = warp->block->counted_as;
  bool is_far = false;
  for (Mask left = request->lanes; left;) {
    uint64_t index = request->offsets[first_lane(left)] / SECTOR_BYTES, lanes = 0;
    uint32_t bytes = 0;
    FOR_LANES (lane, left) {
      if (request->offsets[lane] / SECTOR_BYTES != index) continue;
      bytes |= UINT32_MAX >> (SECTOR_BYTES - request->bytes) << request->offsets[lane] % SECTOR_BYTES;
      left &= ~(1U << lane), lanes++;
    }
    TracedSector *sector = TABLE_GET(&counter->sectors, site->allocation->start, index, TracedSector);
    if (verb == VERB_LOAD) is_far |= note_read(footage, sector, block, bytes);
    if (verb != VERB_LOAD)
      footage->written_sectors += !sector->written,
          footage->written_bytes += new_bytes(&sector->written, bytes);
    if (verb == VERB_ATOMIC)
      note_queue(counter, sector, block, site,
                 site->is_combined ? 1
                                   : howmany(lanes * request->bytes, (uint64_t)__builtin_popcount(bytes)));
  }
  if (verb == VERB_LOAD) footage->loaded_bytes += cost.bytes, note_wait(counter, site, is_far);
  if (verb != VERB_LOAD && counter->wait != WAIT_NONE) counter->wait = WAIT_STORED;
  if (verb != VERB_ATOMIC && !site->is_ordered) note_repeat(counter, warp, site, request);
}

// A sector that most of the traced blocks update is taken to be updated by the others too.
void trace_end_launch(GroupCounter *counter) {
  FOR_EACH (each, counter->queues) {
    const TracedSector *sector = *each;
    bool is_common = sector->queue_blocks > 1 && 2 * sector->queue_blocks >= counter->traced_blocks;
    double queue = (double)sector->queue *
                   (is_common ? (double)counter->launch_blocks / (double)counter->traced_blocks : 1);
    sector->queue_site->tally.queue = fmax(sector->queue_site->tally.queue, queue);
  }
  counter->traced_blocks = 0;
  arena_free(&counter->trace_arena);
  counter->sectors = counter->requests = (Table){&counter->trace_arena};
  memset(&counter->queues, 0, sizeof counter->queues);
}
