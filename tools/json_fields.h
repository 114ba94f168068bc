// What the parts of a JSON report are written with.
#pragma once

#include "tools/render.h"

// What is not known is left out: each of these gives NULL for it, which `put` passes over.

static inline json_t *string(Arena *arena, const char *text) {
  return text ? json_string(str_to_utf8(arena, text, SIZE_MAX)) : NULL;
}

static inline json_t *count(uint64_t value) { return json_integer((json_int_t)value); }

static inline json_t *reading(int64_t value) { return value < 0 ? NULL : json_integer(value); }

static inline json_t *rounded(double value) { return json_real(round(value * 1e4) / 1e4); }

static inline json_t *put(json_t *object, const char *key, json_t *value) {
  if (value) json_object_set_new(object, key, value);
  return value;
}

static inline json_t *add_object(json_t *array) {
  json_t *object = json_object();
  json_array_append_new(array, object);
  return object;
}

static inline void put_location(Arena *arena, json_t *object, Location location) {
  put(object, "file", string(arena, location.file));
  if (location.file) put(object, "line", json_integer(location.line));
}

static inline void put_kernel(Arena *arena, json_t *object, const Kernel *kernel) {
  put(object, "name", string(arena, kernel->name));
  put(object, "signature", string(arena, kernel->signature));
  put_location(arena, object, kernel->location);
  put(object, "registers", json_integer(kernel->registers));
  put(object, "shared_bytes", json_integer(kernel->shared_bytes));
  put(object, "spill_bytes", json_integer(kernel->spill_store_bytes));
  put(object, "stack_bytes", json_integer(kernel->stack_bytes));
}

// The analyzer's parts, and the optimizer's.
void put_analysis(const Report *report, json_t *root, bool full_detail);
void put_optimizers(const Report *report, json_t *root, bool full_detail);
