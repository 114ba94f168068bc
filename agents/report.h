// What an agent answers.
#pragma once

#include "agents/analyzer/figures.h"
#include "agents/optimizer/figures.h"
#include "engine/compiler/nvrtc.h"
#include "engine/gpu/inventory.h"

typedef enum { AGENT_GENERAL, AGENT_OPTIMIZER, AGENT_DEBUGGER, AGENT_ANALYZER } Agent;
typedef enum { VERDICT_PASS, VERDICT_FAIL, VERDICT_INCOMPLETE } Verdict;
typedef enum { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE } Severity;

// X(name, its text, the note in references/ that explains it)
#define RULES(X)                                                                                             \
  X(COMPILE_ERROR, "compile-error", "compiling")                                                             \
  X(COMPILE_WARNING, "compile-warning", "compiling")                                                         \
  X(TEMPLATE_KERNEL, "template-kernel", "compiling")                                                         \
  X(MISSING_HEADER, "missing-header", "compiling")                                                           \
  X(COMPILER, "compiler", "compiling")                                                                       \
  X(TARGET, "target", "compiling")                                                                           \
  X(LAUNCH_SCRIPT, "launch-script", "launches")                                                              \
  X(BASELINE, "baseline", "launches")                                                                        \
  X(LAUNCH_CONFIG, "launch-config", "launches")                                                              \
  X(OUT_OF_BOUNDS, "out-of-bounds", "bounds")                                                                \
  X(MISALIGNED, "misaligned", "bounds")                                                                      \
  X(SHARED_RACE, "shared-race", "synchronization")                                                           \
  X(GLOBAL_RACE, "global-race", "memory-model")                                                              \
  X(ASYNC_HAZARD, "async-hazard", "async-copies")                                                            \
  X(BARRIER_DIVERGENCE, "barrier-divergence", "synchronization")                                             \
  X(WARP_MASK, "warp-mask", "synchronization")                                                               \
  X(UNINITIALIZED_READ, "uninitialized-read", "unset-memory")                                                \
  X(UNWRITTEN_OUTPUT, "unwritten-output", "unset-memory")                                                    \
  X(WRONG_RESULT, "wrong-result", "results")                                                                 \
  X(WEAK_CHECK, "weak-check", "results")                                                                     \
  X(DEADLOCK, "deadlock", "synchronization")                                                                 \
  X(UNSUPPORTED, "unsupported", "emulator")                                                                  \
  X(SAMPLED, "sampled", "emulator")                                                                          \
  X(ASSERTION, "assertion", "faults")                                                                        \
  X(TIMEOUT, "timeout", "faults")                                                                            \
  X(CRASH, "crash", "faults")                                                                                \
  X(API_ERROR, "api-error", "faults")                                                                        \
  X(ENVIRONMENT, "environment", "environment")                                                               \
  X(UNCOALESCED, "uncoalesced", "coalescing")                                                                \
  X(BANK_CONFLICT, "bank-conflict", "banks")                                                                 \
  X(LOW_OCCUPANCY, "low-occupancy", "occupancy")                                                             \
  X(SMALL_GRID, "small-grid", "occupancy")                                                                   \
  X(SPILLS, "spills", "occupancy")                                                                           \
  X(DOUBLE_PRECISION, "double-precision", "arithmetic")                                                      \
  X(ATOMIC_CONTENTION, "atomic-contention", "atomics")                                                       \
  X(SERIAL_ATOMICS, "serial-atomics", "atomics")                                                             \
  X(ALIASING, "aliasing", "reuse")                                                                           \
  X(DATA_REUSE, "data-reuse", "reuse")                                                                       \
  X(NARROW_ACCESS, "narrow-access", "coalescing")                                                            \
  X(CONSTANT_DIVERGENCE, "constant-divergence", "coalescing")                                                \
  X(LOCAL_ARRAY, "local-array", "occupancy")                                                                 \
  X(TAIL, "tail", "occupancy")                                                                               \
  X(DIVERGENCE, "divergence", "arithmetic")                                                                  \
  X(SLOW_DIVISION, "slow-division", "arithmetic")                                                            \
  X(BARRIER_STALLS, "barrier-stalls", "roofline")                                                            \
  X(AT_ROOF, "at-roof", "roofline")                                                                          \
  X(TARGET_FIT, "target-fit", "targets")                                                                     \
  X(CHANGED_INPUT, "changed-input", "timing")                                                                \
  X(LESS_ACCURATE, "less-accurate", "timing")                                                                \
  X(NOISY_GPU, "noisy-gpu", "timing")                                                                        \
  X(SEARCH, "search", "timing")

#define RULE_ENUMERATOR(name, text, note) RULE_##name,
typedef enum { RULES(RULE_ENUMERATOR) RULE_COUNT } Rule;

typedef struct {
  Rule rule;
  Severity severity;
  Location location;
  const char *message;
  const char *fix;       // May be NULL.
  double gain;           // For a performance finding, the estimated speed-up from mending it.
  LIST(int) other_lines; // Of the same file, which also take part.
  Strings consequences;  // Other faults that it probably causes, in words.
  const char *proof;     // For a performance finding, what to measure after the change; or NULL.
} Finding;

typedef struct {
  const char *buffer;
  bool passed;
  uint64_t checked, wrong;
  double max_error;
  bool is_property; // A verify's, which counts passes and has no error.
} CheckResult;

typedef struct {
  const char *first; // "out[0][0]"
  Strings values;    // One for each element.
  uint64_t remaining;
} ShownBuffer;

// All the launches together. With no blocks, nothing was emulated.
typedef struct {
  uint64_t blocks, blocks_run;
  double seconds;
} Emulation;

typedef enum { AVAILABLE_UNKNOWN, AVAILABLE_YES, AVAILABLE_NO } Availability;

typedef struct {
  const GpuInventory *inventory;
  GpuUsage usage;
  CompilerDescription compiler; // Zeroed if there is none.
  const char *nvrtc_path, *cupti_path;
  Availability counters;
  const char *pytorch; // What it said, if it was asked.
} Environment;

typedef struct {
  const char *target;
  bool compiles;
  Kernels kernels;
} TargetBuild;

typedef struct {
  const char *language, *kernel; // "ptx" or "sass"
  const char *text;
  size_t instructions;
} Listing;

typedef struct Report Report;

typedef struct {
  const char *set; // "n=64, TILE=16"
  const Report *report;
} SweepPoint;

// A part that a tool does not fill stays zeroed, and is not shown.
struct Report {
  Arena *arena;
  Agent agent;
  bool incomplete;
  const char *ran_on, *device, *target;
  const char *summary, *next;
  LIST(Finding) findings;

  const Kernels *kernels;
  LIST(TargetBuild) targets; // Instead, where there are several.
  const Listing *listing;
  const char *output; // The file that was written.
  Emulation emulation;
  bool has_checks;
  LIST(CheckResult) checks;
  LIST(ShownBuffer) buffers;
  Strings saved; // Paths.
  LIST(SweepPoint) sweep;
  const char *printed;
  uint64_t printed_bytes;
  const MemoryAnalysis *memory;
  const Profile *profile;
  const Review *review;
  const Benchmark *benchmark;
  const Tuning *tuning;
  const Optimization *optimization;
  const Environment *environment;
};

bool finding_has_line(const Finding *finding, const char *file, int line);
// It becomes the finding's place if that has none, and otherwise one of its other lines if it is in that
// file.
void finding_add_line(Arena *arena, Finding *finding, Location location);
// Makes the effect one of its consequences. `where` follows the rule's name.
void finding_fold(Arena *arena, Finding *cause, const Finding *effect, const char *where);

// A repeat of an earlier finding is dropped.
void report_add(Report *report, Finding finding);
// Errors first; then, within a severity, by gain and by the order in which they were added.
void report_sort(Report *report);
size_t report_count(const Report *report, Severity severity);
Verdict report_verdict(const Report *report);

const char *agent_name(Agent agent);
const char *verdict_name(Verdict verdict);
const char *severity_name(Severity severity);
const char *rule_name(Rule rule);
const char *rule_note(Rule rule);
const char *bottleneck_name(Bottleneck bottleneck);
const char *count_source_name(CountSource source);
// "16.8 million", or "512"
const char *amount_text(Arena *arena, double amount);
// "85.2 us", "7.37 ms"
const char *duration_text(Arena *arena, double us);
