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
  Bytes loaded; // Its contents, if they came from a file.
  const Token *at;
} PlanBuffer;

typedef struct {
  int buffer;
  Tolerance tolerance;
  bool needs_scratch;
  const Token *at;
} PlanCheck;

typedef enum {
  STEP_WHOLE,    // It is of no use unless all of it runs.
  STEP_ELEMENTS, // Each thread gives an element's wanted value.
  STEP_ASSIGNS,  // Each thread assigns values that no other does.
  STEP_UPDATES,  // Its threads add to the same values.
} StepKind;

// One launch of a kernel of the reference code, which makes contents or wanted values.
typedef struct {
  const char *symbol;
  uint64_t threads;
  int pass;
  StepKind kind;
  size_t first_check, check_count; // Those that it works for.
  const Token *at;
} PlanStep;

// The inputs and the right answer. A device keeps them for as long as they stay the same.
typedef struct {
  LIST(PlanBuffer) buffers;
  LIST(PlanCheck) checks;
  LIST(PlanStep) steps;
  Code reference;
  uint64_t seed;
} Problem;

typedef struct {
  uint32_t grid[3], block[3];
  uint64_t shared_bytes;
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

typedef struct {
  const char *kernel; // As C++ spells it.
  const char *symbol;
  LaunchShape shape;
  Bytes arguments;
  LIST(size_t) offsets; // Of each argument.
  BufferAddresses addresses;
  const Token *at;
} PlanLaunch;

typedef struct {
  Code code;
  Strings variables; // Its __device__ variables, which each run must find as the first did.
  LIST(PlanLaunch) launches;
  LIST(PlanTexture) textures;
} Execution;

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
