#include "engine/compiler/types.h"

#include <stdio.h>
#include <stdlib.h>

#define NUMBER(format, name, bytes) [format] = {TYPE_NUMBER, name, bytes, format}

static const Type numbers[] = {
    NUMBER(FORMAT_BOOL, "bool", 1),
    NUMBER(FORMAT_U8, "unsigned char", 1),
    NUMBER(FORMAT_U16, "unsigned short", 2),
    NUMBER(FORMAT_U32, "unsigned", 4),
    NUMBER(FORMAT_U64, "unsigned long long", 8),
    NUMBER(FORMAT_I8, "signed char", 1),
    NUMBER(FORMAT_I16, "short", 2),
    NUMBER(FORMAT_I32, "int", 4),
    NUMBER(FORMAT_I64, "long long", 8),
    NUMBER(FORMAT_E4M3, "__nv_fp8_e4m3", 1),
    NUMBER(FORMAT_E5M2, "__nv_fp8_e5m2", 1),
    NUMBER(FORMAT_F16, "half", 2),
    NUMBER(FORMAT_BF16, "__nv_bfloat16", 2),
    NUMBER(FORMAT_F32, "float", 4),
    NUMBER(FORMAT_F64, "double", 8),
};

static const struct {
  const char *names;   // Of the number itself.
  const char *vectors; // Followed by a count, these name a vector of it.
} spellings[] = {
    [FORMAT_BOOL] = {"bool", ""},
    [FORMAT_U8] = {"uint8_t uchar", "uchar"},
    [FORMAT_U16] = {"uint16_t ushort", "ushort"},
    [FORMAT_U32] = {"uint32_t uint", "uint"},
    [FORMAT_U64] = {"uint64_t size_t uintptr_t ulong cudaTextureObject_t CUtexObject", "ulong ulonglong"},
    [FORMAT_I8] = {"int8_t", "char"},
    [FORMAT_I16] = {"int16_t", "short"},
    [FORMAT_I32] = {"int32_t", "int"},
    [FORMAT_I64] = {"int64_t ptrdiff_t ssize_t intptr_t", "long longlong"},
    [FORMAT_E4M3] = {"__nv_fp8_e4m3", ""},
    [FORMAT_E5M2] = {"__nv_fp8_e5m2", ""},
    [FORMAT_F16] = {"half __half nv_half", "half __half"},
    [FORMAT_BF16] = {"__nv_bfloat16 nv_bfloat16", "__nv_bfloat16 nv_bfloat16"},
    [FORMAT_F32] = {"float", "float"},
    [FORMAT_F64] = {"double", "double"},
};

const Type *type_of_format(Format format) { return &numbers[format]; }

// C's keywords, in any order: "long unsigned int".
static const Type *keyword_integer(Arena *arena, const char *name) {
  Strings words = str_split(arena, name, ' ');
  int width = FORMAT_U32 - FORMAT_U8;
  FOR_EACH (word, words) {
    if (!str_is_in(*word, "signed unsigned char short int long")) return NULL;
    if (str_equal(*word, "char")) width = 0;
    if (str_equal(*word, "short")) width = FORMAT_U16 - FORMAT_U8;
    if (str_equal(*word, "long")) width = FORMAT_U64 - FORMAT_U8;
  }
  return words.count ? &numbers[(strings_find(words, "unsigned") >= 0 ? FORMAT_U8 : FORMAT_I8) + width]
                     : NULL;
}

static const Type *vector_of(Arena *arena, const char *name, Format format, size_t count) {
  static const char *const members[] = {"x", "y", "z", "w"};
  const Type *number = &numbers[format];
  Type *vector = NEW(arena, Type);
  *vector = (Type){.kind = TYPE_STRUCT, .name = name, .bytes = count * number->bytes};
  for (size_t i = 0; i < count; i++)
    LIST_PUSH(arena, &vector->fields, {members[i], number, i * number->bytes});
  return vector;
}

const Type *type_builtin(Arena *arena, const char *name) {
  static const Type nothing = {TYPE_VOID, "void", 1};
  if (str_starts(name, "std::")) name += strlen("std::");
  if (str_equal(name, "void")) return &nothing;
  if (str_equal(name, "dim3")) return vector_of(arena, name, FORMAT_U32, 3);
  size_t length = strlen(name);
  int count = length ? name[length - 1] - '0' : 0;
  for (Format format = 0; format < COUNT_OF(numbers); format++) {
    if (str_is_in(name, spellings[format].names)) return &numbers[format];
    bool has_count = format == FORMAT_F16 || format == FORMAT_BF16 ? count == 2 : count >= 1 && count <= 4;
    if (has_count && word_is_in(name, length - 1, spellings[format].vectors))
      return vector_of(arena, name, format, (size_t)count);
  }
  return keyword_integer(arena, name);
}

const Type *type_pointer_to(Arena *arena, const Type *element) {
  Type pointer = {TYPE_POINTER, str_printf(arena, "%s *", element->name), sizeof(Bits), FORMAT_U64, element};
  return arena_copy(arena, &pointer, sizeof pointer);
}

const Type *type_array_of(Arena *arena, const Type *element, size_t count) {
  int base = (int)strcspn(element->name, "[");
  Type array = {.kind = TYPE_ARRAY,
                .name = str_printf(arena, "%.*s[%zu]%s", base, element->name, count, element->name + base),
                .bytes = element->bytes * count,
                .element = element,
                .count = count};
  return arena_copy(arena, &array, sizeof array);
}

const Type *type_innermost(const Type *type, size_t *count) {
  for (*count = 1; type->kind == TYPE_ARRAY; type = type->element) *count *= type->count;
  return type;
}

bool types_match(const Type *a, const Type *b) {
  // A struct that is only pointed to has a name and nothing more.
  if (!a->bytes || !b->bytes) return a->kind == b->kind && str_equal(a->name, b->name);
  if (a->kind != b->kind || a->bytes != b->bytes || a->fields.count != b->fields.count) return false;
  if (a->kind == TYPE_NUMBER) return a->format == b->format;
  if (a->kind == TYPE_ARRAY) return types_match(a->element, b->element);
  for (size_t i = 0; i < a->fields.count; i++) {
    const Field *left = &a->fields.items[i], *right = &b->fields.items[i];
    if (!str_equal(left->name, right->name) || !types_match(left->type, right->type)) return false;
  }
  return a->kind != TYPE_OPAQUE || str_equal(a->name, b->name);
}

size_t type_lane_count(const Type *type) {
  if (type->kind == TYPE_ARRAY) return type->count * type_lane_count(type->element);
  size_t count = type->kind != TYPE_STRUCT;
  FOR_EACH (field, type->fields) count += type_lane_count(field->type);
  return count;
}

static bool add_lanes(Arena *arena, const Type *type, size_t offset, const char *path, Layout *layout) {
  switch (type->kind) {
  case TYPE_NUMBER:
  case TYPE_POINTER:
    LIST_PUSH(arena, &layout->lanes, {type->format, (unsigned)offset});
    LIST_PUSH(arena, &layout->paths, path);
    return true;
  case TYPE_ARRAY:
    for (size_t i = 0; i < type->count; i++)
      if (!add_lanes(arena, type->element, offset + i * type->element->bytes,
                     str_printf(arena, "%s[%zu]", path, i), layout))
        return false;
    return true;
  case TYPE_STRUCT:
    FOR_EACH (field, type->fields)
      if (!add_lanes(arena, field->type, offset + field->offset,
                     str_printf(arena, "%s.%s", path, field->name), layout))
        return false;
    return true;
  default: return false;
  }
}

bool type_layout(Arena *arena, const Type *type, size_t most_lanes, Layout *layout) {
  *layout = (Layout){0};
  return type_lane_count(type) <= most_lanes && add_lanes(arena, type, 0, "", layout) && layout->lanes.count;
}

const char *number_text(Arena *arena, Format format, Bits widened) {
  if (!format_is_float(format)) return str_printf(arena, format_is_signed(format) ? "%lld" : "%llu", widened);
  double value = double_of(widened);
  if (isnan(value)) return "NaN";
  int digits = format == FORMAT_F64 ? 15 : format == FORMAT_F32 ? 7 : 5;
  return str_printf(arena, "%.*g", digits, value);
}
