#include "engine/emulator/endless.h"

#include <xxhash.h>

enum { TRIAL_ROUNDS = 48 };

#define MIX(hash, value) ((hash) = XXH3_64bits_withSeed(&(value), sizeof(value), hash))

static uint64_t hash_warp(const Warp *warp, uint64_t hash) {
  MIX(hash, warp->barrier), MIX(hash, warp->copies.count);
  if (warp->executor->launch->image->reads_clock) MIX(hash, warp->clock);
  for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
    uintptr_t place[] = {(uintptr_t)path->at, path->lanes, path->state};
    MIX(hash, place);
    hash = XXH3_64bits_withSeed(warp->stack, (size_t)stack_end(path->frame) * WARP_THREADS, hash);
    for (const Frame *frame = path->frame; frame; frame = frame->caller) {
      uintptr_t call = (uintptr_t)frame->call;
      hash = XXH3_64bits_withSeed(frame->registers, frame->function->register_bytes, MIX(hash, call));
    }
  }
  return hash;
}

static uint64_t hash_blocks(const Block *blocks) {
  uint64_t hash = 0;
  for (const Block *block = blocks; block; block = block->next) {
    hash = XXH3_64bits_withSeed(block->shared, block->shared_start + block->shared_bytes,
                                MIX(hash, block->barriers));
    for (const Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
      hash = hash_warp(warp, hash);
  }
  return hash;
}

static uint64_t hash_memory(void) {
  uint64_t hash = 0;
  FOR_ALLOCATIONS (allocation)
    if (allocation->may_be_written) hash = XXH3_64bits_withSeed(allocation->host, allocation->bytes, hash);
  return hash;
}

bool endless_is_trapped(const Path *path) {
  const Frame *frame = path->frame;
  for (const Op *at = path->at; at; at = frame->call, frame = frame->caller)
    if (at->site->never_exits) return true;
  return false;
}

const Path *endless_place(const Block *blocks, const Warp **where) {
  const Path *best = NULL;
  int best_rank = -1;
  for (const Block *block = blocks; block; block = block->next) {
    for (const Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
      for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        // Lanes that only wait for the rest of their warp or block are not the cause.
        int rank = 4 * endless_is_trapped(path) + 2 * (path->state <= PATH_YIELDED) + path->is_looping;
        if (rank > best_rank) best = path, best_rank = rank, *where = warp;
      }
    }
  }
  return best;
}

static bool lose_patience(Block *blocks) {
  bool has_starved = false;
  for (Block *block = blocks; block; block = block->next)
    for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
      has_starved |= warp_lose_patience(warp);
  return has_starved;
}

// False if the trial cannot go on.
static bool run_round(EndlessTrial *trial, bool is_fair) {
  if (is_fair) lose_patience(trial->blocks);
  for (Block *block = trial->blocks; block; block = block->next) {
    if (trial->cost > trial->most_cost) return false;
    uint64_t before = block->cost;
    trial->state = block_run(block, 1);
    trial->cost += block->cost - before;
    if (trial->state != BLOCK_UNFINISHED && trial->state != BLOCK_WAITING) return trial->ended = block, false;
  }
  return true;
}

static bool finds_cycle(EndlessTrial *trial, bool is_fair) {
  uint64_t seen[TRIAL_ROUNDS];
  for (size_t round = 0; round < TRIAL_ROUNDS && run_round(trial, is_fair); round++) {
    seen[round] = hash_blocks(trial->blocks);
    for (size_t i = 0; i < round; i++)
      if (seen[i] == seen[round]) return true;
  }
  return false;
}

// Memory may be large, so it is only compared over one more period, once the blocks have repeated themselves.
static bool repeats(EndlessTrial *trial, bool is_fair) {
  if (!finds_cycle(trial, is_fair)) return false;
  if (!trial->with_memory) return true;
  uint64_t blocks = hash_blocks(trial->blocks), memory = hash_memory();
  for (size_t round = 0; round < TRIAL_ROUNDS && run_round(trial, is_fair); round++)
    if (hash_blocks(trial->blocks) == blocks) return hash_memory() == memory;
  return false;
}

bool endless_try(EndlessTrial *trial) {
  const Warp *warp;
  if (endless_is_trapped(endless_place(trial->blocks, &warp))) return true;
  // Lanes that wait for a loop to end may be the ones to end it, so they must have run too.
  return repeats(trial, false) &&
         (!trial->with_memory || !lose_patience(trial->blocks) || repeats(trial, true));
}
