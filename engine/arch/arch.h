// GPU architectures, products, and the targets that name them.
#pragma once

#include "engine/base/task.h"

// The same on every architecture.
enum {
  WARP_THREADS = 32,
  MOST_BLOCK_THREADS = 1024,
  MOST_BLOCK_Z = 64,
  MOST_GRID_X = 0x7fffffff,
  MOST_GRID_YZ = 65535,
  SM_REGISTERS = 65536,
  SHARED_BYTES_WITHOUT_OPT_IN = 48 << 10,
};

typedef struct {
  int capability; // 90 for 9.0
  const char *family;
  int sm_threads, sm_blocks;
  int sm_shared_kib, block_shared_kib, reserved_shared_kib;
  int most_sms;               // In its largest product.
  int l1_kib;                 // With the shared memory that is carved out of it; 0 where the two are apart.
  int fp32_lanes, fp64_lanes; // Of an SM.
  int tensor_flops;           // Of an SM in a cycle, on dense FP16.
} Architecture;

typedef struct {
  int capability;
  char suffix; // 'a', 'f' or 0
} Target;

// A capability newer than the table gets the newest row.
const Architecture *arch_of(int capability);

// The least shared memory, in KiB, that an SM can be set to have and that holds so many bytes.
int arch_carveout_kib(const Architecture *arch, uint64_t bytes);

// Whether a name such as "GeForce RTX 4090" starts with one of the space-separated shell patterns, such as
// rtx40[5-9]0.
bool product_is_among(Arena *arena, const char *name, const char *models);
// Takes sm_90a, compute_90, 90, 9.0 or a product such as "RTX 4090". A product leaves the suffix open.
bool target_parse(Task *task, const char *text, Target *target, bool *is_product);
const char *target_name(Arena *arena, Target target);
// Why the toolkit of that version (12090 for 12.9) cannot compile for the target, with what to do; or NULL.
const char *target_toolkit_problem(Arena *arena, Target target, int version);
// The target, or if it is too new for that toolkit, the newest generation that is not.
Target target_within_toolkit(Target target, int version);
bool target_runs_on(Target target, int gpu_capability);
