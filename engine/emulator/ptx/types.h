// PTX's types and state spaces.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum { KIND_PREDICATE, KIND_BITS, KIND_UNSIGNED, KIND_SIGNED, KIND_FLOAT } PtxKind;

// X(enumerator, spelling, kind, bits in all, the type of each part if it is packed or else itself)
#define PTX_TYPES(X)                                                                                         \
  X(PRED, "pred", PREDICATE, 1, PRED)                                                                        \
  X(B8, "b8", BITS, 8, B8)                                                                                   \
  X(B16, "b16", BITS, 16, B16)                                                                               \
  X(B32, "b32", BITS, 32, B32)                                                                               \
  X(B64, "b64", BITS, 64, B64)                                                                               \
  X(B128, "b128", BITS, 128, B128)                                                                           \
  X(U8, "u8", UNSIGNED, 8, U8)                                                                               \
  X(U16, "u16", UNSIGNED, 16, U16)                                                                           \
  X(U32, "u32", UNSIGNED, 32, U32)                                                                           \
  X(U64, "u64", UNSIGNED, 64, U64)                                                                           \
  X(U16X2, "u16x2", UNSIGNED, 32, U16)                                                                       \
  X(S8, "s8", SIGNED, 8, S8)                                                                                 \
  X(S16, "s16", SIGNED, 16, S16)                                                                             \
  X(S32, "s32", SIGNED, 32, S32)                                                                             \
  X(S64, "s64", SIGNED, 64, S64)                                                                             \
  X(S16X2, "s16x2", SIGNED, 32, S16)                                                                         \
  X(E4M3, "e4m3", FLOAT, 8, E4M3)                                                                            \
  X(E5M2, "e5m2", FLOAT, 8, E5M2)                                                                            \
  X(E4M3X2, "e4m3x2", FLOAT, 16, E4M3)                                                                       \
  X(E5M2X2, "e5m2x2", FLOAT, 16, E5M2)                                                                       \
  X(F16, "f16", FLOAT, 16, F16)                                                                              \
  X(BF16, "bf16", FLOAT, 16, BF16)                                                                           \
  X(F16X2, "f16x2", FLOAT, 32, F16)                                                                          \
  X(BF16X2, "bf16x2", FLOAT, 32, BF16)                                                                       \
  X(TF32, "tf32", FLOAT, 32, TF32)                                                                           \
  X(F32, "f32", FLOAT, 32, F32)                                                                              \
  X(F32X2, "f32x2", FLOAT, 64, F32)                                                                          \
  X(F64, "f64", FLOAT, 64, F64)

#define PTX_TYPE_ENUMERATOR(name, ...) PTX_##name,
typedef enum { PTX_NO_TYPE, PTX_TYPES(PTX_TYPE_ENUMERATOR) PTX_TYPE_COUNT } PtxType;

typedef struct {
  const char *name;
  PtxKind kind;
  unsigned bits;
  PtxType part;
} PtxTypeFacts;

extern const PtxTypeFacts ptx_types[PTX_TYPE_COUNT];

// This and ptx_space_named take a word without its dot.
PtxType ptx_type_named(const char *word, size_t length);

static inline unsigned bits_in(PtxType type) { return ptx_types[type].bits; }
static inline bool is_float(PtxType type) { return ptx_types[type].kind == KIND_FLOAT; }
static inline bool is_signed(PtxType type) { return ptx_types[type].kind == KIND_SIGNED; }
static inline bool is_packed(PtxType type) { return ptx_types[type].part != type; }

typedef enum {
  SPACE_GENERIC,
  SPACE_GLOBAL,
  SPACE_SHARED,
  SPACE_LOCAL,
  SPACE_CONSTANT,
  SPACE_PARAMETER,
  SPACE_REGISTER,
} Space;

// SPACE_GENERIC if the word names no space.
Space ptx_space_named(const char *word, size_t length);
