// Structs to bytes and back, for worker jobs and the cache. One codec function serves both directions.
#pragma once

#include "engine/base/text.h"

typedef struct {
  Arena *arena;
  bool reading, failed;
  Text written;
  Bytes unread;
} Wire;

typedef void Codec(Wire *wire, void *value);

Bytes wire_encode(Arena *arena, Codec *codec, const void *value);
// Strings and Bytes in `value` point into `bytes`, which must outlive it.
bool wire_decode(Arena *arena, Bytes bytes, Codec *codec, void *value);

void wire_plain(Wire *wire, void *value, size_t size);
void wire_string(Wire *wire, const char **string); // NULL survives.
void wire_bytes(Wire *wire, Bytes *bytes);
void wire_strings(Wire *wire, Strings *strings);
// Returns the items, newly allocated when reading. With no codec they are copied as they are.
void *wire_items(Wire *wire, void *items, size_t *count, size_t item_size, Codec *codec);

// For a field that holds no pointer.
#define WIRE(wire, field) wire_plain(wire, &(field), sizeof(field))
#define WIRE_LIST(wire, list, codec)                                                                         \
  ((list).items = wire_items(wire, (list).items, &(list).count, sizeof *(list).items, codec))
