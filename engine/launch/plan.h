// A launch plan: all that a device needs to run a script. It names no device and holds no address.
#pragma once

#include "engine/base/wire.h"
#include "engine/launch/value.h"
#include "kernels/engine/arguments.h"

typedef struct {
  Bytes cubin;
  const char *ptx;
} Code;

typedef struct {
  size_t rank;
  uint64_t extents[MOST_RANK], count;
  size_t element_bytes;
} BufferShape;

// Fields of type `const Token *` place a thing in the script. They do not travel to a worker.
typedef struct {
  const char *name;
  BufferShape shape;
  Layout layout;
  bool has_contents;
  bool is_poisoned; // It was declared with none, though a setup may have given it some.
  bool is_scalar;   // It is an `extern` with no extents, and is used with no index.
  Bytes loaded;     // Its contents, if they came from a file.
  const Token *at;
} PlanBuffer;

typedef struct {
  int buffer;
  Tolerance tolerance;
  bool needs_scratch;
  const Token *at;
} PlanCheck;

// One bit for each buffer.
typedef uint64_t BufferSet;

static inline bool set_has(BufferSet set, size_t buffer) { return set >> buffer & 1; }

// One dimension of what device code covers: a range that has a name, or one position.
typedef struct {
  const char *name; // NULL for one position.
  uint64_t extent, position;
} Axis;

typedef LIST(Axis) Axes;

typedef enum {
  STEP_WHOLE,    // It is of no use unless all of it runs.
  STEP_ELEMENTS, // Each thread gives an element's wanted value.
  STEP_ASSIGNS,  // Each thread assigns values that no other does.
  STEP_UPDATES,  // Its threads add to the same values.
  STEP_LAUNCH,   // It stands for the next of the setup launches.
} StepKind;

// One launch of a kernel of the reference code, which makes contents or wanted values.
typedef struct {
  const char *symbol;
  uint64_t threads;
  int pass;
  StepKind kind;
  size_t first_check, check_count; // Those that it works for.
  BufferSet staged;                // The buffers that it needs widened copies of, as part of a setup.
  bool is_candidates;              // It is in the second reference code.
  const Token *at;
} PlanStep;

// A `verify`. Only its step travels.
typedef struct {
  PlanStep step;
  BufferSet buffers; // Those whose final contents it reads.
  Axes axes;
  Span code;
} PlanProperty;

enum { MOST_PORTABLE_CLUSTER = 8, MOST_CLUSTER = 16 }; // Blocks.

typedef struct {
  uint32_t grid[3], block[3];
  uint64_t shared_bytes;
  uint32_t cluster[3]; // Zeros if the launch does not choose one.
  bool is_cooperative, has_carveout;
  int carveout; // The percentage of an SM's on-chip memory that it would like as shared memory.
} LaunchShape;

// A texture object over a whole buffer.
typedef struct {
  int buffer;
  Sampling sampling;
  Format format;
  unsigned channels;
  uint32_t width, height;
} PlanTexture;

static inline size_t texel_bytes(const PlanTexture *texture) {
  return (size_t)texture->channels * format_bytes(texture->format);
}

enum { TENSOR_MAP_BYTES = 128, MOST_TENSOR_RANK = 5 };

// As the driver takes it: the dimension that is contiguous comes first.
typedef struct {
  int64_t offset;
  uint64_t extents[MOST_TENSOR_RANK], stride_bytes[MOST_TENSOR_RANK];
  uint32_t box[MOST_TENSOR_RANK], rank, swizzle_bytes;
  int buffer;
  Format format;
  uint32_t zero; // In place of padding, so that maps can be compared as bytes.
} PlanTensorMap;

typedef LIST(PlanTensorMap) TensorMaps;

typedef struct {
  const char *kernel;  // As C++ spells it.
  const char *address; // The same, or what tells it from its overloads. It does not travel.
  const char *symbol;
  LaunchShape shape;
  Bytes arguments;
  LIST(size_t) offsets; // Of each argument.
  BufferAddresses addresses;
  const Token *at;
} PlanLaunch;

typedef LIST(PlanLaunch) Launches;

// A cudaMemset.
typedef struct {
  uint64_t launches_before, buffer, offset, bytes, value;
} PlanFill;

// The source's variable that a buffer stands for.
typedef struct {
  int buffer;
  const char *symbol;
  const char *address; // As C++ spells it. It does not travel.
} PlanExtern;

typedef struct {
  Code code;
  Strings variables; // Its __device__ variables, which each run must find as the first did.
  LIST(PlanExtern) externs;
  Launches setups, launches;
  LIST(PlanFill) fills;
  LIST(PlanTexture) textures;
  TensorMaps tensor_maps;
  uint8_t holders[MOST_BUFFERS]; // For each buffer, the one that its name means after all the swaps.
} Execution;

// The inputs and the right answer. A device keeps them for as long as they stay the same.
typedef struct {
  LIST(PlanBuffer) buffers;
  LIST(PlanCheck) checks;
  LIST(PlanStep) steps;
  LIST(PlanProperty) properties;
  Code reference, candidates_reference; // The second fills a candidate's own buffers.
  uint64_t seed;
  bool hides_poison; // Buffers with no contents start with a value that a kernel cannot tell from old data.

  Execution baseline;           // Empty, unless the problem needs a baseline's setups or its outputs.
  bool wants_baselines_outputs; // Then those are the checks' wanted values.
} Problem;

typedef struct {
  Problem problem;
  Execution execution;
  Code checks_code; // kernels/checks.cu
  double flops;     // The script's count of operations, or 0. It does not travel either.
} Plan;

Codec plan_codec, problem_codec, execution_codec;

static inline uint64_t buffer_bytes(const PlanBuffer *buffer) {
  return buffer->shape.count * buffer->shape.element_bytes;
}

static inline uint64_t buffer_values(const PlanBuffer *buffer) {
  return buffer->shape.count * buffer->layout.lanes.count;
}

static inline uint64_t volume_of(const uint32_t extents[3]) {
  return (uint64_t)extents[0] * extents[1] * extents[2];
}

// Its setups, then its other launches; NULL after the last.
PlanLaunch *execution_next(const Execution *execution, PlanLaunch *previous);
#define FOR_LAUNCHES(launch, execution)                                                                      \
  for (PlanLaunch *launch = execution_next(execution, NULL); launch;                                         \
       launch = execution_next(execution, launch))

// The buffer as its name's checks see it: what it started as is that of the one that the name ends up
// meaning.
PlanBuffer plan_final_buffer(const Plan *plan, int buffer);
// Those that its arguments lead to.
BufferSet launch_buffers(const PlanLaunch *launch);
bool launch_repeats_a_buffer(const PlanLaunch *launch);
// The index of the texture that an argument names, or -1.
int execution_texture(const Execution *execution, const BufferAddress *address);
// Of the buffer's `value`th number, counting through the lanes of each element.
Lane buffer_lane(const PlanBuffer *buffer, uint64_t value);
uint64_t buffer_offset(const PlanBuffer *buffer, uint64_t value);
// "out[3][5].x"
const char *buffer_value_name(Arena *arena, const PlanBuffer *buffer, uint64_t value);
const char *buffer_element_name(Arena *arena, const PlanBuffer *buffer, uint64_t element);
// "256" or "(32, 8)"
const char *extents_text(Arena *arena, const uint32_t extents[3]);

// For a run that is only watched, where the wanted values would take time and memory for nothing.
Plan plan_without_checks(Arena *arena, const Plan *whole);
