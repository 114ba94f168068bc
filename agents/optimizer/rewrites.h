// The changes that the optimizer can make. Each only has to be plausible: checks and timing decide.
#pragma once

#include "agents/optimizer/edits.h"
#include "agents/report.h"
#include "agents/request.h"

// One kernel of the main file, with its profile.
typedef struct {
  Arena *arena;
  const Program *program;
  const SourceFile *file;
  const Item *kernel;
  StatementList launches; // All of the kernel's.
  const Profile *profile;
  const MemoryAnalysis *memory; // May be NULL.
  const Finding *finding;       // NULL where a change is only worth a try.
  Changes *changes;             // Alternatives, of which one at most is kept.
} Workpiece;

// False if the kernel is not one that can be edited.
bool workpiece_open(Arena *arena, const Program *program, const Report *profiled, Workpiece *piece);
void workpiece_offer(const Workpiece *piece, Change change);
// The function of the main file that has that line; or NULL.
const Item *workpiece_function_at(const Workpiece *piece, Location location);
// Where the script or the main file gives the name a value; empty if neither does, or `set` overrules it.
Span workpiece_value_of(const Workpiece *piece, const Token *name);
// Whether the kernel, or any device function or macro of the file, has one of the words.
bool workpiece_mentions(const Workpiece *piece, const char *words);
// The same for the member, such as x, of one of the words.
bool workpiece_uses(const Workpiece *piece, const char *words, const char *member);
bool is_device_function(const Item *item);

typedef void Rewrite(const Workpiece *piece);

// In rewrite_launch.c
Rewrite resize_block, resize_grid, swap_axes, prefer_carveout;
// In rewrite_memory.c
Rewrite restrict_pointers, pad_shared_array, swap_division, aggregate_atomics;
// In rewrite_code.c
Rewrite narrow_doubles, bound_launch, unroll_loops, use_fast_math;
