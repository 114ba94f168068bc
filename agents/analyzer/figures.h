// The parts of a report that the analyzer fills in.
#pragma once

#include "engine/arch/models.h"
#include "engine/arch/occupancy.h"
#include "engine/compiler/kernels.h"
#include "engine/compiler/sass.h"
#include "engine/device/evidence.h"

// ---- Memory

// All that one line of one kernel does in one way to one kind of memory.
typedef struct {
  Location location;
  const char *kernel;
  Realm realm;
  Verb verb;
  double requests, transactions, ideal;
  Strings variables;
  const char *pattern; // Of the accesses that waste most, in words; or NULL.
} LineAccess;

typedef LIST(LineAccess) LineAccesses;

// Of global memory. Each is 0 if it is not known.
typedef struct {
  double used_bytes[VERB_COUNT], requested_bytes[VERB_COUNT]; // The second in whole sectors.
  double needed_bytes;                        // Each byte that is read, and each that is written, once.
  double dram_read_bytes, dram_written_bytes; // The same in whole sectors.
  double l2_bytes;                            // If L1 keeps all that a block has read.
  double reread_bytes;                        // By a block that had read them already,
  double repeated_bytes;                      // and of those, by the same thread.
} Traffic;

static inline double traffic_moved_bytes(const Traffic *traffic) {
  return traffic->requested_bytes[VERB_LOAD] + traffic->requested_bytes[VERB_STORE] +
         traffic->requested_bytes[VERB_ATOMIC];
}

// One request to shared memory, as it is and as it would be with the advice.
typedef struct {
  Location location;
  const char *variable, *advice; // The second may be NULL.
  WarpRequest before, after;
  RequestCost cost_before, cost_after;
  uint64_t row, padding; // In elements: the best padding after each row; 0 if none helps.
} BankPicture;

typedef struct {
  const char *kernel;
  int shared_kib, l1_kib, percent; // The last as cudaFuncAttributePreferredSharedMemoryCarveout takes it.
} Carveout;

// A report that has several kinds is of the last.
typedef enum { COUNTS_MEASURED, COUNTS_EMULATED, COUNTS_SAMPLED } CountSource;

typedef LIST(Location) Locations;

typedef struct {
  CountSource source;
  LineAccesses accesses; // In the order of the source.
  Traffic traffic;
  Locations could_be_wider, could_be_read_only;
  LIST(Carveout) carveouts;
  LIST(BankPicture) pictures;
  const Counters *counters; // Of the launch that moves most, if a GPU could give them; else NULL.
  const char *counted_kernel;
} MemoryAnalysis;

// ---- Time

typedef enum {
  UNIT_DRAM,
  UNIT_L2,
  UNIT_L1,
  UNIT_LOAD_STORE,
  UNIT_CONSTANT,
  UNIT_ATOMICS,
  UNIT_ISSUE,
  UNIT_FP32,
  UNIT_INTEGER,
  UNIT_FP64,
  UNIT_SPECIAL,
  UNIT_TENSOR,
  UNIT_COUNT,
  FIRST_COMPUTE_UNIT = UNIT_ISSUE
} GpuUnit;

// How busy each part of the GPU is during one launch, in percent.
typedef struct {
  double us;
  double units[UNIT_COUNT];
  double warps;   // Of the GPU's slots.
  double waiting; // Of the time that the resident warps need for their loads alone.
  bool is_measured;
} Loads;

typedef enum {
  BOTTLENECK_UNKNOWN,
  BOTTLENECK_MEMORY,
  BOTTLENECK_COMPUTE,
  BOTTLENECK_LATENCY,
  BOTTLENECK_OCCUPANCY,
  BOTTLENECK_SYNCHRONIZATION,
} Bottleneck;

typedef struct {
  const char *reason;
  double share; // Of all the kernel's samples.
} StallShare;

typedef LIST(StallShare) StallShares; // Largest first.

typedef struct {
  Location location;
  const char *text;
  double share;
  StallShares reasons;
} LineStalls;

typedef struct {
  const char *kernel;
  size_t launches;
  double time_us;
} KernelTime;

typedef struct {
  const char *kernel;
  LaunchShape shape;
  double time_us;
} LaunchTime;

typedef struct {
  double bytes_per_s, fp32_per_s, fp64_per_s, tensor_per_s; // The last three count operations.
  bool is_measured;
} Ceilings;

typedef struct {
  double flops, bytes; // Of the launch; the second to and from DRAM. With no flops, they were not counted.
  double bytes_ceiling, flops_ceiling;
  const char *pipe; // Whose ceiling that is: "FP32".
  double share;     // Of the roof, at the launch's time.
  bool has_measured_ceilings;
} Roofline;

// Without a GPU, `runs` is 0, and each time is the least that the model's units need.
typedef struct {
  Duration time;
  size_t runs;
  GpuModel model;
  double flops_per_s; // 0 if the script does not count them.
  LIST(KernelTime) kernels;
  LIST(LaunchTime) launches;

  // The rest is about one launch: the longest of the kernel in focus.
  const Kernel *kernel;
  LaunchShape shape;
  double launch_us;
  Occupancy occupancy;      // The most that the launch allows.
  const Counters *counters; // NULL if they could not be read.
  Strings metrics;          // Those that were asked for, and read.
  Readings readings;
  const Loads *loads;       // NULL if nothing was counted.
  const Roofline *roofline; // The same.
  LIST(LineStalls) lines;   // Largest first.
  Bottleneck bottleneck;
  const char *bottleneck_reason;
  const Source *source;
} Profile;

// ---- Review

typedef enum {
  FEATURE_TENSOR_CORES,
  FEATURE_ASYNC_COPIES,
  FEATURE_TMA,
  FEATURE_VECTOR_LOADS,
  FEATURE_COUNT
} Feature;

typedef struct {
  const Kernel *kernel;
  BlockNeeds needs;
  bool is_block_assumed;
  Occupancy occupancy;
  LIST(int) best_blocks; // The sizes that give the most warps.
  double best_fraction;
  // The most that a block may have for one more to fit; or -1 if less of it alone would not help.
  int registers_for_more, shared_bytes_for_more;
  Carveout carveout;
  uint64_t wave_blocks, grid_blocks; // The second is 0 if it is not known.
  size_t instructions, mix[SASS_KIND_COUNT];
  size_t features[FEATURE_COUNT]; // How many instructions show each.
} KernelReview;

typedef struct {
  GpuModel model;
  LIST(KernelReview) kernels;
} Review;
