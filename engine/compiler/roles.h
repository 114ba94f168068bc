// Tells host code from device code, one item at a time. `names` must know the source's macros.
#pragma once

#include "engine/compiler/names.h"

typedef enum {
  ROLE_HOST,
  ROLE_SUPPORT, // A type, a constant or a constexpr function: kept if device code needs it.
  ROLE_DEVICE,
  ROLE_ALWAYS, // A kernel, or what has no name by which to need it.
} Role;

Role role_of(Names *names, const Item *item);
bool is_host_method(Names *names, const Item *member);
bool is_function_declaration(const Item *item);
// In a source with no host code, such text is a slip, and is left for the compiler to complain of.
bool is_garbled(Names *names, const Item *item);
