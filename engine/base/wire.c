#include "engine/base/wire.h"

// Byte strings start on this boundary, since they hold ELF images that are read in place.
enum { BYTES_ALIGNMENT = 8 };

Bytes wire_encode(Arena *arena, Codec *codec, const void *value) {
  Wire wire = {.arena = arena, .written = {arena}};
  if (codec) codec(&wire, (void *)value);
  return (Bytes){(const uint8_t *)wire.written.data, wire.written.size};
}

bool wire_decode(Arena *arena, Bytes bytes, Codec *codec, void *value) {
  Wire wire = {.arena = arena, .reading = true, .unread = bytes};
  if (codec) codec(&wire, value);
  return !wire.failed && wire.unread.size == 0;
}

static const uint8_t *take(Wire *wire, size_t size) {
  if (size > wire->unread.size) wire->failed = true;
  if (wire->failed) return NULL;
  const uint8_t *start = wire->unread.data;
  wire->unread = (Bytes){start + size, wire->unread.size - size};
  return start;
}

void wire_plain(Wire *wire, void *value, size_t size) {
  if (!wire->reading) return text_add_bytes(&wire->written, value, size);
  const uint8_t *start = take(wire, size);
  if (start) memcpy(value, start, size);
}

static void wire_span(Wire *wire, Bytes *bytes) {
  if (!wire->reading) return text_add_bytes(&wire->written, bytes->data, bytes->size);
  bytes->data = take(wire, bytes->size);
  if (!bytes->data) bytes->size = 0;
}

void wire_bytes(Wire *wire, Bytes *bytes) {
  WIRE(wire, bytes->size);
  uint8_t padding = (uint8_t)(-(wire->written.size + 1) % BYTES_ALIGNMENT);
  WIRE(wire, padding);
  wire_span(wire, &(Bytes){(const uint8_t[BYTES_ALIGNMENT]){0}, padding});
  wire_span(wire, bytes);
}

void wire_string(Wire *wire, const char **string) {
  Bytes bytes = {0};
  if (!wire->reading && *string) bytes = (Bytes){(const uint8_t *)*string, strlen(*string) + 1};
  WIRE(wire, bytes.size);
  wire_span(wire, &bytes);
  if (!wire->reading) return;
  if (bytes.size && bytes.data[bytes.size - 1]) wire->failed = true;
  *string = bytes.size ? (const char *)bytes.data : NULL;
}

static void string_codec(Wire *wire, void *string) { wire_string(wire, string); }

void wire_strings(Wire *wire, Strings *strings) { WIRE_LIST(wire, *strings, string_codec); }

void *wire_items(Wire *wire, void *items, size_t *count, size_t item_size, Codec *codec) {
  WIRE(wire, *count);
  if (wire->reading) {
    if (*count > wire->unread.size) wire->failed = true;
    if (wire->failed) *count = 0;
    items = arena_alloc(wire->arena, *count * item_size);
  }
  if (!codec) wire_plain(wire, items, *count * item_size);
  for (size_t i = 0; codec && i < *count; i++) codec(wire, (char *)items + i * item_size);
  return items;
}
