// What the runner needs of a device, inside its worker: memory, modules and launches.
#pragma once

#include "engine/base/task.h"
#include "engine/device/evidence.h"

typedef struct {
  Address start; // 0 for none.
  size_t bytes;  // At least what was asked for.
  bool isolated;
} Region;

typedef struct Module Module;

typedef struct {
  PlanTexture plan;
  Address buffer;
  uint64_t handle; // What a kernel is given; 0 until it is open.
  Region copy;     // What it reads instead of the buffer, if the device cannot read that as it lies.
} Texture;

typedef LIST(uint64_t) BlockIndices;

enum { BUDGET_SPENT = 1 }; // No block runs.

typedef struct {
  Module *module;
  const char *symbol;
  LaunchShape shape;
  void **arguments;

  // The rest is for the emulator.
  bool is_users;       // It is kept to the user's buffers, and what it might have written is tracked.
  bool skips_unknown;  // Though it is not the user's, a block that reads what is unknown is dropped.
  bool is_in_order;    // Its blocks run on one thread.
  uint64_t budget;     // In simple operations of a warp; 0 for none. Past it, only a spread of blocks runs,
  bool is_all_or_none; // or hardly any.
  BlockIndices blocks; // If there are any, only these run.
  Coverage *coverage;  // Filled in, unless it is NULL.
  size_t position;     // Among the launches of its script.
} Call;

typedef enum {
  CHECK_COMPARE,
  CHECK_HISTOGRAM,
  CHECK_DIFFER,
  CHECK_FLUSH,
  CHECK_ADOPT,
  CHECK_MARK
} CheckKernel;

// Operations happen in order, but may not have finished on return, apart from `read` and `finish`.
// False means that the machine failed; a kernel's own failure is a Fault.
typedef struct {
  size_t guard_bytes;       // How much the runner should watch on each side of a buffer.
  uint32_t resident_blocks; // Of ENGINE_BLOCK_THREADS each, to fill the device.

  bool leaves_unwritten; // A buffer with no contents gets no poison either, for a tool that tracks writes.

  // An isolated region has no other within reach of a 32-bit index.
  bool (*allocate)(Task *task, size_t bytes, bool isolated, Region *region);
  void (*release)(Region region);
  bool (*set)(Task *task, Address to, uint32_t word, size_t bytes);
  bool (*set_bytes)(Task *task, Address to, uint8_t byte, size_t bytes);
  bool (*copy)(Task *task, Address to, Address from, size_t bytes);
  bool (*write)(Task *task, Address to, const void *from, size_t bytes);
  bool (*read)(Task *task, void *to, Address from, size_t bytes);

  bool (*load)(Task *task, Code code, Module **module);
  void (*unload)(Module *module);
  bool (*find_variable)(Module *module, const char *symbol, Region *variable); // False if it has none.
  bool (*open_texture)(Task *task, Texture *texture);
  void (*close_texture)(const Texture *texture);               // Also after opening has failed.
  bool (*refresh_texture)(Task *task, const Texture *texture); // For one with a copy.
  bool (*launch)(Task *task, const Call *call, Fault *fault);
  bool (*finish)(Task *task, Fault *fault);
  // What kernels have printed since the last time, cut to `most_bytes`.
  const char *(*take_output)(Arena *arena, size_t most_bytes, uint64_t *all_bytes);

  // Only a GPU has this. `encoded` has TENSOR_MAP_BYTES, and is aligned to as many.
  bool (*encode_tensor_map)(Task *task, const PlanTensorMap *map, Address buffer, void *encoded);

  // Only the emulator has these.
  void (*label)(Region region, const PlanBuffer *buffer, int index);
  bool (*is_known)(Address at, size_t bytes); // False where a block that did not run might have written.
  void (*check)(CheckKernel kernel, const void *arguments); // In place of launching kernels/checks.cu.
  // Between these the user's launches run under the checkers. The second is false if some check fell short.
  void (*begin_inspection)(const Inspection *inspection);
  bool (*end_inspection)(Arena *arena, Hazards *hazards);
  // Looks at a buffer's final values: all of them, if there are no wanted ones. `blame` may be NULL.
  void (*examine)(Arena *arena, const CompareArguments *values, bool is_checked, Blame *blame);
  // Between these the user's launches are counted.
  void (*begin_counting)(const Counting *counting);
  Tallies (*end_counting)(Arena *arena);
} Machine;
