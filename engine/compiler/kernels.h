// The kernels that a build holds, and what each needs of an SM.
#pragma once

#include "engine/compiler/source.h"

typedef struct {
  const char *symbol;
  const char *name;      // As a launch would spell it: "ns::scale<float, 4>".
  const char *signature; // "scale(float *y, const float *x, int n)"
  Location location;
  int registers, barriers;
  int shared_bytes, stack_bytes, spill_store_bytes, spill_load_bytes;
} Kernel;

typedef LIST(Kernel) Kernels;

// In source order.
Kernels kernels_read(Arena *arena, const Source *source, const Build *build);
const Kernel *kernels_find(Kernels kernels, const char *symbol);

// The declaration of a kernel that is spelled `name`, with or without scope and template arguments; or NULL.
const Declaration *kernel_declaration(Arena *arena, const Source *source, const char *name);
// `name` followed by the parameters as they were declared.
const char *kernel_signature(Arena *arena, const Source *source, const Declaration *declaration,
                             const char *name);
// Says why `name` gives no kernel, and what would. `complaint` is the compiler's.
const char *kernel_refusal(Arena *arena, const Source *source, const char *name, const char *complaint);
extern const char PTX_NAMING_ADVICE[]; // Stands for that complaint.
// The C++ name behind a symbol, without parameters.
const char *symbol_demangle(Arena *arena, const char *symbol);
