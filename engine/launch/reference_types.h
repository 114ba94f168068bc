// Declares the script's element types in the reference code. See kernels/engine/reference.cuh.
#pragma once

#include "engine/launch/value.h"

typedef struct {
  Text declarations;
  LIST(const Type *) structs;
  LIST(const Type *) elements;
} ReferenceTypes;

// The C++ name of `type` with doubles for its floating-point parts.
const char *reference_wide_type(ReferenceTypes *types, const Type *type);
// The C++ name of the Element that describes `type`.
const char *reference_element(ReferenceTypes *types, const Type *type);
// An initialiser for the wide form of a number or a record.
const char *reference_literal(ReferenceTypes *types, Value value);
