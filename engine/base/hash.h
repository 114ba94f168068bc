// Content hashes, for cache keys.
#pragma once

#include "engine/base/arena.h"

#include <xxhash.h>

typedef XXH128_hash_t Hash;

static inline Hash hash_bytes(Bytes bytes) { return XXH3_128bits(bytes.data, bytes.size); }
static inline bool hash_equal(Hash a, Hash b) { return XXH128_isEqual(a, b); }
