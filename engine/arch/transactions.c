#include "engine/arch/transactions.h"

#include <sys/param.h>

// The lanes' offsets in rising order. Returns how many there are.
static size_t sorted_offsets(const uint64_t *offsets, uint32_t lanes, uint64_t sorted[WARP_THREADS]) {
  size_t count = 0;
  for (; lanes; lanes &= lanes - 1) {
    uint64_t offset = offsets[__builtin_ctz(lanes)];
    size_t at = count++;
    for (; at && sorted[at - 1] > offset; at--) sorted[at] = sorted[at - 1];
    sorted[at] = offset;
  }
  return count;
}

static RequestCost cached_cost(const WarpRequest *request) {
  uint64_t sorted[WARP_THREADS];
  RequestCost cost = {0};
  uint32_t queue = 0;
  for (size_t i = 0, count = sorted_offsets(request->offsets, request->lanes, sorted); i < count; i++) {
    uint64_t change = i ? sorted[i] ^ sorted[i - 1] : UINT64_MAX;
    cost.bytes += change ? request->bytes : 0;
    cost.transactions += change >= SECTOR_BYTES, cost.cycles += change >= CACHE_LINE_BYTES;
    queue = change ? 1 : queue + 1, cost.queue = MAX(cost.queue, queue);
  }
  cost.fewest = cost.ideal = howmany(cost.bytes, SECTOR_BYTES);
  return cost;
}

// The lanes' words are interleaved, so that a warp at one offset is coalesced.
static RequestCost local_cost(const WarpRequest *request) {
  WarpRequest word = {request->lanes, MIN(request->bytes, BANK_BYTES)};
  for (size_t lane = 0; lane < WARP_THREADS; lane++)
    word.offsets[lane] = (request->offsets[lane] / BANK_BYTES * WARP_THREADS + lane) * BANK_BYTES;
  RequestCost cost = cached_cost(&word);
  uint32_t words = howmany(request->bytes, BANK_BYTES);
  uint32_t ideal = (uint32_t)howmany(__builtin_popcount(request->lanes) * BANK_BYTES, SECTOR_BYTES);
  return (RequestCost){cost.transactions * words, ideal * words,      ideal * words,
                       cost.cycles * words,       cost.bytes * words, 1};
}

static bool is_paired(const WarpRequest *request, unsigned distance) {
  for (unsigned lane = 0; lane < WARP_THREADS; lane++)
    if (request->lanes >> lane & request->lanes >> (lane ^ distance) & 1 &&
        request->offsets[lane] != request->offsets[lane ^ distance])
      return false;
  return true;
}

// As many as the most words that these lanes need from one bank. A wide access is aligned, so its first word
// stands for the rest.
static uint32_t passes_of(const WarpRequest *request, uint32_t lanes, Sharing sharing) {
  uint64_t sorted[WARP_THREADS];
  uint32_t depths[BANKS] = {0}, most = 0;
  for (size_t i = 0, count = sorted_offsets(request->offsets, lanes, sorted); i < count; i++) {
    uint32_t *depth = &depths[sorted[i] / BANK_BYTES % BANKS];
    *depth += !i || sharing == SHARING_NONE || (sorted[i] ^ sorted[i - 1]) >= BANK_BYTES;
    most = MAX(most, *depth);
  }
  return most;
}

// Wide accesses are served half or a quarter of a warp at a time, and lanes of different groups never
// conflict.
static RequestCost banked_cost(const WarpRequest *request, Sharing sharing) {
  RequestCost cost = cached_cost(request);
  unsigned group = WARP_THREADS * BANK_BYTES / MAX(request->bytes, BANK_BYTES);
  if (group < WARP_THREADS && sharing == SHARING_IN_PAIRS && (is_paired(request, 1) || is_paired(request, 2)))
    group *= 2;
  cost.transactions = cost.ideal = 0;
  for (unsigned first = 0; first < WARP_THREADS; first += group) {
    uint32_t passes =
        passes_of(request, request->lanes & UINT32_MAX >> (WARP_THREADS - group) << first, sharing);
    cost.transactions += passes, cost.ideal += passes > 0;
  }
  cost.cycles = cost.transactions, cost.fewest = howmany((unsigned)__builtin_popcount(request->lanes), group);
  return cost;
}

RequestCost request_cost(Realm realm, Sharing sharing, const WarpRequest *request) {
  if (realm == REALM_SHARED) return banked_cost(request, sharing);
  if (realm == REALM_LOCAL) return local_cost(request);
  RequestCost cost = cached_cost(request);
  if (realm == REALM_CONSTANT)
    cost.transactions = cost.cycles = cost.bytes / request->bytes, cost.fewest = cost.ideal = 1;
  return cost;
}

const char *realm_name(Realm realm) {
  static const char *const names[] = {"global", "shared", "local", "constant", "texture"};
  return names[realm];
}

const char *verb_name(Verb verb) {
  static const char *const names[] = {"load", "store", "atomic"};
  return names[verb];
}

const char *transaction_name(Realm realm) {
  return realm == REALM_SHARED ? "wavefront" : realm == REALM_CONSTANT ? "read" : "sector";
}
