// Compiled code on disk, keyed by content and shared by all of a user's servers. It is disposable: an entry
// that cannot be read or written only costs a compile.
#pragma once

#include "engine/base/hash.h"

bool cache_read(Arena *arena, Hash key, Bytes *value);
void cache_write(Arena *arena, Hash key, Bytes value);
// Removes the entries that were used longest ago, until at most `most_bytes` remain.
void cache_trim(Arena *arena, uint64_t most_bytes);
