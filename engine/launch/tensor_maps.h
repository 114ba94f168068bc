// tensor_map(a, box(64, 64), swizzle(128)): a descriptor for the tensor memory accelerator.
#pragma once

#include "engine/launch/evaluate.h"

extern const Type TENSOR_MAP_TYPE;

Value tensor_map_evaluate(Scope *scope, const Expression *call);
// &map
Value tensor_map_address(Arena *arena, Value map);

static inline bool value_is_tensor_map(Value value) {
  return value.kind == VALUE_RECORD && value.type->bytes == TENSOR_MAP_BYTES && value.addresses.count &&
         value.addresses.items->tensor_map && !value.addresses.items->is_indirect;
}
