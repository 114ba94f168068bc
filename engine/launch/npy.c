#include "engine/launch/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

typedef LIST(uint64_t) Extents;

enum { VERSION_AT = 6, LENGTH_AT = 8, MOST_NUMBERS = 1024 };
static const char MAGIC[] = "\x93NUMPY";

static const char *const codes[] = {
    [FORMAT_BOOL] = "b1", [FORMAT_U8] = "u1",  [FORMAT_U16] = "u2", [FORMAT_U32] = "u4",
    [FORMAT_U64] = "u8",  [FORMAT_I8] = "i1",  [FORMAT_I16] = "i2", [FORMAT_I32] = "i4",
    [FORMAT_I64] = "i8",  [FORMAT_F16] = "f2", [FORMAT_F32] = "f4", [FORMAT_F64] = "f8"};

typedef struct {
  Format format;
  bool is_big_endian;
  size_t offset;
} Number;

typedef struct {
  LIST(Number) numbers; // In an item: several if it is complex or structured.
  size_t item_bytes;
  bool is_column_major;
  Extents extents;
  uint64_t count; // Of items.
  const uint8_t *data;
} Array;

// The header is a Python dict: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
static const char *entry(const char *header, const char *key) {
  for (const char *at = header; (at = strstr(at, key));) {
    at += strlen(key), at += strspn(at, "'\" ");
    if (*at == ':') return at + 1 + strspn(at + 1, " ");
  }
  return "";
}

// The next string, which `at` then follows; or NULL.
static const char *quoted(Arena *arena, const char **at) {
  const char *open = *at + strspn(*at, " ,("),
             *close = *open && strchr("'\"", *open) ? strchr(open + 1, *open) : NULL;
  if (close) *at = close + 1;
  return close ? str_copy(arena, open + 1, (size_t)(close - open - 1)) : NULL;
}

// Saturates.
static uint64_t read_extents(Arena *arena, const char **at, Extents *extents) {
  uint64_t count = 1;
  while (isdigit((unsigned char)*(*at += strspn(*at, "(, L")))) {
    LIST_PUSH(arena, extents, strtoull(*at, (char **)at, 10));
    if (__builtin_mul_overflow(count, *LIST_LAST(*extents), &count)) count = UINT64_MAX;
  }
  return count;
}

static bool add_numbers(Arena *arena, const char *code, uint64_t count, Format wanted, Array *array) {
  if (!code || strlen(code) < 3 || count > MOST_NUMBERS) return false;
  Number number = {.is_big_endian = *code++ == '>'};
  if (str_is_in(code, "c8 c16")) code = str_equal(code, "c8") ? "f4" : "f8", count *= 2;
  // NumPy has no code for bf16 and FP8, and saves them as raw bytes.
  bool is_raw = !codes[wanted] && str_equal(code, str_printf(arena, "V%u", format_bytes(wanted)));
  while (number.format < COUNT_OF(codes) &&
         !(is_raw ? number.format == wanted : codes[number.format] && str_equal(code, codes[number.format])))
    number.format++;
  for (; number.format < COUNT_OF(codes) && count--; array->item_bytes += format_bytes(number.format)) {
    number.offset = array->item_bytes;
    LIST_PUSH(arena, &array->numbers, number);
  }
  return number.format < COUNT_OF(codes) && array->numbers.count <= MOST_NUMBERS;
}

// '<f4', or [('mass', '<f4'), ('', '|V4'), ('place', '<f8', (3,))], where a field with no name is padding.
static bool read_type(Arena *arena, const char *at, const PlanBuffer *buffer, Array *array) {
  if (*at != '[') return add_numbers(arena, quoted(arena, &at), 1, buffer_lane(buffer, 0).format, array);
  for (at++; *at != ']'; at += strspn(at, "), ")) {
    const char *name = quoted(arena, &at), *code = name ? quoted(arena, &at) : NULL;
    uint64_t count = read_extents(arena, &at, &(Extents){0});
    if (code && !*name && str_starts(code, "|V"))
      array->item_bytes += (uint32_t)strtoul(code + strlen("|V"), NULL, 10);
    else if (!add_numbers(arena, code, count, buffer_lane(buffer, array->numbers.count).format, array))
      return false;
  }
  return array->numbers.count;
}

static bool read_header(Task *task, Bytes file, const char *label, const PlanBuffer *buffer, Array *array) {
  enum { SHORTEST_FILE = 12 };
  if (file.size < SHORTEST_FILE || memcmp(file.data, MAGIC, VERSION_AT) != 0)
    return FAIL(task, "%s is not a .npy file; write it with numpy.save", label);
  Format length_format = file.data[VERSION_AT] == 1 ? FORMAT_U16 : FORMAT_U32;
  size_t start = LENGTH_AT + format_bytes(length_format),
         length = load_bits(file.data + LENGTH_AT, length_format);
  if (length > file.size - start) return FAIL(task, "%s is cut short in its header", label);
  const char *header = str_copy(task->arena, (const char *)file.data + start, length),
             *at = entry(header, "descr");
  if (!read_type(task->arena, at, buffer, array))
    return FAIL(task, "%s holds %.*s, not plain numbers or flat records of them; convert it with astype",
                label, (int)MIN(*at == '[' ? strcspn(at, "]") + 1 : strcspn(at, ","), 200), at);
  array->is_column_major = *entry(header, "fortran_order") == 'T';
  array->data = file.data + start + length;
  at = entry(header, "shape");
  array->count = read_extents(task->arena, &at, &array->extents);
  return array->count <= (file.size - start - length) / array->item_bytes ||
         FAIL(task, "%s is cut short: it has fewer values than its shape says", label);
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
  Extents given = {0};
  FOR_EACH (extent, array->extents) LIST_PUSH(arena, &given, *extent);
  LIST_PUSH(arena, &given, array->numbers.count);
  return array->count * array->numbers.count == buffer_values(buffer) &&
         (joins_into(given, declared) || joins_into(declared, given));
}

static Value value_at(const Array *array, uint64_t index) {
  Number number = array->numbers.items[index % array->numbers.count];
  index /= array->numbers.count;
  uint64_t position = array->is_column_major ? 0 : index;
  for (size_t i = array->extents.count; array->is_column_major && i-- > 0; index /= array->extents.items[i])
    position = position * array->extents.items[i] + index % array->extents.items[i];
  Bits bits = load_bits(array->data + position * array->item_bytes + number.offset, number.format);
  if (number.is_big_endian) bits = __builtin_bswap64(bits) >> (64 - 8 * format_bytes(number.format));
  return (Value){VALUE_NUMBER, type_of_format(number.format), widen(number.format, bits)};
}

bool npy_read(Task *task, Bytes file, const char *label, const PlanBuffer *buffer, Bytes *contents) {
  Arena *arena = task->arena;
  Array array = {0};
  Format first = buffer_lane(buffer, 0).format;
  if (!read_header(task, file, label, buffer, &array)) return false;
  Number given = *array.numbers.items;
  if (!shapes_agree(arena, &array, buffer)) {
    Text shape = {arena}, declared = {arena};
    FOR_EACH (extent, array.extents) text_item(&shape, ", ", "%" PRIu64, *extent);
    for (size_t i = 0; i < buffer->shape.rank; i++)
      text_printf(&declared, "[%" PRIu64 "]", buffer->shape.extents[i]);
    return FAIL(task, "%s has shape (%s)%s, but the buffer is %s%s", label, text_string(&shape),
                array.numbers.count > 1 ? str_printf(arena, " with %zu numbers an item", array.numbers.count)
                                        : "",
                buffer->name, text_string(&declared));
  }
  // PyTorch users save these formats through an integer view.
  if (first != FORMAT_F16 && format_is_float(first) && format_bytes(first) < 4 &&
      !format_is_float(given.format) && format_bytes(given.format) == format_bytes(first))
    return FAIL(task,
                "%s holds integers, which could be values or the bits of %s; save values as float32, or bits "
                "with view(\"V%u\")",
                label, type_of_format(first)->name, format_bytes(first));
  *contents = (Bytes){array.data, buffer_bytes(buffer)};
  if (buffer->shape.element_bytes == format_bytes(first) && given.format == first && !given.is_big_endian &&
      array.item_bytes == format_bytes(first) && !array.is_column_major)
    return true;
  uint8_t *bytes = arena_alloc(arena, contents->size);
  for (uint64_t i = 0; i < buffer_values(buffer); i++) {
    Value value = value_convert(arena, value_at(&array, i), type_of_format(buffer_lane(buffer, i).format),
                                CONVERT_ARGUMENT);
    if (value.problem)
      return FAIL(task, "%s, at %s: %s", label, buffer_value_name(arena, buffer, i), value.problem);
    value_store(arena, value, bytes, buffer_offset(buffer, i), NULL);
  }
  contents->data = bytes;
  return true;
}

static Format saved_format(Format format) { return codes[format] ? format : FORMAT_F32; }

static const char *saved_type(Arena *arena, Format format) {
  return str_printf(arena, "'%c%s'", format_bytes(saved_format(format)) == 1 ? '|' : '<',
                    codes[saved_format(format)]);
}

static const char *header_of(Arena *arena, const PlanBuffer *buffer) {
  const Layout *layout = &buffer->layout;
  bool is_mixed = false;
  Text fields = {arena}, shape = {arena};
  for (size_t i = 0; i < layout->lanes.count; i++) {
    const char *path = layout->paths.items[i];
    is_mixed |= layout->lanes.items[i].format != layout->lanes.items->format;
    text_item(&fields, ", ", "('%s', %s)", path + (*path == '.'),
              saved_type(arena, layout->lanes.items[i].format));
  }
  for (size_t i = 0; !buffer->is_scalar && i < buffer->shape.rank; i++)
    text_item(&shape, ", ", "%" PRIu64, buffer->shape.extents[i]);
  if (!is_mixed && layout->lanes.count > 1) text_item(&shape, ", ", "%zu", layout->lanes.count);
  return str_printf(arena, "{'descr': %s, 'fortran_order': False, 'shape': (%s%s), }",
                    is_mixed ? str_printf(arena, "[%s]", fields.data)
                             : saved_type(arena, layout->lanes.items->format),
                    text_string(&shape), shape.size && !strchr(shape.data, ',') ? "," : "");
}

Bytes npy_write(Arena *arena, const PlanBuffer *buffer, Bytes contents) {
  enum { ALIGNMENT = 64 };
  const char *header = header_of(arena, buffer);
  Format length_format = strlen(header) < UINT16_MAX - ALIGNMENT ? FORMAT_U16 : FORMAT_U32;
  size_t start = LENGTH_AT + format_bytes(length_format),
         data_at = roundup(start + strlen(header) + 1, ALIGNMENT), item_bytes = 0;
  bool is_as_it_lies = true;
  FOR_EACH (lane, buffer->layout.lanes) {
    is_as_it_lies &= lane->offset == item_bytes && codes[lane->format];
    item_bytes += format_bytes(saved_format(lane->format));
  }
  size_t size = data_at + buffer->shape.count * item_bytes;
  uint8_t *file = arena_alloc(arena, size + 1), *at = file + data_at;
  snprintf((char *)file, LENGTH_AT, "%s%c", MAGIC, length_format == FORMAT_U16 ? 1 : 2);
  store_bits(file + LENGTH_AT, length_format, data_at - start);
  snprintf((char *)file + start, data_at - start + 1, "%-*s\n", (int)(data_at - start - 1), header);
  if (is_as_it_lies && item_bytes == buffer->shape.element_bytes)
    return memcpy(at, contents.data, contents.size), (Bytes){file, size};
  for (uint64_t i = 0; i < buffer_values(buffer); i++) {
    Format format = buffer_lane(buffer, i).format, saved = saved_format(format);
    Bits bits = load_bits(contents.data + buffer_offset(buffer, i), format);
    store_bits(at, saved, saved == format ? bits : float_encode(saved, float_decode(format, bits)));
    at += format_bytes(saved);
  }
  return (Bytes){file, size};
}
