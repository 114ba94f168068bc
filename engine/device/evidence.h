// What a device finds out by running a plan. It holds facts only; the agents say what they mean.
#pragma once

#include "engine/device/inspection.h"
#include "engine/device/tally.h"
#include "engine/launch/plan.h"

typedef enum {
  FAULT_NONE,
  FAULT_REFUSED,      // The launch was not accepted.
  FAULT_NOT_RESIDENT, // Nor was a cooperative one, whose blocks do not all fit.
  FAULT_ADDRESS,
  FAULT_MISALIGNED,
  FAULT_ASSERTION,
  FAULT_TRAP,
  FAULT_TEXTURE,
  FAULT_STACK,
  FAULT_WATCHDOG,
  FAULT_OTHER,
  FAULT_DIVERGED, // Part of a warp reached an instruction that needs all of it.
  FAULT_DEADLOCK,
  FAULT_ENDLESS,     // It was shown never to end.
  FAULT_UNSUPPORTED, // By the emulator, which is no fault of the kernel's.
} FaultKind;

enum { MOST_CALLERS = 16 };

typedef struct {
  FaultKind kind;
  const char *message;
  const char *path; // With `line`, where it happened, as the compiler names the file; or NULL.
  int line;
  int ptx_lines[MOST_CALLERS]; // Or the instruction's line of the PTX, then those of the calls that led to
                               // it; or 0.
} Fault;

Fault fault_not_resident(Arena *arena, const LaunchShape *shape, uint64_t most_blocks);

// How much of a launch ran on the emulator. All is 0 on a GPU.
typedef struct {
  uint64_t blocks, finished, cost;
  bool was_unordered; // Its result depended on how the host's threads ran.
  bool was_cut_short; // Inside a block, which was at `ptx_lines`.
  int ptx_lines[MOST_CALLERS];
} Coverage;

enum { MOST_WRONG_VALUES = 5 };

typedef struct {
  uint64_t index; // Counting through the lanes of each element.
  Bits got, want; // Widened.
  bool untouched;
} WrongValue;

// These are known before the kernel runs.
typedef struct {
  double scale;
  bool zeros_pass, untouched_passes;
  bool is_partial; // The reference was too costly to make all its values.
  bool is_input;   // The values are a baseline's, which left the buffer as it was.
} CheckTraits;

typedef struct {
  CheckTraits traits;
  Comparison totals;
  size_t shown;
  WrongValue first[MOST_WRONG_VALUES];
} CheckEvidence;

typedef struct {
  Breaches breaches;
  IndexFault index_fault;
  Coverage coverage;
} PropertyEvidence;

typedef struct {
  // Bytes that changed, counted from the start of the guard zone before the buffer. With no guard zones, only
  // whether any did.
  Difference before, inside, after;
  uint64_t guard_bytes;
  bool has_unknown; // Blocks that did not run might have written some of it.
} BufferEvidence;

// Elements [first, first + count) of a buffer.
typedef struct {
  int buffer;
  uint64_t first, count;
  bool is_for_saving;                // Then `initial` is not fetched.
  Bytes contents, initial, is_known; // Filled in by the device; the last has a byte for each element.
} Excerpt;

typedef LIST(Excerpt) Excerpts;

typedef enum { PART_LAUNCHES, PART_SETUPS, PART_BASELINE } Part;

typedef struct {
  Part part; // Whose launches the rest is about: the plan's own, unless the run stopped before them.
  // At most one of these two stops a run: a step of the script's own code, or a launch.
  int failed_step, failed_launch; // -1 for none.
  IndexFault index_fault;
  Fault fault;

  LIST(Coverage) launches;
  double running_s; // What the launches alone took.

  const char *printed;
  uint64_t printed_bytes; // More than `printed` holds, if that was cut.
  LIST(CheckEvidence) checks;
  LIST(PropertyEvidence) properties;
  LIST(BufferEvidence) buffers;
  Excerpts excerpts;

  // From an inspection.
  Hazards hazards;
  LIST(Blame) blames;   // For each check.
  bool was_overwhelmed; // The checkers met more than they can tell apart.

  Tallies tallies; // From counting, for each group.
} RunEvidence;

typedef struct {
  double median_us, lower_quartile_us, upper_quartile_us;
} Duration;

typedef struct {
  size_t runs;
  Duration total; // Of the launches' times added up.
  LIST(Duration) launches;
} Timing;

// X(name, hardware metric, its spelling on chips that lack that one or NULL)
#define COUNTERS(X)                                                                                          \
  X(DURATION_NS, "gpu__time_duration.sum", NULL)                                                             \
  X(DRAM_READ_BYTES, "dram__bytes_read.sum", "dram__bytes_op_read.sum")                                      \
  X(DRAM_WRITE_BYTES, "dram__bytes_write.sum", "dram__bytes_op_write.sum")                                   \
  X(DRAM_BUSY, "dram__throughput.avg.pct_of_peak_sustained_elapsed", NULL)                                   \
  X(L2_BUSY, "lts__t_sectors.avg.pct_of_peak_sustained_elapsed", NULL)                                       \
  X(L2_TAGS_BUSY, "lts__t_tag_requests.avg.pct_of_peak_sustained_elapsed", NULL)                             \
  X(L2_ATOMICS_BUSY, "lts__d_atomic_input_cycles_active.max.pct_of_peak_sustained_elapsed", NULL)            \
  X(L2_HIT_RATE, "lts__t_sector_hit_rate.pct", NULL)                                                         \
  X(L1_BUSY, "l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed", NULL)                      \
  X(L1_HIT_RATE, "l1tex__t_sector_hit_rate.pct", NULL)                                                       \
  X(LOAD_REQUESTS, "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum", NULL)                                  \
  X(LOAD_SECTORS, "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", NULL)                                    \
  X(STORE_REQUESTS, "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum", NULL)                                 \
  X(STORE_SECTORS, "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum", NULL)                                   \
  X(SHARED_LOAD_WAVEFRONTS, "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum", NULL)                    \
  X(SHARED_LOAD_CONFLICTS, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum", NULL)                 \
  X(SHARED_STORE_WAVEFRONTS, "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum", NULL)                   \
  X(SHARED_STORE_CONFLICTS, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum", NULL)                \
  X(SM_BUSY, "sm__cycles_active.avg.pct_of_peak_sustained_elapsed", NULL)                                    \
  X(OCCUPANCY, "sm__warps_active.avg.pct_of_peak_sustained_active", NULL)                                    \
  X(INSTRUCTIONS, "smsp__inst_executed.sum", NULL)                                                           \
  X(ACTIVE_LANES, "smsp__thread_inst_executed_per_inst_executed.ratio", NULL)                                \
  X(ISSUE_BUSY, "smsp__issue_active.avg.pct_of_peak_sustained_elapsed", NULL)                                \
  X(FMA_BUSY, "sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_elapsed", NULL)                          \
  X(ALU_BUSY, "sm__pipe_alu_cycles_active.avg.pct_of_peak_sustained_elapsed", NULL)                          \
  X(FP64_BUSY, "sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed", NULL)                        \
  X(TENSOR_BUSY, "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed", NULL)                    \
  X(SPECIAL_BUSY, "sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_elapsed", NULL)                       \
  X(LSU_BUSY, "sm__inst_executed_pipe_lsu.avg.pct_of_peak_sustained_elapsed", NULL)

typedef enum {
#define COUNTER_NAME(name, metric, alternative) COUNTER_##name,
  COUNTERS(COUNTER_NAME) COUNTER_COUNT
} Counter;

typedef struct {
  double values[COUNTER_COUNT]; // NaN where the chip has no such counter, or it is undefined for this kernel.
} Counters;

const char *counter_metric(Counter counter);

typedef LIST(double) Readings; // Of metrics that were asked for by name.

// How often warps were found at one instruction, waiting for one reason.
typedef struct {
  const char *function, *reason; // "long_scoreboard"
  uint64_t offset, samples;
} StallSample;

typedef LIST(StallSample) StallSamples;

Codec run_evidence_codec, excerpts_codec, timing_codec, counters_codec, readings_codec, stall_samples_codec;
