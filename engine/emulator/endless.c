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

Block *endless_try(Block *blocks, bool with_memory, bool *is_endless, BlockState *state) {
  const Warp *warp;
  *is_endless = endless_is_trapped(endless_place(blocks, &warp));
  uint64_t seen[TRIAL_ROUNDS], repeated = 0, memory = 0;
  for (size_t round = 0;
       round < 2 * (size_t)TRIAL_ROUNDS && !*is_endless && (repeated || round < TRIAL_ROUNDS); round++) {
    for (Block *block = blocks; block; block = block->next)
      if ((*state = block_run(block, 1)) != BLOCK_UNFINISHED && *state != BLOCK_WAITING) return block;
    uint64_t hash = hash_blocks(blocks);
    // Memory may be large, so it is only compared over one more period, once the blocks have repeated
    // themselves.
    if (repeated) {
      if (hash == repeated) return *is_endless = hash_memory() == memory, NULL;
      continue;
    }
    for (size_t i = 0; i < round; i++)
      if (seen[i] == hash) repeated = hash;
    seen[round] = hash;
    if (repeated && with_memory) memory = hash_memory();
    *is_endless = repeated && !with_memory;
  }
  return NULL;
}
