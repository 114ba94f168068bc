#include "engine/emulator/inspect/order.h"

// Knowledge has a key for the lanes of each warp of a block, and one for the block's warps.
enum { KEYS_FOR_A_BLOCK = 2 * WARP_THREADS, WHOLE_BLOCK = WARP_THREADS };

static uint32_t key_of(uint32_t ordinal, uint32_t part) { return ordinal * KEYS_FOR_A_BLOCK + part; }

static Stamp new_run(Inspector *inspector, uint32_t ordinal) {
  LIST_PUSH(&inspector->arena, &inspector->owners, ordinal);
  return (Stamp)((inspector->owners.count - 1) * STAMP_RUN);
}

// All that the block has done so far is before the stamp that this returns.
static Stamp tick(Inspector *inspector, const Block *block) {
  BlockWatch *watch = block_watch(block);
  return watch->now = (watch->now + 1) % STAMP_RUN ? watch->now + 1 : new_run(inspector, watch->ordinal);
}

static bool lane_knows(const LaneOrder *order, unsigned lane, unsigned other, Stamp when) {
  return when < order->all || (order->has_rows && when < order->rows[lane].of[other]);
}

static bool holds(const Knowledge *knowledge, uint32_t ordinal, unsigned thread, Stamp when) {
  return knowledge &&
         (when < knowledge_stamp(knowledge, key_of(ordinal, WHOLE_BLOCK), thread / WARP_THREADS) ||
          when < knowledge_stamp(knowledge, key_of(ordinal, thread / WARP_THREADS), thread % WARP_THREADS));
}

Ordering order_of(const Inspector *inspector, const Warp *warp, unsigned lane, Record earlier,
                  bool was_read) {
  Stamp when = earlier.when;
  if (when == IN_FLIGHT) return UNORDERED;
  const BlockWatch *block = block_watch(warp->block);
  const WarpWatch *own = &block->warps[warp->index];
  unsigned thread = earlier.thread & THREAD_BITS, other = thread % WARP_THREADS;
  uint32_t ordinal = owner_of(inspector, when);
  if (ordinal == block->ordinal) {
    if (when < block->synced || when < own->warps.of[thread / WARP_THREADS]) return ORDERED;
    if (thread / WARP_THREADS == warp->index &&
        (other == lane || lane_knows(was_read ? &own->in_step : &own->fenced, lane, other, when)))
      return ORDERED;
  }
  static const Ordering orderings[] = {
      [LINK_ACQUIRED] = ORDERED, [LINK_RELAYED] = RELAYED, [LINK_HEARD] = HEARD, [LINK_HEARD_WIDELY] = HEARD};
  for (size_t link = 0; own->has_links && link < COUNT_OF(orderings); link++)
    if (holds(own->links[lane].of[link], ordinal, thread, when)) return orderings[link];
  return UNORDERED;
}

void order_start_launch(Inspector *inspector) {
  inspector->launched = new_run(inspector, 0) + 1;
  inspector->signals = inspector->participants = (Table){&inspector->knowledge.arena};
}

void order_start_block(Inspector *inspector, const Block *block) {
  BlockWatch *watch = block_watch(block);
  watch->ordinal = (uint32_t)inspector->blocks.count;
  LIST_PUSH(&inspector->arena, &inspector->blocks, {block->index, (int)inspector->launches.count - 1});
  watch->synced = watch->now = new_run(inspector, watch->ordinal);
  watch->heard = watch->listeners[0] = watch->listeners[1] = 0;
  // Its earlier stamps are all less than the new ones, so they can stay.
  for (WarpWatch *warp = watch->warps; warp < watch->warps + block->warp_count; warp++)
    warp->has_links = warp->fenced.has_rows = warp->in_step.has_rows = false;
}

static const Knowledge *join(Inspector *inspector, const Warp *warp, const Knowledge *a, const Knowledge *b) {
  if (!a || !b || a == b) return a ? a : b;
  // Charging for the memory lets the launch's budget limit it.
  uint64_t before = inspector->knowledge.bytes;
  const Knowledge *both = knowledge_join(&inspector->knowledge, a, b);
  warp->block->cost += inspector->knowledge.bytes - before;
  return both;
}

static const Knowledge *known_stamps(Inspector *inspector, const Warp *warp, uint32_t part,
                                     const Stamps *stamps) {
  warp->block->cost += sizeof *stamps;
  return knowledge_of(&inspector->knowledge, key_of(block_watch(warp->block)->ordinal, part), stamps);
}

static Links *links_of(const Warp *warp) {
  WarpWatch *watch = warp_watch(warp);
  if (!watch->has_links) memset(watch->links, 0, sizeof watch->links);
  watch->has_links = true;
  return watch->links;
}

static void join_links(Inspector *inspector, const Warp *warp, Links *to, const Links *from) {
  for (size_t link = 0; link < LINK_COUNT; link++)
    to->of[link] = join(inspector, warp, to->of[link], from->of[link]);
}

static Links gathered_links(Inspector *inspector, const Warp *warp, Mask lanes) {
  Links all = {0};
  const Links *links = warp_watch(warp)->links, *last = &(Links){0};
  FOR_LANES (lane, warp_watch(warp)->has_links ? lanes : 0) {
    if (memcmp(last, &links[lane], sizeof *last) != 0) join_links(inspector, warp, &all, &links[lane]);
    last = &links[lane];
  }
  return all;
}

// What the lanes know between them, once each also knows all that they have done.
static Stamps pooled(const LaneOrder *order, Mask lanes, Stamp now) {
  Stamps stamps;
  for (size_t lane = 0; lane < WARP_THREADS; lane++) stamps.of[lane] = lanes >> lane & 1 ? now : order->all;
  FOR_LANES (lane, order->has_rows ? lanes : 0) stamps_raise(&stamps, &order->rows[lane]);
  return stamps;
}

static void meet_lanes(const Warp *warp, LaneOrder *order, Mask lanes, Stamp now) {
  if (lanes == warp->live) {
    order->all = now, order->has_rows = false;
    return;
  }
  if (!order->rows) order->rows = NEW_ARRAY(&warp->executor->arena, Stamps, WARP_THREADS);
  order->has_rows = true; // Rows from before are no later than `all`.
  Stamps stamps = pooled(order, lanes, now);
  FOR_LANES (lane, lanes) order->rows[lane] = stamps;
}

void order_meet(Inspector *inspector, const Warp *warp, Mask lanes, Meeting meeting) {
  WarpWatch *watch = warp_watch(warp);
  Stamp now = tick(inspector, warp->block);
  meet_lanes(warp, &watch->in_step, lanes, now);
  if (meeting == MEETING_FENCED) meet_lanes(warp, &watch->fenced, lanes, now);
  if (!watch->has_links) return;
  Links all = gathered_links(inspector, warp, lanes);
  FOR_LANES (lane, lanes) watch->links[lane] = all;
}

void order_arrive(Inspector *inspector, const Warp *warp) {
  BarrierWatch *barrier = &block_watch(warp->block)->barriers[warp->barrier];
  order_meet(inspector, warp, warp->live, MEETING_FENCED);
  const WarpWatch *watch = warp_watch(warp);
  stamps_raise(&barrier->warps, &watch->warps);
  barrier->warps.of[warp->index] = watch->fenced.all;
  if (watch->has_links) join_links(inspector, warp, &barrier->links, &watch->links[first_lane(warp->live)]);
}

// A barrier is a fence for the block. For the grid it is none, but in practice it serves the reading side as
// one.
static Links links_after_barrier(Inspector *inspector, const Warp *warp, Links links) {
  links.of[LINK_ACQUIRED] = join(inspector, warp, links.of[LINK_ACQUIRED], links.of[LINK_HEARD]);
  links.of[LINK_RELAYED] = join(inspector, warp, links.of[LINK_RELAYED], links.of[LINK_HEARD_WIDELY]);
  links.of[LINK_HEARD] = links.of[LINK_HEARD_WIDELY] = NULL;
  return links;
}

void order_release(Inspector *inspector, const Block *block, int number) {
  BlockWatch *watch = block_watch(block);
  BarrierWatch *barrier = &watch->barriers[number];
  bool has_links = memcmp(&barrier->links, &(Links){0}, sizeof(Links)) != 0;
  Links links = links_after_barrier(inspector, block->warps, barrier->links);
  uint32_t waiting = 0;
  for (const Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
    if (warp->barrier != number) continue;
    waiting++;
    stamps_raise(&warp_watch(warp)->warps, &barrier->warps);
    FOR_LANES (lane, has_links ? warp->live : 0) links_of(warp)[lane] = links;
  }
  // Threads that have exited count as having come to a barrier for the whole block, but not to one with a
  // count.
  if (waiting == (block->barriers[number].expected ? block->warp_count : block->live_warps))
    watch->synced = tick(inspector, block);
  barrier->links = (Links){0}, barrier->warps = (Stamps){0};
}

static void acquire(Inspector *inspector, const Warp *warp, Links *links, bool is_wide) {
  static const Link acquirable[] = {LINK_HEARD, LINK_HEARD_WIDELY, LINK_RELAYED};
  for (size_t i = 0; i < (is_wide ? COUNT_OF(acquirable) : 1); i++) {
    links->of[LINK_ACQUIRED] = join(inspector, warp, links->of[LINK_ACQUIRED], links->of[acquirable[i]]);
    links->of[acquirable[i]] = NULL;
  }
}

static void release(Inspector *inspector, const Warp *warp, Mask lanes, Links *links, bool is_wide) {
  const BlockWatch *block = block_watch(warp->block);
  const WarpWatch *watch = warp_watch(warp);
  Stamps own = pooled(&watch->fenced, lanes, tick(inspector, warp->block)), warps = watch->warps;
  for (size_t i = 0; i < WARP_THREADS; i++) warps.of[i] = MAX(warps.of[i], block->synced);
  const Knowledge *all = join(inspector, warp, known_stamps(inspector, warp, warp->index, &own),
                              known_stamps(inspector, warp, WHOLE_BLOCK, &warps));
  for (size_t link = 0; link < LINK_RELEASED; link++) all = join(inspector, warp, all, links->of[link]);
  links->of[LINK_RELEASED] = join(inspector, warp, links->of[LINK_RELEASED], all);
  if (is_wide) links->of[LINK_RELEASED_WIDELY] = links->of[LINK_RELEASED];
}

// As on hardware, lanes that fence together do so for each other.
void order_fence(Inspector *inspector, const Warp *warp, Mask lanes, AccessForm form) {
  Links links = gathered_links(inspector, warp, lanes);
  if (form.order != ORDER_RELEASE) acquire(inspector, warp, &links, form.scope >= SCOPE_GPU);
  if (form.order != ORDER_ACQUIRE) release(inspector, warp, lanes, &links, form.scope >= SCOPE_GPU);
  FOR_LANES (lane, lanes) links_of(warp)[lane] = links;
}

// What has been published at one address, for one audience.
//
// A counter that each block adds to and then waits on is a barrier. A block that is still waiting in one
// round may read a value from the next, but need not have, so it gets only what the earlier rounds published.
typedef struct {
  const Knowledge *published, *before_round;
  uint32_t round;
  bool is_no_barrier; // Some block read it before adding to it.
} Signal;

typedef struct {
  uint32_t round;
  bool has_polled; // Since it last published.
} Participant;

static Participant *participant_in(Inspector *inspector, const Signal *signal, const Warp *warp) {
  return TABLE_GET(&inspector->participants, (uintptr_t)signal, block_watch(warp->block)->ordinal,
                   Participant);
}

static const Knowledge *poll_signal(Inspector *inspector, const Warp *warp, Signal *signal) {
  if (signal->is_no_barrier) return signal->published;
  Participant *own = participant_in(inspector, signal, warp);
  bool is_behind = own->has_polled && own->round + 1 == signal->round;
  signal->is_no_barrier = !own->round, own->has_polled = true;
  return is_behind ? signal->before_round : signal->published;
}

static void publish(Inspector *inspector, const Warp *warp, Signal *signal, const Knowledge *released) {
  if (!signal->is_no_barrier) {
    Participant *own = participant_in(inspector, signal, warp);
    *own = (Participant){own->round + (!own->round || own->has_polled)};
    if (own->round > signal->round) signal->round = own->round, signal->before_round = signal->published;
    if (own->round < signal->round)
      signal->before_round = join(inspector, warp, signal->before_round, released);
  }
  signal->published = join(inspector, warp, signal->published, released);
}

void order_signal(Inspector *inspector, const Visit *visit, unsigned lane, const Spot *spot, bool reads) {
  const Warp *warp = visit->warp;
  BlockWatch *block = block_watch(warp->block);
  bool writes = spot->deed != DEED_READ;
  if (reads && visit->allocation) block->heard = block->now;
  if (reads && visit->allocation && !spot->is_blind && spot->index != block->listeners[0])
    block->listeners[block->listeners[0] != 0] = spot->index;
  if (writes && visit->allocation) inspector->blocks.items[block->ordinal].signalled = block->now;
  if (!inspector->signals.entries && !warp_watch(warp)->has_links) return;
  Address address = (visit->allocation ? visit->allocation->start : 0) + visit_offset(visit, lane);
  for (size_t is_wide = 0; is_wide <= (visit->allocation && spot->strength != STRENGTH_BLOCK); is_wide++) {
    uint64_t audience = is_wide ? UINT64_MAX : block->ordinal;
    Signal *signal = table_find(&inspector->signals, address, audience);
    if (reads && signal) {
      const Knowledge **heard = &links_of(warp)[lane].of[LINK_HEARD + is_wide];
      *heard =
          join(inspector, warp, *heard, writes ? signal->published : poll_signal(inspector, warp, signal));
    }
    const Knowledge *released =
        writes && warp_watch(warp)->has_links ? links_of(warp)[lane].of[LINK_RELEASED + is_wide] : NULL;
    if (!released) continue;
    if (!signal) signal = TABLE_GET(&inspector->signals, address, audience, Signal);
    signal->is_no_barrier |= !is_wide || spot->deed != DEED_UPDATE;
    publish(inspector, warp, signal, released);
  }
}
