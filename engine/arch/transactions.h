// What one request of a warp costs the memory system.
#pragma once

#include "engine/arch/arch.h"

enum { SECTOR_BYTES = 32, CACHE_LINE_BYTES = 128, BANKS = 32, BANK_BYTES = 4 };

typedef enum { REALM_GLOBAL, REALM_SHARED, REALM_LOCAL, REALM_CONSTANT, REALM_TEXTURE, REALM_COUNT } Realm;
typedef enum { VERB_LOAD, VERB_STORE, VERB_ATOMIC, VERB_COUNT } Verb;

typedef enum {
  SHARING_WORDS,    // Lanes that use one word of shared memory are served together.
  SHARING_IN_PAIRS, // So are neighbouring lanes with one wide address, as in a plain load.
  SHARING_NONE,     // They take turns, as most atomics do.
} Sharing;

typedef struct {
  uint32_t lanes, bytes;          // The second is for each lane, and is also the alignment.
  uint64_t offsets[WARP_THREADS]; // From the start of a cache line; in local memory, of the thread's own.
} WarpRequest;

typedef struct {
  uint32_t transactions, ideal; // Sectors; in shared memory wavefronts, and in constant memory addresses.
  uint32_t fewest; // The ideal as Nsight Compute has it, for which idle lanes would have to be others too.
  uint32_t cycles; // Of the L1 cache, which takes a cache line or a wavefront in each.
  uint32_t bytes;  // That the lanes use between them.
  uint32_t queue;  // The most lanes that have one address.
} RequestCost;

RequestCost request_cost(Realm realm, Sharing sharing, const WarpRequest *request);

// "global", "load"
const char *realm_name(Realm realm);
const char *verb_name(Verb verb);
// "sector" or "wavefront"
const char *transaction_name(Realm realm);
