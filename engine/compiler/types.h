// C++ types, as far as buffers and kernel arguments need them.
#pragma once

#include "engine/base/text.h"
#include "kernels/engine/numbers.h"

typedef enum {
  TYPE_VOID,
  TYPE_NUMBER, // Enumerations too.
  TYPE_POINTER,
  TYPE_ARRAY,
  TYPE_STRUCT,
  TYPE_FUNCTION, // Its fields are its parameters.
  TYPE_OPAQUE,   // Only its size is known: a union, or a struct with bit-fields.
} TypeKind;

typedef struct Type Type;

typedef struct {
  const char *name;
  const Type *type;
  size_t offset;
} Field;

struct Type {
  TypeKind kind;
  const char *name;
  size_t bytes;
  Format format;       // Of a number; FORMAT_U64 for a pointer.
  const Type *element; // Of a pointer or an array.
  size_t count;        // Of an array.
  LIST(Field) fields;
};

const Type *type_of_format(Format format);
// A type that needs no source: "unsigned long long", "uint8_t", "half", "float4", "dim3", "void". Or NULL.
const Type *type_builtin(Arena *arena, const char *name);
const Type *type_pointer_to(Arena *arena, const Type *element);
const Type *type_array_of(Arena *arena, const Type *element, size_t count);
// What an array of any rank is made of, and how many of them.
const Type *type_innermost(const Type *type, size_t *count);
// Whether memory of one type can be read as the other. Spellings of one number format are the same.
bool types_match(const Type *a, const Type *b);

// The numbers in a value, in order of declaration.
typedef struct {
  LIST(Lane) lanes;
  Strings paths; // "", ".x" or ".weights[2]"
} Layout;

// False if some part is opaque, or there are over `most_lanes` numbers.
bool type_layout(Arena *arena, const Type *type, size_t most_lanes, Layout *layout);
size_t type_lane_count(const Type *type);

// Prints a widened value with the digits that its format deserves.
const char *number_text(Arena *arena, Format format, Bits widened);
