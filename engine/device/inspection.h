// A run under the emulator's checkers: what they must be told of the source, and the facts that they find.
#pragma once

#include "engine/base/wire.h"

// A variable on a function's stack.
typedef struct {
  const char *function; // Its symbol.
  uint32_t offset, bytes;
} Local;

typedef LIST(Local) Locals;

// What is known of one line of the PTX.
typedef struct {
  uint32_t line;    // A number for the user's line that it comes from or was inlined into; or 0.
  bool is_own;      // It was written on that line, and not in a library.
  bool is_copy;     // It may be one of several that the compiler made of the same code.
  bool is_assembly; // The user wrote the instruction itself.
} PtxPlace;

typedef struct {
  LIST(PtxPlace) places; // By line of the PTX. With none, nothing is inspected.
  Locals locals;
} Inspection;

typedef enum { DEED_NONE, DEED_READ, DEED_WRITE, DEED_UPDATE, DEED_COPY } Deed;
// Which threads an access is atomic for.
typedef enum { STRENGTH_PLAIN, STRENGTH_BLOCK, STRENGTH_VOLATILE, STRENGTH_DEVICE } Strength;

// A thread at an instruction.
typedef struct {
  int ptx_line;        // Of the innermost of the user's functions; 0 if there is no such thread.
  int caller_ptx_line; // Of the call of that function; or 0.
  int launch;
  uint32_t thread[3], block[3];
  Deed deed;
  Strength strength;
} Actor;

typedef enum {
  DATUM_NONE,
  DATUM_GLOBAL,
  DATUM_SHARED,
  DATUM_DYNAMIC_SHARED,
  DATUM_LOCAL,
  DATUM_GONE, // A local variable of a function that has returned.
  DATUM_FREED,
} DatumKind;

// Some bytes in or near a variable. One of the first three may say which.
typedef struct {
  const char *name;  // A symbol, or words; or NULL.
  int buffer, local; // Or -1.
  DatumKind kind;
  int64_t offset;
  uint64_t bytes, extent; // The second is the whole variable's.
} Datum;

typedef enum {
  ORIGIN_NONE,
  ORIGIN_UNSET,       // A load of memory that nothing wrote; with no datum, a use of such a variable.
  ORIGIN_ABSENT_LANE, // A shuffle from `lane`, which took no part.
  ORIGIN_INFINITY,
  ORIGIN_NAN,
  ORIGIN_VOLATILE,
} OriginKind;

typedef enum { ABSENT_UNNAMED, ABSENT_EXITED, ABSENT_NEVER_WAS } Absence;

// Where a value that is worth following came from.
typedef struct {
  OriginKind kind;
  Actor actor;
  Datum datum;
  unsigned lane;
  Absence absence;
  int earlier_ptx_line; // For a NaN, where the infinity that it came of was made; or 0.
} Origin;

typedef enum {
  HAZARD_STRAY, // The actor's access lies outside its variable.
  HAZARD_MISALIGNED,
  HAZARD_RACE,       // With the other's earlier access.
  HAZARD_SAME_VALUE, // Both write it.
  HAZARD_SPLIT_BARRIER,
  HAZARD_SKIPPED_BARRIER,    // The other went on to work that follows it.
  HAZARD_SKIPPED_COLLECTIVE, // The same, for a lane of the mask.
  HAZARD_STALLED_COLLECTIVE,
  HAZARD_NOT_IN_MASK,
  HAZARD_MASKS_DIFFER,
  HAZARD_TAINT, // A value that has an origin is used.
} HazardKind;

typedef enum {
  RACE_UNORDERED,
  RACE_IN_FLIGHT,  // The other is an asynchronous copy that has not been waited for.
  RACE_SIGNALLED,  // The other's block made an atomic or volatile write since, and the actor's has read one.
  RACE_UNACQUIRED, // It was published, and the actor saw the signal, but has not fenced since.
  RACE_RELAYED,    // The same, with a barrier where the fence should be.
} RaceKind;

typedef enum {
  SINK_BRANCH,
  SINK_ADDRESS,
  SINK_OPERAND,
  SINK_TARGET,
  SINK_OUTPUT,
  SINK_UNCHECKED_OUTPUT
} Sink;
// How far apart the two threads were, at most.
typedef enum { APART_NOT, APART_IN_WARP, APART_IN_BLOCK, APART_IN_GRID } Distance;

// The first of `count` that are alike.
typedef struct {
  HazardKind kind;
  uint64_t count;
  Actor actor, other;
  Datum datum;
  Distance distance;
  RaceKind race;
  bool is_other_first; // In the code between two barriers, the other's instruction comes before the actor's.
  int64_t highest;     // Of the offsets that strayed.
  uint32_t mask, other_mask; // Of a collective. If it has stalled, the second has the lanes that are missing.
  Sink sink;
  Origin origin;
} Hazard;

typedef LIST(Hazard) Hazards;

// Of a check's wrong values.
typedef struct {
  Bytes elements; // A bit for each of the buffer's elements.
  Actor writer;   // Of the first that was written.
  uint64_t written_index;
  uint64_t unwritten; // A value that still looks like poison may be a copy of some.
  Origin origin;      // Of the first that is not finite.
} Blame;

Codec inspection_codec, hazards_codec, blame_codec;
