// What goes into one compile, and what comes out.
#pragma once

#include "engine/base/task.h"
#include "engine/base/wire.h"

typedef struct {
  const char *name, *text;
} UnitFile;

#define SHARED_TYPE_PREFIX "cuda_mcp_shared_"

// What a log calls a unit's prelude, and its names.
#define PRELUDE_FILE "/cuda-mcp/prelude"
#define NAMES_FILE "__nv_name_map"

typedef enum { PRODUCT_DEVICE_CODE, PRODUCT_OBJECT, PRODUCT_EXECUTABLE } Product;

typedef struct {
  LIST(UnitFile) files; // The first is compiled; the others can be included by name.
  Strings options;
  // Comes after kernels/standins/implicit.h and before all else, and may be precompiled. It includes only the
  // toolkit's headers and embedded ones that are among `files`, never the user's. May be NULL.
  const char *prelude;
  Strings names;   // C++ expressions that name kernels, which instantiates templates.
  bool is_ptx;     // Its one file goes to the assembler, with the options.
  bool reads_disk; // It may include files that are neither here nor the toolkit's, so it cannot be cached.
  bool needs_nvcc; // nvcc compiles it instead of NVRTC.
  Product product; // All but device code need nvcc, and come in place of the cubin.
} Unit;

typedef struct {
  bool ok;
  const char *log;
  const char *ptx; // Also after a failure, if it was the assembler's; else "".
  Bytes cubin;
  Strings symbols;      // For each of the unit's names.
  double seconds;       // Of NVRTC's processor time.
  bool was_precompiled; // Its prelude was.
} Build;

Codec unit_codec, build_codec;

// Adds the program's own files whose paths start with `prefix`. They are included by those paths.
void unit_add_embedded(Arena *arena, Unit *unit, const char *prefix);
// Has the code say which line each instruction comes from. The unit has its target already.
void unit_add_line_info(Arena *arena, Unit *unit);
// Has it compiled with -G, and with no warnings.
void unit_make_debug(Arena *arena, Unit *unit);
// To add to a refusal of the unit's target: which toolkit has it. May be "".
const char *unit_target_advice(Task *task, const Unit *unit);
// The file that an -include option names, or NULL for any other option.
const char *option_included_file(const char *option);
bool option_includes_implicit_header(const char *option);
