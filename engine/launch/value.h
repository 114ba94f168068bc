// The values of a script's host expressions, and C's arithmetic on them.
#pragma once

#include "engine/compiler/lexer.h"
#include "engine/compiler/types.h"

// How a texture reads its buffer: a set of these.
typedef enum {
  SAMPLING_TEXTURE = 1, // Every texture has this.
  SAMPLING_POINT = 2,
  SAMPLING_LINEAR = 4,
  SAMPLING_NORMALIZED = 8,
  SAMPLING_WRAP = 16,
  SAMPLING_FETCHED = 32, // By tex1Dfetch, for which CUDA has a kind of texture that nothing else can read.
} Sampling;

// A place in a struct or a parameter list that holds the address of a buffer's byte, a texture over it, or a
// tensor map of it.
typedef struct {
  size_t at;
  int buffer;
  int64_t offset;
  Sampling sampling; // 0 for an address.
  int tensor_map;    // Counted from 1; 0 for none.
  bool is_indirect;  // The place holds the address of a copy of that map.
} BufferAddress;

typedef LIST(BufferAddress) BufferAddresses;

typedef enum {
  VALUE_FAILED,
  VALUE_PENDING, // It depends on a question that the source has yet to answer.
  VALUE_NUMBER,
  VALUE_POINTER,
  VALUE_RECORD, // A struct, or an array inside one; or a texture.
} ValueKind;

enum { NULL_BUFFER = -1 };

typedef struct {
  ValueKind kind;
  const Type *type;
  Bits number; // Widened.
  int buffer;  // With `offset`, where a pointer points.
  int64_t offset;
  const uint8_t *bytes; // With `addresses`, a record.
  BufferAddresses addresses;
  const char *problem; // Why it failed, if that has yet to be reported.
} Value;

static inline bool value_is_known(Value value) { return value.kind > VALUE_PENDING; }
static inline bool value_is_integer(Value value) {
  return value.kind == VALUE_NUMBER && !format_is_float(value.type->format);
}

Value value_integer(Format format, Bits number);
Value value_real(Format format, double number);
Value value_texture(Arena *arena, int buffer, Sampling sampling);
bool value_is_texture(Value value);
Value value_problem(const char *problem);
Value value_of_literal(Arena *arena, const Token *token);
double value_as_double(Value number);

// These take numbers.
Value value_unary(Arena *arena, char operation, Value operand);
Value value_binary(Arena *arena, const char *operation, Value left, Value right);
// The format that C gives a + b.
Format value_common_format(Value a, Value b);

typedef enum {
  CONVERT_CAST,     // Integers wrap.
  CONVERT_ASSIGN,   // A signed integer must hold the value, apart from its fraction.
  CONVERT_ARGUMENT, // A fraction must not be lost either, since that suggests arguments out of order.
} Conversion;

Value value_convert(Arena *arena, Value number, const Type *to, Conversion conversion);

// Between a value and its bytes at `at` in a record.
Value value_load(Arena *arena, const Type *type, Value record, size_t at);
void value_store(Arena *arena, Value value, uint8_t *bytes, size_t at, BufferAddresses *addresses);

// A number as a C++ literal of its own type, or of double for the narrow floats.
const char *value_literal(Arena *arena, Value number);
