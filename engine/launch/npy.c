#include "engine/launch/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

typedef LIST(uint64_t) Extents;

typedef struct {
  Format format;
  bool is_big_endian, is_column_major, is_raw;
  Extents extents;
  uint64_t count;
  const uint8_t *data;
} Array;

// The header is a Python dict: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
static const char *entry(const char *header, const char *key) {
  const char *at = strstr(header, key);
  return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool read_type(const char *description, Format wanted, Array *array) {
  static const char *const codes[] = {
      [FORMAT_BOOL] = "b1", [FORMAT_U8] = "u1",  [FORMAT_U16] = "u2", [FORMAT_U32] = "u4",
      [FORMAT_U64] = "u8",  [FORMAT_I8] = "i1",  [FORMAT_I16] = "i2", [FORMAT_I32] = "i4",
      [FORMAT_I64] = "i8",  [FORMAT_F16] = "f2", [FORMAT_F32] = "f4", [FORMAT_F64] = "f8"};
  if (strlen(description) != 3) return false;
  array->is_big_endian = description[0] == '>';
  // NumPy has no code for bf16 and FP8, and saves them as raw bytes.
  array->is_raw =
      description[1] == 'V' && !codes[wanted] && description[2] - '0' == (int)format_bytes(wanted);
  for (array->format = 0; array->format < COUNT_OF(codes); array->format++)
    if (array->is_raw ? array->format == wanted
                      : codes[array->format] && str_equal(description + 1, codes[array->format]))
      return true;
  return false;
}

static bool read_header(Task *task, Bytes file, const char *label, Format wanted, Array *array) {
  enum { VERSION_AT = 6, LENGTH_AT = 8, SHORTEST_FILE = 12 };
  if (file.size < SHORTEST_FILE || memcmp(file.data, "\x93NUMPY", VERSION_AT) != 0)
    return FAIL(task, "%s is not a .npy file; write it with numpy.save", label);
  Format length_format = file.data[VERSION_AT] == 1 ? FORMAT_U16 : FORMAT_U32;
  size_t start = LENGTH_AT + format_bytes(length_format),
         length = load_bits(file.data + LENGTH_AT, length_format);
  if (length > file.size - start) return FAIL(task, "%s is cut short in its header", label);
  const char *header = str_copy(task->arena, (const char *)file.data + start, length),
             *at = entry(header, "descr");
  const char *description = str_copy(task->arena, at, strcspn(at, "'\""));
  if (!read_type(description, wanted, array))
    return FAIL(task, "%s holds \"%s\", not plain numbers; convert it with astype", label, description);
  array->is_column_major = *entry(header, "fortran_order") == 'T';
  array->data = file.data + start + length;
  array->count = 1;
  bool is_short = false;
  for (at = entry(header, "shape"); isdigit((unsigned char)*(at += strspn(at, "(, L")));) {
    LIST_PUSH(task->arena, &array->extents, strtoull(at, (char **)&at, 10));
    is_short |= __builtin_mul_overflow(array->count, *LIST_LAST(array->extents), &array->count);
  }
  is_short |= array->count > (file.size - start - length) / format_bytes(array->format);
  return !is_short || FAIL(task, "%s is cut short: it has fewer values than its shape says", label);
}

// Whether joining neighbours of the `fine` extents gives the `coarse` ones.
static bool joins_into(Extents fine, Extents coarse) {
  uint64_t fine_count = 1, coarse_count = 1;
  size_t used = 0;
  FOR_EACH (extent, coarse) {
    for (coarse_count *= *extent; fine_count < coarse_count && used < fine.count;)
      fine_count *= fine.items[used++];
    if (fine_count != coarse_count) return false;
  }
  return true;
}

// Any other shape with the same count is probably a transposition.
static bool shapes_agree(Arena *arena, const Array *array, const PlanBuffer *buffer) {
  Extents declared = {0};
  for (size_t i = 0; i < buffer->shape.rank; i++) LIST_PUSH(arena, &declared, buffer->shape.extents[i]);
  LIST_PUSH(arena, &declared, buffer->layout.lanes.count);
  return array->count == buffer_values(buffer) &&
         (joins_into(array->extents, declared) || joins_into(declared, array->extents));
}

static Value value_at(const Array *array, uint64_t index) {
  uint64_t position = array->is_column_major ? 0 : index;
  for (size_t i = array->extents.count; array->is_column_major && i-- > 0; index /= array->extents.items[i])
    position = position * array->extents.items[i] + index % array->extents.items[i];
  unsigned bytes = format_bytes(array->format);
  Bits bits = load_bits(array->data + position * bytes, array->format);
  if (array->is_big_endian) bits = __builtin_bswap64(bits) >> (64 - 8 * bytes);
  return (Value){VALUE_NUMBER, type_of_format(array->format), widen(array->format, bits)};
}

bool npy_read(Task *task, Bytes file, const char *label, const PlanBuffer *buffer, Bytes *contents) {
  Arena *arena = task->arena;
  Array array = {0};
  Format first = buffer_lane(buffer, 0).format;
  if (!read_header(task, file, label, first, &array)) return false;
  if (!shapes_agree(arena, &array, buffer)) {
    Text shape = {arena}, declared = {arena};
    FOR_EACH (extent, array.extents) text_item(&shape, ", ", "%" PRIu64, *extent);
    for (size_t i = 0; i < buffer->shape.rank; i++)
      text_printf(&declared, "[%" PRIu64 "]", buffer->shape.extents[i]);
    return FAIL(task, "%s has shape (%s), but the buffer is %s%s", label, text_string(&shape), buffer->name,
                text_string(&declared));
  }
  // PyTorch users save these formats through an integer view.
  if (first != FORMAT_F16 && format_is_float(first) && format_bytes(first) < 4 &&
      !format_is_float(array.format) && format_bytes(array.format) == format_bytes(first))
    return FAIL(task,
                "%s holds integers, which could be values or the bits of %s; save values as float32, or bits "
                "with view(\"V%u\")",
                label, type_of_format(first)->name, format_bytes(first));
  *contents = (Bytes){array.data, buffer_bytes(buffer)};
  if (buffer->shape.element_bytes == format_bytes(first) && array.format == first && !array.is_big_endian &&
      !array.is_column_major)
    return true;
  uint8_t *bytes = arena_alloc(arena, contents->size);
  for (uint64_t i = 0; i < array.count; i++) {
    Value value = value_convert(arena, value_at(&array, i), type_of_format(buffer_lane(buffer, i).format),
                                CONVERT_ARGUMENT);
    if (value.problem)
      return FAIL(task, "%s, at %s: %s", label, buffer_value_name(arena, buffer, i), value.problem);
    value_store(arena, value, bytes, buffer_offset(buffer, i), NULL);
  }
  contents->data = bytes;
  return true;
}
