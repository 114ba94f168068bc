// The instruction forms that the emulator is compared with hardware on.
//
// A pattern is PTX with choices. Each way to choose is a form, and ptxas says which of them exist.
//   <.rn .rz ->          one of these words, where - is nothing
//   <T:u16/u32 s16/s32>  the same with a name. <T> repeats the choice and <T2> is its second part
// A form is a thread's work, with marks for its data (the kinds are in operands.c).
//   $f32  =f32           a register that holds an operand, and one whose value is a result
//   $f32*4  =f32*4       a vector of them
//   &shared:f32*4        the address of the thread's own operands in a space. any_shared is a generic address
//   &&shared:f32*4       the address of those of the warp's first thread, which the others' follow
//   =&shared:f32*4       with either: what is there afterwards is a result
#pragma once

#include "engine/base/arena.h"

// How far an approximate result may be from the hardware's: by either measure. Zeroes mean bit-equal.
typedef struct {
  uint64_t ulps;
  double absolute;
} Slack;

typedef struct {
  const char *text;
  unsigned threads; // Each has its own operands.
  Slack slack;
  bool summed; // The operands meet in long sums, where an infinity or NaN among them would hide the rest.
} Pattern;

extern const Pattern PATTERNS[];
extern const size_t PATTERN_COUNT;

static inline bool pattern_is_exact(const Pattern *pattern) {
  return !pattern->slack.ulps && !pattern->slack.absolute;
}
