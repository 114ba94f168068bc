// Turns the emulator's accesses into the requests that the machine code would make, and adds up their costs.
#include "engine/emulator/count/state.h"

#include <sys/param.h>
#include <xxhash.h>

// Advice on banks is replayed on every shape, and a pattern in global memory needs only a few.
enum { MOST_SHARED_SHAPES = 1024, MOST_OTHER_SHAPES = 32, MOST_SHAPES_IN_ALL = 1 << 16 };

static CountedOp *enter(Warp *warp, const Op *op) {
  GroupCounter *counter = warp->counter;
  launch_take_turn(warp);
  if (!warp->block->counted_as)
    warp->block->counted_as = ++counter->started_blocks, trace_start_block(counter, warp->block);
  const Function *function = warp->frame->function;
  return &counter->ops[function->index][op - function->ops.items];
}

void counter_note_pass(Warp *warp, const Op *last) {
  CountedOp *op = enter(warp, last);
  op->warps++, op->lanes += (uint64_t)__builtin_popcount(warp->active);
  warp->counter->wait = WAIT_NONE;
}

// Which variable a request is for.
typedef struct {
  Realm realm;
  const Allocation *allocation;
  const PtxSymbol *symbol;
  uint64_t start;
} Variable;

static const PtxSymbol *shared_variable_at(const Image *image, uint64_t address) {
  FOR_EACH (each, image->variables) {
    uint64_t offset = address - image->addresses[(*each)->index];
    if ((*each)->space == SPACE_SHARED && offset < ((*each)->is_extern ? UINT32_MAX : (*each)->bytes))
      return *each;
  }
  return NULL;
}

static void apply_fate(CountedSite *site, const Counting *counting, const char *opcode) {
  SiteTally *tally = &site->tally;
  if ((size_t)tally->ptx_line >= counting->fates.count) return;
  PtxFate fate = counting->fates.items[tally->ptx_line];
  site->is_combined = fate.is_combined;
  if (fate.counts_lanes) tally->sharing = SHARING_WORDS;
  if (!word_is_in(opcode, strcspn(opcode, "."), "ld st") || tally->realm == REALM_CONSTANT) return;
  uint32_t issued = tally->realm == REALM_LOCAL ? MAX(fate.local_bytes, fate.bytes) : fate.bytes;
  site->is_dropped = !issued, tally->bytes = MAX(tally->bytes, issued);
}

static Sharing sharing_of(const Access *access) {
  if (access->kind == ACCESS_ATOMIC) return SHARING_NONE;
  return access->kind == ACCESS_READ && access->payload == PAYLOAD_REGISTERS ? SHARING_IN_PAIRS
                                                                             : SHARING_WORDS;
}

static Footage *footage_of(GroupCounter *counter, const SiteTally *site, const Allocation *allocation) {
  Footage *footage = TABLE_GET(&counter->footages_by_allocation, allocation->start, 0, Footage);
  if (footage->bytes) return footage;
  *footage = (Footage){site->buffer, site->variable, allocation->bytes};
  LIST_PUSH(counter->arena, &counter->footages, footage);
  return footage;
}

static CountedSite *new_site(const Warp *warp, const Access *access, Variable to) {
  static const Verb verbs[] = {
      [ACCESS_READ] = VERB_LOAD, [ACCESS_WRITE] = VERB_STORE, [ACCESS_ATOMIC] = VERB_ATOMIC};
  GroupCounter *counter = warp->counter;
  const PtxInstruction *instruction = access->op->site->instruction;
  const char *opcode = instruction->opcode ? instruction->opcode : "",
             *variable = to.allocation ? to.allocation->name
                         : to.symbol   ? to.symbol->name
                                       : NULL;
  CountedSite *site = NEW(counter->arena, CountedSite);
  *site = (CountedSite){{instruction->line, 0, to.realm, verbs[access->kind], sharing_of(access),
                         to.allocation ? to.allocation->buffer : -1,
                         variable ? str_printf(counter->arena, "%s", variable) : NULL,
                         to.allocation                        ? to.allocation->bytes
                         : to.symbol && !to.symbol->is_extern ? to.symbol->bytes
                                                              : 0,
                         access->bytes, access->bytes, .lowest = UINT64_MAX, .y_step = NO_STEP,
                         .next_step = NO_STEP},
                        .allocation = to.allocation,
                        .start = to.start,
                        .is_ordered = ((AccessForm){access->op->flags}).order != ORDER_WEAK,
                        .passes_stores = strstr(opcode, ".nc") || access->payload};
  for (const Frame *frame = warp->frame; frame->call; frame = frame->caller)
    site->tally.caller_ptx_line = frame->call->site->instruction->line;
  if (to.allocation && to.realm != REALM_CONSTANT)
    site->footage = footage_of(counter, &site->tally, to.allocation);
  apply_fate(site, counter->counting, opcode);
  LIST_PUSH(counter->arena, &counter->sites, site);
  return site;
}

static CountedSite *site_for(const Warp *warp, CountedOp *op, const Access *access, Variable to) {
  CountedSite *site = op->sites;
  while (site &&
         (site->tally.realm != to.realm || site->allocation != to.allocation || site->start != to.start))
    site = site->next;
  if (site) return site;
  site = new_site(warp, access, to);
  site->next = op->sites;
  return op->sites = site;
}

static RequestCost note_shape(GroupCounter *counter, CountedSite *site, const WarpRequest *request) {
  SiteTally *tally = &site->tally;
  WarpRequest moved = *request;
  uint64_t shift = tally->realm == REALM_SHARED
                       ? 0
                       : request->offsets[first_lane(request->lanes)] / CACHE_LINE_BYTES * CACHE_LINE_BYTES;
  FOR_LANES (lane, shift ? request->lanes : 0) moved.offsets[lane] -= shift;
  uint64_t hash = XXH3_64bits(&moved, sizeof moved);
  const size_t *known = table_find(&counter->shapes, (uintptr_t)site, hash);
  if (known) return tally->shapes.items[*known].count++, tally->shapes.items[*known].cost;
  RequestCost cost = request_cost(tally->realm, tally->sharing, request);
  size_t most = counter->shape_count > MOST_SHAPES_IN_ALL ? 1
                : tally->realm == REALM_SHARED            ? MOST_SHARED_SHAPES
                                                          : MOST_OTHER_SHAPES;
  FOR_LANES (lane, request->lanes)
    tally->lowest = MIN(tally->lowest, request->offsets[lane]),
    tally->highest = MAX(tally->highest, request->offsets[lane]);
  if (tally->shapes.count >= most) return cost;
  *TABLE_GET(&counter->shapes, (uintptr_t)site, hash, size_t) = tally->shapes.count;
  LIST_PUSH(counter->arena, &tally->shapes, {*request, cost, 1});
  counter->shape_count++;
  return cost;
}

// Compares the request with the first, while that one's block runs.
static void note_steps(CountedSite *site, const Warp *warp, const WarpRequest *request) {
  SiteTally *tally = &site->tally;
  const Warp *first = site->first.warp;
  unsigned own = site->first.lane;
  if (site->first.block != warp->block->counted_as) return;
  if (warp == first && tally->requests && tally->next_step == NO_STEP && request->lanes >> own & 1)
    tally->next_step = (int64_t)(request->offsets[own] - site->first.offset);
  FOR_LANES (lane, tally->y_step == NO_STEP ? request->lanes : 0)
    if (warp->thread[0][lane] == first->thread[0][own] &&
        warp->thread[1][lane] == first->thread[1][own] + 1 && warp->thread[2][lane] == first->thread[2][own])
      tally->y_step = (int64_t)(request->offsets[lane] - site->first.offset);
}

// The assembler may also unroll a loop, and merge what one instruction of the PTX does in several passes.
static bool was_merged(CountedSite *site, const Warp *warp, const WarpRequest *request) {
  unsigned lane = first_lane(request->lanes);
  Mark now = {warp, warp->block->counted_as, request->offsets[lane], lane}, before = site->latest;
  site->latest = now;
  if (!site->first.warp) site->first = now;
  return before.warp == warp && before.block == now.block && before.lane == lane &&
         before.offset < now.offset && (before.offset ^ now.offset) < site->tally.bytes;
}

static void note_request(Warp *warp, CountedSite *site, WarpRequest *request) {
  SiteTally *tally = &site->tally;
  if (site->is_dropped || was_merged(site, warp, request)) return;
  note_steps(site, warp, request);
  if (site->is_combined && tally->realm == REALM_SHARED) request->lanes &= -request->lanes;
  // A merged access is aligned in the assembler's layout, which may differ from this by a whole number of
  // words.
  request->bytes = tally->bytes;
  FOR_LANES (lane, tally->bytes > tally->source_bytes ? request->lanes : 0)
    request->offsets[lane] &= -(uint64_t)tally->bytes;
  RequestCost cost = note_shape(warp->counter, site, request);
  tally->requests++, tally->lanes += (uint64_t)__builtin_popcount(request->lanes);
  tally->transactions += cost.transactions, tally->ideal += cost.ideal, tally->fewest += cost.fewest,
      tally->cycles += cost.cycles, tally->used_bytes += cost.bytes;
  if (site->footage) trace_request(warp->counter, warp, site, request, cost);
}

static Variable variable_in(const Warp *warp, const Stretch *stretch, Address address, bool is_fetch) {
  if (stretch->allocation)
    return (Variable){stretch->allocation->kind == MEMORY_CONSTANT ? REALM_CONSTANT
                      : is_fetch                                   ? REALM_TEXTURE
                                                                   : REALM_GLOBAL,
                      stretch->allocation};
  if (stretch->space != SPACE_SHARED) return (Variable){REALM_LOCAL};
  const Image *image = warp->counter->image;
  const PtxSymbol *symbol = shared_variable_at(image, address - stretch->start + warp->block->shared_start);
  return (Variable){REALM_SHARED, NULL, symbol,
                    symbol ? image->addresses[symbol->index] - warp->block->shared_start : 0};
}

static void note_lanes(Warp *warp, const Access *access, bool is_fetch) {
  CountedOp *op = enter(warp, access->op);
  for (Mask left = access->lanes; left;) {
    Address first = access_address(access, first_lane(left));
    Stretch stretch = stretch_near(warp, access->space, access->kind, first);
    if (stretch.allocation && stretch.allocation == memory_windows[WINDOW_PARAMETERS]) return;
    Variable to = variable_in(warp, &stretch, first, is_fetch);
    WarpRequest request = {0, access->bytes};
    FOR_LANES (lane, left) {
      uint64_t offset = access_address(access, lane) - stretch.start;
      if (offset < stretch.bytes && !(offset & (access->bytes - 1)))
        request.lanes |= 1U << lane, request.offsets[lane] = offset - to.start;
    }
    left &= ~request.lanes & (left - 1);
    if (request.lanes) note_request(warp, site_for(warp, op, access, to), &request);
  }
}

void counter_note_access(Warp *warp, const Access *access) {
  const char *opcode = access->op->site->instruction->opcode;
  bool is_passed = access->space == SPACE_LOCAL && (!opcode || !strstr(opcode, ".local"));
  if (access->payload != PAYLOAD_NONE && !is_passed) note_lanes(warp, access, false);
}

void counter_note_fetch(Warp *warp, const Access *access) { note_lanes(warp, access, true); }
